//! The protocol counts lines from 0 and columns in the units of an encoding; spans count bytes.

use gen_lsp_types::{Position, PositionEncodingKind, Range};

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
    pub fn choose(offered: &[PositionEncodingKind]) -> Encoding {
        let is_offered = |encoding: &Encoding| offered.contains(&encoding.kind());
        [Encoding::Utf16, Encoding::Utf8, Encoding::Utf32].into_iter().find(is_offered).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    pub fn units(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    pub fn range(self, span: Span, sources: &Sources) -> Range {
        let position = |at: Span| {
            let place = sources.position(at.file, at.start);
            let units: usize = sources.line(at).chars().take(place.column - 1).map(|it| self.units(it)).sum();
            Position::new(place.line as u32 - 1, units as u32)
        };
        Range::new(position(span.before()), position(span.after()))
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(self, position: Position, text: &str) -> u32 {
        let (line, wanted) = (position.line as usize, position.character as usize);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = 0;
        let before = text[start..].chars().take_while(|&character| {
            units += self.units(character);
            character != '\n' && units <= wanted
        });
        (start + before.map(char::len_utf8).sum::<usize>()) as u32
    }
}
