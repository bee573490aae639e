//! `cdsl report`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::console::{self, Console};
use super::files;
use super::options::{Compiler, CycleLimit, Kernel, borrowed, named};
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
    let samples = options.arguments.iter().filter_map(|(_, value)| Some(Path::new(value.strip_prefix('@')?)));
    for input in
        samples.chain([options.kernel.file.as_path()]).chain(options.compiler.target.target.as_deref())
    {
        files::protect_input(input, &options.output)?;
    }
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    target.machine("`report`")?;
    let arguments =
        bind_arguments(&module.signature, &borrowed(&options.arguments), &mut program, console, sources)?;
    let backend = options.compiler.backend();
    let executable = Executable::compile(module.clone(), &target, &backend, sources)?;
    let run = executable.run(&arguments, options.limit.max_cycles, None, sources)?;
    let (Executable::Compiled(machine, built), Some(figures)) = (&executable, &run.figures) else {
        return Err(own_fault().into());
    };

    let profile = Profile::new(&module, machine, built, figures, sources);
    let page = report::render(&profile, backend.scheduler);
    let mut summary = run.to_json();
    summary["verdict"] = json!(profile.verdict());
    if options.output.as_os_str() != "-" {
        files::write(&options.output, page.as_bytes())?;
        summary["output"] = json!(options.output.to_string_lossy());
    } else if console.json {
        summary["text"] = page.into();
    } else {
        return Ok(console::print(&page)?);
    }
    Ok(console.answer(|| profile.verdict() + "\n", || summary)?)
}
