//! Modulo scheduling, after Rau: the shortest interval at which a loop's trips can follow one another.
//!
//! It counts slots and units over all clusters, and leaves clusters, ports and registers to the scheduler.

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Exit, Guards, Node, Routine, Temp};
use crate::backend::dfg::Dfg;
use crate::backend::variables::Boundary;
use crate::ir::BlockId;
use crate::machine::{FileId, Machine};

const MOST_STAGES: u32 = 4;
const LARGEST_LOOP: usize = 1200;

/// The interval, and the cycle of each of a block's nodes, if it is a loop that gains from overlap.
pub fn schedule(routine: &Routine, id: BlockId, catalog: &Catalog) -> Option<(u32, Vec<u32>)> {
    let (block, machine) = (&routine.blocks[id.index()], catalog.machine);
    let Exit::Branch(_, _, edges) = &block.exit else { return None };
    let back = edges.iter().find(|edge| edge.target == id).filter(|_| edges[0].target != edges[1].target)?;
    // An immediate that went round the loop could end up where only a register may stand.
    if block.nodes.len() > LARGEST_LOOP
        || back
            .arguments
            .iter()
            .any(|word| word.temp().is_none_or(|temp| routine.constants.contains_key(&temp)))
    {
        return None;
    }
    let dfg = Dfg::new(routine, block, &Boundary::default(), catalog);
    // The graph has the block's nodes in order, with the moves of its register types among them.
    let is_copy = |node: &Node| {
        node.results
            .first()
            .is_some_and(|&result| node.temps().any(|temp| dfg.value(temp).name == dfg.value(result).name))
    };
    let own: Vec<NodeIndex> =
        dfg.graph.node_indices().filter(|&node| !is_copy(&dfg.graph[node])).take(block.nodes.len()).collect();
    let passed: FxHashMap<Temp, Temp> =
        block.parameters.iter().copied().zip(back.arguments.iter().filter_map(|word| word.temp())).collect();
    let body = Body { carried: carried(&dfg, &passed, machine), dfg: &dfg, machine };

    let flat = body.length(&body.place(u32::MAX)?);
    // Filling and draining costs a little, and so do the moves that longer lives need.
    let intervals = (1..flat - flat.div_ceil(10)).filter(|&interval| interval >= body.busiest());
    let (interval, cycles) = intervals.take(32).find_map(|interval| {
        Some((interval, body.place(interval).filter(|cycles| body.holds(cycles, interval))?))
    })?;
    Some((interval, own.iter().map(|node| cycles[node.index()]).collect()))
}

/// `to` must wait `latency` cycles for `from` of so many `trips` before.
struct Carried {
    from: NodeIndex,
    to: NodeIndex,
    latency: u32,
    trips: u32,
}

fn carried(dfg: &Dfg, passed: &FxHashMap<Temp, Temp>, machine: &Machine) -> Vec<Carried> {
    let makers: FxHashMap<Temp, NodeIndex> =
        dfg.values.iter().rev().filter_map(|value| Some((value.name, value.maker?))).collect();
    let mut carried = Vec::new();
    for to in dfg.graph.node_indices() {
        for value in dfg.graph[to].temps().map(|temp| dfg.value(temp)).filter(|value| value.maker.is_none()) {
            let earlier = std::iter::successors(passed.get(&value.name), |temp| passed.get(temp));
            let source = (1..=MOST_STAGES).zip(earlier).find_map(|(trips, temp)| {
                Some((trips, *makers.get(temp).filter(|_| !passed.contains_key(temp))?))
            });
            carried.extend(source.map(|(trips, from)| Carried {
                from,
                to,
                latency: dfg.graph[from].latency(machine),
                trips,
            }));
        }
    }
    let accesses = dfg.graph.node_indices().filter_map(|node| match dfg.graph[node].action {
        Action::Access(_, access) => {
            Some((node, access.place?, access.stride, dfg.graph[node].results.is_empty()))
        }
        _ => None,
    });
    let accesses: Vec<_> = accesses.collect();
    for &(from, (address, size), _, writes) in &accesses {
        for &(to, (later, later_size), stride, _) in
            accesses.iter().filter(|other| other.1.0.root == address.root && (writes || other.3))
        {
            let distance = later.constant.wrapping_sub(address.constant);
            let apart = stride.filter(|_| later.base == address.base);
            let apart = apart.map(|stride| crate::opt::trips_apart(distance, stride, [size, later_size]));
            let meets = |&trips: &u32| apart.as_ref().is_none_or(|apart| apart.contains(&trips.into()));
            carried.extend((1..MOST_STAGES).find(meets).map(|trips| Carried {
                from,
                to,
                latency: writes.into(),
                trips,
            }));
        }
    }
    // A guarded access follows the checks of earlier trips too.
    let last_check = |writes: bool| {
        dfg.graph.node_indices().rfind(|&node| {
            matches!(dfg.graph[node].action, Action::Check(.., guards) if writes || guards == Guards::Accesses)
        })
    };
    let checks = [false, true].map(last_check);
    carried.extend(accesses.iter().filter_map(|&(to, .., writes)| {
        Some(Carried { from: checks[usize::from(writes)]?, to, latency: 1, trips: 1 })
    }));
    carried
}

