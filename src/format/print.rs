//! Indents each line, and writes the text.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::pieces::{Document, Gap, INDENT, Kind, Piece, Role};
use crate::syntax::Token;

#[derive(Default)]
struct Line<'a> {
    code: String,
    trailing_comment: Option<&'a Piece<'a>>,
}

impl Document<'_> {
    pub(super) fn print(&mut self) -> String {
        // For each piece so far, the indentation of its line.
        let mut indents = Vec::with_capacity(self.pieces.len());
        let mut extents = Vec::new();
        while indents.len() < self.pieces.len() {
            let start = indents.len();
            let indent = self.indent(start, &indents);
            let mut end = self.wrap(start, indent);
            // After a head of several lines, the brace has its own, which sets the body apart.
            if let Some(brace) = self.code_before(end).filter(|&brace| brace > start)
                && let Role::Open(id) = self.pieces[brace].role
                && indents.get(self.groups[id].anchor).is_some_and(|&head| head != indent)
            {
                end = brace;
            }
            indents.resize(end, indent);
            extents.push(start..end);
        }

        let mut lines = Vec::new();
        for extent in extents {
            if self.pieces[extent.start].gap == Gap::BlankLine {
                lines.push(Line::default());
            }
            lines.push(self.line(indents[extent.start], extent));
        }
        let both_have_comments =
            |a: &Line, b: &Line| a.trailing_comment.is_some() && b.trailing_comment.is_some();
        lines.chunk_by(both_have_comments).map(with_comments).collect()
    }

    fn indent(&self, at: usize, indents: &[usize]) -> usize {
        let piece = &self.pieces[at];
        match piece.role {
            Role::Open(id) | Role::Close(id) if self.groups[id].anchor < at => {
                indents[self.groups[id].anchor]
            }
            _ if piece.element != at => match self.code_before(at).map(|before| self.pieces[before].role) {
                // A comment can part an `else` from the brace that it lines up with.
                Some(Role::Close(id))
                    if self.groups[id].kind == Kind::Block
                        && (piece.token == Token::Else || piece.role == Role::Comment) =>
                {
                    indents[self.groups[id].anchor]
                }
                _ => indents[piece.element] + INDENT,
            },
            _ => piece.parent.map_or(0, |parent| indents[self.groups[parent].anchor] + INDENT),
        }
    }

    fn line(&self, indent: usize, extent: Range<usize>) -> Line<'_> {
        let mut line = Line { code: " ".repeat(indent), trailing_comment: None };
        for (at, piece) in extent.clone().zip(&self.pieces[extent.clone()]) {
            if at > extent.start && piece.token == Token::LineComment {
                line.trailing_comment = Some(piece);
                continue;
            }
            let spaces = piece.padding + usize::from(at > extent.start && self.is_spaced(at));
            line.code.extend(std::iter::repeat_n(' ', spaces));
            line.code += piece.text;
            line.code.extend(self.is_followed_by_comma(at).then_some(','));
        }
        line
    }
}

/// Lines in a row that end in comments. These are aligned if the author has set any of them apart.
fn with_comments(lines: &[Line]) -> String {
    let width = |line: &Line| line.code.rsplit('\n').next().unwrap_or_default().width();
    let is_aligned =
        lines.iter().flat_map(|line| line.trailing_comment).any(|comment| comment.written_space > 1);
    let column = if is_aligned { lines.iter().map(width).max().unwrap_or_default() } else { 0 };
    let written = lines.iter().map(|line| match line.trailing_comment {
        Some(comment) => {
            format!("{}{} {}\n", line.code, " ".repeat(column.saturating_sub(width(line))), comment.text)
        }
        None => format!("{}\n", line.code),
    });
    written.collect()
}
