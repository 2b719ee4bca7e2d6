//! Carries out what the judge asks for, until it has a verdict.
//!
//! The judge in `oracles` is a pure function. When the evidence is not enough, it returns a request: another run, or a
//! question about one. `investigation` is the loop around it, and `questions` answers the questions.

mod code;
mod commands;
mod explain;
pub(crate) mod investigation;
pub(crate) mod questions;
mod second_opinions;

use model::{Case, JobResult};
use oracles::observation::Interpreted;
use oracles::{Depth, Opinion};

use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use investigation::{Investigation, JudgedRun, judge_once};

/// Gives a verdict that can be reported. A failure is run again, blamed with every witness, and explained.
pub(crate) async fn confirm(
    pool: &mut WorkerPool<'_>,
    mut investigation: Investigation<'_, '_>,
) -> JudgedRun {
    let (mut judged, fresh) = investigation.judge_and_keep_workers(pool, Depth::Confirmed).await;
    if judged.result.outcome.is_fault() {
        // The variants that explain a fault must meet the conditions in which it was confirmed.
        match fresh {
            Some(mut fresh) => {
                let job = investigation.job.with_options(RunOptions::usual(pool.environment));
                explain::explain(&mut fresh, job, &mut judged).await;
            }
            None => explain::explain(pool, investigation.job, &mut judged).await,
        }
    }
    judged
}

/// What our interpreters say of a job's bytecode and of its SPIR-V, whatever its result. Tests hold them to the drivers
/// with this. `None` if the job was not executed, or if it may give another answer than the reference interpreter's.
pub async fn witnesses(
    pool: &mut WorkerPool<'_>,
    case: &Case,
    pipeline: &Pipeline,
) -> Option<(JobResult, Vec<Opinion>)> {
    let analysed = AnalysedCase::new(case);
    let job = Job::new(&analysed, pipeline, RunOptions::usual(pool.environment));
    let JudgedRun { result, run } = judge_once(pool, job).await;
    let layout = second_opinions::layout_of_run(pool, job, &run).await;
    let reference_run = job.reference().ends(layout.as_ref()).ok()?;
    if !run.observation.dispatch()?.promises_lanes_for(&reference_run) {
        return None;
    }
    let Interpreted { bytecode, executed, .. } =
        second_opinions::interpret_last_output(pool, job, &run).await;
    Some((result, bytecode.into_iter().chain([executed]).collect()))
}
