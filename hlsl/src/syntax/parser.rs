//! The parser's cursor.

use std::collections::HashSet;

use super::lexer::{Token, TokenKind, tokenize};
use super::*;

use crate::error::{Error, ErrorKind, Result};

/// Bounds the tree's height, and with it the stack of every later pass.
const MAX_DEPTH: usize = 256;

/// Words of HLSL beyond our subset. Meeting one says nothing against the program.
const UNSUPPORTED_WORDS: &[&str] = &[
    "discard",
    "export",
    "extern",
    "globallycoherent",
    "inline",
    "interface",
    "precise",
    "tbuffer",
    "technique",
    "uniform",
    "unsigned",
    "using",
    "volatile",
];

const KEYWORDS: &[&str] = &[
    "break", "case", "const", "continue", "default", "do", "else", "false", "for", "if", "in", "inout",
    "out", "return", "static", "struct", "switch", "true", "while",
];

/// Keywords that we take in some places. HLSL allows them in more.
const PARTLY_SUPPORTED_WORDS: &[&str] = &[
    "cbuffer",
    "class",
    "column_major",
    "enum",
    "groupshared",
    "namespace",
    "operator",
    "row_major",
    "template",
    "typedef",
    "::",
];

pub fn parse(source: &str) -> Result<Module> {
    let (tokens, end) = (tokenize(source)?, Token::end_of(source));
    let (types, templates) = Default::default();
    let mut parser = Parser { tokens, end, position: 0, depth: 0, deepest: 0, types, templates };
    Ok(Module { items: parser.items(end.text)? })
}

fn is_unsupported(word: &str) -> bool {
    UNSUPPORTED_WORDS.contains(&word) || PARTLY_SUPPORTED_WORDS.contains(&word)
}

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    end: Token<'a>,
    position: usize,
    pub depth: usize,
    /// The depth of the deepest leaf in the operand being built.
    deepest: usize,
    /// What has been declared so far, without namespaces. They tell a cast from a product, and `<` from less.
    pub types: HashSet<String>,
    pub templates: HashSet<String>,
}

impl<'a> Parser<'a> {
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens.get(self.position + distance).copied().unwrap_or(self.end)
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let Token { text, span, kind } = self.peek();
        match kind {
            TokenKind::End => ErrorKind::Invalid.at(span, format!("expected {wanted}, found {text}")),
            _ if is_unsupported(text) => self.unsupported(&format!("`{text}`")),
            _ => ErrorKind::Invalid.at(span, format!("expected {wanted}, found `{text}`")),
        }
    }

    pub fn unsupported(&self, what: &str) -> Error {
        ErrorKind::Unsupported.at(self.peek().span, what)
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: Span) -> Span {
        let last = self.tokens.get(self.position.saturating_sub(1)).unwrap_or(&self.end);
        Span { start: start.start, end: last.span.end }
    }

    /// Counts one more level of nesting. The caller restores `depth`.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach(self.depth)
    }

    /// Counts an operator that takes all of the operand so far as its left side.
    pub fn wrap(&mut self) -> Result<()> {
        self.reach(self.deepest + 1)
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if self.deepest > MAX_DEPTH {
            return Err(self.unsupported(&format!("nesting deeper than {MAX_DEPTH} levels")));
        }
        Ok(())
    }

    /// Parses a chain such as `a + b + c`, which grows deeper without any recursion.
    pub fn chain(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let chain = parse(self);
        self.deepest = self.deepest.max(outer);
        chain
    }

    /// Takes a `>`, also as the first half of `>>`.
    pub fn eat_closing_angle(&mut self) -> bool {
        match self.tokens.get_mut(self.position) {
            Some(token) if token.text == ">>" => token.text = ">",
            _ => return self.eat(">"),
        }
        true
    }

    pub fn is_name(token: Token<'_>) -> bool {
        token.kind == TokenKind::Word && !KEYWORDS.contains(&token.text) && !is_unsupported(token.text)
    }

    pub fn name(&mut self) -> Result<String> {
        if Self::is_name(self.peek()) {
            Ok(self.advance().text.into())
        } else {
            Err(self.unexpected("a name"))
        }
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
                if close == "}" && self.eat(close) {
                    break;
                }
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn whole_number(&mut self, what: &str) -> Result<u32> {
        if self.peek().kind != TokenKind::Integer
            || ![",", ")", "]", ":", ";", "}"].contains(&self.ahead(1).text)
        {
            return Err(self.unsupported(&format!("{what} that is not a plain number")));
        }
        let token = self.peek();
        let (value, _) = self.integer()?;
        u32::try_from(value)
            .map_err(|_| ErrorKind::Unsupported.at(token.span, format!("{what} past 32 bits")))
    }
}
