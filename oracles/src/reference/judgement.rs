//! Holds outputs against the interpreter's. They come from a driver, or from interpreting what a stage made.

use hlsl::interpret::{Interpreter, Layout, Run};
use hlsl::{Program, Unit};
use model::{Case, Hazard, Outputs};

use super::{NoAnswer, Reference};
use crate::dispatch::Dispatch;
use crate::outputs::first_difference;
use crate::stage_error::Cause;

/// The most instructions that one run of compiled code may take, summed over its threads.
pub const MAX_BYTECODE_STEPS: u64 = 200_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Right,
    Wrong {
        expected: Outputs,
        difference: String,
        /// Whether `expected` comes from the case's file alone, because our interpreter could not check it.
        on_trust: bool,
    },
    /// The outputs are what the file expects, and the interpreter has these others.
    Disputed {
        expected: Outputs,
        difference: String,
    },
    /// The outputs are not the expected ones, and for this reason they need not be.
    Allowed(String),
    /// The interpreter has no answer, for this reason.
    Unjudged(String),
}

impl From<NoAnswer> for Judgement {
    fn from(why: NoAnswer) -> Self {
        Self::Unjudged(why.to_string())
    }
}

impl Judgement {
    fn of_outputs(right: Run, outputs: &Outputs) -> Self {
        match first_difference(&right.nearest(outputs), outputs) {
            Some(difference) => Self::Wrong { expected: right.outputs, difference, on_trust: false },
            None => Self::Right,
        }
    }
}

/// No compiler turns one of the interpreter's steps into nearly this many instructions.
pub(super) fn enough_steps(right: &Run) -> u64 {
    200 * (right.steps + right.lane_visits) + 100_000
}

