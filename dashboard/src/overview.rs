//! One run, in the order of a morning's work: regressions, new findings, what was tested, and what is unexplained.

use corpus::CampaignRecord;
use maud::{Markup, html};
use model::{Headline, PipelineTally, Status};
use reports::Overview;

use crate::layout::{findings_table, time, wide};
use crate::plot::plot;
use crate::runs;

const PLOTTED_RUNS: usize = 60;

/// `shown` is the run to describe. Its findings are listed as they are `now`, after any triage since.
pub(crate) fn page(shown: &Overview, now: &Overview, recent: &[Overview]) -> Markup {
    if shown.campaigns.is_empty() {
        return html! { p { "No campaign has run yet. " code { "hlslsmith fuzz" } " starts one." } };
    }
    let [(_, new), (_, regressed), (_, fixed)] = shown.changes();
    let is_regression =
        |finding: &&Headline| finding.status == Status::Regressed || finding.passes_on.is_some();
    let (regressions, mut new): (Vec<_>, Vec<_>) = regressed.into_iter().chain(new).partition(is_regression);
    let unexplained = shown.unexplained_findings();
    new.retain(|finding| !unexplained.contains(finding));
    let table = |findings: &[&Headline]| {
        let is_listed = |current: &&Headline| findings.iter().any(|finding| finding.id == current.id);
        html! { @if findings.is_empty() { p.comment { "None." } } @else { (findings_table(now.findings.iter().filter(is_listed))) } }
    };
    let run = shown.last_run();
    let known = shown.catalogued();
    html! {
        p { "This run started at " (time(shown.since())) " UTC, and took " (runs::duration(run)) " for " (runs::size(runs::programs(run))) "." }
        @if recent.len() > 1 { (runs::strip(recent)) }
        @for shortfall in shown.shortfalls() { p.warning { "Incomplete: " (shortfall) } }
        div.cards {
            a.card.regressed[!regressions.is_empty()] href="#regressions" { b { (regressions.len()) } "Regressions" }
            a.card.new[!new.is_empty()] href="#new" { b { (new.len()) } "New" }
            a.card href="#tested" { b { (shown.coverage().compared) } "Jobs compared" }
            a.card.new[!unexplained.is_empty()] href="#unexplained" { b { (shown.unexplained()) } "Unexplained" }
        }
        section #regressions { h2 { "Regressions" } (table(&regressions)) }
        section #new { h2 { "New findings" } (table(&new)) }
        section #tested {
            h2 { "What was tested" }
            p { "Its jobs: " (shown.coverage()) "." }
            @for record in run { (campaign(record)) }
        }
        section #unexplained {
            h2 { "Unexplained" }
            @if !unexplained.is_empty() { p { "These failures were not reduced far enough to tell which faults they are. Each may be a new one." } }
            (table(&unexplained))
        }
        @if !fixed.is_empty() { section #fixed { h2 { "Fixed" } (table(&fixed)) } }
        @if !known.is_empty() { details #known { summary { (known.len()) " faults of the catalogue were met" } (table(&known)) } }
        @if !recent.is_empty() { (plots(now)) }
    }
}

fn plots(overview: &Overview) -> Markup {
    let runs = overview.runs();
    let series = |value: &dyn Fn(usize, &[CampaignRecord]) -> f64| -> Vec<(String, f64)> {
        runs.iter()
            .enumerate()
            .skip(runs.len().saturating_sub(PLOTTED_RUNS))
            .map(|(at, run)| (time(&run[0].started), value(at, run)))
            .collect()
    };
    let total = |run: &[CampaignRecord], count: fn(&PipelineTally) -> u64| {
        run.iter().map(|record| record.summary.total(count)).sum::<u64>() as f64
    };
    let findings = series(&|at, _| {
        overview
            .findings
            .iter()
            .filter(|finding| runs.get(at + 1).is_none_or(|next| finding.first_seen < next[0].started))
            .count() as f64
    });
    let speed = series(&|_, run| {
        total(run, |tally| tally.jobs) / run.iter().map(|record| record.summary.seconds).fold(0.001, f64::max)
    });
    let completion = series(&|_, run| {
        100.0 * total(run, |tally| tally.compared) / total(run, |tally| tally.jobs).max(1.0)
    });
    html! {
        div.plots {
            (plot("Findings after each run", &findings, 2.0))
            (plot("Jobs per second", &speed, 2.0))
            (plot("Jobs that ran to the end, %", &completion, 100.0))
        }
    }
}

fn campaign(CampaignRecord { started, summary, .. }: &CampaignRecord) -> Markup {
    html! {
        p { "The campaign of " (time(started)) ", seed " (summary.seed) ", shard " (summary.shard) ": " (runs::size(summary.programs)) " in " (summary.seconds.round()) " s on "
            (summary.adapter.as_deref().unwrap_or("no adapter")) "."
            @if let Some(counts) = summary.executed_by() { " Jobs executed: " (counts) "." }
        }
        (wide(&html! { table {
            thead { tr {
                th { "Pipeline" } th.number { "Jobs" }
                th.number { "Compared" } th.number { "Only compiled" } th.number { "Not run" } th { "Other outcomes" }
            } }
            @for (name, tally) in &summary.pipelines {
                @let coverage = tally.coverage();
                tr {
                    td.whole { (name) } td.number { (tally.jobs) } td.number { (coverage.compared) }
                    td.number { (coverage.only_compiled) } td.number { (coverage.not_run) }
                    td { (reports::outcome_counts(tally)) }
                }
            }
        } }))
        @let excuses = reports::excuse_counts(summary);
        @if !excuses.is_empty() { details { summary { "Excused failures" } ul { @for line in excuses { li { (line) } } } } }
    }
}
