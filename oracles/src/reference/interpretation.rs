//! The interpreter's answer for a case, as it is shown to a user.

use hlsl::ErrorKind;
use hlsl::interpret::{Layout, Run};
use model::{Outputs, Reach};

use super::{NoAnswer, Reference};
use crate::outputs::missed_expectation;

/// What our interpreter makes of a case, before any compiler has seen it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interpretation {
    Answer {
        outputs: Outputs,
        reach: Reach,
        /// How many arms of branches and bodies of loops the inputs lead to, and how many there are.
        branches: [usize; 2],
        /// Why some of the words may be others too.
        doubt: Option<String>,
        /// Where the outputs are not those that the case expects.
        difference: Option<String>,
    },
    Declined(String),
    /// The interpreter ran out of steps.
    TooLong(String),
    /// The case is past a limit, as an endless loop is, and must not be executed.
    PastLimit(String),
}

impl Interpretation {
    fn stopped(error: &hlsl::Error) -> Self {
        match error.kind {
            ErrorKind::Limit => Self::PastLimit(error.to_string()),
            ErrorKind::TooLong => Self::TooLong(error.to_string()),
            ErrorKind::Invalid | ErrorKind::Unsupported | ErrorKind::Undefined | ErrorKind::Internal => {
                Self::Declined(error.to_string())
            }
        }
    }
}

impl Reference<'_> {
    /// Gives the interpreter's answer for an adapter with this `wave_size`, unless the case asks for another.
    pub fn interpretation(&self, wave_size: u32) -> Interpretation {
        match self.try_interpretation(wave_size) {
            Ok(interpretation) => interpretation,
            Err(NoAnswer::NotAccepted(error) | NoAnswer::Stopped(error)) => Interpretation::stopped(&error),
            Err(other) => Interpretation::Declined(other.to_string()),
        }
    }

    fn try_interpretation(&self, wave_size: u32) -> Result<Interpretation, NoAnswer> {
        let Some(inputs) = &self.case.inputs else {
            return Err(self
                .program()
                .map_or_else(|error| NoAnswer::NotAccepted(error.clone()), |_| NoAnswer::NoInputs));
        };
        let program = self.accepted_program()?;
        let layout = Layout::linear(
            program.wave_size().or(inputs.wave_size).unwrap_or(wave_size),
            program.group_size(),
        );
        let run = match &self.common_run {
            Some(run) => run.clone(),
            None => self.answer(Some(&layout))?,
        };
        let taken = |tracked: Run| tracked.branches_taken;
        let branches_taken = if run.is_tracked {
            run.branches_taken
        } else {
            self.track(program, inputs, &layout).map_or(0, taken)
        };
        let outputs =
            self.case.expected.as_ref().map_or_else(|| run.outputs.clone(), |expected| run.nearest(expected));
        let of_layout = (self.common_run.is_none() && program.uses_waves())
            .then(|| "the result may depend on the lane layout".into());
        Ok(Interpretation::Answer {
            difference: missed_expectation(self.case, &outputs),
            outputs,
            reach: run.reach,
            branches: [branches_taken, program.branches()],
            doubt: run.doubt.map(|doubt| doubt.to_string()).or(of_layout),
        })
    }
}
