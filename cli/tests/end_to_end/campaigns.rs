use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{LuckyCampaign, Sandbox, finding, happens_in_time, has_finding, on_some_seed};

#[test]
fn all_four_pipelines_execute_and_builtin_agrees_with_the_interpreter() {
    let json = Sandbox::new().run("fuzz --seed 5 --runs 120 --no-reduce --timeout 20s --json").json();
    assert_eq!((&json["programs"], &json["jobs"]), (&120.into(), &261.into()));
    for (pipeline, least) in
        [("builtin", 8), ("dxc-dxil@1.9.5517", 90), ("dxc-spirv@1.9.2602", 90), ("fxc@10.0", 30)]
    {
        assert!(json["pipelines"][pipeline]["compared"].as_u64().unwrap() >= least, "{json:#}");
        assert!(json["executed"][pipeline].as_u64().unwrap() >= least, "{json:#}");
    }
    assert!(
        json["findings"].as_array().unwrap().iter().all(|finding| finding["stage"] != "builtin"),
        "{json:#}"
    );
}

#[test]
fn an_fxc_miscompile_is_found_reduced_stored_and_reproduced() {
    let campaign = "fuzz --no-catalogue --on fxc --features none --runs 40 --db 'my findings.db'";
    let LuckyCampaign { sandbox, seed, json } =
        on_some_seed(Sandbox::new, campaign, |_, json| has_finding(json, "wrong-code", "fxc"));
    let id = finding(&json, "wrong-code", "fxc")["id"].as_str().unwrap();

    let shown = sandbox
        .run(&format!("findings show {id} --db 'my findings.db' --out repro.test --json"))
        .exits(0)
        .json();
    assert!(shown["reduced"] == true && shown["source"].as_str().unwrap().lines().count() <= 25, "{shown:#}");
    assert_ne!(shown["result"]["expected"], shown["result"]["actual"]);
    let command = shown["command"].as_str().unwrap();
    assert_eq!(
        sandbox.run(&format!("{} --json", command.strip_prefix("hlslsmith ").unwrap())).exits(1).verdicts(),
        ["wrong-code fxc"]
    );
    assert_eq!(
        sandbox.run("run repro.test --on builtin --on fxc --json").exits(1).verdicts(),
        ["ok", "wrong-code fxc"]
    );

    assert!(
        sandbox
            .run(&format!("findings show {id} --db 'my findings.db'"))
            .stdout
            .trim_end()
            .ends_with(command)
    );
    assert_eq!(
        sandbox.run("findings list --db 'my findings.db' --json").exits(0).json()["findings"],
        json["findings"]
    );
    sandbox.run("report --format markdown --out out/report.md --db 'my findings.db'").exits(0);
    assert!(
        [command, shown["source"].as_str().unwrap()]
            .iter()
            .all(|part| sandbox.read("out/report.md").contains(part))
    );

    sandbox.run("report --format html --out site --db 'my findings.db'").exits(0);
    assert!(sandbox.read("site/index.html").contains(&format!("finding-{id}.html")));

    // The same faults again are nothing new.
    let again = sandbox.run(&format!("{campaign} --seed {seed} --json")).exits(0).json();
    assert_eq!(again["findings"][0]["count"], 2 * json["findings"][0]["count"].as_u64().unwrap());
}

#[test]
fn the_raydesc_hang_comes_from_the_grammar_and_costs_only_its_job() {
    let campaign =
        "fuzz --no-catalogue --features builtin-structs --on dxc-dxil@1.8.2407 --timeout 2s --runs 12 -j 1";
    let LuckyCampaign { sandbox, json, .. } =
        on_some_seed(Sandbox::new, campaign, |_, json| has_finding(json, "hang", "dxc"));
    let hang = finding(&json, "hang", "dxc");
    assert!(hang["title"].as_str().unwrap().starts_with("Hang on `Load<T>` of "), "{hang}");
    assert!(
        json["programs"] == 12 && json["executed"]["dxc-dxil@1.8.2407"].as_u64().unwrap() > 4,
        "{json:#}"
    );
    assert_eq!(
        sandbox
            .run(&format!("run {} --on dxc-dxil@1.9.2602 --json", hang["id"].as_str().unwrap()))
            .exits(0)
            .verdicts(),
        ["ok"]
    );
    assert_eq!(sandbox.processes(), [""; 0]);
}

/// Signals a campaign once it has stored a hang, and is busy with the next.
fn signalled(sandbox: &Sandbox, signal: Signal) -> (Option<i32>, String) {
    let mut command = sandbox.command(
        "fuzz --no-catalogue --features builtin-structs --on dxc-dxil@1.8.2407 --timeout 1s --time 10m --seed 1 -j 2 --json",
    );
    let mut campaign = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(campaign.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("hang in")));
    assert!(happens_in_time(|| sandbox.processes().iter().any(|process| process.contains("host-"))));
    kill_process(Pid::from_child(&campaign), signal).unwrap();
    let mut stdout = String::new();
    campaign.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
    (campaign.wait().unwrap().code(), stdout)
}

#[test]
fn an_interrupt_keeps_the_findings_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let (code, stdout) = signalled(&sandbox, Signal::INT);
    assert_eq!((code, sandbox.processes()), (Some(130), Vec::new()));
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    finding(&serde_json::from_str(&stdout).unwrap(), "hang", "dxc");
    finding(&sandbox.run("findings list --json").exits(0).json(), "hang", "dxc");
}

#[test]
fn workers_do_not_outlive_a_killed_campaign() {
    let sandbox = Sandbox::new();
    assert_eq!(signalled(&sandbox, Signal::KILL).0, None);
    sandbox.expect_no_processes();
    finding(&sandbox.run("findings list --json").exits(0).json(), "hang", "dxc");
}

#[test]
fn generate_writes_the_same_runnable_cases_for_a_seed() {
    let sandbox = Sandbox::new();
    for (seed, folder) in [(3, "a"), (3, "b"), (4, "b")] {
        sandbox.run(&format!("generate --seed {seed} --count 2 --features gather --out {folder}")).exits(0);
    }
    assert_eq!(sandbox.read("a/3-00001.test"), sandbox.read("b/3-00001.test"));
    assert_ne!(sandbox.read("a/3-00001.hlsl"), sandbox.read("b/4-00001.hlsl"));
    assert!(sandbox.read("a/3-00000.hlsl").starts_with("// -T cs_6_"));
    let executed = |file| {
        sandbox.run(&format!("run {file} --on builtin --json")).exits(0).json()["results"][0]["executed"]
            .clone()
    };
    assert_eq!([executed("a/3-00000.test"), executed("a/3-00000.hlsl")], [true, true]);
}
