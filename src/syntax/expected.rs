//! Words a syntax error: what was expected, what was found, and what was probably meant.

use super::items;
use super::lexer::Lexeme;
use super::token::Token;
use crate::diagnostics::{Code, Diagnostic, Span, listed};

/// The grammar could not take the token `at`, which is one past the last if the tokens ran out.
pub(super) struct SyntaxError<'a> {
    pub(super) lexemes: &'a [Lexeme],
    pub(super) text: &'a str,
    pub(super) at: usize,
    /// The names of the terminals that could have stood there.
    pub(super) expected: Vec<String>,
}

/// Terminals worth naming one by one; the others fall under "an expression", "an operator" and so on.
const PUNCTUATION: [&str; 13] = [";", ",", ":", "=", "=>", "->", "in", "{", ")", "]", "}", "(", ">"];

pub(super) const DERIVE: &str = "every type is copied, compared and printed without `derive`";

impl SyntaxError<'_> {
    /// Whether an earlier error explains this one.
    pub(super) fn is_reported(&self) -> bool {
        let mut neighbours = self.found().into_iter().chain(self.previous());
        neighbours.any(|lexeme| lexeme.reported && lexeme.token != Token::BrokenStatement)
            || self.found().is_some_and(|found| found.reported)
    }

    /// Whether a statement was complete at the end of its line, but for the `;`.
    pub(super) fn lacks_semicolon(&self) -> bool {
        let Some(previous) = self.previous().filter(|_| self.expects(";")) else { return false };
        let innermost =
            items::open_brackets(self.lexemes, self.at).pop().map(|index| self.lexemes[index].token);
        match self.found() {
            _ if innermost.is_some_and(|bracket| bracket != Token::OpenBrace) => false,
            None => innermost.is_none(),
            Some(found) if found.token == Token::CloseBrace => true,
            Some(found) => {
                !found.reported
                    && self.text[previous.span.end as usize..found.span.start as usize].contains('\n')
            }
        }
    }

    pub(super) fn diagnostic(&self) -> Diagnostic {
        let after_previous = self.previous().map_or(self.lexemes[0].span, |previous| previous.span.after());
        if let Some(previous) = self.previous().filter(|_| self.lacks_semicolon()) {
            return Diagnostic::new(
                Code::UnexpectedToken,
                format!("expected `;`, found {}", self.found_name()),
            )
            .with_label(previous.span, "a `;` must follow this")
            .with_fix("add it", after_previous, ";");
        }
        if let Some(error) = self.reserved_word().or_else(|| self.unbalanced()) {
            return error;
        }
        let expectation = self.expectation();
        let span = self.found().or(self.previous()).map_or(after_previous, |lexeme| lexeme.span);
        let label =
            format!("expected {expectation}{}", if self.found().is_some() { "" } else { " after this" });
        let message = format!("expected {expectation}, found {}", self.found_name());
        self.advise(Diagnostic::new(Code::UnexpectedToken, message).with_label(span, label))
    }

    fn reserved_word(&self) -> Option<Diagnostic> {
        let found = self.found()?;
        let word = self.spelling(found);
        let next = self.lexemes.get(self.at + 1).map(|next| next.token);
        if let Some(previous) = self.previous().filter(|previous| previous.token == Token::Mut)
            && matches!((found.token, next), (Token::Secret | Token::Protect, Some(Token::Name)))
        {
            let error = Diagnostic::new(Code::UnexpectedToken, format!("`{word}` comes before `mut`"));
            let both = previous.span.to(found.span);
            return Some(error.with_label(both, "the wrong way round").with_fix(
                "swap them",
                both,
                format!("{word} mut"),
            ));
        }
        let is_used_as_name =
            matches!(next, Some(Token::Colon | Token::Equal | Token::Comma | Token::Semicolon))
                || self
                    .previous()
                    .is_some_and(|previous| matches!(previous.token, Token::Fn | Token::Let | Token::Mut));
        // `secret` and `protect` are taken as the start of a parameter, and the error comes a token late.
        let marker =
            self.previous().filter(|previous| matches!(previous.token, Token::Secret | Token::Protect));
        let (word, span) = match marker {
            Some(marker) if found.token == Token::Colon => (self.spelling(marker), marker.span),
            _ if found.token == Token::Reserved => (word, found.span),
            _ if is_used_as_name && self.expects("name") && word.chars().all(|c| c.is_ascii_lowercase()) => {
                (word, found.span)
            }
            _ => return None,
        };
        let error = Diagnostic::new(Code::ReservedWord, format!("`{word}` is a reserved word"));
        Some(match word {
            _ if is_used_as_name || span != found.span => error
                .with_label(span, "it cannot be a name")
                .with_fix("choose another name", span, format!("{word}_")),
            "static" => {
                error.with_label(span, "there are no globals").with_fix("use a constant", span, "const")
            }
            "trait" => error
                .with_label(span, "there are no traits")
                .with_note("generic code finds a type's members by name"),
            "mod" => error.with_label(span, "a module is a file").with_fix("import it", span, "use"),
            _ => error.with_label(span, format!("Crypto-DSL has no `{word}`")),
        })
    }

    fn unbalanced(&self) -> Option<Diagnostic> {
        if items::partners(self.lexemes).is_some() {
            return None;
        }
        let opener = items::open_brackets(self.lexemes, self.at).pop().map(|index| self.lexemes[index]);
        let error = |message: String| Diagnostic::new(Code::UnbalancedBracket, message);
        match (opener, self.found()) {
            (Some(opener), None) => {
                let opener = self.misindented_brace().unwrap_or(opener);
                let message = format!("this `{}` is never closed", self.spelling(&opener));
                Some(error(message).with_label(opener.span, "opened here"))
            }
            (None, Some(_)) => {
                let extra = (self.at..self.lexemes.len()).find(|&index| {
                    self.lexemes[index].token.is_closer()
                        && items::open_brackets(self.lexemes, index).is_empty()
                })?;
                let extra = &self.lexemes[extra];
                Some(
                    error(format!("this `{}` closes nothing", self.spelling(extra)))
                        .with_label(extra.span, "no bracket is open here"),
                )
            }
            (Some(opener), Some(found)) if found.token.is_closer() || found.token == Token::Semicolon => {
                let message =
                    format!("`{}` is still open at this `{}`", self.spelling(&opener), self.spelling(found));
                (opener.token.closer() != Some(found.token)).then(|| {
                    error(message)
                        .with_label(found.span, format!("expected {}", self.expectation()))
                        .with_label(opener.span, "opened here")
                })
            }
            _ => None,
        }
    }

    /// The first `{` whose `}` is indented less than it, which is likely the one left open.
    fn misindented_brace(&self) -> Option<Lexeme> {
        let indentation = |span: Span| {
            let line = self.text[..span.start as usize].rsplit('\n').next().unwrap_or_default();
            line.len() - line.trim_start().len()
        };
        let mut open = Vec::new();
        self.lexemes.iter().find_map(|lexeme| match lexeme.token {
            Token::OpenBrace => {
                open.push(*lexeme);
                None
            }
            Token::CloseBrace => {
                open.pop().filter(|opener| indentation(opener.span) > indentation(lexeme.span))
            }
            _ => None,
        })
    }

    /// Adds advice on habits from Rust and C.
    fn advise(&self, error: Diagnostic) -> Diagnostic {
        let (Some(previous), Some(found)) = (self.previous(), self.found()) else { return error };
        let statement = self.lexemes[..self.at].iter().rev().map(|lexeme| lexeme.token);
        let keyword = statement
            .take_while(|token| *token != Token::Equal)
            .find(|token| matches!(token, Token::Let | Token::Const));
        match (previous.token, found.token) {
            (Token::Name, Token::Bang) => {
                error.with_fix("there are no macros: call it without `!`", found.span, "")
            }
            (Token::Plus, Token::Plus) => {
                error.with_fix("there is no `++`", previous.span.to(found.span), " += 1")
            }
            (_, Token::Semicolon) if keyword == Some(Token::Let) && self.expects("=") => {
                error.with_note("a `let` always has an initialiser")
            }
            (Token::Name, Token::Equal) if keyword == Some(Token::Const) && self.expects(":") => {
                error.with_note("a constant has a declared type, as in `const N: u32 = 4;`")
            }
            (Token::Name, Token::OpenBrace) if keyword == Some(Token::Let) && self.expects(":") => {
                error.with_note("a pattern cannot take a struct apart: name the value, and read its fields")
            }
            (_, Token::Comma)
                if self.lexemes[..self.at]
                    .iter()
                    .rev()
                    .nth(2)
                    .is_some_and(|it| self.spelling(it) == "derive") =>
            {
                error.with_note(DERIVE)
            }
            (_, Token::OpenParenthesis | Token::OpenBrace) if self.is_in(Token::Enum) => {
                error.with_note("an enum's variants have no fields: keep the data in a struct beside it")
            }
            (Token::Const, Token::Fn) => error.with_fix(
                "a constant can call any function: leave `const` out",
                previous.span.to(found.span),
                "fn",
            ),
            (_, Token::Semicolon) if self.is_in(Token::Struct) && self.expects("{") => {
                error.with_fix("a struct with no fields has empty braces", found.span, " {}")
            }
            (_, Token::OpenParenthesis) if self.is_in(Token::Struct) && self.expects("{") => {
                error.with_note("a struct's fields have names, as in `struct Key { bits: u128 }`")
            }
            (Token::Name, Token::Colon) if self.expects(">") && !self.expects("+=") => {
                error.with_note("there are no bounds: generic code is checked with the arguments of each use")
            }
            (_, Token::If) if self.expects("=>") => {
                error.with_note("an arm has no guard: put the `if` inside it")
            }
            (Token::Greater | Token::JointGreater, Token::DoubleColon) => {
                error.with_note("in an expression, generic arguments follow `::`, as in `u::<N>::BITS`")
            }
            (_, Token::For) if self.is_in(Token::Impl) && self.expects("{") => error.with_note(
                "there are no traits: write `impl TYPE`, and generic code finds its members by name",
            ),
            (_, Token::Fn | Token::Struct | Token::Enum | Token::Impl | Token::Use | Token::Test)
                if self.expects("let") =>
            {
                error.with_note("of the items, only `const` and `type` may stand in a block")
            }
            (_, Token::DotDot | Token::DotDotEqual) => {
                error.with_note("a range stands only in an index, a pattern or a `for`")
            }
            _ => error,
        }
    }

    /// Whether the item begins with this keyword.
    fn is_in(&self, keyword: Token) -> bool {
        self.lexemes.iter().take(2).any(|lexeme| lexeme.token == keyword)
    }

    fn expectation(&self) -> String {
        let whole = if self.expects("fn") && self.expects("struct") || self.expected.is_empty() {
            Some("an item")
        } else if self.expects("fn") && self.expects("const") {
            Some("a function, a constant or a type")
        } else if self.expects("let") && self.expects("if") {
            Some("a statement")
        } else if self.expects("if") && self.expects("number") {
            Some("an expression")
        } else if self.expects("&") && self.expects("Self") {
            Some("a type")
        } else if self.expects("_") && self.expects("(") || self.expects("_") && self.expects("number") {
            Some("a pattern")
        } else {
            None
        };
        let is_after_operand = self.expects("+=");
        let is_named = |terminal: &str| match terminal {
            "(" | "{" if whole.is_some() => false,
            ";" if whole.is_some() => false,
            "(" | "=" | ">" if is_after_operand => false,
            "{" if is_after_operand => !self.expects(",") && !self.expects(";") && !self.expects("]"),
            _ => true,
        };
        let punctuation = PUNCTUATION.iter().filter(|terminal| self.expects(terminal) && is_named(terminal));
        let mut choices: Vec<String> = whole.iter().map(|whole| whole.to_string()).collect();
        choices.extend((whole.is_none() && self.expects("name")).then(|| "a name".to_owned()));
        choices.extend(punctuation.map(|terminal| format!("`{terminal}`")));
        choices.extend(is_after_operand.then(|| "an operator".to_owned()));
        if choices.is_empty() {
            choices
                .extend(self.expected.iter().map(|terminal| format!("`{}`", terminal.replace("joint ", ""))));
            choices.dedup();
        }
        listed(choices, "or")
    }

    fn found_name(&self) -> String {
        match self.found() {
            None => "nothing more".to_owned(),
            Some(found) if matches!(found.token, Token::String | Token::Bytes) => "a string".to_owned(),
            Some(found) => format!("`{}`", self.spelling(found).chars().take(40).collect::<String>()),
        }
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected == terminal)
    }

    fn found(&self) -> Option<&Lexeme> {
        self.lexemes.get(self.at)
    }

    fn previous(&self) -> Option<&Lexeme> {
        self.lexemes.get(self.at.checked_sub(1)?)
    }

    fn spelling(&self, lexeme: &Lexeme) -> &str {
        &self.text[lexeme.span.bytes()]
    }
}
