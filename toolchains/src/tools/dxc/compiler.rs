//! The things that one build of DXC can be asked to do, whether it is a library or an executable.

use model::{Case, Includes, Stage};
use oracles::observation::StageError;
use sandbox::Limits;

use crate::error::setup_failed;
use crate::executable::{self, ExecutableRequest};
use crate::host::{self, HostRequest, Operation};
use crate::tool::{Invocation, NoPassList, ToolOutput};
use crate::toolchain::Toolchain;
use crate::workers::ToolWorkers;

pub(super) struct Compiler<'a> {
    pub toolchain: &'a Toolchain,
    pub threads: u32,
    pub limits: Limits,
}

/// What to make of an LLVM module once the passes have run.
#[derive(Clone, Copy)]
pub(super) enum Optimised {
    Module,
    /// A container of DXIL, which needs all the passes that lower the module.
    Container,
    /// The module as text.
    Text,
}

impl<'a> Compiler<'a> {
    pub fn of(invocation: &Invocation<'a>) -> Result<Self, StageError> {
        Ok(Self {
            toolchain: invocation.installed_toolchain()?,
            threads: invocation.threads,
            limits: invocation.limits,
        })
    }

    pub async fn compile(
        &self,
        workers: &mut ToolWorkers,
        case: &Case,
        mut arguments: Vec<String>,
    ) -> Result<ToolOutput, StageError> {
        arguments.push(Case::SOURCE_FILE.into());
        let source = case.source.as_bytes();
        if self.toolchain.is_library() {
            self.ask_library(workers, Operation::Compile, source, &case.includes, &arguments).await
        } else {
            self.run_executable(workers, source, &case.includes, &arguments, "-Fo").await
        }
    }

    pub async fn disassemble(
        &self,
        workers: &mut ToolWorkers,
        dxil: &[u8],
    ) -> Result<ToolOutput, StageError> {
        if self.toolchain.is_library() {
            self.ask_library(workers, Operation::Disassemble, dxil, &Includes::new(), &[]).await
        } else {
            let arguments = ["-dumpbin".into(), Case::SOURCE_FILE.into()];
            self.run_executable(workers, dxil, &Includes::new(), &arguments, "-Fc").await
        }
    }

    pub async fn run_passes(
        &self,
        workers: &mut ToolWorkers,
        module: &[u8],
        passes: &[String],
        wanted: Optimised,
    ) -> Result<ToolOutput, StageError> {
        if !self.toolchain.is_library() {
            return Err(setup_failed(NoPassList::NotALibrary));
        }
        let operation = match wanted {
            Optimised::Module => Operation::RunPasses,
            Optimised::Container => Operation::RunPassesAndAssemble,
            Optimised::Text => Operation::RunPassesAndPrint,
        };
        self.ask_library(workers, operation, module, &Includes::new(), passes).await
    }

    async fn ask_library(
        &self,
        workers: &mut ToolWorkers,
        operation: Operation,
        input: &[u8],
        includes: &Includes,
        arguments: &[String],
    ) -> Result<ToolOutput, StageError> {
        let Self { toolchain, threads, limits } = *self;
        let request = HostRequest {
            stage: Stage::Dxc,
            operation,
            flag_bits: 0,
            input,
            includes,
            arguments,
            threads,
            limits,
        };
        host::ask(workers, toolchain, &request).await
    }

    async fn run_executable(
        &self,
        workers: &ToolWorkers,
        input: &[u8],
        includes: &Includes,
        arguments: &[String],
        output_flag: &'static str,
    ) -> Result<ToolOutput, StageError> {
        let request = ExecutableRequest {
            stage: Stage::Dxc,
            input,
            includes,
            arguments,
            output_flag,
            limits: self.limits,
        };
        executable::run(workers, self.toolchain, &request).await
    }
}
