//! What `-v` adds, and what it must leave alone.

use crate::support::{Sandbox, findings, with_crashing_stage};

#[test]
fn the_log_has_each_command_with_its_time_and_changes_no_result() {
    let sandbox = with_crashing_stage();
    let quiet = sandbox.run("run mine/calm.hlsl --json").exits(0);
    let verbose = sandbox.run("-v run mine/calm.hlsl --json").exits(0);
    assert_eq!(verbose.stdout, quiet.stdout);
    assert!(!quiet.stderr.contains("fragile"), "{}", quiet.stderr);
    let timed_command = regex::Regex::new(r"fragile.* in [\d.]+[mµ]?s").unwrap();
    assert!(timed_command.is_match(&verbose.stderr), "{}", verbose.stderr);
    let with_details = sandbox.run("-vv run mine/calm.hlsl").exits(0);
    assert!(with_details.stderr.contains("wgpu_"), "{}", with_details.stderr);
}

/// A title quotes what a worker printed before it died, and the worker's log goes to the same stream.
#[test]
fn a_workers_log_stays_out_of_titles() {
    let titles = |option: &str| -> Vec<String> {
        let campaign = "fuzz --no-catalogue cases/found/translator-vector-countbits.test --on dxc-dxil --runs 1 --checks none --no-reduce --json";
        let json = Sandbox::new().run(&format!("{option} {campaign}")).exits(1).json();
        findings(&json).iter().map(|finding| finding["title"].to_string()).collect()
    };
    assert_eq!(titles("-vv"), titles(""));
}
