//! The counts with which `test` and `vectors` end.

use serde_json::json;

use super::console::{Console, Status};
use crate::diagnostics::{Code, Diagnostic};

#[derive(Default, serde::Serialize)]
pub struct Tally<'a> {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// The fields of a known-answer file that nothing used.
    #[serde(rename = "unused_fields", skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<&'a str>,
}

impl Tally<'_> {
    /// Prints the counts. Running nothing is the error that `noun` words.
    pub fn conclude(&self, noun: &str, console: Console) -> Result<Status, Diagnostic> {
        let Tally { passed, failed, skipped, .. } = *self;
        if !self.unused.is_empty() {
            console.progress(&format!("unused fields: {}", self.unused.join(", ")))?;
        }
        console
            .answer(|| format!("{passed} passed, {failed} failed, {skipped} skipped\n"), || json!(self))?;
        match (passed, failed, skipped) {
            (0, 0, 0) => Err(Diagnostic::new(Code::NoTests, format!("there is no {noun} to run"))),
            (0, 0, _) => Err(Diagnostic::new(Code::NoTests, format!("every {noun} was skipped"))),
            (_, 0, _) => Ok(Status::Success),
            _ => Ok(Status::Error),
        }
    }
}
