//! Our own scheduler's search, for one block.
//!
//! Each round finds a good order of the nodes with clusters left out (`justify`), turns it into cycles, clusters
//! and files that fit the ports (`plan`), and has the engine follow that plan and allocate the registers. The
//! search ends when nothing shorter can exist, or when its budget, which is counted in nodes, is spent.

mod districts;
mod justify;
mod layout;
mod plan;
mod repair;

use petgraph::graph::NodeIndex;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use self::justify::Justifier;
use super::baselines;
use super::engine::{self, Schedule, Task};
use super::strategy::{Placement, Strategy};
use crate::backend::demand::Demands;
use crate::backend::{Effort, SpillPolicy};
use crate::machine::FileId;

/// For each unit of effort: the nodes that a block's rounds may plan, and the most rounds outside and inside a loop.
const NODES: usize = 4000;
const ROUNDS: [usize; 2] = [4, 16];

/// How many cycles back a node may fill a gap, round by round. Further back costs registers.
const LOOK_BACKS: [u32; 4] = [24, 6, 96, 12];

const SPILL: SpillPolicy = SpillPolicy::Furthest;

pub fn search(task: Task, effort: Effort, is_in_loop: bool) -> Option<Schedule> {
    let demands = task.demands();
    let mut search = Search {
        task,
        shortest: task.shortest(&demands),
        demands: &demands,
        random: ChaCha8Rng::seed_from_u64(0),
        best: None,
    };
    let rounds = (NODES / task.dfg.order.len().max(1)).clamp(1, ROUNDS[usize::from(is_in_loop)]);
    let mut justifier = Justifier::new(task, &demands);
    for round in 0..rounds * usize::from(effort.0) {
        search.round(&mut justifier, round);
        if search.is_done() {
            return search.best;
        }
    }
    search.follow(&search.greedy(task.dfg.order.clone()));
    search.best
}

struct Search<'s> {
    task: Task<'s>,
    demands: &'s Demands,
    shortest: u32,
    random: ChaCha8Rng,
    best: Option<Schedule>,
}

impl Search<'_> {
    fn round(&mut self, justifier: &mut Justifier, round: usize) {
        let look_back = LOOK_BACKS[round % LOOK_BACKS.len()];
        let order = justifier.next_order(round, look_back, &mut self.random);
        if self.task.catalog.machine[FileId::DATA].is_local {
            // Here the cost lies in the transfers between clusters, and not in the ports.
            let mut strategy = self.greedy(order);
            match round % 6 {
                0 => {}
                1 => strategy.assignment = districts::assign(self.task, 2),
                2 => strategy.placement = Placement::WithOperands,
                3 => strategy.assignment = districts::assign(self.task, 8),
                4 => strategy.assignment = baselines::bug(self.task, SPILL).assignment,
                _ => strategy.placement = Placement::Balanced,
            }
            self.follow(&strategy);
            return;
        }
        let plan = plan::plan(self.task, self.demands, &order, look_back, &mut self.random);
        let Some(plan) = plan.filter(|plan| plan.length < self.length()) else { return };
        let mut strategy = Strategy {
            assignment: plan.assignment,
            ..Strategy::in_order(plan.order, Placement::ForPorts, SPILL)
        };
        self.follow(&strategy);
        // Moves and spills have put it behind, and then waiting for the planned cluster may not pay.
        if plan.length + 1 < self.length() {
            strategy.assignment.is_loose = true;
            strategy.assignment.releases.clear();
            self.follow(&strategy);
        }
    }

    fn greedy(&self, order: Vec<NodeIndex>) -> Strategy {
        let is_local = self.task.catalog.machine[FileId::DATA].is_local;
        Strategy::in_order(order, if is_local { Placement::WithSiblings } else { Placement::ForPorts }, SPILL)
    }

    fn follow(&mut self, strategy: &Strategy) {
        let cost = |schedule: &Schedule| (schedule.bundles.len(), schedule.spills);
        let new = engine::run(self.task, strategy);
        self.best = self.best.take().into_iter().chain(new).min_by_key(cost);
    }

    fn length(&self) -> u32 {
        self.best.as_ref().map_or(u32::MAX, |best| best.bundles.len() as u32)
    }

    fn is_done(&self) -> bool {
        self.length() <= self.shortest
    }
}
