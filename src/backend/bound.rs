//! The cycles below which no schedule of a block's selected operations can run.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::fmt;

use petgraph::graph::NodeIndex;

use super::code::{Action, Temp};
use super::demand::{Demands, Resource, clusters_of};
use super::dfg::Dfg;
use crate::machine::{FileSet, Machine, Meaning, UnitId};

/// A recurrence takes a walk over the graph for each variable. Past this many visits it is left out.
const MOST_VISITS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub cycles: u32,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    CriticalPath,
    Recurrence,
    Slots,
    Unit(UnitId),
    /// Several units that offer the same operations.
    Pool,
    Control,
    ReadPorts,
    WritePorts,
    /// These two are the stalls of a run.
    TakenBranches,
    Misses,
}

impl Cause {
    pub fn describe(self, machine: &Machine) -> String {
        match self {
            Cause::CriticalPath => "the critical path".to_owned(),
            Cause::Recurrence => "a recurrence".to_owned(),
            Cause::Slots => "slots".to_owned(),
            Cause::Unit(unit) => format!("the {} unit", machine[unit].name),
            Cause::Pool => "the units that share its operations".to_owned(),
            Cause::Control => "control transfers".to_owned(),
            Cause::ReadPorts => "read ports".to_owned(),
            Cause::WritePorts => "write ports".to_owned(),
            Cause::TakenBranches => "taken branches".to_owned(),
            Cause::Misses => "cache misses".to_owned(),
        }
    }
}

/// The bound of a whole run.
#[derive(Clone, Debug)]
pub struct ScheduleBound {
    pub cycles: u64,
    /// What accounts for most of them, as in "the critical path".
    pub cause: String,
    /// The cycles that each cause accounts for.
    pub shares: BTreeMap<Cause, u64>,
}

impl fmt::Display for ScheduleBound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "schedule bound {}, set by {}", self.cycles, self.cause)
    }
}

impl ScheduleBound {
    /// Adds up the bounds of blocks, each with the number of times that it ran.
    pub fn sum(blocks: impl Iterator<Item = (Bound, u64)>, machine: &Machine) -> ScheduleBound {
        let mut shares = BTreeMap::<Cause, u64>::new();
        blocks.for_each(|(bound, runs)| {
            *shares.entry(bound.cause).or_default() += runs * u64::from(bound.cycles)
        });
        let sum = ScheduleBound { cycles: shares.values().sum(), cause: String::new(), shares };
        ScheduleBound { cause: sum.greatest().0.describe(machine), ..sum }
    }

    pub fn greatest(&self) -> (Cause, u64) {
        let shares = self.shares.iter().map(|(&cause, &cycles)| (cause, cycles));
        shares.max_by_key(|share| share.1).unwrap_or((Cause::CriticalPath, 0))
    }
}

/// For one run of a block. In a loop of one block, trips may overlap, so only recurrences count as paths.
pub fn of_block(dfg: &Dfg, is_own_loop: bool, machine: &Machine) -> Bound {
    let cycles: Vec<u32> = dfg.graph.node_indices().map(|node| cycles(dfg, node, machine)).collect();
    let demands = Demands::new(dfg, machine, |node| {
        let operation = dfg.graph[node].opcode().filter(|_| cycles[node.index()] > 0)?.operation;
        Some((operation, clusters_of(&machine[operation].groups)))
    });
    let (path, load) = if is_own_loop {
        let path = Bound { cycles: recurrence(dfg, &cycles), cause: Cause::Recurrence };
        (path, of_resources(dfg, &demands, |_| None))
    } else {
        let (heads, tails) = (heads(dfg, &cycles, Some(0), |_| None), tails(dfg, &cycles));
        let path = Bound { cycles: tails.iter().copied().max().unwrap_or(0), cause: Cause::CriticalPath };
        (path, of_resources(dfg, &demands, |node| Some((heads[node.index()]?, tails[node.index()]))))
    };
    let branch = dfg.graph.node_indices().find(|&node| matches!(dfg.graph[node].action, Action::Branch(_)));
    let delay = Bound { cycles: branch.map_or(0, |node| cycles[node.index()]), cause: Cause::Control };
    greatest([path, load, delay].into_iter().chain(of_ports(dfg, &cycles, machine)))
}

