use std::collections::HashSet;

use model::signature::PipelineCall;

use super::{Checker, invalid, ray, unsupported};
use crate::error::Result;
use crate::ir::{Block, Expr, ExprKind, Label, Stmt};
use crate::syntax::{self, BinaryOp, Count, Modifier, Span, StmtKind, SwitchCase};
use crate::{Construct, Scalar, Type};

/// What `break` and `continue` can refer to.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    can_break: bool,
    can_continue: bool,
}

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[syntax::Stmt]) -> Result<Block> {
        let mut block = Vec::new();
        statements.iter().try_for_each(|statement| {
            let checked = self.deeper(statement.span, |checker| checker.statement(statement, &mut block));
            self.or_gap(checked)
        })?;
        Ok(block)
    }

    fn block(&mut self, statements: &[syntax::Stmt]) -> Result<Block> {
        self.scoped(|checker| checker.statements(statements))
    }

    fn nested<T>(&mut self, is_loop: bool, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.frame.nesting;
        self.frame.nesting = Nesting { can_break: true, can_continue: is_loop || outer.can_continue };
        let result = self.scoped(inside);
        self.frame.nesting = outer;
        result
    }

    /// An expression that is no operand of another.
    fn full_expression(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        let checked = self.expression(expr)?;
        Ok(self.settle_order(checked))
    }

    fn condition(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        let condition = self.full_expression(expr)?;
        match condition.ty {
            Type::Numeric(_, 1) => self.rules.implicit(condition, &Type::BOOL),
            Type::Matrix(_) | Type::Enum(_) if condition.ty.size() == 1 => {
                self.rules.doubt(expr.span, format!("a condition of type `{}`", condition.ty));
                self.rules.implicit(condition, &Type::BOOL)
            }
            _ => invalid(expr.span, format!("a condition is a scalar, not `{}`", condition.ty)),
        }
    }

    pub(super) fn declaration(&mut self, variable: &syntax::Variable) -> Result<Stmt> {
        let mut declarator = variable.declarator.clone();
        let (span, is_local) = (declarator.span, !self.frame.scopes.is_empty());
        let outlives_call = declarator.ty.take(Modifier::Static) && !variable.constant;
        if let (Some(Count::Open), Some(list)) = (declarator.ty.dimensions.first(), &variable.initializer) {
            declarator.ty.dimensions[0] = 1.into();
            let (element, mut parts) = (self.declared_type(&declarator)?, Vec::new());
            self.flatten_list(list, &mut parts)?;
            let scalars = parts.iter().map(|part| part.ty.size()).sum::<usize>();
            declarator.ty.dimensions[0] = (scalars.div_ceil(element.size()) as u32).into();
        }
        if declarator.ty.modifiers != variable.declarator.ty.modifiers {
            self.rules.doubt(span, "a static variable in a function");
        }
        let ty = self.declared_type(&declarator)?;
        match (&ty, &variable.initializer) {
            (Type::Resource(_), Some(_)) if is_local && !variable.constant => {
                self.note(Construct::ResourceLocal)
            }
            (_, None) if is_local && ray::is_query(&ty) => {}
            (Type::Resource(_), given) if is_local || given.is_some() => {
                self.rules.doubt(span, format!("this variable of type `{ty}`"))
            }
            _ => self.check_value(&ty, span, "as a variable")?,
        }
        // A variable is in scope in its own initializer.
        let id = self.variable(&variable.declarator, ty.clone(), variable.constant)?;
        self.program.variables[id].global |= outlives_call;
        let value = match &variable.initializer {
            Some(value) => Some(self.initializer(value, &ty)?),
            None if ty.size() == 0 => {
                Some(Expr::implied(ExprKind::Construct { implicit: false }, Vec::new(), ty.clone()))
            }
            None if variable.constant && !is_local => {
                return unsupported(span, "a constant without an initializer");
            }
            None if variable.constant => return invalid(span, "a constant needs an initializer"),
            None if self.program.variables[id].global => {
                Some(self.rules.explicit(Expr::constant(0, Type::INT), &ty, Span::default())?)
            }
            None => None,
        };
        let known = value.as_ref().filter(|_| variable.constant).and_then(|value| value.folded(&self.known));
        self.known.extend(known.map(|number| (id, number)));
        if outlives_call && value.as_ref().is_some_and(|value| !is_fixed(value)) {
            return unsupported(span, "a static variable with a computed start");
        }
        let declaration = Stmt::Declare(id, value.map(|value| self.settle_order(value)));
        if !outlives_call {
            return Ok(declaration);
        }
        self.program.prologue.push(declaration);
        Ok(Stmt::Expr(Expr::implied(ExprKind::Sequence, Vec::new(), Type::Void)))
    }

    fn statement(&mut self, statement: &syntax::Stmt, block: &mut Block) -> Result<()> {
        let span = statement.span;
        self.note_statement(statement);
        let checked = match &statement.kind {
            StmtKind::Declare(variable) => self.declaration(variable)?,
            StmtKind::Expr(expr) if self.reads_as_declaration(expr) => {
                return unsupported(span, "a statement such as `uint(a);`, which may declare `a`");
            }
            StmtKind::Expr(expr) => {
                let expr = self.full_expression(expr)?;
                if let ExprKind::PipelineCall(PipelineCall::IgnoreHit | PipelineCall::AcceptHitAndEndSearch) =
                    expr.kind
                {
                    block.push(Stmt::Expr(expr));
                    Stmt::Return(None)
                } else {
                    Stmt::Expr(expr)
                }
            }
            StmtKind::Block(inner) => return self.block(inner).map(|inner| block.extend(inner)),
            StmtKind::If { condition, accept, reject } => {
                Stmt::If(self.condition(condition)?, self.block(accept)?, self.block(reject)?)
            }
            StmtKind::For { start, condition, step, body } => self.nested(true, |checker| {
                start.iter().try_for_each(|start| checker.loop_start(statement, start, block))?;
                let before = condition.as_ref().map(|condition| checker.condition(condition)).transpose()?;
                let step = step.as_ref().map(|step| checker.full_expression(step)).transpose()?;
                // To be unrolled, a loop must leave its counter alone.
                let unrolls = statement.attributes.iter().any(|attribute| attribute.name == "unroll");
                if let (true, Some(&Stmt::Declare(counter, _))) =
                    (unrolls && has_plain_count(statement), block.last())
                {
                    checker.program.variables[counter].constant = true;
                }
                Ok(Stmt::Loop { before, body: checker.statements(body)?, step, after: None, span })
            })?,
            StmtKind::While { condition, body } => {
                let before = Some(self.condition(condition)?);
                Stmt::Loop {
                    before,
                    body: self.nested(true, |checker| checker.statements(body))?,
                    step: None,
                    after: None,
                    span,
                }
            }
            StmtKind::DoWhile { body, condition } => {
                let body = self.nested(true, |checker| checker.statements(body))?;
                Stmt::Loop { before: None, body, step: None, after: Some(self.condition(condition)?), span }
            }
            StmtKind::Switch { selector, cases } => self.switch(selector, cases, span)?,
            StmtKind::Discard => {
                let discard = self.discard(Expr::constant(1, Type::BOOL), span)?;
                Stmt::Expr(self.settle_order(discard))
            }
            StmtKind::Item(_) => {
                return unsupported(span, "a type or a function that is declared inside a function");
            }
            StmtKind::Break if self.frame.nesting.can_break => Stmt::Break,
            StmtKind::Continue if self.frame.nesting.can_continue => Stmt::Continue,
            StmtKind::Break | StmtKind::Continue => return invalid(span, "there is nothing here to leave"),
            StmtKind::Return(value) => Stmt::Return(match (value, self.frame.result.clone()) {
                (None, None) => None,
                (None, Some(_)) => return invalid(span, "`return` needs a value here"),
                (Some(value), result) => {
                    let value = self.full_expression(value)?;
                    if result.is_none() && value.ty == Type::Void {
                        self.rules.doubt(span, "`return` with a call that has no value");
                        block.push(Stmt::Expr(value));
                        None
                    } else {
                        Some(self.stored_as(value, &result.unwrap_or(Type::Void))?)
                    }
                }
            }),
        };
        block.push(checked);
        Ok(())
    }

    /// DXC follows C++, where a declared name may stand in parentheses.
    fn reads_as_declaration(&mut self, expr: &syntax::Expr) -> bool {
        use syntax::ExprKind::{Assign, Call, Index, Name};
        fn without_suffixes(expr: &syntax::Expr) -> &syntax::ExprKind {
            match &expr.kind {
                Index(inner, _) | Assign(None, inner, _) => without_suffixes(inner),
                other => other,
            }
        }
        let Call(callee, arguments) = without_suffixes(expr) else { return false };
        matches!(&arguments[..], [only] if matches!(without_suffixes(only), Name(_) | Call(..)))
            && self.named_type(callee, expr.span).is_ok()
    }

    fn loop_start(&mut self, whole: &syntax::Stmt, start: &syntax::Stmt, block: &mut Block) -> Result<()> {
        // FXC lets the counter outlive its loop, and so replace an outer variable.
        if let StmtKind::Declare(counter) = &start.kind
            && self.lookup(&counter.declarator.name).is_some()
        {
            let what = "a loop counter that hides another name";
            if self.hlsl_2021() {
                self.rules.doubt(whole.span, what);
            } else {
                self.rules.leave_open_everywhere(whole.span, what);
            }
        }
        self.statement(start, block)
    }

    /// Also checks its attributes. Compilers may refuse one that they cannot obey.
    fn note_statement(&mut self, statement: &syntax::Stmt) {
        let (construct, allowed): (_, &[&str]) = match statement.kind {
            StmtKind::If { .. } => (Some(Construct::Branch), &["branch", "flatten"]),
            StmtKind::Switch { .. } => (Some(Construct::Switch), &["branch", "flatten", "forcecase"]),
            StmtKind::For { .. } if has_plain_count(statement) => {
                (Some(Construct::Loop), &["loop", "fastopt", "unroll"])
            }
            StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. } => {
                (Some(Construct::Loop), &["loop", "fastopt"])
            }
            StmtKind::Break => (Some(Construct::Break), &[]),
            StmtKind::Continue => (Some(Construct::Continue), &[]),
            _ => (None, &[]),
        };
        self.program.constructs.extend(construct);
        match statement.attributes.as_slice() {
            [] => {}
            [only] if allowed.contains(&only.name.as_str()) && only.arguments.is_empty() && !only.doubled => {
                self.note(if construct == Some(Construct::Loop) {
                    Construct::LoopAttribute
                } else {
                    Construct::BranchAttribute
                });
            }
            [.., last] => self.rules.doubt(statement.span, format!("the attribute `[{}]` here", last.name)),
        }
    }

    fn switch(&mut self, selector: &syntax::Expr, cases: &[SwitchCase], span: Span) -> Result<Stmt> {
        let mut selector = self.full_expression(selector)?;
        if !matches!(selector.ty, Type::Numeric(Scalar::Int | Scalar::Uint, 1)) {
            self.rules.doubt(selector.span, format!("a switch on `{}`", selector.ty));
            selector = self.rules.explicit(selector, &Scalar::Int64.times(1), Span::default())?;
        }
        let range = super::convert::component(&selector)?.range();
        if cases.last().is_none_or(|last| last.body.is_empty())
            || cases.iter().any(|case| case.labels.is_empty())
        {
            self.rules
                .doubt(span, "a switch that does not end in a statement, or does not start with a label");
        }
        let (mut seen, mut checked) = (HashSet::new(), Vec::new());
        for case in cases {
            let label = |label: &syntax::Label| {
                let value = match label {
                    syntax::Label::Default => return Ok(Label::Default),
                    syntax::Label::Value(value) => (*value).into(),
                    syntax::Label::Computed(value) => self.constant(&value.0)?,
                };
                if range.contains(&value) {
                    Ok(Label::Value(value as i64))
                } else {
                    unsupported(span, "a case label outside the selector's range")
                }
            };
            let labels = case.labels.iter().map(label).collect::<Result<Vec<_>>>()?;
            if labels.iter().any(|label| !seen.insert(*label)) {
                return invalid(span, "a case label stands twice");
            } else if case.body.iter().any(|statement| matches!(statement.kind, StmtKind::Declare(_))) {
                self.rules.doubt(span, "a declaration directly under a case label");
            }
            let body = self.nested(false, |checker| checker.statements(&case.body))?;
            if can_complete(&body) {
                self.note(Construct::FallThrough);
                if !self.shader_model_6() {
                    self.rules.doubt(span, "a case that falls through, before shader model 6");
                }
            }
            checked.push((labels, body));
        }
        Ok(Stmt::Switch(selector, checked))
    }
}

