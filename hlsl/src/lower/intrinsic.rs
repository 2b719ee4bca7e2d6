use naga::{BinaryOperator, Expression, MathFunction, RelationalFunction};

use super::builder::{Builder, Value};
use super::expression::numeric;
use crate::error::Result;
use crate::ir::Intrinsic;
use crate::{Scalar, Type};

impl Builder<'_, '_> {
    /// `given` is the type of the first operand.
    pub(super) fn intrinsic(
        &mut self,
        which: Intrinsic,
        operands: &[Value],
        given: &Type,
        result: &Type,
    ) -> Result<Value> {
        let ((kind, width), first) = (numeric(given)?, operands[0]);
        let function = match which {
            Intrinsic::Any | Intrinsic::All if width == 1 => return Ok(first),
            Intrinsic::Any | Intrinsic::All => {
                let fun =
                    if which == Intrinsic::Any { RelationalFunction::Any } else { RelationalFunction::All };
                return Ok(self.emit(Expression::Relational { fun, argument: first }));
            }
            Intrinsic::AsInt | Intrinsic::AsUint | Intrinsic::AsFloat => {
                return self.reinterpret(first, result);
            }
            Intrinsic::Select => {
                return Ok(self.emit(Expression::Select {
                    condition: first,
                    accept: operands[1],
                    reject: operands[2],
                }));
            }
            Intrinsic::Mad => {
                let product = self.operator(BinaryOperator::Multiply, first, operands[1]);
                return Ok(self.operator(BinaryOperator::Add, product, operands[2]));
            }
            Intrinsic::Dot if width == 1 => {
                return Ok(self.operator(BinaryOperator::Multiply, first, operands[1]));
            }
            Intrinsic::Sign => {
                let (sign, from) = match kind {
                    Scalar::Uint => (self.convert(first, kind, Scalar::Bool), Scalar::Bool),
                    _ => (self.math(MathFunction::Sign, operands), kind),
                };
                return Ok(self.convert(sign, from, Scalar::Int));
            }
            Intrinsic::Abs => MathFunction::Abs,
            Intrinsic::Min => MathFunction::Min,
            Intrinsic::Max => MathFunction::Max,
            Intrinsic::Clamp => MathFunction::Clamp,
            Intrinsic::Dot => MathFunction::Dot,
            Intrinsic::Floor => MathFunction::Floor,
            Intrinsic::Ceil => MathFunction::Ceil,
            Intrinsic::Trunc => MathFunction::Trunc,
            Intrinsic::Round => MathFunction::Round,
            Intrinsic::Frac => MathFunction::Fract,
            Intrinsic::Saturate => MathFunction::Saturate,
            Intrinsic::Step => MathFunction::Step,
            Intrinsic::CountBits => MathFunction::CountOneBits,
            Intrinsic::ReverseBits => MathFunction::ReverseBits,
            Intrinsic::FirstBitHigh => MathFunction::FirstLeadingBit,
            Intrinsic::FirstBitLow => MathFunction::FirstTrailingBit,
        };
        Ok(self.math(function, operands))
    }
}
