//! The files that the editor has open, which stand in for those on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use gen_lsp_types::{Location, LspAny, Range, Uri};
use walkdir::{DirEntry, WalkDir};

use super::client::Client;
use super::uri;
use crate::cli::folders::Folders;
use crate::diagnostics::{Diagnostic, FileId, Sources, Span};
use crate::front::{ModuleLoader, library};
use crate::transient::Folder;

/// A search for the files that use a name looks at no more than this many entries of a folder's tree.
const MOST_SEARCHED: usize = 20_000;

#[derive(Default)]
pub struct Workspace {
    pub client: Client,
    /// The folder that the editor has open.
    project: Option<PathBuf>,
    /// As `--lib` gives them.
    libraries: Vec<PathBuf>,
    /// By their names: a path, a library module's name, or a URI that stands for no file.
    documents: BTreeMap<String, Document>,
    /// The names whose diagnostics are out of date, with the most urgent last.
    unchecked: Vec<String>,
    /// Copies of the built-in library, made when the editor is first sent there.
    library: Option<Folder>,
}

struct Document {
    /// As the editor spelt it.
    uri: Uri,
    text: String,
    version: Option<i32>,
}

/// An open file, which loads its modules.
pub struct Root<'a> {
    pub name: &'a str,
    pub text: &'a str,
    workspace: &'a Workspace,
}

impl Workspace {
    /// `request` is the editor's `initialize`, whose option `lib` lists further `libraries`.
    pub fn new(client: Client, libraries: &[PathBuf], request: &LspAny) -> Workspace {
        let root = request["rootUri"].as_str().or(request["workspaceFolders"][0]["uri"].as_str());
        let project = root.and_then(|root| uri::to_path(root, cfg!(windows))).map(PathBuf::from);
        let asked = request["initializationOptions"]["lib"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(LspAny::as_str);
        let asked = asked.map(|folder| project.clone().unwrap_or_default().join(folder));
        let libraries = libraries
            .iter()
            .cloned()
            .chain(asked)
            .filter_map(|folder| std::path::absolute(folder).ok())
            .collect();
        Workspace { client, project, libraries, ..Workspace::default() }
    }

    pub fn set(&mut self, uri: &Uri, version: Option<i32>, text: &str) {
        let document = Document { uri: uri.to_owned(), text: text.to_owned(), version };
        self.documents.insert(self.name_of(uri), document);
        self.touch(uri);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(&self.name_of(uri));
        self.touch(uri);
    }

    /// Asks for a check of a file, and then of the others, which may import it.
    pub fn touch(&mut self, uri: &Uri) {
        let name = self.name_of(uri);
        self.unchecked = self.documents.keys().filter(|other| **other != name).cloned().collect();
        self.unchecked.push(name);
    }

    pub fn has_unchecked(&self) -> bool {
        !self.unchecked.is_empty()
    }

    /// The URI and the version of the most urgent, unless it has been closed.
    pub fn next_unchecked(&mut self) -> Option<(Uri, Option<i32>)> {
        let document = self.documents.get(&self.unchecked.pop()?)?;
        Some((document.uri.clone(), document.version.filter(|_| self.client.checks_versions)))
    }

    pub fn root(&self, uri: &Uri) -> Option<Root<'_>> {
        let (name, document) = self.documents.get_key_value(&self.name_of(uri))?;
        Some(Root { name, text: &document.text, workspace: self })
    }

    pub fn range(&self, span: Span, sources: &Sources) -> Range {
        self.client.encoding.range(span, sources)
    }

    pub fn location(&mut self, span: Span, sources: &Sources) -> Option<Location> {
        Some(Location::new(self.uri_of(sources.name(span.file))?, self.range(span, sources)))
    }

