//! Clang, through its driver for DXC's command line.

use std::path::Path;

use async_trait::async_trait;
use hlsl::Construct;
use model::{Case, Flags, Format, Language, Stage, Tracker};
use oracles::excuses::{Excuse, Grounds};
use oracles::observation::{Cause, RuleChecking, StageError};

use super::dxc::{EMPTY_SHADER, check_probe};
use crate::error::{Result, setup_failed};
use crate::package::{Distribution, OwnBuilds, Package, Source};
use crate::probes::{Prober, Subject};
use crate::program::{self, words};
use crate::scope::Scope;
use crate::tool::{Invocation, Manner, Mode, Tool, ToolInfo, ToolOutput};
use crate::toolchain::{Abilities, Toolchain};
use crate::workers::ToolWorkers;

const NAME: &str = "clang";
/// The name of its driver for DXC's command line. Users have stages of their own that are called `clang`.
const STAGE: Stage = Stage::other("clang-dxc");
const TO_SPIRV: Mode = Mode::named("clang-spirv", Format::Hlsl, Format::Spirv);
const TO_DXIL: Mode = Mode::named("clang-dxil", Format::Hlsl, Format::Dxil);
/// What we give a build that lacks its own `hlsl.h`.
const HEADER: &str = include_str!("hlsl.h");

static INFO: ToolInfo = ToolInfo {
    modes: &[TO_SPIRV, TO_DXIL],
    distribution: Some(Distribution {
        packages: &[PACKAGE],
        own_builds: Some(OwnBuilds {
            in_a_folder: &["bin/clang", "clang", "bin/clang.exe", "clang.exe"],
            ..OwnBuilds::program(&[NAME])
        }),
        ..Distribution::named(NAME)
    }),
    pipelines: r#"
        clang-spirv.stages = ["clang-spirv"]
        clang-dxil.stages = ["clang-dxil"]
    "#,
    tracker: Some(Tracker::at("https://github.com/llvm/llvm-project/issues")),
    excuses: &[Excuse {
        name: "clang-incomplete",
        reason: "Clang's support for HLSL is a work in progress, and it refuses some of what DXC takes on purpose.",
        source: "Clang's documentation, HLSL Support, and Expected Differences vs DXC and FXC",
        phrases: &["error: "],
        grounds: Grounds::Holds(|error| error.names_the_shader() || error.message.contains("argument")),
        ..Excuse::of(STAGE)
    }],
    rule_checking: RuleChecking::NotBound,
    shader_model_varies: true,
    is_incomplete: true,
    ..ToolInfo::of(STAGE)
};

const PACKAGE: Package = Package {
    tool: NAME,
    version: "23.1.3",
    default: false,
    third_party: false,
    source: Source::Conda { name: "clang-23", version: "23.1.3", build: "default_hf5bde5f_1" },
    sha256: "9f27836064173d3dc70a0ce30ad2f265bf9e7355b0fbcbc23c483dee85722f10",
    files: &[("", "bin/clang-23")],
    abilities: Abilities {
        spirv: true,
        maximal_reconvergence: true,
        default_language: Language::Hlsl2021,
        lacks_dxil: true,
        lacks_header: true,
        ..Abilities::NONE
    },
};

pub(super) struct Clang;

#[async_trait(?Send)]
impl Tool for Clang {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        let mut arguments = arguments(invocation)?;
        if invocation.installed_toolchain()?.abilities.lacks_header {
            let folder = workers.folder_with("hlsl.h", HEADER).map_err(setup_failed)?;
            arguments.extend(["-I".into(), folder.display().to_string()]);
        }
        // Naming the frames of a crash takes several times as long as compiling.
        arguments.extend(words("-mllvm -disable-symbolication"));
        let output = program::run_toolchain(workers, invocation, &arguments).await;
        output.map_err(|error| StageError { detail: with_place_of_crash(&error.detail), ..error })
    }

    fn command_line(&self, invocation: &Invocation<'_>) -> Option<Vec<String>> {
        Some([words(NAME), arguments(invocation).ok()?].concat())
    }

    fn scope(&self, _input: Format) -> Scope {
        // An unsuffixed number is an `int` to Clang, which widens a 16-bit integer beside it. To DXC it takes that one's type.
        // Clang also promotes a narrow bit field to `int`, as C++ does and DXC does not.
        Scope {
            language: Some(Language::Hlsl2021),
            declines: [Construct::Integer16, Construct::BitField].into(),
            ..Scope::default()
        }
    }

    fn can_write(&self, toolchain: &Toolchain, output: Format) -> bool {
        if output == Format::Spirv { toolchain.abilities.spirv } else { !toolchain.abilities.lacks_dxil }
    }

    fn keeps_reconvergence(&self, toolchain: Option<&Toolchain>) -> bool {
        toolchain.is_some_and(|toolchain| toolchain.abilities.maximal_reconvergence)
    }

    async fn probe(&self, home: &Path, toolchain: &Toolchain) -> Result<Abilities> {
        let mut toolchain = toolchain.clone();
        let mut prober = Prober::new(home);
        let case = Case::bare(EMPTY_SHADER, Flags::compute(6, 0));
        let first = prober.compile(subject(&toolchain, Format::Spirv), &case, false).await;
        toolchain.abilities.lacks_header =
            first.is_err_and(|error| error.detail.contains("'hlsl.h' file not found"));
        let to_spirv = subject(&toolchain, Format::Spirv);
        let spirv = prober.compile(to_spirv, &case, false).await;
        let dxil = prober.compile(subject(&toolchain, Format::Dxil), &case, false).await;
        let abilities = Abilities {
            spirv: spirv.is_ok(),
            lacks_dxil: dxil.is_err(),
            maximal_reconvergence: prober.compile(to_spirv, &case, true).await.is_ok(),
            default_language: Language::Hlsl2021,
            ..toolchain.abilities
        };
        if let (Err(error), true) = (spirv, abilities.lacks_dxil) {
            check_probe(&toolchain, Err(error), b"")?;
        }
        Ok(abilities)
    }
}

