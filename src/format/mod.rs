//! Source text to the same program in the standard layout.
//!
//! It works on tokens, which the syntax tree only annotates, so no comment can go missing. Spaces and
//! indentation are the formatter's. Line breaks stay the author's wherever a line may break, and more are added
//! where the structure or the width calls for them.

mod breaks;
mod marks;
mod pieces;
mod print;
mod spacing;
#[cfg(test)]
mod tests;
mod wrap;

use pieces::Document;

use crate::diagnostics::{Diagnostic, FileId, Sources};
use crate::driver::own_fault;

/// The new text for the file `name`, with the byte-order mark and the line ends that `saved` has.
pub(crate) fn format(name: &str, saved: &str, sources: &mut Sources) -> Result<String, Vec<Diagnostic>> {
    let file = sources.add(name, saved);
    let mut layout = Document::read(file, sources.text(file))?;
    layout.settle_breaks();
    let formatted = layout.print();
    if !is_same_program(&layout, sources.text(file), &formatted) {
        return Err(vec![own_fault().with_note(format!("formatting would have changed what `{name}` says"))]);
    }
    let mark = if saved.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_end = match saved.find(['\r', '\n']).map(|at| &saved[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        _ => "\n",
    };
    Ok(format!("{mark}{}", formatted.replace('\n', line_end)))
}

/// Whether `formatted` parses to the same tokens and comments, and has all the other characters of `text`.
fn is_same_program(layout: &Document, text: &str, formatted: &str) -> bool {
    let is_kept = |character: &char| !character.is_whitespace() && !",\u{200e}\u{200f}".contains(*character);
    text.chars().filter(is_kept).eq(formatted.chars().filter(is_kept))
        && Document::read(FileId::default(), formatted).is_ok_and(|again| again.words().eq(layout.words()))
}
