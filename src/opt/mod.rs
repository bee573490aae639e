//! IR to IR. `pipeline` lists the passes, and `target` is what they know of the processor.

mod branches;
mod checks;
mod duplicate;
pub mod expand;
pub mod exposure;
mod formulas;
pub mod frame;
mod fuse;
mod idioms;
mod in_place;
mod inline;
mod loops;
mod merge;
mod passes;
pub mod pipeline;
mod promote;
mod prover;
mod prune;
mod rebalance;
mod resources;
mod rewrite;
mod simplify;
mod speculate;
mod target;
#[cfg(test)]
mod tests;

pub use formulas::{formula, replace_copies};
pub use loops::dependence::trips_apart;
pub use loops::independence::Obstacle;
pub use loops::lanes::choice::MOST_JAMMED;
pub use loops::nest::Evolution;
pub use loops::overwritten::is_written_first;
pub use prune::prune;
pub use resources::{Resources, Timing, Work};
pub use rewrite::{rewrite, tidy};
pub use simplify::{Globals, Simplifier, possible_bits};
pub use target::{Multiplier, Operations, Target, Units};
