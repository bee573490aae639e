//! The protocol counts lines from 0 and columns in the units of an encoding; spans count bytes.

use serde_json::{Value, json};

use crate::diagnostics::{Sources, Span};

#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The protocol's default, unless the editor offers only others.
    pub fn choose(offered: &Value) -> Encoding {
        let is_offered =
            |encoding: &Encoding| offered.as_array().is_some_and(|all| all.contains(&encoding.name().into()));
        [Encoding::Utf16, Encoding::Utf8, Encoding::Utf32].into_iter().find(is_offered).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        }
    }

    pub fn units(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    pub fn range(self, span: Span, sources: &Sources) -> Value {
        let position = |at: Span| {
            let place = sources.position(at.file, at.start);
            let units: usize = sources.line(at).chars().take(place.column - 1).map(|it| self.units(it)).sum();
            json!({ "line": place.line - 1, "character": units })
        };
        json!({ "start": position(span.before()), "end": position(span.after()) })
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(self, position: &Value, text: &str) -> Option<u32> {
        let (line, wanted) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = 0;
        let before = text[start..].chars().take_while(|&character| {
            units += self.units(character);
            character != '\n' && units <= wanted
        });
        Some((start + before.map(char::len_utf8).sum::<usize>()) as u32)
    }
}
