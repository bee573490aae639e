mod expressions;
mod limits;
mod mistakes;
mod programs;
mod reference;
mod rules;

use std::path::PathBuf;

use super::{ModuleLoader, ModuleText, Program};
use crate::diagnostics::{Code, Colour, Diagnostic, Sources};
use crate::driver::on_deep_stack;
use crate::ir::{self, interpret};

/// Modules by name.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl ModuleLoader for Files<'_> {
    fn load(&self, name: &str) -> Result<ModuleText, Diagnostic> {
        let path = format!("{name}.cdsl");
        match self.0.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => Ok(ModuleText { path, text: (*text).to_owned() }),
            None => Err(Diagnostic::new(Code::UnreadableFile, format!("cannot read `{path}`"))),
        }
    }
}

struct Outcome {
    program: Option<Program>,
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
}

/// Checks the first file, which may import the others.
fn check_files(files: &[(&str, &str)]) -> Outcome {
    let mut sources = Sources::default();
    let root = sources.add(format!("{}.cdsl", files[0].0), files[0].1);
    let (program, diagnostics) = on_deep_stack(|| Program::check(root, &mut sources, &Files(files))).unwrap();
    Outcome { program, diagnostics, sources }
}

fn check(text: &str) -> Outcome {
    check_files(&[("main", text)])
}

fn read(path: &str) -> String {
    std::fs::read_to_string(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

impl Outcome {
    fn rendered(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, Colour::Off)).collect()
    }

    /// Verifies the IR of every kernel and test, and runs the tests on the plain interpreter.
    /// Gives each test's name, and what stopped it if anything did.
    fn run_tests(&self) -> Vec<(String, Option<String>)> {
        let program = self.program.as_ref().unwrap_or_else(|| panic!("{}", self.rendered()));
        let lower = |entry| {
            let module = program.lower(entry);
            module.callees_first().into_iter().for_each(|id| assert_eq!(ir::verify(&module, id), Ok(())));
            module
        };
        let run = |test| match interpret::run_kernel(&lower(test), &[], 1 << 30).err()? {
            interpret::Stopped::Trap { kind, span, shown } => {
                let shown: String = shown.iter().map(|value| format!(", {value}")).collect();
                Some(format!("{} at `{}`{shown}", kind.name(), self.sources.snippet(span)))
            }
            other => Some(format!("{other:?}")),
        };
        on_deep_stack(|| {
            program.kernels().iter().for_each(|kernel| _ = lower(kernel));
            program.tests().iter().map(|test| (test.name.clone(), run(test))).collect()
        })
        .unwrap()
    }

    /// Demands that every test passes, and counts them.
    fn pass_tests(&self) -> usize {
        let outcomes = self.run_tests();
        let failures: Vec<_> = outcomes.iter().filter(|(_, failure)| failure.is_some()).collect();
        assert!(failures.is_empty(), "{failures:#?}");
        outcomes.len()
    }
}
