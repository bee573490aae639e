//! Where each operation runs and each value lies, and how far that overloads the slots, units and ports.

use smallvec::SmallVec;

use crate::backend::demand::can_crowd_its_unit;
use crate::backend::schedule::banks::{Bank, Banks};
use crate::machine::{ClusterId, FileId, FileSet, Group, Machine, OperationId};

/// The clusters of an operation, and the file of those results that have a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub group: Group,
    pub file: FileId,
}

/// An operation, or whatever left an input in its home.
pub struct Owner {
    pub places: SmallVec<[Place; 8]>,
    pub place: Place,
    /// Whether it has been given its first place.
    pub is_placed: bool,
    pub issue: Option<(u32, OperationId)>,
    pub cells: SmallVec<[usize; 2]>,
}

/// A register, of which only the bank matters.
pub struct Cell {
    pub owner: usize,
    /// Which of the owner's clusters it is in.
    pub word: u8,
    pub files: FileSet,
    /// The cycles in which it is read.
    pub reads: SmallVec<[u32; 4]>,
    pub is_live: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    pub owners: SmallVec<[usize; 4]>,
    /// The cells that are read.
    pub reads: SmallVec<[usize; 8]>,
}

/// What a cycle has a count of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Slots(ClusterId),
    Reads(Bank),
    Writes(Bank),
    Unit(ClusterId, usize),
}

pub struct Occupancy<'l> {
    pub machine: &'l Machine,
    banks: &'l Banks<'l>,
    pub owners: Vec<Owner>,
    pub cells: Vec<Cell>,
    /// By cycle.
    pub rows: Vec<Row>,
    /// The most cycles that an operation books anything for.
    pub horizon: u32,
    /// By cycle, then counter: what is left, which is below zero where there is too little.
    spare: Vec<i16>,
    capacities: Vec<i16>,
    /// The sum of all the overloads.
    pub excess: u32,
    /// Every overloaded counter with its cycle, among some that no longer are.
    pub suspects: Vec<(u32, Counter)>,
    /// The live cells in each bank.
    live: Vec<i32>,
}

impl<'l> Occupancy<'l> {
    pub fn new(machine: &'l Machine, banks: &'l Banks<'l>) -> Self {
        let files = || machine.cluster_ids().flat_map(|_| &machine.files);
        let capacities = (machine.cluster_ids().map(|_| machine.slots))
            .chain(files().map(|file| file.read_ports))
            .chain(files().map(|file| file.write_ports))
            .chain(machine.cluster_ids().flat_map(|_| &machine.units).map(|unit| unit.count));
        Occupancy {
            machine,
            banks,
            owners: Vec::new(),
            cells: Vec::new(),
            rows: Vec::new(),
            horizon: machine.horizon(),
            spare: Vec::new(),
            capacities: capacities.map(|capacity| i16::try_from(capacity).unwrap_or(i16::MAX)).collect(),
            excess: 0,
            suspects: Vec::new(),
            live: vec![0; banks.count()],
        }
    }

    /// The new owner's cells, one for each of `files`.
    pub fn add_owner(&mut self, groups: &[Group], files: &[FileSet]) -> SmallVec<[usize; 2]> {
        let choices = files.iter().copied().find(|files| files.0.count_ones() > 1);
        let choices = choices.unwrap_or([FileId::DATA].into_iter().collect());
        let places: SmallVec<[Place; 8]> =
            choices.iter().flat_map(|file| groups.iter().map(move |&group| Place { group, file })).collect();
        let nowhere = Place { group: Group { first: ClusterId(0), words: 1 }, file: FileId::DATA };
        let (owner, place) = (self.owners.len(), places.first().copied().unwrap_or(nowhere));
        let cells: SmallVec<[usize; 2]> = (self.cells.len()..).take(files.len()).collect();
        for (word, &files) in (0..).zip(files) {
            let word = u8::min(word, place.group.words - 1);
            self.cells.push(Cell { owner, word, files, reads: SmallVec::new(), is_live: false });
        }
        self.owners.push(Owner { places, place, is_placed: false, issue: None, cells: cells.clone() });
        cells
    }

    /// Makes room for an operation to issue in `cycle`.
    pub fn reach(&mut self, cycle: u32) {
        while self.rows.len() < (cycle + self.horizon) as usize {
            self.rows.push(Row::default());
            self.spare.extend(&self.capacities);
        }
    }

    pub fn bank(&self, cell: usize) -> Bank {
        let cell = &self.cells[cell];
        let Place { group, file } = self.owners[cell.owner].place;
        let file = if cell.files.contains(file) { file } else { FileId(cell.files.0.trailing_zeros() as u8) };
        Bank { cluster: ClusterId(group.first.0 + cell.word), file }
    }

