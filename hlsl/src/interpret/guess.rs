use std::collections::BTreeSet;

use model::{Inputs, Outputs};

use super::latitude::{Latitude, Rounding};
use super::rigour::Rigour;
use super::run::Slack;
use super::undefined::Undefined;
use super::{Interpreter, Layout, Run, Trace};
use crate::Construct;
use crate::check::OpenPoint;
use crate::error::Result;
use crate::ir::Program;
use crate::syntax::Span;

/// The ends of the tolerances show a threshold. The mixtures show what cancels when all errors go one way.
const OTHER_ROUNDINGS: [Rounding; 6] = [
    Rounding::Highest,
    Rounding::Lowest,
    Rounding::Mixed(1),
    Rounding::Mixed(2),
    Rounding::Mixed(3),
    Rounding::Mixed(4),
];

/// A program that the strict check may decline. Its answer is one of several that may be right.
pub struct Guess {
    pub(crate) program: Program,
    pub(crate) open_points: Vec<OpenPoint>,
}

/// One right answer, and how far the others may be from it.
#[derive(Clone, Debug, PartialEq)]
pub struct GuessedRun {
    pub outputs: Outputs,
    /// The first thing on the way that the specifications leave open. `None` if the right answers differ only in
    /// the signs of zeros, and in floats that lie within [`Self::NOISE_STEPS`] of each other.
    pub latitude: Option<String>,
    /// Whether any float had more than one right value. If none had, the outputs are exact.
    pub has_rounded: bool,
}

impl GuessedRun {
    /// The most units in the last place by which rounding may move a `float` in the outputs, and be only noise.
    pub const NOISE_STEPS: u32 = 1 << 10;
}

impl Guess {
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// From `[WaveSize]`.
    pub fn wave_size(&self) -> Option<u32> {
        self.program.wave_size
    }

    pub fn constructs(&self) -> &BTreeSet<Construct> {
        self.program.constructs()
    }

    /// Threads fill the waves in order. Their size is the shader's own, or else the inputs', or else `wave_size`.
    pub fn run(&self, inputs: &Inputs, wave_size: u32, max_steps: u64) -> Result<Outputs> {
        self.run_under(&self.layout(inputs, wave_size), inputs, max_steps)
    }

    pub fn run_under(&self, layout: &Layout, inputs: &Inputs, max_steps: u64) -> Result<Outputs> {
        Ok(self.interpreter(inputs, max_steps).run(layout)?.outputs)
    }

    /// As [`Self::run`], and says whether other outputs may be right too. To tell, it runs the program several
    /// times if that rounds or uses waves.
    pub fn answer(&self, inputs: &Inputs, wave_size: u32, max_steps: u64) -> Result<GuessedRun> {
        let layout = self.layout(inputs, wave_size);
        let watch = Latitude::new(Rounding::Nearest);
        let mut trace = Trace::default();
        let mut interpreter = Interpreter { latitude: Some(&watch), ..self.interpreter(inputs, max_steps) };
        if !self.open_points.is_empty() {
            interpreter = interpreter.tracing(&mut trace);
        }
        let run = interpreter.run(&layout)?;

        let mut latitude = watch.first().or(left_open_by(&run)).map(|what| what.to_string());
        if latitude.is_none() {
            let has_run = |point: &&OpenPoint| point.span == Span::default() || trace.entered(point.span);
            latitude = self.open_points.iter().find(has_run).map(|point| point.what.clone());
        }
        if latitude.is_none() && watch.has_rounded() {
            latitude = self.effect_of_rounding(&run.outputs, &layout, inputs, max_steps);
        }
        if latitude.is_none() && self.program.uses_waves() {
            latitude = self.effect_of_layout(&run.outputs, inputs, max_steps);
        }
        Ok(GuessedRun { outputs: run.outputs, latitude, has_rounded: watch.has_rounded() })
    }

    fn fixed_wave_size(&self, inputs: &Inputs) -> Option<u32> {
        self.program.wave_size.or(inputs.wave_size)
    }

    fn layout(&self, inputs: &Inputs, wave_size: u32) -> Layout {
        Layout::linear(self.fixed_wave_size(inputs).unwrap_or(wave_size), self.program.group_size())
    }

    fn interpreter<'a>(&'a self, inputs: &'a Inputs, max_steps: u64) -> Interpreter<'a> {
        Interpreter {
            rigour: Rigour::Lenient,
            ..Interpreter::new(&self.program, inputs).max_steps(max_steps)
        }
    }

    fn effect_of_rounding(
        &self,
        outputs: &Outputs,
        layout: &Layout,
        inputs: &Inputs,
        max_steps: u64,
    ) -> Option<String> {
        for rounding in OTHER_ROUNDINGS {
            if let Some(effect) = self.other_run(outputs, rounding, layout, inputs, max_steps) {
                return Some(format!("rounding may lead to {effect}"));
            }
        }
        None
    }

    fn effect_of_layout(&self, outputs: &Outputs, inputs: &Inputs, max_steps: u64) -> Option<String> {
        let threads = self.program.group_size();
        let layouts = match self.fixed_wave_size(inputs) {
            Some(size) => Layout::sample_of_size(size, threads).into(),
            None => Layout::sample(threads),
        };
        for layout in &layouts {
            if let Some(effect) = self.other_run(outputs, Rounding::Nearest, layout, inputs, max_steps) {
                return Some(format!("another lane layout may lead to {effect}"));
            }
        }
        None
    }

    /// What sets another right run apart from the one that gave `outputs`, if that is more than noise.
    fn other_run(
        &self,
        outputs: &Outputs,
        rounding: Rounding,
        layout: &Layout,
        inputs: &Inputs,
        max_steps: u64,
    ) -> Option<String> {
        let watch = Latitude::new(rounding);
        let mut interpreter = Interpreter { latitude: Some(&watch), ..self.interpreter(inputs, max_steps) };
        let run = match interpreter.run(layout) {
            Ok(run) => run,
            Err(error) => return Some(error.message),
        };
        if let Some(what) = watch.first().or(left_open_by(&run)) {
            return Some(what.to_string());
        }
        for ((name, words), others) in outputs.iter().zip(run.outputs.values()) {
            if let Some(at) = words.iter().zip(others).position(|(&word, &other)| !is_noise(word, other)) {
                return Some(format!("another value in word {at} of `{name}`"));
            }
        }
        None
    }
}

fn left_open_by(run: &Run) -> Option<Undefined> {
    if run.needs_reconvergence {
        Some(Undefined::NeedsReconvergence)
    } else if run.needs_demotion {
        Some(Undefined::NeedsDemotion)
    } else if run.slack.values().any(|slack| matches!(slack, Slack::Near { .. })) {
        Some(Undefined::HitDistance)
    } else {
        None
    }
}

/// Outputs have no types. A small integer reads as a denormal, and so is never noise.
fn is_noise(word: u32, other: u32) -> bool {
    let are_zeros = (word | other) << 1 == 0;
    let are_close = f32::from_bits(word).is_normal() && word.abs_diff(other) <= GuessedRun::NOISE_STEPS;
    word == other || are_zeros || are_close
}
