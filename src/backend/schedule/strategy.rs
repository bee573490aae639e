//! The choices that tell one scheduler from another: which node, which cluster, and what to spill.

use std::cmp::Reverse;

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::banks::Bank;
use super::engine::{Engine, Task};
use super::operands::Need;
use crate::asm::Register;
use crate::backend::SpillPolicy;
use crate::backend::code::Temp;
use crate::backend::dfg::Dfg;
use crate::machine::{FileId, Group};

/// The consumers of a result that have a say in its cluster.
const MOST_CONSUMERS: usize = 8;

#[derive(Clone)]
pub struct Strategy {
    /// A topological order that ends in the deliveries and the branch. The engine's focus goes through it.
    pub order: Vec<NodeIndex>,
    /// For each node; the least is offered first.
    pub ranks: Vec<u32>,
    pub placement: Placement,
    pub assignment: Assignment,
    pub spill: SpillPolicy,
    /// Whether nodes that queue for one cluster's unit have their operands sent to an idle cluster.
    pub overflows: bool,
}

/// Which cluster a node takes, of those that are free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// The one that leaves the pressures on the result's files closest together.
    Balanced,
    /// The one that holds most of its operands.
    WithOperands,
    /// The one that holds most of its consumers' other operands.
    WithSiblings,
    /// The one whose ports its consumers will need least for their other operands.
    ForPorts,
}

/// What was decided before the engine runs. A list that is empty decides nothing.
#[derive(Clone, Default)]
pub struct Assignment {
    /// For each node.
    pub groups: Vec<Option<Group>>,
    /// For each node, the cycle before which it does not issue.
    pub releases: Vec<u32>,
    /// For each value.
    pub banks: Vec<Option<Bank>>,
    /// Whether a node whose group is busy takes another, rather than wait.
    pub is_loose: bool,
}

impl Assignment {
    pub fn group(&self, node: NodeIndex) -> Option<Group> {
        *self.groups.get(node.index())?
    }

    pub fn release(&self, node: NodeIndex) -> u32 {
        self.releases.get(node.index()).copied().unwrap_or(0)
    }

    pub fn bank(&self, temp: Temp) -> Option<Bank> {
        *self.banks.get(temp.index())?
    }
}

impl Strategy {
    /// Offers the node with the least key first. Ties go by the graph's own order.
    pub fn new<Key: Ord>(
        dfg: &Dfg,
        key: impl Fn(NodeIndex) -> Key,
        placement: Placement,
        spill: SpillPolicy,
    ) -> Strategy {
        let mut sorted = dfg.order.clone();
        sorted.sort_by_cached_key(|&node| key(node));
        Strategy {
            order: dfg.order.clone(),
            ranks: positions(&sorted),
            placement,
            assignment: Assignment::default(),
            spill,
            overflows: false,
        }
    }

    /// Offers the nodes in an order that the focus follows too.
    pub fn in_order(order: Vec<NodeIndex>, placement: Placement, spill: SpillPolicy) -> Strategy {
        let (ranks, assignment) = (positions(&order), Assignment::default());
        Strategy { ranks, order, placement, assignment, spill, overflows: false }
    }

    /// Step 4: the least mobility, then the most successors, then the widest.
    pub fn unified(task: Task, spill: SpillPolicy) -> Strategy {
        let (dfg, machine) = (task.dfg, task.catalog.machine);
        let width =
            |node: NodeIndex| dfg.graph[node].opcode().map_or(0, |opcode| machine[opcode.operation].words);
        let key = |node| (dfg.mobility(node), Reverse(dfg.successors(node).count()), Reverse(width(node)));
        Strategy::new(dfg, key, Placement::Balanced, spill)
    }
}

fn positions(order: &[NodeIndex]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    (0..).zip(order).for_each(|(position, node)| positions[node.index()] = position);
    positions
}

impl Task<'_> {
    /// Where a node can run; nowhere, unless it is an operation.
    pub fn groups(&self, node: NodeIndex) -> SmallVec<[Group; 4]> {
        let Some(opcode) = self.dfg.graph[node].opcode() else { return SmallVec::new() };
        let mut groups: SmallVec<[Group; 4]> = match opcode.configuration {
            Some(configuration) => self.pages.sites(configuration).iter().map(|site| site.group).collect(),
            None => self.catalog.machine[opcode.operation].groups[..].into(),
        };
        let node = &self.dfg.graph[node];
        let lane = node
            .results
            .iter()
            .copied()
            .chain(node.temps())
            .next()
            .and_then(|temp| self.dfg.value(temp).clusters);
        let is_own =
            |group: &Group| lane.is_some_and(|lane| group.clusters().all(|cluster| lane.contains(cluster)));
        if groups.iter().any(is_own) {
            groups.retain(|group| is_own(group));
        }
        groups
    }
}

