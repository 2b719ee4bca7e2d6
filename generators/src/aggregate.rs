//! Values of any type, and initializers.

use hlsl::syntax::{BinaryOp, Expr, ExprKind};
use hlsl::{Scalar, Type};

use crate::Feature;
use crate::expression::Want;
use crate::state::Generator;

impl Generator<'_, '_> {
    /// Something that converts implicitly to `ty`.
    pub fn value(&mut self, ty: &Type, depth: u32) -> Expr {
        match Want::like(ty, depth) {
            Some(want) if self.entropy.percent(6) => self.bare_literal(want.kind),
            Some(want) if self.entropy.percent(12) => self.convertible(want),
            // FXC wants a cast.
            None if self.dialect.has_model_6(0)
                && self.entropy.percent(25)
                && let Some(derived) = self.derived_value(ty, depth) =>
            {
                derived
            }
            _ => self.exact_value(ty, depth),
        }
    }

    pub fn exact_value(&mut self, ty: &Type, depth: u32) -> Expr {
        if let Some(want) = Want::like(ty, depth) {
            return self.numeric(want);
        }
        let inner = depth.saturating_sub(1);
        let found = match self.entropy.range(0..=7) {
            0..=1 => self.buffer_load(ty, inner),
            2..=3 if depth > 0 => self.pure_call(ty, inner),
            4 if self.dialect.has(Feature::Types) => self.flat_cast(ty, inner),
            5 => self.derived_value(ty, inner).map(|derived| derived.cast(ty)),
            _ => None,
        };
        let found = found.or_else(|| self.entropy.percent(85).then(|| self.read(ty, depth))?);
        found.unwrap_or_else(|| self.value_from_nothing(ty))
    }

    /// A variable's part whose struct inherits from `base`.
    pub fn derived_value(&mut self, base: &Type, depth: u32) -> Option<Expr> {
        let inherits = |ty: &&Type| ty.definition().is_some_and(|definition| definition.base() == Some(base));
        let derived = self.types.structs.iter().find(inherits)?.clone();
        self.read(&derived, depth)
    }

    fn value_from_nothing(&mut self, ty: &Type) -> Expr {
        let named = self
            .types
            .enums
            .iter()
            .find(|(other, _)| other == ty)
            .and_then(|(_, values)| self.entropy.choose(values));
        match (ty, named) {
            (Type::Enum(definition), Some(name)) if !definition.fixed || self.entropy.percent(60) => {
                Expr::name(name)
            }
            (Type::Enum(_), _) => self.small_uint().cast(ty),
            _ if ty.is_regular() => self.small_uint().cast(ty),
            _ => Expr::int(0).cast(ty),
        }
    }

    /// It converts to any kind.
    fn small_uint(&mut self) -> Expr {
        self.varying_uint(0).binary(BinaryOp::And, Expr::uint(7))
    }

    pub fn initializer(&mut self, ty: &Type, depth: u32) -> Expr {
        let chance = if ty.component().is_some() { 8 } else { 45 };
        if ty.parts().is_empty() || ty.has_bit_fields() || !self.entropy.percent(chance) {
            self.value(ty, depth)
        } else {
            self.list(ty, depth.min(1))
        }
    }

    fn list(&mut self, ty: &Type, depth: u32) -> Expr {
        let mut elements = Vec::new();
        for part in ty.parts() {
            match self.list_element(&part, depth) {
                // Inner braces are optional.
                Expr { kind: ExprKind::List(inner), .. } if self.entropy.percent(20) => {
                    elements.extend(inner)
                }
                element => elements.push(element),
            }
        }
        ExprKind::List(elements).into()
    }

    /// A list neither spreads a scalar nor cuts a vector, so its elements have exactly their size.
    fn list_element(&mut self, ty: &Type, depth: u32) -> Expr {
        match Want::like(ty, depth) {
            Some(want) if want.is_scalar() && self.entropy.percent(30) => self.bare_literal(want.kind),
            Some(want) if matches!(want.kind, Scalar::Int | Scalar::Uint) && self.entropy.percent(10) => {
                let kind = self.entropy.pick([Scalar::Int, Scalar::Uint, Scalar::Bool]);
                self.numeric(want.of(kind))
            }
            None if !ty.parts().is_empty() && self.entropy.percent(45) => self.list(ty, 0),
            _ => self.exact_value(ty, depth),
        }
    }
}
