//! The cycles below which no schedule of a block's selected operations can run.

use rustc_hash::FxHashMap;

use super::code::Action;
use super::dfg::Dfg;
use crate::machine::{Machine, Meaning};

/// For one run of a block. In a loop of one block, trips may overlap, so only recurrences count as paths.
pub fn of_block(dfg: &Dfg, is_own_loop: bool, machine: &Machine) -> u32 {
    let path = if is_own_loop {
        recurrence(dfg, machine)
    } else {
        longest_paths(dfg, machine, |_| true).into_iter().flatten().max().unwrap_or(0)
    };
    path.max(load(dfg, machine))
}

/// A move is the scheduler's business, unless it makes a constant.
fn cycles(dfg: &Dfg, node: petgraph::graph::NodeIndex, machine: &Machine) -> u32 {
    let node = &dfg.graph[node];
    let is_copy = node.opcode().is_some_and(|opcode| machine[opcode.operation].meaning == Meaning::Move)
        && node.temps().next().is_some();
    match node.action {
        Action::Deliver(_) => 0,
        _ if is_copy => 0,
        _ if node.results.is_empty() => 1,
        _ => node.latency(machine),
    }
}

/// The load on slots, on each unit, and on the one control transfer of a bundle.
fn load(dfg: &Dfg, machine: &Machine) -> u32 {
    let (mut slots, mut controls, mut units) = (0, 0, FxHashMap::default());
    for node in dfg.graph.node_indices().filter(|&node| cycles(dfg, node, machine) > 0) {
        let Some(operation) = dfg.graph[node].opcode().map(|opcode| &machine[opcode.operation]) else {
            controls += 1;
            continue;
        };
        slots += u32::from(operation.words);
        *units.entry(operation.unit).or_insert(0) +=
            u32::from(operation.words) * operation.takes * machine[operation.unit].busy;
    }
    let units = units.into_iter().map(|(unit, load): (_, u32)| {
        load.div_ceil(machine[unit].count * machine[unit].clusters.0.count_ones())
    });
    units.fold(controls.max(slots.div_ceil(machine.slots * machine.clusters.len() as u32)), u32::max)
}

/// For each node, the longest chain of values that ends with it and starts at a node that `starts` accepts.
fn longest_paths(
    dfg: &Dfg,
    machine: &Machine,
    starts: impl Fn(petgraph::graph::NodeIndex) -> bool,
) -> Vec<Option<u32>> {
    let mut lengths = vec![None; dfg.order.len()];
    for &node in &dfg.order {
        let makers = dfg.graph[node].temps().filter_map(|temp| lengths[dfg.value(temp).maker?.index()]);
        lengths[node.index()] =
            makers.max().or(starts(node).then_some(0)).map(|start| start + cycles(dfg, node, machine));
    }
    lengths
}

/// The longest chain from a variable's value in one trip to its value in the next.
fn recurrence(dfg: &Dfg, machine: &Machine) -> u32 {
    let carried = dfg.values.iter().filter_map(|value| Some((*value.outputs.first()?, value.maker?)));
    let chains = carried.filter_map(|(variable, maker)| {
        longest_paths(dfg, machine, |node| {
            dfg.graph[node].temps().any(|temp| dfg.value(temp).input == Some(variable))
        })[maker.index()]
    });
    chains.max().unwrap_or(0)
}
