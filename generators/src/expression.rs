//! Expressions without side effects, so that their order of evaluation never matters.

use hlsl::Scalar::{self, Bool, Float, Int, Uint};
use hlsl::Type;
use hlsl::syntax::{BinaryOp, Expr, ExprKind, UnaryOp};

use crate::access::Access;
use crate::guard::{Guard, Limit};
use crate::state::{Construct, Generator, construct};

/// The scalar or vector to write, and how deep its operands may nest.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub kind: Scalar,
    pub width: u8,
    pub depth: u32,
}

impl Want {
    pub fn ty(self) -> Type {
        self.kind.times(self.width)
    }

    pub fn of(self, kind: Scalar) -> Self {
        Self { kind, ..self }
    }

    pub fn wide(self, width: u8) -> Self {
        Self { width, ..self }
    }
}

type Emit = fn(&mut Generator<'_, '_>, Want) -> Option<Expr>;

const LEAVES: &[Construct<Emit>] = &[
    construct("variable", 14, |g, want| g.read(&want.ty(), want.depth)),
    construct("literal", 2, |g, want| Some(g.literal(want.kind, want.width))),
    construct("buffer load", 3, |g, want| g.buffer_load(&want.ty(), want.depth)),
];

const OPERATIONS: &[Construct<Emit>] = &[
    construct("leaf", 12, |g, want| Some(g.leaf(want))),
    construct("arithmetic", 14, |g, want| g.arithmetic(want)),
    construct("comparison", 24, |g, want| g.comparison(want)),
    construct("logic", 6, |g, want| g.logic(want)),
    construct("unary", 2, |g, want| Some(g.unary(want))),
    construct("selection", 3, |g, want| Some(g.selection(want))),
    construct("conversion", 4, |g, want| Some(g.conversion(want))),
    construct("reinterpretation", 1, |g, want| g.reinterpretation(want)),
    construct("constructor", 5, |g, want| g.constructor(want)),
    construct("swizzle", 1, |g, want| Some(g.swizzled(want))),
    construct("intrinsic", 6, |g, want| Some(g.intrinsic(want))),
    construct("call", 5, |g, want| g.pure_call(&want.ty(), want.depth)),
    construct("wave", 8, |g, want| g.wave_operation(want)),
    construct("texture", 5, |g, want| g.texture_read(want)),
];

impl Generator<'_, '_> {
    /// An expression of exactly the wanted type.
    pub fn numeric(&mut self, want: Want) -> Expr {
        let Some(depth) = want.depth.checked_sub(1) else { return self.leaf(want) };
        let operation =
            self.first_that_applies(OPERATIONS, |generator, emit| emit(generator, Want { depth, ..want }));
        operation.unwrap_or_else(|| self.leaf(want))
    }

    fn leaf(&mut self, want: Want) -> Expr {
        let leaf = self.first_that_applies(LEAVES, |generator, emit| emit(generator, want));
        leaf.unwrap_or_else(|| self.literal(want.kind, want.width))
    }

