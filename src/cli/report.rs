//! `cdsl report`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{self, Console};
use super::options::{Compiler, CycleLimit, Kernel, borrowed, named};
use super::outputs::Outputs;
use super::source::bind_arguments;
use crate::diagnostics::Sources;
use crate::driver::{Errors, Executable, own_fault};
use crate::report::{self, Profile};

pub const EXAMPLES: &str = "Example:\n  cdsl report std::sha1 --entry hash msg=random:1000 -o sha1.html";

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    kernel: Kernel,
    /// The kernel's arguments
    #[arg(value_name = "NAME=VALUE", value_parser = named)]
    arguments: Vec<(String, String)>,
    /// Where to write the page; `-` is standard output
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
    #[command(flatten)]
    limit: CycleLimit,
    #[command(flatten)]
    compiler: Compiler,
}

pub fn report(options: &Report, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    target.machine("`report`")?;
    let arguments = bind_arguments(&module.signature, &borrowed(&options.arguments), &mut program, sources)?;
    let output = Some(options.output.as_path()).filter(|path| path.as_os_str() != "-");
    let outputs = Outputs::claim(output)?;
    let backend = options.compiler.backend();
    let executable = Executable::compile(module.clone(), &target, &backend, sources)?;
    let run = executable.measure(&arguments, options.limit.max_cycles, sources)?;
    let (Executable::Compiled(machine, built), Some(figures)) = (&executable, &run.figures) else {
        return Err(own_fault().into());
    };

    let profile = Profile::new(&module, machine, built, figures, sources);
    let page = report::render(&profile, backend.scheduler);
    let mut summary = run.to_json();
    summary["verdict"] = json!(profile.verdict());
    if let Some(path) = output {
        outputs.write([page])?;
        summary["output"] = json!(path.to_string_lossy());
    } else if console.json {
        summary["text"] = page.into();
    } else {
        return Ok(console::print(&page)?);
    }
    Ok(console.answer(|| profile.verdict() + "\n", || summary)?)
}
