//! One turn of a user's shader in a campaign. Each turn makes up other inputs, and another twin.

use model::{Case, Check, JobResult, Outcome, fingerprint};
use oracles::{Change, PeerRole};

use super::state::CampaignState;
use super::{findings, tally};
use crate::error::Result;
use crate::known::Failure;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::user_case::{CaseVerdict, judge_case};

/// The campaign goes round `shaders`, and `number` counts its turns.
pub(super) async fn try_shader(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    shaders: &[Case],
) -> Result<()> {
    let shader = &shaders[(number % shaders.len() as u64) as usize];
    let is_first_round = number < shaders.len() as u64;
    let verdict = judge_case(pool, shader, &state.pipelines, number).await;
    state.summary.borrow_mut().programs += 1;
    state.summary.borrow_mut().input_sets += u64::from(verdict.case.inputs.is_some());
    if is_first_round && let Some(why) = &verdict.bad_input {
        tally::skip(state, number, why);
    }
    for (pipeline, result) in verdict.pipelines.iter().zip(&verdict.results) {
        tally::count_job(state, pipeline, result)?;
        if verdict.falls_short(result) {
            tally::note_shortfall(state, result);
        }
        if is_reported(state, &verdict, pipeline, result) && is_first_failure(state, shader, result) {
            record(state, pool, number, pipeline, &verdict.case, result).await?;
        }
    }
    apply_checks(state, pool, number, &verdict).await
}

async fn record(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    pipeline: &Pipeline,
    case: &Case,
    result: &JobResult,
) -> Result<()> {
    let failure = Failure { case: case.clone(), result: result.clone() };
    let explanation = findings::explain(state, pool, pipeline, failure.clone()).await?;
    findings::record(state, pool, number, pipeline, failure, explanation).await
}

/// Each turn gets a twin, and some get a check of determinism. Rules are broken only in generated programs.
fn checks_of_turn(state: &CampaignState<'_>, number: u64) -> Vec<Check> {
    let asked = &state.campaign.checks;
    let mut checks = Vec::new();
    if asked.contains(&Check::Twins) {
        checks.push(Check::Twins);
    }
    if state.programs.checks(number, asked).contains(&Check::Determinism) {
        checks.push(Check::Determinism);
    }
    checks
}

async fn apply_checks(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    original: &CaseVerdict,
) -> Result<()> {
    let mut passing = Vec::new();
    for (pipeline, result) in state.pipelines.iter().zip(&original.results) {
        if result.outcome == Outcome::Ok {
            passing.push(pipeline.clone());
        }
    }
    for check in checks_of_turn(state, number) {
        let Some(mut derived) = state.programs.derive(number, check, &original.case) else { continue };
        // The same inputs are then made up again, and the judge knows that they are ours.
        if original.inputs_are_made_up {
            derived.inputs = None;
        }
        let verdict = judge_case(pool, &derived, &passing, number).await;
        for (pipeline, result) in verdict.pipelines.iter().zip(&verdict.results) {
            tally::count_check(state, pipeline, check, result);
            if is_reported(state, &verdict, pipeline, result) {
                record(state, pool, number, pipeline, &verdict.case, result).await?;
            }
        }
    }
    Ok(())
}

/// Each round runs a shader again, and the same failure of it is only one occurrence.
fn is_first_failure(state: &CampaignState<'_>, shader: &Case, result: &JobResult) -> bool {
    let failure = fingerprint((shader, &result.pipeline, result.outcome, &result.adapter));
    state.failures_of_own_shaders.borrow_mut().insert(failure)
}

/// Whether a result is a fault and, in a check of two builds, one that they do not share.
fn is_reported(
    state: &CampaignState<'_>,
    verdict: &CaseVerdict,
    pipeline: &Pipeline,
    result: &JobResult,
) -> bool {
    if state.campaign.comparison.is_none() {
        return result.outcome.is_fault();
    }
    let Some((partner, partners_role)) = pipeline.peer() else { return result.outcome.is_fault() };
    // The partner is missing if it failed on the original of this twin.
    let Some(position) = verdict.pipelines.iter().position(|other| other.alone() == partner) else {
        return false;
    };
    let partners_result = &verdict.results[position];
    if partners_role != PeerRole::Baseline {
        return oracles::change(result, partners_result) == Change::Fixed;
    }
    match oracles::change(partners_result, result) {
        Change::Broken | Change::Undecided => true,
        Change::Fixed | Change::Unchanged => false,
        Change::NotChecked => {
            tally::note_shortfall(state, result);
            false
        }
    }
}
