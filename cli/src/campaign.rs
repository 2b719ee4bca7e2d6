//! Runs a campaign, with its progress, its result and its exit code.

use std::cell::Cell;
use std::time::Duration;

use corpus::Store;
use harness::{Campaign, CampaignEnd, Census, Event, Lab};
use indicatif::ProgressBar;
use model::{CampaignSummary, CheckTally, Finding, Outcome, PipelineTally, Status};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, note, say};

/// How often a log without a terminal gets a line of progress.
const LOG_SECONDS: f64 = 60.0;

pub async fn run(
    campaign: &Campaign,
    (lab, store): (&Lab, &Store),
    settings: &Settings,
    interrupt: &CancellationToken,
    shows_census: bool,
) -> anyhow::Result<Exit> {
    let known = settings.known_faults()?;
    let names: Vec<String> = campaign.pipelines.iter().map(|pipeline| pipeline.name().to_string()).collect();
    let adapters: Vec<String> = lab.chosen_adapters().map(ToString::to_string).collect();
    note(format!("seed {}: {} on {}", campaign.seed, names.join(", "), adapters.join(", ")));
    if campaign.runs.is_none() && campaign.time.is_none() {
        note("running until Ctrl-C; --time and --runs set an end");
    }
    let progress = Progress::start();
    let end = campaign.run(lab, store, interrupt, &|event| progress.show(&event)).await;
    progress.bar.finish_and_clear();
    let CampaignEnd { started, summary, findings, baselines_only, census, met_after, stages, cpu } = end?;
    let (fixed, broken): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|finding| baselines_only.contains(&finding.id));
    // What a candidate breaks fails each run of the check, and not only the first.
    let is_news = |finding: &Finding| {
        if campaign.comparison.is_some() {
            finding.status != Status::Ignored
        } else {
            finding.is_news(&started)
        }
    };
    let news: Vec<&Finding> =
        broken.iter().copied().filter(|finding| is_news(finding) && !known.has(finding)).collect();
    let census = shows_census.then_some(&census);
    if settings.json {
        let mut object = as_json(&summary, &findings, news.len(), census);
        (object["stages"], object["cpu_seconds"]) = (json!(stages), json!(cpu));
        object["met_after"] = met_after.iter().map(|(id, &seconds)| (id.to_string(), seconds)).collect();
        if campaign.comparison.is_some() {
            (object["broken"], object["fixed"]) = (json!(broken), json!(fixed));
        }
        output::json(&object);
    } else {
        census.into_iter().for_each(show_census);
        show(&summary);
        if campaign.comparison.is_some() {
            show_findings(&format!("{} fixed by the candidate", fixed.len()), &fixed, settings);
            show_findings(&format!("{} broken by the candidate", broken.len()), &broken, settings);
        } else {
            let others: Vec<&Finding> = broken
                .iter()
                .copied()
                .filter(|finding| news.iter().all(|new| new.id != finding.id))
                .collect();
            (!others.is_empty()).then(|| show_findings("Known from before:", &others, settings));
            show_findings(
                &format!(
                    "{} findings, {} new, in {}",
                    findings.len(),
                    news.len(),
                    settings.database.display()
                ),
                &news,
                settings,
            );
        }
    }
    if !news.is_empty() {
        Ok(Exit::Finding)
    } else if summary.judged() == 0 && !interrupt.is_cancelled() {
        note("error: no job ran to the end, so this campaign shows nothing");
        Ok(Exit::BrokenSetup)
    } else {
        Ok(Exit::Clean)
    }
}

struct Progress {
    /// Hidden without a terminal.
    bar: ProgressBar,
    logged_at: Cell<f64>,
}

impl Progress {
    fn start() -> Self {
        let bar = ProgressBar::new_spinner().with_message("starting workers");
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { bar, logged_at: Cell::new(0.0) }
    }

