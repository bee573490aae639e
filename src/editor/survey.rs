//! The checker's view of a file that is being edited, as symbols.

use rustc_hash::FxHashMap;

use super::outline::{Entry, LONGEST_VALUE, Outline, comments_above};
use super::symbol::{Kind, Symbol};
use super::tokens::Tokens;
use crate::data::{Mode, Type};
use crate::diagnostics::{FileId, Limit, Sources, Span};
use crate::front::{self, ModuleLoader};
use crate::sema::tree::Local;
use crate::sema::{Binding, BindingKind, Definitions, Mentions, Origin, primitive_members};
use crate::syntax::Token;

/// What [`Survey::of_import`] calls the thing that it imports.
pub(super) const IMPORTED: &str = "imported";

/// A variable of a generic function shows its type in this many instances.
const MOST_INSTANCES: usize = 4;

pub(super) struct Survey<'a> {
    definitions: Definitions,
    pub(super) mentions: Mentions,
    sources: &'a Sources,
    /// The file as it is written.
    root: FileId,
    /// The braces that were added to a copy of it, which was checked instead.
    added: Span,
    outlines: FxHashMap<FileId, Outline>,
    /// By where their names start in the file.
    variables: FxHashMap<u32, Vec<Variable>>,
}

struct Variable {
    ty: Type,
    is_slice: bool,
    declaration: String,
}

impl<'a> Survey<'a> {
    /// The parser gives up an item whose brackets do not match, so those of the item at the cursor are mended.
    pub(super) fn of_file(
        root: FileId,
        tokens: &Tokens,
        sources: &'a mut Sources,
        loader: &dyn ModuleLoader,
    ) -> Self {
        let mut text = sources.text(root).to_owned();
        let mut braces = String::new();
        for at in (0..tokens.len()).filter(|&at| tokens.partner(at).is_none()) {
            match tokens.token(at) {
                Some(Token::OpenBrace) => braces.push('}'),
                Some(token) if token.is_closer() || token.closer().is_some() => {
                    text.replace_range(tokens.span(at).bytes(), &" ".repeat(tokens.text(at).len()));
                }
                _ => {}
            }
        }
        let end = tokens.len().checked_sub(1).map_or(0, |last| tokens.span(last).end as usize);
        text.insert_str(end, &braces);
        let copy = sources.add(sources.name(root).to_owned(), &text);
        Survey::new(root, Span::new(copy, end..end + braces.len()), sources, loader)
    }

    /// A program that imports only `path`, for a `use` that may be half written.
    pub(super) fn of_import(path: &[&str], sources: &'a mut Sources, loader: &dyn ModuleLoader) -> Self {
        let root = sources.add("an import", &format!("use {} as {IMPORTED};", path.join("::")));
        Survey::new(root, Span::new(root, 0..0), sources, loader)
    }

    fn new(root: FileId, added: Span, sources: &'a mut Sources, loader: &dyn ModuleLoader) -> Self {
        let definitions = front::survey(added.file, sources, loader);
        let mut variables: FxHashMap<u32, Vec<Variable>> = FxHashMap::default();
        for local in definitions.variables().filter(|local| local.span.file == added.file) {
            let known = variables.entry(local.span.start).or_default();
            if known.len() < MOST_INSTANCES && known.iter().all(|variable| variable.ty != local.ty) {
                let declaration = declaration(local, &definitions);
                known.push(Variable { ty: local.ty.clone(), is_slice: local.mode.is_slice(), declaration });
            }
        }
        let mentions = Mentions::of(&definitions, added.file, sources.text(added.file));
        Survey { definitions, mentions, sources, root, added, outlines: FxHashMap::default(), variables }
    }

    fn outline(&mut self, file: FileId) -> &Outline {
        self.outlines.entry(file).or_insert_with(|| Outline::of(file, self.sources.text(file)))
    }

    /// A span of the copy, in the file as it is written.
    fn written(&self, span: Span) -> Span {
        let shift = if span.start >= self.added.end { self.added.end - self.added.start } else { 0 };
        if span.file == self.added.file {
            Span { file: self.root, start: span.start - shift, end: span.end - shift }
        } else {
            span
        }
    }

    /// The item or the field that the checker saw named at `name`.
    fn entry(&mut self, name: Span) -> Option<&Entry> {
        let name = self.written(name);
        let item = self.outline(name.file).around(name)?;
        item.fields.iter().chain([item]).find(|entry| entry.symbol.origin == Some(name))
    }

    /// What `modules::name` would stand for at an offset.
    pub(super) fn find(&self, modules: &[&str], name: &str, offset: u32) -> Option<Origin> {
        self.mentions.find(&self.definitions, modules, name, false, offset)
    }

