use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{
    AdapterId, Coverage, ExecutedBy, FailureRate, Format, Gap, Inspection, Listing, Outputs, PassCode,
    PipelineKind, PipelineName, Stage, Verdict,
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, Serialize, Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Ok,
    WrongCode,
    /// The outputs are not those of another build or of the interpreter, and nobody can be blamed.
    Differs,
    Crash,
    Hang,
    OutOfMemory,
    Rejected,
    AcceptsInvalid,
    InvalidOutput,
    Nondeterministic,
    Unsupported,
    Infrastructure,
}

impl Outcome {
    /// Whether it fails a check.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Ok | Self::Unsupported | Self::Infrastructure)
    }
}

/// What became of one case in one pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobResult {
    pub pipeline: PipelineName,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The tool at fault, or the one that gave up.
    pub stage: Option<Stage>,
    pub executed: bool,
    /// Whether the outputs were compared with the right ones, or with those of `peer`.
    pub compared: bool,
    /// Set if the interpreter ran the source on the same inputs.
    #[serde(default)]
    pub reach: Option<crate::Reach>,
    /// The build that it was compared with, where the interpreter's answer was not enough.
    #[serde(default)]
    pub peer: Option<PipelineName>,
    /// Set for a fault that did not show in every run.
    #[serde(default)]
    pub flaky: Option<FailureRate>,
    /// The tool's diagnostics, the first wrong value, or why the case was not executed.
    pub detail: String,
    /// The evidence for blaming `stage`.
    pub evidence: Vec<String>,
    /// Whether another stage could be at fault instead.
    pub uncertain: bool,
    /// The adapter whose outputs are `actual`. Commands print only its description. The database keeps it whole.
    #[serde(serialize_with = "as_description")]
    pub adapter: Option<AdapterId>,
    /// That adapter, and the interpreter if it ran beside a driver.
    #[serde(default)]
    pub executed_by: Vec<ExecutedBy>,
    pub expected: Option<Outputs>,
    pub actual: Option<Outputs>,
    /// In a chain, what each stage made, as far as the job got.
    #[serde(default)]
    pub steps: Vec<StepReport>,
    /// An earlier stage of a chain, without which the fault does not show.
    #[serde(default)]
    pub trigger: Option<Stage>,
    /// For a confirmed fault, each stage's plain command line.
    #[serde(default)]
    pub commands: Vec<String>,
    /// For wrong code, who should have written the words of the buffers that differ.
    #[serde(default)]
    pub writers: Vec<Writer>,
    #[serde(default, flatten)]
    pub diagnosis: Diagnosis,
    /// For a confirmed fault, its code.
    #[serde(default, flatten)]
    pub inspection: Box<Inspection>,
}

fn as_description<S: serde::Serializer>(adapter: &Option<AdapterId>, to: S) -> Result<S::Ok, S::Error> {
    adapter.as_ref().map(|adapter| &adapter.description).serialize(to)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Writer {
    pub buffer: String,
    pub word: usize,
    /// Numbered through the whole dispatch.
    pub thread: u64,
    /// If the program has wave operations.
    pub wave_and_lane: Option<(u32, u32)>,
}

/// What more runs of a failing case have shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    /// The optimiser's pass at fault.
    pub pass: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_code: Option<PassCode>,
    /// Flags and rewrites that avoid the fault, each as a sentence.
    pub workarounds: Vec<String>,
    /// The first later version, of those that are installed by default, in which the case passes.
    pub fixed_by: Option<String>,
    /// The earlier build in which the case passes, if it is a regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes_on: Option<PipelineName>,
    /// What in the reduced case sets off the fault, in the notation of triggers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// One stage's part in a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepReport {
    pub stage: Stage,
    /// With its version, if it has one.
    pub tool: String,
    pub format: Format,
    pub blamed: bool,
    /// How far its output was checked, and with what result.
    pub verdict: String,
    /// Its output or a listing of that, for a fault.
    pub text: String,
}

impl JobResult {
    /// With the verdict that is usual for `outcome`.
    pub fn new(pipeline: PipelineName, outcome: Outcome, stage: Option<Stage>, detail: String) -> Self {
        let verdict = match outcome {
            Outcome::Ok => Verdict::Passed,
            Outcome::Unsupported => Verdict::NotChecked(Gap::Declined),
            Outcome::Infrastructure => Verdict::NotChecked(Gap::SetupFailed),
            _ => Verdict::Fault,
        };
        Self {
            pipeline,
            outcome,
            verdict,
            stage,
            executed: false,
            compared: false,
            reach: None,
            peer: None,
            flaky: None,
            detail,
            evidence: Vec::new(),
            uncertain: false,
            adapter: None,
            executed_by: Vec::new(),
            expected: None,
            actual: None,
            steps: Vec::new(),
            trigger: None,
            commands: Vec::new(),
            writers: Vec::new(),
            diagnosis: Diagnosis::default(),
            inspection: Box::default(),
        }
    }

