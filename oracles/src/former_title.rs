//! The names that release 16d1395 gave. Users hold their ids in scripts and in lists of known faults, so each finding is
//! also stored with the id that it would have had. Nothing here may change.

use std::collections::BTreeSet;

use hlsl::Type;
use hlsl::syntax::{self, Direction, Expr, ExprKind, Label, Path, Stmt, StmtKind};
use model::{Case, FaultName, JobResult};

use crate::symptom::Symptom;
use crate::title::subject_and_verb;

/// Every program needs these to get its values in and out, so they say nothing about a fault.
const PLUMBING: &[&str] =
    &["asint", "asuint", "asfloat", "Load", "Load2", "Load3", "Load4", "Store", "Store2", "Store3", "Store4"];

/// `None` for a fault without a message, unless it has a `reduced` case.
pub fn former_name(result: &JobResult, reduced: Option<&Case>) -> Option<FaultName> {
    let start = subject_and_verb(result);
    if let Some(message) = Symptom::plain(result).message() {
        return Some(FaultName::of(result, format!("{start}: {message}")));
    }
    let constructs = Vec::from_iter(constructs(reduced?));
    let program = if constructs.is_empty() { "a trivial program".into() } else { constructs.join(", ") };
    let mut title = format!("{start} on {program}");
    if let Some(pass) = &result.diagnosis.pass {
        title += &format!(", in the pass {pass}");
    }
    if let Some(version) = &result.diagnosis.fixed_by {
        title += &format!(" (before {version})");
    }
    Some(FaultName::of(result, title))
}

/// Names the constructs that set `case` apart. Only if it has none does it name ordinary ones, such as operators.
fn constructs(case: &Case) -> BTreeSet<String> {
    let found = find(case);
    if found.telling.is_empty() { found.ordinary } else { found.telling }
}

fn find(case: &Case) -> Found {
    let Ok(unit) = hlsl::Unit::of(case) else { return Found::default() };
    let mut found = Found::default();
    if let Ok(program) = unit.check() {
        for construct in program.constructs() {
            if construct.is_telling() {
                found.telling.insert(construct.to_string());
            }
        }
    }
    let mut module = unit.module;
    for function in module.functions() {
        found.functions.insert(function.declarator.name.clone());
        if function.parameters.iter().any(|parameter| parameter.direction != Direction::In) {
            found.ordinary.insert("an out parameter".into());
        }
        if function.body.first().is_some_and(|first| hlsl::is_layout_record(first, function)) {
            function.body.remove(0);
        }
    }
    module.walk_statements(&mut |statement| found.statement(statement));
    module.walk_expressions(&mut |expr| found.expression(expr));
    module.walk_declarators(&mut |declarator| {
        if !declarator.ty.dimensions.is_empty() {
            found.ordinary.insert("an array".into());
        }
        if matches!(Type::builtin(&declarator.ty.name), Some(Type::Struct(_))) {
            found.ordinary.insert(declarator.ty.name.clone());
        }
    });
    found
}

#[derive(Default)]
struct Found {
    /// The functions that the shader itself defines.
    functions: BTreeSet<String>,
    /// The constructs that are rare enough to point at a cause, such as a switch or an intrinsic.
    telling: BTreeSet<String>,
    /// The constructs that most programs have.
    ordinary: BTreeSet<String>,
}

impl Found {
    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Switch { cases, .. } => {
                let has_only_default = cases.iter().all(|case| case.labels == [Label::Default]);
                let name = if has_only_default { "a switch with only a default" } else { "a switch" };
                self.telling.insert(name.into());
            }
            StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. } => {
                self.telling.insert("a loop".into());
            }
            StmtKind::Continue => {
                self.telling.insert("continue".into());
            }
            StmtKind::If { .. } => {
                self.ordinary.insert("a branch".into());
            }
            _ => {}
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Method { name: Path { name, arguments, .. }, .. }
                if let [syntax::TemplateArgument::Path(ty)] = arguments.as_slice() =>
            {
                let ty = match Type::builtin(&ty.name) {
                    Some(Type::Struct(_)) => "a builtin struct",
                    Some(_) => "numbers",
                    None => "a struct",
                };
                self.telling.insert(format!("a templated {} of {ty}", name.to_lowercase()));
            }
            ExprKind::Call(Path { name, .. }, _) | ExprKind::Method { name: Path { name, .. }, .. } => {
                self.call(name);
            }
            ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) => {
                self.ordinary.insert(format!("`{}`", <&str>::from(op)));
            }
            ExprKind::Unary(op, _) => {
                self.ordinary.insert(format!("unary `{}`", <&str>::from(op)));
            }
            ExprKind::Conditional(..) => {
                self.ordinary.insert("`?:`".into());
            }
            _ => {}
        }
    }

    fn call(&mut self, name: &str) {
        let is_the_shaders_own = name.contains("::") || self.functions.contains(name);
        if is_the_shaders_own || PLUMBING.contains(&name) || Type::builtin(name).is_some() {
            return;
        }
        // Any wave operation shows which lanes are active, so one name serves for all.
        let name = if name.starts_with("Wave") { "a wave operation" } else { name };
        self.telling.insert(name.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(body: &str) -> Vec<String> {
        let source = format!("void main() {{ {body} }}");
        constructs(&Case::bare(source, model::Flags::compute(6, 0))).into_iter().collect()
    }

    #[test]
    fn telling_constructs_hide_ordinary_ones() {
        assert_eq!(
            named("switch (a + 1) { default: b.Store(0, 1); break; }"),
            ["a switch with only a default"]
        );
        assert_eq!(named("RayDesc r = b.Load<RayDesc>(0);"), ["a templated load of a builtin struct"]);
        assert_eq!(named("b.Store(0, asuint(a >> 1));"), ["`>>`"]);
    }
}
