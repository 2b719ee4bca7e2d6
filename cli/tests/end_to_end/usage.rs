//! Bad usage and bad input exit with 2, and name the cause.

use corpus::{Example, Store};
use model::{Case, Flags, Includes, JobResult, Outcome, Stage};

use crate::support::{Sandbox, cases, finish};

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.hlsl", "// -T cs_6_0\n[numthreads(1, 1, 1)] void main() { uint a = ; }\n");
    sandbox.write("flagless.hlsl", "[numthreads(1, 1, 1)] void main() {}\n");
    sandbox
        .write("mistaken.test", &sandbox.read("cases/known/abs-of-unsigned.test").replace("4294967293", "3"));
    let sample = sandbox.read("cases/known/abs-of-unsigned.test");
    sandbox.write("misspelt.test", &sample.replace("BufferExact", "BufferExakt"));
    sandbox.write("dashed.hlsl", "// dxc -T cs_6_0 –Od\n[numthreads(1, 1, 1)] void main() {}\n");
    std::fs::write(sandbox.path("japanese.hlsl"), b"// -T cs_6_0\n// \x95\x5c\nstatic uint a;\n").unwrap();
    for (line, cause) in [
        ("run misspelt.test", "`BufferExakt`"),
        ("run dashed.hlsl", "write `-Od`"),
        ("run flagless.hlsl -- —T cs_6_0", "`—T` has a typographic dash"),
        ("run japanese.hlsl", "line 2: the `//` comment ends in the byte 0x5C"),
        ("run flagless.hlsl --on fxc@../a", "not a pipeline"),
        ("fuzz --timeout 10", "unit"),
        ("fuzz --time 0s", "more than zero"),
        ("fuzz --on clang", "not a pipeline"),
        ("fuzz --features waves", "`waves` is not a feature set"),
        ("fuzz --shard 0/2", "I from 1 to N"),
        ("fuzz --adapter voodoo", "no adapter matches `voodoo`"),
        ("run absent.hlsl", "absent.hlsl"),
        ("run 'dxc \u{2013}T cs_6_0 broken.hlsl'", "dash"),
        ("run flagless.hlsl", "no target profile"),
        ("run broken.hlsl", "2:46: invalid: expected an expression"),
        ("run broken.hlsl --on dxc-dxil", "shader.hlsl:2:46: error: expected expression"),
        ("run mistaken.test --on dxc-dxil", "expected outputs are not the program's"),
        ("findings list", "there is no database"),
        ("toolchain install dxc@2", "not a pinned toolchain"),
    ] {
        let ran = sandbox.run(line).exits(2);
        assert!(ran.stderr.contains(cause) && ran.stdout.is_empty(), "{line}: {}", ran.stderr);
    }
    assert!(sandbox.run("regress misspelt.test").exits(2).stderr.contains("`BufferExakt`"));
    assert!(!sandbox.path("hlslsmith.db").exists());
    assert_eq!(sandbox.run("run flagless.hlsl --on builtin --json -- -T cs_6_0").exits(0).verdicts(), ["ok"]);
    assert!(sandbox.run("findings list --json").exits(2).json()["error"].is_string());
}

#[test]
fn a_shader_beyond_our_front_end_still_goes_to_the_compilers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "vertex.hlsl",
        "// dxc /Tvs_6_0 /DRED=1\nfloat4 main() : SV_Position { return float4(RED, 0, 0, 1); }\n",
    );
    assert_eq!(
        sandbox.run("run vertex.hlsl --json").exits(0).verdicts(),
        ["unsupported builtin", "ok", "ok", "unsupported fxc"]
    );
    assert_eq!(sandbox.run("run vertex.hlsl --on fxc --json -- -T vs_5_0").exits(0).verdicts(), ["ok"]);
}

#[test]
fn settings_come_from_the_file_unless_the_command_line_has_them() {
    let sandbox = Sandbox::new();
    sandbox.write("hlslsmith.toml", "\u{feff}on = [\"builtin\"]\r\ndb = \"night.db\"\r\ntimeout = \"1m\"\r\nfeatures = [\"none\"]\r\njobs = 1\r\n");
    assert_eq!(
        sandbox.run("fuzz --seed 1 --runs 2 --json").exits(0).json()["executed"],
        serde_json::json!({ "builtin": 2 })
    );
    assert!(sandbox.path("night.db").exists());
    assert_eq!(
        sandbox.run("run cases/known/abs-of-unsigned.test --on dxc-dxil --json").json()["results"][0]["pipeline"],
        "dxc-dxil@1.9.5517"
    );
    sandbox.write("hlslsmith.toml", "time-out = \"1m\"\n");
    assert!(sandbox.run("doctor").exits(2).stderr.contains("unknown field `time-out`"));
}

