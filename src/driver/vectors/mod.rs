//! Runs a kernel on the records of a known-answer file.

mod expected;
mod file;
mod mapping;
mod values;
mod verdict;

use rustc_hash::FxHashSet;

use self::expected::Expected;
pub use self::file::Record;
use self::mapping::Input;
pub use self::mapping::{Mapping, Test};
use self::values::{Digits, Unusable, width};
pub use self::verdict::Verdict;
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
    /// Whatever the kernel had answered would have done.
    Unchecked,
    Failed(Diagnostic),
    /// With the reason.
    Skipped(String),
}

impl Mapping {
    /// Tries one record. An error is a fault of the file.
    pub fn judge(
        &self,
        test: &Test,
        run: impl FnOnce(&[Value]) -> Result<Report, Diagnostic>,
    ) -> Result<Outcome, Diagnostic> {
        let (arguments, expected) = match self.prepare(test) {
            Ok(prepared) => prepared,
            Err(Unusable::Unsuited(reason)) => return Ok(Outcome::Skipped(reason)),
            Err(Unusable::Malformed(error)) => return Err(error),
        };
        let (record, verdict) = (test.record, test.verdict);
        let failed = |failure| Outcome::Failed(quote(record, failure));
        let wrong =
            |message, label| Diagnostic::new(Code::WrongAnswer, message).with_label(record.span, label);
        let accepted = match run(&arguments) {
            Ok(report) => {
                Some(report).filter(|report| self.verdict.iter().all(|it| !it.of(report).raw().is_zero()))
            }
            Err(trap)
                if trap.code == Code::Trapped && self.verdict.is_none() && verdict != Verdict::Valid =>
            {
                None
            }
            Err(error) => return Ok(failed(error.with_label(record.span, "on this record"))),
        };
        Ok(match (verdict, accepted) {
            (Verdict::Invalid, None) => Outcome::Passed,
            (Verdict::Invalid, Some(_)) => {
                let error =
                    wrong("the kernel accepted a record that it must reject", "this is marked as invalid");
                failed(match self.verdict {
                    Some(_) => error,
                    None => error.with_help(
                        "a kernel rejects by a trap, or by a `bool` result that is given no field",
                    ),
                })
            }
            (Verdict::Valid, None) => failed(wrong(
                "the kernel rejected a record that it must accept",
                "it returned `false` for this",
            )),
            (Verdict::Acceptable, None) => Outcome::Unchecked,
            (Verdict::Acceptable, Some(_)) if expected.iter().all(Vec::is_empty) => Outcome::Unchecked,
            (_, Some(report)) => self.compare(&expected, &report).map_or_else(failed, |()| Outcome::Passed),
        })
    }

    /// The arguments, and what each check expects.
    fn prepare(
        &self,
        &Test { record, verdict }: &Test,
    ) -> Result<(Vec<Value>, Vec<Vec<Expected>>), Unusable> {
        let expected = self.checks.iter().map(|check| match Expected::all(check, record) {
            Err(_) if verdict == Verdict::Invalid => Ok(Vec::new()),
            Err(Unusable::Unsuited(_)) if verdict == Verdict::Acceptable => Ok(Vec::new()),
            other => other,
        });
        let expected = expected.collect::<Result<Vec<_>, _>>()?;
        let mut arguments = Vec::new();
        for (parameter, input) in &self.parameters {
            arguments.push(match input {
                Input::Constant(value) => value.clone(),
                Input::Fields(names) => Digits::gather(record, names, true)?.value(parameter)?,
                Input::Blank => {
                    let check = self.checks.iter().position(|check| check.output.name == parameter.name);
                    blank(parameter, check.map_or(&[], |check| &expected[check]), record)?
                }
            });
        }
        Ok((arguments, expected))
    }

    fn compare(&self, expected: &[Vec<Expected>], report: &Report) -> Result<(), Diagnostic> {
        self.checks.iter().zip(expected).try_for_each(|(check, expected)| {
            let actual = check.output.of(report);
            expected.iter().try_for_each(|expected| expected.compare(&check.output.name, &actual))
        })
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
