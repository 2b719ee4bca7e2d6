//! The rules that excuse a tool's failure. Each belongs to one tool and a range of its versions, cites its source, and
//! holds only if the shader has the cause at the place that the diagnostic names.
//!
//! This module only applies the rules. Each tool's module in `toolchains` lists its own.

mod by_evidence;
mod dead_code;
mod diagnostic;
mod guards;
pub(crate) mod tool_build;
pub mod undefined_behaviour;

use std::fmt;

use model::{Format, Stage};

use crate::diagnostics::{first_error, has_phrase};
use crate::reference::Reference;
pub use by_evidence::{GUESSED_MERGE_POINT, UNPROVEN_WAVE_SIZE};
pub use diagnostic::{Diagnostic, Refusal};
use tool_build::ToolBuild;

/// An error with one of these phrases says that the program has undefined behaviour, whichever tool wrote it.
const UNDEFINED_BEHAVIOUR_PHRASES: &[&str] = &[
    "initialized",
    "undefined value",
    "by zero",
    "infinite loop",
    "loop must have break",
    "out of bounds",
    "out-of-bounds",
    "race condition",
];

#[derive(Debug)]
pub struct Excuse {
    pub name: &'static str,
    pub tool: Stage,
    /// If the rule holds for only one of the tool's back ends, this is the format which that one writes.
    pub back_end: Option<Format>,
    pub versions: Versions,
    pub reason: &'static str,
    pub source: &'static str,
    /// The first error must contain one of these phrases, which are in lower case.
    pub phrases: &'static [&'static str],
    pub grounds: Grounds,
}

/// The versions of a tool for which a rule holds.
///
/// A build that a user added counts as the newest, unless its name is an older version's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    All,
    Only(&'static str),
    Before(&'static str),
}

/// What must be true of the shader for a rule to hold.
#[derive(Debug)]
pub enum Grounds {
    /// The line that the error names has one of these tokens.
    LineHas(&'static [&'static str]),
    /// The function finds the cause in the shader.
    Holds(fn(&Diagnostic<'_>) -> bool),
    /// The error says that the program has undefined behaviour. The function says why that may be true.
    UndefinedBehaviour(fn(&Diagnostic<'_>) -> Option<String>),
    /// The rule is for a failure without a diagnostic. The judge finds the grounds in its other evidence.
    Evidence,
}

impl Versions {
    fn contains(self, version: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Only(only) => version == Some(only),
            Self::Before(limit) => {
                let Some(own) = version.and_then(release_numbers) else { return false };
                let Some(limit) = release_numbers(limit) else { return false };
                own < limit
            }
        }
    }
}

/// Splits a release's version into numbers, which sort as the releases do. Any other name of a build gives `None`.
pub fn release_numbers(version: &str) -> Option<Vec<u32>> {
    // A lone number is no release of any of the tools. It may be a commit or a pull request.
    if !version.contains('.') {
        return None;
    }
    version.split('.').map(|part| part.parse().ok()).collect()
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Only(version) => f.write_str(version),
            Self::Before(version) => write!(f, "before {version}"),
        }
    }
}

impl Excuse {
    /// The defaults for a rule that holds for every version and every back end of `tool`.
    pub const fn of(tool: Stage) -> Self {
        Self {
            name: "",
            tool,
            back_end: None,
            versions: Versions::All,
            reason: "",
            source: "",
            phrases: &[],
            grounds: Grounds::Evidence,
        }
    }

    pub(crate) fn is_for_undefined_behaviour(&self) -> bool {
        matches!(self.grounds, Grounds::UndefinedBehaviour(_))
    }

    /// Says why this rule applies to `error`, if it does.
    fn grounds_for(&self, error: &Diagnostic<'_>) -> Option<String> {
        let tool = error.refusal.tool;
        let is_for_tool = self.tool == tool.stage
            && self.back_end.is_none_or(|format| format == tool.writes)
            && self.versions.contains(tool.version.as_deref());
        if !is_for_tool || !has_phrase(error.message, self.phrases) {
            return None;
        }
        let holds = match self.grounds {
            Grounds::LineHas(tokens) => error.line_has(tokens),
            Grounds::Holds(test) => test(error),
            Grounds::UndefinedBehaviour(test) => {
                let why = test(error)?;
                return Some(format!("The charge may be true: {why}"));
            }
            Grounds::Evidence => false,
        };
        if holds { Some(self.reason.into()) } else { None }
    }
}

/// Finds the rule that excuses `refusal`, with a sentence on why it does.
pub fn find(refusal: &Refusal<'_>) -> Option<(&'static Excuse, String)> {
    let error = Diagnostic::first_of(refusal)?;
    for excuse in refusal.tool.excuses {
        if let Some(grounds) = excuse.grounds_for(&error) {
            return Some((excuse, grounds));
        }
    }
    None
}

/// Whether the first error says that the program has undefined behaviour.
pub(crate) fn reports_undefined_behaviour(diagnostics: &str) -> bool {
    first_error(diagnostics).is_some_and(|message| has_phrase(message, UNDEFINED_BEHAVIOUR_PHRASES))
}

/// Whether a program that our front end takes may really have the undefined behaviour that `tool` reports.
pub(crate) fn is_undefined_behaviour_plausible(
    tool: &ToolBuild,
    diagnostics: &str,
    reference: &Reference<'_>,
) -> bool {
    let refusal = Refusal { tool, diagnostics, reference, is_valid: true, older_compiles: false };
    find(&refusal).is_some_and(|(excuse, _)| excuse.is_for_undefined_behaviour())
}
