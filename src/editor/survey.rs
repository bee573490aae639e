//! The checker's view of a file that is being edited, as symbols.

use rustc_hash::FxHashMap;

use super::bindings::Binding;
use super::outline::{Entry, LONGEST_VALUE, comments_above};
use super::tokens::Tokens;
use super::{Kind, Outline, Symbol};
use crate::data::{Mode, Type};
use crate::diagnostics::{FileId, Sources, Span};
use crate::front::{self, ModuleLoader};
use crate::sema::tree::Local;
use crate::sema::{Definitions, Named, Origin};
use crate::syntax::Token;

/// What [`Survey::of_import`] calls the thing that it imports.
pub(super) const IMPORTED: &str = "imported";

/// A variable of a generic function shows its type in this many instances.
const MOST_INSTANCES: usize = 4;

pub(super) struct Survey<'a> {
    pub(super) definitions: Definitions,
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
        Survey { definitions, sources, root, added, outlines: FxHashMap::default(), variables }
    }

    fn outline(&mut self, file: FileId) -> &Outline {
        self.outlines.entry(file).or_insert_with(|| Outline::of(file, self.sources.text(file)))
    }

    /// The item that the checker saw named at `name`.
    pub(super) fn entry(&mut self, mut name: Span) -> Option<&Entry> {
        if name.file == self.added.file {
            let shift = if name.start >= self.added.end { self.added.end - self.added.start } else { 0 };
            name = Span { file: self.root, start: name.start - shift, end: name.end - shift };
        }
        self.outline(name.file).around(name).filter(|entry| entry.symbol.origin == Some(name))
    }

    /// What `modules::name` stands for. Of a type and a value with one name, `is_type` chooses.
    pub(super) fn find(&self, modules: &[&str], name: &str, is_type: bool) -> Option<Origin> {
        let named = self.definitions.names_under(modules).into_iter().filter(|named| named.name == name);
        named.max_by_key(|named| named.is_type == is_type).map(|named| named.origin)
    }

    /// All that may follow `modules::`.
    pub(super) fn members(&mut self, modules: &[&str]) -> Vec<Symbol> {
        let owned = |named: Named| (named.name.to_owned(), named.origin);
        let members: Vec<_> = self.definitions.names_under(modules).into_iter().map(owned).collect();
        members
            .into_iter()
            .filter_map(|(name, origin)| Some(Symbol { name, ..self.symbol(origin)? }))
            .collect()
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

    pub(super) fn bound(&self, binding: &Binding, tokens: &Tokens) -> Symbol {
        let (name, written) = (tokens.span(binding.name), tokens.extent(binding.declaration.clone()));
        let declaration = match self.variables.get(&name.start) {
            Some(known) => {
                known.iter().map(|variable| variable.declaration.as_str()).collect::<Vec<_>>().join("\n")
            }
            None => self.sources.snippet(written).to_owned(),
        };
        let documentation = comments_above(self.sources.text(self.root), written);
        Symbol {
            origin: Some(name),
            documentation,
            ..Symbol::new(tokens.text(binding.name), binding.kind, declaration)
        }
    }

    /// A slice is given as an array, since both have the same parts.
    pub(super) fn type_of_variable(&self, name: Span) -> Option<Type> {
        let Variable { ty, is_slice, .. } = self.variables.get(&name.start)?.first()?;
        Some(if *is_slice { Type::array(ty.clone(), 0) } else { ty.clone() })
    }

    /// What may follow a value of this type and a dot, with the type that it gives.
    pub(super) fn parts(&mut self, ty: &Type) -> Vec<(Symbol, Type)> {
        let field = |name: &str, shown: &str| Symbol::new(name, Kind::Field, format!("{name}: {shown}"));
        match ty {
            Type::Array(..) => vec![(Symbol::new("len", Kind::Function, "fn len() -> u32"), Type::Word(32))],
            Type::Complex => ["re", "im"].map(|name| (field(name, "f32"), Type::F32)).into(),
            Type::Record(record) => {
                let entry = self.definitions.origin_of(record).and_then(|name| self.entry(name));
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
