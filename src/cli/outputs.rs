//! The files that a command writes. None may be a file that it has read, or another of them, under any name.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::files;
use crate::diagnostics::{Code, Diagnostic};

/// Linux follows no more symbolic links than this.
const MOST_LINKS: usize = 40;

/// Paths that are safe to write. A command claims them once it has read its inputs, and before it compiles.
#[derive(Default)]
pub struct Outputs(Vec<PathBuf>);

impl Outputs {
    pub fn claim<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<Outputs, Diagnostic> {
        let mut outputs = Outputs::default();
        paths.into_iter().try_for_each(|path| outputs.add(path, None))?;
        Ok(outputs)
    }

    /// The output may take the place of the input that it `updates`, if nothing else was read from there.
    pub fn add(&mut self, path: &Path, updates: Option<&Path>) -> Result<(), Diagnostic> {
        let refuse = |message| {
            Err(Diagnostic::new(Code::WrongUsage, message).with_help("give the output a path of its own"))
        };
        let mut inputs = files::read_so_far().into_iter();
        if let Some((input, _)) =
            inputs.find(|(input, reads)| (Some(&**input), *reads) != (updates, 1) && is_one_file(input, path))
        {
            return refuse(format!("the output would overwrite `{}`", input.display()));
        }
        if let Some(other) = self.0.iter().find(|other| is_one_file(other, path)) {
            return refuse(format!(
                "the outputs `{}` and `{}` are one file",
                other.display(),
                path.display()
            ));
        }
        destination(path).map_err(|error| unwritable(path, &error))?;
        self.0.push(path.to_owned());
        Ok(())
    }

    /// Takes the contents of each path, in order. No file is replaced until all are complete.
    pub fn write(self, contents: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<(), Diagnostic> {
        let mut staged = Vec::new();
        for (path, contents) in self.0.iter().zip(contents) {
            let file = stage(path, contents.as_ref()).map_err(|error| unwritable(path, &error))?;
            staged.extend(file.map(|file| (path, file)));
        }
        staged.into_iter().try_for_each(|(path, (temporary, destination))| {
            temporary.persist(destination).map(drop).map_err(|failure| unwritable(path, &failure.error))
        })
    }
}

/// Replaces a file by a new form of itself.
pub fn rewrite(path: &Path, contents: &str) -> Result<(), Diagnostic> {
    Outputs(vec![path.to_owned()]).write([contents])
}

/// Whether it is a device or a pipe, which any number of outputs may share.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn is_one_file(one: &Path, other: &Path) -> bool {
    if one.exists() || other.exists() {
        // Opening a pipe would wait for its other end.
        return one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false);
    }
    let (Ok(one), Ok(other)) = (resolve(one), resolve(other)) else { return false };
    let ignores_case = cfg!(any(windows, target_os = "macos"));
    one == other || ignores_case && one.as_os_str().eq_ignore_ascii_case(other)
}

/// The path without links, of a file that need not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    let links = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let last = links.take(MOST_LINKS).last().expect("the path itself is the first");
    let (folder, name) = last.parent().zip(last.file_name()).ok_or(ErrorKind::IsADirectory)?;
    Ok(fs::canonicalize(folder)?.join(name))
}

/// The file to replace. A stream has none, as renaming over it would destroy it.
fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => Ok(None),
        // Renaming would go round the file's own permissions.
        Ok(metadata) if metadata.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(error) if path.to_string_lossy().ends_with(std::path::is_separator) => Err(error),
        _ => resolve(path).map(Some),
    }
}

/// Writes to a stream at once, and otherwise to a file that is ready to be renamed to its destination.
fn stage(path: &Path, contents: &[u8]) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let Some(destination) = destination(path)? else { return fs::write(path, contents).map(|()| None) };
    let folder = destination.parent().unwrap_or(&destination);
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(&destination) {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    temporary.write_all(contents)?;
    Ok(Some((temporary, destination)))
}

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    // The error's own text would name the temporary file.
    let reason = match error.kind() {
        ErrorKind::NotFound => "its folder does not exist".to_owned(),
        kind => kind.to_string(),
    };
    Diagnostic::new(Code::UnwritableFile, format!("cannot write `{}`: {reason}", path.display()))
}
