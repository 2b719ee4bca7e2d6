//! Notes the constructs that show in types and in finished expressions.

use super::{Checker, ray};
use crate::ir::{Expr, ExprKind, Intrinsic};
use crate::syntax::UnaryOp;
use crate::{Construct, Type};

/// Whether a float can be a whole number and a half, as far as its form shows.
fn may_be_halfway(value: &Expr) -> bool {
    use Intrinsic::*;
    let Some(kind) = value.ty.component() else { return true };
    match value.kind {
        _ if !kind.is_float() => false,
        ExprKind::Real(number) => (number as f32).fract().abs() == 0.5 || kind.bits() == 16,
        ExprKind::Intrinsic(Floor | Ceil | Trunc | Round | Step) => false,
        // A narrower float may round to one.
        ExprKind::Construct { .. } if kind.bits() == 16 => {
            value.operands.iter().any(|part| part.ty.scalars().iter().any(|kind| kind.is_float()))
        }
        ExprKind::Construct { .. }
        | ExprKind::Swizzle(_)
        | ExprKind::Unary(UnaryOp::Negate)
        | ExprKind::Intrinsic(Abs | Min | Max | Clamp | Saturate) => {
            value.operands.iter().any(may_be_halfway)
        }
        _ => true,
    }
}

impl Checker<'_> {
    pub(super) fn note_type(&mut self, ty: &Type) {
        let shape = match ty {
            Type::Numeric(_, 2..) => Some(Construct::Vector),
            Type::Matrix(_) => Some(Construct::Matrix),
            Type::Enum(_) => Some(Construct::Enum),
            Type::Array(element, _) => {
                self.note_type(element);
                Some(if element.depth() > 0 { Construct::NestedArray } else { Construct::Array })
            }
            Type::Struct(definition) => Some(match definition.name.name.as_str() {
                _ if ray::is_query(ty) => Construct::RayQuery,
                "RayDesc" => Construct::RayDesc,
                "BuiltInTriangleIntersectionAttributes" => Construct::TriangleAttributes,
                _ if ty.depth() > 1 => Construct::NestedStruct,
                _ => Construct::Struct,
            }),
            _ => None,
        };
        self.program
            .constructs
            .extend(shape.into_iter().chain(ty.component().and_then(Construct::of_scalar)));
    }

    pub(super) fn note_expression(&mut self, expr: &Expr) {
        if self.flags.profile.is_direct3d9() {
            self.check_for_shader_model_3(expr);
        }
        let is_by_component = match expr.kind {
            ExprKind::Intrinsic(which) => {
                !matches!(which, Intrinsic::Mul | Intrinsic::Transpose | Intrinsic::Determinant)
            }
            _ => matches!(expr.kind, ExprKind::Wave(_)),
        };
        if is_by_component && expr.operands.iter().any(|operand| matches!(operand.ty, Type::Matrix(_))) {
            self.note(Construct::MatrixArgument);
        }
        match (&expr.kind, expr.operands.as_slice()) {
            (ExprKind::Construct { .. }, [only]) if only.ty != expr.ty => {
                let flat = (only.ty.depth() > 0 || expr.ty.depth() > 0) && only.ty.size() > 1;
                if expr.ty.depth() > 0 && !flat && !matches!(only.kind, ExprKind::Constant(0)) {
                    self.note(Construct::NonzeroSplat);
                }
                match only.ty.size().cmp(&expr.ty.size()) {
                    _ if flat => self.note(Construct::FlatCast),
                    _ if matches!(expr.ty, Type::Array(..)) => self.note(Construct::SplatToArray),
                    std::cmp::Ordering::Less => self.note(Construct::Splat),
                    std::cmp::Ordering::Greater => self.note(Construct::Truncation),
                    std::cmp::Ordering::Equal => {}
                }
            }
            (ExprKind::Intrinsic(Intrinsic::Round), [value]) if may_be_halfway(value) => {
                self.note(Construct::RoundHalfway)
            }
            (ExprKind::Conditional, _) => self.note(Construct::Selection),
            (ExprKind::Constant(_) | ExprKind::Real(_), _) if expr.ty != Type::BOOL => {
                self.note_type(&expr.ty)
            }
            _ => {}
        }
        expr.operands.iter().for_each(|operand| self.note_expression(operand));
    }
}