impl Reference<'_> {
    /// Holds the `outputs` of `dispatch` against the interpreter's, and against those that the file expects.
    pub fn judge(&self, dispatch: &Dispatch, outputs: &Outputs) -> Judgement {
        let file_expects = self.case.expected_near(outputs);
        let run = match self.run_like(dispatch, outputs) {
            Ok(run) => run,
            Err(Judgement::Unjudged(_)) if let Some(expected) = file_expects => {
                return self.judge_by_file(expected, dispatch, outputs);
            }
            Err(judgement) => return judgement,
        };
        let has_expectation = file_expects.is_some();
        let misses_file =
            file_expects.as_ref().is_some_and(|expected| first_difference(expected, outputs).is_some());

        let expected = run.nearest(outputs);
        let Some(difference) = first_difference(&expected, outputs) else {
            if let Some(expected) = file_expects.filter(|_| misses_file && run.doubt.is_some()) {
                // Only the file knows the words that we do not.
                return self.judge_by_file(expected, dispatch, outputs);
            } else if misses_file {
                return Judgement::Allowed(
                    "the result is the interpreter's, but not what the file expects".into(),
                );
            }
            return Judgement::Right;
        };
        if run.needs_reconvergence && !dispatch.reconverges {
            Judgement::Allowed(
                "the result differs, but without maximal reconvergence it is allowed to".into(),
            )
        } else if run.needs_demotion && !dispatch.demotes {
            Judgement::Allowed(
                "the result differs, but where `discard` ends a thread it is allowed to".into(),
            )
        } else if dispatch.driver_mode().inexact_interpolation
            && self.runnable().is_ok_and(Program::interpolates)
        {
            Judgement::Allowed("the result differs, but the adapter does not interpolate exactly".into())
        } else if has_expectation && !misses_file && (run.is_tracked || self.contradiction().is_some()) {
            Judgement::Disputed { expected, difference }
        } else {
            Judgement::Wrong { expected, difference, on_trust: false }
        }
    }

    /// Whether the interpreter shows that `dispatch` has wrong outputs, or should have ended.
    pub fn shows_wrong(&self, dispatch: &Dispatch) -> bool {
        match &dispatch.outputs {
            Ok(outputs) => matches!(self.judge(dispatch, outputs), Judgement::Wrong { on_trust: false, .. }),
            Err(error) => {
                error.cause == Cause::TimedOut && self.ends(dispatch.probed_layout.as_ref()).is_ok()
            }
        }
    }

    /// Code that relies on a hazard may give the `others` too. This gives the wrong outputs among them all, with the hazard
    /// that leads to them, or else the `first`.
    pub fn worst_outputs(
        &self,
        dispatch: &Dispatch,
        first: Outputs,
        others: Vec<(Hazard, Outputs)>,
    ) -> (Outputs, Option<Hazard>) {
        if others.is_empty() {
            return (first, None);
        }
        let is_wrong = |judgement: &Judgement| matches!(judgement, Judgement::Wrong { on_trust: false, .. });
        let of_first = self.judge(dispatch, &first);
        if let Judgement::Unjudged(_) = of_first {
            return (crate::noise::mark_open_words(first, &others), None);
        }
        // Where only the file knows a word, it may count on a choice that the format leaves to the device, as on flushed denormals.
        if matches!(of_first, Judgement::Wrong { on_trust: true, .. })
            && let Some((_, outputs)) =
                others.iter().find(|(_, outputs)| self.judge(dispatch, outputs) == Judgement::Right)
        {
            return (outputs.clone(), None);
        }
        // A hazard may also change words that have no right value, as those of a target that the shader does not write.
        let difference = |judgement: &Judgement| match judgement {
            Judgement::Wrong { difference, .. } => Some(difference.clone()),
            _ => None,
        };
        for (hazard, outputs) in others {
            let of_other = self.judge(dispatch, &outputs);
            if is_wrong(&of_first) && difference(&of_other) != difference(&of_first) {
                return (first, Some(hazard));
            } else if !is_wrong(&of_first) && is_wrong(&of_other) {
                return (outputs, Some(hazard));
            }
        }
        (first, None)
    }

    /// Code that takes more steps than this under `layout` never ends. `None` if no such number is known.
    pub fn step_limit(&self, layout: Option<&Layout>) -> Option<u64> {
        let steps = enough_steps(&self.ends(layout).ok()?);
        if steps <= MAX_BYTECODE_STEPS { Some(steps) } else { None }
    }

    /// Judges by the `expected` outputs of the case's file, where the interpreter has no answer.
    fn judge_by_file(&self, expected: Outputs, dispatch: &Dispatch, outputs: &Outputs) -> Judgement {
        let Some(difference) = first_difference(&expected, outputs) else { return Judgement::Right };
        match self.answer_for(dispatch, outputs) {
            Err(NoAnswer::Stopped(choice)) if choice.is_compilers_choice() => Judgement::Allowed(format!(
                "the result is not what the file expects, but a compiler may choose at {choice}"
            )),
            Ok(_) | Err(_) => Judgement::Wrong { expected, difference, on_trust: true },
        }
    }

    /// Runs the interpreter under the lane layout that `dispatch` had.
    fn run_like(&self, dispatch: &Dispatch, outputs: &Outputs) -> Result<Run, Judgement> {
        if let Some(run) = &self.common_run {
            return Ok(run.clone());
        }
        Ok(self.answer(Some(&self.layout(outputs, dispatch.probed_layout.as_ref())?))?)
    }

    /// The same, for a caller that wants to know why there is no answer.
    pub fn answer_for(&self, dispatch: &Dispatch, outputs: &Outputs) -> Result<Run, NoAnswer> {
        match &self.common_run {
            Some(run) => Ok(run.clone()),
            None => self.answer(self.layout(outputs, dispatch.probed_layout.as_ref()).ok().as_ref()),
        }
    }

    /// Finds the lane layout under which `outputs` came about, as far as it matters. If that cannot be known, `Err` is
    /// the judgement of the outputs.
    pub fn layout(&self, outputs: &Outputs, probed: Option<&Layout>) -> Result<Layout, Judgement> {
        let program = self.accepted_program()?;
        let inputs = self.case.inputs.as_ref().ok_or(NoAnswer::NoInputs)?;
        let Some(buffer) = program.layout_record().and_then(|register| inputs.at(register)) else {
            if let Some(layout) = probed {
                return Ok(layout.clone());
            }
            if self.wants_layout().is_some() {
                return Err(NoAnswer::UnrecordedLayout.into());
            }
            return Ok(Layout::linear(128, program.group_size()));
        };

        let record = outputs.get(&buffer.name).map(Vec::as_slice).unwrap_or_default();
        if let Some(layout) = Layout::from_record(record, program.group_size()) {
            return Ok(layout);
        }
        // A damaged record is a wrong result, unless the program is undefined anyway.
        let any_layout = Layout::linear(8, program.group_size());
        Interpreter::new(program, inputs).run(&any_layout).map_err(NoAnswer::Stopped)?;
        let difference = format!("`{}` records a lane layout that cannot exist", buffer.name);
        Err(Judgement::Wrong { expected: Outputs::new(), difference, on_trust: false })
    }

    /// Judges a stage's output by interpreting it, with no translator or driver involved.
    pub fn judge_bytecode(
        &self,
        code: &bytecode::Code,
        semantics: &[String],
        layout: Option<&Layout>,
    ) -> Judgement {
        self.try_bytecode(code, semantics, layout).unwrap_or_else(Judgement::from)
    }

    fn try_bytecode(
        &self,
        code: &bytecode::Code,
        semantics: &[String],
        layout: Option<&Layout>,
    ) -> Result<Judgement, NoAnswer> {
        let right = self.answer(layout)?;
        let inputs = self.case.inputs.as_ref().ok_or(NoAnswer::NoInputs)?;
        let layout = layout.ok_or(NoAnswer::UnknownLayout)?;
        let group = self.thread_group(semantics, layout)?;
        let enough_steps = enough_steps(&right);
        Ok(match bytecode::run(code, inputs, &group, enough_steps.min(MAX_BYTECODE_STEPS)) {
            Ok(runs) => {
                let mut all = runs.others.iter().map(|(_, outputs)| outputs);
                let wrong = all.find(|outputs| first_difference(&right.nearest(outputs), outputs).is_some());
                Judgement::of_outputs(right, wrong.unwrap_or(&runs.outputs))
            }
            Err(bytecode::Stop::TooLong) if enough_steps <= MAX_BYTECODE_STEPS && !right.may_not_end => {
                let difference = "the code never ends".into();
                Judgement::Wrong { expected: right.outputs, difference, on_trust: false }
            }
            Err(stop) => Judgement::Unjudged(stop.to_string()),
        })
    }

    pub(super) fn thread_group(
        &self,
        semantics: &[String],
        layout: &Layout,
    ) -> Result<bytecode::ThreadGroup, NoAnswer> {
        Ok(bytecode::ThreadGroup {
            size: self.accepted_program()?.threads(),
            wave_size: layout.wave_size(),
            seats: (0..layout.threads()).filter_map(|thread| layout.place(thread)).collect(),
            semantics: semantics.into(),
            entry: self.accepted_program()?.entry_name().into(),
        })
    }

    /// Judges HLSL that a stage made of this case, by a tracking run of that HLSL.
    pub fn judge_translation(&self, translation: &Case, layout: Option<&Layout>) -> Judgement {
        self.try_translation(translation, layout).unwrap_or_else(Judgement::from)
    }

    fn try_translation(&self, translation: &Case, layout: Option<&Layout>) -> Result<Judgement, NoAnswer> {
        let right = self.ends(layout)?;
        let inputs = translation.inputs.as_ref().ok_or(NoAnswer::NoInputs)?;
        let layout = layout.ok_or(NoAnswer::UnknownLayout)?;
        let unit = Unit::of(translation).map_err(NoAnswer::NotAccepted)?;
        let program = unit.runnable().map_err(NoAnswer::NotAccepted)?;
        let run = Interpreter::new(&program, inputs).tracking().run(layout).map_err(NoAnswer::Stopped)?;
        let (plain, closest) =
            (Judgement::of_outputs(right.clone(), &run.outputs), run.nearest(&right.outputs));
        Ok(match (plain, run.doubt) {
            (Judgement::Wrong { .. }, Some(doubt))
                if Judgement::of_outputs(right.clone(), &closest) == Judgement::Right =>
            {
                NoAnswer::Stopped(doubt).into()
            }
            (Judgement::Wrong { .. }, _) => Judgement::of_outputs(right, &closest),
            (plain, _) => plain,
        })
    }
}
