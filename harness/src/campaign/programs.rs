//! Which program has which number.

use generators::{ENOUGH_BYTES, Feature, Generated, Settings, ShaderModel};
use model::PipelineKind;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::adapter::Adapter;
use crate::error::Result;
use crate::pipeline::Pipeline;

/// An endless, numbered sequence of programs. Each depends on the seed and its number alone.
pub struct Programs {
    seed: u64,
    settings: Settings,
    /// Every this many programs, one keeps to shader model 5.
    shader_model_5_every: Option<u64>,
}

impl Programs {
    /// FXC gets every third program, or all if it runs alone. The others take those too.
    pub fn new(seed: u64, features: &[Feature], pipelines: &[PipelineKind]) -> Self {
        let is_fxc = |kind: &PipelineKind| *kind == PipelineKind::Fxc;
        let shader_model_5_every =
            pipelines.iter().any(is_fxc).then(|| if pipelines.iter().all(is_fxc) { 1 } else { 3 });
        Self {
            seed,
            settings: Settings::new(features.iter().copied(), ShaderModel::Six),
            shader_model_5_every,
        }
    }

    /// Leaves out what could not be executed or judged.
    pub(super) fn narrowed(
        mut self,
        adapter: &Adapter,
        pipelines: &[Pipeline],
        newest_minor_model: u8,
    ) -> Self {
        let reconverges = pipelines
            .iter()
            .any(|pipeline| pipeline.kind() != PipelineKind::Fxc && pipeline.can_reconverge());
        self.settings.divergent_waves = adapter.facts.maximal_reconvergence && reconverges;
        self.settings.extended_gathers = adapter.facts.extended_gathers;
        self.settings.wave_sizes = adapter.wave_size_choices();
        self.settings.newest_minor_model = newest_minor_model;
        self.settings
            .features
            .retain(|&feature| feature != Feature::Wave || adapter.facts.wave_sizes.is_some());
        self
    }

    pub fn generate(&self, number: u64) -> Result<Generated> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(number);
        let mut bytes = vec![0; ENOUGH_BYTES];
        random.fill_bytes(&mut bytes);
        let older = self.shader_model_5_every.is_some_and(|every| number.is_multiple_of(every));
        let settings = Settings {
            shader_model: if older { ShaderModel::Five } else { ShaderModel::Six },
            ..self.settings.clone()
        };
        Ok(generators::generate(&mut arbitrary::Unstructured::new(&bytes), &settings)?)
    }
}

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub(super) fn numbers(self, runs: Option<u64>) -> impl Iterator<Item = u64> {
        (self.index - 1..runs.unwrap_or(u64::MAX)).step_by(self.count as usize)
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers
            .map(|(index, count)| Self { index, count })
            .filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or("a shard is I/N, with I from 1 to N")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_add_up_to_one_run() {
        let mut numbers: Vec<u64> = ["1/3", "2/3", "3/3"]
            .iter()
            .flat_map(|shard| shard.parse::<Shard>().unwrap().numbers(Some(10)))
            .collect();
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..10));
        assert!(["0/3", "4/3", "1/0", "2"].iter().all(|shard| shard.parse::<Shard>().is_err()));
    }
}