    fn name_of(&self, uri: &Uri) -> String {
        let Some(path) = uri::to_path(&uri.0, cfg!(windows)).map(PathBuf::from) else { return uri.0.clone() };
        // An editor may have followed the links in the folder's path.
        let is_copy = |folder: &Folder| path.parent().and_then(Path::file_name) == folder.path().file_name();
        match path.file_stem() {
            Some(module) if self.library.as_ref().is_some_and(is_copy) => {
                format!("std::{}", module.display())
            }
            _ => PathBuf::from_iter(path.components()).display().to_string(),
        }
    }

    fn uri_of(&mut self, name: &str) -> Option<Uri> {
        if let Some(document) = self.documents.get(name) {
            return Some(document.uri.clone());
        }
        let path = match name.strip_prefix("std::") {
            Some(module) => self.library_folder().ok()?.join(format!("{module}.cdsl")),
            None => name.into(),
        };
        Some(uri::of_path(std::path::absolute(path).ok()?.to_str()?, cfg!(windows)).into())
    }

    /// An editor that sends a byte-order mark counts it in its columns, so spaces take its place.
    fn with_columns_kept(&self, text: &str) -> String {
        let spaces = " ".repeat(self.client.encoding.units('\u{feff}'));
        text.strip_prefix('\u{feff}').map_or_else(|| text.to_owned(), |rest| spaces + rest)
    }

    fn library_folder(&mut self) -> std::io::Result<&Path> {
        let folder = match self.library.take() {
            Some(folder) => folder,
            None => copy_library()?,
        };
        Ok(self.library.insert(folder).path())
    }
}

/// The copies are read-only, since an edit of one would change nothing.
fn copy_library() -> std::io::Result<Folder> {
    let folder = Folder::new("cdsl-std-")?;
    for (module, text) in library() {
        let path = folder.path().join(format!("{module}.cdsl"));
        fs::write(&path, text)?;
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions)?;
    }
    Ok(folder)
}

impl Root<'_> {
    pub fn parse(&self) -> (FileId, Sources) {
        let mut sources = Sources::default();
        (sources.add(self.name, &self.workspace.with_columns_kept(self.text)), sources)
    }

    /// The names and the texts of the other source files that could import it, or that it could.
    pub fn neighbours(&self) -> Vec<(String, String)> {
        let is_source = |entry: &DirEntry| {
            entry.depth() == 0
                || entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && name != "target")
        };
        let saved = self.folders().into_iter().chain(self.workspace.project.clone()).flat_map(|folder| {
            // A folder's own files come first, so that the limit spares them.
            let walk = WalkDir::new(folder).sort_by_key(|entry| entry.file_type().is_dir());
            walk.into_iter().filter_entry(is_source).take(MOST_SEARCHED).flatten().map(DirEntry::into_path)
        });
        let paths: BTreeSet<PathBuf> =
            saved.chain(self.workspace.documents.keys().map(PathBuf::from)).collect();
        let is_module = |path: &&PathBuf| {
            *path != Path::new(self.name) && path.extension().is_some_and(|it| it == "cdsl")
        };
        paths
            .iter()
            .filter(is_module)
            .filter_map(|path| Some((path.to_str()?.to_owned(), self.read(path).ok()?)))
            .collect()
    }

    fn on_disk(&self) -> Folders {
        Folders::around(Path::new(self.name), &self.workspace.libraries)
    }

    fn open(&self, path: &Path) -> Option<&Document> {
        self.workspace
            .documents
            .iter()
            .find(|(name, _)| path == Path::new(name))
            .map(|(_, document)| document)
    }
}

impl ModuleLoader for Root<'_> {
    fn folders(&self) -> Vec<PathBuf> {
        self.on_disk().0
    }

    fn identify(&self, path: &Path) -> Option<PathBuf> {
        self.on_disk().identify(path).or_else(|| self.open(path).map(|_| path.to_owned()))
    }

    fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        self.open(path).map_or_else(
            || self.on_disk().read(path),
            |open| Ok(self.workspace.with_columns_kept(&open.text)),
        )
    }
}
