//! The search for a form of the kernel that fits the machine: the fastest first, and then less of whatever was too much.

use super::catalog::Catalog;
use super::options::Options;
use super::target;
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::Machine;
use crate::opt::Target;

#[derive(Clone, Copy)]
pub struct Attempt {
    /// As in [`Target`].
    pub expansion: u64,
    pub spreads: bool,
    /// Whether no trips run together or overlap.
    pub plain_loops: bool,
}

pub enum Setback {
    /// A loop that was spread needs memory for its values, which the clusters would then share.
    SpreadLoopSpills,
    /// Mirrored, a bundle is too wide. The mirror has narrowed those of its half.
    TooWide,
    TooLong {
        bundles: usize,
        room: usize,
    },
}

pub fn search<T>(
    mut attempt: Attempt,
    mut make: impl FnMut(Attempt) -> Result<Result<T, Setback>, Diagnostic>,
) -> Result<T, Diagnostic> {
    loop {
        match make(attempt)? {
            Ok(made) => return Ok(made),
            Err(Setback::SpreadLoopSpills) => attempt.spreads = false,
            Err(Setback::TooWide) => {}
            Err(Setback::TooLong { .. }) if attempt.expansion > 0 => attempt.expansion /= 8,
            Err(Setback::TooLong { .. }) if !attempt.plain_loops => attempt.plain_loops = true,
            Err(Setback::TooLong { bundles, room }) => {
                let message = format!("the kernel takes {bundles} bundles, and program memory holds {room}");
                let help = "remove `#[unroll]` and `#[inline]` from large loops and functions, or raise `memory.program_bundles`";
                return Err(Diagnostic::new(Code::DoesNotFit, message).with_help(help));
            }
        }
    }
}

impl Attempt {
    pub fn first(options: &Options, spreads: bool) -> Attempt {
        Attempt { expansion: Target::default().expansion, spreads, plain_loops: options.plain_loops }
    }

    pub fn options(self, given: &Options) -> Options {
        Options { plain_loops: self.plain_loops, ..*given }
    }

    pub fn target(self, machine: &Machine, options: &Options) -> Target {
        let most = target::of(&Catalog::new(machine, options.no_complex));
        let clusters = if self.spreads && !self.plain_loops { most.clusters } else { 1 };
        Target { expansion: self.expansion, clusters, fills_slots: !self.plain_loops, ..most }
    }
}
