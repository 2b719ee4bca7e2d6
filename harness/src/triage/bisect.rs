//! Bisection over the installed versions. They are few, so all are tried.

use model::{Bisection, Diagnosis, JobResult, Probe, Reproduces};

use super::diagnosis::diagnose;
use super::inspect::build_diff;
use super::passes::NoPass;
use super::reproduce::{Experiment, reproduces};
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::options::RunOptions;
use crate::user_case::CaseVerdict;

pub struct VersionBisection {
    pub bisection: Bisection,
    /// Why the bisection names no pass, if it names none.
    pub no_pass: Option<NoPass>,
    /// The version that fixed the fault or, if none has, the last before it came.
    pub passing: Option<Pipeline>,
}

pub(super) fn probe(name: String, fault: &JobResult, result: &JobResult) -> Probe {
    let detail =
        if result.outcome.is_fault() { corpus::Expectation::of(result).to_string() } else { result.label() };
    Probe { name, fails: reproduces(fault, result), detail }
}

/// Finds the newest unbroken stretch of failures among `tried`, which are oldest first, and what lies on each side of it.
pub(super) fn conclude(fault: &JobResult, tried: Vec<Probe>) -> Bisection {
    let fails = |probe: &Probe| probe.fails == Reproduces::Yes;
    let passes = |probe: &Probe| probe.fails == Reproduces::No;
    let last_bad = tried.iter().rposition(fails).unwrap_or(0);
    let last_good = tried[..last_bad].iter().rposition(passes);
    let start = last_good.unwrap_or(0);
    let first_bad = (start..tried.len()).find(|&position| fails(&tried[position]));
    let first_fixed = (last_bad..tried.len()).find(|&position| passes(&tried[position]));

    let mut unclear = Vec::new();
    for (before, after, verb) in [(last_good, first_bad, "came"), (Some(last_bad), first_fixed, "went")] {
        if let Some(before) = before
            && let Some(after) = after
        {
            for Probe { name, detail, .. } in tried.iter().take(after).skip(before + 1) {
                unclear.push(format!(
                    "It may be that the fault {verb} with {name}, which cannot say: {detail}."
                ));
            }
        }
    }
    if let Some(earlier) = tried[..start].iter().rfind(|probe| fails(probe)) {
        unclear.push(format!(
            "{} fails too, so the fault has come more than once, or there are two.",
            earlier.name
        ));
    }

    let name_at = |position: Option<usize>| position.map(|position| tried[position].name.clone());
    Bisection {
        pipeline: fault.pipeline.clone(),
        outcome: fault.outcome,
        last_good: name_at(last_good),
        first_bad: name_at(first_bad),
        first_fixed: name_at(first_fixed),
        tried,
        pass: None,
        pass_code: None,
        build_diff: None,
        workarounds: Vec::new(),
        unclear,
    }
}

/// `verdict` is on the versions of one pipeline, oldest first. The fault sought is `like`, or else that of the newest
/// version that has one. `None` if no version has it.
pub async fn bisect_versions(
    pool: &mut WorkerPool<'_>,
    verdict: &CaseVerdict,
    like: Option<&JobResult>,
) -> Option<VersionBisection> {
    let is_sought = |result: &JobResult| match like {
        Some(like) => reproduces(like, result) == Reproduces::Yes,
        None => result.outcome.is_fault(),
    };
    let (pipeline, fault) =
        verdict.pipelines.iter().zip(&verdict.results).rfind(|(_, result)| is_sought(result))?;
    let mut tried = Vec::new();
    for result in &verdict.results {
        let name = result.pipeline.version.clone().unwrap_or_else(|| result.pipeline.to_string());
        tried.push(probe(name, fault, result));
    }
    let options = RunOptions::usual(pool.environment);
    let (diagnosis, no_pass) =
        diagnose(pool, Experiment { fault, case: &verdict.case, pipeline, options }).await;
    let Diagnosis { pass, pass_code, workarounds, .. } = diagnosis;
    let mut bisection = Bisection { pass, pass_code, workarounds, ..conclude(fault, tried) };

    let position_of =
        |name: &Option<String>| bisection.tried.iter().position(|probe| Some(&probe.name) == name.as_ref());
    let neighbours = match (position_of(&bisection.last_good), position_of(&bisection.first_fixed)) {
        (Some(good), _) => {
            position_of(&bisection.first_bad).map(|bad| (&verdict.pipelines[good], &verdict.results[bad]))
        }
        (None, fixed) => fixed.map(|fixed| (&verdict.pipelines[fixed], fault)),
    };
    let passing = position_of(&bisection.first_fixed).or(position_of(&bisection.last_good));
    if let Some((passing, failing)) = neighbours {
        bisection.build_diff = build_diff(pool, &verdict.case, passing, failing).await;
    }
    Some(VersionBisection {
        bisection,
        no_pass,
        passing: passing.map(|position| verdict.pipelines[position].clone()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_stretch_of_failures_is_the_answer_and_gaps_are_named() {
        let fault =
            JobResult::new(model::PipelineKind::Fxc.into(), model::Outcome::Crash, None, String::new());
        for (row, expected) in [
            ("gbbg", "0 1 3 0"),
            ("bb", "- 0 - 0"),
            ("?bg", "- 1 2 0"),
            ("g?b??g", "0 2 5 3"),
            ("bgb", "1 2 - 1"),
        ] {
            let probe = |(position, mark): (usize, char)| {
                let fails = match mark {
                    'b' => Reproduces::Yes,
                    'g' => Reproduces::No,
                    _ => Reproduces::Unknown,
                };
                Probe { name: position.to_string(), fails, detail: String::new() }
            };
            let found = conclude(&fault, row.char_indices().map(probe).collect());
            let names =
                [found.last_good, found.first_bad, found.first_fixed].map(|name| name.unwrap_or("-".into()));
            assert_eq!(format!("{} {}", names.join(" "), found.unclear.len()), expected, "{row}");
        }
    }
}
