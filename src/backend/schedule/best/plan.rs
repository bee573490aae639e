//! Gives each node in turn the first cycle in which it fits. Clusters and files stay open to the end, so a node
//! that lacks a port can have its operands made elsewhere. Registers, moves and spills are left to the engine.

use petgraph::graph::NodeIndex;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::layout::{Cell, Layout, Owner, Place};
use crate::asm::assignment::Location;
use crate::backend::code::{Action, Temp};
use crate::backend::demand::Demands;
use crate::backend::schedule::banks::Bank;
use crate::backend::schedule::engine::Task;
use crate::backend::schedule::strategy::Assignment;
use crate::backend::schedule::table::Table;
use crate::machine::{ClusterId, FileId, FileSet, Group};

/// The steps of one repair. They halve with each repair that has failed in the same cycle.
const STEPS: u32 = 24;

pub struct Plan {
    /// By cycle.
    pub order: Vec<NodeIndex>,
    pub assignment: Assignment,
    pub length: u32,
}

/// `None` if some node fits nowhere.
pub fn plan(
    task: Task,
    demands: &Demands,
    order: &[NodeIndex],
    look_back: u32,
    random: &mut ChaCha8Rng,
) -> Option<Plan> {
    let (dfg, machine) = (task.dfg, task.catalog.machine);
    let mut planner = Planner {
        task,
        demands,
        layout: Layout::new(machine, task.banks),
        totals: Table::new(demands.capacities.clone()),
        cells: vec![None; dfg.values.len()],
        pending: dfg.values.iter().map(|value| value.uses).collect(),
        failures: Vec::new(),
        random,
    };
    planner.add_operations();
    planner.add_inputs();
    let (mut cycles, mut length) = (vec![0; order.len()], 0u32);
    for &node in order {
        let ready = dfg
            .predecessors(node)
            .map(|(before, latency)| cycles[before.index()] + latency)
            .max()
            .unwrap_or(0);
        cycles[node.index()] = match dfg.graph[node].action {
            Action::Deliver(_) => continue,
            Action::Branch(_) => planner.insert(node, ready.max(length.saturating_sub(1)))?,
            _ => planner.insert(node, ready.max(planner.totals.end().saturating_sub(look_back)))?,
        };
        length = length.max(cycles[node.index()] + dfg.graph[node].latency(machine));
    }
    let layout = &planner.layout;
    let group =
        |node: NodeIndex| layout.owners[node.index()].issue.map(|_| layout.owners[node.index()].place.group);
    // In its cycle, a result that replaces a variable goes after those that read the variable.
    let replaces =
        |node: NodeIndex| dfg.graph[node].results.iter().any(|&temp| !dfg.value(temp).outputs.is_empty());
    let order = dfg.sorted_by(|node| (cycles[node.index()], replaces(node)));
    let assignment = Assignment {
        groups: dfg.graph.node_indices().map(group).collect(),
        banks: planner.cells.iter().map(|cell| cell.map(|cell| layout.bank(cell))).collect(),
        releases: cycles,
        is_loose: false,
    };
    Some(Plan { order, assignment, length })
}

struct Planner<'p> {
    task: Task<'p>,
    demands: &'p Demands,
    /// Its first owners are the nodes.
    layout: Layout<'p>,
    /// What the cycles hold in all, which rules most of them out at once.
    totals: Table,
    /// For each value, unless it is in memory.
    cells: Vec<Option<usize>>,
    /// For each value, the reads that are still to be planned.
    pending: Vec<u32>,
    /// For each cycle, the repairs that have failed.
    failures: Vec<u32>,
    random: &'p mut ChaCha8Rng,
}

