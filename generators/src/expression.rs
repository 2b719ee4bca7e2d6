//! Expressions without side effects, so that their order of evaluation never matters.

use hlsl::Scalar::{self, Bool, Uint};
use hlsl::Type;
use hlsl::syntax::{BinaryOp, Expr, ExprKind};

use crate::Feature;
use crate::access::Access;
use crate::state::{Construct, Generator, construct};

/// The scalar, vector or matrix to write, and how deep its operands may nest.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub kind: Scalar,
    /// A matrix's columns.
    pub width: u8,
    /// Only of a matrix.
    pub rows: Option<u8>,
    pub depth: u32,
}

impl Want {
    pub fn new(kind: Scalar, width: u8, depth: u32) -> Self {
        Self { kind, width, rows: None, depth }
    }

    pub fn like(ty: &Type, depth: u32) -> Option<Self> {
        match *ty {
            Type::Numeric(kind, width) => Some(Self::new(kind, width, depth)),
            Type::Matrix(matrix) => {
                Some(Self::new(matrix.scalar, 1, depth).matrix(matrix.rows, matrix.columns))
            }
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        self.rows.map_or(self.kind.times(self.width), |rows| Type::matrix(self.kind, rows, self.width))
    }

    pub fn of(self, kind: Scalar) -> Self {
        Self { kind, ..self }
    }

    pub fn wide(self, width: u8) -> Self {
        Self { width, rows: None, ..self }
    }

    pub fn matrix(self, rows: u8, columns: u8) -> Self {
        Self { width: columns, rows: Some(rows), ..self }
    }

    pub fn is_scalar(self) -> bool {
        self.width == 1 && self.rows.is_none()
    }

    /// `None` for a matrix.
    pub fn flat(self) -> Option<Self> {
        self.rows.is_none().then_some(self)
    }
}

type Emit = fn(&mut Generator<'_, '_>, Want) -> Option<Expr>;

const LEAVES: &[Construct<Emit>] = &[
    construct("variable", 14, |g, want| g.read(&want.ty(), want.depth)),
    construct("literal", 2, |g, want| Some(g.literal(want))),
    construct("buffer load", 3, |g, want| {
        g.buffer_load(&want.ty(), want.depth).or_else(|| g.converted_load(want))
    }),
];

const OPERATIONS: &[Construct<Emit>] = &[
    construct("leaf", 12, |g, want| Some(g.leaf(want))),
    construct("arithmetic", 14, |g, want| g.arithmetic(want)),
    construct("mixed arithmetic", 2, |g, want| g.mixed_arithmetic(want)),
    construct("comparison", 24, |g, want| g.comparison(want)),
    construct("logic", 6, |g, want| g.logic(want)),
    construct("unary", 2, |g, want| g.unary(want)),
    construct("selection", 3, |g, want| Some(g.selection(want))),
    construct("conversion", 5, |g, want| Some(g.conversion(want))),
    construct("reinterpretation", 1, |g, want| g.reinterpretation(want.flat()?)),
    construct("constructor", 5, |g, want| g.constructor(want)),
    construct("reshaping", 2, |g, want| g.reshaping(want)),
    construct("swizzle", 1, |g, want| Some(g.swizzled(want.flat()?))),
    construct("enum", 2, |g, want| g.enum_operation(want)),
    construct("intrinsic", 7, |g, want| g.intrinsic(want)),
    construct("bits", 6, |g, want| g.bit_operation(want.flat()?)),
    construct("matrix", 6, |g, want| g.matrix_operation(want)),
    construct("call", 6, |g, want| g.pure_call(&want.ty(), want.depth)),
    construct("wave", 8, |g, want| g.wave_operation(want)),
    construct("pixel", 10, |g, want| g.pixel_operation(want.flat()?)),
    construct("texture", 5, |g, want| g.texture_read(want.flat()?)),
];

impl Generator<'_, '_> {
    /// An expression of exactly the wanted type.
    pub fn numeric(&mut self, want: Want) -> Expr {
        let Some(depth) = want.depth.checked_sub(1) else { return self.leaf(want) };
        let operation = self.first_that_applies(OPERATIONS, |generator, emit| {
            emit(generator, Want { depth, ..want })
                .filter(|operation| !generator.calls_what_is_lacking(operation))
        });
        operation.unwrap_or_else(|| self.leaf(want))
    }

