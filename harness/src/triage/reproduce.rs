//! Whether another run has the same fault.

use model::{Case, JobResult, Outcome, Reproduces};
use oracles::{Depth, Symptom};

use crate::blame::investigation::{Investigation, judge_once};
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;

pub(crate) fn reproduces(fault: &JobResult, other: &JobResult) -> Reproduces {
    if other.outcome == fault.outcome && other.stage == fault.stage {
        Reproduces::Yes
    } else if !other.outcome.is_fault() && oracles::is_spared(fault, other) {
        Reproduces::No
    } else {
        Reproduces::Unknown
    }
}

/// A fault, with all that it takes to try variants of its job.
#[derive(Clone, Copy)]
pub(super) struct Experiment<'a> {
    pub fault: &'a JobResult,
    pub case: &'a Case,
    pub pipeline: &'a Pipeline,
    pub options: RunOptions<'a>,
}

impl<'a> Experiment<'a> {
    pub fn with_case(self, case: &'a Case) -> Self {
        Self { case, ..self }
    }

    pub fn with_pipeline(self, pipeline: &'a Pipeline) -> Self {
        Self { pipeline, ..self }
    }

    /// Runs the job once.
    pub async fn result(self, pool: &mut WorkerPool<'_>) -> JobResult {
        judge_once(pool, Job::new(&AnalysedCase::new(self.case), self.pipeline, self.options)).await.result
    }

    pub async fn reproduces(self, pool: &mut WorkerPool<'_>) -> Reproduces {
        reproduces(self.fault, &self.result(pool).await)
    }

    /// The job's result, if it has the fault's very symptom and the same stage is to blame. The reducer needs this much.
    pub async fn same_symptom(self, pool: &mut WorkerPool<'_>) -> Option<JobResult> {
        let symptom = Symptom::of(self.fault);
        let analysed = AnalysedCase::new(self.case);
        let mut investigation = Investigation::new(Job::new(&analysed, self.pipeline, self.options));
        let first = investigation.judge(pool, Depth::Glance).await.result;
        // Blaming a dispatch that never ends is slow, and cannot make it the symptom sought.
        if !first.outcome.is_fault() || (first.outcome == Outcome::Hang && !symptom.is_timeout()) {
            return None;
        }
        let mut result = investigation.judge(pool, Depth::Blame).await.result;
        // An uncertain blame may rest on the second driver, which is otherwise not asked.
        if self.fault.uncertain && result.needs_execution() && result.stage != self.fault.stage {
            result = investigation.judge(pool, Depth::AllWitnesses).await.result;
        }
        if symptom.is_shown_by(&Symptom::of(&result)) { Some(result) } else { None }
    }
}
