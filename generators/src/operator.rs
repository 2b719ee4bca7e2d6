//! Operators on scalars, vectors and matrices.

use hlsl::Scalar::{self, Bool, Min16Int, Min16Uint};
use hlsl::syntax::BinaryOp::{self, *};
use hlsl::syntax::{Expr, ExprKind, UnaryOp};

use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::state::Generator;

impl Generator<'_, '_> {
    /// The operand that follows one of the wanted type, and so may be a scalar or a bare number.
    fn second_operand(&mut self, want: Want) -> Expr {
        match self.entropy.range(0..=13) {
            10..=11 => self.bare_literal(want.kind),
            12 => Expr::int(self.entropy.signed(0..=9)),
            13 => self.numeric(want.wide(1)),
            _ => self.numeric(want),
        }
    }

    /// DXC's SPIR-V back end has little but `+`, `-` and `*` for matrices, so few programs ask for more.
    pub fn has_all_operators(&mut self, want: Want) -> bool {
        want.rows.is_none()
            || (self.likes(crate::Feature::Matrices, "all matrix operators", 8)
                && self.settings.has("matrix-logic"))
    }

    /// An arithmetic or bit operator for `want`, its right operand, and its guard if it needs one.
    pub fn operator(&mut self, want: Want) -> Option<(BinaryOp, Expr, Option<Guard>)> {
        let kind = want.kind;
        let op = match kind {
            Bool => return None,
            _ if kind.is_float() || !self.has_all_operators(want) => {
                self.entropy.pick([Add, Subtract, Multiply])
            }
            Min16Int => self.entropy.pick([Add, Subtract, Multiply, And, Or, Xor, ShiftLeft, ShiftRight]),
            _ => self.entropy.pick([
                Add, Add, Subtract, Multiply, And, Or, Xor, Xor, ShiftLeft, ShiftRight, Divide, Remainder,
            ]),
        };
        let number = |value: i128| Expr::integer(kind, value);
        let has_varying_divisor = matches!(op, Divide | Remainder) && !self.entropy.percent(50);
        let mut right = match op {
            _ if has_varying_divisor => self.numeric(want),
            Divide | Remainder => number(self.entropy.range(1..=17).into()),
            ShiftLeft | ShiftRight if self.entropy.percent(60) => {
                number(self.entropy.range(0..=kind.bits() - 1).into())
            }
            _ => self.second_operand(want),
        };
        let mut limits = match op {
            Subtract if kind == Min16Uint => vec![Limit::From(number(63)), Limit::UpTo(number(63))],
            Add | Subtract | Multiply if kind.is_signed() && kind != Min16Int => {
                return Some((op, right, Some(Guard::Wrap(want.ty()))));
            }
            Add | Subtract | Multiply => return Some((op, right, Guard::small(&[want.ty(), want.ty()]))),
            ShiftLeft | ShiftRight if kind.is_minimum() => vec![
                if op == ShiftLeft { Limit::Mask(number(63)) } else { Limit::Keep },
                Limit::Mask(number(7)),
            ],
            Divide if kind.is_signed() => {
                vec![Limit::Keep, self.entropy.pick([Limit::From(number(1)), Limit::UpTo(number(-2))])]
            }
            Remainder if kind.is_signed() => {
                vec![Limit::Mask(number(*kind.range().end())), Limit::From(number(1))]
            }
            Divide | Remainder => vec![Limit::Keep, Limit::From(number(1))],
            _ => return Some((op, right, None)),
        };
        // A compiler copies functions and loops, and may refuse a copy that divides by zero, though these inputs never reach it.
        if has_varying_divisor && (!self.context.in_main || self.context.repeats > 1) {
            right = std::mem::replace(&mut limits[1], Limit::Keep).apply(right);
        }
        Some((op, right, Some(Guard::Confine(limits))))
    }

    pub fn arithmetic(&mut self, want: Want) -> Option<Expr> {
        let (op, right, guard) = self.operator(want)?;
        let operation = self.numeric(want).binary(op, right);
        Some(self.guarded_if(operation, guard))
    }

