//! What only a GPU has. RADV's null device is real and computes nothing. The rest is lavapipe in disguise.

use std::process::Command;

use model::{Outcome, PipelineKind};
use serde_json::{Value, json};

use crate::support::{PROGRAM, Ran, Sandbox, environment_settings, finish, programs};

/// Builds a Vulkan driver from `source`, with its manifest in `driver.json`.
fn with_driver(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("driver.c", source);
    let arguments = ["-shared", "-fPIC", "driver.c", "-ldl", "-o", "driver.so"];
    finish(Command::new("cc").args(arguments).current_dir(sandbox.path(""))).exits(0);
    let driver = json!({ "library_path": sandbox.path("driver.so"), "api_version": "1.3.0" });
    sandbox.write("driver.json", &json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string());
    sandbox
}

fn with_fake_gpu() -> Sandbox {
    with_driver(include_str!("fake_gpu.c"))
}

fn on_driver(sandbox: &Sandbox, line: &str) -> Ran {
    let mut command = sandbox.command(line);
    finish(command.env("VK_DRIVER_FILES", sandbox.path("driver.json")).env("RADV_FORCE_FAMILY", "navi21"))
}

fn storing(word: &str) -> String {
    format!(
        "// -T cs_6_0\nRWByteAddressBuffer o : register(u0);\n[numthreads(1, 1, 1)] void main() {{ o.Store(0, {word}u); }}"
    )
}

fn check<'a>(json: &'a Value, name: &str) -> &'a Value {
    let checks = json["checks"].as_array().unwrap();
    checks
        .iter()
        .find(|check| check["name"].as_str().unwrap().ends_with(name))
        .unwrap_or_else(|| panic!("{json:#}"))
}

#[test]
fn a_gpu_executes_every_job_and_software_only_some() {
    let campaign = "fuzz --on builtin --features types --checks none --seed 3 --runs 24 --timeout 1m --json";
    let on_gpu = on_driver(&with_fake_gpu(), campaign).exits(0).json();
    assert_eq!(on_gpu["pipelines"]["builtin"]["executed_by"], json!({ "Fake GPU": 24, "interpreter": 24 }));

    let without_gpu =
        finish(Sandbox::new().command(campaign).env("VK_LOADER_DRIVERS_SELECT", "*lvp*")).exits(0).json();
    assert_eq!(
        without_gpu["pipelines"]["builtin"]["executed_by"],
        json!({ "lavapipe": 3, "interpreter": 24 })
    );
}

#[test]
fn a_gpu_that_is_asked_for_is_never_replaced() {
    let sandbox = with_fake_gpu();
    sandbox.write("plain.hlsl", &storing("7"));
    let line = "run plain.hlsl --on builtin --adapter gpu --json";
    let json = on_driver(&sandbox, line).exits(0).json();
    assert!(json["results"][0]["adapter"].as_str().unwrap().starts_with("Fake GPU"), "{json:#}");
    let refused = finish(sandbox.command(line).env("VK_DRIVER_FILES", "none.json")).exits(3);
    assert!(refused.stdout.contains("no GPU"), "{}", refused.stdout);
}

#[test]
fn a_watchdogs_reset_is_a_hang_and_a_failed_pipeline_has_its_code() {
    let sandbox = with_fake_gpu();
    for (word, verdict, detail) in
        [("0xdead0001", "hang driver", "was reset"), ("0xdead0002", "crash driver", "VK_ERROR_UNKNOWN")]
    {
        sandbox.write("doomed.test", &case_storing(&sandbox, word));
        let ran = on_driver(&sandbox, "run doomed.test --on builtin --timeout 1m --json").exits(1);
        assert_eq!(ran.verdicts(), [verdict]);
        assert!(ran.json()["results"][0]["detail"].as_str().unwrap().contains(detail), "{}", ran.stdout);
    }
}

