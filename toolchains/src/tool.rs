//! What the rest of hlslsmith needs to know of a tool.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;

use async_trait::async_trait;
use model::{Artifact, Case, Flags, FlagsError, Format, Includes, ShaderStage, Stage, Tracker};
use oracles::excuses::Excuse;
use oracles::observation::{Cause, RuleChecking, StageError};
use sandbox::Limits;
use serde::{Deserialize, Serialize};

use crate::error::{Result, setup_failed};
use crate::package::Distribution;
use crate::scope::Scope;
use crate::toolchain::{Abilities, Toolchain};
use crate::workers::ToolWorkers;

/// A compiler, an optimiser or a translator. Only `info` and `run` must be written: the rest have defaults.
#[async_trait(?Send)]
pub trait Tool: Sync {
    fn info(&self) -> &'static ToolInfo;

    /// Runs the tool once, in another process. The caller validates the output.
    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError>;

    /// The command that does what `run` does, for people who lack hlslsmith. `{input}` and `{output}` stand for the two
    /// files. `None` if the tool is only a library.
    fn command_line(&self, _invocation: &Invocation<'_>) -> Option<Vec<String>> {
        None
    }

    /// The worker's side of `run`, for a tool that is linked into hlslsmith.
    fn run_linked(&self, _input: &LinkedInput) -> Result<Vec<u8>, LinkedError> {
        Err(LinkedError::Declined("this tool is not linked in".into()))
    }

    /// How much of HLSL it is meant for, when it reads `input`.
    fn scope(&self, _input: Format) -> Scope {
        Scope::default()
    }

    /// Whether this build can write `output`.
    fn can_write(&self, _toolchain: &Toolchain, _output: Format) -> bool {
        true
    }

    /// Whether its SPIR-V, or its HLSL made from a binary, keeps HLSL's promise about the active lanes in divergent flow.
    fn keeps_reconvergence(&self, _toolchain: Option<&Toolchain>) -> bool {
        false
    }

    /// For a translator to HLSL. It corrects the flags and the semantics that the next compiler will assume.
    fn describe_its_hlsl(&self, _hlsl: &mut Artifact) {}

    /// Finds out what a user's own build can do, by trying. `home` is the cache folder.
    async fn probe(&self, _home: &Path, _toolchain: &Toolchain) -> Result<Abilities> {
        Ok(Abilities::NONE)
    }

    /// Turns a binary of the tool's own format into text.
    async fn disassemble(
        &self,
        _workers: &mut ToolWorkers,
        _toolchain: &Toolchain,
        _binary: &[u8],
        _limits: Limits,
    ) -> Result<String, StageError> {
        Err(StageError::new(Cause::NotExecutable, format!("{} has no disassembler", self.info().stage)))
    }

    /// The version that this build gives itself, if it has a way to say.
    async fn version(
        &self,
        _workers: &mut ToolWorkers,
        _toolchain: &Toolchain,
        _limits: Limits,
    ) -> Option<String> {
        None
    }

    /// Whether its command line has the flags of a case as they are, so that [`Flags::parse`] reads it.
    fn takes_flags_of_case(&self) -> bool {
        false
    }

    /// For an [`Optimiser::WholePipeline`], the text of its intermediate code once `passes` have run.
    async fn code_after(
        &self,
        _workers: &mut ToolWorkers,
        _invocation: &Invocation<'_>,
        _passes: &[String],
    ) -> Option<String> {
        None
    }

    /// Set if `run` obeys [`Invocation::passes`] when it writes `output`, so that the pass at fault can be sought.
    fn optimiser(&self, _output: Format) -> Option<Optimiser> {
        None
    }

    /// The passes that its [`optimiser`](Self::optimiser) would run, in order.
    async fn list_passes(
        &self,
        _workers: &mut ToolWorkers,
        _invocation: &Invocation<'_>,
    ) -> Result<Vec<String>, NoPassList> {
        Ok(Vec::new())
    }
}

/// The facts about a tool that hold for all its builds.
pub struct ToolInfo {
    /// The name that findings blame.
    pub stage: Stage,
    pub modes: &'static [Mode],
    /// `None` for a tool that is linked into hlslsmith.
    pub(crate) distribution: Option<Distribution>,
    /// The pipelines that start with it and need no settings, as `hlslsmith.toml` would define them.
    pub(crate) pipelines: &'static str,
    /// Where its bugs are reported, if that is public.
    pub tracker: Option<Tracker>,
    /// Its documented limits, for the judge.
    pub excuses: &'static [Excuse],
    pub rule_checking: RuleChecking,
    pub(crate) bindings: Bindings,
    /// Whether a pipeline's definition may choose its passes.
    pub(crate) takes_passes: bool,
    /// Whether the newest shader model differs between its builds, so that a campaign has to ask.
    pub shader_model_varies: bool,
    /// Whether it claims all of HLSL, so that a campaign gives it programs beyond the strict check.
    pub(crate) takes_wide_programs: bool,
    /// Whether its builds differ so much in what they have of HLSL that each is probed when it is added.
    pub is_incomplete: bool,
    /// The options to try adding, in search of a workaround. If there is none, no other flags are tried either.
    pub workaround_flags: &'static [&'static str],
}

impl ToolInfo {
    /// The defaults for a tool that is linked in, and has no documented limits.
    pub(crate) const fn of(stage: Stage) -> Self {
        Self {
            stage,
            modes: &[],
            distribution: None,
            pipelines: "",
            tracker: None,
            excuses: &[],
            rule_checking: RuleChecking::ByMending,
            bindings: Bindings::RegisterNumbers,
            takes_passes: false,
            shader_model_varies: false,
            takes_wide_programs: false,
            is_incomplete: false,
            workaround_flags: &[],
        }
    }

