//! The texts that spans point into.

use std::sync::OnceLock;

use super::{FileId, Span};

/// Every text of one compilation: programs, machine files, assembly and command-line values.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    files: Vec<SourceFile>,
}

#[derive(Clone, Debug)]
struct SourceFile {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    quotable: OnceLock<ariadne::Source>,
}

/// A place in a text as an editor shows it: both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Sources {
    /// Adds a text without its byte-order mark and with LF for CRLF and for a lone CR.
    /// Spans refer to that cleaned text, so parse what [`Sources::text`] returns.
    pub(crate) fn add(&mut self, name: impl Into<String>, text: &str) -> FileId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        self.files.push(SourceFile {
            name: name.into(),
            text,
            line_starts: OnceLock::new(),
            quotable: OnceLock::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    pub(crate) fn name(&self, file: FileId) -> &str {
        &self.file(file).name
    }

    pub(crate) fn text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// Whether the span is in one of these texts. Spans of generated code are not.
    pub(crate) fn contains(&self, span: Span) -> bool {
        (span.file.0 as usize) < self.files.len()
    }

    /// The text under a span.
    pub(crate) fn snippet(&self, span: Span) -> &str {
        let text = self.text(span.file);
        let start = text.floor_char_boundary(span.start as usize);
        &text[start..text.ceil_char_boundary(span.end as usize).max(start)]
    }

    /// The line and column of a byte offset.
    pub(crate) fn position(&self, file: FileId, offset: u32) -> Position {
        let file = self.file(file);
        let offset = file.text.floor_char_boundary(offset as usize);
        let starts = file.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        Position { line, column: file.text[starts[line - 1]..offset].chars().count() + 1 }
    }

    /// The whole line on which a span starts, without its line break.
    pub(crate) fn line(&self, span: Span) -> &str {
        let (file, line) = (self.file(span.file), self.line_number(span));
        let starts = file.line_starts();
        &file.text[starts[line - 1]..starts.get(line).map_or(file.text.len(), |next| next - 1)]
    }

    /// The line on which a span starts. Unlike [`Sources::position`], it is quick however long the line is.
    pub(crate) fn line_number(&self, span: Span) -> usize {
        self.file(span.file).line_starts().partition_point(|&start| start <= span.start as usize)
    }

    /// `name:line:column` for the start of a span.
    pub(crate) fn location(&self, span: Span) -> String {
        let Position { line, column } = self.position(span.file, span.start);
        format!("{}:{line}:{column}", self.name(span.file))
    }

    /// The word, or else the character, at a position in the text called `name`.
    pub(crate) fn word_at(&self, name: &str, line: usize, column: usize) -> Option<Span> {
        let index = self.files.iter().position(|file| file.name == name)?;
        let file = &self.files[index];
        let line_start = *file.line_starts().get(line.checked_sub(1)?)?;
        let (offset, first) = file.text[line_start..].char_indices().nth(column.checked_sub(1)?)?;
        let start = line_start + offset;
        let word = file.text[start..].split(|next| !unicode_ident::is_xid_continue(next)).next()?;
        Some(Span::new(FileId(index as u32), start..start + word.len().max(first.len_utf8())))
    }

    /// The text as ariadne indexes it, which is done once however many diagnostics quote it.
    pub(super) fn quotable(&self, file: FileId) -> &ariadne::Source {
        let file = self.file(file);
        file.quotable.get_or_init(|| file.text.clone().into())
    }

    fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}

impl SourceFile {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        })
    }
}
