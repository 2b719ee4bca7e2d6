//! Each pass takes the number of a site. It gives that site's candidates, best first, or `None`
//! past the last site. It need not keep a program valid: the gate sees to that.

mod expressions;
mod functions;
mod items;
mod setting;
mod statements;
mod tokens;
mod types;
mod variables;

use hlsl::syntax::{Block, Expr, ExprKind, Module, Stmt};

use crate::typed::Pass;
pub(crate) use expressions::{constant, filled};
pub(crate) use tokens::{cut_registers, cut_tokens};

pub(crate) use setting::{fit_inputs, has_frame};

/// Those that remove the most come first, and the cheap clean-up follows each.
pub(crate) const ALL: &[Pass] = &[
    statements::delete_unreached,
    statements::delete_halves,
    items::delete_unused,
    statements::delete_one,
    items::delete_unused,
    statements::unwrap,
    setting::drop_frame,
    setting::shrink_group,
    expressions::simplify,
    items::delete_unused,
    types::spell_out,
    types::usual_kind,
    functions::free_method,
    functions::inline,
    functions::simplify_signature,
    functions::adopt_uncalled,
    variables::inline,
    variables::narrow,
    items::delete_one,
    items::delete_member,
    types::simplify,
    setting::drop_flags,
    setting::shrink_inputs,
];

fn nth_statement(module: &Module, site: usize) -> Option<Stmt> {
    let (mut seen, mut found) = (0, None);
    module.clone().walk_statements(&mut |statement| {
        if seen == site {
            found = Some(statement.clone());
        }
        seen += 1;
    });
    found
}

/// Puts `replacement` where `old` stands. Parsed statements differ at least in their spans.
fn replace_statement(module: &mut Module, old: &Stmt, replacement: &[Stmt]) {
    let mut done = false;
    module.walk_blocks(&mut |block: &mut Block| {
        if let Some(at) =
            block.iter().position(|statement| !done && statement.span == old.span && statement == old)
        {
            block.splice(at..=at, replacement.iter().cloned());
            done = true;
        }
    });
}

/// Visits each use of a variable, a function, a method, a resource or a type.
fn walk_names(module: &mut Module, visit: &mut impl FnMut(&mut String)) {
    module.walk_paths(&mut |path| visit(&mut path.name));
    module.walk_expressions(&mut |expr| {
        if let ExprKind::Name(name) = &mut expr.kind {
            visit(name);
        }
    });
}

fn uses(module: &mut Module, name: &str) -> usize {
    let mut count = 0;
    walk_names(module, &mut |used| count += usize::from(used == name));
    count
}

pub(crate) fn is_name(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(used) if used == name)
}

/// Replaces each use of the variable `name`. The replacement itself is not searched.
fn substitute(expr: &mut Expr, name: &str, replacement: &Expr) {
    if is_name(expr, name) {
        *expr = replacement.clone();
    } else {
        expr.operands().into_iter().for_each(|operand| substitute(operand, name, replacement));
    }
}

fn substitute_in(block: &mut [Stmt], name: &str, replacement: &Expr) {
    for statement in block {
        statement.walk(&mut |inner| {
            inner.expressions().into_iter().for_each(|expr| substitute(expr, name, replacement))
        });
    }
}
