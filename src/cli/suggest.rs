//! `cdsl suggest`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::json;

use super::console::Console;
use super::kernels::{Kernels, Omissions};
use super::options::{Compiler, CycleLimit};
use super::outputs::Outputs;
use crate::diagnostics::{Code, Sources};
use crate::driver::{self, Errors};
use crate::suggest::{Limits, Search};

pub const EXAMPLES: &str = "\
An argument that is not given is random.

Examples:
  cdsl suggest std::sha256 --entry compress -o better.toml
  cdsl suggest std::chacha20 std::sha1 --entry block,compress --target rv32 --instructions 6 --area 5000 -o better.toml";

#[derive(Args)]
pub struct Suggest {
    #[command(flatten)]
    kernels: Kernels,
    /// The most instructions to add
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(1..=32))]
    instructions: u8,
    /// The most sources of each; the read ports may allow fewer
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = value_parser!(u8).range(1..=4))]
    inputs: u8,
    /// The most gate equivalents to add
    #[arg(long, value_name = "GATES")]
    area: Option<u64>,
    /// Where to write the machine file with them added
    #[arg(short, long, value_name = "PATH.toml")]
    output: Option<PathBuf>,
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u8>>,
    #[command(flatten)]
    limit: CycleLimit,
    #[command(flatten)]
    compiler: Compiler,
}

pub fn suggest(options: &Suggest, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let mut programs = options.kernels.programs(console, sources)?;
    let target = options.compiler.target.load_for(&programs[0], sources)?;
    let machine = target.machine("`suggest`")?;
    let kernels = options.kernels.bind(&mut programs, Omissions::AreGuessed, sources)?;
    let outputs = Outputs::claim(options.output.as_deref())?;
    let bar = console.progress_bar(1, "trials");
    bar.tick();
    let search = Search {
        kernels: &kernels,
        machine,
        text: sources.text(machine.file),
        limits: Limits {
            instructions: options.instructions.into(),
            inputs: options.inputs.into(),
            area: options.area,
        },
        options: options.compiler.backend(),
        max_cycles: options.limit.max_cycles,
        sources,
        progress: &|expected| {
            bar.set_length(bar.position().max(expected as u64) + 1);
            bar.inc(1)
        },
    };
    let suggestion =
        driver::in_parallel(options.threads.map(|threads| threads.get().into()), || search.run()).map_err(
            |error| match error.code {
                Code::Trapped | Code::OutOfCycles => error
                    .with_note("an argument that is not given is random, and a slice then has 256 elements")
                    .with_help("give those that must be valid, as NAME=VALUE"),
                _ => error,
            },
        )?;
    bar.finish_and_clear();
    outputs.write([&suggestion.text])?;
    let mut fields = json!(suggestion);
    options.output.as_ref().inspect(|path| fields["output"] = path.to_string_lossy().into());
    Ok(console.answer(|| suggestion.to_string(), || fields)?)
}
