//! Counts a campaign's jobs, and notices a tool that has stopped working.

use std::fmt::Display;

use model::{Check, Gap, JobResult, Outcome};

use super::settings::{Event, Source};
use super::state::CampaignState;
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::self_test::{needs_self_test, repeat_probes, self_test};

/// A pipeline whose set-up fails for so many jobs in a row is broken, and ends the campaign.
const MAX_SETUP_FAILURES: u32 = 5;
/// The summary lists this many of the reasons for which a pipeline's jobs stopped early.
const MAX_REASONS: usize = 20;

pub(super) fn count_job(state: &CampaignState<'_>, pipeline: &Pipeline, result: &JobResult) -> Result<()> {
    watch(state, pipeline, result);
    let mut summary = state.summary.borrow_mut();
    summary.seconds = state.seconds();
    let tally = summary.pipelines.entry(result.pipeline.clone()).or_default();
    tally.count(result);
    if !result.compared && !result.outcome.is_fault() {
        let mut reason = oracles::masked_message(&result.detail);
        if tally.stopped.len() >= MAX_REASONS && !tally.stopped.contains_key(&reason) {
            reason = "other reasons".into();
        }
        *tally.stopped.entry(reason).or_default() += 1;
    }

    let mut setup_failures = state.setup_failures.borrow_mut();
    let in_a_row = setup_failures.entry(result.pipeline.clone()).or_default();
    *in_a_row = if result.outcome == Outcome::Infrastructure { *in_a_row + 1 } else { 0 };
    if *in_a_row >= MAX_SETUP_FAILURES {
        return Err(Error::BrokenPipeline {
            pipeline: result.pipeline.clone(),
            detail: result.detail.clone(),
        });
    }
    (state.report)(Event::Progress(&summary));
    Ok(())
}

pub(super) fn count_check(state: &CampaignState<'_>, pipeline: &Pipeline, check: Check, result: &JobResult) {
    watch(state, pipeline, result);
    let mut summary = state.summary.borrow_mut();
    let pipeline_tally = summary.pipelines.entry(result.pipeline.clone()).or_default();
    pipeline_tally.count_excuse(result);
    let tally = pipeline_tally.checks.entry(check).or_default();
    tally.tried += u64::from(result.outcome == Outcome::Ok || result.outcome.is_fault());
    tally.failed += u64::from(result.outcome.is_fault());
    tally.refused_for_another_reason += u64::from(result.gap() == Some(Gap::RefusedForAnotherReason));
}

pub(super) fn skip(state: &CampaignState<'_>, program: u64, why: &str) {
    state.summary.borrow_mut().skipped += 1;
    (state.report)(Event::Skipped { program, why });
}

/// A mistake of our generator should not cost the rest of the night.
pub(super) fn skip_for_own_fault(state: &CampaignState<'_>, program: u64, error: &dyn Display) {
    skip(state, program, &format!("a fault in hlslsmith: {error}"));
}

fn watch(state: &CampaignState<'_>, pipeline: &Pipeline, result: &JobResult) {
    if result.outcome == Outcome::Infrastructure {
        note_shortfall(state, result);
    }
    if needs_self_test(result) {
        state.suspects.borrow_mut().entry(result.pipeline.clone()).or_insert_with(|| pipeline.clone());
    }
}

/// Notes that a job which should have been checked was not. The campaign can then no longer pass.
pub(super) fn note_shortfall(state: &CampaignState<'_>, result: &JobResult) {
    let reason = format!("a job was not checked: {}", result.detail.lines().next().unwrap_or_default());
    state.summary.borrow_mut().shortfalls.entry(result.pipeline.clone()).or_insert(reason);
}

/// A tool that broke midway may have hidden behind an excuse or a known fault since.
pub(super) async fn self_test_suspects(state: &CampaignState<'_>, pool: &mut WorkerPool<'_>) {
    // A bundle has binaries, and no compiler to test.
    if matches!(state.campaign.source, Source::Bundle(_)) {
        return;
    }
    for (name, pipeline) in state.suspects.take() {
        let mut tested = self_test(pool, &pipeline).await;
        if tested.is_ok() {
            tested = repeat_probes(state.environment, &pipeline).await;
        }
        if let Err(failure) = tested {
            state.summary.borrow_mut().shortfalls.entry(name).or_insert(failure.to_string());
        }
    }
}
