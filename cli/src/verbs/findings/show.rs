use std::path::PathBuf;

use corpus::Store;
use model::Finding;
use serde::Serialize;
use serde_json::json;

use crate::output::{self, say};
use crate::settings::Settings;

const SHOWN_OCCURRENCES: u32 = 10;
/// A longer output is left to `--keep`.
const MAX_SHOWN_LINES: usize = 200;

#[derive(clap::Args)]
pub struct Arguments {
    /// The finding's id, or the start of it
    id: String,
    /// Also write its case here, as .hlsl or .test
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write each stage's output as text into this folder, with any diffs and the stack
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
    let bisection = store.bisection(&finding.id).await?;
    if let Some(folder) = &keep {
        output::keep_code(folder, &finding.result, bisection.as_ref())?;
    }
    let detailed = Detailed::of(&finding, settings);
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
    for (at, event) in finding.events() {
        say(format!("history   {at} {event}"));
    }
    for line in bisection.iter().flat_map(reports::conclusions) {
        say(format!("bisected  {line}"));
    }
    say(format!("case      {}\n", reports::case_size(&finding)));
    say(corpus::to_hlsl(&finding.case));
    output::explanation(result, &reports::wrong_words(&finding.case, result));
    for sentence in reports::background(&finding) {
        output::indented(&sentence);
    }
    for workaround in &result.diagnosis.workarounds {
        output::indented(workaround);
    }
    if result.steps.is_empty()
        && let Some(listing) = result.blamed_listing()
        && listing.text.lines().count() <= MAX_SHOWN_LINES
    {
        say(format!("\nThe {} from {}:", listing.format.proper_name(), listing.stage));
        output::quoted(&listing.text);
    }
    output::comparisons(result, bisection.as_ref());
    if occurrences.len() > 1 {
        say("");
        let rows =
            occurrences.iter().map(|one| [one.key.clone(), one.pipeline.to_string(), one.lines.to_string()]);
        output::table(["occurrence", "pipeline", "lines"], rows);
    }
    say(format!("\nReproduce it:\n  {}", detailed.command));
    Ok(())
}
