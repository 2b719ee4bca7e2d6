//! Whether a build has a known fault. That is found by running the fault's case on it.

use std::time::Duration;

use corpus::{CatalogueCase, CatalogueEntry};
use model::{Case, JobResult, Outcome, Reproduces};
use oracles::{Depth, OnRecord, Symptom};

use super::Knowledge;
use super::fault::Failure;
use super::fault::{KnownFault, Origin, asserts};
use crate::blame::confirm;
use crate::blame::investigation::Investigation;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use crate::triage::reproduces;

/// A reduced case that takes a compiler this long has hung. A build that hangs on many must not hold up the campaign.
const HANG_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Presence {
    pub answer: Reproduces,
    /// How the fault's case fails there, if it was run and does.
    pub symptom: Option<Symptom>,
}

impl Presence {
    const UNKNOWN: Self = Self { answer: Reproduces::Unknown, symptom: None };
    const ABSENT: Self = Self { answer: Reproduces::No, symptom: None };

    fn shown_by(result: &JobResult) -> Self {
        Self { answer: Reproduces::Yes, symptom: Some(Symptom::of(result)) }
    }

    /// What the build says on the fault's case, where that tells one failure from another.
    pub fn message(&self) -> Option<&str> {
        self.symptom.as_ref()?.telling_message()
    }
}

/// Runs a job, and finds the stage to blame if it fails.
pub(super) async fn run(
    pool: &mut WorkerPool<'_>,
    case: &Case,
    pipeline: &Pipeline,
    options: RunOptions<'_>,
) -> JobResult {
    let analysed = AnalysedCase::new(case);
    Investigation::new(Job::new(&analysed, pipeline, options)).judge(pool, Depth::Blame).await.result
}

fn for_reduced_case(pool: &WorkerPool<'_>) -> RunOptions<'static> {
    let mut options = RunOptions::usual(pool.environment);
    options.limits.time = options.limits.time.min(HANG_LIMIT);
    options
}

/// The cases of `entry` that are on record for `pipeline` or for its first stage, each with the pipeline to run it in.
pub(super) fn cases_for(
    entry: &'static CatalogueEntry,
    pipeline: &Pipeline,
) -> Vec<(&'static CatalogueCase, Pipeline)> {
    let mut found = Vec::new();
    let bases = [Some(pipeline.alone()), pipeline.first_stage_alone()];
    for case in &entry.cases {
        if let Some(base) = bases.iter().flatten().find(|base| case.row(base.kind()).is_some()) {
            // The index vouches for the shader, so a refusal is a fault even where our front end cannot tell.
            found.push((case, base.with_record(OnRecord::Valid)));
        }
    }
    found
}

impl Knowledge {
    /// Whether a fault that was met in `pipeline` has not been fixed there since.
    pub async fn is_still_in(
        &self,
        pool: &mut WorkerPool<'_>,
        fault: &KnownFault,
        pipeline: &Pipeline,
    ) -> bool {
        !pipeline.can_change() || self.presence(pool, fault, pipeline).await.answer != Reproduces::No
    }

    pub(super) async fn presence(
        &self,
        pool: &mut WorkerPool<'_>,
        fault: &KnownFault,
        pipeline: &Pipeline,
    ) -> Presence {
        let key = (fault.name.id.clone(), pipeline.name());
        if let Some(known) = self.presence.borrow().get(&key) {
            return known.clone();
        }
        let presence = match &fault.origin {
            Origin::Catalogue(entry) => match showing_case(pool, entry, pipeline).await {
                Ok((_, _, result)) => Presence::shown_by(&result),
                Err(presence) => presence,
            },
            Origin::Stored { case, result } => of_stored(pool, fault, case, result, &pipeline.alone()).await,
        };
        self.presence.borrow_mut().insert(key, presence.clone());
        presence
    }
}

/// The first case of `entry` that shows its fault in the build, with the pipeline and the result.
async fn showing_case(
    pool: &mut WorkerPool<'_>,
    entry: &'static CatalogueEntry,
    pipeline: &Pipeline,
) -> Result<(Case, Pipeline, JobResult), Presence> {
    let options = for_reduced_case(pool);
    let cases = cases_for(entry, pipeline);
    let mut otherwise = if cases.is_empty() { Presence::UNKNOWN } else { Presence::ABSENT };
    for (case, base) in cases {
        let Ok(case) = case.read() else { continue };
        let mut result = run(pool, &case, &base, options).await;
        // Whether damage to the heap ends in a crash depends on what the worker did before.
        if result.outcome == Outcome::Ok
            && entry.shows_as(Outcome::Crash)
            && entry.is_in_newest_release(base.kind())
        {
            result = run(&mut WorkerPool::new(pool.environment), &case, &base, options).await;
        }
        let symptom = Symptom::of(&result);
        let is_its_symptom = match entry.assertion {
            Some(_) => {
                asserts(entry, &symptom) || (entry.shows_as(result.outcome) && !symptom.is_assertion())
            }
            None => entry.shows_as(result.outcome) || symptom.is_assertion(),
        };
        if is_its_symptom && result.stage == Some(entry.stage) {
            // A build that fails in the same way with the workaround applied has some other fault.
            let Ok(mended) = entry.mended_case() else { continue };
            if Symptom::of(&run(pool, &mended, &base, options).await) != symptom {
                return Ok((case, base, result));
            }
        }
        let is_fully_checked =
            result.compared || case.inputs.is_none() || !entry.shows_as(Outcome::WrongCode);
        if result.outcome != Outcome::Ok || !is_fully_checked {
            otherwise = Presence::UNKNOWN;
        }
    }
    Err(otherwise)
}

/// A case of `entry` on which the build fails, with a result that can be reported.
pub(crate) async fn confirmed_case(
    pool: &mut WorkerPool<'_>,
    entry: &'static CatalogueEntry,
    pipeline: &Pipeline,
) -> Option<Failure> {
    let (case, base, _) = showing_case(pool, entry, pipeline).await.ok()?;
    // The catalogue vouches for the hang, and confirming one takes three times the limit.
    let options = for_reduced_case(pool);
    let analysed = AnalysedCase::new(&case);
    let mut investigation = Investigation::new(Job::new(&analysed, &base, options));
    let mut result = investigation.judge(pool, Depth::Blame).await.result;
    if result.outcome != Outcome::Hang {
        result = confirm(pool, investigation).await.result;
    }
    drop(analysed);
    if result.outcome.is_fault() { Some(Failure { case, result }) } else { None }
}

async fn of_stored(
    pool: &mut WorkerPool<'_>,
    fault: &KnownFault,
    case: &Case,
    stored: &JobResult,
    pipeline: &Pipeline,
) -> Presence {
    let options = for_reduced_case(pool);
    let result = run(pool, case, pipeline, options).await;
    match reproduces(stored, &result) {
        Reproduces::No => return Presence::ABSENT,
        Reproduces::Unknown => return Presence::UNKNOWN,
        Reproduces::Yes if Symptom::of(&result) == Symptom::of(stored) => return Presence::shown_by(&result),
        Reproduces::Yes => {}
    }
    // The message has changed, as the place of a crash does in each build. But a new fault in a common construct would
    // show on this case too. It is the old one only if it still needs the trigger.
    let triggers: Vec<_> = fault.forms.borrow().iter().map(|form| form.trigger.clone()).collect();
    let Ok(without) = reducer::take_out(case, &Vec::from_iter(&triggers)) else { return Presence::UNKNOWN };
    if Symptom::of(&run(pool, &without, pipeline, options).await) == Symptom::of(&result) {
        Presence::UNKNOWN
    } else {
        Presence::shown_by(&result)
    }
}