impl Planner<'_> {
    fn add_operations(&mut self) {
        let (dfg, machine) = (self.task.dfg, self.layout.machine);
        for index in dfg.graph.node_indices() {
            let (node, mut groups) = (&dfg.graph[index], self.task.groups(index));
            let mut files: SmallVec<[FileSet; 2]> =
                node.results.iter().map(|&result| dfg.value(result).files).collect();
            // As the engine does, write a result straight to its home, unless that means waiting for a slow unit.
            if let (Some(opcode), Some(home)) =
                (node.opcode(), node.results.first().and_then(|&result| self.home_of(result)))
                && machine[machine[opcode.operation].unit].busy == 1
                && machine[opcode.operation].result.files.contains(home.file)
                && groups.iter().any(|group| group.first == home.cluster)
            {
                groups.retain(|group| group.first == home.cluster);
                files[0] = [home.file].into_iter().collect();
            }
            let owner = self.add_owner(&groups, &files);
            for (&result, &cell) in node.results.iter().zip(&self.layout.owners[owner].cells) {
                self.cells[result.index()] = Some(cell);
            }
        }
    }

    fn home_of(&self, result: Temp) -> Option<Bank> {
        self.task.dfg.value(result).outputs.iter().find_map(|&variable| {
            match self.task.homes.of(variable)? {
                Location::Register(home) => Some(Bank::of(home)),
                Location::Memory(_) => None,
            }
        })
    }

    fn add_inputs(&mut self) {
        let (dfg, machine) = (self.task.dfg, self.layout.machine);
        let outputs = dfg
            .values
            .iter()
            .zip(&self.cells)
            .filter_map(|(value, cell)| Some((*value.outputs.first()?, (*cell)?)));
        let next_values: FxHashMap<_, usize> = outputs.collect();
        let alone = |first: ClusterId| Group { first, words: 1 };
        let anywhere: SmallVec<[Group; 8]> = machine.cluster_ids().map(alone).collect();
        for (index, value) in dfg.values.iter().enumerate() {
            let Some(variable) = value.input else { continue };
            let next = next_values
                .get(&variable)
                .copied()
                .filter(|&next| self.layout.cells[next].files.0 & value.files.0 != 0);
            let owner = match (self.task.homes.of(variable), next) {
                (Some(Location::Memory(_)), _) => continue,
                (Some(Location::Register(home)), _) => {
                    self.add_owner(&[alone(home.cluster)], &[[home.file].into_iter().collect()])
                }
                // Its home will be wherever its next value is made.
                (None, Some(next)) => {
                    self.layout.cells[next].files.0 &= value.files.0;
                    self.cells[index] = Some(next);
                    continue;
                }
                (None, None) => self.add_owner(&anywhere, &[value.files]),
            };
            let cell = self.layout.owners[owner].cells[0];
            self.cells[index] = Some(cell);
            self.layout.set_live(cell, self.layout.owners[owner].places.len() == 1);
        }
    }

    /// It has a cell for each of `files`.
    fn add_owner(&mut self, groups: &[Group], files: &[FileSet]) -> usize {
        let (owner, layout) = (self.layout.owners.len(), &mut self.layout);
        let choices = files
            .iter()
            .copied()
            .find(|files| files.0.count_ones() > 1)
            .unwrap_or([FileId::DATA].into_iter().collect());
        let places: SmallVec<[Place; 8]> =
            choices.iter().flat_map(|file| groups.iter().map(move |&group| Place { group, file })).collect();
        let nowhere = Place { group: Group { first: ClusterId(0), words: 1 }, file: FileId::DATA };
        let place = places.first().copied().unwrap_or(nowhere);
        let mut cells = smallvec![];
        for (word, &files) in (0..).zip(files) {
            cells.push(layout.cells.len());
            let word = u8::min(word, place.group.words - 1);
            layout.cells.push(Cell { owner, word, files, reads: SmallVec::new(), is_live: false });
        }
        layout.owners.push(Owner { places, place, is_placed: false, issue: None, cells });
        owner
    }

    fn insert(&mut self, node: NodeIndex, earliest: u32) -> Option<u32> {
        let (dfg, claims) = (self.task.dfg, self.demands.of(node));
        let mut reads: SmallVec<[usize; 4]> =
            dfg.graph[node].temps().filter_map(|temp| self.cells[temp.index()]).collect();
        reads.sort_unstable();
        reads.dedup();
        let hopeless = self.totals.end().max(earliest) + 2 * self.layout.horizon + reads.len() as u32;
        let mut cycle = self.totals.first_fit(claims, earliest);
        while !self.try_in(node, &reads, cycle, cycle == earliest) {
            // The engine will copy an operand that not even a cycle of its own has a port for.
            self.overcrowded(&reads).inspect(|&position| _ = reads.remove(position));
            cycle = Some(self.totals.first_fit(claims, cycle + 1)).filter(|&cycle| cycle <= hopeless)?;
        }
        self.totals.take(claims, cycle);
        for temp in dfg.graph[node].temps() {
            self.pending[temp.index()] -= 1;
            let is_live = self.pending[temp.index()] > 0 || dfg.value(temp).stays;
            self.cells[temp.index()].inspect(|&cell| self.layout.set_live(cell, is_live));
        }
        for result in &dfg.graph[node].results {
            self.cells[result.index()].inspect(|&cell| self.layout.set_live(cell, true));
        }
        Some(cycle)
    }

    fn overcrowded(&self, reads: &[usize]) -> Option<usize> {
        reads.iter().position(|&cell| {
            let bank = self.layout.bank(cell);
            let rivals = reads.iter().filter(|&&other| self.layout.bank(other) == bank).count();
            rivals > self.layout.machine[bank.file].read_ports as usize
        })
    }

    fn try_in(&mut self, node: NodeIndex, reads: &[usize], cycle: u32, is_earliest: bool) -> bool {
        self.layout.reach(cycle);
        self.failures.resize(self.layout.rows.len(), 0);
        let new_reads = reads.iter().filter(|&&cell| self.layout.read(cell, cycle)).count();
        for &cell in reads {
            let owner = self.layout.cells[cell].owner;
            if !self.layout.owners[owner].is_placed {
                self.place(owner);
            }
        }
        if let Some(opcode) = self.task.dfg.graph[node].opcode() {
            self.layout.issue(node.index(), cycle, opcode.operation);
            self.place(node.index());
        }
        let steps = if is_earliest { STEPS } else { STEPS.unbounded_shr(self.failures[cycle as usize]) };
        let fits = self.layout.excess == 0 || self.has_ports(cycle) && self.layout.repair(steps, self.random);
        if !fits {
            self.failures[cycle as usize] += 1;
            self.layout.withdraw(node.index());
            (0..new_reads).for_each(|_| self.layout.unread(cycle));
        }
        self.layout.forget_cleared_suspects();
        fits
    }

    /// Whether all the clusters together have ports for what a cycle can read from only one file.
    fn has_ports(&self, cycle: u32) -> bool {
        let (layout, machine) = (&self.layout, self.layout.machine);
        machine.file_ids().all(|file| {
            let reads = layout.rows[cycle as usize]
                .reads
                .iter()
                .filter(|&&cell| layout.cells[cell].files.0 == 1 << file.0);
            reads.count() <= machine[file].read_ports as usize * machine.clusters.len()
        })
    }

    /// Takes the place with the least overload, then the data file until it is half full, then the emptiest bank.
    fn place(&mut self, owner: usize) {
        let layout = &mut self.layout;
        let best = layout.owners[owner].places.clone().into_iter().min_by_key(|&place| {
            layout.set_place(owner, place);
            let bank = layout.owners[owner].cells.first().map(|&cell| layout.bank(cell));
            let crowding = bank.map(|bank| {
                (
                    2 * layout.live(bank) as u32 > layout.machine[bank.file].registers,
                    bank.file,
                    layout.live(bank),
                )
            });
            (layout.excess, crowding)
        });
        best.inspect(|&place| layout.set_place(owner, place));
        layout.owners[owner].is_placed = true;
    }
}
