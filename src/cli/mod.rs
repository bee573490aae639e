//! The `cdsl` command: the only place that touches files, the terminal or the process.

mod assembly;
mod build;
mod check;
mod compare;
mod console;
mod explain;
mod explore;
mod files;
mod fmt;
pub(crate) mod folders;
mod inject;
mod kernels;
mod lsp;
mod options;
mod outputs;
mod prove;
mod report;
mod rtl;
mod run;
mod selection;
mod source;
mod suggest;
mod tally;
mod targets;
mod test;
mod vectors;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::console::{Console, Status};
use self::options::{Command, CommandLine};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{self, Errors};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    crate::transient::sweep_on_signals();
    let status = match CommandLine::try_parse() {
        Ok(line) => guarded(line),
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let text = error.to_string();
            let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            fail(Diagnostic::new(Code::WrongUsage, message).into(), Console::new(true), &Sources::default())
        }
        Err(error) => error.exit(),
    };
    ExitCode::from(status as u8)
}

/// Runs the command on a deep stack, and reports a panic as the compiler's own fault.
fn guarded(line: CommandLine) -> Status {
    let console = Console::new(line.json);
    std::panic::set_hook(Box::new(move |panic| {
        let mut fault = driver::own_fault().with_note(panic.payload_as_str().unwrap_or("it panicked"));
        fault.notes.extend(
            panic.location().map(|location| format!("at {location} of cdsl {}", env!("CARGO_PKG_VERSION"))),
        );
        console.report(&[fault], &Sources::default());
    }));
    let work = || {
        let mut sources = Sources::default();
        execute(&line.command, console, &mut sources).unwrap_or_else(|errors| fail(errors, console, &sources))
    };
    driver::on_deep_stack(work).unwrap_or(Status::Error)
}

fn execute(command: &Command, console: Console, sources: &mut Sources) -> Result<Status, Errors> {
    match command {
        Command::Check(options) => return check::check(options, console),
        Command::Fmt(options) => return fmt::fmt(options, console),
        Command::Test(options) => return test::test(options, console),
        Command::Prove(options) => return prove::prove(options, console),
        Command::Vectors(options) => return vectors::vectors(options, console, sources),
        Command::Eval(options) => check::eval(options, console, sources)?,
        Command::Run(options) => run::run(options, console, sources)?,
        Command::Sim(options) => run::sim(options, console, sources)?,
        Command::Compare(options) => compare::compare(options, console, sources)?,
        Command::Inject(options) => inject::inject(options, console, sources)?,
        Command::Report(options) => report::report(options, console, sources)?,
        Command::Explore(options) => explore::explore(options, console, sources)?,
        Command::Suggest(options) => suggest::suggest(options, console, sources)?,
        Command::Build(options) => build::build(options, console, sources)?,
        Command::Disasm(options) => assembly::disasm(options, console, sources)?,
        Command::Rtl(options) => rtl::rtl(options, console, sources)?,
        Command::Targets(options) => targets::targets(options, console, sources)?,
        Command::Lsp { libraries, .. } => lsp::serve(&libraries.folders)?,
        Command::Explain(options) => explain::explain(options, console)?,
        Command::Completions { shell } => completions(*shell, console)?,
    }
    Ok(Status::Success)
}

fn completions(shell: clap_complete::Shell, console: Console) -> Result<(), Diagnostic> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "cdsl", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.answer(|| script.to_string(), || serde_json::json!({ "text": script }))
}

fn fail(errors: Errors, console: Console, sources: &Sources) -> Status {
    console.report(&errors.0, sources);
    match errors.code() {
        Code::WrongUsage | Code::WrongArguments => Status::Usage,
        Code::Trapped | Code::Crashed | Code::OutOfCycles => Status::Trap,
        _ => Status::Error,
    }
}
