//! Moves, reloads and spills. Each takes a slot and ports like any other operation.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::banks::Bank;
use super::engine::{Engine, Urgency};
use super::issue::Arrival;
use super::operands::needs;
use super::registers::Saved;
use crate::asm::{Address, Instruction, Register, Source};
use crate::backend::code::{Recipe, Temp, Word};
use crate::machine::{ClusterId, Group, Meaning, OperationId};

/// An instruction that would bring a word to some bank, with its register still to be chosen.
pub struct Route {
    instruction: Instruction,
    pub latency: u32,
}

fn carrying(
    operation: OperationId,
    cluster: ClusterId,
    source: Option<Source>,
    address: Option<u32>,
) -> Instruction {
    Instruction {
        operation,
        cluster,
        results: SmallVec::new(),
        sources: source.into_iter().collect(),
        literal: None,
        pages: SmallVec::new(),
        address: address.map(Address::Absolute),
    }
}

impl Engine<'_> {
    /// How a word could set out for `bank` in this bundle. Cheapest first: made again, moved, loaded.
    pub fn route(&self, word: Word, bank: Bank) -> Option<Route> {
        let (catalog, there) = (self.task.catalog, Group { first: bank.cluster, words: 1 });
        let try_route = |operation: OperationId, cluster: ClusterId, source, address| {
            let (latency, group) = (self.machine.latency(operation), Group { first: cluster, words: 1 });
            let fits = self.machine[operation].groups.contains(&group)
                && self.machine[operation].result.files.contains(bank.file)
                && self.bookings.can_issue(operation, group)
                && self.bookings.can_write(bank, latency)
                && (cluster == bank.cluster || self.bookings.can_receive(bank.cluster, latency));
            fits.then(|| Route { instruction: carrying(operation, cluster, source, address), latency })
        };
        let moved =
            |source: Source| try_route(catalog.required(Meaning::Move), bank.cluster, Some(source), None);
        let temp = match word {
            Word::Immediate(value) => return moved(Source::Immediate(value)),
            Word::Temp(temp) if let Some(Recipe::Immediate(value)) = self.dfg.value(temp).recipe => {
                return moved(Source::Immediate(value));
            }
            Word::Temp(temp) => temp,
        };
        let mut copies = self.registers[temp].registers.iter().copied().filter(|&copy| {
            self.registers[copy].ready <= self.bookings.cycle && self.bookings.can_read(copy, &[])
        });
        let copied = copies.find_map(|copy| {
            if self.reaches(there, Bank::of(copy)) {
                return moved(copy.into());
            }
            let send = catalog
                .find(Meaning::Send)
                .filter(|&send| self.machine[send].sources[0].files.contains(copy.file))?;
            try_route(send, copy.cluster, Some(copy.into()), None)
        });
        copied.or_else(|| try_route(catalog.load_word(), bank.cluster, None, Some(self.address_of(temp)?)))
    }

    fn address_of(&self, temp: Temp) -> Option<u32> {
        match (self.dfg.value(temp).recipe, self.registers[temp].memory) {
            (Some(Recipe::Load(address)), _) => Some(address),
            (_, saved) => saved.filter(|saved| saved.ready <= self.bookings.cycle).map(|saved| saved.address),
        }
    }

    pub fn travel(&mut self, route: Route, word: Word, register: Register) {
        self.emit(
            Instruction { results: smallvec![register], ..route.instruction },
            word.temp().as_slice(),
            None,
        );
    }

    /// Where a value must stop on its way to any of `banks`, if no one instruction can take it there.
    pub fn stopovers(&self, temp: Temp, banks: &[Bank]) -> Option<SmallVec<[Bank; 8]>> {
        let (load, all) = (
            &self.machine[self.task.catalog.load_word()],
            self.task.banks.with_files(self.machine.all_files()),
        );
        let can_load = |bank: &Bank| {
            load.result.files.contains(bank.file)
                && load.groups.iter().any(|group| group.contains(bank.cluster))
        };
        let is_in_memory = self.registers[temp].memory.is_some() || self.dfg.value(temp).recipe.is_some();
        let copies = &self.registers[temp].registers;
        if matches!(self.dfg.value(temp).recipe, Some(Recipe::Immediate(_)))
            || is_in_memory && banks.iter().any(can_load)
        {
            return None;
        }
        if copies.is_empty() {
            return Some(all.filter(can_load).collect());
        }
        // Between clusters that cannot read each other, only some files can send and receive.
        let send = &self.machine[self.task.catalog.find(Meaning::Send)?];
        let can_send = |copy: &Register| send.sources[0].files.contains(copy.file);
        let is_near = |bank: &Bank| {
            copies.iter().any(|&copy| self.reaches(Group { first: bank.cluster, words: 1 }, Bank::of(copy)))
        };
        if banks
            .iter()
            .any(|bank| is_near(bank) || send.result.files.contains(bank.file) && copies.iter().any(can_send))
        {
            return None;
        }
        let is_next = |bank: &Bank| match copies.iter().any(can_send) {
            true => {
                send.result.files.contains(bank.file) && banks.iter().any(|last| last.cluster == bank.cluster)
            }
            false => send.sources[0].files.contains(bank.file) && is_near(bank),
        };
        Some(all.filter(is_next).collect())
    }

    /// Starts a copy of `temp` towards one of `banks`, leaving the `kept` registers alone. Whether it set out.
    pub fn fetch(&mut self, temp: Temp, banks: &[Bank], kept: &[Register], urgency: Urgency) -> bool {
        let mut banks = self.stopovers(temp, banks).unwrap_or_else(|| banks.into());
        banks.sort_by_key(|&bank| (!self.has_room(bank), bank.file, self.registers.pressure(bank)));
        let mut crowded = SmallVec::<[Bank; 8]>::new();
        for bank in banks {
            let Some(route) = self.route(Word::Temp(temp), bank) else { continue };
            let arrival = Arrival { latency: route.latency, dying: &[], kept, urgency };
            if let Some(register) = self.choose_register(temp, [bank].into_iter(), arrival) {
                self.travel(route, Word::Temp(temp), register);
                return true;
            }
            crowded.push(bank);
        }
        urgency == Urgency::Focus
            && self.make_room(&crowded, kept, false)
            && self.fetch(temp, &crowded, kept, urgency)
    }

    /// Whether a register's value could be had again if it were overwritten.
    pub fn is_expendable(&self, register: Register, kept: &[Register]) -> bool {
        self.registers[register].holder.is_none_or(|holder| {
            let value = &self.registers[holder];
            self.dfg.value(holder).recipe.is_some()
                || value.memory.is_some()
                || value.registers.iter().any(|copy| *copy != register && !kept.contains(copy))
        })
    }

    pub fn expendable(&self, bank: Bank, arrival: Arrival) -> Option<Register> {
        let registers = self.task.banks.registers(bank).filter(|&register| {
            self.is_writable(register, arrival)
                && self.registers[register].ready <= self.bookings.cycle
                && self.is_expendable(register, arrival.kept)
        });
        registers.max_by_key(|&register| (self.spill_rank(register), Reverse(register)))
    }

    /// Saves the value that the policy gives up first, so that its register can be overwritten. The `reads`
    /// are the last to go, and go only if they are `read_first`. Whether a register is expendable that was not.
    pub fn make_room(&mut self, banks: &[Bank], reads: &[Register], read_first: bool) -> bool {
        self.is_pressed |= !banks.is_empty();
        let registers = banks.iter().flat_map(|&bank| self.task.banks.registers(bank));
        let movable = registers.filter(|register| {
            !self.registers[*register].is_settled && (read_first || !reads.contains(register))
        });
        let victim = movable.max_by_key(|&register| {
            let is_there = self.registers[register].ready <= self.bookings.cycle;
            (
                self.is_expendable(register, &[]),
                !reads.contains(&register),
                is_there,
                self.spill_rank(register),
                Reverse(register),
            )
        });
        victim.is_some_and(|victim| !self.is_expendable(victim, &[]) && self.spill(victim, banks))
    }

    /// Copies a register's value to a file with room that is not among `crowded`, or else to memory.
    pub fn spill(&mut self, register: Register, crowded: &[Bank]) -> bool {
        let Some(temp) = self.registers[register].holder else { return false };
        let roomy = self
            .task
            .banks
            .with_files(self.machine.all_files())
            .filter(|bank| self.has_room(*bank) && !crowded.contains(bank));
        let roomy: SmallVec<[Bank; 8]> = roomy.collect();
        let is_saved = !roomy.is_empty() && self.fetch(temp, &roomy, &[], Urgency::Far) || {
            let address = self.registers.free_slots.pop().unwrap_or_else(|| self.new_memory());
            let is_stored = self.store(Word::Temp(temp), address, Urgency::Near);
            match is_stored {
                true => self
                    .registers
                    .save(temp, Some(Saved { address, ready: self.bookings.cycle + 1, is_spill: true })),
                false => self.registers.free_slots.push(address),
            }
            is_stored
        };
        self.schedule.spills += u32::from(is_saved);
        is_saved
    }

    pub fn new_memory(&mut self) -> u32 {
        self.schedule.memory += self.machine.word_bytes();
        self.task.free_memory.wrapping_add(self.schedule.memory - self.machine.word_bytes())
    }

    pub fn store(&mut self, word: Word, address: u32, urgency: Urgency) -> bool {
        let operation = self.task.catalog.store_word();
        let (needs, groups) =
            (needs(&[word], &[self.machine[operation].sources[0].files]), &self.machine[operation].groups);
        for &group in groups {
            if self.bookings.can_issue(operation, group)
                && let Some(reads) = self.reads(&needs, group)
            {
                let source = if let Word::Immediate(value) = word {
                    Source::Immediate(value)
                } else {
                    reads[0].into()
                };
                self.emit(carrying(operation, group.first, Some(source), Some(address)), &[], None);
                return true;
            }
        }
        let nearest = groups.iter().copied().min_by_key(|&group| self.distance(&needs, group));
        nearest.inspect(|&group| _ = self.gather_operands(&needs, group, urgency));
        false
    }
}
