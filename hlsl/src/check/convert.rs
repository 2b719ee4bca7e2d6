//! Which values turn into which types.

use super::literal::{is_finer_than_float, widen};
use super::types::{is_data, is_value};
use super::{Checker, Rules, access, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::syntax::Span;
use crate::{Scalar, Type};

/// The same value, which can no longer be assigned to.
pub(super) fn copy(value: Expr) -> Expr {
    let ty = value.ty.clone();
    Expr::implied(ExprKind::Construct { implicit: false }, vec![value], ty)
}

/// `value` as one of its base structs.
fn sliced(value: &Expr, to: &Type) -> Option<Expr> {
    let base =
        |derived: &Expr| derived.ty.definition()?.base().map(|_| access::nth_member(derived.clone(), 0));
    std::iter::successors(base(value), base).find(|part| part.ty == *to).map(copy)
}

/// Of a scalar, a vector or a matrix.
pub(super) fn component(value: &Expr) -> Result<Scalar> {
    match (value.ty.component(), &value.ty) {
        (Some(scalar), _) => Ok(scalar),
        (None, Type::Enum(_)) => unsupported(value.span, "arithmetic on an enum"),
        (None, other) => {
            invalid(value.span, format!("expected a scalar, a vector or a matrix, found `{other}`"))
        }
    }
}

impl Checker<'_> {
    /// `value` for a variable, a parameter or a result of any type.
    pub(super) fn stored_as(&mut self, value: Expr, to: &Type) -> Result<Expr> {
        if super::heap::is_entry(&value.ty) {
            return self.heap_entry(value, to);
        } else if sliced(&value, to).is_some() {
            self.need_shader_model_6(0, value.span, "a struct as its base, without a cast,")?;
        }
        self.rules.implicit(value, to)
    }
}

