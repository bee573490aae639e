//! `cdsl compare`.

use std::time::Instant;

use serde_json::json;

use super::console::Console;
use super::options::{Compare, borrowed};
use super::source::bind_arguments;
use crate::backend::{ScheduleBound, Scheduler};
use crate::diagnostics::Sources;
use crate::driver::{Errors, Executable, Figures, own_fault};

struct Row {
    scheduler: Scheduler,
    figures: Figures,
    milliseconds: f64,
}

pub fn compare(options: &Compare, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (mut program, module, target) = options.kernel.open(&options.target, console, sources)?;
    target.machine("`compare`")?;
    let arguments = bind_arguments(&module.signature, &borrowed(&options.arguments), &mut program, sources)?;
    let (mut rows, mut first_answer) = (Vec::new(), None);
    for scheduler in Scheduler::ALL {
        let (module, start) = (module.clone(), Instant::now());
        let executable = Executable::compile(module, &target, &options.tuning.backend(scheduler), sources)?;
        let milliseconds = start.elapsed().as_micros() as f64 / 1000.0;
        let report = match rows.is_empty() {
            true => executable.measure(&arguments, options.limit.max_cycles, sources)?,
            false => executable.run(&arguments, options.limit.max_cycles, None, sources)?,
        };
        if *first_answer.get_or_insert_with(|| report.answer()) != report.answer() {
            return Err(own_fault().with_note(format!("`{}` gives another result", scheduler.name())).into());
        }
        rows.extend(report.figures.map(|figures| Row { scheduler, figures, milliseconds }));
    }
    // They differ only where loops were unrolled differently, and then the least holds for all.
    let bounds = rows.iter().filter_map(|row| row.figures.schedule_bound.as_ref());
    let bound = bounds.min_by_key(|bound| bound.cycles).ok_or_else(own_fault)?;
    Ok(console.answer(|| table(&rows, bound), || to_json(&rows, bound))?)
}

fn table(rows: &[Row], bound: &ScheduleBound) -> String {
    let line = |[name, cycles, over, bundles, spills, time]: [&str; 6]| {
        format!("{name:<9} {cycles:>10} {over:>10} {bundles:>7} {spills:>6} {time:>10}\n")
    };
    let mut text = line(["scheduler", "cycles", "over bound", "bundles", "spills", "compile ms"]);
    for Row { scheduler, figures, milliseconds } in rows {
        let over = match bound.cycles {
            0 => "-".to_owned(),
            least => format!("{:.1}%", 100.0 * (figures.cycles as f64 / least as f64 - 1.0)),
        };
        text += &line([
            scheduler.name(),
            &figures.cycles.to_string(),
            &over,
            &figures.size.bundles.to_string(),
            &figures.size.spills.to_string(),
            &format!("{milliseconds:.1}"),
        ]);
    }
    rows[0]
        .figures
        .lower_bound
        .iter()
        .fold(format!("{text}\n{bound}\n"), |text, floor| format!("{text}{floor}\n"))
}

fn to_json(rows: &[Row], bound: &ScheduleBound) -> serde_json::Value {
    let schedulers = rows.iter().map(|Row { scheduler, figures, milliseconds }| {
        let fields = json!({
            "cycles": figures.cycles,
            "bundles": figures.size.bundles,
            "spills": figures.size.spills,
            "compile_ms": milliseconds,
        });
        (scheduler.name().to_owned(), fields)
    });
    let figures = Figures { schedule_bound: Some(bound.clone()), ..rows[0].figures.clone() };
    let schedulers = schedulers.collect::<serde_json::Map<_, _>>().into();
    figures.bounds().into_iter().chain([("schedulers".to_owned(), schedulers)]).collect()
}
