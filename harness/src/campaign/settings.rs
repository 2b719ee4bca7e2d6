//! What a caller asks of a campaign, and what it is told along the way.

use std::time::Duration;

use corpus::CampaignRecord;
use model::{CampaignSummary, Case, Check, Decision, FindingId, JobResult, Shard};

use crate::aim::Aim;
use crate::bundle::Bundle;
use crate::pipeline::{Comparison, Pipeline};

/// Where the programs come from.
pub enum Source {
    Generated(Aim),
    /// The user's own shaders, to make twins of. There must be at least one.
    Shaders(Vec<Case>),
    Bundle(Bundle),
    /// What libFuzzer gave a target that generates. The campaign's `runs` must be their number.
    FuzzerInputs(Vec<Vec<u8>>),
}

pub struct Campaign {
    pub pipelines: Vec<Pipeline>,
    /// If this is set, a fault counts only where the other build of its pair passes.
    pub comparison: Option<Comparison>,
    pub source: Source,
    pub checks: Vec<Check>,
    pub seed: u64,
    /// The number of programs, over all shards.
    pub runs: Option<u64>,
    /// This includes rechecks and reduction. Jobs that are under way at the end still finish.
    pub time: Option<Duration>,
    /// How many jobs run at once.
    pub slots: usize,
    pub shard: Shard,
    pub reduce: bool,
    /// Whether the catalogue's faults count as known.
    pub uses_catalogue: bool,
    /// Whether most programs are kept clear of those that the build has.
    pub avoids: bool,
    /// Whether `builtin` is there only as a check of ourselves, and so gets only some of the generated programs.
    pub samples_builtin: bool,
    /// The campaign that was cut short, if this is the rest of one.
    pub resumes: Option<CampaignRecord>,
}

impl Campaign {
    /// A campaign that only runs the programs, and has no end.
    pub fn plain(source: Source, pipelines: Vec<Pipeline>, slots: usize) -> Self {
        Self {
            pipelines,
            comparison: None,
            source,
            checks: Vec::new(),
            seed: 0,
            runs: None,
            time: None,
            slots,
            shard: Shard::WHOLE,
            reduce: false,
            uses_catalogue: true,
            avoids: false,
            samples_builtin: false,
            resumes: None,
        }
    }

    /// In a check of two builds, the other build of the pair that has `pipeline`.
    pub(super) fn partner(&self, pipeline: &Pipeline) -> Option<Pipeline> {
        self.comparison.as_ref()?.partner(pipeline)
    }
}

pub enum Event<'a> {
    /// A build is about to be given the catalogue's cases.
    Surveying,
    Progress(&'a CampaignSummary),
    Found {
        id: &'a FindingId,
        title: &'a str,
        result: &'a JobResult,
        program: u64,
        /// Whether this campaign has met the finding before.
        is_repeat: bool,
        is_catalogued: bool,
    },
    Reduced {
        id: &'a FindingId,
        title: &'a str,
        lines: usize,
    },
    Changed {
        id: &'a FindingId,
        title: &'a str,
        decision: &'a Decision,
    },
    Skipped {
        program: u64,
        why: &'a str,
    },
}
