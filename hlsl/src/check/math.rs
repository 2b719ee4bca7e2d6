//! The types of the functions on floats whose accuracy follows from their formulas.

use super::Checker;
use super::intrinsic::{Arguments, FLOAT_LIKE};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Intrinsic, Math};
use crate::{Scalar, Type};

impl Checker<'_> {
    pub(super) fn math(&mut self, which: Math, arguments: Arguments<'_>) -> Result<Expr> {
        use Math::*;
        let Arguments { name, span, .. } = arguments;
        self.rules.doubt(span, format!("the function `{name}`, whose accuracy varies"));
        let count = match which {
            Atan2 | Pow | Fmod | Ldexp | Distance | Reflect => 2,
            Smoothstep | Refract | FaceForward => 3,
            Acos | Asin | Atan | Cosh | Sinh | Tan | Tanh | Exp | Log | Log10 | Degrees | Radians | IsNan
            | IsInf | IsFinite | Length | Normalize | NotNegative => 1,
        };
        let (operands, given) = arguments.alike(count, FLOAT_LIKE)?;
        let ty = match which {
            IsNan | IsInf | IsFinite => given.of(Scalar::Bool),
            Length | Distance if let Some(kind) = given.component() => Type::Numeric(kind, 1),
            Acos | Asin | Atan | Atan2 | Cosh | Sinh | Tan | Tanh | Exp | Log | Log10 | Pow | Fmod
            | Ldexp | Degrees | Radians | Smoothstep | Length | Distance | Normalize | Reflect | Refract
            | FaceForward | NotNegative => given,
        };
        Ok(Expr::new(ExprKind::Intrinsic(Intrinsic::Math(which)), operands, ty, span))
    }
}
