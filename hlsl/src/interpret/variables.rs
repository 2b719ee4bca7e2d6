use super::rigour::Rigour;
use super::tracked::Doubt;
use super::undefined::Undefined;
use super::value::{Value, Word, value_of};
use super::{Defined, Thread};
use crate::ir::{Program, VariableId};

/// HLSL has no recursion, so each variable of each thread has one fixed place.
pub(super) struct Variables {
    /// Where each variable starts among a thread's scalars, and after them the total.
    starts: Vec<usize>,
    scalars: Vec<Option<Word>>,
    /// What each of a thread's scalars holds until it is written: nothing in a strict run, and otherwise an unknown value.
    unset: Vec<Option<Word>>,
    /// The variables that are `precise`.
    precise: Vec<bool>,
}

impl Variables {
    pub fn new(program: &Program, rigour: Rigour) -> Self {
        let mut starts = vec![0];
        let mut total = 0;
        for variable in &program.variables {
            total += variable.ty.size();
            starts.push(total);
        }
        let unset = match rigour {
            Rigour::Strict => vec![None; total],
            Rigour::Tracking => {
                let kinds = program.variables.iter().flat_map(|variable| variable.ty.scalars());
                kinds.map(|kind| Some(Word::unknown(kind, Undefined::UninitializedValue))).collect()
            }
        };
        let precise = program.variables.iter().map(|variable| variable.precise).collect();
        Self { starts, scalars: unset.repeat(program.group_size()), unset, precise }
    }

    pub fn range(&self, variable: VariableId, thread: Thread) -> std::ops::Range<u32> {
        let base = thread * self.starts[self.starts.len() - 1];
        (base + self.starts[variable]) as u32..(base + self.starts[variable + 1]) as u32
    }

    pub fn read(&self, place: &[u32]) -> Defined<Value> {
        value_of(place.iter().map(|&at| self.scalars[at as usize].ok_or(Undefined::UninitializedValue)))
    }

    pub fn read_whole(&self, variable: VariableId, thread: Thread) -> Defined<Value> {
        value_of(
            self.range(variable, thread)
                .map(|at| self.scalars[at as usize].ok_or(Undefined::UninitializedValue)),
        )
    }

    pub fn write(&mut self, place: &[u32], value: &[Word]) {
        place.iter().zip(value).for_each(|(&at, &word)| self.scalars[at as usize] = Some(word));
    }

    pub fn forget(&mut self, place: &[u32]) {
        place.iter().for_each(|&at| self.scalars[at as usize] = self.unset[at as usize % self.unset.len()]);
    }

    pub fn doubt(&mut self, place: &[u32], doubt: Doubt) {
        for &at in place {
            self.scalars[at as usize] = self.scalars[at as usize].map(|word| word.doubted(doubt));
        }
    }

    /// Gives a whole variable a value. What `value` lacks of it becomes uninitialized.
    pub fn set(&mut self, variable: VariableId, thread: Thread, value: Option<&Value>) {
        for (component, at) in self.range(variable, thread).enumerate() {
            self.scalars[at as usize] = match value.and_then(|value| value.get(component)) {
                Some(word) if self.precise[variable] => Some(word.settled()),
                Some(&word) => Some(word),
                None => self.unset[self.starts[variable] + component],
            };
        }
    }
}
