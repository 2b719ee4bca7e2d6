//! What the judge knows while it judges one run of a job, and the results that it can build from that.

use model::{Case, ExecutedBy, Gap, JobResult, Outcome, PipelineName, Stage, StepReport, Verdict};

use super::severity::{Severity, severity};
use super::{Depth, JobFacts, PeerRole};
use crate::observation::{Cause, Evidence, Observation, Question, StageError, StageRun};
use crate::reference::Judgement;

/// A result, or the question that the harness must answer before there can be one.
pub(super) type ResultOrQuestion = Result<JobResult, Question>;

pub(super) struct Context<'a> {
    pub job: &'a JobFacts<'a>,
    pub evidence: &'a Evidence,
    /// The evidence of every run of this job so far, including this one.
    pub all_runs: &'a [Evidence],
    pub depth: Depth,
}

pub(super) struct PeerRun<'a> {
    pub name: &'a PipelineName,
    pub role: PeerRole,
    pub observation: &'a Observation,
}

impl<'a> Context<'a> {
    pub fn case(&self) -> &'a Case {
        self.job.reference.case()
    }

    pub fn observation(&self) -> &'a Observation {
        &self.evidence.observation
    }

    /// Whether our own front end takes the shader, which shows that it is valid.
    pub fn front_end_accepts(&self) -> bool {
        self.job.reference.program().is_ok()
    }

    /// The peer's run of the same case, if the job has a peer.
    pub fn peer(&self) -> Result<Option<PeerRun<'a>>, Question> {
        let Some(peer) = &self.job.peer else { return Ok(None) };
        let observation = self.evidence.peer.as_ref().ok_or(Question::Peer)?;
        Ok(Some(PeerRun { name: &peer.name, role: peer.role, observation }))
    }

    pub fn passed(&self, detail: impl Into<String>) -> JobResult {
        self.result(Verdict::Passed, Outcome::Ok, None, detail.into())
    }

    pub fn fault(&self, outcome: Outcome, stage: Option<Stage>, detail: impl Into<String>) -> JobResult {
        self.result(Verdict::Fault, outcome, stage, detail.into())
    }

    pub fn excused(&self, rule: &str, stage: Option<Stage>, detail: impl Into<String>) -> JobResult {
        self.result(Verdict::Excused(rule.into()), Outcome::Unsupported, stage, detail.into())
    }

    pub fn not_checked(&self, gap: Gap, stage: Option<Stage>, detail: impl Into<String>) -> JobResult {
        // A result names the stage that gave up, and none did if the shader compiled.
        let stage = if gap.outcome() == Outcome::Ok { None } else { stage };
        self.result(Verdict::NotChecked(gap), gap.outcome(), stage, detail.into())
    }

    /// Makes the result that `error` amounts to if nothing excuses it or moves the blame.
    pub fn result_of_error(&self, error: &StageError) -> JobResult {
        match severity(error) {
            Severity::Failure(outcome) => self.fault(outcome, error.stage, &error.detail),
            Severity::NoFailure(gap) => self.not_checked(gap, error.stage, &error.detail),
        }
    }

    fn result(&self, verdict: Verdict, outcome: Outcome, stage: Option<Stage>, detail: String) -> JobResult {
        let observation = self.observation();
        let mut result = JobResult::new(self.job.pipeline.clone(), outcome, stage, detail);
        result.verdict = verdict;
        result.adapter = observation.dispatch().map(|dispatch| dispatch.adapter.clone());
        result.actual = observation.outputs().cloned();
        result.executed = result.actual.is_some();
        result.executed_by = self.executed_by();
        if self.job.is_chain {
            result.steps = observation.stages().map(|run| self.step_report(run)).collect();
            if let Some(last) = result.steps.last_mut()
                && outcome != Outcome::Ok
            {
                last.blamed = outcome.is_fault() && stage == Some(last.stage);
                last.verdict = match stage {
                    Some(other) if other != last.stage => format!("{outcome} in {other}"),
                    _ => outcome.to_string(),
                };
            }
        }
        result
    }

    fn executed_by(&self) -> Vec<ExecutedBy> {
        let mut runs = Vec::new();
        for dispatch in self.observation().last.output.iter().flat_map(|output| output.dispatches()) {
            if dispatch.outputs.as_ref().err().is_none_or(|error| error.cause == Cause::TimedOut) {
                runs.push(ExecutedBy {
                    adapter: dispatch.adapter.driver.clone(),
                    wave_size: dispatch.wave_size,
                    wrong: self.job.reference.shows_wrong(dispatch),
                });
            }
        }
        runs
    }

    /// Whether an adapter gave the right outputs for what this stage made, and the interpreter no wrong ones.
    pub fn executed_right(&self, run: &StageRun) -> bool {
        let Ok(output) = &run.output else { return false };
        let Some(dispatch) = output.dispatch() else { return false };
        let Ok(outputs) = &dispatch.outputs else { return false };
        self.job.reference.judge(dispatch, outputs) == Judgement::Right
            && !output.interpreted.as_ref().is_some_and(|ours| self.job.reference.shows_wrong(ours))
    }

    fn step_report(&self, run: &StageRun) -> StepReport {
        StepReport {
            stage: run.tool.stage,
            tool: run.tool.label.clone(),
            format: run.tool.writes,
            blamed: false,
            verdict: if self.executed_right(run) { "executed, right" } else { "not judged" }.into(),
            text: String::new(),
        }
    }
}

/// Moves the blame to the stage of a chain at `position`.
pub(super) fn blame_step(result: &mut JobResult, position: usize) {
    for (at, step) in result.steps.iter_mut().enumerate() {
        step.blamed = at == position;
        if step.blamed {
            step.verdict = result.outcome.to_string();
            result.stage = Some(step.stage);
        }
    }
}

/// Blames the stage at `position`, and drops from the result all that came after it, which played no part.
pub(super) fn end_at_step(fault: &mut JobResult, position: usize) {
    fault.steps.truncate(position + 1);
    blame_step(fault, position);
    fault.executed = false;
    fault.actual = None;
    fault.adapter = None;
    fault.executed_by.clear();
}
