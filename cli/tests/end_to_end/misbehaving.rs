//! Each way in which a compiler can misbehave, against each command that gates on it. No broken one may get exit code 0.

use crate::support::{Ran, Sandbox, with_dxc_executable};

const BUILDS: &str = "--baseline good --candidate bad --on dxc-dxil";
const GENERATED: &str = "--features none --seed 1 --runs 3 --checks none --no-reduce -j 1";
const OWN: &str = "suite --runs 2 --checks none --no-reduce -j 1";

/// The real DXC as `dxc@good`, the same behind a script as `dxc@bad`, and two shaders in `suite`.
pub fn with_two_builds() -> Sandbox {
    let sandbox = with_dxc_executable();
    sandbox.script("misbehaving", include_str!("misbehaving_dxc.sh"));
    sandbox.run("toolchain add dxc@good ./dxc").exits(0);
    sandbox.run("toolchain add dxc@bad ./misbehaving").exits(0);
    std::fs::create_dir(sandbox.path("suite")).unwrap();
    for (name, body) in [
        ("a", "data.Store(0, data.Load(4) * 3u + 100u);"),
        ("b", "for (uint i = 1u; i < data.Load(4) + 2u; i++) data.Store(8u + i * 4u, i + 100u);"),
    ] {
        sandbox.write(&format!("suite/{name}.hlsl"), &shader(body));
    }
    sandbox
}

pub fn shader(body: &str) -> String {
    format!(
        "// -T cs_6_0\nRWByteAddressBuffer data : register(u0);\n[numthreads(1, 1, 1)]\nvoid main() {{\n{body}\n}}\n"
    )
}

/// Runs one command, with the script's count of calls starting anew.
pub fn run_in_mode(sandbox: &Sandbox, mode: &str, line: &str) -> Ran {
    sandbox.write("mode", &format!("{mode}\n"));
    sandbox.write("calls", "");
    sandbox.run(line)
}

/// The exit codes of `run`, of `regress` on one build and on two, and of the four forms of `fuzz`.
/// `report --check` must end as each campaign did.
fn exit_codes(sandbox: &Sandbox, mode: &str) -> Vec<i32> {
    let limit = if mode.starts_with("hangs") { "--timeout 400ms" } else { "--timeout 1m" };
    let lines = [
        "run suite/a.hlsl --on dxc-dxil@bad".into(),
        "regress suite -j 1 --on dxc-dxil@bad".into(),
        format!("regress suite -j 1 {BUILDS}"),
        format!("fuzz {OWN} --on dxc-dxil@bad"),
        format!("fuzz {OWN} {BUILDS}"),
        format!("fuzz --no-catalogue {GENERATED} --on dxc-dxil@bad"),
        format!("fuzz --no-catalogue {GENERATED} {BUILDS}"),
    ];
    let mut codes = Vec::new();
    for line in lines {
        // `run` compiles once, so it would never get to a misbehaviour that starts midway.
        let mode = if line.starts_with("run") { mode.replace("midway", "always") } else { mode.into() };
        let ran = run_in_mode(sandbox, &mode, &format!("{line} {limit}"));
        if line.starts_with("fuzz") {
            let report = sandbox.run("report --check --format summary");
            assert_eq!(report.code, ran.code, "{mode}: {line}\n{}{}", ran.stdout, report.stderr);
            std::fs::remove_file(sandbox.path("hlslsmith.db")).unwrap();
        }
        assert!(ran.code != 3 || ran.stderr.contains("incomplete: "), "{mode}: {line}\n{}", ran.stderr);
        codes.push(ran.code);
    }
    codes
}

fn expect(misbehaviours: &[&str], times: &[&str], code: i32) {
    let sandbox = with_two_builds();
    for what in misbehaviours {
        for when in times {
            let mode = format!("{what} {when}");
            assert_eq!(exit_codes(&sandbox, &mode), [code; 7], "{mode}");
        }
    }
    sandbox.expect_no_processes();
}

const AT_ANY_TIME: &[&str] = &["always", "midway", "every-third"];

#[test]
fn a_sound_compiler_passes() {
    expect(&["s/no-such-text//"], &["always"], 0);
}

#[test]
fn a_crash_is_a_finding() {
    expect(&["crashes"], AT_ANY_TIME, 1);
    expect(&["fails-silently", "writes-nothing"], &["midway"], 1);
}

#[test]
fn a_hang_is_a_finding() {
    expect(&["hangs"], &["midway"], 1);
}

#[test]
fn a_refusal_is_a_finding_whatever_it_pleads() {
    expect(&["unimplemented"], AT_ANY_TIME, 1);
    expect(&["not-supported-yet", "invalid-profile", "false-charge"], &["midway"], 1);
}

#[test]
fn a_damaged_output_is_a_finding() {
    expect(&["writes-empty-file", "cuts-its-output"], &["midway"], 1);
}

#[test]
fn wrong_code_is_a_finding() {
    expect(&["drops-the-code"], AT_ANY_TIME, 1);
}

#[test]
fn a_compiler_whose_work_cannot_be_checked_makes_the_run_incomplete() {
    expect(&["cannot-start"], AT_ANY_TIME, 3);
    expect(&["is-killed", "binds-elsewhere"], &["midway"], 3);
}

