//! Edits that take out a part of a declaration, or an input or an output of a stage.

use hlsl::syntax::{Declarator, Expr, ExprKind, Item, Modifier, Module, Path, Span, StmtKind};

/// The shader means the same without them, or leaves the compiler more freedom.
pub(super) fn drop_qualifiers(declarator: &mut Declarator) {
    use Modifier::*;
    declarator.attributes.retain(|attribute| !attribute.doubled);
    declarator.suffixes.retain(|suffix| suffix.name != "packoffset");
    let optional = [
        Precise,
        GloballyCoherent,
        ReorderCoherent,
        Unorm,
        Snorm,
        Linear,
        Centroid,
        NoPerspective,
        Uniform,
        Extern,
    ];
    declarator.ty.modifiers.retain(|modifier| !optional.contains(modifier));
}

/// Deletes a member or a parameter. A variable that starts from it starts at 0, and any other statement that uses it goes.
pub(super) fn delete_with_uses(module: &mut Module, span: Span) {
    let mut name = None;
    let mut stays = |declarator: &Declarator| {
        if declarator.span == span {
            name = Some(declarator.name.clone());
        }
        declarator.span != span
    };
    for item in &mut module.items {
        match item {
            Item::Struct(definition) => definition.members.retain(|member| stays(&member.declarator)),
            Item::Function(function) => function.parameters.retain(|parameter| stays(&parameter.declarator)),
            _ => {}
        }
    }
    let Some(name) = name else { return };
    module.walk_blocks(&mut |block| {
        block.retain_mut(|statement| {
            if !statement.expressions().into_iter().any(|expr| mentions(expr, &name)) {
                return true;
            }
            let StmtKind::Declare(variable) = &mut statement.kind else { return false };
            let ty = Path { modifiers: Vec::new(), ..variable.declarator.ty.clone() };
            variable.initializer = Some(Expr::int(0).cast(ty));
            true
        });
    });
}

fn mentions(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(used) | ExprKind::Member(_, used) if used == name)
        || expr.parts().into_iter().any(|part| mentions(part, name))
}
