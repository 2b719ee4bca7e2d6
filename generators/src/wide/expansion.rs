//! Turns a rule of the grammar into text.

use std::collections::HashMap;

use hlsl::syntax::Block;
use model::RegisterClass;

use super::additions::Hoisted;
use super::grammar::{Alternative, RULES, alternatives, split_outside};
use crate::state::Generator;

/// A snippet that comes to a choice without an alternative is begun anew, up to this many times in all.
const ATTEMPTS: u32 = 4;

pub(super) enum Stop {
    /// No alternative of some choice applies here.
    DoesNotApply,
    /// The grammar is wrong.
    Mistake(String),
}

/// One snippet on its way.
pub(super) struct Expansion<'g, 'a, 'bytes> {
    pub generator: &'g mut Generator<'a, 'bytes>,
    /// What `$let` has set. All rules of the snippet share them.
    pub variables: HashMap<String, String>,
    /// The rules that are being expanded, outermost first.
    pub open_rules: Vec<&'static str>,
    /// Whether the text will stand where the variables of `main` are out of scope.
    pub is_hoisted: bool,
    pub hoisted: Hoisted,
    /// What follows each `@name` of the current production.
    suffix: String,
}

impl Generator<'_, '_> {
    /// Files a snippet of `rule`, and gives the empty block that keeps its place.
    pub(super) fn snippet_of(&mut self, rule: &str) -> Option<Block> {
        for _ in 0..ATTEMPTS {
            let keys = self.additions.keys.clone();
            let variables = HashMap::from([("Threads".into(), self.dispatch.threads().to_string())]);
            let mut expansion = Expansion {
                generator: self,
                variables,
                open_rules: Vec::new(),
                is_hoisted: false,
                hoisted: Hoisted::default(),
                suffix: String::new(),
            };
            let (text, hoisted) = (expansion.rule(rule), expansion.hoisted);
            match text {
                Ok(text) => return Some(vec![self.additions.file(text, hoisted)]),
                Err(Stop::DoesNotApply) => self.additions.keys = keys,
                Err(Stop::Mistake(mistake)) => {
                    self.additions.mistake = Some(format!("in `{rule}`: {mistake}"))
                }
            }
        }
        None
    }
}

/// The part of `text` up to the `closer` of a bracket that was opened before it, and the rest.
fn bracketed(text: &str, closer: char) -> Result<(&str, &str), Stop> {
    split_outside(text, closer).ok_or_else(|| Stop::Mistake(format!("`{text}` lacks its `{closer}`")))
}

