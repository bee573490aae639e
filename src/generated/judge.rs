//! Runs one kernel in every way that there is, and compares each with the unoptimised interpreter.

use std::panic::{self, AssertUnwindSafe};

use super::random::Random;
use crate::backend::{self, Options};
use crate::data::{Parameter, Type, Value};
use crate::diagnostics::{Code, Colour, Diagnostic, Sources};
use crate::floor;
use crate::front::NoFiles;
use crate::front::Program;
use crate::ir::interpret::{self, Stopped};
use crate::ir::{self, Module};
use crate::machine::Machine;
use crate::native::{self, Native};
use crate::sim::{self, Cause, Failure};

/// Sets of arguments for each kernel.
const RUNS: u64 = 4;
/// A run that takes more steps than this is passed over.
const MOST_STEPS: u64 = 30_000;
const MOST_CYCLES: u64 = 60_000_000;

#[derive(Debug)]
pub struct Fault {
    /// The same for the same fault in a smaller program.
    pub kind: String,
    pub detail: String,
    pub options: Option<Options>,
}

/// The runs that were compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compared {
    pub finished: usize,
    pub trapped: usize,
}

/// The outputs and then the result, or nothing after a trap.
type Answer = Option<Vec<Value>>;

fn fault(kind: impl Into<String>, detail: impl Into<String>) -> Fault {
    let kind = kind.into().replace(|sign: char| sign.is_ascii_digit(), "");
    Fault { kind, detail: detail.into(), options: None }
}

pub fn check(source: &str, sources: &mut Sources) -> Result<Program, Fault> {
    let (program, diagnostics) = Program::check(sources.add("source", source), sources, &NoFiles);
    program.ok_or_else(|| {
        let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        fault(
            "the program is refused",
            error.map(|error| error.render(sources, Colour::Off)).unwrap_or_default(),
        )
    })
}

/// Judges the only kernel of `source`, compiled with each of `choices`: for the machine, or else as C.
pub fn judge(source: &str, machine: Option<&Machine>, choices: &[Options]) -> Result<Compared, Fault> {
    let mut sources = Sources::default();
    let module = guarded(|| Ok(check(source, &mut sources)?.kernel(None).expect("there is one kernel")))?;
    let mut runs = Vec::new();
    for run in 0..RUNS {
        let arguments: Vec<Value> =
            module.signature.parameters.iter().map(|parameter| argument(parameter, run)).collect();
        let answer = guarded(|| Ok(interpreted(&module, &arguments, MOST_STEPS)))?;
        runs.extend(answer.map(|answer| (arguments, answer)));
    }
    let mut compared = Compared::default();
    for options in choices {
        let is_compiled = guarded(|| match machine {
            Some(machine) => compare(&module, machine, &sources, options, &runs),
            None => [&module, &with_secrets(&module)]
                .into_iter()
                .try_for_each(|module| compare_in_c(module, &sources, options, &runs))
                .map(|()| true),
        });
        if is_compiled.map_err(|fault| Fault { options: Some(*options), ..fault })? {
            runs.iter().for_each(|(_, answer)| match answer {
                Some(_) => compared.finished += 1,
                None => compared.trapped += 1,
            });
        }
    }
    Ok(compared)
}

/// Those of all the runs that finish, with the default options. `None` if none does, or the kernel does not fit.
pub fn cycles(source: &str, machine: &Machine) -> Option<u64> {
    let mut sources = Sources::default();
    let module = check(source, &mut sources).ok()?.kernel(None).expect("there is one kernel");
    let built = backend::compile(&module, machine, &sources, &Options::default()).ok()?;
    let runs = (0..RUNS).map(|run| {
        Vec::from_iter(module.signature.parameters.iter().map(|parameter| argument(parameter, run)))
    });
    let finishing = runs.filter(|arguments| interpreted(&module, arguments, MOST_STEPS).flatten().is_some());
    finishing
        .map(|arguments| {
            sim::run(&built.program, machine, &arguments, MOST_CYCLES, None).expect("it finishes").cycles
        })
        .reduce(|a, b| a + b)
}

