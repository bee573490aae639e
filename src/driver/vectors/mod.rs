//! Runs a kernel on the records of a known-answer file.

mod expected;
mod file;
mod plan;
mod values;

use rustc_hash::FxHashSet;

use self::expected::Expected;
pub use self::file::Record;
use self::plan::Input;
pub use self::plan::Plan;
use self::values::{Digits, Unusable, width};
use super::Report;
use super::slot::Slot;
use crate::data::{Parameter, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources, listed};

/// A failure quotes this many digits of each of the record's fields.
const QUOTED_DIGITS: usize = 128;

/// The records that stand under every one of `sections`.
pub fn records(sources: &Sources, file: FileId, sections: &[String]) -> Result<Vec<Record>, Diagnostic> {
    let mut records =
        file::records(sources.text(file), file).map_err(|error| error.with_ascii_offered(sources))?;
    let name = sources.name(file);
    if records.is_empty() {
        return Err(Diagnostic::new(Code::MissingVectors, format!("`{name}` has no records")));
    }
    let key = |section: &str| {
        section
            .replace(|character: char| character.is_whitespace() || "[]".contains(character), "")
            .to_lowercase()
    };
    for wanted in sections {
        let is_under = |record: &Record| record.sections.iter().any(|section| key(section) == key(wanted));
        if !records.iter().any(is_under) {
            let known = distinct(records.iter().flat_map(|record| &record.sections).map(String::as_str));
            let note = match known.is_empty() {
                true => "it has no sections".to_owned(),
                false => format!(
                    "its sections are {}",
                    listed(known.iter().map(|section| format!("`{section}`")), "and")
                ),
            };
            return Err(Diagnostic::new(
                Code::MissingVectors,
                format!("`{name}` has no records under `{wanted}`"),
            )
            .with_note(note));
        }
        records.retain(is_under);
    }
    Ok(records)
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(*name)).collect()
}

pub enum Outcome {
    Passed,
    Failed(Diagnostic),
    /// With the reason.
    Skipped(String),
}

impl Plan {
    /// Tries one record. An error is a fault of the file.
    pub fn judge(
        &self,
        record: &Record,
        run: impl FnOnce(&[Value]) -> Result<Report, Diagnostic>,
    ) -> Result<Outcome, Diagnostic> {
        let (arguments, expected) = match self.prepare(record) {
            Ok(prepared) => prepared,
            Err(Unusable::Unsuited(reason)) => return Ok(Outcome::Skipped(reason)),
            Err(Unusable::Malformed(error)) => return Err(error),
        };
        let failure = match run(&arguments) {
            Err(trap) if record.must_be_rejected && trap.code == Code::Trapped && self.verdict.is_none() => {
                None
            }
            Err(error) => Some(error.with_label(record.span, "on this record")),
            Ok(_) if record.must_be_rejected && self.verdict.is_none() => {
                return Ok(Outcome::Skipped(
                    "it is marked `FAIL`, and the kernel returns no `bool` to reject it with".to_owned(),
                ));
            }
            Ok(report) => self.compare(record, &expected, &report).err(),
        };
        Ok(failure.map_or(Outcome::Passed, |failure| Outcome::Failed(quote(record, failure))))
    }

    /// The arguments, and what each check expects.
    fn prepare(&self, record: &Record) -> Result<(Vec<Value>, Vec<Vec<Expected>>), Unusable> {
        let expected = self.checks.iter().map(|check| match Expected::all(check, record) {
            Err(Unusable::Unsuited(_)) if record.must_be_rejected => Ok(Vec::new()),
            other => other,
        });
        let expected = expected.collect::<Result<Vec<_>, _>>()?;
        let mut arguments = Vec::new();
        for (parameter, input) in &self.parameters {
            arguments.push(match input {
                Input::Constant(value) => value.clone(),
                Input::Fields(names) => {
                    Digits::gather(record, names, !record.must_be_rejected)?.value(parameter)?
                }
                Input::Blank => {
                    let check = self.checks.iter().position(|check| check.output.name == parameter.name);
                    blank(parameter, check.map_or(&[], |check| &expected[check]), record)?
                }
            });
        }
        Ok((arguments, expected))
    }

    fn compare(
        &self,
        record: &Record,
        expected: &[Vec<Expected>],
        report: &Report,
    ) -> Result<(), Diagnostic> {
        let is_rejected = self.verdict.as_ref().is_some_and(|verdict| verdict.of(report).raw().is_zero());
        let wrong = |message: &str, label: &str| {
            Err(Diagnostic::new(Code::WrongAnswer, message).with_label(record.span, label))
        };
        match (record.must_be_rejected, is_rejected) {
            (true, true) => Ok(()),
            (true, false) => {
                wrong("the kernel accepted a record that it must reject", "this is marked `FAIL`")
            }
            (false, true) => {
                wrong("the kernel rejected a record that it must accept", "it returned `false` for this")
            }
            (false, false) => self.checks.iter().zip(expected).try_for_each(|(check, expected)| {
                let actual = check.output.of(report);
                expected.iter().try_for_each(|expected| expected.compare(&check.output.name, &actual))
            }),
        }
    }
}

/// Zeros for an output. A `FAIL` record has no plaintext to size a slice by, so its ciphertext does.
fn blank(parameter: &Parameter, expected: &[Expected], record: &Record) -> Result<Value, Unusable> {
    let slot = Slot::of(parameter);
    let bytes = match (expected, file::find(&record.fields, "CT")) {
        ([], Some(ciphertext)) => ciphertext.value.len() / 2,
        _ => Expected::length(expected),
    };
    let elements = slot.length.map_or((bytes as u64).div_ceil(width(slot.element).max(1)), u64::from);
    Ok(Value::zero(slot.type_for(elements, 1, "element").map_err(|error| Unusable::Unsuited(error.message))?))
}

/// Puts the record's fields before a failure's own notes.
fn quote(record: &Record, mut failure: Diagnostic) -> Diagnostic {
    let sections = record.sections.iter().map(|section| format!("[{section}]"));
    let fields = record.fields.iter().map(|field| {
        let digits: String = field.value.chars().take(QUOTED_DIGITS).collect();
        format!("{} = {digits}{}", field.name, if digits.len() < field.value.len() { "…" } else { "" })
    });
    let lines: String = sections.chain(fields).map(|line| format!("\n      {line}")).collect();
    failure.notes.insert(0, format!("the record is{lines}"));
    failure
}
