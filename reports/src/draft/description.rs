//! What a draft says is wrong: the rule, the versions, related reports and workarounds.

use corpus::{Catalogue, CatalogueEntry};
use generators::Rule;
use model::{Bisection, Finding, Outcome, Reproduces};
use triggers::Outline;

use crate::markdown::{blocks, fenced, list, text};

const MAX_RELATED_REPORTS: usize = 3;

fn entry_of(finding: &Finding) -> Option<&'static CatalogueEntry> {
    let catalogue = Catalogue::shipped().ok()?;
    finding.ids().find_map(|id| catalogue.entry(id))
}

pub(super) fn description(finding: &Finding, summary: &str) -> String {
    let mut parts = vec![format!("{}.", text(summary))];
    if finding.uncertain {
        parts.push(format!("The fault may also lie in another tool than {}.", finding.stage));
    }
    if let Some(rate) = finding.flaky {
        parts.push(format!("It showed in {} of {} runs.", rate.failed, rate.runs));
    }
    if let Some(link) = finding.link.as_ref().filter(|link| model::is_link(link)) {
        parts.push(format!("This is reported at <{link}>."));
    }
    let related = related_reports(finding);
    if !related.is_empty() {
        parts.push(format!("These reports are about the same construct, and may be related:\n\n{related}"));
    }
    blocks(parts)
}

/// The reported faults of the same tool whose triggers the case has.
fn related_reports(finding: &Finding) -> String {
    let (Ok(catalogue), Some(outline)) = (Catalogue::shipped(), Outline::of(&finding.case)) else {
        return String::new();
    };
    let mut lines = Vec::new();
    for entry in catalogue.entries().filter(|entry| entry.stage == finding.stage) {
        if let Some(link) = entry.link().filter(|link| finding.link.as_ref() != Some(link))
            && entry.triggers.iter().any(|trigger| trigger.occurs_in(&outline))
        {
            lines.push(format!("- <{link}>: {}\n", text(&entry.what)));
        }
    }
    lines.truncate(MAX_RELATED_REPORTS);
    lines.concat()
}

pub(super) fn expectation(finding: &Finding) -> String {
    let broken_rule = finding.case.broken_rule().and_then(Rule::named);
    let mut sentences = match (broken_rule, finding.outcome) {
        (Some(rule), _) => {
            format!(
                "The shader should be refused with an error. It breaks the rule that {} ({}).",
                rule.statement, rule.source
            )
        }
        (None, Outcome::WrongCode) => {
            "The shader is well defined on its inputs, and should write the expected values.".into()
        }
        (None, Outcome::Differs) => "The shader should give the same values in each build.".into(),
        (None, Outcome::AcceptsInvalid) => "The shader should be refused with an error.".into(),
        (None, Outcome::Nondeterministic) => "The same input should give the same bytes each time.".into(),
        (None, _) if !finding.stage.is_compiler() => "Its input is valid, and should be accepted.".into(),
        (None, Outcome::Rejected) => "The shader is valid, and should compile.".into(),
        (None, _) => {
            "The shader should compile to valid code or, if it is at fault, be refused with an error."
                .to_owned()
        }
    };
    if broken_rule.is_none()
        && let Some(rule) = entry_of(finding).and_then(|entry| entry.rule.as_ref())
    {
        let rule =
            rule.replacen("Spec ", "HLSL specification, ", 1).replacen("Reference, ", "HLSL reference, ", 1);
        sentences += &format!(" The rule: {rule}.");
    }
    text(&sentences)
}

pub(super) fn versions(finding: &Finding, bisection: Option<&Bisection>) -> String {
    let mut facts = Vec::new();
    if let Some(bisection) = bisection {
        let named = |wanted: Reproduces| {
            let probes = bisection.tried.iter().filter(|probe| probe.fails == wanted);
            probes.map(|probe| probe.name.as_str()).collect::<Vec<_>>().join(", ")
        };
        for (what, names) in [("Fails in", named(Reproduces::Yes)), ("Works in", named(Reproduces::No))] {
            if !names.is_empty() {
                facts.push(format!("{what}: {names}"));
            }
        }
        facts.extend(crate::conclusions(bisection));
    } else {
        let earlier = finding.result.diagnosis.passes_on.as_ref().and_then(|build| build.version.as_ref());
        facts.extend(earlier.map(|version| format!("Works in: {version}")));
        facts.extend(finding.result.diagnosis.pass.iter().map(|pass| format!("Pass: {pass}")));
    }
    list(facts)
}

pub(super) fn workarounds(finding: &Finding, bisection: Option<&Bisection>) -> String {
    let mut parts =
        Vec::from_iter(finding.catalogue.iter().map(|note| text(&format!("{}.", note.workaround))));
    for workaround in
        bisection.map_or(&finding.result.diagnosis.workarounds, |bisection| &bisection.workarounds)
    {
        match workaround.split_once('\n') {
            Some((how, source)) => parts.extend([text(how), fenced("hlsl", source)]),
            None => parts.push(text(workaround)),
        }
    }
    blocks(parts)
}