struct Body<'b> {
    dfg: &'b Dfg,
    carried: Vec<Carried>,
    machine: &'b Machine,
}

impl Body<'_> {
    /// What a node takes: each resource, how much, for how long, and how much the machine has.
    fn claims(&self, node: NodeIndex) -> Vec<(usize, u32, u32, u32)> {
        let machine = self.machine;
        let Some(operation) = self.dfg.graph[node].opcode().map(|opcode| &machine[opcode.operation]) else {
            return vec![(0, 1, 1, 1)];
        };
        let (unit, words) = (&machine[operation.unit], u32::from(operation.words));
        let slots = (machine.slots * machine.clusters.len() as u32)
            .min(machine.bundle_instructions.unwrap_or(u32::MAX));
        vec![
            // A wide operation is one instruction, and so fits the narrowest bundle.
            (1, words.min(slots), 1, slots),
            (
                2 + operation.unit.index(),
                words * operation.takes,
                unit.busy,
                unit.count * unit.clusters.0.count_ones(),
            ),
        ]
    }

    fn busiest(&self) -> u32 {
        let mut loads = vec![(0, 1); 2 + self.machine.units.len()];
        for (resource, amount, cycles, capacity) in self.dfg.order.iter().flat_map(|&node| self.claims(node))
        {
            loads[resource] = (loads[resource].0 + amount * cycles, capacity);
        }
        loads.into_iter().map(|(load, capacity): (u32, u32)| load.div_ceil(capacity)).max().unwrap_or(0)
    }

    /// The cycles for which a node keeps its block from ending.
    fn duration(&self, node: NodeIndex) -> u32 {
        let node = &self.dfg.graph[node];
        let busy = node.opcode().map_or(1, |opcode| self.machine[self.machine[opcode.operation].unit].busy);
        busy.max(if node.results.is_empty() { 1 } else { node.latency(self.machine) })
    }

    fn length(&self, cycles: &[u32]) -> u32 {
        self.dfg.order.iter().map(|&node| cycles[node.index()] + self.duration(node)).max().unwrap_or(0)
    }

    /// The cycle of each node, the earliest that has room. No node straddles the end of an interval.
    fn place(&self, interval: u32) -> Option<Vec<u32>> {
        let mut taken = FxHashMap::<(usize, u32), u32>::default();
        let mut cycles = vec![0; self.dfg.order.len()];
        for node in self.order() {
            let earliest = self
                .dfg
                .predecessors(node)
                .map(|(before, latency)| cycles[before.index()] + latency)
                .max()
                .unwrap_or(0);
            let claims = self.claims(node);
            let cells = |cycle: u32| {
                claims.iter().flat_map(move |&(resource, amount, busy, capacity)| {
                    (0..busy).map(move |held| ((resource, cycle % interval + held), amount, capacity))
                })
            };
            let fits = |&cycle: &u32| {
                cycle % interval + self.duration(node) <= interval
                    && cells(cycle)
                        .all(|(cell, amount, capacity)| taken.get(&cell).unwrap_or(&0) + amount <= capacity)
            };
            let cycle = (earliest..earliest.saturating_add(interval)).find(fits)?;
            cells(cycle).for_each(|(cell, amount, _)| *taken.entry(cell).or_default() += amount);
            cycles[node.index()] = cycle;
        }
        Some(cycles)
    }

    /// What the loop's test needs goes first, since it must be in the first stage.
    fn order(&self) -> Vec<NodeIndex> {
        let mut is_tested = vec![false; self.dfg.order.len()];
        for &node in self.dfg.order.iter().rev() {
            is_tested[node.index()] = matches!(self.dfg.graph[node].action, Action::Branch(_))
                || self.dfg.successors(node).any(|(after, _)| is_tested[after.index()]);
        }
        self.dfg.sorted_by(|node| (!is_tested[node.index()], self.dfg.alap[node.index()]))
    }

    /// Whether the trips can follow one another so, without running out of registers.
    fn holds(&self, cycles: &[u32], interval: u32) -> bool {
        let (dfg, cycle) = (self.dfg, |node: NodeIndex| cycles[node.index()]);
        let mut lives = vec![0; dfg.values.len()];
        for node in dfg.graph.node_indices() {
            for temp in dfg.graph[node].temps() {
                let stages =
                    cycle(node) / interval - dfg.value(temp).maker.map_or(0, |maker| cycle(maker) / interval);
                lives[temp.index()] = lives[temp.index()].max(stages << u32::from(dfg.value(temp).is_pair));
            }
        }
        let held = dfg
            .values
            .iter()
            .zip(lives)
            .map(|(value, life)| if value.maker.is_none() { 1 + u32::from(value.is_pair) } else { life });
        let registers = self.machine[FileId::DATA].registers * self.machine.clusters.len() as u32;
        dfg.order.last().is_some_and(|&branch| cycle(branch) < interval)
            && self.length(cycles) <= MOST_STAGES * interval
            && held.sum::<u32>() <= registers * 2 / 3
            && self
                .carried
                .iter()
                .all(|edge| cycle(edge.from) + edge.latency <= cycle(edge.to) + edge.trips * interval)
    }
}
