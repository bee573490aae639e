//! `impl` blocks, and the `self` of their methods.

use std::sync::Arc;

use super::Builder;
use crate::diagnostics::Span;
use crate::syntax::ast::*;
use crate::syntax::lexer::lex;
use crate::syntax::token::Token;

impl Builder<'_> {
    pub(in crate::syntax) fn implementation(
        &self,
        generics: Vec<GenericParameter>,
        ty: Type,
        members: Vec<Item>,
    ) -> ItemKind {
        let owner = Alias { name: own_type(ty.span), generics, definition: AliasDefinition::Type(ty) };
        ItemKind::Impl(Impl { owner: Arc::new(owner), members })
    }

    /// `&mut self` is short for `self: &mut Self`.
    pub(in crate::syntax) fn receiver(
        &mut self,
        start: usize,
        is_borrowed: bool,
        mutable: bool,
        name: Span,
    ) -> Parameter {
        let span = Span { start: start as u32, ..name };
        let own = self.ty(name, TypeKind::Named(Path::bare(vec![own_type(name.after())])));
        let ty = if is_borrowed {
            self.ty(span, TypeKind::Reference { mutable, target: Box::new(own) })
        } else {
            own
        };
        let kind = PatternKind::Binding { name: self.name(name), mutable: mutable && !is_borrowed };
        Parameter { secret: None, protect: None, pattern: Pattern { kind, span: name }, ty }
    }

    /// Stands for the members in a stretch of text that has a syntax error.
    pub(in crate::syntax) fn broken_member(&self, span: Span) -> Item {
        let text = &self.text[span.bytes()];
        let lexemes = lex(self.file, text).lexemes;
        let names = lexemes.windows(2).filter(|pair| {
            matches!((pair[0].token, pair[1].token), (Token::Fn | Token::Const | Token::Type, Token::Name))
        });
        let at = |inner: Span| Span { start: span.start + inner.start, end: span.start + inner.end, ..span };
        let kind = ItemKind::Broken(names.map(|pair| self.name(at(pair[1].span))).collect());
        Item { kind, public: true, documentation: String::new(), span }
    }
}

fn own_type(span: Span) -> Name {
    Name { text: "Self".to_owned(), span }
}
