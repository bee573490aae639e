//! Finds the registers that a node reads, within the ports that the bundle has left.

use smallvec::SmallVec;

use super::banks::Bank;
use super::engine::{Engine, Urgency};
use crate::asm::Register;
use crate::backend::code::{Temp, Word};
use crate::machine::{FileSet, Group};

/// The cost of one send, in parts that its readers can share.
const SEND: u32 = 12;

/// A value to be read, and the files that it may be read from.
pub type Need = (Temp, FileSet);

/// A register for each need.
pub type Reads = SmallVec<[Register; 4]>;

pub fn needs(sources: &[Word], files: &[FileSet]) -> SmallVec<[Need; 4]> {
    sources.iter().zip(files).filter_map(|(word, &files)| Some((word.temp()?, files))).collect()
}

/// The needs with the fewest files first, since the others can make way for them.
fn fussiest_first(needs: &[Need]) -> SmallVec<[usize; 4]> {
    let mut order: SmallVec<[usize; 4]> = (0..needs.len()).collect();
    order.sort_by_key(|&at| needs[at].1.0.count_ones());
    order
}

impl Engine<'_> {
    pub fn reaches(&self, group: Group, bank: Bank) -> bool {
        !self.machine[bank.file].is_local || group.contains(bank.cluster)
    }

    fn copies(&self, (temp, files): Need, group: Group) -> impl Iterator<Item = Register> {
        let copies = self.registers[temp].registers.iter().copied();
        copies.filter(move |&copy| files.contains(copy.file) && self.reaches(group, Bank::of(copy)))
    }

    /// How many of the values would first have to be brought within reach of `group`.
    pub fn distance(&self, needs: &[Need], group: Group) -> usize {
        needs.iter().filter(|&&need| self.is_elsewhere(need, group)).count()
    }

    /// Like the distance. Where work overflows, the readers that a value still has share the cost of sending it.
    pub fn detour(&self, needs: &[Need], group: Group) -> u32 {
        let readers =
            |temp: Temp| if self.strategy.overflows { self.registers[temp].pending.max(1) } else { 1 };
        let sent = needs.iter().filter(|&&need| self.is_elsewhere(need, group));
        sent.map(|&(temp, _)| SEND.div_ceil(readers(temp))).sum()
    }

    fn is_elsewhere(&self, need: Need, group: Group) -> bool {
        !self.registers[need.0].registers.is_empty() && self.copies(need, group).next().is_none()
    }

    /// The registers to read in this very bundle. Inputs that have no home yet get one on the way.
    pub fn reads(&mut self, needs: &[Need], group: Group) -> Option<Reads> {
        let (order, mut chosen) = (fussiest_first(needs), Reads::new());
        let (homeless, housed): (SmallVec<[usize; 4]>, SmallVec<[usize; 4]>) =
            order.into_iter().partition(|&at| self.is_homeless(needs[at].0));
        let mut reads = SmallVec::<[Option<Register>; 4]>::from_elem(None, needs.len());
        for at in housed.into_iter().chain(homeless) {
            self.house_input(needs[at], Some(group), &chosen);
            let usable = self.copies(needs[at], group).filter(|&copy| {
                self.registers[copy].ready <= self.bookings.cycle && self.bookings.can_read(copy, &chosen)
            });
            let register =
                usable.min_by_key(|copy| !chosen.contains(copy) && !self.bookings.is_read(*copy))?;
            chosen.push(register);
            reads[at] = Some(register);
        }
        reads.into_iter().collect()
    }

    /// How many operands a bank can give at once, if it keeps `spare` registers for other values.
    fn capacity(&self, bank: Bank, spare: u32) -> usize {
        self.machine[bank.file].read_ports.min(self.machine[bank.file].registers - spare) as usize
    }

    /// One in each bank, if the operands can do without it: the last of them may have to pass through.
    fn spare_registers(&self, needs: &[Need], group: Group) -> u32 {
        let capacity = |files| -> usize {
            let banks = self.task.banks.with_files(files).filter(|&bank| self.reaches(group, bank));
            banks.map(|bank| self.capacity(bank, 1)).sum()
        };
        let could_fill_one = self.machine.files.iter().any(|file| (file.registers as usize) < needs.len());
        u32::from(could_fill_one && needs.iter().all(|&(_, files)| capacity(files) >= needs.len()))
    }

    /// Step 8: if the values could not all be read even by an empty bundle, starts to copy one of them to
    /// a file that has a port to spare. Whether they need no such help.
    pub fn gather_operands(&mut self, needs: &[Need], group: Group, urgency: Urgency) -> bool {
        let (mut chosen, spare) = (Reads::new(), self.spare_registers(needs, group));
        for at in fussiest_first(needs) {
            if self.is_homeless(needs[at].0) {
                continue;
            }
            let has_port = |bank: Bank| {
                chosen.iter().filter(|&&other| Bank::of(other) == bank).count() < self.capacity(bank, spare)
            };
            let usable = self
                .copies(needs[at], group)
                .filter(|copy| chosen.contains(copy) || has_port(Bank::of(*copy)));
            match usable.min_by_key(|copy| !chosen.contains(copy)) {
                Some(copy) if chosen.contains(&copy) => {}
                Some(copy) => chosen.push(copy),
                None => {
                    let banks = self
                        .task
                        .banks
                        .with_files(needs[at].1)
                        .filter(|&bank| self.reaches(group, bank) && has_port(bank));
                    let banks: SmallVec<[Bank; 8]> = banks.collect();
                    // If it drove out a later operand that is in place, the two could take turns for ever.
                    for copy in needs.iter().filter_map(|&need| self.copies(need, group).next()) {
                        let kept = chosen.iter().filter(|&&other| Bank::of(other) == Bank::of(copy)).count();
                        let is_spare = kept + 1
                            < self.machine[copy.file].read_ports.min(self.machine[copy.file].registers)
                                as usize;
                        chosen.extend((is_spare && !chosen.contains(&copy)).then_some(copy));
                    }
                    self.fetch(needs[at].0, &banks, &chosen, urgency);
                    return false;
                }
            }
        }
        true
    }
}
