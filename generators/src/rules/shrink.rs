//! Makes a rule breaker smaller. No reducer's pass can, since our front end refuses it.
//!
//! The line with the breach stays as it is, and so does all that leads from it to the store: a compiler need not refuse
//! dead code.

use model::Case;

use super::{ENTRY, HOST_MARK, Rule};

const LOAD_OF_N: &str = "  uint n = breachOutput.Load(16);\n";

/// The cases that are one step smaller, the boldest first. `None` unless `case` is one of our rule breakers.
pub fn smaller_breakers(case: &Case) -> Option<Vec<Case>> {
    let rule = Rule::named(case.broken_rule()?)?;
    let mended = rule.mend(case)?;
    if let Some(source) = breach_alone(&case.source) {
        return Some(vec![Case { source, ..case.clone() }]);
    }

    // Where our front end cannot say whether a case is valid, only those edits are made that cannot spoil it.
    let was_valid = is_valid(&mended);
    let mut sources = vec![case.source.replacen("float4 r = 0;\n  r = ", "float4 r = ", 1)];
    if was_valid {
        sources.push(case.source.replacen(LOAD_OF_N, "", 1).replacen("n * 16u", "0", 1));
    }
    for line in case.source.split_inclusive('\n') {
        let is_declaration = !line.starts_with([' ', '}', '/']) && line.trim_end().ends_with(';');
        let is_comment = line.starts_with("//") && !line.starts_with(Case::BREACH_MARK);
        if is_comment || (is_declaration && (was_valid || declares_unused_resource(line, &case.source))) {
            sources.push(case.source.replacen(line, "", 1));
        }
    }
    let mut smaller: Vec<Case> = sources.into_iter().map(|source| Case { source, ..case.clone() }).collect();
    for option in &case.flags.options {
        smaller.push(Case { flags: case.flags.without(|other| other == option), ..case.clone() });
    }
    // The case must have no second mistake, for which a compiler could be right to refuse it once it knows the rule.
    let keeps_only_the_breach =
        |candidate: &Case| rule.mend(candidate).is_some_and(|mended| !was_valid || is_valid(&mended));
    smaller.retain(|candidate| candidate != case && keeps_only_the_breach(candidate));
    Some(smaller)
}

fn declares_unused_resource(line: &str, source: &str) -> bool {
    let name = line.split_once(" : register(").and_then(|(start, _)| start.rsplit(' ').next());
    name.is_some_and(|name| !name.contains('[') && source.matches(name).count() == 1)
}

fn is_valid(case: &Case) -> bool {
    hlsl::Unit::of(case).is_ok_and(|unit| unit.check().is_ok())
}

/// Drops the valid program around the breach, whose function becomes the entry point.
fn breach_alone(source: &str) -> Option<String> {
    let (breach, host) = source.split_once(HOST_MARK)?;
    let before_entry: Vec<&str> = host.split_once(ENTRY)?.0.lines().collect();
    let attributes = before_entry.rsplit(|line| !line.starts_with('[')).next()?.join("\n");
    Some(breach.replacen("void breach(", &format!("{attributes}\n{ENTRY}"), 1))
}
