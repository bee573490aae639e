//! The front end as the later stages see it: source text in, IR and constant values out.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic, FileId, Sources, Span};
use crate::ir;
use crate::lower::{self, Interpreter};
use crate::sema::{self, Definitions};

pub(crate) use crate::sema::{Entry, ModuleLoader, Wanted, library};

/// The loader for a program that is not a file.
pub(crate) struct NoFiles;

impl ModuleLoader for NoFiles {
    fn folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn identify(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn read(&self, path: &Path) -> Result<String, Diagnostic> {
        Err(Diagnostic::new(Code::UnreadableFile, format!("there is no file `{}`", path.display())))
    }
}

/// A program without errors. The default one is empty, and serves to evaluate expressions.
#[derive(Default)]
pub(crate) struct Program {
    definitions: Definitions,
    interpreter: Interpreter,
}

/// What can be learnt of a program that may have errors.
pub(crate) fn survey(root: FileId, sources: &mut Sources, loader: &dyn ModuleLoader) -> Definitions {
    sema::check(root, sources, loader, &mut Interpreter::default()).0
}

impl Program {
    /// Checks the text `root` and all that it imports. The diagnostics are in source order, and there is a
    /// program unless one of them is an error. A library module is a text that is named `std::NAME`.
    pub(crate) fn check(
        root: FileId,
        sources: &mut Sources,
        loader: &dyn ModuleLoader,
    ) -> (Option<Program>, Vec<Diagnostic>) {
        let mut interpreter = Interpreter::default();
        let (definitions, diagnostics) = sema::check(root, sources, loader, &mut interpreter);
        let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
        (is_sound.then_some(Program { definitions, interpreter }), diagnostics)
    }

    /// The non-generic `pub fn`s of the root file, in order.
    pub(crate) fn kernels(&self) -> &[Entry] {
        &self.definitions.kernels
    }

    /// The `test` blocks of the root file, in order.
    pub(crate) fn tests(&self) -> &[Entry] {
        &self.definitions.tests
    }

    /// The name in the root file's `#![target(…)]`.
    pub(crate) fn target(&self) -> Option<(&str, Span)> {
        self.definitions.target.as_ref().map(|name| (name.text.as_str(), name.span))
    }

    /// The IR of a kernel or a test, with all that it reaches.
    pub(crate) fn lower(&self, entry: &Entry) -> ir::Module {
        self.lower_together(&[entry])
    }

    /// The same for kernels that share their functions.
    pub(crate) fn lower_together(&self, entries: &[&Entry]) -> ir::Module {
        lower::module(&self.definitions.instances, entries, false)
    }

    /// The same with its calls of `dbg`, if it has any. Only the interpreter can run it.
    pub(crate) fn lower_probes(&self, entry: &Entry) -> Option<ir::Module> {
        let module = lower::module(&self.definitions.instances, &[entry], true);
        let mut instructions = module.functions.iter().flat_map(|function| &function.instructions);
        instructions.any(|it| matches!(it.op, ir::Op::Show(_))).then_some(module)
    }

    /// The value of the constant expression that is the whole of `text`. It sees the root file's names.
    pub(crate) fn evaluate(
        &mut self,
        text: FileId,
        wanted: Wanted,
        sources: &Sources,
    ) -> Result<Value, Vec<Diagnostic>> {
        sema::evaluate(&mut self.definitions, text, wanted, sources, &mut self.interpreter)
    }
}