    /// All that may follow `modules::`.
    pub(super) fn members(&mut self, modules: &[&str]) -> Vec<Symbol> {
        let members = self.definitions.names_under(modules).into_iter();
        members.filter_map(|(name, origin)| Some(Symbol { name, ..self.symbol(origin)? })).collect()
    }

    /// The same at an offset, where the path may also end in a type.
    pub(super) fn members_at(&mut self, path: &[&str], offset: u32) -> Vec<Symbol> {
        let Some((last, modules)) = path.split_last() else { return Vec::new() };
        match self.mentions.find(&self.definitions, modules, last, true, offset) {
            Some(Origin::Item(ty)) => {
                self.members_of(ty, false).into_iter().map(|(symbol, _)| symbol).collect()
            }
            Some(Origin::Module(_)) => self.members(path),
            None => (primitive_members(last).iter())
                .map(|name| {
                    Symbol::new(
                        name,
                        if name == "from_bits" { Kind::Function } else { Kind::Constant },
                        format!("{last}::{name}"),
                    )
                })
                .collect(),
        }
    }

    /// The members of the type that is named at `origin`, each with the name in its definition.
    fn members_of(&mut self, origin: Span, only_methods: bool) -> Vec<(Symbol, Span)> {
        let names = self.definitions.names_of(origin, self.added.file, only_methods);
        names.into_iter().filter_map(|name| Some((self.symbol(Origin::Item(name))?, name))).collect()
    }

    pub(super) fn symbol(&mut self, origin: Origin) -> Option<Symbol> {
        match origin {
            Origin::Module(file) => {
                let path = self.sources.name(file);
                let name = std::path::Path::new(path).file_stem()?.to_string_lossy();
                let symbol = Symbol::new(&name, Kind::Module, format!("use {name};"));
                let documentation = self.outline(file).documentation.clone();
                Some(Symbol { origin: Some(Span::new(file, 0..0)), documentation, ..symbol })
            }
            Origin::Item(name)
                if let Some(binding) =
                    self.mentions.bindings.values().flatten().find(|it| it.name.span == name) =>
            {
                Some(self.bound(binding))
            }
            Origin::Item(name) => {
                let mut symbol = self.entry(name)?.symbol.clone();
                let value = self
                    .definitions
                    .constant(name)
                    .filter(|value| value.ty.scalar_count() <= LONGEST_VALUE as u64);
                if let Some(value) =
                    value.map(|value| value.to_string()).filter(|value| value.len() <= LONGEST_VALUE)
                    && !symbol.declaration.ends_with(&format!("= {value};"))
                {
                    symbol.declaration += &format!(" // {value}");
                }
                Some(symbol)
            }
        }
    }

    pub(super) fn bound(&self, Binding { name, kind, declaration, .. }: &Binding) -> Symbol {
        let (kind, keyword) = match kind {
            BindingKind::Variable => (Kind::Variable, ""),
            BindingKind::Constant => (Kind::Constant, "const "),
            BindingKind::Type => (Kind::Type, ""),
        };
        let shown = match self.variables.get(&name.span.start) {
            Some(known) => {
                known.iter().map(|variable| variable.declaration.as_str()).collect::<Vec<_>>().join("\n")
            }
            None => format!("{keyword}{}", self.sources.snippet(*declaration)),
        };
        let documentation = comments_above(self.sources.text(declaration.file), *declaration);
        Symbol {
            origin: Some(self.written(name.span)),
            documentation,
            ..Symbol::new(&name.text, kind, shown)
        }
    }

    /// The name in the definition of what is written at the token `at`.
    fn definition(&self, tokens: &Tokens, at: usize) -> Option<Span> {
        let member =
            self.mentions.all.iter().find(|it| it.is_field && it.name.span.start == tokens.span(at).start);
        if let Some(origin) =
            member.and_then(|member| member.origin).filter(|_| tokens.before(at) == Some(Token::DoubleColon))
        {
            return Some(origin.span());
        }
        Some(self.find(&tokens.modules_before(at).0, tokens.text(at), tokens.span(at).start)?.span())
    }

    /// The fields of the struct whose literal holds the token `at`.
    pub(super) fn fields_of_literal(&mut self, tokens: &Tokens, at: usize) -> Vec<Symbol> {
        let brace = match tokens.before(at) {
            Some(Token::OpenBrace) => Some(at - 1),
            Some(Token::Comma) => tokens.parent(at - 1),
            _ => None,
        };
        // The brace of a function's body may follow a struct's name too.
        let is_inner = |&brace: &usize| {
            tokens.token(brace) == Some(Token::OpenBrace)
                && (tokens.parent(brace).is_some()
                    || (0..brace).any(|at| tokens.token(at) == Some(Token::Equal)))
        };
        let name =
            brace.filter(is_inner).and_then(|brace| self.definition(tokens, tokens.name_before(brace)?));
        let entry = name.and_then(|name| self.entry(name));
        entry.iter().flat_map(|entry| &entry.fields).map(|field| field.symbol.clone()).collect()
    }