/// The first of the greatest.
fn greatest(bounds: impl Iterator<Item = Bound>) -> Bound {
    let none = Bound { cycles: 0, cause: Cause::CriticalPath };
    bounds.fold(none, |most, bound| if bound.cycles > most.cycles { bound } else { most })
}

/// A move is the scheduler's business, unless it makes a constant.
fn cycles(dfg: &Dfg, node: NodeIndex, machine: &Machine) -> u32 {
    let node = &dfg.graph[node];
    let is_copy = node.opcode().is_some_and(|opcode| machine[opcode.operation].meaning == Meaning::Move)
        && node.temps().next().is_some();
    match node.action {
        Action::Deliver(_) => 0,
        Action::Branch(_) => 1 + machine.control.delay_slots,
        _ if is_copy => 0,
        _ => node.latency(machine),
    }
}

/// The load on each resource. `span` gives the cycles that must pass before a node issues, and those from its
/// issue to the end, unless trips overlap.
pub fn of_resources(dfg: &Dfg, demands: &Demands, span: impl Fn(NodeIndex) -> Option<(u32, u32)>) -> Bound {
    let mut jobs = vec![Vec::new(); demands.resources.len()];
    for node in dfg.graph.node_indices() {
        for claim in demands.of(node) {
            let (head, tail) = span(node).unwrap_or((0, claim.cycles));
            let held = claim.cycles.min(tail);
            jobs[claim.resource].push(Job { head, work: claim.amount * held, tail: tail - held });
        }
    }
    greatest(jobs.into_iter().enumerate().map(|(number, jobs)| {
        let (work, capacity) =
            (jobs.iter().map(|job| u64::from(job.work)).sum::<u64>(), demands.capacities[number].into());
        let cycles = preemptive_length(jobs, capacity);
        let cause = match demands.resources[number] {
            // The rest is the paths that lead to the work and from it.
            _ if 2 * work < capacity * u64::from(cycles) => Cause::CriticalPath,
            Resource::Control => Cause::Control,
            Resource::Instructions | Resource::Slots(_) => Cause::Slots,
            Resource::Unit(unit, _) => Cause::Unit(unit),
            Resource::Pool(..) => Cause::Pool,
        };
        Bound { cycles, cause }
    }))
}

#[derive(Clone, Copy)]
struct Job {
    head: u32,
    work: u32,
    tail: u32,
}

/// The greatest, over all sets of jobs, of their least head, their load and their least tail. Jackson's rule
/// finds it: one machine of that `speed` always works on the job with the longest tail.
fn preemptive_length(mut jobs: Vec<Job>, speed: u64) -> u32 {
    jobs.sort_by_key(|job| job.head);
    let (mut waiting, mut end) = (BinaryHeap::new(), 0);
    for (position, job) in jobs.iter().enumerate() {
        waiting.push((job.tail, u64::from(job.work)));
        let mut now = u64::from(job.head) * speed;
        let next = jobs.get(position + 1).map_or(u64::MAX, |next| u64::from(next.head) * speed);
        while now < next
            && let Some((tail, work)) = waiting.pop()
        {
            let done = work.min(next - now);
            now += done;
            end = end.max(now + u64::from(tail) * speed);
            waiting.extend((done < work).then_some((tail, work - done)));
        }
    }
    end.div_ceil(speed) as u32
}

