//! What the checker learnt of a program, sound or not, for an editor to ask.

use super::definitions::Definitions;
use super::modules::{Module, ModuleId};
use super::scope::{Meaning, Namespace};
use super::tree::Local;
use super::types::PRIMITIVE_NAMES;
use crate::data::{Record, Type};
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
        Some(match &member.meaning {
            Meaning::Module(inner) => Origin::Module(self.modules[inner.0].file),
            Meaning::Definition(definition) => Origin::Item(definition.syntax.name().span),
            _ => Origin::Item(member.span),
        })
    }

    /// What the path of a `use` means.
    pub(super) fn imported(&self, path: &[&str]) -> Option<Origin> {
        let (module, rest) = path.split_at_checked(if path[0] == "std" { 2 } else { 1 })?;
        let id = self.modules.iter().rposition(|known| known.name == module.join("::"))?;
        let Some((name, inner)) = rest.split_last() else {
            return Some(Origin::Module(self.modules[id].file));
        };
        Namespace::BOTH.into_iter().find_map(|namespace| self.member(ModuleId(id), inner, namespace, name))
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

    /// The name in a struct's definition.
    pub(crate) fn origin_of(&self, record: &Record) -> Option<Span> {
        Some(self.structs.get(record.name.as_ref()?)?.0)
    }
}
