use crate::support::Sandbox;

const CAMPAIGN: &str = "fuzz --on builtin --features none --checks none --seed 1 --runs 150 -j 1 --json";

#[test]
fn the_corpus_grows_lasts_and_shrinks_without_losing_a_trait() {
    let sandbox = Sandbox::new();
    sandbox.write("hlslsmith.toml", "feedback = true");
    let tally = |json: &serde_json::Value, key: &str| json["feedback"][key].as_u64().unwrap();
    let first = sandbox.run(CAMPAIGN).exits(0).json();
    assert!(tally(&first, "kept") > 10 && tally(&first, "mutants") < 40, "{first:#}");
    assert_eq!(sandbox.run("corpus --json").exits(0).json()["specimens"], tally(&first, "kept"));

    // The next night finds much of the same already reached.
    let second = sandbox.run(CAMPAIGN).exits(0).json();
    assert!(tally(&second, "kept") < tally(&first, "kept") && tally(&second, "mutants") > 20, "{second:#}");

    let [whole, least] =
        ["corpus --json", "corpus --minimize --json"].map(|line| sandbox.run(line).exits(0).json());
    assert_eq!(whole["traits"], least["traits"]);
    assert!(least["specimens"].as_u64() < whole["specimens"].as_u64(), "{whole} {least}");

    // Off again, the corpus has no say in the programs.
    let [here, fresh] = [sandbox, Sandbox::new()]
        .map(|sandbox| sandbox.run(&format!("{CAMPAIGN} --no-feedback --constructs")).exits(0).json());
    assert!(here["feedback"].is_null() && here["pairs"] == fresh["pairs"]);
}

#[test]
fn a_common_crash_gets_fewer_jobs_and_is_confirmed_only_while_it_matters() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "hlslsmith.toml",
        r#"pipelines.mine.stages = [{ name = "fragile", command = ["./fragile", "{input}", "{output}"], output = "hlsl" }, "builtin"]"#,
    );
    sandbox.script("fragile", r#"echo >> "$SANDBOX/calls"; echo "internal error: always"; exit 1"#);
    let jobs = |mode: &str| {
        sandbox.write("calls", "");
        let line = format!(
            "fuzz --on mine --features none --seed 1 --runs 100 -j 1 --no-reduce --{mode} --db {mode} --json"
        );
        let json = sandbox.run(&line).exits(1).json();
        (json["jobs"].as_u64().unwrap(), json["findings"][0]["uncertain"].clone())
    };
    assert_eq!(jobs("no-feedback"), (100, false.into()));
    // One of the crashes is confirmed, and reduced for its id.
    assert!((101..160).contains(&sandbox.read("calls").len()), "{}", sandbox.read("calls").len());
    assert!((10..70).contains(&jobs("feedback").0));
}
