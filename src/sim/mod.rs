//! The cycle simulator. It needs only a checked [`Program`] and its [`Machine`].
//!
//! A [`Simulator`] is the program decoded, and never changes. A [`State`] is everything that does,
//! so a run can be stopped at any cycle, cloned, altered and continued.

mod cache;
mod decode;
mod execute;
mod fault;
mod loader;
mod probe;
mod stalls;
#[cfg(test)]
mod tests;
mod trace;

pub use cache::Cache;
pub use decode::Simulator;
pub use execute::{Event, State};
pub use fault::{Cause, Fault};
pub use loader::{Layout, load};
pub use probe::{Access, Snapshot};
pub use stalls::Stalls;

use crate::asm::Program;
use crate::data::{TrapKind, Value};
use crate::diagnostics::Diagnostic;
use crate::machine::Machine;

/// What a kernel that halted left behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub result: Value,
    /// The `&mut` parameters, in order.
    pub outputs: Vec<Value>,
    /// One for each bundle that ran, and the stalls.
    pub cycles: u64,
    pub stalls: Stalls,
    /// How often each bundle ran.
    pub bundle_counts: Vec<u64>,
}

/// Why there is no outcome.
#[derive(Debug)]
pub enum Failure {
    /// The arguments do not fit in memory.
    Loading(Diagnostic),
    Fault(Fault),
}

/// Runs a program that passed [`crate::asm::check`]. There is an argument of the right type for each
/// parameter, and a slice's is an array. `trace` is given a line for each cycle.
pub fn run(
    program: &Program,
    machine: &Machine,
    arguments: &[Value],
    max_cycles: u64,
    trace: Option<&mut dyn FnMut(&str)>,
) -> Result<Outcome, Failure> {
    let simulator = Simulator::new(program, machine);
    let (memory, layout) = load(program, machine, arguments).map_err(Failure::Loading)?;
    let mut state = simulator.start(memory);
    match trace {
        Some(write_line) => simulator.trace(&mut state, max_cycles, write_line),
        None => simulator.advance(&mut state, max_cycles, &mut |_| {}),
    }
    .map_err(Failure::Fault)?;
    if !state.halted || state.elapsed() > max_cycles {
        return Err(Failure::Fault(Fault { cycle: max_cycles, ..state.fault(Cause::OutOfCycles) }));
    }
    let Some(mut outputs) = layout.values(&state.memory) else {
        let cause = Cause::Trap { kind: TrapKind::Fault, position: None, shown: Vec::new() };
        return Err(Failure::Fault(state.fault(cause)));
    };
    Ok(Outcome {
        result: outputs.pop().expect("the result is the last output"),
        outputs,
        cycles: state.elapsed(),
        stalls: state.stalls,
        bundle_counts: state.bundle_counts,
    })
}
