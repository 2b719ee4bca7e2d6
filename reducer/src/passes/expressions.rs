use hlsl::syntax::{Expr, ExprKind, Literal, Span};
use hlsl::{Scalar, Type};

use crate::draft::{Admitted, Draft};

/// Replaces an expression by a value that the interpreter saw, by one of its operands, or by 0 or 1.
pub(super) fn simplify(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let (mut seen, mut found) = (0, None);
    best.draft.module.clone().walk_expressions(&mut |expr| {
        if seen == site {
            found = Some(expr.clone());
        }
        seen += 1;
    });
    let mut expr = found?;
    let replace = |span: Span, replacement: Expr| {
        let mut replacement = Some(replacement);
        best.edited(|draft| {
            draft.module.walk_expressions(&mut |old| {
                if let Some(new) = replacement.take_if(|_| old.span == span) {
                    *old = new;
                }
            });
        })
    };
    let span = expr.span;
    Some(replacements(best, &mut expr).into_iter().map(|replacement| replace(span, replacement)).collect())
}

fn replacements(best: &Admitted, expr: &mut Expr) -> Vec<Expr> {
    if let ExprKind::Literal(literal) = expr.kind {
        return smaller_literals(literal);
    }
    let mut found = Vec::new();
    let Some(ty) = best.program.type_at(expr.span).filter(|ty| **ty != Type::Void) else {
        return fewer_arguments(expr);
    };
    // An assignment's value is seldom used, and a constant in its place only wastes a compile.
    if matches!(expr.kind, ExprKind::Assign(..) | ExprKind::Step { .. }) {
        return found;
    }
    let values = best.trace.values(expr.span);
    let (zero, one) = (filled(ty, 0), filled(ty, 1));
    found.extend(values.first().map_or(zero.clone(), |first| constant(ty, first.clone())));
    let span = expr.span;
    let mut inner = Vec::new();
    expr.walk(&mut |part| {
        inner.extend(
            best.program.type_at(part.span).filter(|_| part.span != span).map(|ty| (part.clone(), ty)),
        )
    });
    let direct: Vec<Span> = expr.operands().iter().map(|operand| operand.span).collect();
    // Operands convert implicitly. Deeper parts are tried only if they have the very type.
    found.extend(inner.iter().filter(|(part, _)| direct.contains(&part.span)).map(|(part, _)| part.clone()));
    let deeper = inner.iter().filter(|(part, inner_ty)| {
        *inner_ty == ty && !direct.contains(&part.span) && !matches!(part.kind, ExprKind::Literal(_))
    });
    found.extend(deeper.take(3).map(|(part, _)| part.clone()));
    found.extend(values.last().and_then(|last| constant(ty, last.clone())));
    found.extend(zero.into_iter().chain(one));
    found.extend(fewer_arguments(expr));
    found
}

/// A method without its offsets or its type argument, or storing fewer words.
fn fewer_arguments(expr: &Expr) -> Vec<Expr> {
    let ExprKind::Method { resource, name, arguments, .. } = &expr.kind else { return Vec::new() };
    let shorter =
        (1..=arguments.len()).map(|count| Expr::method(resource, name, arguments[..count].to_vec()));
    let mut found: Vec<Expr> = shorter.collect();
    if let ("Store2" | "Store3" | "Store4", [address, value]) = (name.as_str(), arguments.as_slice()) {
        found.extend(["x", "y", "z", "w"].map(|component| {
            Expr::method(resource, "Store", [address.clone(), value.clone().member(component)])
        }));
    }
    found
}

fn smaller_literals(literal: Literal) -> Vec<Expr> {
    let smaller = |value: u32| [0, 1, 4, 16].into_iter().filter(move |&small| small < value);
    match literal {
        Literal::Int(value) => smaller(value).map(|small| Expr::int(small.cast_signed())).collect(),
        Literal::Uint(value) => smaller(value).map(Expr::uint).collect(),
        Literal::Float { .. } => vec![Expr::float(0.0), Expr::float(1.0)],
        Literal::Bool(_) => Vec::new(),
    }
}

/// `value` in every scalar of `ty`.
pub(super) fn filled(ty: &Type, value: u8) -> Option<Expr> {
    let scalar = |kind| match kind {
        Scalar::Bool => Expr::bool(value != 0),
        Scalar::Int => Expr::int(value.into()),
        Scalar::Uint => Expr::uint(value.into()),
        Scalar::Float => Expr::float(value.into()),
    };
    match ty {
        Type::Struct(_) => Some(Expr::int(value.into()).cast(ty)),
        _ => constant(ty, ty.scalars().into_iter().map(scalar).collect()),
    }
}

/// An expression for a value of `ty`, given its scalars. For an array or a struct it is a list.
pub(super) fn constant(ty: &Type, mut scalars: Vec<Expr>) -> Option<Expr> {
    match ty {
        Type::Void => None,
        // A bare `int` would take its type from its neighbours. A later step unwraps it where it may.
        Type::Numeric(Scalar::Int, 1) => Some(Expr::call(ty, scalars)),
        Type::Numeric(_, 1) => scalars.pop(),
        Type::Numeric(..) if scalars.iter().all(|scalar| *scalar == scalars[0]) => {
            Some(scalars.pop()?.cast(ty))
        }
        Type::Numeric(..) => Some(Expr::call(ty, scalars)),
        Type::Array(..) | Type::Struct(_) => Some(ExprKind::List(scalars).into()),
    }
}
