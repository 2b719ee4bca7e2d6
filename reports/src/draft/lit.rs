//! A finding as a test for DXC's own suite, which lit runs and FileCheck judges. It fails for as long as the fault is there.

use std::sync::LazyLock;

use model::{Certainty, Finding, Format, Outcome, Stage};
use regex::Regex;

use super::observed::VALIDATOR_MARK;
use super::reproducer::{first_command, joined, plain_source};

/// More checks would tie the test to one way of writing the right code.
const MAX_CHECKS: usize = 2;
const ANY_NAME: &str = "%[^ ,)]+";

/// The name of a value. Types in DXIL and named things in SPIR-V are told from those by `is_stable`.
static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"%[\w.]+").ok());

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoLitTest {
    #[error("the fault is not DXC's, or DXC is not the first stage")]
    NotDxc,
    #[error("the shader includes other files: reduce it first")]
    Includes,
    #[error("FileCheck cannot see a difference between two runs")]
    NeedsTwoRuns,
    #[error("no installed version passes, and no line of the output is wrong by its text alone")]
    NothingToCheck,
}

/// `passing` is the output of a version that does not have the fault, as text.
pub fn lit_test(finding: &Finding, passing: Option<&str>) -> Result<String, NoLitTest> {
    let Finding { case, result, .. } = finding;
    let (_, flags) = first_command(finding).ok_or(NoLitTest::NotDxc)?;
    let format =
        result.blamed_format().filter(|_| finding.stage == Stage::Dxc && result.blamed_step() == Some(0));
    let format = format.ok_or(NoLitTest::NotDxc)?;
    if !case.includes.is_empty() {
        return Err(NoLitTest::Includes);
    }
    let must_be_refused = case.broken_rule().is_some() || case.terms.must_refuse;
    let checks = match result.outcome {
        Outcome::Nondeterministic => return Err(NoLitTest::NeedsTwoRuns),
        // A crash that DXC catches, and invalid SPIR-V, are reported as errors too.
        _ if must_be_refused => {
            ["CHECK-NOT: {{Internal [Cc]ompiler|cast<|is invalid|failed to}}", "CHECK: error:"]
                .into_iter()
                .chain(["CHECK-NOT: {{Internal [Cc]ompiler|cast<|is invalid|failed to}}"])
                .map(String::from)
                .collect()
        }
        Outcome::WrongCode | Outcome::Differs => checks_of_code(finding, format, passing)?,
        // DXC has reported success, so only the text of its output shows the fault.
        Outcome::InvalidOutput if !result.detail.contains("error: ") => {
            checks_of_code(finding, format, passing)?
        }
        _ if format == Format::Spirv => vec!["CHECK: OpMemoryModel".into()],
        _ => vec!["CHECK: !dx.version".into()],
    };

    let command = format!("%dxc {} %s", joined(&flags).replace('%', "%%"));
    let command = if must_be_refused { format!("not {command} 2>&1") } else { command };
    let summary = finding.catalogue.as_ref().map_or(&finding.title, |note| &note.what);
    let mut test = format!(
        "// RUN: {command} | FileCheck %s\n\n// {}.\n\n",
        without_directives(&summary.replace(['\n', '\r'], " "))
    );
    for check in checks {
        test += &format!("// {check}\n");
    }
    Ok(format!("{test}\n{}", without_directives(&plain_source(case))))
}

/// lit and FileCheck find their directives anywhere in a file, also in a user's own comments.
fn without_directives(text: &str) -> String {
    let mut text = text.to_owned();
    for directive in ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "CHECK:", "CHECK-"] {
        text = text.replace(directive, &directive.to_lowercase());
    }
    text
}

