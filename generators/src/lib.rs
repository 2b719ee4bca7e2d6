//! Turns bytes into a well-defined case, into a twin of one, or into one that breaks a rule. Knows nothing of I/O, random numbers or compilers.
//!
//! Programs are well typed and terminate by construction. Each operation that could be undefined is
//! first written bare, with a guard on file. The interpreter then runs the program, and guards go
//! only where it objects or never arrives. `wide` adds what the strict check does not take.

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
mod exact_arguments;
mod expression;
mod fixed;
mod function;
mod fuzzer_input;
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
mod wide;

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use hlsl::interpret::Run;
use hlsl::syntax::Module;
use model::{Case, Flags, Inputs};

pub use fixed::FixedFlags;
pub use fuzzer_input::from_fuzzer_input;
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
}

/// The generator broke its own rules.
#[derive(Debug, thiserror::Error)]
#[error("the generator made a faulty program ({error}):\n{source_text}")]
pub struct GeneratorFault {
    error: hlsl::Error,
    source_text: String,
}

/// A program before its guards are settled. That is most of the work, and changes little of what the program has.
pub struct Draft {
    module: Module,
    flags: Flags,
    inputs: Inputs,
    other_inputs: Vec<Inputs>,
    guards: guard::Guards,
    additions: wide::Additions,
    stage: Option<wide::Stage>,
}

impl Draft {
    pub fn new(bytes: &mut Unstructured<'_>, settings: &Settings) -> Self {
        let entropy = entropy::Entropy::new(bytes);
        if settings.shader_model == ShaderModel::Three {
            let mut grammar = model3::Grammar::new(entropy);
            let (module, flags, inputs) = grammar.program();
            return Self {
                module,
                flags,
                inputs,
                other_inputs: Vec::new(),
                guards: grammar.guards,
                additions: wide::Additions::default(),
                stage: None,
            };
        }
        let mut generator = state::Generator::new(entropy, settings);
        let module = generator.program();
        let inputs = generator.inputs();
        let other_inputs = (0..OTHER_INPUT_SETS).map(|_| generator.inputs_near(&inputs)).collect();
        Self {
            module,
            flags: generator.dialect.flags,
            inputs,
            other_inputs,
            guards: generator.guards,
            additions: generator.additions,
            stage: generator.dialect.stage,
        }
    }

    /// The program as it would be without guards. A mistake of the grammar shows when it is generated.
    fn whole(&self) -> (Module, Flags) {
        let (mut module, mut flags) = (self.module.clone(), self.flags.clone());
        guard::drop_idle_templates(&mut module);
        if !self.additions.is_empty() {
            let _ = self.additions.merge(&mut module, &mut flags, self.stage);
        }
        (module, flags)
    }

    pub fn text(&self) -> String {
        hlsl::syntax::print(&self.whole().0)
    }

    pub fn constructs(&self) -> BTreeSet<hlsl::Construct> {
        let (module, flags) = self.whole();
        hlsl::partly_typed(&module, &flags).constructs().clone()
    }

    /// Whether it has none of the constructs and words that `settings` say are lacking. The generator avoids the common ones.
    pub fn is_within(&self, settings: &Settings) -> bool {
        if settings.lacks.is_empty() {
            return true;
        }
        let is_lacking = |word: &str| settings.lacks.contains(word);
        !self.text().split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(is_lacking)
            && !self.constructs().iter().any(|construct| is_lacking(&construct.to_string()))
    }

    /// The rules of the wide grammar that it was made with.
    pub fn rules(&self) -> &[&'static str] {
        self.additions.rules()
    }

    fn settle(&mut self, settings: &Settings) -> Result<Case, hlsl::Error> {
        let runs = self.guards.settle(&mut self.module, &self.flags, &self.inputs)?;
        self.other_inputs.retain(|other| *other != self.inputs);
        if !settings.has("mixed-arguments") {
            exact_arguments::cast_mixed_arguments(&mut self.module, &self.flags)?;
        }
        let is_wide = !self.additions.is_empty();
        if is_wide {
            self.additions.merge(&mut self.module, &mut self.flags, self.stage)?;
        }
        let mut case = Case::bare(hlsl::syntax::print(&self.module), self.flags.clone());
        case.inputs = Some(self.inputs.clone());
        if is_wide {
            // Other inputs count only where a strict run shows them defined.
            self.other_inputs.clear();
            wide::Additions::complete_inputs(&mut case);
        } else {
            case.expected = Run::common(&runs).map(Run::exact_outputs);
        }
        Ok(case)
    }
}

pub fn generate(bytes: &mut Unstructured<'_>, settings: &Settings) -> Result<Generated, GeneratorFault> {
    let mut draft = Draft::new(bytes, settings);
    let mut case = draft
        .settle(settings)
        .map_err(|error| GeneratorFault { error, source_text: hlsl::syntax::print(&draft.module) })?;
    // The outputs were worked out without these flags, so the judge works them out again.
    if settings.fixed_flags.impose(&mut case.flags, false) {
        case.expected = None;
    }
    Ok(Generated { case, other_inputs: draft.other_inputs })
}
