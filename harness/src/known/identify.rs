//! Gives a reduced case its finding: one that is known, or a new one that is named for its trigger.

use std::rc::Rc;

use corpus::{Example, OccurrenceId, Store};
use hlsl::syntax::ExprKind;
use model::{Case, FaultName, Finding, FindingId, JobResult, Outcome, Reproduces};
use oracles::Symptom;
use triggers::{Outline, Trigger};

use super::Knowledge;
use super::explain::{Explanation, Size};
use super::fault::{Failure, Form, KnownFault, Origin};
use super::presence::run;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::options::RunOptions;
use crate::triage::Reduced;

impl Knowledge {
    /// Names the fault of a reduced case, and knows it from then on. If the case taught a trigger, its result gets that.
    pub async fn identify(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &mut Failure,
    ) -> FaultName {
        if let Explanation::Known(fault) = self.explain(pool, pipeline, failure.clone(), Size::Reduced).await
        {
            return fault.name.clone();
        }
        let trigger = Outline::of(&failure.case).and_then(|outline| triggers::learn(&outline));
        failure.result.diagnosis.cause = trigger.as_ref().map(Trigger::to_string);
        let mut known = self.fails_in_same_place(pool, pipeline, failure).await;
        if known.is_none()
            && let Some(trigger) = &trigger
        {
            known = self.with_related_trigger(pool, pipeline, failure, trigger).await;
        }
        let fault = match known {
            Some(fault) => fault,
            None => self.add_new(pool, pipeline, failure, trigger.as_ref()).await,
        };
        if let Some(trigger) = trigger {
            fault.add_form(Form::new(trigger, &failure.result));
        }
        fault.name.clone()
    }

    /// Takes the trigger from a reduced case whose fault has its name already.
    pub fn learn_from(&self, name: &FaultName, failure: &mut Failure) {
        let known = self.fault(&name.id);
        if known.as_ref().is_some_and(|fault| fault.entry().is_some()) {
            return;
        }
        let fault = known.unwrap_or_else(|| self.add(name.clone(), failure));
        if let Some(trigger) = Outline::of(&failure.case).and_then(|outline| triggers::learn(&outline)) {
            failure.result.diagnosis.cause = Some(trigger.to_string());
            fault.add_form(Form::new(trigger, &failure.result));
        }
    }

    pub fn add(&self, name: FaultName, failure: &Failure) -> Rc<KnownFault> {
        let fault = Rc::new(KnownFault::stored(name, failure.case.clone(), failure.result.clone()));
        self.faults.borrow_mut().push(fault.clone());
        fault
    }

    async fn add_new(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &mut Failure,
        trigger: Option<&Trigger>,
    ) -> Rc<KnownFault> {
        let earlier = self.earlier_build_that_passes(pool, pipeline, failure).await;
        failure.result.diagnosis.passes_on = earlier.map(|build| build.name());
        let mut name =
            oracles::name_by_trigger(&failure.result, &failure.case, trigger.map(Trigger::phrase).as_deref());
        // A fault of that name is known, and an experiment may have shown that this is another.
        while let Some(namesake) = self.fault(&name.id) {
            if !self.is_newer_than(pool, pipeline, failure, &namesake).await {
                return namesake;
            }
            name = FaultName::of(&failure.result, format!("{}, in a new way", name.title));
        }
        self.add(name, failure)
    }

