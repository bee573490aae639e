//! Orders that know about resources, by the forward-backward improvement of Li and Willis: push every node as
//! late as it can go, the last one first, then as early, the first one first, for as long as that gains.

use std::cmp::Reverse;

use petgraph::Direction;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;

use crate::backend::demand::Demands;
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::table::Table;

const MOST_PASSES: usize = 3;

pub struct Justifier<'j> {
    task: Task<'j>,
    demands: &'j Demands,
    /// For each node: the cycles that it holds its unit, and those until it is done.
    spans: Vec<(u32, u32)>,
    /// The latest cycle of each node in the shortest sketch so far, and the length of that.
    latest: Vec<u32>,
    length: u32,
}

impl<'j> Justifier<'j> {
    pub fn new(task: Task<'j>, demands: &'j Demands) -> Self {
        let spans = task.dfg.graph.node_indices().map(|node| {
            let held = demands.of(node).iter().map(|claim| claim.cycles).fold(1, u32::max);
            (held, held.max(task.dfg.graph[node].latency(task.catalog.machine)))
        });
        Justifier { task, demands, spans: spans.collect(), latest: Vec::new(), length: u32::MAX }
    }

    /// The first rounds start from the graph's own order, and the others from the best so far, shaken.
    pub fn next_order(&mut self, round: usize, look_back: u32, random: &mut ChaCha8Rng) -> Vec<NodeIndex> {
        let dfg = self.task.dfg;
        let mut order = match round {
            0 => dfg.order.clone(),
            1 => return dfg.order.clone(),
            _ => {
                let reach =
                    4 * (1 + random.next_u32() % 3) * self.spans.iter().map(|span| span.0).fold(1, u32::max);
                let shaken: Vec<u32> =
                    self.latest.iter().map(|&cycle| 2 * cycle + random.next_u32() % reach).collect();
                dfg.sorted_by(|node| shaken[node.index()])
            }
        };
        let mut shortest = u32::MAX;
        for _ in 0..MOST_PASSES {
            let (earliest, _) = self.pack(order.iter().copied(), Direction::Incoming, look_back);
            // The sorts are stable, so nodes that may share a cycle keep their order.
            let mut backward: Vec<NodeIndex> = order.iter().rev().copied().collect();
            backward.sort_by_key(|node| Reverse(earliest[node.index()]));
            let (latest, length) = self.pack(backward.iter().copied(), Direction::Outgoing, look_back);
            if length >= shortest {
                break;
            }
            order = backward.into_iter().rev().collect();
            order.sort_by_key(|node| latest[node.index()]);
            shortest = length;
            if length <= self.length {
                (self.latest, self.length) = (latest, length);
            }
        }
        let mut positions = vec![0; order.len()];
        (0u32..).zip(&order).for_each(|(position, node)| positions[node.index()] = position);
        dfg.sorted_by(|node| positions[node.index()])
    }

    /// Gives each node in turn the first cycle with room, counted from the side that its `neighbours` are on.
    /// The cycles of issue, counted from the start, and the length.
    fn pack(
        &self,
        order: impl Iterator<Item = NodeIndex>,
        neighbours: Direction,
        look_back: u32,
    ) -> (Vec<u32>, u32) {
        let (graph, mut table) = (&self.task.dfg.graph, Table::new(self.demands.capacities.clone()));
        let (mut cycles, mut length) = (vec![0; graph.node_count()], 0);
        let is_forward = neighbours == Direction::Incoming;
        for node in order {
            let (held, done) = self.spans[node.index()];
            let others = graph.edges_directed(node, neighbours).map(|edge| {
                cycles[if is_forward { edge.source() } else { edge.target() }.index()] + edge.weight()
            });
            // Backwards, a cycle counts from the end to the issue, and the unit is taken before that.
            let (least, lead) = if is_forward { (0, 0) } else { (done, held) };
            let start = others.fold(least, u32::max) - lead;
            let claims = self.demands.of(node);
            let start = if claims.is_empty() {
                start
            } else {
                start.max(table.end().saturating_sub(look_back + done))
            };
            let cycle = table.first_fit(claims, start);
            table.take(claims, cycle);
            cycles[node.index()] = cycle + lead;
            length = length.max(cycle + if is_forward { done } else { lead });
        }
        if !is_forward {
            cycles.iter_mut().for_each(|cycle| *cycle = length - *cycle);
        }
        (cycles, length)
    }
}
