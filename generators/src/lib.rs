//! Turns bytes into a well-defined case, into a twin of one, or into one that breaks a rule. Knows nothing of I/O, random numbers or compilers.
//!
//! Programs are well typed and terminate by construction. Each operation that could be undefined is
//! first written bare, with a guard on file. The interpreter then runs the program, and guards go
//! only where it objects or never arrives.

mod access;
mod aggregate;
mod atomic;
mod bits;
mod buffer;
mod call;
mod contents;
mod conversion;
mod declaration;
mod dialect;
mod dispatch;
mod entropy;
mod expression;
mod function;
mod genome;
mod guard;
mod inexact;
mod intrinsic;
mod literal;
mod loops;
mod matrix;
mod memory;
mod model3;
mod observe;
mod operator;
mod pixel;
mod program;
mod ray;
mod resources;
mod rules;
mod settings;
mod state;
mod statement;
mod switch;
mod texture;
mod twins;
mod types;
mod wave;

use arbitrary::Unstructured;
use hlsl::interpret::Run;
use hlsl::syntax::Module;
use model::{Case, Flags, Genome, Inputs};

pub use genome::{from_fuzzer_input, mutate};
pub use rules::{RULES, Rule, break_a_rule, smaller_breakers};
pub use settings::{Feature, Settings, ShaderModel};
pub use twins::{Rewrite, twin, with_user_structs};

/// Enough bytes for the largest program. Fewer give a smaller one.
pub const ENOUGH_BYTES: usize = 1 << 16;

/// How many more sets of inputs are tried on each program.
const OTHER_INPUT_SETS: usize = 3;

pub struct Generated {
    pub case: Case,
    /// More inputs to try. The guards were not chosen for them, so on some the program is undefined.
    pub other_inputs: Vec<Inputs>,
    pub genome: Genome,
}

/// The generator broke its own rules.
#[derive(Debug, thiserror::Error)]
#[error("the generator made a faulty program ({error}):\n{source_text}")]
pub struct GeneratorFault {
    error: hlsl::Error,
    source_text: String,
}

pub fn generate(bytes: &mut Unstructured<'_>, settings: &Settings) -> Result<Generated, GeneratorFault> {
    let entropy = entropy::Entropy::new(bytes);
    let (mut module, flags, inputs, other_inputs, guards, genome) = if settings.shader_model
        == ShaderModel::Three
    {
        let mut grammar = model3::Grammar::new(entropy);
        let (module, flags, inputs) = grammar.program();
        (module, flags, inputs, Vec::new(), grammar.guards, grammar.entropy.genome())
    } else {
        let mut generator = state::Generator::new(entropy, settings);
        let (module, genome, inputs) = (generator.program(), generator.entropy.genome(), generator.inputs());
        let others = (0..OTHER_INPUT_SETS).map(|_| generator.inputs_near(&inputs)).collect();
        (module, generator.dialect.flags, inputs, others, generator.guards, genome)
    };
    settle(&guards, &mut module, flags, inputs, other_inputs, genome)
        .map_err(|error| GeneratorFault { error, source_text: hlsl::syntax::print(&module) })
}

fn settle(
    guards: &guard::Guards,
    module: &mut Module,
    flags: Flags,
    inputs: Inputs,
    mut other_inputs: Vec<Inputs>,
    genome: Genome,
) -> Result<Generated, hlsl::Error> {
    let runs = guards.settle(module, &flags, &inputs)?;
    other_inputs.retain(|other| *other != inputs);
    let expected = Run::common(&runs).map(Run::exact_outputs);
    Ok(Generated {
        case: Case { inputs: Some(inputs), expected, ..Case::bare(hlsl::syntax::print(module), flags) },
        other_inputs,
        genome,
    })
}
