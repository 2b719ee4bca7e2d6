//! Pipelines of several stages, and users' own commands.

use crate::support::{Sandbox, finding, findings, has_finding, installed, on_some_seed};

const SUM: &str = "// -T cs_5_0\nRWByteAddressBuffer data : register(u0);\n[numthreads(1, 1, 1)]\nvoid main() { data.Store(0, data.Load(4) + data.Load(8)); }\n";

fn with_stages(stages: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sum.hlsl", SUM);
    sandbox.write("hlslsmith.toml", &format!("[pipelines.mine]\nstages = [{stages}]\n"));
    sandbox
}

fn script_stage(name: &str, output: &str) -> String {
    format!(
        r#"{{ name = "{name}", command = ["./{name}", "{{input}}", "{{output}}"], output = "{output}" }}"#
    )
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn every_shipped_pipeline_executes_and_keeps_its_outputs() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.hlsl", SUM);
    let json = sandbox.run("run sum.hlsl --on all --keep kept --json").exits(0).json();
    let results = json["results"].as_array().unwrap();
    let unjudged: Vec<_> = results
        .iter()
        .filter(|result| result["compared"] != true)
        .map(|result| &result["pipeline"])
        .collect();
    // Neither has shader model 5.
    let are_unjudged =
        ["clang-spirv@23.1.3", "fxc-mojoshader@10.0"].map(|name| unjudged.contains(&&name.into()));
    assert!(results.len() == 18 && unjudged.len() == 2 && are_unjudged == [true; 2], "{json:#}");
    assert!(sandbox.read("kept/dxc-cross-fxc@1.9.2602/3-spirv-cross.hlsl").contains("numthreads"));
    let start = |file: &str| std::fs::read(sandbox.path(&format!("kept/{file}"))).unwrap()[..4].to_vec();
    let spirv = 0x0723_0203_u32.to_le_bytes();
    assert_eq!(
        ["fxc@10.0/1-fxc.dxbc", "fxc@10.0/executed.spv", "builtin/1-builtin.spv"].map(start),
        [*b"DXBC", spirv, spirv]
    );
    assert!(!sandbox.path("kept/builtin/executed.spv").exists());
}

