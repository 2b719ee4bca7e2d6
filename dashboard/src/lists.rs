//! The pages that are one table.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use model::{Headline, Status};
use reports::Overview;

use crate::layout::{findings_table, wide};

/// Those that are waiting for someone come first.
pub(crate) fn findings(overview: &Overview) -> Markup {
    let choice = |name: &str, value: fn(&Headline) -> String| {
        let values: BTreeSet<String> = overview.findings.iter().map(value).collect();
        html! { select name=(name) aria-label=(name) { option value="" { "any " (name) } @for value in values { option { (value) } } } }
    };
    let mut listed = Vec::from_iter(&overview.findings);
    listed.sort_by_key(|finding| match finding.status {
        Status::Regressed => 0,
        Status::New | Status::Confirmed => 1,
        Status::Reported | Status::Known | Status::Fixed | Status::Ignored => 2,
    });
    html! {
        form #filter {
            input type="search" name="q" placeholder="Search ids, titles, outcomes and pipelines" aria-label="Search";
            (choice("status", |finding| finding.status.to_string()))
            (choice("stage", |finding| finding.stage.to_string()))
            (choice("outcome", |finding| finding.outcome.to_string()))
            output { (overview.findings.len()) " findings" }
        }
        (findings_table(listed))
    }
}

pub(crate) fn constructs(overview: &Overview) -> Markup {
    let count = |campaigns: &[corpus::CampaignRecord]| {
        let mut counts = BTreeMap::<String, u64>::new();
        campaigns
            .iter()
            .flat_map(|record| &record.summary.constructs)
            .for_each(|(name, count)| *counts.entry(name.clone()).or_default() += count);
        counts
    };
    let (last, mut all) = (count(overview.last_run()), Vec::from_iter(count(&overview.campaigns)));
    let programs: u64 = overview.campaigns.iter().map(|record| record.summary.programs).sum();
    all.sort_by_key(|&(_, count)| count);
    html! {
        p { "Of " (all.len()) " constructs, " (all.iter().filter(|(_, count)| *count > 0).count()) " occurred in " (programs) " programs. The rarest come first." }
        (wide(&html! { table {
            thead { tr { th { "Construct" } th.number { "Last run" } th.number { "All runs" } th { "Share of programs" } } }
            @for (name, count) in &all {
                tr { td { code { (name) } } td.number { (last.get(name).unwrap_or(&0)) } td.number { (count) } td { progress max=(programs.max(1)) value=(count) {} } }
            }
        } }))
    }
}
