//! Loads a file and its imports, and gives each module its table of names.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::definitions::{Definition, Definitions, Home, Syntax};
use super::scope::{Meaning, Namespace};
use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources, Span, closest, listed};
use crate::syntax::ast::{Item, ItemKind, Name, UseTree};
use crate::syntax::parse_file;

const LIBRARY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/stdlib.rs"));

/// Finds the modules of a program. They all lie beside its root file.
pub(crate) trait ModuleLoader {
    /// The file `NAME.cdsl`. The error needs no label: it is given that of the `use`.
    fn load(&self, name: &str) -> Result<ModuleText, Diagnostic>;
}

pub(crate) struct ModuleText {
    /// What diagnostics call the file.
    pub(crate) path: String,
    pub(crate) text: String,
}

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
    names: [FxHashMap<String, Member>; 2],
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

pub(super) fn load(
    root: FileId,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
) -> (Definitions, Vec<Diagnostic>) {
    let name = Path::new(sources.name(root)).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (definitions, diagnostics, loaded, loading) = Default::default();
    let mut importer = Importer { sources, loader, definitions, diagnostics, loaded, loading };
    importer.add_module(name, root);
    (importer.definitions, importer.diagnostics)
}

struct Importer<'a> {
    sources: &'a mut Sources,
    loader: &'a dyn ModuleLoader,
    definitions: Definitions,
    diagnostics: Vec<Diagnostic>,
    /// What the name of each module that has been asked for means.
    loaded: FxHashMap<String, Meaning>,
    /// The chain of imports that led to the current module, which is the last.
    loading: Vec<ModuleId>,
}

