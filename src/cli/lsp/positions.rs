//! The protocol counts lines from 0 and columns in UTF-16 units; spans count bytes.

use serde_json::{Value, json};

use crate::diagnostics::{Sources, Span};

pub fn range(span: Span, sources: &Sources) -> Value {
    let position = |at: Span| {
        let place = sources.position(at.file, at.start);
        let units: usize = sources.line(at).chars().take(place.column - 1).map(char::len_utf16).sum();
        json!({ "line": place.line - 1, "character": units })
    };
    json!({ "start": position(span.before()), "end": position(span.after()) })
}

/// A position past the end of its line, or of the text, stands for that end.
pub fn offset(position: &Value, text: &str) -> Option<u32> {
    let (line, wanted) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|&character| {
        units += character.len_utf16();
        character != '\n' && units <= wanted
    });
    Some((start + before.map(char::len_utf8).sum::<usize>()) as u32)
}
