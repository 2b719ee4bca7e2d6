//! Which values turn into which types.

use super::{invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::syntax::Span;
use crate::{Scalar, Type};

pub(super) fn implicit(value: Expr, to: &Type) -> Result<Expr> {
    let span = value.span;
    match (&value.ty, to) {
        (from, to) if from == to && *to != Type::Void => Ok(value),
        (Type::Numeric(_, from), Type::Numeric(_, width)) if *from == 1 || from >= width => {
            Ok(Expr::new(ExprKind::Construct { implicit: true }, vec![value], to.clone(), span))
        }
        (Type::Numeric(..) | Type::Void, Type::Numeric(..)) | (_, Type::Void) => {
            invalid(span, format!("cannot convert `{}` to `{to}`", value.ty))
        }
        // HLSL 2018 allows several of these.
        (from, to) => unsupported(span, format!("an implicit conversion from `{from}` to `{to}`")),
    }
}

pub(super) fn explicit(value: Expr, to: &Type, span: Span) -> Result<Expr> {
    match (&value.ty, to) {
        (Type::Void, _) | (_, Type::Void) => unsupported(span, "a cast from or to `void`"),
        (Type::Numeric(_, from), Type::Numeric(_, width)) if *from > 1 && from < width => {
            invalid(span, format!("cannot convert `{}` to `{to}`", value.ty))
        }
        (Type::Numeric(_, 1), _) | (Type::Numeric(..), Type::Numeric(..)) => {
            Ok(Expr::new(ExprKind::Construct { implicit: false }, vec![value], to.clone(), span))
        }
        (from, to) => unsupported(span, format!("a cast from `{from}` to `{to}`")),
    }
}

/// A constructor or an initializer list, whose parts fill `to` exactly.
pub(super) fn construct(parts: Vec<Expr>, to: &Type, span: Span) -> Result<Expr> {
    let given = parts.iter().map(|part| part.ty.size()).sum::<usize>();
    if given != to.size() || parts.iter().any(|part| part.ty == Type::Void) {
        return invalid(span, format!("`{to}` takes {} scalars, not {given}", to.size()));
    }
    Ok(Expr::new(ExprKind::Construct { implicit: false }, parts, to.clone(), span))
}

pub(super) fn numeric(value: &Expr) -> Result<(Scalar, u8)> {
    match value.ty.numeric() {
        Some(numeric) => Ok(numeric),
        None => invalid(value.span, format!("expected a scalar or a vector, found `{}`", value.ty)),
    }
}

/// The same shape, of another scalar kind.
pub(super) fn to_scalar(value: Expr, scalar: Scalar) -> Result<Expr> {
    let (_, width) = numeric(&value)?;
    implicit(value, &scalar.times(width))
}

/// The type in which `operands` meet: scalars spread and longer vectors are cut.
pub(super) fn common(operands: &[&Expr], span: Span) -> Result<(Scalar, u8)> {
    let types = operands.iter().map(|operand| numeric(operand)).collect::<Result<Vec<_>>>()?;
    let scalar = types.iter().map(|&(scalar, _)| scalar).max().unwrap_or(Scalar::Int);
    let width = types.iter().map(|&(_, width)| width).filter(|&width| width > 1).min().unwrap_or(1);
    // Compilers agree on the type of such a number only beside a real `uint`.
    let is_uint = |operand: &&&Expr| matches!(operand.ty, Type::Numeric(Scalar::Uint, _));
    if scalar == Scalar::Uint && operands.iter().filter(is_uint).all(|operand| operand.literal) {
        return unsupported(span, "arithmetic on an unsuffixed number above 2147483647");
    }
    Ok((scalar, width))
}
