//! The ways in which a run can fall short of what it was asked to check. Each is given as a sentence.

use std::collections::BTreeMap;

use corpus::CampaignRecord;
use model::{CampaignSummary, Check, PipelineName};

/// A sound compiler refuses a few forms of rule breaker for another reason, and a short run may draw only those.
const TOLERATED_BREAKERS: u64 = 2;
/// A sound compiler refuses a few wide programs in a hundred, which are the grammar's mistakes. One job in so many is too many.
const DOUBTFUL_SHARE: u64 = 6;
/// A short run may draw this many of those by chance.
const TOLERATED_DOUBTS: u64 = 8;

/// The summaries that count. A later try of a shard replaces an earlier one.
fn latest(run: &[CampaignRecord]) -> Vec<&CampaignSummary> {
    let by_shard: BTreeMap<model::Shard, &CampaignSummary> =
        run.iter().map(|record| (record.summary.shard, &record.summary)).collect();
    by_shard.into_values().collect()
}

pub(crate) fn unfinished(run: &[CampaignRecord]) -> Vec<String> {
    let mut reasons = Vec::new();
    if run.is_empty() {
        reasons.push("no campaign has run".into());
    }
    for summary in latest(run) {
        let campaign = if summary.shard.count() > 1 {
            format!("shard {}", summary.shard)
        } else {
            "the campaign".into()
        };
        if let Some(error) = &summary.error {
            reasons.push(format!("{campaign} failed: {error}"));
        } else if !summary.is_finished() {
            reasons.push(format!(
                "{campaign} was cut short after {} programs, or is still running",
                summary.programs
            ));
        }
    }
    reasons
}

pub(crate) fn missing_shards(run: &[CampaignRecord]) -> Option<String> {
    let count = run.first()?.summary.shard.count();
    let present = latest(run).len() as u64;
    (present < count).then(|| format!("only {present} of its {count} shards are in the database"))
}

pub(crate) fn unchecked(run: &[CampaignRecord]) -> Vec<String> {
    let summaries = latest(run);
    let mut reasons = Vec::new();
    let mut totals = BTreeMap::<&PipelineName, Totals>::new();
    for summary in &summaries {
        reasons.extend(summary.shortfalls.iter().map(|(pipeline, why)| format!("{pipeline}: {why}")));
        for (pipeline, tally) in &summary.pipelines {
            let rules = tally.checks.get(&Check::Rules).copied().unwrap_or_default();
            let total = totals.entry(pipeline).or_default();
            total.jobs += tally.jobs;
            total.compared += tally.compared;
            total.may_be_invalid += tally.may_be_invalid;
            total.breakers_refused_rightly += rules.tried - rules.failed;
            total.breakers_refused_otherwise += rules.refused_for_another_reason;
        }
    }
    let Some(first) = summaries.first() else { return reasons };
    if totals.values().all(|total| total.compared == 0) {
        reasons.push("no job ran to the end, so the run compared nothing".into());
        return reasons;
    }
    for (&pipeline, total) in &totals {
        // Each generated program suits the pipelines that get it. A user's shader may not, unless the baseline took it.
        let baseline =
            first.builds.iter().find(|pair| pair.candidate == *pipeline).map(|pair| &pair.baseline);
        let should_compare = !first.of_own_shaders
            || baseline.and_then(|name| totals.get(name)).is_some_and(|baseline| baseline.compared > 0);
        if should_compare && total.jobs > 0 && total.compared == 0 {
            reasons.push(format!("{pipeline}: none of its {} jobs was compared", total.jobs));
        }
        let tolerated = (total.jobs / DOUBTFUL_SHARE).max(TOLERATED_DOUBTS);
        if !first.of_own_shaders && total.may_be_invalid > tolerated {
            reasons.push(format!(
                "{pipeline}: it refused {} of its {} programs, and no other build shows whether they are valid",
                total.may_be_invalid, total.jobs
            ));
        }
        if total.breakers_refused_otherwise > total.breakers_refused_rightly.max(TOLERATED_BREAKERS) {
            reasons.push(format!(
                "{pipeline}: it refused most rule breakers for another reason than their rule"
            ));
        }
    }
    reasons
}

/// Of one pipeline, over all shards.
#[derive(Default)]
struct Totals {
    jobs: u64,
    compared: u64,
    may_be_invalid: u64,
    breakers_refused_rightly: u64,
    breakers_refused_otherwise: u64,
}
