//! Learns the faults that a database holds.

use std::rc::Rc;

use corpus::Store;
use model::Finding;
use triggers::{Outline, Trigger};

use super::Knowledge;
use super::fault::{Failure, Form, KnownFault, Likeness};
use crate::error::Result;

/// The forms of a fault are read from up to this many of its cases.
const MAX_FORMS: u32 = 12;

impl Knowledge {
    pub(super) async fn add_stored(&self, store: &Store) -> Result<()> {
        let is_one_fault = |finding: &model::Headline| finding.reduced || !model::is_vague(&finding.title);
        for finding in store.findings_where(is_one_fault).await? {
            if finding.title.ends_with(model::NOT_REDUCED) {
                continue;
            }
            let mut known = finding.ids().find_map(|id| self.fault(id));
            if known.is_none() {
                known = self.adopt(store, &finding).await?;
            }
            let best = Failure { case: finding.case.clone(), result: finding.result.clone() };
            let fault = known.unwrap_or_else(|| self.add(finding.name(), &best));
            // A case from an earlier release has no trigger on record. Only the best one counts then, since its finding
            // may hold cases of several faults.
            if fault.entry().is_none()
                && finding.reduced
                && let Some(trigger) =
                    Outline::of(&finding.case).and_then(|outline| triggers::learn(&outline))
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

    /// A finding may be older than its fault's entry in the catalogue. Then it keeps its id and its status, and the entry's
    /// id is merged into it.
    async fn adopt(&self, store: &Store, finding: &Finding) -> Result<Option<Rc<KnownFault>>> {
        // A regression may have been told from the entry by an experiment, whatever its trigger.
        if !finding.reduced || finding.result.diagnosis.passes_on.is_some() {
            return Ok(None);
        }
        let Some(outline) = Outline::of(&finding.case) else { return Ok(None) };
        for fault in self.faults() {
            let Some(entry) = fault.entry() else { continue };
            let has_trigger = || {
                let found = fault.triggers_in(&outline, &finding.result, None);
                found.iter().any(|(_, likeness)| *likeness == Likeness::Close)
            };
            if fault.is_of_culprit(&finding.result)
                && !entry.is_absent_from(&finding.pipeline)
                && (has_trigger() || fault.is_named_by(&finding.result))
                && store.headline(&fault.name.id).await?.is_none()
                && !store.was_ever_merged(&fault.name.id).await?
            {
                store.merge_findings(&fault.name.id, &finding.id).await?;
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }
}
