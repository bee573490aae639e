//! `cdsl build`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::Console;
use super::options::{Build, Emit};
use super::outputs::{Outputs, is_stream};
use super::source;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, Size, Target};
use crate::opt::pipeline::Log;
use crate::{backend, c};

pub fn build(options: &Build, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let mut log = Log { print_after: options.print_after.clone(), ..Log::default() };
    let outcome = write(options, console, sources, &mut log);
    console.log("ir", &log.printed);
    if options.time_passes {
        console.log("times", &log.times_table());
    }
    outcome
}

fn write(options: &Build, console: Console, sources: &mut Sources, log: &mut Log) -> Result<(), Errors> {
    let output = options.output.as_deref().filter(|path| path.as_os_str() != "-");
    let program = source::open(&options.file, &options.libraries, console, sources)?;
    let target = options.compiler.target.load_for(&program, sources)?;
    let (names, backend) =
        (Vec::from_iter(options.entry.iter().map(String::as_str)), options.compiler.backend());
    let modules = match options.emit {
        Emit::C => program.library(&names, backend.protect)?,
        _ if names.len() > 1 => {
            let error = Diagnostic::new(Code::WrongUsage, "only a file of C holds more than one kernel");
            return Err(error.with_help("add `--emit c`, or give one `--entry`").into());
        }
        _ => vec![program.kernel(names.first().copied())?],
    };
    let header = output.filter(|_| options.emit == Emit::C).map_or(Ok(None), header_beside)?;
    let outputs = Outputs::claim(output.into_iter().chain(header.as_deref()))?;
    header.as_deref().map_or(Ok(()), check_ours)?;
    let mut header_text = String::new();
    let (text, mut summary) = match (&target, options.emit) {
        (Target::Interpreter, Emit::Ir) => (modules[0].to_string(), json!({})),
        (_, Emit::C) => {
            let code = c::compile(&modules, sources, backend.for_c(), log)?;
            header_text = code.header;
            let summary = match (&header, output) {
                (Some(path), _) => json!({ "header": path.to_string_lossy() }),
                (None, Some(_)) => json!({}),
                (None, None) => json!({ "header": header_text }),
            };
            (code.source, summary)
        }
        (_, emit) => {
            let machine = target.machine("this output").map_err(|error| {
                error.with_help("`--emit c` needs none, nor does `--emit ir` for `interp`")
            })?;
            let built = backend::compile_logged(&modules[0], machine, sources, &backend, log)?;
            let text = match emit {
                Emit::Asm => built.program.to_text(machine),
                Emit::Ir => built.ir.to_string(),
                Emit::Dfg => built.graphs.to_string(),
                Emit::C => unreachable!("it needs no machine"),
                Emit::Schedule => format!("{}\n", built.program.schedule_json(machine)),
            };
            (text, json!(Size::of(&built.program, machine)))
        }
    };

    match output {
        Some(path) => {
            outputs.write([text, header_text])?;
            summary["output"] = path.to_string_lossy().into();
            console.answer(String::new, || summary)?;
        }
        None if options.emit == Emit::Schedule || !console.json => super::console::print(&text)?,
        None => {
            summary["text"] = text.into();
            console.answer(String::new, || summary)?;
        }
    }
    Ok(())
}

/// There is none beside a device or a pipe.
fn header_beside(source: &Path) -> Result<Option<PathBuf>, Diagnostic> {
    let path = source.with_extension("h");
    if path == source {
        let error = Diagnostic::new(
            Code::WrongUsage,
            format!("`{}` is the name that the header gets", path.display()),
        );
        return Err(error.with_help("give `-o` the path of the C file"));
    }
    Ok((!is_stream(source)).then_some(path))
}

/// The user did not name the header, so a file of that name may be one of their own.
fn check_ours(header: &Path) -> Result<(), Diagnostic> {
    let is_ours = |old: Vec<u8>| old.is_empty() || String::from_utf8_lossy(&old).contains(c::HEADING);
    if !header.is_file() || fs::read(header).is_ok_and(is_ours) {
        return Ok(());
    }
    let message = format!("the header would overwrite `{}`, which cdsl did not write", header.display());
    Err(Diagnostic::new(Code::UnwritableFile, message).with_help("remove it, or give `-o` another name"))
}
