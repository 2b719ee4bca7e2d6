//! Paths into variables: members, elements and swizzles.

use hlsl::Type;
use hlsl::syntax::Expr;

use crate::guard::{Guard, Limit};
use crate::state::{Generator, Variable};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Whether some path into a `whole` gives a `wanted`.
fn holds(whole: &Type, wanted: &Type, access: Access) -> bool {
    match (whole, wanted) {
        _ if whole == wanted => true,
        (Type::Numeric(kind, have), Type::Numeric(wanted_kind, want)) => {
            kind == wanted_kind && (want < have || (access == Access::Read && *have > 1))
        }
        (Type::Array(element, _), _) => holds(element, wanted, access),
        (Type::Struct(definition), _) => {
            definition.members.iter().any(|(_, member)| holds(member, wanted, access))
        }
        _ => false,
    }
}

impl Generator<'_, '_> {
    pub fn can_write(&self, variable: &Variable) -> bool {
        variable.writable && !(variable.global && self.context.pure)
    }

    /// A variable that holds a `wanted`. Recent ones are likelier, which chains computations.
    pub fn variable_holding(
        &mut self,
        wanted: &Type,
        access: Access,
        eligible: impl Fn(&Variable) -> bool,
    ) -> Option<Variable> {
        let weight = |(position, variable): (usize, &Variable)| {
            let usable = eligible(variable)
                && holds(&variable.ty, wanted, access)
                && (access == Access::Read || self.can_write(variable));
            if usable { position as u32 + 4 } else { 0 }
        };
        let weights: Vec<u32> = self.variables.iter().enumerate().map(weight).collect();
        self.entropy.weighted(&weights).map(|chosen| self.variables[chosen].clone())
    }

    pub fn read(&mut self, wanted: &Type, depth: u32) -> Option<Expr> {
        let variable = self.variable_holding(wanted, Access::Read, |_| true)?;
        Some(self.path(&variable, wanted, Access::Read, depth))
    }

    /// Some part of a writable variable, and its type.
    pub fn place(&mut self) -> Option<(Expr, Type)> {
        let writable: Vec<Variable> =
            self.variables.iter().filter(|variable| self.can_write(variable)).cloned().collect();
        let variable = self.entropy.choose(&writable)?;
        let mut ty = variable.ty.clone();
        while self.entropy.percent(if ty.numeric().is_some() { 35 } else { 85 }) {
            ty = match ty {
                Type::Numeric(kind, width) => kind.times(self.entropy.range(1..=width.into()) as u8),
                _ => self.entropy.choose(&ty.parts())?,
            };
        }
        Some((self.path(&variable, &ty, Access::Write, 1), ty))
    }

    /// A path to a `wanted`, which the variable must hold.
    pub fn path(&mut self, variable: &Variable, wanted: &Type, access: Access, depth: u32) -> Expr {
        // Shader model 5 has indexable storage only for arrays of scalars and vectors.
        let restricted = access == Access::Write && self.shader_model_5();
        let plain_array = matches!(&variable.ty, Type::Array(element, _) if element.numeric().is_some());
        let (mut path, mut ty) = (Expr::name(&variable.name), variable.ty.clone());
        loop {
            (path, ty) = match (&ty, wanted) {
                (&Type::Numeric(_, have @ 2..), Type::Numeric(_, 1)) if self.entropy.percent(20) => {
                    return self.element(path, have.into(), !restricted, depth);
                }
                (&Type::Numeric(_, have), &Type::Numeric(_, want))
                    if have != want || (have > 1 && self.entropy.percent(25)) =>
                {
                    return path.member(self.swizzle(have, want, access));
                }
                _ if ty == *wanted => return path,
                (Type::Array(element, length), _) => {
                    (self.element(path, *length, !restricted || plain_array, depth), (**element).clone())
                }
                (Type::Struct(definition), _) => {
                    let fitting: Vec<_> = definition
                        .members
                        .iter()
                        .filter(|(_, member)| holds(member, wanted, access))
                        .cloned()
                        .collect();
                    let Some((name, member)) = self.entropy.choose(&fitting) else { return path };
                    (path.member(name), member)
                }
                _ => return path,
            };
        }
    }

    fn element(&mut self, base: Expr, length: u32, may_compute: bool, depth: u32) -> Expr {
        if !may_compute || depth == 0 || !self.entropy.percent(50) {
            return base.index(Expr::int(self.entropy.range(0..=length - 1).cast_signed()));
        }
        let index = self.varying_uint(depth - 1);
        let limit = self.entropy.pick([Limit::Below(length), Limit::UpTo(Expr::uint(length - 1))]);
        self.risky(base.index(index), Guard::Confine(vec![Limit::Keep, limit]))
    }

    pub fn swizzle(&mut self, have: u8, want: u8, access: Access) -> String {
        let mut letters: Vec<char> =
            self.entropy.pick(["xyzw", "xyzw", "xyzw", "rgba"]).chars().take(have.into()).collect();
        let next = |_| {
            let at = self.entropy.range(0..=letters.len() as u32 - 1) as usize;
            if access == Access::Write { letters.remove(at) } else { letters[at] }
        };
        (0..want).map(next).collect()
    }
}

/// A path to each scalar and vector in `whole`.
pub(crate) fn leaves(whole: Expr, ty: &Type) -> Vec<(Expr, Type)> {
    match ty {
        Type::Array(element, length) => (0..*length)
            .flat_map(|at| leaves(whole.clone().index(Expr::int(at.cast_signed())), element))
            .collect(),
        Type::Struct(definition) => {
            definition.members.iter().flat_map(|(name, ty)| leaves(whole.clone().member(name), ty)).collect()
        }
        _ => vec![(whole, ty.clone())],
    }
}
