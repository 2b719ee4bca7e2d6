//! Changes of kind and of shape.

use hlsl::Scalar::{self, Bool, Float, Int, Uint};
use hlsl::Type;
use hlsl::syntax::{BinaryOp, Expr};

use crate::Feature;
use crate::expression::Want;
use crate::guard::{Guard, Limit};

use crate::state::Generator;

/// What keeps a value of the wanted type convertible to `to`. `None` if all are.
pub(crate) fn conversion_limit(value: Want, to: Scalar) -> Option<Limit> {
    let from = value.kind;
    Some(match (from.is_float(), to.is_float()) {
        _ if from == to || from == Bool || to == Bool => return None,
        (true, true) => Limit::Small(value.ty()),
        (true, false) => Limit::Between(
            Expr::integer(from, if to.is_signed() { -999 } else { 0 }),
            Expr::integer(from, 999),
        ),
        (false, true) if from.is_signed() => Limit::around_zero(from, 999),
        (false, false) if !to.is_minimum() => return None,
        (false, _) if from.is_signed() => Limit::Between(Expr::integer(from, 0), Expr::integer(from, 255)),
        (false, _) if value.rows.is_some() => Limit::UpTo(Expr::integer(from, 255)),
        (false, _) => Limit::Mask(Expr::integer(from, 255)),
    })
}

impl Generator<'_, '_> {
    pub fn conversion(&mut self, want: Want) -> Expr {
        let from = self.scalar_kind();
        let operand = self.numeric(want.of(from));
        self.converted(operand, from, want)
    }

    /// `operand` has the wanted shape already.
    pub fn converted(&mut self, operand: Expr, from: Scalar, want: Want) -> Expr {
        if from == want.kind {
            return operand;
        }
        let conversion =
            if self.entropy.percent(40) { operand.cast(want.ty()) } else { Expr::call(want.ty(), [operand]) };
        self.guarded_if(
            conversion,
            conversion_limit(want.of(from), want.kind).map(|limit| Guard::Confine(vec![limit])),
        )
    }

    /// Of another kind or shape, which converts implicitly to the wanted one.
    pub fn convertible(&mut self, want: Want) -> Expr {
        let given = match self.entropy.range(0..=3) {
            0 => want.wide(1),
            1 => self.larger(want),
            _ => want.of(self.scalar_kind()),
        };
        let value = self.numeric(given);
        self.guarded_if(value, conversion_limit(given, want.kind).map(Box::new).map(Guard::Whole))
    }

    fn larger(&mut self, want: Want) -> Want {
        let mut grown = |side: u8| self.entropy.range(side.into()..=4) as u8;
        Want { rows: want.rows.map(&mut grown), width: grown(want.width), ..want }
    }

    /// A cast that cuts a vector or a matrix, turns one into the other, or flattens an aggregate.
    pub fn reshaping(&mut self, want: Want) -> Option<Expr> {
        let other = match (want.rows, want.width) {
            _ if self.sometimes(Feature::Types, 35) => return self.flat_cast(&want.ty(), want.depth),
            (None, 4) if self.sometimes(Feature::Matrices, 50) => want.matrix(2, 2),
            (Some(2), 2) if self.entropy.percent(50) => want.wide(4),
            _ => self.larger(want),
        };
        Some(self.numeric(other).cast(want.ty()))
    }

    /// The first scalars of a struct or an array in scope, as a `ty`.
    pub fn flat_cast(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        // FXC cuts nothing off to make a matrix.
        let may_cut = !matches!(ty, Type::Matrix(_)) || self.dialect.has_model_6(0);
        let fits = |from: &Type| {
            from.component().is_none()
                && !matches!(from, Type::Resource(_))
                && from.is_regular()
                && (from.size() == ty.size() || (may_cut && from.size() > ty.size()))
                && from != ty
        };
        let sources: Vec<Type> =
            self.variables.iter().map(|variable| variable.ty.clone()).filter(fits).collect();
        let source = self.entropy.choose(&sources).filter(|_| ty.is_regular())?;
        let cast = self.read(&source, depth)?.cast(ty);
        let can_fail = source
            .scalars()
            .into_iter()
            .zip(ty.scalars())
            .any(|(from, to)| conversion_limit(Want::new(from, 1, 0), to).is_some());
        Some(self.guarded_if(cast, can_fail.then(|| Guard::instead(Expr::int(1).cast(ty)))))
    }

    /// An enum as a number, or a comparison of two.
    pub fn enum_operation(&mut self, want: Want) -> Option<Expr> {
        let (ty, _) = self.entropy.choose(&self.types.enums).filter(|_| want.is_scalar())?;
        let (value, kind) = (self.exact_value(&ty, want.depth), *ty.scalars().first()?);
        Some(match want.kind {
            Bool => value.binary(
                self.entropy.pick([BinaryOp::Equal, BinaryOp::NotEqual]),
                self.exact_value(&ty, want.depth),
            ),
            _ => self.converted(value.cast(kind.times(1)), kind, want),
        })
    }

    pub fn reinterpretation(&mut self, want: Want) -> Option<Expr> {
        let from = matches!(want.kind, Int | Uint).then(|| self.entropy.pick([Uint, Int, Float]))?;
        let operand = self.numeric(want.of(from));
        Some(self.bits_of(operand, from, want.kind))
    }

    /// `asuint`, `asfloat16` and the like.
    pub fn bits_of(&mut self, operand: Expr, from: Scalar, to: Scalar) -> Expr {
        let name = match to {
            Scalar::Half => "asfloat16".into(),
            _ => format!("as{to}").replace("_t", ""),
        };
        // A sign, a modest exponent and a short fraction.
        let (mask, set) = if to == Float { (0x01f0_0000, 0x4000_0000) } else { (0x0f00, 0x4000) };
        let limit = match (from.is_float(), to.is_float()) {
            (true, _) => Some(Limit::NonZero(from, self.dialect.is_hlsl_2021())),
            (false, true) => Some(Limit::Bits(Expr::integer(from, mask), Expr::integer(from, set))),
            (false, false) => None,
        };
        self.guarded_if(Expr::call(name, [operand]), limit.map(|limit| Guard::Confine(vec![limit])))
    }
}
