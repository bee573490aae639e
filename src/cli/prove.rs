//! `cdsl prove`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::console::{Console, Status};
use super::options::{Compiler, CycleLimit};
use super::outputs::Outputs;
use super::selection::{Selection, with_arguments};
use super::source;
use crate::data::{Parameter, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::claims::{self, TestRun};
use crate::driver::{self, Errors, Executable, Target};
use crate::front::Program;
use crate::ir::Module;
use crate::prove::{self, Answer, Claim, Deadline, Given, Trial};

pub const EXAMPLES: &str = "\
NAME=VALUE fixes a parameter. Of a slice it fixes only the length: the proof covers all contents.
The exit status is 0 only if every answer is `proved`.

Examples:
  cdsl prove std::aes std::des
  cdsl prove std::sha256 --entry compress --compiled --target crypto4
  cdsl prove cipher.cdsl --filter Barrett --emit smt2 | z3 -in";

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    selection: Selection,
    /// Prove instead that a kernel's assembly computes what its source does
    #[arg(long, conflicts_with = "filter")]
    compiled: bool,
    /// That kernel, if the file has more than one
    #[arg(long, value_name = "NAME", requires = "compiled")]
    entry: Option<String>,
    /// Take that assembly, or its image, from a file
    #[arg(long, value_name = "PATH", requires = "compiled")]
    assembly: Option<PathBuf>,
    /// The time for each answer
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Write the questions for another solver, and answer none
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// Where to write them [default: standard output]
    #[arg(short, long, value_name = "PATH", requires = "emit")]
    output: Option<PathBuf>,
    #[command(flatten)]
    limit: CycleLimit,
    #[command(flatten)]
    compiler: Compiler,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// SMT-LIB 2, for Z3 or Bitwuzla; `unsat` means proved
    Smt2,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    seconds
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("expected a number of seconds, such as 60 or 0.5")
}

/// A claim, and the real runs that judge it. They are given a limit of cycles.
struct Inquiry<'a> {
    file: &'a Path,
    module: &'a Module,
    claim: Claim<'a>,
    given: &'a [Given],
    trial: &'a (dyn Fn(&[Value], u64) -> Trial + Sync),
    /// For arguments that fail, or for none that are admitted.
    explain: &'a dyn Fn(Option<&[Value]>) -> Diagnostic,
}

struct Prover<'a> {
    options: &'a Prove,
    console: Console,
    answers: Vec<serde_json::Value>,
    questions: Vec<String>,
    has_errors: bool,
}

pub fn prove(options: &Prove, console: Console) -> Result<Status, Errors> {
    let mut prover =
        Prover { options, console, answers: Vec::new(), questions: Vec::new(), has_errors: false };
    for file in options.selection.files()? {
        let mut sources = Sources::default();
        let outcome =
            source::open(file, &options.selection.libraries, console, &mut sources).and_then(|program| {
                let prove = if options.compiled { Prover::compiled } else { Prover::properties };
                prove(&mut prover, file, program, &mut sources)
            });
        if let Err(errors) = outcome {
            prover.has_errors = true;
            if super::fail(errors, console, &sources) == Status::Usage {
                return Ok(Status::Usage);
            }
        }
    }
    Ok(prover.conclude()?)
}

