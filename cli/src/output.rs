//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use model::{Bisection, Coverage, JobResult, printable};
use reports::WrongWord;

/// A longer output of a stage is not shown.
const MAX_SHOWN_LINES: usize = 80;
const MAX_SHOWN_FRAMES: usize = 12;
const MAX_SHOWN_SHORTFALLS: usize = 10;

/// The first error in writing to standard output.
static WRITE_ERROR: OnceLock<std::io::Error> = OnceLock::new();

pub fn say(line: impl Display) {
    remember(writeln!(std::io::stdout(), "{}", printable(&line.to_string())));
}

/// If standard error cannot be written to, there is nowhere left to say so.
pub fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&line.to_string()));
}

pub fn json(value: &impl serde::Serialize) {
    remember(serde_json::to_writer_pretty(std::io::stdout(), value).map_err(Into::into));
    say("");
}

fn remember(written: std::io::Result<()>) {
    // A closed pipe is no error: `| head` has seen enough.
    if let Err(error) = written
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        WRITE_ERROR.get_or_init(|| error);
    }
}

/// Why some of the results were lost, if any were.
pub fn write_error() -> Option<&'static std::io::Error> {
    WRITE_ERROR.get()
}

/// Adds the keys that say what a run checked.
pub fn add_coverage(object: &mut serde_json::Value, coverage: Coverage, shortfalls: &[String]) {
    object["compared"] = coverage.compared.into();
    object["only_compiled"] = coverage.only_compiled.into();
    object["not_run"] = coverage.not_run.into();
    object["failed_early"] = coverage.failed_early.into();
    object["incomplete"] = shortfalls.into();
}

pub fn note_shortfalls(shortfalls: &[String]) {
    for shortfall in shortfalls.iter().take(MAX_SHOWN_SHORTFALLS) {
        note(format!("incomplete: {shortfall}"));
    }
    if shortfalls.len() > MAX_SHOWN_SHORTFALLS {
        note(format!("incomplete: and {} more, which --json lists", shortfalls.len() - MAX_SHOWN_SHORTFALLS));
    }
}

/// Prints left-aligned columns.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<[String; N]> = [header.map(String::from)].into_iter().chain(rows).collect();
    let mut widths = [0; N];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    for row in rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        say(line.trim_end());
    }
}

pub fn indented(text: &str) {
    for line in text.lines() {
        say(format!("  {line}").trim_end());
    }
}

/// Prints the diagnostics or the wrong values, the evidence for the blame, and where in the code the fault shows.
pub fn explanation(result: &JobResult, wrong_words: &[WrongWord]) {
    indented(&result.detail);
    for word in wrong_words {
        let place = format!("{}[{}]", word.buffer, word.position);
        indented(&format!("  {place}: expected {} {}, got {}", word.ty, word.expected, word.actual));
    }
    for line in &result.evidence {
        indented(line);
    }
    if !result.outcome.is_fault() {
        return;
    }
    let stack = reports::stack(result);
    quoted(&stack.split_inclusive('\n').take(MAX_SHOWN_FRAMES).collect::<String>());
    if let Some(sentence) = reports::wrong_instruction_sentence(result) {
        indented(&sentence);
        quoted(&reports::wrong_instruction_excerpt(result).unwrap_or_default());
    }
    for (number, step) in (1..).zip(&result.steps) {
        indented(&format!("{number}. {} to {}: {}", step.tool, step.format, step.verdict));
    }
    if let Some(step) = result.steps.iter().rfind(|step| step.format.is_text() && !step.text.is_empty())
        && step.text.lines().count() <= MAX_SHOWN_LINES
    {
        indented(&format!("What {} wrote:", step.stage));
        quoted(&step.text);
    }
    if !result.listings().is_empty() {
        indented("`--keep DIR` writes each stage's output.");
    }
}

/// Prints code, set off from the sentences around it.
pub fn quoted(code: &str) {
    for line in code.lines() {
        indented(&format!("  | {line}"));
    }
}

/// Prints what the pass at fault does, and how a build that passes differs. A long text is only named.
pub fn comparisons(result: &JobResult, bisection: Option<&Bisection>) {
    for comparison in reports::comparisons(result, bisection) {
        if comparison.is_diff && comparison.text.lines().count() <= MAX_SHOWN_LINES {
            say(format!("\n{}:", comparison.caption));
            quoted(&comparison.text);
        } else {
            say(format!("\n{}: `--keep DIR` writes it, as {}.", comparison.caption, comparison.file_name));
        }
    }
}

/// Writes a fault's code as text: each stage's output, the diffs and the stack.
pub fn keep_code(folder: &Path, result: &JobResult, bisection: Option<&Bisection>) -> std::io::Result<()> {
    for (name, text) in reports::code_files(result, bisection) {
        write_file(&folder.join(name), text.as_bytes())?;
    }
    Ok(())
}

/// Also makes the file's folder.
pub fn write_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        fs_err::create_dir_all(folder)?;
    }
    fs_err::write(path, bytes)
}
