//! Our own scheduler's search, for one block.
//!
//! Each round finds a good order of the nodes with clusters left out (`justify`), turns it into cycles, clusters
//! and files that fit the ports (`plan`), and has the engine follow that plan and allocate the registers. The
//! search ends when nothing shorter can exist, or when its budget, which is counted in nodes, is spent.

mod justify;
mod occupancy;
mod owners;
mod partition;
mod plan;
mod repair;
mod thrifty;

use petgraph::graph::NodeIndex;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use self::justify::Justifier;
use self::plan::Style;
use super::baselines;
use super::engine::{self, Schedule, Task};
use super::goal::{Cutoff, Goal};
use super::strategy::{Placement, Strategy};
use crate::backend::{Effort, SpillPolicy};
use crate::machine::FileId;

/// For each unit of effort: the nodes that a block's rounds may plan, and the most rounds outside and inside a loop.
const NODES: usize = 3500;
const ROUNDS: [usize; 2] = [3, 10];

/// How many cycles back a node may fill a gap, round by round. Further back costs registers.
const LOOK_BACKS: [u32; 5] = [24, 6, 96, 12, 3];

const SPILL: SpillPolicy = SpillPolicy::Furthest;

/// A schedule of fewer than `limit` cycles, if it finds one.
pub fn search(task: Task, effort: Effort, is_in_loop: bool, overflows: bool, limit: u32) -> Option<Schedule> {
    let goal = Goal::of(task);
    let mut search =
        Search { task, goal: &goal, overflows, limit, random: ChaCha8Rng::seed_from_u64(0), best: None };
    // A routine in lockstep has no clusters, files or ports to choose, so later rounds find little.
    let machine = task.catalog.machine;
    let nodes = if machine.simd && machine.clusters.len() == 1 { NODES / 8 } else { NODES };
    let rounds = (nodes / task.dfg.order.len().max(1)).clamp(1, ROUNDS[usize::from(is_in_loop)]);
    let mut justifier = Justifier::new(task, &goal.demands);
    for round in 0..rounds * usize::from(effort.0) {
        if search.limit > goal.shortest {
            search.round(&mut justifier, round);
        }
    }
    search.follow(&search.greedy(task.dfg.order.clone()));
    search.avoid_spills();
    search.best
}

struct Search<'s> {
    task: Task<'s>,
    goal: &'s Goal,
    overflows: bool,
    /// The length to beat.
    limit: u32,
    random: ChaCha8Rng,
    best: Option<Schedule>,
}

impl Search<'_> {
    fn round(&mut self, justifier: &mut Justifier, round: usize) {
        let style = Style { look_back: LOOK_BACKS[round % LOOK_BACKS.len()], is_hopeful: round % 4 >= 2 };
        let order = justifier.next_order(round, style.look_back, &mut self.random);
        if self.task.catalog.has_transfers() {
            let mut strategy = self.greedy(order);
            match round % 6 {
                0 => {}
                1 => strategy.assignment = partition::assign(self.task, 2),
                2 => strategy.placement = Placement::WithOperands,
                3 => strategy.assignment = partition::assign(self.task, 8),
                4 => strategy.assignment = baselines::bug(self.task, SPILL).assignment,
                _ => strategy.placement = Placement::Balanced,
            }
            return self.follow(&strategy);
        }
        let plan = plan::plan(self.task, &self.goal.demands, &order, style, &mut self.random);
        let Some(plan) = plan.filter(|plan| plan.length < self.limit) else { return };
        let length = plan.length;
        let mut strategy = plan.into_strategy(self.task.dfg, SPILL);
        self.follow(&strategy);
        // Moves and spills have put it behind, and then waiting for the planned cluster may not pay.
        if length < self.limit {
            strategy.assignment.is_loose = true;
            strategy.assignment.releases.clear();
            self.follow(&strategy);
        }
    }

    /// Idle units tempt a schedule to run ahead, and what it does early has to be kept.
    fn avoid_spills(&mut self) {
        let machine = self.task.catalog.machine;
        let registers = machine.clusters.len() * machine[FileId::DATA].registers as usize;
        for eighths in [7, 5] {
            if self.limit > self.goal.shortest + self.goal.shortest / 8
                && self.best.as_ref().is_some_and(|best| best.spills > 0)
            {
                self.follow(&self.greedy(thrifty::order(self.task.dfg, registers * eighths / 8)));
            }
        }
    }

    fn greedy(&self, order: Vec<NodeIndex>) -> Strategy {
        let placement =
            if self.task.catalog.has_transfers() { Placement::WithSiblings } else { Placement::ForPorts };
        Strategy { overflows: self.overflows, ..Strategy::in_order(order, placement, SPILL) }
    }

    fn follow(&mut self, strategy: &Strategy) {
        if let Some(new) =
            engine::run(self.task, strategy, Some(Cutoff::new(self.task, self.goal, self.limit)))
        {
            (self.limit, self.best) = (new.bundles.len() as u32, Some(new));
        }
    }
}
