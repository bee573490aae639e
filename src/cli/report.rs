//! `cdsl report`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{self, Console};
use super::options::{Compiler, CycleLimit, Kernel, TargetChoice, borrowed, named};
use super::outputs::Outputs;
use super::source::bind_arguments;
use crate::diagnostics::Sources;
use crate::driver::{Errors, Executable, own_fault};
use crate::explore::{Kernel as Subject, Sweep, Variant};
use crate::front::Program;
use crate::machine::Machine;
use crate::protect::{self, Extent};
use crate::report::{self, MeasuredChange, Profile, Trials};
use crate::rtl::Core;
use crate::{backend, driver};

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
    let mut trials = options.try_changes(
        &profile,
        (&program, machine),
        Subject { name: String::new(), module: module.clone(), arguments: arguments.clone() },
        &mut sources.clone(),
        console,
    );
    // Less than a hundredth is the scheduler's luck.
    trials.gains.retain(|it| it.cycles + figures.cycles.div_ceil(100) <= figures.cycles);
    if let Some(redundancy) = protect::prepare(&mut module.clone(), backend.protect)? {
        let plain = backend::Options {
            protect: protect::Options { extent: Extent::None, ..Default::default() },
            ..backend
        };
        let run = Executable::compile(module.clone(), &target, &plain, sources)?.run(
            &arguments,
            options.limit.max_cycles,
            None,
            sources,
        )?;
        trials.protection = run.figures.map(|figures| (redundancy, figures.cycles));
    }
    let page = report::render(&profile, &trials, backend.scheduler);
    let mut summary = run.to_json();
    summary["verdict"] = json!(profile.verdict());
    let advice = trials.gains.iter().map(|MeasuredChange { change, cycles, area }| {
        json!({ "reason": change.reason, "set": Vec::from_iter(change.settings.iter().map(ToString::to_string)), "cycles": cycles, "area": area })
    });
    (summary["area"], summary["advice"]) = (trials.area.into(), advice.collect());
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

impl Report {
    /// Gives all that work, the fastest first.
    fn try_changes(
        &self,
        profile: &Profile,
        (program, machine): (&Program, &Machine),
        subject: Subject,
        sources: &mut Sources,
        console: Console,
    ) -> Trials {
        let (changes, TargetChoice { target, overrides }) = (profile.changes(), &self.compiler.target);
        let variants = changes.iter().map(|change| {
            let choice = TargetChoice {
                target: target.clone(),
                overrides: [&overrides[..], &change.settings].concat(),
            };
            let machine =
                choice.load_for(program, sources).and_then(|target| target.machine("`report`").cloned());
            Variant { values: Vec::new(), machine }
        });
        let (variants, kernels) = (variants.collect(), &[subject]);
        let sweep = Sweep {
            keys: Vec::new(),
            kernels,
            variants,
            options: self.compiler.backend(),
            max_cycles: self.limit.max_cycles,
        };
        let bar = console.progress_bar(changes.len(), "changes to the machine");
        bar.tick();
        let points =
            Vec::from_iter(driver::in_parallel(None, || sweep.run(&|| bar.inc(1), sources)).points());
        let count = points.iter().flatten().count();
        let measured = changes.into_iter().zip(points).filter_map(|(change, point)| {
            point.map(|(cycles, area)| MeasuredChange { change, cycles, area })
        });
        let mut gains = Vec::from_iter(measured);
        gains.sort_by_key(|it| (it.cycles, it.area));
        Trials { area: Core::of(machine).parts.area(), gains, count, protection: None }
    }
}
