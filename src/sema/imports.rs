//! Loads a file and its imports, and fills each module's table of names.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::definitions::{Definition, Definitions, Home, Owner, Syntax};
use super::modules::{Member, Module, ModuleId, defined_twice, library, suggest};
use super::scope::{Meaning, Namespace};
use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources, Span, listed};
use crate::syntax::ast::{Impl, Item, ItemKind, Name, UseTree};
use crate::syntax::parse_file;

/// The files that a program can import.
pub(crate) trait ModuleLoader {
    /// Where a module is sought, after the folder of the file that imports it.
    fn folders(&self) -> Vec<PathBuf>;

    /// What all the paths of one file have in common; `None` if there is no such file.
    fn identify(&self, path: &Path) -> Option<PathBuf>;

    /// The error needs no label: it is given that of the `use`.
    fn read(&self, path: &Path) -> Result<String, Diagnostic>;
}

/// A module that is yet to be read.
struct Found {
    /// `helpers`, `a::b` or `std::aes`.
    name: String,
    /// What diagnostics call it.
    path: PathBuf,
    identity: PathBuf,
    shipped: Option<&'static str>,
}

pub(super) fn load(
    root: FileId,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
) -> (Definitions, Vec<Diagnostic>) {
    let name = Path::new(sources.name(root)).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (definitions, diagnostics, loaded, loading) = Default::default();
    let mut importer = Importer { sources, loader, definitions, diagnostics, loaded, loading };
    let path = PathBuf::from(importer.sources.name(root));
    importer.add_module(name, root, loader.identify(&path).unwrap_or(path));
    (importer.definitions, importer.diagnostics)
}

struct Importer<'a> {
    sources: &'a mut Sources,
    loader: &'a dyn ModuleLoader,
    definitions: Definitions,
    diagnostics: Vec<Diagnostic>,
    /// Each module that has been asked for, by its identity.
    loaded: FxHashMap<PathBuf, Meaning>,
    /// The chain of imports that led to the current module, which is the last.
    loading: Vec<(ModuleId, PathBuf)>,
}

