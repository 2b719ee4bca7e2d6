//! The inputs and the wave size of a shader that comes without any.

use hlsl::interpret::Interpreter;
use hlsl::{ErrorKind, Unit};
use model::{Case, Inputs};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::environment::Environment;
use crate::run::analysed_case::WaveSizeDemand;
use crate::run::execute::USUAL_WAVE_SIZE;

/// Made-up inputs are whole numbers from the first of these ranges on which the program is well defined.
const RANGES: [(u8, u8); 4] = [(1, 15), (1, 3), (0, 1), (1, 1)];
/// How far the interpreter follows a program to see whether a range suits it.
const TRIAL_STEPS: u64 = 1_000_000;

/// Whether other inputs could have spared the interpreter this error.
fn depends_on_inputs(error: &hlsl::Error) -> bool {
    matches!(error.kind, ErrorKind::Undefined | ErrorKind::Limit)
}

pub(super) fn make_up(unit: &Unit, seed: u64) -> Inputs {
    let declarations = unit.declarations();
    let choices = RANGES.map(|(least, most)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        declarations.inputs(&mut || least + (random.next_u32() % u32::from(most - least + 1)) as u8)
    });
    if let Ok(program) = unit.check() {
        for inputs in &choices {
            let run = Interpreter::new(&program, inputs).max_steps(TRIAL_STEPS).run_sampled_layouts();
            if !run.is_err_and(|error| depends_on_inputs(&error)) {
                return inputs.clone();
            }
        }
    }
    if let Ok(lenient) = unit.guess() {
        for inputs in &choices {
            if !lenient
                .run(inputs, USUAL_WAVE_SIZE, TRIAL_STEPS)
                .is_err_and(|error| depends_on_inputs(&error))
            {
                return inputs.clone();
            }
        }
    }
    let [widest, ..] = choices;
    widest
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
