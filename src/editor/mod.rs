//! What an editor asks of a source text: its outline, what a name means, and what may be typed next.
//!
//! Text that is being typed seldom parses, and a generic function is checked only where it is used. So names are
//! found from tokens and brackets, and the checker adds the imports and whatever types it could work out.

mod bindings;
mod builtins;
mod completion;
mod meaning;
mod outline;
mod survey;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use completion::complete;
pub(crate) use meaning::describe;
pub(crate) use outline::{Entry, Outline};

use crate::diagnostics::Span;

/// Something that has a name.
#[derive(Clone)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Where its definition names it; `None` for what is built in.
    pub(crate) origin: Option<Span>,
    /// Source text, such as a function's head.
    pub(crate) declaration: String,
    /// Markdown.
    pub(crate) documentation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Module,
    Function,
    Test,
    Constant,
    Struct,
    Type,
    Field,
    Variable,
    Keyword,
}

impl Symbol {
    fn new(name: &str, kind: Kind, declaration: impl Into<String>) -> Symbol {
        let (name, declaration) = (name.to_owned(), declaration.into());
        Symbol { name, kind, origin: None, declaration, documentation: String::new() }
    }
}
