//! Intrinsics that involve one thread only, for a strict run.

use smallvec::smallvec;

use super::arithmetic::{binary, max, min, sum, unary};
use super::undefined::Undefined;
use super::value::{Value, Word};
use super::{Defined, inexact};
use crate::ir::{Expr, Intrinsic};
use crate::syntax::BinaryOp::{Add, Multiply, Subtract};
use crate::syntax::UnaryOp;
use crate::{Scalar, Type};

/// `kind` is that of the result.
pub(super) fn apply(which: Intrinsic, call: &Expr, operands: &[&Value], kind: Scalar) -> Defined<Value> {
    use Intrinsic::*;
    let first = operands[0];
    let columns = |operand: usize| {
        if let Type::Matrix(matrix) = call.operands[operand].ty { usize::from(matrix.columns) } else { 1 }
    };
    let packed = |bytes: &dyn Fn(i128) -> i128| {
        Word::whole(kind, first.iter().rev().fold(0, |word, part| word << 8 | bytes(part.integer()) & 0xff))
    };
    Ok(smallvec![match which {
        Any => Word::bool(first.iter().any(|word| word.is_true())),
        All => Word::bool(first.iter().all(|word| word.is_true())),
        Dot => dot(first.iter(), operands[1].iter())?,
        Dot2Add => {
            // The sum is a `float`'s. Nothing says how wide the products are, so a `half` must hold each.
            let mut terms = operands[2].clone();
            for product in products(first.iter(), operands[1].iter())? {
                terms.push(product.convert(kind)?);
            }
            sum(&terms)?
        }
        Dot4Add => {
            let (a, b) = (bytes(first[0], kind), bytes(operands[1][0], kind));
            let terms = [products(a.iter(), b.iter())?, operands[2].clone()].concat();
            if !kind.is_signed() && terms.iter().map(|term| term.integer()).sum::<i128>() > u32::MAX.into() {
                return Err(Undefined::Dot4AddOverflow);
            }
            sum(&terms)?
        }
        Determinant => determinant(first, columns(0))?,
        Pack => packed(&|byte| byte)?,
        PackClampUnsigned => packed(&|byte| byte.clamp(0, 255))?,
        PackClampSigned => packed(&|byte| byte.clamp(-128, 127))?,
        Unpack => return Ok(bytes(first[0], kind)),
        Msad4 => return (0..4).map(|at| masked_differences(operands, at)).collect(),
        Cross => {
            let term = |one: usize, other: usize| binary(Multiply, first[one % 3], operands[1][other % 3]);
            return (1..4).map(|at| binary(Subtract, term(at, at + 1)?, term(at + 1, at)?)).collect();
        }
        Transpose =>
            return Ok((0..columns(0)).flat_map(|at| column(first, at, columns(0))).copied().collect()),
        Mul => {
            let cells = first.chunks(columns(0)).flat_map(|row| (0..columns(1)).map(move |at| (row, at)));
            return cells.map(|(row, at)| dot(row.iter(), column(operands[1], at, columns(1)))).collect();
        }
        SplitDouble => {
            let halves = [0, 32].into_iter().flat_map(|shift| first.iter().map(move |word| (word, shift)));
            return halves.map(|(word, shift)| Ok(Word::uint((word.to_bits()? >> shift) as u32))).collect();
        }
        _ => {
            let operand = |index: usize, component: usize| operands.get(index).unwrap_or(&first)[component];
            return (0..first.len())
                .map(|at| component(which, [0, 1, 2].map(|index| operand(index, at)), kind))
                .collect();
        }
    }])
}

fn column(matrix: &[Word], at: usize, columns: usize) -> impl Iterator<Item = &Word> {
    matrix.iter().skip(at).step_by(columns)
}

fn bytes(word: Word, kind: Scalar) -> Value {
    (0..4).map(|at| Word::truncated(kind, word.integer() >> (8 * at), 8)).collect()
}

fn products<'a>(
    left: impl Iterator<Item = &'a Word>,
    right: impl Iterator<Item = &'a Word>,
) -> Defined<Value> {
    left.zip(right).map(|(&a, &b)| binary(Multiply, a, b)).collect()
}

fn dot<'a>(left: impl Iterator<Item = &'a Word>, right: impl Iterator<Item = &'a Word>) -> Defined<Word> {
    sum(&products(left, right)?)
}

