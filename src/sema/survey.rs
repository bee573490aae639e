//! What the checker learnt of a program, sound or not, for an editor to ask.

use super::definitions::Definitions;
use super::modules::ModuleId;
use super::scope::{Meaning, Namespace};
use super::tree::Local;
use super::types::PRIMITIVE_NAMES;
use crate::data::{Record, Type};
use crate::diagnostics::{FileId, Span};

/// A name that a module defines or imports.
pub(crate) struct Named<'a> {
    pub(crate) name: &'a str,
    /// Whether it stands among the types and modules.
    pub(crate) is_type: bool,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Module(FileId),
    /// The name in an item's definition.
    Item(Span),
}

/// The built-in functions and constants.
pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
    super::builtins::names()
}

/// The primitive types that are in common use.
pub(crate) fn primitive_names() -> impl Iterator<Item = &'static str> {
    PRIMITIVE_NAMES.into_iter()
}

impl Definitions {
    /// What the root module may write after `path::`; for no path, all its own names.
    pub(crate) fn names_under(&self, path: &[&str]) -> Vec<Named<'_>> {
        let module = path.iter().try_fold(&self.modules[ModuleId::ROOT.0], |module, name| {
            match module.get(Namespace::Type, name)?.meaning {
                Meaning::Module(inner) => Some(&self.modules[inner.0]),
                _ => None,
            }
        });
        let Some(module) = module else { return Vec::new() };
        let named = |(namespace, name)| {
            let member = module.get(namespace, name).filter(|member| member.public || path.is_empty())?;
            let origin = match &member.meaning {
                Meaning::Module(inner) => Origin::Module(self.modules[inner.0].file),
                Meaning::Definition(definition) => Origin::Item(definition.syntax.name().span),
                _ => Origin::Item(member.span),
            };
            Some(Named { name, is_type: namespace == Namespace::Type, origin })
        };
        let names =
            Namespace::BOTH.map(|namespace| module.names(namespace).map(move |name| (namespace, name)));
        names.into_iter().flatten().filter_map(named).collect()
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

    /// The name in a struct's definition.
    pub(crate) fn origin_of(&self, record: &Record) -> Option<Span> {
        Some(self.structs.get(record.name.as_ref()?)?.0)
    }
}
