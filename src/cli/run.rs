//! `cdsl run` and `cdsl sim`.

use std::path::Path;

use super::console::Console;
use super::files;
use super::options::{Inputs, Sim, TargetChoice};
use crate::asm;
use crate::data::{Signature, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::{Errors, Executable, Report, arguments, samples};

pub fn sim(options: &Sim, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let file = files::read_source(&options.file, sources)?;
    let (record, _) = asm::parse_record(sources, file)?;
    let recorded = if options.target.target.is_none() { &record.overrides[..] } else { &[] };
    let choice = TargetChoice {
        target: options.target.target.clone(),
        overrides: [recorded, &options.target.overrides].concat(),
    };
    let target = choice.load(&record.name, sources)?;
    let executable = Executable::assemble(file, target.machine("`sim`")?, sources)?;

    let arguments = options.inputs.bind(&options.file, executable.signature(), &mut Numbers)?;
    let mut write_line = |line: &str| console.trace(line);
    let trace = options.trace.then_some(&mut write_line as &mut dyn FnMut(&str));
    let report = executable.run(&arguments, options.inputs.limit.max_cycles, trace, sources)?;
    options.inputs.deliver(&report, console)
}

/// Takes an expression as a list of numbers.
struct Numbers;

impl arguments::Surroundings for Numbers {
    fn evaluate(&mut self, expression: &str, parameter: &crate::data::Parameter) -> Result<Value, Errors> {
        let numbers = expression.trim_matches(['[', ']']).into();
        Ok(samples::read(numbers, expression, &crate::driver::slot::Slot::of(parameter))?)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, Diagnostic> {
        files::read_bytes(Path::new(path))
    }
}

impl Inputs {
    /// Also checks `--save`, so that a mistake in it costs no run.
    fn bind(
        &self,
        input: &Path,
        signature: &Signature,
        surroundings: &mut dyn arguments::Surroundings,
    ) -> Result<Vec<Value>, Errors> {
        let outputs = signature.parameters.iter().filter(|parameter| parameter.mode.is_mutable());
        let known = outputs.map(|parameter| parameter.name.as_str()).chain([Report::RESULT]);
        for (name, path) in &self.save {
            if !known.clone().any(|known| known == name) {
                let error = Diagnostic::new(Code::WrongUsage, format!("there is no output `{name}` to save"));
                return Err(error.with_help(suggestion(name, known)).into());
            }
            files::protect_input(input, Path::new(path))?;
        }
        let given: Vec<_> =
            self.arguments.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        arguments::bind(signature, &given, surroundings)
    }

    fn deliver(&self, report: &Report, console: Console) -> Result<(), Errors> {
        for (name, path) in &self.save {
            let value = report.value(name).expect("`bind` checked the name");
            files::write(Path::new(path), &samples::write(value, path)?)?;
        }
        Ok(console.answer(|| report.to_string(), || report.to_json())?)
    }
}
