//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::driver::DEFAULT_MAX_CYCLES;
use crate::machine::Override;

const EXAMPLES: &str = "\
Examples:
  cdsl run std::aes --entry encrypt128 key=000102030405060708090a0b0c0d0e0f block=random:16
  cdsl test cipher.cdsl --target interp
  cdsl build cipher.cdsl -o cipher.s

Exit status: 0 success; 1 an error in the program, machine or data, or a failed test;
2 wrong usage; 3 the kernel trapped or did not stop.";

const VALUES: &str = "\
Values:
  key=00ff1a       hex digits, for an array or slice of u8
  n=0xff xs=[1,2]  a constant expression, for any type
  data=@PATH       a file: raw bytes for u8, otherwise numbers as text, CSV or .npy
  data=random:64   that many random elements, the same on every run
A &mut parameter that is not a slice may be left out, and starts as zeros.";

/// The Crypto-DSL compiler and cycle simulator for clustered VLIW processors.
#[derive(Parser)]
#[command(name = "cdsl", version, after_help = EXAMPLES)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value, and diagnostics as JSON lines on standard error
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check and run an assembly file
    #[command(after_help = format!("{VALUES}\n\nExample:\n  cdsl sim aes.s key=random:16 block=random:16 --trace"))]
    Sim(Sim),
    /// List the built-in machines, or print the file of one
    #[command(after_help = "Example:\n  cdsl targets crypto4 > mine.toml")]
    Targets {
        /// The machine whose file to print
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct Sim {
    /// The assembly; it names its own machine unless --target is given
    #[arg(value_name = "FILE.s")]
    pub file: PathBuf,
    #[command(flatten)]
    pub inputs: Inputs,
    /// Print each cycle's bundle and what it changes
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub target: TargetChoice,
}

#[derive(Args)]
pub struct Inputs {
    /// The kernel's arguments
    #[arg(value_name = "NAME=VALUE", value_parser = named)]
    pub arguments: Vec<(String, String)>,
    /// Write `return`, or a &mut parameter, to a file: .csv, .npy, .txt or raw
    #[arg(long, value_name = "NAME=PATH", value_parser = named)]
    pub save: Vec<(String, String)>,
    #[command(flatten)]
    pub limit: CycleLimit,
}

#[derive(Args)]
pub struct CycleLimit {
    /// End a run after this many cycles (steps, on interp)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CYCLES)]
    pub max_cycles: u64,
}

#[derive(Args)]
pub struct TargetChoice {
    /// A built-in machine (see `cdsl targets`), a machine file, or interp
    #[arg(long, value_name = "TARGET")]
    pub target: Option<PathBuf>,
    /// Override a key of the machine file, such as files.drf.registers=8
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<Override>,
}

fn named(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}
