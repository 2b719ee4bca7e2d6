use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ErrorKind {
    /// Not HLSL as far as we can tell.
    Invalid,
    /// Possibly HLSL, but outside our subset or past one of our limits.
    Unsupported,
    /// Executing the program has no single right answer.
    Undefined,
    /// A fault of our own.
    Internal,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl ErrorKind {
    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Error {
        Error { kind: self, span, message: message.into() }
    }
}

impl Error {
    /// The message with its line and column in `source`.
    pub fn locate(&self, source: &str) -> String {
        match source.get(..self.span.start as usize) {
            Some(before) if self.span != Span::default() => {
                let line = before.matches('\n').count() + 1;
                let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
                format!("{line}:{column}: {}: {}", self.kind, self.message)
            }
            _ => format!("{}: {}", self.kind, self.message),
        }
    }
}
