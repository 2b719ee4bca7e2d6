//! Renders findings for people. Knows nothing of the network or the clock.

mod code;
mod draft;
mod junit;
mod markdown;
mod overview;
mod report;
mod reproducing;
mod shortfalls;
mod values;

use model::{Bisection, CampaignSummary, Finding, JobResult, Outcome, PipelineTally, Stage};

pub use code::{
    Comparison, code_files, comparisons, stack, wrong_instruction_excerpt, wrong_instruction_sentence,
};
pub use draft::{Draft, NoLitTest, lit_test};
pub use junit::junit;
pub use overview::{Conclusion, Overview};
pub use report::{markdown, summary};
pub use reproducing::{ReproducingOptions, reproduce_command};
pub use values::{InputLine, TypedWords, WrongWord, wrong_words};

/// A sentence for each thing that a bisection found.
pub fn conclusions(bisection: &Bisection) -> Vec<String> {
    let Bisection { last_good, first_bad, first_fixed, pass, unclear, .. } = bisection;
    // Unless an older build passes, the fault may be older than all that were tried.
    let first_bad = if last_good.is_some() { first_bad } else { &None };
    let named =
        [("Last good", last_good), ("First bad", first_bad), ("First fixed", first_fixed), ("Pass", pass)];
    let facts = named.into_iter().filter_map(|(what, name)| Some(format!("{what}: {}", name.as_ref()?)));
    facts.chain(unclear.iter().map(|why| format!("Unclear: {why}"))).collect()
}

/// The tool at fault, and whether that is certain.
pub fn blame(result: &JobResult) -> String {
    let stage = result.stage.unwrap_or(Stage::Nobody).to_string();
    let stage = result.trigger.map_or(stage.clone(), |trigger| format!("{stage} after {trigger}"));
    if result.uncertain { format!("{stage} (uncertain)") } else { stage }
}

/// How often each outcome but `ok` came up. An `ok` says too little: it may stand for a job that was only compiled.
pub fn outcome_counts(tally: &PipelineTally) -> String {
    let others = tally.outcomes.iter().filter(|(outcome, _)| **outcome != Outcome::Ok);
    others.map(|(outcome, count)| format!("{count} {outcome}")).collect::<Vec<_>>().join(", ")
}

/// A line for each rule that excused something in a campaign.
pub fn excuse_counts(summary: &CampaignSummary) -> Vec<String> {
    let mut lines = Vec::new();
    for (pipeline, tally) in &summary.pipelines {
        lines.extend(
            tally.excused.iter().map(|(rule, count)| format!("{pipeline}: {count} excused by {rule}")),
        );
    }
    lines
}

pub fn case_size(finding: &Finding) -> String {
    let state = match (finding.flaky, finding.reduced) {
        (Some(rate), _) => rate.to_string(),
        (None, true) => "reduced".into(),
        (None, false) => "not fully reduced".into(),
    };
    format!("{} lines, {state}", finding.case.source.lines().count())
}

/// What is known of a finding beyond its own case, a sentence each.
pub fn background(finding: &Finding) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(build) = &finding.result.diagnosis.passes_on {
        sentences.push(format!("It is a regression: the case passes on {build}."));
    }
    sentences.extend(finding.catalogue.iter().flat_map(catalogue_sentences));
    sentences
}

pub fn catalogue_sentences(note: &model::CatalogueNote) -> Vec<String> {
    let mut sentences = vec![
        format!("This is the known fault {}: {}.", note.name, note.what),
        format!("Workaround: {}.", note.workaround),
    ];
    sentences.extend(note.link.iter().map(|link| format!("Reported at {link}")));
    sentences
}
