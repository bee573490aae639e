//! `cdsl run` and `cdsl sim`.

use std::path::Path;

use super::console::Console;
use super::files;
use super::options::{Inputs, Run, Sim, TargetChoice, borrowed};
use super::outputs::Outputs;
use super::source::bind_arguments;
use crate::asm;
use crate::data::{Signature, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::samples::{self, Location};
use crate::driver::{Errors, Executable, Report};
use crate::front::Program;

pub fn run(options: &Run, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let (arguments, outputs) = options.inputs.bind(&module.signature, &mut program, sources)?;
    let executable = Executable::compile(module, &target, &options.compiler.backend(), sources)?;
    let (entry, max_cycles) =
        (program.entry(options.kernel.entry.as_deref())?, options.inputs.limit.max_cycles);
    program.probe(entry, &arguments, max_cycles, sources, &mut |line| console.log("dbg", line));
    let report = executable.measure(&arguments, max_cycles, sources)?;
    options.inputs.deliver(&report, options.explain, outputs, console)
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
    let (arguments, outputs) = options.inputs.bind(executable.signature(), &mut scope, sources)?;
    let mut write_line = |line: &str| console.trace(line);
    let trace = options.trace.then_some(&mut write_line as &mut dyn FnMut(&str));
    let report = executable.run(&arguments, options.inputs.limit.max_cycles, trace, sources)?;
    options.inputs.deliver(&report, false, outputs, console)
}

impl Inputs {
    /// Also checks `--save`, so that a mistake in it costs no run.
    fn bind(
        &self,
        signature: &Signature,
        scope: &mut Program,
        sources: &mut Sources,
    ) -> Result<(Vec<Value>, Outputs), Errors> {
        let arguments = bind_arguments(signature, &borrowed(&self.arguments), scope, sources)?;
        let mutable = signature.parameters.iter().zip(&arguments).filter(|(it, _)| it.mode.is_mutable());
        let mut types: Vec<(&str, &Type)> = mutable.map(|(it, value)| (&*it.name, &value.ty)).collect();
        types.push((Report::RESULT, &signature.result));
        let mut outputs = Outputs::default();
        for (name, text) in &self.save {
            let Some((_, ty)) = types.iter().find(|(known, _)| known == name) else {
                let error = Diagnostic::new(Code::WrongUsage, format!("there is no output `{name}` to save"));
                return Err(error.with_help(suggestion(name, types.iter().map(|(known, _)| *known))).into());
            };
            let given = self.arguments.iter().find(|(parameter, _)| parameter == name);
            let own = given.and_then(|(_, value)| value.strip_prefix('@')).map(Location::parse);
            let location = Location::parse(text);
            outputs.add(Path::new(location.path), own.map(|own| Path::new(own.path)))?;
            samples::check_saving(ty, location)?;
        }
        Ok((arguments, outputs))
    }

    fn deliver(
        &self,
        report: &Report,
        explains: bool,
        outputs: Outputs,
        console: Console,
    ) -> Result<(), Errors> {
        let contents = self.save.iter().map(|(name, text)| {
            samples::write(report.value(name).expect("`bind` checked the name"), Location::parse(text))
        });
        outputs.write(contents.collect::<Result<Vec<_>, _>>()?)?;
        let slow = report.figures.as_ref().filter(|_| explains).map(|figures| &figures.slow_loops);
        let text = || match slow {
            Some(slow) if slow.is_empty() => {
                format!("{report}\nNo hot loop is kept from being spread or overlapped.\n")
            }
            _ => slow.into_iter().flatten().fold(report.to_string(), |text, slow| format!("{text}\n{slow}")),
        };
        let json = || {
            let mut json = report.to_json();
            slow.inspect(|slow| json["slow_loops"] = serde_json::json!(slow));
            json
        };
        Ok(console.answer(text, json)?)
    }
}
