//! What an expression names: part of a variable, or cells in memory.

use smallvec::SmallVec;

use super::memory::Address;
use super::rigour::Rigour;
use super::tracked::{Doubt, resources_like};
use super::undefined::Undefined;
use super::value::{Value, Word, all_of};
use super::{Defined, Machine, Thread, located};
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::{Cell, Type};

/// In one thread.
pub(super) enum Place<'e> {
    Scalars(SmallVec<[u32; 8]>),
    Memory(Address, &'e [Cell], &'e Type),
    /// In a tracking run, a place whose index or address is not known.
    Somewhere(Box<Among>, &'e Type, Doubt),
}

/// What a store to a place that is not known may change.
#[derive(Clone)]
pub(super) enum Among {
    /// These scalars. If a thread is given, the store may also lie outside them.
    Scalars(SmallVec<[u32; 8]>, Option<Thread>),
    Resources(Vec<usize>),
}

impl Machine<'_> {
    pub(super) fn places<'e>(&mut self, expr: &'e Expr, active: &[Thread]) -> Result<Vec<Place<'e>>> {
        if let Some(trace) = self.trace.as_deref_mut() {
            trace.reach(expr.span);
        }
        match &expr.kind {
            &ExprKind::Variable(id) => {
                self.spend(active.len() * (expr.ty.size() / 64), expr.span)?;
                Ok(active
                    .iter()
                    .map(|&thread| Place::Scalars(self.variables.range(id, thread).collect()))
                    .collect())
            }
            ExprKind::Memory(cells) => {
                let (buffers, bytes) =
                    (self.exact(&expr.operands[0], active)?, self.exact(&expr.operands[1], active)?);
                let place = |((&thread, buffer), byte): ((&Thread, Value), Value)| {
                    if let Some(doubt) = buffer[0].doubt().or(byte[0].doubt()) {
                        return self.somewhere_in_memory(expr, buffer[0], doubt);
                    }
                    let (buffer, byte) = (buffer[0].integer() as usize, byte[0].integer() as u32);
                    Place::Memory(
                        Address { buffer, byte, thread: self.first_thread + thread as u64 },
                        cells,
                        &expr.ty,
                    )
                };
                Ok(active.iter().zip(buffers).zip(bytes).map(place).collect())
            }
            _ => {
                let wholes = self.places(&expr.operands[0], active)?;
                let indices = expr.operands.get(1).map(|index| self.exact(index, active)).transpose()?;
                let narrowed = |(position, whole): (usize, &Place<'_>)| {
                    let index = indices.as_ref().map(|indices| indices[position][0]);
                    match (whole, index.and_then(Word::doubt)) {
                        (Place::Scalars(whole), None) => part(expr, whole, index).map(Place::Scalars),
                        (Place::Scalars(whole), Some(doubt)) => {
                            let may_lie_outside =
                                index.is_some_and(Word::is_anything).then_some(active[position]);
                            Ok(Place::Somewhere(
                                Among::Scalars(whole.clone(), may_lie_outside).into(),
                                &expr.ty,
                                doubt,
                            ))
                        }
                        (Place::Somewhere(among, _, doubt), _) => {
                            Ok(Place::Somewhere(among.clone(), &expr.ty, *doubt))
                        }
                        (Place::Memory(..), _) => Err(Undefined::UnaddressedMemory),
                    }
                };
                located(all_of(wholes.iter().enumerate().map(narrowed)), expr.span)
            }
        }
    }

    fn somewhere_in_memory<'e>(&self, place: &'e Expr, buffer: Word, doubt: Doubt) -> Place<'e> {
        // Both Direct3D and Vulkan drop a store outside a texture.
        if doubt.why == Undefined::PositionOutsideTexture {
            let doubt = Doubt { why: Undefined::LoadOutsideTexture, ..doubt };
            return Place::Somewhere(Among::Resources(Vec::new()).into(), &place.ty, doubt);
        }
        let resources = if buffer.is_certain() {
            vec![buffer.integer() as usize]
        } else {
            resources_like(self.program, &place.operands[0])
        };
        Place::Somewhere(Among::Resources(resources).into(), &place.ty, doubt)
    }

    /// Whether a run goes on past an access to memory that failed for this reason.
    pub(super) fn survives(&self, why: Undefined) -> bool {
        self.rigour == Rigour::Tracking && why != Undefined::AliasedArgument
    }

    pub(super) fn read(&mut self, place: &Place<'_>) -> Defined<Value> {
        match *place {
            Place::Scalars(ref scalars) => {
                self.loans.read(scalars)?;
                self.variables.read(scalars)
            }
            Place::Memory(address, cells, ty) => {
                let is_lost_on_helper = self.pixels.is_helper(address.thread)
                    && self.program.resources[address.buffer].kind.class() == model::RegisterClass::Writable;
                self.pixels.helpers_read_writable |= is_lost_on_helper;
                let kinds = ty.scalars();
                let loaded = match self.rigour {
                    Rigour::Tracking if is_lost_on_helper => Err(Undefined::QuadAfterWritableRead),
                    _ => self.memory.load(address, cells, &kinds),
                };
                match loaded {
                    Err(why) if self.survives(why) => {
                        Ok(kinds.into_iter().map(|kind| Word::unknown(kind, why)).collect())
                    }
                    loaded => loaded,
                }
            }
            Place::Somewhere(_, ty, doubt) => {
                Ok(ty.scalars().into_iter().map(|kind| Word::unknown(kind, doubt)).collect())
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place<'_>, value: &[Word]) -> Defined<()> {
        match *place {
            Place::Scalars(ref scalars) => {
                self.loans.write(scalars)?;
                self.variables.write(scalars, value);
            }
            Place::Memory(address, ..) if self.pixels.is_helper(address.thread) => {}
            Place::Memory(address, cells, _) => {
                match self.memory.store(address, cells, value) {
                    Err(why) if self.survives(why) => self.store_anywhere(&[address.buffer], why.into()),
                    stored => stored?,
                }
                self.doubt_store_of(address);
            }
            Place::Somewhere(ref among, _, doubt) => match &**among {
                Among::Scalars(scalars, may_lie_outside) => {
                    self.variables.doubt(scalars, doubt);
                    may_lie_outside.iter().for_each(|&thread| self.lose(thread, doubt));
                }
                Among::Resources(resources) => self.store_anywhere(resources, doubt),
            },
        }
        Ok(())
    }

    /// The store of a pixel that may have been discarded may not have happened.
    pub(super) fn doubt_store_of(&mut self, address: Address) {
        if let Some(&doubt) = self.strays.unsure.get(&((address.thread - self.first_thread) as Thread)) {
            self.memory.spoil(address.buffer, doubt);
        }
    }

    /// Writes in no promised order. A scalar that gets two different values is left uninitialized.
    pub(super) fn write_all(&mut self, writes: &[(&Place<'_>, Value)]) -> Defined<()> {
        writes.iter().try_for_each(|(place, value)| self.write(place, value))?;
        let overlaps = |one: usize, other: usize| match (writes[one].0, writes[other].0) {
            (Place::Scalars(one), Place::Scalars(other)) => one.iter().any(|scalar| other.contains(scalar)),
            (Place::Memory(one, ..), Place::Memory(other, ..)) => one.buffer == other.buffer,
            _ => false,
        };
        for (at, (place, value)) in writes.iter().enumerate() {
            if !(at + 1..writes.len()).any(|later| overlaps(at, later)) {
                continue;
            }
            let is = |now: Word, word: Word| now.kind() == word.kind() && now.compare(word).is_eq();
            if let Place::Scalars(scalars) = place {
                for (&at, &word) in scalars.iter().zip(value) {
                    if !self.variables.read(&[at]).is_ok_and(|now| is(now[0], word)) {
                        self.variables.forget(&[at]);
                    }
                }
            } else if !self.read(place)?.iter().zip(value).all(|(&now, &word)| is(now, word)) {
                return Err(Undefined::ConflictingCopyOut);
            }
        }
        Ok(())
    }
}

/// The scalars of `whole` that a member, an index or a swizzle picks.
pub(super) fn part<T: Copy, Picked: FromIterator<T>>(
    expr: &Expr,
    whole: &[T],
    index: Option<Word>,
) -> Defined<Picked> {
    let size = expr.ty.size();
    let start = match (&expr.kind, &expr.operands[0].ty) {
        (ExprKind::Swizzle(picks), _) => return Ok(picks.iter().map(|&at| whole[usize::from(at)]).collect()),
        (&ExprKind::Member(member), Type::Struct(definition)) => {
            Some(definition.members[..member].iter().map(|member| member.ty.size()).sum())
        }
        _ => index.and_then(|index| usize::try_from(index.integer()).ok()).map(|index| index * size),
    };
    let picked = start.and_then(|start| whole.get(start..start + size)).ok_or(Undefined::IndexOutOfRange)?;
    Ok(picked.iter().copied().collect())
}
