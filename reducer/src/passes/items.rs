//! Removes declarations that nothing needs.

use hlsl::syntax::{Expr, ExprKind, Item, StmtKind};

use super::uses;
use crate::draft::{Admitted, Draft};

fn name_of(item: &Item) -> &str {
    match item {
        Item::Struct(definition) => &definition.name,
        Item::Resource(resource) => &resource.name,
        Item::Static(variable) => &variable.declarator.name,
        Item::Function(function) => &function.declarator.name,
    }
}

/// All unused items and locals at once, and then those that only they used.
pub(super) fn delete_unused(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    (site == 0).then(|| [true, false].map(|locals| best.edited(|draft| while sweep(draft, locals) {})).into())
}

fn sweep(draft: &mut Draft, locals: bool) -> bool {
    let mut names: Vec<String> = draft.module.items.iter().map(|item| name_of(item).to_owned()).collect();
    draft.module.walk_statements(&mut |statement| {
        if let StmtKind::Declare(variable) = &statement.kind
            && locals
        {
            names.push(variable.declarator.name.clone());
        }
    });
    names.retain(|name| *name != draft.flags.entry && uses(&mut draft.module, name) == 0);
    draft.module.items.retain(|item| !names.iter().any(|name| name == name_of(item)));
    draft.module.walk_blocks(&mut |block| {
        block.retain(|statement| !matches!(&statement.kind, StmtKind::Declare(variable) if names.contains(&variable.declarator.name)));
    });
    !names.is_empty()
}

pub(super) fn delete_one(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let at = best.draft.module.items.len().checked_sub(site + 1)?;
    Some(vec![best.edited(|draft| drop(draft.module.items.remove(at)))])
}

/// Drops a struct's member. Lists that fill the struct become casts, which fit any layout.
pub(super) fn delete_member(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let members = |(at, item): (usize, &Item)| {
        let count = if let Item::Struct(definition) = item { definition.members.len() } else { 0 };
        (0..count).map(move |member| (at, member))
    };
    let (at, member) = best.draft.module.items.iter().enumerate().flat_map(members).nth(site)?;
    let name = name_of(&best.draft.module.items[at]);
    Some(vec![best.edited(|draft| {
        if let Item::Struct(definition) = &mut draft.module.items[at] {
            definition.members.remove(member);
        }
        draft.module.walk_expressions(&mut |expr| {
            if let (ExprKind::List(_), Some(ty)) = (&expr.kind, best.program.type_at(expr.span))
                && ty.to_string() == name
            {
                *expr = Expr::int(1).cast(ty);
            }
        });
    })])
}
