use hlsl::syntax::{Declarator, Expr, ExprKind, Item, Stmt, StmtKind, Variable};

use super::expressions::{constant, filled};
use super::{is_name, nth_statement, replace_statement, substitute_in};
use crate::draft::{Admitted, Draft};

/// Puts a local's initializer in place of its uses, or moves a static into the entry point.
pub(super) fn inline(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let items = &best.draft.module.items;
    if let Some(item) = items.get(site) {
        let Item::Static(variable) = item else { return Some(Vec::new()) };
        return Some(vec![best.edited(|draft| {
            draft.module.items.remove(site);
            if let Some(Item::Function(entry)) = draft.module.items.last_mut() {
                // After the first statement, if that is the record of the lane layout.
                entry.body.insert(best.program.layout_record().is_some().into(), variable.clone().into());
            }
        })]);
    }
    let statement = nth_statement(&best.draft.module, site - items.len())?;
    let StmtKind::Declare(Variable { declarator, initializer: Some(value), .. }) = &statement.kind else {
        return Some(Vec::new());
    };
    let converted = ExprKind::Cast(declarator.ty.clone(), value.clone().into()).into();
    let draft = |value: &Expr| {
        best.edited(|draft| {
            replace_statement(&mut draft.module, &statement, &[]);
            draft
                .module
                .functions()
                .for_each(|function| substitute_in(&mut function.body, &declarator.name, value));
        })
    };
    Some(vec![draft(value), draft(&converted)])
}

/// Where a local is used only through one member, element or swizzle, keeps just that part.
pub(super) fn narrow(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let statement = nth_statement(&best.draft.module, site)?;
    Some(narrowed(best, &statement).unwrap_or_default())
}

fn narrowed(best: &Admitted, statement: &Stmt) -> Option<Vec<Draft>> {
    let StmtKind::Declare(Variable { declarator: Declarator { name, .. }, initializer: Some(whole), .. }) =
        &statement.kind
    else {
        return None;
    };
    let is_part = |expr: &Expr| matches!(&expr.kind, ExprKind::Member(base, _) | ExprKind::Index(base, _) if is_name(base, name));
    let (mut rest, mut first) = (best.draft.clone(), None);
    rest.module.walk_expressions(&mut |expr| {
        if is_part(expr) {
            first.get_or_insert_with(|| expr.clone());
            *expr = Expr::name(name);
        }
    });
    let mut part = first?;
    let ty = best.program.type_at(part.span)?;
    let seen = best.trace.values(part.span).into_iter().next().and_then(|value| constant(ty, value));
    *part.operands().into_iter().next()? = whole.clone();
    let elements = if let ExprKind::List(elements) = &whole.kind { elements.clone() } else { Vec::new() };
    let draft = |value: Expr| {
        let mut draft = rest.clone();
        replace_statement(&mut draft.module, statement, &[Variable::new(ty, name, value).into()]);
        draft
    };
    Some(seen.or_else(|| filled(ty, 0)).into_iter().chain([part]).chain(elements).map(draft).collect())
}
