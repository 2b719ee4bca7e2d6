#!/usr/bin/env bash
# Runs a campaign as a Slurm job array, and folds its shards into hlslsmith.db.
#
#   recipes/slurm.sh TASKS FUZZ-OPTIONS...    such as: recipes/slurm.sh 16 --time 6h
#
# Run it in a folder that the nodes share, with hlslsmith on their PATH. It waits, and exits as `hlslsmith report --check`
# does, or with 3 if a task failed.
#
# SEED fixes the seed. Each task gets CPUS cores, by default 2, with 3 GB for each, and half an hour more than --time.
# sbatch's own variables overrule that and add to it: SBATCH_TIMELIMIT, SBATCH_MEM_PER_NODE, SBATCH_PARTITION, or
# SBATCH_GRES=gpu:1 for a GPU.
set -euo pipefail
tasks=${1:?usage: slurm.sh TASKS FUZZ-OPTIONS...}
shift
SHARDS=$(mktemp -d "$PWD/shards-XXXXXX")
export SHARDS SEED=${SEED:-$((RANDOM << 30 | RANDOM << 15 | RANDOM))}
cpus=${CPUS:-2}
# A task that was meant to have a GPU must not go on without one.
if [[ ${SBATCH_GRES:-} == gpu* && " $* " != *" --adapter"* ]]; then set -- "$@" --adapter gpu --adapter interpreter; fi

# Prints the line that gives sbatch a time limit, if the options have a --time.
time_limit() {
  [[ " $* " =~ \ --time[\ =]([^-]+) ]] || return 0
  local rest=${BASH_REMATCH[1]} seconds=1800
  local -A unit=([w]=604800 [d]=86400 [h]=3600 [m]=60 [s]=1)
  while [[ $rest =~ ^\ *([0-9]+)\ *([wdhms])[a-z]*(.*) ]]; do
    seconds=$((seconds + 10#${BASH_REMATCH[1]} * ${unit[${BASH_REMATCH[2]}]}))
    rest=${BASH_REMATCH[3]}
  done
  echo "#SBATCH --time=$((seconds / 60 + 1))"
}

# Each task has its own copy, since SQLite's locks do not hold on every network file system.
if [ -e hlslsmith.db ]; then
  for task in $(seq "$tasks"); do hlslsmith merge hlslsmith.db --db "$SHARDS/$task.db" >/dev/null; done
fi

cat >"$SHARDS/task.sh" <<HEAD
#!/bin/sh
#SBATCH --cpus-per-task=$cpus
#SBATCH --mem=$((3 * cpus))G
$(time_limit "$@")
HEAD
cat >>"$SHARDS/task.sh" <<'TASK'
# Exit code 1 is a finding. With --resume, a task that is requeued goes on where it was.
hlslsmith fuzz --seed "$SEED" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --resume \
  --jobs "$SLURM_CPUS_PER_TASK" --db "$SHARDS/$SLURM_ARRAY_TASK_ID.db" "$@" || [ $? = 1 ]
TASK
failed=0
sbatch --wait --job-name hlslsmith --array "1-$tasks" --output "$SHARDS/%a.log" "$SHARDS/task.sh" "$@" >&2 || failed=1

if compgen -G "$SHARDS/*.db" >/dev/null; then hlslsmith merge "$SHARDS"/*.db >&2; fi
if [ "$failed" = 1 ]; then
  echo "A task failed. The logs are in $SHARDS." >&2
  exit 3
fi
rm -r "$SHARDS"
hlslsmith report --format summary --check
