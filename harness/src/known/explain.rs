//! Explains a failure by experiment: it is a known fault only if the program passes without that fault's trigger.

use std::rc::Rc;

use model::{Case, FindingId, Reproduces, Stage};
use oracles::Symptom;
use reducer::NotTakenOut;
use triggers::{Outline, Trigger};

use super::Knowledge;
use super::fault::{Failure, KnownFault, Likeness};
use super::presence::run;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::options::RunOptions;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    Whole,
    /// Each part of the case is needed for the failure, so even a common trigger says something.
    Reduced,
}

pub(crate) enum Explanation {
    Known(Rc<KnownFault>),
    /// This is what still fails once the triggers of known faults are out.
    Unknown(Box<Failure>),
}

/// A fault that may be the cause, with its triggers in the failing case.
struct Suspect {
    fault: Rc<KnownFault>,
    triggers: Vec<Trigger>,
    likeness: Likeness,
}

impl Knowledge {
    pub async fn explain(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: Failure,
        size: Size,
    ) -> Explanation {
        let rest = match self.take_out_triggers(pool, pipeline, failure, size).await {
            Explanation::Unknown(rest) => rest,
            known => return known,
        };
        // A reduction keeps the place of a crash, so it would lead to the same fault.
        match self.fails_in_same_place(pool, pipeline, &rest).await {
            Some(fault) => Explanation::Known(fault),
            None => Explanation::Unknown(rest),
        }
    }

    pub(super) async fn take_out_triggers(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        mut failure: Failure,
        size: Size,
    ) -> Explanation {
        for fault in self.faults() {
            if fault.is_of_culprit(&failure.result)
                && fault.is_named_by(&failure.result)
                && !self.is_newer_than(pool, pipeline, &failure, &fault).await
            {
                return Explanation::Known(fault);
            }
        }
        let options = RunOptions::to_repeat(&failure.result, pool.environment);
        if !survives_printing(pool, pipeline, &failure, options).await {
            return Explanation::Unknown(failure.into());
        }

        // A program can have several faults. Each trigger that is taken out stays out, and the first to make a difference
        // is the one that the job met.
        let mut first_cause = None;
        let mut tried = Vec::new();
        while let Some(suspect) = self.next_suspect(pool, pipeline, &failure, size, &mut tried).await {
            let edited = match reducer::take_out(&failure.case, &Vec::from_iter(&suspect.triggers)) {
                Ok(case) => Some(case),
                Err(NotTakenOut::Stuck(partly)) => partly.map(|case| *case),
                Err(NotTakenOut::Absent) => continue,
            };
            let mut rest = None;
            if let Some(case) = edited {
                let result = run(pool, &case, pipeline, options).await;
                if Symptom::of(&result) == Symptom::of(&failure.result) {
                    failure = Failure { case, result };
                    continue;
                } else if result.outcome.is_fault() {
                    rest = Some(Failure { case, result });
                } else if !oracles::is_spared(&failure.result, &result) && size == Size::Whole {
                    continue;
                }
            } else if size == Size::Whole && failure.case.broken_rule().is_none() {
                // A rule breaker needs no experiment, since only a program that has passed is made into one.
                continue;
            }

            // With an erratic fault, an earlier build may pass the case by luck.
            let may_pass_by_luck =
                size == Size::Reduced && suspect.likeness == Likeness::Close && suspect.fault.is_erratic();
            if !may_pass_by_luck && self.is_newer_than(pool, pipeline, &failure, &suspect.fault).await {
                continue;
            }
            let cause = first_cause.get_or_insert(suspect.fault);
            match rest {
                Some(rest) if size == Size::Whole => failure = rest,
                _ => return Explanation::Known(cause.clone()),
            }
        }
        Explanation::Unknown(failure.into())
    }