    fn show(&self, event: &Event<'_>) {
        let line = match event {
            Event::Found { is_repeat: true, .. } => return,
            Event::Changed { id, title, decision } => format!("{decision}: {id} {title}"),
            Event::Found { id, title, result, program, .. } => {
                format!("program {program}: {} in {}: {id} {title}", result.outcome, result.pipeline)
            }
            Event::Reduced { id, title, lines } => format!("reduced to {lines} lines: {id} {title}"),
            Event::Skipped { program, why } => {
                format!("program {program} is skipped: {why}")
            }
            Event::Progress(summary) => {
                let faults = summary.total(|tally| {
                    tally
                        .outcomes
                        .iter()
                        .filter(|(outcome, _)| outcome.is_fault())
                        .map(|(_, count)| count)
                        .sum()
                });
                let shares = summary
                    .pipelines
                    .iter()
                    .filter(|(_, tally)| tally.jobs > 0)
                    .map(|(name, tally)| format!("{name} {:.0}%", tally.completion()));
                let status = format!(
                    "{}, {faults} failed; ran to the end: {}",
                    totals(summary),
                    shares.collect::<Vec<_>>().join(", ")
                );
                self.bar.set_message(status.clone());
                if !self.bar.is_hidden() || summary.seconds < self.logged_at.get() + LOG_SECONDS {
                    return;
                }
                self.logged_at.set(summary.seconds);
                status
            }
        };
        self.bar.suspend(|| note(line));
    }
}

fn totals(summary: &CampaignSummary) -> String {
    format!(
        "{} programs, {} jobs in {:.1} s",
        summary.programs,
        summary.total(|tally| tally.jobs),
        summary.seconds
    )
}

fn as_json(
    summary: &CampaignSummary,
    findings: &[Finding],
    new: usize,
    census: Option<&Census>,
) -> serde_json::Value {
    let executed: serde_json::Map<_, _> =
        summary.pipelines.iter().map(|(name, tally)| (name.to_string(), tally.executed.into())).collect();
    let mut object = json!({
        "seed": summary.seed,
        "adapter": summary.adapter,
        "programs": summary.programs,
        "skipped": summary.skipped,
        "feedback": summary.feedback,
        "input_sets": summary.input_sets,
        "jobs": summary.total(|tally| tally.jobs),
        "executed": executed,
        "seconds": summary.seconds,
        "pipelines": summary.pipelines,
        "new": new,
        "findings": findings,
    });
    if let Some(census) = census {
        (object["constructs"], object["pairs"]) = (census.constructs().collect(), census.pairs().collect());
    }
    object
}

fn show_census(census: &Census) {
    let row = |(name, count): (String, u64)| [name, count.to_string()];
    output::table(["construct", "programs"], census.constructs().map(row));
    let (seen, unseen): (Vec<_>, Vec<_>) = census.pairs().partition(|&(_, count)| count > 0);
    say(format!("\n{} pairs occurred and {} did not. --json counts each.\n", seen.len(), unseen.len()));
}

fn show(summary: &CampaignSummary) {
    say(format!(
        "{}, seed {}, on {}\n",
        totals(summary),
        summary.seed,
        summary.adapter.as_deref().unwrap_or_default()
    ));
    let row = |(name, tally): (&model::PipelineName, &PipelineTally)| {
        let outcomes = tally
            .outcomes
            .iter()
            .filter(|(outcome, _)| **outcome != Outcome::Ok)
            .map(|(outcome, count)| format!("{count} {outcome}"));
        [
            name.to_string(),
            tally.jobs.to_string(),
            format!("{:.1}%", tally.completion()),
            outcomes.collect::<Vec<_>>().join(", "),
        ]
    };
    output::table(["pipeline", "jobs", "ran to the end", "not ok"], summary.pipelines.iter().map(row));
    for (name, tally) in &summary.pipelines {
        tally
            .stopped
            .iter()
            .for_each(|(reason, count)| say(format!("  {name}, {count} stopped early: {reason}")));
    }
    for check in model::Check::ALL {
        let [tried, failed] = [|tally: &CheckTally| tally.tried, |tally: &CheckTally| tally.failed]
            .map(|count| summary.total(|tally| tally.checks.get(&check).map_or(0, count)));
        (tried > 0).then(|| say(format!("  {check}: {tried} more jobs, {failed} failed")));
    }
    if let Some(model::FeedbackTally { kept, mutants, spared }) = summary.feedback {
        say(format!(
            "  feedback: {kept} programs kept, {mutants} mutants, {spared} jobs left out as likely repeats"
        ));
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
        output::indented(&reports::reproduce_command(finding, &settings.reproducing_options()));
    }
}
