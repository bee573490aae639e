//! Which of a file's records are run: `--section` and `--where`.

use super::distinct;
use super::record::{Field, Record};
use crate::diagnostics::{Code, Diagnostic, listed, suggestion};

/// An error lists this many of the values that a field has.
const MOST_VALUES_LISTED: usize = 12;

#[derive(Default)]
pub struct Selection<'a> {
    pub sections: &'a [String],
    /// Each `FIELD=VALUE`. A field's name ends in `!` if it must not have the value.
    pub conditions: &'a [(String, String)],
}

fn key(text: &str) -> String {
    text.replace(|character: char| character.is_whitespace() || "[]\"".contains(character), "").to_lowercase()
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    listed(words.into_iter().map(|word| format!("`{word}`")), "and")
}

/// A list, such as Wycheproof's `flags`, has each of its words.
fn has_value(field: &Field, wanted: &str) -> bool {
    let (value, wanted) = (key(&field.word()), key(wanted));
    // A verdict may have a reason after it.
    value == wanted || value.split(',').chain(value.split('(').next()).any(|word| word == wanted)
}

impl Selection<'_> {
    /// `file` is what errors call the file.
    pub fn apply(&self, mut records: Vec<Record>, file: &str) -> Result<Vec<Record>, Diagnostic> {
        let missing =
            |what: String| Diagnostic::new(Code::MissingVectors, format!("`{file}` has no records {what}"));
        for wanted in self.sections {
            let is_under =
                |record: &Record| record.sections.iter().any(|section| key(section) == key(wanted));
            if !records.iter().any(is_under) {
                let known = distinct(records.iter().flat_map(|record| &record.sections).map(String::as_str));
                let note = if known.is_empty() {
                    "it has no sections".to_owned()
                } else {
                    format!("its sections are {}", quoted(known))
                };
                return Err(missing(format!("under `{wanted}`")).with_note(note));
            }
            records.retain(is_under);
        }
        let names = records.iter().flat_map(|record| record.fields.iter().chain(&record.context));
        let names = distinct(names.map(|field| field.name.as_str()));
        for name in self.conditions.iter().map(|(name, _)| name.trim_end_matches('!').trim()) {
            if records.iter().all(|record| record.get(name).is_none()) {
                return Err(missing(format!("with a field `{name}`"))
                    .with_help(suggestion(name, names.iter().copied())));
            }
        }
        for (written, wanted) in self.conditions {
            let name = written.trim_end_matches('!').trim();
            let holds = |record: &Record| {
                record.get(name).is_some_and(|field| has_value(field, wanted)) != written.ends_with('!')
            };
            if !records.iter().any(holds) {
                let values = Vec::from_iter(
                    records
                        .iter()
                        .filter_map(|record| record.get(name))
                        .map(|field| field.word().chars().take(40).collect::<String>()),
                );
                let values = distinct(values.iter().map(String::as_str)).into_iter().take(MOST_VALUES_LISTED);
                return Err(missing(format!("where `{written}={wanted}`"))
                    .with_note(format!("the records that are left have {}", quoted(values))));
            }
            records.retain(holds);
        }
        Ok(records)
    }
}
