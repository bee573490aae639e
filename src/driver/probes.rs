//! What `dbg` prints. A program gives the same bits on every target, so the interpreter runs it once more with the
//! calls in, and the code that is measured has none.

use super::DEFAULT_MAX_CYCLES;
use crate::data::Value;
use crate::diagnostics::{Sources, Span};
use crate::front::{Entry, Program};
use crate::ir::interpret::{self, Stopped, Watcher};

/// More than any machine does in a cycle.
const STEPS_A_CYCLE: u64 = 1024;

struct Printer<'a> {
    sources: &'a Sources,
    print: &'a mut dyn FnMut(&str),
}

impl Watcher for Printer<'_> {
    type Tag = ();

    fn show(&mut self, span: Span, text: &str, value: Value) {
        (self.print)(&format!("[{}] {text} = {value}", self.sources.location(span)));
    }
}

impl Program {
    /// Gives `print` a line for each call of `dbg` in a run.
    pub fn probe(
        &self,
        entry: &Entry,
        arguments: &[Value],
        max_cycles: u64,
        sources: &Sources,
        print: &mut dyn FnMut(&str),
    ) {
        let Some(module) = self.lower_probes(entry) else { return };
        let steps = max_cycles.saturating_mul(STEPS_A_CYCLE).min(max_cycles.max(DEFAULT_MAX_CYCLES));
        let (span, cause) = match interpret::watch_kernel(
            &module,
            arguments,
            steps,
            &mut Printer { sources, print },
        ) {
            Ok(_) => return,
            // The run itself reports a trap that is not in the argument of a `dbg`.
            Err(Stopped::Trap { span, .. }) if matches!(interpret::run_kernel(&self.lower(entry), arguments, steps), Err(Stopped::Trap { span: own, .. }) if own == span) =>
            {
                return;
            }
            Err(Stopped::Trap { kind, span, .. }) => (span, kind.to_string()),
            Err(Stopped::OutOfSteps { span }) => {
                (span, "the run is too long; raise `--max-cycles`".to_owned())
            }
            Err(Stopped::OutOfMemory { span }) => (span, "the interpreter is out of memory".to_owned()),
        };
        print(&format!("[{}] `dbg` prints no more: {cause}", sources.location(span)));
    }
}
