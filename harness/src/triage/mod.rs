//! What becomes of a fault once it is found: it is reduced, diagnosed, bisected and followed over time.

mod bisect;
mod diagnosis;
mod git;
pub(crate) mod life_cycle;

mod passes;
mod reduce;
mod reproduce;
mod user_test;

pub use bisect::{VersionBisection, bisect_versions};
pub use git::{GitRange, bisect_commits};
pub use life_cycle::recheck;
pub use passes::NoPass;
pub use reduce::{OtherWork, Reduced, ReductionTask, reduce};
pub(crate) use reproduce::reproduces;
pub use user_test::reduce_by_command;
