//! Slang, as a compiler of HLSL to SPIR-V.

use async_trait::async_trait;
use hlsl::Construct;
use model::{Case, Content, Format, IssuePart, Language, OtherCompiler, ShaderStage, Stage, Tracker};
use oracles::excuses::{Excuse, Grounds};
use oracles::observation::{RuleChecking, StageError};

use crate::package::{Archive, Distribution, OwnBuilds, Package, Source};
use crate::program::{self, words};
use crate::scope::Scope;
use crate::tool::{Invocation, Mode, Tool, ToolInfo, ToolOutput};
use crate::toolchain::Abilities;
use crate::workers::ToolWorkers;

const NAME: &str = "slang";
const STAGE: Stage = Stage::other(NAME);

static INFO: ToolInfo = ToolInfo {
    modes: &[Mode::named(NAME, Format::Hlsl, Format::Spirv)],
    distribution: Some(Distribution {
        packages: &[PACKAGE],
        windows_file: Some("slangc.exe"),
        own_builds: Some(OwnBuilds::program(&[NAME])),
        ..Distribution::named(NAME)
    }),
    pipelines: r#"slang.stages = ["slang"]"#,
    tracker: Some(Tracker {
        address: "https://github.com/shader-slang/slang/issues",
        template: &[
            ("Issue Description", &[IssuePart::Description, IssuePart::Versions]),
            ("Reproducer Code", &[IssuePart::Reproducer]),
            ("Expected Behavior", &[IssuePart::Expected]),
            ("Actual Behavior", &[IssuePart::Actual]),
            ("Workaround", &[IssuePart::Workaround]),
            ("Environment", &[IssuePart::Environment]),
        ],
    }),
    excuses: &[Excuse {
        name: "slang-own-language",
        reason: "Slang is a language of its own, and claims only most of HLSL.",
        source: "Slang's user guide, Introduction",
        phrases: &["error[e", ": error "],
        grounds: Grounds::Holds(|error| error.names_the_shader()),
        ..Excuse::of(STAGE)
    }],
    rule_checking: RuleChecking::NotBound,
    ..ToolInfo::of(STAGE)
};

const PACKAGE: Package = Package {
    tool: NAME,
    version: "2026.14.1",
    default: false,
    third_party: false,
    source: Source::Archive(Archive::Wheel {
        requirement: "slangtorch==1.3.22",
        platform: "manylinux_2_27_x86_64",
        python: "3.12",
    }),
    sha256: "7755f2f53509ebbd65839dcd8a104e7105aeaf3e3600aea9385c2bec9beb2eaa",
    files: &[
        ("slangtorch/bin/slangc", "slangc"),
        ("slangtorch/bin/libslang-compiler.so.0.2026.14.1", "libslang-compiler.so.0.2026.14.1"),
        ("slangtorch/bin/libslang-glsl-module-2026.14.1.so", "libslang-glsl-module-2026.14.1.so"),
    ],
    abilities: Abilities::NONE,
};

/// Slang is a language of its own. It has generics in place of templates, methods that leave their object alone unless
/// marked, real 16-bit types for minimum precision, casts that call a constructor, and its own rules for the rest. It
/// leaves `round` of a half to the target, where HLSL takes the even neighbour.
const DECLINED: [Construct; 15] = [
    Construct::FunctionTemplate,
    Construct::StructTemplate,
    Construct::OperatorOverload,
    Construct::Method,
    Construct::Inheritance,
    Construct::MinimumPrecision,
    Construct::Enum,
    Construct::BitField,
    Construct::FlatCast,
    Construct::NonzeroSplat,
    Construct::Truncation,
    Construct::RoundHalfway,
    Construct::DescriptorHeap,
    Construct::TraceRay,
    Construct::PayloadQualifiers,
];

pub(super) struct Slang;

