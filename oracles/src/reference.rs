//! The wrong-code oracle: what a case's outputs must be.

use std::cell::RefCell;
use std::rc::Rc;

use hlsl::interpret::{Interpreter, Layout, Run};
use hlsl::{Program, Unit};
use model::{Case, Flags, Inputs, Language, Outputs};

use crate::Interpretation;

const MAX_BYTECODE_STEPS: u64 = 200_000_000;

/// A case as our front end and interpreter see it, in one language version.
pub struct Reference<'a> {
    case: &'a Case,
    unit: Option<Rc<Unit>>,
    program: Result<Rc<Program>, hlsl::Error>,
    /// Why there is no answer under some sampled lane layout.
    failure: Option<hlsl::Error>,
    /// The answer, if it is the same under every sampled lane layout.
    fixed: Option<Run>,
    /// The last run under a given layout. Each pipeline tends to meet the same.
    last_run: RefCell<Option<(Layout, Result<Run, String>)>>,
}

/// What came out of a dispatch, and what is known of how it ran.
pub struct Execution<'a> {
    pub outputs: &'a Outputs,
    /// The adapter's lane layout, for a shader that depends on it and does not record it.
    pub probed_layout: Option<&'a Layout>,
    /// Whether every stage promised maximal reconvergence.
    pub reconverges: bool,
    /// Whether every stage leaves a discarded pixel running as a helper lane.
    pub demotes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Right,
    Wrong {
        expected: Outputs,
        difference: String,
        /// Set when only the file says so, and our interpreter could not check it.
        on_trust: bool,
    },
    Unjudged(String),
}

impl<'a> Reference<'a> {
    pub fn new(case: &'a Case, language: Language) -> Self {
        let mut flags: Flags = case.flags.clone();
        if flags.language() != language {
            flags.push(&["-HV", if language == Language::Hlsl2018 { "2018" } else { "2021" }]);
        }
        let unit = Unit::read(&case.source, &case.includes, &flags);
        let program = unit.as_ref().map_err(Clone::clone).and_then(Unit::check);
        Self::of_checked(case, unit.ok().map(Rc::new), program.map(Rc::new))
    }

