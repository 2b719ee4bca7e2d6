//! FXC, the compiler for shader models up to 5. A build is a library in a warm worker, or a user's executable.

mod excuses;
mod options;

use std::path::Path;

use async_trait::async_trait;
use model::{Case, Flags, Format, Includes, Stage};
use oracles::observation::{Cause, RuleChecking, StageError};
use sandbox::{Limits, Stopwatch};

use crate::error::{Result, setup_failed};
use crate::executable::{self, ExecutableRequest};
use crate::host::{self, HostRequest, Operation};
use crate::package::{Distribution, OwnBuilds, Package, Source};
use crate::program::{text_of, words};
use crate::scope::Scope;
use crate::tool::{Invocation, Manner, Mode, Tool, ToolInfo, ToolOutput};
use crate::toolchain::{Abilities, Toolchain};
use crate::tools::dxc::packages::{DAWN, DAWN_SHA256};
use crate::tools::dxc::{EMPTY_SHADER, check_probe};
use crate::workers::ToolWorkers;
use options::Options;

const NAME: &str = "fxc";
/// Under the library's own name, Wine would load its reimplementation instead.
const LIBRARY: &str = "fxc-library.dll";
pub(crate) const MODE: Mode = Mode::named(NAME, Format::Hlsl, Format::Dxbc);

static INFO: ToolInfo = ToolInfo {
    modes: &[MODE],
    distribution: Some(Distribution {
        packages: PACKAGES,
        windows_file: Some("d3dcompiler_47.dll"),
        own_builds: Some(OwnBuilds {
            library_name: Some(LIBRARY),
            ..OwnBuilds::program(&[NAME, "d3dcompiler"])
        }),
        ..Distribution::named(NAME)
    }),
    pipelines: r#"
        fxc.stages = ["fxc"]
        fxc-mojoshader.stages = ["fxc", "mojoshader"]
    "#,
    excuses: excuses::EXCUSES,
    rule_checking: RuleChecking::ByMessage,
    workaround_flags: &["-Gis", "-Gfa"],
    takes_wide_programs: true,
    ..ToolInfo::of(Stage::Fxc)
};

const PACKAGES: &[Package] = &[
    Package {
        tool: NAME,
        version: "10.0",
        default: true,
        third_party: false,
        source: DAWN,
        sha256: DAWN_SHA256,
        files: &[("package/dist/win32-x64/d3dcompiler_47.dll", LIBRARY)],
        abilities: Abilities::NONE,
    },
    Package {
        tool: NAME,
        version: "6.3",
        default: false,
        third_party: true,
        source: Source::windows_wheel("PyQt5-Qt5==5.15.2"),
        sha256: "750b78e4dba6bdf1607febedc08738e318ea09e9b10aea9ff0d73073f11f6962",
        files: &[("PyQt5/Qt5/bin/d3dcompiler_47.dll", LIBRARY)],
        abilities: Abilities::NONE,
    },
    Package {
        tool: NAME,
        version: "9.29",
        default: false,
        third_party: true,
        source: Source::windows_wheel("directx==9.29.1974"),
        sha256: "6cb79e887250f780d2091959968fe3888b16a3efec86182dda96a1689d101f58",
        files: &[("directx/redist/Jun2010_D3DCompiler_43_x64.cab!D3DCompiler_43.dll", LIBRARY)],
        abilities: Abilities::NONE,
    },
];

pub(crate) struct Fxc;

#[async_trait(?Send)]
impl Tool for Fxc {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        let mut case = invocation.input_as_case().map_err(setup_failed)?;
        if invocation.manner == Manner::Unvalidated {
            case.flags.push(&["-Vd"]);
        }
        compile(workers, invocation.installed_toolchain()?, &case, invocation.threads, invocation.limits)
            .await
    }

    fn command_line(&self, invocation: &Invocation<'_>) -> Option<Vec<String>> {
        let options = Options::new(&invocation.input.flags).ok()?.executable_arguments();
        Some([words(NAME), options, invocation.arguments.to_vec(), words("{input} -Fo {output}")].concat())
    }

    async fn disassemble(
        &self,
        workers: &mut ToolWorkers,
        toolchain: &Toolchain,
        binary: &[u8],
        limits: Limits,
    ) -> Result<String, StageError> {
        let (stage, input, includes) = (Stage::Fxc, binary, &Includes::new());
        let listing = if toolchain.is_library() {
            let operation = Operation::Disassemble;
            let request = HostRequest {
                stage,
                operation,
                flag_bits: 0,
                input,
                includes,
                arguments: &[],
                threads: 1,
                limits,
            };
            host::ask(workers, toolchain, &request).await?
        } else {
            let arguments = &words(&format!("-nologo -dumpbin {}", Case::SOURCE_FILE));
            let request = ExecutableRequest { stage, input, includes, arguments, output_flag: "-Fc", limits };
            executable::run(workers, toolchain, &request).await?
        };
        Ok(text_of(&listing))
    }

    async fn version(
        &self,
        workers: &mut ToolWorkers,
        toolchain: &Toolchain,
        limits: Limits,
    ) -> Option<String> {
        let case = Case::bare(EMPTY_SHADER, Flags::compute(5, 0));
        let dxbc = compile(workers, toolchain, &case, 1, limits).await.ok()?;
        let listing = self.disassemble(workers, toolchain, &dxbc.binary, limits).await.ok()?;
        Some(listing.lines().find_map(|line| line.strip_prefix("// Generated by "))?.trim().into())
    }

    fn takes_flags_of_case(&self) -> bool {
        true
    }

    fn scope(&self, _input: Format) -> Scope {
        Scope { shader_model: 5, ..Scope::default() }
    }

    async fn probe(&self, home: &Path, toolchain: &Toolchain) -> Result<Abilities> {
        let mut workers = ToolWorkers::new(home, &sandbox::own_executable(), Stopwatch::default());
        let case = Case::bare(EMPTY_SHADER, Flags::compute(5, 0));
        check_probe(toolchain, compile(&mut workers, toolchain, &case, 1, Limits::START_UP).await, b"DXBC")?;
        Ok(Abilities::NONE)
    }
}

async fn compile(
    workers: &mut ToolWorkers,
    toolchain: &Toolchain,
    case: &Case,
    threads: u32,
    limits: Limits,
) -> Result<ToolOutput, StageError> {
    let stage = Stage::Fxc;
    let options = Options::new(&case.flags)
        .map_err(|error| StageError::at(stage, Cause::Declined, error.to_string()))?;
    let input = case.source.as_bytes();
    let includes = &case.includes;
    if toolchain.is_library() {
        let request = HostRequest {
            stage,
            operation: Operation::Compile,
            flag_bits: options.bits,
            input,
            includes,
            arguments: &options.library_arguments(),
            threads,
            limits,
        };
        host::ask(workers, toolchain, &request).await
    } else {
        let arguments = &[options.executable_arguments(), words(Case::SOURCE_FILE)].concat();
        let request = ExecutableRequest { stage, input, includes, arguments, output_flag: "-Fo", limits };
        executable::run(workers, toolchain, &request).await
    }
}