fn subject(toolchain: &Toolchain, output: Format) -> Subject<'_> {
    Subject { tool: &Clang, stage: STAGE, toolchain: Some(toolchain), output, arguments: &[] }
}

/// LLVM starts the report of every crash with the same line. This puts the innermost step of its work first.
fn with_place_of_crash(report: &str) -> String {
    let Some((before, dump)) = report.split_once("PLEASE submit a bug report") else { return report.into() };
    let mut steps = dump.lines().filter_map(|line| line.split_once(".\t")).map(|(_, step)| step);
    let has_message =
        ["error:", "ERROR:", "Assertion", "UNREACHABLE"].iter().any(|word| before.contains(word));
    match steps.next_back() {
        Some(step) if !has_message => format!("internal compiler error in {}\n{report}", without_names(step)),
        _ => report.into(),
    }
}

/// A step names the shader's file and its functions, which would make each crash a fault of its own.
fn without_names(step: &str) -> String {
    match step.split(['\'', '"']).collect::<Vec<_>>().as_slice() {
        ["Running pass ", pass, ..] => format!("the pass {pass}"),
        [located, ..] => {
            let activity = located.rsplit(": ").next().unwrap_or_default();
            activity.trim_start_matches("in ").trim_end_matches([' ', '(']).into()
        }
        [] => String::new(),
    }
}

fn arguments(invocation: &Invocation<'_>) -> Result<Vec<String>, StageError> {
    let flags = &invocation.input.flags;
    if flags.profile.major < 6 {
        return Err(StageError::at(STAGE, Cause::Declined, format!("Clang has no {}", flags.profile)));
    }
    // A packaged build's configuration has options for C, which this driver refuses.
    let mut arguments = words("--driver-mode=dxc --no-default-config -fno-crash-diagnostics");
    if invocation.manner == Manner::Verbatim {
        arguments.extend(flags.words());
    } else {
        arguments.extend(flags_for_back_end(flags, invocation).words());
    }
    arguments.extend_from_slice(invocation.arguments);
    arguments.extend(words("{input} -Fo {output}"));
    Ok(arguments)
}

fn flags_for_back_end(given: &Flags, invocation: &Invocation<'_>) -> Flags {
    let is_for_spirv =
        |option: &[String]| ["-spirv", "-fspv-", "-fvk-"].iter().any(|start| option[0].starts_with(start));
    // Clang's own version of the language is HLSL 2021 with C's types for numbers, and it warns of any other.
    let mut flags = given.without(|option| option == ["-HV", "2021"] || option == ["-spirv"]);
    if !flags.options.iter().any(|option| Flags::is_optimisation_level(option)) {
        flags.push(&["-O3"]);
    }
    // We validate the output ourselves, whether or not Clang would find a validator.
    flags.push(&["-Vd"]);
    if invocation.output == Format::Dxil {
        return flags.without(is_for_spirv);
    }
    flags.push(&["-spirv"]);
    // Unless one is named it turns on every extension, and no driver has them all.
    flags.push(&["-fspv-extension=SPV_KHR_maximal_reconvergence"]);
    if invocation.reconverge {
        flags.push(&["-fspv-enable-maximal-reconvergence"]);
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_named_by_its_pass_unless_it_has_a_message() {
        let dump = "PLEASE submit a bug report to them.\nStack dump:\n0.\tProgram arguments: clang a.hlsl\n\
            1.\tCode generation\n2.\tRunning pass 'SPIRV structurizer' on function '@main'\n0  libLLVM.so 0x7f";
        assert!(
            with_place_of_crash(dump).starts_with("internal compiler error in the pass SPIRV structurizer\n")
        );
        let with_message = format!("fatal error: error in backend: cannot select\n{dump}");
        assert_eq!(with_place_of_crash(&with_message), with_message);
        assert_eq!(with_place_of_crash("a.hlsl:1:1: error: no"), "a.hlsl:1:1: error: no");
    }

    #[test]
    fn the_place_of_a_crash_has_nothing_of_the_shader() {
        for (step, place) in [
            ("Running pass \"always-inline\" on module \"/a/shader.hlsl\"", "the pass always-inline"),
            ("shader.hlsl:6:13: in compound statement ('{}')", "compound statement"),
            ("shader.hlsl:2:6: Generating code for declaration 'main'", "Generating code for declaration"),
        ] {
            assert_eq!(without_names(step), place);
        }
    }
}
