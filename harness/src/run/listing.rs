//! A stage's output as text.

use model::{Artifact, Format};
use oracles::observation::StageError;
use sandbox::Limits;
use toolchains::{Invocation, Manner, roles};

use super::job::{Job, not_executable};
use super::stage::{StageInput, invocation};
use crate::pipeline::Step;
use crate::pool::WorkerPool;

/// Lists the binary that `step` made. Its own toolchain does that or, for a user's command, the best that can.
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
    let reader = roles::reader_of(output.format);
    let installed = pool.environment.toolchains.able_to_run(&reader);
    let Some(toolchain) = step.toolchain.as_ref().or(installed.first().copied()) else {
        let tool = reader.stage.to_string().to_uppercase();
        return Err(not_executable(format!(
            "no {tool} is installed to read {}",
            output.format.proper_name()
        )));
    };
    reader.tool.disassemble(&mut pool.tools, toolchain, &output.bytes, limits).await
}

/// What `step` makes of `input`, valid or not.
pub(crate) async fn unvalidated_output(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    step: &Step,
    input: StageInput<'_>,
) -> Option<Artifact> {
    if step.precompiled.is_some() {
        return None;
    }
    let invocation =
        Invocation { manner: Manner::Unvalidated, ..invocation(pool.environment, job, step, input) };
    toolchains::run_stage(step.config.tool, &mut pool.tools, &invocation).await.ok()
}

/// The text of what the stage at `position` makes of the job's case, valid or not.
pub(crate) async fn listing_of_stage(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    position: usize,
) -> Option<String> {
    let source = Artifact::source(job.case());
    let steps = job.pipeline.steps().get(..=position)?;
    let mut outputs = Vec::new();
    for step in &steps[..position] {
        let output =
            super::stage::run_step(pool, job, step, StageInput::after(&source, &outputs)).await.ok()?;
        outputs.push(output);
    }
    let output =
        unvalidated_output(pool, job, &steps[position], StageInput::after(&source, &outputs)).await?;
    listing(pool, &steps[position], &output, job.options.limits).await.ok()
}