    pub fn scalar(&mut self, kind: Scalar, depth: u32) -> Expr {
        self.numeric(Want { kind, width: 1, depth })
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

    /// Something that converts implicitly to `ty`. `None` for an array that no variable holds.
    pub fn value(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        match *ty {
            Type::Numeric(kind, _) if self.entropy.percent(8) => Some(self.bare_literal(kind)),
            Type::Numeric(Int | Uint, width) if self.entropy.percent(8) => {
                let kind = self.entropy.pick([Int, Uint, Bool]);
                Some(self.numeric(Want { kind, width, depth }))
            }
            Type::Numeric(kind, width) => Some(self.numeric(Want { kind, width, depth })),
            Type::Struct(_) => {
                let inner = depth.saturating_sub(1);
                let found = match self.entropy.range(0..=3) {
                    0 => self.buffer_load(ty, inner),
                    1 if depth > 0 => self.pure_call(ty, inner),
                    _ => None,
                };
                let found = found.or_else(|| self.read(ty, depth));
                Some(
                    found.unwrap_or_else(|| {
                        self.varying_uint(0).binary(BinaryOp::And, Expr::uint(7)).cast(ty)
                    }),
                )
            }
            _ => self.read(ty, depth),
        }
    }

    pub fn initializer(&mut self, ty: &Type, depth: u32) -> Expr {
        let listed = self.entropy.percent(if ty.numeric().is_some() { 5 } else { 45 })
            && ty.numeric().is_none_or(|(_, width)| width > 1);
        match (!listed).then(|| self.value(ty, depth)).flatten() {
            Some(value) => value,
            None => {
                ExprKind::List(ty.parts().iter().map(|part| self.list_element(part, depth.min(1))).collect())
                    .into()
            }
        }
    }

    /// A list neither spreads a scalar nor cuts a vector, so its elements have exactly their type.
    fn list_element(&mut self, ty: &Type, depth: u32) -> Expr {
        match *ty {
            Type::Numeric(kind, 1) if self.entropy.percent(30) => self.bare_literal(kind),
            Type::Numeric(kind, width) => self.numeric(Want { kind, width, depth }),
            _ => self.initializer(ty, 0),
        }
    }

    /// The operand that follows one of the wanted type, and so may be a scalar or a bare number.
    fn second_operand(&mut self, want: Want) -> Expr {
        match self.entropy.range(0..=9) {
            7..=8 => self.bare_literal(want.kind),
            9 => self.numeric(want.wide(1)),
            _ => self.numeric(want),
        }
    }

    /// An arithmetic or bit operator for `want`, its right operand, and its guard if it needs one.
    pub fn operator(&mut self, want: Want) -> Option<(BinaryOp, Expr, Option<Guard>)> {
        use BinaryOp::*;
        let op = match want.kind {
            Bool => return None,
            Float => self.entropy.pick([Add, Subtract, Multiply]),
            Int | Uint => self.entropy.pick([
                Add, Add, Subtract, Multiply, And, Or, Xor, Xor, ShiftLeft, ShiftRight, Divide, Remainder,
            ]),
        };
        let number =
            |value: i32| if want.kind == Int { Expr::int(value) } else { Expr::uint(value.cast_unsigned()) };
        let right = match op {
            Divide | Remainder if self.entropy.percent(50) => number(self.entropy.signed(1..=17)),
            Divide | Remainder => self.numeric(want),
            ShiftLeft | ShiftRight if self.entropy.percent(60) => number(self.entropy.signed(0..=31)),
            _ => self.second_operand(want),
        };
        let limits = match (want.kind, op) {
            (Float, _) => vec![Limit::SmallWhole; 2],
            (Int, Add | Subtract | Multiply) => return Some((op, right, Some(Guard::Wrap(want.width)))),
            (Int, Divide) => {
                vec![Limit::Keep, self.entropy.pick([Limit::From(number(1)), Limit::UpTo(number(-2))])]
            }
            (Int, Remainder) => vec![Limit::Mask(number(i32::MAX)), Limit::From(number(1))],
            (_, Divide | Remainder) => vec![Limit::Keep, Limit::From(number(1))],
            _ => return Some((op, right, None)),
        };
        Some((op, right, Some(Guard::Confine(limits))))
    }

    pub fn guarded_if(&mut self, expr: Expr, guard: Option<Guard>) -> Expr {
        match guard {
            Some(guard) => self.risky(expr, guard),
            None => expr,
        }
    }

    fn arithmetic(&mut self, want: Want) -> Option<Expr> {
        let (op, right, guard) = self.operator(want)?;
        let operation = self.numeric(want).binary(op, right);
        Some(self.guarded_if(operation, guard))
    }

    fn comparison(&mut self, want: Want) -> Option<Expr> {
        use BinaryOp::*;
        let operands = (want.kind == Bool).then(|| want.of(self.number_kind()))?;
        let op = self.entropy.pick([Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual]);
        Some(self.numeric(operands).binary(op, self.second_operand(operands)))
    }

    /// A `bool` of the wanted width. Even at depth 0 it is a comparison: few variables are `bool`s.
    pub fn test(&mut self, want: Want) -> Expr {
        let want = want.of(Bool);
        let comparison = (want.depth == 0).then(|| self.comparison(want)).flatten();
        comparison.unwrap_or_else(|| self.numeric(want))
    }

    fn logic(&mut self, want: Want) -> Option<Expr> {
        let left = (want.kind == Bool).then(|| self.numeric(want))?;
        let right = self.diverging(|generator| generator.numeric(want));
        let (op, function) = self.entropy.pick([(BinaryOp::LogicalAnd, "and"), (BinaryOp::LogicalOr, "or")]);
        Some(if want.width > 1 && self.hlsl_2021() {
            Expr::call(function, [left, right])
        } else {
            left.binary(op, right)
        })
    }

    fn unary(&mut self, want: Want) -> Expr {
        let op = match want.kind {
            Bool => UnaryOp::Not,
            Float => UnaryOp::Negate,
            Int | Uint => self.entropy.pick([UnaryOp::Negate, UnaryOp::Complement]),
        };
        let operation = self.numeric(want).unary(op);
        self.guarded_if(
            operation,
            (want.kind == Int && op == UnaryOp::Negate).then_some(Guard::Wrap(want.width)),
        )
    }

    fn selection(&mut self, want: Want) -> Expr {
        let width = self.entropy.pick([1, want.width]);
        let condition = self.test(want.wide(width));
        let (accept, reject) = self.diverging(|generator| (generator.numeric(want), generator.numeric(want)));
        if self.hlsl_2021() && (width > 1 || self.entropy.percent(15)) {
            return Expr::call("select", [condition, accept, reject]);
        }
        ExprKind::Conditional(condition.into(), accept.into(), reject.into()).into()
    }

    fn conversion(&mut self, want: Want) -> Expr {
        let from = self.scalar_kind();
        let operand = self.numeric(want.of(from));
        self.converted(operand, from, want.kind, want.width)
    }

    pub fn converted(&mut self, operand: Expr, from: Scalar, to: Scalar, width: u8) -> Expr {
        if from == to {
            return operand;
        }
        let conversion = if self.entropy.percent(40) {
            operand.cast(&to.times(width))
        } else {
            Expr::call(to.times(width), [operand])
        };
        let limit = match (from, to) {
            (Float, Int) => Some(Limit::Between(Expr::float(-65536.0), Expr::float(65536.0))),
            (Float, Uint) => Some(Limit::Between(Expr::float(0.0), Expr::float(65536.0))),
            (Int, Float) => Some(Limit::Between(Expr::int(-999), Expr::int(999))),
            (Uint, Float) => Some(Limit::Mask(Expr::uint(255))),
            _ => None,
        };
        self.guarded_if(conversion, limit.map(|limit| Guard::Confine(vec![limit])))
    }

    fn reinterpretation(&mut self, want: Want) -> Option<Expr> {
        let from = want.kind.is_integer().then(|| self.number_kind())?;
        let operand = self.numeric(want.of(from));
        Some(self.bits_of(operand, from, want.kind))
    }

    /// `asint` or `asuint`.
    pub fn bits_of(&mut self, operand: Expr, from: Scalar, to: Scalar) -> Expr {
        let guard = (from == Float).then(|| Guard::Confine(vec![Limit::NonZero(self.hlsl_2021())]));
        self.guarded_if(Expr::call(format!("as{to}"), [operand]), guard)
    }

    fn constructor(&mut self, want: Want) -> Option<Expr> {
        if want.width == 1 {
            return None;
        } else if self.entropy.percent(15) {
            return Some(self.numeric(want.wide(1)).cast(&want.ty()));
        }
        let (mut parts, mut missing) = (Vec::new(), want.width);
        while missing > 0 {
            let width = self.entropy.pick([1, 1, 2, 3]).min(missing);
            parts.push(self.numeric(want.wide(width)));
            missing -= width;
        }
        Some(Expr::call(want.ty(), parts))
    }

    fn swizzled(&mut self, want: Want) -> Expr {
        let width = self.entropy.range(2..=4) as u8;
        let vector = self.numeric(want.wide(width));
        self.narrowed(vector, width, want.width)
    }

    /// `want` components of a vector that has `have`.
    pub fn narrowed(&mut self, vector: Expr, have: u8, want: u8) -> Expr {
        if have == want && self.entropy.percent(70) {
            vector
        } else {
            vector.member(self.swizzle(have, want, Access::Read))
        }
    }

    fn intrinsic(&mut self, want: Want) -> Expr {
        let reduction = if want.width == 1 { "dot" } else { "mad" };
        let name = match want.kind {
            Bool if want.width == 1 => self.entropy.pick(["any", "all"]),
            Bool => return self.unary(want),
            Int => self.entropy.pick(["min", "max", "clamp", "abs", "sign", "mad", reduction]),
            Uint => self.entropy.pick([
                "min",
                "max",
                "clamp",
                "abs",
                "mad",
                reduction,
                "countbits",
                "reversebits",
                "firstbithigh",
                "firstbitlow",
            ]),
            Float => self.entropy.pick([
                "min", "max", "clamp", "abs", "mad", reduction, "floor", "ceil", "trunc", "round", "frac",
                "saturate", "step",
            ]),
        };
        let operand = match name {
            "any" | "all" => want.of(self.scalar_kind()).wide(self.entropy.range(2..=4) as u8),
            "dot" => want.wide(self.entropy.range(2..=4) as u8),
            "sign" => want.of(self.number_kind()),
            _ => want,
        };
        let count = match name {
            "mad" | "clamp" => 3,
            "min" | "max" | "dot" | "step" => 2,
            _ => 1,
        };
        let arguments: Vec<Expr> = (0..count).map(|_| self.numeric(operand)).collect();
        let limits = match (name, want.kind) {
            ("clamp", _) => {
                let middle = self.bare_literal(want.kind);
                Some(vec![Limit::Keep, Limit::UpTo(middle.clone()), Limit::From(middle)])
            }
            ("abs", Int) => Some(vec![Limit::From(Expr::int(-i32::MAX))]),
            ("mad" | "dot", Int) => Some(vec![Limit::Between(Expr::int(-9999), Expr::int(9999)); 3]),
            ("mad" | "dot" | "frac", Float) => Some(vec![Limit::SmallWhole; 3]),
            _ => None,
        };
        self.guarded_if(Expr::call(name, arguments), limits.map(Guard::Confine))
    }
}
