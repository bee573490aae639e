//! A kernel that is ready to run, and its traps as diagnostics.

use super::Target;
use super::program::Errors;
use super::report::{Figures, Report, Size};
use crate::asm::{self, Place, Places, Program};
use crate::data::{Signature, TrapKind, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources};
use crate::ir::Module;
use crate::ir::interpret::{self, Stopped};
use crate::machine::Machine;
use crate::native::{self, Native};
use crate::sim::{self, Cause, Failure, Fault};
use crate::{backend, protect};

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
            Target::Native => Executable::Native(Box::new(Native::build(&module, sources, options.protect)?)),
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
        let lower_bound = match self {
            Executable::Compiled(_, built) => Some(built.lower_bound(&outcome.bundle_counts)),
            _ => None,
        };
        let figures = Figures {
            cycles: outcome.cycles,
            lower_bound,
            size: Size::of(program, machine),
            bundle_counts: outcome.bundle_counts,
        };
        Ok(self.report(outcome.result, outcome.outputs, Some(figures)))
    }

    /// The values of every target pass through here.
    pub fn report(&self, result: Value, outputs: Vec<Value>, figures: Option<Figures>) -> Report {
        let mutable = self.signature().parameters.iter().filter(|parameter| parameter.mode.is_mutable());
        let outputs = outputs.into_iter().map(Value::canonical);
        Report {
            result: result.canonical(),
            outputs: mutable.map(|parameter| parameter.name.clone()).zip(outputs).collect(),
            figures,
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