    /// The name under which its builds are installed. `None` if it is linked into hlslsmith.
    pub fn toolchain_name(&self) -> Option<&'static str> {
        self.distribution.as_ref().map(|distribution| distribution.name)
    }
}

/// One thing that a tool can turn into another.
pub struct Mode {
    /// What a pipeline's definition calls it. `None` if only executing uses it.
    pub name: Option<&'static str>,
    pub input: Format,
    pub output: Format,
}

impl Mode {
    pub(crate) const fn named(name: &'static str, input: Format, output: Format) -> Self {
        Self { name: Some(name), input, output }
    }
}

/// The bindings that a tool gives the resources in its SPIR-V.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bindings {
    /// Each is its register's number, so `t0` and `u0` have the same.
    RegisterNumbers,
    /// Each is as [`model::Register::binding`] has it. A resource without a register gets one of the tool's choice.
    RegisterClasses,
    /// Each is where the inputs have it, also if the source gives no register.
    AsInputs,
}

/// One run of a tool.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// The stage to blame. For a user's command, it is the name that the user gave.
    pub stage: Stage,
    pub toolchain: Option<&'a Toolchain>,
    pub input: &'a Artifact,
    /// The outputs of the stages that came before the one that made `input`.
    pub earlier: &'a [Artifact],
    pub output: Format,
    /// More words for a built-in tool, or the whole of a user's command.
    pub arguments: &'a [String],
    pub passes: &'a Passes,
    pub case: &'a Case,
    /// The resources that the case's source declares. `None` if the case has no inputs, or is beyond our front end.
    pub declarations: Option<&'a hlsl::Declarations>,
    /// Whether the output is for executing, which may need more flags than the case has.
    pub will_execute: bool,
    /// Whether to ask for maximal reconvergence.
    pub reconverge: bool,
    pub manner: Manner,
    /// A compiler's library does the same work on this many threads at once, and must get the same bytes on each.
    pub threads: u32,
    pub limits: Limits,
}

impl<'a> Invocation<'a> {
    pub(crate) fn installed_toolchain(&self) -> Result<&'a Toolchain, StageError> {
        self.toolchain.ok_or_else(|| setup_failed(format!("{} has no toolchain", self.stage)))
    }

    /// For a tool that knows only the stages of shader models 4 and 5.
    pub(crate) fn shader_stage(&self) -> Result<ShaderStage, StageError> {
        let profile = &self.input.flags.profile;
        match profile.classic_stage() {
            Some(stage) if !profile.is_direct3d9() => Ok(stage),
            _ => Err(self.declined(format!("{} is not given {profile}", self.stage))),
        }
    }

    /// The HLSL input as a case, whose flags include the stage's own arguments.
    pub(crate) fn input_as_case(&self) -> Result<Case, FlagsError> {
        let mut flags = self.input.flags.clone();
        if !self.arguments.is_empty() {
            flags = Flags::parse(flags.words().iter().chain(self.arguments).map(String::as_str))?;
        }
        Ok(Case { includes: self.case.includes.clone(), ..Case::bare(self.input.text(), flags) })
    }

    /// The error for an input that the tool is not meant for.
    pub(crate) fn declined(&self, why: impl ToString) -> StageError {
        StageError::at(self.stage, Cause::Declined, why.to_string())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Usual,
    /// The tool gets the input's flags and no others, as it would from a user's command.
    Verbatim,
    /// Neither the tool nor we validate the output, so that an invalid one can be shown.
    Unvalidated,
}

pub struct ToolOutput {
    pub binary: Vec<u8>,
    pub warnings: String,
}

/// Which passes an optimiser runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Passes {
    /// Those that the tool runs by itself.
    Usual,
    /// Those that the case's flags ask for, or else the usual ones. A campaign draws them for each program.
    OfCase,
    Chosen(Vec<String>),
    /// The first few of the usual ones, for an [`Optimiser::WholePipeline`]. The stage then has no output.
    Unfinished(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimiser {
    /// Its output is valid after each pass.
    AnyPrefix,
    /// Only all its passes together give a valid output.
    WholePipeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoPassList {
    #[error("only DXC's library runs single passes")]
    NotALibrary,
    #[error("the fault is in the front end")]
    FrontEndFails,
}

/// What a linked tool gets in the worker.
#[derive(Serialize, Deserialize)]
pub struct LinkedInput {
    pub bytes: Vec<u8>,
    pub includes: Includes,
    pub flags: Flags,
    /// The semantics of a pixel shader's interpolants, in the order of their locations.
    pub semantics: Vec<String>,
    pub reconverge: bool,
}

/// Each variant has the tool's own message.
#[derive(Serialize, Deserialize)]
pub enum LinkedError {
    /// The input is beyond the tool, which is no fault.
    Declined(String),
    /// The tool says that its input is wrong.
    Refused(String),
    /// The tool caught a fault of its own.
    Crashed(String),
}

// A tool has no state, so its stage identifies it.
impl PartialEq for dyn Tool {
    fn eq(&self, other: &Self) -> bool {
        self.info().stage == other.info().stage
    }
}

impl Eq for dyn Tool {}

impl Hash for dyn Tool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.info().stage.hash(state);
    }
}

impl fmt::Debug for dyn Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().stage.fmt(f)
    }
}
