//! The nodes of statements. A statement that is only an expression has no words.

use hlsl::syntax::{Expr, ExprKind, Label, Literal, Stmt, StmtKind, SwitchCase};

use super::{Builder, NodeId, Site};
use crate::word::{Word, Words};

fn is_exit(statement: &Stmt) -> bool {
    matches!(statement.kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_))
}

impl Builder<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        let mut is_dead = false;
        for statement in block {
            let mut words = Words::default();
            words.add_if(Word::Dead, is_dead);
            for attribute in &statement.attributes {
                words.quote(format!("[{}]", attribute.name));
            }
            self.node(Site::Statement(statement.span), words, |builder, node| {
                builder.statement(node, &statement.kind);
            });
            is_dead |= is_exit(statement);
        }
    }

    fn statement(&mut self, node: NodeId, kind: &StmtKind) {
        match kind {
            StmtKind::Declare(variable) => {
                self.words(node).add(Word::Local);
                self.words(node).add_if(Word::Const, variable.constant);
                self.words(node).add_if(Word::Uninitialized, variable.initializer.is_none());
                self.declare(node, &variable.declarator, variable.initializer.as_ref());
            }
            StmtKind::Expr(expr) => {
                self.expression(expr);
            }
            StmtKind::Block(body) => self.block(body),
            StmtKind::If { condition, accept, reject } => {
                self.words(node).add(Word::If);
                self.words(node).add_if(Word::Else, !reject.is_empty());
                self.condition(condition);
                self.block(accept);
                self.block(reject);
            }
            StmtKind::For { start, condition, step, body } => {
                if let Some(start) = start {
                    self.block(std::slice::from_ref(start));
                }
                self.any_loop(node, Word::For, condition.as_ref(), body);
                if let Some(step) = step {
                    self.expression(step);
                }
            }
            StmtKind::While { condition, body } => self.any_loop(node, Word::While, Some(condition), body),
            StmtKind::DoWhile { body, condition } => self.any_loop(node, Word::Do, Some(condition), body),
            StmtKind::Switch { selector, cases } => self.switch(node, selector, cases),
            StmtKind::Break => self.words(node).add(Word::Break),
            StmtKind::Continue => self.words(node).add(Word::Continue),
            StmtKind::Discard => self.words(node).add(Word::Discard),
            StmtKind::Return(value) => {
                self.words(node).add(Word::Return);
                if let Some(value) = value {
                    self.expression(value);
                }
            }
            StmtKind::Item(item) => self.item(item, false),
        }
    }

    fn condition(&mut self, condition: &Expr) {
        let node = self.expression(condition);
        self.words(node).add(Word::Condition);
    }

    fn any_loop(&mut self, node: NodeId, kind: Word, condition: Option<&Expr>, body: &[Stmt]) {
        let is_true = |condition: &Expr| condition.kind == ExprKind::Literal(Literal::Bool(true));
        self.words(node).add(Word::Loop);
        self.words(node).add(kind);
        self.words(node).add_if(Word::Endless, condition.is_none_or(is_true));
        if let Some(condition) = condition {
            self.condition(condition);
        }
        self.block(body);
    }

    fn switch(&mut self, node: NodeId, selector: &Expr, cases: &[SwitchCase]) {
        self.words(node).add(Word::Switch);
        self.words(node).add_if(Word::OnlyDefault, cases.iter().all(|case| case.labels == [Label::Default]));
        self.condition(selector);
        for (position, case) in cases.iter().enumerate() {
            let mut words = Words::of(&[Word::Case]);
            let is_last = position + 1 == cases.len();
            words.add_if(Word::Default, case.labels.contains(&Label::Default));
            words.add_if(Word::Negate, case.labels.iter().any(|label| matches!(label, Label::Value(..0))));
            words.add_if(Word::FallThrough, !is_last && !case.body.last().is_some_and(is_exit));
            self.node(Site::Container, words, |builder, _| builder.block(&case.body));
        }
    }
}
