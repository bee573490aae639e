//! The words of assembly text, and a cursor over them.

use std::ops::Range;

use dashu_int::UBig;
use logos::{Lexer, Logos};

use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources, Span, suggestion};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\u{a0}]+")]
pub enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"[0-9][0-9A-Za-z_]*")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Text,
    #[regex(r"[-.,:;=+*&|(){}\[\]]")]
    Symbol,
    #[regex(r"//[^\n]*", allow_greedy = true)]
    Comment,
    #[token("\n")]
    LineEnd,
    Invalid,
    End,
}

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Cursor<'a> {
    lexer: Lexer<'a, Token>,
    file: FileId,
    pub token: Token,
    bytes: Range<usize>,
    previous_end: usize,
    /// Comments on lines of their own that have been passed, until someone takes them.
    pub comments: Vec<&'a str>,
}

impl<'a> Cursor<'a> {
    pub fn new(sources: &'a Sources, file: FileId) -> Cursor<'a> {
        let lexer = Token::lexer(sources.text(file));
        let mut cursor =
            Cursor { lexer, file, token: Token::LineEnd, bytes: 0..0, previous_end: 0, comments: Vec::new() };
        cursor.skip_lines();
        cursor
    }

    pub fn text(&self) -> &'a str {
        &self.lexer.source()[self.bytes.clone()]
    }

    /// The text of the token after this one.
    pub fn text_after(&self) -> &'a str {
        let mut ahead = self.lexer.clone();
        ahead.next();
        ahead.slice()
    }

    pub fn span(&self) -> Span {
        Span::new(self.file, self.bytes.clone())
    }

    /// From `start` to the last token that was passed.
    pub fn since(&self, start: Span) -> Span {
        Span { end: self.previous_end as u32, ..start }
    }

    pub fn advance(&mut self) {
        let starts_line = self.token == Token::LineEnd;
        self.previous_end = self.bytes.end;
        loop {
            self.token = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Invalid));
            self.bytes = self.lexer.span();
            match self.token {
                Token::Comment if starts_line => {
                    let comment = &self.text()[2..];
                    self.comments.push(comment.strip_prefix(' ').unwrap_or(comment).trim_end());
                }
                Token::Comment => {}
                _ => return,
            }
        }
    }

    pub fn skip_lines(&mut self) {
        while self.token == Token::LineEnd {
            self.advance();
        }
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !matches!(self.token, Token::LineEnd | Token::End) {
            return Err(self.expected("the end of the line"));
        }
        self.skip_lines();
        Ok(())
    }

    /// Passes the keyword or symbol if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text() == text;
        if found {
            self.advance();
        }
        found
    }

    /// Passes `.name` if it is next.
    pub fn eat_directive(&mut self, name: &str) -> bool {
        self.text_after() == name && self.eat(".") && self.eat(name)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token {
            Token::LineEnd => "the end of the line".to_owned(),
            Token::End => "the end of the file".to_owned(),
            _ => format!(
                "`{}`",
                self.text().chars().take(40).collect::<String>().replace(char::is_control, "\u{fffd}")
            ),
        };
        syntax_error(self.span(), format!("expected {what}, found {found}"))
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self, what: &str) -> Parsed<String> {
        let name = match self.token {
            Token::Word => self.text().to_owned(),
            Token::Text => serde_json::from_str(self.text())
                .map_err(|_| syntax_error(self.span(), "quoted text must be escaped as in JSON"))?,
            _ => return Err(self.expected(what)),
        };
        self.advance();
        Ok(name)
    }

    /// The position in `known` of the next word.
    pub fn choice<'k>(&mut self, what: &str, known: impl Iterator<Item = &'k str> + Clone) -> Parsed<usize> {
        if self.token != Token::Word {
            return Err(self.expected(&format!("the name of the {what}")));
        }
        let Some(position) = known.clone().position(|name| name == self.text()) else {
            return Err(
                unknown_name(self.span(), what, self.text()).with_help(suggestion(self.text(), known))
            );
        };
        self.advance();
        Ok(position)
    }

    pub fn big_number(&mut self, what: &str) -> Parsed<UBig> {
        let digits = (self.token == Token::Number).then(|| self.text());
        if digits.is_some_and(|digits| digits.len() > Limit::LiteralLength.maximum()) {
            return Err(Limit::LiteralLength.exceeded(self.span()));
        }
        let parsed = digits.and_then(|digits| UBig::from_str_with_radix_prefix(digits).ok());
        let (number, _radix) = parsed.ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(number)
    }

    pub fn number_up_to(&mut self, what: &str, maximum: u64) -> Parsed<u64> {
        let span = self.span();
        let number = u64::try_from(self.big_number(what)?).ok().filter(|&number| number <= maximum);
        number.ok_or_else(|| syntax_error(span, format!("{what} can be at most {maximum} ({maximum:#x})")))
    }

    pub fn byte(&mut self, what: &str) -> Parsed<u8> {
        Ok(self.number_up_to(what, u8::MAX.into())? as u8)
    }

    pub fn number(&mut self, what: &str) -> Parsed<u32> {
        Ok(self.number_up_to(what, u32::MAX.into())? as u32)
    }

    /// Items between brackets, parted by commas, on as many lines as they like.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(close) {
                return Ok(items);
            }
            items.push(item(self)?);
            self.skip_lines();
            if !self.eat(",") && self.text() != close {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
    }

    /// One item, or several in parentheses.
    pub fn tuple<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.text() == "(" { self.list("(", ")", item) } else { Ok(vec![item(self)?]) }
    }
}

pub fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::AssemblySyntax, message).with_label(span, "")
}

pub fn unknown_name(span: Span, what: &str, name: &str) -> Diagnostic {
    Diagnostic::new(Code::UnknownAssemblyName, format!("there is no {what} `{name}`")).with_label(span, "")
}

pub fn defined_twice(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new(Code::DuplicateAssemblyName, format!("{what} is given twice"))
        .with_label(span, "the second time")
}
