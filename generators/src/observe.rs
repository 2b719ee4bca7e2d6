//! Makes values reach the outputs, so that no computation is dead.

use hlsl::Scalar::{Float, Int, Uint};
use hlsl::Type;
use hlsl::syntax::{BinaryOp, Block, Expr, Stmt};

use crate::access::leaves;
use crate::expression::Want;
use crate::program::THREAD;
use crate::resources::Name;
use crate::state::{Generator, Home, Variable};

/// A static that blocks fold their variables into.
pub(crate) const CHECKSUM: &str = "checksum";

impl Generator<'_, '_> {
    /// A scalar, a vector or an enum, as one `uint` for each component.
    fn words_of(&mut self, value: Expr, ty: &Type) -> Expr {
        let Some((kind, width)) = ty.numeric() else { return value.cast(Type::UINT) };
        let words = Want::new(Uint, width, 0);
        match kind {
            Int => self.bits_of(value, kind, Uint),
            _ if kind.is_float() => {
                let float = self.converted(value, kind, words.of(Float));
                self.bits_of(float, Float, Uint)
            }
            _ if kind.bits() == 64 => {
                let high = value.clone().binary(BinaryOp::ShiftRight, Expr::int(32)).cast(words.ty());
                value.cast(words.ty()).binary(BinaryOp::Add, high.binary(BinaryOp::Multiply, Expr::uint(3)))
            }
            _ => self.converted(value, kind, words),
        }
    }

    fn leaves_of(&mut self, variable: &Variable) -> Vec<(Expr, Type)> {
        leaves(self.root(variable, 0), &variable.ty)
    }

    /// Folds a part of the newest variable into the checksum or, in a pure function, into a local.
    pub fn checksum_update(&mut self) -> Option<Stmt> {
        let newest = self.variables.last()?.clone();
        let leaves = self.leaves_of(&newest);
        let word = match self.entropy.choose(&leaves)? {
            (leaf, Type::Numeric(kind, width @ 2..)) => {
                let component = self.narrowed(leaf, width, 1);
                self.words_of(component, &kind.times(1))
            }
            (leaf, ty) => self.words_of(leaf, &ty),
        };
        let is_sink = |variable: &&Variable| self.can_write(variable) && variable.ty == Type::UINT;
        let sink = Expr::name(if self.context.pure {
            self.variables.iter().find(is_sink)?.name.as_str()
        } else {
            CHECKSUM
        });
        let mixed = sink.clone().binary(BinaryOp::Multiply, Expr::uint(self.entropy.range(1..=15) * 2 + 1));
        Some(sink.assign(None, mixed.binary(BinaryOp::Add, word)).into())
    }

    /// Stores a scalar, a vector or an enum in unused words of the thread's output. `None` once that is full.
    pub fn store(&mut self, value: Expr, ty: &Type) -> Option<Stmt> {
        let words = self.words_of(value, ty);
        self.store_words(Name::Output, words, ty.size() as u8)
    }

    /// The statics, and then the newest: they depend on the most.
    pub fn final_stores(&mut self) -> Block {
        let with_home = |homes: &[Home]| {
            self.variables
                .iter()
                .filter(|variable| homes.contains(&variable.home))
                .cloned()
                .collect::<Vec<_>>()
        };
        let (lasting, locals) = (with_home(&[Home::Static, Home::Shared]), with_home(&[Home::Local]));
        let mut block = Vec::new();
        for variable in lasting.iter().chain(locals.iter().rev()).filter(|variable| variable.name != THREAD) {
            // A large variable would crowd out the others.
            let mut leaves = self.leaves_of(variable);
            for _ in 0..leaves.len().min(3) {
                let (leaf, ty) = leaves.remove(self.entropy.range(0..=leaves.len() as u32 - 1) as usize);
                block.extend(self.store(leaf, &ty));
            }
        }
        block
    }
}
