//! Names a fault. A name is a title and an id, and two failures with one id are one finding.

use model::{Case, FaultName, FindingId, JobResult, NOT_REDUCED, Outcome, Stage};

use crate::symptom::Symptom;

/// The name under which a failure waits until it is explained. Unrelated faults share it.
pub fn provisional_name(result: &JobResult) -> FaultName {
    let title = match Symptom::of(result).message() {
        Some(message) => format!("{}: {message} {NOT_REDUCED}", subject_and_verb(result)),
        None => format!("{} {NOT_REDUCED}", subject_and_verb(result)),
    };
    FaultName::of(result, title)
}

/// The name of a fault that nothing but its message can tell from others. Without a message, it is provisional.
pub fn name_by_message(result: &JobResult) -> FaultName {
    let symptom = Symptom::of(result);
    let Some(message) = symptom.message() else { return provisional_name(result) };
    let title = format!("{}: {message}", subject_and_verb(result));
    if symptom.is_assertion() { shared_by_back_ends(result, title) } else { FaultName::of(result, title) }
}

/// The name of a fault whose reduced `case` has the trigger with this phrase, or has none. It is the same in every build.
pub fn name_by_trigger(result: &JobResult, case: &Case, trigger: Option<&str>) -> FaultName {
    let symptom = Symptom::of(result);
    if symptom.names_its_cause() {
        return name_by_message(result);
    }
    let cause = match trigger {
        Some(phrase) => phrase.into(),
        None if symptom.telling_message().is_some() && !symptom.has_place() => "a trivial program".into(),
        // Nothing but its very text tells this case from those of other faults.
        None => format!("the program {}", FindingId::of_parts(result.outcome, "", &case.source)),
    };
    let mut title = format!("{} for {cause}", subject_and_verb(result));
    if let Some(message) = symptom.portable_message() {
        title += &format!(": {message}");
    }
    // A back end is known by its wrong or invalid output. What stops before any output may be in the front end.
    if matches!(result.outcome, Outcome::Crash | Outcome::Rejected | Outcome::Hang) {
        shared_by_back_ends(result, title)
    } else {
        FaultName::of(result, title)
    }
}

/// Whether we made `name` from a failure like `result`, and neither a user nor the catalogue did.
pub fn is_own_name(name: &FaultName, result: &JobResult) -> bool {
    // An occurrence that a user splits off is named so, unless they give it a title.
    name.title.starts_with(&subject_and_verb(result)) && !name.title.contains(", as in ")
}

fn shared_by_back_ends(result: &JobResult, title: String) -> FaultName {
    FaultName { id: FindingId::of_parts(result.outcome, &subject(result), &title), title }
}

pub(crate) fn subject_and_verb(result: &JobResult) -> String {
    format!("{} {}", subject(result), verb(result))
}

fn subject(result: &JobResult) -> String {
    match result.stage {
        Some(Stage::Driver) if let Some(name) = result.driver() => format!("the driver of {name}"),
        Some(stage) => stage.to_string(),
        None => result.pipeline.kind.to_string(),
    }
}

fn verb(result: &JobResult) -> &'static str {
    match result.outcome {
        Outcome::WrongCode if result.stage == Some(Stage::Driver) => "computes a wrong result",
        Outcome::WrongCode => "generates wrong code",
        Outcome::Differs => "gives other outputs",
        Outcome::Crash => "crashes",
        Outcome::Hang => "hangs",
        Outcome::OutOfMemory => "runs out of memory",
        Outcome::Rejected => "rejects a valid program",
        Outcome::AcceptsInvalid => "accepts an invalid program",
        Outcome::Nondeterministic => "gives different outputs for one input",
        Outcome::InvalidOutput => "generates invalid code",
        Outcome::Ok | Outcome::Unsupported | Outcome::Infrastructure => "shows no fault",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(source: &str) -> Case {
        Case::bare(source, model::Flags::compute(6, 0))
    }

    fn failure(pipeline: &str, outcome: Outcome, detail: &str) -> JobResult {
        JobResult::new(pipeline.parse().unwrap(), outcome, Some(Stage::Dxc), detail.into())
    }

    #[test]
    fn a_crash_has_one_name_in_each_build_and_back_end_and_another_for_another_trigger() {
        let name = |pipeline, detail, trigger: &str| {
            name_by_trigger(&failure(pipeline, Outcome::Crash, detail), &case(""), Some(trigger))
        };
        let first = name("dxc-dxil@1", "exception 0xc0000005 at dxcompiler.dll+0x51a2", "`^` (matrix)");
        assert_eq!(first.title, "dxc crashes for `^` (matrix): exception N in dxcompiler.dll");
        assert_eq!(
            first,
            name("dxc-spirv@2", "exception 0xc0000005 at dxcompiler.dll+0x9f001", "`^` (matrix)")
        );
        assert_ne!(
            first.id,
            name("dxc-dxil@1", "exception 0xc0000005 at dxcompiler.dll+0x51a2", "`sign`").id
        );
    }

    #[test]
    fn an_assertion_of_the_front_end_is_one_finding_for_both_back_ends() {
        let name = |pipeline, function: &str| {
            let detail = format!("Error: assert(false)\nFile:\n/a/Sema.cpp(1)\nFunc:\t{function}\n");
            name_by_message(&failure(pipeline, Outcome::Crash, &detail)).id
        };
        assert_eq!(name("dxc-dxil", "convert"), name("dxc-spirv", "convert"));
        assert_ne!(name("dxc-dxil", "convert"), name("dxc-dxil", "lookUp"));
    }

    #[test]
    fn wrong_code_in_two_back_ends_or_in_two_cases_without_a_trigger_is_two_findings() {
        let name = |pipeline, source| {
            name_by_trigger(&failure(pipeline, Outcome::WrongCode, ""), &case(source), None).id
        };
        assert_ne!(name("dxc-dxil", "a"), name("dxc-spirv", "a"));
        assert_ne!(name("dxc-dxil", "a"), name("dxc-dxil", "b"));
    }

    #[test]
    fn a_provisional_name_is_vague_and_ignores_the_time_limit() {
        let name = |outcome, detail| provisional_name(&failure("dxc-dxil", outcome, detail));
        assert_eq!(name(Outcome::Hang, "no answer after 6 s"), name(Outcome::Hang, "no answer after 30 s"));
        assert!(model::is_vague(&name(Outcome::InvalidOutput, "error: bad phi").title));
    }
}
