//! The runs, each with a link to its own overview.

use corpus::{CampaignRecord, Store, StoreError};
use maud::{Markup, html};
use reports::{Conclusion, Overview};

use crate::address::Page;
use crate::layout::{time, wide};

/// The overview says how so many of the last runs ended. That takes a query for each.
const RECENT_RUNS: usize = 5;

/// The overviews of the last few runs, newest first.
pub(crate) async fn recent(store: &Store, last: &Overview) -> Result<Vec<Overview>, StoreError> {
    let mut recent = Vec::new();
    for run in last.runs().into_iter().rev().take(RECENT_RUNS) {
        recent.push(last.as_after(store, run).await?);
    }
    Ok(recent)
}

/// The shards of a run work side by side.
pub(crate) fn duration(run: &[CampaignRecord]) -> String {
    let seconds = run.iter().map(|record| record.summary.seconds).fold(0.0, f64::max).round() as u64;
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub(crate) fn programs(run: &[CampaignRecord]) -> u64 {
    run.iter().map(|record| record.summary.programs).sum()
}

pub(crate) fn size(programs: u64) -> String {
    match programs {
        1 => "1 program".into(),
        count => format!("{count} programs"),
    }
}

fn link(run: &[CampaignRecord]) -> Markup {
    html! { a href=(Page::of_run(run)) { (time(run.first().map_or("", |first| &first.started))) } }
}

/// A short run must not hide the night before it, so each of the `recent` ones says what it found.
pub(crate) fn strip(recent: &[Overview]) -> Markup {
    html! {
        ul #recent {
            @for overview in recent {
                @let run = overview.last_run();
                li {
                    (link(run)) " " small { (duration(run)) ", " (size(programs(run))) } " "
                    @match overview.conclusion() {
                        Conclusion::Passed => span.status.fixed { "passed" },
                        Conclusion::Failed => span.status.regressed { "failed: " (overview.news().len()) },
                        Conclusion::Incomplete => span.status.new { "incomplete" },
                    }
                }
            }
        }
    }
}

pub(crate) fn page(overview: &Overview) -> Markup {
    wide(&html! {
        table {
            thead { tr { th { "Started, UTC" } th.number { "Took" } th.number { "Programs" } th.number { "Jobs" } th.number { "Compared" } th { "Pipelines" } } }
            @for run in overview.runs().into_iter().rev() {
                @let total = |count| run.iter().map(|record| record.summary.total(count)).sum::<u64>();
                tr {
                    td.whole { (link(run)) }
                    td.number.whole { (duration(run)) }
                    td.number { (programs(run)) }
                    td.number { (total((|tally| tally.jobs) as fn(&model::PipelineTally) -> u64)) }
                    td.number { (total(|tally| tally.compared)) }
                    td { @for name in run.iter().take(1).flat_map(|first| first.summary.pipelines.keys()) { (name) " " } }
                }
            }
        }
    })
}
