//! What happens to a finding after the night that found it.

use crate::support::{CRASHING_STAGE, Sandbox, finding, ids, installed, with_crashing_stage};

const NIGHT: &str = "fuzz mine --runs 3 --json";

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    let json = sandbox.run("findings list --json").exits(0).json();
    json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["status"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_new_build_fixes_findings_and_another_brings_them_back() {
    let sandbox = with_crashing_stage();
    let [bang, boom] = &ids(&sandbox.run(NIGHT).exits(1).json())[..] else { panic!() };
    sandbox.run(NIGHT).exits(0);
    assert!(
        sandbox.run(&format!("findings triage {bang} --status reported")).exits(2).stderr.contains("link")
    );
    assert!(
        sandbox.run(&format!("findings triage {boom} --status ignored")).exits(2).stderr.contains("reason")
    );
    sandbox.run(&format!("findings triage {bang} --status reported --link https://example.org/1")).exits(0);
    sandbox.run(&format!("findings triage {boom} --status ignored --reason 'by design'")).exits(0);

    sandbox.script("fragile", r#"cp "$1" "$2""#);
    sandbox.run(NIGHT).exits(0);
    assert_eq!(statuses(&sandbox), ["fixed", "ignored"]);
    assert_eq!(sandbox.run("report --format json").exits(0).json()["fixed"][0], **bang);

    sandbox.script("fragile", CRASHING_STAGE);
    sandbox.run("regress").exits(1);
    assert_eq!(sandbox.run(NIGHT).exits(1).json()["new"], 1);
    assert_eq!(statuses(&sandbox), ["regressed", "ignored"]);
    let shown = sandbox.run(&format!("findings show {bang} --json")).json();
    assert_eq!(
        (&shown["link"], shown["history"].as_array().unwrap().len()),
        (&"https://example.org/1".into(), 3)
    );
    sandbox.run(NIGHT).exits(0);
}

#[test]
fn listed_faults_do_not_fail_a_job_with_an_empty_database() {
    let sandbox = with_crashing_stage();
    sandbox.run(NIGHT).exits(1);
    let list = sandbox.run("findings known").exits(0).stdout;
    sandbox.write("known-faults.txt", &format!("\u{feff}# ours\r\n{}", list.replace('\n', "\r\n")));
    sandbox.run(&format!("{NIGHT} --db second.db")).exits(0);
    sandbox.write("one.txt", list.lines().next().unwrap());
    assert_eq!(sandbox.run(&format!("{NIGHT} --db third.db --known one.txt")).exits(1).json()["new"], 1);
    sandbox.write("one.txt", "\nsomething else");
    assert!(sandbox.run(&format!("{NIGHT} --known one.txt")).exits(2).stderr.contains("line 2"));
}

#[test]
fn merged_findings_stay_one_until_they_are_split() {
    let sandbox = with_crashing_stage();
    let both = ids(&sandbox.run(NIGHT).exits(1).json());
    let [bang, boom] = &both[..] else { panic!() };
    sandbox.run(&format!("findings merge {bang} {boom}")).exits(0);
    sandbox.run(&format!("findings merge {boom} {bang}")).exits(2);
    let again = sandbox.run(NIGHT).exits(0).json();
    assert_eq!((ids(&again), &again["findings"][0]["count"]), (vec![bang.clone()], &4.into()));
    assert_eq!(ids(&sandbox.run(&format!("findings split {boom} --json")).exits(0).json()), both);

    let key = sandbox.run(&format!("findings show {boom} --json")).json()["occurrences"][1]["key"].clone();
    let parts = sandbox
        .run(&format!("findings split {boom} --occurrence {key} --title 'another fault' --json"))
        .exits(0)
        .json();
    let is_named = |part: &serde_json::Value| part["title"] == "another fault";
    let parts = parts["findings"].as_array().unwrap();
    assert_eq!(parts.iter().filter(|part| is_named(part)).count(), 1, "{parts:?}");
    assert!(parts.len() == 2 && parts.iter().all(|part| part["count"] == 1), "{parts:?}");
}

#[test]
fn a_draft_shows_the_command_that_reproduces_it_and_a_way_round() {
    let sandbox = Sandbox::new();
    let json = sandbox
        .run("fuzz --no-catalogue cases/known/byte-swap-idiom.hlsl --on dxc-dxil@1.6.2112 --checks none --runs 1 --json")
        .exits(1)
        .json();
    let id = finding(&json, "invalid-output", "dxc")["id"].as_str().unwrap();
    let draft = sandbox.run(&format!("findings export {id} --out draft --json")).exits(0).json();
    let (command, issue) = (draft["commands"][0].as_str().unwrap(), sandbox.read("draft/issue.md"));
    for part in [
        command,
        "**Steps to Reproduce**",
        "DXC version: ",
        "First fixed: 1.8.2407",
        "Pass: instcombine",
        "`-Od` avoids it",
        "godbolt.org",
    ] {
        assert!(issue.contains(part), "{part}\n{issue}");
    }
    let pasted = sandbox.run(&format!("run draft/shader.hlsl --on dxc-dxil@1.6.2112 --json -- {command}"));
    assert_eq!(pasted.verdicts(), ["invalid-output dxc"]);

    assert_eq!(
        sandbox.run("findings recheck --json").exits(0).json()["findings"][0]["history"][0]["pipeline"],
        "dxc-dxil@1.8.2407"
    );
    // The old version still has it, and that is no regression.
    sandbox.run("fuzz --no-catalogue cases/known/byte-swap-idiom.hlsl cases/known/abs-of-unsigned.test --on dxc-dxil@1.6.2112 --checks none --runs 2").exits(0);
    assert_eq!(statuses(&sandbox), ["fixed"]);
}

#[test]
fn two_builds_are_reported_by_their_differences() {
    let (sandbox, builds) =
        (Sandbox::new(), "--baseline 1.8.2407 --candidate dxc@1.9.2602 --timeout 2s --json");
    let cases = [
        "templated-load-lone-matrix-member.test",
        "raydesc-templated-load.hlsl",
        "structured-buffer-row-major-ignored.test",
    ]
    .map(|name| format!("cases/known/{name}"));
    let json = sandbox.run(&format!("regress {} {builds}", cases.join(" "))).exits(1).json();
    assert_eq!(
        (&json["broken"][0]["case"], &json["fixed"][0]["case"], &json["unchanged"]),
        (&cases[0].clone().into(), &cases[1].clone().into(), &1.into())
    );
    sandbox.run(&format!("regress {} {} {builds}", cases[1], cases[2])).exits(0);

    let json = sandbox
        .run(&format!(
            "fuzz --no-catalogue {} --on dxc-dxil --checks none --runs 3 --no-reduce {builds}",
            cases.join(" ")
        ))
        .exits(1)
        .json();
    assert_eq!(
        (ids(&json).len(), &json["broken"][0]["outcome"], &json["fixed"][0]["outcome"]),
        (2, &"wrong-code".into(), &"hang".into())
    );
    assert!(
        sandbox
            .run("regress --baseline 0.1 --candidate fxc cases")
            .exits(2)
            .stderr
            .contains("`0.1` is neither")
    );
}

#[test]
fn a_crash_that_a_new_build_has_at_another_address_is_not_new() {
    let sandbox = Sandbox::bare();
    let case = "cases/known/payload-is-member-of-struct.hlsl --on dxc-dxil@main --json";
    let night = |version: &str| {
        let library = installed(&format!("dxc@{version}/dxcompiler.dll"));
        sandbox.run(&format!("toolchain add dxc@main '{library}'")).exits(0);
        let detail = sandbox.run(&format!("run {case}")).json()["results"][0]["detail"].take();
        (detail, sandbox.run(&format!("fuzz --no-catalogue {case} --checks none --runs 1")).json())
    };
    let (first_place, first) = night("1.9.2602");
    let (second_place, second) = night("1.9.5517");
    assert_ne!(first_place, second_place);
    assert_eq!([&first["new"], &second["new"]], [1, 0], "{second:#}");
    assert_eq!((ids(&second), &second["findings"][0]["count"]), (ids(&first), &2.into()));
}

#[test]
fn a_new_crash_is_not_taken_for_an_old_one_whose_case_it_also_hits() {
    // The old crash needs a store of a product. The new one needs any store.
    for (second_trigger, is_new) in [(r"Store(.* \* ", false), ("Store(", true)] {
        let sandbox = with_crashing_stage();
        sandbox.write("mine/calm.hlsl", &crate::misbehaving::shader("data.Store(0, data.Load(4) * 3u);"));
        let night = |trigger: &str, message: &str| {
            let crash =
                format!(r#"grep -q '{trigger}' "$1" && {{ echo "internal error: {message}"; exit 1; }}"#);
            sandbox.script("fragile", &format!(r#"{crash}; cp "$1" "$2""#));
            sandbox.run("fuzz mine/calm.hlsl --runs 1 --json").json()["new"] == 1
        };
        assert!(night(r"Store(.* \* ", "in the old place"));
        assert_eq!(night(second_trigger, "in another place"), is_new, "{second_trigger}");
    }
}
