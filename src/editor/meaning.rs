//! What the name under the cursor stands for.

use super::bindings::Binding;
use super::builtins::builtins;
use super::survey::{IMPORTED, Survey};
use super::tokens::Tokens;
use super::{Kind, Outline, Symbol};
use crate::data::Type;
use crate::diagnostics::{FileId, Limit, Sources, Span};
use crate::front::ModuleLoader;
use crate::sema::Origin;
use crate::syntax::Token;

/// The name at a byte of a file, and its meaning.
pub(crate) fn describe(
    file: FileId,
    offset: u32,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
) -> Option<(Span, Symbol)> {
    let outline = Outline::of(file, sources.text(file));
    let tokens = Tokens::around(file, sources.text(file), &outline, offset);
    let at = tokens.is_on_word.then_some(tokens.cursor)?;
    let span = tokens.span(at);
    let mut fields = outline.around(span).into_iter().flat_map(|entry| &entry.fields);
    let symbol = if let Some(field) = fields.find(|field| field.symbol.origin == Some(span)) {
        field.symbol.clone()
    } else if tokens.is_import() {
        let at = if tokens.before(at) == Some(Token::As) { at - 2 } else { at };
        let path = [tokens.modules_before(at).0, vec![tokens.text(at)]].concat();
        let mut survey = Survey::of_import(&path, sources, loader);
        survey.symbol(survey.find(&[], IMPORTED, false)?)?
    } else {
        Scope::new(&tokens, Survey::of_file(file, &tokens, sources, loader)).symbol(at)?
    };
    Some((span, symbol))
}

/// The names of one item. Places are indices of its tokens.
pub(super) struct Scope<'a> {
    tokens: &'a Tokens,
    pub(super) bindings: Vec<Binding>,
    pub(super) survey: Survey<'a>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(tokens: &'a Tokens, survey: Survey<'a>) -> Self {
        Scope { tokens, bindings: tokens.bindings(), survey }
    }

    fn symbol(&mut self, at: usize) -> Option<Symbol> {
        let tokens = self.tokens;
        let is_it = |symbol: &Symbol| symbol.name == tokens.text(at);
        if tokens.before(at) == Some(Token::Dot) {
            return self.parts_after(at - 1).into_iter().find(is_it);
        }
        let is_labelled = tokens.token(at + 1) == Some(Token::Colon)
            && matches!(tokens.before(at), Some(Token::OpenBrace | Token::Comma));
        if is_labelled && let Some(field) = self.fields_of_literal(at).into_iter().find(is_it) {
            return Some(field);
        }
        if let Some(binding) = self.binding(at) {
            return Some(self.survey.bound(binding, tokens));
        }
        match self.item(at) {
            Some(origin) => self.survey.symbol(origin),
            None if self.is_type(at) || tokens.before(at) == Some(Token::DoubleColon) => None,
            None => builtins().find(is_it),
        }
    }

    /// Whether only a type or a module can stand here. It settles a name that is both.
    fn is_type(&self, at: usize) -> bool {
        use Token::*;
        let (next, after) = (self.tokens.token(at + 1), self.tokens.token(at + 2));
        matches!(self.tokens.before(at), Some(As | Arrow | Struct | Type))
            || (next == Some(DoubleColon) && after != Some(Less))
            || (self.tokens.text(at) == "complex" && next != Some(OpenParenthesis))
    }

    fn binding(&self, at: usize) -> Option<&Binding> {
        let is_meant = |binding: &&Binding| {
            binding.visible.contains(&at)
                && self.tokens.text(binding.name) == self.tokens.text(at)
                && self.tokens.before(at) != Some(Token::DoubleColon)
                && (binding.kind == Kind::Type || !self.is_type(at))
        };
        self.bindings
            .iter()
            .find(|binding| binding.name == at)
            .or_else(|| self.bindings.iter().rfind(is_meant))
    }

    fn item(&self, at: usize) -> Option<Origin> {
        self.survey.find(&self.tokens.modules_before(at).0, self.tokens.text(at), self.is_type(at))
    }

    /// The name in the definition of the item that is written at `at`.
    fn definition(&self, at: usize) -> Option<Span> {
        match self.item(at)? {
            Origin::Item(name) => Some(name),
            Origin::Module(_) => None,
        }
    }

    /// The fields of the struct whose literal holds the token `at`.
    pub(super) fn fields_of_literal(&mut self, at: usize) -> Vec<Symbol> {
        let brace = match self.tokens.before(at) {
            Some(Token::OpenBrace) => Some(at - 1),
            Some(Token::Comma) => self.tokens.parent(at - 1),
            _ => None,
        };
        // The brace of a function's body may follow a struct's name too.
        let is_inner = |&brace: &usize| {
            self.tokens.token(brace) == Some(Token::OpenBrace)
                && (self.tokens.parent(brace).is_some()
                    || (0..brace).any(|at| self.tokens.token(at) == Some(Token::Equal)))
        };
        let name = brace.filter(is_inner).and_then(|brace| self.definition(self.tokens.name_before(brace)?));
        let entry = name.and_then(|name| self.survey.entry(name));
        entry.iter().flat_map(|entry| &entry.fields).map(|field| field.symbol.clone()).collect()
    }

    pub(super) fn parts_after(&mut self, dot: usize) -> Vec<Symbol> {
        let parts = self.type_before(dot, 0).map(|ty| self.survey.parts(&ty));
        parts.into_iter().flatten().map(|(symbol, _)| symbol).collect()
    }

    /// The type of a variable, constant or call, with its fields and indices, that ends just before `end`.
    fn type_before(&mut self, end: usize, depth: usize) -> Option<Type> {
        let tokens = self.tokens;
        let at = end.checked_sub(1).filter(|_| depth < Limit::Nesting.maximum())?;
        match tokens.token(at)? {
            Token::Name | Token::Number if tokens.before(at) == Some(Token::Dot) => {
                let whole = self.type_before(at - 1, depth + 1)?;
                self.survey
                    .parts(&whole)
                    .into_iter()
                    .find(|(part, _)| part.name == tokens.text(at))
                    .map(|(_, ty)| ty)
            }
            Token::Name => match self.binding(at) {
                Some(binding) => self.survey.type_of_variable(tokens.span(binding.name)),
                None => Some(self.survey.definitions.constant(self.definition(at)?)?.ty.clone()),
            },
            Token::CloseBracket => {
                let open = tokens.partner(at)?;
                let is_range = tokens.siblings(open + 1).any(|inner| {
                    matches!(tokens.token(inner), Some(Token::DotDot | Token::DotDotEqual | Token::PlusColon))
                });
                match self.type_before(open, depth + 1)? {
                    Type::Array(element, _) if !is_range => Some((*element).clone()),
                    whole => Some(whole),
                }
            }
            Token::CloseParenthesis => {
                let callee = tokens.name_before(tokens.partner(at)?)?;
                self.survey.definitions.result_of(self.definition(callee)?).cloned()
            }
            _ => None,
        }
    }
}
