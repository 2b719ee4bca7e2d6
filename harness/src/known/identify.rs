//! Gives a reduced case its finding: one that is known, or a new one that is named for its trigger.

use std::rc::Rc;

use corpus::{Example, OccurrenceId, Store};
use model::{Case, FaultName, Finding, FindingId, JobResult};
use triggers::Trigger;

use super::Knowledge;
use super::explain::{Explanation, Size};
use super::fault::{Failure, Form, KnownFault};
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;

use crate::triage::Reduced;

impl Knowledge {
    /// Names the fault of a reduced case, and knows it from then on. If the case taught a trigger, its result gets that.
    pub async fn identify(
        &self,
        pool: &mut WorkerPool<'_>,
        pipeline: &Pipeline,
        failure: &mut Failure,
    ) -> FaultName {
        if let Explanation::Known(fault) =
            self.take_out_triggers(pool, pipeline, failure.clone(), Size::Reduced).await
        {
            return fault.name.clone();
        }
        // From here on the case is a form of its fault that no trigger has, so the fault learns this one.
        let trigger = Trigger::learned_from(&failure.case);
        failure.result.diagnosis.cause = trigger.as_ref().map(Trigger::to_string);
        let mut known = self.fails_in_same_place(pool, pipeline, failure).await;
        if known.is_none() {
            known = self.related_fault(pool, pipeline, failure).await;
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
        if let Some(trigger) = Trigger::learned_from(&failure.case) {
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
}

/// Stores a case that has just been reduced under `name`, with the id that earlier releases gave it.
pub(crate) async fn store_reduced(
    store: &Store,
    occurrence: OccurrenceId,
    name: &FaultName,
    case: &Case,
    result: &JobResult,
) -> Result<FindingId> {
    let result = &super::titled(result, name, Some(case));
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
    let trigger = Trigger::learned_from(&finding.case);
    oracles::name_by_trigger(&finding.result, &finding.case, trigger.as_ref().map(Trigger::phrase).as_deref())
}
