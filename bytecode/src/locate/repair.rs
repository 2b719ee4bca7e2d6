//! Runs the code again and again, each time with one instruction's values replaced by some of the source's.

use std::collections::{BTreeSet, HashMap, HashSet};

use model::{Inputs, Outputs};

use super::record::Record;
use super::{SourceValues, ValuesByThread, WrongWord, word_of, wrong_words};
use crate::ThreadGroup;
use crate::machine::{self, Watcher};
use crate::program::{Program, Slot};

/// All tries together take at most this many steps, which is a second or two.
const BUDGET: u64 = 200_000_000;
/// An unrolled loop or an inlined function has one instruction for each evaluation of an expression. So many are tried.
const MAX_COPIES: usize = 8;
const DXBC_TRUE: u64 = u32::MAX as u64;

pub(super) struct Search<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub group: &'a ThreadGroup,
    pub record: &'a Record,
    pub expected: &'a Outputs,
    pub wrong: &'a [WrongWord],
    /// Those of the wrong words that must become right.
    pub targets: &'a [WrongWord],
}

pub(super) struct Repair {
    pub op: usize,
    pub thread: u64,
    pub value: u64,
    pub right_value: u64,
    /// The position of the source's values that are the right ones, if the source has those.
    pub series: Option<usize>,
}

/// Values of the source, in a form that code may have.
pub(super) struct Form {
    pub series: usize,
    pub values: ValuesByThread,
    /// Whether an instruction that has these values can be taken as right.
    pub vouches: bool,
    pub is_condition: bool,
}

