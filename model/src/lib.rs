//! Plain data shared by every crate. Knows nothing of I/O or syntax trees.

mod case;
mod finding;
mod flags;
mod outcome;
mod summary;
mod texture;

pub use case::{Buffer, Case, Content, Inputs, Outputs, Register, RegisterClass, Resource, Triangle};
pub use finding::{Finding, FindingId, Status};
pub use flags::{Flags, FlagsError, Language, Profile};
pub use outcome::{JobResult, Outcome, PipelineKind, PipelineName, Stage, UnknownPipeline};
pub use summary::{CampaignSummary, PipelineTally};
pub use texture::{Address, Comparison, Filter, Sampler, Shape, TexelFormat, Texture};