/// A driver is blamed for a hang only on a case that has inputs of its own.
fn case_storing(sandbox: &Sandbox, word: &str) -> String {
    sandbox.write("bare.hlsl", &storing(word));
    sandbox.run("run bare.hlsl --on builtin --adapter interpreter --out bare.test").exits(0);
    sandbox.read("bare.test")
}

#[test]
fn the_self_test_needs_no_compiler_and_writes_a_report() {
    let sandbox = Sandbox::bare();
    let json = sandbox.run("doctor --self-test --adapter interpreter --json").exits(0).json();
    assert_eq!(check(&json, "wave size")["detail"], "32 lanes");
    assert_eq!(check(&json, "programs")["health"], "ok");
    let report: Value = serde_json::from_str(&sandbox.read("hlslsmith-self-test.json")).unwrap();
    assert_eq!(report["checks"], json["checks"]);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn an_adapter_that_overstates_its_wave_size_gets_no_wave_programs() {
    // With this width lavapipe reports 32 lanes, and runs 16.
    let line = "fuzz --on builtin --adapter lavapipe --features wave --checks none --seed 1 --runs 5 --constructs --json";
    let wave_queries = |bits| {
        let json = finish(Sandbox::new().command(line).env("LP_NATIVE_VECTOR_WIDTH", bits)).exits(0).json();
        json["constructs"]["wave-query"].as_u64().unwrap()
    };
    assert!(wave_queries("256") > 0);
    assert_eq!(wave_queries("1024"), 0);
}

#[test]
fn an_adapter_that_computes_nothing_is_refused() {
    let sandbox = with_driver(include_str!("null_gpu.c"));
    let json = on_driver(&sandbox, "doctor --self-test --adapter gpu --json").exits(3).json();
    assert_eq!(check(&json, "computes")["health"], "broken");
    assert!(check(&json, "computes")["detail"].as_str().unwrap().contains("is 0x0"), "{json:#}");
    for line in ["fuzz --runs 1 --on builtin", "run cases/known/abs-of-unsigned.test --on builtin"] {
        let refused = on_driver(&sandbox, line).exits(3);
        assert!(refused.stderr.contains("is refused"), "{}", refused.stderr);
    }
}

/// The command line would refuse this adapter, so the test calls the harness.
#[tokio::test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
async fn amds_compiler_builds_our_pipelines_at_both_wave_sizes_under_the_validation_layer() {
    let sandbox = with_driver(include_str!("null_gpu.c"));
    let driver = r#"VK_DRIVER_FILES="$(dirname "$0")/driver.json" RADV_FORCE_FAMILY=navi21"#;
    sandbox.script("worker", &format!(r#"{driver} exec "{PROGRAM}" "$@""#));
    let settings = harness::EnvironmentSettings {
        worker: sandbox.path("worker"),
        adapters: vec!["gpu".into()],
        validation_layer: true,
        ..environment_settings()
    };
    let environment = harness::Environment::open(settings).await.unwrap();
    let mut pool = harness::WorkerPool::new(&environment);
    for kind in [PipelineKind::Builtin, PipelineKind::DxcDxil, PipelineKind::DxcSpirv, PipelineKind::Fxc] {
        let pipeline = harness::Pipeline::resolve(&kind.into(), &environment).unwrap();
        let programs = programs(18, &[kind]);
        let mut wave_sizes = Vec::new();
        for number in 0..24 {
            let mut case = programs.generate(number).unwrap().case;
            case.inputs.as_mut().unwrap().wave_size = Some(32 << (number % 2));
            for result in
                harness::judge_case(&mut pool, &case, std::slice::from_ref(&pipeline), 0).await.results
            {
                assert_ne!(result.outcome, Outcome::Infrastructure, "{}", result.detail);
                wave_sizes.extend(result.executed_by.iter().map(|run| run.wave_size));
            }
        }
        assert!(
            wave_sizes.len() >= 12 && wave_sizes.contains(&32) && wave_sizes.contains(&64),
            "{kind}: {wave_sizes:?}"
        );
    }
}
