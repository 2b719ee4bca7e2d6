//! Runs of the strict interpreter, which stops at anything that has more than one right answer.

use hlsl::Program;
use hlsl::interpret::{Interpreter, Layout, Run};

use super::Reference;
use crate::outputs::missed_expectation;

/// Why the strict interpreter cannot say what a case's outputs must be.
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
}

impl Reference<'_> {
    pub(super) fn accepted_program(&self) -> Result<&Program, NoAnswer> {
        self.program().map_err(|error| NoAnswer::NotAccepted(error.clone()))
    }

    /// Succeeds if the program is well defined under every sampled lane layout, on its inputs or on stand-ins.
    pub fn shown_defined(&self) -> Result<(), NoAnswer> {
        let program = self.accepted_program()?;
        let inputs = self.inputs_or_stand_ins().ok_or(NoAnswer::NoInputs)?;
        Interpreter::new(program, &inputs).run_sampled_layouts().map_err(NoAnswer::Stopped)?;
        Ok(())
    }

    /// Whether the program is well defined, as far as one more run can tell. [`Self::shown_defined`] tries every layout.
    pub fn is_defined_under(&self, layout: Option<&Layout>) -> bool {
        self.common_run.is_some() || (self.sampled_stop.is_none() && self.ends(layout).is_ok())
    }

    /// Runs the program to its end, as an adapter with this lane `layout` must.
    pub fn ends(&self, layout: Option<&Layout>) -> Result<Run, NoAnswer> {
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
        let run = Interpreter::new(program, inputs).run(layout).map_err(NoAnswer::Stopped);
        self.runs.borrow_mut().push((layout.clone(), run.clone()));
        run
    }

    /// Gives the shape of the thread group, if judging needs the adapter's lane layout to be probed for it.
    pub fn wants_layout(&self) -> Option<[u32; 3]> {
        let program = self.program().ok()?;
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
