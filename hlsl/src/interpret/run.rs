use std::collections::BTreeMap;

use model::Outputs;

/// The right answer for one lane layout.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub outputs: Outputs,
    /// The words that have more than one right value, by buffer and position.
    pub(super) slack: BTreeMap<(String, usize), Slack>,
    /// Whether a wave operation ran in divergent flow, where only maximal reconvergence fixes its lanes.
    pub needs_reconvergence: bool,
    /// Whether a quad needs its discarded pixels to go on as helper lanes.
    pub needs_demotion: bool,
    pub steps: u64,
    /// How many rounds it would take to do each `WaveMatch` and multi-prefix operation in a loop over the lanes.
    pub lane_visits: u64,
    /// Whether it read the wave size, other than to record its layout.
    pub(super) reads_wave_size: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Slack {
    /// These may be anything: the sign of a computed zero.
    Bits(u32),
    Near {
        value: f64,
        error: f64,
    },
}

impl Run {
    /// The one answer on which all of `runs` agree.
    pub fn common(runs: &[Run]) -> Option<Run> {
        let first = runs.first()?;
        let needs_reconvergence = runs.iter().any(|run| run.needs_reconvergence);
        let agree = runs.iter().all(|run| run.outputs == first.outputs && run.slack == first.slack);
        agree.then(|| Run { needs_reconvergence, ..first.clone() })
    }

    /// The buffers that have a single right content, and a target that has one but for the signs of its zeros.
    pub fn exact_outputs(mut self) -> Outputs {
        self.slack
            .retain(|(name, _), slack| name != model::Raster::TARGET || !matches!(slack, Slack::Bits(_)));
        self.outputs.retain(|name, _| self.slack.keys().all(|(loose, _)| loose != name));
        self.outputs
    }

    /// The right outputs that are closest to `actual`.
    pub fn nearest(&self, actual: &Outputs) -> Outputs {
        let mut outputs = self.outputs.clone();
        for ((name, position), slack) in &self.slack {
            let right = outputs.get_mut(name).and_then(|words| words.get_mut(*position));
            let Some((right, &got)) = right.zip(actual.get(name).and_then(|words| words.get(*position)))
            else {
                continue;
            };
            let allowed = match *slack {
                Slack::Bits(open) => (got ^ *right) & !open == 0,
                Slack::Near { value, error } => (f64::from(f32::from_bits(got)) - value).abs() <= error,
            };
            if allowed {
                *right = got;
            }
        }
        outputs
    }
}
