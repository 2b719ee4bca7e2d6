//! The value of an `#if`.

use super::{Branch, Piece, Preprocessor};
use crate::error::{ErrorKind, Result};
use crate::syntax::lexer::TokenKind;
use crate::syntax::{self, BinaryOp, Expr, ExprKind, Literal, UnaryOp};

impl<'a> Preprocessor<'a> {
    /// For `#if`, `#ifdef`, `#ifndef`, `#elif` and `#else`.
    pub(super) fn branch(&mut self, directive: Piece<'a>, rest: &[Piece<'a>]) -> Result<Branch> {
        let holds = match (directive.text, rest) {
            ("else", _) => true,
            ("ifdef" | "ifndef", [name, ..]) => self.is_defined(*name) == (directive.text == "ifdef"),
            _ => self.condition(directive, rest)?,
        };
        Ok(if holds { Branch::Taking } else { Branch::Seeking })
    }

    fn is_defined(&mut self, name: Piece<'a>) -> bool {
        self.note_use(name);
        self.macros.contains_key(name.text)
    }

    fn condition(&mut self, directive: Piece<'a>, mut rest: &[Piece<'a>]) -> Result<bool> {
        let mut asked = Vec::new();
        while let [first, others @ ..] = rest {
            let (answer, after) = match (first.text, others) {
                (
                    "defined",
                    [Piece { text: "(", .. }, name, Piece { text: ")", .. }, after @ ..] | [name, after @ ..],
                ) => {
                    let text = if self.is_defined(*name) { "1" } else { "0" };
                    (Piece { text, kind: TokenKind::Number, ..*first }, after)
                }
                _ => (*first, others),
            };
            asked.push(answer);
            rest = after;
        }
        let expanded = self.expand(&asked, 0)?;
        if let Some(&word) = expanded.iter().find(|piece| piece.text == "true") {
            self.doubt_for_fxc(word, "`true` in a condition");
            if self.flags.profile.major < 6 {
                self.source.left_open.get_or_insert("`true` in a condition, which FXC takes for 0".into());
            }
        }
        let text: String = expanded.iter().flat_map(|piece| [piece.text, " "]).collect();
        let condition =
            syntax::parse_expression(&text).map_err(|error| directive.error(error.kind, error.message))?;
        match value(&condition) {
            Some(Whole { bits, .. }) => Ok(bits != 0),
            None => {
                Err(directive.error(ErrorKind::Unsupported, "a condition that is not integer arithmetic"))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Whole {
    bits: u64,
    unsigned: bool,
}

fn truth(holds: bool) -> Whole {
    Whole { bits: holds.into(), unsigned: false }
}

fn value(expr: &Expr) -> Option<Whole> {
    let value = |operand| syntax::with_stack(|| value(operand));
    Some(match &expr.kind {
        &ExprKind::Literal(Literal::Integer(bits, kind)) => Whole {
            bits,
            unsigned: kind.is_some_and(|kind| !kind.is_signed()) || i64::try_from(bits).is_err(),
        },
        &ExprKind::Literal(Literal::Bool(holds)) => truth(holds),
        ExprKind::Name(_) | ExprKind::Named(_) => truth(false),
        ExprKind::Call(test, _) if test.name.starts_with("__has_") => truth(false),
        ExprKind::Unary(op, operand) => {
            let operand = value(operand)?;
            match op {
                UnaryOp::Not => truth(operand.bits == 0),
                UnaryOp::Negate => Whole { bits: operand.bits.wrapping_neg(), ..operand },
                UnaryOp::Complement => Whole { bits: !operand.bits, ..operand },
            }
        }
        ExprKind::Plus(operand) => value(operand)?,
        ExprKind::Conditional(test, accept, reject) => {
            value(if value(test)?.bits != 0 { accept } else { reject })?
        }
        ExprKind::Binary(op, left, right) => {
            let left = value(left)?;
            if op.is_logical() && (left.bits != 0) == (*op == BinaryOp::LogicalOr) {
                return Some(truth(left.bits != 0));
            }
            let right = value(right)?;
            let unsigned = left.unsigned || (right.unsigned && !op.is_shift());
            let [a, b] = [left, right]
                .map(|side| if unsigned { side.bits.into() } else { side.bits.cast_signed().into() });
            Whole {
                bits: op.on_integers(a, b, 64)? as u64,
                unsigned: unsigned && !op.is_comparison() && !op.is_logical(),
            }
        }
        _ => return None,
    })
}
