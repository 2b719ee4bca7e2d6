//! The untyped syntax tree, as written. The generator builds it and the reducer edits it.

mod build;
pub(crate) mod lexer;
mod parse;
mod path;
mod pieces;
mod print;
mod tree;
mod visit;

pub use parse::parse;
pub(crate) use parse::parse_expression;
pub use path::*;
pub use pieces::{PieceKind, pieces};
pub use print::print;
pub use tree::*;

/// For a step of recursion over the input's nesting, which is deeper than a thread's stack allows for.
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