impl Importer<'_> {
    fn add_module(&mut self, name: String, file: FileId, identity: PathBuf) -> Meaning {
        let id = ModuleId(self.definitions.modules.len());
        self.definitions.modules.push(Module { name, file, ..Module::default() });
        self.loading.push((id, identity));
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
            ItemKind::Impl(block) => return self.add_members(module, block),
            ItemKind::Function(function) => Syntax::Function(function),
            ItemKind::Constant(constant) => Syntax::Constant(constant),
            ItemKind::Struct(declared) => Syntax::Struct(declared),
            ItemKind::Enum(declared) => Syntax::Enum(declared),
            ItemKind::Alias(alias) => Syntax::Alias(alias),
            ItemKind::Test(test) => Syntax::Test(test),
        };
        let definition = Definition { syntax, home: Home::Module(module), public, owner: None };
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

    fn add_members(&mut self, module: ModuleId, Impl { owner, members }: Impl) {
        let (home, owner) = (Home::Module(module), Owner { alias: owner, generics: Vec::new() });
        self.definitions.owners.push(owner.definition(home));
        for Item { kind, public, .. } in members {
            let syntax = match kind {
                ItemKind::Function(function) => Syntax::Function(function),
                ItemKind::Constant(constant) => Syntax::Constant(constant),
                ItemKind::Alias(alias) => Syntax::Alias(alias),
                ItemKind::Broken(names) => {
                    self.definitions.broken_members.extend(names.into_iter().map(|name| name.text));
                    continue;
                }
                _ => unreachable!("the grammar has no other member"),
            };
            let member = Definition { syntax, home, public, owner: Some(owner.clone()) };
            let name = member.syntax.name();
            let namesakes = self.definitions.members.entry(name.text.clone()).or_default();
            let heading = |of: &Definition| {
                (
                    of.home,
                    of.syntax.namespace(),
                    of.owner.as_ref().map(|it| self.sources.snippet(it.alias.name.span)),
                )
            };
            match namesakes
                .iter()
                .find(|first| member.syntax.namespace().is_some() && heading(first) == heading(&member))
            {
                Some(first) => self.diagnostics.push(defined_twice(name, first.syntax.name().span)),
                None => namesakes.push(member.clone()),
            }
            self.definitions.items.push(member);
        }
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
        let mut path: Vec<&Name> = prefix.iter().copied().chain(path).collect();
        path.pop_if(|last| last.text == "self" && !prefix.is_empty());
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
                // The members of a `{…}` list share the mistakes of its start.
                let is_new = |error: &Diagnostic| {
                    self.diagnostics.last().is_none_or(|last| last.span() != error.span())
                };
                self.diagnostics.extend(error.filter(is_new));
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
        let (module, length) = match path {
            [std, name, ..] if std.text == "std" => (shipped(name)?, 2),
            [std] if std.text == "std" => return Err(Some(unknown_library_module(std))),
            _ if self.definitions.modules[from.0].is_library() => (shipped(path[0])?, 1),
            _ => self.search(from, path)?,
        };
        let mut found = vec![(Namespace::Type, self.module(module, path[length - 1].span)?)];
        self.remember(path[length - 1], &found[0].1);
        let rest = &path[length..];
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
            self.remember(name, &found[0].1);
        }
        Ok(found)
    }

    fn remember(&mut self, name: &Name, meaning: &Meaning) {
        let origin = self.definitions.origin(meaning);
        self.definitions.imports.extend(origin.map(|origin| (name.span, origin)));
    }

    /// The file that the start of a path names, and how many of its names that takes.
    fn search(&self, from: ModuleId, path: &[&Name]) -> Result<(Found, usize), Diagnostic> {
        let importer = Path::new(self.sources.name(self.definitions.modules[from.0].file));
        let is_file = importer.extension().is_some() && self.loader.identify(importer).is_some();
        let own = importer.parent().filter(|_| is_file);
        let mut folders: Vec<PathBuf> =
            own.map(Path::to_owned).into_iter().chain(self.loader.folders()).collect();
        folders.dedup();
        let names: Vec<&str> = path.iter().map(|name| name.text.as_str()).collect();
        let file = |folder: &Path, length: usize| folder.join(format!("{}.cdsl", names[..length].join("/")));
        for folder in &folders {
            let mut files = (1..=path.len().min(Limit::Nesting.maximum())).filter_map(|length| {
                let (name, path) = (names[..length].join("::"), file(folder, length));
                Some((Found { identity: self.loader.identify(&path)?, name, path, shipped: None }, length))
            });
            let Some(shortest) = files.next() else { continue };
            // `a::b` is `a/b.cdsl`, unless `a.cdsl` itself defines a `b`.
            return Ok(files.fold(shortest, |outer, inner| {
                if self.defines(&outer.0, names[outer.1]) { outer } else { inner }
            }));
        }
        let lengths = 1..=path.len().min(2);
        let tried = folders
            .iter()
            .flat_map(|folder| lengths.clone().map(|length| format!("`{}`", file(folder, length).display())));
        let error = Diagnostic::new(Code::ModuleNotFound, format!("cannot load the module `{}`", names[0]))
            .with_label(path[0].span, "imported here")
            .with_note(match folders.is_empty() {
                true => "a program given as text can import only from `std`, and from the folders that it is given".to_owned(),
                false => format!("there is no file {}", listed(tried, "or")),
            });
        Err(match shipped(path[0]) {
            Ok(_) => error.with_fix("the library has a module of this name", path[0].span.before(), "std::"),
            Err(_) if path.len() > 1 && names[0].starts_with(char::is_uppercase) => error.with_help(format!(
                "`use` takes no members of a type: write `{}::{}` in full",
                names[0], names[1]
            )),
            Err(_) if folders.is_empty() => error,
            Err(_) => error.with_help("`--lib DIR` adds a folder to search"),
        })
    }

    fn defines(&self, module: &Found, name: &str) -> bool {
        let text = self.loader.read(&module.path).unwrap_or_default();
        let items = parse_file(FileId::default(), text.trim_start_matches('\u{feff}'), &mut Vec::new()).items;
        items.iter().any(|item| item.public && item.name().is_some_and(|defined| defined.text == name))
    }

    fn module(
        &mut self,
        Found { name, path, identity, shipped }: Found,
        at: Span,
    ) -> Result<Meaning, Diagnostic> {
        if let Some(meaning) = self.loaded.get(&identity) {
            return Ok(meaning.clone());
        }
        self.refuse_cycle(&identity, at)?;
        let text =
            shipped.map_or_else(|| self.loader.read(&path), |text| Ok(text.to_owned())).map_err(|cause| {
                self.loaded.insert(identity.clone(), Meaning::Broken);
                Diagnostic::new(Code::ModuleNotFound, format!("cannot load the module `{name}`"))
                    .with_label(at, "imported here")
                    .with_note(cause.message)
            })?;
        let file = self.sources.add(path.to_string_lossy(), &text);
        let meaning = self.add_module(name, file, identity.clone());
        self.loaded.insert(identity, meaning.clone());
        Ok(meaning)
    }

    fn refuse_cycle(&self, identity: &Path, span: Span) -> Result<(), Diagnostic> {
        let open = self.loading.iter().skip_while(|(_, loading)| loading != identity);
        let cycle: Vec<&str> =
            open.map(|(module, _)| self.definitions.modules[module.0].name.as_str()).collect();
        if let Some(name) = cycle.first() {
            return Err(Diagnostic::new(Code::CyclicImport, format!("`{name}` imports itself"))
                .with_label(span, "this import closes the cycle")
                .with_note(format!("the cycle is {} -> {name}", cycle.join(" -> "))));
        }
        if self.loading.len() > Limit::Nesting.maximum() {
            Err(Limit::Nesting.exceeded(span))
        } else {
            Ok(())
        }
    }
}

fn shipped(module: &Name) -> Result<Found, Diagnostic> {
    let row = library().iter().find(|(known, _)| *known == module.text);
    let ((_, text), name) =
        (row.ok_or_else(|| unknown_library_module(module))?, format!("std::{}", module.text));
    Ok(Found { path: name.clone().into(), identity: name.clone().into(), name, shipped: Some(text) })
}

fn unknown_library_module(name: &Name) -> Diagnostic {
    let known = library().iter().map(|(name, _)| *name);
    let error = Diagnostic::new(Code::ModuleNotFound, format!("the library has no module `{}`", name.text))
        .with_label(name.span, "not a module of `std`")
        .with_note(format!("its modules are {}", listed(known.clone(), "and")));
    suggest(error, name, known)
}
