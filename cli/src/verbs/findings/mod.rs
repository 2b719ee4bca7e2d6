mod export;
mod recheck;
mod show;
mod triage;

use corpus::{KnownFaults, Store};
use model::{Headline, Status};
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, say};
use crate::settings::Settings;
pub use recheck::recheck;
pub use show::Detailed;

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// List the findings
    List {
        /// Only those with one of these
        #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = triage::status)]
        status: Vec<Status>,
    },
    /// Show one finding: its case, the evidence, and the command that reproduces it
    Show(show::Arguments),
    /// Set a finding's status
    Triage(triage::Decide),
    /// Count findings as one from now on
    Merge(triage::Merge),
    /// Undo a merge, or make one occurrence a finding of its own
    Split(triage::Split),
    /// Run the findings on the builds that they have not met, and mark those that are fixed or have regressed
    Recheck,
    /// Write an issue draft. Nothing is sent
    Export(export::Arguments),
    /// Print the findings that are not fixed, as a list of known faults to check in
    Known,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let store = Store::open(&settings.database).await?;
    match arguments {
        Arguments::List { status } => {
            let mut findings = store.headlines().await?;
            findings.retain(|finding| status.is_empty() || status.contains(&finding.status));
            list(&findings, settings);
        }
        Arguments::Known => print_known_faults(&store, settings).await?,
        Arguments::Show(arguments) => show::run(arguments, &store, settings).await?,
        Arguments::Triage(arguments) => list(&arguments.run(&store).await?, settings),
        Arguments::Merge(arguments) => list(&arguments.run(&store).await?, settings),
        Arguments::Split(arguments) => list(&arguments.run(&store).await?, settings),
        Arguments::Export(arguments) => export::run(arguments, settings).await?,
        Arguments::Recheck => {
            let changed = recheck(&store, settings).await?;
            list(&changed, settings);
            if changed.iter().any(|finding| finding.status == Status::Regressed) {
                return Ok(Exit::Finding);
            }
        }
    }
    Ok(Exit::Clean)
}

async fn print_known_faults(store: &Store, settings: &Settings) -> anyhow::Result<()> {
    let campaigns: Vec<_> = store.campaigns().await?.iter().map(|record| record.id).collect();
    let cases = store.cases_met(&campaigns, "").await?;
    let mut text = String::new();
    for finding in store.findings_where(|finding| finding.status != Status::Fixed).await? {
        text += &KnownFaults::lines(&finding, &cases);
        if finding.reduced && KnownFaults::is_too_coarse(&finding.first_title) {
            text += &KnownFaults::line(&harness::current_name(&finding));
        }
    }
    if settings.json {
        output::json(&json!({ "known": text }));
    } else {
        say(text.trim_end());
    }
    Ok(())
}

fn row(finding: &Headline) -> [String; 7] {
    let mut title = finding.title.clone();
    if finding.uncertain {
        title += " (blame uncertain)";
    }
    if let Some(rate) = finding.flaky {
        title += &format!(" ({rate})");
    }
    if let Some(link) = &finding.link {
        title += &format!(" <{link}>");
    }
    [
        finding.id.to_string(),
        finding.status.to_string(),
        finding.outcome.to_string(),
        finding.pipeline.to_string(),
        finding.count.to_string(),
        format!("{}{}", finding.lines, if finding.reduced { "" } else { "*" }),
        title,
    ]
}

fn list(findings: &[Headline], settings: &Settings) {
    if settings.json {
        output::json(&json!({ "findings": findings }));
    } else if findings.is_empty() {
        say("no findings");
    } else {
        output::table(
            ["id", "status", "outcome", "pipeline", "count", "lines", "title"],
            findings.iter().map(row),
        );
        if findings.iter().any(|finding| !finding.reduced) {
            say("* not fully reduced: `hlslsmith reduce ID` goes on from there");
        }
    }
}
