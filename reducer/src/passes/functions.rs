use hlsl::Type;
use hlsl::syntax::{
    Block, Declarator, Direction, Expr, ExprKind, Function, Item, Module, Parameter, Stmt, StmtKind, Variable,
};

use super::expressions::filled;
use super::{nth_statement, replace_statement, substitute_in, uses};
use crate::draft::{Admitted, Draft};

fn function<'a>(module: &'a mut Module, name: &str) -> Option<&'a mut Function> {
    module.items.iter_mut().find_map(|item| match item {
        Item::Function(function) if function.declarator.name == name => Some(function),
        _ => None,
    })
}

/// By position, since overloads share a name.
fn function_at(module: &mut Module, site: usize) -> Option<&mut Function> {
    if let Item::Function(function) = module.items.get_mut(site)? { Some(function) } else { None }
}

/// Moves the body of a function that is called once to before the statement that calls it.
pub(super) fn inline(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let statement = nth_statement(&best.draft.module, site)?;
    let mut calls = Vec::new();
    statement.clone().expressions().into_iter().for_each(|expr| {
        expr.walk(&mut |part| calls.extend(matches!(part.kind, ExprKind::Call(..)).then(|| part.clone())));
    });
    Some(calls.iter().filter_map(|call| inlined(best, &statement, call)).collect())
}

fn inlined(best: &Admitted, statement: &Stmt, call: &Expr) -> Option<Draft> {
    let ExprKind::Call(hlsl::syntax::Path { name, .. }, arguments) = &call.kind else { return None };
    let mut draft = best.draft.clone();
    let Function { parameters, mut body, .. } = function(&mut draft.module, name)?.clone();
    if uses(&mut draft.module, name) > 1 {
        return None;
    }
    let mut block: Block = Vec::new();
    for (parameter, argument) in parameters.into_iter().zip(arguments.iter().cloned()) {
        match parameter.direction {
            Direction::In => block.push(
                Variable { constant: false, declarator: parameter.declarator, initializer: Some(argument) }
                    .into(),
            ),
            Direction::Out | Direction::InOut => {
                substitute_in(&mut body, &parameter.declarator.name, &argument)
            }
        }
    }
    let mut result = match body.pop_if(|last| matches!(last.kind, StmtKind::Return(_))) {
        Some(Stmt { kind: StmtKind::Return(value), .. }) => value,
        _ => None,
    };
    // An early `return` now leaves the caller. That changes the meaning, which only the predicate minds.
    if matches!(&statement.kind, StmtKind::Expr(only) if only == call) || result.is_some() {
        body.iter_mut().for_each(|inner| {
            inner.walk(&mut |nested| {
                if let StmtKind::Return(value) = &mut nested.kind {
                    *value = None;
                }
            })
        });
    }
    block.extend(body);
    if result.is_some() {
        let mut rest = statement.clone();
        rest.walk_expressions(&mut |expr| {
            if let Some(value) = result.take_if(|_| expr.span == call.span) {
                *expr = value;
            }
        });
        block.push(rest);
    }
    replace_statement(&mut draft.module, statement, &block);
    draft
        .module
        .items
        .retain(|item| !matches!(item, Item::Function(function) if function.declarator.name == *name));
    Some(draft)
}

/// Moves the body of a function that nothing calls into the entry point. A crash needs no call.
pub(super) fn adopt_uncalled(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let Item::Function(orphan) = best.draft.module.items.get(site)? else { return Some(Vec::new()) };
    Some(vec![best.edited(|draft| {
        draft.module.items.remove(site);
        function(&mut draft.module, &draft.flags.entry)
            .into_iter()
            .for_each(|entry| entry.body.extend(orphan.body.clone()));
    })])
}

/// Drops a function's result or one of its parameters, or stops copying a parameter out.
pub(super) fn simplify_signature(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let Item::Function(old) = best.draft.module.items.get(site)? else { return Some(Vec::new()) };
    let name = &old.declarator.name;
    let change = |edit: &dyn Fn(&mut Function)| {
        best.edited(|draft| function_at(&mut draft.module, site).into_iter().for_each(edit))
    };
    let returning = |ty: Type| {
        change(&|function| {
            function.declarator.ty = ty.path();
            function.body.iter_mut().for_each(|statement| {
                statement.walk(&mut |inner| {
                    if let StmtKind::Return(value) = &mut inner.kind {
                        *value = filled(&ty, 0);
                    }
                })
            });
        })
    };
    let mut drafts = vec![returning(Type::Void), returning(Type::UINT)];
    for at in (0..old.parameters.len()).rev() {
        let mut argument = None;
        let mut without = change(&|function| drop(function.parameters.remove(at)));
        without.module.walk_expressions(&mut |expr| match &mut expr.kind {
            ExprKind::Call(callee, arguments) if callee.name == *name && at < arguments.len() => {
                argument = Some(arguments.remove(at))
            }
            _ => {}
        });
        // If the body still uses the parameter, it becomes a local.
        let mut as_local = without.clone();
        let value = argument.and_then(|argument| {
            let ty = best.program.type_at(argument.span)?;
            best.trace
                .values(argument.span)
                .into_iter()
                .next()
                .map_or_else(|| filled(ty, 0), |first| super::expressions::constant(ty, first))
        });
        if let Some(function) = function_at(&mut as_local.module, site).filter(|_| value.is_some()) {
            function.body.insert(
                0,
                Variable {
                    constant: false,
                    declarator: old.parameters[at].declarator.clone(),
                    initializer: value,
                }
                .into(),
            );
        }
        drafts.extend([
            without,
            as_local,
            change(&|function| function.parameters[at].direction = Direction::In),
        ]);
    }
    Some(drafts)
}

/// Makes a struct's last method a function that takes the object.
pub(super) fn free_method(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    const OBJECT: &str = "object";
    let Item::Struct(mut definition) = best.draft.module.items.get(site)?.clone() else {
        return Some(Vec::new());
    };
    let Some(mut method) = definition.methods.pop() else { return Some(Vec::new()) };
    substitute_in(&mut method.body, "this", &Expr::name(OBJECT));
    for member in &definition.members {
        substitute_in(
            &mut method.body,
            &member.declarator.name,
            &Expr::name(OBJECT).member(&member.declarator.name),
        );
    }
    let draft = |direction| {
        let mut function = method.clone();
        function
            .parameters
            .insert(0, Parameter::new(direction, Declarator::new(definition.name.as_str(), OBJECT)));
        best.edited(|draft| {
            draft
                .module
                .items
                .splice(site..=site, [Item::Struct(definition.clone()), Item::Function(function)]);
            draft.module.walk_expressions(&mut |expr| {
                if let ExprKind::Method { object, name, arguments } = &mut expr.kind
                    && name.name == method.declarator.name
                {
                    *expr = Expr::call(name.clone(), [object.take()].into_iter().chain(arguments.drain(..)));
                }
            });
        })
    };
    Some(vec![draft(Direction::In), draft(Direction::InOut)])
}
