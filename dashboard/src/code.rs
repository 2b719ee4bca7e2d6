//! A failing case with all that is known of it: the shader, its inputs, what happens, and the compiler's code.

use maud::{Markup, html};
use model::{Bisection, Case, JobResult};
use reports::TypedWords;

use crate::layout::prose;
use crate::{source, values};

pub(crate) fn failure(case: &Case, result: &JobResult, bisection: Option<&Bisection>) -> Markup {
    let wrong = result.inspection.wrong_instruction.as_ref();
    let wrong_line =
        |file: &str| wrong?.source.as_ref().filter(|source| source.file == file).map(|source| source.line);
    let words = TypedWords::of(case);
    html! {
        h2 { "Shader" }
        p { code { (case.flags) } }
        (source::highlighted(&case.source, wrong_line(Case::SOURCE_FILE)))
        @for (name, text) in &case.includes {
            details open[wrong_line(name).is_some()] { summary { (name) } (source::highlighted(text, wrong_line(name))) }
        }
        @if case.inputs.is_some() {
            details #inputs open[result.needs_execution()] {
                summary { "Inputs" }
                dl { @for line in words.inputs() { dt { code { (line.name) } } dd { (line.contents) } } }
            }
        }
        h2 { "What happens" }
        pre { (result.detail) }
        ul { @for line in &result.evidence { li { (prose(line)) } } }
        @if !result.inspection.stack.is_empty() { h2 { "Stack" } pre #stack { (reports::stack(result)) } }
        (values::compared(&words, result))
        (listings(result))
        @for comparison in reports::comparisons(result, bisection) {
            h2 { (comparison.caption) }
            @if comparison.is_diff { (diff(&comparison.text)) } @else { pre { (comparison.text) } }
        }
    }
}

fn listings(result: &JobResult) -> Markup {
    let listings = result.listings();
    let blamed = result.blamed_listing().map(|listing| listing.position);
    html! {
        @if !listings.is_empty() || !result.steps.is_empty() { h2 { "Code" } }
        @if let Some(sentence) = reports::wrong_instruction_sentence(result) { p { (sentence) } }
        @if !result.steps.is_empty() {
            ol { @for step in &result.steps { li { (step.tool) " to " (step.format) ": " (step.verdict) } } }
        }
        @for listing in &listings {
            @let is_blamed = blamed == Some(listing.position);
            @let wrong = result.inspection.wrong_instruction.as_ref().filter(|_| is_blamed);
            details.listing open[is_blamed] {
                summary { "The " (listing.format.proper_name()) " from " (listing.stage) }
                (source::numbered(&listing.text, &html! { (listing.text) }, wrong.map(|wrong| wrong.line)))
            }
        }
    }
}

fn diff(text: &str) -> Markup {
    html! {
        pre.diff {
            @for line in text.split_inclusive('\n') {
                span.passes[line.starts_with('-')].fails[line.starts_with('+')].comment[line.starts_with('@')] { (line) }
            }
        }
    }
}
