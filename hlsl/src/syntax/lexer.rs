use logos::Logos;

use super::Span;
use crate::error::{ErrorKind, Result};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f]+")]
// A backslash carries a comment on to the next line.
#[logos(skip r"//([^\n\\]|\\+[^\r\\]|\\+\r\n?)*")]
pub(super) enum TokenKind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"(0[xX][0-9A-Fa-f]+|[0-9]+)[uUlL]*")]
    Integer,
    #[regex(r"(([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+)[fFhHlL]?")]
    Float,
    #[regex(r"(<<|>>|[-+*/%&|^<>=!])=?|&&|\|\||\+\+|--|::|[~?:;,.(){}\[\]]")]
    Symbol,
    #[token("/*", skip_block_comment)]
    UnclosedComment,
    #[token("#")]
    Directive,
    #[regex(r#""[^"\\\n]*""#)]
    Text,
    End,
}

fn skip_block_comment(lexer: &mut logos::Lexer<'_, TokenKind>) -> logos::Filter<()> {
    match lexer.remainder().find("*/") {
        Some(length) => {
            lexer.bump(length + 2);
            logos::Filter::Skip
        }
        None => logos::Filter::Emit(()),
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    pub fn end_of(source: &str) -> Self {
        let end = source.len() as u32;
        Self { kind: TokenKind::End, text: "the end of the file", span: Span { start: end, end } }
    }
}

pub(super) fn tokenize(source: &str) -> Result<Vec<Token<'_>>> {
    if u32::try_from(source.len()).is_err() {
        return Err(ErrorKind::Unsupported.at(Span::default(), "a source of 4 GiB or more"));
    }
    let mut lexer = TokenKind::lexer(source);
    let mut tokens = Vec::new();
    while let Some(kind) = lexer.next() {
        let span = Span { start: lexer.span().start as u32, end: lexer.span().end as u32 };
        match kind {
            Ok(TokenKind::Directive) => {
                return Err(ErrorKind::Unsupported.at(span, "a preprocessor directive"));
            }
            Err(()) if lexer.slice().starts_with('"') => {
                return Err(ErrorKind::Unsupported.at(span, "this string"));
            }
            Ok(TokenKind::UnclosedComment) => {
                return Err(ErrorKind::Invalid.at(span, "this comment never ends"));
            }
            Ok(kind) => tokens.push(Token { kind, text: lexer.slice(), span }),
            Err(()) => return Err(ErrorKind::Invalid.at(span, "a stray character")),
        }
    }
    Ok(tokens)
}
