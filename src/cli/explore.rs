//! `cdsl explore`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;

use super::console::{self, Console};
use super::kernels::{Kernels, Omissions};
use super::options::{Compiler, CycleLimit, TargetChoice};
use super::outputs::Outputs;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::Errors;
use crate::explore::{Axis, Sweep, Variant, combinations};
use crate::machine::Override;

pub const EXAMPLES: &str = "\
Examples:
  cdsl explore std::sha1 --entry hash msg=616263 --vary clusters=1,2,4 --vary files.drf.registers=8,32
  cdsl explore std::sha1 std::sm3 --entry hash msg=random:64 --vary target=crypto4,mine.toml --chart both.svg";

/// The key that varies the machine file itself.
const TARGET: &str = "target";

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    kernels: Kernels,
    /// A key of the machine file, or `target`, with the values to try
    #[arg(long = "vary", value_name = "KEY=A,B,C", required = true)]
    axes: Vec<Axis>,
    /// Also write the figures as CSV; `-` prints that instead of the table
    #[arg(long, value_name = "PATH")]
    csv: Option<PathBuf>,
    /// Also draw them, as SVG
    #[arg(long, value_name = "PATH.svg")]
    chart: Option<PathBuf>,
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    #[command(flatten)]
    limit: CycleLimit,
    #[command(flatten)]
    compiler: Compiler,
}

pub fn explore(options: &Explore, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let combinations = combinations(&options.axes)?;
    let choices: Vec<TargetChoice> = combinations.iter().map(|values| options.choice(values)).collect();
    options.check_outputs(console)?;
    let mut programs = options.kernels.programs(console, sources)?;
    let kernels = options.kernels.bind(&mut programs, Omissions::AreErrors, sources)?;
    let variants = combinations.into_iter().zip(choices).map(|(values, choice)| {
        let machine =
            choice.load_for(&programs[0], sources).and_then(|target| target.machine("`explore`").cloned());
        Variant { values, machine }
    });
    let sweep = Sweep {
        keys: options.axes.iter().map(|axis| axis.key.clone()).collect(),
        kernels: &kernels,
        variants: variants.collect(),
        options: options.compiler.backend(),
        max_cycles: options.limit.max_cycles,
    };
    let csv = options.csv.as_deref().filter(|_| !options.prints_csv());
    let outputs = Outputs::claim(csv.into_iter().chain(options.chart.as_deref()))?;
    let bar = console.progress_bar(sweep.variants.len() * kernels.len(), "runs");
    bar.tick();
    let exploration =
        crate::driver::in_parallel(options.threads.map(NonZero::get), || sweep.run(&|| bar.inc(1), sources));
    drop(bar);

    if options.prints_csv() && !exploration.fails_alike() {
        console::print(&exploration.to_csv())?;
    } else if !exploration.fails_alike() {
        console.answer(|| exploration.to_string(), || exploration.to_json())?;
    }
    if let Some(error) = exploration.failure() {
        return Err(error.clone().into());
    }
    let chart = options.chart.as_ref().map(|_| exploration.to_svg());
    Ok(outputs.write(csv.map(|_| exploration.to_csv()).into_iter().chain(chart))?)
}

impl Explore {
    fn prints_csv(&self) -> bool {
        self.csv.as_ref().is_some_and(|path| path.as_os_str() == "-")
    }

    /// Comes first, so that a mistake here costs no runs.
    fn check_outputs(&self, console: Console) -> Result<(), Diagnostic> {
        let wrong = |message: &str| Err(Diagnostic::new(Code::WrongUsage, message));
        let ending = self.chart.as_ref().and_then(|path| path.extension());
        if ending
            .is_some_and(|ending| !["svg", "html"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
        {
            return wrong("the chart is SVG, so its name must end in `.svg` or `.html`");
        } else if self.prints_csv() && console.json {
            return wrong("`--csv -` and `--json` both want standard output");
        }
        Ok(())
    }

    /// The machine that has these values for the varied keys.
    fn choice(&self, values: &[String]) -> TargetChoice {
        let TargetChoice { target, overrides } = &self.compiler.target;
        let mut choice = TargetChoice { target: target.clone(), overrides: overrides.clone() };
        for (Axis { key, .. }, value) in self.axes.iter().zip(values) {
            match key.as_str() {
                TARGET => choice.target = Some(value.into()),
                _ => choice.overrides.push(Override { key: key.clone(), value: value.clone() }),
            }
        }
        choice
    }
}
