//! `cdsl run` and `cdsl sim`.

use std::path::Path;

use super::console::Console;
use super::files;
use super::options::{Inputs, Run, Sim, TargetChoice, borrowed};
use super::source::bind_arguments;
use crate::asm;
use crate::data::{Signature, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::{Errors, Executable, Report, samples};
use crate::front::Program;

pub fn run(options: &Run, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let arguments =
        options.inputs.bind(&options.kernel.file, &module.signature, &mut program, console, sources)?;
    let executable = Executable::compile(module, &target, &options.compiler.backend(), sources)?;
    let report = executable.run(&arguments, options.inputs.limit.max_cycles, None, sources)?;
    options.inputs.deliver(&report, console)
}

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

    let mut scope = Program::for_signature(executable.signature(), sources);
    let arguments =
        options.inputs.bind(&options.file, executable.signature(), &mut scope, console, sources)?;
    let mut write_line = |line: &str| console.trace(line);
    let trace = options.trace.then_some(&mut write_line as &mut dyn FnMut(&str));
    let report = executable.run(&arguments, options.inputs.limit.max_cycles, trace, sources)?;
    options.inputs.deliver(&report, console)
}

impl Inputs {
    /// Also checks `--save`, so that a mistake in it costs no run.
    fn bind(
        &self,
        input: &Path,
        signature: &Signature,
        scope: &mut Program,
        console: Console,
        sources: &mut Sources,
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
        bind_arguments(signature, &borrowed(&self.arguments), scope, console, sources)
    }

    fn deliver(&self, report: &Report, console: Console) -> Result<(), Errors> {
        let contents = self
            .save
            .iter()
            .map(|(name, path)| samples::write(report.value(name).expect("`bind` checked the name"), path));
        for ((_, path), contents) in self.save.iter().zip(contents.collect::<Result<Vec<_>, _>>()?) {
            files::write(Path::new(path), &contents)?;
        }
        Ok(console.answer(|| report.to_string(), || report.to_json())?)
    }
}
