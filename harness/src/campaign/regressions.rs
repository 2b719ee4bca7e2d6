//! Reports the faults of the catalogue that have come back.

use corpus::{Catalogue, Example};
use model::{Decision, Status};

use super::findings::report_change;
use super::state::CampaignState;
use crate::error::Result;
use crate::known;
use crate::pool::WorkerPool;

/// An occurrence needs the number of a program, and a case of the catalogue has none.
const NO_PROGRAM: u64 = 0;

pub(super) async fn record_returned_faults(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
) -> Result<()> {
    let mut earlier = state.store.campaigns().await?;
    earlier.retain(|record| record.started < state.record.started);
    for pipeline in &state.campaign.pipelines {
        for entry in Catalogue::shipped()?.entries() {
            if !known::came_back(entry, pipeline, &state.record.summary, &earlier) {
                continue;
            }
            let Some(mut failure) = known::confirmed_case(pool, entry, pipeline).await else { continue };
            // In a chain, the case has run in the first stage alone.
            failure.result.pipeline = pipeline.name();
            let name = entry.fault_name();
            let example = Example { name: &name, case: &failure.case, result: &failure.result };
            let (id, occurrence) = state.store.record(state.record.id, NO_PROGRAM, example).await?;
            state.note_occurrence(&id);
            if let Some(occurrence) = occurrence {
                known::store_reduced(state.store, occurrence, &name, &failure.case, &failure.result).await?;
            }
            let Some(finding) = state.store.headline(&id).await? else { continue };
            let is_noted = finding.status == Status::Regressed && finding.has_changed(&state.record.started);
            let decision = Decision::regressed_in(pipeline.name());
            if !is_noted
                && finding.status != Status::Ignored
                && state.store.decide_if_current(&finding, &decision).await?
            {
                report_change(state, &finding, &decision);
            }
        }
    }
    Ok(())
}
