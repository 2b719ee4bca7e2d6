//! What the harness saw. Nothing here says whether it is a fault: that is for the [judge](crate::judge).

use std::time::Duration;

use model::{Case, Format, Outputs};

use crate::blame::{Opinion, Upstream};
pub use crate::dispatch::{Dispatch, DriverMode, Runner};
pub use crate::excuses::tool_build::{RuleChecking, ToolBuild};
pub use crate::stage_error::{Cause, StageError};

/// One run of a case through a pipeline, up to the stage at which it ended.
#[derive(Clone, Debug)]
pub struct Observation {
    pub earlier: Vec<StageRun>,
    pub last: StageRun,
    /// The HLSL that the last stage was given, as a case, if an earlier stage wrote it.
    pub translated: Option<Case>,
    /// The time that all stages and the execution of their outputs took.
    pub took: Duration,
}

impl Observation {
    pub fn stages(&self) -> impl Iterator<Item = &StageRun> {
        self.earlier.iter().chain([&self.last])
    }

    /// Whether the stage at this position made a valid output.
    pub fn got_past(&self, position: usize) -> bool {
        self.stages().nth(position).is_some_and(|stage| stage.output.is_ok())
    }

    /// Whether the last stage made a valid output, which in a chain means that the earlier ones did too.
    pub fn compiled(&self) -> bool {
        self.last.output.is_ok()
    }

    /// The execution of the last stage's output.
    pub fn dispatch(&self) -> Option<&Dispatch> {
        self.last.output.as_ref().ok()?.dispatch()
    }

    pub fn outputs(&self) -> Option<&Outputs> {
        self.dispatch()?.outputs.as_ref().ok()
    }

    /// Whether the last stages of both runs made the same bytes.
    pub fn has_binary_of(&self, other: &Self) -> bool {
        match (&self.last.output, &other.last.output) {
            (Ok(own), Ok(others)) => own.digest == others.digest,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct StageRun {
    pub tool: ToolBuild,
    /// The time that the stage took, without the execution of its output.
    pub took: Duration,
    pub output: Result<StageOutput, StageError>,
}

/// A stage's valid output, and what came of executing it.
#[derive(Clone, Debug)]
pub struct StageOutput {
    /// A hash of the bytes.
    pub digest: u64,
    pub warnings: String,
    pub execution: Execution,
    /// The interpreter's dispatch, if `execution` was meant for a driver and the interpreter ran too.
    pub interpreted: Option<Dispatch>,
}

impl StageOutput {
    pub fn dispatch(&self) -> Option<&Dispatch> {
        match &self.execution {
            Execution::Dispatched(dispatch) => Some(dispatch),
            Execution::NotTried | Execution::Stopped(_) => None,
        }
    }

    pub fn dispatches(&self) -> impl Iterator<Item = &Dispatch> {
        self.dispatch().into_iter().chain(&self.interpreted)
    }
}

#[derive(Clone, Debug)]
pub enum Execution {
    /// The output is HLSL for the next stage, or was made of a shader that should have been refused.
    NotTried,
    /// The output never reached the adapter.
    Stopped(StageError),
    Dispatched(Dispatch),
}

/// What the judge can ask about one run. The answer goes into the field of [`Evidence`] that has the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Peer,
    Original,
    Mended,
    Recompiled,
    Readable,
    OtherCompiler,
    Witness,
    Interpreted,
    OtherDrivers,
    Upstream,
    AtUsualWaveSize,
    Steady,
}

/// One run, and the answers to what the judge has asked about it. `None` means that it has not asked.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub observation: Observation,
    /// A run of the same case on the job's peer.
    pub peer: Option<Observation>,
    /// If the case is a twin, a run of its original on the same pipeline.
    pub original: Option<Observation>,
    /// If the case is a rule breaker, whether the first stage takes it once the breach is mended.
    pub mended: Option<bool>,
    /// What each stage gave when it was run again on the same input.
    pub recompiled: Option<Vec<Recompiled>>,
    /// DXC's attempt to disassemble the last stage's DXIL.
    pub readable: Option<Result<(), StageError>>,
    /// Another compiler's attempt on the HLSL that the last stage refused.
    pub other_compiler: Option<Result<OtherCompiler, NoneInstalled>>,
    /// If the case is a wide program that DXC refused, the newest release's attempt on it.
    pub witness: Option<Result<OtherCompiler, NoneInstalled>>,
    pub interpreted: Option<Interpreted>,
    pub other_drivers: Option<OtherDrivers>,
    /// Independent checks of the output of each stage before the last.
    pub upstream: Option<Vec<Upstream>>,
    /// A dispatch of the same SPIR-V at a wave size that the driver's makers support.
    pub at_usual_wave_size: Option<Result<Dispatch, StageError>>,
    /// Whether more executions of the same binary, and of the peer's, gave the same outputs again.
    pub steady: Option<bool>,
}

impl From<Observation> for Evidence {
    fn from(observation: Observation) -> Self {
        Self {
            observation,
            peer: None,
            original: None,
            mended: None,
            recompiled: None,
            readable: None,
            other_compiler: None,
            witness: None,
            interpreted: None,
            other_drivers: None,
            upstream: None,
            at_usual_wave_size: None,
            steady: None,
        }
    }
}

/// No other compiler is installed that could be asked.
#[derive(Clone, Copy, Debug)]
pub struct NoneInstalled;

#[derive(Clone, Debug)]
pub struct Recompiled {
    /// The position of the stage in its pipeline.
    pub position: usize,
    pub threads: u32,
    pub digest: Result<u64, StageError>,
}

#[derive(Clone, Debug)]
pub struct OtherCompiler {
    pub label: String,
    pub compiled: Result<(), StageError>,
}

/// What our own interpreters make of the last stage's output.
#[derive(Clone, Debug)]
pub struct Interpreted {
    /// The result of interpreting the stage's DXIL or DXBC. It is `None` if a driver got the stage's output as it is.
    pub bytecode: Option<Opinion>,
    /// The result of interpreting the code that the driver got.
    pub executed: Opinion,
    pub executed_format: Format,
}

#[derive(Clone, Debug)]
pub struct OtherDrivers {
    /// A dispatch of the same code on an independent driver.
    pub second_driver: Result<Dispatch, StageError>,
    /// A dispatch of `builtin`'s code for the same program, on the same driver.
    pub builtin: Result<Dispatch, StageError>,
}
