//! What `run` and `regress` say of one case on two builds.

use harness::Upgrade;
use model::{JobResult, Outcome, PipelineName};
use oracles::Change;
use serde::Serialize;

use crate::output::{self, say};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    #[strum(to_string = "identical code")]
    IdenticalCode,
    #[strum(to_string = "equal results")]
    EqualResults,
    #[strum(to_string = "differing results")]
    DifferingResults,
    #[strum(to_string = "newly refused")]
    NewlyRefused,
    /// The candidate crashes, hangs or gives invalid code.
    #[strum(to_string = "newly failing")]
    NewlyFailing,
    #[strum(to_string = "fixed")]
    Fixed,
    /// Both builds refuse the shader, or have the same fault.
    #[strum(to_string = "failing in both")]
    FailingInBoth,
    #[strum(to_string = "only compiled")]
    OnlyCompiled,
}

#[derive(Serialize)]
pub struct UpgradeReport {
    pub case: String,
    pipeline: PipelineName,
    pub standing: Standing,
    /// The first wrong value, the compiler's message, or why the results were not compared.
    reason: String,
    #[serde(skip)]
    change: Change,
    #[serde(flatten)]
    pub upgrade: Upgrade,
}

impl UpgradeReport {
    pub fn new(case: &str, baseline: &JobResult, candidate: &JobResult, upgrade: Upgrade) -> Self {
        let change = oracles::change(baseline, candidate);
        let standing = match (change, candidate.outcome) {
            (Change::Fixed, _) => Standing::Fixed,
            (Change::Broken | Change::Undecided, Outcome::WrongCode | Outcome::Differs) => {
                Standing::DifferingResults
            }
            (Change::Broken | Change::Undecided, Outcome::Rejected) => Standing::NewlyRefused,
            (Change::Broken | Change::Undecided, _) => Standing::NewlyFailing,
            (_, Outcome::Unsupported) if baseline.outcome == Outcome::Ok => Standing::NewlyRefused,
            _ if upgrade.identical_code => Standing::IdenticalCode,
            (_, Outcome::Ok) if candidate.compared => Standing::EqualResults,
            (_, Outcome::Ok | Outcome::Infrastructure) => Standing::OnlyCompiled,
            _ => Standing::FailingInBoth,
        };
        let has_reason =
            !matches!(standing, Standing::IdenticalCode | Standing::EqualResults | Standing::Fixed);
        let reason = candidate.detail.lines().next().filter(|_| has_reason).unwrap_or_default().into();
        Self { case: case.into(), pipeline: candidate.pipeline.clone(), standing, reason, change, upgrade }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.standing, Standing::DifferingResults | Standing::NewlyRefused | Standing::NewlyFailing)
            || !self.upgrade.moved.is_empty()
    }

    /// A sentence if the candidate was checked less than the baseline, so that the run cannot count as passed.
    pub fn shortfall(&self) -> Option<String> {
        (self.change == Change::NotChecked)
            .then(|| format!("{} was not checked as far as the baseline: {}", self.pipeline, self.reason))
    }

    /// Whether there is more to say of it than its standing.
    pub fn has_remarks(&self) -> bool {
        self.standing == Standing::OnlyCompiled
            || !self.upgrade.new_warnings.is_empty()
            || !self.upgrade.moved.is_empty()
    }

    pub fn show(&self) {
        say(format!("{} on {}: {}", self.case, self.pipeline, self.standing));
        output::indented(&self.reason);
        for moved in &self.upgrade.moved {
            output::indented(&format!("moved: {moved}"));
        }
        for warning in &self.upgrade.new_warnings {
            output::indented(&format!("new: {warning}"));
        }
    }
}
