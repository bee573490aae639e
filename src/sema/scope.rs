//! What names mean, and the state that belongs to one definition.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::builtins;
use super::constants::Event;
use super::definitions::{Definition, Outcomes, Syntax};
use super::generics::Generic;
use super::loops::OpenLoop;
use super::modules::{ModuleId, defined_twice, library, suggest};
use super::overlap::Footprint;
use super::tree::{Local, LocalId};
use super::types::{PRIMITIVE_NAMES, primitive};
use super::{Checked, Checker, Reported, all};
use crate::data::{Mode, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{GenericParameter, Name, Path};

/// A suggestion compares a name with all the others, which is too slow to do for thousands of errors.
const MOST_SUGGESTIONS: usize = 100;

/// As in Rust, a type or a module does not clash with a value of the same name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Namespace {
    Type,
    Value,
}

impl Namespace {
    pub(super) const BOTH: [Namespace; 2] = [Namespace::Type, Namespace::Value];
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Namespace::Type { "type" } else { "function or constant" })
    }
}

#[derive(Clone)]
pub(super) enum Meaning {
    Module(ModuleId),
    Definition(Definition),
    Local(LocalId),
    Type(Type),
    /// `Self`, with the arguments of its `impl` block. Its type is found when it is used.
    Own(Definition, Vec<Generic>),
    /// The `u` of `u<N>`.
    Words,
    Constant(Arc<Value>),
    Builtin(&'static builtins::Row),
    /// Its definition has been reported.
    Broken,
}

impl Meaning {
    fn noun(&self) -> &'static str {
        match self {
            Meaning::Module(_) => "a module",
            Meaning::Local(_) => "a variable",
            Meaning::Constant(_) | Meaning::Definition(Definition { syntax: Syntax::Constant(_), .. }) => {
                "a constant"
            }
            Meaning::Builtin(_) | Meaning::Definition(Definition { syntax: Syntax::Function(_), .. }) => {
                "a function"
            }
            Meaning::Type(_)
            | Meaning::Own(..)
            | Meaning::Words
            | Meaning::Definition(_)
            | Meaning::Broken => "a type",
        }
    }
}

#[derive(Default)]
pub(super) struct Scope {
    names: [FxHashMap<String, Meaning>; 2],
    /// Of the definitions that stand in this scope.
    pub(super) outcomes: Outcomes,
}

impl Scope {
    pub(super) fn of_generics(parameters: &[&GenericParameter], generics: &[Generic]) -> Scope {
        let mut scope = Scope::default();
        for (GenericParameter { name, .. }, generic) in parameters.iter().zip(generics) {
            match generic {
                Generic::Type(ty) => scope.insert(Namespace::Type, name, Meaning::Type(ty.clone())),
                Generic::Constant(value) => {
                    scope.insert(Namespace::Value, name, Meaning::Constant(value.clone()))
                }
            }
        }
        scope
    }

    pub(super) fn insert(&mut self, namespace: Namespace, name: &Name, meaning: Meaning) {
        self.names[namespace as usize].insert(name.text.clone(), meaning);
    }
}

#[derive(Default)]
pub(super) struct Frame {
    pub(super) module: ModuleId,
    pub(super) scopes: Vec<Scope>,
    pub(super) locals: Vec<Local>,
    pub(super) loops: Vec<OpenLoop>,
    /// What the loops that are open run over.
    pub(super) frozen: Vec<Footprint>,
    pub(super) events: Vec<Event>,
    /// What `return` takes; `None` outside a function.
    pub(super) result: Option<Checked<Type>>,
    /// Whether control cannot reach the code that is being checked.
    pub(super) diverges: bool,
    /// Whether this is a value from outside the program, whose structs need no definition.
    pub(super) is_outside: bool,
    pub(super) is_property: bool,
}

