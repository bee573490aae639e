//! `cdsl explore`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{self, Console};
use super::options::{Compiler, CycleLimit, TargetChoice, named};
use super::outputs::Outputs;
use super::source;
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::Errors;
use crate::explore::{Axis, Kernel, Sweep, Variant, combinations};
use crate::front::Program;
use crate::ir::Module;
use crate::machine::Override;

pub const EXAMPLES: &str = "\
Examples:
  cdsl explore std::sha1 --entry hash msg=616263 --vary clusters=1,2,4 --vary files.drf.registers=8,32
  cdsl explore std::sha1 std::sm3 --entry hash msg=random:64 --vary target=crypto4,mine.toml --chart both.svg";

/// The key that varies the machine file itself.
const TARGET: &str = "target";

#[derive(Args)]
pub struct Explore {
    /// A source file, or a library module such as std::aes
    file: PathBuf,
    #[command(flatten)]
    libraries: super::options::Libraries,
    /// Further files, and arguments. One goes to each kernel that has the name; KERNEL.NAME=VALUE, to just one
    #[arg(value_name = "FILE|NAME=VALUE")]
    rest: Vec<String>,
    /// The kernels, if a file has more than one
    #[arg(long = "entry", value_name = "NAME,…", value_delimiter = ',')]
    entries: Vec<String>,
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
    let programs = options.files().map(|file| source::open(file, &options.libraries, console, sources));
    let mut programs = programs.collect::<Result<Vec<_>, _>>()?;
    let kernels = options.kernels(&mut programs, sources)?;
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
    fn files(&self) -> impl Iterator<Item = &Path> {
        let further = self.rest.iter().filter(|text| named(text).is_err());
        std::iter::once(self.file.as_path()).chain(further.map(Path::new))
    }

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

    /// Of each program, the kernels that `--entry` names, or else its only one.
    fn modules(&self, programs: &[Program]) -> Result<Vec<(usize, Module)>, Diagnostic> {
        let known = programs.iter().flat_map(Program::kernels).map(|kernel| kernel.name.as_str());
        if let Some(name) = self.entries.iter().find(|name| !known.clone().any(|known| known == *name)) {
            let error = Diagnostic::new(Code::WrongUsage, format!("there is no kernel `{name}`"));
            return Err(error.with_help(suggestion(name, known)));
        }
        let mut modules = Vec::new();
        for (index, program) in programs.iter().enumerate() {
            let chosen = program.kernels().iter().filter(|kernel| self.entries.contains(&kernel.name));
            modules.extend(chosen.map(|kernel| (index, program.lower(kernel))));
            if modules.last().is_none_or(|(last, _)| *last != index) {
                modules.push((index, program.kernel(None)?));
            }
        }
        Ok(modules)
    }

    fn kernels(&self, programs: &mut [Program], sources: &mut Sources) -> Result<Vec<Kernel>, Errors> {
        let (modules, files) = (self.modules(programs)?, Vec::from_iter(self.files()));
        let given: Vec<(String, String)> = self.rest.iter().filter_map(|text| named(text).ok()).collect();
        let names = modules.iter().map(|(index, module)| {
            let name = &module.signature.name;
            let is_shared = modules.iter().filter(|(_, other)| other.signature.name == *name).count() > 1;
            if is_shared {
                format!("{}::{name}", files[*index].with_extension("").display())
            } else {
                name.clone()
            }
        });
        let names: Vec<String> = names.collect();
        let takes =
            |module: &Module, name: &str| module.signature.parameters.iter().any(|it| it.name == name);
        let mut kernels = Vec::<Kernel>::new();
        for ((index, module), kernel) in modules.iter().zip(&names) {
            if kernels.iter().any(|earlier| earlier.name == *kernel) {
                return Err(Diagnostic::new(Code::WrongUsage, format!("`{kernel}` is given twice")).into());
            }
            // What suits no kernel is kept, so that `bind` reports it.
            let own = given.iter().filter_map(|(name, value)| match name.rsplit_once('.') {
                Some((owner, name)) if names.iter().any(|known| known == owner) => {
                    (owner == kernel).then_some((name, value.as_str()))
                }
                _ if given.iter().any(|(other, _)| *other == format!("{kernel}.{name}")) => None,
                _ if !takes(module, name) && modules.iter().any(|(_, other)| takes(other, name)) => None,
                _ => Some((name.as_str(), value.as_str())),
            });
            let (own, scope) = (Vec::from_iter(own), &mut programs[*index]);
            let arguments = source::bind_arguments(&module.signature, &own, scope, sources)?;
            kernels.push(Kernel { name: kernel.clone(), module: module.clone(), arguments });
        }
        Ok(kernels)
    }
}
