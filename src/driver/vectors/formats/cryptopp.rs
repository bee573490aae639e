//! Crypto++'s files: `Name: value` lines, where each `Test` takes the latest of every field of its paragraph.

use std::rc::Rc;

use super::{Budget, malformed, spanned_lines, without_comment};
use crate::diagnostics::{Diagnostic, FileId, Span};
use crate::driver::vectors::record::{Field, Record, Spelling, find};

/// These hold prose.
const TEXTS: [&str; 6] = ["AlgorithmType", "Name", "Source", "Comment", "KeyFormat", "Test"];
/// These are decimal, hold for one test only, and are 0 unless they are given.
const POSITIONS: [&str; 2] = ["InitialBlock", "Seek"];

pub fn records(text: &str, file: FileId) -> Result<Vec<Record>, Diagnostic> {
    let (mut records, mut latest, mut budget) = (Vec::new(), Vec::<Rc<Field>>::new(), Budget::new());
    let (mut lines, mut untested) = (spanned_lines(text, file), None);
    while let Some((whole, mut span)) = lines.next() {
        let mut line = without_comment(whole).to_owned();
        if whole.is_empty() {
            (latest, untested) = (Vec::new(), None);
        }
        while line.ends_with('\\') {
            line.pop();
            let (next, end) =
                lines.next().ok_or_else(|| malformed("the file is cut short", span, "this field goes on"))?;
            (line, span) = (line + " " + without_comment(next), span.to(end));
        }
        if line.is_empty() {
            continue;
        }
        let Some((name, value)) = line.split_once(':').map(|(name, value)| (name.trim(), value.trim()))
        else {
            return Err(malformed(
                "this line is not part of a Crypto++ file",
                span,
                "expected `Name: value`",
            ));
        };
        latest.retain(|known| known.name != name);
        latest.push(Rc::new(field(name, value, span, &mut budget)?));
        super::lines::check_width(latest.len(), span)?;
        untested = (!TEXTS.contains(&name)).then_some(span).or(untested);
        if name == "Test" {
            records.push(record(&latest, value, span));
            latest.retain(|field| !POSITIONS.contains(&&*field.name));
            untested = None;
        }
    }
    untested
        .map_or(Ok(records), |span| Err(malformed("the file is cut short", span, "no `Test` follows this")))
}

fn record(latest: &[Rc<Field>], test: &str, span: Span) -> Record {
    let (prose, mut fields): (Vec<_>, Vec<_>) =
        latest.iter().cloned().partition(|field| TEXTS.contains(&&*field.name));
    if test == "NotVerify" || test.ends_with("Invalid") {
        fields.push(Rc::new(Field::new("Result", "invalid", span)));
    }
    let sections = find(&prose, "Name").map(Field::word).into_iter().collect();
    let zeros = POSITIONS.map(|name| Rc::new(Field::new(name, "0", span)));
    Record::new(span, sections, fields, prose.into_iter().chain(zeros).collect())
}

/// The value is a row of quoted strings and of hex digits, each of which `r64` repeats 64 times.
fn field(name: &str, value: &str, span: Span, budget: &mut Budget) -> Result<Field, Diagnostic> {
    if TEXTS.contains(&name) {
        return Ok(Field::text(name, value, span));
    }
    if POSITIONS.contains(&name) || name.ends_with("Size") || name.ends_with("Length") || name == "Rounds" {
        return Ok(Field { spelling: Spelling::Decimal, ..Field::new(name, value, span) });
    }
    let (mut digits, mut rest, mut count) = (String::new(), value, 1);
    while !rest.is_empty() {
        let (piece, after) = match rest.strip_prefix('"') {
            Some(quoted) => {
                let parts = quoted
                    .split_once('"')
                    .ok_or_else(|| malformed("a string never ends", span, "a `\"` is missing"))?;
                (hex::encode(parts.0), parts.1)
            }
            None => {
                let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                if let Some(Ok(times)) = word.strip_prefix('r').map(str::parse) {
                    (count, rest) = (times, after.trim_start());
                    continue;
                }
                (word.trim_start_matches("0x").to_owned(), after)
            }
        };
        digits += &budget.repeat(&piece, std::mem::replace(&mut count, 1), span)?;
        rest = after.trim_start();
    }
    Ok(Field { spelling: Spelling::Hex, ..Field::new(name, &digits, span) })
}
