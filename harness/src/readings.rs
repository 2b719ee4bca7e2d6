//! What the calibration has measured of each adapter.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use executors::{Adapter, AdapterFacts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
pub(crate) enum Probe {
    #[strum(to_string = "computes")]
    Computes,
    #[strum(to_string = "wave size")]
    WaveSize,
    #[strum(to_string = "reconvergence")]
    Reconvergence,
    #[strum(to_string = "interpolation")]
    Interpolation,
    #[strum(to_string = "texel rounding")]
    TexelRounding,
    #[strum(to_string = "denormals")]
    Denormals,
    #[strum(to_string = "16-bit types")]
    Types16,
    #[strum(to_string = "64-bit integers")]
    Integers64,
    #[strum(to_string = "doubles")]
    Doubles,
    #[strum(to_string = "ray queries")]
    RayQueries,
}

impl Probe {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
    pub const QUICK: &[Self] =
        &[Self::Computes, Self::WaveSize, Self::Reconvergence, Self::Interpolation, Self::TexelRounding];

    pub fn is_claimed_by(self, facts: &AdapterFacts) -> bool {
        match self {
            Self::Computes | Self::Interpolation | Self::TexelRounding | Self::Denormals => true,
            Self::WaveSize => facts.wave_sizes.is_some(),
            Self::Reconvergence => facts.maximal_reconvergence,
            Self::Types16 => facts.has_test_feature("Half") && facts.has_test_feature("Int16"),
            Self::Integers64 => facts.has_test_feature("Int64"),
            Self::Doubles => facts.has_test_feature("Double"),
            Self::RayQueries => facts.has_test_feature("acceleration-structure"),
        }
    }

    /// What a campaign on an adapter without it does.
    pub fn consequence(self) -> &'static str {
        match self {
            Self::Computes => "the adapter is refused",
            Self::WaveSize => "programs have no wave operations",
            Self::Reconvergence => "wave operations stay in uniform flow",
            Self::Interpolation => "the inputs of pixel shaders are not interpolated",
            Self::TexelRounding => "programs read no textures",
            Self::Denormals => "no program relies on them",
            Self::Types16 | Self::Integers64 | Self::Doubles | Self::RayQueries => "programs have none",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// With what was seen.
    Passed(String),
    /// The adapter does not claim to have it.
    Lacking,
    Failed(String),
}

/// The readings so far, by adapter. They hold for each of its wave sizes.
#[derive(Default)]
pub(crate) struct Calibrations(RefCell<HashMap<String, BTreeMap<Probe, Reading>>>);

fn key(adapter: &Adapter) -> String {
    let facts = adapter.facts();
    format!("{} {}", facts.name(), facts.bus.as_deref().unwrap_or_default())
}

impl Calibrations {
    pub fn reading(&self, adapter: &Adapter, probe: Probe) -> Option<Reading> {
        self.0.borrow().get(&key(adapter))?.get(&probe).cloned()
    }

    pub fn note(&self, adapter: &Adapter, probe: Probe, reading: Reading) {
        self.0.borrow_mut().entry(key(adapter)).or_default().insert(probe, reading);
    }

    pub fn has_failed(&self, adapter: &Adapter, probe: Probe) -> bool {
        matches!(self.reading(adapter, probe), Some(Reading::Failed(_)))
    }

    /// Whether the adapter claims what `probe` tests, and has not been seen to get it wrong.
    pub fn has(&self, adapter: &Adapter, probe: Probe) -> bool {
        probe.is_claimed_by(adapter.facts()) && !self.has_failed(adapter, probe)
    }

    pub fn reconverges(&self, adapter: &Adapter) -> bool {
        self.has(adapter, Probe::Reconvergence)
    }
}
