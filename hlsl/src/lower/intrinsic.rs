use naga::BinaryOperator::{self, Add, And, InclusiveOr, Multiply, ShiftRight, Subtract};
use naga::MathFunction;

use super::builder::{Builder, Value};
use super::{internal, types};
use crate::Scalar::{self, Bool, Int, Uint, Uint64};
use crate::Type;
use crate::error::Result;
use crate::ir::{Expr, Intrinsic};
use crate::syntax::UnaryOp;

impl Builder<'_, '_> {
    /// Those that mix components work on flattened operands.
    pub(super) fn intrinsic(&mut self, which: Intrinsic, call: &Expr, operands: &[Value]) -> Result<Value> {
        use Intrinsic::*;
        let (given, result) = (&call.operands[0].ty, &call.ty);
        let (from, kind) = (given.scalars()[0], result.scalars()[0]);
        let flat = |builder: &mut Self, at: usize| builder.scalars(operands[at], &call.operands[at].ty);
        let columns = |at: usize| {
            if let Type::Matrix(matrix) = call.operands[at].ty { usize::from(matrix.columns) } else { 1 }
        };
        let scalars = match which {
            Any | All => {
                let votes = flat(self, 0);
                vec![self.fold(if which == Any { InclusiveOr } else { And }, &votes)]
            }
            Dot | Dot2Add => {
                // `dot2add` sums its halves as `float`s.
                let [a, b] = [0, 1].map(|at| {
                    flat(self, at)
                        .into_iter()
                        .map(|factor| self.convert(factor, from, kind))
                        .collect::<Vec<_>>()
                });
                let sum = self.dot(&a, &b);
                vec![self.fold(Add, &[&[sum], &operands[2..]].concat())]
            }
            Dot4Add => {
                let (a, b) = (self.bytes(operands[0], kind), self.bytes(operands[1], kind));
                let sum = self.dot(&a, &b);
                vec![self.operator(Add, sum, operands[2])]
            }
            Cross => return Ok(self.math(MathFunction::Cross, operands)),
            Unpack => self.bytes(operands[0], kind),
            Pack | PackClampSigned | PackClampUnsigned => {
                let wide = self.convert(operands[0], from, Int);
                let function = match which {
                    Pack => MathFunction::Pack4xI8,
                    PackClampSigned => MathFunction::Pack4xI8Clamp,
                    _ => {
                        let [low, high] = [0, 255].map(|bound| self.filled((Int, 4), bound));
                        let clamped = self.math(MathFunction::Clamp, &[wide, low, high]);
                        return Ok(self.math(MathFunction::Pack4xI8, &[clamped]));
                    }
                };
                vec![self.math(function, &[wide])]
            }
            Msad4 => {
                let (words, sums) = (flat(self, 1), flat(self, 2));
                let (reference, source) = (
                    self.bytes(operands[0], Uint),
                    [self.bytes(words[0], Uint), self.bytes(words[1], Uint)].concat(),
                );
                (0..4).map(|at| self.masked_differences(sums[at], &reference, &source[at..])).collect()
            }
            Transpose => {
                let cells = flat(self, 0);
                (0..columns(0)).flat_map(|at| column(&cells, at, columns(0))).collect()
            }
            Mul => {
                let (a, b) = (flat(self, 0), flat(self, 1));
                let cells = a.chunks(columns(0)).flat_map(|row| (0..columns(1)).map(move |at| (row, at)));
                cells.map(|(row, at)| self.dot(row, &column(&b, at, columns(1)))).collect()
            }
            Determinant => {
                let cells = flat(self, 0);
                vec![self.determinant(&cells.chunks(columns(0)).map(<[Value]>::to_vec).collect::<Vec<_>>())]
            }
            SplitDouble => {
                let bits = flat(self, 0)
                    .into_iter()
                    .map(|value| self.encode(value, from, Uint64))
                    .collect::<Result<Vec<_>>>()?;
                [0, 1]
                    .into_iter()
                    .flat_map(|at| bits.iter().map(move |&bits| (bits, at)))
                    .map(|(bits, at)| self.word_of(bits, at))
                    .collect()
            }
            CountBits | ReverseBits | FirstBitHigh | FirstBitLow | AsDouble | ToHalfBits | FromHalfBits => {
                return self.by_scalar(operands, given, result, |builder, scalars| {
                    builder.on_bits(which, scalars, from)
                });
            }
            _ => {
                return self.by_row(operands, given, result, |builder, row, shape| {
                    builder.by_component(which, row, shape, kind)
                });
            }
        };
        self.gather(result, scalars)
    }

