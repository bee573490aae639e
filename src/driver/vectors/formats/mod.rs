//! Splits a known-answer file into records. Its contents say which format it has.

mod cryptopp;
mod evp;
mod json;
mod lines;

use super::monte_carlo;
use super::record::Record;
use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Sources, Span};

/// `answers` holds the expected results, if `file` is an ACVP prompt.
pub fn records(sources: &Sources, file: FileId, answers: Option<FileId>) -> Result<Vec<Record>, Diagnostic> {
    let text = sources.text(file);
    if json::is_json(text) {
        return json::records(sources, file, answers);
    }
    if let Some(answers) = answers {
        let message = format!("`{}` is not an ACVP prompt, so it takes no second file", sources.name(file));
        return Err(Diagnostic::new(Code::WrongUsage, message)
            .with_help(format!("run `{}` by itself", sources.name(answers))));
    }
    if text.lines().any(|line| line.starts_with("AlgorithmType:")) {
        return cryptopp::records(text, file);
    }
    if evp::is_evp(text) {
        return evp::records(text, file);
    }
    let comments = text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with('#'));
    let name = std::path::Path::new(sources.name(file)).file_name().unwrap_or_default().to_string_lossy();
    let title = Vec::from_iter(comments.chain([&*name])).join(" ");
    Ok(monte_carlo::of_response_file(lines::records(text, file)?, &title))
}

/// Each line without the blanks around it, and where that stands.
fn spanned_lines(text: &str, file: FileId) -> impl Iterator<Item = (&str, Span)> + Clone {
    text.lines().map(move |line| (line.trim(), span_of(line.trim(), text, file)))
}

/// `part` must be a slice of `text`.
fn span_of(part: &str, text: &str, file: FileId) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Span::new(file, start..start + part.len())
}

/// A `#` between double quotes starts no comment.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let end = line.find(|character| {
        is_quoted ^= character == '"';
        character == '#' && !is_quoted
    });
    line[..end.unwrap_or(line.len())].trim()
}

fn malformed(message: &str, span: Span, label: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidVectors, message).with_label(span, label)
}

/// How many more hex digits a file's repetitions may stand for.
struct Budget(usize);

impl Budget {
    fn new() -> Budget {
        Budget(2 * Limit::FileBytes.maximum())
    }

    fn repeat(&mut self, digits: &str, count: usize, span: Span) -> Result<String, Diagnostic> {
        self.0 = digits.len().checked_mul(count).and_then(|length| self.0.checked_sub(length)).ok_or_else(
            || {
                let message = format!(
                    "the file's repetitions come to more than {} MiB",
                    Limit::FileBytes.maximum() >> 20
                );
                Diagnostic::new(Code::FileTooLarge, message).with_label(span, "the limit is passed here")
            },
        )?;
        Ok(digits.repeat(count))
    }
}
