//! Runs of the interpreter: a strict one where that comes to its end, and otherwise a tracking one.

use hlsl::interpret::{Interpreter, Layout, Run};
use hlsl::{ErrorKind, Program};
use model::{Condition, Inputs};

use super::Reference;
use crate::outputs::missed_expectation;

/// Why the interpreter cannot say what a case's outputs must be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    /// Our front end does not take the shader.
    #[error(transparent)]
    NotAccepted(hlsl::Error),
    /// The interpreter met undefined behaviour or one of its limits.
    #[error(transparent)]
    Stopped(hlsl::Error),
    #[error("the case has no inputs")]
    NoInputs,
    #[error("the lane layout is not known")]
    UnknownLayout,
    #[error("the result depends on the lane layout, which the shader does not record")]
    UnrecordedLayout,
    #[error("it is not known how often a loop goes round")]
    MayNotEnd,
    #[error("the test is not for `{0}`")]
    NotForDxc(Condition),
}

impl NoAnswer {
    /// Whether the shader has no right answer, so that two compilers need not agree on it either.
    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Stopped(error) if matches!(error.kind, ErrorKind::Undefined | ErrorKind::Limit))
    }
}

impl Reference<'_> {
    pub(super) fn accepted_program(&self) -> Result<&Program, NoAnswer> {
        self.runnable().map_err(|error| NoAnswer::NotAccepted(error.clone()))
    }

    /// Succeeds if the program is well defined under every sampled lane layout, on its inputs or on stand-ins.
    pub fn shown_defined(&self) -> Result<(), NoAnswer> {
        let program = self.program().map_err(|error| NoAnswer::NotAccepted(error.clone()))?;
        let inputs = self.inputs_or_stand_ins().ok_or(NoAnswer::NoInputs)?;
        Interpreter::new(program, &inputs).run_sampled_layouts().map_err(NoAnswer::Stopped)?;
        Ok(())
    }

    /// Whether the program is well defined, as far as one more run can tell. [`Self::shown_defined`] tries every layout.
    pub fn is_defined_under(&self, layout: Option<&Layout>) -> bool {
        self.common_run.is_some()
            || (self.sampled_stop.is_none() && self.answer(layout).is_ok_and(|run| !run.is_tracked))
    }

    /// Runs the program to its end, as an adapter with this lane `layout` must.
    pub fn ends(&self, layout: Option<&Layout>) -> Result<Run, NoAnswer> {
        Some(self.answer(layout)?).filter(|run| !run.may_not_end).ok_or(NoAnswer::MayNotEnd)
    }

    /// The right outputs under this lane `layout`.
    pub fn answer(&self, layout: Option<&Layout>) -> Result<Run, NoAnswer> {
        let program = self.accepted_program()?;
        let inputs = self.case.inputs.as_ref().ok_or(NoAnswer::NoInputs)?;
        let layout = layout.ok_or(NoAnswer::UnknownLayout)?;
        if let Some(run) = &self.common_run
            && !program.uses_waves()
        {
            return Ok(run.clone());
        }
        if let Some((_, run)) = self.runs.borrow().iter().find(|(known, _)| known == layout) {
            return run.clone();
        }
        let run = self.run(program, inputs, layout);
        self.runs.borrow_mut().push((layout.clone(), run.clone()));
        run
    }

    fn run(&self, program: &Program, inputs: &Inputs, layout: &Layout) -> Result<Run, NoAnswer> {
        let strict = match &self.sampled_stop {
            // Without wave operations, a program that stops under one layout stops under all.
            Some(error) if !program.uses_waves() => Some(Err(error.clone())),
            _ => self.program.is_ok().then(|| Interpreter::new(program, inputs).run(layout)),
        };
        match strict {
            Some(Ok(run)) => Ok(run),
            // A tracking run would meet the same limit.
            Some(Err(error)) if matches!(error.kind, ErrorKind::Limit | ErrorKind::TooLong) => {
                Err(NoAnswer::Stopped(error))
            }
            Some(Err(_)) | None => self.track(program, inputs, layout),
        }
    }

    pub(super) fn track(&self, program: &Program, inputs: &Inputs, layout: &Layout) -> Result<Run, NoAnswer> {
        // Past a doubt the checker follows DXC, so it has nothing to say about a test that rules DXC out on both graphics APIs.
        if let Some((condition, _)) =
            self.condition_against_dxc("Vulkan").zip(self.condition_against_dxc("DirectX"))
        {
            return Err(NoAnswer::NotForDxc(condition.clone()));
        }
        Interpreter::new(program, inputs).tracking().run(layout).map_err(NoAnswer::Stopped)
    }

    fn condition_against_dxc(&self, api: &str) -> Option<&Condition> {
        let has_feature = |feature: &str| feature == "DXC" || feature == api;
        self.case.terms.unsupported.iter().find(|condition| condition.holds(&has_feature))
    }

    /// Gives the shape of the thread group, if judging needs the adapter's lane layout to be probed for it.
    pub fn wants_layout(&self) -> Option<[u32; 3]> {
        let program = self.runnable().ok()?;
        if self.common_run.is_none() && program.uses_waves() && program.layout_record().is_none() {
            Some(program.threads())
        } else {
            None
        }
    }

    /// Says where the case's own expected outputs differ from the interpreter's.
    pub fn contradiction(&self) -> Option<String> {
        let run = self.common_run.as_ref()?;
        let expected = self.case.expected.as_ref()?;
        missed_expectation(self.case, &run.nearest(expected))
    }
}
