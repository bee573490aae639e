//! What the name under the cursor stands for.

use super::builtins::builtins;
use super::outline::Outline;
use super::survey::{IMPORTED, Survey};
use super::symbol::Symbol;
use super::tokens::Tokens;
use crate::diagnostics::{FileId, Sources, Span};
use crate::front::ModuleLoader;
use crate::syntax::Token;

/// The name at a byte of a file, and its meaning.
pub(crate) fn describe(
    file: FileId,
    offset: u32,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
) -> Option<(Span, Symbol)> {
    let tokens = Tokens::around(file, sources.text(file), &Outline::of(file, sources.text(file)), offset);
    let at = tokens.is_on_word.then_some(tokens.cursor)?;
    let (span, is_it) = (tokens.span(at), |symbol: &Symbol| symbol.name == tokens.text(at));
    // A `use` may be half written.
    if tokens.is_import() {
        let at = if tokens.before(at) == Some(Token::As) { at - 2 } else { at };
        let path = [tokens.modules_before(at).0, vec![tokens.text(at)]].concat();
        let mut survey = Survey::of_import(&path, sources, loader);
        return Some((span, survey.symbol(survey.find(&[], IMPORTED, 0)?)?));
    }
    let mut survey = Survey::of_file(file, &tokens, sources, loader);
    let mention = survey.mentions.all.iter().rfind(|mention| mention.name.span.start == span.start);
    let is_field = mention.map_or(tokens.before(at) == Some(Token::Dot), |mention| mention.is_field);
    let origin = mention.and_then(|mention| mention.origin);
    let symbol = match origin {
        // What follows a dot is shown with the type that it has there.
        _ if tokens.before(at) == Some(Token::Dot)
            && let Some(part) = survey.parts_after(&tokens, at - 1).into_iter().find(is_it) =>
        {
            part
        }
        Some(origin) => survey.symbol(origin)?,
        None if is_field => survey.fields_of_literal(&tokens, at).into_iter().find(is_it)?,
        // Its statement may not parse.
        None => match survey.find(&tokens.modules_before(at).0, tokens.text(at), span.start) {
            Some(origin) => survey.symbol(origin)?,
            None => builtins().find(is_it).filter(|_| tokens.before(at) != Some(Token::DoubleColon))?,
        },
    };
    Some((span, symbol))
}
