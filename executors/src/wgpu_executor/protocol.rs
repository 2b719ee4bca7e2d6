//! What passes between the parent and a worker.

use model::{Inputs, Outputs};
use serde::{Deserialize, Serialize};

use crate::facts::AdapterFacts;

/// The argument with which the embedding program must call [`serve`](crate::serve). An adapter's index may follow it.
pub const WORKER_ARGUMENT: &str = "internal-executor";

/// The answer of a worker without an index, to any request. Of an adapter that is too old it has only the name.
pub(super) type AdapterList = Vec<Result<AdapterFacts, String>>;

/// The request to a worker that has opened an adapter.
#[derive(Serialize, Deserialize)]
pub(super) struct Dispatch {
    pub spirv: Vec<u32>,
    pub inputs: Inputs,
    /// The size that a compute shader must have, among those that the adapter can be set to.
    pub wave_size: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Outputs(Outputs),
    /// The dispatch is beyond this executor or this adapter, which is no fault.
    Unsupported(String),
    /// That is no fault either, but the device may not have survived it.
    OutOfMemory(String),
    Reset,
    Failed(String),
}
