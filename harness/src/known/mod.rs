//! The faults that a campaign knows, and whether a failure is one of them.
//!
//! They come from the catalogue and from the database. Each has a case, and triggers that say what in a program sets it
//! off. Nothing is taken on likeness alone: `explain` takes a trigger out of the failing program and runs it again.

mod adopt;
mod explain;
mod fault;
mod forbidden;
mod identify;
pub(crate) mod life_cycle;
mod presence;
mod references;
mod related;
mod stored;
mod survey;
mod titles;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use corpus::{Catalogue, Store};
use model::{Case, CatalogueNote, FindingId, JobResult, PipelineName};

use crate::environment::Environment;
use crate::error::Result;
use crate::pipeline::{Comparison, Pipeline};
use crate::pool::WorkerPool;
pub(crate) use adopt::adopt_findings;
pub(crate) use explain::{Explanation, Size};
pub(crate) use fault::{Failure, KnownFault};
pub use forbidden::forbidden_triggers;
pub(crate) use identify::store_reduced;
pub use identify::{current_name, file_reduced};
pub use life_cycle::recheck;
use presence::Presence;
pub(crate) use presence::confirmed_case;
use references::Reference;
pub(crate) use survey::{came_back, survey};
pub use titles::better_title;
pub(crate) use titles::{add_titles, titled};

/// A user's shader of up to this many lines is as good as reduced.
const SMALL_SHADER_LINES: usize = 20;

#[derive(Default)]
pub(crate) struct Knowledge {
    /// The catalogue's come first.
    faults: RefCell<Vec<Rc<KnownFault>>>,
    /// What each build has made of each fault's case, once it was asked.
    presence: RefCell<HashMap<(FindingId, PipelineName), Presence>>,
    /// For each pipeline, the builds that it is held against, nearest first.
    references: HashMap<PipelineName, Vec<Reference>>,
}

impl Knowledge {
    fn of_catalogue() -> Result<Self> {
        let faults = Catalogue::shipped()?.entries().map(|entry| Rc::new(KnownFault::catalogued(entry)));
        Ok(Self { faults: RefCell::new(faults.collect()), ..Self::default() })
    }

    pub async fn load(store: &Store, uses_catalogue: bool) -> Result<Self> {
        let knowledge = if uses_catalogue { Self::of_catalogue()? } else { Self::default() };
        knowledge.add_stored(store).await?;
        Ok(knowledge)
    }

    /// Finds the builds that failures in `pipelines` are held against.
    pub fn with_references(
        mut self,
        pipelines: &[Pipeline],
        comparison: Option<&Comparison>,
        environment: &Environment,
    ) -> Self {
        for pipeline in pipelines {
            self.references.insert(pipeline.name(), references::of(pipeline, comparison, environment));
        }
        self
    }

    fn faults(&self) -> Vec<Rc<KnownFault>> {
        self.faults.borrow().clone()
    }

    pub fn fault(&self, id: &FindingId) -> Option<Rc<KnownFault>> {
        self.faults.borrow().iter().find(|fault| fault.name.id == *id).cloned()
    }
}

/// For each of `results` that is a fault of the catalogue, what the catalogue says of it.
pub async fn look_up(
    pool: &mut WorkerPool<'_>,
    case: &Case,
    results: impl IntoIterator<Item = (&Pipeline, &JobResult)>,
) -> Result<Vec<Option<CatalogueNote>>> {
    let knowledge = Knowledge::of_catalogue()?;
    let size = if case.source.lines().count() <= SMALL_SHADER_LINES { Size::Reduced } else { Size::Whole };
    let mut notes = Vec::new();
    for (pipeline, result) in results {
        let mut found = None;
        if result.outcome.is_fault() {
            let failure = Failure { case: case.clone(), result: result.clone() };
            if let Explanation::Known(fault) = knowledge.explain(pool, pipeline, failure, size).await {
                found = Some(fault);
            }
        }
        notes.push(found.and_then(|fault| fault.entry()).map(corpus::CatalogueEntry::note));
    }
    Ok(notes)
}
