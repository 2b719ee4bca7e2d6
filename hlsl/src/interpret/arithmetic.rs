//! Operators on single scalars.

use super::Defined;
use super::value::Word;
use crate::syntax::{BinaryOp, UnaryOp};

/// DXC marks signed arithmetic as free of overflow, and optimises on that.
const OVERFLOW: &str = "signed integer overflow";
const MISTYPED: &str = "an operator on the wrong types";

pub(super) fn unary(op: UnaryOp, operand: Word) -> Defined<Word> {
    match (op, operand) {
        (UnaryOp::Not, _) => Ok(Word::Bool(!operand.is_true())),
        (UnaryOp::Complement, _) => Word::from_bits(operand.kind(), !operand.to_bits()?),
        (UnaryOp::Negate, Word::Float(value)) => Ok(Word::Float(value.negate())),
        (UnaryOp::Negate, _) => binary(BinaryOp::Subtract, Word::from_bits(operand.kind(), 0)?, operand),
    }
}

pub(super) fn binary(op: BinaryOp, left: Word, right: Word) -> Defined<Word> {
    use BinaryOp::*;
    let (a, b) = (left.number(), right.number());
    let bits = |combine: fn(u32, u32) -> u32| {
        Word::from_bits(left.kind(), combine(left.to_bits()?, right.to_bits()?))
    };
    match (op, left, right) {
        (Less, ..) => Ok(Word::Bool(a < b)),
        (LessEqual, ..) => Ok(Word::Bool(a <= b)),
        (Greater, ..) => Ok(Word::Bool(a > b)),
        (GreaterEqual, ..) => Ok(Word::Bool(a >= b)),
        (Equal, ..) => Ok(Word::Bool(a == b)),
        (NotEqual, ..) => Ok(Word::Bool(a != b)),
        (And, ..) => bits(|a, b| a & b),
        (Or, ..) => bits(|a, b| a | b),
        (Xor, ..) => bits(|a, b| a ^ b),
        // HLSL takes the low five bits of a shift's count, as Rust's wrapping shifts do.
        (ShiftLeft, ..) => bits(u32::wrapping_shl),
        (ShiftRight, Word::Int(a), Word::Int(b)) => Ok(Word::Int(a.wrapping_shr(b.cast_unsigned()))),
        (ShiftRight, ..) => bits(u32::wrapping_shr),
        (Divide | Remainder, ..) if b == 0.0 => Err("division by zero"),
        // HLSL defines it for matching signs, Vulkan only without negative operands.
        (Remainder, ..) if a < 0.0 || b < 0.0 => Err("`%` with a negative operand"),
        (_, Word::Int(a), Word::Int(b)) => {
            let result = match op {
                Add => a.checked_add(b),
                Subtract => a.checked_sub(b),
                Multiply => a.checked_mul(b),
                Divide => a.checked_div(b),
                Remainder => a.checked_rem(b),
                _ => return Err(MISTYPED),
            };
            result.map(Word::Int).ok_or(OVERFLOW)
        }
        (Add, Word::Float(a), Word::Float(b)) => a.add(b).map(Word::Float),
        (Subtract, Word::Float(a), Word::Float(b)) => a.add(b.negate()).map(Word::Float),
        (Multiply, Word::Float(a), Word::Float(b)) => a.multiply(b).map(Word::Float),
        (Add, Word::Uint(_), _) => bits(u32::wrapping_add),
        (Subtract, Word::Uint(_), _) => bits(u32::wrapping_sub),
        (Multiply, Word::Uint(_), _) => bits(u32::wrapping_mul),
        (Divide, Word::Uint(_), _) => bits(|a, b| a / b),
        (Remainder, Word::Uint(_), _) => bits(|a, b| a % b),
        _ => Err(MISTYPED),
    }
}

pub(super) fn min(a: Word, b: Word) -> Word {
    computed(if b.number() < a.number() { b } else { a })
}

pub(super) fn max(a: Word, b: Word) -> Word {
    computed(if b.number() > a.number() { b } else { a })
}

fn computed(word: Word) -> Word {
    match word {
        Word::Float(value) => Word::Float(value.computed()),
        other => other,
    }
}
