//! The report of `regress` on two builds.

use std::collections::BTreeMap;

use harness::RegressionStatus;
use oracles::Change;
use serde_json::json;

use super::tally::{Line, Tally};
use crate::exit::Exit;
use crate::output::{self, say};
use crate::verbs::upgrade_report::UpgradeReport;

/// For a run in which each baseline's line is followed by its candidate's.
pub fn report(mut tally: Tally, as_json: bool) -> Exit {
    tally.note_unusable();
    let lines = std::mem::take(&mut tally.lines);
    let mut broken = Vec::new();
    let mut fixed = Vec::new();
    let mut not_checked = Vec::new();
    let mut unchanged = 0;
    let mut reports = Vec::new();
    for [baseline, candidate] in lines.as_chunks().0 {
        let upgrade = candidate.upgrade.clone().unwrap_or_default();
        reports.push(UpgradeReport::new(&candidate.case, &baseline.result, &candidate.result, upgrade));
        match oracles::change(&baseline.result, &candidate.result) {
            Change::Broken => broken.push(candidate),
            // The baseline cannot answer for this fault, so only the record can.
            Change::Undecided if candidate.status == RegressionStatus::NewFailure => broken.push(candidate),
            Change::Fixed => fixed.push(baseline),
            Change::NotChecked => not_checked.push(candidate),
            _ if candidate.falls_short => not_checked.push(candidate),
            _ if baseline.falls_short && !candidate.result.compared => not_checked.push(baseline),
            Change::Undecided | Change::Unchanged => unchanged += 1,
        }
    }
    for list in [&mut broken, &mut fixed, &mut not_checked] {
        list.sort_by_key(|line| &line.case);
    }
    reports.sort_by(|one, other| one.case.cmp(&other.case));
    let moved = reports.iter().filter(|report| !report.upgrade.moved.is_empty()).count();
    tally.shortfalls.extend(not_checked.iter().map(|line| line.shortfall()));
    let candidates: Vec<&Line> = lines.iter().skip(1).step_by(2).collect();
    tally.demand_a_check(&candidates);
    let coverage = candidates.iter().map(|line| line.result.coverage()).sum();

    if as_json {
        let mut object = json!({
            "cases": tally.cases(),
            "broken": broken,
            "fixed": fixed,
            "unchanged": unchanged,
            "not_checked": not_checked,
            "moved": moved,
            "upgrade": reports,
            "unusable": tally.unusable,
        });
        output::add_coverage(&mut object, coverage, &tally.shortfalls);
        output::json(&object);
    } else {
        for report in reports.iter().filter(|report| report.has_remarks()) {
            report.show();
            say("");
        }
        show_table("fixed", &fixed);
        show_table("broken", &broken);
        for line in &broken {
            line.explain();
        }
        say(format!(
            "cases: {}, broken: {}, fixed: {}, unchanged: {unchanged}, not checked: {}",
            tally.cases(),
            broken.len(),
            fixed.len(),
            not_checked.len()
        ));
        let mut standings = BTreeMap::new();
        reports.iter().for_each(|report| *standings.entry(report.standing).or_insert(0) += 1);
        let warned = reports.iter().filter(|report| !report.upgrade.new_warnings.is_empty()).count();
        let counts: Vec<String> =
            standings.iter().map(|(standing, count)| format!("{standing}: {count}")).collect();
        say(format!(
            "{}; with new warnings: {warned}, with moved bindings or offsets: {moved}",
            counts.join(", ")
        ));
        say(format!("the candidate's jobs: {coverage}"));
    }
    tally.exit(broken.len() + moved)
}

fn show_table(title: &str, lines: &[&Line]) {
    if lines.is_empty() {
        return;
    }
    let row = |line: &&Line| [line.case.clone(), line.result.pipeline.to_string(), line.result.label()];
    output::table([title, "fails in", "outcome"], lines.iter().map(row));
    say("");
}
