//! Gives each node in turn the first cycle in which it fits. Clusters and files stay open to the end, so a node
//! that lacks a port can have its operands made elsewhere. Registers and spills are left to the engine.

use std::collections::BTreeMap;

use petgraph::graph::NodeIndex;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::occupancy::Occupancy;
use super::owners::Owners;
use crate::backend::SpillPolicy;
use crate::backend::code::{Action, Temp};
use crate::backend::demand::Demands;
use crate::backend::dfg::Dfg;
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::strategy::{Assignment, Placement, Strategy};
use crate::backend::schedule::table::Table;
use crate::machine::OperationId;

/// The steps of one repair. They halve with each repair that has failed in the same cycle.
const STEPS: u32 = 24;

/// A move that delivers a value costs no register, so it may fill a gap this far back.
const MOVES_LOOK_BACK: u32 = 64;

#[derive(Clone, Copy)]
pub struct Style {
    /// How many cycles back a node may fill a gap.
    pub look_back: u32,
    /// Whether results are expected to go straight to their homes wherever they might.
    pub is_hopeful: bool,
}

pub struct Plan {
    assignment: Assignment,
    /// For each node, its place among those of its cycle.
    turns: Vec<u32>,
    pub length: u32,
}

impl Plan {
    pub fn into_strategy(self, dfg: &Dfg, spill: SpillPolicy) -> Strategy {
        let key = |node: NodeIndex| (self.assignment.release(node), self.turns[node.index()]);
        let (order, ranked) = (dfg.sorted_by(key), Strategy::new(dfg, key, Placement::ForPorts, spill));
        Strategy { order, assignment: self.assignment, ..ranked }
    }
}

/// `None` if some node fits nowhere.
pub fn plan(
    task: Task,
    demands: &Demands,
    order: &[NodeIndex],
    style: Style,
    random: &mut ChaCha8Rng,
) -> Option<Plan> {
    let (dfg, Owners { occupancy, cells, moves }) = (task.dfg, Owners::of(task, style.is_hopeful));
    let mut planner = Planner {
        task,
        demands,
        occupancy,
        totals: Table::new(demands.capacities.clone()),
        cells,
        pending: dfg.values.iter().map(|value| value.uses).collect(),
        last_reads: vec![0; dfg.values.len()],
        failures: Vec::new(),
        random,
    };
    let deliveries = readers_first(dfg, &moves);
    let (mut cycles, mut turns, mut length) = (vec![0; order.len()], vec![0; order.len()], 0u32);
    let (body, branch) =
        order.split_at(order.partition_point(|&node| !matches!(dfg.graph[node].action, Action::Branch(_))));
    for &node in body.iter().filter(|node| !moves.contains_key(node)).chain(&deliveries).chain(branch) {
        let ready = dfg
            .predecessors(node)
            .map(|(before, latency)| cycles[before.index()] + latency)
            .max()
            .unwrap_or(0);
        let back = |cycles: u32| ready.max(planner.totals.end().saturating_sub(cycles));
        cycles[node.index()] = match (dfg.graph[node].action, moves.get(&node)) {
            (_, Some(old)) => {
                let makers = dfg.predecessors(node).map(|(maker, _)| {
                    cycles[maker.index()] + dfg.graph[maker].latency(planner.occupancy.machine)
                });
                let start = makers
                    .chain(old.map(|old| planner.last_reads[old.index()]))
                    .fold(back(MOVES_LOOK_BACK), u32::max);
                planner.insert(node, Some(task.catalog.copy()), start)?
            }
            (Action::Deliver(_), _) => ready,
            (Action::Branch(_), _) => planner.insert(node, None, ready.max(length.saturating_sub(1)))?,
            _ => planner.insert(
                node,
                dfg.graph[node].opcode().map(|opcode| opcode.operation),
                back(style.look_back),
            )?,
        };
        // In its cycle, whatever replaces a variable goes after those that read the variable.
        let replaces = dfg.graph[node].results.iter().any(|&temp| !dfg.value(temp).outputs.is_empty());
        turns[node.index()] = if replaces { u32::MAX } else { 0 };
        length = length.max(cycles[node.index()] + dfg.graph[node].latency(planner.occupancy.machine));
    }
    (1..).zip(deliveries).for_each(|(turn, node)| turns[node.index()] = turn);
    let occupancy = &planner.occupancy;
    let groups = occupancy.owners[..order.len()].iter().map(|owner| owner.issue.map(|_| owner.place.group));
    let assignment = Assignment {
        groups: groups.collect(),
        banks: planner.cells.iter().map(|cell| cell.map(|cell| occupancy.bank(cell))).collect(),
        releases: cycles,
        is_loose: false,
    };
    Some(Plan { assignment, turns, length })
}

/// The moves, each after those that read what it overwrites. A ring of them is cut anywhere.
fn readers_first(dfg: &Dfg, moves: &BTreeMap<NodeIndex, Option<Temp>>) -> Vec<NodeIndex> {
    let mut readers = BTreeMap::<Temp, Vec<NodeIndex>>::new();
    moves.keys().for_each(|&node| {
        dfg.graph[node].temps().for_each(|temp| readers.entry(temp).or_default().push(node))
    });
    let (mut order, mut is_done) = (Vec::new(), vec![false; dfg.order.len()]);
    let mut stack: Vec<NodeIndex> = moves.keys().rev().copied().collect();
    while let Some(&node) = stack.last() {
        match moves[&node].and_then(|old| readers.remove(&old)) {
            Some(first) => stack.extend(first),
            None => {
                order.extend(stack.pop().filter(|node| !std::mem::replace(&mut is_done[node.index()], true)))
            }
        }
    }
    order
}

