//! The names that may be typed at the cursor. The editor narrows them by what is typed already.

use rustc_hash::FxHashSet;

use super::builtins::builtins;
use super::outline::Outline;
use super::survey::{IMPORTED, Survey};
use super::symbol::{Kind, Symbol};
use super::tokens::Tokens;
use crate::diagnostics::{FileId, Sources};
use crate::front::{ModuleLoader, library};
use crate::sema::primitive_names;
use crate::syntax::Token;

pub(super) const KEYWORDS: &str = "as break const continue else enum false fn for if impl in let loop match mut protect pub return secret self Self struct test true type use while";
const ATTRIBUTES: &str = "inline no_inline no_unroll should_trap unroll verdict";

/// The nearest definitions come first.
pub(crate) fn complete(
    file: FileId,
    offset: u32,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
) -> Vec<Symbol> {
    let text = sources.text(file);
    let tokens = Tokens::around(file, text, &Outline::of(file, text), offset);
    let at = tokens.cursor;
    let (modules, start) = tokens.modules_before(at);
    let is_ended = (0..at).any(|before| tokens.token(before) == Some(Token::Semicolon));
    let mut symbols = match tokens.before(at) {
        _ if tokens.is_in_comment_or_string => Vec::new(),
        _ if tokens.is_import() && !is_ended => importable(&modules, sources, loader),
        // A new name is being made up.
        Some(
            Token::Let | Token::Fn | Token::Struct | Token::Enum | Token::Const | Token::Type | Token::For,
        ) => Vec::new(),
        Some(Token::OpenBracket) if tokens.before(at - 1) == Some(Token::Hash) => words(ATTRIBUTES).collect(),
        before => {
            let mut survey = Survey::of_file(file, &tokens, sources, loader);
            match before {
                Some(Token::Dot) => survey.parts_after(&tokens, at - 1),
                _ if start < at => by_name(survey.members_at(&modules, offset)),
                _ => visible(&mut survey, &tokens, offset),
            }
        }
    };
    let mut seen = FxHashSet::default();
    symbols.retain(|symbol| seen.insert(symbol.name.clone()));
    symbols
}

fn importable(modules: &[&str], sources: &mut Sources, loader: &dyn ModuleLoader) -> Vec<Symbol> {
    let module = |name: &str| Symbol::new(name, Kind::Module, "");
    match modules {
        [] => vec![module("std")],
        ["std"] => (library().iter())
            .map(|(name, text)| Symbol {
                documentation: Outline::of(FileId::default(), text).documentation,
                ..module(name)
            })
            .collect(),
        _ => by_name(Survey::of_import(modules, sources, loader).members(&[IMPORTED])),
    }
}

fn visible(survey: &mut Survey, tokens: &Tokens, offset: u32) -> Vec<Symbol> {
    let mut symbols = survey.fields_of_literal(tokens, tokens.cursor);
    let mut bindings: Vec<_> =
        survey.mentions.bindings.values().flatten().filter(|it| it.is_visible(offset)).collect();
    bindings.sort_by_key(|binding| (binding.visible.start, binding.name.span));
    symbols.extend(bindings.into_iter().rev().map(|binding| survey.bound(binding)));
    symbols.extend(by_name(survey.members(&[])));
    symbols.extend(builtins());
    symbols.extend(primitive_names().map(|name| Symbol::new(name, Kind::Type, "")));
    symbols.extend(words(KEYWORDS));
    symbols
}

fn by_name(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    symbols.sort_by(|a, b| a.name.cmp(&b.name));
    symbols
}

fn words(list: &str) -> impl Iterator<Item = Symbol> {
    list.split(' ').map(|word| Symbol::new(word, Kind::Keyword, ""))
}
