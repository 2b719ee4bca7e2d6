//! Joins stored findings to the entries that the catalogue has gained for their faults since.

use corpus::Store;
use model::Finding;
use triggers::Outline;

use super::Knowledge;
use super::explain::{Explanation, Size};
use super::fault::Failure;
use super::presence::run;
use crate::environment::Environment;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::options::RunOptions;

/// Merges an entry's id into the finding that the entry explains, so the finding keeps its own id and its status.
pub(crate) async fn adopt_findings(
    store: &Store,
    pipelines: &[Pipeline],
    environment: &Environment,
) -> Result<()> {
    let catalogue = Knowledge::of_catalogue()?;
    let mut pool = WorkerPool::new(environment);
    for finding in store.findings_where(|finding| finding.reduced).await? {
        let Some(pipeline) = pipelines.iter().find(|pipeline| pipeline.kind() == finding.pipeline.kind)
        else {
            continue;
        };
        if !may_be_adopted(&catalogue, store, &finding).await? {
            continue;
        }
        let options = RunOptions::to_repeat(&finding.result, environment);
        let result = run(&mut pool, &finding.case, pipeline, options).await;
        if result.outcome != finding.outcome {
            continue;
        }
        let failure = Failure { case: finding.case.clone(), result };
        if let Explanation::Known(fault) =
            catalogue.explain(&mut pool, pipeline, failure, Size::Reduced).await
            && is_unused(store, &fault.name.id).await?
        {
            store.merge_findings(&fault.name.id, &finding.id).await?;
        }
    }
    Ok(())
}

/// Whether an experiment is worth its jobs, which it would cost on every night.
async fn may_be_adopted(catalogue: &Knowledge, store: &Store, finding: &Finding) -> Result<bool> {
    // A regression may have been told from an entry by an earlier build, which is no longer at hand.
    if finding.result.diagnosis.passes_on.is_some() || finding.ids().any(|id| catalogue.fault(id).is_some()) {
        return Ok(false);
    }
    let Some(outline) = Outline::of(&finding.case) else { return Ok(false) };
    for fault in catalogue.faults() {
        if fault.is_of_culprit(&finding.result)
            && (fault.may_fit(&outline, &finding.result) || fault.is_named_by(&finding.result))
            && is_unused(store, &fault.name.id).await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An id that was merged once, and is not now, was split off by a user.
async fn is_unused(store: &Store, id: &model::FindingId) -> Result<bool> {
    Ok(store.headline(id).await?.is_none() && !store.was_ever_merged(id).await?)
}
