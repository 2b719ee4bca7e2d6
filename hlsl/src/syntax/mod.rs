//! The untyped syntax tree, as written. The generator builds it and the reducer edits it.

mod build;
mod lexer;
mod parse_expression;
mod parse_item;
mod parse_path;
mod parse_statement;
mod parser;
mod print_expression;
mod printer;
mod tree;
mod visit;

pub use parser::parse;
pub use printer::print;
pub use tree::*;
