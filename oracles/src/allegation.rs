//! Refusals that charge the program with undefined behaviour. A compiler does not know the inputs, so any may bear it out.

use hlsl::interpret::Interpreter;
use model::{Content, Inputs};

use crate::Reference;
use crate::diagnostics::messages;

const ENDLESS: &[&str] = &["may never end", "may be endless"];

/// What compilers and DXC's validator say, and what our interpreter says where that is true. With nothing listed,
/// only the case's own inputs are tried: DXC says those of its own faults too, and a generated program may stray on other inputs.
const ALLEGATIONS: &[(&str, &[&str])] = &[
    ("initialized", &["an uninitialized value", "left unwritten"]),
    ("undefined value", &[]),
    ("by zero", &["division by zero"]),
    ("out of bounds", &[]),
    ("out-of-bounds", &["an index out of range"]),
    ("infinite loop", ENDLESS),
    ("loop must have break", ENDLESS),
    ("race condition", &[]),
];

/// The other inputs: the even and the odd words of every buffer.
const FILLS: [[u32; 2]; 7] = [[0; 2], [1; 2], [2; 2], [3; 2], [u32::MAX; 2], [0, 1], [1, 0]];

fn allegations(diagnostics: &str) -> impl Iterator<Item = &'static [&'static str]> {
    messages(diagnostics).map(str::to_lowercase).flat_map(|message| {
        ALLEGATIONS.iter().filter(move |(phrase, _)| message.contains(phrase)).map(|&(_, findings)| findings)
    })
}

/// Such a refusal is a fault only if it is untrue.
pub fn alleges_undefined_behaviour(diagnostics: &str) -> bool {
    allegations(diagnostics).next().is_some()
}

impl Reference<'_> {
    /// `Err` says why the compiler's charge may be true.
    pub fn refutes(&self, diagnostics: &str) -> Result<(), String> {
        self.shown_defined()?;
        let charged: Vec<&str> = allegations(diagnostics).flatten().copied().collect();
        let (Ok(program), Some(inputs), false) =
            (self.program(), self.inputs_or_stand_ins(), charged.is_empty())
        else {
            return Ok(());
        };
        FILLS
            .into_iter()
            .filter_map(|pair| Interpreter::new(program, &filled(&inputs, pair)).run_sampled_layouts().err())
            .find(|error| charged.iter().any(|finding| error.message.contains(finding)))
            .map_or(Ok(()), |error| Err(format!("on other inputs, {error}")))
    }
}

fn filled(inputs: &Inputs, pair: [u32; 2]) -> Inputs {
    let mut inputs = inputs.clone();
    for resource in &mut inputs.resources {
        if let Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) =
            &mut resource.content
        {
            buffer.words.iter_mut().zip(pair.iter().cycle()).for_each(|(word, fill)| *word = *fill);
        }
    }
    inputs
}
