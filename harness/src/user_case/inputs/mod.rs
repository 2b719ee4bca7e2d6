//! The inputs and the wave size of a shader that comes without any.

mod search;
mod style;

use hlsl::Unit;
use model::{Case, Inputs};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::environment::Environment;
use crate::run::analysed_case::WaveSizeDemand;
use crate::run::execute::USUAL_WAVE_SIZE;

/// The search starts from whole numbers in one of these ranges, with which most arithmetic is exact.
const RANGES: [(u8, u8); 4] = [(1, 15), (1, 3), (0, 1), (1, 1)];

pub(super) fn make_up(unit: &Unit, seed: u64) -> Inputs {
    let declarations = unit.declarations();
    let whole_numbers = |(least, most): (u8, u8)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        declarations.inputs(&mut || least + (random.next_u32() % u32::from(most - least + 1)) as u8)
    };
    let Ok(program) = unit.runnable() else { return whole_numbers(RANGES[0]) };
    let search = search::Search::new(&program, &declarations, seed);
    let is_valid = unit.check().is_ok();
    let defined =
        RANGES.into_iter().filter(|_| is_valid).map(whole_numbers).find(|inputs| search.is_defined(inputs));
    match defined {
        Some(inputs) => search.keeping_it_defined().improve(inputs),
        None => search.improve(whole_numbers(RANGES[0])),
    }
}

/// Makes the inputs ask for the size of the shader's `[WaveSize]`. Gives the wave size at which the case will run.
pub(super) fn settle_wave_size(environment: &Environment, case: &mut Case, unit: Option<&Unit>) -> u32 {
    let demand = WaveSizeDemand::of(case, unit);
    if let Some(inputs) = &mut case.inputs {
        match demand {
            WaveSizeDemand::Nothing => {}
            WaveSizeDemand::Size(size) => inputs.wave_size = Some(size),
            WaveSizeDemand::Unknown => inputs.wave_size = None,
        }
    }
    let adapter = environment.adapter().map(|adapter| executors::suited_to(adapter, case));
    adapter.and_then(|adapter| adapter.facts().greatest_wave_size()).unwrap_or(USUAL_WAVE_SIZE)
}
