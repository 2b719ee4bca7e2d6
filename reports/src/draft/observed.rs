//! What a draft shows of the failure itself: the message, the values, the stack and the code.

use model::{Bisection, Finding, Format, Outcome, RegisterClass, Stage};

use super::in_plain_names;
use crate::markdown::{blocks, fenced, folded, list, text};
use crate::report::values;

/// Longer code is only among the files.
const MAX_QUOTED_LINES: usize = 200;
/// These lines of the evidence tell a driver's maker something. The others are about our own interpreters.
const DRIVER_EVIDENCE: [&str; 3] =
    ["The same SPIR-V on ", "The driver ran with ", "It also fails at wave size"];
/// The validator of SPIRV-Tools starts its messages so.
pub(super) const VALIDATOR_MARK: &str = "error:0:0 - ";

pub(super) fn actual_behaviour(finding: &Finding, bisection: Option<&Bisection>) -> String {
    let Finding { case, result, .. } = finding;
    let detail = in_plain_names(case, &result.detail);
    let table = values(case, result);
    let mut parts = match result.outcome {
        Outcome::WrongCode | Outcome::Differs if !table.is_empty() => vec![table],
        Outcome::AcceptsInvalid => vec!["It compiles without an error.".into()],
        Outcome::Hang if result.stage != Some(Stage::Driver) => {
            vec!["It does not end, and prints nothing.".into()]
        }
        Outcome::InvalidOutput if let Some((_, message)) = detail.split_once(VALIDATOR_MARK) => {
            vec![
                "It reports success, and `spirv-val --scalar-block-layout` refuses the output:".into(),
                fenced("text", message),
            ]
        }
        _ => vec![fenced("text", &detail)],
    };
    if finding.stage == Stage::Driver {
        let is_for_them = |line: &&String| DRIVER_EVIDENCE.iter().any(|start| line.starts_with(start));
        parts.push(list(result.evidence.iter().filter(is_for_them).cloned()));
    }
    if !result.inspection.stack.is_empty() {
        parts.push(fenced("text", &in_plain_names(case, &crate::stack(result))));
    }
    parts.extend(crate::wrong_instruction_sentence(result).as_deref().map(text));
    parts.extend(crate::wrong_instruction_excerpt(result).map(|excerpt| fenced("text", &excerpt)));

    let mut quoted = Vec::new();
    for comparison in crate::comparisons(result, bisection) {
        let without_pipelines = comparison.text.replace(&format!("{}@", result.pipeline.kind), "");
        quoted.push((
            comparison.caption,
            if comparison.is_diff { "diff" } else { "text" },
            without_pipelines,
        ));
    }
    for listing in result.listings() {
        let writer =
            if listing.stage == Stage::Builtin { String::new() } else { format!(" from {}", listing.stage) };
        let language = if listing.format == Format::Hlsl { "hlsl" } else { "text" };
        quoted.push((
            format!("The {}{writer}", listing.format.proper_name()),
            language,
            without_shifts(finding, &listing.text),
        ));
    }
    for (caption, language, code) in quoted {
        if code.lines().count() <= MAX_QUOTED_LINES {
            parts.push(folded(&caption, &fenced(language, &in_plain_names(case, &code))));
        }
    }
    blocks(parts)
}

/// The bindings of a listing as the draft's command gives them, if that leaves out the shifts that we execute with.
fn without_shifts(finding: &Finding, listing: &str) -> String {
    let flags = finding.result.inspection.needed_flags.as_ref();
    if flags.is_none_or(|flags| flags.iter().any(|flag| flag.ends_with("-shift"))) {
        return listing.into();
    }
    let mut text = String::new();
    for line in listing.lines() {
        match line
            .rsplit_once(" Binding ")
            .and_then(|(start, binding)| Some((start, binding.parse::<u32>().ok()?)))
        {
            Some((start, binding)) => {
                text += &format!("{start} Binding {}\n", binding % RegisterClass::ReadOnly.first_binding())
            }
            None => text += &format!("{line}\n"),
        }
    }
    text
}
