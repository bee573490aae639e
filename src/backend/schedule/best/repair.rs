//! Clears an occupancy table's overloads by moving operations to other clusters and values to other files, with every
//! cycle left as it is. It is the min-conflicts search of Minton and others, with a short tabu list.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;
use smallvec::SmallVec;

use super::occupancy::{Counter, Occupancy, Place};
use crate::machine::{ClusterId, Group};

/// An owner that was moved stays put for this many steps.
const TABU: usize = 2;

/// An owner whose cells are read more often than this costs too much to move, and would upset too many cycles.
const MOST_READS: usize = 24;

/// Where owners were before they moved.
type Journal = SmallVec<[(usize, Place); 32]>;

impl Occupancy<'_> {
    /// Whether no overload is left after so many steps. If one is, nothing has moved.
    pub fn repair(&mut self, steps: u32, random: &mut ChaCha8Rng) -> bool {
        let (mut journal, mut moved) = (Journal::new(), SmallVec::<[usize; 32]>::new());
        for _ in 0..steps {
            self.forget_cleared_suspects();
            if self.suspects.is_empty() {
                break;
            }
            let (cycle, counter) = self.suspects[random.next_u32() as usize % self.suspects.len()];
            let mut culprits = self.culprits(cycle, counter);
            culprits.retain(|owner| !moved[moved.len().saturating_sub(TABU)..].contains(owner));
            let Some((owner, place)) = self.best_move(&culprits, &mut journal, random) else { break };
            self.shift(owner, place, &mut journal);
            moved.push(owner);
        }
        let is_repaired = self.excess == 0;
        if !is_repaired {
            self.undo(&mut journal, 0);
        }
        is_repaired
    }

    fn best_move(
        &mut self,
        owners: &[usize],
        journal: &mut Journal,
        random: &mut ChaCha8Rng,
    ) -> Option<(usize, Place)> {
        let (mut best, mut least) = (None, (u32::MAX, 0));
        let (mark, suspects) = (journal.len(), self.suspects.len());
        for &owner in owners {
            for choice in 0..self.owners[owner].places.len() {
                let place = self.owners[owner].places[choice];
                if place == self.owners[owner].place {
                    continue;
                }
                self.shift(owner, place, journal);
                let score = (self.excess, random.next_u32());
                self.undo(journal, mark);
                self.suspects.truncate(suspects);
                if score < least {
                    (best, least) = (Some((owner, place)), score);
                }
                if least.0 == 0 {
                    return best;
                }
            }
        }
        best
    }

    /// The owners that count towards an overload.
    fn culprits(&self, cycle: u32, counter: Counter) -> SmallVec<[usize; 8]> {
        let mut owners: SmallVec<[usize; 8]> = match counter {
            Counter::Reads(bank) => {
                let cells = self.rows[cycle as usize].reads.iter().filter(|&&cell| self.bank(cell) == bank);
                cells.map(|&cell| self.cells[cell].owner).collect()
            }
            _ => {
                let rows = &self.rows[(cycle + 1).saturating_sub(self.horizon) as usize..=cycle as usize];
                let issued = rows.iter().flat_map(|row| row.owners.iter().copied());
                issued.filter(|&owner| self.counts_towards(owner, cycle, counter)).collect()
            }
        };
        owners.retain(|owner| self.is_movable(*owner));
        owners
    }

    fn is_movable(&self, owner: usize) -> bool {
        self.owners[owner].cells.iter().all(|&cell| self.cells[cell].reads.len() <= MOST_READS)
    }

    fn counts_towards(&self, owner: usize, cycle: u32, counter: Counter) -> bool {
        let owner = &self.owners[owner];
        let Some((issue, operation)) = owner.issue else { return false };
        let (group, unit) = (owner.place.group, self.machine[operation].unit);
        match counter {
            Counter::Slots(cluster) => issue == cycle && group.contains(cluster),
            Counter::Unit(cluster, number) => {
                self.machine.units_taken(operation).any(|taken| taken.index() == number)
                    && cycle < issue + self.machine[unit].busy
                    && group.contains(cluster)
            }
            Counter::Writes(bank) => {
                issue + self.machine.latency(operation) == cycle + 1
                    && owner.cells.iter().any(|&cell| self.bank(cell) == bank)
            }
            Counter::Reads(_) => false,
        }
    }

    /// Moves an owner. What had the only slots of its new clusters takes the ones that it leaves.
    fn shift(&mut self, owner: usize, place: Place, journal: &mut Journal) {
        let (from, to) = (self.owners[owner].place.group, place.group);
        if let Some((cycle, _)) = self.owners[owner].issue.filter(|_| from != to && self.machine.slots == 1) {
            for position in 0..self.rows[cycle as usize].owners.len() {
                let other = self.rows[cycle as usize].owners[position];
                let Place { group, file } = self.owners[other].place;
                if to.contains(group.first) && group.words <= to.words {
                    let first = ClusterId(group.first.0 - to.first.0 + from.first.0);
                    let exchanged = Place { group: Group { first, ..group }, file };
                    if self.owners[other].places.contains(&exchanged) && self.is_movable(other) {
                        self.record(other, exchanged, journal);
                    }
                }
            }
        }
        self.record(owner, place, journal);
    }

    fn record(&mut self, owner: usize, place: Place, journal: &mut Journal) {
        journal.push((owner, self.owners[owner].place));
        self.set_place(owner, place);
    }

    fn undo(&mut self, journal: &mut Journal, mark: usize) {
        journal.drain(mark..).rev().for_each(|(owner, place)| self.set_place(owner, place));
    }
}
