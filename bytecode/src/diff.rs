//! Compares two listings of one shader.
//!
//! LLVM and SPIR-V number their values in order, so one new instruction renumbers all that follow. Lines are therefore
//! compared by what their operands are, and not by their numbers.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices, group_diff_ops};

const CONTEXT_LINES: usize = 3;

/// A numbered value, label, piece of metadata or group of attributes.
static NUMBERED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(%|!|#|<label>:)\d+\b").ok());

/// The hunks of a unified diff. It is empty if the code is the same.
pub fn diff(before: &str, after: &str) -> String {
    let (before, after) = (code_lines(before), code_lines(after));
    let mut ops = capture_diff_slices(Algorithm::Patience, &keys(&before), &keys(&after));
    // An operand may have given way to another of the same kind.
    if ops.iter().all(|op| matches!(op, DiffOp::Equal { .. })) {
        ops = capture_diff_slices(Algorithm::Patience, &before, &after);
    }
    let mut text = String::new();
    for hunk in group_diff_ops(ops, CONTEXT_LINES) {
        // Writing to a string cannot fail.
        let _ = writeln!(text, "{}", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&before, &after)) {
            let line = match (change.tag(), change.new_index()) {
                (ChangeTag::Equal, Some(index)) => after[index],
                _ => change.value(),
            };
            let _ = writeln!(text, "{}{line}", change.tag());
        }
    }
    text
}

/// Comments and metadata hold hashes and versions, which differ between any two builds.
fn code_lines(listing: &str) -> Vec<&str> {
    let is_code = |line: &&str| {
        let is_remark =
            line.starts_with([';', '!']) || line.starts_with("//") || line.starts_with("attributes #");
        !line.trim().is_empty() && (!is_remark || line.starts_with("; <label>"))
    };
    listing.lines().map(str::trim_end).filter(is_code).collect()
}

/// Each line, with every numbered operand replaced by the line that defines it.
fn keys(lines: &[&str]) -> Vec<String> {
    let Some(numbered) = &*NUMBERED else { return lines.iter().map(|&line| line.into()).collect() };
    let statement = |line: &str| -> String {
        // A label's comment lists the blocks before it, and is padded to a column.
        line.split("; preds").next().unwrap_or(line).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let mut definitions = HashMap::new();
    for line in lines {
        if let Some((name, definition)) = line.trim().split_once(" = ") {
            definitions.insert(name, numbered.replace_all(&statement(definition), "$1").into_owned());
        }
    }
    let defined = |found: &Captures<'_>| match definitions.get(&found[0]) {
        Some(definition) => format!("({definition})"),
        None => found[1].to_owned(),
    };
    lines.iter().map(|line| numbered.replace_all(&statement(line), defined).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "; hash 1\n  %1 = load a\n  %2 = load b\n  %3 = add %1, %2\n  store %3\n";

    fn changes(after: &str) -> Vec<String> {
        diff(BEFORE, after).lines().filter(|line| line.starts_with(['+', '-'])).map(String::from).collect()
    }

    #[test]
    fn new_numbers_and_comments_are_no_change() {
        assert_eq!(diff(BEFORE, &BEFORE.replace("hash 1", "hash 2")), "");
        let longer = "  %1 = load c\n  %2 = load a\n  %3 = load b\n  %4 = add %2, %3\n  store %4\n";
        assert_eq!(changes(longer), ["+  %1 = load c"]);
    }

    #[test]
    fn another_operand_is_a_change() {
        assert_eq!(
            changes(&BEFORE.replace("%1, %2", "%1, %1")),
            ["-  %3 = add %1, %2", "+  %3 = add %1, %1"]
        );
    }
}
