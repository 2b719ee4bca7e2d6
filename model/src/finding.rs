use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::{Display, EnumString};

use crate::case::names::{BadName, FINDING_DIGITS, NameKind};
use crate::{Case, FailureRate, JobResult, Outcome, PipelineName, Stage};

/// What a list says of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Headline {
    pub id: FindingId,
    pub outcome: Outcome,
    /// It says what is wrong, and may improve as more is learned.
    pub title: String,
    /// The title that the id was made from, which never changes.
    #[serde(skip)]
    pub first_title: String,
    /// The pipeline in which its best case fails.
    pub pipeline: PipelineName,
    pub stage: Stage,
    pub count: u64,
    pub status: Status,
    /// Whether the reducer ran to its end on the best case.
    pub reduced: bool,
    pub lines: usize,
    pub uncertain: bool,
    /// Set if the best case does not fail every time.
    pub flaky: Option<FailureRate>,
    /// The earlier build in which the best case passes, if it is a regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes_on: Option<PipelineName>,
    /// In UTC, as are all times. They sort as text.
    pub first_seen: String,
    /// Where it is reported.
    pub link: Option<String>,
    /// Set if it is a fault of the catalogue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalogue: Option<CatalogueNote>,
    /// The names that an earlier release would have given its cases.
    #[serde(skip)]
    pub former_names: Vec<FaultName>,
    /// The ids of the findings that were merged into it.
    pub merged: Vec<FindingId>,
    /// Oldest first.
    pub history: Vec<Change>,
    /// Each merge into it and each split from it, oldest first.
    pub merges: Vec<MergeChange>,
}

impl Headline {
    /// Whether it has appeared or come back since `time`, and nobody has dismissed it.
    pub fn is_news(&self, time: &str) -> bool {
        match self.status {
            Status::Known | Status::Fixed | Status::Ignored => false,
            Status::Regressed => self.has_changed(time),
            Status::New | Status::Confirmed | Status::Reported => *self.first_seen >= *time,
        }
    }

    pub fn has_changed(&self, since: &str) -> bool {
        self.history.last().is_some_and(|change| *change.at >= *since)
    }

    pub fn name(&self) -> FaultName {
        FaultName { id: self.id.clone(), title: self.first_title.clone() }
    }

    /// Whether unrelated faults may share it.
    pub fn is_vague(&self) -> bool {
        crate::is_vague(&self.first_title)
    }

    /// Each decision and each merge with its time, oldest first.
    pub fn events(&self) -> Vec<(&str, String)> {
        let decisions = self.history.iter().map(|change| (change.at.as_str(), change.decision.to_string()));
        let merges = self.merges.iter().map(|change| (change.at.as_str(), change.to_string()));
        let mut events: Vec<_> = decisions.chain(merges).collect();
        events.sort_by_key(|&(at, _)| at);
        events
    }

    pub fn ids(&self) -> impl Iterator<Item = &FindingId> {
        [&self.id].into_iter().chain(&self.merged)
    }
}

/// What the catalogue says of a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CatalogueNote {
    pub name: String,
    pub what: String,
    pub workaround: String,
    /// Its upstream report.
    pub link: Option<String>,
}

/// A finding's id and its title.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultName {
    pub id: FindingId,
    pub title: String,
}

impl FaultName {
    /// The id follows from the title, the outcome and the tool at fault.
    pub fn of(result: &JobResult, title: impl Into<String>) -> Self {
        let title = title.into();
        Self { id: FindingId::of_parts(result.outcome, &result.culprit(), &title), title }
    }
}

/// One distinct fault, with the smallest case that shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub headline: Headline,
    #[serde(skip)]
    pub case: Case,
    #[serde(skip)]
    pub result: JobResult,
}

impl Deref for Finding {
    type Target = Headline;

    fn deref(&self) -> &Headline {
        &self.headline
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, strum::VariantArray, Serialize, Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    New,
    /// The catalogue has it.
    Known,
    Confirmed,
    Reported,
    Fixed,
    Regressed,
    Ignored,
}

impl Status {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// A status, with what that status needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    status: Status,
    link: Option<String>,
    reason: Option<String>,
    /// The build that it was seen to pass or fail on.
    pipeline: Option<PipelineName>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadDecision {
    #[error("a reported finding needs the link to its report")]
    NoLink,
    #[error("an ignored finding needs a reason")]
    NoReason,
    #[error("`{0}` is not a link: it must be a web address that starts with https:// or http://")]
    NotALink(String),
}

/// Whether `text` is the address of a web page.
pub fn is_link(text: &str) -> bool {
    let is_on_the_web = ["https://", "http://"].iter().any(|scheme| text.starts_with(scheme));
    is_on_the_web && !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok()
}

impl Decision {
    pub fn by_hand(status: Status, link: Option<&str>, reason: Option<&str>) -> Result<Self, BadDecision> {
        let [link, reason] =
            [link, reason].map(|text| text.map(str::trim).filter(|text| !text.is_empty()).map(String::from));
        match (status, &link, &reason) {
            (_, Some(link), _) if !is_link(link) => Err(BadDecision::NotALink(link.clone())),
            (Status::Reported, None, _) => Err(BadDecision::NoLink),
            (Status::Ignored, _, None) => Err(BadDecision::NoReason),
            _ => Ok(Self { status, link, reason, pipeline: None }),
        }
    }

    pub fn fixed_in(pipeline: PipelineName) -> Self {
        Self { status: Status::Fixed, link: None, reason: None, pipeline: Some(pipeline) }
    }

    pub fn regressed_in(pipeline: PipelineName) -> Self {
        Self { status: Status::Regressed, ..Self::fixed_in(pipeline) }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn link(&self) -> Option<&str> {
        self.link.as_deref()
    }

    pub fn pipeline(&self) -> Option<&PipelineName> {
        self.pipeline.as_ref()
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        self.pipeline.iter().try_for_each(|pipeline| write!(f, " in {pipeline}"))?;
        self.link.iter().try_for_each(|link| write!(f, " at {link}"))?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub at: String,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MergeChange {
    pub at: String,
    pub duplicate: FindingId,
    /// Whether an earlier merge of the duplicate was undone.
    pub is_split: bool,
}

impl fmt::Display for MergeChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was {}", self.duplicate, if self.is_split { "split off" } else { "merged into it" })
    }
}

/// Derived from what the fault is, so that it is the same on every machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct FindingId(String);

impl FindingId {
    pub fn of_parts(outcome: Outcome, culprit: &str, title: &str) -> Self {
        Self::of_text(&format!("{outcome}\n{culprit}\n{title}"))
    }

    /// The id of the catalogue's entry with this name.
    pub fn of_catalogued(name: &str) -> Self {
        Self::of_text(&format!("catalogue\n{name}"))
    }

    fn of_text(text: &str) -> Self {
        Self(hex::encode(&Sha256::digest(text)[..FINDING_DIGITS / 2]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for FindingId {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        NameKind::Finding.check(text)?;
        Ok(Self(text.into()))
    }
}

impl TryFrom<String> for FindingId {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
