//! The shared options, from the command line and from `hlslsmith.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use corpus::{KnownFaults, Store};
use generators::Feature;
use harness::{Comparison, Lab, LabSettings, Limits, Pipeline, Recipe, Recipes};
use model::{Check, PipelineKind, PipelineName};
use serde::Deserialize;

use crate::output::note;

const SETTINGS_FILE: &str = "hlslsmith.toml";
const DEFAULT_DATABASE: &str = "hlslsmith.db";
const DEFAULT_KNOWN_FAULTS: &str = "known-faults.txt";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_MEMORY_MIB: u32 = 2048;

#[derive(clap::Args, Default, Deserialize)]
#[command(next_help_heading = "Shared options")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// A pipeline, such as dxc-dxil or slang: `doctor` lists them. It or its version may be `all`. Repeatable [default: builtin, dxc-dxil, dxc-spirv, fxc and your own]
    #[arg(long, global = true, value_name = "PIPELINE[@VERSION]", value_delimiter = ',')]
    on: Vec<PipelineName>,
    /// Part of the name of the adapter to execute on. A campaign takes several, or `all` [default: a GPU, or else lavapipe]
    #[arg(long, global = true, value_name = "NAME")]
    #[serde(deserialize_with = "one_or_more")]
    adapter: Vec<String>,
    /// The time limit for each stage of a job, with its unit [default: 10s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    #[serde(with = "humantime_serde")]
    timeout: Option<Duration>,
    /// The memory limit for each worker [default: 2048]
    #[arg(long, global = true, value_name = "MIB")]
    memory: Option<u32>,
    /// The database of findings [default: hlslsmith.db]
    #[arg(long, global = true, value_name = "FILE")]
    db: Option<PathBuf>,
    /// The list of faults that should not fail a job [default: known-faults.txt, if it is there]
    #[arg(long, global = true, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Execute under the Vulkan validation layer, to check hlslsmith's own use of Vulkan
    #[arg(long, global = true)]
    validation_layer: bool,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    #[serde(skip)]
    pub json: bool,
    #[arg(skip)]
    features: Option<Vec<String>>,
    #[arg(skip)]
    jobs: Option<NonZeroUsize>,
    #[arg(skip)]
    checks: Option<Vec<String>>,
    #[arg(skip)]
    feedback: bool,
    #[arg(skip)]
    pipelines: BTreeMap<PipelineKind, Recipe>,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let value = toml::Value::deserialize(from)?;
    value.as_str().map_or_else(
        || value.clone().try_into().map_err(serde::de::Error::custom),
        |one| Ok(vec![one.into()]),
    )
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
    pub fn comparison(&self, settings: &Settings, lab: &Lab) -> Result<Option<Comparison>, harness::Error> {
        let both = self.baseline.as_ref().zip(self.candidate.as_ref());
        both.map(|(baseline, candidate)| Comparison::new(baseline, candidate, &settings.on, lab)).transpose()
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("a duration must be more than zero".into()),
        parsed => parsed.map_err(|error| format!("{error} (durations look like 10s, 30m or 2h)")),
    }
}

/// The options with the file and the defaults filled in.
pub struct Settings {
    pub on: Vec<PipelineName>,
    pub database: PathBuf,
    pub database_is_named: bool,
    pub json: bool,
    pub feedback: bool,
    jobs: Option<NonZeroUsize>,
    known: Option<PathBuf>,
    pub recipes: Recipes,
    features: Option<Vec<String>>,
    checks: Option<Vec<String>>,
    adapters: Vec<String>,
    pub limits: Limits,
    validation_layer: bool,
}

