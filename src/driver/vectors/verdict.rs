//! Whether a record must be accepted or rejected, as each format spells it.

use std::rc::Rc;

use super::mapping::Mapping;
use super::record::{Field, Record};
use crate::diagnostics::{Code, Diagnostic};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Valid,
    Invalid,
    /// Wycheproof's word for a record that may be rejected, and must give the right outputs if it is not.
    Acceptable,
}

/// What the name of a field says about its value.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    /// A word. A number would be a status to some and a truth to others.
    Outcome,
    IsValid,
    /// It may have no value, as in NIST's `FAIL`.
    IsInvalid,
}

fn question(name: &str) -> Option<Question> {
    Some(match name.to_lowercase().replace(['_', '-', ' '], "").as_str() {
        "result" | "expectedresult" | "verdict" | "outcome" => Question::Outcome,
        "valid" | "isvalid" | "testpassed" | "passed" | "pass" => Question::IsValid,
        "invalid" | "fail" | "fails" | "error" => Question::IsInvalid,
        _ => return None,
    })
}

fn is_field(name: &str) -> bool {
    question(name).is_some()
}

/// Whether a field of this name holds a verdict, and in the same sense as a kernel's `bool`.
pub fn is_true_if_valid(name: &str) -> bool {
    question(name).is_some_and(|question| question != Question::IsInvalid)
}

pub fn is_marked_invalid(record: &Record) -> bool {
    let verdict = |field: &Field| Verdict::of_value(&field.word(), question(&field.name)?);
    record.fields.iter().any(|field| verdict(field) == Some(Verdict::Invalid))
}

/// A reason may follow in brackets, as in `F (2 - R changed)`.
fn word(value: &str) -> String {
    value.split('(').next().unwrap_or_default().trim_matches('"').to_lowercase()
}

impl Verdict {
    fn of_word(word: &str) -> Option<Verdict> {
        match word {
            "p" | "pass" | "passed" | "valid" | "success" | "ok" | "accept" | "accepted" => {
                Some(Verdict::Valid)
            }
            "f" | "fail" | "failed" | "failure" | "invalid" | "reject" | "rejected" => Some(Verdict::Invalid),
            "acceptable" => Some(Verdict::Acceptable),
            // OpenSSL names the step that must fail.
            _ => (word.ends_with("_error") || word.ends_with("_mismatch")).then_some(Verdict::Invalid),
        }
    }

    fn of_value(value: &str, question: Question) -> Option<Verdict> {
        let word = word(value);
        let is_true = match (word.as_str(), question) {
            ("", Question::IsInvalid) | ("true" | "yes", _) => true,
            ("false" | "no", _) => false,
            ("0" | "00" | "1" | "01", Question::IsValid | Question::IsInvalid) => word.ends_with('1'),
            (_, Question::IsInvalid) => return None,
            _ => return Verdict::of_word(&word),
        };
        Some(if is_true == (question == Question::IsInvalid) { Verdict::Invalid } else { Verdict::Valid })
    }
}

impl Mapping {
    /// A field called `Result` may also be data: one that the command names, or digits beside another output.
    pub fn gives_verdict(&self, field: &Field) -> bool {
        let is_data = self.verdict.is_none() && field.value.len() >= 4 && hex::decode(&field.value).is_ok();
        is_field(&field.name) && !self.takes(field) && !is_data
    }

    fn verdict_of(&self, field: &Field) -> Result<Option<Verdict>, Diagnostic> {
        let Some(question) = question(&field.name).filter(|_| self.gives_verdict(field)) else {
            // Botan's files of bad keys and signatures have fields such as `InvalidSignature`.
            let is_bad = !is_field(&field.name) && field.name.starts_with("Invalid") && self.takes(field);
            return Ok(is_bad.then_some(Verdict::Invalid));
        };
        let is_truth = self.verdict_field.as_ref().is_some_and(|name| field.answers_to(name));
        let question = if is_truth && question == Question::Outcome { Question::IsValid } else { question };
        let unknown = || {
            Diagnostic::new(
                Code::InvalidVectors,
                format!("`{}` has a verdict that cdsl does not know", field.name),
            )
            .with_label(field.span, "this says neither to accept nor to reject")
            .with_note(
                "verdicts are written as `Result = P`, `Result = F`, `result = invalid` or `Valid = 0`",
            )
            .with_help(format!("if this is what the kernel returns, write `return={}`", field.name))
        };
        Verdict::of_value(&field.word(), question).map(Some).ok_or_else(unknown)
    }

    /// What the record's own lines say.
    pub fn stated_verdict(&self, record: &Record) -> Result<Option<Verdict>, Diagnostic> {
        let refuse = |field: &Field, message, label| {
            Err(Diagnostic::new(Code::InvalidVectors, message).with_label(field.span, label))
        };
        let mut stated = None;
        for field in &record.fields {
            let Some(verdict) = self.verdict_of(field)? else { continue };
            if *stated.get_or_insert(verdict) != verdict {
                return refuse(field, "a record has two verdicts", "this contradicts an earlier line");
            }
            if record.fields.len() == 1 && !self.takes(field) {
                return refuse(
                    field,
                    "a verdict stands apart from any record",
                    "join this to the lines that it is about",
                );
            }
        }
        // As in `Status = FAIL`. A lone `F` is a hex digit.
        let objects = |field: &&Rc<Field>| {
            field.value.len() > 1 && Verdict::of_word(&word(&field.value)) == Some(Verdict::Invalid)
        };
        match record.fields.iter().find(objects).filter(|_| stated.is_none()) {
            Some(field) => refuse(
                field,
                "a verdict has a name that cdsl does not know",
                "if this is one, call it `Result`",
            ),
            None => Ok(stated),
        }
    }

    /// What a header such as Botan's `[Invalid]` says. A record is valid unless something says otherwise.
    pub fn section_verdict(&self, record: &Record) -> Result<Verdict, Diagnostic> {
        for field in record.context.iter().filter(|field| field.in_header) {
            if let Some(verdict) = self.verdict_of(field)? {
                return Ok(verdict);
            }
        }
        let named = |section: &String| match section.to_lowercase().split([' ', '_', '-']).next() {
            Some("valid") => Some(Verdict::Valid),
            Some("invalid") => Some(Verdict::Invalid),
            _ => None,
        };
        Ok(record.sections.iter().rev().find_map(named).unwrap_or(Verdict::Valid))
    }
}
