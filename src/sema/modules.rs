//! A module and its table of names.

use rustc_hash::FxHashMap;

use super::scope::{Meaning, Namespace};
use crate::diagnostics::{Code, Diagnostic, FileId, Span, closest};
use crate::syntax::ast::Name;

const LIBRARY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/stdlib.rs"));

/// The modules of the standard library: each name, without `std::`, and its text.
pub(crate) fn library() -> &'static [(&'static str, &'static str)] {
    LIBRARY
}

/// The root module is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ModuleId(pub(super) usize);

impl ModuleId {
    pub(super) const ROOT: ModuleId = ModuleId(0);
}

#[derive(Default)]
pub(super) struct Module {
    /// `helpers` or `std::aes`.
    pub(super) name: String,
    pub(super) file: FileId,
    pub(super) names: [FxHashMap<String, Member>; 2],
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) meaning: Meaning,
    pub(super) public: bool,
    pub(super) span: Span,
}

impl Module {
    pub(super) fn is_library(&self) -> bool {
        self.name.starts_with("std::")
    }

    pub(super) fn get(&self, namespace: Namespace, name: &str) -> Option<&Member> {
        self.names[namespace as usize].get(name)
    }

    pub(super) fn names(&self, namespace: Namespace) -> impl Iterator<Item = &str> {
        self.names[namespace as usize].keys().map(String::as_str)
    }

    /// What another module gets for `name`.
    pub(super) fn export(&self, namespace: Namespace, name: &Name) -> Result<Meaning, Diagnostic> {
        let (module, text) = (&self.name, &name.text);
        match self.get(namespace, text) {
            Some(member) if member.public => Ok(member.meaning.clone()),
            Some(member) => {
                let error = Diagnostic::new(Code::PrivateItem, format!("`{text}` is private to `{module}`"))
                    .with_label(name.span, "not exported")
                    .with_label(member.span, "defined here, without `pub`");
                Err(if self.is_library() {
                    error
                } else {
                    error.with_help("write `pub` before its definition")
                })
            }
            None => {
                let exported = self.names.iter().flatten().filter(|(_, member)| member.public);
                let error =
                    Diagnostic::new(Code::UnknownName, format!("`{module}` has no {namespace} `{text}`"))
                        .with_label(name.span, "not found");
                Err(suggest(error, name, exported.map(|(name, _)| name.as_str())))
            }
        }
    }
}

/// Offers the candidate that `name` is a misspelling of, if there is one.
pub(super) fn suggest<'a>(
    error: Diagnostic,
    name: &Name,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    match closest(&name.text, known) {
        Some(meant) => error.with_fix(format!("did you mean `{meant}`?"), name.span, meant),
        None => error,
    }
}

pub(super) fn defined_twice(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::new(Code::DuplicateName, format!("`{}` is defined twice", name.text))
        .with_label(name.span, "defined again here")
        .with_label(first, "first defined here")
}
