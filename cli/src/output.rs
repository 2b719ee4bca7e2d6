//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::Write;

use model::{Finding, JobResult};

/// A closed pipe is no error: `| head` has seen enough.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", printable(line));
}

pub fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

/// Diagnostics quote users' shaders, which must not get to steer the terminal.
fn printable(line: impl Display) -> String {
    line.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

pub fn json(value: &impl serde::Serialize) {
    let _ = serde_json::to_writer_pretty(std::io::stdout(), value);
    say("");
}

/// Left-aligned columns. The first row is the header.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<[String; N]> = [header.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in rows {
        say(row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end());
    }
}

pub fn indented(text: &str) {
    text.lines().for_each(|line| say(format!("  {line}").trim_end()));
}

/// The diagnostics or the wrong values, and the evidence for the blame.
pub fn explanation(result: &JobResult) {
    indented(&result.detail);
    for word in reports::wrong_words(result) {
        indented(&format!(
            "  {}[{}]: expected {:#x}, got {:#x}",
            word.buffer, word.position, word.expected, word.actual
        ));
    }
    result.evidence.iter().for_each(|line| indented(line));
}

pub fn findings_table(findings: &[Finding]) {
    let row = |finding: &Finding| {
        let lines =
            format!("{}{}", finding.case.source.lines().count(), if finding.reduced { "" } else { "*" });
        let Finding { id, outcome, pipeline, count, title, .. } = finding;
        [
            id.to_string(),
            outcome.to_string(),
            pipeline.to_string(),
            reports::blame(&finding.result),
            count.to_string(),
            lines,
            title.clone(),
        ]
    };
    table(["id", "outcome", "pipeline", "stage", "count", "lines", "title"], findings.iter().map(row));
    if findings.iter().any(|finding| !finding.reduced) {
        say("* not fully reduced: `hlslsmith reduce ID` goes on from there");
    }
}
