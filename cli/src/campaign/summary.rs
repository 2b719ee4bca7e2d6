//! What a campaign prints at its end.

use harness::{CampaignEnd, Census};
use model::{CampaignSummary, Check, Coverage, Finding, PipelineName, PipelineTally};
use reports::Overview;
use serde_json::{Value, json};

use super::progress::totals;
use crate::output::{self, say};
use crate::settings::Settings;

/// Gives the findings that the candidate of two builds has fixed, and then all the others.
fn fixed_and_broken<'a>(end: &'a CampaignEnd, overview: &Overview) -> (Vec<&'a Finding>, Vec<&'a Finding>) {
    end.findings.iter().partition(|finding| overview.is_fixed_by_candidate(finding))
}

pub(super) fn as_json(end: &CampaignEnd, overview: &Overview, shows_census: bool) -> Value {
    let summary = &end.record.summary;
    let mut executed = json!({});
    let mut pipelines = json!(summary.pipelines);
    for (name, tally) in &summary.pipelines {
        let name = name.to_string();
        executed[&name] = tally.executed.into();
        pipelines[&name]["only_compiled"] = tally.coverage().only_compiled.into();
        pipelines[&name]["not_run"] = tally.coverage().not_run.into();
    }
    let mut object = json!({
        "seed": summary.seed,
        "adapter": summary.adapter,
        "programs": summary.programs,
        "skipped": summary.skipped,
        "input_sets": summary.input_sets,
        "jobs": summary.total(|tally| tally.jobs),
        "executed": executed,
        "seconds": summary.seconds,
        "pipelines": pipelines,
        "new": overview.news().len(),
        "unexplained": overview.unexplained(),
        "catalogue": summary.catalogue,
        "findings": end.findings,
        "stages": end.stages,
        "cpu_seconds": end.cpu,
        "met_after": end.met_after,
    });
    output::add_coverage(&mut object, summary.coverage(), &overview.shortfalls());
    if shows_census {
        object["constructs"] = end.census.constructs().into_iter().collect();
        object["pairs"] = end.census.pairs().into_iter().collect();
    }
    if overview.is_comparison() {
        let (fixed, broken) = fixed_and_broken(end, overview);
        object["fixed"] = json!(fixed);
        object["broken"] = json!(broken);
    }
    object
}

pub(super) fn show(end: &CampaignEnd, overview: &Overview, shows_census: bool, settings: &Settings) {
    if shows_census {
        show_census(&end.census);
    }
    show_tallies(&end.record.summary);

    let news = overview.news();
    let (fixed, broken) = fixed_and_broken(end, overview);
    let (new, known): (Vec<&Finding>, Vec<&Finding>) =
        broken.iter().partition(|finding| news.iter().any(|new| new.id == finding.id));
    let (catalogued, known): (Vec<&Finding>, Vec<&Finding>) =
        known.iter().partition(|finding| finding.catalogue.is_some());
    if !catalogued.is_empty() {
        say("\nKnown from the catalogue:");
        let row =
            |finding: &&Finding| [finding.id.to_string(), finding.count.to_string(), finding.title.clone()];
        output::table(["id", "count", "title"], catalogued.iter().map(row));
    }
    if overview.is_comparison() {
        show_findings(&format!("{} fixed by the candidate", fixed.len()), &fixed, settings);
    }
    if !known.is_empty() {
        show_findings("Known from before:", &known, settings);
    }
    let heading = if overview.is_comparison() {
        format!("{} broken by the candidate", new.len())
    } else {
        format!("{} findings, {} new, in {}", end.findings.len(), news.len(), settings.database.display())
    };
    show_findings(&heading, &new, settings);
    if overview.unexplained() > 0 {
        say(format!(
            "\n{} failures are left unexplained. The next campaign goes on with them.",
            overview.unexplained()
        ));
    }
}

fn show_census(census: &Census) {
    let rows = census.constructs().into_iter().map(|(name, count)| [name, count.to_string()]);
    output::table(["construct", "programs"], rows);
    let pairs = census.pairs();
    let seen = pairs.iter().filter(|(_, count)| *count > 0).count();
    say(format!("\n{seen} pairs occurred and {} did not. --json counts each.\n", pairs.len() - seen));
}

fn row(name: &PipelineName, tally: &PipelineTally) -> [String; 6] {
    let Coverage { compared, only_compiled, not_run, .. } = tally.coverage();
    [
        name.to_string(),
        tally.jobs.to_string(),
        format!("{compared} ({:.1}%)", tally.completion()),
        only_compiled.to_string(),
        not_run.to_string(),
        reports::outcome_counts(tally),
    ]
}

fn show_tallies(summary: &CampaignSummary) {
    let adapter = summary.adapter.as_deref().unwrap_or_default();
    say(format!("{}, seed {}, on {adapter}\n", totals(summary), summary.seed));
    let header = ["pipeline", "jobs", "compared", "only compiled", "not run", "other outcomes"];
    output::table(header, summary.pipelines.iter().map(|(name, tally)| row(name, tally)));
    if let Some(counts) = summary.executed_by() {
        say(format!("  jobs executed: {counts}"));
    }
    for (name, tally) in &summary.pipelines {
        for (reason, count) in &tally.stopped {
            say(format!("  {name}, {count} stopped early: {reason}"));
        }
    }
    for (name, survey) in summary.catalogue.iter().filter(|(_, survey)| !survey.present.is_empty()) {
        say(format!(
            "  {name} has {} faults of the catalogue, and most programs avoided {}",
            survey.present.len(),
            survey.avoided.len()
        ));
    }
    for line in reports::excuse_counts(summary) {
        say(format!("  {line}"));
    }
    for check in Check::ALL {
        let tried = summary.total(|tally| tally.checks.get(&check).map_or(0, |own| own.tried));
        let failed = summary.total(|tally| tally.checks.get(&check).map_or(0, |own| own.failed));
        if tried > 0 {
            say(format!("  {check}: {tried} more jobs, {failed} failed"));
        }
    }
}

fn show_findings(heading: &str, findings: &[&Finding], settings: &Settings) {
    say(format!("\n{heading}"));
    for finding in findings {
        let size = reports::case_size(finding);
        let doubt = if finding.result.uncertain { ", blame uncertain" } else { "" };
        say(format!(
            "\n{} {} ({}, {size}, count {}{doubt})",
            finding.id, finding.title, finding.status, finding.count
        ));
        for sentence in reports::background(finding) {
            output::indented(&sentence);
        }
        output::indented(&reports::reproduce_command(finding, &settings.reproducing_options()));
    }
}
