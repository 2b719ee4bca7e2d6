//! The job summary, and the full report that starts with it.

use corpus::CampaignRecord;
use model::{CampaignSummary, Case, Coverage, Finding, Headline, JobResult};

use crate::markdown::{blocks, fenced, list, table, text};
use crate::{Overview, WrongWord, blame, case_size, excuse_counts, outcome_counts, reproduce_command};

fn findings_table<'a>(findings: impl IntoIterator<Item = &'a Headline>) -> String {
    let row = |Headline { id, status, pipeline, count, title, .. }: &Headline| {
        [id.to_string(), status.to_string(), pipeline.to_string(), count.to_string(), title.clone()]
    };
    table(["Finding", "Status", "Pipeline", "Count", "Title"], findings.into_iter().map(row))
}

/// What the last run did and found.
pub fn summary(overview: &Overview) -> String {
    let changes = overview.changes();
    let counts: Vec<String> = changes
        .iter()
        .map(|(name, findings)| format!("{} {}", findings.len(), name.to_lowercase()))
        .collect();
    let shortfalls = overview.shortfalls();
    let warning = if shortfalls.is_empty() { "" } else { "**The last run is incomplete:**" };
    let head = [
        "# hlslsmith report".into(),
        format!("{}, of {} findings.", counts.join(", "), overview.findings.len()),
        format!("Jobs: {}.", overview.coverage()),
        format!(
            "Faults of the catalogue that were met: {}. Failures left unexplained: {}.",
            overview.catalogued().len(),
            overview.unexplained()
        ),
        warning.into(),
        list(shortfalls),
    ];
    let changes = changes
        .into_iter()
        .filter(|(_, findings)| !findings.is_empty())
        .flat_map(|(name, findings)| [format!("## {name}"), findings_table(findings)]);
    blocks(head.into_iter().chain(changes).chain(overview.last_run().iter().map(campaign)))
}

/// `options` end each reproducing command.
pub fn markdown(overview: &Overview, findings: &[Finding], options: &crate::ReproducingOptions) -> String {
    let head = [summary(overview), "## All findings".into(), findings_table(&overview.findings)];
    blocks(head.into_iter().chain(findings.iter().map(|finding| details(finding, options))))
}

fn campaign(CampaignRecord { started, summary, .. }: &CampaignRecord) -> String {
    let CampaignSummary { seed, programs, seconds, shard, .. } = summary;
    let rows = summary.pipelines.iter().map(|(name, tally)| {
        let Coverage { compared, only_compiled, not_run, .. } = tally.coverage();
        let [jobs, compared, only_compiled, not_run] =
            [tally.jobs, compared, only_compiled, not_run].map(|count| count.to_string());
        [name.to_string(), jobs, compared, only_compiled, not_run, outcome_counts(tally)]
    });
    blocks([
        format!("## Campaign of {}", text(started)),
        text(&format!(
            "Seed {seed}, shard {shard}: {programs} programs in {seconds:.0} s on {}.",
            summary.adapter.as_deref().unwrap_or("no adapter")
        )),
        table(["Pipeline", "Jobs", "Compared", "Only compiled", "Not run", "Other outcomes"], rows),
        list(
            summary
                .executed_by()
                .map(|counts| format!("Jobs executed: {counts}"))
                .into_iter()
                .chain(excuse_counts(summary)),
        ),
    ])
}

pub(crate) fn values(case: &Case, result: &JobResult) -> String {
    let row = |word: WrongWord| {
        [word.buffer, word.position.to_string(), word.ty.to_string(), word.expected, word.actual]
    };
    table(
        ["Buffer", "Word", "Type", "Expected", "Actual"],
        crate::wrong_words(case, result).into_iter().map(row),
    )
}

fn details(finding: &Finding, options: &crate::ReproducingOptions) -> String {
    let Finding { case, result, .. } = finding;
    let facts = [
        format!("Outcome: {} in {}", finding.outcome, finding.pipeline),
        format!("Blamed stage: {}", blame(result)),
        format!("Case: {}", case_size(finding)),
    ];
    let adapter = result.adapter.iter().map(|adapter| format!("Adapter: {adapter}"));
    let history = finding.events().into_iter().map(|(at, event)| format!("{at}: {event}"));
    let steps = result.steps.iter().filter(|step| !step.text.is_empty());
    blocks([
        format!("## {}", text(finding.id.as_str())),
        text(&finding.title),
        list(
            facts
                .into_iter()
                .chain(crate::background(finding))
                .chain(adapter)
                .chain(result.evidence.clone())
                .chain(history),
        ),
        fenced("hlsl", &format!("// {}\n{}", case.flags, case.source)),
        fenced("text", &result.detail),
        blocks(steps.flat_map(|step| {
            [text(&format!("The output of {} ({}):", step.tool, step.verdict)), fenced("text", &step.text)]
        })),
        values(case, result),
        crate::wrong_instruction_sentence(result).as_deref().map(text).unwrap_or_default(),
        "Reproduce it:".into(),
        fenced("sh", &reproduce_command(finding, options)),
    ])
}
