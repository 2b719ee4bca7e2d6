use std::path::{Path, PathBuf};

use anyhow::bail;
use harness::{Bench, CaseVerdict};
use model::{JobResult, Outcome, Outputs};
use oracles::Interpretation;
use serde_json::json;

use super::target::TargetArguments;
use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, note, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// For the inputs that a shader without any gets
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also write the case as it ran, with its inputs and included files, as .hlsl or .test
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the output of each stage into this folder, and the SPIR-V that the driver got
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let (target, lab) = (arguments.target.load(settings).await?, settings.lab().await?);
    let pipelines = settings.pipelines(&lab, &target.default_pipelines())?;
    let verdict = Bench::new(&lab).judge_case(&target.case, &pipelines, arguments.seed).await;
    let any = |test: fn(Outcome) -> bool| verdict.results.iter().any(|result| test(result.outcome));
    match &verdict.bad_input {
        Some(why) if !any(Outcome::is_fault) => bail!("{why}"),
        Some(why) => note(format!("warning: {why}")),
        None => {}
    }
    if verdict.inputs_are_seeded {
        note(format!("inputs: made up from seed {}", arguments.seed));
    }
    arguments.out.iter().try_for_each(|path| corpus::write_case(path, &verdict.case))?;
    arguments.keep.iter().try_for_each(|folder| keep(folder, &verdict))?;
    if settings.json {
        output::json(&json!({
            "flags": target.case.flags.to_string(),
            "includes": target.case.includes.keys().collect::<Vec<_>>(),
            "notes": target.notes,
            "seed": verdict.inputs_are_seeded.then_some(arguments.seed),
            "interpreter": interpreter(&verdict),
            "groups": groups(&verdict),
            "results": verdict.results,
        }));
    } else {
        show(&verdict);
    }
    Ok(match (any(Outcome::is_fault), any(|outcome| outcome == Outcome::Infrastructure)) {
        (true, _) => Exit::Finding,
        (false, true) => Exit::BrokenSetup,
        (false, false) => Exit::Clean,
    })
}

fn keep(folder: &Path, verdict: &CaseVerdict) -> std::io::Result<()> {
    for result in &verdict.results {
        output::keep_listings(&folder.join(result.pipeline.to_string()), result)?;
    }
    verdict.files.iter().try_for_each(|(path, bytes)| output::keep_file(&folder.join(path), bytes))
}

#[derive(serde::Serialize)]
pub struct InterpreterReport {
    /// `wrong-code` if its answer is not what the file expects.
    pub outcome: Outcome,
    /// Whether its answer is the only right one.
    decisive: bool,
    /// Whether the file expects anything.
    pub compared: bool,
    detail: String,
}

pub fn interpreter(verdict: &CaseVerdict) -> InterpreterReport {
    match &verdict.interpretation {
        Interpretation::Answer { doubt, difference, .. } => InterpreterReport {
            outcome: if difference.is_some() { Outcome::WrongCode } else { Outcome::Ok },
            decisive: doubt.is_none(),
            compared: verdict.case.expected.is_some(),
            detail: difference.iter().chain(doubt).cloned().collect::<Vec<_>>().join("\n"),
        },
        Interpretation::Declined(why) | Interpretation::TooLong(why) | Interpretation::PastLimit(why) => {
            let detail = verdict
                .case
                .terms
                .compile_only
                .clone()
                .filter(|_| verdict.case.inputs.is_none())
                .unwrap_or_else(|| why.clone());
            InterpreterReport { outcome: Outcome::Unsupported, decisive: false, compared: false, detail }
        }
    }
}

/// The pipelines with the same outputs. All that were judged right count as the same.
fn groups(verdict: &CaseVerdict) -> Vec<Vec<String>> {
    let is_right = |result: &JobResult| result.compared && result.outcome == Outcome::Ok;
    let voices = verdict.results.iter().filter(|result| result.executed);
    let voices = voices
        .map(|result| (result.actual.as_ref().filter(|_| !is_right(result)), result.pipeline.to_string()));
    let mut groups: Vec<(Option<&Outputs>, Vec<String>)> = Vec::new();
    for (outputs, name) in voices {
        match groups.iter_mut().find(|(shared, _)| *shared == outputs) {
            Some((_, names)) => names.push(name),
            None => groups.push((outputs, vec![name])),
        }
    }
    let own = if let Interpretation::Answer { outputs, .. } = &verdict.interpretation {
        Some(outputs)
    } else {
        None
    };
    let named = |(outputs, mut names): (Option<&Outputs>, Vec<String>)| {
        names.extend(outputs.is_none().then(|| "the expected outputs".into()));
        names.extend((outputs.is_some() && outputs == own).then(|| "the interpreter".into()));
        names
    };
    groups.into_iter().map(named).collect()
}

fn show(verdict: &CaseVerdict) {
    let results = &verdict.results;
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

    let mut explained: Vec<Vec<&JobResult>> = Vec::new();
    for result in results.iter().filter(|result| !result.detail.is_empty() || !result.evidence.is_empty()) {
        match explained
            .iter_mut()
            .find(|alike| (&alike[0].detail, &alike[0].evidence) == (&result.detail, &result.evidence))
        {
            Some(alike) => alike.push(result),
            None => explained.push(vec![result]),
        }
    }
    for alike in explained {
        say(format!(
            "\n{}:",
            alike.iter().map(|result| result.pipeline.to_string()).collect::<Vec<_>>().join(", ")
        ));
        output::explanation(alike[0]);
    }
    if verdict.case.inputs.is_some() {
        let InterpreterReport { outcome, decisive, compared, detail } = interpreter(verdict);
        say(match (outcome, compared, decisive) {
            (Outcome::Unsupported, ..) => "\nThe interpreter: unsupported.",
            (Outcome::WrongCode, ..) => "\nThe interpreter does not give the expected outputs.",
            (_, true, true) => "\nThe interpreter gives the expected outputs.",
            (_, true, false) => "\nThe interpreter gives the expected outputs, and cannot rule out others.",
            (_, false, true) => "\nThe interpreter has the one right answer.",
            (_, false, false) => {
                "\nThe interpreter has an answer, and cannot rule out others. It blames nobody."
            }
        });
        if results.iter().all(|result| result.detail != detail) {
            output::indented(&detail);
        }
    }
    if let Some(adapter) =
        results.iter().find(|result| result.executed).and_then(|result| result.adapter.as_ref())
    {
        say(format!("\nOn {adapter}, these agree:"));
    }
    groups(verdict).iter().for_each(|names| output::indented(&names.join(", ")));
}
