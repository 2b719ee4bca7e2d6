//! Intrinsics that involve one thread only.

use smallvec::smallvec;

use super::Defined;
use super::arithmetic::{binary, max, min, unary};
use super::value::{Value, Word};
use crate::Scalar;
use crate::ir::Intrinsic;
use crate::syntax::{BinaryOp, UnaryOp};

pub(super) fn apply(which: Intrinsic, operands: &[&Value]) -> Defined<Value> {
    let first = operands[0];
    match which {
        Intrinsic::Any => Ok(smallvec![Word::Bool(first.iter().any(|word| word.is_true()))]),
        Intrinsic::All => Ok(smallvec![Word::Bool(first.iter().all(|word| word.is_true()))]),
        Intrinsic::Dot => {
            let products = first.iter().zip(operands[1]).map(|(&a, &b)| binary(BinaryOp::Multiply, a, b));
            Ok(smallvec![sum(&products.collect::<Defined<Value>>()?)?])
        }
        _ => {
            let operand = |index: usize, component: usize| operands.get(index).unwrap_or(&first)[component];
            (0..first.len())
                .map(|at| component(which, operand(0, at), operand(1, at), operand(2, at)))
                .collect()
        }
    }
}

/// Adds `terms`, which must not overflow in any order.
fn sum(terms: &[Word]) -> Defined<Word> {
    let zero = Word::Uint(0).convert(terms[0].kind())?;
    let total = |negative: bool| {
        let mut part = terms.iter().filter(|term| (term.number() < 0.0) == negative);
        part.try_fold(zero, |total, &term| binary(BinaryOp::Add, total, term))
    };
    binary(BinaryOp::Add, total(false)?, total(true)?)
}

fn component(which: Intrinsic, a: Word, b: Word, c: Word) -> Defined<Word> {
    let number = a.number();
    let bits = |compute: fn(u32) -> Option<u32>| Ok(Word::Uint(compute(a.to_bits()?).unwrap_or(u32::MAX)));
    match which {
        Intrinsic::Abs if number < 0.0 => unary(UnaryOp::Negate, a),
        Intrinsic::Abs => Ok(max(a, a)),
        Intrinsic::Sign => Ok(Word::Int(i32::from(number > 0.0) - i32::from(number < 0.0))),
        Intrinsic::Min => Ok(min(a, b)),
        Intrinsic::Max => Ok(max(a, b)),
        Intrinsic::Clamp if b.number() > c.number() => Err("`clamp` with its bounds reversed"),
        Intrinsic::Clamp => Ok(min(max(a, b), c)),
        Intrinsic::Mad => binary(BinaryOp::Add, binary(BinaryOp::Multiply, a, b)?, c),
        Intrinsic::Floor => Word::float(number.floor()),
        Intrinsic::Ceil => Word::float(number.ceil()),
        Intrinsic::Trunc => Word::float(number.trunc()),
        Intrinsic::Round => Word::float(number.round_ties_even()),
        // A compiler may expand it to `x - floor(x)`, and regroup that.
        Intrinsic::Frac => binary(BinaryOp::Subtract, a, Word::float(number.floor())?),
        Intrinsic::Saturate => Ok(min(max(a, Word::float(0.0)?), Word::float(1.0)?)),
        Intrinsic::Step => Word::Bool(b.number() >= number).convert(Scalar::Float),
        Intrinsic::CountBits => bits(|bits| Some(bits.count_ones())),
        Intrinsic::ReverseBits => bits(|bits| Some(bits.reverse_bits())),
        Intrinsic::FirstBitHigh => bits(u32::checked_ilog2),
        Intrinsic::FirstBitLow => bits(|bits| (bits != 0).then(|| bits.trailing_zeros())),
        Intrinsic::AsInt => Word::from_bits(Scalar::Int, a.to_bits()?),
        Intrinsic::AsUint => Word::from_bits(Scalar::Uint, a.to_bits()?),
        Intrinsic::AsFloat => Word::from_bits(Scalar::Float, a.to_bits()?),
        // Through `max`, because a compiler may turn a selection into one.
        Intrinsic::Select => Ok(if a.is_true() { max(b, b) } else { max(c, c) }),
        Intrinsic::Any | Intrinsic::All | Intrinsic::Dot => Err("a reduction applied by component"),
    }
}
