use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use corpus::Example;
use harness::{CaseVerdict, Pipeline, ReductionTask, WorkerPool};
use model::{Case, FindingId, JobResult, Outcome};
use oracles::Symptom;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::target::{Target, TargetArguments};
use crate::exit::Exit;
use crate::output::{self, note, say};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the result here, as .hlsl or .test, and each improvement on the way [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep what makes this shell command exit with 0. The shader's path replaces `{}`, or else ends the command
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// How many candidates are tried at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    target: TargetArguments,
}

/// The smallest case so far.
struct Best {
    case: Case,
    result: Option<JobResult>,
    /// How many candidates it took, once the reduction is finished.
    attempts: Option<usize>,
    id: Option<FindingId>,
}

impl Best {
    fn unfinished(case: &Case, result: Option<&JobResult>) -> Self {
        Self { case: case.clone(), result: result.cloned(), attempts: None, id: None }
    }
}

/// Keeps each improvement, so that an interrupt loses nothing.
struct Progress<'a> {
    best: RefCell<Best>,
    out: Option<&'a Path>,
}

impl Progress<'_> {
    fn improve(&self, smaller: &Case, result: Option<&JobResult>) {
        let before = self.best.replace(Best::unfinished(smaller, result));
        let lines = smaller.source.lines().count();
        if before.case.source.lines().count() != lines {
            note(format!("  {lines} lines"));
        }
        if let Some(path) = self.out {
            // If this fails, so does the last write, which says why.
            let _ = corpus::write_case(path, smaller);
        }
    }
}

pub async fn run(
    arguments: Arguments,
    settings: &Settings,
    interrupt: &CancellationToken,
) -> anyhow::Result<Exit> {
    let target = arguments.target.load(settings).await?;
    let slots = settings.slots(arguments.jobs);
    let out = arguments.out.as_deref();
    if let Some(path) = out {
        corpus::check_writable(path, &target.case)?;
    }
    let progress = Progress { best: Best::unfinished(&target.case, None).into(), out };
    let work = async {
        match &arguments.test {
            Some(test) => by_command(&target, test, settings, slots, &progress).await,
            None => by_pipeline(&target, settings, slots, &progress).await,
        }
    };
    let Best { case, result, attempts, id } = match interrupt.run_until_cancelled(work).await {
        Some(ended) => ended?,
        None => progress.best.into_inner(),
    };

    if let Some(path) = out {
        corpus::write_case(path, &case)
            .with_context(|| format!("the reduced case was\n{}", corpus::to_hlsl(&case)))?;
    }
    let lines = case.source.lines().count();
    if settings.json {
        output::json(&json!({
            "id": id,
            "source": case.source,
            "flags": case.flags.to_string(),
            "lines": lines,
            "finished": attempts.is_some(),
            "attempts": attempts,
            "result": result,
        }));
    } else if out.is_none() {
        say(corpus::to_hlsl(&case).trim_end());
    }
    match attempts {
        Some(attempts) => note(format!("reduced to {lines} lines in {attempts} attempts")),
        None => note(format!("stopped at {lines} lines")),
    }
    if let Some(id) = id {
        note(format!("stored as finding {id}"));
    }
    Ok(Exit::Clean)
}

async fn by_command(
    target: &Target,
    test: &str,
    settings: &Settings,
    slots: usize,
    progress: &Progress<'_>,
) -> anyhow::Result<Best> {
    let improved = |case: &Case| progress.improve(case, None);
    let reduction = harness::reduce_by_command(&target.case, test, settings.limits, slots, &improved).await?;
    Ok(Best { case: reduction.case, result: None, attempts: Some(reduction.attempts), id: None })
}

/// Reduces for the first pipeline in which the case fails.
async fn by_pipeline(
    target: &Target,
    settings: &Settings,
    slots: usize,
    progress: &Progress<'_>,
) -> anyhow::Result<Best> {
    let environment = settings.environment().await?;
    let pipelines = settings.pipelines(&environment, &target.default_pipelines())?;
    let mut pools: Vec<WorkerPool<'_>> = (0..slots).map(|_| WorkerPool::new(&environment)).collect();
    let verdict = harness::judge_case(&mut pools[0], &target.case, &pipelines, 0).await;
    let Some(position) = verdict.results.iter().position(|result| result.outcome.is_fault()) else {
        return Err(nothing_to_reduce(&verdict));
    };
    let result = &verdict.results[position];
    // Made-up inputs stay only if the fault needs them.
    let case =
        if result.needs_execution() || !result.steps.is_empty() { &verdict.case } else { &target.case };
    note(format!(
        "reducing {} lines: {} in {}",
        case.source.lines().count(),
        result.outcome,
        result.pipeline
    ));

    // The store keeps a finding's own fault, and not what other flags or pipelines make of its case.
    let stored = target.stored.as_ref().filter(|stored| {
        stored.finding.case == *case
            && stored.finding.pipeline == result.pipeline
            && Symptom::of(&stored.finding.result) == Symptom::of(result)
    });
    let pipeline = &verdict.pipelines[position];
    let name = stored.map_or_else(|| oracles::provisional_name(result), |stored| stored.finding.name());
    let stored = stored.map(|stored| (&stored.store, stored.occurrence));
    let forbidden = if settings.uses_catalogue {
        harness::forbidden_triggers(pipeline, case, result)?
    } else {
        Vec::new()
    };
    let task = ReductionTask {
        pipeline,
        forbidden: &forbidden,
        control: control(&verdict, result),
        original: Example { name: &name, case, result },
        stored,
        stop: &|| false,
        other_work: None,
        improved: &|case, result| progress.improve(case, Some(result)),
    };
    let reduced = harness::reduce(&mut pools, task).await?;
    let mut id = stored.map(|_| name.id.clone());
    if let Some(stored) = stored
        && reduced.finished
    {
        let filing =
            harness::file_reduced(&mut pools[0], stored, &name, pipeline, &reduced, settings.uses_catalogue);
        id = Some(filing.await?);
    }
    let attempts = if reduced.finished { Some(reduced.attempts) } else { None };
    Ok(Best { case: reduced.case, result: Some(reduced.result), attempts, id })
}

/// A pipeline that takes the shader, if one is needed. Without our front end, only another compiler can say that a
/// candidate is still valid.
fn control<'a>(verdict: &'a CaseVerdict, fault: &JobResult) -> Option<&'a Pipeline> {
    if verdict.is_vouched_for || !matches!(fault.outcome, Outcome::Rejected | Outcome::InvalidOutput) {
        return None;
    }
    let passes = |other: &JobResult| !other.outcome.is_fault() && oracles::is_spared(fault, other);
    verdict.pipelines.get(verdict.results.iter().position(passes)?)
}

fn nothing_to_reduce(verdict: &CaseVerdict) -> anyhow::Error {
    if let Some(unchecked) = verdict.results.iter().find(|result| verdict.falls_short(result)) {
        return harness::Error::not_checked(unchecked).into();
    }
    if let Some(why) = &verdict.bad_input {
        return anyhow!("{why}");
    }
    let mut outcomes = Vec::new();
    for result in &verdict.results {
        let mut outcome = format!("{} is {}", result.pipeline, result.label());
        if let Some(why) = result.detail.lines().next() {
            outcome += &format!(" ({why})");
        }
        outcomes.push(outcome);
    }
    anyhow!("the case does not fail, so there is nothing to reduce: {}", outcomes.join(", "))
}
