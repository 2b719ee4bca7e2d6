//! Steers a campaign toward what it has not tried, and away from the faults that it has met.

mod coverage;
mod repeats;

use std::collections::{BTreeSet, HashMap, HashSet};

use arbitrary::Unstructured;
use hlsl::Construct;
use model::{CorpusEntry, CoveragePoint, Flags, Genome, Outcome, PipelineName};
use oracles::Symptom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::blame::investigation::JudgedRun;
use repeats::RepeatPredictor;

/// The greatest share of programs that are mutants of a corpus entry.
const MOST_MUTANTS: f64 = 0.5;
/// About how many fresh programs [`Feedback::staleness`] looks back on.
const MEMORY: f64 = 50.0;
/// A mutant's parent is the best of so many entries, drawn at random.
const TOURNAMENT_SIZE: usize = 4;
/// Of the jobs that would likely repeat a fault, one in so many still runs. That reaches what lies behind the fault, and
/// notices a fix.
const REPEAT_SHARE: u32 = 4;
/// The most entries of one grammar. This bounds the memory and the database.
const MAX_ENTRIES: usize = 2000;

struct Parent {
    entry: CorpusEntry,
    /// How many of its mutants met a fault that was known.
    repeats: u32,
}

pub(super) struct Feedback {
    corpus_by_grammar: HashMap<String, Vec<Parent>>,
    /// How many programs have reached each point.
    reached: HashMap<CoveragePoint, u32>,
    /// The share of recent fresh programs that reached nothing new. Mutants are less varied, so they only make up for those.
    staleness: f64,
    /// The titles of the faults so far.
    titles: HashSet<String>,
    predictor: RepeatPredictor,
    random: ChaCha8Rng,
}

/// What one program has reached so far.
#[derive(Default)]
pub(super) struct ProgramCoverage {
    grammar: String,
    /// The position of its parent among the entries of its grammar, if it is a mutant.
    parent: Option<usize>,
    /// Its constructs and its options, which are known before it is compiled.
    source_features: BTreeSet<CoveragePoint>,
    points: Vec<CoveragePoint>,
    met_known_fault: bool,
}

impl ProgramCoverage {
    pub fn is_mutant(&self) -> bool {
        self.parent.is_some()
    }

    pub fn add_source(&mut self, constructs: &BTreeSet<Construct>, flags: &Flags) {
        self.source_features = coverage::source_features(constructs, flags);
        self.points.extend(coverage::pairs(&self.source_features));
    }
}

impl Feedback {
    pub fn new(seed: u64, corpus: Vec<CorpusEntry>) -> Self {
        let mut feedback = Self {
            corpus_by_grammar: HashMap::new(),
            reached: HashMap::new(),
            staleness: 0.0,
            titles: HashSet::new(),
            predictor: RepeatPredictor::default(),
            random: ChaCha8Rng::seed_from_u64(seed),
        };
        for entry in corpus {
            feedback.count(&entry.coverage);
            feedback.add_entry(entry);
        }
        feedback
    }

    /// Gives whether any of the points is new.
    fn count(&mut self, points: &[CoveragePoint]) -> bool {
        let known_before = self.reached.len();
        for &point in points {
            *self.reached.entry(point).or_default() += 1;
        }
        self.reached.len() > known_before
    }

    /// Gives whether there was room for it.
    fn add_entry(&mut self, entry: CorpusEntry) -> bool {
        let entries = self.corpus_by_grammar.entry(entry.grammar.clone()).or_default();
        if entries.len() >= MAX_ENTRIES {
            return false;
        }
        entries.push(Parent { entry, repeats: 0 });
        true
    }

    /// An entry is worth more the rarer its points are. Its mutants reach those again, so its worth falls as it is used.
    fn worth(&self, parent: &Parent) -> f64 {
        let rarity = |point| 1.0 / f64::from(self.reached.get(point).copied().unwrap_or(1)).powi(2);
        parent.entry.coverage.iter().map(rarity).sum::<f64>() / f64::from(1 + 4 * parent.repeats)
    }

    /// Decides whether the next program is a mutant. Also gives the bytes that it starts with, which are none if it is not.
    pub fn next_program(&mut self, grammar: String) -> (ProgramCoverage, Vec<u8>) {
        let entries = self.corpus_by_grammar.get(&grammar).map_or(&[][..], Vec::as_slice);
        let mutant_share = MOST_MUTANTS * self.staleness;
        if entries.is_empty() || f64::from(self.random.next_u32()) >= mutant_share * f64::from(u32::MAX) {
            return (ProgramCoverage { grammar, ..ProgramCoverage::default() }, Vec::new());
        }
        let mut parent = 0;
        let mut best_worth = f64::MIN;
        for _ in 0..TOURNAMENT_SIZE {
            let contestant = self.random.next_u32() as usize % entries.len();
            let worth = self.worth(&entries[contestant]);
            if worth >= best_worth {
                parent = contestant;
                best_worth = worth;
            }
        }
        let mate = &entries[self.random.next_u32() as usize % entries.len()];
        let mut choices = [0; 64];
        self.random.fill_bytes(&mut choices);
        let start = generators::mutate(
            &entries[parent].entry.genome,
            &mate.entry.genome,
            &mut Unstructured::new(&choices),
        );
        (ProgramCoverage { grammar, parent: Some(parent), ..ProgramCoverage::default() }, start)
    }

