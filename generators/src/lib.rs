//! Turns bytes into a well-defined case. Knows nothing of I/O, random numbers or compilers.
//!
//! Programs are well typed and terminate by construction. Each operation that could be undefined is
//! first written bare, with a guard on file. The interpreter then runs the program, and guards go
//! only where it objects or never arrives.

mod access;
mod entropy;
mod expression;
mod function;
mod guard;
mod literal;
mod loops;
mod resources;
mod settings;
mod state;
mod statement;
mod texture;
mod types;
mod wave;

use arbitrary::Unstructured;
use hlsl::interpret::Run;
use model::Case;

pub use settings::{Feature, Settings, ShaderModel};

/// Enough bytes for the largest program. Fewer give a smaller one.
pub const ENOUGH_BYTES: usize = 1 << 15;

/// The generator broke its own rules.
#[derive(Debug, thiserror::Error)]
#[error("the generator made a faulty program ({error}):\n{source_text}")]
pub struct GeneratorFault {
    error: hlsl::Error,
    source_text: String,
}

pub fn generate(bytes: &mut Unstructured<'_>, settings: &Settings) -> Result<Case, GeneratorFault> {
    let mut generator = state::Generator::new(entropy::Entropy::new(bytes), settings);
    let (mut module, inputs) = generator.program();
    let flags = generator.flags;
    let settled = generator.guards.settle(&mut module, &flags, &inputs);
    let source = hlsl::syntax::print(&module);
    match settled {
        Ok(runs) => {
            Ok(Case { source, flags, inputs: Some(inputs), expected: Run::common_outputs(&runs).cloned() })
        }
        Err(error) => Err(GeneratorFault { error, source_text: source }),
    }
}
