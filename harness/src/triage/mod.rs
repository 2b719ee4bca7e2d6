//! What becomes of a fault once it is found: it is reduced, diagnosed and bisected.

mod bisect;
mod diagnosis;
mod git;

mod passes;
mod reduce;
mod reproduce;
mod user_test;

pub use bisect::{VersionBisection, bisect_versions};
pub use git::{GitRange, bisect_commits};
pub use passes::NoPass;
pub use reduce::{OtherWork, Reduced, ReductionTask, reduce};
pub(crate) use reproduce::reproduces;
pub use user_test::reduce_by_command;
