//! A file as a list of tokens and comments, with its bracketed groups and the gaps that the author left.

use super::marks::Marks;
use crate::diagnostics::{Diagnostic, FileId, Span};
use crate::syntax::ast::BinaryOperator;
use crate::syntax::{Token, lex, parse_file};

/// The columns that a line should fit in.
pub(super) const WIDTH: usize = 110;

pub(super) const INDENT: usize = 4;

pub(super) struct Document<'a> {
    pub(super) pieces: Vec<Piece<'a>>,
    /// In the order in which they open.
    pub(super) groups: Vec<Group>,
}

pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    pub(super) token: Token,
    pub(super) role: Role,
    /// What parts it from the piece before.
    pub(super) gap: Gap,
    /// The blank columns that the author put before it on its line.
    pub(super) written_space: usize,
    /// Further blanks before it, which keep the columns of a table.
    pub(super) padding: usize,
    /// The group around it; that of a bracket is the one around the pair.
    pub(super) parent: Option<usize>,
    /// The first piece of its statement, or of its element of a list.
    pub(super) element: usize,
    /// Itself, or for a comment the last piece before it that is none.
    last_code: Option<usize>,
    start: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Plain,
    Comment,
    /// `=`, `+=` or `=>`, after which a line may break.
    Assignment,
    /// A binary operator with its precedence. A line may break before it.
    Operator(u8),
    Open(usize),
    Close(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    Inline,
    NewLine,
    BlankLine,
}

pub(super) struct Group {
    pub(super) kind: Kind,
    pub(super) open: usize,
    pub(super) close: usize,
    /// The piece from whose line it is indented. The blocks of one `if` share it.
    pub(super) anchor: usize,
    /// Whether its contents have lines of their own.
    pub(super) is_expanded: bool,
    /// Whether it then ends in a comma. That comma is not among the pieces.
    pub(super) takes_comma: bool,
    /// Whether the author has aligned its columns.
    pub(super) is_table: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Of a function, a test or an `impl` block.
    Body,
    Block,
    /// The block in `f::<{N + 1}>`.
    GenericValue,
    Arms,
    /// The fields of a struct's definition, or the variants of an enum.
    Declaration,
    /// The fields of a struct literal.
    Fields,
    Array,
    /// Arguments, parameters, tuples and imports.
    List,
    /// One thing in brackets, such as an index.
    Single,
}

impl Kind {
    pub(super) fn holds_statements(self) -> bool {
        matches!(self, Kind::Body | Kind::Block | Kind::GenericValue)
    }
}

impl<'a> Document<'a> {
    pub(super) fn read(file: FileId, text: &'a str) -> Result<Document<'a>, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let marks = Marks::of(&parse_file(file, text, &mut errors));
        if !errors.is_empty() {
            errors.sort_by_key(Diagnostic::span);
            return Err(errors);
        }
        let lexed = lex(file, text);
        let comments = lexed.comments.iter().map(|&span| {
            (
                span,
                if text[span.bytes()].starts_with("//") { Token::LineComment } else { Token::BlockComment },
            )
        });
        let mut tokens: Vec<_> = lexed.lexemes.iter().map(|lexeme| (lexeme.span, lexeme.token)).collect();
        tokens.extend(comments);
        tokens.sort_by_key(|(span, _)| span.start);

        let layout = Document { pieces: Vec::with_capacity(tokens.len()), groups: Vec::new() };
        let mut reader = Reader { text, marks, layout, open: Vec::new(), end: 0, element: None };
        tokens.into_iter().for_each(|(span, token)| reader.add(span, token));
        Ok(reader.layout)
    }

    /// All that must be the same after formatting.
    pub(super) fn words(&self) -> impl Iterator<Item = (&'a str, Role)> {
        self.pieces.iter().map(|piece| (piece.text, piece.role))
    }

    /// The last piece before `at` that is no comment.
    pub(super) fn code_before(&self, at: usize) -> Option<usize> {
        self.pieces[..at].last()?.last_code
    }

    pub(super) fn starts_element(&self, at: usize) -> bool {
        self.pieces[at].element == at && self.pieces[at].role != Role::Comment
    }

    /// The pieces from `start` to `end`, with each group that lies wholly between them shown by its opener.
    pub(super) fn outermost(&self, start: usize, end: usize) -> impl Iterator<Item = usize> {
        let next = move |&at: &usize| match self.pieces.get(at)?.role {
            Role::Open(group) if self.groups[group].close < end => Some(self.groups[group].close + 1),
            _ => Some(at + 1),
        };
        std::iter::successors(Some(start), next).take_while(move |&at| at < end)
    }

    pub(super) fn children(&self, group: usize) -> impl Iterator<Item = usize> {
        self.outermost(self.groups[group].open + 1, self.groups[group].close)
    }
}

struct Reader<'a> {
    text: &'a str,
    marks: Marks,
    layout: Document<'a>,
    open: Vec<usize>,
    /// How far the text has been read.
    end: u32,
    /// `None` between two elements.
    element: Option<usize>,
}

