use super::lexer::TokenKind;
use super::parser::Parser;
use super::{BinaryOp, Expr, ExprKind, Literal, Span, UnaryOp};
use crate::Scalar;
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
            ExprKind::Unary(op, self.advance_to_operand()?)
        } else if let "++" | "--" = first.text {
            ExprKind::Step { down: first.text == "--", postfix: false, target: self.advance_to_operand()? }
        } else if first.text == "+" {
            return Err(self.unsupported("unary `+`"));
        } else if self.at_cast() {
            self.advance();
            let mut ty = self.path(true)?;
            self.dimensions(&mut ty)?;
            if self.peek().text != ")" {
                return Err(self.unexpected("`)`"));
            }
            ExprKind::Cast(ty, self.advance_to_operand()?)
        } else {
            return self.chain(Self::postfix);
        };
        Ok(self.finish(first.span, kind))
    }

    fn at_cast(&self) -> bool {
        let Some(last) = self.last_segment(1).filter(|_| self.peek().text == "(") else { return false };
        let [name, close, next] = [0, 1, 2].map(|distance| self.ahead(last + distance));
        if self.is_type(name.text) {
            // Otherwise it is a constructor.
            let closes = |distance| ["(", ")"].iter().position(|text| *text == self.ahead(distance).text);
            return (last..last + 64).find_map(closes) == Some(1);
        }
        // A name in parentheses before an operand can only be a type, if one that we lack.
        close.text == ")" && matches!(next.kind, TokenKind::Word | TokenKind::Integer | TokenKind::Float)
    }

    /// Skips a prefix's last token.
    fn advance_to_operand(&mut self) -> Result<Box<Expr>> {
        self.advance();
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
        if !(self.ahead(1).text == "("
            || (self.ahead(1).text == "<" && ["Load", "Store"].contains(&self.peek().text)))
        {
            return Ok(ExprKind::Member(base.into(), self.name()?));
        }
        let name = self.path(true)?;
        self.expect("(")?;
        Ok(ExprKind::Method { object: base.into(), name, arguments: self.list(")", Self::expression)? })
    }

    fn primary(&mut self) -> Result<Expr> {
        let first = self.peek();
        let kind = match first.kind {
            TokenKind::Integer => {
                ExprKind::Literal(self.integer().map(|(value, kind)| Literal::Integer(value, kind))?)
            }
            TokenKind::Text => return Err(self.unsupported("a string")),
            TokenKind::Float => ExprKind::Literal(self.float()?),
            _ if self.eat("true") => ExprKind::Literal(Literal::Bool(true)),
            _ if self.eat("false") => ExprKind::Literal(Literal::Bool(false)),
            _ if self.eat("(") => {
                let inner = self.full_expression()?;
                self.expect(")")?;
                return Ok(inner);
            }
            _ if Self::is_name(first) => {
                let path = self.callee()?;
                if self.eat("(") {
                    ExprKind::Call(path, self.list(")", Self::expression)?)
                } else if path.arguments.is_empty() {
                    ExprKind::Name(path.name)
                } else {
                    return Err(self.unsupported("a template that is not called"));
                }
            }
            _ => return Err(self.unexpected("an expression")),
        };
        if first.kind == TokenKind::Float && Self::is_name(self.peek()) {
            return Err(self.unsupported("a swizzle of a number, such as `1.xx`"));
        }
        Ok(self.finish(first.span, kind))
    }

    /// The value, and the kind that its suffix gives it.
    pub(super) fn integer(&mut self) -> Result<(u64, Option<Scalar>)> {
        let token = self.advance();
        let digits = token.text.trim_end_matches(['u', 'U', 'l', 'L']);
        let value = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None if digits.starts_with('0') => u64::from_str_radix(digits, 8),
            None => digits.parse(),
        };
        let kind = match token.text[digits.len()..].to_lowercase().as_str() {
            "" => Some(None),
            "u" => Some(Some(Scalar::Uint)),
            "ll" => Some(Some(Scalar::Int64)),
            "ull" => Some(Some(Scalar::Uint64)),
            _ => None,
        };
        let fits = |&(value, kind): &(u64, Option<Scalar>)| {
            kind.unwrap_or(Scalar::Uint).range().contains(&value.into())
        };
        let number = value.ok().zip(kind).filter(fits);
        number.ok_or_else(|| {
            ErrorKind::Unsupported.at(token.span, "an integer with this suffix, or too large for it")
        })
    }

    fn float(&mut self) -> Result<Literal> {
        let token = self.advance();
        let digits = token.text.trim_end_matches(char::is_alphabetic);
        let kind = match token.text[digits.len()..].to_lowercase().as_str() {
            "f" => Some(Scalar::Float),
            "h" => Some(Scalar::Half),
            "l" => Some(Scalar::Double),
            _ => None,
        };
        match digits.parse::<f64>() {
            Ok(value) if (value as f32).is_finite() => Ok(Literal::Float(value, kind)),
            _ => Err(ErrorKind::Unsupported.at(token.span, "a float this large")),
        }
    }
}
