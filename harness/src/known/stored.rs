//! Learns the faults that a database holds.

use corpus::Store;
use triggers::Trigger;

use super::Knowledge;
use super::fault::{Failure, Form};
use crate::error::Result;

/// The forms of a fault are read from up to this many of its cases.
const MAX_FORMS: u32 = 12;

impl Knowledge {
    pub(super) async fn add_stored(&self, store: &Store) -> Result<()> {
        let is_one_fault = |finding: &model::Headline| finding.reduced || !finding.is_vague();
        for finding in store.findings_where(is_one_fault).await? {
            if finding.first_title.ends_with(model::NOT_REDUCED) {
                continue;
            }
            let known = finding.ids().find_map(|id| self.fault(id));
            let best = Failure { case: finding.case.clone(), result: finding.result.clone() };
            let fault = known.unwrap_or_else(|| self.add(finding.name(), &best));
            // A case from an earlier release has no trigger on record. Only the best one counts then, since its finding
            // may hold cases of several faults.
            if fault.entry().is_none()
                && finding.reduced
                && let Some(trigger) = Trigger::learned_from(&finding.case)
            {
                fault.add_form(Form::new(trigger, &finding.result));
            }
            for occurrence in store.occurrences(finding.ids(), MAX_FORMS).await? {
                if occurrence.reduced || !finding.reduced {
                    let (_, result) = store.case_of(occurrence.id).await?;
                    if let Some(Ok(trigger)) = result.diagnosis.cause.as_deref().map(str::parse::<Trigger>) {
                        fault.add_form(Form::new(trigger, &result));
                    }
                }
            }
        }
        Ok(())
    }
}
