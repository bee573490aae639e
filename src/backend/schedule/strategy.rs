//! The choices that tell one scheduler from another: which node, which cluster, and what to spill.

use std::cmp::Reverse;

use petgraph::graph::NodeIndex;

use super::banks::Bank;
use super::engine::Engine;
use super::operands::Need;
use crate::asm::Register;
use crate::backend::SpillPolicy;
use crate::backend::code::Temp;
use crate::backend::dfg::Dfg;
use crate::machine::{FileId, Group, Machine};

pub struct Strategy {
    /// For each node; the least is offered first.
    pub ranks: Vec<u32>,
    pub spill: SpillPolicy,
}

impl Strategy {
    /// Step 4: the least mobility, then the most successors, then the widest.
    pub fn unified(dfg: &Dfg, machine: &Machine, spill: SpillPolicy) -> Strategy {
        let width =
            |node: NodeIndex| dfg.graph[node].opcode().map_or(0, |opcode| machine[opcode.operation].words);
        let ranks = ranks(dfg, |node| {
            (dfg.mobility(node), Reverse(dfg.successors(node).count()), Reverse(width(node)))
        });
        Strategy { ranks, spill }
    }
}

/// Ties go by the graph's own order.
fn ranks<Key: Ord>(dfg: &Dfg, key: impl Fn(NodeIndex) -> Key) -> Vec<u32> {
    let mut order = dfg.order.clone();
    order.sort_by_cached_key(|&node| key(node));
    let mut ranks = vec![0; order.len()];
    (0..).zip(order).for_each(|(rank, node)| ranks[node.index()] = rank);
    ranks
}

impl Engine<'_> {
    /// Step 5: the group that leaves the pressures on the result's files closest together comes first.
    pub fn rank_groups(&self, node: NodeIndex, groups: &mut [Group], _needs: &[Need], _dying: &[Temp]) {
        let result = self.dfg.graph[node].results.first();
        let file =
            result.and_then(|&result| self.dfg.value(result).files.iter().next()).unwrap_or(FileId::DATA);
        groups.sort_by_key(|&group| {
            let pressures = self.machine.cluster_ids().map(|cluster| {
                self.registers.pressure(Bank { cluster, file })
                    + u32::from(result.is_some() && group.contains(cluster))
            });
            spread(pressures)
        });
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
        }
    }
}

/// The greatest less the least.
fn spread(pressures: impl Iterator<Item = u32> + Clone) -> u32 {
    pressures.clone().max().unwrap_or(0) - pressures.min().unwrap_or(0)
}
