//! Finds the extent of items and statements from brackets alone, so that an error stays inside one.

use std::ops::Range;

use super::lexer::Lexeme;
use super::token::Token;

/// Cuts a file into the tokens of its items. It never cuts inside a well-formed item.
pub(super) fn split<'a>(lexemes: &'a [Lexeme], text: &str) -> Vec<&'a [Lexeme]> {
    let mut items = Vec::new();
    let (mut start, mut depth) = (0, 0usize);
    for (at, lexeme) in lexemes.iter().enumerate() {
        if at > start && starts_item(&lexemes[start..at], &lexemes[at..], depth, text) {
            items.push(&lexemes[start..at]);
            (start, depth) = (at, 0);
        }
        if lexeme.token.closer().is_some() {
            depth += 1;
        } else if lexeme.token.is_closer() {
            depth = depth.saturating_sub(1);
        }
    }
    items.extend(Some(&lexemes[start..]).filter(|last| !last.is_empty()));
    items
}

fn starts_item(before: &[Lexeme], rest: &[Lexeme], depth: usize, text: &str) -> bool {
    use Token::*;
    let previous = before[before.len() - 1].token;
    let at_margin = text[..rest[0].span.start as usize].ends_with('\n');
    if depth == 0 && before[0].token == HashBang {
        return previous == CloseBracket;
    }
    let ended = depth == 0 && matches!(previous, Semicolon | CloseBrace);
    let only_at_top = |token: Token| matches!(token, Fn | Struct | Enum | Impl | Use | Test | HashBang);
    // After attributes, `pub` or `protect`, the keyword belongs to the item that they began.
    let has_begun =
        || before.iter().any(|lexeme| only_at_top(lexeme.token) || matches!(lexeme.token, Const | Type));
    match rest[0].token {
        Pub | Fn if depth > 0 && before[0].token == Impl => false,
        Pub if depth > 0 => at_margin && rest.get(1).is_some_and(|next| !matches!(next.token, Name | Secret)),
        token if only_at_top(token) && depth > 0 => at_margin,
        Const
            if matches!(previous, Less | Comma)
                || rest.get(1).is_some_and(|next| next.token == OpenBrace) =>
        {
            false
        }
        Fn | Struct | Enum | Impl | Use | Test | HashBang | Pub | Protect | Hash | Const | Type => {
            ended || (depth == 0 && at_margin && has_begun())
        }
        Name | Reserved | Let | Invalid => ended && at_margin,
        _ => false,
    }
}

/// For each token, the index of its partner if it is a bracket, and else its own.
pub(super) fn partners(lexemes: &[Lexeme]) -> Option<Vec<usize>> {
    let mut partners: Vec<usize> = (0..lexemes.len()).collect();
    let mut open = Vec::new();
    for (at, lexeme) in lexemes.iter().enumerate() {
        if lexeme.token.closer().is_some() {
            open.push(at);
        } else if lexeme.token.is_closer() {
            partners
                .swap(at, open.pop().filter(|&opener| lexemes[opener].token.closer() == Some(lexeme.token))?);
        }
    }
    open.is_empty().then_some(partners)
}

/// The brackets that are open just before the token `at`, outermost first.
pub(super) fn open_brackets(lexemes: &[Lexeme], at: usize) -> Vec<usize> {
    let mut open = Vec::new();
    for (index, lexeme) in lexemes[..at].iter().enumerate() {
        if lexeme.token.closer().is_some() {
            open.push(index);
        } else if lexeme.token.is_closer() {
            open.pop();
        }
    }
    open
}

/// The statement that holds the token `at`, within the braces that open at `brace`.
pub(super) fn statement_around(
    lexemes: &[Lexeme],
    partners: &[usize],
    brace: usize,
    at: usize,
) -> Range<usize> {
    use Token::*;
    let close = partners[brace];
    let (mut start, mut next) = (brace + 1, brace + 1);
    while next < close {
        let last = partners[next];
        next = last + 1;
        let is_block_end = lexemes[last].token == CloseBrace
            && matches!(
                lexemes[next].token,
                Name | SelfValue
                    | SelfType
                    | Let
                    | If
                    | For
                    | While
                    | Loop
                    | Match
                    | Return
                    | Hash
                    | Fn
                    | Pub
                    | Const
                    | Protect
                    | Type
            );
        if matches!(lexemes[last].token, Semicolon | BrokenStatement) || is_block_end {
            if next > at {
                return start..next;
            }
            start = next;
        }
    }
    start..close
}
