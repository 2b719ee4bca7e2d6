use super::lexer::TokenKind;
use super::parser::Parser;
use super::{BinaryOp, Expr, ExprKind, Literal, Span, UnaryOp};
use crate::error::{ErrorKind, Result};

impl Parser<'_> {
    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    pub(super) fn initializer(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if !self.eat("{") {
            return self.expression();
        }
        self.descend()?;
        let elements = self.list("}", Self::initializer)?;
        self.depth -= 1;
        Ok(self.finish(start, ExprKind::List(elements)))
    }

    /// An expression where a comma would be the comma operator.
    pub(super) fn full_expression(&mut self) -> Result<Expr> {
        let expression = self.expression()?;
        if self.peek().text == "," { Err(self.unsupported("the comma operator")) } else { Ok(expression) }
    }

    fn expression(&mut self) -> Result<Expr> {
        let (start, depth) = (self.peek().span, self.depth);
        self.descend()?;
        let left = self.binary(0)?;
        let expression = if self.eat("?") {
            let accept = self.full_expression()?;
            self.expect(":")?;
            let reject = self.expression()?;
            self.finish(start, ExprKind::Conditional(left.into(), accept.into(), reject.into()))
        } else if let Some(op) = self.peek().text.strip_suffix('=') {
            // Comparisons ending in `=` were taken as binary operators above.
            self.advance();
            let value = self.expression()?;
            self.finish(start, ExprKind::Assign(op.parse().ok(), left.into(), value.into()))
        } else {
            left
        };
        self.depth = depth;
        Ok(expression)
    }

    fn binary(&mut self, tighter_than: u8) -> Result<Expr> {
        let start = self.peek().span;
        let binds = |op: &BinaryOp| op.precedence() > tighter_than;
        self.chain(|parser| {
            let mut left = parser.unary()?;
            while let Some(op) = parser.peek().text.parse().ok().filter(binds) {
                parser.advance();
                parser.wrap()?;
                parser.descend()?;
                let right = parser.binary(op.precedence())?;
                parser.depth -= 1;
                left = parser.finish(start, ExprKind::Binary(op, left.into(), right.into()));
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let first = self.peek();
        let kind = if let Ok(op) = first.text.parse::<UnaryOp>() {
            ExprKind::Unary(op, self.prefixed_operand(1)?)
        } else if let "++" | "--" = first.text {
            ExprKind::Step { down: first.text == "--", postfix: false, target: self.prefixed_operand(1)? }
        } else if first.text == "+" {
            return Err(self.unsupported("unary `+`"));
        } else if self.at_cast() {
            ExprKind::Cast(self.ahead(1).text.into(), self.prefixed_operand(3)?)
        } else {
            return self.chain(Self::postfix);
        };
        Ok(self.finish(first.span, kind))
    }

    fn at_cast(&self) -> bool {
        let [open, name, close, next] = [0, 1, 2, 3].map(|distance| self.ahead(distance));
        // A name in parentheses before an operand can only be a type, if one that we lack.
        let before_operand = matches!(next.kind, TokenKind::Word | TokenKind::Integer | TokenKind::Float);
        open.text == "("
            && Self::is_name(name)
            && close.text == ")"
            && (self.is_type(name.text) || before_operand)
    }

    fn prefixed_operand(&mut self, prefix_tokens: usize) -> Result<Box<Expr>> {
        for _ in 0..prefix_tokens {
            self.advance();
        }
        self.descend()?;
        let operand = self.unary()?;
        self.depth -= 1;
        Ok(operand.into())
    }

    fn postfix(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let mut base = self.primary()?;
        while ["[", ".", "++", "--"].contains(&self.peek().text) {
            self.wrap()?;
            let kind = match self.advance().text {
                "[" => {
                    let index = self.full_expression()?;
                    self.expect("]")?;
                    ExprKind::Index(base.into(), index.into())
                }
                "." => self.member_or_method(base)?,
                step => ExprKind::Step { down: step == "--", postfix: true, target: base.into() },
            };
            base = self.finish(start, kind);
        }
        Ok(base)
    }

    fn member_or_method(&mut self, base: Expr) -> Result<ExprKind> {
        let name = self.name()?;
        let mut type_argument = None;
        if self.peek().text == "<" && self.ahead(2).text == ">" && self.ahead(3).text == "(" {
            type_argument = Some([(); 3].map(|()| self.advance().text)[1].to_owned());
        }
        if !self.eat("(") {
            return Ok(ExprKind::Member(base.into(), name));
        }
        let ExprKind::Name(resource) = base.kind else {
            return Err(self.unsupported("a method of anything but a named resource"));
        };
        Ok(ExprKind::Method { resource, name, type_argument, arguments: self.list(")", Self::expression)? })
    }

    fn primary(&mut self) -> Result<Expr> {
        let first = self.peek();
        let kind = match first.kind {
            TokenKind::Integer => ExprKind::Literal(match self.integer()? {
                (value, true) => Literal::Uint(value),
                (value, false) => Literal::Int(value),
            }),
            TokenKind::Float => ExprKind::Literal(self.float()?),
            _ if self.eat("true") => ExprKind::Literal(Literal::Bool(true)),
            _ if self.eat("false") => ExprKind::Literal(Literal::Bool(false)),
            _ if self.eat("(") => {
                let inner = self.full_expression()?;
                self.expect(")")?;
                return Ok(inner);
            }
            _ if Self::is_name(first) => {
                let name = self.name()?;
                if self.eat("(") {
                    ExprKind::Call(name, self.list(")", Self::expression)?)
                } else {
                    ExprKind::Name(name)
                }
            }
            _ => return Err(self.unexpected("an expression")),
        };
        if first.kind == TokenKind::Float && Self::is_name(self.peek()) {
            return Err(self.unsupported("a swizzle of a number, such as `1.xx`"));
        }
        Ok(self.finish(first.span, kind))
    }

    /// The value, and whether it has the suffix `u`.
    pub(super) fn integer(&mut self) -> Result<(u32, bool)> {
        let token = self.advance();
        let digits = token.text.strip_suffix(['u', 'U']).unwrap_or(token.text);
        let value = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(hex) => u32::from_str_radix(hex, 16),
            None if digits.starts_with('0') => u32::from_str_radix(digits, 8),
            None => digits.parse(),
        };
        let value = value
            .map_err(|_| ErrorKind::Unsupported.at(token.span, "an integer that is not 32 bits wide"))?;
        Ok((value, digits.len() < token.text.len()))
    }

    fn float(&mut self) -> Result<Literal> {
        let token = self.advance();
        let digits = token.text.strip_suffix(['f', 'F']).unwrap_or(token.text);
        match digits.parse::<f32>() {
            Ok(value) if value.is_finite() => {
                Ok(Literal::Float { value, suffixed: digits.len() < token.text.len() })
            }
            _ => Err(ErrorKind::Unsupported.at(token.span, "a float that is not 32 bits wide")),
        }
    }
}