impl Importer<'_> {
    fn add_module(&mut self, name: String, file: FileId) -> Meaning {
        let id = ModuleId(self.definitions.modules.len());
        self.definitions.modules.push(Module { name, file, ..Module::default() });
        self.loading.push(id);
        for item in parse_file(file, self.sources.text(file), &mut self.diagnostics).items {
            self.add_item(id, item);
        }
        self.loading.pop();
        Meaning::Module(id)
    }

    fn add_item(&mut self, module: ModuleId, Item { kind, public, .. }: Item) {
        let syntax = match kind {
            ItemKind::Target(name) if module == ModuleId::ROOT => {
                return self.definitions.target = Some(name);
            }
            ItemKind::Target(_) => return,
            ItemKind::Use(tree) => return self.import(module, &[], &tree, public),
            ItemKind::Broken(names) => return names.iter().for_each(|name| self.poison(module, name)),
            ItemKind::Function(function) => Syntax::Function(function),
            ItemKind::Constant(constant) => Syntax::Constant(constant),
            ItemKind::Struct(declared) => Syntax::Struct(declared),
            ItemKind::Alias(alias) => Syntax::Alias(alias),
            ItemKind::Test(test) => Syntax::Test(test),
        };
        let definition = Definition { syntax, home: Home::Module(module), public };
        if let Some(namespace) = definition.syntax.namespace() {
            self.define(
                module,
                namespace,
                definition.syntax.name(),
                Meaning::Definition(definition.clone()),
                public,
            );
        }
        self.definitions.items.push(definition);
    }

    fn define(
        &mut self,
        module: ModuleId,
        namespace: Namespace,
        name: &Name,
        meaning: Meaning,
        public: bool,
    ) {
        let names = &mut self.definitions.modules[module.0].names[namespace as usize];
        match names.get(&name.text).filter(|first| !matches!(first.meaning, Meaning::Broken)) {
            Some(_) if matches!(meaning, Meaning::Broken) => {}
            Some(first) => self.diagnostics.push(defined_twice(name, first.span)),
            None => _ = names.insert(name.text.clone(), Member { meaning, public, span: name.span }),
        }
    }

    /// Silences the uses of a name whose definition has been reported.
    fn poison(&mut self, module: ModuleId, name: &Name) {
        for namespace in Namespace::BOTH {
            self.define(module, namespace, name, Meaning::Broken, true);
        }
    }

    fn import(&mut self, module: ModuleId, prefix: &[&Name], tree: &UseTree, public: bool) {
        let (UseTree::Single { path, .. } | UseTree::Group { path, .. }) = tree;
        let path: Vec<&Name> = prefix.iter().copied().chain(path).collect();
        let name = match tree {
            UseTree::Group { members, .. } => {
                return members.iter().for_each(|member| self.import(module, &path, member, public));
            }
            UseTree::Single { alias, .. } => alias.as_ref().unwrap_or(path[path.len() - 1]),
        };
        match self.follow(module, &path) {
            Ok(found) => found
                .into_iter()
                .for_each(|(namespace, meaning)| self.define(module, namespace, name, meaning, public)),
            Err(error) => {
                self.diagnostics.extend(error);
                self.poison(module, name);
            }
        }
    }

    /// What the path of a `use` names, in either namespace or in both.
    fn follow(
        &mut self,
        from: ModuleId,
        path: &[&Name],
    ) -> Result<Vec<(Namespace, Meaning)>, Option<Diagnostic>> {
        let (first, rest) = match path {
            [std, name, rest @ ..] if std.text == "std" => (self.module(name, true)?, rest),
            [std] if std.text == "std" => return Err(Some(unknown_library_module(std))),
            _ => (self.module(path[0], self.definitions.modules[from.0].is_library())?, &path[1..]),
        };
        let mut found = vec![(Namespace::Type, first)];
        for name in rest {
            let module = match found[0].1 {
                Meaning::Module(module) => &self.definitions.modules[module.0],
                Meaning::Broken => return Err(None),
                _ => {
                    let error = Diagnostic::new(Code::WrongKindOfName, "only a module has items to import");
                    return Err(Some(error.with_label(name.span, "what comes before this is no module")));
                }
            };
            let present =
                Namespace::BOTH.into_iter().filter(|&space| module.get(space, &name.text).is_some());
            let fallback = present.clone().next().unwrap_or(Namespace::Value);
            found = present.filter_map(|space| Some((space, module.export(space, name).ok()?))).collect();
            if found.is_empty() {
                return Err(module.export(fallback, name).err());
            }
        }
        Ok(found)
    }

    fn module(&mut self, name: &Name, in_library: bool) -> Result<Meaning, Diagnostic> {
        let full_name = format!("{}{}", if in_library { "std::" } else { "" }, name.text);
        if let Some(meaning) = self.loaded.get(&full_name) {
            return Ok(meaning.clone());
        }
        self.refuse_cycle(&full_name, name.span)?;
        let text = self
            .read(name, in_library)
            .inspect_err(|_| _ = self.loaded.insert(full_name.clone(), Meaning::Broken))?;
        let file = self.sources.add(text.path, &text.text);
        let meaning = self.add_module(full_name.clone(), file);
        self.loaded.insert(full_name, meaning.clone());
        Ok(meaning)
    }

    fn refuse_cycle(&self, name: &str, span: Span) -> Result<(), Diagnostic> {
        let names = self.loading.iter().map(|module| self.definitions.modules[module.0].name.as_str());
        let cycle: Vec<&str> = names.skip_while(|loading| *loading != name).chain([name]).collect();
        if cycle.len() > 1 {
            return Err(Diagnostic::new(Code::CyclicImport, format!("`{name}` imports itself"))
                .with_label(span, "this import closes the cycle")
                .with_note(format!("the cycle is {}", cycle.join(" -> "))));
        }
        if self.loading.len() > Limit::Nesting.maximum() {
            Err(Limit::Nesting.exceeded(span))
        } else {
            Ok(())
        }
    }

    fn read(&self, name: &Name, in_library: bool) -> Result<ModuleText, Diagnostic> {
        let shipped = LIBRARY.iter().find(|(known, _)| *known == name.text);
        if in_library {
            let (_, text) = shipped.ok_or_else(|| unknown_library_module(name))?;
            return Ok(ModuleText { path: format!("std::{}", name.text), text: (*text).to_owned() });
        }
        self.loader.load(&name.text).map_err(|cause| {
            let error =
                Diagnostic::new(Code::ModuleNotFound, format!("cannot load the module `{}`", name.text))
                    .with_label(name.span, "imported here")
                    .with_note(cause.message);
            match shipped {
                Some(_) => {
                    error.with_fix("the library has a module of this name", name.span.before(), "std::")
                }
                None => error,
            }
        })
    }
}

fn unknown_library_module(name: &Name) -> Diagnostic {
    let known = LIBRARY.iter().map(|(name, _)| *name);
    let error = Diagnostic::new(Code::ModuleNotFound, format!("the library has no module `{}`", name.text))
        .with_label(name.span, "not a module of `std`")
        .with_note(format!("its modules are {}", listed(known.clone(), "and")));
    suggest(error, name, known)
}
