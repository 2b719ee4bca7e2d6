//! Adds to a confirmed fault what helps to understand it. The verdict stays as it is.

use model::{JobResult, Outcome, Stage};
use oracles::Symptom;

use super::code::add_code;
use super::commands::commands;
use super::investigation::{JudgedRun, judge_once};
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::execute::lane_layout;
use crate::run::job::Job;

pub(super) async fn explain(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, judged: &mut JudgedRun) {
    judged.result.commands = commands(pool.environment, job, judged);
    add_code(pool, job, judged).await;
    let result = &mut judged.result;
    if result.outcome == Outcome::WrongCode {
        name_writers(pool, job, result).await;
    }

    if result.stage == Some(Stage::Driver)
        && let Some(adapter) = job.adapter(pool.environment)
        && let Some(setting) = adapter.wave_size_setting()
    {
        result.evidence.push(format!("The driver ran with {setting}."));
    }
    // It shows nothing that a variant of a flaky job passes.
    if result.flaky.is_none() {
        find_trigger(pool, job, result).await;
        try_user_structs(pool, job, result).await;
    }
}

/// Says which threads should have written the wrong words.
async fn name_writers(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, result: &mut JobResult) {
    if let Ok(program) = job.reference().program()
        && let Ok(inputs) = job.inputs()
        && let Some(adapter) = job.adapter_of(result, pool.environment)
        && let Some(layout) = lane_layout(pool, job, &adapter, result.actual.as_ref()).await
    {
        result.writers = oracles::writers(program, inputs, &layout, result);
    }
}

/// Looks for an earlier stage of a chain without which the fault does not show.
async fn find_trigger(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, result: &mut JobResult) {
    let Some(blamed) = result.steps.iter().position(|step| step.blamed) else { return };
    // Each try that hangs would cost the whole time limit.
    if result.outcome == Outcome::Hang {
        return;
    }
    for position in (0..blamed).rev() {
        let Some(shorter) = job.pipeline.without_step(position) else { continue };
        let other = judge_once(pool, job.with_pipeline(&shorter)).await.result;
        let fails_otherwise = other.outcome.is_fault()
            && result.outcome != Outcome::WrongCode
            && Symptom::of(&other) != Symptom::of(result);
        if other.outcome == Outcome::Ok || fails_otherwise {
            let stage = result.steps[position].stage;
            result.trigger = Some(stage);
            result.evidence.push(format!("Without the stage {stage} the fault does not show."));
            return;
        }
    }
}

/// Says whether the fault stays away once each builtin struct is swapped for a user's copy.
async fn try_user_structs(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, result: &mut JobResult) {
    let may_depend_on_structs = matches!(
        result.outcome,
        Outcome::Hang | Outcome::Crash | Outcome::WrongCode | Outcome::InvalidOutput
    );
    if !may_depend_on_structs || !result.stage.is_some_and(Stage::is_compiler) {
        return;
    }
    let Some(twin) = generators::with_user_structs(job.case()) else { return };
    let other = judge_once(pool, job.with_case(&AnalysedCase::new(&twin))).await.result;
    if other.outcome == Outcome::Ok && oracles::is_spared(result, &other) {
        let verb = if result.executed { "gives the right result" } else { "compiles" };
        result.evidence.push(format!("Its twin, with a user struct in place of the builtin one, {verb}."));
    }
}
