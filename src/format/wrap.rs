//! The breaks that make a long line fit. Each is one that an author could have made, so it stays on the next run.

use std::ops::Range;

use super::pieces::{Document, Gap, INDENT, Kind, Role, WIDTH};
use crate::syntax::Token;

/// A line that is too long.
struct Line {
    pieces: Range<usize>,
    indent: usize,
    /// The first piece that does not fit.
    overflow: usize,
    /// See [`Document::outermost`].
    outermost: Vec<usize>,
}

impl Document<'_> {
    /// Breaks the line that begins at `start` until it fits or cannot be broken, and gives its end.
    pub(super) fn wrap(&mut self, start: usize, indent: usize) -> usize {
        let mut end = self.line_end(start);
        if self.pieces[start].parent.is_some_and(|parent| self.groups[parent].is_table) {
            return end;
        }
        loop {
            let Some(overflow) = self.columns(start..end, indent).position(|column| column > WIDTH) else {
                break;
            };
            let outermost = self.outermost(start, end).collect();
            let line = Line { pieces: start..end, indent, overflow: start + overflow, outermost };
            let _ = (self.split_elements(&line))
                .or_else(|| self.split_assignment(&line))
                .or_else(|| self.split_blocks(&line))
                .or_else(|| self.split_operators(&line))
                .or_else(|| self.split_brackets(&line));
            if std::mem::replace(&mut end, self.line_end(start)) == end {
                break;
            }
        }
        end
    }

    fn line_end(&self, start: usize) -> usize {
        let length = self.pieces[start + 1..].iter().take_while(|piece| piece.gap == Gap::Inline).count();
        start + 1 + length
    }

    /// The groups that open and close on a line, and are not empty.
    fn whole_groups(&self, line: &Line) -> impl Iterator<Item = usize> {
        line.outermost.iter().filter_map(|&at| match self.pieces[at].role {
            Role::Open(id) if (at + 2..line.pieces.end).contains(&self.groups[id].close) => Some(id),
            _ => None,
        })
    }

    /// A row of an expanded list: one element to a line, or a power of two of them in an array of scalars.
    fn split_elements(&mut self, line: &Line) -> Option<()> {
        let parent =
            self.pieces[line.pieces.start].parent.filter(|&parent| self.groups[parent].is_expanded)?;
        let is_later_element = |&at: &usize| {
            self.starts_element(at) && self.pieces[at].parent == Some(parent) && !self.is_first(line, at)
        };
        let later: Vec<usize> = line.outermost.iter().copied().filter(is_later_element).collect();
        later.first()?;
        let is_flat =
            self.pieces[line.pieces.clone()].iter().all(|piece| !matches!(piece.role, Role::Open(_)));
        let in_a_row = if self.groups[parent].kind == Kind::Array && is_flat {
            let starts = [line.pieces.start].into_iter().chain(later.iter().copied());
            let ends = later.iter().copied().chain([line.pieces.end]);
            let widest = starts.zip(ends).map(|(start, end)| self.width(start..end)).max()?;
            1 << ((WIDTH + 1).saturating_sub(line.indent) / (widest + 1)).clamp(1, later.len()).ilog2()
        } else {
            1
        };
        later
            .into_iter()
            .skip(in_a_row - 1)
            .step_by(in_a_row)
            .for_each(|at| self.pieces[at].gap = Gap::NewLine);
        Some(())
    }

    fn is_first(&self, line: &Line, at: usize) -> bool {
        self.code_before(at).is_none_or(|before| before < line.pieces.start)
    }

    /// Moves what follows `=` to the next line, if it is whole and fits there, and is not better expanded.
    fn split_assignment(&mut self, line: &Line) -> Option<()> {
        let sign = line.outermost.iter().find(|&&at| self.pieces[at].role == Role::Assignment)?;
        let value = sign + 1..line.pieces.end;
        let last = self.code_before(value.end).filter(|last| value.contains(last))?;
        let is_open = matches!(self.pieces[last].role, Role::Open(_));
        let is_aggregate = self.whole_groups(line).any(|id| {
            value.contains(&self.groups[id].open)
                && matches!(self.groups[id].kind, Kind::Array | Kind::Fields)
        });
        let fits = *sign < line.overflow && line.indent + INDENT + self.width(value.clone()) <= WIDTH;
        (fits && !is_open && !is_aggregate).then(|| self.pieces[value.start].gap = Gap::NewLine)
    }

    fn split_blocks(&mut self, line: &Line) -> Option<()> {
        let blocks: Vec<usize> =
            self.whole_groups(line).filter(|&id| self.groups[id].kind == Kind::Block).collect();
        let anchor = self.groups[*blocks.first()?].anchor;
        for id in blocks {
            if self.groups[id].anchor == anchor {
                self.expand(id, true);
            }
        }
        Some(())
    }

    /// Breaks before the last of the loosest operators that leaves a line that fits.
    fn split_operators(&mut self, line: &Line) -> Option<()> {
        let operators = line.outermost.iter().filter_map(|&at| match self.pieces[at].role {
            Role::Operator(precedence) if !self.is_first(line, at) => Some((precedence, at)),
            _ => None,
        });
        let (loosest, first) = operators.clone().min()?;
        let fitting = operators.filter(|&(precedence, at)| precedence == loosest && at <= line.overflow);
        let at = fitting.map(|(_, at)| at).next_back().unwrap_or(first);
        self.pieces[at].gap = Gap::NewLine;
        Some(())
    }

    /// Expands the widest group, unless a single token is wider still.
    fn split_brackets(&mut self, line: &Line) -> Option<()> {
        let width = |id: usize| self.width(self.groups[id].open..self.groups[id].close + 1);
        let widest = self.whole_groups(line).max_by_key(|&id| width(id))?;
        let is_wider =
            |&at: &usize| self.pieces[at].role == Role::Plain && self.width(at..at + 1) > width(widest);
        if line.outermost.iter().any(is_wider) {
            return None;
        }
        // An array that makes up most of a call, as its last argument, is expanded in the call's place.
        let chosen = match self.pieces[self.groups[widest].close - 1].role {
            Role::Close(last)
                if self.groups[last].kind == Kind::Array
                    && self.pieces[self.groups[widest].open].token == Token::OpenParenthesis
                    && self.groups[last].open < line.overflow
                    && self.groups[last].close > self.groups[last].open + 1
                    && 2 * width(last) > width(widest) =>
            {
                last
            }
            _ => widest,
        };
        self.expand(chosen, self.groups[chosen].kind != Kind::Array);
        Some(())
    }
}
