//! The tokens of the item under the cursor, with their brackets paired as well as they can be.

use super::outline::Outline;
use crate::diagnostics::{FileId, Span};
use crate::syntax::Token::{self, *};
use crate::syntax::lex;

pub(super) struct Tokens {
    nodes: Vec<Node>,
    /// The word that the cursor touches, or else the token after it, which may be past the last.
    pub(super) cursor: usize,
    pub(super) is_on_word: bool,
    pub(super) is_in_comment_or_string: bool,
}

struct Node {
    token: Token,
    span: Span,
    text: std::string::String,
    /// The bracket that is open here.
    parent: Option<usize>,
    /// The last token of the group that it opens; past the end if nothing ends that group.
    last: usize,
    partner: Option<usize>,
}

impl Tokens {
    pub(super) fn around(file: FileId, text: &str, outline: &Outline, offset: u32) -> Tokens {
        let next = outline.starts.partition_point(|&start| start <= offset);
        let item = outline.starts[..next].last().copied().unwrap_or(0)
            ..*outline.starts.get(next).unwrap_or(&u32::MAX);
        let lexed = lex(file, text);
        let lexemes = lexed.lexemes.iter().filter(|lexeme| item.contains(&lexeme.span.start));
        let nodes: Vec<Node> = (lexemes.enumerate())
            .map(|(at, lexeme)| Node {
                token: if matches!(lexeme.token, SelfValue | SelfType) { Name } else { lexeme.token },
                span: lexeme.span,
                text: text[lexeme.span.bytes()].to_owned(),
                parent: None,
                last: at,
                partner: None,
            })
            .collect();
        let is_touched_word = |node: &Node| {
            (node.span.start..=node.span.end).contains(&offset)
                && node.text.chars().all(unicode_ident::is_xid_continue)
        };
        let word = nodes.iter().position(is_touched_word);
        let is_inside = |span: Span| span.start < offset && offset < span.end;
        let ends_line = |span: Span| offset == span.end && text[span.bytes()].starts_with("//");
        let mut tokens = Tokens {
            cursor: word.unwrap_or_else(|| nodes.partition_point(|node| node.span.start < offset)),
            is_on_word: word.is_some(),
            is_in_comment_or_string: lexed.comments.iter().any(|&span| is_inside(span) || ends_line(span))
                || nodes
                    .iter()
                    .any(|node| matches!(node.token, String | Bytes | Invalid) && is_inside(node.span)),
            nodes,
        };
        tokens.pair_brackets();
        tokens
    }

    fn pair_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for at in 0..self.len() {
            let token = self.nodes[at].token;
            // A statement's end, or an outer closer, ends what was left open in it.
            while let Some(&inner) = open.last()
                && matches!(
                    (self.nodes[inner].token, token),
                    (OpenParenthesis, Semicolon | CloseBracket | CloseBrace | Let)
                        | (OpenBracket, CloseParenthesis | CloseBrace | Let)
                )
            {
                self.nodes[inner].last = at - 1;
                open.pop();
            }
            if let Some(opener) = open.pop_if(|&mut opener| self.nodes[opener].token.closer() == Some(token))
            {
                (self.nodes[opener].last, self.nodes[opener].partner) = (at, Some(at));
                self.nodes[at].partner = Some(opener);
            }
            self.nodes[at].parent = open.last().copied();
            if token.closer().is_some() {
                self.nodes[at].last = self.len();
                open.push(at);
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn token(&self, at: usize) -> Option<Token> {
        self.nodes.get(at).map(|node| node.token)
    }

    pub(super) fn before(&self, at: usize) -> Option<Token> {
        self.token(at.checked_sub(1)?)
    }

    pub(super) fn text(&self, at: usize) -> &str {
        &self.nodes[at].text
    }

    pub(super) fn span(&self, at: usize) -> Span {
        self.nodes[at].span
    }

    pub(super) fn parent(&self, at: usize) -> Option<usize> {
        self.nodes[at].parent
    }

    pub(super) fn partner(&self, at: usize) -> Option<usize> {
        self.nodes[at].partner
    }

    /// The tokens from `at` to the end of the group around it, with each inner group shown by its opener.
    pub(super) fn siblings(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        let parent = self.nodes.get(at).map(|node| node.parent);
        std::iter::successors(Some(at), |&at| Some(self.nodes.get(at)?.last + 1))
            .take_while(move |&at| self.nodes.get(at).is_some_and(|node| Some(node.parent) == parent))
    }

    pub(super) fn is_import(&self) -> bool {
        (0..self.cursor.min(2)).any(|at| self.token(at) == Some(Use))
    }

    /// The modules that are written before a name at `at`, and where they start.
    pub(super) fn modules_before(&self, mut at: usize) -> (Vec<&str>, usize) {
        let mut modules = Vec::new();
        loop {
            match self.before(at) {
                Some(DoubleColon) if self.before(at - 1) == Some(Name) => {
                    at -= 2;
                    modules.insert(0, self.text(at));
                }
                Some(DoubleColon)
                    if self.before(at - 1) == Some(Greater)
                        && let Some(name) = self.name_before(at - 1) =>
                {
                    at = name;
                    modules.insert(0, self.text(at));
                }
                Some(OpenBrace) if self.is_import() => at -= 1,
                Some(Comma) if let Some(list) = self.parent(at - 1).filter(|_| self.is_import()) => at = list,
                _ => return (modules, at),
            }
        }
    }

    /// The name before a bracket, with any `::<…>` between them passed over.
    pub(super) fn name_before(&self, bracket: usize) -> Option<usize> {
        let name = match self.before(bracket)? {
            Greater => (0..bracket)
                .rfind(|&at| (self.token(at + 1), self.token(at + 2)) == (Some(DoubleColon), Some(Less)))?,
            _ => bracket - 1,
        };
        (self.token(name) == Some(Name)).then_some(name)
    }
}
