mod agreement;

use std::path::{Path, PathBuf};

use anyhow::bail;
use harness::{CaseVerdict, WorkerPool};
use model::{Case, JobResult, Outcome};
use serde_json::json;

use super::interpreter_report::InterpreterReport;
use super::target::TargetArguments;
use super::upgrade_report::UpgradeReport;
use crate::exit::Exit;
use crate::options::Builds;
use crate::output::{self, note, say};
use crate::settings::Settings;
use agreement::groups;

#[derive(clap::Args)]
pub struct Arguments {
    /// For the inputs that a shader without any gets
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also write the case as it ran, with its inputs and included files, as .hlsl or .test
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the output of each stage into this folder, and the SPIR-V that the driver got, as binaries and as text
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    builds: Builds,
    #[command(flatten)]
    target: TargetArguments,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let target = arguments.target.load(settings).await?;
    let environment = settings.environment().await?;
    let mut pool = WorkerPool::new(&environment);
    let (verdict, upgrades) = match arguments.builds.comparison(&settings.on, &environment)? {
        Some(comparison) => {
            let pairs = comparison.pipelines_for(&target.case);
            let (verdict, upgrades) =
                harness::judge_upgrade(&mut pool, &target.case, &pairs, arguments.seed).await;
            let reports = upgrade_reports(&verdict, upgrades);
            (verdict, Some(reports))
        }
        None => {
            let pipelines = settings.pipelines(&environment, &target.default_pipelines())?;
            (harness::judge_case(&mut pool, &target.case, &pipelines, arguments.seed).await, None)
        }
    };
    let has_fault =
        upgrades.as_ref().map_or(verdict.has_fault(), |reports| reports.iter().any(UpgradeReport::is_broken));
    match &verdict.bad_input {
        Some(why) if !has_fault => bail!("{why}"),
        Some(why) => note(format!("warning: {why}")),
        None => {}
    }
    if verdict.inputs_are_made_up {
        note(format!("inputs: made up from seed {}", arguments.seed));
    }
    if let Some(path) = &arguments.out {
        corpus::write_case(path, &verdict.case)?;
    }
    if let Some(folder) = &arguments.keep {
        keep(&mut pool, folder, &verdict).await?;
    }
    let mut shortfalls = shortfalls(&mut pool, &verdict).await;
    shortfalls.extend(upgrades.iter().flatten().filter_map(UpgradeReport::shortfall));
    let mut known = vec![None; verdict.results.len()];
    if settings.uses_catalogue {
        known = harness::look_up(&mut pool, &verdict.case, verdict.pipelines.iter().zip(&verdict.results))
            .await?;
    }
    let coverage = verdict.results.iter().map(JobResult::coverage).sum();
    if settings.json {
        let mut object = json!({
            "flags": target.case.flags.to_string(),
            "includes": target.case.includes.keys().collect::<Vec<_>>(),
            "notes": target.notes,
            "seed": if verdict.inputs_are_made_up { Some(arguments.seed) } else { None },
            "interpreter": InterpreterReport::of(&verdict),
            "groups": groups(&verdict),
            "results": verdict.results,
        });
        for (position, note) in known.iter().enumerate().filter(|(_, note)| note.is_some()) {
            object["results"][position]["catalogue"] = json!(note);
        }
        if let Some(reports) = &upgrades {
            object["upgrade"] = json!(reports);
        }
        output::add_coverage(&mut object, coverage, &shortfalls);
        output::json(&object);
    } else {
        show(&verdict);
        for (result, note) in verdict.results.iter().zip(&known) {
            if let Some(note) = note {
                say(format!("\n{}:", result.pipeline));
                output::indented(&reports::catalogue_sentences(note).join("\n"));
            }
        }
        for report in upgrades.iter().flatten() {
            say("");
            report.show();
        }
        say(format!("\n{coverage}"));
    }
    output::note_shortfalls(&shortfalls);
    Ok(if has_fault {
        Exit::Finding
    } else if shortfalls.is_empty() {
        Exit::Clean
    } else {
        Exit::BrokenSetup
    })
}

