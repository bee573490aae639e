mod expressions;
mod limits;
mod mistakes;
mod programs;
mod reference;
mod rules;

use std::path::{Path, PathBuf};

use super::{Entry, ModuleLoader, Program};
use crate::diagnostics::{Code, Colour, Diagnostic, Sources};
use crate::driver::on_deep_stack;
use crate::ir::{self, interpret};

/// Modules by name.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl ModuleLoader for Files<'_> {
    fn folders(&self) -> Vec<PathBuf> {
        vec![PathBuf::new()]
    }

    fn identify(&self, path: &Path) -> Option<PathBuf> {
        self.read(path).ok().map(|_| path.to_owned())
    }

    fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        let file = self.0.iter().find(|(known, _)| path == Path::new(&format!("{known}.cdsl")));
        file.map(|(_, text)| (*text).to_owned())
            .ok_or_else(|| Diagnostic::new(Code::UnreadableFile, "no such file"))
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
        let lower = |entry: &Entry| {
            let module = program.lower(entry);
            module.callees_first().into_iter().for_each(|id| assert_eq!(ir::verify(&module, id), Ok(())));
            module
        };
        let run = |test: &Entry| match interpret::run_kernel(&lower(test), &[], 1 << 30).err()? {
            interpret::Stopped::Trap { kind, span, shown } => {
                let shown: String = shown.iter().map(|value| format!(", {value}")).collect();
                Some(format!("{} at `{}`{shown}", kind.name(), self.sources.snippet(span)))
            }
            other => Some(format!("{other:?}")),
        };
        on_deep_stack(|| {
            program.kernels().iter().for_each(|kernel| _ = lower(kernel));
            let judge = |test: &Entry| match (run(test), test.should_trap) {
                (None, Some(_)) => Some("it did not trap".to_owned()),
                (failure, should_trap) => failure.filter(|_| should_trap.is_none()),
            };
            program.tests().iter().map(|test| (test.name.clone(), judge(test))).collect()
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
