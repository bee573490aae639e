//! Modulo scheduling, after Rau: the shortest interval at which a loop's trips can follow one another.
//!
//! It counts slots and units over all clusters, and leaves clusters, ports and registers to the scheduler.

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Exit, Guards, Node, Routine, Temp};
use crate::backend::demand::{Claim, Demands, Resource, clusters_of};
use crate::backend::dfg::Dfg;
use crate::backend::loops::Hindrance;
use crate::backend::variables::Boundary;
use crate::ir::BlockId;
use crate::machine::{FileId, Machine};

/// Each stage has a copy in the code that fills the loop or drains it, so a large loop gets fewer.
const MOST_STAGES: u32 = 6;
const MOST_COPIED: u32 = 600;

/// How often the nodes are placed again, later where an earlier trip has kept them waiting.
const RETRIES: usize = 6;
const LARGEST_LOOP: usize = 1200;

/// The interval, and the cycle of each of a block's nodes, if it is a loop; or why it would not gain from overlap.
pub fn schedule(
    routine: &Routine,
    id: BlockId,
    catalog: &Catalog,
) -> Option<Result<(u32, Vec<u32>), Hindrance>> {
    let (block, machine) = (&routine.blocks[id.index()], catalog.machine);
    let Exit::Branch(_, _, edges) = &block.exit else { return None };
    let back = edges.iter().find(|edge| edge.target == id).filter(|_| edges[0].target != edges[1].target)?;
    if block.nodes.len() > LARGEST_LOOP {
        return Some(Err(Hindrance::TooLarge));
    }
    // An immediate that went round the loop could end up where only a register may stand.
    if back.arguments.iter().any(|word| word.temp().is_none_or(|temp| routine.constants.contains_key(&temp)))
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
    let body = Body::new(&dfg, &passed, machine);

    let found = body.fastest(block.usual_trips.unwrap_or(u32::MAX).into());
    Some(found.map(|Placed { interval, cycles, .. }| {
        (interval, own.iter().map(|node| cycles[node.index()]).collect())
    }))
}

/// `to` must wait `latency` cycles for `from` of so many `trips` before.
struct Carried {
    from: NodeIndex,
    to: NodeIndex,
    latency: u32,
    trips: u32,
    is_data: bool,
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
                is_data: true,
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
                is_data: false,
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
        Some(Carried { from: checks[usize::from(writes)]?, to, latency: 1, trips: 1, is_data: false })
    }));
    carried
}

struct Body<'b> {
    dfg: &'b Dfg,
    machine: &'b Machine,
    demands: Demands,
    carried: Vec<Carried>,
    /// For each node: the carried edges that leave it, and whether the loop's test needs it.
    leaving: Vec<Vec<usize>>,
    is_tested: Vec<bool>,
    /// For each value: the nodes that read it, and whether it comes from before the loop.
    readers: Vec<Vec<NodeIndex>>,
    is_fixed: Vec<bool>,
}

impl<'b> Body<'b> {
    fn new(dfg: &'b Dfg, passed: &FxHashMap<Temp, Temp>, machine: &'b Machine) -> Self {
        let (carried, count) = (carried(dfg, passed, machine), dfg.order.len());
        let (mut leaving, mut is_tested, mut readers) =
            (vec![Vec::new(); count], vec![false; count], vec![Vec::new(); dfg.values.len()]);
        carried.iter().enumerate().for_each(|(number, edge)| leaving[edge.from.index()].push(number));
        for &node in dfg.order.iter().rev() {
            is_tested[node.index()] = matches!(dfg.graph[node].action, Action::Branch(_))
                || dfg.successors(node).any(|(after, _)| is_tested[after.index()]);
            dfg.graph[node].temps().for_each(|temp| readers[temp.index()].push(node));
        }
        let is_fixed = dfg
            .values
            .iter()
            .map(|value| value.maker.is_none() && !passed.contains_key(&value.name))
            .collect();
        let operation = |node: NodeIndex| {
            dfg.graph[node]
                .opcode()
                .map(|opcode| (opcode.operation, clusters_of(&machine[opcode.operation].groups)))
        };
        let mut demands = Demands::new(dfg, machine, operation);
        // Nothing here makes two instructions one.
        if let Some(at) = demands.resources.iter().position(|&resource| resource == Resource::Instructions) {
            demands.capacities[at] = machine.bundle_instructions.unwrap_or(1);
        }
        Body { dfg, machine, demands, carried, leaving, is_tested, readers, is_fixed }
    }

