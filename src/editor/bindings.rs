//! The names that an item introduces for its own use, and where each can be seen.

use std::ops::Range;

use super::Kind;
use super::tokens::Tokens;
use crate::syntax::Token::*;

/// Its places are indices of tokens.
pub(super) struct Binding {
    pub(super) name: usize,
    pub(super) kind: Kind,
    pub(super) declaration: Range<usize>,
    pub(super) visible: Range<usize>,
}

impl Tokens {
    /// A later one hides an earlier one of its name.
    pub(super) fn bindings(&self) -> Vec<Binding> {
        let introduced = |at: usize| match (self.token(at)?, self.parent(at)) {
            (Let, Some(block)) => self.let_bindings(at, block),
            (For, Some(around)) => self.loop_bindings(at, around),
            (keyword @ (Const | Type), Some(block)) if self.token(at + 1) == Some(Name) => {
                let kind = if keyword == Const { Kind::Constant } else { Kind::Type };
                let end = self.next_of(at, &[Equal, Semicolon]).unwrap_or(at + 2);
                Some(vec![Binding { name: at + 1, kind, declaration: at..end, visible: self.group(block) }])
            }
            (Fn | Struct | Type, None) => Some(self.generics(at + 2).chain(self.parameters(at)).collect()),
            _ => None,
        };
        let mut bindings: Vec<Binding> = (0..self.len()).filter_map(introduced).flatten().collect();
        bindings.sort_by_key(|binding| binding.visible.start);
        bindings
    }

    fn variables(
        &self,
        pattern: Range<usize>,
        declaration: Range<usize>,
        visible: Range<usize>,
    ) -> Vec<Binding> {
        let names = pattern.filter(|&at| self.token(at) == Some(Name));
        let kind = Kind::Variable;
        names
            .map(|name| Binding { name, kind, declaration: declaration.clone(), visible: visible.clone() })
            .collect()
    }

    fn let_bindings(&self, at: usize, block: usize) -> Option<Vec<Binding>> {
        let pattern = at..self.next_of(at, &[Colon, Equal, Semicolon])?;
        let block_end = self.group(block).end;
        let head_end = self.next_of(at, &[Equal, Semicolon, Let]).unwrap_or(pattern.end);
        let end = self.next_of(at, &[Semicolon, Let]).unwrap_or(block_end);
        Some(self.variables(pattern, at..head_end, end + 1..block_end))
    }

    fn loop_bindings(&self, at: usize, around: usize) -> Option<Vec<Binding>> {
        let body = self.next_of(at, &[OpenBrace, FatArrow])?;
        let end = self.group(if self.token(body) == Some(FatArrow) { around } else { body }).end;
        Some(self.variables(at..self.next_of(at, &[In])?, at..body, body + 1..end))
    }

    /// Those of a list that may open at `open`.
    fn generics(&self, open: usize) -> impl Iterator<Item = Binding> {
        let is_in_list = move |&at: &usize| {
            self.token(open) == Some(Less)
                && !matches!(self.token(at), Some(Greater | JointGreater | OpenParenthesis))
        };
        let names = self.siblings(open).take_while(is_in_list).filter(|&at| self.token(at) == Some(Name));
        names.filter_map(move |name| {
            let (kind, declaration) = match self.before(name)? {
                Less | Comma => (Kind::Type, name..name + 1),
                Const => (Kind::Constant, name - 1..name + 3),
                _ => return None,
            };
            Some(Binding { name, kind, declaration, visible: open..self.len() + 1 })
        })
    }

    fn parameters(&self, keyword: usize) -> Vec<Binding> {
        let list = self.next_of(keyword, &[OpenParenthesis]).filter(|_| self.token(keyword) == Some(Fn));
        let Some(list) = list else { return Vec::new() };
        let parts: Vec<usize> = self.siblings(list + 1).collect();
        // A comma also parts generic arguments, so parameters are found by their colons.
        let starts: Vec<(usize, usize)> = (1..parts.len())
            .filter(|&part| self.token(parts[part]) == Some(Colon))
            .map(|colon| {
                let comma = parts[..colon].iter().rfind(|&&at| self.token(at) == Some(Comma));
                (comma.unwrap_or(&list) + 1, parts[colon - 1])
            })
            .collect();
        let ends = starts.iter().skip(1).map(|(next, _)| next - 1).chain([self.group(list).end - 1]);
        let parameter = |(&(start, pattern), end): (&(usize, usize), usize)| {
            self.variables(
                self.group(pattern),
                start..end.max(pattern + 1),
                self.group(list).end..self.len() + 1,
            )
        };
        starts.iter().zip(ends).flat_map(parameter).collect()
    }
}
