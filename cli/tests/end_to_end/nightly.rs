//! Shards, merging, reports for CI, resuming, and bundles.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{
    LuckyCampaign, Sandbox, finding, findings, finish, happens_in_time, has_finding, ids, on_some_seed,
    with_crashing_stage,
};

fn tally(sandbox: &Sandbox, database: &str) -> Vec<Value> {
    let json = sandbox.run(&format!("findings list --db {database} --json")).exits(0).json();
    json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| json!([finding["id"], finding["count"], finding["status"]]))
        .collect()
}

/// Runs `campaign` into `whole.db`, on a seed that gives several findings. Returns the command with that seed.
fn with_several_findings(campaign: &str) -> (Sandbox, String) {
    let whole =
        on_some_seed(Sandbox::new, &format!("{campaign} --db whole.db"), |_, json| findings(json).len() > 2);
    (whole.sandbox, format!("{campaign} --seed {}", whole.seed))
}

#[test]
fn merged_shards_equal_one_run_in_any_order_and_when_repeated() {
    let (sandbox, campaign) =
        with_several_findings("fuzz --no-catalogue --on dxc-spirv --runs 45 --no-reduce -j 1");
    for shard in 1..=3 {
        sandbox.run(&format!("{campaign} --shard {shard}/3 --db {shard}.db"));
    }
    let untouched = std::fs::read(sandbox.path("1.db")).unwrap();
    sandbox.run("merge 1.db 2.db 3.db --db a.db").exits(0);
    sandbox.run("merge 3.db 2.db a.db 1.db 2.db b.db --db b.db").exits(2);
    sandbox.run("merge 3.db 2.db a.db 1.db 2.db --db b.db").exits(0);
    sandbox.run("merge b.db --db b.db").exits(0);
    assert!(tally(&sandbox, "whole.db").len() > 2 && tally(&sandbox, "whole.db") == tally(&sandbox, "a.db"));
    let report = |database: &str| {
        sandbox.run(&format!("report --format json --db {database}")).stdout.replace(database, "")
    };
    assert_eq!(report("a.db"), report("b.db"));
    assert_eq!(std::fs::read(sandbox.path("1.db")).unwrap(), untouched);
}

#[test]
fn only_the_night_with_something_new_fails() {
    let sandbox = with_crashing_stage();
    let junit = |code| sandbox.run("report --format junit --check").exits(code).stdout;
    sandbox.run("fuzz mine --runs 3").exits(1);
    assert!(junit(1).matches("<failure").count() == 2 && junit(1).contains("&lt;script&gt;"));
    assert!(
        sandbox.run("report --format summary").stdout.contains("2 new, 0 regressed, 0 fixed, of 2 findings")
    );
    assert!(!sandbox.run("report --format summary").stdout.contains("<script>"));
    sandbox.run("fuzz mine --runs 3").exits(0);
    assert_eq!([junit(0).matches("<failure").count(), junit(0).matches("<skipped").count()], [0, 2]);
    sandbox.run("fuzz mine/boom.hlsl --runs 1").exits(3);
    assert!(junit(3).contains("no job ran to the end"));
}

#[test]
fn a_killed_campaign_resumes_and_counts_no_fault_twice() {
    // DXC crashes on some wide programs in another place each time, so these sets leave them out.
    let features = "--features wave,gather,builtin-structs,types,matrices,functions,memory,intrinsics,pixel";
    let (sandbox, campaign) = with_several_findings(&format!(
        "fuzz --no-catalogue --on dxc-spirv {features} --runs 60 --no-reduce --resume -j 1"
    ));
    let mut killed = sandbox.command(&campaign).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let programs = || sandbox.run("report --json").json()["campaigns"][0]["programs"].as_u64();
    let has_saved = happens_in_time(|| programs().unwrap_or(0) > 0);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(has_saved);
    sandbox.expect_no_processes();
    assert!(sandbox.run(&campaign).exits(1).stderr.contains("resuming"));
    assert_eq!(tally(&sandbox, "hlslsmith.db"), tally(&sandbox, "whole.db"));
    assert_eq!(sandbox.run("report --json").json()["campaigns"].as_array().unwrap().len(), 1);
    assert_eq!(programs(), Some(60));
}

#[test]
fn two_writers_share_a_database_and_a_damaged_one_is_left_alone() {
    let sandbox = with_crashing_stage();
    let writers = [0, 1].map(|_| {
        sandbox.command("fuzz mine --runs 3").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().code() < Some(2)));
    assert_eq!(
        tally(&sandbox, "hlslsmith.db").iter().map(|finding| finding[1].clone()).collect::<Vec<_>>(),
        [2, 2]
    );
    let mut bytes = std::fs::read(sandbox.path("hlslsmith.db")).unwrap();
    // The root page of a table.
    bytes[4096..8192].fill(0xaa);
    std::fs::write(sandbox.path("hlslsmith.db"), &bytes).unwrap();
    for command in ["fuzz mine --runs 3", "findings list", "merge hlslsmith.db --db other.db"] {
        assert!(sandbox.run(command).exits(2).stderr.contains("cannot open the database"), "{command}");
    }
    assert_eq!(std::fs::read(sandbox.path("hlslsmith.db")).unwrap(), bytes);
}

#[test]
fn a_bundle_runs_without_compilers_and_finds_what_a_campaign_does() {
    let programs = "--on fxc --features none --runs 40";
    let campaign = format!("fuzz --no-catalogue {programs} --checks none --no-reduce --db here.db");
    let LuckyCampaign { sandbox, seed, json: found_here } =
        on_some_seed(Sandbox::new, &campaign, |_, json| has_finding(json, "wrong-code", "fxc"));
    let packed =
        sandbox.run(&format!("bundle create {programs} --seed {seed} --out b.zip --json")).exits(0).json();
    let mut bare = sandbox.command("bundle run b.zip --db gpu.db --json");
    let json = finish(bare.env("HLSLSMITH_HOME", sandbox.path("empty")).env("PATH", "")).exits(1).json();
    assert!(
        json["executed"]["fxc@10.0"] == packed["jobs"] && json["adapter"].as_str().unwrap().contains("ware"),
        "{json:#}"
    );
    let id = finding(&json, "wrong-code", "fxc")["id"].as_str().unwrap();
    assert!(ids(&found_here).contains(&id.into()));
    sandbox.run("merge gpu.db").exits(0);
    assert_eq!(sandbox.run(&format!("run {id} --json")).exits(1).verdicts(), ["wrong-code fxc"]);
    assert!(sandbox.run("bundle run gpu.db").exits(2).stderr.contains("is not a bundle"));
}

#[test]
#[cfg_attr(
    any(feature = "without-micromamba", feature = "without-swiftshader"),
    ignore = "needs conda-forge and SwiftShader"
)]
fn a_fault_on_one_adapter_alone_is_its_drivers() {
    let sandbox = Sandbox::new();
    let adapters = "--adapter swiftshader --adapter lavapipe@26";
    let json = sandbox.run(&format!("fuzz --no-catalogue cases/found/driver-derivative-after-loop.test --on dxc-spirv {adapters} --runs 1 --checks none --no-reduce --json")).exits(1).json();
    assert!(json["jobs"] == 2 && json["findings"][0]["count"] == 1, "{json:#}");
    assert!(
        json["findings"][0]["title"].as_str().unwrap().starts_with("the driver of lavapipe computes"),
        "{json:#}"
    );
}
