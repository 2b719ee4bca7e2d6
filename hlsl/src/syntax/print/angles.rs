//! Where a `<` and a later `>` would read as a template's brackets, as in `f(a < T, b > (c))`.

use crate::syntax::*;

/// Whether `expr` has a `<` outside all brackets.
pub(super) fn may_open(expr: &Expr) -> bool {
    has_bare(expr, &|op, _| op == BinaryOp::Less)
}

/// Whether `expr` has a `>` outside all brackets, before something that can also follow a template's arguments.
pub(super) fn may_close(expr: &Expr) -> bool {
    has_bare(expr, &|op, right| {
        op == BinaryOp::ShiftRight || op == BinaryOp::Greater && !starts_with_word(right)
    })
}

/// `false` where that would take a closer look.
fn starts_with_word(operand: &Expr) -> bool {
    let mut first = operand;
    while let ExprKind::Member(base, _) | ExprKind::Index(base, _) = &first.kind {
        first = base;
    }
    match &first.kind {
        ExprKind::Literal(_) => std::ptr::eq(first, operand),
        ExprKind::Name(name) => !name.starts_with(':'),
        ExprKind::Call(path, _) => path.owner.is_none() && !path.name.starts_with(':'),
        _ => false,
    }
}

fn has_bare(expr: &Expr, is_wanted: &dyn Fn(BinaryOp, &Expr) -> bool) -> bool {
    let in_comparison =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Binary(op, _, right) if is_wanted(*op, right));
    let in_logic = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(op, left, right) if op.is_logical() => in_comparison(left) || in_comparison(right),
        _ => in_comparison(expr),
    };
    let mut last = expr;
    while let ExprKind::Assign(_, _, value) = &last.kind {
        last = value;
    }
    match &last.kind {
        ExprKind::Conditional(condition, accept, reject) => {
            in_comparison(condition) || in_logic(accept) || in_logic(reject)
        }
        _ => in_logic(last),
    }
}