impl Settings {
    pub fn resolve(given: Options) -> anyhow::Result<Self> {
        let text = Path::new(SETTINGS_FILE)
            .exists()
            .then(|| fs_err::read(SETTINGS_FILE))
            .transpose()?
            .unwrap_or_default();
        let file: Options = toml::from_str(&encoding_rs::UTF_8.decode(&text).0).context(SETTINGS_FILE)?;
        let time = given.timeout.or(file.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let memory = given.memory.or(file.memory).unwrap_or(DEFAULT_MEMORY_MIB);
        ensure!(!time.is_zero() && memory > 0, "the timeout and the memory limit must be more than zero");
        Ok(Self {
            on: if given.on.is_empty() { file.on } else { given.on },
            database_is_named: given.db.is_some(),
            database: given.db.or(file.db).unwrap_or_else(|| DEFAULT_DATABASE.into()),
            json: given.json,
            feedback: file.feedback,
            jobs: file.jobs,
            recipes: Recipes::new(&file.pipelines).context(SETTINGS_FILE)?,
            features: file.features,
            checks: file.checks,
            adapters: if given.adapter.is_empty() { file.adapter } else { given.adapter },
            known: given
                .known
                .or(file.known)
                .or_else(|| Some(DEFAULT_KNOWN_FAULTS.into()).filter(|path: &PathBuf| path.exists())),
            limits: Limits { time, memory_bytes: u64::from(memory) << 20 },
            validation_layer: given.validation_layer || file.validation_layer,
        })
    }

    pub async fn lab(&self) -> anyhow::Result<Lab> {
        let settings = LabSettings {
            worker: harness::own_executable(),
            limits: self.limits,
            recipes: self.recipes.clone(),
            adapters: self.adapters.clone(),
            validation_layer: self.validation_layer,
        };
        Ok(Lab::open(settings).await?)
    }

    /// How many jobs run at once.
    pub fn slots(&self, given: Option<NonZeroUsize>) -> usize {
        given.or(self.jobs).or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn known_faults(&self) -> anyhow::Result<KnownFaults> {
        Ok(self.known.as_deref().map(KnownFaults::read).transpose()?.unwrap_or_default())
    }

    pub async fn site(&self) -> anyhow::Result<dashboard::Site> {
        let (store, known) = (Store::open(&self.database).await?, self.known_faults()?);
        Ok(dashboard::Site {
            store,
            known,
            options: self.reproducing_options(),
            host: harness::host_system(),
        })
    }

    /// The pipelines asked for, or else `fallback`, or else all. Says which are left out, and why.
    pub fn pipelines(&self, lab: &Lab, fallback: &[PipelineName]) -> anyhow::Result<Vec<Pipeline>> {
        let selection = if self.on.is_empty() {
            Pipeline::select_installed(fallback, lab)
        } else {
            Pipeline::select(&self.on, lab)
        }?;
        selection.missing.iter().for_each(|missing| note(format!("note: {missing}")));
        Ok(selection.pipelines)
    }

    pub fn features(&self, given: Option<Vec<String>>) -> anyhow::Result<Vec<Feature>> {
        chosen(given.as_ref().or(self.features.as_ref()), &Feature::ALL, "feature set")
    }

    pub fn checks(&self, given: Option<Vec<String>>) -> anyhow::Result<Vec<Check>> {
        chosen(given.as_ref().or(self.checks.as_ref()), &Check::ALL, "check")
    }

    /// What a command needs, beyond a finding's id and pipeline, to meet the same conditions.
    pub fn reproducing_options(&self) -> String {
        let options = [
            (
                "--db",
                (self.database != Path::new(DEFAULT_DATABASE)).then(|| self.database.display().to_string()),
            ),
            (
                "--adapter",
                self.adapters.first().filter(|only| self.adapters.len() == 1 && *only != "all").cloned(),
            ),
            (
                "--timeout",
                (self.limits.time != DEFAULT_TIMEOUT)
                    .then(|| humantime::format_duration(self.limits.time).to_string()),
            ),
            (
                "--memory",
                Some(self.limits.memory_bytes >> 20)
                    .filter(|&mib| mib != u64::from(DEFAULT_MEMORY_MIB))
                    .map(|mib| mib.to_string()),
            ),
        ];
        options
            .into_iter()
            .filter_map(|(flag, value)| Some(format!(" {flag} {}", shlex::try_quote(&value?).ok()?)))
            .collect()
    }
}

/// Those of `all` that `names` has, which may also say `all` or `none`.
fn chosen<T: Copy + ToString>(names: Option<&Vec<String>>, all: &[T], what: &str) -> anyhow::Result<Vec<T>> {
    let (known, Some(names)) = (all.iter().map(T::to_string).collect::<Vec<_>>(), names) else {
        return Ok(all.into());
    };
    match names.iter().find(|name| !known.contains(name) && !["all", "none"].contains(&name.as_str())) {
        Some(name) => Err(anyhow!("`{name}` is not a {what}: use {}, all or none", known.join(", "))),
        None => Ok(all
            .iter()
            .copied()
            .filter(|one| names.iter().any(|name| name == "all" || *name == one.to_string()))
            .collect()),
    }
}