#[test]
fn without_an_adapter_cases_compile_and_nothing_passes() {
    let sandbox = Sandbox::bare();
    let without_drivers = |line| {
        finish(
            sandbox
                .command(line)
                .env("VK_DRIVER_FILES", "none.json")
                .env("VK_ICD_FILENAMES", "none.json")
                .env("VK_LOADER_DRIVERS_DISABLE", "*"),
        )
    };
    let result =
        &without_drivers("run cases/known/abs-of-unsigned.test --json").exits(3).json()["results"][0];
    assert!(
        result["executed"] == false && result["detail"].as_str().unwrap().contains("no Vulkan adapter"),
        "{result}"
    );
    without_drivers("fuzz --runs 1").exits(3);
    without_drivers("doctor").exits(3);
}

#[test]
fn a_missing_temporary_folder_is_a_broken_set_up() {
    let sandbox = Sandbox::bare();
    sandbox.write("file", "");
    for (folder, cause) in [("gone", "gone does not exist"), ("file", "file cannot be written to")] {
        for line in
            ["run cases/known/abs-of-unsigned.test", "fuzz --runs 1", "regress cases", "merge file", "doctor"]
        {
            let ran = finish(sandbox.command(line).env("TMPDIR", sandbox.path(folder))).exits(3);
            assert!(
                ran.stderr.contains(cause) && ran.stderr.contains("set TMPDIR"),
                "{line}: {}",
                ran.stderr
            );
        }
    }
}

#[tokio::test]
async fn a_database_with_a_bad_name_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::bare();
    let store = Store::create(&sandbox.path("sound.db")).await.unwrap();
    let campaign = store.start_campaign(&Default::default(), &[]).await.unwrap().id;
    let includes = Includes::of(&[("in-notes.h", "int a;\n")]).unwrap();
    let case =
        Case { includes, ..Case::bare("[numthreads(1, 1, 1)] void main() {}\n", Flags::compute(6, 0)) };
    let result =
        JobResult::new("builtin".parse().unwrap(), Outcome::Crash, Some(Stage::Builtin), "dies".into());
    let (id, _) = store
        .record(
            campaign,
            0,
            Example { name: &model::FaultName::of(&result, "dies"), case: &case, result: &result },
        )
        .await
        .unwrap();
    let mut bytes = std::fs::read(sandbox.path("sound.db")).unwrap();
    let name = bytes.windows(10).position(|window| window == b"in-notes.h").unwrap();
    bytes[name..][..3].copy_from_slice(b"../");
    std::fs::write(sandbox.path("bad.db"), bytes).unwrap();

    sandbox.write("notes.h", "mine");
    for line in [format!("run {id} --out a.hlsl"), format!("findings export {id} --out draft")] {
        assert!(sandbox.run(&format!("{line} --db bad.db")).exits(2).stderr.contains("`../notes.h`"));
    }
    assert_eq!(sandbox.read("notes.h"), "mine");

    sandbox.run("merge sound.db bad.db").exits(2);
    assert!(!sandbox.path("hlslsmith.db").exists());
    std::fs::copy(cases().join("../tests/released/16d1395/hlslsmith.db"), sandbox.path("old.db")).unwrap();
    sandbox.run("merge old.db").exits(0);
    let before = std::fs::read(sandbox.path("hlslsmith.db")).unwrap();
    sandbox.write("empty.db", "");
    for (file, cause) in [("bad.db", format!("case 1 of finding {id}")), ("empty.db", "it is empty".into())] {
        let ran = sandbox.run(&format!("merge sound.db {file}")).exits(2);
        assert!(ran.stderr.contains(file) && ran.stderr.contains(&cause), "{}", ran.stderr);
        assert!(std::fs::read(sandbox.path("hlslsmith.db")).unwrap() == before);
    }
    sandbox.run("report --db empty.db").exits(2);
    sandbox.run("findings list --db empty.db").exits(2);
    assert_eq!(sandbox.read("empty.db"), "");
    assert_eq!(sandbox.run("merge sound.db old.db --json").exits(0).json()["added"], 1);
}