#[async_trait(?Send)]
impl Tool for Slang {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        program::run_toolchain(workers, invocation, &arguments(invocation)?).await
    }

    fn command_line(&self, invocation: &Invocation<'_>) -> Option<Vec<String>> {
        Some([words("slangc"), arguments(invocation).ok()?].concat())
    }

    fn scope(&self, _input: Format) -> Scope {
        Scope { language: Some(Language::Hlsl2021), declines: DECLINED.into(), ..Scope::default() }
    }
}

fn arguments(invocation: &Invocation<'_>) -> Result<Vec<String>, StageError> {
    let flags = &invocation.input.flags;
    let stage = match invocation.shader_stage()? {
        ShaderStage::Compute => "compute",
        ShaderStage::Pixel => "fragment",
        ShaderStage::Vertex => "vertex",
        ShaderStage::Geometry => "geometry",
        ShaderStage::Hull => "hull",
        ShaderStage::Domain => "domain",
    };
    let order = if flags.option("-Zpr").is_some() { "row" } else { "column" };
    let mut stated = invocation.case.flags.only_for(OtherCompiler::Slang);
    let mut arguments = words("{input} -o {output} -target spirv");
    // The pinned package has no optimiser, so it needs `-O0`. A user's own build keeps the level of their command line.
    if stated.is_empty() || invocation.toolchain.is_none_or(|toolchain| !toolchain.own) {
        stated.retain(|option| !option[0].starts_with("-O"));
        arguments.push("-O0".into());
    }
    stated.retain(|option| option[0] != "-target");
    arguments.extend(words("-warnings-disable 39029"));
    arguments.extend(words(&format!("-matrix-layout-{order}-major -stage {stage} -entry")));
    arguments.push(flags.entry.clone());
    arguments.extend(flags.definitions().map(|(name, value)| format!("-D{name}={value}")));
    // Byte addresses should not need this, and most users do without it.
    if has_buffer_with_layout(invocation.case) && !stated.iter().any(|option| option[0].ends_with("-layout"))
    {
        arguments.push("-fvk-use-dx-layout".into());
    }
    arguments.extend(stated.concat());
    arguments.extend_from_slice(invocation.arguments);
    Ok(arguments)
}

fn has_buffer_with_layout(case: &Case) -> bool {
    let Some(inputs) = &case.inputs else { return false };
    inputs.resources.iter().any(|resource| match &resource.content {
        Content::Constants(_) => true,
        Content::Buffer(buffer) | Content::RwBuffer(buffer) => buffer.stride.is_some(),
        Content::Texture(_) | Content::RwTexture(_) | Content::Sampler(_) | Content::Scene(_) => false,
    })
}

#[cfg(test)]
mod tests {
    use model::Flags;

    use super::*;

    fn takes(value: &str) -> bool {
        let source = format!(
            "RWByteAddressBuffer data : register(u0);\nstruct S {{ uint m; uint n; }};\n\
             [numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {{ data.Store(0, uint({value})); }}"
        );
        let flags = Flags::parse(["-T", "cs_6_0", "-HV", "2021"]).unwrap();
        let program = hlsl::analyse(&source, &flags).unwrap();
        Slang.scope(Format::Hlsl).takes(&Case::bare(source, flags), program.constructs())
    }

    #[test]
    fn it_is_spared_a_round_that_may_meet_a_half() {
        for value in ["round(2.5f)", "round(id * 0.5f)", "round(asfloat(data.Load(4)))"] {
            assert!(!takes(value), "{value}");
        }
        for value in ["round(-2.25f)", "round(max(float(id), 0.75f))", "floor(id * 0.5f)"] {
            assert!(takes(value), "{value}");
        }
    }

    #[test]
    fn it_is_spared_the_casts_that_mean_something_else_to_it() {
        for value in ["((S)0).n", "((uint[2])0)[1]", "((uint2)1).y"] {
            assert!(takes(value), "{value}");
        }
        for value in ["((S)1).n", "((S)id).n", "((uint[2])1)[1]", "asuint(((RayDesc)1).TMax)"] {
            assert!(!takes(value), "{value}");
        }
    }
}
