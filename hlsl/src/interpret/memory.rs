//! Buffers and `groupshared` variables, and who has used which of their words.

use foldhash::HashMap;
use model::{Content, Inputs};

use super::Defined;
use super::rigour::Rigour;
use super::run::{Answer, Slack};
use super::trace::UsedWord;
use super::tracked::races::{Change, Harms, Period};
use super::tracked::{Doubt, Order, Unknown, operator};
use super::undefined::Undefined;
use super::value::{Value, Word, value_of};
use crate::error::{ErrorKind, Result};
use crate::ir::{AtomicOp, Fence, Home, Program, ResourceId, ResourceKind};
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

/// In a strict run, threads may share a word if all only read it, or all combine it in one way.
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

/// What a tracking run has found to be unknown. Its threads take turns in one order of many, so an earlier read may have
/// missed that, and the run must start again with these known from the start.
#[derive(Clone, Default)]
pub(super) struct Doubts {
    /// The resources of which any word may have been written.
    spoiled: HashMap<ResourceId, Doubt>,
    races: Harms,
}

impl Doubts {
    pub fn count(&self) -> usize {
        self.spoiled.len() + self.races.amount()
    }
}

/// A word that the program has used.
#[derive(Clone, Copy)]
struct Slot {
    bits: u32,
    /// The bits that are uninitialized or inexact.
    open: u32,
    users: Option<Users>,
    is_written: bool,
    /// The type that it was last read or written as, and whether it is the upper word of that scalar.
    usage: (Scalar, bool),
}

