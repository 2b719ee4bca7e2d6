//! Adds to a fault what only a report of it needs, and what takes more jobs than confirming it should.

use model::{Case, CodeDiff, JobResult};

use super::flags::needed_flags;
use super::reproduce::Experiment;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use crate::run::unvalidated::listing_of_stage;

/// Finds the compiler's own version, and the flags that the fault needs.
pub async fn inspect(pool: &mut WorkerPool<'_>, case: &Case, pipeline: &Pipeline, fault: &mut JobResult) {
    let options = RunOptions::usual(pool.environment);
    fault.inspection.needed_flags = needed_flags(pool, Experiment { fault, case, pipeline, options }).await;
    let step = &pipeline.steps()[fault.blamed_step().unwrap_or(0).min(pipeline.steps().len() - 1)];
    if let Some(toolchain) = &step.toolchain {
        fault.inspection.version = step.config.tool.version(&mut pool.tools, toolchain, options.limits).await;
    }
}

/// What the blamed stage makes of the case in a build that passes it, or the last stage if the blame lies after that.
pub async fn passing_listing(
    pool: &mut WorkerPool<'_>,
    case: &Case,
    passing: &Pipeline,
    fault: &JobResult,
) -> Option<String> {
    let analysed = AnalysedCase::new(case);
    let job = Job::new(&analysed, passing, RunOptions::usual(pool.environment));
    listing_of_stage(pool, job, fault.blamed_step().unwrap_or(passing.steps().len() - 1)).await
}

/// How the output of the build with `fault` differs from that of a `passing` one. `None` if either has no output.
pub async fn build_diff(
    pool: &mut WorkerPool<'_>,
    case: &Case,
    passing: &Pipeline,
    fault: &JobResult,
) -> Option<CodeDiff> {
    let position = fault.blamed_step().unwrap_or(passing.steps().len() - 1);
    let wrong = fault.listings().into_iter().find(|listing| listing.position == position)?;
    let right = passing_listing(pool, case, passing, fault).await?;
    let hunks = bytecode::diff(&right, &wrong.text);
    let (before, after) =
        (format!("{}, which passes", passing.name()), format!("{}, which fails", fault.pipeline));
    if hunks.is_empty() { None } else { Some(CodeDiff { before, after, hunks }) }
}
