//! `cdsl build`.

use std::fs;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::console::Console;
use super::options::{Build, Emit};
use super::outputs::{Outputs, is_stream};
use super::{assembly, source};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, Size, Target};
use crate::front::Program;
use crate::image::Image;
use crate::ir::Module;
use crate::machine::Machine;
use crate::opt::pipeline::Log;
use crate::{asm, backend, c};

pub fn build(options: &Build, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let mut log = Log { print_after: options.print_after.clone(), ..Log::default() };
    let outcome = write(options, console, sources, &mut log);
    console.log("ir", &log.printed);
    if options.time_passes {
        console.log("times", &log.times_table());
    }
    outcome
}

/// What is written, and what `--json` says of it.
struct Product {
    contents: Vec<u8>,
    header: String,
    summary: Value,
}

fn write(options: &Build, console: Console, sources: &mut Sources, log: &mut Log) -> Result<(), Errors> {
    let output = options.output.as_deref().filter(|path| path.as_os_str() != "-");
    if options.emit == Emit::Bin && output.is_none() && (console.json || std::io::stdout().is_terminal()) {
        let error = Diagnostic::new(Code::WrongUsage, "a binary image is not text");
        return Err(error.with_help("give it a file with `-o`, or choose `--emit hex`").into());
    }
    let header = output.filter(|_| options.emit == Emit::C).map_or(Ok(None), header_beside)?;
    let claim = || {
        let outputs = Outputs::claim(output.into_iter().chain(header.as_deref()))?;
        header.as_deref().map_or(Ok(()), check_ours).map(|()| outputs)
    };
    let (outputs, Product { contents, header: header_text, mut summary }) =
        if matches!(options.emit, Emit::Bin | Emit::Hex) && assembly::is_named_so(&options.file) {
            let (file, target) = assembly::open(&options.file, &options.compiler.target, sources)?;
            let machine = target.machine("an image")?;
            (
                claim()?,
                of_program(&asm::assemble(sources, file, machine).map_err(Errors)?.0, machine, options.emit)?,
            )
        } else {
            let program = source::open(&options.file, &options.libraries, console, sources)?;
            let (target, modules) =
                (options.compiler.target.load_for(&program, sources)?, modules(&program, options)?);
            (claim()?, compile(&modules, &target, options, sources, log)?)
        };

    match (&header, output) {
        (Some(path), _) => summary["header"] = path.to_string_lossy().into(),
        (None, None) if options.emit == Emit::C => summary["header"] = header_text.clone().into(),
        _ => {}
    }
    match output {
        Some(path) => {
            outputs.write([contents, header_text.into()])?;
            summary["output"] = path.to_string_lossy().into();
            console.answer(String::new, || summary)?;
        }
        None if options.emit == Emit::Schedule || !console.json => super::console::print(&contents)?,
        None => {
            summary["text"] = String::from_utf8_lossy(&contents).into();
            console.answer(String::new, || summary)?;
        }
    }
    Ok(())
}

fn modules(program: &Program, options: &Build) -> Result<Vec<Module>, Diagnostic> {
    let names = Vec::from_iter(options.entry.iter().map(String::as_str));
    match options.emit {
        Emit::C => program.library(&names, options.compiler.backend().protect),
        _ if names.len() > 1 => {
            let error = Diagnostic::new(Code::WrongUsage, "only a file of C holds more than one kernel");
            Err(error.with_help("add `--emit c`, or give one `--entry`"))
        }
        _ => Ok(vec![program.kernel(names.first().copied())?]),
    }
}

fn compile(
    modules: &[Module],
    target: &Target,
    options: &Build,
    sources: &Sources,
    log: &mut Log,
) -> Result<Product, Diagnostic> {
    let backend = options.compiler.backend();
    let text = |text: String, summary| Product { contents: text.into(), header: String::new(), summary };
    Ok(match (target, options.emit) {
        (Target::Interpreter, Emit::Ir) => text(modules[0].to_string(), json!({})),
        (_, Emit::C) => {
            let code = c::compile(modules, sources, backend.for_c(), log)?;
            Product { header: code.header, ..text(code.source, json!({})) }
        }
        (_, emit) => {
            let machine = target.machine("this output");
            let machine = machine.map_err(|error| {
                error.with_help("`--emit c` needs none, nor does `--emit ir` for `interp`")
            })?;
            let built = backend::compile_logged(&modules[0], machine, sources, &backend, log)?;
            match emit {
                Emit::Ir => text(built.ir.to_string(), json!(Size::of(&built.program, machine))),
                Emit::Dfg => text(built.graphs.to_string(), json!(Size::of(&built.program, machine))),
                _ => of_program(&built.program, machine, emit)?,
            }
        }
    })
}

fn of_program(program: &asm::Program, machine: &Machine, emit: Emit) -> Result<Product, Diagnostic> {
    let contents = match emit {
        Emit::Bin => Image::of(program, machine)?.bytes().to_vec(),
        Emit::Hex => Image::of(program, machine)?.to_hex().into(),
        Emit::Schedule => format!("{}\n", program.schedule_json(machine)).into(),
        _ => program.to_text(machine).into(),
    };
    Ok(Product { contents, header: String::new(), summary: json!(Size::of(program, machine)) })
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