    pub fn live(&self, bank: Bank) -> i32 {
        self.live[self.banks.index(bank)]
    }

    pub fn set_live(&mut self, cell: usize, is_live: bool) {
        let bank = self.banks.index(self.bank(cell));
        self.live[bank] += i32::from(is_live) - i32::from(self.cells[cell].is_live);
        self.cells[cell].is_live = is_live;
    }

    pub fn set_place(&mut self, owner: usize, place: Place) {
        self.book(owner, -1);
        self.owners[owner].place = place;
        self.book(owner, 1);
    }

    pub fn issue(&mut self, owner: usize, cycle: u32, operation: OperationId) {
        self.owners[owner].issue = Some((cycle, operation));
        self.rows[cycle as usize].owners.push(owner);
        self.book_issue(owner, 1);
    }

    /// Takes back the last issue of its cycle.
    pub fn withdraw(&mut self, owner: usize) {
        self.book_issue(owner, -1);
        self.owners[owner].issue.take().inspect(|&(cycle, _)| _ = self.rows[cycle as usize].owners.pop());
    }

    /// Whether it takes a port, which it does not if the cycle already reads the cell.
    pub fn read(&mut self, cell: usize, cycle: u32) -> bool {
        let is_new = !self.rows[cycle as usize].reads.contains(&cell);
        if is_new {
            self.rows[cycle as usize].reads.push(cell);
            self.cells[cell].reads.push(cycle);
            self.add(cycle, Counter::Reads(self.bank(cell)), 1);
        }
        is_new
    }

    /// Takes back the last read of a cycle.
    pub fn unread(&mut self, cycle: u32) {
        if let Some(cell) = self.rows[cycle as usize].reads.pop() {
            self.cells[cell].reads.pop();
            self.add(cycle, Counter::Reads(self.bank(cell)), -1);
        }
    }

    pub fn forget_cleared_suspects(&mut self) {
        let mut suspects = std::mem::take(&mut self.suspects);
        suspects.retain(|&(cycle, counter)| self.spare[self.index(cycle, counter)] < 0);
        self.suspects = suspects;
    }

    fn book(&mut self, owner: usize, sign: i16) {
        self.book_issue(owner, sign);
        for position in 0..self.owners[owner].cells.len() {
            let cell = self.owners[owner].cells[position];
            let bank = self.bank(cell);
            self.live[self.banks.index(bank)] += i32::from(sign) * i32::from(self.cells[cell].is_live);
            for read in 0..self.cells[cell].reads.len() {
                self.add(self.cells[cell].reads[read], Counter::Reads(bank), sign);
            }
        }
    }

    fn book_issue(&mut self, owner: usize, sign: i16) {
        let Owner { issue: Some((cycle, id)), place, .. } = self.owners[owner] else { return };
        let (machine, operation) = (self.machine, &self.machine[id]);
        let unit = &self.machine[operation.unit];
        for cluster in place.group.clusters() {
            self.add(cycle, Counter::Slots(cluster), sign);
            for taken in machine.units_taken(id).filter(|_| can_crowd_its_unit(id, machine)) {
                let counter = Counter::Unit(cluster, taken.index());
                (cycle..cycle + unit.busy)
                    .for_each(|cycle| self.add(cycle, counter, sign * operation.takes as i16));
            }
        }
        for position in 0..self.owners[owner].cells.len() {
            let bank = self.bank(self.owners[owner].cells[position]);
            self.add(cycle + operation.latency - 1, Counter::Writes(bank), sign);
        }
    }

    fn add(&mut self, cycle: u32, counter: Counter, amount: i16) {
        let index = self.index(cycle, counter);
        let (before, after) = (self.spare[index], self.spare[index] - amount);
        self.spare[index] = after;
        if before < 0 || after < 0 {
            self.excess = self.excess.wrapping_add_signed((before.min(0) - after.min(0)).into());
            self.suspects.extend((before >= 0).then_some((cycle, counter)));
        }
    }

    fn index(&self, cycle: u32, counter: Counter) -> usize {
        let (clusters, banks) = (self.machine.clusters.len(), self.live.len());
        let offset = match counter {
            Counter::Slots(cluster) => cluster.index(),
            Counter::Reads(bank) => clusters + self.banks.index(bank),
            Counter::Writes(bank) => clusters + banks + self.banks.index(bank),
            Counter::Unit(cluster, unit) => {
                clusters + 2 * banks + cluster.index() * self.machine.units.len() + unit
            }
        };
        cycle as usize * self.capacities.len() + offset
    }
}
