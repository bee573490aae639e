//! The files, tests and arguments that `test` and `prove` are given, and the command that replays one case.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{Libraries, named};
use super::source;
use crate::data::{Signature, Value};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, arguments};
use crate::front::{Entry, Program};
use crate::prove::Given;

#[derive(Args)]
pub struct Selection {
    /// Source files, or library modules such as std::aes; and values for parameters
    #[arg(required = true, value_name = "FILE|NAME=VALUE")]
    words: Vec<PathBuf>,
    #[command(flatten)]
    pub libraries: Libraries,
    /// Skip the tests whose names do not contain this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    filter: Option<String>,
}

fn pair(word: &Path) -> Option<(String, String)> {
    let (name, value) = named(word.to_str()?).ok()?;
    (name.chars().all(unicode_ident::is_xid_continue) && !word.exists()).then_some((name, value))
}

impl Selection {
    pub fn files(&self) -> Result<Vec<&Path>, Diagnostic> {
        let files =
            Vec::from_iter(self.words.iter().map(PathBuf::as_path).filter(|word| pair(word).is_none()));
        if files.is_empty() { Err(Diagnostic::new(Code::WrongUsage, "no file is given")) } else { Ok(files) }
    }

    pub fn pairs(&self) -> Vec<(String, String)> {
        self.words.iter().filter_map(|word| pair(word)).collect()
    }

    /// With values, only those that take them all; and a filter that is the whole name of a test means just that one.
    pub fn tests(&self, program: &Program) -> Vec<Entry> {
        let (filter, pairs) = (self.filter.as_deref().unwrap_or_default(), self.pairs());
        let is_whole = !pairs.is_empty() && program.tests().iter().any(|test| test.name == filter);
        let is_chosen =
            |test: &&Entry| if is_whole { test.name == filter } else { test.name.contains(filter) };
        let takes_all = |test: &Entry| {
            let parameters = program.lower(test).signature.parameters;
            pairs.iter().all(|(name, _)| parameters.iter().any(|it| it.name == *name))
        };
        let chosen = program.tests().iter().filter(is_chosen).cloned();
        let (takers, others): (Vec<_>, _) = chosen.partition(|test| pairs.is_empty() || takes_all(test));
        if takers.is_empty() { others } else { takers }
    }

    /// For each parameter.
    pub fn given(
        &self,
        signature: &Signature,
        scope: &mut Program,
        sources: &mut Sources,
    ) -> Result<Vec<Given>, Errors> {
        let pairs = self.pairs();
        arguments::check_names(signature, pairs.iter().map(|(name, _)| name.as_str()), &[])?;
        let given = signature.parameters.iter().map(|parameter| {
            match pairs.iter().find(|(name, _)| *name == parameter.name) {
                Some((_, text)) => {
                    arguments::value(text, parameter, &mut source::surroundings(scope, sources))
                        .map(Given::Value)
                }
                None => Ok(Given::Nothing),
            }
        });
        given.collect()
    }

    /// The options of this process, but for those that choose cases.
    pub fn other_options(&self) -> Vec<String> {
        let (mut words, mut kept) =
            (std::env::args_os().skip(1).filter(|word| word != "--json").skip(1), Vec::new());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            match text.split('=').next() {
                Some("--filter" | "--cases" | "--seed" | "--lib") if !text.contains('=') => _ = words.next(),
                Some("--filter" | "--cases" | "--seed" | "--lib" | "--") => {}
                _ if self.words.iter().any(|own| own == &word) => {}
                _ => kept.push(text),
            }
        }
        kept
    }

    /// Adds the arguments of a failure, and the command that runs the test on just them.
    pub fn with_case(
        &self,
        error: Diagnostic,
        (file, signature): (&Path, &Signature),
        options: &[String],
        arguments: &[Value],
    ) -> Diagnostic {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let mut words = vec!["cdsl".to_owned(), "test".to_owned(), text(file.as_os_str())];
        words.extend(
            self.libraries.folders.iter().flat_map(|folder| ["--lib".to_owned(), text(folder.as_os_str())]),
        );
        words.extend(options.iter().cloned().chain(["--filter".to_owned(), signature.name.clone()]));
        let values = signature
            .parameters
            .iter()
            .zip(arguments)
            .map(|(it, value)| format!(" {}={}", it.name, quoted(&value.to_string())));
        let command =
            Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ") + &String::from_iter(values);
        with_arguments(error, signature, arguments).with_help(format!("replay it with: {command}"))
    }
}

pub fn with_arguments(mut error: Diagnostic, signature: &Signature, arguments: &[Value]) -> Diagnostic {
    let notes =
        signature.parameters.iter().zip(arguments).map(|(it, value)| format!("{} = {value}", it.name));
    error.notes.splice(..0, notes);
    error
}

fn quoted(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).expect("every character is allowed").into_owned()
}
