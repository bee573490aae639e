//! `cdsl vectors`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::console::{Console, Status};
use super::files;
use super::options::{Vectors, borrowed, named};
use super::source::surroundings;
use super::tally::Tally;
use crate::diagnostics::{Code, Diagnostic, Sources, counted};
use crate::driver::vectors::{self, Mapping, Outcome, Selection, Test, Verdict};
use crate::driver::{Errors, Executable};

/// A wrong kernel fails on every record, and a few say as much as all.
const MOST_FAILURES_SHOWN: usize = 10;

pub fn vectors(options: &Vectors, console: Console, sources: &mut Sources) -> Result<Status, Errors> {
    let (mut program, module, target) = options.kernel.open(&options.compiler.target, console, sources)?;
    let file = files::read_source(&options.vectors, sources)?;
    let (answers, fields) = answers_and_fields(options)?;
    let answers = answers.map(|path| files::read_source(&path, sources)).transpose()?;
    let selection = Selection { sections: &options.sections, conditions: &options.conditions };
    let records = vectors::records(sources, file, answers, &selection)?;
    let mapping = Mapping::new(
        &module.signature,
        &borrowed(&fields),
        &records,
        &mut surroundings(&mut program, sources),
    )?;
    let tests = mapping.tests(&records)?;
    let executable = Executable::compile(module, &target, &options.compiler.backend(), sources)?;
    let bench = options.core.bench(&target, console)?;
    let run = |arguments: &[_]| {
        executable.check_on(bench.as_ref(), arguments, options.limit.max_cycles)?;
        executable.run(arguments, options.limit.max_cycles, None, sources)
    };

    let mut tally = Tally { unused: mapping.unused(&records), ..Tally::default() };
    let mut skipped = BTreeMap::new();
    let bar = console.progress_bar(tests.len(), "records");
    let mut proven = BTreeSet::new();
    for test in &tests {
        match mapping.judge(test, run)? {
            Outcome::Passed => {
                tally.passed += 1;
                proven.insert(test.verdict);
            }
            Outcome::Unchecked => tally.passed += 1,
            Outcome::Skipped(reason) => {
                tally.skipped += 1;
                skipped.entry(reason).or_insert((test.record.span, 0)).1 += 1;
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
    let status = tally.conclude("record", console)?;
    if status == Status::Success {
        check_proven(&tests, &proven)?;
    }
    Ok(status)
}

type Pair = (String, String);

/// The expected results of an ACVP prompt are the file after it, or else the one that ACVP names so beside it.
fn answers_and_fields(options: &Vectors) -> Result<(Option<PathBuf>, Vec<Pair>), Diagnostic> {
    let (given, pairs) = match options.fields.split_first() {
        Some((first, rest))
            if !first.contains('=') && (first.ends_with(".json") || Path::new(first).is_file()) =>
        {
            (Some(first.into()), rest)
        }
        _ => (None, &options.fields[..]),
    };
    let pair = |text: &String| {
        named(text).map_err(|mistake| Diagnostic::new(Code::WrongUsage, format!("`{text}`: {mistake}")))
    };
    let name = options.vectors.file_name().unwrap_or_default().to_string_lossy();
    let is_prompt = name.ends_with(".json") && name.split('.').any(|part| part == "prompt");
    let beside = is_prompt.then(|| options.vectors.with_file_name(name.replace("prompt", "expectedResults")));
    Ok((given.or(beside), pairs.iter().map(pair).collect::<Result<_, _>>()?))
}

/// A kernel that always gives one answer must not pass because the records that would show it were skipped.
fn check_proven(tests: &[Test], proven: &BTreeSet<Verdict>) -> Result<(), Diagnostic> {
    let is_unproven = |test: &&Test| test.verdict != Verdict::Acceptable && !proven.contains(&test.verdict);
    let (message, help) = match tests.iter().find(is_unproven).map(|test| test.verdict) {
        Some(Verdict::Invalid) => {
            ("every invalid record was skipped, so the kernel has rejected nothing", "widen its parameters")
        }
        Some(_) => {
            ("every valid record was skipped, so the kernel has accepted nothing", "widen its parameters")
        }
        None if proven.is_empty() => (
            "every record that ran allows either verdict, so nothing was checked",
            "name a field for an output",
        ),
        None => return Ok(()),
    };
    Err(Diagnostic::new(Code::NoTests, message).with_help(format!("{help}, or choose other records")))
}
