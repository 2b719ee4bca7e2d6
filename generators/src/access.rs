//! Paths into variables: members, elements and swizzles.

use hlsl::syntax::{BinaryOp, Expr};
use hlsl::{Matrix, Type};

use crate::guard::{Guard, Limit};
use crate::state::{Generator, Home, Variable};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    /// As an `out` argument, which a bit field cannot be.
    Pass,
}

/// The fields of a struct that hold a `wanted`.
fn fields_holding(whole: &Type, wanted: &Type, access: Access) -> Vec<(String, Type)> {
    let fields = whole.definition().map(|definition| definition.fields()).unwrap_or_default();
    let fitting = fields
        .into_iter()
        .filter(|field| (access != Access::Pass || field.bits.is_none()) && holds(&field.ty, wanted, access));
    fitting.map(|field| (field.name.clone(), field.ty.clone())).collect()
}

/// Whether some path into a `whole` gives a `wanted`.
pub(crate) fn holds(whole: &Type, wanted: &Type, access: Access) -> bool {
    match (whole, wanted) {
        _ if whole == wanted => true,
        (Type::Numeric(_, 2..) | Type::Matrix(_), &Type::Numeric(kind, want)) => {
            whole.component() == Some(kind) && (usize::from(want) <= whole.size() || access == Access::Read)
        }
        (Type::Array(element, _), _) => holds(element, wanted, access),
        _ => !fields_holding(whole, wanted, access).is_empty(),
    }
}

impl Generator<'_, '_> {
    pub fn can_write(&self, variable: &Variable) -> bool {
        variable.writable && (variable.home == Home::Local || !self.context.pure)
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
                && (access == Access::Read || self.can_write(variable))
                && holds(&variable.ty, wanted, access);
            if usable { position as u32 + 6 } else { 0 }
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
        self.part(Access::Write, 85, |_| true)
    }

    /// Some part of an eligible variable, and its type. `descent` is the chance of each step into an aggregate.
    pub fn part(
        &mut self,
        access: Access,
        descent: u32,
        eligible: impl Fn(&Variable) -> bool,
    ) -> Option<(Expr, Type)> {
        let usable = |variable: &&Variable| {
            eligible(variable)
                && !matches!(variable.home, Home::Handle(_))
                && (access == Access::Read || self.can_write(variable))
        };
        let variables: Vec<Variable> = self.variables.iter().filter(usable).cloned().collect();
        let variable = self.entropy.choose(&variables)?;
        let mut ty = variable.ty.clone();
        while self.entropy.percent(if ty.numeric().is_some() { 35 } else { descent }) {
            ty = match &ty {
                &Type::Numeric(kind, width) => kind.times(self.entropy.range(1..=width.into()) as u8),
                Type::Struct(definition) => self.entropy.choose(&definition.fields())?.ty.clone(),
                _ => self.entropy.choose(&ty.parts()).unwrap_or(ty),
            };
            if ty.parts().is_empty() {
                break;
            }
        }
        Some((self.path(&variable, &ty, access, 1), ty))
    }

    /// DXC drops a store to an element of a swizzle. That would hide other faults, so few programs have one.
    pub fn stores_into_swizzles(&mut self) -> bool {
        self.habit("stores into swizzles", 10)
    }

    /// The whole of a variable.
    pub fn root(&mut self, variable: &Variable, depth: u32) -> Expr {
        let name = match variable.name.split_once('.') {
            Some((buffer, field)) => Expr::name(buffer).member(field),
            None => Expr::name(&variable.name),
        };
        match variable.home {
            Home::Slot | Home::Shared => self.own_element(name, variable.home),
            Home::Table(length) => {
                let index = match depth > 0 && self.entropy.percent(60) {
                    true => self.varying_uint(depth - 1).binary(BinaryOp::Remainder, Expr::uint(length)),
                    false => Expr::uint(self.entropy.range(0..=length - 1)),
                };
                // Compilers differ on the order in which `Load` reads a matrix.
                let by_method = self.entropy.percent(20) && !matches!(variable.ty, Type::Matrix(_));
                if by_method { name.method("Load", [index]) } else { name.index(index) }
            }
            Home::Static => {
                self.used_statics.insert(variable.name.clone());
                name
            }
            _ => name,
        }
    }

