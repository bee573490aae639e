//! Syntax tree to typed tree: names, types, generics, constants, references, secrets and verdicts.
//!
//! Definitions are checked on demand, each generic one once for each set of arguments, so the typed tree has
//! only concrete types. A mistake is reported once: what depends on it fails with [`Reported`], silently.

mod aggregates;
mod assignments;
mod blocks;
mod branches;
mod builtins;
mod calls;
mod casts;
mod constants;
mod definitions;
mod draft;
mod enums;
mod exact;
mod expressions;
mod fields;
mod flow;
mod functions;
mod generics;
mod imports;
mod indexing;
mod literals;
mod loops;
mod markers;
mod members;
mod mentions;
mod methods;
mod modules;
mod operators;
mod overlap;
mod patterns;
mod places;
mod repeats;
mod scope;
mod secrets;
mod survey;
pub(crate) mod tree;
mod types;
mod verdicts;

use rustc_hash::FxHashSet;

use definitions::Active;
pub(crate) use definitions::Definitions;
pub(crate) use imports::ModuleLoader;
pub(crate) use mentions::{Binding, BindingKind, Mention, Mentions};
pub(crate) use modules::library;
use scope::Frame;
pub(crate) use survey::{Origin, builtin_names, primitive_members, primitive_names};

use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources, Span};
use crate::syntax::parse_expression;

/// A kernel or a test.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) instance: tree::InstanceId,
    /// Where a test that is marked `#[should_trap]` is named.
    pub(crate) should_trap: Option<Span>,
}

/// The type that an expression from outside the program must have.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Any,
    Type(&'a Type),
    /// An array of these, of any length: the argument for a slice.
    Elements(&'a Type),
}

/// Runs checked code while a program is compiled.
pub(crate) trait Evaluator {
    /// `expr` reads no variable from outside itself, and all that it calls has a body.
    /// An error of `None` follows from an earlier one.
    fn evaluate(
        &mut self,
        instances: &[tree::Instance],
        locals: &[tree::Local],
        expr: &tree::Expr,
    ) -> Result<Value, Option<Diagnostic>>;
}

/// Checks a file and its imports.
pub(crate) fn check(
    root: FileId,
    sources: &mut Sources,
    loader: &dyn ModuleLoader,
    evaluator: &mut dyn Evaluator,
) -> (Definitions, Vec<Diagnostic>) {
    let (mut definitions, mut diagnostics) = imports::load(root, sources, loader);
    let mut checker = Checker::new(&mut definitions, sources, evaluator);
    checker.check_everything();
    checker.check_repeats();
    diagnostics.append(&mut checker.diagnostics);
    (definitions, in_source_order(diagnostics))
}

/// Evaluates a text that is one expression, in the scope of the root module.
pub(crate) fn evaluate(
    definitions: &mut Definitions,
    text: FileId,
    wanted: Wanted,
    sources: &Sources,
    evaluator: &mut dyn Evaluator,
) -> Result<Value, Vec<Diagnostic>> {
    let expr = parse_expression(text, sources.text(text))?;
    let mut checker = Checker::new(definitions, sources, evaluator);
    checker.outside_value(&expr, wanted).map_err(|Reported| {
        let repeated = Diagnostic::new(Code::NotConstant, "this uses a definition that has an error");
        if checker.diagnostics.is_empty() {
            checker.diagnostics.push(repeated.with_label(expr.span, "it has no value"));
        }
        in_source_order(checker.diagnostics)
    })
}

fn in_source_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().map(|span| (span.file, span.start)));
    diagnostics
}

/// Stands for an error that is already among the diagnostics.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// Gathers outcomes without stopping at the first failure, so that each part reports its own mistakes.
fn all<T>(outcomes: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let mut is_sound = true;
    let parts = outcomes.into_iter().inspect(|outcome| is_sound &= outcome.is_ok()).flatten().collect();
    if is_sound { Ok(parts) } else { Err(Reported) }
}

struct Checker<'a> {
    definitions: &'a mut Definitions,
    sources: &'a Sources,
    evaluator: &'a mut dyn Evaluator,
    diagnostics: Vec<Diagnostic>,
    /// Every instance of a generic definition would otherwise repeat its mistakes.
    reported: FxHashSet<(Code, Option<Span>)>,
    /// The definitions that wait for the current one, which is the last.
    active: Vec<Active>,
    /// How deep the checker has recursed, across definitions.
    depth: usize,
    frame: Frame,
}

impl<'a> Checker<'a> {
    fn new(definitions: &'a mut Definitions, sources: &'a Sources, evaluator: &'a mut dyn Evaluator) -> Self {
        let (diagnostics, reported, active, depth, frame) = Default::default();
        Checker { definitions, sources, evaluator, diagnostics, reported, active, depth, frame }
    }

    /// Records a diagnostic, with the uses of generic definitions that led to it.
    fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        // What follows a limit tends to pass it again.
        let is_repeated_limit = diagnostic.code == Code::LimitExceeded
            && self.diagnostics.iter().any(|earlier| earlier.message == diagnostic.message);
        if !is_repeated_limit && self.reported.insert((diagnostic.code, diagnostic.span())) {
            let generic: Vec<_> = self.active.iter().rev().take_while(|active| active.is_generic).collect();
            let outermost = generic.last().filter(|_| generic.len() > 2);
            for active in generic.iter().take(2).chain(outermost) {
                diagnostic =
                    diagnostic.with_label(active.used_at, format!("in `{}`, used here", active.name));
            }
            self.diagnostics.push(diagnostic);
        }
        Reported
    }

    /// Records a mistake of whoever uses a generic definition, so its labels start from the outermost use.
    fn report_at_use(&mut self, diagnostic: Diagnostic) -> Reported {
        let count = self.diagnostics.len();
        // Each use is a mistake of its own.
        self.reported.remove(&(diagnostic.code, diagnostic.span()));
        self.report(diagnostic);
        self.diagnostics[count].labels.reverse();
        Reported
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Checked<T> {
        Err(self.report(diagnostic))
    }

    /// Fails with an error that has one label.
    fn refuse<T>(
        &mut self,
        code: Code,
        message: impl Into<String>,
        span: Span,
        label: impl Into<String>,
    ) -> Checked<T> {
        self.fail(Diagnostic::new(code, message).with_label(span, label))
    }
}
