//! What the checker learnt of a program, sound or not, for an editor to ask.

use super::definitions::{Definitions, Syntax};
use super::members::built_in_names;
use super::modules::{Module, ModuleId};
use super::scope::{Meaning, Namespace};
use super::tree::Local;
use super::types::{PRIMITIVE_NAMES, primitive};
use crate::data::Type;
use crate::diagnostics::{FileId, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Module(FileId),
    /// The name in the definition of an item, a field or a variable.
    Item(Span),
}

impl Origin {
    pub(crate) fn span(self) -> Span {
        match self {
            Origin::Module(file) => Span::new(file, 0..0),
            Origin::Item(name) => name,
        }
    }
}

/// The built-in functions and constants.
pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
    super::builtins::names()
}

/// What may follow a primitive type and `::`.
pub(crate) fn primitive_members(name: &str) -> Vec<String> {
    primitive(name).map_or(Vec::new(), |ty| built_in_names(&ty).into_iter().map(str::to_owned).collect())
}

/// The primitive types that are in common use.
pub(crate) fn primitive_names() -> impl Iterator<Item = &'static str> {
    PRIMITIVE_NAMES.into_iter()
}

impl Definitions {
    fn module_at(&self, from: ModuleId, path: &[&str]) -> Option<&Module> {
        path.iter().try_fold(&self.modules[from.0], |module, name| {
            match module.get(Namespace::Type, name)?.meaning {
                Meaning::Module(inner) => Some(&self.modules[inner.0]),
                _ => None,
            }
        })
    }

    /// What `path::name` means in a module.
    pub(super) fn member(
        &self,
        from: ModuleId,
        path: &[&str],
        namespace: Namespace,
        name: &str,
    ) -> Option<Origin> {
        let member = self
            .module_at(from, path)?
            .get(namespace, name)
            .filter(|member| member.public || path.is_empty())?;
        Some(self.origin(&member.meaning).unwrap_or(Origin::Item(member.span)))
    }

    pub(super) fn origin(&self, meaning: &Meaning) -> Option<Origin> {
        match meaning {
            Meaning::Module(inner) => Some(Origin::Module(self.modules[inner.0].file)),
            Meaning::Definition(definition) => Some(Origin::Item(definition.syntax.name().span)),
            _ => None,
        }
    }

    /// The variants and the members that `from` may use of the type that is named at `origin`; or only its methods.
    pub(crate) fn names_of(&self, origin: Span, from: FileId, only_methods: bool) -> Vec<Span> {
        let is_method =
            |syntax: &Syntax| matches!(syntax, Syntax::Function(function) if function.is_method());
        let origin = self.aliased_origin(origin).unwrap_or(origin);
        let members = self
            .members_of(origin)
            .filter(|it| (it.public || origin.file == from) && (!only_methods || is_method(&it.syntax)));
        let variants = self.variants(origin).filter(|_| !only_methods);
        variants.chain(members.map(|member| member.syntax.name())).map(|name| name.span).collect()
    }

    /// What the root module may write after `path::`; for no path, all its own names.
    pub(crate) fn names_under(&self, path: &[&str]) -> Vec<(String, Origin)> {
        let names = Namespace::BOTH.into_iter().flat_map(|namespace| {
            let names = self
                .module_at(ModuleId::ROOT, path)
                .into_iter()
                .flat_map(move |module| module.names(namespace));
            names.filter_map(move |name| {
                Some((name.to_owned(), self.member(ModuleId::ROOT, path, namespace, name)?))
            })
        });
        names.collect()
    }

    /// Every variable and parameter; one of a generic function comes once for each instance.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &Local> {
        self.instances.iter().flat_map(|instance| &instance.locals).filter(|local| !local.name.is_empty())
    }

    /// What the function that is named at `name` returns; for a generic one, in its first instance.
    pub(crate) fn result_of(&self, name: Span) -> Option<&Type> {
        self.instances
            .iter()
            .find(|instance| instance.span == name)
            .map(|instance| &instance.signature.result)
    }

    /// The name in the definition of a struct or an enum.
    pub(crate) fn origin_of(&self, ty: &Type) -> Option<Span> {
        let name = match ty {
            Type::Record(record) => record.name.as_ref()?,
            Type::Enum(enumeration) => &enumeration.name,
            _ => return None,
        };
        Some(self.structs.get(name)?.0)
    }
}
