//! Steers a campaign toward what it has not tried, and away from the faults that it has met.

mod ruts;
mod traits;

use std::collections::{BTreeSet, HashMap, HashSet};

use arbitrary::Unstructured;
use hlsl::Construct;
use model::{Flags, Genome, Outcome, PipelineName, Specimen, Trait};
use oracles::Symptom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::job::Attempt;
use ruts::Ruts;

/// The greatest share of programs that are relatives of a specimen.
const MOST_MUTANTS: f64 = 0.5;
/// About how many fresh programs [`Feedback::staleness`] looks back on.
const MEMORY: f64 = 50.0;
/// A parent is the best of so many specimens.
const CONTESTANTS: usize = 4;
/// One in so many of the jobs in a rut still runs, so that what lies behind it is reached and a fix is noticed.
const RUT_SHARE: u32 = 4;
/// Of one grammar. Bounds the memory and the database.
const MAX_SPECIMENS: usize = 2000;

struct Parent {
    specimen: Specimen,
    /// How many of its relatives met a fault that was known.
    repeats: u32,
}

pub(super) struct Feedback {
    by_grammar: HashMap<String, Vec<Parent>>,
    /// How many programs have reached each.
    reached: HashMap<Trait, u32>,
    /// The share of recent fresh programs that reached nothing new. Mutants are less varied, so they only make up for those.
    staleness: f64,
    titles: HashSet<String>,
    ruts: Ruts,
    random: ChaCha8Rng,
}

/// What is gathered during one program's turn.
#[derive(Default)]
pub(super) struct Outing {
    grammar: String,
    parent: Option<usize>,
    marks: BTreeSet<Trait>,
    traits: Vec<Trait>,
    met_known_fault: bool,
}

impl Outing {
    pub fn is_mutant(&self) -> bool {
        self.parent.is_some()
    }

    pub fn has(&mut self, constructs: &BTreeSet<Construct>, flags: &Flags) {
        self.marks = traits::marks(constructs, flags);
        self.traits.extend(traits::pairs(&self.marks));
    }
}

impl Feedback {
    pub fn new(seed: u64, specimens: Vec<Specimen>) -> Self {
        let (by_grammar, reached, titles, ruts) = Default::default();
        let mut feedback = Self {
            by_grammar,
            reached,
            staleness: 0.0,
            titles,
            ruts,
            random: ChaCha8Rng::seed_from_u64(seed),
        };
        for specimen in specimens {
            feedback.count(&specimen.traits);
            feedback.adopt(specimen);
        }
        feedback
    }

    /// Gives whether any is new.
    fn count(&mut self, traits: &[Trait]) -> bool {
        let before = self.reached.len();
        traits.iter().for_each(|&one| *self.reached.entry(one).or_default() += 1);
        self.reached.len() > before
    }

    /// Gives whether there was room.
    fn adopt(&mut self, specimen: Specimen) -> bool {
        let kin = self.by_grammar.entry(specimen.grammar.clone()).or_default();
        (kin.len() < MAX_SPECIMENS).then(|| kin.push(Parent { specimen, repeats: 0 })).is_some()
    }

