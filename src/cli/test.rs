//! `cdsl test`.

use std::path::Path;

use super::console::Console;
use super::options::Test;
use super::tally::Tally;
use super::{Status, source};
use crate::diagnostics::{Code, Diagnostic, Sources, counted};
use crate::driver::{Errors, Executable};

pub fn test(options: &Test, console: Console) -> Result<Status, Errors> {
    let (mut tally, mut is_any_protected) = (Tally::default(), false);
    for path in &options.files {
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
    let program = source::open(path, &options.libraries, console, sources)?;
    let target = options.compiler.target.load_for(&program, sources)?;
    let bench = options.core.bench(&target, console)?;
    for test in program.tests() {
        if options.filter.as_ref().is_some_and(|filter| !test.name.contains(filter)) {
            tally.skipped += 1;
            continue;
        }
        let (module, mut backend) = (program.lower(test), options.compiler.backend());
        *is_any_protected |= backend.protect.cover(&module);
        backend.protect = backend.protect.for_one_of_many(&module);
        let outcome = Executable::compile(module, &target, &backend, sources).and_then(|executable| {
            program.probe(test, &[], options.limit.max_cycles, sources, &mut |line| console.log("dbg", line));
            executable.check_on(bench.as_ref(), &[], options.limit.max_cycles)?;
            executable.run(&[], options.limit.max_cycles, None, sources)
        });
        let outcome = match (outcome, test.should_trap) {
            (Ok(_), Some(name)) => Err(Diagnostic::new(Code::MissingTrap, "the test did not trap")
                .with_label(name, "it is marked `#[should_trap]`")),
            (Err(error), Some(_)) if error.code == Code::Trapped => Ok(Some("trapped".to_owned())),
            (outcome, _) => {
                outcome.map(|report| report.figures.map(|figures| counted(figures.cycles as usize, "cycle")))
            }
        };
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