fn forms(source: &[SourceValues<'_>]) -> Vec<Form> {
    let mut forms = Vec::new();
    let mut seen = HashSet::new();
    for (series, SourceValues { values, is_condition, is_constant }) in source.iter().enumerate() {
        // A zero or a one in the right place mends many an output by luck.
        if *is_constant && !is_condition && values.values().flatten().all(|&value| value <= 1) {
            continue;
        }
        let mut variants = vec![((*values).clone(), !is_constant)];
        if *is_condition {
            for (if_true, if_false) in [(DXBC_TRUE, 0), (0, 1), (0, DXBC_TRUE)] {
                let mut values = (*values).clone();
                for value in values.values_mut().flatten() {
                    *value = if *value == 0 { if_false } else { if_true };
                }
                variants.push((values, !is_constant && if_false == 0));
            }
        }
        for (values, vouches) in variants {
            if seen.insert((values.clone(), vouches, is_condition)) {
                forms.push(Form { series, values, vouches, is_condition: *is_condition });
            }
        }
    }
    forms
}

/// Whether each value of an instruction is among the source's. Code may also compute a value in threads that do not need it.
pub(super) fn is_among(own: &ValuesByThread, source: &ValuesByThread) -> bool {
    let mut shared = own.iter().filter_map(|(thread, values)| Some((values, source.get(thread)?))).peekable();
    shared.peek().is_some() && shared.all(|(own, source)| own.iter().all(|value| source.contains(value)))
}

/// The results of a run whose values the source has.
pub(super) fn right_results(record: &Record, forms: &[Form]) -> HashSet<usize> {
    let is_right = |own| forms.iter().any(|form| form.vouches && is_among(own, &form.values));
    record.values.iter().filter(|(_, own)| is_right(own)).map(|(&op, _)| op).collect()
}

/// The values that `own` would have with those of `source` in their place, from its evaluation number `first` on.
fn replaced(own: &ValuesByThread, source: &ValuesByThread, first: usize) -> ValuesByThread {
    let mut values = own.clone();
    for (thread, values) in &mut values {
        if let Some(theirs) = source.get(thread).and_then(|theirs| theirs.get(first..)) {
            // A mended loop may run longer than the wrong one did.
            values.splice(..theirs.len().min(values.len()), theirs.iter().copied());
        }
    }
    values
}

/// The first thread in which the two differ, with the value that each has there.
pub(super) fn first_difference(one: &ValuesByThread, other: &ValuesByThread) -> Option<(u64, u64, u64)> {
    one.iter().find_map(|(&thread, values)| {
        let (&value, &others) =
            values.iter().zip(other.get(&thread)?).find(|(value, others)| value != others)?;
        Some((thread, value, others))
    })
}

impl Search<'_> {
    pub fn earliest_repair(&self, roots: BTreeSet<usize>, source: &[SourceValues<'_>]) -> Option<Repair> {
        let mut forms = forms(source);
        let right = right_results(self.record, &forms);
        // What a right output was computed from is seldom wrong, so it comes last.
        let of_right_outputs: HashSet<usize> =
            self.suspects(self.record.right_stores(self.wrong), &HashSet::new()).into_iter().collect();
        let mut suspects = self.suspects(roots.clone(), &right);
        suspects.sort_by_key(|op| of_right_outputs.contains(op));
        // A wrong value can equal some value of the source by chance, so the others get their turn afterwards.
        let others = self.suspects(roots, &HashSet::new()).into_iter().filter(|op| !suspects.contains(op));
        if let Some(repair) = self.best_mutation(&[suspects.clone(), others.collect()].concat(), &forms) {
            return Some(repair);
        }

        let mut tries_left = BUDGET / self.cost_of_a_try();
        // A value that the code computes elsewhere is seldom the one that is missing.
        if (suspects.len() * forms.len()) as u64 > tries_left {
            forms.retain(|form| !right.iter().any(|op| self.record.values[op] == form.values));
        }

        for op in suspects {
            let own = &self.record.values[&op];
            let mut tried = HashSet::new();
            // Any value but zero can stand for `true`, and only a condition's is the one to report.
            let is_condition = own.values().flatten().all(|value| [0, 1, DXBC_TRUE].contains(value));
            forms.sort_by_key(|form| form.is_condition != is_condition);
            for form in &forms {
                let evaluations = form.values.values().map(Vec::len).max().unwrap_or(0);
                for first in 0..evaluations.min(MAX_COPIES) {
                    let values = replaced(own, &form.values, first);
                    let Some((thread, value, right_value)) = first_difference(own, &values) else { continue };
                    if tried.contains(&values) {
                        continue;
                    }
                    tries_left = tries_left.checked_sub(1)?;
                    if self.is_mended_by(op, &values) {
                        return Some(Repair { op, thread, value, right_value, series: Some(form.series) });
                    }
                    tried.insert(values);
                }
            }
        }
        None
    }

    /// In steps. Each thread starts with a copy of the slots, and each run with one of the outputs.
    pub fn cost_of_a_try(&self) -> u64 {
        let copied = self.group.seats.len() * self.program.slots.len()
            + self.expected.values().map(Vec::len).sum::<usize>();
        1 + self.record.steps + copied as u64 / 8
    }

    pub fn max_steps_of_a_try(&self) -> u64 {
        4 * self.record.steps + 1000
    }

    /// The results that lead to `roots` through no result that is `right`, in the order in which they first ran.
    fn suspects(&self, roots: BTreeSet<usize>, right: &HashSet<usize>) -> Vec<usize> {
        let mut pending = Vec::from_iter(roots);
        let mut reached = HashSet::new();
        while let Some(op) = pending.pop() {
            if !right.contains(&op) && reached.insert(op) {
                pending.extend(self.record.sources.get(&op).into_iter().flatten());
            }
        }
        self.record.results.iter().copied().filter(|op| reached.contains(op)).collect()
    }

    /// Whether the targets become right, and no other word becomes wrong.
    fn is_mended_by(&self, op: usize, values: &ValuesByThread) -> bool {
        let Some(slot) = self.program.result_of(op) else { return false };
        let mut replacer = Replacer { op, slot, values, evaluations: HashMap::new() };

        let Ok(outputs) =
            machine::run(self.program, self.inputs, self.group, self.max_steps_of_a_try(), &mut replacer)
        else {
            return false;
        };
        self.targets.iter().all(|word| word_of(&outputs, word) == Some(word.expected))
            && wrong_words(self.expected, &outputs).iter().all(|word| self.wrong.contains(word))
    }
}

struct Replacer<'a> {
    op: usize,
    slot: Slot,
    values: &'a ValuesByThread,
    /// How often each thread has run the operation.
    evaluations: HashMap<u64, usize>,
}

impl Watcher for Replacer<'_> {
    fn after(&mut self, position: usize, thread: u64, slots: &mut [u64]) {
        if position != self.op {
            return;
        }
        let count = self.evaluations.entry(thread).or_default();
        if let Some(&value) = self.values.get(&thread).and_then(|values| values.get(*count)) {
            slots[self.slot] = value;
        }
        *count += 1;
    }
}
