use serde::{Deserialize, Serialize};

use crate::{CodeDiff, Outcome, PassCode, PipelineName};

/// Where a fault comes and goes, among versions or commits, and which pass makes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bisection {
    pub pipeline: PipelineName,
    pub outcome: Outcome,
    pub last_good: Option<String>,
    pub first_bad: Option<String>,
    pub first_fixed: Option<String>,
    /// Oldest first.
    pub tried: Vec<Probe>,
    pub pass: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_code: Option<PassCode>,
    /// How the output of a version that fails differs from that of its neighbour that passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_diff: Option<CodeDiff>,
    pub workarounds: Vec<String>,
    /// Each way in which the answer falls short. Empty if it is clear.
    pub unclear: Vec<String>,
}

/// One version or commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    pub fails: Reproduces,
    /// Its outcome, or why it was skipped.
    pub detail: String,
}

/// Whether one build has a given fault. In JSON it is `true`, `false` or `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Option<bool>", from = "Option<bool>")]
pub enum Reproduces {
    Yes,
    No,
    /// The build fails in another way, or does not get as far as the fault.
    Unknown,
}

impl From<Reproduces> for Option<bool> {
    fn from(answer: Reproduces) -> Self {
        match answer {
            Reproduces::Yes => Some(true),
            Reproduces::No => Some(false),
            Reproduces::Unknown => None,
        }
    }
}

impl From<Option<bool>> for Reproduces {
    fn from(stored: Option<bool>) -> Self {
        match stored {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Unknown,
        }
    }
}
