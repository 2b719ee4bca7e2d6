//! The two ways to compute.

use super::Defined;
use super::arithmetic;
use super::tracked::{Bounded, operator};
use super::value::{Value, Word, value_of};
use crate::Scalar;
use crate::syntax::BinaryOp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rigour {
    /// Stops at anything that has more than one right answer. It is fast, and it shows that a program is well defined.
    Strict,
    /// Goes on, and [tracks](super::tracked) the right answers of each value.
    Tracking,
}

impl Rigour {
    pub fn float(self, kind: Scalar, value: f64) -> Defined<Word> {
        if self == Self::Tracking { Ok(Bounded::number(kind, value)) } else { Word::float(kind, value) }
    }

    pub fn decode(self, kind: Scalar, bits: u64) -> Defined<Word> {
        if self == Self::Tracking { Ok(operator::decode(kind, bits)) } else { Word::from_bits(kind, bits) }
    }

    pub fn convert(self, word: Word, to: Scalar) -> Defined<Word> {
        if self == Self::Tracking { Ok(operator::convert(word, to)) } else { word.convert(to) }
    }

    /// As a constructor does it: repeats a lone scalar or drops the surplus, and converts each.
    pub fn converted<'a>(
        self,
        scalars: impl Iterator<Item = &'a Word> + Clone,
        kinds: &[Scalar],
    ) -> Defined<Value> {
        value_of(scalars.cycle().zip(kinds).map(|(&word, &kind)| self.convert(word, kind)))
    }

    pub fn binary(self, op: BinaryOp, left: Word, right: Word) -> Defined<Word> {
        if self == Self::Tracking {
            Ok(operator::binary(op, left, right))
        } else {
            arithmetic::binary(op, left, right)
        }
    }

    /// Atomics and waves wrap on signed overflow, where the operators promise nothing. They combine in any order.
    pub fn combine(self, op: BinaryOp, a: Word, b: Word) -> Defined<Word> {
        let (kind, unsigned) = (a.kind(), a.kind().unsigned());
        if kind.is_signed() && !kind.is_minimum() {
            return self
                .convert(self.binary(op, self.convert(a, unsigned)?, self.convert(b, unsigned)?)?, kind);
        }
        Ok(self.binary(op, a, b)?.with_order(super::tracked::Order::Any))
    }

    pub fn min(self, a: Word, b: Word) -> Word {
        if self == Self::Tracking { super::tracked::extreme(a, b, false) } else { arithmetic::min(a, b) }
    }

    pub fn max(self, a: Word, b: Word) -> Word {
        if self == Self::Tracking { super::tracked::extreme(a, b, true) } else { arithmetic::max(a, b) }
    }
}