    fn busiest(&self) -> u32 {
        let mut loads = vec![0; self.demands.capacities.len()];
        for claim in self.dfg.order.iter().flat_map(|&node| self.demands.of(node)) {
            loads[claim.resource] += claim.amount * claim.cycles;
        }
        loads
            .into_iter()
            .zip(&self.demands.capacities)
            .map(|(load, &capacity): (u32, _)| load.div_ceil(capacity))
            .max()
            .unwrap_or(0)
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

    fn fastest(&self, trips: u64) -> Result<Placed, Hindrance> {
        let (dfg, mut hindrance) = (self.dfg, Hindrance::Busy);
        let mut places = vec![0; dfg.order.len()];
        (0..)
            .zip(dfg.depth_first(&dfg.sorted_by(|node| node)))
            .for_each(|(place, node)| places[node.index()] = place);
        // What the loop's test needs goes first, since it must be in the first stage.
        let [by_urgency, by_result] = [&dfg.alap, &places]
            .map(|keys| dfg.sorted_by(|node| (!self.is_tested[node.index()], keys[node.index()])));
        let needed = Vec::from_iter(
            dfg.alap.iter().zip(&self.is_tested).map(|(&alap, &is_tested)| if is_tested { 0 } else { alap }),
        );
        // It takes fewer registers to start nothing before it is needed, or to finish one result before starting the next.
        let ways = [(&by_urgency, &vec![0; needed.len()]), (&by_urgency, &needed), (&by_result, &needed)];
        let flat =
            self.length(&self.place(u32::MAX, ways[0].0, ways[0].1).ok_or(Hindrance::TooLarge)?.cycles);
        // Filling and draining costs a little, and so do the moves that longer lives need.
        let intervals =
            std::iter::successors(Some(self.busiest().max(1)), |interval| Some(interval + 1 + interval / 24));
        for interval in intervals.take_while(|&interval| {
            interval < flat - flat.div_ceil(if self.machine.clusters.len() == 1 { 24 } else { 10 })
        }) {
            let placings =
                ways.iter().filter_map(|(order, floors)| self.attempt(interval, order, floors.to_vec()));
            let Some((live, placed)) =
                placings.map(|placed| (self.most_live(&placed), placed)).min_by_key(|(live, placed)| {
                    (*live > self.registers(), self.length(&placed.cycles).div_ceil(interval), *live)
                })
            else {
                hindrance = if hindrance == Hindrance::Busy { Hindrance::Recurrence } else { hindrance };
                continue;
            };
            if live <= self.registers() {
                let pays = trips.saturating_sub(1) * u64::from(interval)
                    + u64::from(self.length(&placed.cycles))
                    < trips * u64::from(flat);
                return pays.then_some(placed).ok_or(Hindrance::FewTrips);
            }
            hindrance = Hindrance::Registers;
        }
        // An interval may also be too short for the results of one unit to arrive in.
        Err(if hindrance == Hindrance::Recurrence && 4 * self.busiest() >= 3 * flat {
            Hindrance::Busy
        } else {
            hindrance
        })
    }

    /// Unless the trips cannot follow one another at this interval.
    fn attempt(&self, interval: u32, order: &[NodeIndex], mut floors: Vec<u32>) -> Option<Placed> {
        let stages = (MOST_COPIED / order.len() as u32).clamp(4, MOST_STAGES);
        for _ in 0..RETRIES {
            let mut placed = self.place(interval, order, &floors)?;
            let cycle = |node: NodeIndex| placed.cycles[node.index()];
            if self.length(&placed.cycles) > stages * interval || cycle(*self.dfg.order.last()?) >= interval {
                return None;
            }
            let due =
                |edge: &Carried| (cycle(edge.from) + edge.latency).saturating_sub(edge.trips * interval);
            let early = Vec::from_iter(self.carried.iter().filter(|edge| cycle(edge.to) < due(edge)));
            if early.is_empty() {
                order.iter().rev().for_each(|&node| self.sink(&mut placed, node));
                return Some(placed);
            }
            early
                .into_iter()
                .for_each(|edge| floors[edge.to.index()] = due(edge).max(floors[edge.to.index()]));
        }
        None
    }

    /// Each node in the earliest cycle that has room, from its floor on.
    fn place(&self, interval: u32, order: &[NodeIndex], floors: &[u32]) -> Option<Placed> {
        let mut placed = Placed { interval, cycles: vec![0; order.len()], taken: Vec::new() };
        for &node in order {
            let ready =
                self.dfg.predecessors(node).map(|(before, latency)| placed.cycles[before.index()] + latency);
            let earliest = ready.fold(floors[node.index()], u32::max);
            placed.cycles[node.index()] = (earliest..earliest.saturating_add(interval))
                .find(|&cycle| self.fits(&placed, node, cycle))?;
            self.book(&mut placed, node, 1);
        }
        Some(placed)
    }

    /// The places in the table that a node takes in a cycle, each with its resource and the amount.
    fn cells(&self, node: NodeIndex, row: u32) -> impl Iterator<Item = (usize, Claim)> {
        let width = self.demands.capacities.len();
        self.demands.of(node).iter().flat_map(move |&claim| {
            (row..row + claim.cycles).map(move |row| (row as usize * width + claim.resource, claim))
        })
    }

    /// No node straddles the end of an interval.
    fn fits(&self, placed: &Placed, node: NodeIndex, cycle: u32) -> bool {
        let has_room = |(cell, claim): (usize, Claim)| {
            placed.taken.get(cell).unwrap_or(&0) + claim.amount <= self.demands.capacities[claim.resource]
        };
        cycle % placed.interval + self.duration(node) <= placed.interval
            && self.cells(node, cycle % placed.interval).all(has_room)
    }

    fn book(&self, placed: &mut Placed, node: NodeIndex, sign: i32) {
        for (cell, claim) in self.cells(node, placed.cycles[node.index()] % placed.interval) {
            placed.taken.resize(placed.taken.len().max(cell + 1), 0);
            placed.taken[cell] = placed.taken[cell].wrapping_add_signed(sign * claim.amount as i32);
        }
    }

    /// Moves a node as near to its readers as it can go, unless its operands would wait in more registers than its results.
    fn sink(&self, placed: &mut Placed, node: NodeIndex) {
        let (dfg, cycle) = (self.dfg, |node: NodeIndex| placed.cycles[node.index()]);
        let within = dfg.successors(node).map(|(after, latency)| cycle(after) - latency);
        let Some(latest) = within.min().filter(|_| !self.is_tested[node.index()]) else { return };
        let later = self.leaving[node.index()].iter().map(|&edge| &self.carried[edge]);
        let latest = later
            .map(|edge| cycle(edge.to) + edge.trips * placed.interval - edge.latency)
            .fold(latest, u32::min);
        let is_kept_waiting = |&temp: &Temp| {
            !self.is_fixed[temp.index()]
                && self.readers[temp.index()].iter().all(|&reader| cycle(reader) < latest)
        };
        let waiting: u32 = dfg.graph[node].temps().filter(is_kept_waiting).map(|temp| self.words(temp)).sum();
        if waiting <= dfg.graph[node].results.iter().map(|&temp| self.words(temp)).sum()
            && !dfg.graph[node].results.is_empty()
        {
            let now = cycle(node);
            self.book(placed, node, -1);
            placed.cycles[node.index()] =
                (now..=latest).rev().find(|&cycle| self.fits(placed, node, cycle)).unwrap_or(now);
            self.book(placed, node, 1);
        }
    }

    fn words(&self, temp: Temp) -> u32 {
        1 + u32::from(self.dfg.value(temp).is_pair)
    }

    /// Those that the values may take. The scheduler needs some for moves, and more for sends.
    fn registers(&self) -> u32 {
        let clusters = self.machine.clusters.len() as u32;
        self.machine[FileId::DATA].registers * clusters * if clusters == 1 { 15 } else { 11 } / 16
    }

    /// The most words that are live in one cycle.
    fn most_live(&self, Placed { interval, cycles, .. }: &Placed) -> u32 {
        let (dfg, mut live) = (self.dfg, vec![0; *interval as usize]);
        for (temp, value) in (0..).map(Temp).zip(&dfg.values) {
            let life = match value.maker {
                Some(maker) => {
                    let later = self.leaving[maker.index()]
                        .iter()
                        .map(|&edge| &self.carried[edge])
                        .filter(|edge| edge.is_data);
                    let reads = self.readers[temp.index()].iter().map(|reader| cycles[reader.index()]);
                    cycles[maker.index()]
                        ..reads
                            .chain(later.map(|edge| cycles[edge.to.index()] + edge.trips * interval))
                            .max()
                            .unwrap_or(0)
                }
                None => 0..if self.is_fixed[temp.index()] { *interval } else { 0 },
            };
            life.for_each(|cycle| live[(cycle % interval) as usize] += self.words(temp));
        }
        live.into_iter().max().unwrap_or(0)
    }
}

struct Placed {
    interval: u32,
    /// For each node.
    cycles: Vec<u32>,
    /// By cycle of the interval, then by resource.
    taken: Vec<u32>,
}