pub(super) struct Memory<'a> {
    program: &'a Program,
    rigour: Rigour,
    pub doubts: Doubts,
    /// Whether the run has read anything that it could also write.
    pub has_read_writable: bool,
    /// By the program's resource. `None` where the inputs have nothing in its register.
    bound: Vec<Option<&'a model::Resource>>,
    slots: HashMap<(ResourceId, usize), Slot>,
    /// By first bit. A compiler may hand a stored float on to a load, with its terms.
    floats: HashMap<(ResourceId, usize), Word>,
    /// The words that are `out` or `inout` arguments of the calls under way, outermost first.
    lent: Vec<(ResourceId, usize)>,
    /// In a tracking run, those of `groupshared` memory and of all other.
    shared_uses: Period,
    buffer_uses: Period,
    /// A barrier does not hold back the threads of another group.
    has_one_group: bool,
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
    pub fn bind(program: &'a Program, inputs: &'a Inputs, rigour: Rigour, doubts: Doubts) -> Result<Self> {
        let mut bound = Vec::new();
        for declared in &program.resources {
            let register = declared.register();
            bound.push(match register.and_then(|register| inputs.at(register)) {
                Some(given) if !declared.accepts(&given.content) => {
                    let message = format!("the input `{}` as the resource `{}`", given.name, declared.name);
                    return Err(ErrorKind::Unsupported.at(Span::default(), message));
                }
                Some(given) => Some(given),
                None => {
                    let entry = register.and_then(|register| inputs.at(register.in_plain_heap()?));
                    entry.filter(|entry| declared.accepts(&entry.content))
                }
            });
        }
        // A counter goes with its buffer, by that one's name among the inputs.
        for (buffer, declared) in program.resources.iter().enumerate() {
            if let Some(counter) = declared.counter {
                let name = bound[buffer].map(|given| model::Resource::counter_name(&given.name));
                bound[counter] = inputs.resources.iter().find(|given| Some(&given.name) == name.as_ref());
            }
        }
        Ok(Self {
            program,
            rigour,
            doubts,
            has_read_writable: false,
            bound,
            slots: HashMap::default(),
            floats: HashMap::default(),
            lent: Vec::new(),
            shared_uses: Period::default(),
            buffer_uses: Period::default(),
            has_one_group: inputs.groups == [1; 3] && program.signature.is_none(),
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

    /// Each word of a bound buffer that was read or written.
    pub fn used_words(&self) -> Vec<UsedWord> {
        let used = |(&(id, word), slot): (&(ResourceId, usize), &Slot)| {
            let (kind, is_upper) = slot.usage;
            Some(UsedWord { buffer: self.bound[id]?.name.clone(), word, kind, is_upper })
        };
        self.slots.iter().filter_map(used).collect()
    }

    /// Notes that any word of `resource` may hold anything.
    pub fn spoil(&mut self, resource: ResourceId, doubt: Doubt) {
        self.doubts.spoiled.entry(resource).or_insert(doubt);
    }

    /// A strict run does not count on a barrier to order the uses of buffers.
    pub fn barrier(&mut self, fence: Fence) {
        if fence != Fence::Shared && self.has_one_group {
            self.buffer_uses.end();
        }
        if fence != Fence::Buffers {
            self.shared_uses.end();
            let is_shared = |id: ResourceId| self.program.resources[id].register().is_none();
            self.slots
                .iter_mut()
                .filter(|((id, _), _)| is_shared(*id))
                .for_each(|(_, slot)| slot.users = None);
        }
    }

    pub fn start_group(&mut self) {
        self.shared_uses.end();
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
        let fresh = Slot { bits, open, users: None, is_written: false, usage };
        let slot = self.slots.entry((buffer, position)).or_insert(fresh);
        slot.usage = usage;
        let users = slot.users.get_or_insert(Users { first: thread, several: false, access });
        users.several |= users.first != thread;
        users.access = if users.access == access { access } else { Access::Write };
        if users.several && users.access == Access::Write && self.rigour == Rigour::Strict {
            return Err(Undefined::Race);
        }
        Ok(slot)
    }

    /// Notes in a tracking run that `width` bits from `first` are read, or changed as `change` says for the new content of a
    /// unit. Gives whether a race leaves that read, or the content after that change, unknown.
    fn is_in_race(
        &mut self,
        address: Address,
        first: usize,
        width: u32,
        change: Option<&dyn Fn(usize, u32) -> Change>,
    ) -> bool {
        let resource = &self.program.resources[address.buffer];
        if resource.kind.class() != model::RegisterClass::Writable {
            return false;
        }
        let uses = if resource.register().is_none() { &mut self.shared_uses } else { &mut self.buffer_uses };
        let (size, harms, mut is_lost) =
            (if self.program.stores_halves { 16 } else { 32 }, &mut self.doubts.races, false);
        for start in (first / size * size..first + width as usize).step_by(size) {
            let (unit, mask) = ((address.buffer, start), u32::MAX >> (32 - size));
            let given =
                self.bound[address.buffer].and_then(|given| given.content.words()?.get(start / 32).copied());
            let content = match self.slots.get(&(address.buffer, start / 32)) {
                Some(slot) => (slot.open >> (start % 32) & mask == 0).then_some(slot.bits),
                None => given,
            };
            let content = content.map(|bits| bits >> (start % 32) & mask);
            // A store to a part of a unit reads the rest, and writes that back.
            let is_partial = start < first || start + size > first + width as usize;
            if change.is_none() || is_partial {
                self.has_read_writable = true;
                is_lost |= uses.read(harms, unit, content, address.thread) && change.is_none();
            }
            if let Some(change) = change {
                let change = if is_partial { Change::Other } else { change(start - first, mask) };
                is_lost |= uses.change(harms, unit, content, address.thread, change);
            }
        }
        is_lost
    }

    /// What a cell of `groupshared` memory holds once the group has ended.
    pub fn last_content(&self, buffer: ResourceId, cell: Cell, kind: Scalar) -> Word {
        let (first, mut bits, mut open) = (cell.offset as usize, 0, false);
        for (position, mask, shift) in words(first, cell.width) {
            let slot = self.slots.get(&(buffer, position));
            bits |= u128::from(slot.map_or(0, |slot| slot.bits & mask)) << shift;
            open |= slot.is_none_or(|slot| slot.open & mask != 0);
        }
        let word = tracked_word(
            kind,
            cell,
            (bits >> (first % 32)) as u64,
            self.floats.get(&(buffer, first)).copied(),
            open,
        );
        self.doubts.spoiled.get(&buffer).map_or(word, |&doubt| word.doubted(doubt))
    }

    fn read(&mut self, address: Address, cell: Cell, kind: Scalar, access: Access) -> Defined<Word> {
        if cell.width > kind.bits() {
            let wide = self.read(address, cell, kind.widened(), access)?;
            return self.rigour.convert(wide, kind);
        }
        let (first, mut bits, mut open) = (address.first_bit(cell, kind)?, 0, false);
        for (position, mask, shift) in words(first, cell.width) {
            let slot = self.slot(address, position, access, (kind, shift > 0))?;
            bits |= u128::from(slot.bits & mask) << shift;
            open |= slot.open & mask != 0;
        }
        let bits = (bits >> (first % 32)) as u64;
        let stored = self.floats.get(&(address.buffer, first)).copied();
        if self.rigour == Rigour::Tracking {
            self.has_read_writable |=
                self.program.resources[address.buffer].kind.class() == model::RegisterClass::Writable;
            let is_raced = access == Access::Read && self.is_in_race(address, first, cell.width, None);
            let doubt = self
                .doubts
                .spoiled
                .get(&address.buffer)
                .copied()
                .or(is_raced.then_some(Undefined::Race.into()));
            let word = tracked_word(kind, cell, bits, stored, open);
            return Ok(doubt.map_or(word, |doubt| word.doubted(doubt)));
        }
        match stored {
            Some(stored) if stored.kind() == kind && cell.width == kind.bits() => Ok(stored),
            _ if open => Err(Undefined::UnknownMemory),
            _ if cell.width < kind.bits() => Ok(Word::truncated(kind, bits.into(), cell.width)),
            // A compiler may copy it as a word.
            _ if kind == Scalar::Bool && bits > 1 => Err(Undefined::BoolBits),
            _ => self.rigour.decode(kind, bits),
        }
    }

    fn write(
        &mut self,
        address: Address,
        cell: Cell,
        mut word: Word,
        access: Access,
        atomic: Option<Change>,
    ) -> Defined<()> {
        if cell.width > word.kind().bits() {
            word = self.rigour.convert(word, word.kind().widened())?;
        }
        let first = address.first_bit(cell, word.kind())?;
        let mut open = match word {
            Word::Loose { error: f64::INFINITY, .. } => return Err(Undefined::InexactOperand),
            Word::Float(value) => u64::from(value.is_computed_zero()) << (cell.width - 1),
            _ if Slack::of_float(word, first).is_some() => Unknown::ANYTHING,
            _ => word.open_bits(),
        };
        if self.rigour == Rigour::Tracking {
            let change = |shift: usize, mask: u32| match atomic {
                Some(change) => change,
                None if (open >> shift) as u32 & mask == 0 => {
                    Change::Store((word.nominal_bits() >> shift) as u32 & mask)
                }
                None => Change::Other,
            };
            if self.is_in_race(address, first, cell.width, Some(&change)) {
                (word, open) = (word.doubted(Undefined::Race), Unknown::ANYTHING);
            }
        }
        for (position, mask, shift) in words(first, cell.width) {
            let merged =
                |old: u32, new: u64| old & !mask | (u128::from(new) << (first % 32) >> shift) as u32 & mask;
            let slot = self.slot(address, position, access, (word.kind(), shift > 0))?;
            (slot.bits, slot.open) = (merged(slot.bits, word.nominal_bits()), merged(slot.open, open));
            slot.is_written = true;
        }
        for start in (first.saturating_sub(48) / 16 * 16..first + cell.width as usize).step_by(16) {
            let key = (address.buffer, start);
            if self.floats.get(&key).is_some_and(|old| start + old.kind().bits() as usize > first) {
                self.floats.remove(&key);
            }
        }
        if !matches!(word, Word::Integer(..)) && cell.width == word.kind().bits() {
            self.floats.insert((address.buffer, first), word);
        }
        Ok(())
    }

    pub fn load(&mut self, address: Address, cells: &[Cell], kinds: &[Scalar]) -> Defined<Value> {
        value_of(cells.iter().zip(kinds).map(|(&cell, &kind)| self.read(address, cell, kind, Access::Read)))
    }

    pub fn store(&mut self, address: Address, cells: &[Cell], value: &[Word]) -> Defined<()> {
        cells
            .iter()
            .zip(value)
            .try_for_each(|(&cell, &word)| self.write(address, cell, word, Access::Write, None))
    }

    /// Gives the old value. Where that is used, or the order matters, no other thread may take part in a strict run.
    pub fn atomic(
        &mut self,
        address: Address,
        cell: Cell,
        op: AtomicOp,
        operands: &[Word],
        fetches: bool,
    ) -> Defined<Word> {
        let (kind, value) = (operands[0].kind(), operands[operands.len() - 1]);
        let rigour = self.rigour;
        let ordered = matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange)
            || (fetches && rigour == Rigour::Strict);
        let access = if ordered { Access::Write } else { Access::Combine(op, kind) };
        let old = self.read(address, cell, kind, access)?;
        let new = match op {
            _ if old.is_loose() => return Err(Undefined::InexactOperand),
            AtomicOp::Add => rigour.combine(BinaryOp::Add, old, value)?,
            AtomicOp::And => rigour.binary(BinaryOp::And, old, value)?,
            AtomicOp::Or => rigour.binary(BinaryOp::Or, old, value)?,
            AtomicOp::Xor => rigour.binary(BinaryOp::Xor, old, value)?,
            AtomicOp::Min => rigour.min(old, value),
            AtomicOp::Max => rigour.max(old, value),
            AtomicOp::CompareExchange if let Some(doubt) = old.doubt().or(operands[0].doubt()) => {
                old.doubted(doubt)
            }
            AtomicOp::CompareExchange if old.compare(operands[0]).is_ne() => old,
            AtomicOp::Exchange | AtomicOp::CompareExchange => value,
        };
        let change = match op {
            _ if !ordered => Change::Combine(op, kind),
            _ if !operands.iter().all(|operand| operand.is_certain()) => Change::Other,
            AtomicOp::CompareExchange => Change::Swap(Some(operands[0].nominal_bits()), value.nominal_bits()),
            _ => Change::Swap(None, value.nominal_bits()),
        };
        let first = address.first_bit(cell, kind)?;
        let is_contended =
            rigour == Rigour::Tracking && fetches && self.is_in_race(address, first, cell.width, None);
        self.write(address, cell, new, access, Some(change))?;
        Ok(if is_contended { old.doubted(Undefined::OrderOfAtomics) } else { old })
    }

    /// The slack of a word that was written, and why it has any.
    fn slack_of(&self, id: ResourceId, position: usize, mut open: u32) -> (Vec<Slack>, Option<Doubt>) {
        if let Some(&doubt) = self.doubts.spoiled.get(&id) {
            return (vec![Slack::All], Some(doubt));
        }
        let (mut slack, mut doubt) = (Vec::new(), None);
        // A `double` may start in the word before, and a `half` in the middle of this one.
        for start in
            ((32 * position).saturating_sub(32)..32 * position + 32).step_by(16).filter(|_| open != 0)
        {
            let Some(&stored) = self.floats.get(&(id, start)) else { continue };
            let Some((_, mask, _)) = words(start, stored.kind().bits()).find(|word| word.0 == position)
            else {
                continue;
            };
            match Slack::of_float(stored, start) {
                Some(range) => slack.push((range, mask)),
                None => doubt = doubt.or(stored.doubt()),
            }
        }
        slack.iter().for_each(|(_, mask)| open &= !mask);
        let bits = (open != 0).then_some(Slack::Bits { word: position, open });
        (slack.into_iter().map(|(range, _)| range).chain(bits).collect(), doubt)
    }

    pub fn answer(&self, inputs: &Inputs) -> Answer {
        let mut answer = Answer::new(inputs.untouched_outputs());
        let mut written: Vec<_> = self.slots.iter().filter(|(_, slot)| slot.is_written).collect();
        written.sort_unstable_by_key(|&(&key, _)| key);
        for (&(id, position), slot) in written {
            let Some(given) = self.bound[id] else { continue };
            let (slack, doubt) = self.slack_of(id, position, slot.open);
            answer.wrote(&given.name, position, slot.bits, &slack, doubt);
            // A store leaves open the channels that the shader's type for the texture lacks.
            if let (&ResourceKind::Texels { width, .. }, Content::RwTexture(texture)) =
                (&self.program.resources[id].kind, &given.content)
            {
                let texel = position - position % (texture.channels as usize).max(1);
                for word in texel + usize::from(width)..texel + texture.channels as usize {
                    answer.allow(&given.name, Slack::Bits { word, open: u32::MAX });
                }
            }
        }
        for (id, given) in self.bound.iter().enumerate() {
            if let Some((given, &doubt)) = given.zip(self.doubts.spoiled.get(&id)) {
                answer.allow(&given.name, Slack::All);
                answer.doubt = answer.doubt.or(Some(doubt));
            }
        }
        answer
    }
}

/// What a tracking run reads from a cell with these `bits`, of which some may be `open`. `stored` starts at the same bit.
fn tracked_word(kind: Scalar, cell: Cell, bits: u64, stored: Option<Word>, open: bool) -> Word {
    let plain = if cell.width < kind.bits() {
        Word::truncated(kind, bits.into(), cell.width)
    } else {
        operator::decode(kind, bits)
    };
    match stored.filter(|stored| stored.kind().bits() == cell.width && cell.width == kind.bits()) {
        // `precise` does not reach back through memory.
        Some(stored) if (stored.kind() == Scalar::Bool) == (kind == Scalar::Bool) => {
            operator::reinterpret(stored, kind).with_order(Order::Any)
        }
        _ if open => plain.doubted(Undefined::UnknownMemory),
        // A compiler may copy it as a word.
        _ if kind == Scalar::Bool && bits > 1 => plain.doubted(Undefined::BoolBits),
        _ => plain,
    }
}
