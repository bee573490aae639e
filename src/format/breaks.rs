//! The line breaks that do not depend on width: which of the author's stay, and which the structure needs.

use rustc_hash::FxHashMap;

use super::pieces::{Document, Gap, Kind, Role};
use crate::syntax::Token;

impl Document<'_> {
    pub(super) fn settle_breaks(&mut self) {
        (0..self.pieces.len()).for_each(|at| self.keep_or_join(at));
        for at in
            self.outermost(0, self.pieces.len()).filter(|&at| self.starts_element(at)).collect::<Vec<_>>()
        {
            self.break_before(at);
        }
        // The blocks of an `if` are expanded together, so their common extent is needed first.
        let mut chains: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (id, group) in self.groups.iter().enumerate() {
            chains.entry(group.anchor).or_default().push(id);
        }
        // Inner groups come first, since their breaks expand the blocks around them.
        for id in (0..self.groups.len()).rev() {
            let chain = &chains[&self.groups[id].anchor];
            if chain[0] != id {
                continue;
            }
            self.keep_columns(id);
            let extent = self.groups[id].open..self.groups[chain[chain.len() - 1]].close;
            let is_broken =
                || self.pieces[extent.start + 1..=extent.end].iter().any(|piece| piece.gap > Gap::Inline);
            if chain.iter().any(|&member| self.needs_lines(member))
                || (self.groups[id].kind.holds_statements() && is_broken())
            {
                chain.iter().for_each(|&member| self.expand(member, false));
            }
        }
    }

    fn keep_or_join(&mut self, at: usize) {
        let piece = &self.pieces[at];
        let Some(before) = at.checked_sub(1).map(|before| &self.pieces[before]) else {
            return self.pieces[at].gap = Gap::Inline;
        };
        let is_beside_comment = piece.role == Role::Comment || before.role == Role::Comment;
        let most = match (before.role, piece.role) {
            (Role::Open(_), _) | (_, Role::Close(_)) if is_beside_comment => Gap::NewLine,
            (_, Role::Close(_)) => Gap::Inline,
            (Role::Open(_), _) => Gap::NewLine,
            _ if piece.element == at => Gap::BlankLine,
            (Role::Assignment, _) | (_, Role::Operator(_)) => Gap::NewLine,
            _ if is_beside_comment || piece.token == Token::Dot => Gap::NewLine,
            _ => Gap::Inline,
        };
        let least = if before.token == Token::LineComment { Gap::NewLine } else { Gap::Inline };
        // A break after an operator moves before it.
        if matches!(before.role, Role::Operator(_)) && piece.gap > most && most == Gap::Inline {
            self.pieces[at - 1].gap = self.pieces[at - 1].gap.max(Gap::NewLine);
        }
        self.pieces[at].gap = self.pieces[at].gap.clamp(least, most);
    }

    /// Whether a line starts at this piece, or at one of the comments just before it.
    fn is_broken_before(&self, at: usize) -> bool {
        let first = self.code_before(at).map_or(0, |before| before + 1);
        first == 0 || self.pieces[first..=at].iter().any(|piece| piece.gap > Gap::Inline)
    }

    pub(super) fn break_before(&mut self, at: usize) {
        if !self.is_broken_before(at) {
            self.pieces[at].gap = Gap::NewLine;
        }
    }

    fn needs_lines(&self, id: usize) -> bool {
        let group = &self.groups[id];
        let mut elements = self.children(id).filter(|&at| self.starts_element(at));
        match group.kind {
            Kind::Body | Kind::Declaration | Kind::Arms if group.close > group.open + 1 => true,
            kind if kind.holds_statements() => {
                elements.count() > 1 || self.children(id).any(|at| self.pieces[at].token == Token::Semicolon)
            }
            _ => elements.any(|at| self.is_broken_before(at)) || self.is_broken_before(group.close),
        }
    }

    /// Gives a group's contents lines of their own. The rows of a list stay as they are, unless `is_spread`.
    pub(super) fn expand(&mut self, id: usize, is_spread: bool) {
        let (open, close) = (self.groups[id].open, self.groups[id].close);
        if close == open + 1 {
            return;
        }
        let keeps_rows =
            !is_spread && matches!(self.groups[id].kind, Kind::Array | Kind::List | Kind::Single);
        let elements = self.children(id).filter(|&at| self.starts_element(at));
        for at in elements.take(if keeps_rows { 1 } else { usize::MAX }).collect::<Vec<_>>() {
            self.break_before(at);
        }
        self.pieces[close].gap = Gap::NewLine;
        self.groups[id].is_expanded = true;
    }

    /// Keeps the blanks in rows of numbers that the author has padded into columns.
    fn keep_columns(&mut self, id: usize) {
        use Token::*;
        if self.groups[id].kind != Kind::Array || !self.needs_lines(id) {
            return;
        }
        let inside = self.groups[id].open + 1..self.groups[id].close;
        let is_tabular = inside.clone().all(|at| match &self.pieces[at] {
            piece if piece.gap > Gap::Inline && piece.parent != Some(id) => false,
            piece => matches!(
                piece.token,
                Number
                    | Minus
                    | Plus
                    | Comma
                    | OpenBracket
                    | CloseBracket
                    | OpenParenthesis
                    | CloseParenthesis
                    | LineComment
            ),
        });
        let cells = inside.filter(|&at| self.starts_element(at));
        let (rows, cells): (Vec<usize>, Vec<usize>) =
            cells.partition(|&at| self.pieces[at].gap > Gap::Inline);
        let follows_comma = |at: usize| self.pieces[at - 1].token == Comma;
        if !is_tabular || !cells.iter().any(|&at| follows_comma(at) && self.pieces[at].written_space > 1) {
            return;
        }
        let margin = rows.iter().map(|&at| self.pieces[at].written_space).min().unwrap_or_default();
        let usual: Vec<(usize, usize)> = (rows.into_iter().map(|at| (at, margin)))
            .chain(cells.into_iter().map(|at| (at, usize::from(follows_comma(at)))))
            .collect();
        for (at, usual) in usual {
            if at != self.groups[id].open + 1 || self.pieces[at].gap > Gap::Inline {
                self.pieces[at].padding = self.pieces[at].written_space.saturating_sub(usual);
            }
        }
        self.groups[id].is_table = true;
    }
}
