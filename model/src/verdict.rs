//! What the judge made of a job, and how much of it was checked.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Outcome;

/// The judge's answer on one job. [`Outcome`] says which kind of fault it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "VerdictKeys", try_from = "VerdictKeys")]
pub enum Verdict {
    /// A check that could have failed did not.
    Passed,
    Fault,
    /// A tool failed in a way that the rule of this name allows.
    Excused(String),
    NotChecked(Gap),
}

/// Why a job that shows no fault was not checked to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// It compiled, and is of a kind that we never execute, such as a vertex shader.
    NotExecutable,
    /// It compiled, and the machine has no adapter.
    NoAdapter,
    /// It compiled, and the translator or the executor could not run what came out.
    NotExecuted,
    /// It was executed, and nothing says which outputs are right.
    NoRightAnswer,
    /// The pipeline is not meant for this case, so its compiler was not asked.
    Declined,
    /// The compiler refused a shader that nothing shows to be valid.
    MayBeInvalid,
    /// The compiler refused a rule breaker, but did not name the broken rule.
    RefusedForAnotherReason,
    SetupFailed,
}

impl Gap {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::NotExecutable | Self::NoAdapter | Self::NotExecuted | Self::NoRightAnswer => Outcome::Ok,
            Self::Declined | Self::MayBeInvalid | Self::RefusedForAnotherReason => Outcome::Unsupported,
            Self::SetupFailed => Outcome::Infrastructure,
        }
    }
}

/// A verdict as three plain keys of a result's JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct VerdictKeys {
    verdict: VerdictKind,
    excuse: Option<String>,
    gap: Option<Gap>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum VerdictKind {
    Passed,
    /// Only faults are stored, so a stored result without a verdict is one.
    #[default]
    Fault,
    Excused,
    NotChecked,
}

impl From<Verdict> for VerdictKeys {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self { verdict: VerdictKind::Passed, excuse: None, gap: None },
            Verdict::Fault => Self { verdict: VerdictKind::Fault, excuse: None, gap: None },
            Verdict::Excused(rule) => Self { verdict: VerdictKind::Excused, excuse: Some(rule), gap: None },
            Verdict::NotChecked(gap) => {
                Self { verdict: VerdictKind::NotChecked, excuse: None, gap: Some(gap) }
            }
        }
    }
}

impl TryFrom<VerdictKeys> for Verdict {
    type Error = &'static str;

    fn try_from(keys: VerdictKeys) -> Result<Self, Self::Error> {
        match keys.verdict {
            VerdictKind::Passed => Ok(Self::Passed),
            VerdictKind::Fault => Ok(Self::Fault),
            VerdictKind::Excused => keys.excuse.map(Self::Excused).ok_or("an excused result names no rule"),
            VerdictKind::NotChecked => keys.gap.map(Self::NotChecked).ok_or("an unchecked result has no gap"),
        }
    }
}

/// How often a fault showed that does not show every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureRate {
    pub failed: usize,
    pub runs: usize,
}

impl fmt::Display for FailureRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "flaky, {} of {} runs", self.failed, self.runs)
    }
}

/// How much of a shader one run put to the test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// The words of the outputs that the shader wrote.
    pub words_written: usize,
    /// Those of them that have one right value, or a narrow range of them.
    pub words_compared: usize,
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} written words", self.words_compared, self.words_written)
    }
}

/// How far a number of jobs got. Each job is in exactly one of the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// Their outputs were compared, with or without a difference.
    pub compared: u64,
    pub only_compiled: u64,
    pub not_run: u64,
    /// They showed a fault before there were outputs to compare.
    pub failed_early: u64,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} compared, {} only compiled, {} not run",
            self.compared, self.only_compiled, self.not_run
        )?;
        if self.failed_early > 0 {
            write!(f, ", {} failed before a comparison", self.failed_early)?;
        }
        Ok(())
    }
}

impl std::iter::Sum for Coverage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total.compared += part.compared;
            total.only_compiled += part.only_compiled;
            total.not_run += part.not_run;
            total.failed_early += part.failed_early;
        }
        total
    }
}
