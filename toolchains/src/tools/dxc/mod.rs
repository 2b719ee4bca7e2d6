//! DXC, with its back ends for DXIL and for SPIR-V. A build is a library in a warm worker, or a user's executable.

mod arguments;
mod compiler;
mod excuses;
pub(super) mod packages;
mod probe;

use std::path::Path;

use async_trait::async_trait;
use model::{Case, Flags, Format, Stage, Tracker};
use oracles::ErrorKind;
use oracles::observation::{Cause, RuleChecking, StageError};
use sandbox::Limits;

use crate::error::{Result, setup_failed};
use crate::linked;
use crate::package::{Distribution, OwnBuilds};
use crate::program::{text_of, words};
use crate::tool::{
    Bindings, Invocation, Manner, Mode, NoPassList, Optimiser, Passes, Tool, ToolInfo, ToolOutput,
};
use crate::toolchain::{Abilities, Toolchain};
use crate::tools::spirv_opt;
use crate::workers::ToolWorkers;
use arguments::{Target, arguments};
use compiler::{Compiler, Optimised};
pub(crate) use packages::NAME;
pub(super) use probe::{EMPTY_SHADER, check_probe};

pub(crate) const TO_DXIL: Mode = Mode::named("dxc-dxil", Format::Hlsl, Format::Dxil);
pub(crate) const TO_SPIRV: Mode = Mode::named("dxc-spirv", Format::Hlsl, Format::Spirv);

static INFO: ToolInfo = ToolInfo {
    modes: &[TO_DXIL, TO_SPIRV],
    distribution: Some(Distribution {
        packages: packages::PACKAGES,
        windows_file: Some("dxcompiler.dll"),
        own_builds: Some(OwnBuilds {
            // A library comes first, since it stays warm.
            in_a_folder: &[
                "libdxcompiler.so",
                "lib/libdxcompiler.so",
                "dxcompiler.dll",
                "bin/x64/dxcompiler.dll",
                "bin/dxcompiler.dll",
                "dxc",
                "bin/dxc",
                "dxc.exe",
                "bin/dxc.exe",
            ],
            ..OwnBuilds::program(&[])
        }),
        ..Distribution::named(NAME)
    }),
    pipelines: r#"
        dxc-dxil.stages = ["dxc-dxil"]
        dxc-spirv.stages = ["dxc-spirv"]
        dxc-opt.stages = ["dxc-spirv", { tool = "spirv-opt", passes = "random" }]
        dxc-cross-fxc.stages = ["dxc-spirv", { tool = "spirv-opt", passes = "random" }, "spirv-cross", "fxc"]
        dxc-cross-dxc.stages = ["dxc-spirv", { tool = "spirv-opt", passes = "random" }, "spirv-cross", "dxc-dxil"]
        dxc-naga-fxc.stages = ["dxc-spirv", { tool = "spirv-opt", passes = "random" }, "naga", "fxc"]
        dxc-naga-dxc.stages = ["dxc-spirv", { tool = "spirv-opt", passes = "random" }, "naga", "dxc-dxil"]
    "#,
    tracker: Some(Tracker::at("https://github.com/microsoft/DirectXShaderCompiler/issues")),
    excuses: excuses::EXCUSES,
    rule_checking: RuleChecking::ByMessage,
    bindings: Bindings::RegisterClasses,
    shader_model_varies: true,
    takes_wide_programs: true,
    workaround_flags: &["-opt-disable gvn", "-opt-disable sink", "-Gis", "-Gfa"],
    ..ToolInfo::of(Stage::Dxc)
};

pub(crate) struct Dxc;

