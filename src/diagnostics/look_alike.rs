//! Characters that an input method or a word processor puts where ASCII was meant.

use super::{Diagnostic, Sources, Span};

pub(crate) fn ascii_look_alike(character: char) -> Option<char> {
    Some(match character {
        '！'..='～' => char::from_u32(character as u32 - '！' as u32 + '!' as u32)?,
        '。' => '.',
        '、' => ',',
        '【' => '[',
        '】' => ']',
        '《' | '〈' => '<',
        '》' | '〉' => '>',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        '−' | '–' | '—' => '-',
        '×' => '*',
        '÷' => '/',
        _ if character.is_whitespace() && !character.is_ascii() => ' ',
        _ => return None,
    })
}

impl Diagnostic {
    /// Offers ASCII for the look-alikes under the first label. A `#` comment there is left alone.
    pub(crate) fn with_ascii_offered(self, sources: &Sources) -> Diagnostic {
        let Some(span) = self.span().filter(|&span| sources.contains(span)) else { return self };
        let rest = &sources.text(span.file)[span.start as usize..];
        // An empty label stands before what is wrong.
        let marked = &rest[..rest.ceil_char_boundary(span.bytes().len().max(1))];
        let marked = marked.split(['#', '\n']).next().unwrap_or_default();
        let Some((found, ascii)) = marked.chars().find_map(|found| Some((found, ascii_look_alike(found)?)))
        else {
            return self;
        };
        let mended: String = marked.chars().map(|found| ascii_look_alike(found).unwrap_or(found)).collect();
        let help = format!("write the ASCII `{ascii}` for `{found}` (U+{:04X})", found as u32);
        self.with_fix(help, Span { end: span.start + marked.len() as u32, ..span }, mended)
    }
}
