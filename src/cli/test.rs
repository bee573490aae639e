//! `cdsl test`.

use std::path::Path;

use super::console::Console;
use super::options::Test;
use super::tally::Tally;
use super::{Status, source};
use crate::diagnostics::{Sources, counted};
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
    let program = source::open(path, console, sources)?;
    let target = options.compiler.target.load_for(&program, sources)?;
    for test in program.tests() {
        if options.filter.as_ref().is_some_and(|filter| !test.name.contains(filter)) {
            tally.skipped += 1;
            continue;
        }
        let (module, mut backend) = (program.lower(test), options.compiler.backend());
        *is_any_protected |= backend.protect.cover(&module);
        backend.protect = backend.protect.for_one_of_many(&module);
        let outcome = Executable::compile(module, &target, &backend, sources)
            .and_then(|executable| executable.run(&[], options.limit.max_cycles, None, sources));
        let title = format!("{}: {}", path.display(), test.name);
        match outcome {
            Ok(report) => {
                tally.passed += 1;
                let cycles =
                    report.figures.map(|figures| format!(" ({})", counted(figures.cycles as usize, "cycle")));
                console.progress(&format!("ok     {title}{}", cycles.unwrap_or_default()))?;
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
