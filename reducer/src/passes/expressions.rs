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
    // What a compiler cannot fold may have to stay, but can be simpler.
    found.extend(thread_index(best).filter(|_| ty.component().is_some()).map(|thread| thread.cast(ty)));
    found.extend(fewer_arguments(expr));
    if matches!(expr.kind, ExprKind::Call(..)) && ty.component().is_some() {
        for (operand, operand_type) in inner.iter().filter(|(part, _)| direct.contains(&part.span)) {
            found.extend(views(operand, operand_type).into_iter().map(|view| view.cast(ty)));
        }
    }
    found
}

/// A value, and each of its scalars. A call such as `mul` or `all` often only carries one of those to the output.
fn views(value: &Expr, ty: &Type) -> Vec<Expr> {
    let mut views = vec![value.clone()];
    match *ty {
        Type::Numeric(_, width @ 2..) => {
            views.extend(
                ["y", "z", "w"]
                    .into_iter()
                    .take(usize::from(width) - 1)
                    .map(|name| value.clone().member(name)),
            );
        }
        Type::Matrix(matrix) => {
            for row in 0..matrix.rows {
                let element =
                    |column: u8| value.clone().index(Expr::int(row.into())).index(Expr::int(column.into()));
                views.extend((0..matrix.columns).map(element));
            }
        }
        _ => {}
    }
    views
}

fn thread_index(best: &Admitted) -> Option<Expr> {
    let Some(hlsl::syntax::Item::Function(entry)) = best.draft.module.items.last() else { return None };
    Some(Expr::name(&entry.parameters.first()?.declarator.name))
}

/// A method without its offsets or its type argument, or storing fewer words.
fn fewer_arguments(expr: &Expr) -> Vec<Expr> {
    let ExprKind::Method { object, name, arguments } = &expr.kind else { return Vec::new() };
    let call = |name: &str, arguments: Vec<Expr>| (**object).clone().method(name, arguments);
    let mut found: Vec<Expr> =
        (1..=arguments.len()).map(|count| call(&name.name, arguments[..count].to_vec())).collect();
    if let ("Store2" | "Store3" | "Store4", [address, value]) = (name.name.as_str(), arguments.as_slice()) {
        found.extend(
            ["x", "y", "z", "w"]
                .map(|component| call("Store", vec![address.clone(), value.clone().member(component)])),
        );
    }
    found
}

fn smaller_literals(literal: Literal) -> Vec<Expr> {
    let literals = match literal {
        Literal::Integer(value, suffix) => [0, 1, 4, 16]
            .into_iter()
            .filter(|&small| small < value)
            .map(|small| Literal::Integer(small, suffix))
            .collect(),
        Literal::Float(_, suffix) => vec![Literal::Float(0.0, suffix), Literal::Float(1.0, suffix)],
        Literal::Bool(_) => Vec::new(),
    };
    literals.into_iter().map(|literal| ExprKind::Literal(literal).into()).collect()
}

/// `value` in every scalar of `ty`.
pub(crate) fn filled(ty: &Type, value: u8) -> Option<Expr> {
    match ty {
        Type::Struct(_) | Type::Array(..) => Some(Expr::int(value.into()).cast(ty)),
        _ => constant(ty, ty.scalars().into_iter().map(|kind| Expr::integer(kind, value.into())).collect()),
    }
}

/// An expression for a value of `ty`, given its scalars. For an array or a struct it is a list.
pub(crate) fn constant(ty: &Type, mut scalars: Vec<Expr>) -> Option<Expr> {
    match ty {
        Type::Void | Type::Resource(_) => None,
        // A bare `int` would take its type from its neighbours. A later step unwraps it where it may.
        Type::Numeric(Scalar::Int, 1) => Some(Expr::call(ty, scalars)),
        Type::Numeric(_, 1) => scalars.pop(),
        Type::Array(..) | Type::Struct(_) => Some(ExprKind::List(scalars).into()),
        _ if scalars.iter().all(|scalar| *scalar == scalars[0]) => Some(scalars.pop()?.cast(ty)),
        _ => Some(Expr::call(ty, scalars)),
    }
}