impl Rules<'_> {
    fn converted(self, mut parts: Vec<Expr>, to: &Type, implicit: bool, span: Span) -> Expr {
        if parts.iter().any(|part| part.literal && is_finer_than_float(part))
            && to.scalars().contains(&Scalar::Double)
        {
            self.leave_open(span, "an inexact unsuffixed number as a `double`");
            parts.iter_mut().for_each(widen);
        }
        if to.scalars().iter().any(|kind| !kind.is_float()) {
            self.check_unsuffixed_at_step(&parts, span);
        }
        Expr::new(ExprKind::Construct { implicit }, parts, to.clone(), span)
    }

    /// Between scalars, vectors and matrices: a scalar spreads, and what is too large is cut.
    fn reshaped(self, mut value: Expr, to: &Type, implicit: bool, span: Span) -> Result<Expr> {
        match (&value.ty, to) {
            (Type::Numeric(_, 1), _) | (_, Type::Numeric(_, 1)) => {}
            (Type::Numeric(_, from), Type::Numeric(_, width)) if from >= width => {}
            (&Type::Matrix(from), Type::Matrix(part))
                if from.rows >= part.rows && from.columns >= part.columns =>
            {
                if from.columns > part.columns {
                    let corner = (0..part.rows)
                        .flat_map(|row| (0..part.columns).map(move |column| row * from.columns + column));
                    value = access::swizzle(value, corner.collect(), to.of(from.scalar));
                }
            }
            (from @ Type::Matrix(_), Type::Numeric(..)) | (from @ Type::Numeric(..), Type::Matrix(_)) => {
                let what = || format!("this conversion from `{from}` to `{to}`");
                let is_cut = from.size() > to.size() && (from.is_thin_matrix() || to.is_thin_matrix());
                if from.size() != to.size() && !is_cut {
                    return unsupported(span, what());
                } else if implicit || is_cut {
                    self.doubt(span, what());
                }
            }
            (from, _) if from.size() == 1 => self.doubt(span, format!("`{from}` as a scalar")),
            (from, _) => return invalid(span, format!("cannot convert `{from}` to `{to}`")),
        }
        Ok(self.converted(vec![value], to, implicit, span))
    }

    pub(super) fn implicit(self, value: Expr, to: &Type) -> Result<Expr> {
        let span = value.span;
        match (&value.ty, to) {
            (from, to) if from == to && *to != Type::Void => Ok(value),
            (from, to) if from.component().and(to.component()).is_some() => {
                self.reshaped(value, to, true, span)
            }
            (Type::Enum(from), Type::Numeric(_, 1)) if !from.scoped => {
                Ok(self.converted(vec![value], to, true, span))
            }
            (Type::Void, _) | (_, Type::Void) => {
                invalid(span, format!("cannot convert `{}` to `{to}`", value.ty))
            }
            _ if let Some(base) = sliced(&value, to) => Ok(base),
            // HLSL 2018 allows several of these.
            (from, to) => unsupported(span, format!("an implicit conversion from `{from}` to `{to}`")),
        }
    }

    /// `value` for a parameter of an intrinsic or of a resource's method. Where a function of the shader's own would take the
    /// first component for a scalar, DXC finds no overload.
    pub(super) fn intrinsic_argument(self, value: Expr, to: &Type) -> Result<Expr> {
        if matches!(to, Type::Numeric(_, 1)) && value.ty.component().is_some() && value.ty.size() > 1 {
            self.doubt(value.span, format!("`{}` for a scalar parameter of an intrinsic", value.ty));
        }
        self.implicit(value, to)
    }

    pub(super) fn explicit(self, value: Expr, to: &Type, span: Span) -> Result<Expr> {
        let is_zero = value.ty.size() == 1 && value.spelled_integers().is_some_and(|spelled| spelled == [0]);
        let what = || format!("a cast from `{}` to `{to}`", value.ty);
        let is_agreed = match (&value.ty, to) {
            (from, to) if !is_data(from) || !is_data(to) => return unsupported(span, what()),
            (from, to) if from.component().and(to.component()).is_some() => {
                return self.reshaped(value, to, false, span);
            }
            (from, to) if from == to || is_zero => true,
            (Type::Enum(_), Type::Numeric(_, 1)) => true,
            (Type::Numeric(scalar, 1), Type::Enum(definition)) => scalar.is_integer() && definition.fixed,
            _ if let Some(base) = sliced(&value, to) => return Ok(Expr { span, ..base }),
            (from, to) if from.has_bit_fields() || to.has_bit_fields() => return unsupported(span, what()),
            (from, to) if from.size() != 1 && from.size() < to.size() => return unsupported(span, what()),
            (from, to) if !from.is_regular() || !to.is_regular() => false,
            (Type::Numeric(_, 1), _) => true,
            (from, to) => from.size() == to.size() || (from.size() > to.size() && from.component().is_none()),
        };
        if !is_agreed {
            self.doubt(span, what());
        }
        Ok(self.converted(vec![value], to, false, span))
    }

    /// A constructor or an initializer list, whose parts fill `to` exactly.
    pub(super) fn construct(self, parts: Vec<Expr>, to: &Type, span: Span) -> Result<Expr> {
        /// For each scalar, its type if that is an enum.
        fn enums(ty: &Type) -> Vec<Option<Type>> {
            match ty {
                Type::Enum(_) => vec![Some(ty.clone())],
                Type::Array(..) | Type::Struct(_) => ty.parts().iter().flat_map(enums).collect(),
                _ => vec![None; ty.size()],
            }
        }
        let given = parts.iter().map(|part| part.ty.size()).sum::<usize>();
        if given != to.size() || parts.iter().any(|part| part.ty == Type::Void) {
            return invalid(span, format!("`{to}` takes {} scalars, not {given}", to.size()));
        }
        let what = || format!("a list of these types for `{to}`");
        // A list of resources is only taken element by element.
        if parts.iter().map(|part| &part.ty).eq(&to.parts()) && is_value(to) && !is_data(to) {
            self.doubt(span, what());
        } else if !parts.iter().map(|part| &part.ty).chain([to]).all(|ty| is_data(ty) && !ty.has_bit_fields())
        {
            return unsupported(span, what());
        } else if !parts.iter().flat_map(|part| enums(&part.ty)).eq(enums(to)) {
            self.doubt(span, what());
        }
        Ok(self.converted(parts, to, false, span))
    }

    /// The same shape, of another scalar kind.
    pub(super) fn to_scalar(self, value: Expr, scalar: Scalar) -> Result<Expr> {
        let ty = component(&value).map(|_| value.ty.of(scalar))?;
        self.implicit(value, &ty)
    }

    /// The kind in which `operands` meet. An unsuffixed number takes that of its neighbours.
    pub(super) fn common_kind(self, operands: &[&Expr], span: Span) -> Result<Scalar> {
        let kind_of = |operand: &&Expr| match &operand.ty {
            Type::Enum(definition) if !definition.scoped => {
                self.doubt(operand.span, "arithmetic on an enum");
                Ok(definition.scalar)
            }
            _ => component(operand),
        };
        let kinds = |literal| operands.iter().filter(move |operand| operand.literal == literal).map(kind_of);
        let (typed, bare) =
            (kinds(false).collect::<Result<Vec<_>>>()?, kinds(true).collect::<Result<Vec<_>>>()?);
        let kind = match (typed.iter().max().copied().unwrap_or(Scalar::Bool), bare.into_iter().max()) {
            (kind, None) => kind,
            (kind, Some(_)) if kind.is_float() => kind,
            (Scalar::Bool, Some(Scalar::Int)) => Scalar::Int,
            (kind, Some(Scalar::Float)) if kind.bits() == 32 => Scalar::Float,
            (kind, Some(Scalar::Int)) => kind,
            // Compilers agree on the type of a number above 2147483647 only beside one that holds it.
            (kind @ (Scalar::Uint | Scalar::Int64 | Scalar::Uint64), Some(Scalar::Uint)) => kind,
            (kind, Some(bare)) => {
                let what = format!("this unsuffixed number beside `{kind}`");
                if bare.is_float() {
                    self.doubt(span, what);
                } else {
                    self.leave_open(span, what);
                }
                if kind == Scalar::Bool || bare.is_float() { bare } else { kind }
            }
        };
        let fits = |operand: &&Expr| {
            operand.spelled_integers().is_some_and(|spelled| kind.range().contains(&spelled[0]))
        };
        if kind.is_integer()
            && kind.bits() == 16
            && !operands.iter().filter(|operand| operand.literal).all(fits)
        {
            self.leave_open(span, format!("an unsuffixed number that may be outside `{kind}`"));
        } else if typed.iter().any(|other| *other != kind && (other.is_minimum() || kind.is_minimum())) {
            self.doubt(span, "minimum precision beside another type");
        }
        // By the specification the wider signed kind wins. Both back ends of DXC make it unsigned.
        let is_unsigned = |kind: &&Scalar| kind.is_integer() && !kind.is_signed();
        if kind.is_signed()
            && let Some(narrower) = typed.iter().find(is_unsigned)
        {
            self.leave_open(span, format!("`{kind}` beside the narrower `{narrower}`"));
        }
        Ok(kind)
    }

    pub(super) fn common(self, operands: &[&Expr], span: Span) -> Result<Type> {
        common_shape(operands, self.common_kind(operands, span)?, span)
    }
}

/// The shape in which `operands` meet: scalars spread and longer vectors are cut.
pub(super) fn common_shape(operands: &[&Expr], scalar: Scalar, span: Span) -> Result<Type> {
    let mut shapes =
        operands.iter().map(|operand| operand.ty.of(scalar)).filter(|ty| !matches!(ty, Type::Numeric(_, 1)));
    shapes.try_fold(scalar.times(1), |so_far, next| match (&so_far, &next) {
        (Type::Numeric(_, 1), _) => Ok(next),
        (Type::Numeric(_, one), Type::Numeric(_, other)) => Ok(scalar.times(*one.min(other))),
        _ if so_far == next => Ok(next),
        _ => unsupported(span, format!("`{so_far}` beside `{next}`")),
    })
}
