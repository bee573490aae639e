//! Diagnostics as data, and their two renderings: for a terminal, and as a line of JSON.
//!
//! ```text
//! Diagnostic::new(Code::TypeMismatch, "expected `u32`, found `u8`")
//!     .with_label(span, "this is a `u8`")
//!     .with_fix("convert it", span, "x as u32")
//! ```

mod code;
mod explanation;
mod json;
mod limit;
mod look_alike;
mod render;
mod sources;
mod span;
mod wording;

pub(crate) use code::Code;
pub(crate) use explanation::{Example, Explanation};
pub(crate) use limit::Limit;
pub(crate) use look_alike::ascii_look_alike;
pub(crate) use render::Colour;
pub(crate) use sources::Sources;
pub(crate) use span::{FileId, Span};
pub(crate) use wording::{closest, counted, grouped, listed, suggestion};

/// Whether a diagnostic stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

/// One mistake or warning. It needs no label: a missing file has no place in any source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) message: String,
    /// The first label is where the mistake is; the others explain it.
    pub(crate) labels: Vec<Label>,
    pub(crate) notes: Vec<String>,
    pub(crate) help: Option<Box<Help>>,
}

/// A remark on a piece of source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) span: Span,
    pub(crate) message: String,
}

/// Advice on how to mend the mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Help {
    pub(crate) message: String,
    pub(crate) fix: Option<Fix>,
}

/// An edit that an editor can apply as it stands. An empty span inserts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fix {
    pub(crate) span: Span,
    pub(crate) replacement: String,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Diagnostic { code, message: message.into(), labels: Vec::new(), notes: Vec::new(), help: None }
    }

    pub(crate) fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn with_help(mut self, message: impl Into<String>) -> Self {
        self.help = Some(Box::new(Help { message: message.into(), fix: None }));
        self
    }

    pub(crate) fn with_fix(
        mut self,
        message: impl Into<String>,
        span: Span,
        replacement: impl Into<String>,
    ) -> Self {
        let fix = Some(Fix { span, replacement: replacement.into() });
        self.help = Some(Box::new(Help { message: message.into(), fix }));
        self
    }

    pub(crate) fn severity(&self) -> Severity {
        self.code.severity()
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// Where the mistake is, if it is in a source.
    pub(crate) fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}
