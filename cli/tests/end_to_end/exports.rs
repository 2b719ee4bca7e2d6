//! What `findings export` writes works for people who lack hlslsmith.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_yaml_ng::Value as Yaml;

use crate::plain::{add_plain_compilers, library, shell};
use crate::support::{Sandbox, cases, finish, ids};

/// No draft may have these, which mean nothing to a compiler's maintainer.
const OUR_WORDS: [&str; 10] = [
    "builtin",
    "hlslsmith",
    "interpret",
    "dxc-dxil",
    "dxc-spirv",
    "breach",
    "BREAKS",
    "65536",
    "Binding 1966",
    "fxc-library",
];

/// Makes a finding of the case, and exports it into the folder `name`.
fn export(sandbox: &Sandbox, name: &str, case: &str, pipeline: &str) -> Value {
    let options = format!("--db {name}.db --timeout 2s --json");
    let campaign = sandbox
        .run(&format!("fuzz cases/{case} --on {pipeline} --no-catalogue --checks none --runs 1 {options}"));
    let id = &ids(&campaign.exits(1).json())[0];
    let draft = sandbox.run(&format!("findings export {id} --out {name} {options}")).exits(0).json();
    let issue = sandbox.read(&format!("{name}/issue.md"));
    assert!(!OUR_WORDS.iter().any(|word| issue.contains(word)), "{issue}");
    draft
}

#[test]
#[cfg_attr(
    any(feature = "without-filecheck", feature = "without-micromamba"),
    ignore = "needs FileCheck and spirv-dis"
)]
fn a_drafts_command_shows_the_fault_and_its_lit_test_fails_until_the_fix() {
    let sandbox = Sandbox::new();
    add_plain_compilers(&sandbox);
    // Each row has a case, a version that fails, one that passes, and what the plain command then prints.
    for (position, (case, faulty, fixed, printed)) in [
        (
            "known/sign-of-unsigned.hlsl",
            "dxc-spirv@1.8.2407",
            Some("dxc-spirv@1.9.2602"),
            "the compiler crashed",
        ),
        (
            "known/dot4add-unsigned-accumulator.hlsl",
            "dxc-dxil@1.8.2407",
            Some("dxc-dxil@1.9.5517"),
            "validation errors",
        ),
        ("found/spirv-enum-as-template-argument.test", "dxc-spirv@1.9.2602", None, "error: "),
        ("known/abs-of-unsigned.test", "dxc-spirv@1.8.2407", Some("dxc-spirv@1.9.2602"), "SAbs"),
        ("found/dxil-store-into-swizzle-dropped.test", "dxc-dxil@1.9.5517", None, "bufferStore"),
        ("found/spirv-load-offset-unchecked.hlsl", "dxc-spirv@1.9.2602", None, "ConstOffset"),
    ]
    .into_iter()
    .enumerate()
    {
        let folder = format!("draft{position}");
        let draft = export(&sandbox, &folder, case, faulty);
        let command = draft["commands"][0].as_str().unwrap();
        let without_output = command.split(" -Fo").next().unwrap();
        let ran = shell(&sandbox, faulty, &format!("cd {folder} && {without_output} 2>&1"));
        assert!(ran.stdout.contains(printed), "{command}\n{}", ran.stdout);

        let test = sandbox.read(&format!("{folder}/lit-test.hlsl"));
        let run = test
            .lines()
            .next()
            .unwrap()
            .replace("// RUN: ", "")
            .replace("%dxc", "dxc")
            .replace("%s", &format!("{folder}/lit-test.hlsl"));
        assert_ne!(shell(&sandbox, faulty, &run).code, 0, "{test}");
        if let Some(fixed) = fixed {
            shell(&sandbox, fixed, &run).exits(0);
        }
    }
}

