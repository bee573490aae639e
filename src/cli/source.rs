//! Opens the `FILE` of a command, with its modules, and takes it as far as a kernel.

use std::path::Path;

use super::console::Console;
use super::files;
use super::folders::Folders;
use super::options::{Kernel, Libraries, TargetChoice};
use crate::data::{Signature, Value};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::arguments::{self, Surroundings};
use crate::driver::{Errors, Target, library_module};
use crate::front::Program;
use crate::ir::Module;

/// Gives every diagnostic, and the program if none is an error.
pub fn check(
    path: &Path,
    libraries: &Libraries,
    sources: &mut Sources,
) -> (Option<Program>, Vec<Diagnostic>) {
    if super::assembly::is_named_so(path) {
        let error = Diagnostic::new(
            Code::WrongUsage,
            format!(
                "`{}` is named like assembly or an image, and this command reads Crypto-DSL",
                path.display()
            ),
        );
        return (
            None,
            vec![error.with_help(
                "run it with `cdsl sim`; make the image of assembly with `cdsl build --emit bin`",
            )],
        );
    }
    let library = library_module(&path.to_string_lossy(), sources);
    match library.unwrap_or_else(|| files::read_source(path, sources)) {
        Ok(root) => Program::check(root, sources, &Folders::around(path, &libraries.folders)),
        Err(error) => (None, vec![error]),
    }
}

/// Like [`check`], but it prints the warnings of a sound program.
pub fn open(
    path: &Path,
    libraries: &Libraries,
    console: Console,
    sources: &mut Sources,
) -> Result<Program, Errors> {
    let (program, diagnostics) = check(path, libraries, sources);
    let Some(program) = program else { return Err(Errors(diagnostics)) };
    console.report(&diagnostics, sources);
    Ok(program)
}

impl Kernel {
    pub fn open(
        &self,
        choice: &TargetChoice,
        console: Console,
        sources: &mut Sources,
    ) -> Result<(Program, Module, Target), Errors> {
        let program = open(&self.file, &self.libraries, console, sources)?;
        let target = choice.load_for(&program, sources)?;
        let module = program.kernel(self.entry.as_deref())?;
        Ok((program, module, target))
    }
}

/// The arguments that `NAME=VALUE` pairs give.
pub fn bind_arguments(
    signature: &Signature,
    given: &[(&str, &str)],
    scope: &mut Program,
    sources: &mut Sources,
) -> Result<Vec<Value>, Errors> {
    arguments::bind(signature, given, &mut surroundings(scope, sources))
}

/// What a value on the command line can use: a program's items, and any file.
pub fn surroundings<'a>(scope: &'a mut Program, sources: &'a mut Sources) -> Surroundings<'a> {
    Surroundings::new(scope, sources, |path| files::read_bytes(Path::new(path)))
}
