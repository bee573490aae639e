//! What is wrong with a machine file, and whether the file or a `--set` is to blame.

use std::ops::Range;

use super::overrides::{self, Override};
use crate::diagnostics::{self, Code, Diagnostic, Sources, Span, suggestion};

#[derive(Debug)]
pub struct MachineError {
    code: Code,
    /// Bytes of the text, or past its end for an override.
    place: Option<Range<usize>>,
    message: String,
    help: Option<String>,
}

impl MachineError {
    pub fn invalid(place: Range<usize>, message: impl Into<String>) -> MachineError {
        MachineError { code: Code::InvalidMachine, place: Some(place), message: message.into(), help: None }
    }

    pub fn unknown(place: Range<usize>, what: &str, name: &str, known: &[impl AsRef<str>]) -> MachineError {
        let error = MachineError::invalid(place, format!("there is no {what} `{name}`"));
        let help = suggestion(name, known.iter().map(AsRef::as_ref));
        MachineError { code: Code::UnknownMachineName, help: Some(help), ..error }
    }

    /// An error in a function that the file holds.
    pub fn from_diagnostic(place: Range<usize>, error: Diagnostic) -> MachineError {
        let help = error.help.map(|help| help.message);
        MachineError { code: error.code, place: Some(place), message: error.message, help }
    }

    pub fn unusable(reason: impl Into<String>) -> MachineError {
        let message = format!("programs cannot be compiled for this machine: {}", reason.into());
        MachineError { code: Code::UnusableMachine, place: None, message, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> MachineError {
        MachineError { help: Some(help.into()), ..self }
    }

    pub fn into_diagnostic(
        self,
        sources: &Sources,
        file: diagnostics::FileId,
        overrides: &[Override],
    ) -> Diagnostic {
        let diagnostic = Diagnostic::new(self.code, self.message);
        let diagnostic = match self.place {
            Some(place) => match overrides::at(&place, sources.text(file), overrides) {
                Some(setting) => diagnostic.with_note(format!("in `--set {setting}`")),
                None => diagnostic.with_label(Span::new(file, place), ""),
            },
            None => diagnostic
                .with_note(format!("the machine is {}", overrides::describe(sources.name(file), overrides))),
        };
        self.help.into_iter().fold(diagnostic, Diagnostic::with_help).with_ascii_offered(sources)
    }
}

impl From<toml::de::Error> for MachineError {
    fn from(error: toml::de::Error) -> MachineError {
        let place = error.span().unwrap_or_default();
        // Serde gives the unknown key, and then the known ones, each between backticks.
        let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
        match quoted.split_first() {
            Some((key, known)) if error.message().starts_with("unknown field") => {
                MachineError::unknown(place, "key", key, known)
            }
            _ => MachineError::invalid(
                place,
                error.message().replace("missing field", "missing key").replace("i64", "an integer"),
            ),
        }
    }
}
