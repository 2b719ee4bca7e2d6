use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;

use reports::Overview;
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::output::{self, note, say};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_enum, default_value = "markdown")]
    format: Format,
    /// Write the report here [default: print it]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Exit as the last run did: with 1 if it found something new, and with 3 if it is incomplete
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Markdown,
    /// The start of the Markdown report: what the last run changed
    Summary,
    Junit,
    Json,
    /// A static site: `--out` names its folder
    Html,
}

pub async fn run(Arguments { format, out, check }: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let site = settings.site().await?;
    let overview = Overview::of(&site.store, site.known.clone()).await?;
    let mut object = json!({ "findings": overview.findings, "campaigns": overview.campaigns });
    output::add_coverage(&mut object, overview.coverage(), &overview.shortfalls());
    object["unexplained"] = overview.unexplained().into();
    for (name, findings) in overview.changes() {
        object[name.to_lowercase()] = findings.iter().map(|finding| json!(finding.id)).collect();
    }

    let text = match format {
        Format::Markdown => Some(reports::markdown(&overview, &site.store.findings().await?, &site.options)),
        Format::Summary => Some(reports::summary(&overview)),
        Format::Junit => Some(reports::junit(&overview, &site.options)?),
        Format::Json => {
            let detailed = |finding| json!(super::findings::Detailed::of(finding, settings));
            object["findings"] = site.store.findings().await?.iter().map(detailed).collect::<Value>();
            Some(serde_json::to_string_pretty(&object)? + "\n")
        }
        Format::Html => {
            let folder = out.as_ref().context("a site is a folder of files: name it with --out")?;
            export(&site, folder).await?;
            None
        }
    };
    if let Some(path) = &out {
        if let Some(text) = &text {
            output::write_file(path, text.as_bytes())?;
        }
        note(format!("wrote {} findings to {}", overview.findings.len(), path.display()));
    }
    if settings.json {
        // A report in JSON is this very object.
        object["report"] = if matches!(format, Format::Json) { Value::Null } else { json!(text) };
        output::json(&object);
    } else if out.is_none()
        && let Some(text) = text
    {
        say(text.trim_end());
    }

    if !check {
        return Ok(Exit::Clean);
    }
    crate::campaign::note_vague_findings(&overview);
    output::note_shortfalls(&overview.shortfalls());
    Ok(overview.conclusion().into())
}

/// Also removes the pages of an earlier export that the database no longer has. Other files in the folder stay.
async fn export(site: &dashboard::Site, folder: &Path) -> anyhow::Result<()> {
    let mut written = HashSet::new();
    site.export(|name, text| {
        written.insert(name.to_owned());
        anyhow::Ok(output::write_file(&folder.join(name), text.as_bytes())?)
    })
    .await?;
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = || fs_err::read_to_string(&path).unwrap_or_default();
        if !written.contains(&*name) && dashboard::is_exported_page(&name, text) {
            fs_err::remove_file(&path)?;
        }
    }
    Ok(())
}
