//! Runs the code again and again, each time with another operation in place of one instruction's.
//!
//! This finds a wrong instruction whose right value the source lacks, such as a step of an address or of a regrouped sum.

use std::cmp::Reverse;
use std::ops::Range;

use super::record::{Record, Recorder};
use super::repair::{Form, Repair, Search, first_difference, is_among, right_results};
use super::wrong_words;
use crate::alu::{self, Compute};
use crate::machine::{self, Watcher, apply};
use crate::program::{Op, Program, Slot};

/// All tries together take at most this many steps.
const BUDGET: u64 = 200_000_000;
/// Some other operation gives one of these by luck.
const COMMON_VALUES: [u32; 5] = [0, 1, 2, 3, u32::MAX];

const OPERATIONS: &[Compute] = &[
    alu::ADD,
    alu::SUBTRACT,
    alu::MULTIPLY,
    alu::AND,
    alu::OR,
    alu::XOR,
    alu::UNSIGNED_DIVIDE,
    alu::SIGNED_DIVIDE,
    alu::UNSIGNED_REMAINDER,
    alu::SIGNED_REMAINDER,
    alu::SHIFT_LEFT,
    alu::UNSIGNED_SHIFT_RIGHT,
    alu::SIGNED_SHIFT_RIGHT,
    alu::UNSIGNED_MIN,
    alu::UNSIGNED_MAX,
    alu::SIGNED_MIN,
    alu::SIGNED_MAX,
    alu::EQUAL,
    alu::NOT_EQUAL,
    alu::UNSIGNED_LESS,
    alu::UNSIGNED_LESS_EQUAL,
    alu::SIGNED_LESS,
    alu::SIGNED_LESS_EQUAL,
    alu::FLOAT_ADD,
    alu::FLOAT_SUBTRACT,
    alu::FLOAT_MULTIPLY,
    alu::FLOAT_DIVIDE,
    alu::FLOAT_LESS,
    alu::FLOAT_LESS_EQUAL,
];

impl Search<'_> {
    /// The one of `suspects` whose instruction makes all outputs right when it does something else with its two operands. If
    /// several do, it is the first of those that give the code the most values of the source.
    pub fn best_mutation(&self, suspects: &[usize], forms: &[Form]) -> Option<Repair> {
        let first = self.wrong.first()?.expected;
        if COMMON_VALUES.contains(&first) && self.wrong.iter().all(|word| word.expected == first) {
            return None;
        }
        let most_instructions = BUDGET / self.cost_of_a_try() / (2 * OPERATIONS.len() as u64);
        let mut instructions: Vec<Range<usize>> =
            suspects.iter().map(|&op| self.program.operations_beside(op)).collect();
        instructions.dedup();
        instructions.retain(|instruction| self.is_plain_operation(instruction));
        instructions.truncate(most_instructions as usize);

        let mut mended = Vec::new();
        for instruction in instructions {
            if let Some(record) = self.run_with_mending_operation(&instruction) {
                let time = self.record.results.iter().position(|op| instruction.contains(op));
                mended.push((Reverse(right_results(&record, forms).len()), time, instruction, record));
            }
        }
        let (_, _, mut instruction, record) =
            mended.into_iter().min_by_key(|&(right, time, ..)| (right, time))?;
        instruction.find_map(|op| {
            let right = record.values.get(&op)?;
            let (thread, value, right_value) = first_difference(self.record.values.get(&op)?, right)?;
            let series = forms
                .iter()
                .find(|form| form.vouches && is_among(right, &form.values))
                .map(|form| form.series);
            Some(Repair { op, thread, value, right_value, series })
        })
    }

    /// Whether each scalar of its result comes from one operation on two operands.
    fn is_plain_operation(&self, instruction: &Range<usize>) -> bool {
        let results = instruction.clone().filter(|&op| self.program.result_of(op).is_some()).count();
        instruction.clone().filter(|&op| binary_operands(&self.program.ops[op]).is_some()).count() == results
    }

    /// The record of a run in which all outputs are right, if some other operation gives one.
    fn run_with_mending_operation(&self, instruction: &Range<usize>) -> Option<Record> {
        for (&operation, is_swapped) in
            OPERATIONS.iter().flat_map(|operation| [(operation, false), (operation, true)])
        {
            let mut mutator =
                Mutator { program: self.program, instruction, operation, is_swapped, recorder: None };
            let run = |mutator: &mut Mutator<'_>| {
                machine::run(self.program, self.inputs, self.group, self.max_steps_of_a_try(), mutator)
            };
            if run(&mut mutator).is_ok_and(|outputs| wrong_words(self.expected, &outputs).is_empty()) {
                mutator.recorder = Some(Recorder::new(self.program, self.inputs));
                run(&mut mutator).ok()?;
                return mutator.recorder.map(Recorder::into_record);
            }
        }
        None
    }
}

/// An operation fills its unused operands with its own slot.
fn binary_operands(op: &Op) -> Option<[Slot; 2]> {
    match *op {
        Op::Compute(_, _, to, [left, right, third, _]) if right != to && third == to => Some([left, right]),
        _ => None,
    }
}

struct Mutator<'a> {
    program: &'a Program,
    instruction: &'a Range<usize>,
    operation: Compute,
    is_swapped: bool,
    recorder: Option<Recorder<'a>>,
}

impl Watcher for Mutator<'_> {
    fn after(&mut self, position: usize, thread: u64, slots: &mut [u64]) {
        if self.instruction.contains(&position)
            && let op @ &Op::Compute(_, widths, to, _) = &self.program.ops[position]
            && let Some([left, right]) = binary_operands(op)
        {
            let (left, right) = if self.is_swapped { (right, left) } else { (left, right) };
            slots[to] = apply(self.operation, widths, [slots[left], slots[right], 0, 0]);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.after(position, thread, slots);
        }
    }
}
