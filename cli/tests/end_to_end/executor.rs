//! Lavapipe gives right results even when a needed feature is off, so the validation layer checks.

use crate::support::{Sandbox, finish, installed};

const LAYER: &str = "validation-layer@1.4.341";

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn every_pipeline_is_clean_under_the_validation_layer() {
    let json = Sandbox::new()
        .run("fuzz --on builtin,dxc-dxil,dxc-spirv,fxc --validation-layer --adapter lavapipe --seed 5 --runs 45 --no-reduce --timeout 20s --json")
        .json();
    for (name, tally) in json["pipelines"].as_object().unwrap() {
        assert!(
            tally["compared"].as_u64().unwrap() >= 12 && tally["outcomes"]["infrastructure"].is_null(),
            "{name}: {tally:#}"
        );
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn the_validation_layer_is_heard_when_it_objects() {
    let sandbox = Sandbox::new();
    // More `groupshared` memory than any device has, which only the layer checks.
    let test = sandbox.read("cases/known/abs-of-unsigned.test").replace(
        "[numthreads(1, 1, 1)]\nvoid main() {",
        "groupshared uint huge[1 << 20];\n[numthreads(1, 1, 1)]\nvoid main() { huge[src.Load(0)] = 1; dst.Store(0, huge[src.Load(4)]);",
    );
    sandbox.write("huge.test", &test);
    let ran = sandbox.run("run huge.test --on dxc-spirv --validation-layer --json").exits(3);
    assert!(ran.stdout.contains("the validation layer objects"), "{}", ran.stdout);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_validation_layer_that_does_not_load_is_noticed() {
    let sandbox = Sandbox::bare();
    // Under the pinned name, the missing files would be noticed before anything runs.
    let hollow = sandbox.path("home/toolchains/validation-layer@1.0");
    std::fs::create_dir_all(&hollow).unwrap();
    let manifest = std::fs::read_to_string(installed(&format!("{LAYER}/toolchain.json"))).unwrap();
    let mut manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
    manifest["version"] = "1.0".into();
    std::fs::write(hollow.join("toolchain.json"), manifest.to_string()).unwrap();
    let ran =
        sandbox.run("run cases/known/abs-of-unsigned.test --on builtin --validation-layer --json").exits(3);
    assert!(ran.stdout.contains("did not load"), "{}", ran.stdout);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn recorded_layouts_replay_at_every_wave_size() {
    let sandbox = Sandbox::new();
    for (bits, size) in [("128", 4), ("512", 16)] {
        let mut campaign = sandbox.command("fuzz --on builtin --adapter lavapipe --features wave --seed 2 --runs 15 --no-reduce --timeout 2m --json");
        let json = finish(campaign.env("LP_NATIVE_VECTOR_WIDTH", bits)).exits(0).json();
        assert!(json["adapter"].as_str().unwrap().ends_with(&format!("wave size {size})")), "{json:#}");
        assert_eq!(json["pipelines"]["builtin"]["compared"], 15);
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_drivers_first_scene_does_not_count_against_the_time_limit() {
    let sandbox = Sandbox::new();
    sandbox.run("generate --seed 1 --count 100 --features builtin-structs,wave --out rays").exits(0);
    let mut files = (0..100).map(|number| format!("rays/1-{number:05}.test"));
    let file = files
        .find(|file| sandbox.read(file).contains("TraceRayInline") && !sandbox.read(file).contains("lib_6"))
        .unwrap();
    let json = sandbox
        .run(&format!("run {file} --on builtin --adapter lavapipe --timeout 1s --json"))
        .exits(0)
        .json();
    assert_eq!(json["results"][0]["compared"], true, "{json:#}");
}

#[test]
#[cfg_attr(feature = "without-swiftshader", ignore = "needs SwiftShader")]
fn a_lesser_driver_gets_programs_that_it_can_run() {
    let json = Sandbox::new()
        .run("fuzz --on builtin --adapter swiftshader --features wave,gather --seed 2 --runs 15 --no-reduce --timeout 2m --json")
        .exits(0)
        .json();
    assert_eq!(json["pipelines"]["builtin"]["compared"], 15, "{json:#}");
}

#[test]
fn inputs_that_do_not_fit_the_shader_never_reach_the_driver() {
    let sandbox = Sandbox::new();
    let test = sandbox.read("cases/known/abs-of-unsigned.test");
    sandbox.write("missing.test", &test.replace("register(t1)", "register(t7)"));
    sandbox.write(
        "texture.test",
        &test
            .replace("ByteAddressBuffer src", "Texture2D<uint> src")
            .replace("Load(8)", "Load(int3(0, 0, 0))"),
    );
    for file in ["missing.test", "texture.test"] {
        let json = sandbox.run(&format!("run {file} --on builtin,dxc-dxil,dxc-spirv --json")).exits(3).json();
        assert!(
            json["results"]
                .as_array()
                .unwrap()
                .iter()
                .all(|result| result["outcome"] == "ok" && result["executed"] == false),
            "{json:#}"
        );
    }
}
