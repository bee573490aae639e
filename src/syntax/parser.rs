//! Runs the grammar over each item, and recovers from syntax errors.
//!
//! After an error the tokens are mended, by adding a forgotten `;` or by putting a placeholder for the
//! whole statement, and the item is parsed again. If that is not possible, only its name survives.

use lalrpop_util::ParseError;

use super::ast::{Expr, File, Item, ItemKind, TypeKind};
use super::builder::Builder;
use super::expected::SyntaxError;
use super::lexer::{Lexeme, lex};
use super::token::Token;
use super::{grammar, items};
use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Span};

/// Each mend costs another parse of the item, so an item is given up after this many.
const MOST_MENDS: usize = 24;

pub(crate) fn parse_file(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> File {
    if text.len() > Limit::FileBytes.maximum() {
        diagnostics.push(Limit::FileBytes.exceeded(Span::new(file, 0..0)));
        return File::default();
    }
    let lexed = lex(file, text);
    diagnostics.extend(lexed.errors);
    let mut items: Vec<Item> = Vec::new();
    for lexemes in items::split(&lexed.lexemes, text) {
        let mut item = parse_item(lexemes, text, diagnostics).unwrap_or_else(|| broken_item(lexemes, text));
        document(&mut item, items.last().map_or(0, |previous| previous.span.end), &lexed.comments, text);
        if matches!(item.kind, ItemKind::Target(_)) && !items.is_empty() {
            let error =
                Diagnostic::new(Code::InvalidAttribute, "`#![target(…)]` must come first in its file, once");
            diagnostics.push(error.with_label(item.span, "something stands before this"));
        }
        items.push(item);
    }
    File { items, documentation: documentation(&lexed.comments, text, "//!") }
}

/// Parses a text that is one expression, such as a value on the command line.
pub(crate) fn parse_expression(file: FileId, text: &str) -> Result<Expr, Vec<Diagnostic>> {
    let lexed = lex(file, text);
    let errors: Vec<_> = lexed.errors.into_iter().chain(too_deep(&lexed.lexemes)).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    if lexed.lexemes.is_empty() {
        let error = Diagnostic::new(Code::UnexpectedToken, "expected an expression, found nothing");
        return Err(vec![error.with_label(Span::new(file, 0..0), "this is empty")]);
    }
    let mut builder = Builder::new(file, text);
    match grammar::ValueParser::new().parse(&mut builder, triples(&lexed.lexemes)) {
        Ok(expr) if builder.errors.is_empty() => Ok(expr),
        Ok(_) => Err(builder.errors),
        Err(error) => Err(vec![locate(error, &lexed.lexemes, text).diagnostic()]),
    }
}

fn parse_item(lexemes: &[Lexeme], text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Item> {
    if let Some(error) = too_deep(lexemes) {
        diagnostics.push(error);
        return None;
    }
    let mut lexemes = lexemes.to_vec();
    for _ in 0..MOST_MENDS {
        let mut builder = Builder::new(lexemes[0].span.file, text);
        let error = match grammar::ItemParser::new().parse(&mut builder, triples(&lexemes)) {
            Ok(item) => {
                diagnostics.append(&mut builder.errors);
                return Some(item);
            }
            Err(error) => locate(error, &lexemes, text),
        };
        if !error.is_reported() {
            diagnostics.push(error.diagnostic());
        }
        let at = error.at;
        if error.lacks_semicolon() {
            let span = lexemes[at - 1].span.after();
            lexemes.insert(at, Lexeme { token: Token::Semicolon, span, reported: true });
        } else {
            replace_statement(&mut lexemes, at)?;
        }
    }
    None
}

/// Puts a placeholder for the statement around the token `at`.
fn replace_statement(lexemes: &mut Vec<Lexeme>, at: usize) -> Option<()> {
    let partners = items::partners(lexemes)?;
    let open = items::open_brackets(lexemes, at);
    let mut braces = open.into_iter().rev().filter(|&index| lexemes[index].token == Token::OpenBrace);
    // A refused placeholder stood in a `match` or a struct literal, so the statement is further out.
    let was_refused = lexemes.get(at)?.token == Token::BrokenStatement;
    let statement = items::statement_around(lexemes, &partners, braces.nth(usize::from(was_refused))?, at);
    let covered = &lexemes[statement.clone()];
    let span = covered.first()?.span.to(covered.last()?.span);
    lexemes.splice(statement, [Lexeme { token: Token::BrokenStatement, span, reported: true }]);
    Some(())
}

fn triples(lexemes: &[Lexeme]) -> impl Iterator<Item = (usize, Token, usize)> {
    lexemes.iter().map(|lexeme| (lexeme.span.start as usize, lexeme.token, lexeme.span.end as usize))
}

fn locate<'a>(
    error: ParseError<usize, Token, &str>,
    lexemes: &'a [Lexeme],
    text: &'a str,
) -> SyntaxError<'a> {
    let index = |start: usize| lexemes.partition_point(|lexeme| (lexeme.span.start as usize) < start);
    let (at, expected) = match error {
        ParseError::UnrecognizedToken { token: (start, ..), expected } => (index(start), expected),
        ParseError::UnrecognizedEof { expected, .. } => (lexemes.len(), expected),
        ParseError::ExtraToken { token: (start, ..) } | ParseError::InvalidToken { location: start } => {
            (index(start), Vec::new())
        }
        ParseError::User { .. } => (lexemes.len(), Vec::new()),
    };
    let expected = expected.iter().map(|terminal| terminal.trim_matches('"').to_owned()).collect();
    SyntaxError { lexemes, text, at, expected }
}

