//! Keeps a reduction from turning one fault into another that is known.
//!
//! One wrong result looks like any other. So an edit that happens to set off a known fault, such as a switch cut down to its
//! `default`, would count as progress. The reduced case would then be filed as known, and the fault that it began with lost.

use model::{Case, JobResult, Reproduces};
use oracles::Symptom;
use triggers::{Outline, Trigger};

use super::Knowledge;
use super::survey::on_record;
use crate::error::Result;
use crate::pipeline::Pipeline;

impl Knowledge {
    /// The triggers that `case` lacks, of the catalogue's faults that fail as it does.
    pub fn forbidden_triggers(&self, pipeline: &Pipeline, case: &Case, result: &JobResult) -> Vec<Trigger> {
        // A message keeps the reduction to its fault.
        if Symptom::of(result).telling_message().is_some() {
            return Vec::new();
        }
        let Some(outline) = Outline::of(case) else { return Vec::new() };
        let mut forbidden = Vec::new();
        for fault in self.faults().iter().filter(|fault| fault.is_of_culprit(result)) {
            if let Some(entry) = fault.entry()
                && entry.shows_as(result.outcome)
                && on_record(entry, pipeline) != Reproduces::No
            {
                forbidden.extend_from_slice(&entry.triggers);
            }
        }
        forbidden.retain(|trigger| !trigger.occurs_in(&outline));
        forbidden
    }
}

/// The same for a reduction outside a campaign.
pub fn forbidden_triggers(pipeline: &Pipeline, case: &Case, result: &JobResult) -> Result<Vec<Trigger>> {
    Ok(Knowledge::of_catalogue()?.forbidden_triggers(pipeline, case, result))
}