    /// With one operand of a lesser integer kind, which the operator promotes.
    pub fn mixed_arithmetic(&mut self, want: Want) -> Option<Expr> {
        let wraps = |kind: Scalar| !kind.is_float() && !kind.is_minimum();
        // Compilers differ on the sign of a signed kind beside a narrower unsigned one.
        let is_settled = |kind: Scalar| kind == Bool || kind.is_signed() || !want.kind.is_signed();
        let lesser =
            self.kind_where(|kind| kind < want.kind && wraps(kind) && wraps(want.kind) && is_settled(kind))?;
        let op = self.entropy.pick([Add, Subtract, Multiply, And, Or, Xor]);
        if op.is_bitwise() && !self.has_all_operators(want) {
            return None;
        }
        let (own, other) = (self.numeric(want), self.numeric(want.of(lesser)));
        let operation = if self.entropy.percent(50) { own.binary(op, other) } else { other.binary(op, own) };
        Some(self.guarded_if(
            operation,
            (want.kind.is_signed() && !op.is_bitwise()).then(|| Guard::Wrap(want.ty())),
        ))
    }

    pub fn comparison(&mut self, want: Want) -> Option<Expr> {
        let operands =
            (want.kind == Bool && self.has_all_operators(want)).then(|| want.of(self.number_kind()))?;
        let op = self.entropy.pick([Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual]);
        Some(self.numeric(operands).binary(op, self.second_operand(operands)))
    }

    /// A `bool` of the wanted shape. Even at depth 0 it is a comparison: few variables are `bool`s.
    pub fn test(&mut self, want: Want) -> Expr {
        let want = want.of(Bool);
        let comparison = (want.depth == 0).then(|| self.comparison(want)).flatten();
        comparison.unwrap_or_else(|| self.numeric(want))
    }

    pub fn logic(&mut self, want: Want) -> Option<Expr> {
        let left = (want.kind == Bool && self.has_all_operators(want)).then(|| self.numeric(want))?;
        let right = self.diverging(|generator| generator.numeric(want));
        let (op, function) = self.entropy.pick([(LogicalAnd, "and"), (LogicalOr, "or")]);
        Some(if !want.is_scalar() && self.dialect.is_hlsl_2021() {
            Expr::call(function, [left, right])
        } else {
            left.binary(op, right)
        })
    }

    pub fn unary(&mut self, want: Want) -> Option<Expr> {
        let op = match want.kind {
            Bool if self.has_all_operators(want) => UnaryOp::Not,
            Bool => return None,
            Min16Uint => return None,
            kind if kind.is_float() || !self.has_all_operators(want) => UnaryOp::Negate,
            _ => self.entropy.pick([UnaryOp::Negate, UnaryOp::Complement]),
        };
        let guard =
            if want.kind == Min16Int { Guard::small(&[want.ty()]) } else { Some(Guard::Wrap(want.ty())) };
        let operation = self.numeric(want).unary(op);
        Some(self.guarded_if(operation, guard.filter(|_| want.kind.is_signed() && op == UnaryOp::Negate)))
    }

    pub fn selection(&mut self, want: Want) -> Expr {
        let tested =
            if self.has_all_operators(want) && self.entropy.percent(50) { want } else { want.wide(1) };
        let condition = self.test(tested);
        let (accept, reject) = self.diverging(|generator| (generator.numeric(want), generator.numeric(want)));
        if self.dialect.is_hlsl_2021() && (!tested.is_scalar() || self.entropy.percent(15)) {
            return Expr::call("select", [condition, accept, reject]);
        }
        let chosen: Expr = ExprKind::Conditional(condition.into(), accept.into(), reject.into()).into();
        // `?:` turns a matrix of one row into a vector.
        if want.rows == Some(1) && want.width > 1 { chosen.cast(want.ty()) } else { chosen }
    }
}
