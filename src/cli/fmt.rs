//! `cdsl fmt`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::console::{Console, Status};
use super::{files, outputs};
use crate::diagnostics::{Code, Diagnostic, Sources, Span};
use crate::driver::{Errors, library_module};
use crate::format::format;

pub const EXAMPLES: &str = "\
Examples:
  cdsl fmt cipher.cdsl helpers.cdsl
  cdsl fmt --check *.cdsl
  cdsl fmt - < cipher.cdsl";

#[derive(Args)]
pub struct Format {
    /// Source files; with `-`, standard input is formatted to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub fn fmt(options: &Format, console: Console) -> Result<Status, Errors> {
    let (mut changed, mut failed, mut piped) = (Vec::new(), Vec::new(), None);
    for path in &options.files {
        let mut sources = Sources::default();
        let name = path.to_string_lossy();
        let outcome = read(path).map_err(Errors::from).and_then(|saved| {
            let formatted = format(&name, &saved, &mut sources).map_err(Errors)?;
            if formatted != saved {
                if options.check {
                    changed.push(name.clone());
                    return Err(first_difference(&name, &saved, &formatted, &mut sources).into());
                } else if name != "-" {
                    outputs::rewrite(path, &formatted)?;
                }
                changed.push(name.clone());
            }
            Ok(formatted)
        });
        match outcome {
            Ok(formatted) if name == "-" && !options.check => piped = Some(formatted),
            Ok(_) => {}
            Err(errors) => {
                console.report(&errors.0, &sources);
                failed.push(name);
            }
        }
    }
    console.answer(
        || piped.clone().unwrap_or_default(),
        || json!({ "changed": changed, "failed": failed, "text": piped }),
    )?;
    Ok(if failed.is_empty() { Status::Success } else { Status::Error })
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    let (name, mut library) = (path.to_string_lossy(), Sources::default());
    if name == "-" {
        return crate::driver::decode(files::read_all(Ok(std::io::stdin()), path)?, &name);
    }
    match library_module(&name, &mut library) {
        Some(module) => Ok(library.text(module?).to_owned()),
        None => files::read_text(path),
    }
}

fn first_difference(name: &str, saved: &str, formatted: &str, sources: &mut Sources) -> Diagnostic {
    let [old, new] = [saved, formatted].map(|text| sources.add(name, text));
    let (text, wanted) = (sources.text(old), sources.text(new));
    let error = Diagnostic::new(Code::Unformatted, format!("`{name}` is not formatted"));
    if text == wanted {
        return error
            .with_note("its lines do not all end alike, in LF or in CRLF")
            .with_help("run `cdsl fmt`");
    }
    let at = text.floor_char_boundary(text.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count());
    let label = if at == text.len() { "the last line has no end" } else { "the first change is here" };
    let start = text.floor_char_boundary(at.min(text.len().saturating_sub(1)));
    error
        .with_label(Span::new(old, start..text.ceil_char_boundary(start + 1)), label)
        .with_help("run `cdsl fmt`")
}