/// Readers in one bundle share a port, so each value counts once.
fn of_ports(dfg: &Dfg, cycles: &[u32], machine: &Machine) -> Vec<Bound> {
    let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
    for node in dfg.graph.node_indices().filter(|node| cycles[node.index()] > 0) {
        let node = &dfg.graph[node];
        for (word, files) in node.sources.iter().zip(node.source_files(machine)) {
            reads.extend(word.temp().map(|temp| (files.0, dfg.value(temp).name)));
        }
        if let Some(opcode) = node.opcode() {
            writes.extend(node.results.iter().map(|&temp| (machine[opcode.operation].result.files.0, temp)));
        }
    }
    let mut bounds = Vec::new();
    for (uses, cause) in [(reads, Cause::ReadPorts), (writes, Cause::WritePorts)] {
        for files in uses.iter().map(|&(files, _)| files).collect::<BTreeSet<_>>().into_iter().map(FileSet) {
            let within = uses.iter().filter(|(own, _)| FileSet(*own).is_subset(files));
            let values = within.map(|&(_, temp)| temp).collect::<BTreeSet<_>>().len() as u32;
            let ports = files.iter().map(|file| match cause {
                Cause::ReadPorts => machine[file].read_ports,
                _ => machine[file].write_ports,
            });
            bounds.push(Bound {
                cycles: values.div_ceil(ports.sum::<u32>() * machine.clusters.len() as u32),
                cause,
            });
        }
    }
    bounds
}

/// For each node, the longest chain of values before it. A chain starts at a value that has an `arrival`,
/// or at any node if there is a `start`.
fn heads(
    dfg: &Dfg,
    cycles: &[u32],
    start: Option<u32>,
    arrival: impl Fn(Temp) -> Option<u32>,
) -> Vec<Option<u32>> {
    let mut heads: Vec<Option<u32>> = vec![None; cycles.len()];
    for &node in &dfg.order {
        let ready = dfg.graph[node].temps().map(|temp| match dfg.value(temp).maker {
            Some(maker) => heads[maker.index()].map(|head| head + cycles[maker.index()]),
            None => arrival(temp),
        });
        heads[node.index()] = ready.fold(start, Option::max);
    }
    heads
}

/// For each node, the longest chain of values that starts with it.
fn tails(dfg: &Dfg, cycles: &[u32]) -> Vec<u32> {
    let mut tails = cycles.to_vec();
    for &node in dfg.order.iter().rev() {
        for maker in dfg.graph[node].temps().filter_map(|temp| dfg.value(temp).maker) {
            tails[maker.index()] = tails[maker.index()].max(cycles[maker.index()] + tails[node.index()]);
        }
    }
    tails
}

/// The most cycles a trip, over the chains that lead from a variable back to itself, by Karp's method.
fn recurrence(dfg: &Dfg, cycles: &[u32]) -> u32 {
    let mut deliveries = BTreeMap::new();
    for node in dfg.graph.node_indices() {
        if let Action::Deliver(variable) = dfg.graph[node].action {
            deliveries.insert(variable, node);
        }
    }
    let inputs = (0..).map(Temp).zip(&dfg.values);
    let carried: Vec<(Temp, NodeIndex)> =
        inputs.filter_map(|(temp, value)| Some((temp, *deliveries.get(&value.input?)?))).collect();
    if carried.len() * cycles.len() > MOST_VISITS {
        return 0;
    }
    // By the number of trips, the longest chain that ends in each variable.
    let mut chains = vec![vec![Some(0); carried.len()]];
    for trips in 0..carried.len() {
        let arrival = |temp| chains[trips][carried.binary_search_by_key(&temp, |pair| pair.0).ok()?];
        let heads = heads(dfg, cycles, None, arrival);
        chains.push(carried.iter().map(|(_, delivery)| heads[delivery.index()]).collect());
    }
    let all = carried.len();
    let means = (0..all).filter_map(|variable| {
        let longest: u32 = chains[all][variable]?;
        let mean =
            |trips: usize| Some(longest.saturating_sub(chains[trips][variable]?) / (all - trips) as u32);
        (0..all).filter_map(mean).min()
    });
    means.max().unwrap_or(0)
}
