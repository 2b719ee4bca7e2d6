use std::fmt::{self, Display};

use super::Commas;
use super::angles::{may_close, may_open};
use crate::Scalar;
use crate::syntax::*;

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value, kind) => {
                let suffix = match kind {
                    None => "",
                    Some(Scalar::Int64) => "ll",
                    Some(Scalar::Uint64) => "ull",
                    Some(_) => "u",
                };
                if value >= 0xffff && kind.is_some() {
                    write!(f, "{value:#x}{suffix}")
                } else {
                    write!(f, "{value}{suffix}")
                }
            }
            Self::Float(value, kind) => {
                let suffix = match kind {
                    None => "",
                    Some(Scalar::Half) => "h",
                    Some(Scalar::Double) => "L",
                    Some(_) => "f",
                };
                if value.is_finite() { write!(f, "{value:?}{suffix}") } else { write!(f, "1.#INF{suffix}") }
            }
        }
    }
}

const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;
const PREFIX: u8 = 13;
const POSTFIX: u8 = 14;

fn precedence(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::Assign(..) => ASSIGNMENT,
        ExprKind::Conditional(..) => CONDITIONAL,
        ExprKind::Binary(op, ..) => op.precedence(),
        // A number needs parentheses before `.x`.
        ExprKind::Unary(..)
        | ExprKind::Plus(_)
        | ExprKind::Cast(..)
        | ExprKind::Step { postfix: false, .. }
        | ExprKind::Literal(_) => PREFIX,
        _ => POSTFIX,
    }
}

/// An expression, in parentheses if it binds less tightly than the given level.
struct Operand<'a>(&'a Expr, u8);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if precedence(self.0) < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

/// Of operands with no bracket between them, puts those in parentheses whose `<` a later `>` could close.
fn kept_apart<'a, Row: AsMut<[Operand<'a>]>>(mut row: Row) -> Row {
    let mut is_closed = false;
    for Operand(expr, level) in
        row.as_mut().iter_mut().rev().filter(|operand| precedence(operand.0) >= operand.1)
    {
        if is_closed && may_open(expr) {
            *level = PREFIX;
        }
        is_closed |= may_close(expr);
    }
    row
}

fn listed(elements: &[Expr]) -> Vec<Operand<'_>> {
    kept_apart(elements.iter().map(|element| Operand(element, ASSIGNMENT)).collect())
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_stack(|| self.kind.fmt(f))
    }
}

impl Display for ExprKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ExprKind::Literal(literal) => literal.fmt(f),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Named(path) => path.fmt(f),
            ExprKind::Text(text) => write!(f, "\"{text}\""),
            ExprKind::Plus(operand) => write!(f, "+{}", Operand(operand, POSTFIX)),
            ExprKind::Comma(first, second) => {
                write!(f, "({})", Commas(&kept_apart([first, second].map(|part| Operand(part, ASSIGNMENT)))))
            }
            ExprKind::Unary(op, operand) => {
                // Keeps `-(-a)` from turning into `--a`.
                let signed = matches!(operand.kind, ExprKind::Unary(..) | ExprKind::Step { .. });
                write!(f, "{}{}", <&str>::from(op), Operand(operand, if signed { POSTFIX } else { PREFIX }))
            }
            ExprKind::Binary(op, left, right) => {
                // Only arithmetic relies on precedence: compilers warn about the rest, and readers misread it.
                let arithmetic = BinaryOp::Add.precedence();
                let (left_level, right_level) = match op.precedence() {
                    level if level >= arithmetic => (level, level + 1),
                    _ if op.is_comparison() => (arithmetic, arithmetic),
                    _ if op.is_logical() => (BinaryOp::Equal.precedence(), BinaryOp::Equal.precedence()),
                    _ => (PREFIX, PREFIX),
                };
                let [left, right] = kept_apart([Operand(left, left_level), Operand(right, right_level)]);
                write!(f, "{left} {} {right}", <&str>::from(op))
            }
            ExprKind::Assign(op, target, value) => {
                write!(f, "{} {}= {value}", Operand(target, PREFIX), op.map_or("", <&str>::from))
            }
            ExprKind::Step { down, postfix, target } => {
                let (sign, target) = (if *down { "--" } else { "++" }, Operand(target, POSTFIX));
                if *postfix { write!(f, "{target}{sign}") } else { write!(f, "{sign}{target}") }
            }
            ExprKind::Conditional(condition, accept, reject) => {
                let [condition, accept, reject] = kept_apart([
                    Operand(condition, BinaryOp::Equal.precedence()),
                    Operand(accept, CONDITIONAL + 1),
                    Operand(reject, CONDITIONAL + 1),
                ]);
                write!(f, "{condition} ? {accept} : {reject}")
            }
            ExprKind::Call(name, arguments) => write!(f, "{name}({})", Commas(&listed(arguments))),
            ExprKind::Method { object, name, arguments } => {
                write!(f, "{}.{name}({})", Operand(object, POSTFIX), Commas(&listed(arguments)))
            }
            ExprKind::Member(base, name) => write!(f, "{}.{name}", Operand(base, POSTFIX)),
            ExprKind::Index(base, index) => write!(f, "{}[{index}]", Operand(base, POSTFIX)),
            ExprKind::Cast(ty, operand) => write!(f, "({ty}){}", Operand(operand, PREFIX)),
            ExprKind::List(elements) => write!(f, "{{ {} }}", Commas(&listed(elements))),
        }
    }
}
