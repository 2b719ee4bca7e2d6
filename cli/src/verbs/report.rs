use std::path::PathBuf;

use corpus::Store;
use serde_json::json;

use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, note, say};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_enum, default_value = "markdown")]
    format: Format,
    /// Write the report here [default: print it]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Markdown,
    /// A static site: `--out` names its folder
    Html,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let store = Store::open(&settings.database).await?;
    let findings = store.findings().await?;
    let campaigns: Vec<_> =
        store.campaigns().await?.into_iter().map(|campaign| (campaign.started, campaign.summary)).collect();
    let report = reports::Report::new(&findings, &campaigns, &settings.reproducing_options());
    let (report, out) = match arguments.format {
        Format::Markdown => (reports::markdown(&report), arguments.out),
        Format::Html => (dashboard::page(&report), arguments.out.map(|folder| folder.join("index.html"))),
    };
    if let Some(path) = &out {
        path.parent().map(fs_err::create_dir_all).transpose()?;
        fs_err::write(path, &report)?;
        note(format!("wrote {} findings to {}", findings.len(), path.display()));
    }
    if settings.json {
        output::json(&json!({ "findings": findings, "report": report }));
    } else if out.is_none() {
        say(report.trim_end());
    }
    Ok(Exit::Clean)
}
