//! The wrong-code oracle: what a case's outputs must be.
//!
//! The strict interpreter answers only if there is one right answer, so a result that differs from it is a fault. The
//! lenient one follows DXC where compilers may differ, so a result that differs from it is blamed on nobody.

mod interpretation;
mod judgement;
mod lenient;
mod strict;
mod wrong_instruction;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use hlsl::interpret::{Interpreter, Layout, Run};
use hlsl::syntax::Item;
use hlsl::{Construct, Program, Unit};
use model::{Case, Inputs, Language};

pub use interpretation::Interpretation;
pub use judgement::{Judgement, MAX_BYTECODE_STEPS};
pub(crate) use lenient::LenientAnswer;
pub use strict::NoAnswer;

/// A case as our front end and interpreter see it, in one language version.
pub struct Reference<'a> {
    case: &'a Case,
    unit: Option<Rc<Unit>>,
    program: Result<Rc<Program>, hlsl::Error>,
    /// Why the strict interpreter stops under one of the sampled lane layouts, if it does.
    sampled_stop: Option<hlsl::Error>,
    /// The strict interpreter's run, if it gives the same outputs under every sampled lane layout.
    common_run: Option<Run>,
    /// The strict runs so far, each with its lane layout. The pipelines of a case ask for the same few layouts.
    runs: RefCell<Vec<(Layout, Result<Run, NoAnswer>)>>,
    /// The last lenient answer, with the wave size that it is for.
    last_lenient: RefCell<Option<(u32, LenientAnswer)>>,
}

impl<'a> Reference<'a> {
    pub fn new(case: &'a Case, language: Language) -> Self {
        let mut flags = case.flags.clone();
        if flags.language() != language {
            flags.push(&["-HV", if language == Language::Hlsl2018 { "2018" } else { "2021" }]);
        }
        match Unit::read(&case.source, &case.includes, &flags) {
            Ok(unit) => {
                let program = unit.check().map(Rc::new);
                Self::of_checked(case, Some(Rc::new(unit)), program)
            }
            Err(error) => Self::of_checked(case, None, Err(error)),
        }
    }

    /// Reuses the checked program for a `case` that differs from this one's only in its inputs and expected outputs.
    pub fn with_inputs_of<'b>(&self, case: &'b Case) -> Reference<'b> {
        Reference::of_checked(case, self.unit.clone(), self.program.clone())
    }

    fn of_checked(case: &'a Case, unit: Option<Rc<Unit>>, program: Result<Rc<Program>, hlsl::Error>) -> Self {
        let mut common_run = None;
        let mut sampled_stop = None;
        // A program that records its lane layout has other outputs under each, so there is no common run to look for.
        if let Ok(program) = &program
            && let Some(inputs) = &case.inputs
            && program.layout_record().is_none()
        {
            match Interpreter::new(program, inputs).run_sampled_layouts() {
                Ok(runs) => common_run = Run::common(&runs),
                Err(error) => sampled_stop = Some(error),
            }
        }
        Self {
            case,
            unit,
            program,
            sampled_stop,
            common_run,
            runs: RefCell::default(),
            last_lenient: RefCell::default(),
        }
    }

    pub fn case(&self) -> &'a Case {
        self.case
    }

    pub fn unit(&self) -> Option<&Unit> {
        self.unit.as_deref()
    }

    /// The checked program. If there is one, the source is valid HLSL.
    pub fn program(&self) -> Result<&Program, &hlsl::Error> {
        self.program.as_deref()
    }

    /// Finds the first of `constructs` that the shader has, as far as our front end can tell.
    pub fn first_construct_among(&self, constructs: &BTreeSet<Construct>) -> Option<Construct> {
        if constructs.is_empty() {
            return None;
        }
        if let Ok(program) = self.program() {
            return program.constructs().intersection(constructs).next().copied();
        }
        let guess = self.unit()?.guess().ok()?;
        guess.constructs().intersection(constructs).next().copied()
    }

    /// Whether the shader itself declares a type, a function or a variable of this name.
    pub fn declares(&self, name: &str) -> bool {
        let Some(unit) = self.unit() else { return false };
        let mut module = unit.module.clone();
        let mut is_declared = false;
        for item in module.leaves() {
            is_declared |= match item {
                Item::Struct(definition) => definition.name == name,
                Item::Enum(definition) => {
                    definition.name == name || definition.values.iter().any(|(one, _)| one == name)
                }
                _ => false,
            };
        }
        module.walk_declarators(&mut |declarator| is_declared |= declarator.name == name);
        is_declared
    }

    /// Gives the case's inputs. If it has none, it makes some up that are filled with ones.
    pub(crate) fn inputs_or_stand_ins(&self) -> Option<Inputs> {
        if let Some(inputs) = &self.case.inputs {
            return Some(inputs.clone());
        }
        Some(self.unit()?.declarations().inputs(&mut || 1))
    }
}
