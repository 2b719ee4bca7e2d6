//! Atomic operations whose order does not matter.

use hlsl::Scalar::{self, Int, Uint};
use hlsl::syntax::{BinaryOp, Block, Declarator, Expr, Item, StmtKind, Variable};
use hlsl::{Construct, Type};

use crate::Feature;
use crate::memory::barrier;
use crate::program::THREAD;
use crate::resources::Name;
use crate::state::{Generator, Home};

/// Each word that threads share meets only one of these, in one kind.
const COMMUTING: [&str; 6] = ["Add", "And", "Or", "Xor", "Min", "Max"];

/// An array with an element for each of [`COMMUTING`].
#[derive(Clone)]
pub(crate) struct Tally {
    name: String,
    kind: Scalar,
    is_shared: bool,
}

impl Tally {
    fn ty(&self) -> Type {
        self.kind.times(1).array(COMMUTING.len() as u32)
    }
}

/// A path to each `int` and `uint` that is no part of a vector.
fn words(whole: Expr, ty: &Type) -> Vec<(Expr, Scalar)> {
    match ty {
        &Type::Numeric(kind @ (Int | Uint), 1) => vec![(whole, kind)],
        Type::Array(element, length) => {
            (0..*length).flat_map(|at| words(whole.clone().index(Expr::uint(at)), element)).collect()
        }
        Type::Struct(definition) => {
            let fields = definition.fields().into_iter().filter(|field| field.bits.is_none());
            fields.flat_map(|field| words(whole.clone().member(&field.name), &field.ty)).collect()
        }
        _ => Vec::new(),
    }
}

impl Generator<'_, '_> {
    pub fn tally_declarations(&mut self) {
        let kind = self.entropy.pick([Uint, Int]);
        if !self.likes(Feature::Memory, "atomics", 45) || !self.settings.has(Construct::Atomic) {
            return;
        } else if !self.dialect.has_groups() || self.entropy.percent(50) {
            let name = self.structured_buffer("totals", &kind.times(1), COMMUTING.len() as u32, true);
            return self.memory.tallies.push(Tally { name, kind, is_shared: false });
        }
        let tally = Tally { name: self.fresh_name("tally"), kind, is_shared: true };
        self.items.push(Item::Shared(Declarator::new(tally.ty(), &tally.name)));
        let index = self.dispatch.index_in_group(Expr::name(THREAD));
        let first = |at| {
            Expr::name(&tally.name).index(Expr::int(at as i32)).assign(None, self.bare_literal(kind)).into()
        };
        let (condition, accept) =
            (index.binary(BinaryOp::Equal, Expr::uint(0)), (0..COMMUTING.len()).map(first).collect());
        self.memory
            .prologue
            .extend([StmtKind::If { condition, accept, reject: Vec::new() }.into(), barrier()]);
        self.memory.has_barriers = true;
        self.memory.tallies.push(tally);
    }

    /// Copies each `groupshared` tally to a local, once all threads are done with it.
    pub fn tally_results(&mut self) -> Block {
        let shared = self.memory.tallies.clone().into_iter().filter(|tally| tally.is_shared);
        shared
            .flat_map(|tally| [barrier(), self.declaration_of(&tally.ty(), Expr::name(&tally.name))])
            .collect()
    }

    pub fn atomic(&mut self) -> Option<Block> {
        if self.dialect.is_pixel() {
            return None;
        }
        let allowed = self.context.in_main || (self.memory.in_functions && !self.context.pure);
        let tally = self.entropy.choose(&self.memory.tallies).filter(|_| allowed)?;
        if self.entropy.percent(35)
            && let Some(block) = self.atomic_on_own_word()
        {
            return Some(block);
        }
        let at = self.entropy.range(0..=COMMUTING.len() as u32 - 1);
        let name = format!("Interlocked{}", COMMUTING[at as usize]);
        let call = if self.entropy.percent(35) && self.settings.has_byte_addresses() {
            let (kind, word) = self.entropy.pick([(Uint, at), (Int, at + COMMUTING.len() as u32)]);
            self.resources.global(Name::Counters).method(name, [Expr::uint(4 * word), self.scalar(kind, 2)])
        } else {
            Expr::call(name, [Expr::name(&tally.name).index(Expr::uint(at)), self.scalar(tally.kind, 2)])
        };
        Some(vec![call.into()])
    }

    /// No other thread takes part, so the old value and exchanges are defined too.
    fn atomic_on_own_word(&mut self) -> Option<Block> {
        let own = self.variables.iter().filter(|variable| matches!(variable.home, Home::Slot | Home::Shared));
        let places: Vec<_> = own
            .flat_map(|variable| {
                words(self.own_element(Expr::name(&variable.name), variable.home), &variable.ty)
            })
            .collect();
        let (place, kind) = self.entropy.choose(&places)?;
        let name = self
            .entropy
            .choose(&[&COMMUTING[..], &["Exchange", "CompareExchange", "CompareStore"]].concat())?;
        let mut arguments = vec![place];
        arguments.extend((0..1 + u32::from(name.starts_with("Compare"))).map(|_| self.scalar(kind, 1)));
        let mut block = Vec::new();
        if name != "CompareStore" {
            let old = self.fresh_name("v");
            block.push(
                Variable {
                    constant: false,
                    declarator: Declarator::new(kind.times(1), &old),
                    initializer: None,
                }
                .into(),
            );
            self.declare(&old, &kind.times(1), true);
            arguments.push(Expr::name(old));
        }
        block.push(Expr::call(format!("Interlocked{name}"), arguments).into());
        Some(block)
    }
}
