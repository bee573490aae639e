//! Custom instructions: operations whose meaning is a function of the language, written in the machine file.

use std::sync::Arc;

use super::error::MachineError;
use super::file::Name;
use super::meaning::Meaning;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::front::{NoFiles, Program};
use crate::ir::{Formula, Type};
use crate::opt;

const MOST_SOURCES: usize = 4;
const MOST_SOURCE_WORDS: u32 = 8;
const MOST_WORDS: u32 = 4;

#[derive(Clone, Debug)]
pub struct CustomFunction {
    /// Its text without indentation, by which two operations share it.
    pub text: String,
    /// It is named after the first operation that has it.
    pub formula: Arc<Formula>,
}

/// Compiles the functions of one machine file.
pub struct Functions<'a> {
    pub file_text: &'a str,
    pub word_bits: u32,
    pub known: Vec<CustomFunction>,
}

impl Functions<'_> {
    pub fn meaning(&mut self, operation: &str, source: &Name) -> Result<Meaning, MachineError> {
        let mut formula = compile(source.get_ref()).map_err(|error| self.place(error, source))?;
        formula.function.name = operation.to_owned();
        let refuse = |message: String| Err(MachineError::invalid(source.span(), message));
        let words = |ty: Type| ty.bits().div_ceil(self.word_bits).next_power_of_two();
        let (result, inputs) = (words(formula.ty()), formula.inputs().map(words).collect::<Vec<_>>());
        if !(1..=MOST_SOURCES).contains(&inputs.len()) {
            return refuse(format!("an operation has 1 to {MOST_SOURCES} sources, not {}", inputs.len()));
        }
        if inputs.iter().chain([&result]).any(|&words| words > MOST_WORDS) {
            return refuse(format!("an operand has at most {} bits", MOST_WORDS * self.word_bits));
        }
        if inputs.iter().sum::<u32>() > MOST_SOURCE_WORDS {
            return refuse(format!("an operation's sources take at most {MOST_SOURCE_WORDS} registers"));
        }

        let text = source.get_ref().trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let is_same = |known: &CustomFunction| known.text == text;
        let number = self.known.iter().position(is_same).unwrap_or(self.known.len());
        if number == self.known.len() {
            self.known.push(CustomFunction { text, formula: Arc::new(formula) });
        }
        Ok(Meaning::Function {
            number: number as u16,
            sources: std::array::from_fn(|index| inputs.get(index).map_or(0, |&words| words as u8)),
            words: result as u8,
        })
    }

    /// Points into the function where the file has it letter for letter, and otherwise at all of it.
    fn place(&self, error: Diagnostic, source: &Name) -> MachineError {
        let written = self.file_text.get(source.span()).and_then(|written| written.find(source.get_ref()));
        let within = error.span().filter(|span| span.file == Default::default()).zip(written);
        let place = within.map_or(source.span(), |(span, offset)| {
            let start = source.span().start + offset;
            start + span.start as usize..start + span.end as usize
        });
        MachineError::from_diagnostic(place, error)
    }
}

fn compile(text: &str) -> Result<Formula, Diagnostic> {
    let mut sources = Sources::default();
    let root = sources.add("the function", text);
    let (program, diagnostics) = Program::check(root, &mut sources, &NoFiles);
    if let Some(error) = diagnostics.into_iter().find(Diagnostic::is_error) {
        return Err(error);
    }
    let program = program.unwrap_or_default();
    let [kernel] = program.kernels() else {
        let message = format!("an operation is one `pub fn`, and this has {}", program.kernels().len());
        return Err(Diagnostic::new(Code::InvalidMachine, message)
            .with_help("mark the operation's function `pub`, and leave its helpers private"));
    };
    opt::formula(program.lower(kernel))
}