    /// A stored fault that this case is another form of, or the other half of.
    async fn with_related_trigger(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &Failure,
        trigger: &Trigger,
    ) -> Option<Rc<KnownFault>> {
        let symptom = Symptom::of(&failure.result);
        for fault in self.faults() {
            let Origin::Stored { case, result } = &fault.origin else { continue };
            if !fault.is_of_culprit(&failure.result) {
                continue;
            }
            let Some(Form { trigger: own, .. }) = fault.forms.borrow().first().cloned() else { continue };
            let is_simpler_form = result.outcome == failure.result.outcome
                && own.is_of_same_kind(trigger)
                && (trigger.is_narrow()
                    || Symptom::of(result).portable_message() == symptom.portable_message())
                && Outline::of(case).is_some_and(|outline| trigger.occurs_in(&outline));
            // A message that is about control flow says more than which statements led to it.
            let is_same_tangle = own.picks_blocks()
                && trigger.picks_blocks()
                && symptom.telling_message().is_some()
                && Symptom::of(result) == symptom;
            // One change to a compiler shows in many ways. Two changes to one construct between two builds are rare.
            let may_be_one_regression = result.outcome == failure.result.outcome
                && result.diagnosis.passes_on.is_some()
                && own.overlaps(trigger);
            let stored = Failure { case: (**case).clone(), result: (**result).clone() };
            let is_related = is_simpler_form
                || is_same_tangle
                || (may_be_one_regression && self.came_in_with(pool, pipeline, failure, &fault).await)
                || are_mixed_up(pool, pipeline, (&stored, &own), (failure, trigger)).await;
            if is_related
                && self.presence(pool, &fault, pipeline).await.answer == Reproduces::Yes
                && !self.is_newer_than(pool, pipeline, failure, &fault).await
            {
                return Some(fault);
            }
        }
        None
    }
}

/// Whether the compiler takes each of two intrinsics for the other, as it does when a table has them in the wrong order.
/// Then each case gives its right outputs once it calls the other's intrinsic.
async fn are_mixed_up(
    pool: &mut WorkerPool<'_>,
    pipeline: &Pipeline,
    one: (&Failure, &Trigger),
    other: (&Failure, &Trigger),
) -> bool {
    let (Some(first), Some(second)) = (one.1.intrinsic(), other.1.intrinsic()) else { return false };
    if first == second || [one.0, other.0].iter().any(|failure| failure.result.outcome != Outcome::WrongCode)
    {
        return false;
    }
    for (failure, old, new) in [(other.0, second, first), (one.0, first, second)] {
        let Some(case) = renamed(&failure.case, old, new) else { return false };
        let result =
            run(pool, &case, pipeline, RunOptions::to_repeat(&failure.result, pool.environment)).await;
        if result.actual.is_none() || result.actual != failure.result.expected {
            return false;
        }
    }
    true
}

fn renamed(case: &Case, old: &str, new: &str) -> Option<Case> {
    let mut module = hlsl::Unit::of(case).ok()?.module;
    module.walk_expressions(&mut |expr| {
        if let ExprKind::Call(path, _) | ExprKind::Method { name: path, .. } = &mut expr.kind
            && path.name == old
        {
            path.name = new.into();
        }
    });
    Some(Case { source: hlsl::syntax::print(&module), expected: None, ..case.clone() })
}

/// Stores a case that has just been reduced under `name`, with the id that earlier releases gave it.
pub(crate) async fn store_reduced(
    store: &Store,
    occurrence: OccurrenceId,
    name: &FaultName,
    case: &Case,
    result: &JobResult,
) -> Result<FindingId> {
    let id = store.improve(occurrence, Example { name, case, result }, true).await?;
    store.add_former_name(&id, oracles::former_name(result, Some(case))).await?;
    Ok(id)
}

/// Stores the outcome of a reduction that a user asked for. A case that was waiting under a vague title moves to its fault's
/// finding, and any other stays under `name`.
pub async fn file_reduced(
    pool: &mut WorkerPool<'_>,
    (store, occurrence): (&Store, OccurrenceId),
    name: &FaultName,
    pipeline: &Pipeline,
    reduced: &Reduced,
    uses_catalogue: bool,
) -> Result<FindingId> {
    let mut failure = Failure { case: reduced.case.clone(), result: reduced.result.clone() };
    let mut name = name.clone();
    if model::is_vague(&name.title) {
        name = Knowledge::load(store, uses_catalogue).await?.identify(pool, pipeline, &mut failure).await;
    }
    store_reduced(store, occurrence, &name, &failure.case, &failure.result).await
}

/// The name that a finding's reduced case would get in an empty database.
pub fn current_name(finding: &Finding) -> FaultName {
    let trigger = Outline::of(&finding.case).and_then(|outline| triggers::learn(&outline));
    oracles::name_by_trigger(&finding.result, &finding.case, trigger.as_ref().map(Trigger::phrase).as_deref())
}
