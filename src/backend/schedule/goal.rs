//! How short a block could be, and when a run of the engine can no longer beat a schedule that we have.

use petgraph::graph::NodeIndex;

use super::engine::Task;
use crate::asm::assignment::Location;
use crate::backend::bound;
use crate::backend::code::Action;
use crate::backend::demand::{Demands, clusters_of};
use crate::machine::ClusterSet;

/// It holds for every strategy, given the graph's moves and extra edges, the pages, and the homes so far.
pub struct Goal {
    pub demands: Demands,
    pub shortest: u32,
    path: u32,
}

impl Goal {
    pub fn of(task: Task) -> Goal {
        let (dfg, machine) = (task.dfg, task.catalog.machine);
        let demands = Demands::new(dfg, machine, |node| match dfg.graph[node].opcode() {
            Some(opcode) => Some((opcode.operation, clusters_of(&task.groups(node)))),
            None => Some((task.catalog.copy(), task.certain_move(node)?)),
        });
        let path = dfg.critical_path(machine);
        let span = |node: NodeIndex| Some((dfg.asap[node.index()], path - dfg.alap[node.index()]));
        Goal { shortest: bound::of_resources(dfg, &demands, span).cycles, demands, path }
    }
}

impl Task<'_> {
    /// The clusters that could make a delivery, if it is sure to take an instruction.
    pub fn certain_move(&self, node: NodeIndex) -> Option<ClusterSet> {
        let (machine, node) = (self.catalog.machine, &self.dfg.graph[node]);
        let Action::Deliver(variable) = node.action else { return None };
        let home = self.homes.of(variable);
        let is_certain = node.temps().all(|temp| {
            self.dfg.value(temp).input.is_some_and(|source| {
                let homes = self.homes.of(source).zip(home);
                homes.map_or_else(|| self.homes.overlap(source, variable), |(from, to)| from != to)
            })
        });
        is_certain.then(|| match home {
            Some(Location::Register(home)) if !machine[home.file].is_local => {
                [home.cluster].into_iter().collect()
            }
            _ => machine.cluster_ids().collect(),
        })
    }
}

/// Follows a run that is of use only if it takes fewer than `limit` cycles.
pub struct Cutoff<'c> {
    goal: &'c Goal,
    pub limit: u32,
    /// For each resource, what the nodes that have not issued will take.
    loads: Vec<u64>,
}

impl<'c> Cutoff<'c> {
    pub fn new(task: Task, goal: &'c Goal, limit: u32) -> Self {
        let mut loads = vec![0; goal.demands.resources.len()];
        let claims = task.dfg.graph.node_indices().flat_map(|node| goal.demands.of(node));
        claims.for_each(|claim| loads[claim.resource] += u64::from(claim.amount * claim.cycles));
        Cutoff { goal, limit, loads }
    }

    pub fn retire(&mut self, node: NodeIndex) {
        let claims = self.goal.demands.of(node).iter();
        claims.for_each(|claim| self.loads[claim.resource] -= u64::from(claim.amount * claim.cycles));
    }

    /// Whether the limit is out of reach at the start of `cycle`, with an operation still to issue whose latest
    /// cycle on the critical path is `alap`.
    pub fn is_missed(&self, cycle: u32, alap: Option<u32>) -> bool {
        let loads = self
            .loads
            .iter()
            .zip(&self.goal.demands.capacities)
            .map(|(load, &capacity)| load.div_ceil(capacity.into()));
        let rest = loads.chain(alap.map(|alap| (self.goal.path - alap).into())).max().unwrap_or(0);
        rest > 0 && u64::from(cycle) + rest >= self.limit.into()
    }
}
