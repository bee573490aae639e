//! The folders on the disk from which a program imports.

use std::path::{Path, PathBuf};

use super::files;
use crate::diagnostics::Diagnostic;
use crate::front::ModuleLoader;

#[derive(Clone, Debug, Default)]
pub struct Folders(pub Vec<PathBuf>);

impl Folders {
    /// That of a program's first file, and then its libraries.
    pub fn around(root: &Path, libraries: &[PathBuf]) -> Folders {
        Folders(root.parent().map(Path::to_owned).into_iter().chain(libraries.iter().cloned()).collect())
    }
}

impl ModuleLoader for Folders {
    fn folders(&self) -> Vec<PathBuf> {
        self.0.clone()
    }

    fn identify(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        files::read_text(path)
    }
}
