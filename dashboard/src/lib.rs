//! The findings as web pages, served or as files. They need no network. Knows nothing of processes or wgpu.

mod address;
mod code;
mod finding;
mod forms;
mod layout;
mod lists;
mod occurrence;
mod overview;
mod plot;
mod runs;
mod server;
mod source;
mod values;
mod versions;

use std::collections::HashSet;

use corpus::{KnownFaults, Store, StoreError};
use model::{Finding, Tracker};
use reports::Overview;

use address::Page;
pub use address::is_exported_page;
use forms::Forms;
pub use server::serve;

const ASSETS: [(&str, &str); 2] =
    [("style.css", include_str!("style.css")), ("site.js", include_str!("site.js"))];

#[derive(Clone)]
pub struct Site {
    pub store: Store,
    pub known: KnownFaults,
    /// These end each command that a page shows.
    pub options: reports::ReproducingOptions,
    /// The operating system, for issue drafts.
    pub host: String,
    /// This gives the tracker of a finding's blamed tool, if that has a public one.
    pub tracker: fn(&Finding) -> Option<Tracker>,
}

impl Site {
    /// A page as the server gives it. `None` if there is no such run or occurrence.
    async fn page(&self, page: &Page) -> Result<Option<String>, StoreError> {
        match page {
            Page::Finding(id) => {
                self.finding_page(&self.store.finding(id).await?.0, Some(&Forms::default())).await.map(Some)
            }
            Page::Occurrence { finding, key } => {
                let (finding, _) = self.store.finding(finding).await?;
                let occurrences = self.store.sightings(&finding).await?;
                match occurrences.iter().find(|one| one.occurrence.key == *key && one.has_case) {
                    Some(one) => self.occurrence_page(&finding, one).await.map(Some),
                    None => Ok(None),
                }
            }
            _ => self.page_of_database(page, &Overview::of(&self.store, self.known.clone()).await?).await,
        }
    }

    /// A page that is about no single finding. `last` is the overview of the last run.
    async fn page_of_database(&self, page: &Page, last: &Overview) -> Result<Option<String>, StoreError> {
        let content = match page {
            Page::Overview => overview::page(last, last, &runs::recent(&self.store, last).await?),
            Page::Run(_) => {
                let Some(run) = last.runs().into_iter().find(|run| Page::of_run(run) == *page) else {
                    return Ok(None);
                };
                let shown = last.as_after(&self.store, run).await?;
                let heading = format!("The run of {}", layout::time(shown.since()));
                return Ok(Some(layout::page(&heading, &overview::page(&shown, last, &[]))));
            }
            Page::Runs => runs::page(last),
            Page::Findings => lists::findings(last),
            Page::Versions => {
                versions::page(last, &self.store.checks(None).await?, &self.store.bisections().await?)
            }
            Page::Constructs => lists::constructs(last),
            Page::Finding(_) | Page::Occurrence { .. } | Page::Merge(_) => return Ok(None),
        };
        Ok(Some(layout::page(page.heading().unwrap_or_default(), &content)))
    }

    /// Gives `write` the name and the text of each file of a static site.
    pub async fn export<E: From<StoreError>>(
        &self,
        mut write: impl FnMut(&str, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        for (name, text) in ASSETS {
            write(name, text)?;
        }
        let last = Overview::of(&self.store, self.known.clone()).await?;
        for page in Page::IN_MENU.into_iter().chain(last.runs().into_iter().map(Page::of_run)) {
            write(&page.to_string(), &self.page_of_database(&page, &last).await?.unwrap_or_default())?;
        }
        let findings = self.store.findings().await?;
        let mut ids: HashSet<_> = findings.iter().map(|finding| &finding.id).collect();
        for finding in &findings {
            let page = Page::of_finding(&finding.id);
            write(&page.to_string(), &self.finding_page(finding, None).await?)?;
            for one in self.store.sightings(finding).await?.iter().filter(|one| one.has_case) {
                write(
                    &Page::of_occurrence(finding, one).to_string(),
                    &self.occurrence_page(finding, one).await?,
                )?;
            }
            // People have links to the pages that these ids had.
            for other in finding.merged.iter().chain(finding.former_names.iter().map(|name| &name.id)) {
                if ids.insert(other) {
                    write(&Page::of_finding(other).to_string(), &layout::moved(other, finding))?;
                }
            }
        }
        Ok(())
    }
}
