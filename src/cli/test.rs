//! `cdsl test`.

use std::path::Path;

use clap::Args;

use super::console::Console;
use super::options::{Compiler, CycleLimit};
use super::rtl::OnCore;
use super::selection::Selection;
use super::tally::Tally;
use super::{Status, source};
use crate::data::Value;
use crate::diagnostics::{Diagnostic, Sources, counted};
use crate::driver::claims::TestRun;
use crate::driver::{self, Errors, Executable};
use crate::property::{self, Plan, Tested};
use crate::prove::Given;

pub const EXAMPLES: &str = "\
A test with parameters is a property. It runs on edge and random values, or on all if they are few; NAME=VALUE fixes one.

Examples:
  cdsl test std::aes --filter FIPS --set clusters=2
  cdsl test cipher.cdsl --target interp --cases 100000 --seed 7";

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    selection: Selection,
    /// The values that each property is tried on [default: 1000, or all of up to 65536]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cases: Option<u32>,
    /// Chooses those values
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    core: OnCore,
    #[command(flatten)]
    limit: CycleLimit,
    #[command(flatten)]
    compiler: Compiler,
}

pub fn test(options: &Test, console: Console) -> Result<Status, Errors> {
    let (mut tally, mut is_any_protected) = (Tally::default(), false);
    for path in options.selection.files()? {
        let mut sources = Sources::default();
        // A file that does not compile counts as one failure, and the others still run.
        if let Err(errors) =
            test_file(path, options, &mut tally, &mut is_any_protected, console, &mut sources)
        {
            if super::fail(errors, console, &sources) == Status::Usage {
                return Ok(Status::Usage);
            }
            tally.failed += 1;
        }
    }
    if !is_any_protected && tally.passed > 0 {
        options.compiler.backend().protect.refuse_in_vain("the tests")?;
    }
    Ok(tally.conclude("test", console)?)
}

fn test_file(
    path: &Path,
    options: &Test,
    tally: &mut Tally,
    is_any_protected: &mut bool,
    console: Console,
    sources: &mut Sources,
) -> Result<(), Errors> {
    let mut program = source::open(path, &options.selection.libraries, console, sources)?;
    let target = options.compiler.target.load_for(&program, sources)?;
    let (bench, max_cycles) = (options.core.bench(&target, console)?, options.limit.max_cycles);
    let tests = options.selection.tests(&program);
    tally.skipped += program.tests().len() - tests.len();
    for test in &tests {
        let (module, mut backend) = (program.lower(test), options.compiler.backend());
        let given = options.selection.given(&module.signature, &mut program, sources)?;
        *is_any_protected |= backend.protect.cover(&module);
        backend.protect = backend.protect.for_one_of_many(&module);
        let sources = &*sources;
        let outcome =
            Executable::compile(module.clone(), &target, &backend, sources).and_then(|executable| {
                let (should_trap, bench) = (test.should_trap, bench.as_ref());
                let run = TestRun {
                    module: &module,
                    should_trap,
                    executable: &executable,
                    bench,
                    max_cycles,
                    sources,
                };
                let probe = |arguments: &[Value]| {
                    program.probe(test, arguments, max_cycles, sources, &mut |line| console.log("dbg", line))
                };
                if given.is_empty() {
                    probe(&[]);
                    let cycles =
                        |report: driver::Report| Some(counted(report.figures?.cycles as usize, "cycle"));
                    return Ok(run.run(&[])?.map_or(Some("trapped".to_owned()), cycles));
                }
                test_property(path, options, &run, &given, probe).map(Some)
            });
        let title = format!("{}: {}", path.display(), test.name);
        match outcome {
            Ok(remark) => {
                tally.passed += 1;
                console.progress(&format!(
                    "ok     {title}{}",
                    remark.map(|it| format!(" ({it})")).unwrap_or_default()
                ))?;
            }
            Err(error) => {
                tally.failed += 1;
                console.progress(&format!("FAILED {title}"))?;
                console.report(&[error.with_note(format!("in the test \"{}\"", test.name))], sources);
            }
        }
    }
    Ok(())
}

/// `probe` is given a case that fails, or the only one.
fn test_property(
    path: &Path,
    options: &Test,
    run: &TestRun,
    given: &[Given],
    probe: impl Fn(&[Value]),
) -> Result<String, Diagnostic> {
    let plan = Plan { cases: options.cases, seed: options.seed };
    match driver::in_parallel(None, || {
        property::test(run.module, given, plan, &|arguments| run.trial(arguments))
    }) {
        Tested::Passed { held: 0, tried, is_all } => Err(run.vacuous(Some(tried).filter(|_| !is_all))),
        Tested::Passed { held, tried, is_all } => {
            let value =
                |given: &Given| if let Given::Value(value) = given { Some(value.clone()) } else { None };
            given.iter().map(value).collect::<Option<Vec<_>>>().inspect(|arguments| probe(arguments));
            let (all, cases) = (if is_all && held > 1 { "all " } else { "" }, counted(held as usize, "case"));
            Ok(format!(
                "{all}{cases}{}",
                if tried > held { format!("; {} passed over", tried - held) } else { String::new() }
            ))
        }
        Tested::Failed(arguments) => {
            probe(&arguments);
            let error = run.run(&arguments).err().unwrap_or_else(driver::own_fault);
            let others = options.selection.other_options();
            Err(options.selection.with_case(error, (path, &run.module.signature), &others, &arguments))
        }
    }
}
