//! The files and the commands with which a tool's maintainer sees the fault, with nothing of ours.

use base64::Engine;
use generators::Rule;
use model::{Case, Finding};

use super::in_plain_names;
use crate::TypedWords;
use crate::markdown::{blocks, fenced, folded, table, text};

/// A longer test is only among the files.
const MAX_QUOTED_TEST_LINES: usize = 300;

pub(super) struct Reproducer {
    /// The shader comes first, and then the files that it includes.
    pub sources: Vec<(String, String)>,
    pub commands: Vec<String>,
    pub explorer: Option<String>,
}

/// The source, with the mark of a rule breaker spelled out. It keeps its line numbers.
pub(super) fn plain_source(case: &Case) -> String {
    let Some(rule) = case.broken_rule().and_then(Rule::named) else { return case.source.clone() };
    let mark = format!("{} {}", Case::BREACH_MARK, rule.name);
    in_plain_names(
        case,
        &case.source.replace(&mark, &format!("// This breaks the rule that {}.", rule.statement)),
    )
}

/// The program and the flags of the first command, without its files.
pub(super) fn first_command(finding: &Finding) -> Option<(String, Vec<String>)> {
    let mut words = shlex::split(finding.result.commands.first()?)?.into_iter();
    let program = words.next()?;
    let all_flags = words.take_while(|word| word != Case::SOURCE_FILE).collect();
    Some((program, finding.result.inspection.needed_flags.clone().unwrap_or(all_flags)))
}

pub(super) fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

impl Reproducer {
    pub fn of(finding: &Finding) -> Self {
        let Finding { case, result, .. } = finding;
        let source = plain_source(case);
        let mut commands = result.commands.clone();
        let first = first_command(finding);
        if result.inspection.needed_flags.is_some()
            && let Some((program, flags)) = &first
            && let Some((_, files)) = commands[0].split_once(Case::SOURCE_FILE)
        {
            commands[0] = format!("{program} {} {}{files}", joined(flags), Case::SOURCE_FILE);
        }
        // Our compiler has no command. Its output is among the files.
        commands.retain(|command| !command.starts_with("# builtin "));
        let explorer = match &first {
            Some((program, flags)) if program == "dxc" && case.includes.is_empty() => {
                Some(explorer(&source, flags))
            }
            _ => None,
        };
        let mut sources = vec![(Case::SOURCE_FILE.to_owned(), source)];
        sources.extend(case.includes.iter().map(|(name, text)| (name.clone(), text.clone())));
        Self { sources, commands, explorer }
    }

    pub fn section(&self, finding: &Finding, execution_test: Option<&str>) -> String {
        let mut parts = Vec::new();
        for (name, source) in &self.sources {
            parts.extend([format!("{}:", text(name)), fenced("hlsl", source)]);
        }
        if !self.commands.is_empty() {
            parts.push(fenced("sh", &self.commands.join("\n")));
        }
        parts.extend(self.explorer.iter().map(|link| format!("[Compiler Explorer]({link})")));
        if finding.result.needs_execution() {
            let inputs = TypedWords::of(&finding.case).inputs();
            parts.push(table(
                ["Input", "Contents"],
                inputs.into_iter().map(|line| [line.name, line.contents]),
            ));
        }
        if let Some(test) = execution_test.filter(|test| test.lines().count() <= MAX_QUOTED_TEST_LINES) {
            parts.push(folded("As a test for llvm/offload-test-suite", &fenced("text", test)));
        }
        blocks(parts)
    }
}

/// The link holds the whole shader, so making it sends nothing. Compiler Explorer has DXC, and one file.
fn explorer(source: &str, flags: &[String]) -> String {
    let state = serde_json::json!({ "sessions": [{
        "id": 1, "language": "hlsl", "source": source, "compilers": [{ "id": "dxc_trunk", "options": joined(flags) }],
    }] });
    format!(
        "https://godbolt.org/clientstate/{}",
        base64::engine::general_purpose::URL_SAFE.encode(state.to_string())
    )
}
