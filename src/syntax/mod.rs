//! Source text to syntax tree.
//!
//! Broken source is normal input: the parser always gives a tree, in which a placeholder stands for
//! each statement or item that it has reported.

pub(crate) mod ast;
mod builder;
mod expected;
mod items;
mod lexer;
mod literal;
mod operators;
mod parser;
mod token;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[expect(clippy::type_complexity, reason = "the generator spells out the tuples of the grammar")]
    grammar,
    "/cdsl.rs"
);

pub(crate) use lexer::lex;
pub(crate) use parser::{parse_expression, parse_file};
pub(crate) use token::Token;
pub(crate) use walk::Node;
