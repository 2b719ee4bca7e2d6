use std::path::PathBuf;

use anyhow::bail;
use harness::{Environment, GitRange, Pipeline, VersionBisection, WorkerPool};
use model::{Bisection, JobResult, PipelineKind, PipelineName};
use serde_json::json;

use super::target::{Target, TargetArguments};
use crate::exit::Exit;
use crate::output::{self, note, say};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Bisect the commits of this repository, and not the installed versions. It is only read
    #[arg(long, value_name = "DIR", requires_all = ["good", "bad", "build", "compiler"])]
    git: Option<PathBuf>,
    /// A commit that passes. If it is the later one, the answer is the commit that fixed the fault
    #[arg(long, value_name = "COMMIT", requires = "git")]
    good: Option<String>,
    /// A commit that fails
    #[arg(long, value_name = "COMMIT", requires = "git")]
    bad: Option<String>,
    /// A shell command that builds, in a clone. A commit on which it fails is skipped
    #[arg(long, value_name = "COMMAND", requires = "git")]
    build: Option<String>,
    /// The compiler that it makes, within the clone
    #[arg(long, value_name = "PATH", requires = "git")]
    compiler: Option<PathBuf>,
    /// Write the diff of the pass at fault, and that of two builds' outputs, into this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let target = arguments.target.load(settings).await?;
    let environment = settings.environment().await?;
    let keep = arguments.keep.clone();
    let VersionBisection { bisection, no_pass, .. } = match git_range(arguments) {
        Some(range) => {
            let bisection = over_commits(&target, &range, &environment, settings).await?;
            VersionBisection { bisection, no_pass: None, passing: None }
        }
        None => over_versions(&target, &environment, settings).await?,
    };
    // With other flags or another pipeline, the answer is not the stored finding's.
    if let Some(stored) = &target.stored
        && stored.finding.case == target.case
        && stored.finding.pipeline.kind == bisection.pipeline.kind
    {
        stored.store.add_bisection(&stored.finding.id, &bisection).await?;
    }
    // The bisection has all the code that there is to show.
    let bare = JobResult::new(bisection.pipeline.clone(), bisection.outcome, None, String::new());
    if let Some(folder) = &keep {
        output::keep_code(folder, &bare, Some(&bisection))?;
    }
    if settings.json {
        output::json(&json!(bisection));
        return Ok(Exit::Clean);
    }

    let rows = bisection.tried.iter().map(|probe| [probe.name.clone(), probe.detail.clone()]);
    output::table([&bisection.pipeline.kind.to_string(), "outcome"], rows);
    say("");
    for conclusion in reports::conclusions(&bisection) {
        say(conclusion);
    }
    if bisection.last_good.is_none() && bisection.first_bad.is_some() {
        say("No earlier build passes, so the fault may be older.");
    }
    if let Some(why) = no_pass {
        say(format!("No pass is named: {why}."));
    }
    for workaround in &bisection.workarounds {
        say(workaround);
    }
    output::comparisons(&bare, Some(&bisection));
    Ok(Exit::Clean)
}

/// clap has checked that either all of these options are given, or none.
fn git_range(arguments: Arguments) -> Option<GitRange> {
    Some(GitRange {
        repository: arguments.git?,
        ends: [arguments.good?, arguments.bad?],
        build: arguments.build?,
        compiler: arguments.compiler?,
    })
}

async fn over_commits(
    target: &Target,
    range: &GitRange,
    environment: &Environment,
    settings: &Settings,
) -> anyhow::Result<Bisection> {
    let names = if settings.on.is_empty() { target.default_pipelines() } else { settings.on.clone() };
    let kind = names.iter().map(|name| name.kind).find(|&kind| kind != PipelineKind::Builtin);
    let pipeline = Pipeline::awaiting_build(kind.unwrap_or(PipelineKind::DxcDxil), environment)?;
    let report = |commit: &str, what: &str| note(format!("{commit}: {what}"));
    Ok(harness::bisect_commits(environment, &target.case, &pipeline, range, &report).await?)
}

/// Bisects the first pipeline of which some version fails.
pub(super) async fn over_versions(
    target: &Target,
    environment: &Environment,
    settings: &Settings,
) -> anyhow::Result<VersionBisection> {
    let kinds: Vec<PipelineName> = target.default_pipelines().iter().map(|name| name.kind.into()).collect();
    let given = settings.pipelines(environment, &kinds)?;
    let mut one_of_each_kind = given.clone();
    one_of_each_kind.dedup_by_key(|pipeline| pipeline.kind());
    // Unless other pipelines are named, it is the finding's own fault that is sought.
    let like = match &target.stored {
        Some(stored) if settings.on.is_empty() => Some(&stored.finding.result),
        _ => None,
    };

    let mut pool = WorkerPool::new(environment);
    let mut outcomes = Vec::new();
    for pipeline in one_of_each_kind {
        let mut versions = pipeline.versions(environment);
        let wants_every_version =
            settings.on.iter().any(|name| name.kind == pipeline.kind() && name.version.is_none());
        if !settings.on.is_empty() && !wants_every_version {
            versions.retain(|version| given.contains(version));
        }
        let verdict = harness::judge_case(&mut pool, &target.case, &versions, 0).await;
        if let Some(found) = harness::bisect_versions(&mut pool, &verdict, like).await {
            return Ok(found);
        }
        if let Some(unchecked) = verdict.results.iter().find(|result| verdict.falls_short(result)) {
            return Err(harness::Error::not_checked(unchecked).into());
        }
        match verdict.bad_input {
            Some(why) => outcomes.push(why),
            None => outcomes
                .extend(verdict.results.iter().map(|one| format!("{} is {}", one.pipeline, one.label()))),
        }
    }
    bail!("no installed version has the fault, so there is nothing to bisect: {}", outcomes.join(", "))
}
