//! A fault's code in words and in excerpts, which the terminal, the drafts and the dashboard share.

use std::fmt::Write;

use model::{Bisection, Certainty, CodeDiff, JobResult, PassCode, WrongInstruction};

/// An excerpt has so many lines on each side of the wrong instruction.
const CONTEXT_LINES: usize = 6;

/// Says which instruction is wrong, and which line of the source it belongs to.
pub fn wrong_instruction_sentence(result: &JobResult) -> Option<String> {
    let WrongInstruction { line, thread, value, right_value, certainty, source, .. } =
        result.inspection.wrong_instruction.as_ref()?;
    let format = result.blamed_format()?.proper_name();
    let origin =
        source.as_ref().map_or("the source".into(), |source| format!("{}:{}", source.file, source.line));
    Some(match certainty {
        Certainty::First if source.is_none() => format!(
            "The first wrong value is on line {line} of the {format}. In thread {thread} it is {value:#x}. With {right_value:#x} in its \
  place, the output is right."
        ),
        Certainty::First => format!(
            "The first wrong value is on line {line} of the {format}. In thread {thread} it is {value:#x}, where {origin} computes \
             {right_value:#x}. With that value in its place, the output is right."
        ),
        Certainty::Constant => format!(
            "Line {line} of the {format} stores the constant {value:#x}, where {origin} stores {right_value:#x} in thread {thread}."
        ),
        Certainty::Store => format!(
            "The first store of a wrong value is on line {line} of the {format}. In thread {thread} it leaves {value:#x}, where \
             {origin} leaves {right_value:#x}."
        ),
    })
}

/// The lines around the wrong instruction, which has an arrow, and then its line of the source.
pub fn wrong_instruction_excerpt(result: &JobResult) -> Option<String> {
    let wrong = result.inspection.wrong_instruction.as_ref()?;
    let listing = result.blamed_listing()?;
    let mut excerpt = String::new();
    for (number, line) in (1..).zip(listing.text.lines()) {
        if wrong.line.abs_diff(number) <= CONTEXT_LINES {
            // Writing to a string cannot fail.
            let _ = writeln!(excerpt, "{} {number:4} {line}", if number == wrong.line { "->" } else { "  " });
        }
    }
    if let Some(source) = &wrong.source {
        let _ = write!(excerpt, "\n{}:{}: {}", source.file, source.line, source.text);
    }
    Some(excerpt)
}

/// The stack of a crash, a line for each call. It is empty if there is none.
pub fn stack(result: &JobResult) -> String {
    result.inspection.stack.iter().enumerate().map(|(depth, frame)| format!("#{depth} {frame}\n")).collect()
}

/// A text that shows how the code came to be wrong.
pub struct Comparison {
    pub caption: String,
    pub text: String,
    pub is_diff: bool,
    pub file_name: &'static str,
}

/// What the pass at fault does, and how a build that passes differs. A bisection is newer than the result.
pub fn comparisons(result: &JobResult, bisection: Option<&Bisection>) -> Vec<Comparison> {
    let of_diff = |caption: String, diff: &CodeDiff, file_name| Comparison {
        caption,
        text: diff.to_string(),
        is_diff: true,
        file_name,
    };
    let mut found = Vec::new();
    let bisected = bisection.and_then(|bisection| bisection.pass.as_ref().zip(bisection.pass_code.as_ref()));
    match bisected.or(result.diagnosis.pass.as_ref().zip(result.diagnosis.pass_code.as_ref())) {
        Some((pass, PassCode::Diff(diff))) if !diff.hunks.is_empty() => {
            found.push(of_diff(format!("What the pass {pass} does"), diff, "pass.diff"));
        }
        Some((pass, PassCode::Input(code))) => found.push(Comparison {
            caption: format!("The code that the pass {pass} is given"),
            text: code.clone(),
            is_diff: false,
            file_name: "before-pass.txt",
        }),
        Some((_, PassCode::Diff(_))) | None => {}
    }
    if let Some(diff) = result
        .inspection
        .build_diff
        .as_ref()
        .or(bisection.and_then(|bisection| bisection.build_diff.as_ref()))
    {
        found.push(of_diff(
            "How the output differs from that of a build that passes".into(),
            diff,
            "builds.diff",
        ));
    }
    found
}

/// The names and the texts of the files that hold all of a fault's code.
pub fn code_files(result: &JobResult, bisection: Option<&Bisection>) -> Vec<(String, String)> {
    let mut files: Vec<_> =
        result.listings().into_iter().map(|listing| (listing.file_name(), listing.text)).collect();
    files.extend(comparisons(result, bisection).into_iter().map(|one| (one.file_name.into(), one.text)));
    if !result.inspection.stack.is_empty() {
        files.push(("stack.txt".into(), stack(result)));
    }
    files
}