fn too_deep(lexemes: &[Lexeme]) -> Option<Diagnostic> {
    let mut depth = 0usize;
    let deepest = lexemes.iter().find(|lexeme| {
        depth += usize::from(lexeme.token.closer().is_some());
        depth = depth.saturating_sub(usize::from(lexeme.token.is_closer()));
        // The braces of the item itself are not nesting.
        depth > Limit::Nesting.maximum() + 1
    })?;
    Some(Limit::Nesting.exceeded(deepest.span))
}

fn broken_item(lexemes: &[Lexeme], text: &str) -> Item {
    let span = lexemes[0].span.to(lexemes[lexemes.len() - 1].span);
    let mut builder = Builder::new(span.file, text);
    let is_keyword = |lexeme: &Lexeme| {
        use Token::*;
        matches!(lexeme.token, Fn | Struct | Enum | Impl | Const | Type | Use)
    };
    let (skipped, count) = match lexemes.iter().position(is_keyword) {
        Some(at) if lexemes[at].token == Token::Impl => {
            let unknown = builder.ty(lexemes[at].span, TypeKind::Error);
            let kind = builder.implementation(Vec::new(), unknown, vec![builder.broken_member(span)]);
            return Item { kind, public: false, documentation: String::new(), span };
        }
        Some(at) if lexemes[at].token == Token::Use => (at, usize::MAX),
        Some(at) => (at, 1),
        None => (0, 2),
    };
    let names = lexemes[skipped..].iter().filter(|lexeme| lexeme.token == Token::Name).take(count);
    let kind = ItemKind::Broken(names.map(|lexeme| builder.name(lexeme.span)).collect());
    Item { kind, public: true, documentation: String::new(), span }
}

/// Gives an item, and its members, the `///` comments between the byte `after` and itself.
fn document(item: &mut Item, after: u32, comments: &[Span], text: &str) {
    let [first, end] =
        [after, item.span.start].map(|at| comments.partition_point(|comment| comment.start < at));
    item.documentation = documentation(&comments[first..end], text, "///");
    if let ItemKind::Impl(block) = &mut item.kind {
        let mut after = item.span.start;
        for member in &mut block.members {
            document(member, after, comments, text);
            after = member.span.end;
        }
    }
}

fn documentation(comments: &[Span], text: &str, marker: &str) -> String {
    let lines = comments.iter().filter_map(|comment| text[comment.bytes()].strip_prefix(marker));
    let lines = lines.filter(|line| !line.starts_with('/'));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_documentation_are_kept() {
        let text = "//! The file.\n\n/// One,\n/// two.\nfn f() { /* a /* b */ */ }\n// Plain.\nfn g() {}";
        let file = parse_file(FileId(0), text, &mut Vec::new());
        assert_eq!(file.documentation, "The file.");
        assert_eq!([&file.items[0].documentation, &file.items[1].documentation], ["One,\ntwo.", ""]);
        assert_eq!(&text[lex(FileId(0), text).comments[3].bytes()], "/* a /* b */ */");
    }
}
