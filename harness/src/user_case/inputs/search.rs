//! Looks for inputs on which a shader takes its branches and writes outputs that can be compared. It changes one thing at
//! a time, and keeps each change that the interpreter finds to be for the better.

use hlsl::interpret::{Interpreter, Layout, Run, Trace, UsedWord};
use hlsl::{Declarations, ErrorKind, Program};
use model::{Content, Filter, Inputs};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::style::{Floats, Integers, Style, change_word};
use crate::run::execute::USUAL_WAVE_SIZE;

/// How far the interpreter follows a program on one set of inputs, and on all of them together.
const TRIAL_STEPS: u64 = 3_000_000;
const ALL_STEPS: u64 = 9_000_000;
/// What setting up a run costs, in steps.
const STEPS_TO_START: u64 = 10_000;
/// The search ends after this many changes in a row that did not help. It goes on for longer while little is compared.
const PATIENCE: usize = 24;

/// These are tried on all resources at once, before any smaller change.
const FIRST_STYLES: [Style; 3] = [
    Style { floats: Floats::Unit, integers: Integers::Tiny, filter: Filter::Linear },
    Style { floats: Floats::Unit, integers: Integers::Sizes, filter: Filter::Nearest },
    Style { floats: Floats::Signed, integers: Integers::Floats, filter: Filter::Nearest },
];

pub(super) struct Search<'a> {
    program: &'a Program,
    declarations: &'a Declarations,
    branches: usize,
    random: ChaCha8Rng,
    steps: u64,
    stays_defined: bool,
}

/// How well a set of inputs serves.
#[derive(Default)]
struct Trial {
    score: f64,
    compared_share: f64,
    /// Whether there is nothing left to gain.
    is_perfect: bool,
    used_words: Vec<UsedWord>,
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program, declarations: &'a Declarations, seed: u64) -> Self {
        let random = ChaCha8Rng::seed_from_u64(seed);
        Self { program, declarations, branches: program.branches(), random, steps: 0, stays_defined: false }
    }

    /// Whether a strict run finds nothing against these inputs.
    pub fn is_defined(&self, inputs: &Inputs) -> bool {
        let run = Interpreter::new(self.program, inputs).max_steps(TRIAL_STEPS).run_sampled_layouts();
        !run.is_err_and(|error| matches!(error.kind, ErrorKind::Undefined | ErrorKind::Limit))
    }

    /// Only a program that is well defined throughout lets us blame a driver for a crash, so that is not given up.
    pub fn keeping_it_defined(self) -> Self {
        Self { stays_defined: true, ..self }
    }

    fn rate(&self, run: &Run) -> Trial {
        let (written, compared) = (run.reach.words_written, run.reach.words_compared);
        let (compared_share, taken) =
            (share(compared, written.max(1)), share(run.branches_taken, self.branches));
        // One varied word in four is as good as any more.
        let variety = (4.0 * share(run.distinct_words, written.max(1))).min(1.0);
        let score = 1.0
            + f64::from(u8::from(written > 0))
            + 2.0 * compared_share
            + taken
            + variety
            + (compared as f64).ln_1p() / 16.0
            - f64::from(u8::from(run.may_not_end)) / 2.0;
        Trial {
            score,
            compared_share,
            is_perfect: compared_share == 1.0 && taken == 1.0 && variety == 1.0,
            used_words: Vec::new(),
        }
    }

    fn try_out(&mut self, inputs: &Inputs) -> Trial {
        let layout =
            Layout::linear(self.program.wave_size().unwrap_or(USUAL_WAVE_SIZE), self.program.group_size());
        let mut trace = Trace::of_memory();
        let run = Interpreter::new(self.program, inputs)
            .tracking()
            .max_steps(TRIAL_STEPS)
            .tracing(&mut trace)
            .run(&layout);
        self.steps += STEPS_TO_START + run.as_ref().map_or(TRIAL_STEPS / 3, |run| run.steps);
        let Ok(run) = run else { return Trial::default() };
        trace.used_words.sort_by(|one, other| (&one.buffer, one.word).cmp(&(&other.buffer, other.word)));
        Trial { used_words: trace.used_words, ..self.rate(&run) }
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count.max(1)
    }

    fn restyle(&mut self, inputs: &mut Inputs, style: Style, is_wanted: impl Fn(&model::Resource) -> bool) {
        for resource in inputs.resources.iter_mut().filter(|resource| is_wanted(resource)) {
            style.fill(resource, self.declarations, &mut self.random);
        }
    }

    /// `used` are the words of buffers that the best run so far read or wrote.
    fn change(&mut self, inputs: &mut Inputs, used: &[UsedWord]) {
        let is_constant = |word: &&UsedWord| {
            inputs.resources.iter().any(|resource| {
                resource.name == word.buffer && matches!(resource.content, Content::Constants(_))
            })
        };
        let constants: Vec<&UsedWord> = used.iter().filter(is_constant).collect();
        let words = match self.below(8) {
            0..4 => constants,
            4 => used.iter().collect(),
            _ => Vec::new(),
        };
        for _ in 0..(1 + self.below(3)).min(words.len()) {
            let word = words[self.below(words.len())];
            if let Some(resource) = inputs.resources.iter_mut().find(|resource| resource.name == word.buffer)
            {
                change_word(resource, word.word, self.declarations, &mut self.random);
            }
        }
        if words.is_empty() {
            // The elements of an array change together, since any of them may be picked.
            let array_of =
                |resource: &model::Resource| resource.name.split('[').next().unwrap_or_default().to_owned();
            let (name, style) = (
                array_of(&inputs.resources[self.below(inputs.resources.len())]),
                Style::any(&mut self.random),
            );
            self.restyle(inputs, style, |resource| array_of(resource) == name);
        }
    }

    pub fn improve(mut self, mut inputs: Inputs) -> Inputs {
        let mut best = self.try_out(&inputs);
        let (mut first_styles, mut idle) = (FIRST_STYLES.into_iter(), 0);
        let patience = |best: &Trial| if best.compared_share < 0.75 { 8 * PATIENCE } else { PATIENCE };
        while !best.is_perfect
            && !inputs.resources.is_empty()
            && idle < patience(&best)
            && self.steps < ALL_STEPS
        {
            let mut changed = inputs.clone();
            match first_styles.next() {
                Some(style) => self.restyle(&mut changed, style, |_| true),
                None => self.change(&mut changed, &best.used_words),
            }
            let trial = self.try_out(&changed);
            idle += 1;
            // An equal score lets the search cross a plain, where only several changes together help.
            let is_kept = trial.score > best.score
                || (trial.score == best.score && best.compared_share < 0.75 && trial.score > 0.0);
            if is_kept && (!self.stays_defined || self.is_defined(&changed)) {
                idle = if trial.score > best.score + 0.01 { 0 } else { idle };
                (best, inputs) = (trial, changed);
            }
        }
        inputs
    }
}