impl Expansion<'_, '_, '_> {
    fn rule(&mut self, name: &str) -> Result<String, Stop> {
        let Some((&name, productions)) = RULES.get_key_value(name) else {
            return Err(Stop::Mistake(format!("`${name}` is neither a rule nor a variable that is set")));
        };
        let own_suffix = self.generator.fresh_name("_");
        let outer_suffix = std::mem::replace(&mut self.suffix, own_suffix);
        self.open_rules.push(name);
        self.hoisted.rules.push(name);
        let text = self.choose(productions.iter().map(String::as_str));
        self.open_rules.pop();
        self.suffix = outer_suffix;
        text
    }

    fn choose<'t>(&mut self, texts: impl IntoIterator<Item = &'t str>) -> Result<String, Stop> {
        let alternatives: Vec<Alternative<'_>> = texts.into_iter().map(Alternative::read).collect();
        let mut weights = Vec::new();
        for alternative in &alternatives {
            let mut applies = true;
            for condition in &alternative.conditions {
                applies = applies && self.holds(condition)?;
            }
            weights.push(if applies { alternative.weight } else { 0 });
        }
        let chosen = &alternatives[self.generator.entropy.weighted(&weights).ok_or(Stop::DoesNotApply)?];
        for key in chosen.conditions.iter().filter_map(|condition| condition.strip_prefix("once=")) {
            self.generator.additions.keys.insert(key.into());
        }
        self.expand(chosen.text)
    }

    pub(super) fn expand(&mut self, mut text: &str) -> Result<String, Stop> {
        let mut written = String::new();
        while let Some(at) = text.find(['$', '@']) {
            written.push_str(&text[..at]);
            let after = &text[at + 1..];
            if text[at..].starts_with('@') {
                let end = after.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(after.len());
                written.push_str(&after[..end]);
                written.push_str(&self.suffix);
                text = &after[end..];
            } else {
                let (part, rest) = self.after_dollar(after)?;
                written.push_str(&part);
                text = rest;
            }
        }
        Ok(written + text)
    }

    /// What the start of `text` stands for, and the rest of `text`.
    fn after_dollar<'t>(&mut self, text: &'t str) -> Result<(String, &'t str), Stop> {
        if let Some(inside) = text.strip_prefix('(') {
            let (choice, rest) = bracketed(inside, ')')?;
            return Ok((self.choose(alternatives(choice))?, rest));
        }
        if let Some(inside) = text.strip_prefix('<') {
            let (ty, rest) = bracketed(inside, '>')?;
            let ty = self.expand(ty)?;
            return Ok((self.value(&ty)?, rest));
        }
        let (name, rest) = match text.strip_prefix('{') {
            Some(inside) => bracketed(inside, '}')?,
            None => {
                // Only a rule's name, which is in lower case, can have a hyphen.
                let is_rule = text.starts_with(|c: char| c.is_ascii_lowercase());
                let is_part = |c: char| c.is_ascii_alphanumeric() || (is_rule && c == '-');
                text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()))
            }
        };
        if let Some(value) = self.variables.get(name) {
            return Ok((value.clone(), rest));
        }
        match rest.strip_prefix('(') {
            Some(inside) if !RULES.contains_key(name) => {
                let (arguments, rest) = bracketed(inside, ')')?;
                Ok((self.directive(name, arguments)?, rest))
            }
            _ => Ok((self.rule(name)?, rest)),
        }
    }

    fn hoist(&mut self, text: &str) -> Result<String, Stop> {
        let was_hoisted = std::mem::replace(&mut self.is_hoisted, true);
        let written = self.expand(text);
        self.is_hoisted = was_hoisted;
        written
    }

    fn two_arguments(&mut self, arguments: &str) -> Result<(String, String), Stop> {
        let (first, second) = bracketed(arguments, ',')?;
        Ok((self.expand(first)?.trim().into(), self.expand(second)?.trim().into()))
    }

    fn directive(&mut self, name: &str, arguments: &str) -> Result<String, Stop> {
        let list: fn(&mut Hoisted) -> &mut Vec<String> = match name {
            "global" => |hoisted| &mut hoisted.globals,
            "parameter" => |hoisted| &mut hoisted.parameters,
            "attribute" => |hoisted| &mut hoisted.attributes,
            "first" => |hoisted| &mut hoisted.first_statements,
            "returns" => |hoisted| &mut hoisted.results,
            "flag" => |hoisted| &mut hoisted.flags,
            _ => return self.inline_directive(name, arguments),
        };
        let text = self.hoist(arguments)?;
        list(&mut self.hoisted).push(text);
        Ok(String::new())
    }

    fn inline_directive(&mut self, name: &str, arguments: &str) -> Result<String, Stop> {
        let mistake = || Stop::Mistake(format!("`${name}({arguments})` is no directive"));
        match name {
            "let" => {
                let (variable, value) = self.two_arguments(arguments)?;
                self.variables.insert(variable, value);
                Ok(String::new())
            }
            "out" => self.two_arguments(arguments).and_then(|(ty, value)| self.output(&ty, &value)),
            "fill" => self.two_arguments(arguments).and_then(|(ty, place)| self.fill(&ty, &place)),
            "sum" => self.two_arguments(arguments).and_then(|(ty, value)| self.sum(&ty, &value)),
            "number" => {
                let (low, high) = self.two_arguments(arguments)?;
                let (low, high) = low.parse().ok().zip(high.parse().ok()).ok_or_else(mistake)?;
                Ok(self.generator.entropy.signed(low..=high).to_string())
            }
            "register" => {
                let letter = self.expand(arguments)?;
                let is_named = |class: &RegisterClass| class.letter().to_string() == letter;
                let class = RegisterClass::ALL.into_iter().find(is_named).ok_or_else(mistake)?;
                Ok(self.generator.resources.free_register(class).ok_or(Stop::DoesNotApply)?.to_string())
            }
            "semantic" => {
                // A number at the end would be taken for an index, which the rows of an array count up from.
                let number = self.generator.fresh_name("");
                Ok(number.bytes().map(|digit| char::from(digit - b'0' + b'A')).collect::<String>() + "_DATA")
            }
            "next" => {
                let counter = self.generator.additions.counters.entry(arguments.into()).or_default();
                *counter += 1;
                Ok((*counter - 1).to_string())
            }
            "data" => Ok(self.data_type(arguments == "stored")),
            "scene" => Ok(self.generator.resources.global(crate::resources::Name::Scene).to_string()),
            _ => Err(mistake()),
        }
    }
}
