//! When each node could issue, and an order of the nodes that the registers can bear.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Walker};

use super::Dfg;
use crate::backend::code::Action;
use crate::machine::{FileId, Machine};

/// The look-ahead where registers are plenty. It keeps the ready list short in a very wide block.
const WIDE_WINDOW: usize = 1024;

/// Keeping readers ahead of a writer takes a walk over the graph; this bounds all the walks together.
const MOST_VISITS: usize = 1 << 22;

impl Dfg {
    pub(super) fn arrange(&mut self, machine: &Machine) {
        let mut written: Vec<NodeIndex> = self.graph.node_indices().collect();
        self.time(&written, machine);
        if self.keep_readers_first() {
            written = self.sorted_by(|node| node.index());
            self.time(&written, machine);
        }
        let registers = machine.clusters.len() * machine[FileId::DATA].registers as usize;
        self.order = self.sorted_by(|node| (self.graph[node].planned, self.alap[node.index()], node.index()));
        self.window = WIDE_WINDOW;
        // One cluster has no other to turn to, so what comes into the block counts too.
        let is_alone = machine.clusters.len() == 1;
        let staying: usize = self
            .values
            .iter()
            .filter(|value| is_alone && value.stays)
            .map(|value| 1 + usize::from(value.is_pair))
            .sum();
        let fits = |pressure: usize| pressure + staying <= registers * if is_alone { 7 } else { 6 } / 8;
        if !fits(self.peak_pressure(&self.order)) {
            let orders = [std::mem::take(&mut self.order), self.depth_first(&written), written]
                .map(|order| self.in_turns(order));
            let written = self.peak_pressure(&orders[2]);
            self.order = match orders {
                [order, _, _] if fits(self.peak_pressure(&order)) => order,
                [_, _, order] if is_alone && fits(written) => order,
                _ => orders.into_iter().min_by_key(|order| self.peak_pressure(order)).unwrap_or_default(),
            };
            self.window = (2 * registers).min(WIDE_WINDOW);
        }
    }

    /// Lanes that go one after another need no more registers than one does. A node goes with the first lane that needs it.
    fn in_turns(&self, order: Vec<NodeIndex>) -> Vec<NodeIndex> {
        if self.values.iter().all(|value| value.turn.is_none()) {
            return order;
        }
        let mut keys = vec![(u8::MAX, 0); order.len()];
        for (position, &index) in order.iter().enumerate().rev() {
            let node = &self.graph[index];
            let own = if node.results.is_empty() { node.temps().next() } else { Some(node.results[0]) };
            let later = self.successors(index).map(|(after, _)| keys[after.index()].0);
            keys[index.index()] =
                (later.chain(own.and_then(|temp| self.value(temp).turn)).min().unwrap_or(u8::MAX), position);
        }
        self.sorted_by(|node| keys[node.index()])
    }

    fn time(&mut self, order: &[NodeIndex], machine: &Machine) {
        self.asap = vec![0; order.len()];
        for &node in order {
            let ready = self.predecessors(node).map(|(before, latency)| self.asap[before.index()] + latency);
            self.asap[node.index()] = ready.max().unwrap_or(0);
        }
        let length = self.critical_path(machine);
        self.alap = vec![0; order.len()];
        for &node in order.iter().rev() {
            let due = self.successors(node).map(|(after, latency)| self.alap[after.index()] - latency);
            self.alap[node.index()] = due.fold(length - self.duration(node, machine), u32::min);
        }
    }

    pub fn critical_path(&self, machine: &Machine) -> u32 {
        self.graph
            .node_indices()
            .map(|node| self.asap[node.index()] + self.duration(node, machine))
            .max()
            .unwrap_or(0)
    }

    /// The cycles that a block lasts, at least, from the issue of a node.
    fn duration(&self, node: NodeIndex, machine: &Machine) -> u32 {
        let is_branch = matches!(self.graph[node].action, Action::Branch(_));
        self.graph[node].latency(machine) + if is_branch { machine.control.delay_slots } else { 0 }
    }

