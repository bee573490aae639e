//! Force-balanced two-phase scheduling, by Tang and others: each node takes the cluster and cycle where its
//! attraction to the nodes that it depends on, less the occupancy to be expected there, is greatest.

use std::ops::Range;

use petgraph::graph::NodeIndex;

use super::sketch::Sketch;
use crate::backend::SpillPolicy;
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::goal::Goal;
use crate::backend::schedule::strategy::Strategy;
use crate::machine::Group;

/// The most cycles that are scored for one node.
const WIDEST_FRAME: u32 = 16;

pub fn fbtp(task: Task, spill: SpillPolicy) -> Strategy {
    let (dfg, machine) = (task.dfg, task.catalog.machine);
    let path = dfg.critical_path(machine).max(1);
    let length = Goal::of(task).shortest.max(path);
    let mut forces =
        Forces { sketch: Sketch::new(task), expected: vec![[0.0; 8]; length as usize + 1], path, length };
    dfg.order.iter().for_each(|&node| forces.expect(node, 1.0));
    for &node in &dfg.order {
        forces.expect(node, -1.0);
        let choice = forces.strongest(node);
        let cycle = choice.map_or_else(|| forces.sketch.ready(node, None), |(_, cycle)| cycle);
        forces.sketch.place(node, choice.map(|(group, _)| group), cycle);
    }
    // Among ready nodes, mobility refreshed at each cycle orders them just as their longest paths do.
    forces.sketch.into_strategy(spill)
}

struct Forces<'f> {
    sketch: Sketch<'f>,
    /// By cycle and cluster, the slots that the nodes still to be placed are likely to take.
    expected: Vec<[f32; 8]>,
    /// The critical path, and the length that the resources stretch it to.
    path: u32,
    length: u32,
}

impl Forces<'_> {
    fn frame(&self, node: NodeIndex) -> Range<u32> {
        let dfg = self.sketch.task.dfg;
        let stretched =
            |cycle: u32| (u64::from(cycle) * u64::from(self.length) / u64::from(self.path)) as u32;
        let end = stretched(dfg.alap[node.index()]) + 1;
        stretched(dfg.asap[node.index()]).max(end.saturating_sub(WIDEST_FRAME))..end
    }

    /// Spreads a node evenly over its groups and its frame.
    fn expect(&mut self, node: NodeIndex, weight: f32) {
        let (groups, frame) = (self.sketch.task.groups(node), self.frame(node));
        let share = weight / (groups.len() * frame.len()) as f32;
        for cluster in groups.iter().flat_map(|group| group.clusters()) {
            frame.clone().for_each(|cycle| self.expected[cycle as usize][cluster.index()] += share);
        }
    }

    fn strongest(&self, node: NodeIndex) -> Option<(Group, u32)> {
        let (sketch, frame) = (&self.sketch, self.frame(node));
        let choices = sketch.task.groups(node).into_iter().flat_map(|group| {
            let first = sketch.first_fit(node, group, sketch.ready(node, Some(group)).max(frame.start));
            let cycles =
                (first..frame.end.max(first + 1)).filter(move |&cycle| sketch.fits(node, group, cycle));
            cycles.map(move |cycle| (group, cycle))
        });
        // A cycle past the frame lengthens the block, which no force makes up for.
        let scored = choices.map(|(group, cycle)| {
            let force = self.attraction(node, group, cycle) - self.occupancy(group, cycle);
            ((cycle + 1).saturating_sub(frame.end), force, (group, cycle))
        });
        scored.min_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1))).map(|(_, _, choice)| choice)
    }

    /// It weakens with the cycles that the operands would wait, and with the clusters that they would cross.
    fn attraction(&self, node: NodeIndex, group: Group, cycle: u32) -> f32 {
        let sketch = &self.sketch;
        let clusters = sketch.task.dfg.graph[node].temps().filter_map(|temp| sketch.cluster_of(temp));
        let pulls = clusters
            .map(|cluster| if group.contains(cluster) { 1.0 } else { 1.0 / (1 + sketch.transfer) as f32 });
        pulls.sum::<f32>() / (1 + cycle - sketch.ready(node, None)) as f32
    }

    fn occupancy(&self, group: Group, cycle: u32) -> f32 {
        let slots = group.clusters().map(|cluster| {
            let expected = self.expected.get(cycle as usize).map_or(0.0, |row| row[cluster.index()]);
            expected + self.sketch.slots_taken(cluster, cycle) as f32
        });
        slots.sum::<f32>() / self.sketch.machine.slots as f32
    }
}
