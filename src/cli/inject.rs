//! `cdsl inject`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::Console;
use super::files;
use super::folders::Folders;
use super::options::{Compiler, Kernel, borrowed, named, one_of};
use super::source::bind_arguments;
use crate::backend;
use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Errors, Executable, Target};
use crate::front::Program;
use crate::inject::marks::{self, Laboratory};
use crate::inject::{Campaign, Findings, MOST_CYCLES, Sampling, Shard, Site};
use crate::ir::Module;
use crate::protect::{self, Extent};

pub const EXAMPLES: &str = "\
Examples:
  cdsl inject std::aes --entry encrypt128 key=random:16 block=random:16 --protect all --exhaustive
  cdsl inject crc.cdsl data=random:256 --site memory --shard 1/2 --json > 1.json
  cdsl inject crc.cdsl data=random:256 --suggest --budget 1.5
  cdsl inject --merge 1.json 2.json";

const MOST_RUNS: i64 = 100_000_000;
const USUAL_BUDGET: f64 = 1.3;
/// For `--suggest`, a campaign is exhaustive if that takes no more than so many times the trials of a sample.
const WORTH_EXHAUSTING: usize = 8;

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
    /// Rank the variables by what protecting each gains, and print the best marks within the budget
    #[arg(long, conflicts_with_all = ["shard", "merge", "replay", "no_baseline", "protect"])]
    suggest: bool,
    /// For --suggest, the cycles that are allowed, as a multiple of the plain ones [default: 1.3]
    #[arg(long, value_name = "TIMES", requires = "suggest", value_parser = budget)]
    budget: Option<f64>,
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
    if options.suggest {
        return suggest(
            &mut Trying {
                options,
                console,
                kernel: &kernel,
                target: &target,
                arguments: &arguments,
                sources,
            },
            &module,
        );
    }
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
    executable.run(arguments, MOST_CYCLES, None, sources).map_err(|error| match error.code {
        Code::OutOfCycles => Diagnostic::new(error.code, error.message)
            .with_help("a campaign takes no longer run than that; give the kernel less data"),
        _ => error,
    })?;
    Campaign::new((&built.program, &built.origins), machine, arguments, site)
}

fn budget(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|times: &f64| times.is_finite() && *times >= 1.0)
        .ok_or("expected a number from 1 up, such as 1.3")
}

struct Trying<'t> {
    options: &'t Inject,
    console: Console,
    kernel: &'t Kernel,
    target: &'t Target,
    arguments: &'t [Value],
    sources: &'t mut Sources,
}

fn suggest(trying: &mut Trying, module: &Module) -> Result<(), Errors> {
    let (options, file) = (trying.options, module.function(module.entry).span.file);
    let plain = backend::Options {
        protect: protect::Options { extent: Extent::None, ..Default::default() },
        ..options.compiler.backend()
    };
    let executable = Executable::compile(module.clone(), trying.target, &plain, trying.sources)?;
    prepare(&executable, trying.arguments, options.site, trying.sources)?.require_faults()?;
    let plain = (trying.cycles(&executable)?, trying.campaign(&executable, 0)?);
    let (places, [name, text]) = (
        marks::places(module, file, trying.sources),
        [trying.sources.name(file), trying.sources.text(file)].map(str::to_owned),
    );
    let advice =
        marks::advise((&name, &text), places, plain, options.budget.unwrap_or(USUAL_BUDGET), trying)?;
    Ok(trying.console.answer(|| advice.to_string(), || advice.to_json())?)
}

impl Trying<'_> {
    fn cycles(&self, executable: &Executable) -> Result<u64, Diagnostic> {
        Ok(executable
            .run(self.arguments, MOST_CYCLES, None, self.sources)?
            .figures
            .map_or(0, |figures| figures.cycles))
    }

    /// Each `draw` has a sample of its own.
    fn campaign(&self, executable: &Executable, draw: u64) -> Result<Findings, Diagnostic> {
        let (Inject { runs, seed, site, exhaustive, .. }, sources) = (self.options, &*self.sources);
        let campaign = prepare(executable, self.arguments, *site, sources)?;
        let is_short = *exhaustive || campaign.all_trials() <= WORTH_EXHAUSTING * *runs as usize;
        let plan = if is_short {
            Sampling::Exhaustive
        } else {
            Sampling::Sampled { runs: *runs, seed: seed.wrapping_add(draw) }
        };
        Ok(self.options.follow(plan, &campaign, self.console, sources))
    }
}

impl Laboratory for Trying<'_> {
    fn measure(
        &mut self,
        text: &str,
        most: u64,
        is_confirmation: bool,
    ) -> Result<Option<(u64, Option<Findings>)>, Diagnostic> {
        let Kernel { file, entry, libraries } = self.kernel;
        let root = self.sources.add(file.to_string_lossy(), text);
        let Some(program) = Program::check(root, self.sources, &Folders::around(file, &libraries.folders)).0
        else {
            return Ok(None);
        };
        let built = Executable::compile(
            program.kernel(entry.as_deref())?,
            self.target,
            &self.options.compiler.backend(),
            self.sources,
        );
        let (cycles, executable) =
            match built.and_then(|executable| Ok((self.cycles(&executable)?, executable))) {
                Err(error) if matches!(error.code, Code::DoesNotFit | Code::OutOfCycles) => return Ok(None),
                outcome => outcome?,
            };
        Ok(Some((
            cycles,
            (cycles <= most).then(|| self.campaign(&executable, is_confirmation.into())).transpose()?,
        )))
    }
}

impl Inject {
    fn conduct(&self, campaign: &Campaign, console: Console, sources: &Sources) -> Findings {
        let plan = if self.exhaustive {
            Sampling::Exhaustive
        } else {
            Sampling::Sampled { runs: self.runs, seed: self.seed }
        };
        self.follow(plan, campaign, console, sources)
    }

    fn follow(&self, plan: Sampling, campaign: &Campaign, console: Console, sources: &Sources) -> Findings {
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