    /// Lets a variable's next value be written straight into its home, by having the readers of its last
    /// value go first, where that does not lengthen the critical path.
    fn keep_readers_first(&mut self) -> bool {
        let mut readers = vec![Vec::new(); self.values.len()];
        for node in self.graph.node_indices() {
            self.graph[node]
                .temps()
                .filter(|&temp| self.value(temp).input.is_some())
                .for_each(|temp| readers[temp.index()].push(node));
        }
        let mut inputs: Vec<_> = self
            .values
            .iter()
            .zip(&readers)
            .filter_map(|(value, readers)| Some((value.input?, readers)))
            .collect();
        inputs.sort_by_key(|input| input.0);
        let edges = self.graph.edge_count();
        let overwrites = self.values.iter().filter_map(|value| {
            let input = inputs.binary_search_by_key(value.outputs.first()?, |input| input.0).ok()?;
            Some((value.maker?, inputs[input].1))
        });
        for (writer, readers) in overwrites.take(MOST_VISITS / (1 + edges)).collect::<Vec<_>>() {
            let mut is_later = vec![false; self.graph.node_count()];
            Dfs::new(&self.graph, writer).iter(&self.graph).for_each(|node| is_later[node.index()] = true);
            let can_precede = |&reader: &NodeIndex| {
                reader == writer
                    || self.graph[reader].opcode().is_some()
                        && !is_later[reader.index()]
                        && self.graph[reader].planned.zip(self.graph[writer].planned).map_or(
                            self.asap[reader.index()] <= self.alap[writer.index()],
                            |(read, written)| read <= written,
                        )
            };
            if readers.iter().all(can_precede) {
                readers
                    .iter()
                    .filter(|&&reader| reader != writer)
                    .for_each(|&reader| _ = self.graph.add_edge(reader, writer, 0));
            }
        }
        self.graph.edge_count() > edges
    }

    /// The topological order that takes the least key first, with the deliveries and the branch at its end.
    pub fn sorted_by<Key: Ord>(&self, key: impl Fn(NodeIndex) -> Key) -> Vec<NodeIndex> {
        let entry = |node: NodeIndex| Reverse((self.lateness(node), key(node), node));
        let mut waiting: Vec<usize> =
            self.graph.node_indices().map(|node| self.predecessors(node).count()).collect();
        let mut ready: BinaryHeap<_> =
            self.graph.node_indices().filter(|node| waiting[node.index()] == 0).map(entry).collect();
        let mut order = Vec::with_capacity(waiting.len());
        while let Some(Reverse((_, _, node))) = ready.pop() {
            order.push(node);
            for (after, _) in self.successors(node) {
                waiting[after.index()] -= 1;
                ready.extend((waiting[after.index()] == 0).then(|| entry(after)));
            }
        }
        order
    }

    fn lateness(&self, node: NodeIndex) -> u8 {
        match self.graph[node].action {
            Action::Deliver(_) => 1,
            Action::Branch(_) => 2,
            _ => 0,
        }
    }

    /// Computes each thing just before its first user, the longest chain of its operands first.
    pub fn depth_first(&self, written: &[NodeIndex]) -> Vec<NodeIndex> {
        let (mut numbers, mut finished) = (vec![usize::MAX; written.len()], 0);
        let ends = written
            .iter()
            .rev()
            .filter(|&&node| self.graph[node].results.is_empty() || self.successors(node).next().is_none());
        let mut stack: Vec<(NodeIndex, bool)> = ends.map(|&node| (node, false)).collect();
        while let Some((node, is_expanded)) = stack.pop() {
            if numbers[node.index()] != usize::MAX {
                continue;
            }
            if is_expanded {
                (numbers[node.index()], finished) = (finished, finished + 1);
                continue;
            }
            stack.push((node, true));
            let start = stack.len();
            stack.extend(self.predecessors(node).map(|(before, _)| (before, false)));
            stack[start..].sort_by_key(|(before, _)| (self.asap[before.index()], Reverse(*before)));
        }
        self.sorted_by(|node| numbers[node.index()])
    }

    /// The most results that are waiting to be read at one time.
    fn peak_pressure(&self, order: &[NodeIndex]) -> usize {
        let mut pending: Vec<u32> = self.values.iter().map(|value| value.uses).collect();
        let (mut live, mut peak) = (0, 0);
        for node in order.iter().map(|&node| &self.graph[node]) {
            for temp in node.temps() {
                pending[temp.index()] -= 1;
                live -= usize::from(pending[temp.index()] == 0 && self.value(temp).maker.is_some())
                    << u32::from(self.value(temp).is_pair);
            }
            let results = node.results.iter().map(|&result| self.value(result));
            live +=
                results.map(|value| usize::from(value.uses > 0) << u32::from(value.is_pair)).sum::<usize>();
            peak = peak.max(live);
        }
        peak
    }
}
