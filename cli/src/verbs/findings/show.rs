use std::path::PathBuf;

use corpus::Store;
use model::Finding;
use serde::Serialize;
use serde_json::json;

use crate::output::{self, say};
use crate::settings::Settings;

const SHOWN_OCCURRENCES: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The finding's id, or the start of it
    id: String,
    /// Also write its case here, as .hlsl or .test
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the output of each stage of a chain into this folder, as text
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Show the case of this occurrence, in place of the best
    #[arg(long, value_name = "KEY")]
    occurrence: Option<String>,
}

#[derive(Serialize)]
pub struct Detailed<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    source: &'a str,
    flags: String,
    result: &'a model::JobResult,
    command: String,
}

impl<'a> Detailed<'a> {
    pub fn of(finding: &'a Finding, settings: &Settings) -> Self {
        let command = reports::reproduce_command(finding, &settings.reproducing_options());
        Self {
            finding,
            source: &finding.case.source,
            flags: finding.case.flags.to_string(),
            result: &finding.result,
            command,
        }
    }
}

pub async fn run(
    Arguments { id, out, keep, occurrence }: Arguments,
    store: &Store,
    settings: &Settings,
) -> anyhow::Result<()> {
    let (mut finding, _) = store.finding(&id).await?;
    if let Some(key) = occurrence {
        let chosen = super::triage::occurrence(store, &finding, &key).await?;
        (finding.case, finding.result) = store.case_of(chosen.id).await?;
        finding.headline.reduced = chosen.reduced;
    }
    if let Some(path) = &out {
        corpus::write_case(path, &finding.case)?;
    }
    if let Some(folder) = &keep {
        output::keep_listings(folder, &finding.result)?;
    }
    let detailed = Detailed::of(&finding, settings);
    let bisection = store.bisection(&finding.id).await?;
    let occurrences = store.occurrences(finding.ids(), SHOWN_OCCURRENCES).await?;
    if settings.json {
        let mut object = json!(detailed);
        object["bisection"] = json!(bisection);
        object["occurrences"] = json!(occurrences);
        output::json(&object);
        return Ok(());
    }

    let result = &finding.result;
    say(format!("{} {}\n", finding.id, finding.title));
    say(format!("outcome   {} in {}", result.label(), result.pipeline));
    say(format!("stage     {}", reports::blame(result)));
    say(format!("status    {}", finding.status));
    if let Some(link) = &finding.link {
        say(format!("link      {link}"));
    }
    say(format!("count     {}", finding.count));
    if let Some(adapter) = &result.adapter {
        say(format!("adapter   {adapter}"));
    }
    for id in &finding.merged {
        say(format!("merged    {id}"));
    }
    for change in &finding.history {
        say(format!("history   {} {}", change.at, change.decision));
    }
    for line in bisection.iter().flat_map(reports::conclusions) {
        say(format!("bisected  {line}"));
    }
    say(format!("case      {}\n", reports::case_size(&finding)));
    say(corpus::to_hlsl(&finding.case));
    output::explanation(result);
    for sentence in reports::background(&finding) {
        output::indented(&sentence);
    }
    for workaround in &result.diagnosis.workarounds {
        output::indented(workaround);
    }
    if occurrences.len() > 1 {
        say("");
        let rows =
            occurrences.iter().map(|one| [one.key.clone(), one.pipeline.to_string(), one.lines.to_string()]);
        output::table(["occurrence", "pipeline", "lines"], rows);
    }
    say(format!("\nReproduce it:\n  {}", detailed.command));
    Ok(())
}
