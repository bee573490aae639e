//! The commands and options that `CC`, `CFLAGS` and `CDSL_RUNNER` hold.

use std::env;
use std::path::Path;

use crate::diagnostics::{Code, Diagnostic};

/// The words of an environment variable. A path needs no quotes if it stands alone.
pub fn words(variable: &str) -> Result<Vec<String>, Diagnostic> {
    let text = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    if Path::new(&text).is_file() {
        return Ok(vec![text]);
    }
    split(&text, cfg!(windows)).ok_or_else(|| {
        let message = format!("`{variable}` has a quote that is not closed, or ends in a backslash");
        Diagnostic::new(Code::NoCCompiler, message)
            .with_note(format!("it is `{text}`"))
            .with_help("quote it as you would in a shell")
    })
}

/// As a POSIX shell splits, except that a backslash in a Windows path escapes nothing.
fn split(text: &str, keeps_backslashes: bool) -> Option<Vec<String>> {
    // No variable can hold a NUL, so it can stand in.
    let words = shlex::split(&text.replace('\\', if keeps_backslashes { "\0" } else { "\\" }))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[test]
fn backslashes_escape_except_on_windows() {
    assert_eq!(split(r#"my\ cc -DA='"b c"'"#, false).unwrap(), ["my cc", r#"-DA="b c""#]);
    assert_eq!(
        split(r#""C:\Program Files\gcc.exe" -IC:\include\ '\\host\a b'"#, true).unwrap(),
        [r"C:\Program Files\gcc.exe", r"-IC:\include\", r"\\host\a b"]
    );
    assert_eq!(split("cc '-O2", false), None);
}
