//! Measures what an adapter really does, since its properties may promise more. It needs no compiler but our own.

mod probes;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use executors::Adapter;

use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::pool::WorkerPool;
pub(crate) use probes::Probe;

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

/// Which of the chosen adapters to calibrate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adapters {
    /// A software driver is slow to compile the probes, which only a long command repays.
    Hardware,
    All,
}

/// Fails if one of the adapters computes nothing.
pub async fn calibrate_chosen(environment: &Environment, which: Adapters) -> Result<()> {
    let mut pool = WorkerPool::new(environment);
    for (position, adapter) in environment.chosen_adapters().enumerate() {
        let facts = adapter.facts();
        if facts.is_hardware() {
            calibrate(&mut pool, position, Probe::ALL).await;
        } else if which == Adapters::All && !facts.is_interpreter() {
            calibrate(&mut pool, position, Probe::QUICK).await;
        }
        if let Some(Reading::Failed(why)) = environment.calibrations.reading(adapter, Probe::Computes) {
            return Err(Error::AdapterRefused { adapter: facts.to_string(), why });
        }
    }
    Ok(())
}

/// Runs those of `probes` that the adapter at `position` has not had. One that computes nothing gets no more.
pub(crate) async fn calibrate(pool: &mut WorkerPool<'_>, position: usize, probes: &[Probe]) {
    let calibrations = &pool.environment.calibrations;
    let adapter = &pool.environment.adapters[position];
    for &probe in probes {
        if calibrations.has_failed(adapter, Probe::Computes) || calibrations.reading(adapter, probe).is_some()
        {
            continue;
        }
        let reading = probe.read(pool, position).await;
        calibrations.0.borrow_mut().entry(key(adapter)).or_default().insert(probe, reading);
    }
}
