//! The commands with which a person decides on findings. Each gives the findings that it touched.

use anyhow::{anyhow, ensure};
use corpus::{Occurrence, Store};
use model::{BadDecision, Decision, Headline, Status};

pub fn status(text: &str) -> anyhow::Result<Status> {
    let names: Vec<String> = Status::ALL.iter().map(Status::to_string).collect();
    text.parse().map_err(|_| anyhow!("use one of {}", names.join(", ")))
}

async fn current(store: &Store, id: &str) -> anyhow::Result<Headline> {
    Ok(store.finding(id).await?.0.headline)
}

pub(super) async fn occurrence(store: &Store, finding: &Headline, key: &str) -> anyhow::Result<Occurrence> {
    let mut matches = store.occurrences(finding.ids(), u32::MAX).await?;
    matches.retain(|occurrence| occurrence.key.starts_with(key));
    ensure!(
        matches.len() == 1,
        "`{key}` does not name one occurrence of {}: `findings show` lists them",
        finding.id
    );
    Ok(matches.remove(0))
}

#[derive(clap::Args)]
pub struct Decide {
    /// Each finding's id, or the start of it
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// new, confirmed, reported, fixed, regressed or ignored
    #[arg(long, value_parser = status)]
    status: Status,
    /// Where it is reported
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// Why it is ignored, or any other remark
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Decide {
    pub async fn run(self, store: &Store) -> anyhow::Result<Vec<Headline>> {
        let decision = Decision::by_hand(self.status, self.link.as_deref(), self.reason.as_deref()).map_err(
            |error| match error {
                BadDecision::NotALink(_) => anyhow!(error),
                BadDecision::NoLink | BadDecision::NoReason => {
                    anyhow!(error).context("use --link or --reason")
                }
            },
        )?;
        let mut findings = Vec::new();
        for id in &self.ids {
            findings.push(current(store, id).await?);
        }
        for finding in &mut findings {
            store.decide(&finding.id, &decision).await?;
            *finding = current(store, finding.id.as_str()).await?;
        }
        Ok(findings)
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// The finding that keeps its id, title and status
    #[arg(value_name = "ID")]
    kept: String,
    #[arg(value_name = "DUPLICATE", required = true)]
    duplicates: Vec<String>,
}

impl Merge {
    pub async fn run(self, store: &Store) -> anyhow::Result<Vec<Headline>> {
        let kept = current(store, &self.kept).await?.id;
        let mut duplicates = Vec::new();
        for id in &self.duplicates {
            duplicates.push(current(store, id).await?.id);
        }
        for duplicate in &duplicates {
            store.merge_findings(duplicate, &kept).await?;
        }
        Ok(vec![current(store, kept.as_str()).await?])
    }
}

#[derive(clap::Args)]
pub struct Split {
    /// A finding, to undo all merges into it, or one that was merged, to undo that alone
    id: String,
    /// In place of that, take this occurrence out
    #[arg(long, value_name = "KEY")]
    occurrence: Option<String>,
    /// The title of its new finding [default: the old one and the key]
    #[arg(long, value_name = "TEXT", requires = "occurrence")]
    title: Option<String>,
}

impl Split {
    pub async fn run(self, store: &Store) -> anyhow::Result<Vec<Headline>> {
        let finding = current(store, &self.id).await?;
        let mut parts = finding.merged.clone();
        if let Some(key) = &self.occurrence {
            let chosen = occurrence(store, &finding, key).await?;
            let title = self.title.unwrap_or_else(|| format!("{}, as in {}", finding.title, chosen.key));
            parts = vec![store.split_off(chosen.id, &title).await?];
        } else {
            parts.retain(|id| finding.id.as_str().starts_with(&self.id) || id.as_str().starts_with(&self.id));
            ensure!(
                !parts.is_empty(),
                "nothing was merged into {}: name one of its occurrences with --occurrence",
                finding.id
            );
            for part in &parts {
                store.unmerge(part).await?;
            }
        }
        let mut touched = store.headlines().await?;
        touched.retain(|other| other.id == finding.id || parts.contains(&other.id));
        Ok(touched)
    }
}
