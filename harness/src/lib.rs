//! Toolchains, workers, pipelines, executors and the campaign loop. Knows nothing of printing or SQL.
//!
//! A [`Lab`] holds what all jobs share. A [`Bench`] is one job slot, with warm workers of its own.
//! Everything that can crash or hang runs in those workers.

mod adapter;
mod bench;
mod bindings;
mod bundle;
mod campaign;
mod chain;
mod checks;
mod compile;
mod doctor;
mod error;
mod execute;
mod features;
mod investigate;
mod job;
mod lab;
mod pipeline;
mod process;
mod regress;
mod repeats;
mod spirv;
mod stages;
mod stopwatch;
mod toolchain;
mod triage;
mod verdict;
mod worker;

pub use adapter::Adapter;
pub use bench::Bench;
pub use bundle::Bundle;
pub use campaign::{Campaign, CampaignEnd, Census, Event, Programs, Shard, Source};
pub use doctor::{Check, Health, diagnose};
pub use error::Error;
pub use investigate::witnesses;
pub use lab::{Lab, LabSettings};
pub use pipeline::{Comparison, Pipeline, Recipe, Recipes, Scope, Selection};
pub use process::{CpuSeconds, Limits, host_system, on_interrupt, own_executable};
pub use regress::{Checked, Standing, Trial};
pub use toolchain::{CATALOG, Package, Tool, Toolchain, Toolchains};
pub use triage::{GitRange, Shrinking, Shrunk, bisect_commits, bisect_versions, recheck, shrink_by_command};
pub use verdict::CaseVerdict;
pub use worker::{WORKER_ARGUMENT, serve};
