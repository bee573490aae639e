//! What each name in a file stands for. The checker visits a generic function only where it is used, and stops at a
//! mistake; this visits all that parses, with the checker's tables of modules and its types for fields.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definitions::{Definitions, Syntax};
use super::modules::ModuleId;
use super::patterns::bound_names;
use super::scope::Namespace;
use super::survey::Origin;
use crate::data::{Record, Type};
use crate::diagnostics::{FileId, Span};
use crate::syntax::ast::{
    self, ExprKind, GenericParameter, ItemKind, LoopHead, Name, Statement, TypeKind, UseTree,
};
use crate::syntax::{Node, parse_file};

/// A name that an item introduces for its own use.
pub(crate) struct Binding {
    pub(crate) name: Name,
    pub(crate) kind: BindingKind,
    pub(crate) declaration: Span,
    pub(crate) visible: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BindingKind {
    Variable,
    Constant,
    Type,
}

/// A definition or a use. In `S { a }`, two have one span.
pub(crate) struct Mention {
    pub(crate) name: Name,
    /// `None` for what is built in or unknown, and for a field or a member of what is not one known type.
    pub(crate) origin: Option<Origin>,
    /// Whether it is found through a type: a field, a variant, or what stands in an `impl` block.
    pub(crate) is_field: bool,
}

pub(crate) struct Mentions {
    pub(crate) all: Vec<Mention>,
    /// By their names. Of those that are visible in one place, the last hides the others.
    pub(crate) bindings: FxHashMap<String, Vec<Binding>>,
    /// Whether all of the file parses, so that none is missing.
    pub(crate) is_complete: bool,
}

impl Mentions {
    /// Those of the root file.
    pub(crate) fn of(definitions: &Definitions, file: FileId, text: &str) -> Mentions {
        let mut errors = Vec::new();
        let items = parse_file(file, text, &mut errors).items;
        let is_complete = !errors.iter().any(|error| error.is_error());
        let mut mentions = Mentions { all: Vec::new(), bindings: FxHashMap::default(), is_complete };
        let nodes = || items.iter().flat_map(|item| Node::Item(item).descendants());
        nodes().for_each(|node| mentions.add_bindings(node));
        mentions.bindings.values_mut().for_each(|same| same.sort_by_key(|binding| binding.visible.start));
        nodes().for_each(|node| mentions.add_uses(node, definitions));
        mentions
    }

    pub(crate) fn binding(&self, name: &str, is_type: bool, offset: u32) -> Option<&Binding> {
        let is_meant =
            |binding: &&Binding| binding.is_visible(offset) && (binding.kind == BindingKind::Type) == is_type;
        self.bindings.get(name)?.iter().rfind(is_meant)
    }

    /// What `modules::name` stands for at an offset. Of a type and a value with one name, `is_type` chooses.
    pub(crate) fn find(
        &self,
        definitions: &Definitions,
        modules: &[&str],
        name: &str,
        is_type: bool,
        offset: u32,
    ) -> Option<Origin> {
        [is_type, !is_type].into_iter().find_map(|is_type| {
            let bound = self.binding(name, is_type, offset).filter(|_| modules.is_empty());
            let namespace = if is_type { Namespace::Type } else { Namespace::Value };
            let defined = || definitions.member(ModuleId::ROOT, modules, namespace, name);
            bound.map(|binding| Origin::Item(binding.name.span)).or_else(defined)
        })
    }

    fn add(&mut self, name: &Name, origin: Option<Origin>, is_field: bool) {
        self.all.push(Mention { name: name.clone(), origin, is_field });
    }

    fn bind<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n Name>,
        kind: BindingKind,
        declaration: Span,
        visible: Span,
    ) {
        for name in names {
            self.add(name, Some(Origin::Item(name.span)), false);
            let binding = Binding { name: name.clone(), kind, declaration, visible };
            self.bindings.entry(name.text.clone()).or_default().push(binding);
        }
    }

    fn bind_generics(&mut self, parameters: &[GenericParameter], visible: Span) {
        for GenericParameter { name, constant_type } in parameters {
            match constant_type {
                Some(ty) => self.bind([name], BindingKind::Constant, name.span.to(ty.span), visible),
                None => self.bind([name], BindingKind::Type, name.span, visible),
            }
        }
    }

    fn bind_parameters(&mut self, parameters: &[ast::Parameter], visible: Span) {
        for ast::Parameter { pattern, ty, .. } in parameters {
            self.bind(bound_names(pattern), BindingKind::Variable, pattern.span.to(ty.span), visible);
        }
    }

