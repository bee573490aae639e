//! The cycle simulator. It needs only a checked [`Program`] and its [`Machine`].
//!
//! A [`Simulator`] is the program decoded, and never changes. A [`State`] is everything that does,
//! so a run can be stopped at any cycle, cloned, altered and continued.

mod decode;
mod execute;
mod fault;
mod loader;
#[cfg(test)]
mod tests;
mod trace;

pub use decode::Simulator;
pub use execute::{Event, State};
pub use fault::{Cause, Fault};

use crate::asm::Program;
use crate::data::Value;
use crate::diagnostics::Diagnostic;
use crate::machine::Machine;

/// What a kernel that halted left behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub result: Value,
    /// The `&mut` parameters, in order.
    pub outputs: Vec<Value>,
    pub cycles: u64,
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
    let image = loader::load(program, machine, arguments).map_err(Failure::Loading)?;
    let mut state = simulator.start(image.memory);
    match trace {
        Some(write_line) => trace::advance(&simulator, &mut state, max_cycles, write_line),
        None => simulator.advance(&mut state, max_cycles, &mut |_| {}),
    }
    .map_err(Failure::Fault)?;
    if !state.halted {
        return Err(Failure::Fault(state.fault(Cause::OutOfCycles)));
    }
    Ok(Outcome {
        result: state.value(&program.signature.result, program.result_address),
        outputs: image.outputs.iter().map(|(ty, address)| state.value(ty, *address)).collect(),
        cycles: state.cycle,
        bundle_counts: state.bundle_counts,
    })
}