    pub fn gap(&self) -> Option<Gap> {
        match self.verdict {
            Verdict::NotChecked(gap) => Some(gap),
            Verdict::Passed | Verdict::Fault | Verdict::Excused(_) => None,
        }
    }

    /// The outcome as people read it. `ok` is kept for a job that passed a check.
    pub fn label(&self) -> String {
        match (&self.verdict, self.flaky) {
            (Verdict::NotChecked(_), _) if self.outcome == Outcome::Ok => "only compiled".into(),
            (Verdict::Excused(rule), _) => format!("excused by {rule}"),
            (_, Some(rate)) => format!("{} ({rate})", self.outcome),
            (_, None) => self.outcome.to_string(),
        }
    }

    /// How far this one job got.
    pub fn coverage(&self) -> Coverage {
        let none = Coverage::default();
        if self.compared {
            Coverage { compared: 1, ..none }
        } else if self.outcome.is_fault() {
            Coverage { failed_early: 1, ..none }
        } else if self.outcome == Outcome::Ok {
            Coverage { only_compiled: 1, ..none }
        } else {
            Coverage { not_run: 1, ..none }
        }
    }

    /// The tool at fault, with DXC's two back ends apart. It is the same whichever pipeline led to it.
    pub fn culprit(&self) -> String {
        match (self.stage, self.steps.iter().find(|step| step.blamed)) {
            (Some(Stage::Dxc), Some(step)) => format!("dxc-{}", step.format),
            (Some(Stage::Dxc) | None, _) => self.pipeline.kind.to_string(),
            (Some(stage), _) => stage.to_string(),
        }
    }

    /// Whether only executing the shader shows this fault.
    pub fn needs_execution(&self) -> bool {
        matches!(self.outcome, Outcome::WrongCode | Outcome::Differs)
            || self.stage.is_some_and(|stage| !stage.is_compiler())
    }

    /// The position of the stage at fault, among those of its pipeline.
    pub fn blamed_step(&self) -> Option<usize> {
        let alone = self.steps.is_empty() && self.stage.is_some_and(Stage::is_compiler);
        self.steps.iter().position(|step| step.blamed).or(alone.then_some(0))
    }

    /// The outputs of its stages as text, as far as they were kept.
    pub fn listings(&self) -> Vec<Listing> {
        let mut listings = Vec::new();
        for (position, step) in self.steps.iter().enumerate().filter(|(_, step)| !step.text.is_empty()) {
            listings.push(Listing {
                position,
                stage: step.stage,
                format: step.format,
                text: step.text.clone(),
            });
        }
        listings.extend_from_slice(&self.inspection.listings);
        listings
    }

    /// The output of the stage at fault.
    pub fn blamed_listing(&self) -> Option<Listing> {
        let is_blamed = |listing: &Listing| match self.blamed_step() {
            Some(position) => listing.position == position,
            None => Some(listing.stage) == self.stage,
        };
        self.listings().into_iter().rfind(is_blamed)
    }

    /// The format that the stage at fault writes. `None` if that is no compiler, or a user's own.
    pub fn blamed_format(&self) -> Option<Format> {
        if let Some(step) = self.steps.iter().find(|step| step.blamed) {
            return Some(step.format);
        }
        match (self.stage?, self.pipeline.kind) {
            (Stage::Dxc, PipelineKind::DxcDxil) => Some(Format::Dxil),
            (Stage::Dxc, PipelineKind::DxcSpirv) | (Stage::DxilSpirv | Stage::Builtin, _) => {
                Some(Format::Spirv)
            }
            (Stage::Fxc, _) => Some(Format::Dxbc),
            _ => self.blamed_listing().map(|listing| listing.format),
        }
    }

    /// The name of the driver or the GPU that executed it, without a version.
    pub fn driver(&self) -> Option<&str> {
        self.adapter.as_ref().map(|adapter| adapter.driver.as_str())
    }

    /// Whether this fault shows again with no translator and no driver.
    pub fn shows_without_driver(&self) -> bool {
        let is_wrong_when_interpreted =
            self.executed_by.iter().any(|run| run.adapter == AdapterId::INTERPRETER && run.wrong);
        !self.needs_execution() || (is_wrong_when_interpreted && self.stage.is_some_and(Stage::is_compiler))
    }

    /// Whether the pipeline's first stage took the shader.
    pub fn got_past_first_stage(&self) -> bool {
        self.outcome == Outcome::Ok || self.needs_execution() || self.executed || self.steps.len() > 1
    }
}
