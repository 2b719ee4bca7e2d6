//! Plain data shared by every crate. Knows nothing of I/O or syntax trees.

mod adapter;
mod artifact;
mod bisection;
mod case;
mod finding;
mod flags;
mod hazard;
mod inspection;
mod outcome;
mod pipeline;
mod printable;
mod profile;
mod raster;
mod shard;
pub mod signature;
mod summary;
mod terms;
mod texture;
mod tolerance;
mod tracker;
mod vague;
mod verdict;

pub use adapter::{AdapterId, ExecutedBy};
pub use artifact::{Artifact, fingerprint};
pub use bisection::{Bisection, Probe, Reproduces};
pub use case::{
    Buffer, Case, Content, HeapView, Includes, Inputs, Outputs, Register, RegisterClass, Resource, Triangle,
    find_include,
};
pub use finding::{
    BadDecision, CatalogueNote, Change, Decision, FaultName, Finding, FindingId, Headline, MergeChange,
    Status, is_link,
};
pub use flags::{CommandLine, Flags, FlagsError, Language, OtherCompiler, SPIRV_OPT_PASSES};
pub use hazard::Hazard;
pub use inspection::{
    Certainty, CodeDiff, Frame, Inspection, Listing, PassCode, SourceLine, WrongInstruction,
};
pub use outcome::{Diagnosis, JobResult, Outcome, StepReport, Writer};
pub use pipeline::{BadName, Format, PipelineKind, PipelineName, Stage, UnknownPipeline};
pub use printable::printable;
pub use profile::{Profile, ShaderStage};
pub use raster::{Interpolant, Raster, semantic};

pub use shard::{BadShard, Shard};
pub use summary::{BuildPair, CampaignSummary, Check, CheckTally, PipelineTally, Position, Survey};
pub use terms::{BadCondition, Condition, Terms};
pub use texture::{Address, Comparison, Filter, Sampler, Shape, TexelFormat, Texture};
pub use tolerance::{Closeness, FloatWidth, Tolerance};
pub use tracker::{IssuePart, IssueTemplate, Tracker};
pub use vague::{NOT_REDUCED, is_bare_death, is_vague};
pub use verdict::{Coverage, FailureRate, Gap, Reach, Verdict};
