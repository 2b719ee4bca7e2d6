use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{JobResult, Outcome, PipelineName};

/// What a campaign has done so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CampaignSummary {
    pub seed: u64,
    pub programs: u64,
    /// Over all programs. Those on which a program is undefined are left out.
    pub input_sets: u64,
    pub seconds: f64,
    /// The adapter that executed, and whether it is hardware.
    pub adapter: Option<String>,
    pub pipelines: BTreeMap<PipelineName, PipelineTally>,
    /// Whether the programs were the user's.
    pub of_own_shaders: bool,
    /// As `I/N`.
    pub shard: String,
    /// How many programs had each construct.
    pub constructs: BTreeMap<String, u64>,
    /// Programs that could not be made or read.
    pub skipped: u64,
    /// `None` without feedback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<FeedbackTally>,
    /// `None` once it has reached its end.
    pub position: Option<Position>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeedbackTally {
    /// Programs that reached something new.
    pub kept: u64,
    /// Programs that were made from a kept one.
    pub mutants: u64,
    /// Jobs that were left out, as likely repeats of a fault.
    pub spared: u64,
}

/// Where a campaign that was cut short goes on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The least number of a program that has not been started.
    pub next: u64,
    pub under_way: Vec<u64>,
}

impl CampaignSummary {
    /// How many jobs had their result compared with something. A user's shader that is not executed counts by its twins.
    pub fn judged(&self) -> u64 {
        let twins = |tally: &PipelineTally| tally.checks.values().map(|check| check.tried).sum::<u64>();
        self.total(|tally| tally.compared + if self.of_own_shaders { twins(tally) } else { 0 })
    }

    pub fn total(&self, count: impl Fn(&PipelineTally) -> u64) -> u64 {
        self.pipelines.values().map(count).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipelineTally {
    pub jobs: u64,
    pub executed: u64,
    /// Jobs that ran to the end: executed, and compared with the interpreter.
    pub compared: u64,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// For jobs that neither ran to the end nor showed a fault, how many stopped for each reason.
    pub stopped: BTreeMap<String, u64>,
    /// These come on top of the jobs.
    #[serde(default)]
    pub checks: BTreeMap<Check, CheckTally>,
}

/// What a campaign also does with some of the programs that pass.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Twins,
    Rules,
    Determinism,
}

impl Check {
    pub const ALL: [Self; 3] = [Self::Twins, Self::Rules, Self::Determinism];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckTally {
    pub tried: u64,
    pub failed: u64,
}

impl PipelineTally {
    pub fn count(&mut self, result: &JobResult) {
        self.jobs += 1;
        self.executed += u64::from(result.executed);
        self.compared += u64::from(result.compared);
        *self.outcomes.entry(result.outcome).or_default() += 1;
    }

    /// The percentage of jobs that ran to the end.
    pub fn completion(&self) -> f64 {
        100.0 * self.compared as f64 / self.jobs.max(1) as f64
    }
}
