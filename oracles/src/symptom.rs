//! How a job failed, without what is particular to its program.

use std::sync::LazyLock;

use model::{JobResult, Outcome, Stage};
use regex::Regex;

use crate::assertion::Assertion;
use crate::diagnostics::first_error;

const MAX_MESSAGE: usize = 110;
const MAX_ASSERTION: usize = 200;
/// This starts an offset into a module.
const OFFSET: &str = "+0x";

/// So many of the first masks take out only what stands before a message.
const PREFIX_MASKS: usize = 5;

/// These patterns are replaced in order. They take out what differs between two programs that meet one fault.
static MASKS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let masks = [
        (r"^Function: \S+ ", ""),
        (r"^(ERROR: )?\S*(:\d+(:\d+)?|\(\d+(,[\d-]+)?\)): *", ""),
        (r"^((fatal )?error:? *)+", ""),
        (r"^(\d+(:\d+)? - |generated SPIR-V is invalid: )", ""),
        (r"\[VUID-[\w-]+\] *", ""),
        // One fault in lowering intrinsics shows in each instruction of their family.
        (r"^(GLSL\.std\.450 |Atomic)[A-Z]\w+", "${1}_"),
        (r"'[^']*'", "'_'"),
        (r"%[\w.]+", "%_"),
        (r"\btemp r\d+", "temp rN"),
        (r"in thread .*", ""),
        // A crate's source lies elsewhere on each machine.
        (r"panicked at \S*/([^/\s]+/src/)", "panicked at $1"),
        (r"at \?\+0x\w+", "outside any module"),
        // An offset into a module is a crash's location. A wild pointer trips neighbouring instructions.
        (r"(\+0x[0-9a-f]+)[0-9a-f]{2}\b", "${1}__"),
        (r"(^|[^+\w])(0x[0-9a-fA-F]+|\d+)\b", "${1}N"),
        (r"\s+", " "),
    ];
    let mut compiled = Vec::new();
    for (pattern, replacement) in masks {
        if let Ok(pattern) = Regex::new(pattern) {
            compiled.push((pattern, replacement));
        }
    }
    compiled
});

/// How a job failed, without anything particular to its program. The reducer preserves this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    outcome: Outcome,
    stage: Option<Stage>,
    /// This tells a wrong result from a shader that never ends.
    executed: bool,
    /// It is `None` if the failure has no message. Then only the reduced program tells faults apart.
    message: Option<String>,
    kind: MessageKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MessageKind {
    Plain,
    /// It is in code that much of the compiler calls.
    SharedAssertion,
    SpecificAssertion,
}

impl Symptom {
    pub fn of(result: &JobResult) -> Self {
        let Assertion { message, is_specific, .. } = match Assertion::find(&result.detail) {
            Some(assertion) if result.outcome == Outcome::Crash => assertion,
            _ => return Self::plain(result),
        };
        let kind = if is_specific { MessageKind::SpecificAssertion } else { MessageKind::SharedAssertion };
        Self { message: Some(message.chars().take(MAX_ASSERTION).collect()), kind, ..Self::plain(result) }
    }

    /// Takes the first error for the message, whatever follows it.
    pub(crate) fn plain(result: &JobResult) -> Self {
        let message = match result.outcome {
            Outcome::Crash | Outcome::Rejected | Outcome::InvalidOutput => {
                Some(masked_message(&result.detail))
            }
            // The detail starts with the name of the broken rule, which is the same for every program.
            Outcome::AcceptsInvalid => Some(result.detail.split(':').next().unwrap_or_default().into()),
            Outcome::Ok
            | Outcome::WrongCode
            | Outcome::Differs
            | Outcome::Hang
            | Outcome::OutOfMemory
            | Outcome::Nondeterministic
            | Outcome::Unsupported
            | Outcome::Infrastructure => None,
        };
        Self {
            outcome: result.outcome,
            stage: result.stage,
            executed: result.executed,
            message,
            kind: MessageKind::Plain,
        }
    }

