//! Reading and writing files, with one clear error for each way in which that fails.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources};

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    read_all(File::open(path), path)
}

/// All of a stream that stands for `path`.
pub fn read_all(stream: io::Result<impl Read>, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let limit = Limit::FileBytes.maximum();
    let mut bytes = Vec::new();
    stream.and_then(|stream| stream.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(|error| {
        Diagnostic::new(Code::UnreadableFile, format!("cannot read `{}`: {error}", path.display()))
    })?;
    if bytes.len() > limit {
        let message = format!("`{}` is larger than the limit of {} MiB", path.display(), limit >> 20);
        return Err(Diagnostic::new(Code::FileTooLarge, message));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    crate::driver::decode(read_bytes(path)?, &path.to_string_lossy())
}

pub fn read_source(path: &Path, sources: &mut Sources) -> Result<FileId, Diagnostic> {
    Ok(sources.add(path.to_string_lossy(), &read_text(path)?))
}

/// Writes all of `contents`, or leaves the file as it was.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    replace(path, contents).map_err(|error| {
        // The error's own text would name the temporary file.
        let reason = match error.kind() {
            io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
            kind => kind.to_string(),
        };
        Diagnostic::new(Code::UnwritableFile, format!("cannot write `{}`: {reason}", path.display()))
    })
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would destroy it.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, contents);
    }
    // Renaming would go round the file's own permissions.
    if existing.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    temporary.write_all(contents)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    temporary.persist(&path)?;
    Ok(())
}

/// Refuses an output path that is the command's own input.
pub fn protect_input(input: &Path, output: &Path) -> Result<(), Diagnostic> {
    match (fs::canonicalize(input), fs::canonicalize(output)) {
        (Ok(read), Ok(written)) if read == written => Err(Diagnostic::new(
            Code::WrongUsage,
            format!("the output would overwrite `{}`", input.display()),
        )),
        _ => Ok(()),
    }
}