#[async_trait(?Send)]
impl Tool for Dxc {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        let compiler = Compiler::of(invocation)?;
        let case = invocation.input_as_case().map_err(setup_failed)?;
        if case.flags.profile.is_direct3d9() {
            return Err(invocation.declined(format!("DXC has no {}", case.flags.profile)));
        }
        match invocation.manner {
            Manner::Usual => compile(workers, &compiler, case, invocation).await,
            Manner::Verbatim => compiler.compile(workers, &case, case.flags.words()).await,
            Manner::Unvalidated => compile_unvalidated(workers, &compiler, case, invocation).await,
        }
    }

    fn command_line(&self, invocation: &Invocation<'_>) -> Option<Vec<String>> {
        let flags = &invocation.input.flags;
        let target = if invocation.output == Format::Dxil {
            Target::Dxil
        } else if !invocation.will_execute && states_spirv(flags) {
            Target::SpirvAsStated
        } else {
            Target::Spirv { reconverge: invocation.reconverge }
        };
        let options = arguments(&Case::bare(invocation.input.text(), flags.clone()), target);
        Some([words(NAME), options, invocation.arguments.to_vec(), words("{input} -Fo {output}")].concat())
    }

    fn can_write(&self, toolchain: &Toolchain, output: Format) -> bool {
        output != Format::Spirv || toolchain.abilities.spirv
    }

    fn keeps_reconvergence(&self, toolchain: Option<&Toolchain>) -> bool {
        toolchain.is_some_and(|toolchain| toolchain.abilities.maximal_reconvergence)
    }

    async fn probe(&self, home: &Path, toolchain: &Toolchain) -> Result<Abilities> {
        probe::abilities(home, toolchain).await
    }

    async fn disassemble(
        &self,
        workers: &mut ToolWorkers,
        toolchain: &Toolchain,
        binary: &[u8],
        limits: Limits,
    ) -> Result<String, StageError> {
        let listing = Compiler { toolchain, threads: 1, limits }.disassemble(workers, binary).await?;
        Ok(text_of(&listing))
    }

    /// DXC writes its version into the metadata of all DXIL, which works for a library and an executable alike.
    async fn version(
        &self,
        workers: &mut ToolWorkers,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Option<String> {
        let compiler = Compiler { toolchain, threads: 1, limits };
        let case = Case::bare(EMPTY_SHADER, Flags::compute(6, 0));
        let dxil = compiler.compile(workers, &case, case.flags.words()).await.ok()?;
        let listing = text_of(&compiler.disassemble(workers, &dxil.binary).await.ok()?);
        let node =
            listing.lines().find_map(|line| line.strip_prefix("!llvm.ident = !{"))?.trim_end_matches('}');
        let start = format!("{node} = !{{!\"");
        let version = listing.lines().find_map(|line| line.strip_prefix(&start))?.trim_end_matches("\"}");
        // Old builds give the version of the Clang that DXC was forked from.
        if version.starts_with("clang version 3.7") { None } else { Some(version.into()) }
    }

    fn takes_flags_of_case(&self) -> bool {
        true
    }

    async fn code_after(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
        passes: &[String],
    ) -> Option<String> {
        let compiler = Compiler::of(invocation).ok()?;
        let case = invocation.input_as_case().ok()?;
        let module = compiler.compile(workers, &case, with_flag("-fcgl", &case)).await.ok()?;
        // `-S` prints the module after the last pass.
        let passes = [passes, &words("-S")].concat();
        Some(text_of(&compiler.run_passes(workers, &module.binary, &passes, Optimised::Text).await.ok()?))
    }

    fn optimiser(&self, output: Format) -> Option<Optimiser> {
        Some(if output == Format::Dxil { Optimiser::WholePipeline } else { Optimiser::AnyPrefix })
    }

    async fn list_passes(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<Vec<String>, NoPassList> {
        if invocation.output == Format::Spirv {
            return Ok(spirv_opt::passes_to_search(Vec::new()));
        }
        let compiler = match Compiler::of(invocation) {
            Ok(compiler) if compiler.toolchain.is_library() => compiler,
            _ => return Err(NoPassList::NotALibrary),
        };
        let case = invocation.input_as_case().map_err(|_| NoPassList::FrontEndFails)?;
        let dump = compiler.compile(workers, &case, with_flag("-Odump", &case)).await;
        let dump = text_of(&dump.map_err(|_| NoPassList::FrontEndFails)?);
        Ok(dump.lines().map(str::trim).filter(|line| line.starts_with('-')).map(String::from).collect())
    }
}

fn states_spirv(flags: &Flags) -> bool {
    flags.option("-spirv").is_some()
}

async fn compile(
    workers: &mut ToolWorkers,
    compiler: &Compiler<'_>,
    case: Case,
    invocation: &Invocation<'_>,
) -> Result<ToolOutput, StageError> {
    if invocation.output == Format::Dxil {
        compile_to_dxil(workers, compiler, &case, invocation.passes).await
    } else {
        compile_to_spirv(workers, compiler, case, invocation).await
    }
}

async fn compile_unvalidated(
    workers: &mut ToolWorkers,
    compiler: &Compiler<'_>,
    mut case: Case,
    invocation: &Invocation<'_>,
) -> Result<ToolOutput, StageError> {
    case.flags.push(&["-Vd"]);
    let output = compile(workers, compiler, case.clone(), invocation).await;
    if output.is_ok() || invocation.output == Format::Dxil {
        return output;
    }
    // The optimiser of SPIR-V refuses an invalid module too, and `-fcgl` stops before it.
    case.flags = case.flags.without(|option| option[0].starts_with("-Oconfig"));
    let target = Target::Spirv { reconverge: invocation.reconverge };
    compiler.compile(workers, &case, [words("-fcgl"), arguments(&case, target)].concat()).await
}

/// The arguments for DXIL, with one more `flag` that makes DXC write something else.
fn with_flag(flag: &str, case: &Case) -> Vec<String> {
    [words(flag), arguments(case, Target::Dxil)].concat()
}

async fn compile_to_dxil(
    workers: &mut ToolWorkers,
    compiler: &Compiler<'_>,
    case: &Case,
    passes: &Passes,
) -> Result<ToolOutput, StageError> {
    let (passes, wanted) = match passes {
        Passes::Usual | Passes::OfCase => {
            return compiler.compile(workers, case, arguments(case, Target::Dxil)).await;
        }
        Passes::Chosen(passes) => (passes, Optimised::Container),
        Passes::Unfinished(passes) => (passes, Optimised::Module),
    };
    // `-fcgl` stops after the front end, and gives the LLVM module.
    let module = compiler.compile(workers, case, with_flag("-fcgl", case)).await?;
    let output = compiler.run_passes(workers, &module.binary, passes, wanted).await?;
    match wanted {
        Optimised::Container => Ok(output),
        Optimised::Module | Optimised::Text => Err(StageError::new(Cause::NotExecutable, "the passes ran")),
    }
}

/// The user's own command line gets the verdict. Ours, which fixes layouts and bindings, is only for executing.
async fn compile_to_spirv(
    workers: &mut ToolWorkers,
    compiler: &Compiler<'_>,
    mut case: Case,
    invocation: &Invocation<'_>,
) -> Result<ToolOutput, StageError> {
    if !compiler.toolchain.abilities.spirv {
        return Err(invocation.declined(format!("{} was built without SPIR-V", compiler.toolchain.name())));
    }
    if let Passes::Chosen(passes) = invocation.passes {
        // DXC refuses a list of passes beside a level of optimisation.
        case.flags = case.flags.without(Flags::is_optimisation_level);
        case.flags.push(&[&format!("-Oconfig=--{}", passes.join(",--"))]);
    }
    let for_executing = Target::Spirv { reconverge: invocation.reconverge };
    if states_spirv(&case.flags) && invocation.manner == Manner::Usual {
        match compile_and_validate(workers, compiler, &case, Target::SpirvAsStated).await {
            Ok(as_stated) if !invocation.will_execute => return Ok(as_stated),
            Ok(_) => {
                let output = compile_and_validate(workers, compiler, &case, for_executing).await;
                return output.map_err(|error| StageError { with_added_flags: true, ..error });
            }
            // Reports often leave out the target environment, which our flags add.
            Err(error) if is_plain_refusal(&error) && !invocation.case.terms.must_refuse => {}
            Err(error) => return Err(error),
        }
    }
    compiler.compile(workers, &case, arguments(&case, for_executing)).await
}

async fn compile_and_validate(
    workers: &mut ToolWorkers,
    compiler: &Compiler<'_>,
    case: &Case,
    target: Target,
) -> Result<ToolOutput, StageError> {
    let output = compiler.compile(workers, case, arguments(case, target)).await?;
    linked::validate(workers, Stage::Dxc, &output.binary, compiler.limits).await?;
    Ok(output)
}

fn is_plain_refusal(error: &StageError) -> bool {
    error.cause == Cause::ErrorReturn && oracles::classify_error(&error.detail) == ErrorKind::Refusal
}
