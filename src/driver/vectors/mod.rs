//! Runs a kernel on the records of a known-answer file.

mod expected;
mod formats;
mod mapping;
mod monte_carlo;
mod record;
mod selection;
mod source;
mod values;
mod verdict;

use rustc_hash::FxHashSet;

use self::expected::Expected;
use self::mapping::Input;
pub use self::mapping::{Mapping, Test};
pub use self::record::Record;
pub use self::selection::Selection;
use self::values::{Unusable, spelling, width};
pub use self::verdict::Verdict;
use super::Report;
use super::slot::Slot;
use crate::data::{Parameter, TrapKind, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources};

/// A failure quotes this many digits of each of the record's fields.
const QUOTED_DIGITS: usize = 128;

/// The chosen records of a file. `answers` holds the expected results, if `file` is an ACVP prompt.
pub fn records(
    sources: &Sources,
    file: FileId,
    answers: Option<FileId>,
    selection: &Selection,
) -> Result<Vec<Record>, Diagnostic> {
    let records =
        formats::records(sources, file, answers).map_err(|error| error.with_ascii_offered(sources))?;
    let name = sources.name(file);
    if records.is_empty() {
        return Err(Diagnostic::new(Code::MissingVectors, format!("`{name}` has no records")));
    }
    selection.apply(records, name)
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

/// The arguments of a run, and what each check expects.
type Prepared = (Vec<Value>, Vec<Vec<Expected>>);

/// Why a Monte Carlo test did not reach its last run.
enum Broken {
    Record(Unusable),
    Run(Diagnostic),
}

impl From<Unusable> for Broken {
    fn from(cause: Unusable) -> Broken {
        Broken::Record(cause)
    }
}

impl Mapping {
    /// Tries one record. An error is a fault of the file.
    pub fn judge(
        &self,
        &Test { record, verdict }: &Test,
        run: impl Fn(&[Value]) -> Result<Report, Diagnostic>,
    ) -> Result<Outcome, Diagnostic> {
        let (arguments, expected) = match self.prepare_last_run(record, verdict, &run) {
            Ok(prepared) => prepared,
            Err(Broken::Record(Unusable::Unsuited(reason))) => return Ok(Outcome::Skipped(reason)),
            Err(Broken::Record(Unusable::Malformed(error))) => return Err(error),
            Err(Broken::Run(error)) => {
                return Ok(Outcome::Failed(quote(record, error.with_label(record.span, "on this record"))));
            }
        };
        let is_refusal = |trap: &Diagnostic| {
            let is_deliberate =
                record.expects_refusals && trap.message.contains(&TrapKind::Assertion.to_string());
            trap.code == Code::Trapped && (self.verdict.is_none() || is_deliberate)
        };
        let failed = |failure| Outcome::Failed(quote(record, failure));
        let wrong =
            |message, label| Diagnostic::new(Code::WrongAnswer, message).with_label(record.span, label);
        let accepted = match run(&arguments) {
            Ok(report) => {
                Some(report).filter(|report| self.verdict.iter().all(|it| !it.of(report).raw().is_zero()))
            }
            Err(trap) if is_refusal(&trap) && verdict != Verdict::Valid => None,
            Err(error) => return Ok(failed(error.with_label(record.span, "on this record"))),
        };
        Ok(match (verdict, accepted) {
            (Verdict::Invalid, None) => Outcome::Passed,
            (Verdict::Invalid, Some(report))
                if self.verdict.is_none() && self.finds_forgery(&expected, &report) =>
            {
                Outcome::Passed
            }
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

    fn finds_forgery(&self, expected: &[Vec<Expected>], report: &Report) -> bool {
        let mut checks = self.checks.iter().zip(expected);
        checks.any(|(check, all)| all.iter().any(|expected| expected.is_forged_tag(&check.output.of(report))))
    }

    fn prepare_last_run(
        &self,
        record: &Record,
        verdict: Verdict,
        run: impl Fn(&[Value]) -> Result<Report, Diagnostic>,
    ) -> Result<Prepared, Broken> {
        let (Some(chain), Some(check)) = (&record.chain, self.checks.first()) else {
            return Ok(self.prepare(record, verdict)?);
        };
        let last = chain.last_run(record, &check.sources[0].name, |next| {
            let report = run(&self.prepare(next, verdict)?.0).map_err(Broken::Run)?;
            Ok::<_, Broken>(spelling(&check.output.of(&report)))
        })?;
        Ok(self.prepare(&last, verdict)?)
    }

    fn prepare(&self, record: &Record, verdict: Verdict) -> Result<Prepared, Unusable> {
        let expected = (0..self.checks.len()).map(|position| match Expected::all(self, position, record) {
            Err(_) if verdict == Verdict::Invalid => Ok(Vec::new()),
            Err(Unusable::Unsuited(_)) if verdict == Verdict::Acceptable => Ok(Vec::new()),
            other => other,
        });
        let expected = expected.collect::<Result<Vec<_>, _>>()?;
        let mut arguments = Vec::new();
        for (position, (parameter, input)) in self.parameters.iter().enumerate() {
            arguments.push(match input {
                Input::Constant(value) => value.clone(),
                Input::Fields(_) => self.share(record, position, true)?.value(parameter)?,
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
    let bytes = match (expected, record::find(&record.fields, "CT")) {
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
        let value = field.word();
        let digits: String = value.chars().take(QUOTED_DIGITS).collect();
        format!("{} = {digits}{}", field.name, if digits.len() < value.len() { "…" } else { "" })
    });
    let lines: String = sections.chain(fields).map(|line| format!("\n      {line}")).collect();
    failure.notes.insert(0, format!("the record is{lines}"));
    failure
}
