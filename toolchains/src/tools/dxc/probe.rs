//! Finds out what a user's own build of DXC can do, by trying.

use std::path::Path;

use model::{Case, Flags, Language};
use oracles::observation::{Cause, StageError};
use sandbox::{Limits, Stopwatch};

use super::arguments::{Target, arguments};
use super::compiler::Compiler;
use crate::error::{Error, Result};
use crate::tool::ToolOutput;
use crate::toolchain::{Abilities, Toolchain};
use crate::workers::ToolWorkers;

pub(in crate::tools) const EMPTY_SHADER: &str = "[numthreads(1, 1, 1)] void main() {}";
/// This compiles only as HLSL 2021 or later.
const TEMPLATE_SHADER: &str =
    "template <typename T> T same(T x) { return x; } [numthreads(1, 1, 1)] void main() {}";
const SPIRV_MAGIC: &[u8] = b"\x03\x02\x23\x07";
/// Old native builds have a virtual destructor in `IUnknown`, which takes this many entries.
const DESTRUCTOR_SLOTS: u8 = 2;

/// Checks that a probe gave a binary that starts with `magic`.
pub(in crate::tools) fn check_probe(
    toolchain: &Toolchain,
    result: Result<ToolOutput, StageError>,
    magic: &[u8],
) -> Result<()> {
    let diagnostics = match result {
        Ok(output) if output.binary.starts_with(magic) => return Ok(()),
        Ok(_) => "its output is not a shader".into(),
        Err(error) if error.cause == Cause::SetupFailed => return Err(Error::CannotProbe(error.detail)),
        Err(error) if error.detail.trim().is_empty() => "it wrote nothing".into(),
        Err(error) => error.detail.trim().into(),
    };
    Err(Error::FailsProbe { origin: toolchain.origin.clone(), diagnostics })
}

/// Each try has a fresh worker, since a wrong guess at the vtables may have damaged the last.
async fn try_compiling(home: &Path, toolchain: &Toolchain, source: &str, target: Target) -> Result<()> {
    let mut workers = ToolWorkers::new(home, &sandbox::own_executable(), Stopwatch::default());
    let case = Case::bare(source, Flags::compute(6, 0));
    let compiler = Compiler { toolchain, threads: 1, limits: Limits::START_UP };
    let result = compiler.compile(&mut workers, &case, arguments(&case, target)).await;
    let magic = match target {
        Target::Dxil => b"DXBC",
        Target::Spirv { .. } | Target::SpirvAsStated => SPIRV_MAGIC,
    };
    check_probe(toolchain, result, magic)
}

async fn compiles(home: &Path, toolchain: &Toolchain, source: &str, target: Target) -> Result<bool> {
    match try_compiling(home, toolchain, source, target).await {
        Ok(()) => Ok(true),
        Err(Error::FailsProbe { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}

pub(super) async fn abilities(home: &Path, toolchain: &Toolchain) -> Result<Abilities> {
    let mut toolchain = toolchain.clone();
    match try_compiling(home, &toolchain, EMPTY_SHADER, Target::Dxil).await {
        Ok(()) => {}
        Err(error @ Error::FailsProbe { .. }) if toolchain.is_library() => {
            toolchain.abilities.extra_slots = DESTRUCTOR_SLOTS;
            if !compiles(home, &toolchain, EMPTY_SHADER, Target::Dxil).await? {
                return Err(error);
            }
        }
        Err(error) => return Err(error),
    }
    let has_templates = compiles(home, &toolchain, TEMPLATE_SHADER, Target::Dxil).await?;
    Ok(Abilities {
        spirv: compiles(home, &toolchain, EMPTY_SHADER, Target::Spirv { reconverge: false }).await?,
        maximal_reconvergence: compiles(home, &toolchain, EMPTY_SHADER, Target::Spirv { reconverge: true })
            .await?,
        default_language: if has_templates { Language::Hlsl2021 } else { Language::Hlsl2018 },
        ..toolchain.abilities
    })
}
