use std::path::PathBuf;

use tokio::sync::RwLock;

use crate::adapter::{self, Adapter};
use crate::error::{Error, Result};
use crate::pipeline::Recipes;
use crate::process::Limits;
use crate::stopwatch::Stopwatch;
use crate::toolchain::{Tool, Toolchain, Toolchains};

pub struct LabSettings {
    /// The program that answers to [`WORKER_ARGUMENT`](crate::WORKER_ARGUMENT).
    pub worker: PathBuf,
    pub limits: Limits,
    pub recipes: Recipes,
    /// A part of each one's name, or `all`. Without any, the best executes.
    pub adapters: Vec<String>,
    /// Executes under the Vulkan validation layer, and fails a job on any complaint.
    pub validation_layer: bool,
}

/// What all jobs share.
pub struct Lab {
    pub(crate) toolchains: Toolchains,
    pub(crate) recipes: Recipes,
    pub(crate) worker: PathBuf,
    pub(crate) limits: Limits,
    /// The chosen ones come first. The others give second opinions.
    pub(crate) adapters: Vec<Adapter>,
    pub(crate) chosen_adapters: usize,
    pub(crate) layer: Option<Toolchain>,
    /// Jobs share the machine. A suspected hang has it alone.
    pub(crate) machine: RwLock<()>,
    pub(crate) stopwatch: Stopwatch,
}

impl Lab {
    pub async fn open(settings: LabSettings) -> Result<Self> {
        let toolchains = Toolchains::load()?;
        let mut adapters = adapter::discover(&settings.worker, &toolchains).await?;
        let chosen_adapters = adapter::choose(&mut adapters, &settings.adapters)?;
        let missing = || {
            Error::Setup(
                "the validation layer is not installed: run `hlslsmith toolchain install validation-layer`"
                    .into(),
            )
        };
        let layer = settings
            .validation_layer
            .then(|| toolchains.of(Tool::ValidationLayer).next().cloned().ok_or_else(missing))
            .transpose()?;
        Ok(Self {
            toolchains,
            recipes: settings.recipes,
            worker: settings.worker,
            limits: settings.limits,
            adapters,
            chosen_adapters,
            layer,
            machine: RwLock::new(()),
            stopwatch: Stopwatch::default(),
        })
    }

    pub fn toolchains(&self) -> &Toolchains {
        &self.toolchains
    }

    /// The adapter that executes, if the machine has one.
    pub fn adapter(&self) -> Option<&Adapter> {
        self.adapters.first()
    }

    /// Those that a campaign executes on.
    pub fn chosen_adapters(&self) -> impl Iterator<Item = &Adapter> {
        self.adapters.iter().take(self.chosen_adapters)
    }

    /// The best adapter with another driver than `first`.
    pub(crate) fn second_adapter(&self, first: &Adapter) -> Option<&Adapter> {
        self.adapters.iter().find(|other| other.family() != first.family())
    }
}
