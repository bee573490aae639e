//! The search for the fastest form of the kernel that fits the machine.
//!
//! It starts with what the estimates choose, and takes less of whatever was too much. Then it tries doing without what may
//! not have paid: short custom instructions, unrolling that spills, and trips at a time that fall short of their bound.

use super::Built;
use super::catalog::Catalog;
use super::options::Options;
use super::target;
use crate::diagnostics::{Code, Diagnostic};
use crate::ir::{Formula, Op};
use crate::machine::Machine;
use crate::opt::{MOST_JAMMED, Obstacle, Target};

/// The search goes on while the cycles exceed their bound by more than this, and so many nodes have been scheduled at most.
const TOLERATED: f64 = 1.04;
const MOST_NODES: usize = 4000;

/// Within this, spills are left alone, and it ends with the first attempt that gains nothing.
const NEAR: f64 = 1.2;

#[derive(Clone, Copy)]
pub struct Attempt {
    /// As in [`Target`].
    pub expansion: u64,
    pub most_jammed: u32,
    pub spreads: bool,
    pub short_formulas: bool,
    /// The eighths of its registers that a spread loop may fill with what it carries and what it could as well load.
    pub lockstep_eighths: u32,
    /// Whether no trips run together or overlap.
    pub plain_loops: bool,
    /// As in [`super::memory::Memory`].
    pub window: u32,
    /// Whether every value is kept in memory.
    pub demotes: bool,
}

pub enum Setback {
    /// A loop that was spread spills more than its bundles have room for.
    SpreadLoopSpills {
        jammed: u32,
    },
    /// Mirrored, a bundle is too wide. The mirror has narrowed those of its half.
    TooWide,
    /// Spills take more than their window, which may grow to `most`.
    OutOfReach {
        bytes: u32,
        most: u32,
    },
    TooLong {
        bundles: usize,
        room: usize,
    },
}

/// What a build is expected to take, by the usual trips of its loops.
pub struct Forecast {
    cycles: f64,
    bound: f64,
    nodes: usize,
    most_jammed: u32,
    /// Those in spread loops.
    spread_spills: u32,
}

impl Forecast {
    pub fn new(most_jammed: u32, spread_spills: u32) -> Forecast {
        Forecast { cycles: 0.0, bound: 0.0, nodes: 0, most_jammed, spread_spills }
    }

    fn is_wasteful(&self) -> bool {
        self.cycles > TOLERATED * self.bound
    }

    /// A block that runs so often.
    pub fn add(&mut self, runs: f64, cycles: usize, bound: u32, nodes: usize) {
        (self.cycles, self.bound, self.nodes) =
            (self.cycles + runs * cycles as f64, self.bound + runs * f64::from(bound), self.nodes + nodes);
    }
}

type Make<'m> = dyn FnMut(Attempt) -> Result<Result<Built, Setback>, Diagnostic> + 'm;

pub fn search(first: Attempt, make: &mut Make) -> Result<Built, Diagnostic> {
    let (mut attempt, mut best) = fit(first, make)?;
    let uses_short = |built: &Built| {
        built
            .ir
            .functions
            .iter()
            .flat_map(|it| it.placed().map(|value| &it[value].op))
            .any(|op| matches!(op, Op::Formula(formula) if is_short(formula)))
    };
    if uses_short(&best) {
        challenge((&mut attempt, &mut best), make, |attempt| attempt.short_formulas = false);
    }
    let is_crowded = best.forecast.cycles
        > best.forecast.bound * if best.program.spills > best.forecast.spread_spills { NEAR } else { 2.0 };
    for divisor in [8, 64].into_iter().filter(|_| is_crowded) {
        let nodes = best.forecast.nodes;
        // Only a limit that changes nothing is lowered further.
        if nodes > 2 * MOST_NODES
            || challenge((&mut attempt, &mut best), make, |attempt| attempt.expansion /= divisor)
                != Some(nodes)
        {
            break;
        }
    }
    let (mut jammed, mut nodes) = (best.forecast.most_jammed, best.forecast.nodes);
    while jammed > 1 && nodes <= MOST_NODES && best.forecast.is_wasteful() {
        attempt.most_jammed = jammed / 2;
        jammed /= 2;
        if best.forecast.spread_spills > 0 {
            attempt.lockstep_eighths = attempt.lockstep_eighths.saturating_sub(2);
        }
        if let Ok(Ok(rival)) = make(attempt) {
            (jammed, nodes) = (rival.forecast.most_jammed, nodes + rival.forecast.nodes);
            if rival.forecast.cycles < best.forecast.cycles {
                best = rival;
            } else if rival.forecast.bound >= best.forecast.cycles
                || best.forecast.cycles < NEAR * best.forecast.bound
            {
                break;
            }
        }
    }
    Ok(best)
}

