//! What an editor is told of a name.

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
    Enum,
    Variant,
    Impl,
    Method,
    Type,
    Field,
    Variable,
    Keyword,
}

impl Symbol {
    pub(super) fn new(name: &str, kind: Kind, declaration: impl Into<String>) -> Symbol {
        let (name, declaration) = (name.to_owned(), declaration.into());
        Symbol { name, kind, origin: None, declaration, documentation: String::new() }
    }
}