/// Whether the kernel fits the machine.
fn compare(
    module: &Module,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
    runs: &[(Vec<Value>, Answer)],
) -> Result<bool, Fault> {
    let built = match backend::compile(module, machine, sources, options) {
        Ok(built) => built,
        Err(error) if error.code == Code::DoesNotFit => return Ok(false),
        Err(error) => {
            let cause = error.notes.first().unwrap_or(&error.message);
            let kind: String = cause.split('`').step_by(2).flat_map(str::chars).take(48).collect();
            return Err(fault(format!("compiling fails: {kind}"), error.render(sources, Colour::Off)));
        }
    };
    crate::image::tests::round_trip(&built.program, machine).map_err(|error| fault(error, ""))?;
    // With lanes in its types, the IR is only for reading.
    let optimised = (!built.is_protected).then_some(&built.ir);
    // The text form must keep all that the interpreter needs.
    let optimised =
        optimised.map(|module| ir::reread(module, &backend::target_of(machine).formulas)).transpose();
    let optimised = optimised.map_err(|error| fault("the IR's text does not read back", error))?;
    for (arguments, expected) in runs {
        if let Some(optimised) = &optimised {
            let given = interpreted(optimised, arguments, 100 * MOST_STEPS);
            let given = given.ok_or_else(|| fault("the optimised IR does not stop", listed(arguments)))?;
            agree("the optimised IR", arguments, expected, &given)?;
        }
        let simulated = match sim::run(&built.program, machine, arguments, MOST_CYCLES, None) {
            Ok(outcome) if built.schedule_bound(&outcome).cycles > outcome.cycles => {
                return Err(fault("the schedule bound is above the cycles", listed(arguments)));
            }
            Ok(outcome)
                if floor::of_run(
                    &built.ir,
                    machine,
                    arguments,
                    &Vec::from_iter(outcome.outputs.iter().chain([&outcome.result])),
                )
                .cycles
                    > outcome.cycles =>
            {
                return Err(fault("the lower bound is above the cycles", listed(arguments)));
            }
            Ok(outcome) => Some(answer(outcome.outputs, outcome.result)),
            Err(Failure::Fault(crash)) if matches!(*crash.cause, Cause::Trap { .. }) => None,
            Err(crash) => {
                return Err(fault("the machine crashes", format!("{crash:?}\n{}", listed(arguments))));
            }
        };
        agree("the machine", arguments, expected, &simulated)?;
    }
    Ok(true)
}

/// C with secrets is printed in quite another way. The marks come after the checker, so any program will do.
fn with_secrets(module: &Module) -> Module {
    let mut marked = module.clone();
    let entry = &mut marked.functions[module.entry.index()];
    entry.secret_parameters = (0..entry.parameters().len()).collect();
    marked
}

fn compare_in_c(
    module: &Module,
    sources: &Sources,
    options: &Options,
    runs: &[(Vec<Value>, Answer)],
) -> Result<(), Fault> {
    let failure = |error: Diagnostic| {
        let cause =
            error.notes.iter().find_map(|note| Some(note.split_once("error")?.1)).unwrap_or(&error.message);
        let kind = cause.rsplit_once('[').map_or(cause, |(_, warning)| warning);
        fault(
            format!("the C fails: {}", kind.chars().take(40).collect::<String>()),
            error.render(sources, Colour::Off),
        )
    };
    // The program's size chooses among the three ways to compile it.
    let way = module.functions.iter().map(|function| function.instructions.len()).sum::<usize>() % 4;
    let options = crate::c::Options { is_small: way == 0, keeps_fast_path: way >= 2, ..options.for_c() };
    let native = Native::build(module, sources, options).map_err(failure)?;
    for (arguments, expected) in runs {
        let given = match native.run(arguments, MOST_CYCLES) {
            Ok((result, outputs)) => Some(answer(outputs, result)),
            Err(native::Stopped::Trap { .. }) => None,
            Err(native::Stopped::Fault) => return Err(fault("the C detects a fault", listed(arguments))),
            Err(native::Stopped::OutOfTime(_)) => {
                return Err(fault("the C does not stop", listed(arguments)));
            }
            Err(native::Stopped::Failed(error)) => return Err(failure(error)),
        };
        agree("the C", arguments, expected, &given)?;
    }
    Ok(())
}

fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(fault(format!("a panic: {}", message.chars().take(40).collect::<String>()), message))
    })
}

/// It depends on the parameter's name alone, and so stays the same while a program shrinks.
pub fn argument(parameter: &Parameter, run: u64) -> Value {
    let random = Random::new(run, &parameter.name);
    match parameter.mode.is_slice() {
        true => random.value(Type::array(
            parameter.ty.clone(),
            random.pick(&[0, 1, 2, 3, 4, 5, 8, 8, 9, 9, 13, 17, 38]),
        )),
        false if parameter.name == "n" => {
            Value::scalar(parameter.ty.clone(), &[3u8, 0, 8, 1][run as usize].into())
        }
        false => random.value(parameter.ty.clone()),
    }
}

/// Nothing if it does not stop within the steps.
fn interpreted(module: &Module, arguments: &[Value], steps: u64) -> Option<Answer> {
    match interpret::run_kernel(module, arguments, steps) {
        Ok(finished) => Some(Some(answer(finished.outputs, finished.result))),
        Err(Stopped::Trap { .. }) => Some(None),
        Err(Stopped::OutOfSteps { .. } | Stopped::OutOfMemory { .. }) => None,
    }
}

fn answer(outputs: Vec<Value>, result: Value) -> Vec<Value> {
    outputs.into_iter().chain([result]).map(Value::canonical).collect()
}

fn agree(who: &str, arguments: &[Value], expected: &Answer, given: &Answer) -> Result<(), Fault> {
    if expected == given {
        return Ok(());
    }
    let shown = |answer: &Answer| answer.as_deref().map_or("a trap".to_owned(), listed);
    let detail =
        format!("arguments {}\nexpected  {}\ngiven     {}", listed(arguments), shown(expected), shown(given));
    Err(fault(format!("{who} gives a wrong answer"), detail))
}

fn listed(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}
