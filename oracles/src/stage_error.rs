//! How a stage or a driver failed, before anyone has asked whether that is a fault.

use model::Stage;

/// Why a tool gave no output.
#[derive(Clone, Debug)]
pub struct StageError {
    pub cause: Cause,
    pub stage: Option<Stage>,
    /// What the tool printed, or our own words.
    pub detail: String,
    /// Whether the case's own flags gave valid SPIR-V, and only the flags that executing needs led to this error.
    pub with_added_flags: bool,
    /// For a crash in a library, the offsets of the calls that led there, innermost first.
    pub stack: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The tool returned an error. Only the text can tell a syntax error from a crash that it caught.
    ErrorReturn,
    Died,
    TimedOut,
    OutOfMemory,
    /// Our own check of the tool's output failed.
    InvalidOutput,
    /// Threads that compiled one input at once gave different bytes.
    ThreadsDisagree,
    /// The tool is not meant for this case, and was not asked.
    Declined,
    /// We never execute a case or an output of this kind.
    NotExecutable,
    NoAdapter,
    /// The executor cannot bind the module's resources, or the adapter lacks something that it uses.
    ExecutorRefused,
    SetupFailed,
}

impl StageError {
    pub fn at(stage: Stage, cause: Cause, detail: impl Into<String>) -> Self {
        Self { stage: Some(stage), ..Self::new(cause, detail) }
    }

    /// Makes an error that no stage is responsible for, such as a missing adapter.
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self { cause, stage: None, detail: detail.into(), with_added_flags: false, stack: Vec::new() }
    }
}