impl Engine<'_> {
    /// The group that a node has to wait for. It is let off where that would take a spill, or has led nowhere.
    pub fn assigned_group(&self, node: NodeIndex) -> Option<Group> {
        let has_register = |group: &Group| {
            self.dfg.graph[node].results.iter().all(|&result| {
                let mut banks = self.result_banks(result, group.first);
                banks.any(|bank| self.registers.pressure(bank) < self.machine[bank.file].registers)
            })
        };
        let assignment = &self.strategy.assignment;
        assignment.group(node).filter(|_| !assignment.is_loose && !self.stall.is_pressed).filter(has_register)
    }

    /// Step 5, and its rivals: the best group comes first.
    pub fn rank_groups(&self, node: NodeIndex, groups: &mut [Group], needs: &[Need]) {
        if groups.len() < 2 {
            return;
        }
        let result = self.dfg.graph[node].results.first().copied();
        let file =
            result.and_then(|result| self.dfg.value(result).files.iter().next()).unwrap_or(FileId::DATA);
        let (placement, assigned) = (self.strategy.placement, self.strategy.assignment.group(node));
        let near = match placement {
            Placement::Balanced => [0; 8],
            Placement::WithOperands => self.count_by_cluster(needs.iter().map(|need| need.0), None),
            Placement::WithSiblings => self.count_by_cluster(self.siblings(node), None),
            Placement::ForPorts => self.count_by_cluster(self.siblings(node), Some(file)),
        };
        let key = |group: Group| {
            let near: i32 = group.clusters().map(|cluster| near[cluster.index()]).sum();
            let bank = Bank { cluster: group.first, file };
            let is_crowded = result.is_some() && !self.has_room(bank);
            let balance = || {
                spread(self.machine.cluster_ids().map(|cluster| {
                    self.registers.pressure(Bank { cluster, file })
                        + u32::from(result.is_some() && group.contains(cluster))
                }))
            };
            let merit = match placement {
                Placement::Balanced => (false, 0, balance()),
                Placement::WithOperands => (is_crowded, -near, 0),
                Placement::WithSiblings => (is_crowded, -near, balance()),
                Placement::ForPorts => (is_crowded, near, balance()),
            };
            (assigned != Some(group), merit)
        };
        let mut keyed: SmallVec<[_; 8]> = groups.iter().map(|&group| (key(group), group)).collect();
        keyed.sort_by_key(|pair| pair.0);
        groups.iter_mut().zip(keyed).for_each(|(group, pair)| *group = pair.1);
    }

    /// The values that will be read together with a node's results.
    fn siblings(&self, node: NodeIndex) -> impl Iterator<Item = Temp> {
        let consumers = self.dfg.successors(node).filter(|&(_, latency)| latency > 0).take(MOST_CONSUMERS);
        consumers.flat_map(|(consumer, _)| self.dfg.graph[consumer].temps())
    }

    fn count_by_cluster(&self, temps: impl Iterator<Item = Temp>, file: Option<FileId>) -> [i32; 8] {
        let mut counts = [0; 8];
        let copies = temps.flat_map(|temp| &self.registers[temp].registers);
        copies
            .filter(|copy| file.is_none_or(|file| copy.file == file))
            .for_each(|copy| counts[copy.cluster.index()] += 1);
        counts
    }

    /// The register with the greatest is given up first.
    pub fn spill_rank(&self, register: Register) -> i64 {
        let cell = &self.registers[register];
        match self.strategy.spill {
            SpillPolicy::Fifo => -i64::from(cell.ready),
            SpillPolicy::Lifo => cell.ready.into(),
            SpillPolicy::LeastUsed => {
                -i64::from(cell.holder.map_or(0, |holder| self.registers[holder].pending))
            }
            SpillPolicy::Furthest => {
                cell.holder.and_then(|holder| self.ready.next_use(holder)).unwrap_or(u32::MAX).into()
            }
        }
    }
}

/// The greatest less the least.
fn spread(pressures: impl Iterator<Item = u32> + Clone) -> u32 {
    pressures.clone().max().unwrap_or(0) - pressures.min().unwrap_or(0)
}