fn checks_of_code(
    finding: &Finding,
    format: Format,
    passing: Option<&str>,
) -> Result<Vec<String>, NoLitTest> {
    let result = &finding.result;
    let wrong = result.blamed_listing().ok_or(NoLitTest::NothingToCheck)?.text;
    let named = result.inspection.wrong_instruction.as_ref();
    let offending = result.detail.split_once(VALIDATOR_MARK).and_then(|(_, message)| message.lines().nth(1));
    let suspect =
        named.map(|named| named.text.as_str()).or(offending).and_then(|line| Pattern::of(line, format));

    let Some(passing) = passing else {
        // Right code would also store some computed value, and would have the same decorations.
        let is_telling = match named {
            Some(named) => named.certainty != Certainty::Store,
            None => offending.is_some_and(|line| !line.contains("OpDecorate")),
        };
        if let Some(pattern) = suspect.filter(|pattern| is_telling && pattern.occurs_in(&wrong)) {
            let remark = "No version has the fix yet, so this forbids the wrong instruction. The fix can check for the right one.";
            return Ok(vec![remark.into(), format!("CHECK-NOT: {pattern}")]);
        }
        let store = if format == Format::Spirv { "OpStore" } else { "Store" };
        let writes_nothing = result.outcome == Outcome::WrongCode
            && !wrong.contains(store)
            && !wrong.to_lowercase().contains("atomic");
        return if writes_nothing {
            Ok(vec![format!("CHECK: {store}")])
        } else {
            Err(NoLitTest::NothingToCheck)
        };
    };

    let only_in = |one: &str, other: &str| -> Vec<Pattern> {
        let patterns = code_lines(one, format).filter_map(|line| Pattern::of(line, format));
        patterns
            .filter(|pattern| pattern.occurs_in(one) && !pattern.occurs_in(other))
            .take(MAX_CHECKS)
            .collect()
    };
    if let Some(pattern) = suspect.filter(|pattern| pattern.occurs_in(&wrong) && !pattern.occurs_in(passing))
    {
        return Ok(vec![format!("CHECK-NOT: {pattern}")]);
    }
    let wanted = only_in(passing, &wrong);
    if let Some(pattern) = wanted.first() {
        return Ok(vec![format!("CHECK: {pattern}")]);
    }
    let unwanted: Vec<String> =
        only_in(&wrong, passing).iter().map(|pattern| format!("CHECK-NOT: {pattern}")).collect();
    if unwanted.is_empty() { Err(NoLitTest::NothingToCheck) } else { Ok(unwanted) }
}

/// The instructions of the functions, and then the decorations that say how memory is laid out. Handles and bindings change
/// with the version and the flags, and say nothing of a fault.
fn code_lines(listing: &str, format: Format) -> impl Iterator<Item = &str> {
    let start = if format == Format::Spirv { " = OpFunction " } else { "define " };
    let code =
        listing.lines().skip_while(move |line| !line.contains(start)).filter(|line| line.starts_with("  "));
    let layout =
        listing.lines().filter(|line| line.contains("OpMemberDecorate") || line.contains("ArrayStride"));
    code.filter(|line| !line.contains("Handle(") && !line.contains("OpLabel")).chain(layout)
}

/// A line of code with any names for its values.
struct Pattern {
    /// The text between the names.
    pieces: Vec<String>,
}

fn is_stable(name: &str, format: Format) -> bool {
    if format == Format::Spirv {
        !name[1..].starts_with(|c: char| c.is_ascii_digit())
    } else {
        ["%dx.", "%struct.", "%class.", "%hostlayout."].iter().any(|ty| name.starts_with(ty))
    }
}

impl Pattern {
    fn of(line: &str, format: Format) -> Option<Self> {
        let code =
            line.split(" ;").next()?.split(", !").next()?.split(", align").next()?.split(" #").next()?.trim();
        let operation = code.split_once(" = ").map_or(code, |(_, operation)| operation);
        if operation.is_empty() || operation.contains("{{") || operation.contains("[[") {
            return None;
        }
        let mut pieces = Vec::new();
        let mut start = 0;
        for name in NAME.as_ref()?.find_iter(operation).filter(|name| !is_stable(name.as_str(), format)) {
            pieces.push(operation[start..name.start()].into());
            start = name.end();
        }
        pieces.push(operation[start..].into());
        Some(Self { pieces })
    }

    fn occurs_in(&self, listing: &str) -> bool {
        let pieces: Vec<String> = self.pieces.iter().map(|piece| regex::escape(piece)).collect();
        Regex::new(&pieces.join(ANY_NAME))
            .is_ok_and(|pattern| listing.lines().any(|line| pattern.is_match(line)))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.pieces.join(&format!("{{{{{ANY_NAME}}}}}")))
    }
}