fn upgrade_reports(verdict: &CaseVerdict, upgrades: Vec<Option<harness::Upgrade>>) -> Vec<UpgradeReport> {
    let pairs = verdict.results.as_chunks().0.iter().zip(upgrades.into_iter().flatten());
    pairs
        .map(|([baseline, candidate], upgrade)| {
            UpgradeReport::new("The shader", baseline, candidate, upgrade)
        })
        .collect()
}

/// A sentence for each thing that was asked for and not checked.
async fn shortfalls(pool: &mut WorkerPool<'_>, verdict: &CaseVerdict) -> Vec<String> {
    let mut shortfalls = Vec::new();
    for (pipeline, result) in verdict.pipelines.iter().zip(&verdict.results) {
        if verdict.falls_short(result) {
            let why = result.detail.lines().next().unwrap_or_default();
            shortfalls.push(format!("{} was not checked: {why}", result.pipeline));
        } else if !result.outcome.is_fault()
            && harness::needs_self_test(result)
            && let Err(why) = harness::self_test(pool, pipeline).await
        {
            shortfalls.push(format!("{}: {why}", result.pipeline));
        }
    }
    if verdict.results.iter().all(|result| result.outcome == Outcome::Unsupported) {
        shortfalls.push("every pipeline is unsupported or excused, so nothing was checked".into());
    }
    shortfalls
}

async fn keep(pool: &mut WorkerPool<'_>, folder: &Path, verdict: &CaseVerdict) -> std::io::Result<()> {
    for (path, bytes) in harness::kept_files(pool, verdict).await {
        output::write_file(&folder.join(path), &bytes)?;
    }
    for result in &verdict.results {
        let mut result = result.clone();
        let is_passing_version =
            |other: &JobResult| other.pipeline.kind == result.pipeline.kind && other.outcome == Outcome::Ok;
        if let Some(passing) = verdict.results.iter().rposition(is_passing_version) {
            result.inspection.build_diff =
                harness::build_diff(pool, &verdict.case, &verdict.pipelines[passing], &result).await;
        }
        output::keep_code(&folder.join(result.pipeline.to_string()), &result, None)?;
    }
    Ok(())
}

fn show(verdict: &CaseVerdict) {
    let row = |result: &JobResult| {
        let progress = match (result.executed, result.compared) {
            (true, true) => "executed and compared",
            (true, false) => "executed, not compared",
            (false, _) => "not executed",
        };
        let stage = if result.outcome.is_fault() { reports::blame(result) } else { "-".into() };
        [result.pipeline.to_string(), result.label(), stage, progress.into()]
    };
    output::table(["pipeline", "outcome", "stage", ""], verdict.results.iter().map(row));
    show_explanations(&verdict.case, &verdict.results);
    if verdict.case.inputs.is_some() {
        let report = InterpreterReport::of(verdict);
        say(format!("\n{}", report.sentence()));
        report.reach_sentence().into_iter().for_each(say);
        if verdict.results.iter().all(|result| result.detail != report.detail) {
            output::indented(&report.detail);
        }
    }
    if let Some(executed) = verdict.results.iter().find(|result| result.executed)
        && let Some(adapter) = &executed.adapter
    {
        say(format!("\nOn {adapter}, those on one line agree:"));
    }
    for names in groups(verdict) {
        output::indented(&names.join(", "));
    }
}

/// Pipelines that have the same explanation share it.
fn show_explanations(case: &Case, results: &[JobResult]) {
    let mut explanations: Vec<(&JobResult, Vec<String>)> = Vec::new();
    for result in results {
        if result.detail.is_empty() && result.evidence.is_empty() {
            continue;
        }
        let name = result.pipeline.to_string();
        match explanations
            .iter_mut()
            .find(|(first, _)| first.detail == result.detail && first.evidence == result.evidence)
        {
            Some((_, names)) => names.push(name),
            None => explanations.push((result, vec![name])),
        }
    }
    for (result, names) in explanations {
        say(format!("\n{}:", names.join(", ")));
        output::explanation(result, &reports::wrong_words(case, result));
    }
}
