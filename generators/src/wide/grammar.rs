//! The rules of the grammar's files, and the brackets of their text.

use std::collections::HashMap;
use std::sync::LazyLock;

const FILES: [&str; 11] = [
    include_str!("../../grammar/common.txt"),
    include_str!("../../grammar/frames.txt"),
    include_str!("../../grammar/stages.txt"),
    include_str!("../../grammar/floats.txt"),
    include_str!("../../grammar/textures.txt"),
    include_str!("../../grammar/buffers.txt"),
    include_str!("../../grammar/language.txt"),
    include_str!("../../grammar/idioms.txt"),
    include_str!("../../grammar/rays.txt"),
    include_str!("../../grammar/vulkan.txt"),
    include_str!("../../grammar/direct3d.txt"),
];

/// Each rule's productions.
pub(super) static RULES: LazyLock<HashMap<&'static str, Vec<String>>> = LazyLock::new(|| {
    let mut rules: HashMap<&str, Vec<String>> = HashMap::new();
    let mut name = "";
    for line in FILES.iter().flat_map(|file| file.lines()) {
        let text = line.trim();
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        if let Some(heading) = line.strip_suffix(':').filter(|_| !line.starts_with(' ')) {
            name = heading;
        } else if let Some(production) = text.strip_prefix("- ") {
            rules.entry(name).or_default().push(production.into());
        } else if let Some(production) = rules.get_mut(name).and_then(|productions| productions.last_mut()) {
            production.push(' ');
            production.push_str(text);
        }
    }
    rules
});

/// A production of a rule, or an alternative of a choice.
pub(super) struct Alternative<'a> {
    pub weight: u32,
    pub conditions: Vec<&'a str>,
    pub text: &'a str,
}

impl<'a> Alternative<'a> {
    /// It may start with a weight, as in `3*`, and then with conditions, as in `?6.6 ?!pixel`.
    pub fn read(text: &'a str) -> Self {
        let mut alternative = Self { weight: 1, conditions: Vec::new(), text: text.trim() };
        loop {
            let (word, rest) = alternative.text.split_once(' ').unwrap_or((alternative.text, ""));
            if let Some(Ok(weight)) = word.strip_suffix('*').map(str::parse) {
                alternative.weight = weight;
            } else if let Some(condition) = word.strip_prefix('?').filter(|condition| !condition.is_empty()) {
                alternative.conditions.push(condition);
            } else {
                return alternative;
            }
            alternative.text = rest.trim_start();
        }
    }
}

/// Splits `text` at the first `separator` that is outside all parentheses.
pub(super) fn split_outside(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            _ if character == separator && depth == 0 => return Some((&text[..at], &text[at + 1..])),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The alternatives in what stands between the parentheses of a choice.
pub(super) fn alternatives(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some((first, rest)) = split_outside(text, '|') {
        found.push(first);
        text = rest;
    }
    found.push(text);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alternative_has_its_weight_and_conditions_before_its_text() {
        let parts = alternatives("3* ?6.6 ?!pixel a ? (b | c) : d | ");
        let [first, second] = [parts[0], parts[1]].map(Alternative::read);
        assert_eq!(
            (first.weight, first.conditions, first.text),
            (3, vec!["6.6", "!pixel"], "a ? (b | c) : d")
        );
        assert_eq!((second.weight, second.text, parts.len()), (1, "", 2));
    }

    #[test]
    fn each_production_closes_its_parentheses_and_each_rule_is_used() {
        let all: Vec<&String> = RULES.values().flatten().collect();
        for production in &all {
            assert_eq!(production.matches('(').count(), production.matches(')').count(), "{production}");
        }
        let sets = crate::Feature::WIDE.map(|set| set.to_string());
        for name in RULES.keys().filter(|&&name| !["flags", "frame"].contains(&name)) {
            let is_used = all.iter().any(|production| production.contains(&format!("${name}")));
            assert!(is_used || sets.iter().any(|set| set == name), "{name}");
        }
    }
}
