//! What stands between two pieces on one line, and how wide a stretch of them is.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::pieces::{Document, Kind, Role};
use crate::syntax::Token::*;

impl Document<'_> {
    /// Whether a space parts this piece from the one before it.
    pub(super) fn is_spaced(&self, at: usize) -> bool {
        let (left, right) = (&self.pieces[at - 1], &self.pieces[at]);
        let is_roomy = |group: usize| {
            let group = &self.groups[group];
            self.pieces[group.open].token == OpenBrace
                && !matches!(group.kind, Kind::List | Kind::GenericValue)
        };
        match (left.role, right.role) {
            _ if right.token == LineComment => return true,
            (Role::Open(_), Role::Close(_)) => return false,
            (Role::Open(group), _) | (_, Role::Close(group)) => return is_roomy(group),
            (_, Role::Comment) => return true,
            (Role::Comment, _) => return !matches!(right.token, Comma | Semicolon),
            (Role::Operator(_) | Role::Assignment, _) | (_, Role::Operator(_) | Role::Assignment) => {
                return true;
            }
            _ => {}
        }
        match (left.token, right.token) {
            // These would join into other tokens.
            (Ampersand, Ampersand) => true,
            (Number, Dot) => self.code_before(at - 1).is_none_or(|before| self.pieces[before].token != Dot),
            (Number, DotDot | DotDotEqual) => left.text.ends_with('.'),

            (_, Comma | Semicolon | Colon | Dot | DoubleColon | Less) => false,
            (Comma | Semicolon, _) => true,
            (Dot | DoubleColon | Hash | HashBang | Minus | Star | Ampersand | Bang, _) => false,
            (DotDot | DotDotEqual, _) | (_, DotDot | DotDotEqual) => false,
            (Name | SelfValue | Number | Bytes | Protect, OpenParenthesis | OpenBracket) => false,
            (_, OpenParenthesis | OpenBracket) => !matches!(left.role, Role::Close(_)),
            _ => true,
        }
    }

    /// Whether the trailing comma of its group comes after this piece.
    pub(super) fn is_followed_by_comma(&self, at: usize) -> bool {
        let piece = &self.pieces[at];
        let is_last = |close: usize| self.pieces[at + 1..close].iter().all(|next| next.role == Role::Comment);
        let group = piece.parent.map(|parent| &self.groups[parent]);
        piece.role != Role::Comment
            && group.is_some_and(|group| group.is_expanded && group.takes_comma && is_last(group.close))
    }

    /// The column at which each piece ends, if they start a line at `column`. A trailing comment takes no room, and
    /// the line ends within a comment or a string that has several.
    pub(super) fn columns(&self, pieces: Range<usize>, mut column: usize) -> impl Iterator<Item = usize> {
        let (start, mut has_ended) = (pieces.start, false);
        pieces.map(move |at| {
            let piece = &self.pieces[at];
            if piece.token != LineComment && !has_ended {
                let first_line = piece.text.lines().next().unwrap_or_default();
                column += usize::from(at > start && self.is_spaced(at)) + first_line.width();
                column += usize::from(self.is_followed_by_comma(at));
                has_ended = first_line.len() < piece.text.len();
            }
            column
        })
    }

    pub(super) fn width(&self, pieces: Range<usize>) -> usize {
        self.columns(pieces, 0).last().unwrap_or_default()
    }
}
