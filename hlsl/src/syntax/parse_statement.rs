use super::parser::Parser;
use super::{Block, Expr, Label, Stmt, StmtKind, SwitchCase};
use crate::error::Result;

impl Parser<'_> {
    pub(super) fn braced_block(&mut self) -> Result<Block> {
        self.expect("{")?;
        let mut block = Vec::new();
        while !self.eat("}") {
            self.statement(&mut block)?;
        }
        Ok(block)
    }

    /// The body of an `if` or a loop. Its braces are not kept.
    fn body(&mut self) -> Result<Block> {
        if self.peek().text == "{" {
            return self.braced_block();
        }
        let mut block = Vec::new();
        self.statement(&mut block)?;
        Ok(block)
    }

    /// Appends none for `;`, and several for `int a, b;`.
    fn statement(&mut self, block: &mut Block) -> Result<()> {
        self.descend()?;
        let attributes = self.attributes()?;
        let start = self.peek().span;
        let kinds = match self.peek().text {
            "static" | "struct" => {
                return Err(self.unsupported("a static variable or a struct inside a function"));
            }
            _ if self.eat(";") => Vec::new(),
            _ if self.at_declaration() => self.variables()?.into_iter().map(StmtKind::Declare).collect(),
            _ => vec![self.single_statement()?],
        };
        let span = self.span_from(start);
        block.extend(kinds.into_iter().map(|kind| Stmt { attributes: attributes.clone(), kind, span }));
        self.depth -= 1;
        Ok(())
    }

    fn at_declaration(&self) -> bool {
        let named = self.last_segment(0).is_some_and(|last| {
            let (name, next) = (self.ahead(last).text, self.ahead(last + 1));
            Self::is_name(next)
                || (next.text == "<" && (self.is_type(name) || name.starts_with(char::is_uppercase)))
        });
        named || ["const", "row_major", "column_major"].contains(&self.peek().text)
    }

    fn single_statement(&mut self) -> Result<StmtKind> {
        if self.peek().text == "{" {
            return Ok(StmtKind::Block(self.braced_block()?));
        } else if self.eat("if") {
            let (condition, accept) = (self.parenthesised()?, self.body()?);
            let reject = if self.eat("else") { self.body()? } else { Vec::new() };
            return Ok(StmtKind::If { condition, accept, reject });
        } else if self.eat("while") {
            return Ok(StmtKind::While { condition: self.parenthesised()?, body: self.body()? });
        } else if self.eat("for") {
            return self.for_loop();
        } else if self.eat("switch") {
            return self.switch();
        } else if self.eat("return") {
            return Ok(StmtKind::Return(self.expression_before(";")?));
        }
        let kind = if self.eat("do") {
            let body = self.body()?;
            self.expect("while")?;
            StmtKind::DoWhile { body, condition: self.parenthesised()? }
        } else if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else {
            StmtKind::Expr(self.full_expression()?)
        };
        self.expect(";")?;
        Ok(kind)
    }

    fn parenthesised(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let inner = self.full_expression()?;
        self.expect(")")?;
        Ok(inner)
    }

    fn expression_before(&mut self, close: &str) -> Result<Option<Expr>> {
        let expression = (self.peek().text != close).then(|| self.full_expression()).transpose()?;
        self.expect(close)?;
        Ok(expression)
    }

    fn for_loop(&mut self) -> Result<StmtKind> {
        self.expect("(")?;
        let mut start = Vec::new();
        self.statement(&mut start)?;
        if start.len() > 1
            || start.iter().any(|first| !matches!(first.kind, StmtKind::Declare(_) | StmtKind::Expr(_)))
        {
            return Err(self.unsupported("a `for` that starts with anything but one variable or expression"));
        }
        let (condition, step) = (self.expression_before(";")?, self.expression_before(")")?);
        Ok(StmtKind::For { start: start.pop().map(Box::new), condition, step, body: self.body()? })
    }

    fn switch(&mut self) -> Result<StmtKind> {
        let selector = self.parenthesised()?;
        self.expect("{")?;
        let mut cases: Vec<SwitchCase> = Vec::new();
        while !self.eat("}") {
            match (self.label()?, cases.last_mut()) {
                (Some(label), Some(case)) if case.body.is_empty() => case.labels.push(label),
                (Some(label), _) => cases.push(SwitchCase { labels: vec![label], body: Vec::new() }),
                (None, Some(case)) => self.statement(&mut case.body)?,
                (None, None) => return Err(self.unexpected("`case`")),
            }
        }
        Ok(StmtKind::Switch { selector, cases })
    }

    fn label(&mut self) -> Result<Option<Label>> {
        let label = if self.eat("default") {
            Label::Default
        } else if self.eat("case") {
            let sign = if self.eat("-") { -1 } else { 1 };
            Label::Value(sign * i64::from(self.whole_number("a case label")?))
        } else {
            return Ok(None);
        };
        self.expect(":")?;
        Ok(Some(label))
    }
}
