//! The shared options, with `hlslsmith.toml` and the defaults filled in.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use corpus::{KnownFaults, Store};
use harness::{Adapters, Aim, Environment, EnvironmentSettings, Pipeline};
use model::{Check, PipelineName};
use reports::ReproducingOptions;
use sandbox::Limits;
use toolchains::Definitions;

use crate::options::Options;
use crate::output::note;

const SETTINGS_FILE: &str = "hlslsmith.toml";
const DEFAULT_DATABASE: &str = "hlslsmith.db";
const DEFAULT_KNOWN_FAULTS: &str = "known-faults.txt";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_MEMORY_MIB: u32 = 2048;

pub struct Settings {
    pub on: Vec<PipelineName>,
    pub database: PathBuf,
    /// Whether `--db` was given.
    pub database_is_named: bool,
    pub json: bool,
    pub uses_catalogue: bool,
    pub avoids: bool,
    pub definitions: Definitions,
    pub limits: Limits,
    jobs: Option<NonZeroUsize>,
    known: Option<PathBuf>,
    features: Option<Vec<String>>,
    checks: Option<Vec<String>>,
    adapters: Vec<String>,
    validation_layer: bool,
}

fn read_settings_file() -> anyhow::Result<Options> {
    if !Path::new(SETTINGS_FILE).exists() {
        return Ok(Options::default());
    }
    let bytes = fs_err::read(SETTINGS_FILE)?;
    toml::from_str(&encoding_rs::UTF_8.decode(&bytes).0).context(SETTINGS_FILE)
}

impl Settings {
    /// What is `given` on the command line overrides the file.
    pub fn resolve(given: Options) -> anyhow::Result<Self> {
        let file = read_settings_file()?;
        let time = given.timeout.or(file.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let memory = given.memory.or(file.memory).unwrap_or(DEFAULT_MEMORY_MIB);
        ensure!(!time.is_zero() && memory > 0, "the timeout and the memory limit must be more than zero");
        let mut known = given.known.or(file.known);
        if known.is_none() && Path::new(DEFAULT_KNOWN_FAULTS).exists() {
            known = Some(DEFAULT_KNOWN_FAULTS.into());
        }
        Ok(Self {
            on: if given.on.is_empty() { file.on } else { given.on },
            database_is_named: given.db.is_some(),
            database: given.db.or(file.db).unwrap_or_else(|| DEFAULT_DATABASE.into()),
            json: given.json,
            uses_catalogue: !(given.no_catalogue || file.no_catalogue),
            avoids: !file.no_avoid,
            definitions: Definitions::new(&file.pipelines).context(SETTINGS_FILE)?,
            limits: Limits { time, memory_bytes: u64::from(memory) << 20 },
            jobs: file.jobs,
            known,
            features: file.features,
            checks: file.checks,
            adapters: if given.adapter.is_empty() { file.adapter } else { given.adapter },
            validation_layer: given.validation_layer || file.validation_layer,
        })
    }

    /// Refuses a GPU that computes nothing, and warns of one that has been passed over.
    pub async fn environment(&self) -> anyhow::Result<Environment> {
        let environment = self.unchecked_environment().await?;
        if self.adapters.is_empty() {
            for trouble in environment.troubles() {
                note(format!("warning: {trouble}"));
            }
        } else if let Some(lack) = toolchains::MISSING_NATIVE_TOOLS {
            // Unlike a driver that was passed over, this limits every adapter.
            note(format!("warning: {lack}"));
        }
        harness::calibrate_chosen(&environment, Adapters::Hardware).await?;
        Ok(environment)
    }

    pub async fn unchecked_environment(&self) -> anyhow::Result<Environment> {
        let settings = EnvironmentSettings {
            worker: sandbox::own_executable(),
            limits: self.limits,
            definitions: self.definitions.clone(),
            adapters: self.adapters.clone(),
            validation_layer: self.validation_layer,
        };
        Ok(Environment::open(settings).await?)
    }

    /// How many jobs run at once.
    pub fn slots(&self, given: Option<NonZeroUsize>) -> usize {
        given.or(self.jobs).or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn known_faults(&self) -> anyhow::Result<KnownFaults> {
        match &self.known {
            Some(path) => Ok(KnownFaults::read(path)?),
            None => Ok(KnownFaults::default()),
        }
    }

    pub async fn site(&self) -> anyhow::Result<dashboard::Site> {
        Ok(dashboard::Site {
            store: Store::open(&self.database).await?,
            known: self.known_faults()?,
            options: self.reproducing_options(),
            host: sandbox::host_system(),
            tracker: harness::tracker,
        })
    }

    /// The pipelines asked for, or else `fallback`, or else the usual ones. Says which are left out, and why.
    pub fn pipelines(
        &self,
        environment: &Environment,
        fallback: &[PipelineName],
    ) -> anyhow::Result<Vec<Pipeline>> {
        let selection = if self.on.is_empty() {
            harness::select_installed(fallback, environment)?
        } else {
            harness::select(&self.on, environment)?
        };
        for missing in &selection.missing {
            note(format!("note: {missing}"));
        }
        Ok(selection.pipelines)
    }

    pub fn aim(&self, features: Option<&[String]>) -> Aim {
        match features.or(self.features.as_deref()) {
            Some([]) => Aim::of(&["none".into()]),
            names => Aim::of(names.unwrap_or_default()),
        }
    }

    pub fn checks(&self, given: Option<&[String]>) -> anyhow::Result<Vec<Check>> {
        chosen(given.or(self.checks.as_deref()), &Check::ALL, "check")
    }

    /// The settings that differ from the defaults, and that a finding's command needs to meet the same conditions.
    pub fn reproducing_options(&self) -> ReproducingOptions {
        let mut options = ReproducingOptions::default();
        if self.database != Path::new(DEFAULT_DATABASE) {
            options.database = Some(self.database.display().to_string());
        }
        if let [only] = &self.adapters[..]
            && only != "all"
        {
            options.adapter = Some(only.clone());
        }
        if self.limits.time != DEFAULT_TIMEOUT {
            options.timeout = Some(humantime::format_duration(self.limits.time).to_string());
        }
        let memory_mib = self.limits.memory_bytes >> 20;
        if memory_mib != u64::from(DEFAULT_MEMORY_MIB) {
            options.memory_mib = Some(memory_mib);
        }
        options
    }
}

/// Those of `all` that `names` has. It may also say `all` or `none`, and without any list all are chosen.
fn chosen<T: Copy + Display>(names: Option<&[String]>, all: &[T], what: &str) -> anyhow::Result<Vec<T>> {
    let Some(names) = names else { return Ok(all.into()) };
    let known: Vec<String> = all.iter().map(T::to_string).collect();
    for name in names {
        if !known.contains(name) && name != "all" && name != "none" {
            bail!("`{name}` is not a {what}: use {}, all or none", known.join(", "));
        }
    }
    let is_named = |one: &T| names.iter().any(|name| name == "all" || *name == one.to_string());
    Ok(all.iter().copied().filter(is_named).collect())
}