    /// The likeliest fault that has not been `tried`.
    async fn next_suspect(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &Failure,
        size: Size,
        tried: &mut Vec<FindingId>,
    ) -> Option<Suspect> {
        let outline = Outline::of(&failure.case)?;
        let result = &failure.result;
        let mut suspects = Vec::new();
        for fault in self.faults() {
            if tried.contains(&fault.name.id)
                || !fault.is_of_culprit(result)
                || fault.triggers_in(&outline, result, None).is_empty()
            {
                continue;
            }
            // Asking the build costs a job. For another outcome, only an assertion or a regression can repay that.
            if !fault.may_fit(&outline, result)
                && fault.entry().is_some()
                && !Symptom::of(result).is_assertion()
            {
                continue;
            }
            let presence = self.presence(pool, &fault, pipeline).await;
            // dxil-spirv is linked in, so it has its faults even if this compiler's output for their cases misses them.
            let is_on_record = fault.entry().is_some_and(|entry| {
                entry.stage == Stage::DxilSpirv
                    || super::survey::on_record(entry, pipeline) == Reproduces::Yes
            });
            if presence.answer == Reproduces::No && !is_on_record {
                continue;
            }
            let mut found = fault.triggers_in(&outline, result, presence.message());
            if failure.case.broken_rule().is_some() {
                found.retain(|(trigger, _)| trigger.picks_whole_shader(&outline));
            }
            let Some(likeness) = found.iter().map(|(_, likeness)| *likeness).max() else { continue };
            found.retain(|(_, own)| *own == likeness);
            let triggers: Vec<Trigger> = found.into_iter().map(|(trigger, _)| trigger).collect();
            let is_enough =
                likeness == Likeness::Close || (likeness == Likeness::Outcome && size == Size::Reduced);
            let may_be_one_regression = fault.entry().is_none()
                && presence.answer == Reproduces::Yes
                && (likeness == Likeness::Outcome || triggers.iter().any(Trigger::is_narrow));
            if is_enough
                || (may_be_one_regression && self.came_in_with(pool, pipeline, failure, &fault).await)
            {
                suspects.push(Suspect { fault, triggers, likeness });
            }
        }
        // The fewer nodes go, the less else is cured by chance.
        let sites = |suspect: &Suspect| {
            suspect.triggers.iter().map(|trigger| trigger.sites(&outline).len()).sum::<usize>()
        };
        let is_broad = |suspect: &Suspect| !suspect.triggers.iter().any(Trigger::is_narrow);
        let best = suspects
            .into_iter()
            .min_by_key(|one| (std::cmp::Reverse(one.likeness), is_broad(one), sites(one)))?;
        tried.push(best.fault.name.id.clone());
        Some(best)
    }

    /// Whether the failure has the outcome of a known fault and one of its triggers, however common.
    pub fn is_familiar(&self, failure: &Failure) -> bool {
        let Some(outline) = Outline::of(&failure.case) else { return false };
        self.faults()
            .iter()
            .any(|fault| fault.is_of_culprit(&failure.result) && fault.may_fit(&outline, &failure.result))
    }

    /// The known fault whose own case crashes this build at the very place where the failing case does.
    pub async fn fails_in_same_place(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &Failure,
    ) -> Option<Rc<KnownFault>> {
        let symptom = Symptom::of(&failure.result);
        if !symptom.has_place() {
            return None;
        }
        for fault in self.faults() {
            if fault.is_of_culprit(&failure.result)
                && (fault.may_crash() || symptom.is_assertion())
                && self.presence(pool, &fault, pipeline).await.message() == symptom.message()
                && !self.is_newer_than(pool, pipeline, failure, &fault).await
            {
                return Some(fault);
            }
        }
        None
    }
}

/// An edited case is printed from its syntax tree. That leaves a twin without its original, and so cures a fault that is
/// only a difference between the two.
async fn survives_printing(
    pool: &mut WorkerPool<'_>,
    pipeline: &Pipeline,
    failure: &Failure,
    options: RunOptions<'_>,
) -> bool {
    if failure.case.terms.must_refuse {
        return false;
    }
    if failure.case.original().is_none() {
        return true;
    }
    let Ok(unit) = hlsl::Unit::of(&failure.case) else { return false };
    let printed = Case { source: hlsl::syntax::print(&unit.module), ..failure.case.clone() };
    run(pool, &printed, pipeline, options).await.outcome == failure.result.outcome
}
