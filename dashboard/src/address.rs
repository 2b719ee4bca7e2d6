//! The pages, and the name of each one's file.

use std::fmt;

use corpus::{CampaignRecord, Sighting};
use model::{FindingId, Headline};

use crate::layout::TITLE_END;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Page {
    Overview,
    Runs,
    Findings,
    Versions,
    Constructs,
    /// A run is known by the digits of the time at which it started.
    Run(String),
    Finding(String),
    Occurrence {
        finding: String,
        key: String,
    },
    /// What merging this finding into another would do.
    Merge(String),
}

impl Page {
    pub const IN_MENU: [Self; 5] =
        [Self::Overview, Self::Runs, Self::Findings, Self::Versions, Self::Constructs];

    pub fn of_run(run: &[CampaignRecord]) -> Self {
        let started = run.first().map_or("", |first| &first.started);
        Self::Run(started.chars().filter(char::is_ascii_digit).collect())
    }

    pub fn of_finding(id: &FindingId) -> Self {
        Self::Finding(id.to_string())
    }

    pub fn of_occurrence(finding: &Headline, one: &Sighting) -> Self {
        Self::Occurrence { finding: finding.id.to_string(), key: one.occurrence.key.clone() }
    }

    pub fn named(file: &str) -> Option<Self> {
        if let Some(page) = Self::IN_MENU.into_iter().find(|page| page.to_string() == file) {
            return Some(page);
        }
        match file.strip_suffix(".html")?.split_once('-')? {
            ("run", time) => Some(Self::Run(time.into())),
            ("finding", id) => Some(Self::Finding(id.into())),
            ("merge", id) => Some(Self::Merge(id.into())),
            ("occurrence", rest) => {
                let (finding, key) = rest.split_once('-')?;
                Some(Self::Occurrence { finding: finding.into(), key: key.into() })
            }
            _ => None,
        }
    }

    /// `None` for a page that is not in the menu.
    pub fn heading(&self) -> Option<&'static str> {
        match self {
            Self::Overview => Some("Overview"),
            Self::Runs => Some("Runs"),
            Self::Findings => Some("Findings"),
            Self::Versions => Some("Versions"),
            Self::Constructs => Some("Constructs"),
            Self::Run(_) | Self::Finding(_) | Self::Occurrence { .. } | Self::Merge(_) => None,
        }
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overview => f.write_str("index"),
            Self::Runs => f.write_str("runs"),
            Self::Findings => f.write_str("findings"),
            Self::Versions => f.write_str("versions"),
            Self::Constructs => f.write_str("constructs"),
            Self::Run(time) => write!(f, "run-{time}"),
            Self::Finding(id) => write!(f, "finding-{id}"),
            Self::Merge(id) => write!(f, "merge-{id}"),
            // A key comes from the database, and must not lead a file out of its folder.
            Self::Occurrence { finding, key } => {
                write!(f, "occurrence-{finding}-{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), ""))
            }
        }?;
        f.write_str(".html")
    }
}

/// Whether a file in the folder of a static site is one that an export wrote. `text` is only asked for if the name fits.
pub fn is_exported_page(name: &str, text: impl FnOnce() -> String) -> bool {
    Page::named(name).is_some() && text().contains(&format!("{TITLE_END}</title>"))
}
