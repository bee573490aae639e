//! The files that the editor has open, which stand in for those on the disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::positions::range;
use crate::cli::source::Beside;
use crate::diagnostics::{Diagnostic, FileId, Sources, Span};
use crate::front::{ModuleLoader, ModuleText, library};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Default)]
pub struct Workspace {
    /// By their URIs.
    documents: BTreeMap<String, Document>,
    /// The URIs whose diagnostics are out of date, with the most urgent last.
    unchecked: Vec<String>,
    /// Copies of the built-in library, made when the editor is first sent there.
    library: Option<TempDir>,
}

struct Document {
    /// A path, or a library module's name.
    name: String,
    text: String,
    version: Option<i64>,
}

/// An open file, which loads the modules beside it.
pub struct Root<'a> {
    pub name: &'a str,
    pub text: &'a str,
    workspace: &'a Workspace,
}

impl Workspace {
    pub fn set(&mut self, uri: &str, version: Option<i64>, text: &str) {
        let document = Document { name: self.name_of(uri), text: text.to_owned(), version };
        self.documents.insert(uri.to_owned(), document);
        self.touch(uri);
    }

    pub fn close(&mut self, uri: &str) {
        self.documents.remove(uri);
        self.touch(uri);
    }

    /// Asks for a check of a file, and then of those beside it, which may import it.
    pub fn touch(&mut self, uri: &str) {
        let folder = |uri: &str| uri.rsplit_once('/').map(|(folder, _)| folder.to_owned());
        self.unchecked.retain(|waiting| folder(waiting) != folder(uri));
        let beside = self.documents.keys().filter(|other| folder(other) == folder(uri) && *other != uri);
        self.unchecked.extend(beside.cloned().chain([uri.to_owned()]));
    }

    pub fn has_unchecked(&self) -> bool {
        !self.unchecked.is_empty()
    }

    pub fn next_unchecked(&mut self) -> Option<String> {
        self.unchecked.pop()
    }

    pub fn version(&self, uri: &str) -> Option<i64> {
        self.documents.get(uri)?.version
    }

    pub fn root(&self, uri: &str) -> Option<Root<'_>> {
        self.documents.get(uri).map(|Document { name, text, .. }| Root { name, text, workspace: self })
    }

    /// The protocol's `Location`.
    pub fn location(&mut self, span: Span, sources: &Sources) -> Option<Value> {
        Some(json!({ "uri": self.uri_of(sources.name(span.file))?, "range": range(span, sources) }))
    }

    fn name_of(&self, uri: &str) -> String {
        let Some(path) = uri.strip_prefix("file://") else { return uri.to_owned() };
        let path = PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy());
        match (&self.library, path.file_stem()) {
            (Some(folder), Some(module)) if path.starts_with(folder) => format!("std::{}", module.display()),
            _ => path.display().to_string(),
        }
    }

    fn uri_of(&mut self, name: &str) -> Option<String> {
        if let Some((uri, _)) = self.documents.iter().find(|(_, document)| document.name == name) {
            return Some(uri.clone());
        }
        let path = match name.strip_prefix("std::") {
            Some(module) => self.library_folder().ok()?.join(format!("{module}.cdsl")),
            None => name.into(),
        };
        Some(format!("file://{}", utf8_percent_encode(path.to_str()?, ESCAPED)))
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
fn copy_library() -> std::io::Result<TempDir> {
    let folder = TempDir::with_prefix_in("cdsl-std-", std::env::temp_dir().canonicalize()?)?;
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
    pub fn read(&self) -> (FileId, Sources) {
        let mut sources = Sources::default();
        (sources.add(self.name, &with_columns_kept(self.text)), sources)
    }
}

/// An editor that sends a byte-order mark counts it as a column, so a space takes its place.
fn with_columns_kept(text: &str) -> String {
    text.strip_prefix('\u{feff}').map_or_else(|| text.to_owned(), |rest| format!(" {rest}"))
}

impl ModuleLoader for Root<'_> {
    fn load(&self, name: &str) -> Result<ModuleText, Diagnostic> {
        let beside = Beside(Path::new(self.name));
        let path = beside.path_of(name);
        match self.workspace.documents.values().find(|document| path == Path::new(&document.name)) {
            Some(open) => Ok(ModuleText { path: open.name.clone(), text: with_columns_kept(&open.text) }),
            None => beside.load(name),
        }
    }
}
