use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Coverage, Gap, JobResult, Outcome, PipelineName, Shard, Verdict};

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
    pub shard: Shard,
    /// How many programs had each construct.
    pub constructs: BTreeMap<String, u64>,
    /// Programs that could not be made or read.
    pub skipped: u64,
    /// `None` once it has reached its end.
    pub position: Option<Position>,
    /// When it was last resumed, if it was.
    pub resumed: Option<String>,
    /// In a check of two builds, each baseline with its candidate.
    pub builds: Vec<BuildPair>,
    /// The error that ended it early, or that kept it from starting.
    pub error: Option<String>,
    /// For each pipeline in which something that was asked for could not be checked, the first reason.
    pub shortfalls: BTreeMap<PipelineName, String>,
    /// It is empty if the catalogue was switched off, or if the programs were not generated here.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub catalogue: BTreeMap<PipelineName, Survey>,
}

/// The faults of the catalogue in one build, by name. One whose case gave no clear answer is in neither of the first two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Survey {
    pub present: BTreeSet<String>,
    pub absent: BTreeSet<String>,
    /// Those that most programs were kept clear of. With the seed, these decide what the build was given.
    pub avoided: BTreeSet<String>,
    /// Whether one of the cases failed an assertion.
    pub has_assertions: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildPair {
    pub baseline: PipelineName,
    pub candidate: PipelineName,
}

/// Where a campaign that was cut short goes on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The least number of a program that has not been started.
    pub next: u64,
    pub under_way: Vec<u64>,
}

impl CampaignSummary {
    pub fn is_finished(&self) -> bool {
        self.position.is_none() && self.error.is_none()
    }

    /// For a fault that was met in `pipelines`. If they are all baselines, gives the candidate that is rid of it.
    pub fn candidate_without_fault_of(&self, pipelines: &[&PipelineName]) -> Option<&PipelineName> {
        let mut candidate = None;
        for &pipeline in pipelines {
            candidate = Some(&self.builds.iter().find(|pair| pair.baseline == *pipeline)?.candidate);
        }
        candidate
    }

    pub fn coverage(&self) -> Coverage {
        self.pipelines.values().map(PipelineTally::coverage).sum()
    }

    /// Such as "interpreter 1900, lavapipe 180". `None` if it is not on record.
    pub fn executed_by(&self) -> Option<String> {
        let mut counts = BTreeMap::<&str, u64>::new();
        for (adapter, count) in self.pipelines.values().flat_map(|tally| &tally.executed_by) {
            *counts.entry(adapter).or_default() += count;
        }
        let parts: Vec<String> = counts.iter().map(|(adapter, count)| format!("{adapter} {count}")).collect();
        if parts.is_empty() { None } else { Some(parts.join(", ")) }
    }

    pub fn total(&self, count: impl Fn(&PipelineTally) -> u64) -> u64 {
        self.pipelines.values().map(count).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipelineTally {
    pub jobs: u64,
    pub executed: u64,
    /// For each adapter, how many of the jobs it executed. One job may count for a driver and for the interpreter.
    #[serde(default)]
    pub executed_by: BTreeMap<String, u64>,
    /// Jobs that ran to the end: executed, and compared with the interpreter.
    pub compared: u64,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// For jobs that neither ran to the end nor showed a fault, how many stopped for each reason.
    pub stopped: BTreeMap<String, u64>,
    /// How often each rule excused a failure, in jobs and in checks.
    #[serde(default)]
    pub excused: BTreeMap<String, u64>,
    /// Jobs that were refused, where nothing shows whether the shader is valid.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub may_be_invalid: u64,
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
    /// Rule breakers that were refused, but not for their own rule. They do not count as tried.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub refused_for_another_reason: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl PipelineTally {
    pub fn count(&mut self, result: &JobResult) {
        self.jobs += 1;
        self.executed += u64::from(result.executed);
        for run in &result.executed_by {
            *self.executed_by.entry(run.adapter.clone()).or_default() += 1;
        }
        self.compared += u64::from(result.compared);
        self.may_be_invalid += u64::from(result.gap() == Some(Gap::MayBeInvalid));
        *self.outcomes.entry(result.outcome).or_default() += 1;
        self.count_excuse(result);
    }

    pub fn count_excuse(&mut self, result: &JobResult) {
        if let Verdict::Excused(rule) = &result.verdict {
            *self.excused.entry(rule.clone()).or_default() += 1;
        }
    }

    pub fn jobs_with(&self, outcome: Outcome) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or(0)
    }

    pub fn coverage(&self) -> Coverage {
        let stopped: u64 = self.stopped.values().sum();
        let not_run = self.jobs_with(Outcome::Unsupported) + self.jobs_with(Outcome::Infrastructure);
        Coverage {
            compared: self.compared,
            only_compiled: stopped.saturating_sub(not_run),
            not_run,
            failed_early: self.jobs.saturating_sub(self.compared + stopped),
        }
    }

    /// The percentage of jobs that ran to the end.
    pub fn completion(&self) -> f64 {
        100.0 * self.compared as f64 / self.jobs.max(1) as f64
    }
}
