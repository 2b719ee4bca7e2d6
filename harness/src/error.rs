use std::path::PathBuf;

use model::{PipelineKind, PipelineName, Stage};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error(transparent)]
    NotReducible(#[from] NotReducible),
    #[error(transparent)]
    Bundle(#[from] BundleError),
    #[error(transparent)]
    Definition(#[from] toolchains::DefinitionError),

    /// Going on without them would quietly test another version, or execute on another driver.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    DamagedToolchains(Vec<toolchains::Damage>),
    #[error("the validation layer is not installed: run `hlslsmith toolchain install validation-layer`")]
    NoValidationLayer,
    #[error("this machine has no Vulkan adapter: see `hlslsmith doctor`")]
    NoAdapter,
    #[error("{adapter} is refused, since it does not compute: {why}. `--adapter` chooses another")]
    AdapterRefused { adapter: String, why: String },
    #[error("{pipeline} needs {lack}")]
    MissingTool { pipeline: PipelineName, lack: Box<toolchains::Error> },
    #[error("{pipeline} does not work: {detail}")]
    BrokenPipeline { pipeline: PipelineName, detail: String },
    /// A job that the command depends on could not be carried out.
    #[error("{pipeline}: {detail}")]
    NotChecked { pipeline: PipelineName, detail: String },

    #[error(transparent)]
    Toolchain(#[from] toolchains::Error),
    #[error(transparent)]
    Executor(#[from] executors::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] corpus::StoreError),
    #[error(transparent)]
    Catalogue(#[from] corpus::BadCatalogue),
    #[error(transparent)]
    Generator(#[from] generators::GeneratorFault),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn not_checked(result: &model::JobResult) -> Self {
        Self::NotChecked { pipeline: result.pipeline.clone(), detail: result.detail.clone() }
    }

    /// Whether the user asked for something that cannot be. Any other error is this machine's, or ours.
    pub fn is_usage_error(&self) -> bool {
        match self {
            Self::Usage(_) | Self::NotReducible(_) | Self::Bundle(_) | Self::Definition(_) => true,
            Self::Toolchain(error) => error.is_usage_error(),
            Self::Executor(error) => error.is_usage_error(),
            Self::DamagedToolchains(_)
            | Self::NoValidationLayer
            | Self::NoAdapter
            | Self::AdapterRefused { .. }
            | Self::MissingTool { .. }
            | Self::BrokenPipeline { .. }
            | Self::NotChecked { .. }
            | Self::Sandbox(_)
            | Self::Io(_)
            | Self::Store(_)
            | Self::Catalogue(_)
            | Self::Generator(_) => false,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error(
        "`{0}` is not a feature set, nor a construct or an intrinsic that programs have with these sets, flags, pipelines and adapters. docs/constructs.md lists the names"
    )]
    NeverGenerated(String),
    #[error("the flags after `--`: {0}")]
    FixedFlags(model::FlagsError),
    #[error("the entry point of a generated program is `main`")]
    FixedEntry,
    #[error(
        "no program for these pipelines can have the flags after `--`. Programs are of shader model 6, or of 5 if FXC takes part, and only DXC and FXC get stages other than `cs` and `ps`"
    )]
    NoProgramForFlags,
    #[error("none of these pipelines takes the feature set `{0}`: see docs/constructs.md")]
    NoPipelineForFeature(generators::Feature),
    #[error("`{0}` has no versions")]
    NoVersions(Stage),
    #[error(
        "`{0}` is neither a pipeline nor an installed build that the pipelines start with: see `hlslsmith toolchain list`, \
         and `toolchain add` for your own"
    )]
    UnknownBuild(String),
    #[error("`{baseline}` and `{candidate}` are the same build, or have no pipeline in common")]
    NothingToCompare { baseline: String, candidate: String },
    #[error("in its row, {0}")]
    BadNameInRow(model::BadName),
    #[error("in its row, {0}")]
    UnknownPipelineInRow(toolchains::DefinitionError),
    /// The case itself is at fault. The text says how.
    #[error("{0}")]
    BadCase(String),
    #[error("git {arguments}: {stderr}")]
    Git { arguments: String, stderr: String },
    #[error("neither of `{0}` and `{1}` comes before the other")]
    UnrelatedCommits(String, String),
    #[error("`{0}` starts with no compiler that could be built")]
    NothingToBuild(PipelineKind),
    #[error("the range has no two commits that build, of which one fails and the other passes")]
    NoBoundary,
    #[error("the test cannot be run: {0}")]
    TestDoesNotStart(String),
    #[error("the test must exit with 0 on the case as it is, within the time limit")]
    TestRejectsCase,
}

/// Why reducing a case could make up a fault, or lose the real one.
#[derive(Debug, thiserror::Error)]
pub enum NotReducible {
    #[error("the fault is flaky, so a smaller case that passes may only be lucky")]
    Flaky,
    #[error("a twin is not reduced as text, since it would no longer be one")]
    Twin,
    #[error(
        "our front end does not take this shader, so {risk}. `--test` reduces it by your own judgement.\n{error}"
    )]
    BeyondFrontEnd { risk: TextRisk, error: Box<hlsl::Error> },
}

/// What could go wrong if a shader were cut as text.
#[derive(Debug, thiserror::Error)]
pub enum TextRisk {
    #[error("a smaller one might be undefined")]
    Undefined,
    #[error("a smaller one might be invalid, unless `--on` also names a pipeline that takes it")]
    Invalid,
    #[error("a smaller one might be valid")]
    Valid,
}

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("{pipeline} needs {translator} to execute, so it cannot be bundled")]
    NeedsTranslator { pipeline: PipelineName, translator: Stage },
    #[error("{0}")]
    CannotOpen(std::io::Error),
    #[error("{} is not a bundle: {cause}", path.display())]
    NotZip { path: PathBuf, cause: zip::result::ZipError },
    #[error("a newer hlslsmith wrote {}", .0.display())]
    TooNew(PathBuf),
    #[error("the bundle's {member} cannot be read: {cause}")]
    Unreadable { member: String, cause: std::io::Error },
    #[error("the bundle's manifest cannot be read: a pipeline has no stage")]
    EmptyPipeline,
    #[error("the bundle's manifest cannot be read: `{0}` is not a tool")]
    UnknownTool(String),
}
