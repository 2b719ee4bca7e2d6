//! Where the time goes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Instant;

/// Seconds on the clock for each tool, with its workers' starts, summed over all slots.
#[derive(Default)]
pub(crate) struct Stopwatch(RefCell<BTreeMap<String, f64>>);

/// Counts until it is dropped.
pub(crate) struct Lap<'a> {
    stopwatch: &'a Stopwatch,
    tool: String,
    since: Instant,
}

impl Stopwatch {
    pub fn lap(&self, tool: impl ToString) -> Lap<'_> {
        Lap { stopwatch: self, tool: tool.to_string(), since: Instant::now() }
    }

    pub fn totals(&self) -> BTreeMap<String, f64> {
        self.0.borrow().clone()
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        *self.stopwatch.0.borrow_mut().entry(std::mem::take(&mut self.tool)).or_default() +=
            self.since.elapsed().as_secs_f64();
    }
}
