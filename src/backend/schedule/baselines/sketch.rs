//! The scratch schedule on which a two-phase baseline chooses clusters. Only the clusters are kept.

use petgraph::graph::NodeIndex;

use crate::asm::assignment::Location;
use crate::backend::SpillPolicy;
use crate::backend::code::Temp;
use crate::backend::demand::{Claim, Claims};
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::strategy::{Placement, Strategy};
use crate::backend::schedule::table::Table;
use crate::machine::{ClusterId, FileId, Group, Machine, Meaning};

/// How far before the end of the table a free cycle is sought. It keeps a long block from taking quadratic time.
const LOOK_BACK: u32 = 256;

pub struct Sketch<'s> {
    pub task: Task<'s>,
    pub machine: &'s Machine,
    /// For each cluster, its slots and then its units.
    table: Table,
    /// The cycles that a value takes from one cluster to another.
    pub transfer: u32,
    /// For each node.
    pub groups: Vec<Option<Group>>,
    cycles: Vec<Option<u32>>,
}

impl<'s> Sketch<'s> {
    pub fn new(task: Task<'s>) -> Self {
        let (machine, count) = (task.catalog.machine, task.dfg.order.len());
        let cluster = || [machine.slots].into_iter().chain(machine.units.iter().map(|unit| unit.count));
        let send = task.catalog.find(Meaning::Send).filter(|_| machine[FileId::DATA].is_local);
        Sketch {
            task,
            machine,
            table: Table::new(machine.cluster_ids().flat_map(|_| cluster()).collect()),
            transfer: send.map_or(0, |send| machine.latency(send)),
            groups: vec![None; count],
            cycles: vec![None; count],
        }
    }

    /// The cluster that has a value, if that is known yet.
    pub fn cluster_of(&self, temp: Temp) -> Option<ClusterId> {
        let value = self.task.dfg.value(temp);
        match (value.maker, value.input.and_then(|variable| self.task.homes.of(variable))) {
            (Some(maker), _) => Some(self.groups[maker.index()]?.first),
            (_, Some(Location::Register(home))) => Some(home.cluster),
            _ => None,
        }
    }

    /// When a node's operands could all be in `group`. A predecessor that has no cycle yet counts by its depth.
    pub fn ready(&self, node: NodeIndex, group: Option<Group>) -> u32 {
        let dfg = self.task.dfg;
        let start = |node: NodeIndex| self.cycles[node.index()].unwrap_or(dfg.asap[node.index()]);
        let is_far = |&temp: &Temp| {
            self.cluster_of(temp).zip(group).is_some_and(|(cluster, group)| !group.contains(cluster))
        };
        let sent = dfg.graph[node].temps().filter(is_far).map(|temp| {
            let made =
                dfg.value(temp).maker.map(|maker| start(maker) + dfg.graph[maker].latency(self.machine));
            made.unwrap_or(0) + self.transfer
        });
        dfg.predecessors(node).map(|(before, latency)| start(before) + latency).chain(sent).max().unwrap_or(0)
    }

    /// The first cycle, from `start` on, in which a node could issue in `group`.
    pub fn first_fit(&self, node: NodeIndex, group: Group, start: u32) -> u32 {
        self.table.first_fit(&self.claims(node, group), start.max(self.table.end().saturating_sub(LOOK_BACK)))
    }

    pub fn fits(&self, node: NodeIndex, group: Group, cycle: u32) -> bool {
        self.table.fits(&self.claims(node, group), cycle)
    }

    pub fn slots_taken(&self, cluster: ClusterId, cycle: u32) -> u32 {
        self.table.used(cycle, self.slots_of(cluster))
    }

    /// A node that is no operation has no group.
    pub fn place(&mut self, node: NodeIndex, group: Option<Group>, cycle: u32) {
        group.inspect(|&group| self.table.take(&self.claims(node, group), cycle));
        (self.groups[node.index()], self.cycles[node.index()]) = (group, Some(cycle));
    }

    /// List scheduling on the chosen clusters, by the longest path to the end with the transfers counted in.
    pub fn into_strategy(self, spill: SpillPolicy) -> Strategy {
        let dfg = self.task.dfg;
        let mut heights = vec![0; dfg.order.len()];
        for &node in dfg.order.iter().rev() {
            let paths = dfg.successors(node).map(|(after, latency)| {
                let pair = self.groups[node.index()].zip(self.groups[after.index()]);
                let is_sent = latency > 0 && pair.is_some_and(|(from, to)| !to.contains(from.first));
                heights[after.index()] + latency + if is_sent { self.transfer } else { 0 }
            });
            heights[node.index()] = paths.fold(dfg.graph[node].latency(self.machine), u32::max);
        }
        let key = |node: NodeIndex| std::cmp::Reverse(heights[node.index()]);
        let mut strategy = Strategy::new(dfg, key, Placement::Balanced, spill);
        strategy.assignment.groups = self.groups;
        strategy
    }

    fn slots_of(&self, cluster: ClusterId) -> usize {
        cluster.index() * (1 + self.machine.units.len())
    }

    fn claims(&self, node: NodeIndex, group: Group) -> Claims {
        let Some(opcode) = self.task.dfg.graph[node].opcode() else { return Claims::new() };
        let operation = &self.machine[opcode.operation];
        let claims = group.clusters().flat_map(|cluster| {
            let (slots, cycles) = (self.slots_of(cluster), self.machine[operation.unit].busy);
            let units = self.machine.units_taken(opcode.operation).map(move |unit| Claim {
                resource: slots + 1 + unit.index(),
                amount: operation.takes,
                cycles,
            });
            [Claim { resource: slots, amount: 1, cycles: 1 }].into_iter().chain(units)
        });
        claims.collect()
    }
}
