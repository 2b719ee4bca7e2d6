use super::declaration::Declared;
use super::{Parser, fitted};
use crate::error::Result;
use crate::syntax::*;

impl Parser<'_> {
    pub(super) fn braced_block(&mut self) -> Result<Block> {
        self.expect("{")?;
        let mut block = Vec::new();
        while !self.eat("}") {
            self.statement(&mut block)?;
        }
        Ok(fitted(block))
    }

    /// The body of an `if` or a loop. Its braces are not kept.
    fn body(&mut self) -> Result<Block> {
        if self.peek().text == "{" {
            return self.braced_block();
        }
        let mut block = Vec::new();
        self.statement(&mut block).map(|()| fitted(block))
    }

    /// Appends none for `;`, and several for `int a, b;`.
    fn statement(&mut self, block: &mut Block) -> Result<()> {
        self.nested(|parser| {
            let (attributes, start) = (parser.attributes()?, parser.peek().span);
            // Declarations in a statement's head that the tree has no room for go before it, in a block of their own.
            let mut hoisted = Vec::new();
            let kinds = if parser.at_declaration()? {
                let kind = |declared| match declared {
                    Declared::Variable(variable, _) => StmtKind::Declare(variable),
                    Declared::Item(item) => StmtKind::Item(item.into()),
                };
                parser.scope_entry(false)?.into_iter().map(kind).collect()
            } else {
                vec![parser.single_statement(&mut hoisted)?]
            };
            let span = parser.span_from(start);
            let statements =
                kinds.into_iter().map(|kind| Stmt { attributes: attributes.clone(), kind, span });
            if hoisted.is_empty() {
                block.extend(statements);
            } else {
                hoisted.extend(statements);
                block.push(Stmt { span, ..StmtKind::Block(hoisted).into() });
            }
            Ok(())
        })
    }

    fn at_declaration(&mut self) -> Result<bool> {
        const STARTS: [&str; 7] = [";", "#", "class", "enum", "using", "_Static_assert", "static_assert"];
        if self.at_modifier() || STARTS.contains(&self.peek().text) {
            return Ok(true);
        } else if !(Self::is_name(self.peek()) || self.peek().text == "::") || self.peek().text == "sizeof" {
            return Ok(false);
        }
        let mut has_name = false;
        self.attempt(|parser| {
            let ty = parser.type_path()?;
            has_name = Self::is_name(parser.peek()) && !parser.is_two_comparisons(&ty);
            Ok(None::<()>)
        })?;
        Ok(has_name)
    }

    fn single_statement(&mut self, hoisted: &mut Block) -> Result<StmtKind> {
        if self.peek().text == "{" {
            return Ok(StmtKind::Block(self.braced_block()?));
        } else if self.eat("if") {
            let (condition, accept) = (self.condition(hoisted)?, self.body()?);
            let reject = if self.eat("else") { self.body()? } else { Vec::new() };
            return Ok(StmtKind::If { condition, accept, reject });
        } else if self.eat("while") {
            return Ok(StmtKind::While { condition: self.parenthesised()?, body: self.body()? });
        } else if self.eat("for") {
            return self.for_loop(hoisted);
        } else if self.eat("switch") {
            return self.switch(hoisted);
        } else if self.eat("return") {
            return Ok(StmtKind::Return(self.optional_expression(";")?));
        }
        let kind = if self.eat("do") {
            let body = self.body()?;
            self.expect("while")?;
            StmtKind::DoWhile { body, condition: self.parenthesised()? }
        } else if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("discard") {
            StmtKind::Discard
        } else {
            StmtKind::Expr(self.full_expression()?)
        };
        self.expect(";").map(|()| kind)
    }

    fn parenthesised(&mut self) -> Result<Expr> {
        self.expect("(")?;
        self.expression_up_to(")")
    }

    /// Of an `if` or a `switch`, which may declare a variable.
    fn condition(&mut self, hoisted: &mut Block) -> Result<Expr> {
        self.expect("(")?;
        if !(self.at_modifier() || self.is_type(self.peek().text)) || !self.at_declaration()? {
            return self.expression_up_to(")");
        }
        let Parameter { mut declarator, default, .. } = self.parameter()?;
        let name = Expr { span: declarator.span, ..Expr::name(&declarator.name) };
        hoisted.push(
            Variable { constant: declarator.ty.take(Modifier::Const), declarator, initializer: default }
                .into(),
        );
        self.expect(")").map(|()| name)
    }

    fn optional_expression(&mut self, close: &str) -> Result<Option<Expr>> {
        (!self.eat(close)).then(|| self.expression_up_to(close)).transpose()
    }

    fn for_loop(&mut self, hoisted: &mut Block) -> Result<StmtKind> {
        self.expect("(")?;
        self.statement(hoisted)?;
        if hoisted.iter().any(|first| !matches!(first.kind, StmtKind::Declare(_) | StmtKind::Expr(_))) {
            return Err(self.unsupported("a `for` that starts with anything but variables or an expression"));
        }
        let start = hoisted.pop().map(Box::new);
        let (condition, step) = (self.optional_expression(";")?, self.optional_expression(")")?);
        Ok(StmtKind::For { start, condition, step, body: self.body()? })
    }

    fn switch(&mut self, hoisted: &mut Block) -> Result<StmtKind> {
        let selector = self.condition(hoisted)?;
        self.expect("{")?;
        let mut cases: Vec<SwitchCase> = Vec::new();
        while !self.eat("}") {
            match (self.label()?, cases.last_mut()) {
                (Some(label), Some(case)) if case.body.is_empty() => case.labels.push(label),
                (None, Some(case)) => self.statement(&mut case.body)?,
                (label, _) => {
                    cases.push(SwitchCase { labels: label.into_iter().collect(), body: Vec::new() })
                }
            }
        }
        cases.retain(|case| !(case.labels.is_empty() && case.body.is_empty()));
        cases.iter_mut().for_each(|case| case.body.shrink_to_fit());
        Ok(StmtKind::Switch { selector, cases })
    }

    fn label(&mut self) -> Result<Option<Label>> {
        let number = |expr: &Expr| match expr.kind {
            ExprKind::Literal(Literal::Integer(value, _)) => u32::try_from(value).ok().map(i64::from),
            _ => None,
        };
        let label = if self.eat("default") {
            Label::Default
        } else if self.eat("case") {
            let value = self.expression()?;
            let plain = match &value.kind {
                ExprKind::Unary(UnaryOp::Negate, magnitude) => number(magnitude).map(|magnitude| -magnitude),
                _ => number(&value),
            };
            plain.map_or(Label::Computed(Constant(value.into())), Label::Value)
        } else {
            return Ok(None);
        };
        self.expect(":").map(|()| Some(label))
    }
}
