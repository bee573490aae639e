//! Reading files, with one clear error for each way in which that fails.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources};

/// Every read is counted here, so that no kind of input can be left out of the check on outputs.
static READS: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    *READS.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()).or_default() += 1;
    read_all(File::open(path), path)
}

/// How often the command has read each path.
pub fn read_so_far() -> BTreeMap<PathBuf, usize> {
    READS.lock().unwrap_or_else(PoisonError::into_inner).clone()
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
