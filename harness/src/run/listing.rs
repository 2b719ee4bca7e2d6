//! A stage's output as text.

use model::{Artifact, Format};
use oracles::observation::StageError;
use sandbox::Limits;
use toolchains::roles;

use super::job::not_executable;
use crate::pipeline::Step;
use crate::pool::WorkerPool;

/// Lists the binary that `step` made. Its own toolchain does that or, for any compiler but Microsoft's, the best that can.
pub(crate) async fn listing(
    pool: &mut WorkerPool<'_>,
    step: &Step,
    output: &Artifact,
    limits: Limits,
) -> Result<String, StageError> {
    match output.format {
        Format::Hlsl | Format::Glsl => return Ok(output.text().into_owned()),
        Format::Spirv => return toolchains::disassemble_spirv(&mut pool.tools, &output.bytes, limits).await,
        Format::Dxil | Format::Dxbc => {}
    }
    if let Some(precompiled) = &step.precompiled {
        return Ok(precompiled.listing.clone());
    }
    let reader = roles::compiler_to(output.format);
    let installed = pool.environment.toolchains.able_to_run(&reader);
    let Some(toolchain) =
        step.toolchain.as_ref().filter(|_| step.config.stage == reader.stage).or(installed.first().copied())
    else {
        let tool = reader.stage.to_string().to_uppercase();
        return Err(not_executable(format!(
            "no {tool} is installed to read {}",
            output.format.proper_name()
        )));
    };
    reader.tool.disassemble(&mut pool.tools, toolchain, &output.bytes, limits).await
}