#[test]
fn a_draft_has_the_compilers_own_version_the_rule_and_only_the_flags_that_matter() {
    let sandbox = Sandbox::new();
    let draft = export(&sandbox, "a", "found/spirv-load-offset-unchecked.hlsl", "dxc-spirv@1.9.2602");
    assert_eq!(draft["title"], "[SPIR-V] No error for breaking the rule that a load's offset lies in -8..7");
    assert_eq!(draft["commands"][0], "dxc -T cs_6_0 -E main -spirv shader.hlsl -Fo 1-dxc.spv");
    let (body, shader) = (draft["body"].as_str().unwrap(), sandbox.read("a/shader.hlsl"));
    assert!(body.contains("INSTR.TEXTUREOFFSET") && body.contains("DXC version: dxcoob 1.9.2602"), "{body}");
    // No version refuses it, so none is the first bad one.
    assert!(!body.contains("First bad") && shader.lines().count() <= 9, "{body}");

    let draft = export(&sandbox, "b", "known/templated-load-lone-matrix-member.test", "dxc-dxil@1.9.5517");
    let body = draft["body"].as_str().unwrap();
    assert!(body.contains("First bad: 1.9.2602") && body.contains("DirectXShaderCompiler/issues/"), "{body}");
    assert!(sandbox.read("b/builds.diff").starts_with("--- dxc-dxil@1.8.2407, which passes"));
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_fault_of_the_translator_goes_to_the_tracker_for_its_format() {
    let sandbox = Sandbox::new();
    for (case, pipeline, project) in [
        ("translator-max-drops-negation", "fxc", "dxbc-spirv"),
        ("translator-equal-branch-targets", "dxc-dxil", "dxil-spirv"),
    ] {
        let draft = export(&sandbox, case, &format!("found/{case}.test"), pipeline);
        assert!(draft["tracker"].as_str().unwrap().ends_with(&format!("/{project}/issues")), "{draft:#}");
        assert!(draft["commands"][1].as_str().unwrap().starts_with("dxil-spirv 1-"), "{draft:#}");
    }
}

/// For each kind of mapping that we write, the keys that upstream's `Pipeline.cpp` reads there.
const UPSTREAM_KEYS: [(&str, &str); 19] = [
    (
        "",
        "Shaders Buffers Samplers Results DescriptorSets Bindings PushConstants AccelerationStructures DispatchParameters",
    ),
    ("Shaders", "Stage Entry SpecializationConstants"),
    ("SpecializationConstants", "ConstantID Type Value"),
    ("DispatchParameters", "DispatchGroupCount"),
    ("Buffers", "Name Format Channels Stride ArraySize Data FillSize OutputProps"),
    ("OutputProps", "Width Height Depth MipLevels"),
    ("Samplers", "Name Kind MinFilter MagFilter Address ComparisonOp"),
    ("Results", "Result Rule Actual Expected ULPT Epsilon DenormMode ZeroTolerance"),
    ("DescriptorSets", "Resources"),
    ("Resources", "Name Kind DirectXBinding VulkanBinding"),
    ("DirectXBinding", "Register Space"),
    ("VulkanBinding", "Binding"),
    ("Bindings", "VertexBuffer VertexAttributes RenderTarget"),
    ("VertexAttributes", "Format Channels Offset Name"),
    ("AccelerationStructures", "BLAS TLAS"),
    ("BLAS", "Name Triangles"),
    ("Triangles", "VertexBuffer VertexFormat VertexStride VertexCount"),
    ("TLAS", "Name Instances"),
    ("Instances", "BLAS"),
];
/// The kinds of resource and of sampler in upstream's `Pipeline.h`.
const UPSTREAM_KINDS: &str = "Buffer StructuredBuffer ByteAddressBuffer Texture2D RWBuffer RWStructuredBuffer RWByteAddressBuffer \
    RWTexture2D ConstantBuffer Sampler SamplerComparison AccelerationStructure";

fn check_upstream_takes(parent: &str, yaml: &Yaml) {
    for item in yaml.as_sequence().into_iter().flatten() {
        check_upstream_takes(parent, item);
    }
    for (key, value) in yaml.as_mapping().into_iter().flatten() {
        let (key, (_, keys)) =
            (key.as_str().unwrap(), UPSTREAM_KEYS.iter().find(|(name, _)| *name == parent).unwrap());
        assert!(keys.split(' ').any(|known| known == key), "{key} in {parent}");
        assert!(key != "Kind" || UPSTREAM_KINDS.split(' ').any(|kind| value == kind), "{value:?}");
        check_upstream_takes(key, value);
    }
}

/// The flags of the test's first compile, with those that upstream's `lit.cfg.py` adds.
fn upstream_flags(test: &str, is_vulkan: bool) -> String {
    let line = test.lines().find_map(|line| line.strip_prefix("# RUN: %dxc_target ")).unwrap();
    let line = line.split(" -Fo ").next().unwrap();
    let (common, for_vulkan) = line.split_once(" %if Vulkan %{").unwrap_or((line, ""));
    assert!(!line.contains("-X") && !line.contains("_5_"), "{line}");
    if is_vulkan {
        format!("-spirv -fspv-target-env=vulkan1.3 {common}{}", for_vulkan.trim_end_matches("%}"))
    } else {
        common.into()
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn the_corpus_exports_as_tests_that_show_the_same_with_only_upstreams_flags() {
    let sandbox = Sandbox::new();
    add_plain_compilers(&sandbox);
    let (mut wrong_code, mut exported, mut changed) = (0, 0, BTreeSet::new());
    for entry in corpus::list_suite(&cases()).unwrap() {
        let mut failures =
            entry.rows.iter().flat_map(|row| row.versions.iter().map(move |version| (row, version)));
        let is_wrong = |(_, (_, expected)): &(_, &(_, corpus::Expectation))| {
            expected.outcome == model::Outcome::WrongCode
        };
        let Some((row, (version, _))) = failures.rfind(is_wrong) else { continue };
        wrong_code += 1;
        let pipeline =
            version.as_ref().map_or(row.pipeline.clone(), |version| format!("{}@{version}", row.pipeline));
        let mut case = corpus::read_case(&entry.path, &[]).unwrap().case;
        let mut computed = None;
        if case.expected.is_none() {
            let line = format!(
                "run '{}' --on {pipeline} --no-catalogue --out ran.test --json",
                entry.path.display()
            );
            computed =
                serde_json::from_value(sandbox.run(&line).json()["results"][0]["expected"].take()).unwrap();
            case = corpus::read_case(&sandbox.path("ran.test"), &[]).unwrap().case;
        }
        let Ok(test) = corpus::to_upstream_test(&case, computed.as_ref()) else { continue };
        exported += 1;
        let yaml = test.split_once("//--- pipeline.yaml\n").unwrap().1.split("#--- end").next().unwrap();
        check_upstream_takes("", &serde_yaml_ng::from_str(yaml).unwrap());

        // Upstream compiles with DXC alone. There the test shows DXC's own faults, and must be valid whoever had the fault.
        let is_vulkan = row.pipeline == "dxc-spirv";
        let mut flags = upstream_flags(&test, is_vulkan);
        // This version is too old for upstream's suite.
        if pipeline.contains("@1.6.") {
            flags = flags.replace("vulkan1.3", "vulkan1.2");
        }
        if !is_vulkan && row.pipeline != "dxc-dxil" {
            sandbox.write("a.test", &test);
            assert_ne!(sandbox.run("run a.test --on builtin --no-catalogue").code, 2, "{test}");
            continue;
        }
        let stage = format!(
            r#"{{ name = "plain", command = ["./compile", "{{input}}", "{{output}}"], output = "{}" }}"#,
            if is_vulkan { "spirv" } else { "dxil" }
        );
        sandbox.write("hlslsmith.toml", &format!("pipelines.upstream.stages = [{stage}]"));
        sandbox.script("compile", &format!(r#"cd "$(dirname "$1")" && exec "$SANDBOX/bin/dxc" {flags} "$(basename "$1")" -Fo "$(basename "$2")""#));
        sandbox.write("a.test", &test);
        let mut run = sandbox.command("run a.test --on upstream --no-catalogue --timeout 60s --json");
        let result = finish(run.env("LIBRARY", library(&pipeline))).json()["results"][0].take();
        if result["outcome"] != "wrong-code" {
            changed.insert(format!("{}: {} {}", entry.path.display(), result["outcome"], result["detail"]));
        }
    }
    assert!(changed.is_empty() && 5 * exported >= 4 * wrong_code, "{exported} of {wrong_code}\n{changed:#?}");
    eprintln!("{exported} of {wrong_code} cases of wrong code are exported");
}

#[test]
fn a_case_that_upstream_cannot_say_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let shader = "// -T cs_5_0\nRWByteAddressBuffer data : register(u0); TextureCube<uint4> cube : register(t0); SamplerState s : register(s0);\n\
        [numthreads(1, 1, 1)] void main() { int4 v = 1; v.xz[0] = 0; data.Store(0, v.x + cube.Gather(s, float3(1, 0.25, 0.25)).x); }\n";
    sandbox.write("cube.hlsl", shader);
    let campaign =
        sandbox.run("fuzz cube.hlsl --on dxc-dxil --no-catalogue --no-reduce --checks none --runs 1 --json");
    let ran = sandbox.run(&format!("findings export {} --out a", ids(&campaign.exits(1).json())[0])).exits(0);
    assert!(
        ran.stderr.contains("no test for llvm/offload-test-suite: it has no way to say a TextureCube"),
        "{}",
        ran.stderr
    );
    assert!(!sandbox.path("a/shader.test").exists());
    assert_eq!(sandbox.run("run a/case.test --on dxc-dxil --json").verdicts(), ["wrong-code dxc"]);
}
