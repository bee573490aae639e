//! Standard output and standard error, as text or as JSON.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::diagnostics::{Code, Colour, Diagnostic, Sources};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Success = 0,
    Error = 1,
    Usage = 2,
    Trap = 3,
}

#[derive(Clone, Copy)]
pub struct Console {
    pub json: bool,
    colour: Colour,
}

impl Console {
    pub fn new(json: bool) -> Console {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Console {
            json,
            colour: if io::stderr().is_terminal() && !refused { Colour::On } else { Colour::Off },
        }
    }

    /// Prints a command's result in the form that was asked for.
    pub fn answer(
        self,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> serde_json::Value,
    ) -> Result<(), Diagnostic> {
        if self.json { print(&format!("{}\n", json())) } else { print(&text()) }
    }

    /// Prints a line that JSON output has no room for.
    pub fn progress(self, line: &str) -> Result<(), Diagnostic> {
        if self.json { Ok(()) } else { print(&format!("{line}\n")) }
    }

    /// It draws only on a terminal.
    pub fn progress_bar(self, length: usize, things: &str) -> ProgressBar {
        if self.json {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {things}"));
        let bar = ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear);
        bar.with_style(style.expect("the template is valid"))
    }

    /// It turns until it is dropped, and only on a terminal.
    pub fn spinner(self, message: &'static str) -> ProgressBar {
        let spinner = if self.json { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        spinner.enable_steady_tick(Duration::from_millis(200));
        spinner.with_message(message).with_finish(ProgressFinish::AndClear)
    }

    /// A trace can be all but endless, so it ends the process once nobody reads it.
    pub fn trace(self, line: &str) {
        let written = match self.json {
            true => writeln!(io::stderr(), "{}", serde_json::json!({ "trace": line })),
            false => writeln!(io::stdout(), "{line}"),
        };
        if written.is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            std::process::exit(0);
        }
    }

    /// Prints to standard error what the user asked to see of the compiler's work.
    pub fn log(self, kind: &str, text: &str) {
        if !text.is_empty() {
            let line = if self.json {
                serde_json::json!({ kind: text }).to_string()
            } else {
                text.trim_end().into()
            };
            _ = writeln!(io::stderr(), "{line}");
        }
    }

    pub fn report(self, diagnostics: &[Diagnostic], sources: &Sources) {
        for diagnostic in diagnostics {
            let text =
                if self.json { diagnostic.to_json(sources) } else { diagnostic.render(sources, self.colour) };
            // A failure to write to standard error has nowhere to be reported.
            _ = writeln!(io::stderr(), "{text}");
        }
    }
}

/// A reader that has gone away is no error, and leaves the exit status to the command.
pub fn print(text: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Diagnostic> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(Code::UnwritableFile, format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
