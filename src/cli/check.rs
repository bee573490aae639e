//! `cdsl check` and `cdsl eval`.

use std::path::Path;

use serde_json::json;

use super::console::{Console, Status};
use super::options::{Check, Eval};
use super::source;
use crate::diagnostics::{Diagnostic, Sources, counted};
use crate::driver::{Errors, Executable};

pub fn check(options: &Check, console: Console) -> Result<Status, Errors> {
    let (mut errors, mut warnings, mut is_any_protected) = (0, 0, false);
    for path in &options.files {
        let mut sources = Sources::default();
        let diagnostics = diagnose(path, options, &mut is_any_protected, &mut sources);
        console.report(&diagnostics, &sources);
        errors += diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        warnings += diagnostics.iter().filter(|diagnostic| !diagnostic.is_error()).count();
    }
    if !is_any_protected && errors == 0 {
        options.compiler.backend().protect.refuse_in_vain("the kernels")?;
    }
    console.answer(
        || format!("{}, {}\n", counted(errors, "error"), counted(warnings, "warning")),
        || json!({ "errors": errors, "warnings": warnings }),
    )?;
    Ok(if errors == 0 { Status::Success } else { Status::Error })
}

/// With `--target`, that includes what only compiling each kernel for it can find.
fn diagnose(
    path: &Path,
    options: &Check,
    is_any_protected: &mut bool,
    sources: &mut Sources,
) -> Vec<Diagnostic> {
    let (program, mut diagnostics) = source::check(path, &options.libraries, sources);
    let Some(program) = program else { return diagnostics };
    let (choice, mut backend) = (&options.compiler.target, options.compiler.backend());
    let protect = backend.protect;
    *is_any_protected |= protect.tuning().is_some()
        && program.kernels().iter().any(|kernel| protect.cover(&program.lower(kernel)));
    match choice.load_for(&program, sources) {
        Err(error) => diagnostics.push(error),
        Ok(_) if choice.target.is_none() => {}
        Ok(target) => {
            for kernel in program.kernels() {
                let module = program.lower(kernel);
                backend.protect = protect.for_one_of_many(&module);
                let compiled = Executable::compile(module, &target, &backend, sources);
                // Kernels share functions, and so their mistakes.
                let error = compiled.err().filter(|error| !diagnostics.contains(error));
                diagnostics.extend(error);
            }
        }
    }
    diagnostics
}

pub fn eval(options: &Eval, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let value = source::open(&options.file, &options.libraries, console, sources)?
        .constant(&options.expression, sources)?;
    Ok(console.answer(|| format!("{value}\n"), || value.to_json())?)
}
