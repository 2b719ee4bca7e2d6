//! Programs that break one documented rule, and must be refused.
//!
//! The breach stands in a function of its own, which the entry point calls first. Its result is stored, since
//! DXIL's rules are checked only after dead code is gone.

mod shrink;
mod table;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use model::{Case, Flags, Format, Language};

use crate::entropy::Entropy;
pub use shrink::smaller_breakers;
pub use table::RULES;

const HOST_MARK: &str = "// The rest is valid.\n";
const ENTRY: &str = "void main(";

pub struct Rule {
    pub name: &'static str,
    pub statement: &'static str,
    /// Where it is written down.
    pub source: &'static str,
    /// The shader models in which it holds.
    pub models: RangeInclusive<(u8, u8)>,
    /// Whether it holds only for DXIL and DXBC. Vulkan leaves such limits to each device.
    pub direct3d_only: bool,
    /// The one language version in which it holds, if not in all.
    pub language: Option<Language>,
    /// In these three, `$` stands for one of `broken`. The code reads the `uint n` and sets the `float4 r`.
    declarations: &'static str,
    code: &'static [&'static str],
    /// In place of the entry point's own, unless empty.
    attributes: &'static str,
    broken: &'static [&'static str],
    /// With this for `$`, no rule is broken.
    mended: &'static str,
    /// What compilers say when they refuse a breach, in lower case.
    phrases: &'static [&'static str],
}

impl Rule {
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    fn holds_in_language(&self, flags: &Flags) -> bool {
        let is_spoken = self.language.is_none_or(|language| flags.stated_language() == Some(language));
        flags.profile.is_compute()
            && self.models.contains(&(flags.profile.major, flags.profile.minor))
            && is_spoken
    }

    /// Whether a compiler to `target` must refuse a breach.
    pub fn holds(&self, flags: &Flags, target: Format) -> bool {
        self.holds_in_language(flags)
            && (matches!(target, Format::Dxil | Format::Dxbc)
                || (target == Format::Spirv && !self.direct3d_only))
    }

    /// Each form of the breach in `host`, and beside it the same with the breach mended.
    pub fn forms(&self, host: &Case) -> Vec<[Case; 2]> {
        let pair = |code, broken| {
            Some([self.put_into(host, code, broken)?, self.put_into(host, code, self.mended)?])
        };
        self.code
            .iter()
            .flat_map(|code| self.broken.iter().filter_map(move |broken| pair(code, broken)))
            .collect()
    }

    /// The same program with its breach of this rule mended, and without the mark that names the rule.
    ///
    /// It goes by the text alone, so it also serves a case from a file or a database. It gives `None` if the
    /// mark names another rule, or if the breach is in none of the rule's forms. The result is meant to be
    /// compiled and not to be run: nothing keeps its indices in range.
    pub fn mend(&self, breaker: &Case) -> Option<Case> {
        if breaker.broken_rule() != Some(self.name) {
            return None;
        }
        let unmarked: String = breaker
            .source
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(Case::BREACH_MARK))
            .collect();
        for template in self.lines_with_a_gap() {
            for filling in self.broken {
                let breach = template.replace('$', filling);
                if unmarked.contains(&breach) {
                    let mut mended = breaker.clone();
                    mended.source = unmarked.replacen(&breach, &template.replace('$', self.mended), 1);
                    mended.terms.must_refuse = false;
                    return Some(mended);
                }
            }
        }
        None
    }

    /// Whether `message`, one line of a compiler's errors, is about this rule.
    pub fn is_named_in(&self, message: &str) -> bool {
        let message = message.to_lowercase();
        self.phrases.iter().any(|phrase| message.contains(phrase))
    }

    /// The lines in which `$` stands for the breach. Each form has exactly one of them.
    fn lines_with_a_gap(&self) -> impl Iterator<Item = &'static str> {
        let texts = [self.declarations, self.attributes].into_iter().chain(self.code.iter().copied());
        texts.flat_map(str::lines).map(str::trim).filter(|line| line.contains('$'))
    }

    fn put_into(&self, host: &Case, code: &str, filling: &str) -> Option<Case> {
        let (before, entry) =
            host.source.split_once("[numthreads(").filter(|_| self.holds_in_language(&host.flags))?;
        let (threads, (signature, body)) =
            entry.split_once(ENTRY).and_then(|(threads, rest)| Some((threads, rest.split_once("{\n")?)))?;
        let mark = if filling == self.mended {
            String::new()
        } else {
            format!("{} {}\n", Case::BREACH_MARK, self.name)
        };
        let declarations: String = self.declarations.lines().flat_map(|line| [line, "\n"]).collect();
        // The address depends on `n`, since FXC refuses a store by several threads to a fixed one as a race.
        let breach = format!(
            "{mark}RWByteAddressBuffer breachOutput : register(u7);\n{declarations}void breach() {{\n  uint n = breachOutput.Load(16);\n  float4 r = 0;\n  {code}\n  breachOutput.Store4(n * 16u, asuint(r));\n}}\n"
        );
        let attributes = if self.attributes.is_empty() {
            format!("[numthreads({threads}")
        } else {
            format!("{}\n", self.attributes)
        };
        let [breach, attributes] = [breach, attributes].map(|text| text.replace('$', filling));
        Some(Case::bare(
            format!("{breach}{HOST_MARK}{before}{attributes}{ENTRY}{signature}{{\n  breach();\n{body}"),
            host.flags.clone(),
        ))
    }
}

/// `host`, a generated compute shader, with one rule broken.
pub fn break_a_rule(host: &Case, bytes: &mut Unstructured<'_>) -> Option<Case> {
    let mut entropy = Entropy::new(bytes);
    // A rule with more forms has more to find.
    let weight = |rule: &Rule| {
        if rule.holds_in_language(&host.flags) {
            2 + (rule.code.len() * rule.broken.len()).isqrt() as u32
        } else {
            0
        }
    };
    let rule = &RULES[entropy.weighted(&RULES.iter().map(weight).collect::<Vec<_>>())?];
    rule.put_into(host, entropy.choose(rule.code)?, entropy.choose(rule.broken)?)
}
