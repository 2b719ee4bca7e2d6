//! What a compiler engineer needs to see of a fault, beyond its case.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{FaultName, Format, Stage};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspection {
    /// A title that says what is wrong. It holds only while the case belongs to the finding with this id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<FaultName>,
    /// The outputs that no [`StepReport`](crate::StepReport) has, in the order in which they were made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listings: Vec<Listing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong_instruction: Option<WrongInstruction>,
    /// The calls in the compiler's library that led to a crash, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// How the output differs from that of an earlier build, in which the case passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_diff: Option<CodeDiff>,
    /// The version that the compiler gives itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The flags of the first command, without those that the fault does not need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needed_flags: Option<Vec<String>>,
}

/// A stage's output as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The stage's place in its pipeline, counted from 0. A translator that only serves to execute comes after the last.
    pub position: usize,
    pub stage: Stage,
    pub format: Format,
    pub text: String,
}

impl Listing {
    pub fn file_name(&self) -> String {
        let ending = if self.format.is_text() { "" } else { ".txt" };
        format!("{}{ending}", self.format.file_name(self.position, self.stage))
    }
}

/// An instruction in the blamed stage's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongInstruction {
    /// Its line in the listing, counted from 1.
    pub line: usize,
    pub text: String,
    /// Numbered through the whole dispatch.
    pub thread: u64,
    pub value: u64,
    pub right_value: u64,
    pub certainty: Certainty,
    /// Where the source computes the right value, or stores it.
    pub source: Option<SourceLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// It is the first instruction that mends the output when it is given other values.
    First,
    /// It stores a wrong constant.
    Constant,
    /// It stores a wrong word, and the instruction that made that wrong was not found.
    Store,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The library's file name and an offset into it.
    pub address: String,
    /// The qualified name without the parameters, if the build has symbols.
    pub function: Option<String>,
    /// The file and the line, if the build has debug information.
    pub place: Option<String>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.function, &self.place) {
            (Some(function), Some(place)) => write!(f, "{function} at {place}"),
            (Some(function), None) => write!(f, "{function} ({})", self.address),
            (None, _) => f.write_str(&self.address),
        }
    }
}

/// Two listings of one shader, in the unified format of `diff`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeDiff {
    /// What made the first listing, such as `dxc@1.8.2407` or `before gvn`.
    pub before: String,
    pub after: String,
    /// The hunks, without the two lines that name the files.
    pub hunks: String,
}

impl fmt::Display for CodeDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--- {}\n+++ {}\n{}", self.before, self.after, self.hunks)
    }
}

/// What an optimiser's pass does to a failing case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PassCode {
    Diff(CodeDiff),
    /// The pass crashes or hangs on this code, so there is nothing to compare it with.
    Input(String),
}
