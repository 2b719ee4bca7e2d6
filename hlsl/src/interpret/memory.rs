//! Buffers and `groupshared` variables, and who has used which of their words.

use std::collections::BTreeMap;

use foldhash::HashMap;
use model::{Content, Inputs, Outputs};

use super::Defined;
use super::arithmetic::{binary, max, min, wrapping};
use super::latitude::Latitude;
use super::rigour::Rigour;
use super::run::Slack;
use super::trace::UsedWord;
use super::undefined::Undefined;
use super::value::{Value, Word, value_of};
use crate::error::{ErrorKind, Result};
use crate::ir::{AtomicOp, Home, Program, ResourceId};
use crate::syntax::{BinaryOp, Span};
use crate::{Cell, Scalar};

/// One thread's way to a value in a buffer.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub buffer: ResourceId,
    pub byte: u32,
    /// Numbered through the whole dispatch.
    pub thread: u64,
}

/// Threads may share a word if all only read it, or all combine it in one way.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Combine(AtomicOp, Scalar),
    Write,
}

#[derive(Clone, Copy)]
struct Users {
    first: u64,
    several: bool,
    access: Access,
}

/// A word that the program has used.
#[derive(Clone, Copy)]
struct Slot {
    bits: u32,
    /// The bits that are uninitialized or inexact.
    open: u32,
    users: Option<Users>,
    /// The type that it was last read or written as, and whether it is the upper word of that scalar.
    usage: (Scalar, bool),
}

pub(super) struct Memory<'a> {
    program: &'a Program,
    rigour: Rigour,
    latitude: Option<&'a Latitude>,
    /// By the program's resource. `None` where the inputs have nothing in its register.
    bound: Vec<Option<&'a model::Resource>>,
    slots: HashMap<(ResourceId, usize), Slot>,
    /// By first bit. A compiler may hand a stored float on to a load, with its terms.
    floats: HashMap<(ResourceId, usize), Word>,
    /// The words that are `out` or `inout` arguments of the calls under way, outermost first.
    lent: Vec<(ResourceId, usize)>,
}

/// For each word that `width` bits from `first` touch: its position, their mask, and how far they are shifted in it.
fn words(first: usize, width: u32) -> impl Iterator<Item = (usize, u32, u32)> {
    let mask = (u128::MAX >> (128 - width)) << (first % 32);
    (0..3)
        .map(move |at| (first / 32 + at as usize, (mask >> (32 * at)) as u32, 32 * at))
        .filter(|&(_, mask, _)| mask != 0)
}

impl Address {
    fn first_bit(self, cell: Cell, kind: Scalar) -> Defined<usize> {
        match self.byte.is_multiple_of(kind.bits() / 8) {
            true => Ok(self.byte.wrapping_add(cell.offset / 8) as usize * 8 + cell.offset as usize % 8),
            false => Err(Undefined::MisalignedAddress),
        }
    }
}

impl<'a> Memory<'a> {
    pub fn bind(
        program: &'a Program,
        inputs: &'a Inputs,
        rigour: Rigour,
        latitude: Option<&'a Latitude>,
    ) -> Result<Self> {
        let bound = program.resources.iter().map(|declared| {
            match declared.register().and_then(|register| inputs.at(register)) {
                Some(given) if !declared.accepts(&given.content) => {
                    let message = format!("the input `{}` as the resource `{}`", given.name, declared.name);
                    Err(ErrorKind::Unsupported.at(Span::default(), message))
                }
                given => Ok(given),
            }
        });
        Ok(Self {
            program,
            rigour,
            latitude,
            bound: bound.collect::<Result<_>>()?,
            slots: HashMap::default(),
            floats: HashMap::default(),
            lent: Vec::new(),
        })
    }

