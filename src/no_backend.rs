//! Holds the place of the back end, so that the commands work on `interp` before it exists.

use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::{asm, ir, machine::Machine};

#[derive(Clone, Copy, Default)]
pub struct Scheduler;
pub type SpillPolicy = Scheduler;

impl Scheduler {
    pub const ALL: [Scheduler; 1] = [Scheduler];

    pub fn name(self) -> &'static str {
        "none"
    }
}

#[derive(Default)]
pub struct Options {
    pub scheduler: Scheduler,
    pub spill: SpillPolicy,
}

pub struct Built {
    pub program: asm::Program,
    pub ir: ir::Module,
    pub graphs: String,
}

impl Built {
    pub fn lower_bound(&self, _bundle_counts: &[u64]) -> u64 {
        unreachable!("nothing is built")
    }
}

pub fn compile(_: &ir::Module, _: &Machine, _: &Sources, _: &Options) -> Result<Built, Diagnostic> {
    Err(Diagnostic::new(Code::UnknownTarget, "there is no back end yet").with_help("use `--target interp`"))
}
