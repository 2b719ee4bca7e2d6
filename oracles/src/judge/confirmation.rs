//! Runs a failure again, to tell a steady fault from a flaky one, and both from a slow job or a worker that
//! earlier jobs have damaged.

use model::{FailureRate, Gap, JobResult, Outcome, Stage, Verdict};

use super::{Depth, JobFacts, Request, Ruling, Workers, judge_run};
use crate::observation::Evidence;

/// How many runs the rate of a flaky fault is measured over.
const FLAKY_RUNS: usize = 10;
/// Each run that hangs costs three times the time limit, so a flaky hang gets fewer.
const FLAKY_HANG_RUNS: usize = 4;
/// A job that ends within the time limit divided by this is too quick to have passed the limit by being slow.
const QUICK_SHARE: u32 = 2;

pub(super) fn confirm(job: &JobFacts<'_>, runs: &[Evidence]) -> Result<Ruling, Request> {
    let first = judge_run(job, runs, 0, Depth::Glance)?;
    if is_forgiven_refusal(&first.result) {
        // A refusal is no limit of the compiler if the same build compiles the shader the next time.
        if runs.len() < 2 {
            return Err(Request::Run(Workers::Warm));
        }
        let second = judge_run(job, runs, 1, Depth::Glance)?;
        if second.result.outcome.is_fault() {
            return judge_run(job, runs, 1, Depth::AllWitnesses);
        }
    }
    if !first.result.outcome.is_fault() {
        return Ok(first);
    }

    let is_hang = first.result.outcome == Outcome::Hang;
    // A compiler's limit is on its own CPU time. A driver's threads share theirs, so it must have the machine to itself.
    let is_in_compiler =
        first.result.stage.is_some_and(|stage| stage != Stage::Driver) && !runs[0].observation.compiled();
    let workers = if is_hang && !is_in_compiler { Workers::FreshAndAlone } else { Workers::Fresh };
    if runs.len() < 2 {
        return Err(Request::Run(workers));
    }
    let second = judge_run(job, runs, 1, Depth::Glance)?;
    // A job that fails twice has a fault even if the symptom shifts, as a wild pointer's does.
    if second.result.outcome.is_fault() || second.result.outcome == Outcome::Infrastructure {
        return judge_run(job, runs, 1, Depth::AllWitnesses);
    }
    if is_hang && is_merely_slow(job, runs) {
        return Ok(with_note(
            second,
            "A first run passed the time limit. Given three times as long, the job ends.",
        ));
    }
    if is_due_to_fast_mode(job, runs, &first.result)? {
        return Ok(with_note(
            second,
            "A first run failed in the driver's fast mode, which no application uses.",
        ));
    }

    let wanted_runs = if is_hang { FLAKY_HANG_RUNS } else { FLAKY_RUNS };
    if runs.len() < wanted_runs {
        return Err(Request::Run(workers));
    }
    let mut failed = 0;
    for run in 0..runs.len() {
        if judge_run(job, runs, run, Depth::Glance)?.result.outcome.is_fault() {
            failed += 1;
        }
    }
    // A warm worker holds what earlier jobs leaked, and a driver's first work includes compiling code of its own.
    let may_be_the_worker = first.result.outcome == Outcome::OutOfMemory
        || (is_hang && runs[0].observation.has_binary_of(&runs[1].observation));
    if failed == 1 && may_be_the_worker {
        let note = format!("A first run gave {}, which no fresh worker did.", first.result.outcome);
        return Ok(with_note(second, &note));
    }
    let mut flaky = judge_run(job, runs, 0, Depth::AllWitnesses)?;
    if flaky.result.outcome.is_fault() {
        flaky.result.flaky = Some(FailureRate { failed, runs: runs.len() });
        flaky.result.evidence.push(format!("It failed in {failed} of {} runs of the same job.", runs.len()));
    }
    Ok(flaky)
}

fn is_forgiven_refusal(result: &JobResult) -> bool {
    matches!(result.verdict, Verdict::Excused(_) | Verdict::NotChecked(Gap::MayBeInvalid))
}

/// Whether the first run passed the time limit only because the job is slow. The second run ended in time.
fn is_merely_slow(job: &JobFacts<'_>, runs: &[Evidence]) -> bool {
    let first = &runs[0].observation;
    let second = &runs[1].observation;
    let long = job.time_limit / QUICK_SHARE;
    if first.compiled() {
        // It was the translator or the driver that ran out of time.
        return first.has_binary_of(second) && second.took > long;
    }
    let Some(same_stage) = second.stages().nth(first.earlier.len()) else { return false };
    same_stage.took > long
}

/// Whether the first run failed only because the driver's optimiser was off. The second run has it on.
fn is_due_to_fast_mode(job: &JobFacts<'_>, runs: &[Evidence], first: &JobResult) -> Result<bool, Request> {
    let was_unoptimised =
        runs[0].observation.dispatch().is_some_and(|dispatch| dispatch.driver_mode().unoptimised);
    if !was_unoptimised || !first.needs_execution() {
        return Ok(false);
    }
    if runs[0].observation.has_binary_of(&runs[1].observation) {
        return Ok(true);
    }
    Ok(judge_run(job, runs, 0, Depth::Blame)?.result.stage == Some(Stage::Driver))
}

fn with_note(mut ruling: Ruling, note: &str) -> Ruling {
    ruling.result.evidence.push(note.into());
    ruling
}