    pub fn content(&self, resource: &Value) -> Option<&'a Content> {
        self.bound[resource[0].integer() as usize].map(|resource| &resource.content)
    }

    /// For each word of a bound buffer that one thread alone wrote: the buffer, the word and the thread.
    pub fn writers(&self) -> Vec<(String, usize, u64)> {
        let writer = |(&(id, word), slot): (&(ResourceId, usize), &Slot)| {
            let users = slot.users.filter(|users| users.access != Access::Read && !users.several)?;
            Some((self.bound[id]?.name.clone(), word, users.first))
        };
        self.slots.iter().filter_map(writer).collect()
    }

    /// Orders the group's uses of `groupshared` memory. Buffers stay open to other groups.
    /// Each word of a bound buffer that was read or written.
    pub fn used_words(&self) -> Vec<UsedWord> {
        let used = |(&(id, word), slot): (&(ResourceId, usize), &Slot)| {
            let (kind, is_upper) = slot.usage;
            Some(UsedWord { buffer: self.bound[id]?.name.clone(), word, kind, is_upper })
        };
        self.slots.iter().filter_map(used).collect()
    }

    pub fn barrier(&mut self) {
        let is_shared = |id: ResourceId| self.program.resources[id].register().is_none();
        self.slots.iter_mut().filter(|((id, _), _)| is_shared(*id)).for_each(|(_, slot)| slot.users = None);
    }

    pub fn start_group(&mut self) {
        let is_bound = |id: ResourceId| self.program.resources[id].register().is_some();
        self.slots.retain(|&(id, _), _| is_bound(id));
        self.floats.retain(|&(id, _), _| is_bound(id));
    }

    /// A compiler may pass these cells by address, so no thread may use them until the call returns.
    pub fn lend(&mut self, address: Address, cells: &[Cell]) {
        for cell in cells {
            let first = address.byte as usize * 8 + cell.offset as usize;
            self.lent.extend(words(first, cell.width).map(|(position, ..)| (address.buffer, position)));
        }
    }

    pub fn lent_words(&self) -> usize {
        self.lent.len()
    }

    pub fn end_loans_after(&mut self, lent_words: usize) {
        self.lent.truncate(lent_words);
    }

    fn slot(
        &mut self,
        Address { buffer, thread, .. }: Address,
        position: usize,
        access: Access,
        usage: (Scalar, bool),
    ) -> Defined<&mut Slot> {
        if self.lent.contains(&(buffer, position)) {
            return Err(Undefined::AliasedArgument);
        }
        let (first, open) =
            match (self.program.resources[buffer].home, self.bound[buffer].map(|given| &given.content)) {
                (Home::Shared { bytes }, _) => {
                    ((position < bytes.div_ceil(4) as usize).then_some(&0), u32::MAX)
                }
                (_, Some(given)) if let Some(words) = given.words() => (words.get(position), 0),
                _ => return Err(Undefined::UnboundResource),
            };
        let bits = *first.ok_or(Undefined::OutsideBuffer)?;
        let slot = self.slots.entry((buffer, position)).or_insert(Slot { bits, open, users: None, usage });
        slot.usage = usage;
        let users = slot.users.get_or_insert(Users { first: thread, several: false, access });
        users.several |= users.first != thread;
        users.access = if users.access == access { access } else { Access::Write };
        if users.several && users.access == Access::Write {
            self.rigour.left_open(Undefined::Race, self.latitude)?;
        }
        Ok(slot)
    }

    fn read(&mut self, address: Address, cell: Cell, kind: Scalar, access: Access) -> Defined<Word> {
        let (first, mut bits, mut open) = (address.first_bit(cell, kind)?, 0, false);
        for (position, mask, shift) in words(first, cell.width) {
            let slot = self.slot(address, position, access, (kind, shift > 0))?;
            bits |= u128::from(slot.bits & mask) << shift;
            open |= slot.open & mask != 0;
        }
        let bits = (bits >> (first % 32)) as u64;
        match self.floats.get(&(address.buffer, first)) {
            Some(&stored) if stored.kind() == kind && cell.width == kind.bits() => Ok(stored),
            _ if open => Err(Undefined::UnknownMemory),
            _ if cell.width < kind.bits() => Ok(Word::truncated(kind, bits.into(), cell.width)),
            _ => {
                if kind == Scalar::Bool && bits > 1 {
                    // A compiler may copy it as a word.
                    self.rigour.left_open(Undefined::BoolBits, self.latitude)?;
                }
                self.rigour.decode(kind, bits)
            }
        }
    }

    fn write(&mut self, address: Address, cell: Cell, word: Word, access: Access) -> Defined<()> {
        let first = address.first_bit(cell, word.kind())?;
        let (bits, open) = match word {
            Word::Loose { error: f64::INFINITY, .. } => return Err(Undefined::InexactOperand),
            Word::Loose { value, .. } => ((value as f32).to_bits().into(), u64::MAX),
            Word::Float(value) => (value.bits(), u64::from(value.is_computed_zero()) << (cell.width - 1)),
            Word::Integer(_, bits) | Word::Rounded(_, bits) => (bits, 0),
        };
        for (position, mask, shift) in words(first, cell.width) {
            let merged =
                |old: u32, new: u64| old & !mask | (u128::from(new) << (first % 32) >> shift) as u32 & mask;
            let slot = self.slot(address, position, access, (word.kind(), shift > 0))?;
            (slot.bits, slot.open) = (merged(slot.bits, bits), merged(slot.open, open));
        }
        for start in (first.saturating_sub(48) / 16 * 16..first + cell.width as usize).step_by(16) {
            let key = (address.buffer, start);
            if self.floats.get(&key).is_some_and(|old| start + old.kind().bits() as usize > first) {
                self.floats.remove(&key);
            }
        }
        if !matches!(word, Word::Integer(..) | Word::Rounded(..)) {
            self.floats.insert((address.buffer, first), word);
        }
        Ok(())
    }

    pub fn load(&mut self, address: Address, cells: &[Cell], kinds: &[Scalar]) -> Defined<Value> {
        value_of(cells.iter().zip(kinds).map(|(&cell, &kind)| self.read(address, cell, kind, Access::Read)))
    }

    pub fn store(&mut self, address: Address, cells: &[Cell], value: &[Word]) -> Defined<()> {
        cells.iter().zip(value).try_for_each(|(&cell, &word)| self.write(address, cell, word, Access::Write))
    }

    /// Gives the old value. Where that is used, or the order matters, no other thread may take part.
    pub fn atomic(
        &mut self,
        address: Address,
        cell: Cell,
        op: AtomicOp,
        operands: &[Word],
        fetches: bool,
    ) -> Defined<Word> {
        let (kind, value) = (operands[0].kind(), operands[operands.len() - 1]);
        let ordered = fetches || matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
        let access = if ordered { Access::Write } else { Access::Combine(op, kind) };
        let old = self.read(address, cell, kind, access)?;
        let new = match op {
            _ if old.is_loose() => return Err(Undefined::InexactOperand),
            AtomicOp::Add => wrapping(BinaryOp::Add, old, value)?,
            AtomicOp::And => binary(BinaryOp::And, old, value)?,
            AtomicOp::Or => binary(BinaryOp::Or, old, value)?,
            AtomicOp::Xor => binary(BinaryOp::Xor, old, value)?,
            AtomicOp::Min => min(old, value),
            AtomicOp::Max => max(old, value),
            AtomicOp::CompareExchange if old.compare(operands[0]).is_ne() => old,
            AtomicOp::Exchange | AtomicOp::CompareExchange => value,
        };
        self.write(address, cell, new, access).map(|()| old)
    }

    pub fn into_outputs(self, inputs: &Inputs) -> (Outputs, BTreeMap<(String, usize), Slack>) {
        let (mut outputs, mut slack) = (inputs.untouched_outputs(), BTreeMap::new());
        for (&(id, position), slot) in &self.slots {
            let Some((resource, words)) =
                self.bound[id].and_then(|given| Some((given, outputs.get_mut(&given.name)?)))
            else {
                continue;
            };
            words[position] = slot.bits;
            let allowed = match self.floats.get(&(id, 32 * position)) {
                Some(&Word::Loose { value, error, .. }) => Slack::Near { value, error },
                _ if slot.open != 0 => Slack::Bits(slot.open),
                _ => continue,
            };
            slack.insert((resource.name.clone(), position), allowed);
        }
        (outputs, slack)
    }
}