    /// Whether to leave out a job, since it would likely repeat a fault.
    pub fn leaves_out(&mut self, program: &ProgramCoverage, pipeline: &PipelineName) -> bool {
        self.predictor.is_likely_repeat(pipeline, &program.source_features)
            && !self.random.next_u32().is_multiple_of(REPEAT_SHARE)
    }

    pub fn add_job(&mut self, program: &mut ProgramCoverage, judged: &JudgedRun) {
        let result = &judged.result;
        // Before it is reduced, one wrong result looks like any other, so only other faults can be recognised.
        let mut title = None;
        if Symptom::of(result).has_message() || result.outcome == Outcome::Hang {
            let title = title.insert(oracles::name_by_message(result).title);
            program.met_known_fault |= !self.titles.insert(title.clone());
        }
        self.predictor.learn(&result.pipeline, &program.source_features, title);
        program.points.extend(coverage::of_job(judged));
    }

    /// Gives the program as a corpus entry, if it is kept.
    pub fn finish_program(&mut self, program: ProgramCoverage, genome: Genome) -> Option<CorpusEntry> {
        let ProgramCoverage { grammar, parent, mut points, met_known_fault, .. } = program;
        // Its mutants would meet that fault too.
        if met_known_fault {
            if let Some(parent) = parent
                && let Some(entries) = self.corpus_by_grammar.get_mut(&grammar)
            {
                entries[parent].repeats += 1;
            }
            return None;
        }
        points.sort_unstable();
        points.dedup();
        let entry = CorpusEntry { grammar, genome, coverage: points };
        let reached_something_new = self.count(&entry.coverage);
        if parent.is_none() {
            self.staleness += (f64::from(!reached_something_new) - self.staleness) / MEMORY;
        }
        if reached_something_new && self.add_entry(entry.clone()) { Some(entry) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(points: &[CoveragePoint]) -> ProgramCoverage {
        ProgramCoverage { grammar: "g".into(), points: points.into(), ..ProgramCoverage::default() }
    }

    fn genome(byte: u8) -> Genome {
        Genome { bytes: vec![byte; 8], cuts: vec![4] }
    }

    #[test]
    fn a_program_is_kept_for_something_new_unless_it_met_a_known_fault() {
        let mut feedback = Feedback::new(0, Vec::new());
        let first = feedback.finish_program(program(&[2, 1, 2]), genome(0)).unwrap();
        assert!(feedback.finish_program(program(&[1]), genome(0)).is_none());
        let repeat = ProgramCoverage { met_known_fault: true, ..program(&[3]) };
        assert!(feedback.finish_program(repeat, genome(0)).is_none());
        assert!(feedback.finish_program(program(&[3]), genome(0)).is_some());
        assert!(Feedback::new(0, vec![first]).finish_program(program(&[1, 2]), genome(0)).is_none());
    }

    #[test]
    fn mutants_begin_when_fresh_programs_stop_reaching_new_things() {
        let mut feedback = Feedback::new(0, Vec::new());
        let mut mutants_after_200_programs = || {
            for point in 0..200 {
                feedback.finish_program(program(&[point]), genome(0));
            }
            (0..400).filter(|_| feedback.next_program("g".into()).0.is_mutant()).count()
        };
        assert_eq!(mutants_after_200_programs(), 0);
        assert!((150..250).contains(&mutants_after_200_programs()));
    }

    #[test]
    fn mutants_come_mostly_from_the_entry_with_rare_points_and_only_in_its_grammar() {
        let mut feedback = Feedback::new(0, Vec::new());
        for (points, byte) in [([1, 2], 0), ([1, 3], 1), ([1, 2], 0), ([1, 2], 0)] {
            feedback.finish_program(program(&points), genome(byte));
        }
        feedback.staleness = 1.0;
        let firsts: Vec<u8> =
            (0..400).filter_map(|_| feedback.next_program("g".into()).1.first().copied()).collect();
        let rare = firsts.iter().filter(|&&byte| byte == 1).count();
        assert!(
            (150..250).contains(&firsts.len()) && rare > 5 * (firsts.len() - rare),
            "{rare} of {firsts:?}"
        );
        assert!((0..20).all(|_| !feedback.next_program("other".into()).0.is_mutant()));
    }
}
