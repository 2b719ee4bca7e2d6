//! Operators on integers, of which some bits may be open.

use super::unknown::differing_bits;
use super::{Doubt, Unknown};
use crate::Scalar;
use crate::interpret::arithmetic;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::Word;
use crate::syntax::BinaryOp;

pub(super) fn nominal(word: Word) -> Word {
    Word::Integer(word.kind(), word.nominal_bits())
}

/// The least and the greatest value of an integer.
pub(super) fn range(word: Word) -> Option<[i128; 2]> {
    let (kind, open, bits) = (word.kind(), word.open_bits(), word.nominal_bits());
    if open == Unknown::ANYTHING || (kind.is_signed() && open >> (kind.bits() - 1) != 0) {
        return None;
    }
    Some([bits & !open, bits | open].map(|bits| Word::Integer(kind, bits).integer()))
}

/// An integer that lies in `range`.
pub(super) fn within(nominal: Word, [low, high]: [i128; 2], doubt: Doubt) -> Word {
    let fits = nominal.kind().range().contains(&low) && nominal.kind().range().contains(&high);
    if fits {
        nominal.with_open_bits(differing_bits(low as u64, high as u64), doubt)
    } else {
        nominal.doubted(doubt)
    }
}

/// Whether `op` holds for all numbers of the two ranges, or for none.
pub(super) fn decide<T: PartialOrd + Copy>(op: BinaryOp, [a, b]: [T; 2], [c, d]: [T; 2]) -> Option<bool> {
    let either = |always: bool, never: bool| (always || never).then_some(always);
    match op {
        BinaryOp::Less => either(b < c, a >= d),
        BinaryOp::LessEqual => either(b <= c, a > d),
        BinaryOp::Greater => either(a > d, b <= c),
        BinaryOp::GreaterEqual => either(a >= d, b < c),
        BinaryOp::Equal => either(a == d && b == c, b < c || a > d),
        _ => either(b < c || a > d, a == d && b == c),
    }
}

/// What most devices give where the language leaves the result open.
fn usual_result(op: BinaryOp, left: Word, right: Word) -> Word {
    let kind = left.kind();
    let value = op.on_integers(left.integer(), right.integer(), kind.bits()).unwrap_or(-1);
    Word::truncated(kind, value, kind.bits())
}

pub(super) fn binary(op: BinaryOp, left: Word, right: Word) -> Word {
    use BinaryOp::*;
    let result = match arithmetic::binary(op, nominal(left), nominal(right)) {
        Ok(result) => result,
        Err(why) => {
            let doubt = left.doubt().or(right.doubt()).unwrap_or(why.into());
            return usual_result(op, left, right).doubted(doubt);
        }
    };
    let Some(doubt) = left.doubt().or(right.doubt()) else { return result };
    let (one, other) = (left.open_bits(), right.open_bits());
    let is_decided_by = |word: Word| {
        let decides =
            (op == And && !word.is_true()) || (op == Or && word.kind() == Scalar::Bool && word.is_true());
        decides && word.is_certain()
    };
    if is_decided_by(left) || is_decided_by(right) {
        return result;
    } else if let Some(anything) = [left, right].into_iter().find(|word| word.is_anything()) {
        return result.doubted(anything.doubt().unwrap_or(doubt));
    }
    let (a, b) = (left.nominal_bits(), right.nominal_bits());
    let count = b as u32 % left.kind().bits();
    let ranges = range(left).zip(range(right));
    match (op, ranges) {
        (And, _) => result.with_open_bits((one | other) & (a | one) & (b | other), doubt),
        (Or, _) => result.with_open_bits((one | other) & !(a & !one | b & !other), doubt),
        (Xor, _) => result.with_open_bits(one | other, doubt),
        (ShiftLeft, _) if other == 0 => result.with_open_bits(one << count, doubt),
        (ShiftRight, _) if other == 0 && (ranges.is_some() || !left.kind().is_signed()) => {
            result.with_open_bits(one >> count, doubt)
        }
        (_, Some((one, other))) if op.is_comparison() => {
            Word::verdict(decide(op, one, other), result.is_true())
        }
        (Add, Some(([a, b], [c, d]))) => within(result, [a + c, b + d], doubt),
        (Subtract, Some(([a, b], [c, d]))) => within(result, [a - d, b - c], doubt),
        (Multiply, Some(([a, b], [c, d]))) if a >= 0 && c >= 0 => {
            within(result, [a.saturating_mul(c), b.saturating_mul(d)], doubt)
        }
        (Divide, Some(([a, b], [c, d]))) if a >= 0 && c > 0 => within(result, [a / d, b / c], doubt),
        _ => result.doubted(doubt),
    }
}

/// To another integer type, or to `bool`.
pub(super) fn convert(word: Word, to: Scalar) -> Word {
    let result = match nominal(word).convert(to) {
        Ok(result) => result,
        Err(why) => {
            return Word::truncated(to, word.integer(), to.bits())
                .doubted(word.doubt().unwrap_or(why.into()));
        }
    };
    let Some(doubt) = word.doubt() else { return result };
    let open = word.open_bits();
    match range(word) {
        _ if word.is_anything() => result.doubted(doubt),
        _ if to == Scalar::Bool => {
            Word::verdict((word.nominal_bits() & !open != 0).then_some(true), result.is_true())
        }
        Some(range) if to.is_minimum() => within(result, range, doubt),
        None if to.bits() > word.kind().bits() || to.is_minimum() => result.doubted(doubt),
        _ => result.with_open_bits(open, doubt),
    }
}

pub(super) fn from_float(word: Word, to: Scalar) -> Word {
    let nominal =
        Word::truncated(to, word.integer().clamp(*to.range().start(), *to.range().end()), to.bits());
    match word {
        Word::Bounded(float) => {
            let range = float.range().map(|bound| bound as i128);
            let fits = range.iter().all(|bound| to.range().contains(bound));
            let why = if fits { Undefined::DecidedByRounding } else { Undefined::FloatToIntegerOverflow };
            within(nominal, range, why.into())
        }
        other => nominal.doubted(other.doubt().unwrap_or(Undefined::Mistyped.into())),
    }
}