    /// Whether the fault shows by running out of time.
    pub fn is_timeout(&self) -> bool {
        self.outcome == Outcome::Hang
            || (matches!(self.outcome, Outcome::WrongCode | Outcome::Differs) && !self.executed)
    }

    /// Whether a smaller case with the symptom `other` still shows this fault. A difference for which nobody was blamed
    /// becomes wrong code once the case is simple enough for the strict interpreter.
    pub fn is_shown_by(&self, other: &Self) -> bool {
        let is_now_blamed = self.outcome == Outcome::Differs && other.outcome == Outcome::WrongCode;
        self == other || (is_now_blamed && self.executed == other.executed)
    }

    pub fn has_message(&self) -> bool {
        self.message.is_some()
    }

    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The message, unless it says no more than that a process died.
    pub fn telling_message(&self) -> Option<&str> {
        self.message().filter(|message| self.outcome != Outcome::Crash || !model::is_bare_death(message))
    }

    /// The message without the offset of a crash, which holds for one build only.
    pub fn portable_message(&self) -> Option<String> {
        let message = self.message()?;
        let Some((start, _)) = message.split_once(OFFSET) else { return Some(message.into()) };
        let start = start.trim_end_matches(", thrown at ").trim_end_matches(" at ");
        Some(start.replace(" at ", " in "))
    }

    pub fn is_assertion(&self) -> bool {
        self.kind != MessageKind::Plain
    }

    /// Whether it says where in the compiler a crash happened.
    pub fn has_place(&self) -> bool {
        self.kind == MessageKind::SpecificAssertion
            || (self.outcome == Outcome::Crash
                && self.message().is_some_and(|message| message.contains(OFFSET)))
    }

    /// Whether the message alone tells the fault from all others, in every build.
    pub fn names_its_cause(&self) -> bool {
        self.kind == MessageKind::SpecificAssertion || self.outcome == Outcome::AcceptsInvalid
    }
}

/// Gives the first error in `detail`, without what is particular to one program.
pub fn masked_message(detail: &str) -> String {
    masked(first_error(detail).unwrap_or("no message"))
}

/// Gives the first error in `detail` in the compiler's own words, without its place.
pub(crate) fn plain_message(detail: &str) -> String {
    let mut message = first_error(detail).unwrap_or("no message").to_owned();
    for (pattern, replacement) in MASKS.iter().take(PREFIX_MASKS) {
        message = pattern.replace_all(&message, *replacement).into_owned();
    }
    message.trim().trim_end_matches(['.', ':']).into()
}

pub(crate) fn masked(line: &str) -> String {
    let mut masked = line.to_owned();
    for (pattern, replacement) in MASKS.iter() {
        masked = pattern.replace_all(&masked, *replacement).into_owned();
    }
    masked.trim().trim_end_matches(['.', ':']).chars().take(MAX_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_mask_names_numbers_and_places() {
        for (detail, message) in [
            (
                "shader.hlsl(18,5-31): error X4000: variable 'v12' used without having been completely initialized",
                "X4000: variable '_' used without having been completely initialized",
            ),
            (
                "error: validation errors\n\nshader.hlsl:5:3: error: Instructions must be of an allowed type.\nnote: at '%3 = x'",
                "Instructions must be of an allowed type",
            ),
            ("error:0:0 - block <ID> 80 exits the loop\n  %80 = OpLabel", "block <ID> N exits the loop"),
            ("exception 0xc0000005 at dxcompiler.dll+0x51a2", "exception N at dxcompiler.dll+0x51__"),
            ("generated SPIR-V is invalid: AtomicUMax: expected a pointer", "Atomic_: expected a pointer"),
            ("panicked at /home/a/registry/src/b/naga/src/c.rs:7:1", "panicked at naga/src/c.rs:N:N"),
            ("error X8000: component 3 in temp r12", "X8000: component N in temp rN"),
            ("", "no message"),
        ] {
            assert_eq!(masked_message(detail), message);
        }
        assert_eq!(MASKS.len(), 15, "a mask failed to compile");
    }
}