    /// Also gives the bytes that the program starts with, which are none unless it is a mutant.
    pub fn set_out(&mut self, grammar: String) -> (Outing, Vec<u8>) {
        let kin = self.by_grammar.get(&grammar).map_or(&[][..], Vec::as_slice);
        if kin.is_empty()
            || f64::from(self.random.next_u32()) >= MOST_MUTANTS * self.staleness * f64::from(u32::MAX)
        {
            return (Outing { grammar, ..Outing::default() }, Vec::new());
        }
        // Its relatives reach its traits again, so a parent's worth falls as it is used.
        let worth = |Parent { specimen, repeats }: &Parent| {
            let rarity = |one| 1.0 / f64::from(self.reached.get(one).copied().unwrap_or(1)).powi(2);
            specimen.traits.iter().map(rarity).sum::<f64>() / f64::from(1 + 4 * repeats)
        };
        let contestants = [(); CONTESTANTS].map(|()| self.random.next_u32() as usize % kin.len());
        let scored = contestants.into_iter().map(|at| (worth(&kin[at]), at));
        let parent = scored.max_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, at)| at);
        let (mate, mut choices) = (&kin[self.random.next_u32() as usize % kin.len()], [0; 64]);
        self.random.fill_bytes(&mut choices);
        let start = generators::mutate(
            &kin[parent].specimen.genome,
            &mate.specimen.genome,
            &mut Unstructured::new(&choices),
        );
        (Outing { grammar, parent: Some(parent), ..Outing::default() }, start)
    }

    /// Whether to leave out a job, since it would likely repeat a fault.
    pub fn spares(&mut self, outing: &Outing, pipeline: &PipelineName) -> bool {
        self.ruts.lies_ahead(pipeline, &outing.marks) && !self.random.next_u32().is_multiple_of(RUT_SHARE)
    }

    pub fn observe(&mut self, outing: &mut Outing, attempt: &Attempt) {
        // Before it is reduced, one wrong result looks like any other.
        let is_told_apart =
            Symptom::of(&attempt.result).has_message() || attempt.result.outcome == Outcome::Hang;
        let fault = is_told_apart.then(|| oracles::title(&attempt.result, None));
        outing.met_known_fault |= fault.clone().is_some_and(|title| !self.titles.insert(title));
        self.ruts.learn(&attempt.result.pipeline, &outing.marks, fault);
        outing.traits.extend(traits::of_attempt(attempt));
    }

    /// Gives the program as a specimen, if it is kept.
    pub fn take_back(&mut self, outing: Outing, genome: Genome) -> Option<Specimen> {
        let Outing { grammar, parent, mut traits, met_known_fault, .. } = outing;
        // Its relatives would meet that fault too.
        if met_known_fault {
            self.by_grammar.get_mut(&grammar)?[parent?].repeats += 1;
            return None;
        }
        traits.sort_unstable();
        traits.dedup();
        let specimen = Specimen { grammar, genome, traits };
        let is_new = self.count(&specimen.traits);
        if parent.is_none() {
            self.staleness += (f64::from(!is_new) - self.staleness) / MEMORY;
        }
        (is_new && self.adopt(specimen.clone())).then_some(specimen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outing(traits: &[Trait]) -> Outing {
        Outing { grammar: "g".into(), traits: traits.into(), ..Outing::default() }
    }

    fn genome(byte: u8) -> Genome {
        Genome { bytes: vec![byte; 8], cuts: vec![4] }
    }

    #[test]
    fn a_program_is_kept_for_something_new_unless_it_met_a_known_fault() {
        let mut feedback = Feedback::new(0, Vec::new());
        let first = feedback.take_back(outing(&[2, 1, 2]), genome(0)).unwrap();
        assert!(feedback.take_back(outing(&[1]), genome(0)).is_none());
        assert!(feedback.take_back(Outing { met_known_fault: true, ..outing(&[3]) }, genome(0)).is_none());
        assert!(feedback.take_back(outing(&[3]), genome(0)).is_some());
        assert!(Feedback::new(0, vec![first]).take_back(outing(&[1, 2]), genome(0)).is_none());
    }

    #[test]
    fn mutants_begin_when_fresh_programs_stop_reaching_new_things() {
        let mut feedback = Feedback::new(0, Vec::new());
        let mutants =
            |feedback: &mut Feedback| (0..400).filter(|_| feedback.set_out("g".into()).0.is_mutant()).count();
        (0..200).for_each(|new| drop(feedback.take_back(outing(&[new]), genome(0))));
        assert_eq!(mutants(&mut feedback), 0);
        (0..200).for_each(|old| drop(feedback.take_back(outing(&[old]), genome(0))));
        assert!((150..250).contains(&mutants(&mut feedback)));
    }

    #[test]
    fn mutants_come_mostly_from_the_specimen_with_rare_traits_and_only_in_its_grammar() {
        let mut feedback = Feedback::new(0, Vec::new());
        for (traits, byte) in [([1, 2], 0), ([1, 3], 1), ([1, 2], 0), ([1, 2], 0)] {
            feedback.take_back(outing(&traits), genome(byte));
        }
        feedback.staleness = 1.0;
        let firsts: Vec<u8> =
            (0..400).filter_map(|_| feedback.set_out("g".into()).1.first().copied()).collect();
        let rare = firsts.iter().filter(|&&byte| byte == 1).count();
        assert!(
            (150..250).contains(&firsts.len()) && rare > 5 * (firsts.len() - rare),
            "{rare} of {firsts:?}"
        );
        assert!((0..20).all(|_| !feedback.set_out("other".into()).0.is_mutant()));
    }
}
