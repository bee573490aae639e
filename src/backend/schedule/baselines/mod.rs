//! The schedulers that the unified algorithm was published against, as strategies for the same engine.

mod bug;
mod fbtp;
mod sketch;

use super::engine::Task;
use super::strategy::{Placement, Strategy};
use crate::backend::SpillPolicy;

pub use self::bug::bug;
pub use self::fbtp::fbtp;

/// Unified assign and schedule, by Özer, Banerjia and Conte: program order, the operands' clusters first.
pub fn uas(task: Task, spill: SpillPolicy) -> Strategy {
    Strategy::new(task.dfg, |node| node, Placement::WithOperands, spill)
}

/// Su, Wu and Xue: the longest latency to any successor first, and a node's predecessors in one cluster.
pub fn wcet(task: Task, spill: SpillPolicy) -> Strategy {
    Strategy::new(task.dfg, |node| task.dfg.alap[node.index()], Placement::WithSiblings, spill)
}