    fn fold(&mut self, op: BinaryOperator, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |so_far, &next| self.operator(op, so_far, next))
    }

    fn dot(&mut self, left: &[Value], right: &[Value]) -> Value {
        let products: Vec<Value> =
            left.iter().zip(right).map(|(&a, &b)| self.operator(Multiply, a, b)).collect();
        self.fold(Add, &products)
    }

    /// Down the first column.
    fn determinant(&mut self, rows: &[Vec<Value>]) -> Value {
        let term = |at: usize| {
            let minor: Vec<Vec<Value>> =
                (0..rows.len()).filter(|&row| row != at).map(|row| rows[row][1..].into()).collect();
            let rest = (!minor.is_empty()).then(|| self.determinant(&minor));
            rest.map_or(rows[at][0], |rest| self.operator(Multiply, rows[at][0], rest))
        };
        let terms: Vec<Value> = (0..rows.len()).map(term).collect();
        (1..terms.len()).fold(terms[0], |total, at| self.operator([Add, Subtract][at % 2], total, terms[at]))
    }

    fn bytes(&mut self, word: Value, kind: Scalar) -> Vec<Value> {
        let byte = |at: u32| {
            let shifted = self.with(word, ShiftRight, 8 * at);
            let shifted = self.convert(shifted, Uint, kind);
            self.low_bits(shifted, kind, 8)
        };
        (0..4).map(byte).collect()
    }

    fn masked_differences(&mut self, sum: Value, reference: &[Value], source: &[Value]) -> Value {
        reference.iter().zip(source).fold(sum, |sum, (&a, &b)| {
            let [high, low] =
                [MathFunction::Max, MathFunction::Min].map(|extreme| self.math(extreme, &[a, b]));
            let (difference, counts) = (self.operator(Subtract, high, low), self.convert(a, Uint, Bool));
            let added = self.operator(Add, sum, difference);
            self.select(counts, added, sum)
        })
    }

    /// On one scalar of the kind `from`. Vulkan has these operations only for 32 bits.
    fn on_bits(&mut self, which: Intrinsic, operands: &[Value], from: Scalar) -> Result<Value> {
        let mut value = operands[0];
        let function = match which {
            Intrinsic::AsDouble => {
                let bits = self.joined(value, operands[1]);
                return self.decode(bits, Uint64, Scalar::Double);
            }
            Intrinsic::ToHalfBits => return self.encode(value, Scalar::Min16Float, Uint),
            Intrinsic::FromHalfBits => return self.decode(value, Uint, Scalar::Min16Float),
            Intrinsic::CountBits => MathFunction::CountOneBits,
            Intrinsic::ReverseBits => MathFunction::ReverseBits,
            Intrinsic::FirstBitLow => MathFunction::FirstTrailingBit,
            Intrinsic::FirstBitHigh => MathFunction::FirstLeadingBit,
            other => return Err(internal(other)),
        };
        if which == Intrinsic::FirstBitHigh && from.is_signed() {
            let complement = self.unary(UnaryOp::Complement, value, (from, 1));
            value = self.math(MathFunction::Max, &[value, complement]);
        }
        let bits = self.convert(value, from, from.unsigned());
        let words = if from.bits() == 64 {
            vec![self.word_of(bits, 0), self.word_of(bits, 1)]
        } else {
            vec![self.convert(bits, from.unsigned(), Uint)]
        };
        let results: Vec<Value> = words.iter().map(|&word| self.math(function, &[word])).collect();
        Ok(match (which, results.as_slice()) {
            (Intrinsic::CountBits, _) => self.fold(Add, &results),
            (Intrinsic::ReverseBits, &[low, high]) => {
                let reversed = self.joined(high, low);
                self.convert(reversed, Uint64, from)
            }
            (Intrinsic::ReverseBits, _) => {
                let reversed = self.with(results[0], ShiftRight, 32 - from.bits());
                self.convert(reversed, Uint, from)
            }
            (_, &[low, high]) => {
                // "None" has all bits set, so it stays "none".
                let high = self.with(high, InclusiveOr, 32);
                let (first, other, word) = if which == Intrinsic::FirstBitLow {
                    (low, high, words[0])
                } else {
                    (high, low, words[1])
                };
                let found = self.convert(word, Uint, Bool);
                self.select(found, first, other)
            }
            _ => results[0],
        })
    }

    /// `shape` is that of the first operand, and `kind` that of the result.
    fn by_component(
        &mut self,
        which: Intrinsic,
        operands: &[Value],
        shape: (Scalar, u8),
        kind: Scalar,
    ) -> Result<Value> {
        use Intrinsic::*;
        let first = operands[0];
        let function = match which {
            Reinterpret if types::scalar(shape.0) == types::scalar(kind) => return Ok(first),
            Reinterpret => return self.reinterpret(first, &kind.times(shape.1)),
            Select => return Ok(self.select(first, operands[1], operands[2])),
            Mad => {
                let product = self.operator(Multiply, first, operands[1]);
                return Ok(self.operator(Add, product, operands[2]));
            }
            Rcp => {
                let one = self.filled(shape, 1);
                return Ok(self.operator(BinaryOperator::Divide, one, first));
            }
            Sign => {
                let zero = self.filled(shape, 0);
                let [above, below] = [BinaryOperator::Greater, BinaryOperator::Less].map(|op| {
                    let holds = self.operator(op, first, zero);
                    self.convert(holds, Bool, Int)
                });
                return Ok(self.operator(Subtract, above, below));
            }
            Abs => MathFunction::Abs,
            Min => MathFunction::Min,
            Max => MathFunction::Max,
            Clamp => MathFunction::Clamp,
            Lerp => MathFunction::Mix,
            Floor => MathFunction::Floor,
            Ceil => MathFunction::Ceil,
            Trunc => MathFunction::Trunc,
            Round => MathFunction::Round,
            Frac => MathFunction::Fract,
            Saturate => MathFunction::Saturate,
            Step => MathFunction::Step,
            Sqrt => MathFunction::Sqrt,
            Rsqrt => MathFunction::InverseSqrt,
            Exp2 => MathFunction::Exp2,
            Log2 => MathFunction::Log2,
            Sin => MathFunction::Sin,
            Cos => MathFunction::Cos,
            // Only the wide check takes these, and its programs are not lowered.
            Math(_) => return Err(internal(which)),
            // These mix components or work on bits, so `intrinsic` lowers them.
            Any | All | Dot | Dot2Add | Dot4Add | Determinant | Pack | PackClampUnsigned
            | PackClampSigned | Unpack | Msad4 | Cross | Transpose | Mul | SplitDouble | CountBits
            | ReverseBits | FirstBitHigh | FirstBitLow | AsDouble | ToHalfBits | FromHalfBits => {
                return Err(internal(which));
            }
        };
        Ok(self.math(function, operands))
    }
}

fn column(cells: &[Value], at: usize, columns: usize) -> Vec<Value> {
    cells.iter().skip(at).step_by(columns).copied().collect()
}