#[test]
fn a_read_only_buffer_keeps_its_register_through_naga() {
    let sandbox = with_stages(r#""dxc-spirv", "naga", "dxc-dxil""#);
    sandbox.write(
        "copy.hlsl",
        "ByteAddressBuffer from : register(t1);\nRWByteAddressBuffer to : register(u0);\n\
        [numthreads(1, 1, 1)] void main() { to.Store(0, from.Load(4)); }\n",
    );
    for target in ["vulkan1.1", "vulkan1.2"] {
        let command = format!("run copy.hlsl --on mine --json -- -T cs_6_0 -fspv-target-env={target}");
        let json = sandbox.run(&command).exits(0).json();
        assert_eq!(json["results"][0]["compared"], true, "{json:#}");
    }
}

#[test]
fn the_first_stage_with_a_wrong_output_is_blamed() {
    let sandbox =
        with_stages(&format!(r#""dxc-spirv", "spirv-cross", {}, "fxc""#, script_stage("edit", "hlsl")));
    for (body, verdict) in [
        (r#"cp "$1" "$2""#, "ok"),
        (r#"sed 's/) + /) * 77 + /' "$1" > "$2""#, "wrong-code edit"),
        (r#"sed 's/) + /) + nothing + /' "$1" > "$2""#, "invalid-output edit"),
        ("kill -SEGV $$", "crash edit"),
        ("exec sleep 60", "hang edit"),
    ] {
        sandbox.script("edit", body);
        assert_eq!(sandbox.run("run sum.hlsl --on mine --timeout 2s --json").verdicts(), [verdict], "{body}");
    }
}

#[test]
fn a_stage_that_damages_spirv_is_caught_before_the_next_one_runs() {
    let sandbox =
        with_stages(&format!(r#""dxc-spirv", {}, "spirv-cross", "fxc""#, script_stage("cut", "spirv")));
    sandbox.script("cut", r#"head -c -4 "$1" > "$2""#);
    let ran = sandbox.run("run sum.hlsl --on mine --json").exits(1);
    assert_eq!(ran.verdicts(), ["invalid-output cut"]);
    assert_eq!(ran.json()["results"][0]["steps"].as_array().unwrap().len(), 2);
}

#[test]
fn dxil_spirv_is_a_stage_that_others_can_follow() {
    let sandbox = with_stages(r#""dxc-dxil", "dxil-spirv""#);
    let json = sandbox.run("run sum.hlsl --on mine --json").exits(0).json();
    assert_eq!(json["results"][0]["compared"], true, "{json:#}");

    let sandbox = with_stages(&format!(r#""dxc-dxil", "dxil-spirv", {}"#, script_stage("cut", "spirv")));
    sandbox.script("cut", r#"head -c 100 "$1" > "$2""#);
    assert_eq!(sandbox.run("run sum.hlsl --on mine --json").exits(1).verdicts(), ["invalid-output cut"]);
}

/// The driver skips a store of an undefined value, so the damaged SPIR-V gives the right result by luck.
#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn an_undefined_value_is_blamed_on_the_stage_that_made_it() {
    let sandbox =
        with_stages(&format!(r#""dxc-spirv", {}, "spirv-cross", "dxc-dxil""#, script_stage("edit", "spirv")));
    sandbox.write(
        "keep.hlsl",
        "// -T cs_5_0 -O0\nRWByteAddressBuffer data : register(u0);\n\
        [numthreads(1, 1, 1)] void main() { uint kept = data.Load(0); data.Store(0, kept); }\n",
    );
    let tools = installed("spirv-tools@2026.4/bin");
    // The driver gives the undefined value the right bits, so without the interpreter only the last compiler notices.
    for (edit, adapter, verdict) in [
        ("/OpStore %kept/d", "--adapter lavapipe", "invalid-output edit"),
        ("/OpStore %kept/d", "", "wrong-code edit"),
        ("", "", "ok"),
    ] {
        sandbox.script(
            "edit",
            &format!(
                r#""{tools}/spirv-dis" "$1" | sed '{edit}' | "{tools}/spirv-as" --target-env vulkan1.1 -o "$2" -"#
            ),
        );
        assert_eq!(
            sandbox.run(&format!("run keep.hlsl --on mine {adapter} --json")).verdicts(),
            [verdict],
            "{edit}"
        );
    }
}

/// SPIRV-Cross once wrote merge-return's wrapper as a `switch`, where it now writes `do`.
#[test]
fn a_campaign_finds_the_single_pass_switch_and_the_stage_that_wrote_it() {
    let stages =
        r#"{ tool = "dxc-spirv" }, { tool = "spirv-opt", passes = ["merge-return"] }, "spirv-cross""#;
    let new_sandbox = || {
        let sandbox = with_stages(&format!(r#"{stages}, {}, "fxc""#, script_stage("old-cross", "hlsl")));
        sandbox.script(
        "old-cross",
        r#"perl -0pe 's/^( *)do\n(\1\{\n(?:\1 .*\n)*\1\}) while\(false\);/switch (0u) { default:\n$2 break; }/gm' "$1" > "$2""#,
    );
        sandbox
    };
    let trigger = |sandbox: &Sandbox, finding: &serde_json::Value| {
        let shown = sandbox.run(&format!("findings show {} --json", finding["id"].as_str().unwrap())).json();
        shown["result"]["trigger"].clone()
    };
    on_some_seed(
        new_sandbox,
        "fuzz --on mine --features none --checks none --runs 60 --no-reduce",
        |sandbox, json| {
            findings(json)
                .iter()
                .any(|finding| finding["stage"] == "fxc" && trigger(sandbox, finding) == "old-cross")
        },
    );
}

#[test]
fn a_campaign_blames_mojoshader_for_a_wrong_picture() {
    let campaign = "fuzz --no-catalogue --on fxc-mojoshader --checks none --runs 70 --no-reduce";
    let json =
        on_some_seed(Sandbox::new, campaign, |_, json| has_finding(json, "wrong-code", "mojoshader")).json;
    assert_eq!(finding(&json, "wrong-code", "mojoshader")["pipeline"], "fxc-mojoshader@10.0");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn only_slang_is_spared_a_round_of_a_half() {
    let sandbox = Sandbox::new();
    let rounding = |value: &str| {
        let body = format!("data.Store(id * 4, uint(round({value})));");
        format!(
            "RWByteAddressBuffer data : register(u0);\n[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {{ {body} }}\n"
        )
    };
    for (value, pipeline, is_compared) in [
        ("float(id) + 0.5f", "slang", false),
        ("2.5f", "slang", false),
        ("2.75f", "slang", true),
        ("float(id) + 0.5f", "glslang", true),
        ("2.5f", "glslang", true),
    ] {
        sandbox.write("round.hlsl", &rounding(value));
        let profile = if pipeline == "slang" { "cs_6_0" } else { "cs_5_0" };
        let json =
            sandbox.run(&format!("run round.hlsl --on builtin,{pipeline} --json -- -T {profile}")).json();
        let result = &json["results"][1];
        let outcome = if is_compared { "ok" } else { "unsupported" };
        assert!(result["outcome"] == outcome && result["compared"] == is_compared, "{json:#}");
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn builtin_sums_dot2add_as_a_float() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "dot.hlsl",
        "RWStructuredBuffer<float> sums : register(u0);\n[numthreads(2, 1, 1)] void main(uint id : SV_GroupIndex) {\n\
        sums[id] = dot2add(half2(64.0h, id), half2(32.0h, 1.0h), 4.0f); }\n",
    );
    let json =
        sandbox.run("run dot.hlsl --on builtin --json -- -T cs_6_4 -enable-16bit-types").exits(0).json();
    assert_eq!(json["results"][0]["compared"], true, "{json:#}");
}