#[test]
fn each_misbehaviour_is_charged_to_the_compiler_under_its_own_outcome() {
    let sandbox = with_two_builds();
    for (what, verdict) in [
        ("unimplemented", "rejected dxc"),
        ("invalid-profile", "rejected dxc"),
        ("false-charge", "rejected dxc"),
        ("writes-nothing", "crash dxc"),
        ("writes-empty-file", "invalid-output dxc"),
        ("cuts-its-output", "invalid-output dxc"),
        ("drops-the-code", "wrong-code dxc"),
    ] {
        let ran =
            run_in_mode(&sandbox, &format!("{what} always"), "run suite/a.hlsl --on dxc-dxil@bad --json");
        assert_eq!(ran.verdicts(), [verdict], "{what}");
    }
}

#[test]
fn a_failure_that_does_not_come_back_is_stored_as_flaky_with_its_rate() {
    let sandbox = with_two_builds();
    let ran =
        run_in_mode(&sandbox, "crashes every-third", "fuzz suite/a.hlsl --runs 1 --on dxc-dxil@bad").exits(1);
    assert!(ran.stdout.contains("flaky, 4 of 10 runs"), "{}", ran.stdout);
    let listed = sandbox.run("findings list --json").json();
    assert_eq!(listed["findings"][0]["flaky"], serde_json::json!({ "failed": 4, "runs": 10 }));

    let ran =
        run_in_mode(&sandbox, "hangs every-third", "run suite/a.hlsl --on dxc-dxil@bad --timeout 2s --json");
    assert_eq!(ran.verdicts(), ["hang dxc"]);
    assert_eq!(ran.json()["results"][0]["flaky"], serde_json::json!({ "failed": 2, "runs": 4 }));
}

#[test]
fn no_excuse_holds_against_the_baseline_or_the_record() {
    let sandbox = with_two_builds();
    // The charge may be true here, though the real compiler does not make it.
    sandbox.write("suite/a.hlsl", &shader("data.Store(0, 7u / data.Load(4));"));
    let charge = "charge-without-place always";
    let outcome = |line: &str, code| {
        let json =
            run_in_mode(&sandbox, charge, &format!("regress suite/a.hlsl {line} --json")).exits(code).json();
        let result = json.get("broken").unwrap_or(&json["results"])[0].clone();
        format!("{} {}", result["outcome"].as_str().unwrap(), result["verdict"].as_str().unwrap())
    };
    assert_eq!(outcome("--on dxc-dxil@bad", 3), "unsupported excused");
    assert_eq!(outcome(BUILDS, 1), "rejected fault");
    sandbox.write("suite/index.tsv", "a.hlsl\tdxc-dxil\t*=ok\n");
    assert_eq!(outcome("--on dxc-dxil@bad", 1), "rejected fault");
}

#[test]
fn a_build_that_fails_on_everything_cannot_hide_behind_a_known_failure() {
    let sandbox = with_two_builds();
    sandbox.write("suite/index.tsv", "a.hlsl\tdxc-dxil\t*=crash\n");
    let ran = run_in_mode(&sandbox, "crashes always", "regress suite/a.hlsl --on dxc-dxil@bad").exits(3);
    assert!(ran.stderr.contains("even a trivial shader gives crash"), "{}", ran.stderr);
}

#[test]
fn a_candidate_that_turns_known_wrong_code_into_a_crash_is_broken() {
    let sandbox = with_two_builds();
    let case = "cases/known/inout-same-variable-twice.test";
    for line in [
        format!("regress {case} {BUILDS}"),
        format!("fuzz {case} --runs 1 --checks none --no-reduce {BUILDS}"),
    ] {
        run_in_mode(&sandbox, "s/no-such-text// always", &line).exits(0);
        let json = run_in_mode(&sandbox, "crashes always", &format!("{line} --json")).exits(1).json();
        assert_eq!(json["broken"][0]["outcome"], "crash");
    }
}

#[test]
fn a_candidate_that_makes_a_loop_endless_is_broken() {
    let sandbox = with_two_builds();
    // Lavapipe leaves each loop after 65,535 rounds, so only nested ones never end.
    let inner = "for (uint j = 0u; j < data.Load(4); j++) for (uint k = 0u; k < data.Load(8); k++) data.Store(16, data.Load(16) + k);";
    for attribute in ["", "[RootSignature(\"UAV(u0)\")]"] {
        let source = shader(&format!("for (uint i = 0u; i < data.Load(0); i++) {inner}"));
        sandbox.write("loop.hlsl", &source.replace("[numthreads", &format!("{attribute}[numthreads")));
        let line = format!("regress loop.hlsl {BUILDS} --timeout 1s --json");
        let json = run_in_mode(&sandbox, r"s/\([ijk]\)++/\1+=0/g always", &line).exits(1).json();
        assert_eq!(json["broken"][0]["outcome"], "wrong-code");
    }
}

#[test]
fn a_rule_breaker_must_be_refused_for_its_own_rule() {
    let sandbox = with_two_builds();
    let breach = "// BREAKS: bitwise-float\nfloat v = data.Load(0); data.Store(0, v & 1);";
    sandbox.write("breaker.hlsl", &shader(breach));
    let run = |mode| run_in_mode(&sandbox, mode, "run breaker.hlsl --on dxc-dxil@bad --json");
    assert_eq!(run("s/no-such-text// always").exits(0).json()["results"][0]["verdict"], "passed");
    for mode in ["unimplemented always", "s/v.&.1/v+/ always"] {
        assert_eq!(run(mode).exits(3).json()["results"][0]["gap"], "refused-for-another-reason");
    }
}
