//! An executor keeps its last pipeline, so running the same module again says nothing of how long a new one takes.

use std::collections::HashMap;
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Repeats {
    /// For each adapter, a hash of its last module, and how long that took the first time.
    last: HashMap<String, (u64, Duration)>,
    spared: Duration,
}

impl Repeats {
    pub fn note(&mut self, adapter: String, module: u64, took: Duration) {
        match self.last.get(&adapter) {
            Some(&(last, at_first)) if last == module => self.spared += at_first.saturating_sub(took),
            _ => drop(self.last.insert(adapter, (module, took))),
        }
    }

    /// How much longer the executions since the last call would have taken with new modules.
    pub fn take_spared(&mut self) -> Duration {
        std::mem::take(&mut self.spared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_module_on_the_same_adapter_spares_time() {
        let mut repeats = Repeats::default();
        let mut spared = |adapter: &str, module, seconds| {
            repeats.note(adapter.into(), module, Duration::from_secs(seconds));
            repeats.take_spared().as_secs()
        };
        let runs = [("a", 1, 9), ("b", 1, 2), ("a", 1, 1), ("a", 1, 2), ("a", 2, 5), ("a", 1, 3)];
        assert_eq!(
            runs.map(|(adapter, module, seconds)| spared(adapter, module, seconds)),
            [0, 0, 8, 7, 0, 0]
        );
    }
}
