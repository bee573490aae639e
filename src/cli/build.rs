//! `cdsl build`.

use serde_json::json;

use super::console::Console;
use super::files;
use super::options::{Build, Emit};
use crate::backend;
use crate::diagnostics::Sources;
use crate::driver::{Errors, Size, Target};

pub fn build(options: &Build, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let output = options.output.as_deref().filter(|path| path.as_os_str() != "-");
    if let Some(output) = output {
        files::protect_input(&options.kernel.file, output)?;
    }
    let (_, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let (text, mut summary) = match (&target, options.emit) {
        (Target::Interpreter, Emit::Ir) => (module.to_string(), json!({})),
        (_, emit) => {
            let machine = target.machine("anything but `--emit ir`")?;
            let built = backend::compile(&module, machine, sources, &options.compiler.backend())?;
            let text = match emit {
                Emit::Asm => built.program.to_text(machine),
                Emit::Ir => built.ir.to_string(),
                Emit::Dfg => built.graphs.to_string(),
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
