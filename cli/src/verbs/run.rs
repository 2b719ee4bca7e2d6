use anyhow::bail;
use model::{JobResult, Outcome};
use serde_json::json;

use super::target::TargetArguments;
use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, note, say};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetArguments,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let (target, lab) = (arguments.target.load(settings).await?, settings.lab().await?);
    let pipelines = settings.pipelines(&lab, &target.default_pipelines())?;
    note(format!("flags: {}", target.case.flags));
    let verdict = harness::judge_case(&lab, &target.case, &pipelines).await;
    let any = |test: fn(Outcome) -> bool| verdict.results.iter().any(|result| test(result.outcome));
    match &verdict.bad_input {
        Some(why) if !any(Outcome::is_fault) => bail!("{why}"),
        Some(why) => note(format!("warning: {why}")),
        None => {}
    }
    if settings.json {
        output::json(&json!({ "flags": target.case.flags.to_string(), "results": verdict.results }));
    } else {
        show(&verdict.results);
    }
    Ok(match (any(Outcome::is_fault), any(|outcome| outcome == Outcome::Infrastructure)) {
        (true, _) => Exit::Finding,
        (false, true) => Exit::BrokenSetup,
        (false, false) => Exit::Clean,
    })
}

fn show(results: &[JobResult]) {
    let row = |result: &JobResult| {
        let progress = match (result.executed, result.compared) {
            (true, true) => "executed and compared",
            (true, false) => "executed, not judged",
            (false, _) => "not executed",
        };
        let stage = if result.outcome.is_fault() { reports::blame(result) } else { "-".into() };
        [result.pipeline.to_string(), result.outcome.to_string(), stage, progress.into()]
    };
    output::table(["pipeline", "outcome", "stage", ""], results.iter().map(row));
    for result in results.iter().filter(|result| !result.detail.is_empty() || !result.evidence.is_empty()) {
        say(format!("\n{}:", result.pipeline));
        output::explanation(result);
    }
    let mut groups: Vec<Vec<&JobResult>> = Vec::new();
    for result in results.iter().filter(|result| result.executed) {
        match groups.iter_mut().find(|group| group[0].actual == result.actual) {
            Some(group) => group.push(result),
            None => groups.push(vec![result]),
        }
    }
    if let Some(adapter) = groups.first().and_then(|group| group[0].adapter.as_ref()) {
        say(format!("\nOn {adapter}, these agree:"));
    }
    for group in groups {
        let is_right = group[0].compared && group[0].outcome == Outcome::Ok;
        let names = group
            .iter()
            .map(|result| result.pipeline.to_string())
            .chain(is_right.then(|| "the expected outputs".into()));
        output::indented(&names.collect::<Vec<_>>().join(", "));
    }
}
