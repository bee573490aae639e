//! A kernel that is ready to run, and its traps as diagnostics.

use super::program::Errors;
use super::report::{Figures, Report, Size};
use super::{Target, slow_loops};
use crate::asm::{self, Place, Places, Program};
use crate::data::{Signature, TrapKind, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources, Span};
use crate::ir::Module;
use crate::ir::interpret::{self, Stopped};
use crate::machine::{Machine, OperationId};
use crate::native::{self, Native};
use crate::rtl::Bench;
use crate::sim::{self, Cause, Failure, Fault};
use crate::{backend, floor, protect};

pub enum Executable {
    Interpreted(Module),
    Native(Box<Native>),
    Compiled(Machine, Box<backend::Built>),
    Assembled(Machine, Box<Program>, Places),
}

const RAISE_THE_LIMIT: &str = "if it needs more, raise `--max-cycles`";

impl Executable {
    pub fn compile(
        module: Module,
        target: &Target,
        options: &backend::Options,
        sources: &Sources,
    ) -> Result<Executable, Diagnostic> {
        Ok(match target {
            Target::Interpreter => {
                // It runs no lanes, but refuses what the other targets do.
                protect::prepare(&mut module.clone(), options.protect)?;
                Executable::Interpreted(module)
            }
            Target::Native => Executable::Native(Box::new(Native::build(&module, sources, options.for_c())?)),
            Target::Machine(machine) => Executable::Compiled(
                (**machine).clone(),
                Box::new(backend::compile(&module, machine, sources, options)?),
            ),
        })
    }

    pub fn assemble(file: FileId, machine: &Machine, sources: &Sources) -> Result<Executable, Errors> {
        let (program, places) = asm::assemble(sources, file, machine).map_err(Errors)?;
        Ok(Executable::Assembled(machine.clone(), Box::new(program), places))
    }

    pub fn signature(&self) -> &Signature {
        match self {
            Executable::Interpreted(module) => &module.signature,
            Executable::Native(native) => native.signature(),
            Executable::Compiled(_, built) => &built.program.signature,
            Executable::Assembled(_, program, _) => &program.signature,
        }
    }

    pub fn program(&self) -> Option<(&Machine, &Program)> {
        match self {
            Executable::Interpreted(_) | Executable::Native(_) => None,
            Executable::Compiled(machine, built) => Some((machine, &built.program)),
            Executable::Assembled(machine, program, _) => Some((machine, program)),
        }
    }

    /// `trace` is given a line for each cycle.
    pub fn run(
        &self,
        arguments: &[Value],
        max_cycles: u64,
        trace: Option<&mut dyn FnMut(&str)>,
        sources: &Sources,
    ) -> Result<Report, Diagnostic> {
        let messages = match self {
            Executable::Interpreted(module) => &module.messages[..],
            Executable::Native(native) => &native.messages,
            Executable::Compiled(_, built) => &built.ir.messages,
            Executable::Assembled(..) => &[],
        };
        self.execute(arguments, max_cycles, trace, sources).map_err(|mut error| {
            let start = error.span().filter(|_| error.code == Code::Trapped).map(Span::before);
            if let Some((_, message)) =
                messages.iter().find(|(assertion, _)| Some(assertion.before()) == start)
            {
                error.message = format!("{}: {message}", TrapKind::Assertion);
            }
            error
        })
    }

    fn execute(
        &self,
        arguments: &[Value],
        max_cycles: u64,
        trace: Option<&mut dyn FnMut(&str)>,
        sources: &Sources,
    ) -> Result<Report, Diagnostic> {
        let (machine, program) = match self {
            Executable::Interpreted(module) => {
                let finished = interpret::run_kernel(module, arguments, max_cycles)
                    .map_err(|stopped| explain_stop(stopped, max_cycles))?;
                return Ok(self.report(finished.result, finished.outputs, None));
            }
            Executable::Native(native) => {
                let (result, outputs) = native.run(arguments, max_cycles).map_err(explain_native_stop)?;
                return Ok(self.report(result, outputs, None));
            }
            Executable::Compiled(machine, built) => (machine, &built.program),
            Executable::Assembled(machine, program, _) => (machine, &**program),
        };
        let outcome =
            sim::run(program, machine, arguments, max_cycles, trace).map_err(|failure| match failure {
                Failure::Loading(error) => error,
                Failure::Fault(fault) => self.explain_fault(&fault, sources),
            })?;
        let schedule_bound = match self {
            Executable::Compiled(_, built) => Some(built.schedule_bound(&outcome)),
            _ => None,
        };
        let is_used = |id: OperationId| {
            program
                .bundles
                .iter()
                .flat_map(|bundle| &bundle.instructions)
                .any(|it| machine[it.operation].meaning == machine[id].meaning)
        };
        let custom = machine.operation_ids().filter(|&id| {
            schedule_bound.is_some()
                && machine.function(machine[id].meaning).is_some_and(|it| it.is_users_own())
        });
        let figures = Figures {
            unused: custom.filter(|&id| !is_used(id)).map(|id| machine[id].name.clone()).collect(),
            cycles: outcome.cycles,
            stalls: outcome.stalls,
            schedule_bound,
            lower_bound: None,
            slow_loops: Vec::new(),
            size: Size::of(program, machine),
            bundle_counts: outcome.bundle_counts,
        };
        Ok(self.report(outcome.result, outcome.outputs, Some(figures)))
    }

