//! The ways to run a compiled shader. Knows nothing of compilers or of verdicts.
//!
//! An [`Executor`] runs code on one adapter. Each kind of executor has a module, and a line in [`discover`]. Whatever
//! loads a driver runs in a worker process, which the embedding program starts by calling [`serve`].

use model::Tracker;

mod choice;
mod error;
mod executor;
mod facts;
mod wgpu_executor;

pub use choice::choose;
pub use error::Error;
pub use executor::{Adapter, Effort, ExecutionError, ExecutionRequest, Executor, Setup, suited_to};
pub use facts::AdapterFacts;
pub use wgpu_executor::{WORKER_ARGUMENT, serve};

/// All adapters of this machine, best first: hardware, and then software in the order in which it is found.
pub async fn discover(setup: &Setup) -> Result<Vec<Adapter>, Error> {
    let mut adapters = Vec::new();
    adapters.extend(wgpu_executor::discover(setup).await?);
    adapters.sort_by_key(|adapter| !adapter.facts().is_hardware);
    Ok(adapters)
}

/// Where the bugs of a driver are reported, if that is public. `driver` is as [`model::AdapterId`] has it.
pub fn tracker(driver: &str) -> Option<Tracker> {
    wgpu_executor::tracker(driver)
}
