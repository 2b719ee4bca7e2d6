//! `regress`: keeping a case, and holding each version to what is expected.

use crate::support::Sandbox;

const WRONG_ON_1_8: &str = "cases/known/abs-of-unsigned.test";

fn counts(sandbox: &Sandbox, arguments: &str, code: i32) -> [u64; 4] {
    let report = sandbox.run(&format!("regress --json {arguments}")).exits(code).json();
    ["new_failures", "known_failures", "unexpected_passes", "passes"].map(|key| report[key].as_u64().unwrap())
}

#[test]
fn only_a_new_failure_fails_the_run() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!(
            "regress --add {WRONG_ON_1_8} --on dxc-spirv@1.8.2407,dxc-spirv@1.9.2602 --report '#7512'"
        ))
        .exits(0);
    let index = "corpus/cases/added/index.tsv";
    let row = sandbox.read(index);
    assert!(
        row.ends_with("\nabs-of-unsigned.test\tdxc-spirv\t1.8.2407=wrong-code 1.9.2602=ok\t#7512\n"),
        "{row}"
    );
    assert_eq!(counts(&sandbox, "", 0), [0, 1, 0, 1]);

    sandbox.write(index, &row.replace("=ok", "=wrong-code").replace('\n', "\r\n"));
    assert_eq!(counts(&sandbox, "", 0), [0, 1, 1, 0]);
    sandbox.write(index, &row.replace("=wrong-code", "=crash"));
    assert_eq!(counts(&sandbox, "", 1), [1, 0, 0, 1]);
    let text = sandbox.run("regress").exits(1).stdout;
    assert!(text.contains("new failures: 1") && text.contains("word 0 of `Output`"), "{text}");
    sandbox.write(index, &row.replace("=ok", "=fine"));
    assert!(sandbox.run("regress").exits(2).stderr.contains("line 2: `1.9.2602=fine`"));
}

#[test]
fn a_folder_without_an_index_must_pass_unless_a_test_says_xfail() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("mine")).unwrap();
    let (test, arguments) = (sandbox.read(WRONG_ON_1_8), "mine --on dxc-spirv@1.8.2407,dxc-dxil");
    for (line, code, expected) in [
        ("", 1, [1, 0, 0, 1]),
        ("# XFAIL: DXC && Vulkan", 0, [0, 1, 0, 1]),
        ("# UNSUPPORTED: !DirectX", 0, [0, 0, 0, 1]),
    ] {
        sandbox.write("mine/a.test", &format!("{test}{line}\n"));
        assert_eq!(counts(&sandbox, arguments, code), expected, "{line}");
    }
    sandbox.write("mine/b.hlsl", "void main() {}");
    assert_eq!(counts(&sandbox, arguments, 2), [0, 0, 0, 1]);
}

#[test]
fn an_added_case_outlives_its_included_files_and_replaces_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("bug.hlsl", "#include \"body.hlsli\"\n");
    sandbox.write("body.hlsli", &sandbox.read("cases/known/byte-swap-idiom.hlsl"));
    let flags =
        sandbox.run("run body.hlsli --on builtin --json").json()["flags"].as_str().unwrap().to_owned();
    for name in ["kept/bug.hlsl", "kept/bug-2.hlsl"] {
        let added = sandbox
            .run(&format!("regress --add bug.hlsl --to kept --on dxc-dxil@1.6.2112 --json -- {flags}"));
        assert_eq!(added.exits(0).json()["added"], name);
    }
    std::fs::remove_file(sandbox.path("body.hlsli")).unwrap();
    assert_eq!(counts(&sandbox, "kept --on dxc-dxil@1.6.2112", 0), [0, 2, 0, 0]);
}

#[tokio::test]
async fn a_stored_finding_is_known_where_it_was_found_and_passes_where_it_is_fixed() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&format!("run {WRONG_ON_1_8} --on dxc-spirv@1.8.2407 --json"));
    let mut result = ran.json()["results"][0].take();
    // A command prints only the adapter's description, and the store keeps its driver too.
    result["adapter"] = serde_json::json!({ "driver": "lavapipe", "description": result["adapter"] });
    let result = serde_json::from_value(result).unwrap();
    let case = corpus::read_case(&sandbox.path(WRONG_ON_1_8), &[]).unwrap().case;
    let store = corpus::Store::create(&sandbox.path("hlslsmith.db")).await.unwrap();
    let campaign = store.start_campaign(&Default::default(), &[]).await.unwrap().id;
    store
        .record(
            campaign,
            0,
            corpus::Example { name: &model::FaultName::of(&result, "abs"), case: &case, result: &result },
        )
        .await
        .unwrap();
    assert_eq!(counts(&sandbox, "", 0), [0, 1, 1, 0]);
}