/// Gives the size of the rival.
fn challenge(
    (attempt, best): (&mut Attempt, &mut Built),
    make: &mut Make,
    change: impl FnOnce(&mut Attempt),
) -> Option<usize> {
    let mut changed = *attempt;
    change(&mut changed);
    let rival = make(changed).ok()?.ok()?;
    let nodes = rival.forecast.nodes;
    if rival.forecast.cycles < best.forecast.cycles {
        (*attempt, *best) = (changed, rival);
    }
    Some(nodes)
}

/// One that saves so few operations can cost more, by the ports that it takes and the operands that it waits for.
fn is_short(formula: &Formula) -> bool {
    formula.operations() <= 3
}

fn fit(mut attempt: Attempt, make: &mut Make) -> Result<(Attempt, Built), Diagnostic> {
    loop {
        match make(attempt)? {
            Ok(made) => return Ok((attempt, made)),
            Err(Setback::SpreadLoopSpills { jammed }) if jammed > 1 || attempt.lockstep_eighths > 0 => {
                (attempt.most_jammed, attempt.lockstep_eighths) =
                    ((jammed / 2).max(1), attempt.lockstep_eighths.saturating_sub(2))
            }
            Err(Setback::SpreadLoopSpills { .. }) => {
                attempt = Attempt { spreads: false, most_jammed: MOST_JAMMED, ..attempt }
            }
            Err(Setback::TooWide) => {}
            Err(Setback::OutOfReach { bytes, most }) if bytes <= most => {
                attempt.window = (bytes + bytes / 4).next_multiple_of(32).min(most)
            }
            Err(Setback::TooLong { .. } | Setback::OutOfReach { .. }) if attempt.expansion > 0 => {
                attempt.expansion /= 8
            }
            Err(Setback::TooLong { .. } | Setback::OutOfReach { .. }) if !attempt.plain_loops => {
                attempt.plain_loops = true
            }
            Err(Setback::OutOfReach { .. }) if !attempt.demotes => attempt.demotes = true,
            Err(Setback::OutOfReach { bytes, most }) => {
                let message = format!(
                    "the kernel's spills take {bytes} bytes, and an address with no register reaches {most}"
                );
                return Err(
                    Diagnostic::new(Code::DoesNotFit, message).with_help("raise `memory.address_bits`")
                );
            }
            Err(Setback::TooLong { bundles, room }) => {
                let message = format!("the kernel takes {bundles} bundles, and program memory holds {room}");
                let help = "remove `#[unroll]` and `#[inline]` from large loops and functions, or raise `memory.program_bundles`";
                return Err(Diagnostic::new(Code::DoesNotFit, message).with_help(help));
            }
        }
    }
}

impl Attempt {
    pub fn first(options: &Options, spreads: bool, window: u32) -> Attempt {
        Attempt {
            expansion: Target::default().expansion,
            most_jammed: MOST_JAMMED,
            spreads,
            short_formulas: true,
            lockstep_eighths: 6,
            plain_loops: options.plain_loops,
            window,
            demotes: false,
        }
    }

    /// Why it spreads no loop, given whether the kernel's protection lets it.
    pub fn obstacle(self, may_spread: bool) -> Option<Obstacle> {
        let reasons = [
            (self.plain_loops, Obstacle::PlainLoops),
            (!may_spread, Obstacle::Checkpoints),
            (!self.spreads, Obstacle::Registers),
        ];
        reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1)
    }

    pub fn options(self, given: &Options) -> Options {
        Options { plain_loops: self.plain_loops, ..*given }
    }

    pub fn target(self, machine: &Machine, options: &Options) -> Target {
        let mut most = target::of(&Catalog::new(machine, options.no_complex));
        most.formulas.retain(|formula| self.short_formulas || !is_short(formula));
        let (clusters, most_jammed) = match self.plain_loops {
            true => (1, 1),
            false => (if self.spreads { most.clusters } else { 1 }, self.most_jammed),
        };
        let lockstep_registers = most.resources.registers * self.lockstep_eighths / 8;
        Target {
            expansion: self.expansion,
            most_jammed,
            clusters,
            lockstep_registers,
            reorders: !self.plain_loops,
            ..most
        }
    }
}
