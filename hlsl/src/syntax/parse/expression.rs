use super::Parser;
use crate::error::Result;
use crate::syntax::lexer::TokenKind;
use crate::syntax::{BinaryOp, Constant, Count, Expr, ExprKind, Literal, Path, Span, UnaryOp};

impl Parser<'_> {
    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    pub(super) fn initializer(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if !self.eat("{") {
            return self.expression();
        }
        let elements = self.nested(|parser| parser.list("}", Self::initializer))?;
        Ok(self.finish(start, ExprKind::List(elements)))
    }

    /// An expression in which a comma is the comma operator.
    pub(super) fn full_expression(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        self.chain(|parser| {
            let mut left = parser.expression()?;
            while parser.eat(",") {
                parser.wrap()?;
                let right = parser.expression()?;
                left = parser.finish(start, ExprKind::Comma(left.into(), right.into()));
            }
            Ok(left)
        })
    }

    /// Up to and including `close`.
    pub(super) fn expression_up_to(&mut self, close: &str) -> Result<Expr> {
        let inner = self.enclosed(false, Self::full_expression)?;
        self.expect(close).map(|()| inner)
    }

    pub(super) fn count(&mut self) -> Result<Count> {
        let value = self.expression()?;
        Ok(match value.kind {
            ExprKind::Literal(Literal::Integer(number, _)) if let Ok(number) = number.try_into() => {
                Count::Number(number)
            }
            _ => Count::Computed(Constant(value.into())),
        })
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let (start, left) = (parser.peek().span, parser.binary(0)?);
            let kind = if parser.eat("?") {
                ExprKind::Conditional(
                    left.into(),
                    parser.expression_up_to(":")?.into(),
                    parser.expression()?.into(),
                )
            } else if let Some(op) = parser.peek().text.strip_suffix('=') {
                // Comparisons ending in `=` were taken as binary operators above.
                parser.advance();
                ExprKind::Assign(op.parse().ok(), left.into(), parser.expression()?.into())
            } else {
                return Ok(left);
            };
            Ok(parser.finish(start, kind))
        })
    }

    fn binary(&mut self, tighter_than: u8) -> Result<Expr> {
        let start = self.peek().span;
        let binds = |op: &BinaryOp| op.precedence() > tighter_than;
        self.chain(|parser| {
            let mut left = parser.unary()?;
            while let Some(op) = parser.peek().text.parse().ok().filter(binds)
                && !(parser.at.in_angles && parser.at_closing_angle())
            {
                parser.advance();
                parser.wrap()?;
                let right = parser.nested(|parser| parser.binary(op.precedence()))?;
                left = parser.finish(start, ExprKind::Binary(op, left.into(), right.into()));
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let first = self.peek();
        let kind = if let Ok(op) = first.text.parse::<UnaryOp>() {
            ExprKind::Unary(op, self.advance_to_operand()?)
        } else if let "++" | "--" = first.text {
            ExprKind::Step { down: first.text == "--", postfix: false, target: self.advance_to_operand()? }
        } else if first.text == "+" {
            ExprKind::Plus(self.advance_to_operand()?)
        } else if first.text == "sizeof" {
            self.size()?
        } else if let Some(ty) = self.attempt(Self::cast_type)? {
            ExprKind::Cast(ty, self.advance_to_operand()?)
        } else {
            return self.chain(Self::postfix);
        };
        Ok(self.finish(first.span, kind))
    }

    fn size(&mut self) -> Result<ExprKind> {
        self.advance();
        let start = self.ahead(1).span;
        let operand = match self.attempt(Self::cast_type)? {
            Some(ty) => {
                let named = self.finish(start, named(ty));
                self.expect(")").map(|()| named)?
            }
            None => self.nested(Self::unary)?,
        };
        Ok(ExprKind::Call("sizeof".into(), vec![operand]))
    }

    /// A type in parentheses, up to the closing one.
    fn cast_type(&mut self) -> Result<Option<Path>> {
        if !self.eat("(") || self.peek().kind != TokenKind::Word && self.peek().text != "::" {
            return Ok(None);
        }
        let is_modified = self.at_modifier();
        let mut ty = if is_modified { self.type_path()? } else { self.path_in_expression()? };
        let is_known = is_modified || self.is_type(&ty.name);
        if is_known {
            self.dimensions(&mut ty)?;
        }
        // A name in parentheses before an operand can only be a type, if one that we do not know.
        let precedes_operand = matches!(self.ahead(1).kind, TokenKind::Word | TokenKind::Number);
        Ok((self.peek().text == ")" && (is_known || precedes_operand)).then_some(ty))
    }

    /// Skips a prefix's last token.
    fn advance_to_operand(&mut self) -> Result<Box<Expr>> {
        self.advance();
        self.nested(Self::unary).map(Box::new)
    }

    fn postfix(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let mut base = self.primary()?;
        while ["[", ".", "(", "++", "--"].contains(&self.peek().text) {
            self.wrap()?;
            let kind = match self.advance().text {
                "[" => ExprKind::Index(base.into(), self.expression_up_to("]")?.into()),
                "." => self.member_or_method(base)?,
                "(" => self.call_of(base, "operator()".into())?,
                step => ExprKind::Step { down: step == "--", postfix: true, target: base.into() },
            };
            base = self.finish(start, kind);
        }
        Ok(base)
    }

    fn call_of(&mut self, object: Expr, name: Path) -> Result<ExprKind> {
        Ok(ExprKind::Method { object: object.into(), name, arguments: self.list(")", Self::expression)? })
    }

    fn member_or_method(&mut self, base: Expr) -> Result<ExprKind> {
        let name = self.path_in_expression()?;
        if self.eat("(") {
            self.call_of(base, name)
        } else {
            Ok(ExprKind::Member(base.into(), name.to_string()))
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let first = self.peek();
        let kind = match first.kind {
            TokenKind::Number => return self.number(),
            TokenKind::Text => ExprKind::Text(self.text()),
            TokenKind::Character => ExprKind::Literal(self.character()?),
            _ if self.eat("true") => ExprKind::Literal(Literal::Bool(true)),
            _ if self.eat("false") => ExprKind::Literal(Literal::Bool(false)),
            _ if self.eat("(") => return self.expression_up_to(")"),
            _ if Self::is_name(first) || ["::", "unsigned", "typename"].contains(&first.text) => {
                let path = if self.at_modifier() { self.type_path()? } else { self.path_in_expression()? };
                if self.eat("(") {
                    ExprKind::Call(path, self.list(")", Self::expression)?)
                } else {
                    named(path)
                }
            }
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(self.finish(first.span, kind))
    }
}

fn named(path: Path) -> ExprKind {
    if path == Path::from(path.name.as_str()) { ExprKind::Name(path.name) } else { ExprKind::Named(path) }
}