impl Prover<'_> {
    fn given(
        &self,
        module: &Module,
        program: &mut Program,
        sources: &mut Sources,
    ) -> Result<Vec<Given>, Errors> {
        let given = self.options.selection.given(&module.signature, program, sources)?;
        let given =
            given.into_iter().zip(&module.signature.parameters).map(|(given, parameter)| match given {
                Given::Value(Value { ty: Type::Array(_, length), .. }) if parameter.mode.is_slice() => {
                    Given::Length(length)
                }
                given => given,
            });
        Ok(given.collect())
    }

    fn properties(&mut self, file: &Path, mut program: Program, sources: &mut Sources) -> Result<(), Errors> {
        let Prove { selection, limit, compiler, .. } = self.options;
        if compiler.target.target.as_ref().is_some_and(|target| target != Target::INTERPRETER)
            || !compiler.target.overrides.is_empty()
        {
            let error = Diagnostic::new(Code::WrongUsage, "a property is proved of its source, on no target");
            return Err(error
                .with_help("leave out the target, or add `--compiled` to prove a kernel's assembly")
                .into());
        }
        for test in selection.tests(&program) {
            let module = &program.lower(&test);
            if module.signature.parameters.is_empty() {
                continue;
            }
            let (given, sources) = (&self.given(module, &mut program, sources)?, &*sources);
            let (executable, should_trap) = (&Executable::Interpreted(module.clone()), test.should_trap);
            let run =
                |max_cycles| TestRun { module, should_trap, executable, bench: None, max_cycles, sources };
            let explain = |arguments: Option<&[Value]>| match arguments {
                None => run(0).vacuous(None),
                Some(arguments) => selection.with_case(
                    run(limit.max_cycles).run(arguments).err().unwrap_or_else(driver::own_fault),
                    (file, &module.signature),
                    &["--target", Target::INTERPRETER].map(str::to_owned),
                    arguments,
                ),
            };
            let claim = if should_trap.is_some() { Claim::AlwaysTraps } else { Claim::NeverTraps };
            let trial = &|arguments: &[Value], cycles| run(cycles).trial(arguments);
            self.inquire(Inquiry { file, module, claim, given, trial, explain: &explain }, sources)?;
        }
        Ok(())
    }

    fn compiled(&mut self, file: &Path, mut program: Program, sources: &mut Sources) -> Result<(), Errors> {
        let Prove { entry, assembly, compiler, limit, .. } = self.options;
        let module = &program.kernel(entry.as_deref())?;
        let given = &self.given(module, &mut program, sources)?;
        let built = &match assembly {
            Some(path) => {
                let (file, target) = super::assembly::open(path, &compiler.target, sources)?;
                Executable::assemble(file, target.machine("`--assembly`")?, sources)?
            }
            None => {
                let target = compiler.target.load_for(&program, sources)?;
                target.machine("`--compiled`")?;
                Executable::compile(module.clone(), &target, &compiler.backend(), sources)?
            }
        };
        let ((machine, assembly), sources) = (built.program().expect("it is for a machine"), &*sources);
        if (&assembly.signature.parameters, &assembly.signature.result)
            != (&module.signature.parameters, &module.signature.result)
        {
            let message = format!(
                "the assembly has other parameters, or another result, than `{}`",
                module.signature.name
            );
            return Err(driver::arguments::mismatch(&module.signature, message).into());
        }
        let source = &Executable::Interpreted(module.clone());
        let differ =
            |arguments: &[Value], cycles| claims::difference(source, built, arguments, cycles, sources);
        let explain = |arguments: Option<&[Value]>| {
            let error = arguments.and_then(|arguments| differ(arguments, limit.max_cycles));
            with_arguments(
                error.unwrap_or_else(driver::own_fault),
                &module.signature,
                arguments.unwrap_or_default(),
            )
        };
        let (claim, trial) = (Claim::IsCompiledTo(assembly, machine), &|it: &[Value], cycles| {
            claims::trial_of(differ(it, cycles))
        });
        Ok(self.inquire(Inquiry { file, module, claim, given, trial, explain: &explain }, sources)?)
    }

    fn inquire(&mut self, inquiry: Inquiry, sources: &Sources) -> Result<(), Diagnostic> {
        let Inquiry { file, module, claim, given, trial, explain } = inquiry;
        let (name, deadline) = (&module.signature.name, Deadline::after(self.options.timeout));
        let (mut title, program) = match claim {
            Claim::IsCompiledTo(program, machine) => {
                (format!("{}: {name} on {}", file.display(), machine.name), Some(program))
            }
            _ => (format!("{}: {name}", file.display()), None),
        };
        let mut row = json!({ "file": file.display().to_string(), "name": name });
        for (Parameter { name, .. }, given) in module.signature.parameters.iter().zip(given) {
            let (key, value) = match given {
                Given::Nothing => continue,
                Given::Length(length) => {
                    (format!("{name}.len()"), Value::scalar(Type::Word(32), &(*length).into()))
                }
                Given::Value(value) => (name.clone(), value.clone()),
            };
            title += &format!(", for {key} = {value}");
            row["given"][key] = value.to_json();
        }
        let placed = |error: Diagnostic| match error.span() {
            None => error.with_label(module.function(module.entry).span, "in this"),
            Some(_) => error.with_note(format!(
                "in the {} \"{name}\"",
                if program.is_some() { "kernel" } else { "property" }
            )),
        };
        if self.options.emit.is_some() {
            let questions = prove::smt2(module, claim, given, deadline)
                .map_err(|doubt| placed(doubt.explained(program)))?;
            self.questions
                .extend(questions.iter().map(|question| format!("; {}\n{question}", title.escape_debug())));
            return Ok(());
        }
        let (spinner, cycles) = (self.console.spinner("proving"), self.options.limit.max_cycles);
        let answer =
            driver::in_parallel(None, || claims::answer(module, claim, given, deadline, cycles, trial));
        drop(spinner);
        let (word, error) = match &answer {
            Answer::Proved => ("proved", None),
            Answer::Refuted(arguments) => ("refuted", Some(explain(Some(arguments)))),
            Answer::Vacuous => ("refuted", Some(explain(None))),
            Answer::Unknown(doubt) => ("unknown", Some(doubt.explained(program))),
        };
        row["answer"] = json!(word);
        if let Answer::Refuted(arguments) = &answer {
            let parameters = module.signature.parameters.iter().zip(arguments);
            row["input"] =
                parameters.map(|(parameter, value)| (parameter.name.clone(), value.to_json())).collect();
        }
        let reason = error.as_ref().map(|error| format!(" ({})", error.message));
        self.console.progress(&format!("{word:<7} {title}{}", reason.unwrap_or_default()))?;
        if let Some(error) = error {
            row["reason"] = json!(error.message);
            self.console.report(&[placed(error)], sources);
        }
        self.answers.push(row);
        Ok(())
    }

    fn conclude(self) -> Result<Status, Diagnostic> {
        let Prover { options, console, answers, questions, has_errors } = self;
        let [proved, refuted, unknown] = ["proved", "refuted", "unknown"]
            .map(|word| answers.iter().filter(|row| row["answer"] == word).count());
        if options.emit.is_none() {
            console.answer(
                || format!("{proved} proved, {refuted} refuted, {unknown} unknown\n"),
                || json!({ "proved": proved, "refuted": refuted, "unknown": unknown, "properties": answers }),
            )?;
        } else if !has_errors && !questions.is_empty() {
            let text = questions.concat();
            match &options.output {
                Some(path) => {
                    Outputs::claim([path.as_path()])?.write([&text])?;
                    console.answer(String::new, || json!({ "output": path.display().to_string() }))?
                }
                None => console.answer(|| text.clone(), || json!({ "text": text }))?,
            }
        }
        match (has_errors || refuted + unknown > 0, answers.len() + questions.len()) {
            (true, _) => Ok(Status::Error),
            (false, 0) => Err(Diagnostic::new(Code::NoTests, "there is no property to prove")
                .with_help("a property is a test with parameters; `--compiled` proves a kernel's assembly")),
            _ => Ok(Status::Success),
        }
    }
}
