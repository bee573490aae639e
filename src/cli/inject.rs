//! `cdsl inject`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::Console;
use super::files;
use super::options::{Compiler, Kernel, borrowed, named, one_of};
use super::source::bind_arguments;
use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, Executable};
use crate::inject::{Campaign, Findings, MOST_CYCLES, Sampling, Shard, Site};
use crate::protect::{self, Extent};

pub const EXAMPLES: &str = "\
Examples:
  cdsl inject std::aes --entry encrypt128 key=random:16 block=random:16 --protect all --exhaustive
  cdsl inject crc.cdsl data=random:256 --site memory --shard 1/2 --json > 1.json
  cdsl inject --merge 1.json 2.json";

const MOST_RUNS: i64 = 100_000_000;

#[derive(Args)]
pub struct Inject {
    /// A source file, or a library module such as std::aes
    #[arg(required_unless_present = "merge")]
    file: Option<PathBuf>,
    /// The kernel, if the file has more than one
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    libraries: super::options::Libraries,
    /// The kernel's arguments
    #[arg(value_name = "NAME=VALUE", value_parser = named)]
    arguments: Vec<(String, String)>,
    /// Where bits flip
    #[arg(long, default_value = Site::Registers.name(), value_parser = one_of(&Site::ALL, |site| site.name()))]
    site: Site,
    /// How many faults to draw
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=MOST_RUNS))]
    runs: u32,
    /// The same seed draws the same faults
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Account for every bit in every cycle
    #[arg(long, conflicts_with_all = ["runs", "seed"])]
    exhaustive: bool,
    /// Do part I of N, and print it as JSON for --merge
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Join the JSON of all the shards of a campaign
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["file", "shard", "replay"])]
    merge: Vec<PathBuf>,
    /// Trace one fault, such as 12:A.drf.3:7, or 12:0x40:7 in cache or memory
    #[arg(long, value_name = "CYCLE:PLACE:BIT", conflicts_with_all = ["runs", "seed", "exhaustive", "shard"])]
    replay: Option<String>,
    /// Do not repeat the campaign on the unprotected kernel
    #[arg(long)]
    no_baseline: bool,
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u8>>,
    #[command(flatten)]
    compiler: Compiler,
}

pub fn inject(options: &Inject, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let Some(file) = options.file.clone() else { return merge(&options.merge, console) };
    let kernel = Kernel { file, entry: options.entry.clone(), libraries: options.libraries.clone() };
    let (mut program, module, target) = kernel.open(&options.compiler.target, console, sources)?;
    target.machine("`inject`")?;
    let arguments = bind_arguments(&module.signature, &borrowed(&options.arguments), &mut program, sources)?;
    let mut backend = options.compiler.backend();
    let executable = Executable::compile(module.clone(), &target, &backend, sources)?;
    let campaign = prepare(&executable, &arguments, options.site, sources)?;
    if let Some(fault) = &options.replay {
        return replay(&campaign, fault, &executable, console);
    }
    campaign.require_faults()?;
    let mut findings = options.conduct(&campaign, console, sources);
    if !options.no_baseline && matches!(&executable, Executable::Compiled(_, built) if built.is_protected) {
        backend.protect = protect::Options { extent: Extent::None, ..protect::Options::default() };
        let plain = Executable::compile(module, &target, &backend, sources)?;
        let campaign = prepare(&plain, &arguments, options.site, sources)?;
        findings.unprotected = Some(Box::new(options.conduct(&campaign, console, sources)));
    }
    if options.shard.is_some() {
        return Ok(super::console::print(&format!("{}\n", findings.to_json()))?);
    }
    Ok(show(&findings, console)?)
}

fn prepare<'e>(
    executable: &'e Executable,
    arguments: &[Value],
    site: Site,
    sources: &Sources,
) -> Result<Campaign<'e>, Diagnostic> {
    let Executable::Compiled(machine, built) = executable else { unreachable!("the target is a machine") };
    let report = executable.run(arguments, MOST_CYCLES, None, sources).map_err(|error| match error.code {
        Code::OutOfCycles => Diagnostic::new(error.code, error.message)
            .with_help("a campaign takes no longer run than that; give the kernel less data"),
        _ => error,
    })?;
    let cycles = report.figures.map_or(0, |figures| (figures.cycles - figures.stalls.total()) as u32);
    Campaign::new((&built.program, &built.origins), machine, arguments, cycles, site)
}

impl Inject {
    fn conduct(&self, campaign: &Campaign, console: Console, sources: &Sources) -> Findings {
        let plan = if self.exhaustive {
            Sampling::Exhaustive
        } else {
            Sampling::Sampled { runs: self.runs, seed: self.seed }
        };
        let bar = console.progress_bar(0, "trials");
        let progress = |done, total| {
            bar.set_length(total);
            bar.inc(done);
        };
        let threads = self.threads.map(|threads| threads.get().into());
        crate::driver::in_parallel(threads, || {
            campaign.run(plan, self.shard.unwrap_or(Shard::WHOLE), &progress, sources)
        })
    }
}

fn show(findings: &Findings, console: Console) -> Result<(), Diagnostic> {
    console.answer(|| findings.to_string(), || findings.to_json())
}

fn replay(campaign: &Campaign, fault: &str, executable: &Executable, console: Console) -> Result<(), Errors> {
    let (outcome, values) = campaign.replay(campaign.fault(fault)?, &mut |line| console.trace(line));
    let report = values.and_then(|mut outputs| Some(executable.report(outputs.pop()?, outputs, None)));
    let text = || {
        format!(
            "\n{}outcome: {}\n",
            report.as_ref().map(|report| report.text(false)).unwrap_or_default(),
            outcome.name()
        )
    };
    let json = || {
        let mut fields = report.as_ref().map_or(json!({}), |report| report.to_json());
        fields["outcome"] = outcome.name().into();
        fields
    };
    Ok(console.answer(text, json)?)
}

fn merge(paths: &[PathBuf], console: Console) -> Result<(), Errors> {
    let read = |path: &PathBuf| {
        serde_json::from_str(&files::read_text(path)?).map_err(|error| {
            let message = format!("`{}` is not the JSON of a campaign: {error}", path.display());
            Diagnostic::new(Code::InvalidShards, message)
        })
    };
    let whole = Findings::merge(paths.iter().map(read).collect::<Result<_, _>>()?).map_err(|reason| {
        Diagnostic::new(Code::InvalidShards, format!("the shards cannot be merged: {reason}"))
    })?;
    whole.require_faults()?;
    Ok(show(&whole, console)?)
}