    fn calls_what_is_lacking(&self, expr: &Expr) -> bool {
        if self.settings.lacks.is_empty() {
            return false;
        }
        matches!(&expr.kind, ExprKind::Call(callee, _) if !self.settings.has(&callee.name))
            || expr.parts().into_iter().any(|part| self.calls_what_is_lacking(part))
    }

    fn leaf(&mut self, want: Want) -> Expr {
        let leaf = self.first_that_applies(LEAVES, |generator, emit| emit(generator, want));
        leaf.unwrap_or_else(|| self.literal(want))
    }

    /// For the kinds that no buffer holds, which would otherwise all start as constants.
    fn converted_load(&mut self, want: Want) -> Option<Expr> {
        let words = want.of(Uint);
        let loaded = (want.kind != Bool).then(|| self.buffer_load(&words.ty(), 0))??;
        Some(self.converted(loaded, Uint, want))
    }

    pub fn scalar(&mut self, kind: Scalar, depth: u32) -> Expr {
        self.numeric(Want::new(kind, 1, depth))
    }

    /// A `uint` that is seldom a constant.
    pub fn varying_uint(&mut self, depth: u32) -> Expr {
        let variable = self.entropy.percent(60).then(|| self.read(&Type::UINT, depth)).flatten();
        variable.unwrap_or_else(|| self.scalar(Uint, depth))
    }

    /// A `bool` that tends to differ between threads and iterations.
    pub fn condition(&mut self) -> Expr {
        if !self.entropy.percent(40) {
            let depth = self.entropy.range(1..=2);
            return self.scalar(Bool, depth);
        }
        let (op, by) = self.entropy.pick([
            (BinaryOp::And, 1),
            (BinaryOp::And, 2),
            (BinaryOp::Remainder, 3),
            (BinaryOp::And, 3),
        ]);
        let test = self.entropy.pick([BinaryOp::Equal, BinaryOp::NotEqual]);
        self.varying_uint(1).binary(op, Expr::uint(by)).binary(test, Expr::uint(0))
    }

    fn constructor(&mut self, want: Want) -> Option<Expr> {
        if want.is_scalar() {
            return None;
        } else if self.entropy.percent(15) {
            return Some(self.numeric(want.wide(1)).cast(want.ty()));
        }
        let (mut parts, mut missing) = (Vec::new(), want.ty().size() as u8);
        let part = Want { depth: if want.rows.is_some() { want.depth.min(1) } else { want.depth }, ..want };
        while missing > 0 {
            let width = if want.rows.is_some() && self.entropy.percent(80) {
                want.width
            } else {
                self.entropy.pick([1, 1, 2, 3])
            }
            .min(missing);
            parts.push(self.numeric(part.wide(width)));
            missing -= width;
        }
        Some(Expr::call(want.ty(), parts))
    }

    fn swizzled(&mut self, want: Want) -> Expr {
        if self.sometimes(Feature::Matrices, 25)
            && let ty @ Type::Matrix(matrix) = Type::matrix(want.kind, self.matrix_side(), self.matrix_side())
        {
            return self.exact_value(&ty, want.depth).member(self.matrix_swizzle(
                matrix,
                want.width,
                Access::Read,
            ));
        }
        let width = self.entropy.pick([2, 3, 4, 2, 3, 4, 1]);
        let vector = self.numeric(want.wide(width));
        match want.width == 1 && width > 1 && self.entropy.percent(30) {
            true => self.element(vector, width.into(), true, want.depth),
            false => self.narrowed(vector, width, want.width),
        }
    }

    /// `want` components of a vector that has `have`.
    pub fn narrowed(&mut self, vector: Expr, have: u8, want: u8) -> Expr {
        if have == want && self.entropy.percent(70) {
            vector
        } else {
            vector.member(self.swizzle(have, want, Access::Read))
        }
    }
}
