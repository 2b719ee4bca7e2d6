//! A stage's output without its validation, so that invalid code can be shown too.

use model::Artifact;
use toolchains::{Invocation, Manner};

use super::job::Job;
use super::listing::listing;
use super::stage::{StageInput, invocation, run_step};
use crate::pipeline::Step;
use crate::pool::WorkerPool;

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
        let output = run_step(pool, job, step, StageInput::after(&source, &outputs)).await.ok()?;
        outputs.push(output);
    }
    let output =
        unvalidated_output(pool, job, &steps[position], StageInput::after(&source, &outputs)).await?;
    listing(pool, &steps[position], &output, job.options.limits).await.ok()
}
