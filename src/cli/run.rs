//! `cdsl run` and `cdsl sim`.

use std::io::IsTerminal;
use std::path::Path;

use super::assembly;
use super::console::Console;
use super::options::{Inputs, Run, Sim, borrowed};
use super::outputs::Outputs;
use super::source::surroundings;
use crate::data::{Signature, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::samples::{self, Location, Timing};
use crate::driver::{Errors, Executable, Report, arguments, plot};
use crate::front::Program;

pub fn run(options: &Run, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let plan = options.inputs.plan(&module.signature, &mut program, sources)?;
    let executable = Executable::compile(module, &target, &options.compiler.backend(), sources)?;
    let (entry, max_cycles) =
        (program.entry(options.kernel.entry.as_deref())?, options.inputs.limit.max_cycles);
    program.probe(entry, &plan.arguments, max_cycles, sources, &mut |line| console.log("dbg", line));
    let bench = options.core.bench(&target, console)?;
    executable.check_on(bench.as_ref(), &plan.arguments, max_cycles)?;
    let report =
        Report { ran_on_core: bench.is_some(), ..executable.measure(&plan.arguments, max_cycles, sources)? };
    options.inputs.deliver(&report, options.explain, plan, console)
}

pub fn sim(options: &Sim, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (file, target) = assembly::open(&options.file, &options.target, sources)?;
    let executable = Executable::assemble(file, target.machine("`sim`")?, sources)?;

    let mut scope = Program::for_signature(executable.signature(), sources);
    let plan = options.inputs.plan(executable.signature(), &mut scope, sources)?;
    let bench = options.core.bench(&target, console)?;
    executable.check_on(bench.as_ref(), &plan.arguments, options.inputs.limit.max_cycles)?;
    let mut write_line = |line: &str| console.trace(line);
    let trace = options.trace.then_some(&mut write_line as &mut dyn FnMut(&str));
    let report = executable.run(&plan.arguments, options.inputs.limit.max_cycles, trace, sources)?;
    options.inputs.deliver(&Report { ran_on_core: bench.is_some(), ..report }, false, plan, console)
}

/// What is known of a run before it starts.
struct Plan {
    arguments: Vec<Value>,
    outputs: Outputs,
    timing: Option<Timing>,
}

impl Inputs {
    /// Also checks `--save` and `--plot`, so that a mistake in them costs no run.
    fn plan(
        &self,
        signature: &Signature,
        scope: &mut Program,
        sources: &mut Sources,
    ) -> Result<Plan, Errors> {
        let mut surroundings = surroundings(scope, sources);
        let arguments = arguments::bind(signature, &borrowed(&self.arguments), &mut surroundings)?;
        let mutable = signature.parameters.iter().zip(&arguments).filter(|(it, _)| it.mode.is_mutable());
        let mut types: Vec<(&str, &Type)> = mutable.map(|(it, value)| (&*it.name, &value.ty)).collect();
        types.push((Report::RESULT, &signature.result));
        let type_of = |name: &str, verb: &str| {
            types.iter().find(|(known, _)| *known == name).map(|(_, ty)| *ty).ok_or_else(|| {
                Diagnostic::new(Code::WrongUsage, format!("there is no output `{name}` to {verb}"))
                    .with_help(suggestion(name, types.iter().map(|(known, _)| *known)))
            })
        };
        let mut outputs = Outputs::default();
        for (name, text) in &self.save {
            let (ty, location) = (type_of(name, "save")?, Location::parse(text));
            let given = self.arguments.iter().find(|(parameter, _)| parameter == name);
            let own = given
                .and_then(|(_, value)| value.strip_prefix('@'))
                .map(|own| Location::parse(own).paths(ty));
            for (position, path) in location.paths(ty).iter().enumerate() {
                outputs.add(Path::new(path), own.iter().find_map(|own| own.get(position)).map(Path::new))?;
            }
            samples::check_saving(ty, location)?;
        }
        for (name, path) in &self.plot {
            plot::check(type_of(name, "plot")?, name, path)?;
            outputs.add(Path::new(path), None)?;
        }
        Ok(Plan { arguments, outputs, timing: surroundings.timing })
    }

    fn deliver(
        &self,
        report: &Report,
        explains: bool,
        Plan { outputs, timing, .. }: Plan,
        console: Console,
    ) -> Result<(), Errors> {
        let value = |name: &str| report.value(name).expect("the plan checked the name");
        let (mut contents, mut remarks) = (Vec::new(), String::new());
        for (name, text) in &self.save {
            let (value, location) = (value(name), Location::parse(text));
            let rate = self.rate.or(timing.map(|timing| timing.rate_of(&value.ty)));
            contents.extend(samples::write(value, location, rate)?);
            if let Some(rate) =
                samples::stated_rate(&value.ty, location, rate).filter(|_| self.rate.is_none())
            {
                remarks +=
                    &format!("`{}` has {rate} samples a second; `--rate` sets another\n", location.path);
            }
        }
        contents.extend(self.plot.iter().map(|(name, _)| plot::svg(value(name), name).into_bytes()));
        outputs.write(contents)?;
        let shown = || report.text(std::io::stdout().is_terminal()) + &remarks;
        let slow = report.figures.as_ref().filter(|_| explains).map(|figures| &figures.slow_loops);
        let text = || match slow {
            Some(slow) if slow.is_empty() => {
                format!("{}\nNo hot loop is kept from being spread or overlapped.\n", shown())
            }
            _ => slow.into_iter().flatten().fold(shown(), |text, slow| format!("{text}\n{slow}")),
        };
        let json = || {
            let mut json = report.to_json();
            slow.inspect(|slow| json["slow_loops"] = serde_json::json!(slow));
            json
        };
        Ok(console.answer(text, json)?)
    }
}