    /// If there is a `bench` for its machine, the core must do what the simulator does.
    pub fn check_on(
        &self,
        bench: Option<&Bench>,
        arguments: &[Value],
        max_cycles: u64,
    ) -> Result<(), Diagnostic> {
        let Some((bench, (machine, program))) = bench.zip(self.program()) else { return Ok(()) };
        bench.check(program, machine, arguments, max_cycles)
    }

    /// Runs it, and also finds out how fast it could be, and why it is not.
    pub fn measure(
        &self,
        arguments: &[Value],
        max_cycles: u64,
        sources: &Sources,
    ) -> Result<Report, Diagnostic> {
        let mut report = self.run(arguments, max_cycles, None, sources)?;
        if let (Executable::Compiled(machine, built), Some(figures)) = (self, &mut report.figures) {
            let outputs =
                Vec::from_iter(report.outputs.iter().map(|(_, value)| value).chain([&report.result]));
            figures.lower_bound = Some(floor::of_run(&built.ir, machine, arguments, &outputs));
            figures.slow_loops = slow_loops::of_run(built, &figures.bundle_counts, sources);
        }
        Ok(report)
    }

    /// The values of every target pass through here.
    pub fn report(&self, result: Value, outputs: Vec<Value>, figures: Option<Figures>) -> Report {
        let mutable = self.signature().parameters.iter().filter(|parameter| parameter.mode.is_mutable());
        let outputs = outputs.into_iter().map(Value::canonical);
        Report {
            result: result.canonical(),
            outputs: mutable.map(|parameter| parameter.name.clone()).zip(outputs).collect(),
            figures,
            ran_on_core: false,
        }
    }

    fn explain_fault(&self, fault: &Fault, sources: &Sources) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(fault.cause.code(), fault.to_string());
        if let Executable::Assembled(_, _, places) = self {
            diagnostic = diagnostic
                .with_label(places[&Place::Bundle(fault.bundle)], format!("in cycle {}", fault.cycle));
        }
        match &*fault.cause {
            Cause::Trap { position, shown, .. } => {
                if let Some(asm::SourcePosition { file, line, column }) = position {
                    diagnostic = match sources.word_at(file, *line as usize, *column as usize) {
                        Some(span) => {
                            diagnostic.with_label(span, format!("it trapped here, in cycle {}", fault.cycle))
                        }
                        None => diagnostic.with_note(format!("the trap comes from {file}:{line}:{column}")),
                    };
                }
                with_values(diagnostic, shown)
            }
            Cause::OutOfCycles => diagnostic.with_help(RAISE_THE_LIMIT),
            _ if matches!(self, Executable::Compiled(..)) => {
                Diagnostic { code: Code::CompilerFault, ..diagnostic }.with_note(format!(
                    "compiled code did this, in bundle {}, so the fault is cdsl's own",
                    fault.bundle
                ))
            }
            _ => diagnostic,
        }
    }
}

fn explain_stop(stopped: Stopped, max_steps: u64) -> Diagnostic {
    match stopped {
        Stopped::Trap { kind, span, shown } => with_values(
            Diagnostic::new(Code::Trapped, kind.to_string()).with_label(span, "it trapped here"),
            &shown,
        ),
        Stopped::OutOfSteps { span } => {
            Diagnostic::new(Code::OutOfCycles, format!("the kernel did not stop within {max_steps} steps"))
                .with_label(span, "it was stopped here")
                .with_help(RAISE_THE_LIMIT)
        }
        Stopped::OutOfMemory { span } => {
            Diagnostic::new(Code::DoesNotFit, "the kernel needs more memory than the interpreter has")
                .with_label(span, "it ran out here")
        }
    }
}

fn explain_native_stop(stopped: native::Stopped) -> Diagnostic {
    match stopped {
        native::Stopped::Trap { kind, span, shown } => explain_stop(Stopped::Trap { kind, span, shown }, 0),
        native::Stopped::Fault => Diagnostic::new(Code::Trapped, TrapKind::Fault.to_string()),
        native::Stopped::OutOfTime(limit) => {
            Diagnostic::new(Code::OutOfCycles, format!("the kernel did not stop within {limit:.0?}"))
                .with_help(RAISE_THE_LIMIT)
        }
        native::Stopped::Failed(error) => error,
    }
}

/// Adds the two sides of a failed `assert_eq`, one above the other.
fn with_values(mut diagnostic: Diagnostic, shown: &[Value]) -> Diagnostic {
    diagnostic
        .notes
        .extend([" left", "right"].iter().zip(shown).map(|(side, value)| format!("{side} = {value}")));
    diagnostic
}

impl backend::Options {
    /// Those of them that C has too.
    pub fn for_c(&self) -> crate::c::Options {
        crate::c::Options { protect: self.protect, is_small: self.is_small, ..Default::default() }
    }
}
