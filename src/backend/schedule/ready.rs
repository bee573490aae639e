//! The nodes whose predecessors have issued, and the focus.

use std::collections::BTreeSet;

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::goal::Cutoff;
use super::strategy::Strategy;
use crate::backend::SpillPolicy;
use crate::backend::code::Temp;
use crate::backend::dfg::Dfg;

/// The nodes that are offered each bundle. The rest of a long ready list would only be refused.
const MOST_OFFERS: usize = 48;

/// The cycles before its release from which a node is offered, since it may need time to gather its operands.
const GATHERING: u32 = 3;

pub struct ReadyList<'r> {
    dfg: &'r Dfg,
    strategy: &'r Strategy,
    nodes: Vec<Progress>,
    /// For each value, the positions of its readers, if the spill policy needs to know.
    readers: Vec<SmallVec<[u32; 4]>>,
    /// By rank.
    ready: BTreeSet<(u32, NodeIndex)>,
    /// Positions in the strategy's order: that of the focus, and the first beyond the graph's window.
    focus: usize,
    admitted: usize,
    cutoff: Option<Cutoff<'r>>,
}

#[derive(Clone, Default)]
struct Progress {
    position: usize,
    waiting: usize,
    earliest: u32,
    is_issued: bool,
}

impl<'r> ReadyList<'r> {
    pub fn new(dfg: &'r Dfg, strategy: &'r Strategy, cutoff: Option<Cutoff<'r>>) -> Self {
        let mut nodes = vec![Progress::default(); dfg.order.len()];
        let mut readers =
            vec![SmallVec::new(); if strategy.spill == SpillPolicy::Furthest { dfg.values.len() } else { 0 }];
        for (position, &node) in strategy.order.iter().enumerate() {
            let (waiting, earliest) = (dfg.predecessors(node).count(), strategy.assignment.release(node));
            nodes[node.index()] = Progress { position, waiting, earliest, is_issued: false };
            dfg.graph[node]
                .temps()
                .for_each(|temp| _ = readers.get_mut(temp.index()).map(|all| all.push(position as u32)));
        }
        let mut list = ReadyList {
            dfg,
            strategy,
            nodes,
            readers,
            ready: BTreeSet::new(),
            focus: 0,
            admitted: 0,
            cutoff,
        };
        list.admit();
        list
    }

    /// `None` once all have issued.
    pub fn focus(&self) -> Option<NodeIndex> {
        self.strategy.order.get(self.focus).copied()
    }

    /// How far a node is past the focus, unless it has issued.
    pub fn distance(&self, node: NodeIndex) -> Option<usize> {
        let node = &self.nodes[node.index()];
        (!node.is_issued).then(|| node.position - self.focus)
    }

    pub fn earliest(&self, node: NodeIndex) -> u32 {
        self.nodes[node.index()].earliest
    }

    pub fn offers(&self, cycle: u32) -> impl Iterator<Item = NodeIndex> {
        let is_due = move |&node: &NodeIndex| self.strategy.assignment.release(node) <= cycle + GATHERING;
        self.ready.iter().map(|&(_, node)| node).filter(is_due).take(MOST_OFFERS)
    }

    /// The position of the first reader of a value that has not issued.
    pub fn next_use(&self, temp: Temp) -> Option<u32> {
        let readers = &self.readers[temp.index()];
        let coming = &readers[readers.partition_point(|&position| (position as usize) < self.focus)..];
        coming
            .iter()
            .copied()
            .find(|&position| !self.nodes[self.strategy.order[position as usize].index()].is_issued)
    }

    pub fn is_too_late(&self, cycle: u32) -> bool {
        let focus = self.focus().filter(|&node| self.dfg.graph[node].opcode().is_some());
        self.cutoff
            .as_ref()
            .is_some_and(|cutoff| cutoff.is_missed(cycle, focus.map(|node| self.dfg.alap[node.index()])))
    }

    /// Step 8: the successors of a node that has issued may now be ready.
    pub fn retire(&mut self, node: NodeIndex, cycle: u32) {
        self.nodes[node.index()].is_issued = true;
        self.cutoff.iter_mut().for_each(|cutoff| cutoff.retire(node));
        self.ready.remove(&(self.strategy.ranks[node.index()], node));
        for (after, latency) in self.dfg.successors(node) {
            let progress = &mut self.nodes[after.index()];
            progress.waiting -= 1;
            progress.earliest = progress.earliest.max(cycle + latency);
            if progress.waiting == 0 && progress.position < self.admitted {
                self.ready.insert((self.strategy.ranks[after.index()], after));
            }
        }
        while self.focus().is_some_and(|node| self.nodes[node.index()].is_issued) {
            self.focus += 1;
        }
        self.admit();
    }

    fn admit(&mut self) {
        while self.admitted < self.strategy.order.len().min(self.focus + self.dfg.window) {
            let node = self.strategy.order[self.admitted];
            self.ready.extend(
                (self.nodes[node.index()].waiting == 0).then_some((self.strategy.ranks[node.index()], node)),
            );
            self.admitted += 1;
        }
    }
}
