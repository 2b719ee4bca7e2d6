//! MojoShader, which turns Direct3D 9's tokens into GLSL. It is a library, so `mojoshader.c` makes a program of it.

mod vulkan;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use model::{Format, Stage, Tracker};
use oracles::observation::StageError;

use crate::c_program::{self, System};
use crate::error::{Result, setup_failed};
use crate::package::{Distribution, SystemPackage};
use crate::program::{self, words};
use crate::scope::Scope;
use crate::tool::{Invocation, Mode, Tool, ToolInfo, ToolOutput};
use crate::workers::ToolWorkers;
pub(super) use vulkan::for_vulkan;

const NAME: &str = "mojoshader";
pub(super) const STAGE: Stage = Stage::other(NAME);

static INFO: ToolInfo = ToolInfo {
    modes: &[Mode::named(NAME, Format::Dxbc, Format::Glsl)],
    distribution: Some(Distribution {
        system: Some(SystemPackage {
            debian_name: "libmojoshader-dev",
            file: "include/mojoshader/mojoshader.h",
        }),
        ..Distribution::named(NAME)
    }),
    tracker: Some(Tracker::at("https://github.com/icculus/mojoshader/issues")),
    // These are FXC's, whose tokens it reads.
    workaround_flags: &["-Gis", "-Gfa"],
    ..ToolInfo::of(STAGE)
};

pub(super) struct MojoShader;

#[async_trait(?Send)]
impl Tool for MojoShader {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        if !invocation.input.flags.profile.is_direct3d9() {
            return Err(invocation.declined("MojoShader ends at shader model 3"));
        }
        let header = &invocation.installed_toolchain()?.path;
        let program = build(&workers.home, header).await.map_err(setup_failed)?;
        program::run(workers, invocation, &program, &words("{input} {output}")).await
    }

    fn scope(&self, _input: Format) -> Scope {
        Scope { shader_model: 3, ..Scope::default() }
    }
}

/// The `header` lies in `include/mojoshader`, under the same root as the library.
async fn build(home: &Path, header: &Path) -> Result<PathBuf> {
    let headers = header.parent().unwrap_or(header);
    let root = header.ancestors().nth(3).unwrap_or(header);
    let include_option = format!("-I{}", headers.display());
    let library_option = format!("-L{}/lib/x86_64-linux-gnu", root.display());
    let options = [&include_option, &library_option, "-l:libmojoshader.a", "-lm"];
    c_program::build(home, include_str!("mojoshader.c"), &options, System::Native).await
}
