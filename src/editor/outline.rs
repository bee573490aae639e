//! The items of a file, those with syntax errors included.

use super::symbol::{Kind, Symbol};
use crate::diagnostics::{FileId, Span};
use crate::syntax::ast::{Item, ItemKind, Name};
use crate::syntax::parse_file;

/// A constant's value is shown only up to this many bytes of text.
pub(super) const LONGEST_VALUE: usize = 120;

pub(crate) struct Outline {
    /// In the order of the text.
    pub(crate) entries: Vec<Entry>,
    pub(super) documentation: String,
    /// Where each item starts, imports included.
    pub(super) starts: Vec<u32>,
}

pub(crate) struct Entry {
    pub(crate) symbol: Symbol,
    pub(crate) extent: Span,
    /// Of a struct; or the variants of an enum, or the members of an `impl` block.
    pub(crate) fields: Vec<Entry>,
}

impl Outline {
    pub(crate) fn of(file: FileId, text: &str) -> Outline {
        let parsed = parse_file(file, text, &mut Vec::new());
        Outline {
            entries: parsed.items.iter().filter_map(|item| entry(item, text)).collect(),
            documentation: parsed.documentation,
            starts: parsed.items.iter().map(|item| item.span.start).collect(),
        }
    }

    /// The item that holds this name.
    pub(super) fn around(&self, name: Span) -> Option<&Entry> {
        self.entries[..self.entries.partition_point(|entry| entry.extent.start <= name.start)].last()
    }
}

impl Entry {
    fn new(name: &Name, kind: Kind, extent: Span, declaration: &str, documentation: String) -> Entry {
        let symbol = Symbol::new(&name.text, kind, declaration.trim_end());
        Entry {
            symbol: Symbol { origin: Some(name.span), documentation, ..symbol },
            extent,
            fields: Vec::new(),
        }
    }
}

fn entry(item: &Item, text: &str) -> Option<Entry> {
    let whole = &text[item.span.bytes()];
    let up_to = |end: u32| &text[item.span.start as usize..end as usize];
    let (name, kind, declaration) = match &item.kind {
        ItemKind::Function(function) if function.is_method() => {
            (&function.name, Kind::Method, up_to(function.body.span.start))
        }
        ItemKind::Impl(block) => {
            let head = up_to(block.owner.name.span.end);
            (&Name { text: head.to_owned(), span: block.owner.name.span }, Kind::Impl, head)
        }
        ItemKind::Enum(declared) => (&declared.name, Kind::Enum, whole),
        ItemKind::Function(function) => (&function.name, Kind::Function, up_to(function.body.span.start)),
        ItemKind::Test(test) => (&test.name, Kind::Test, up_to(test.body.span.start)),
        ItemKind::Constant(constant) if constant.value.span.bytes().len() > LONGEST_VALUE => {
            (&constant.name, Kind::Constant, up_to(constant.ty.span.end))
        }
        ItemKind::Constant(constant) => (&constant.name, Kind::Constant, whole),
        ItemKind::Struct(declared) => (&declared.name, Kind::Struct, whole),
        ItemKind::Alias(alias) => (&alias.name, Kind::Type, whole),
        ItemKind::Broken(names) => {
            let name = names.first()?;
            let kind = match up_to(name.span.start).split_whitespace().next_back()? {
                "fn" => Kind::Function,
                "const" => Kind::Constant,
                "struct" => Kind::Struct,
                "enum" => Kind::Enum,
                "type" => Kind::Type,
                _ => return None,
            };
            let rest = text[name.span.end as usize..item.span.end as usize].split(['{', '\n']).next()?;
            (name, kind, up_to(name.span.end + rest.len() as u32))
        }
        ItemKind::Target(_) | ItemKind::Use(_) => return None,
    };
    let mut entry = Entry::new(name, kind, item.span, declaration, item.documentation.clone());
    let part = |name: &Name, kind, extent: Span| {
        Entry::new(name, kind, extent, &text[extent.bytes()], comments_above(text, extent))
    };
    entry.fields = match &item.kind {
        ItemKind::Struct(declared) => declared
            .fields
            .iter()
            .map(|field| part(&field.name, Kind::Field, field.name.span.to(field.ty.span)))
            .collect(),
        ItemKind::Enum(declared) => (declared.variants.iter())
            .map(|(name, number)| {
                part(
                    name,
                    Kind::Variant,
                    number.as_ref().map_or(name.span, |number| name.span.to(number.span)),
                )
            })
            .collect(),
        _ => item.members().iter().filter_map(|member| self::entry(member, text)).collect(),
    };
    Some(entry)
}

/// The `///` lines over something that starts its line.
pub(super) fn comments_above(text: &str, span: Span) -> String {
    let mut lines = text[..span.start as usize].rsplit('\n').map(str::trim);
    let is_keyword = |word| ["pub", "let", "const", "type", "secret", "protect"].contains(&word);
    if !lines.next().is_some_and(|start| start.split_whitespace().all(is_keyword)) {
        return String::new();
    }
    let mut comments: Vec<&str> =
        lines.map_while(|line| line.strip_prefix("///")).map(str::trim_start).collect();
    comments.reverse();
    comments.join("\n")
}
