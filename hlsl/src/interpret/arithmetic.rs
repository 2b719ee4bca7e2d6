//! Operators on single scalars.

use super::undefined::Undefined;
use super::value::Word;
use super::{Defined, inexact};
use crate::syntax::{BinaryOp, UnaryOp};

pub(super) fn unary(op: UnaryOp, operand: Word) -> Defined<Word> {
    match (op, operand) {
        (UnaryOp::Not, _) => Ok(Word::bool(!operand.is_true())),
        (UnaryOp::Complement, _) => Word::whole(operand.kind(), !operand.integer()),
        (UnaryOp::Negate, Word::Float(value)) => Ok(Word::Float(value.negate())),
        (UnaryOp::Negate, _) => binary(BinaryOp::Subtract, Word::whole(operand.kind(), 0)?, operand),
    }
}

pub(super) fn binary(op: BinaryOp, left: Word, right: Word) -> Defined<Word> {
    use BinaryOp::*;
    let order = || left.compare(right);
    match (op, left, right) {
        _ if left.is_loose() || right.is_loose() => Err(Undefined::InexactOperand),
        (Less, ..) => Ok(Word::bool(order().is_lt())),
        (LessEqual, ..) => Ok(Word::bool(order().is_le())),
        (Greater, ..) => Ok(Word::bool(order().is_gt())),
        (GreaterEqual, ..) => Ok(Word::bool(order().is_ge())),
        (Equal, ..) => Ok(Word::bool(order().is_eq())),
        (NotEqual, ..) => Ok(Word::bool(order().is_ne())),
        (Divide | Remainder, ..) if !right.is_true() => Err(Undefined::DivisionByZero),
        (Add, Word::Float(a), Word::Float(b)) => a.add(b).map(Word::Float),
        (Subtract, Word::Float(a), Word::Float(b)) => a.add(b.negate()).map(Word::Float),
        (Multiply, Word::Float(a), Word::Float(b)) => a.multiply(b).map(Word::Float),
        (Divide, Word::Float(a), Word::Float(b)) => Ok(inexact::quotient(a, b)),
        (_, Word::Integer(..), _) => integer(op, left, right.integer()),
        _ => Err(Undefined::Mistyped),
    }
}

fn integer(op: BinaryOp, left: Word, b: i128) -> Defined<Word> {
    use BinaryOp::*;
    let (kind, a) = (left.kind(), left.integer());
    // HLSL takes only the low bits of a shift's count.
    let count = b as u32 % kind.bits();
    let result = match op {
        ShiftLeft | ShiftRight if kind.is_minimum() && b != count.into() => {
            return Err(Undefined::MinimumPrecisionShift);
        }
        ShiftLeft => return Word::whole(kind, a << count),
        ShiftRight => a >> count,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        Divide => a / b,
        // HLSL defines it for matching signs, Vulkan only without negative operands.
        Remainder if a < 0 || b < 0 => return Err(Undefined::NegativeRemainder),
        Remainder => a % b,
        Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | LogicalAnd | LogicalOr => {
            return Err(Undefined::Mistyped);
        }
    };
    // DXC marks signed arithmetic as free of overflow, and optimises on that.
    if kind.is_signed() && !kind.range().contains(&result) {
        Err(Undefined::SignedOverflow)
    } else {
        Word::whole(kind, result)
    }
}

/// Adds `terms`, which must not overflow in any order.
pub(super) fn sum(terms: &[Word]) -> Defined<Word> {
    let zero = Word::whole(terms[0].kind(), 0)?;
    let total = |negative: bool| {
        let mut part = terms.iter().filter(|term| (term.number() < 0.0) == negative);
        part.try_fold(zero, |total, &term| binary(BinaryOp::Add, total, term))
    };
    binary(BinaryOp::Add, total(false)?, total(true)?)
}

pub(super) fn min(a: Word, b: Word) -> Word {
    if b.compare(a).is_lt() { b } else { a }.computed()
}

pub(super) fn max(a: Word, b: Word) -> Word {
    if b.compare(a).is_gt() { b } else { a }.computed()
}