struct Planner<'p> {
    task: Task<'p>,
    demands: &'p Demands,
    occupancy: Occupancy<'p>,
    /// What the cycles hold in all, which rules most of them out at once.
    totals: Table,
    /// For each value: its cell, the reads that are still to be planned, and the last cycle that reads it so far.
    cells: Vec<Option<usize>>,
    pending: Vec<u32>,
    last_reads: Vec<u32>,
    /// For each cycle, the repairs that have failed.
    failures: Vec<u32>,
    random: &'p mut ChaCha8Rng,
}

impl Planner<'_> {
    fn insert(&mut self, node: NodeIndex, operation: Option<OperationId>, earliest: u32) -> Option<u32> {
        let (dfg, claims) = (self.task.dfg, self.demands.of(node));
        let mut reads: SmallVec<[usize; 4]> =
            dfg.graph[node].temps().filter_map(|temp| self.cells[temp.index()]).collect();
        reads.sort_unstable();
        reads.dedup();
        let hopeless =
            (self.occupancy.rows.len() as u32).max(earliest) + self.occupancy.horizon + reads.len() as u32;
        let mut cycle = self.totals.first_fit(claims, earliest);
        while !self.try_in(node, operation, &reads, cycle, cycle == earliest) {
            // The engine will copy an operand that not even a cycle of its own has a port for.
            self.overcrowded(&reads).inspect(|&position| _ = reads.remove(position));
            cycle = Some(self.totals.first_fit(claims, cycle + 1)).filter(|&cycle| cycle <= hopeless)?;
        }
        self.totals.take(claims, cycle);
        for temp in dfg.graph[node].temps() {
            self.pending[temp.index()] -= 1;
            self.last_reads[temp.index()] = self.last_reads[temp.index()].max(cycle);
            let is_live = self.pending[temp.index()] > 0 || dfg.value(temp).stays;
            self.cells[temp.index()].inspect(|&cell| self.occupancy.set_live(cell, is_live));
        }
        for result in &dfg.graph[node].results {
            self.cells[result.index()].inspect(|&cell| self.occupancy.set_live(cell, true));
        }
        Some(cycle)
    }

    fn overcrowded(&self, reads: &[usize]) -> Option<usize> {
        reads.iter().position(|&cell| {
            let bank = self.occupancy.bank(cell);
            let rivals = reads.iter().filter(|&&other| self.occupancy.bank(other) == bank).count();
            rivals > self.occupancy.machine[bank.file].read_ports as usize
        })
    }

    fn try_in(
        &mut self,
        node: NodeIndex,
        operation: Option<OperationId>,
        reads: &[usize],
        cycle: u32,
        is_earliest: bool,
    ) -> bool {
        self.occupancy.reach(cycle);
        self.failures.resize(self.occupancy.rows.len(), 0);
        let new_reads = reads.iter().filter(|&&cell| self.occupancy.read(cell, cycle)).count();
        for &cell in reads {
            let owner = self.occupancy.cells[cell].owner;
            if !self.occupancy.owners[owner].is_placed {
                self.place(owner);
            }
        }
        if let Some(operation) = operation {
            self.occupancy.issue(node.index(), cycle, operation);
            self.place(node.index());
        }
        let steps = if is_earliest { STEPS } else { STEPS.unbounded_shr(self.failures[cycle as usize]) };
        let fits =
            self.occupancy.excess == 0 || self.has_ports(cycle) && self.occupancy.repair(steps, self.random);
        if !fits {
            self.failures[cycle as usize] += 1;
            self.occupancy.withdraw(node.index());
            (0..new_reads).for_each(|_| self.occupancy.unread(cycle));
        }
        self.occupancy.forget_cleared_suspects();
        fits
    }

    /// Whether all the clusters together have ports for what a cycle can read from only one file.
    fn has_ports(&self, cycle: u32) -> bool {
        let (occupancy, machine) = (&self.occupancy, self.occupancy.machine);
        machine.file_ids().all(|file| {
            let reads = occupancy.rows[cycle as usize]
                .reads
                .iter()
                .filter(|&&cell| occupancy.cells[cell].files.0 == 1 << file.0);
            reads.count() <= machine[file].read_ports as usize * machine.clusters.len()
        })
    }

    /// Takes the place with the least overload, then the data file until it is half full, then the emptiest bank.
    fn place(&mut self, owner: usize) {
        let occupancy = &mut self.occupancy;
        let best = occupancy.owners[owner].places.clone().into_iter().min_by_key(|&place| {
            occupancy.set_place(owner, place);
            let bank = occupancy.owners[owner].cells.first().map(|&cell| occupancy.bank(cell));
            let crowding = bank.map(|bank| {
                (
                    2 * occupancy.live(bank) as u32 > occupancy.machine[bank.file].registers,
                    bank.file,
                    occupancy.live(bank),
                )
            });
            (occupancy.excess, crowding)
        });
        best.inspect(|&place| occupancy.set_place(owner, place));
        occupancy.owners[owner].is_placed = true;
    }
}
