//! `cdsl build`.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::console::Console;
use super::files;
use super::options::{Build, Emit};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, Size, Target};
use crate::{backend, c};

pub fn build(options: &Build, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let output = options.output.as_deref().filter(|path| path.as_os_str() != "-");
    if let Some(output) = output {
        files::protect_input(&options.kernel.file, output)?;
    }
    let (_, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let protect = options.compiler.backend().protect;
    let (text, mut summary) = match (&target, options.emit) {
        (Target::Interpreter, Emit::Ir) => (module.to_string(), json!({})),
        (_, Emit::C) => {
            let code = c::compile(&module, sources, c::Options { protect, is_observed: false })?;
            let header = match output {
                Some(path) => write_header(path, &code.header, &options.kernel.file)?,
                None => json!({ "header": code.header }),
            };
            (code.source, header)
        }
        (_, emit) => {
            let machine = target.machine("this output").map_err(|error| {
                error.with_help("`--emit c` needs none, nor does `--emit ir` for `interp`")
            })?;
            let built = backend::compile(&module, machine, sources, &options.compiler.backend())?;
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
            files::write(path, text.as_bytes())?;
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

/// Writes it beside the C file, unless that is a device or a pipe, and gives the summary.
fn write_header(source: &Path, text: &str, input: &Path) -> Result<serde_json::Value, Diagnostic> {
    let path = source.with_extension("h");
    if path == source {
        let error = Diagnostic::new(
            Code::WrongUsage,
            format!("`{}` is the name that the header gets", path.display()),
        );
        return Err(error.with_help("give `-o` the path of the C file"));
    }
    if fs::metadata(source).is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(json!({}));
    }
    files::protect_input(input, &path)?;
    // The user did not name this file, so it may be one of their own.
    if fs::read(&path).is_ok_and(|old| !old.is_empty() && !String::from_utf8_lossy(&old).contains(c::HEADING))
    {
        let message = format!("the header would overwrite `{}`, which cdsl did not write", path.display());
        return Err(
            Diagnostic::new(Code::UnwritableFile, message).with_help("remove it, or give `-o` another name")
        );
    }
    files::write(&path, text.as_bytes())?;
    Ok(json!({ "header": path.to_string_lossy() }))
}