impl Reader<'_> {
    fn add(&mut self, mut span: Span, token: Token) {
        use Token::*;
        // `>>=` is three tokens and one operator.
        if span.start < self.end {
            return;
        }
        let operator = self.marks.operators.get(&span.start).copied();
        span.end = operator.map_or(span.end, |(end, _)| end);
        let role = match (token, operator) {
            (LineComment | BlockComment, _) => Role::Comment,
            (Equal | FatArrow, _) | (_, Some((_, 0))) => Role::Assignment,
            (_, Some((_, precedence))) => Role::Operator(precedence),
            (Bar, _) => Role::Operator(BinaryOperator::BitOr.precedence()),
            (OpenParenthesis | OpenBracket | OpenBrace | Less, _) => Role::Open(self.layout.groups.len()),
            (CloseParenthesis | CloseBracket | CloseBrace | Greater | JointGreater, _) => {
                Role::Close(self.close(span.end))
            }
            _ => Role::Plain,
        };
        let at = self.layout.pieces.len();
        let element = match role {
            Role::Close(group) => self.layout.pieces[self.layout.groups[group].open].element,
            // The comma after an arm belongs to the arm.
            _ if token == Comma => {
                self.layout.pieces[self.layout.code_before(at).unwrap_or_default()].element
            }
            _ => self.element.unwrap_or(at),
        };
        let blanks = &self.text[self.end as usize..span.start as usize];
        let on_its_line = blanks.rsplit('\n').next().unwrap_or_default();
        let text = &self.text[span.bytes()];
        self.layout.pieces.push(Piece {
            text: if token == LineComment { text.trim_end() } else { text },
            token,
            role,
            gap: [Gap::Inline, Gap::NewLine, Gap::BlankLine][blanks.matches('\n').count().min(2)],
            written_space: on_its_line.chars().map(|blank| if blank == '\t' { INDENT } else { 1 }).sum(),
            padding: 0,
            parent: self.open.last().copied(),
            element,
            last_code: if role == Role::Comment { self.layout.code_before(at) } else { Some(at) },
            start: span.start,
        });
        self.end = span.end;

        let is_attribute = matches!(role, Role::Close(group) if self.is_attribute(group));
        let ends = matches!(token, Comma | Semicolon) || is_attribute || self.marks.ends.contains(&span.end);
        match role {
            Role::Comment => {}
            Role::Open(group) => {
                let (is_expanded, takes_comma, is_table) = Default::default();
                let (kind, open, close, anchor) = (Kind::Single, at, at, at);
                self.layout.groups.push(Group {
                    kind,
                    open,
                    close,
                    anchor,
                    is_expanded,
                    takes_comma,
                    is_table,
                });
                self.open.push(group);
                self.element = None;
            }
            _ => self.element = (!ends).then_some(element),
        }
    }

    fn token_before(&self, at: usize) -> Option<Token> {
        self.layout.code_before(at).map(|before| self.layout.pieces[before].token)
    }

    fn is_attribute(&self, group: usize) -> bool {
        matches!(self.token_before(self.layout.groups[group].open), Some(Token::Hash | Token::HashBang))
    }

    /// Completes the innermost group, whose closer ends at `end` and is the next piece.
    fn close(&mut self, end: u32) -> usize {
        let id = self.open.pop().expect("the brackets of a parsed file match");
        self.layout.groups[id].close = self.layout.pieces.len();
        let Document { pieces, groups } = &self.layout;
        let code: Vec<usize> =
            self.layout.children(id).filter(|&at| pieces[at].role != Role::Comment).collect();
        let elements: Vec<usize> =
            code.iter().copied().filter(|&at| self.layout.starts_element(at)).collect();
        let (kind, anchor) = match self.marks.groups.get(&end) {
            Some(&(kind, anchor)) => (kind, pieces.partition_point(|piece| piece.start < anchor)),
            None => (self.unmarked_kind(id, &elements), groups[id].open),
        };
        let last = self.layout.code_before(pieces.len()).unwrap_or_default();
        let comma = Some(last).filter(|&last| pieces[last].token == Token::Comma);
        let takes_comma = match (kind, elements.last()) {
            (_, None) => false,
            // After an arm that ends in a brace, the comma is the author's choice.
            (Kind::Arms, _) => self.token_before(comma.unwrap_or(pieces.len())) != Some(Token::CloseBrace),
            (Kind::Fields, Some(&field)) => pieces[field].token != Token::DotDot,
            _ => matches!(kind, Kind::Declaration | Kind::Array | Kind::List),
        };
        if takes_comma {
            self.end_list(last);
        }
        let (group, close) = (&mut self.layout.groups[id], self.layout.pieces.len());
        *group = Group { kind, anchor, takes_comma, close, ..*group };
        id
    }

    fn unmarked_kind(&self, group: usize, elements: &[usize]) -> Kind {
        let Document { pieces, groups } = &self.layout;
        let open = groups[group].open;
        let follows_name = self.layout.code_before(open).is_some_and(|before| match pieces[before].role {
            // After a statement's last name or generics, a parenthesis may start the next one.
            _ if pieces[open].element == open => false,
            Role::Close(before) => pieces[groups[before].open].token == Token::Less,
            _ => matches!(pieces[before].token, Token::Name | Token::Protect),
        });
        let is_in_attribute = pieces[open].parent.is_some_and(|parent| self.is_attribute(parent));
        match pieces[open].token {
            Token::OpenBrace if self.token_before(open) != Some(Token::DoubleColon) => Kind::Fields,
            Token::OpenBrace | Token::Less => Kind::List,
            Token::OpenParenthesis if follows_name && !is_in_attribute => Kind::List,
            _ if elements.get(1).is_some_and(|&at| self.token_before(at) == Some(Token::Comma)) => Kind::List,
            _ => Kind::Single,
        }
    }

    /// Takes out a trailing comma. With or without one, the comments after the `last` code stand by themselves.
    fn end_list(&mut self, last: usize) {
        let pieces = &mut self.layout.pieces;
        let mut comments = last + 1;
        if pieces[last].token == Token::Comma {
            let gap = pieces.remove(last).gap;
            pieces.get_mut(last).into_iter().for_each(|comment| comment.gap = comment.gap.max(gap));
            comments = self.layout.code_before(last).unwrap_or_default() + 1;
        }
        for (at, comment) in self.layout.pieces.iter_mut().enumerate().skip(comments) {
            (comment.element, comment.last_code) = (at, Some(comments - 1));
        }
    }
}