    /// A path to a `wanted`, which the variable must hold.
    pub fn path(&mut self, variable: &Variable, wanted: &Type, access: Access, depth: u32) -> Expr {
        // Shader model 5 has indexable storage only for arrays of scalars and vectors.
        let restricted = access != Access::Read && self.dialect.is_model_5();
        let plain_array = matches!(&variable.ty, Type::Array(element, _) if element.numeric().is_some())
            && variable.home != Home::Object;
        let (mut path, mut ty) = (self.root(variable, depth), variable.ty.clone());
        loop {
            (path, ty) = match (&ty, wanted) {
                (&Type::Numeric(_, have @ 2..), Type::Numeric(_, 1)) if self.entropy.percent(25) => {
                    let may_swizzle = access == Access::Read || self.stores_into_swizzles();
                    let length = if may_swizzle && self.entropy.percent(25) {
                        self.entropy.range(2..=have.into()) as u8
                    } else {
                        0
                    };
                    let (vector, length) = if length == 0 {
                        (path, have)
                    } else {
                        (path.member(self.swizzle(have, length, access)), length)
                    };
                    return self.element(vector, length.into(), !restricted, depth);
                }
                (&Type::Numeric(_, have), &Type::Numeric(_, want))
                    if have != want || (have > 1 && self.entropy.percent(25)) =>
                {
                    return path.member(self.swizzle(have, want, access));
                }
                _ if ty == *wanted => return path,
                (&Type::Matrix(matrix), &Type::Numeric(_, want)) => {
                    let row = matrix.scalar.times(matrix.columns);
                    if matrix.columns == 1 || !holds(&row, wanted, access) || self.entropy.percent(35) {
                        return path.member(self.matrix_swizzle(matrix, want, access));
                    }
                    (self.element(path, matrix.rows.into(), !restricted, depth), row)
                }
                (Type::Array(element, length), _) => {
                    (self.element(path, *length, !restricted || plain_array, depth), (**element).clone())
                }
                _ => match self.entropy.choose(&fields_holding(&ty, wanted, access)) {
                    Some((name, field)) => (path.member(name), field),
                    None => return path,
                },
            };
        }
    }

    pub fn element(&mut self, base: Expr, length: u32, may_compute: bool, depth: u32) -> Expr {
        if !may_compute || depth == 0 || !self.entropy.percent(50) {
            return base.index(Expr::int(self.entropy.range(0..=length - 1).cast_signed()));
        }
        let index = self.varying_uint(depth - 1);
        let limit = self.entropy.pick([Limit::Below(length), Limit::UpTo(Expr::uint(length - 1))]);
        self.risky(base.index(index), Guard::Confine(vec![Limit::Keep, limit]))
    }

    /// `count` of the names, which are distinct unless they are only read.
    fn picks(&mut self, mut names: Vec<String>, count: u8, access: Access) -> String {
        let next = |_| {
            let at = self.entropy.range(0..=names.len() as u32 - 1) as usize;
            if access == Access::Read { names[at].clone() } else { names.remove(at) }
        };
        (0..count).map(next).collect()
    }

    pub fn swizzle(&mut self, have: u8, want: u8, access: Access) -> String {
        let letters = self.entropy.pick(["xyzw", "xyzw", "xyzw", "rgba"]).chars().take(have.into());
        self.picks(letters.map(String::from).collect(), want, access)
    }

    pub fn matrix_swizzle(&mut self, matrix: Matrix, want: u8, access: Access) -> String {
        let (prefix, first) = self.entropy.pick([("_m", 0), ("_", 1)]);
        let name =
            |cell: u8| format!("{prefix}{}{}", cell / matrix.columns + first, cell % matrix.columns + first);
        self.picks((0..matrix.rows * matrix.columns).map(name).collect(), want, access)
    }
}

/// A path to each scalar, vector, row and enum in `whole`.
pub(crate) fn leaves(whole: Expr, ty: &Type) -> Vec<(Expr, Type)> {
    match ty {
        Type::Matrix(Matrix { scalar, rows, columns: 1, .. }) => {
            (0..*rows).map(|row| (whole.clone().member(format!("_m{row}0")), scalar.times(1))).collect()
        }
        Type::Array(..) | Type::Matrix(_) => (0..)
            .zip(ty.parts())
            .flat_map(|(at, part)| leaves(whole.clone().index(Expr::int(at)), &part))
            .collect(),
        Type::Struct(definition) => definition
            .fields()
            .iter()
            .flat_map(|field| leaves(whole.clone().member(&field.name), &field.ty))
            .collect(),
        Type::Resource(_) => Vec::new(),
        _ => vec![(whole, ty.clone())],
    }
}
