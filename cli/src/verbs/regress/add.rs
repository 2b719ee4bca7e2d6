//! `regress --add`: keeps a case, with what each version makes of it today.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use corpus::{Expectation, Row};
use harness::{Environment, Pipeline, WorkerPool};
use model::{Gap, JobResult, Outcome, PipelineName};
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, say};
use crate::settings::Settings;
use crate::verbs::target::{Target, TargetArguments};

#[derive(clap::Args)]
#[group(id = "adding")]
pub struct Arguments {
    /// Keep this case, with the outcome of each installed version as what is expected of it
    #[arg(long, value_name = "FILE|ID", conflicts_with_all = ["commands", "extension"])]
    pub add: Option<PathBuf>,
    /// The folder to add it to
    #[arg(long, value_name = "DIR", default_value = "corpus/cases/added", requires = "add")]
    to: PathBuf,
    /// Where its bug is reported
    #[arg(long, value_name = "TEXT", default_value = "-", requires = "add")]
    report: String,
}

/// Every version of each pipeline takes part, unless `--on` names one.
fn pipelines(
    target: &Target,
    environment: &Environment,
    settings: &Settings,
) -> anyhow::Result<Vec<Pipeline>> {
    let mut names = Vec::new();
    for pipeline in settings.pipelines(environment, &target.default_pipelines())? {
        let mut name = pipeline.name();
        if !settings.on.iter().any(|asked| asked.kind == name.kind && asked.version.is_some()) {
            name.version = Some(PipelineName::ALL_VERSIONS.into());
        }
        names.push(name);
    }
    Ok(harness::select(&names, environment)?.pipelines)
}

/// A row for each pipeline of which some version takes the case.
fn rows(results: &[JobResult], report: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for versions in results.chunk_by(|one, other| one.pipeline.kind == other.pipeline.kind) {
        if versions.iter().any(|result| result.outcome != Outcome::Unsupported) {
            rows.push(Row {
                pipeline: versions[0].pipeline.kind.to_string(),
                versions: versions
                    .iter()
                    .map(|one| (one.pipeline.version.clone(), Expectation::of(one)))
                    .collect(),
                report: report.into(),
            });
        }
    }
    rows
}

/// `target` is the value of `--add`.
pub async fn run(target: TargetArguments, arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let target = target.load(settings).await?;
    let environment = settings.environment().await?;
    let pipelines = pipelines(&target, &environment, settings)?;
    let verdict = harness::judge_case(&mut WorkerPool::new(&environment), &target.case, &pipelines, 0).await;
    if let Some(why) = &verdict.bad_input
        && !verdict.has_fault()
    {
        bail!("{why}");
    }
    // An `ok` on record must not stand for a check that this machine could not make.
    for result in &verdict.results {
        if matches!(result.gap(), Some(Gap::SetupFailed | Gap::NoAdapter)) {
            return Err(harness::Error::not_checked(result).into());
        }
    }
    let rows = rows(&verdict.results, &arguments.report);
    ensure!(!rows.is_empty(), "no pipeline takes this case, so there is nothing to expect of it");
    let path = corpus::add_to_suite(&arguments.to, &target.name, &target.case, &rows)?;
    if settings.json {
        output::json(&json!({ "added": path.display().to_string(), "results": verdict.results }));
    } else {
        let row =
            |result: &JobResult| [result.pipeline.to_string(), super::tally::outcome_with_stage(result)];
        output::table(["pipeline", "outcome on record"], verdict.results.iter().map(row));
        say(format!("\nadded {}", path.display()));
    }
    Ok(Exit::Clean)
}