fn is_fixed(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Constant(_)
            | ExprKind::Real(_)
            | ExprKind::Construct { .. }
            | ExprKind::Unary(_)
            | ExprKind::Binary(_)
    ) && expr.operands.iter().all(is_fixed)
}

/// `for (uint i = 0; i < 4; i++)`
fn has_plain_count(statement: &syntax::Stmt) -> bool {
    use syntax::ExprKind::{Binary, Literal, Name, Step};
    let StmtKind::For { start: Some(start), condition: Some(condition), step: Some(step), .. } =
        &statement.kind
    else {
        return false;
    };
    let (StmtKind::Declare(counter), Binary(BinaryOp::Less, tested, bound), Step { down: false, target, .. }) =
        (&start.kind, &condition.kind, &step.kind)
    else {
        return false;
    };
    let is_small = |expr: &syntax::Expr| matches!(expr.kind, Literal(syntax::Literal::Integer(..=16, _)));
    let is_counter =
        |expr: &syntax::Expr| matches!(&expr.kind, Name(name) if *name == counter.declarator.name);
    counter.initializer.as_ref().is_some_and(is_small)
        && is_counter(tested)
        && is_small(bound)
        && is_counter(target)
}

/// Whether control can run off the end of `block`.
pub(super) fn can_complete(block: &[Stmt]) -> bool {
    block.iter().all(|statement| match statement {
        Stmt::Declare(..) | Stmt::Expr(_) => true,
        Stmt::Break | Stmt::Continue | Stmt::Return(_) => false,
        Stmt::If(_, accept, reject) => can_complete(accept) || can_complete(reject),
        Stmt::Loop { before, body, after, .. } => {
            before.iter().chain(after).any(|test| test.kind != ExprKind::Constant(1)) || breaks(body)
        }
        Stmt::Switch(_, cases) => {
            !cases.iter().any(|(labels, _)| labels.contains(&Label::Default))
                || cases.iter().any(|(_, body)| breaks(body))
                || cases.last().is_some_and(|(_, body)| can_complete(body))
        }
    })
}

fn breaks(block: &[Stmt]) -> bool {
    block.iter().any(|statement| match statement {
        Stmt::Break => true,
        Stmt::If(_, accept, reject) => breaks(accept) || breaks(reject),
        _ => false,
    })
}
