//! The shared options, from the command line and from `hlslsmith.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use harness::{Comparison, Environment};
use model::{PipelineKind, PipelineName};
use serde::Deserialize;
use toolchains::Definition;

#[derive(clap::Args, Default, Deserialize)]
#[command(next_help_heading = "Shared options")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// A pipeline, such as dxc-dxil or fxc: `doctor` lists them. It or its version may be `all`. Repeatable [default: builtin, dxc-dxil, dxc-spirv, fxc and your own]
    #[arg(long, global = true, value_name = "PIPELINE[@VERSION]", value_delimiter = ',')]
    pub on: Vec<PipelineName>,
    /// Part of the name of the adapter to execute on. A campaign takes several, or `all` [default: a GPU, or else lavapipe]
    #[arg(long, global = true, value_name = "NAME")]
    #[serde(deserialize_with = "one_or_more")]
    pub adapter: Vec<String>,
    /// The time limit for each stage of a job, with its unit [default: 10s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    #[serde(with = "humantime_serde")]
    pub timeout: Option<Duration>,
    /// The memory limit for each worker [default: 2048]
    #[arg(long, global = true, value_name = "MIB")]
    pub memory: Option<u32>,
    /// The database of findings [default: hlslsmith.db]
    #[arg(long, global = true, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// The list of faults that should not fail a job [default: known-faults.txt, if it is there]
    #[arg(long, global = true, value_name = "FILE")]
    pub known: Option<PathBuf>,
    /// Take no fault as known from the catalogue that hlslsmith ships
    #[arg(long, global = true)]
    pub no_catalogue: bool,
    /// Execute under Vulkan's validation layer and Direct3D's debug layer, to check hlslsmith's own use of them
    #[arg(long, global = true)]
    pub validation_layer: bool,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    #[serde(skip)]
    pub json: bool,
    /// Log each command that is run, with its time, and wgpu's own messages. Give it twice for wgpu's debug log
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    #[serde(skip)]
    pub verbose: u8,
    // The rest can be set only in the file, or by a verb's own flag.
    #[arg(skip)]
    pub features: Option<Vec<String>>,
    #[arg(skip)]
    pub jobs: Option<NonZeroUsize>,
    #[arg(skip)]
    pub checks: Option<Vec<String>>,
    #[arg(skip)]
    pub no_avoid: bool,
    #[arg(skip)]
    pub pipelines: BTreeMap<PipelineKind, Definition>,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let value = toml::Value::deserialize(from)?;
    match value.as_str() {
        Some(one) => Ok(vec![one.into()]),
        None => value.try_into().map_err(serde::de::Error::custom),
    }
}

/// Two builds, of which only the differences are reported.
#[derive(clap::Args)]
pub struct Builds {
    /// Report only what the candidate broke or fixed. Each is a version, TOOL@VERSION, or a pipeline
    #[arg(long, value_name = "BUILD", requires = "candidate")]
    baseline: Option<String>,
    /// The build to hold against the baseline
    #[arg(long, value_name = "BUILD", requires = "baseline")]
    candidate: Option<String>,
}

impl Builds {
    /// `on` narrows the pipelines that a version stands for. `None` if no builds are given.
    pub fn comparison(
        &self,
        on: &[PipelineName],
        environment: &Environment,
    ) -> anyhow::Result<Option<Comparison>> {
        let Self { baseline: Some(baseline), candidate: Some(candidate) } = self else { return Ok(None) };
        Ok(Some(Comparison::new(baseline, candidate, on, environment)?))
    }
}

pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)
        .map_err(|error| anyhow!("{error} (durations look like 10s, 30m or 2h)"))?;
    ensure!(!duration.is_zero(), "a duration must be more than zero");
    Ok(duration)
}
