//! A diagnostic as one line of JSON, for scripts and editors.

use serde_json::{Value, json};

use super::{Diagnostic, Sources, Span};

impl Diagnostic {
    /// One JSON object with no line break. `file`, `line` and `column` are null without a position.
    pub(crate) fn to_json(&self, sources: &Sources) -> String {
        let primary = self.span().filter(|span| sources.contains(*span));
        let position = primary.map(|span| sources.position(span.file, span.start));
        let labels: Vec<Value> = self
            .labels
            .iter()
            .filter(|label| sources.contains(label.span))
            .map(|label| located(sources, label.span, "message", &label.message))
            .collect();
        let fix = self.help.as_ref().and_then(|help| help.fix.as_ref());
        json!({
            "severity": self.severity().name(),
            "code": self.code.number(),
            "title": self.code.title(),
            "message": self.message,
            "file": primary.map(|span| sources.name(span.file)),
            "line": position.map(|position| position.line),
            "column": position.map(|position| position.column),
            "labels": labels,
            "notes": self.notes,
            "help": self.help.as_ref().map(|help| &help.message),
            "fix": fix.map(|fix| located(sources, fix.span, "replacement", &fix.replacement)),
        })
        .to_string()
    }
}

fn located(sources: &Sources, span: Span, key: &str, text: &str) -> Value {
    json!({
        "file": sources.name(span.file),
        "start": sources.position(span.file, span.start),
        "end": sources.position(span.file, span.end),
        key: text,
    })
}