fn determinant(matrix: &[Word], side: usize) -> Defined<Word> {
    let term = |at: usize| {
        let minor: Value =
            (side..matrix.len()).filter(|cell| cell % side != at).map(|cell| matrix[cell]).collect();
        let product =
            if side == 1 { matrix[0] } else { binary(Multiply, matrix[at], determinant(&minor, side - 1)?)? };
        if at % 2 == 1 { unary(UnaryOp::Negate, product) } else { Ok(product) }
    };
    sum(&(0..side).map(term).collect::<Defined<Value>>()?)
}

/// One component of `msad4`.
fn masked_differences(operands: &[&Value], at: usize) -> Defined<Word> {
    let reference = (operands[0][0].integer() as u32).to_le_bytes();
    let source = ((operands[1][1].integer() << 32 | operands[1][0].integer()) as u64).to_le_bytes();
    let pairs = reference.iter().zip(&source[at..]).filter(|&(&byte, _)| byte != 0);
    let total = operands[2][at].integer() + pairs.map(|(a, &b)| i128::from(a.abs_diff(b))).sum::<i128>();
    if total > 0xffff { Err(Undefined::Msad4Overflow) } else { Word::whole(Scalar::Uint, total) }
}

fn component(which: Intrinsic, [a, b, c]: [Word; 3], kind: Scalar) -> Defined<Word> {
    use Intrinsic::*;
    let (number, float) = (a.number(), |value| Word::float(kind, value));
    let position = |bit: Option<u32>| Ok(Word::uint(bit.unwrap_or(u32::MAX)));
    match which {
        Abs if number < 0.0 => unary(UnaryOp::Negate, a),
        Abs => Ok(a.computed()),
        Sign => Word::whole(kind, i128::from(number > 0.0) - i128::from(number < 0.0)),
        Min => Ok(min(a, b)),
        Max => Ok(max(a, b)),
        Clamp if b.compare(c).is_gt() => Err(Undefined::ReversedClamp),
        Clamp => Ok(min(max(a, b), c)),
        Mad => binary(Add, binary(Multiply, a, b)?, c),
        // Both ways to expand it must be exact.
        Lerp => binary(Multiply, a, binary(Subtract, float(1.0)?, c)?).and(binary(
            Add,
            a,
            binary(Multiply, c, binary(Subtract, b, a)?)?,
        )),
        Floor => float(number.floor()),
        Ceil => float(number.ceil()),
        Trunc => float(number.trunc()),
        Round => float(number.round_ties_even()),
        // A compiler may expand it to `x - floor(x)`, and regroup that.
        Frac => binary(Subtract, a, float(number.floor())?),
        Saturate => Ok(min(max(a, float(0.0)?), float(1.0)?)),
        Step => Word::bool(b.number() >= number).convert(kind),
        CountBits => Ok(Word::uint(a.to_bits()?.count_ones())),
        ReverseBits => Word::from_bits(kind, a.to_bits()?.reverse_bits() >> (64 - kind.bits())),
        // In a negative number it finds the first zero.
        FirstBitHigh => position(a.integer().max(!a.integer()).checked_ilog2()),
        FirstBitLow => position(a.is_true().then(|| a.integer().trailing_zeros())),
        Reinterpret if let Word::Loose { value, error, .. } = a => Ok(Word::Loose { kind, value, error }),
        Reinterpret => Word::from_bits(kind, a.to_bits()?),
        AsDouble => Word::from_bits(kind, b.to_bits()? << 32 | a.to_bits()?),
        ToHalfBits => Word::from_bits(kind, a.to_bits().and(a.convert(Scalar::Half))?.to_bits()?),
        FromHalfBits => Word::from_bits(Scalar::Half, a.to_bits()? & 0xffff)?.convert(kind),
        Select => Ok(if a.is_true() { b } else { c }.computed()),
        Rcp | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos | Math(_) => inexact::function(which, number),
        // These mix components, so `apply` computes them.
        Any | All | Dot | Dot2Add | Dot4Add | Determinant | Pack | PackClampUnsigned | PackClampSigned
        | Unpack | Msad4 | Cross | Transpose | Mul | SplitDouble => Err(Undefined::Mistyped),
    }
}