    pub(super) fn parts_after(&mut self, tokens: &Tokens, dot: usize) -> Vec<Symbol> {
        let parts = self.type_before(tokens, dot, 0).map(|ty| self.parts(&ty));
        parts.into_iter().flatten().map(|(symbol, _)| symbol).collect()
    }

    /// The type of a variable, constant or call, with its fields and indices, that ends just before `end`.
    fn type_before(&mut self, tokens: &Tokens, end: usize, depth: usize) -> Option<Type> {
        let at = end.checked_sub(1).filter(|_| depth < Limit::Nesting.maximum())?;
        match tokens.token(at)? {
            Token::Name | Token::Number if tokens.before(at) == Some(Token::Dot) => {
                let whole = self.type_before(tokens, at - 1, depth + 1)?;
                self.parts(&whole)
                    .into_iter()
                    .find(|(part, _)| part.name == tokens.text(at))
                    .map(|(_, ty)| ty)
            }
            Token::Name => {
                let name = self.definition(tokens, at)?;
                // A slice is given as an array, since both have the same parts.
                match self
                    .variables
                    .get(&name.start)
                    .filter(|_| name.file == self.added.file)
                    .and_then(|known| known.first())
                {
                    Some(Variable { ty, is_slice, .. }) => {
                        Some(if *is_slice { Type::array(ty.clone(), 0) } else { ty.clone() })
                    }
                    None => Some(self.definitions.constant(name)?.ty.clone()),
                }
            }
            Token::CloseBracket => {
                let open = tokens.partner(at)?;
                let is_range = tokens.siblings(open + 1).any(|inner| {
                    matches!(tokens.token(inner), Some(Token::DotDot | Token::DotDotEqual | Token::PlusColon))
                });
                match self.type_before(tokens, open, depth + 1)? {
                    Type::Array(element, _) if !is_range => Some((*element).clone()),
                    whole => Some(whole),
                }
            }
            Token::CloseParenthesis => {
                let callee = tokens.name_before(tokens.partner(at)?)?;
                if tokens.before(callee) == Some(Token::Dot) {
                    return self.type_before(tokens, callee + 1, depth + 1);
                }
                self.definitions.result_of(self.definition(tokens, callee)?).cloned()
            }
            _ => None,
        }
    }

    /// What may follow a value of this type and a dot, with the type that it gives.
    fn parts(&mut self, ty: &Type) -> Vec<(Symbol, Type)> {
        let mut parts = self.fields(ty);
        for (method, name) in
            self.definitions.origin_of(ty).map(|origin| self.members_of(origin, true)).unwrap_or_default()
        {
            parts.push((method, self.definitions.result_of(name).cloned().unwrap_or_else(Type::unit)));
        }
        parts
    }

    fn fields(&mut self, ty: &Type) -> Vec<(Symbol, Type)> {
        let field = |name: &str, shown: &str| Symbol::new(name, Kind::Field, format!("{name}: {shown}"));
        match ty {
            Type::Array(..) => vec![(Symbol::new("len", Kind::Function, "fn len() -> u32"), Type::Word(32))],
            Type::Complex => ["re", "im"].map(|name| (field(name, "f32"), Type::F32)).into(),
            Type::Record(record) => {
                let entry = self.definitions.origin_of(ty).and_then(|name| self.entry(name));
                let declared: Vec<Symbol> =
                    entry.iter().flat_map(|entry| &entry.fields).map(|field| field.symbol.clone()).collect();
                let mut declared = declared.into_iter();
                let parts = record.members.iter().map(|member| {
                    let part = field(&member.name, &self.definitions.show(&member.ty));
                    let declaration = part.declaration.clone();
                    (Symbol { declaration, ..declared.next().unwrap_or(part) }, member.ty.clone())
                });
                parts.collect()
            }
            _ => Vec::new(),
        }
    }
}

fn declaration(local: &Local, definitions: &Definitions) -> String {
    let marks = [
        ("secret ", local.secret.is_some()),
        ("protect ", local.protect.is_some()),
        ("mut ", local.is_mutable),
    ];
    let marks: String = marks.into_iter().filter_map(|(mark, is_there)| is_there.then_some(mark)).collect();
    let borrow = if local.mode.is_mutable() { "&mut " } else { "&" };
    let (name, ty) = (&local.name, definitions.show(&local.ty));
    match local.mode {
        Mode::Value => format!("{marks}{name}: {ty}"),
        Mode::Reference { .. } => format!("{marks}{name}: {borrow}{ty}"),
        Mode::Slice { .. } => format!("{marks}{name}: {borrow}[{ty}]"),
    }
}