impl Frame {
    pub(super) fn new(module: ModuleId, scope: Scope) -> Frame {
        Frame { module, scopes: vec![scope], ..Frame::default() }
    }
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.scopes.push(scope);
        let outcome = work(self);
        self.frame.scopes.pop();
        outcome
    }

    pub(super) fn declare(&mut self, namespace: Namespace, name: &Name, meaning: Meaning) {
        if let Some(scope) = self.frame.scopes.last_mut() {
            scope.insert(namespace, name, meaning);
        }
    }

    /// A variable that has no name yet.
    pub(super) fn add_local(&mut self, ty: Type, span: Span) -> LocalId {
        let (name, writes, secret, protect, is_mutable) = Default::default();
        self.frame.locals.push(Local {
            name,
            span,
            ty,
            mode: Mode::Value,
            secret,
            protect,
            is_mutable,
            writes,
        });
        LocalId(self.frame.locals.len() - 1)
    }

    /// Reports each name that repeats an earlier one.
    pub(super) fn distinct<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) -> Checked<()> {
        let mut seen = FxHashMap::default();
        let repeats = names.into_iter().filter_map(|name| Some((name, seen.insert(&name.text, name.span)?)));
        all(repeats.map(|(name, first)| self.fail::<()>(defined_twice(name, first)))).map(drop)
    }

    pub(super) fn lookup(&self, namespace: Namespace, name: &str) -> Option<Meaning> {
        let in_scopes =
            self.frame.scopes.iter().rev().find_map(|scope| scope.names[namespace as usize].get(name));
        let in_module =
            || Some(&self.definitions.modules.get(self.frame.module.0)?.get(namespace, name)?.meaning);
        in_scopes.or_else(in_module).cloned().or_else(|| match namespace {
            Namespace::Type if name == "u" => Some(Meaning::Words),
            Namespace::Type => primitive(name).map(Meaning::Type),
            Namespace::Value => builtins::named(name),
        })
    }

    /// What a path names. `wanted` is the noun for it in an error.
    pub(super) fn resolve_path(
        &mut self,
        path: &Path,
        namespace: Namespace,
        wanted: &str,
    ) -> Checked<Meaning> {
        let namespace_at =
            |position: usize| if position + 1 == path.segments.len() { namespace } else { Namespace::Type };
        let first = &path.segments[0];
        if let Some(owner) = &path.owner {
            let ty = self.value_type(owner)?;
            return self.associated(&ty, namespace, first);
        }
        let mut meaning = match self.lookup(namespace_at(0), &first.text) {
            Some(meaning) => meaning,
            None if path.segments.len() > 1 => return self.fail(self.unknown_module(path)),
            None => return self.fail(self.unknown_name(first, namespace, wanted)),
        };
        for (position, name) in path.segments.iter().enumerate().skip(1) {
            meaning = match meaning {
                Meaning::Module(module) => {
                    let found = self.definitions.modules[module.0].export(namespace_at(position), name);
                    found.map_err(|error| self.report(error))?
                }
                Meaning::Broken => break,
                owner => self.under(owner, &path.segments[position - 1], namespace_at(position), name)?,
            };
        }
        match meaning {
            Meaning::Broken => Err(Reported),
            Meaning::Own(alias, generics) => {
                self.defined_type(&alias, generics, path.span()).map(Meaning::Type)
            }
            meaning => Ok(meaning),
        }
    }

    fn unknown_module(&self, path: &Path) -> Diagnostic {
        let name = &path.segments[0];
        if name.text.starts_with(char::is_uppercase) {
            return self.unknown_name(name, Namespace::Type, "type");
        }
        let error = Diagnostic::new(Code::UnknownName, format!("cannot find the module `{}`", name.text))
            .with_label(name.span, "not imported");
        if name.text == "std" {
            let module = &path.segments[1].text;
            return error.with_help(format!("add `use std::{module};`, and start the path with `{module}`"));
        }
        let prefix = if library().iter().any(|(known, _)| *known == name.text) { "std::" } else { "" };
        suggest(
            error.with_help(format!("add `use {prefix}{};`", name.text)),
            name,
            self.visible(Namespace::Type),
        )
    }

    fn unknown_name(&self, name: &Name, namespace: Namespace, wanted: &str) -> Diagnostic {
        let other = Namespace::BOTH.into_iter().find_map(|other| self.lookup(other, &name.text));
        if let Some(other) = other.filter(|other| !matches!(other, Meaning::Words)) {
            return wrong_kind(name, &other, &format!("a {wanted}"));
        }
        let error = Diagnostic::new(Code::UnknownName, format!("cannot find the {wanted} `{}`", name.text))
            .with_label(name.span, "not defined here");
        if self.diagnostics.len() > MOST_SUGGESTIONS {
            return error;
        }
        let is_sized =
            |letter: char| name.text.strip_prefix(letter).is_some_and(|width| width.parse::<u64>().is_ok());
        match (namespace, name.text.as_str()) {
            (_, "Self") => error.with_note("`Self` and `self` stand only in an `impl` block"),
            (_, "self") => error.with_note("a method takes `self`, `&self` or `&mut self` first"),
            (Namespace::Type, "usize") => error.with_fix("lengths and indices are `u32`", name.span, "u32"),
            (Namespace::Type, _) if is_sized('u') => error.with_note("a word has from 1 to 1024 bits"),
            (Namespace::Type, _) if is_sized('i') => {
                error.with_note("the signed integers are i8, i16, i32 and i64")
            }
            (Namespace::Type, _) => suggest(error, name, self.visible(namespace).chain(PRIMITIVE_NAMES)),
            (Namespace::Value, "j") => error.with_help("the imaginary unit is written `1j`"),
            (Namespace::Value, _) => suggest(
                error,
                name,
                self.visible(namespace).chain(builtins::names().map(|name| name as &str)),
            ),
        }
    }

    fn visible(&self, namespace: Namespace) -> impl Iterator<Item = &str> {
        let in_scopes =
            self.frame.scopes.iter().flat_map(move |scope| scope.names[namespace as usize].keys());
        let module = self.definitions.modules.get(self.frame.module.0);
        in_scopes
            .map(String::as_str)
            .chain(module.into_iter().flat_map(move |module| module.names(namespace)))
    }
}

pub(super) fn wrong_kind(name: &Name, found: &Meaning, wanted: &str) -> Diagnostic {
    Diagnostic::new(Code::WrongKindOfName, format!("`{}` is {}, not {wanted}", name.text, found.noun()))
        .with_label(name.span, format!("expected {wanted}"))
}
