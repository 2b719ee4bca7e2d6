//! What each version makes of each finding's case, by the checks of campaigns and by bisections.

use std::collections::{BTreeMap, BTreeSet};

use corpus::BuildCheck;
use maud::{Markup, html};
use model::{Bisection, FindingId, Headline, PipelineName, Reproduces};
use reports::Overview;

use crate::layout::{link, status, wide};

/// What one build makes of one finding's case.
struct Cell {
    fails: Reproduces,
    outcome: String,
}

/// Sorts `1.9.2602` before `1.10.1`. FXC's 9.29 came out before its 6.3.
fn by_release(pipeline: &PipelineName) -> (bool, Vec<u64>) {
    let version = pipeline.version.as_deref().unwrap_or_default();
    (version != "9.29", version.split('.').map(|part| part.parse().unwrap_or(u64::MAX)).collect())
}

/// A bisection over commits has other names than versions, and its pipeline is none of them.
fn is_over_versions(bisection: &Bisection) -> bool {
    bisection.tried.iter().any(|probe| Some(&probe.name) == bisection.pipeline.version.as_ref())
}

fn cells(
    finding: &Headline,
    checks: &BTreeMap<(FindingId, PipelineName), BuildCheck>,
    bisection: Option<&Bisection>,
) -> BTreeMap<PipelineName, Cell> {
    let mut cells = BTreeMap::new();
    cells.insert(
        finding.pipeline.clone(),
        Cell { fails: Reproduces::Yes, outcome: finding.outcome.to_string() },
    );
    if let Some(bisection) = bisection.filter(|bisection| is_over_versions(bisection)) {
        for probe in &bisection.tried {
            let name = PipelineName { kind: bisection.pipeline.kind, version: Some(probe.name.clone()) };
            cells.insert(name, Cell { fails: probe.fails, outcome: probe.detail.clone() });
        }
    }
    // A check comes last, since it is made again whenever a user's build changes.
    for ((_, name), check) in checks.iter().filter(|((id, _), _)| *id == finding.id) {
        cells.insert(name.clone(), Cell { fails: check.fails, outcome: check.outcome.to_string() });
    }
    cells
}

pub(crate) fn page(
    overview: &Overview,
    checks: &BTreeMap<(FindingId, PipelineName), BuildCheck>,
    bisections: &BTreeMap<FindingId, Bisection>,
) -> Markup {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for finding in &overview.findings {
        let bisection = bisections.get(&finding.id);
        by_kind.entry(finding.pipeline.kind).or_default().push((
            finding,
            bisection,
            cells(finding, checks, bisection),
        ));
    }
    html! {
        p { "What each version makes of each finding's case. " code { "hlslsmith findings recheck" } " fills the empty cells." }
        @for (kind, rows) in &by_kind {
            @let names = {
                let all: BTreeSet<&PipelineName> = rows.iter().flat_map(|(_, _, cells)| cells.keys()).collect();
                let mut names: Vec<_> = all.into_iter().filter(|name| name.kind == *kind).collect();
                names.sort_by_key(|name| by_release(name));
                names
            };
            h2 { (kind) }
            (wide(&html! {
                table {
                    thead { tr { th { "Finding" } th { "Status" } @for name in &names { th { (name.version.as_deref().unwrap_or("")) } } th { "Bisected" } } }
                    @for (finding, bisection, cells) in rows {
                        tr {
                            td.title { (link(finding)) }
                            td { (status(finding.status)) }
                            @for name in &names {
                                @match cells.get(name) {
                                    Some(cell) => td.fails[cell.fails == Reproduces::Yes].passes[cell.fails == Reproduces::No] { (cell.outcome) },
                                    None => td {},
                                }
                            }
                            td { @for line in bisection.iter().flat_map(|bisection| reports::conclusions(bisection)) { div { small { (line) } } } }
                        }
                    }
                }
            }))
        }
    }
}