    fn add_bindings(&mut self, node: Node) {
        use BindingKind::{Constant, Type, Variable};
        match node {
            Node::Item(item) => match &item.kind {
                ItemKind::Function(function) => {
                    self.bind_generics(&function.generics, item.span);
                    self.bind_parameters(&function.parameters, function.body.span);
                }
                ItemKind::Test(test) => self.bind_parameters(&test.parameters, test.body.span),
                ItemKind::Struct(declared) => self.bind_generics(&declared.generics, item.span),
                ItemKind::Alias(alias) => self.bind_generics(&alias.generics, item.span),
                ItemKind::Impl(block) => {
                    self.bind_generics(&block.owner.generics, item.span);
                    let name = block.owner.name.clone();
                    let own = Binding { declaration: name.span, name, kind: Type, visible: item.span };
                    self.bindings.entry(own.name.text.clone()).or_default().push(own);
                }
                _ => {}
            },
            Node::Block(block) => block.statements.iter().for_each(|statement| match statement {
                Statement::Let(it) => {
                    let declaration =
                        it.ty.as_ref().map_or(it.pattern.span, |ty| it.pattern.span.to(ty.span));
                    self.bind(
                        bound_names(&it.pattern),
                        Variable,
                        declaration,
                        Span { start: it.value.span.end + 1, ..block.span },
                    );
                }
                Statement::Constant(it) => {
                    self.bind([&it.name], Constant, it.name.span.to(it.ty.span), block.span)
                }
                Statement::Alias(alias) => {
                    self.bind([&alias.name], Type, alias.name.span, block.span);
                    self.bind_generics(&alias.generics, alias.name.span.to(alias.definition.span()));
                }
                _ => {}
            }),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Comprehension { pattern, element, .. } => {
                    self.bind(bound_names(pattern), Variable, pattern.span, element.span.to(expr.span))
                }
                ExprKind::Loop(it) if let LoopHead::For { pattern, .. } = &it.head => {
                    self.bind(bound_names(pattern), Variable, pattern.span, it.body.span)
                }
                _ => {}
            },
            Node::Type(_) | Node::Generic(_) => {}
        }
    }

    fn add_uses(&mut self, node: Node, definitions: &Definitions) {
        match node {
            Node::Item(item) => {
                let is_member = self.binding("Self", true, item.span.start).is_some();
                item.name()
                    .into_iter()
                    .for_each(|name| self.add(name, Some(Origin::Item(name.span)), is_member));
                let parts: Vec<&Name> = match &item.kind {
                    ItemKind::Use(tree) => return self.add_import(tree, definitions),
                    ItemKind::Struct(it) => it.fields.iter().map(|field| &field.name).collect(),
                    ItemKind::Enum(it) => it.variants.iter().map(|(name, _)| name).collect(),
                    _ => return,
                };
                parts.into_iter().for_each(|part| self.add(part, Some(Origin::Item(part.span)), true));
            }
            Node::Type(ast::Type { kind: TypeKind::Named(path), .. }) => {
                self.add_path(path, true, definitions)
            }
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Path(path) | ExprKind::Call { callee: path, .. } => {
                    self.add_path(path, false, definitions)
                }
                ExprKind::Struct { path, fields, .. } => {
                    self.add_path(path, true, definitions);
                    fields.iter().for_each(|(field, _)| self.add(field, definitions.field(field), true));
                }
                ExprKind::Method { method, .. } => {
                    self.add(method.last(), definitions.used_member(method.last()), true)
                }
                ExprKind::Field(_, field) => self.add(field, definitions.field(field), true),
                _ => {}
            },
            _ => {}
        }
    }

    fn add_path(&mut self, path: &ast::Path, is_type: bool, definitions: &Definitions) {
        let texts: Vec<&str> = path.segments.iter().map(|name| name.text.as_str()).collect();
        let mut is_member = path.owner.is_some();
        // The `Self` that `&self` implies is not in the text.
        for (at, name) in path.segments.iter().enumerate().filter(|(_, name)| !name.span.bytes().is_empty()) {
            let origin = match is_member {
                true => definitions.used_member(name),
                false => self.find(
                    definitions,
                    &texts[..at],
                    &name.text,
                    is_type || at + 1 < texts.len(),
                    name.span.start,
                ),
            };
            self.add(name, origin, is_member);
            is_member = !matches!(origin, Some(Origin::Module(_)));
        }
    }

    fn add_import(&mut self, tree: &UseTree, definitions: &Definitions) {
        let (UseTree::Single { path, .. } | UseTree::Group { path, .. }) = tree;
        let origin = |name: &Name| definitions.imports.get(&name.span).copied();
        path.iter().for_each(|name| self.add(name, origin(name), false));
        match tree {
            UseTree::Group { members, .. } => {
                members.iter().for_each(|member| self.add_import(member, definitions))
            }
            UseTree::Single { alias, .. } => {
                alias.iter().for_each(|alias| self.add(alias, path.last().and_then(origin), false))
            }
        }
    }
}

impl Mention {
    pub(crate) fn is_definition(&self) -> bool {
        self.origin == Some(Origin::Item(self.name.span))
    }
}

impl Binding {
    pub(crate) fn is_visible(&self, offset: u32) -> bool {
        (self.visible.start..=self.visible.end).contains(&offset)
    }
}

impl Definitions {
    /// The definition of a field that is used at `name`, if every instance of the code means the same.
    fn field(&self, name: &Name) -> Option<Origin> {
        let (first, others) = self.used_fields.get(&name.span)?.split_first()?;
        let origin = |record: &Arc<Record>| self.origin_of(&Type::Record(record.clone()));
        let owner = origin(first).filter(|&owner| others.iter().all(|other| origin(other) == Some(owner)))?;
        let mut fields = self.items.iter().flat_map(|item| match &item.syntax {
            Syntax::Struct(declared) if declared.name.span == owner => &declared.fields[..],
            _ => &[],
        });
        fields.find(|field| field.name.text == name.text).map(|field| Origin::Item(field.name.span))
    }

    /// The same for a member or a variant.
    fn used_member(&self, name: &Name) -> Option<Origin> {
        let (first, others) = self.used_members.get(&name.span)?.split_first()?;
        others.iter().all(|other| other == first).then_some(Origin::Item(*first))
    }
}
