//! Bottom-up greedy, by Ellis: recurse from the outputs, deepest first, handing the likely clusters down, and
//! on the way back take the earliest completion.

use std::cmp::Reverse;

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::sketch::Sketch;
use crate::asm::assignment::Location;
use crate::backend::SpillPolicy;
use crate::backend::code::Action;
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::strategy::Strategy;
use crate::machine::{ClusterSet, Group};

/// A call of the recursion, which is too deep for the stack.
struct Visit {
    node: NodeIndex,
    /// Where its result is likely to be needed; anywhere, if it is empty.
    destinations: ClusterSet,
    /// Its predecessors that are still to be visited, the deepest last.
    pending: SmallVec<[NodeIndex; 4]>,
}

pub fn bug(task: Task, spill: SpillPolicy) -> Strategy {
    let (dfg, mut sketch) = (task.dfg, Sketch::new(task));
    let depth = |&node: &NodeIndex| (dfg.asap[node.index()], Reverse(node));
    let visit = |node, destinations| {
        let mut pending: SmallVec<[NodeIndex; 4]> =
            dfg.predecessors(node).map(|(before, _)| before).collect();
        pending.sort_by_key(depth);
        Visit { node, destinations, pending }
    };
    let mut outputs: Vec<NodeIndex> =
        dfg.graph.node_indices().filter(|&node| dfg.successors(node).next().is_none()).collect();
    outputs.sort_by_key(depth);
    let mut stack: Vec<Visit> = outputs.into_iter().map(|node| visit(node, ClusterSet::default())).collect();
    let (mut is_seen, mut loads) = (vec![false; dfg.order.len()], [0u32; 8]);
    while let Some(top) = stack.last_mut() {
        let (node, destinations) = (top.node, top.destinations);
        match top.pending.pop() {
            Some(before) if std::mem::replace(&mut is_seen[before.index()], true) => {}
            Some(before) => stack.push(visit(before, likely_clusters(&sketch, node, destinations))),
            None => {
                let choices = earliest_completions(&sketch, node, destinations);
                let choice = choices.into_iter().min_by_key(|(group, _)| loads[group.first.index()]);
                let cycle = choice.map_or_else(|| sketch.ready(node, None), |(_, cycle)| cycle);
                sketch.place(node, choice.map(|(group, _)| group), cycle);
                choice
                    .iter()
                    .flat_map(|(group, _)| group.clusters())
                    .for_each(|cluster| loads[cluster.index()] += 1);
                stack.pop();
            }
        }
    }
    sketch.into_strategy(spill)
}

fn likely_clusters(sketch: &Sketch, node: NodeIndex, destinations: ClusterSet) -> ClusterSet {
    if let Action::Deliver(variable) = sketch.task.dfg.graph[node].action
        && let Some(Location::Register(home)) = sketch.task.homes.of(variable)
    {
        return [home.cluster].into_iter().collect();
    }
    earliest_completions(sketch, node, destinations).iter().flat_map(|(group, _)| group.clusters()).collect()
}

/// The groups from which a node's result would reach one of `destinations` soonest, each with its cycle.
fn earliest_completions(
    sketch: &Sketch,
    node: NodeIndex,
    destinations: ClusterSet,
) -> SmallVec<[(Group, u32); 4]> {
    let start = |group| (group, sketch.first_fit(node, group, sketch.ready(node, Some(group))));
    let mut choices: SmallVec<[(Group, u32); 4]> = sketch.task.groups(node).into_iter().map(start).collect();
    let completion = |(group, cycle): (Group, u32)| {
        let is_there = destinations.0 == 0 || destinations.contains(group.first);
        cycle + if is_there { 0 } else { sketch.transfer }
    };
    let least = choices.iter().map(|&choice| completion(choice)).min();
    choices.retain(|choice| Some(completion(*choice)) == least);
    choices
}
