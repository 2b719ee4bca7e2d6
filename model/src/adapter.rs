use std::fmt;

use serde::{Deserialize, Serialize};

/// The adapter that executed a job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AdapterId {
    /// The name of a software driver or of a GPU, without a version: `lavapipe`.
    pub driver: String,
    /// What people are shown: `lavapipe@26.2.3 (software, wave size 8)`.
    pub description: String,
}

impl AdapterId {
    /// The name of the adapter that is our own interpreters of DXIL, DXBC and SPIR-V.
    pub const INTERPRETER: &str = "interpreter";
}

impl fmt::Display for AdapterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.description)
    }
}

/// One of the adapters that gave outputs for a job, or ran it without end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExecutedBy {
    /// As [`AdapterId::driver`].
    pub adapter: String,
    pub wave_size: u32,
    /// Whether the strict interpreter shows its result to be wrong.
    pub wrong: bool,
}
