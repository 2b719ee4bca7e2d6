use model::Language;

use super::convert::{common, implicit, numeric, to_scalar};
use super::{Checker, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Intrinsic};
use crate::syntax::{self, BinaryOp, Span, UnaryOp};
use crate::{Scalar, Type};

impl Checker {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &syntax::Expr, span: Span) -> Result<Expr> {
        let mut operand = self.expression(operand)?;
        match (op, common(&[&operand], span)?.0) {
            (UnaryOp::Not, _) => operand = to_scalar(operand, Scalar::Bool)?,
            (UnaryOp::Complement, Scalar::Float) => return invalid(span, "`~` needs an integer"),
            (_, Scalar::Bool) => return unsupported(span, "`-` or `~` on a `bool`"),
            _ => {}
        }
        let (ty, literal) = (operand.ty.clone(), operand.literal);
        Ok(Expr { literal, ..Expr::new(ExprKind::Unary(op), vec![operand], ty, span) })
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &syntax::Expr,
        right: &syntax::Expr,
        span: Span,
    ) -> Result<Expr> {
        let (left, right) = (self.expression(left)?, self.expression(right)?);
        if op.is_logical() {
            return self.logical(op, left, right, span);
        }
        let (scalar, width) = operand_type(op, &left, &right, span)?;
        let literal = left.literal && right.literal && !op.is_comparison();
        let ty = scalar.times(width);
        let operands = vec![implicit(left, &ty)?, implicit(right, &ty)?];
        let result = if op.is_comparison() { Scalar::Bool.times(width) } else { ty };
        Ok(Expr { literal, ..Expr::new(ExprKind::Binary(op), operands, result, span) })
    }

    fn logical(&self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        let (left, right) = (to_scalar(left, Scalar::Bool)?, to_scalar(right, Scalar::Bool)?);
        let is_and = op == BinaryOp::LogicalAnd;
        if self.language == Language::Hlsl2018 {
            return eager_logic(is_and, left, right, span);
        } else if left.ty != Type::BOOL || right.ty != Type::BOOL {
            return invalid(span, "HLSL 2021 has `and` and `or` for vectors");
        }
        let decided =
            Expr::new(ExprKind::Constant((!is_and).into()), Vec::new(), Type::BOOL, Span::default());
        let operands = if is_and { vec![left, right, decided] } else { vec![left, decided, right] };
        Ok(Expr::new(ExprKind::Conditional, operands, Type::BOOL, span))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &syntax::Expr,
        accept: &syntax::Expr,
        reject: &syntax::Expr,
        span: Span,
    ) -> Result<Expr> {
        let condition = to_scalar(self.expression(condition)?, Scalar::Bool)?;
        let (accept, reject) = (self.expression(accept)?, self.expression(reject)?);
        if accept.ty.numeric().is_none() {
            return unsupported(span, format!("`?:` on `{}`", accept.ty));
        } else if self.language == Language::Hlsl2018 {
            return select(condition, accept, reject, span);
        } else if condition.ty != Type::BOOL {
            return invalid(span, "HLSL 2021 has `select` for a vector condition");
        }
        let (scalar, width) = common(&[&accept, &reject], span)?;
        let (ty, literal) = (scalar.times(width), accept.literal && reject.literal);
        let operands = vec![condition, implicit(accept, &ty)?, implicit(reject, &ty)?];
        Ok(Expr { literal, ..Expr::new(ExprKind::Conditional, operands, ty, span) })
    }

    pub(super) fn assign(
        op: Option<BinaryOp>,
        target: Expr,
        value: Expr,
        yields_old: bool,
        span: Span,
    ) -> Result<Expr> {
        let ty = target.ty.clone();
        let value = match op {
            None => implicit(value, &ty)?,
            Some(op) => {
                let (scalar, width) = operand_type(op, &target, &value, span)?;
                let (target_scalar, target_width) = numeric(&target)?;
                // The compilers disagree on the type in which `int /= uint` or `int *= float` is computed.
                let wraps_alike = target_scalar.is_integer() && scalar.is_integer() && op.is_bitwise();
                if width != target_width || !(scalar == target_scalar || wraps_alike) {
                    return unsupported(span, format!("a compound assignment of `{}` to `{ty}`", value.ty));
                }
                implicit(value, &ty)?
            }
        };
        Ok(Expr::new(ExprKind::Assign { op, yields_old }, vec![target, value], ty, span))
    }
}

/// The type to which an operator converts both its operands.
fn operand_type(op: BinaryOp, left: &Expr, right: &Expr, span: Span) -> Result<(Scalar, u8)> {
    let (scalar, width) = common(&[left, right], span)?;
    let symbol = <&str>::from(op);
    let divides = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
    match scalar {
        Scalar::Float if op.is_bitwise() || op.is_shift() => {
            invalid(span, format!("`{symbol}` needs integers"))
        }
        Scalar::Float if divides => unsupported(span, format!("`{symbol}` on floats, which is inexact")),
        _ if divides && right.spelled_integers().is_some_and(|divisor| divisor.contains(&0)) => {
            unsupported(span, "a division by the constant zero, which compilers may refuse")
        }
        _ if op.is_shift() && (left.literal || numeric(left)?.0 != scalar || scalar == Scalar::Bool) => {
            unsupported(span, "a shift whose left operand does not settle its type")
        }
        Scalar::Bool if op.is_bitwise() || matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => {
            Ok((scalar, width))
        }
        Scalar::Bool => unsupported(span, format!("`{symbol}` on two `bool`s")),
        _ => Ok((scalar, width)),
    }
}

/// `&&` or `||` by component, with both sides evaluated.
pub(super) fn eager_logic(is_and: bool, left: Expr, right: Expr, span: Span) -> Result<Expr> {
    let ty = Scalar::Bool.times(common(&[&left, &right], span)?.1);
    let op = if is_and { BinaryOp::And } else { BinaryOp::Or };
    Ok(Expr::new(ExprKind::Binary(op), vec![implicit(left, &ty)?, implicit(right, &ty)?], ty, span))
}

/// `?:` by component, with both arms evaluated.
pub(super) fn select(condition: Expr, accept: Expr, reject: Expr, span: Span) -> Result<Expr> {
    let (scalar, _) = common(&[&accept, &reject], span)?;
    let (_, width) = common(&[&condition, &accept, &reject], span)?;
    let (ty, literal) = (scalar.times(width), accept.literal && reject.literal);
    let operands = vec![
        implicit(condition, &Scalar::Bool.times(width))?,
        implicit(accept, &ty)?,
        implicit(reject, &ty)?,
    ];
    Ok(Expr { literal, ..Expr::new(ExprKind::Intrinsic(Intrinsic::Select), operands, ty, span) })
}
