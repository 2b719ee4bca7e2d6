//! The wrong-code oracle: what a case's outputs must be.
//!
//! A strict run of the interpreter answers only if the whole program has one right answer. Otherwise a tracking run tells
//! the right answers of each word. A result that is none of those is a fault.

mod answer;
mod interpretation;
mod judgement;
mod wrong_instruction;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use hlsl::interpret::{Interpreter, Layout, Run};
use hlsl::syntax::Item;
use hlsl::{Construct, Program, Unit};
use model::{Case, Flags, Inputs, Language};

pub use answer::NoAnswer;
pub use interpretation::Interpretation;
pub use judgement::{Judgement, MAX_BYTECODE_STEPS};

/// A case as our front end and interpreter see it, in one language version.
pub struct Reference<'a> {
    case: &'a Case,
    unit: Option<Rc<Unit>>,
    program: Result<Rc<Program>, hlsl::Error>,
    /// What the entry point reaches, for a shader that the strict check declines.
    runnable: Rc<OnceCell<Result<Program, hlsl::Error>>>,
    /// Why the strict interpreter stops under one of the sampled lane layouts, if it does.
    sampled_stop: Option<hlsl::Error>,
    /// The strict interpreter's run, if it gives the same outputs under every sampled lane layout.
    common_run: Option<Run>,
    /// The answers so far, each with its lane layout. The pipelines of a case ask for the same few layouts.
    runs: RefCell<Vec<(Layout, Result<Run, NoAnswer>)>>,
}

impl<'a> Reference<'a> {
    pub fn new(case: &'a Case, language: Language) -> Self {
        Self::with_flags(case, case.flags.clone(), language)
    }

    /// For a pipeline that is not the compiler and the back end that the flags name. That one need not heed `-Gis`, and has
    /// other macros.
    pub fn for_another_compiler(case: &'a Case, language: Language) -> Self {
        let mut reference = Self::with_flags(case, case.flags.without(|option| option == ["-Gis"]), language);
        if let Some(what) = reference.runnable().ok().and_then(Program::for_one_compiler) {
            let declined =
                hlsl::Error::unsupported(format!("{what}, in another pipeline than the flags are for"));
            reference.runnable = Rc::new(Err(declined).into());
        }
        reference
    }

    /// Whether [`Self::for_another_compiler`] may answer differently.
    pub fn is_for_one_compiler(&self) -> bool {
        let is_tracked = self.program.is_err() || self.sampled_stop.is_some();
        let has_own_rules = |program: &Program| {
            program.for_one_compiler().is_some() || self.case.flags.option("-Gis").is_some()
        };
        is_tracked && self.runnable().is_ok_and(has_own_rules)
    }

    fn with_flags(case: &'a Case, mut flags: Flags, language: Language) -> Self {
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
        Reference {
            runnable: self.runnable.clone(),
            ..Reference::of_checked(case, self.unit.clone(), self.program.clone())
        }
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
            runnable: Rc::default(),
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

    /// The program as far as the interpreter can run it. It need not be valid HLSL.
    pub fn runnable(&self) -> Result<&Program, &hlsl::Error> {
        match (self.program(), self.unit()) {
            (Err(_), Some(unit)) => self.runnable.get_or_init(|| unit.runnable()).as_ref(),
            (checked, _) => checked,
        }
    }

    /// Finds the first of `constructs` that the shader has, as far as our front end can tell.
    pub fn first_construct_among(&self, constructs: &BTreeSet<Construct>) -> Option<Construct> {
        if constructs.is_empty() {
            return None;
        }
        self.constructs().intersection(constructs).next().copied()
    }

    /// Those of the parts that our front end takes.
    pub fn constructs(&self) -> BTreeSet<Construct> {
        match (self.program(), self.unit()) {
            (Ok(program), _) => program.constructs().clone(),
            (Err(_), Some(unit)) => unit.partly_typed().constructs().clone(),
            (Err(_), None) => BTreeSet::new(),
        }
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
