# Fuzzes on four runners each night, and fails only on something new.
# Copy it to .github/workflows/, and set the variable HLSLSMITH_REPOSITORY to OWNER/NAME.
# For an NVIDIA GPU, also set HLSLSMITH_RUNNER to the label of runners that have one, and HLSLSMITH_GPU to true.
name: hlslsmith
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
# Each night starts from the database of the one before.
concurrency: hlslsmith

jobs:
  # The database is kept in each night's report. A cache could be evicted at any time.
  last-night:
    runs-on: ubuntu-latest
    outputs:
      run: ${{ steps.find.outputs.run }}
    steps:
      - id: find
        env:
          GH_TOKEN: ${{ github.token }}
        # A second attempt must not start from the first, whose findings would then count as known.
        run: |
          gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=hlslsmith-report&per_page=100" > artifacts.json
          run=$(jq --raw-output '
            [.artifacts[] | select(.expired | not) | .workflow_run
              | select(.head_repository_id == .repository_id and .head_branch == env.GITHUB_REF_NAME)
              | .id | select(. < (env.GITHUB_RUN_ID | tonumber))]
            | max // empty' artifacts.json)
          echo "run=$run" >> "$GITHUB_OUTPUT"
          [ -n "$run" ] || echo "::warning::No earlier report was found, so this night starts from an empty database."

  fuzz:
    needs: last-night
    runs-on: ${{ vars.HLSLSMITH_RUNNER || 'ubuntu-latest' }}
    container:
      image: debian:12
      # NVIDIA's Vulkan driver needs the graphics capability, and libegl1 below.
      options: ${{ vars.HLSLSMITH_GPU == 'true' && '--init --gpus all --env NVIDIA_DRIVER_CAPABILITIES=graphics,utility' || '--init' }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      ADAPTERS: ${{ vars.HLSLSMITH_GPU == 'true' && '--adapter gpu --adapter interpreter' || '' }}
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git jq libegl1 zstd
      # Your own repository, for its hlslsmith.toml and known-faults.txt.
      - uses: actions/checkout@v4
      - id: tool
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.HLSLSMITH_REPOSITORY }}
          path: hlslsmith-source
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/hlslsmith
            ~/.cargo/registry
            hlslsmith-source/target
          key: hlslsmith-build-${{ steps.tool.outputs.commit }}
          restore-keys: hlslsmith-build-
      - if: ${{ needs.last-night.outputs.run }}
        uses: actions/download-artifact@v4
        with:
          name: hlslsmith-report
          path: last-night
          run-id: ${{ needs.last-night.outputs.run }}
          github-token: ${{ github.token }}
      - if: ${{ needs.last-night.outputs.run }}
        run: cp last-night/hlslsmith.db .
      - name: Fuzz
        # Exit code 1 is a finding, which the next job reports. The step's own limit leaves time to save the shard.
        timeout-minutes: 170
        run: |
          hlslsmith-source/scripts/fuzz --time 2h --seed "$GITHUB_RUN_ID" --shard "$SHARD/$SHARDS" $ADAPTERS || [ $? = 1 ]
      - name: Keep the shard, if its campaign started
        id: keep
        if: ${{ !cancelled() }}
        # Otherwise the database is still last night's, and would be reported as tonight's.
        run: |
          hlslsmith=./hlslsmith-source/target/release/hlslsmith
          "$hlslsmith" report --json > report.json
          jq --exit-status 'any(.campaigns[]; .seed == (env.GITHUB_RUN_ID | tonumber))' report.json
          mkdir shard
          cp hlslsmith.db "$hlslsmith" shard/
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          retention-days: 7
          overwrite: true

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    # The shards bring the binary, which was built on this system.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          [ -d shards ] || { echo "::error::No shard ran, so nothing was checked."; exit 3; }
          install "$(find shards -name hlslsmith -print -quit)" /usr/local/bin/
          find shards -name hlslsmith.db -exec hlslsmith merge {} +
          hlslsmith report --format summary >> "$GITHUB_STEP_SUMMARY"
          hlslsmith report --format html --out report
          hlslsmith report --format junit --out report/junit.xml
          cp hlslsmith.db report/
      - uses: actions/upload-artifact@v4
        with:
          name: hlslsmith-report
          path: report
          overwrite: true
      - name: Fail on something new
        run: hlslsmith report --format summary --check
