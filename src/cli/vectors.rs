//! `cdsl vectors`.

use std::collections::BTreeMap;

use super::console::Console;
use super::options::{Vectors, borrowed};
use super::source::surroundings;
use super::tally::Tally;
use super::{Status, files};
use crate::diagnostics::{Code, Diagnostic, Sources, counted};
use crate::driver::vectors::{self, Outcome, Plan};
use crate::driver::{Errors, Executable};

/// A wrong kernel fails on every record, and a few say as much as all.
const MOST_FAILURES_SHOWN: usize = 10;

pub fn vectors(options: &Vectors, console: Console, sources: &mut Sources) -> Result<Status, Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let file = files::read_source(&options.vectors, sources)?;
    let mut records = vectors::records(sources, file, &options.sections)?;
    let plan = Plan::new(
        &module.signature,
        &borrowed(&options.fields),
        &records,
        &mut surroundings(&mut program, sources),
    )?;
    records.retain(|record| plan.concerns(record));
    let executable = Executable::compile(module, &target, &options.compiler.backend(), sources)?;

    let mut tally = Tally::default();
    let mut skipped = BTreeMap::new();
    let bar = console.progress_bar(records.len(), "records");
    for record in &records {
        match plan
            .judge(record, |arguments| executable.run(arguments, options.limit.max_cycles, None, sources))?
        {
            Outcome::Passed => tally.passed += 1,
            Outcome::Skipped(reason) => {
                tally.skipped += 1;
                skipped.entry(reason).or_insert((record.span, 0)).1 += 1;
            }
            Outcome::Failed(failure) => {
                tally.failed += 1;
                if tally.failed <= MOST_FAILURES_SHOWN {
                    bar.suspend(|| console.report(&[failure], sources));
                }
            }
        }
        bar.inc(1);
    }
    drop(bar);
    for (reason, (first, count)) in skipped {
        let warning = Diagnostic::new(Code::SkippedRecords, format!("skipped {}", counted(count, "record")));
        console.report(&[warning.with_label(first, reason)], sources);
    }
    Ok(tally.conclude("record", console)?)
}
