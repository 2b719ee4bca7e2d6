//! One execution of a compiled shader.

use hlsl::interpret::{Layout, Run};
use model::{AdapterId, Hazard, Outputs};

use crate::stage_error::StageError;

/// One dispatch or draw, and what is known of how it ran.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub adapter: AdapterId,
    pub runner: Runner,
    pub wave_size: u32,
    /// The adapter's lane layout, for a shader that depends on it and did not record it.
    pub probed_layout: Option<Layout>,
    /// Whether every stage and the adapter promise maximal reconvergence.
    pub reconverges: bool,
    /// Whether every stage leaves a discarded pixel running as a helper lane.
    pub demotes: bool,
    pub outputs: Result<Outputs, StageError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Driver(DriverMode),
    /// With the hazard that makes its outputs wrong, if one does.
    Interpreter(Option<Hazard>),
}

impl Dispatch {
    /// The interpreter has none of a driver's quirks.
    pub fn driver_mode(&self) -> DriverMode {
        match self.runner {
            Runner::Driver(mode) => mode,
            Runner::Interpreter(_) => DriverMode::default(),
        }
    }

    pub fn is_interpreted(&self) -> bool {
        matches!(self.runner, Runner::Interpreter(_))
    }

    /// Whether the lanes that the interpreter's `run` relies on are promised here.
    pub fn promises_lanes_for(&self, run: &Run) -> bool {
        (self.reconverges || !run.needs_reconvergence) && (self.demotes || !run.needs_demotion)
    }
}

/// How the driver was set up. It is blamed only for faults that show in the mode in which applications run it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriverMode {
    /// Its optimiser was switched off, to save time.
    pub unoptimised: bool,
    /// It ran at a wave size that its makers leave off.
    pub unproven_wave_size: bool,
    /// Its calibration showed that it interpolates only as closely as Vulkan demands, and not exactly.
    pub inexact_interpolation: bool,
}