    /// For a `case` that differs from this one's only in its inputs and expected outputs.
    pub fn with_inputs_of<'b>(&self, case: &'b Case) -> Reference<'b> {
        Reference::of_checked(case, self.unit.clone(), self.program.clone())
    }

    fn of_checked(case: &'a Case, unit: Option<Rc<Unit>>, program: Result<Rc<Program>, hlsl::Error>) -> Self {
        let runs = program
            .as_ref()
            .ok()
            .zip(case.inputs.as_ref())
            .filter(|(program, _)| program.layout_record().is_none());
        let runs = runs.map_or(Ok(Vec::new()), |(program, inputs)| {
            Interpreter::new(program, inputs).run_sampled_layouts()
        });
        Self {
            case,
            unit,
            program,
            fixed: runs.as_deref().ok().and_then(Run::common),
            failure: runs.err(),
            last_run: RefCell::default(),
        }
    }

    pub fn unit(&self) -> Option<&Unit> {
        self.unit.as_deref()
    }

    /// What our interpreter makes of the case, on an adapter with this `wave_size`.
    pub fn interpretation(&self, wave_size: u32) -> Interpretation {
        let doubt = match (&self.fixed, &self.program, &self.failure) {
            (Some(run), ..) => {
                let expected = self.case.expected.as_ref();
                return Interpretation::of(
                    self.case,
                    expected.map_or_else(|| run.outputs.clone(), |expected| run.nearest(expected)),
                    None,
                );
            }
            (_, Err(error), _) | (_, _, Some(error)) => Some(error),
            _ => None,
        };
        let (Some(unit), Some(inputs), false) = (
            &self.unit,
            &self.case.inputs,
            doubt
                .is_some_and(|error| matches!(error.kind, hlsl::ErrorKind::Limit | hlsl::ErrorKind::TooLong)),
        ) else {
            return doubt
                .map_or(Interpretation::Declined("the case has no inputs".into()), Interpretation::stopped);
        };
        // A lenient run follows DXC, so it has nothing to say where the test rules DXC out.
        let excludes = |api| {
            self.case
                .terms
                .unsupported
                .iter()
                .find(|condition| condition.holds(&|feature| feature == "DXC" || feature == api))
        };
        if let Some(condition) = excludes("DirectX").and(excludes("Vulkan")) {
            return Interpretation::Declined(format!("the test is not for `{condition}`"));
        }
        match unit.guess().and_then(|guess| guess.run(inputs, wave_size, u64::MAX)) {
            Ok(outputs) => {
                Interpretation::of(
                    self.case,
                    outputs,
                    Some(doubt.map_or_else(
                        || "the result may depend on the lane layout".into(),
                        ToString::to_string,
                    )),
                )
            }
            Err(error) => Interpretation::stopped(&error),
        }
    }

    /// The checked program. If there is one, the source is valid HLSL.
    pub fn program(&self) -> Result<&Program, &hlsl::Error> {
        self.program.as_deref()
    }

    /// `Err` says why the program cannot be shown to be well defined, on its inputs or on stand-ins.
    pub fn shown_defined(&self) -> Result<(), String> {
        let program = self.program().map_err(ToString::to_string)?;
        let inputs = self.inputs_or_stand_ins().ok_or("the case has no inputs")?;
        Interpreter::new(program, &inputs).run_sampled_layouts().map(drop).map_err(|error| error.to_string())
    }

    pub(crate) fn inputs_or_stand_ins(&self) -> Option<Inputs> {
        self.case.inputs.clone().or_else(|| Some(self.unit()?.declarations().inputs(&mut || 1)))
    }

    /// The group's shape, if judging needs [`Execution::probed_layout`].
    pub fn wants_layout(&self) -> Option<[u32; 3]> {
        let program = self.program().ok()?;
        (self.fixed.is_none() && program.uses_waves() && program.layout_record().is_none())
            .then(|| program.threads())
    }

    /// Where the case's own expected outputs differ from the interpreter's.
    pub fn contradiction(&self) -> Option<String> {
        missed_expectation(self.case, &self.fixed.as_ref()?.nearest(self.case.expected.as_ref()?))
    }

    /// The lane layout under which `execution` ran, as far as it matters. `Err` if that cannot be known.
    pub fn layout(&self, execution: &Execution<'_>) -> Result<Layout, Judgement> {
        let unjudged = |why: &str| Judgement::Unjudged(why.into());
        let program = self.program().map_err(|error| unjudged(&error.to_string()))?;
        let inputs = self.case.inputs.as_ref().ok_or_else(|| unjudged("the case has no inputs"))?;
        let Some(buffer) = program.layout_record().and_then(|register| inputs.at(register)) else {
            return match (execution.probed_layout, self.wants_layout()) {
                (Some(layout), _) => Ok(layout.clone()),
                (None, None) => Ok(Layout::linear(128, program.group_size())),
                (None, Some(_)) => {
                    Err(unjudged("the result depends on the lane layout, which the shader does not record"))
                }
            };
        };
        let record = execution.outputs.get(&buffer.name).map_or(&[][..], Vec::as_slice);
        Layout::from_record(record, program.group_size()).ok_or_else(|| {
            match Interpreter::new(program, inputs).run(&Layout::linear(8, program.group_size())) {
                Ok(_) => {
                    let difference = format!("`{}` records a lane layout that cannot exist", buffer.name);
                    Judgement::Wrong { expected: Outputs::new(), difference, on_trust: false }
                }
                Err(error) => unjudged(&error.to_string()),
            }
        })
    }

    fn answer(&self, execution: &Execution<'_>) -> Result<Run, Judgement> {
        if let Some(run) = &self.fixed {
            return Ok(run.clone());
        }
        let layout = self.layout(execution)?;
        match &self.failure {
            Some(error) if self.program().is_ok_and(|program| !program.uses_waves()) => {
                Err(error.to_string())
            }
            _ => self.ends(Some(&layout)),
        }
        .map_err(Judgement::Unjudged)
    }

    /// As far as is known without more than one run. [`Self::shown_defined`] tries every layout.
    pub fn is_defined_under(&self, layout: Option<&Layout>) -> bool {
        self.fixed.is_some() || (self.failure.is_none() && self.ends(layout).is_ok())
    }

    /// `Err` says why the program is not known to end, on an adapter with this `layout`.
    pub fn ends(&self, layout: Option<&Layout>) -> Result<Run, String> {
        let program = self.program().map_err(|error| error.to_string())?;
        let inputs = self.case.inputs.as_ref().ok_or("the case has no inputs")?;
        let layout = layout.ok_or("the lane layout is not known")?;
        if let Some(run) = self.fixed.as_ref().filter(|_| !program.uses_waves()) {
            return Ok(run.clone());
        }
        let mut last = self.last_run.borrow_mut();
        last.take_if(|(known, _)| known != layout);
        let run = || Interpreter::new(program, inputs).run(layout).map_err(|error| error.to_string());
        last.get_or_insert_with(|| (layout.clone(), run())).1.clone()
    }

    /// Judges a stage's output by interpreting it, with no translator or driver involved.
    pub fn judge_bytecode(
        &self,
        code: &bytecode::Code,
        semantics: &[String],
        layout: Option<&Layout>,
    ) -> Judgement {
        let right = self.ends(layout);
        let (Ok(right), Ok(program), Some(inputs), Some(layout)) =
            (&right, &self.program, &self.case.inputs, layout)
        else {
            return Judgement::Unjudged(right.err().unwrap_or_default());
        };
        let seats = (0..layout.threads()).filter_map(|thread| layout.place(thread)).collect();
        let group = bytecode::Group {
            size: program.threads(),
            wave_size: layout.wave_size(),
            seats,
            semantics: semantics.into(),
        };
        let wrong =
            |difference| Judgement::Wrong { expected: right.outputs.clone(), difference, on_trust: false };
        // Far more than any compiler turns one of the interpreter's steps into.
        let patience = 200 * right.steps + 100_000;
        match bytecode::run(code, inputs, &group, patience.min(MAX_BYTECODE_STEPS)) {
            Ok(outputs) => {
                first_difference(&right.nearest(&outputs), &outputs).map_or(Judgement::Right, wrong)
            }
            Err(bytecode::Stop::TooLong) if patience <= MAX_BYTECODE_STEPS => {
                wrong("the code never ends".into())
            }
            Err(stop) => Judgement::Unjudged(stop.to_string()),
        }
    }

    /// Judges HLSL that a stage made of this case, by a lenient run.
    pub fn judge_translation(&self, translation: &Case, layout: Option<&Layout>) -> Judgement {
        let judged = || {
            let (right, (inputs, layout)) = (
                self.ends(layout)?,
                translation.inputs.as_ref().zip(layout).ok_or("the case has no inputs")?,
            );
            let outputs = Unit::of(translation)
                .and_then(|unit| unit.guess()?.run_under(layout, inputs, u64::MAX))
                .map_err(|error| error.to_string())?;
            Ok(match first_difference(&right.nearest(&outputs), &outputs) {
                Some(difference) => Judgement::Wrong { expected: right.outputs, difference, on_trust: false },
                None => Judgement::Right,
            })
        };
        judged().unwrap_or_else(Judgement::Unjudged)
    }

    /// Where this twin's `actual` outputs are not the `expected` ones of its `original`, if nothing that we know of allows that.
    pub fn twin_difference(&self, original: &Self, expected: &Outputs, actual: &Outputs) -> Option<String> {
        let difference = crate::twins::beyond_rounding(expected, actual)?;
        let answer = |reference: &Self| {
            let guess = reference.unit()?.guess().ok().filter(hlsl::Guess::keeps_threads_apart)?;
            guess.run(reference.case.inputs.as_ref()?, 4, u64::MAX).ok()
        };
        // Where only the strict interpreter objects, the program has more than one right answer.
        let is_sound = self.program.is_err()
            && answer(original).as_ref() == Some(expected)
            && answer(self).as_ref() == Some(expected);
        is_sound.then_some(difference)
    }

    pub fn judge(&self, execution: &Execution<'_>) -> Judgement {
        let allowed = self.case.expected_near(execution.outputs);
        let by_file =
            allowed.as_ref().map(|expected| (expected, first_difference(expected, execution.outputs)));
        let run = match (self.answer(execution), &by_file) {
            (Ok(run), _) => run,
            (Err(Judgement::Unjudged(_)), Some((_, None))) => return Judgement::Right,
            (Err(Judgement::Unjudged(_)), Some((expected, Some(difference)))) => {
                return Judgement::Wrong {
                    expected: (*expected).clone(),
                    difference: difference.clone(),
                    on_trust: true,
                };
            }
            (Err(judgement), _) => return judgement,
        };
        let right = run.nearest(execution.outputs);
        match (first_difference(&right, execution.outputs), by_file) {
            (None, Some((_, Some(_)))) => {
                Judgement::Unjudged("the result is the interpreter's, but not what the file expects".into())
            }
            (None, _) => Judgement::Right,
            (Some(_), Some((_, None))) if self.contradiction().is_some() => {
                Judgement::Unjudged("the result is what the file expects, but not the interpreter's".into())
            }
            (Some(_), _) if run.needs_reconvergence && !execution.reconverges => Judgement::Unjudged(
                "the result differs, but without maximal reconvergence it is allowed to".into(),
            ),
            (Some(_), _) if run.needs_demotion && !execution.demotes => Judgement::Unjudged(
                "the result differs, but where `discard` ends a thread it is allowed to".into(),
            ),
            (Some(difference), _) => Judgement::Wrong { expected: right, difference, on_trust: false },
        }
    }
}

/// Where `actual` is not what the case itself expects.
pub fn missed_expectation(case: &Case, actual: &Outputs) -> Option<String> {
    first_difference(&case.expected_near(actual)?, actual)
}

/// The first word of `expected` that `actual` does not match, and how many others there are.
pub fn first_difference(expected: &Outputs, actual: &Outputs) -> Option<String> {
    expected.iter().find_map(|(name, words)| {
        let Some(got) = actual.get(name).filter(|got| got.len() == words.len()) else {
            return Some(format!("`{name}` does not have {} words", words.len()));
        };
        let mut wrong = words.iter().zip(got).enumerate().filter(|(_, (word, got))| word != got);
        let (at, (word, got)) = wrong.next()?;
        Some(format!(
            "word {at} of `{name}` is {got:#x}, not {word:#x} ({} of {} differ)",
            wrong.count() + 1,
            words.len()
        ))
    })
}
