//! Operators and conversions on single scalars. None of them fails: what is undefined becomes unknown.

use super::bounded::{Bounded, epsilon, extremes, least_normal, width_of};
use super::{Order, Unknown, function, integer};
use crate::Scalar;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::Word;
use crate::syntax::{BinaryOp, UnaryOp};

pub(in crate::interpret) fn decode(kind: Scalar, bits: u64) -> Word {
    match kind {
        Scalar::Bool => Word::bool(bits != 0),
        _ if kind.is_float() => Bounded::given(kind, bits),
        _ => Word::truncated(kind, bits.into(), kind.bits()),
    }
}

pub(in crate::interpret) fn unary(op: UnaryOp, operand: Word) -> Word {
    let kind = operand.kind();
    match (op, operand) {
        (UnaryOp::Not, _) => integer::binary(BinaryOp::Xor, convert(operand, Scalar::Bool), Word::bool(true)),
        (UnaryOp::Complement, _) if kind.is_minimum() && !kind.is_signed() => {
            Word::truncated(kind, !operand.integer(), kind.bits())
                .doubted(Undefined::MinimumPrecisionOverflow)
        }
        (UnaryOp::Complement, _) => {
            integer::binary(BinaryOp::Xor, operand, Word::truncated(kind, -1, kind.bits()))
        }
        (UnaryOp::Negate, _) if !kind.is_float() => {
            integer::binary(BinaryOp::Subtract, Word::Integer(kind, 0), operand)
        }
        (UnaryOp::Negate, Word::Bounded(float)) => Word::Bounded(float.negate()),
        (UnaryOp::Negate, Word::Unknown(unknown)) => {
            let bits = unknown.bits ^ 1 << (kind.bits() - 1);
            Word::Unknown(Unknown { bits, ..unknown }).with_order(unknown.order)
        }
        (UnaryOp::Negate, other) => unary(op, other.tracked()),
    }
}

pub(in crate::interpret) fn binary(op: BinaryOp, left: Word, right: Word) -> Word {
    use BinaryOp::*;
    if !left.kind().is_float() {
        return integer::binary(op, left, right);
    }
    let (kind, a, b) = (left.kind(), left.number(), right.number());
    let nominal = match op {
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Greater => (a > b).into(),
        GreaterEqual => (a >= b).into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide => a / b,
        _ => a % b,
    };
    let result = match (left, right) {
        (Word::Bounded(one), Word::Bounded(other)) => match op {
            _ if op.is_comparison() => {
                Word::verdict(integer::decide(op, one.range(), other.range()), nominal != 0.0)
            }
            Add => one.add(other),
            Subtract => one.add(other.negate()),
            Multiply => one.multiply(other),
            Divide => one.divide(other),
            // Direct3D and Vulkan give the result different signs.
            _ if (a < 0.0) != (b < 0.0) => Unknown::float(kind, nominal, Undefined::NegativeRemainder),
            _ => function::remainder(one, other),
        },
        _ => {
            let doubt = left.doubt().or(right.doubt()).unwrap_or(Undefined::Mistyped.into());
            if op.is_comparison() {
                Word::bool(nominal != 0.0).doubted(doubt)
            } else {
                Unknown::float(kind, nominal, doubt)
            }
        }
    };
    // A quotient need not be the nearest float, and an infinite one has the sign of a zero that may have either.
    let is_rounded_by_ieee = match op {
        Divide => matches!(right, Word::Bounded(zero) if zero.value == 0.0 && zero.has_fixed_bits()),
        other => other != Remainder,
    };
    result.with_order(if is_rounded_by_ieee { left.order().max(right.order()) } else { Order::Any })
}

pub(in crate::interpret) fn convert(word: Word, to: Scalar) -> Word {
    let from = word.kind();
    match word {
        _ if from == to => word,
        // Both signs hold a float's bits alike.
        Word::Bounded(float @ Bounded { held_as: Some(_), .. })
            if to.is_integer() && to.bits() == from.bits() =>
        {
            Word::Bounded(float.held_in(to))
        }
        _ if !from.is_float() && !to.is_float() => integer::convert(word, to),
        _ if to == Scalar::Bool => binary(BinaryOp::NotEqual, word, Word::Bounded(Bounded::point(from, 0.0))),
        _ if !to.is_float() => integer::from_float(word, to),
        _ if !from.is_float() => match integer::range(word) {
            Some([low, high]) if low == high && low as f64 as i128 == low => Bounded::number(to, low as f64),
            Some(range) => {
                let [low, high] = range.map(|bound| bound as f64);
                let error = epsilon(to) * low.abs().max(high.abs());
                Bounded::between(
                    to,
                    word.number(),
                    [if low == 0.0 { low } else { low - error }, high + error],
                )
            }
            None => Unknown::float(to, word.number(), word.doubt().unwrap_or(Undefined::Mistyped.into())),
        },
        Word::Bounded(float) => float.convert(to),
        other => Unknown::float(to, other.number(), other.doubt().unwrap_or(Undefined::Mistyped.into())),
    }
}

/// The same bits as another type of the same size.
pub(in crate::interpret) fn reinterpret(word: Word, to: Scalar) -> Word {
    let bits = word.nominal_bits() & u64::MAX >> (64 - to.bits());
    let open = word.open_bits();
    match word {
        _ if word.kind() == to => word,
        _ if open == 0 => decode(to, bits),
        Word::Bounded(float) => Word::Bounded(float.held_in(to)),
        _ => with_open_bits(to, bits, open, word.doubt().unwrap_or(Undefined::Mistyped.into())),
    }
}

/// A value of any type whose bits are `bits` but for the `open` ones.
pub(in crate::interpret) fn with_open_bits(kind: Scalar, bits: u64, open: u64, doubt: super::Doubt) -> Word {
    let nominal = decode(kind, bits);
    if open == 0 {
        return nominal;
    } else if open == Unknown::ANYTHING || kind == Scalar::Bool {
        return nominal.doubted(doubt);
    } else if !kind.is_float() {
        return nominal.with_open_bits(open, doubt);
    }
    let sign = 1 << (kind.bits() - 1);
    let corners = [bits & !open, bits | open, bits & !open | open & sign, (bits | open) & !(open & sign)];
    let numbers = corners.map(|corner| width_of(kind).value(corner));
    let is_usual =
        |number: &f64| number.is_finite() && (*number == 0.0 || number.abs() >= least_normal(kind));
    if numbers.iter().all(is_usual) {
        Bounded::between(kind, nominal.number(), extremes(numbers))
    } else {
        nominal.doubted(doubt)
    }
}
