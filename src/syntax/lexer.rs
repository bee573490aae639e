//! Text to tokens, with comments set aside and bad characters reported.

use logos::Logos;

use super::token::Token;
use crate::diagnostics::{Code, Diagnostic, FileId, Span, ascii_look_alike};

/// After this many errors the text is taken not to be a program, and the rest is not read.
const MOST_ERRORS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub(crate) token: Token,
    pub(crate) span: Span,
    /// Whether the lexer reported it, so that the parser should not.
    pub(super) reported: bool,
}

#[derive(Default)]
pub(crate) struct Lexed {
    pub(crate) lexemes: Vec<Lexeme>,
    pub(crate) comments: Vec<Span>,
    pub(super) errors: Vec<Diagnostic>,
}

pub(crate) fn lex(file: FileId, text: &str) -> Lexed {
    let mut lexed = Lexed::default();
    let mut lexer = Token::lexer(text);
    while let Some(found) = lexer.next().filter(|_| lexed.errors.len() < MOST_ERRORS) {
        let opening = Span::new(file, lexer.span());
        let rest = &text[lexer.span().start..];
        let errors_before = lexed.errors.len();
        let (token, length) = match found {
            Ok(token) => lexed.complete(token, opening, rest),
            Err(()) => lexed.stray_character(opening, rest),
        };
        let span = Span { end: opening.start + length as u32, ..opening };
        if span != opening {
            lexer = Token::lexer(text);
            lexer.bump(span.end as usize);
        }
        match token {
            Some(Token::LineComment | Token::BlockComment) => lexed.comments.push(span),
            Some(token) => {
                lexed.push(text, Lexeme { token, span, reported: lexed.errors.len() > errors_before })
            }
            None => {}
        }
    }
    lexed
}

impl Lexed {
    fn push(&mut self, text: &str, lexeme: Lexeme) {
        if let Some(last) = self.lexemes.last_mut()
            && text[lexeme.span.bytes()].starts_with(['"', '“', '”'])
            && &text[last.span.bytes()] == "test"
        {
            last.token = Token::Test;
        }
        self.lexemes.push(lexeme);
    }

    /// The final kind and length of the token that starts `rest`.
    fn complete(&mut self, token: Token, opening: Span, rest: &str) -> (Option<Token>, usize) {
        let matched = opening.bytes().len();
        let (token, length) = match token {
            Token::Greater if rest[1..].starts_with(['>', '=']) => (Token::JointGreater, 1),
            Token::Name
                if rest.starts_with("u<")
                    && !rest[2..].starts_with(['<', '='])
                    && self.lexemes.last().is_some_and(|last| last.token == Token::As) =>
            {
                (Token::CastWord, matched)
            }
            Token::Number => {
                let is_field = self.lexemes.last().is_some_and(|last| last.token == Token::Dot);
                (token, number_length(rest, is_field))
            }
            Token::LineComment => (token, line_length(rest)),
            Token::BlockComment => match block_comment_length(rest) {
                Some(length) => (token, length),
                None => (self.unterminated("comment", "*/", opening), rest.len()),
            },
            Token::String | Token::Bytes => self.string(token, opening, rest),
            Token::Character => {
                let error = Diagnostic::new(Code::InvalidLiteral, "there are no character literals")
                    .with_label(opening, "a character literal")
                    .with_help("write the byte as a number, or several bytes as `b\"…\"`");
                self.errors.push(error);
                (Token::Invalid, matched)
            }
            _ => (token, matched),
        };
        (Some(token), length)
    }

    fn string(&mut self, token: Token, opening: Span, rest: &str) -> (Token, usize) {
        let (prefix, body) = rest.split_at(opening.bytes().len());
        let line = &body[..if prefix.ends_with('"') { 0 } else { line_length(body) }];
        let end = if prefix.ends_with('"') { closing_quote(body) } else { line.find(['"', '“', '”']) };
        let end = end.or_else(|| body[..line_length(body)].find(['“', '”']));
        let Some(end) = end else {
            return (self.unterminated("string", "\"", opening), prefix.len() + line_length(body));
        };
        let text = &rest[..rest.ceil_char_boundary(prefix.len() + end + 1)];
        if prefix.ends_with('"') && text.ends_with('"') {
            return (token, text.len());
        }
        let span = Span { end: opening.start + text.len() as u32, ..opening };
        let error = Diagnostic::new(Code::InvalidCharacter, "curly quotes do not delimit a string")
            .with_label(span, "this string has curly quotes")
            .with_fix("write the ASCII quote `\"`", span, text.replace(['“', '”'], "\""));
        self.errors.push(error);
        (Token::Invalid, text.len())
    }

    fn unterminated(&mut self, what: &str, end: &str, opening: Span) -> Token {
        let error = Diagnostic::new(Code::Unterminated, format!("this {what} never ends"))
            .with_label(opening, format!("no `{end}` closes it"));
        self.errors.push(error);
        Token::Invalid
    }

    /// Reports a character that starts no token, and reads on as if its ASCII look-alike stood there.
    fn stray_character(&mut self, opening: Span, rest: &str) -> (Option<Token>, usize) {
        let character = rest.chars().next().unwrap_or_default();
        let span = Span { end: opening.start + character.len_utf8() as u32, ..opening };
        let shown = if character.is_ascii_graphic() {
            format!("`{character}`")
        } else {
            format!("`{}` (U+{:04X})", character.escape_debug(), character as u32)
        };
        let error = Diagnostic::new(Code::InvalidCharacter, format!("unexpected character {shown}"))
            .with_label(span, "no part of the language");
        let (error, token) = match ascii_look_alike(character).map(String::from) {
            Some(ascii) => {
                let name = if ascii == " " { "space".to_owned() } else { format!("`{ascii}`") };
                let token = Token::lexer(&ascii).next().map(|token| token.unwrap_or(Token::Invalid));
                let is_literal = matches!(token, Some(Token::String | Token::Number));
                let token = if is_literal { Some(Token::Invalid) } else { token };
                (error.with_fix(format!("write the ASCII {name}"), span, ascii), token)
            }
            None if character == '~' => (error.with_fix("`!` inverts bits", span, "!"), Some(Token::Bang)),
            None => (error, Some(Token::Invalid)),
        };
        self.errors.push(error);
        (token, character.len_utf8())
    }
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn closing_quote(body: &str) -> Option<usize> {
    let mut escaped = false;
    body.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })
}

fn block_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0usize, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// Where a number ends, suffix included. After a `.` it is a field, as in `t.0.1`, and has no fraction.
fn number_length(text: &str, is_field: bool) -> usize {
    let word_end = |from: usize| {
        text[from..].find(|c: char| !c.is_ascii_alphanumeric() && c != '_').map_or(text.len(), |at| from + at)
    };
    let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut end = word_end(0);
    if is_field || text.starts_with("0x") {
        return end;
    }
    if text[end..].starts_with('.') && text[..end].bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
        if is_digit_at(end + 1) {
            end = word_end(end + 1);
        } else if !text[end + 1..].starts_with(|c: char| c == '.' || c == '_' || c.is_alphabetic()) {
            return end + 1;
        }
    }
    if text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']) && is_digit_at(end + 1) {
        end = word_end(end + 1);
    }
    end
}
