//! Moves, reloads and spills. Each takes a slot and ports like any other operation.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::banks::{Bank, span};
use super::engine::{Engine, Urgency};
use super::issue::Arrival;
use super::operands::needs;
use super::registers::Saved;
use crate::asm::{Address, Instruction, Register, Source};
use crate::backend::code::{Rematerialisation, Temp, Word};
use crate::machine::{ClusterId, FileId, Group, Meaning, OperationId};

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
        guard: None,
    }
}

impl Engine<'_> {
    /// How a word could set out for `bank` in this bundle. Cheapest first: made again, moved, loaded.
    pub fn route(&self, word: Word, bank: Bank) -> Option<Route> {
        let (catalog, there) = (self.task.catalog, Group { first: bank.cluster, words: 1 });
        let is_pair = self.is_pair(word);
        let try_route = |operation: OperationId, cluster: ClusterId, source, address| {
            let (latency, group) = (self.machine.latency(operation), Group { first: cluster, words: 1 });
            let fits = self.machine[operation].groups.contains(&group)
                && self.machine[operation].result.files.contains(bank.file)
                && self.bookings.can_issue_several(
                    operation,
                    group,
                    1 + u32::from(is_pair && self.machine[operation].meaning == Meaning::Move),
                )
                && self.bookings.can_write(bank, latency)
                && (cluster == bank.cluster || self.bookings.can_receive(bank.cluster, latency));
            fits.then(|| Route { instruction: carrying(operation, cluster, source, address), latency })
        };
        let moved = |source: Source| {
            let operation =
                if let Source::Immediate(value) = source { catalog.move_of(value)? } else { catalog.copy() };
            try_route(operation, bank.cluster, Some(source), None)
        };
        let temp = match word {
            Word::Immediate(value) => return moved(Source::Immediate(value)),
            Word::Temp(temp)
                if let Some(Rematerialisation::Immediate(value)) = self.dfg.value(temp).constant =>
            {
                return moved(Source::Immediate(value));
            }
            Word::Temp(temp) | Word::Imaginary(temp) => temp,
        };
        let whole = |copy: Register| Source::Registers(span(copy, is_pair).collect());
        let mut copies = self.registers[temp].registers.iter().copied().filter(|&copy| {
            self.registers[copy].ready <= self.bookings.cycle && self.bookings.can_read(copy, &[])
        });
        let copied = copies.find_map(|copy| {
            if self.reaches(there, Bank::of(copy)) {
                return moved(whole(copy));
            }
            let send = catalog
                .find(if is_pair { Meaning::SendPair } else { Meaning::Send })
                .filter(|&send| self.machine[send].sources[0].files.contains(copy.file))?;
            try_route(send, copy.cluster, Some(whole(copy)), None)
        });
        copied.or_else(|| try_route(catalog.load(is_pair), bank.cluster, None, Some(self.address_of(temp)?)))
    }

    fn address_of(&self, temp: Temp) -> Option<u32> {
        match (self.dfg.value(temp).constant, self.registers[temp].memory) {
            (Some(Rematerialisation::Load(address)), _) => Some(address),
            (_, saved) => saved.filter(|saved| saved.ready <= self.bookings.cycle).map(|saved| saved.address),
        }
    }

    pub fn is_pair(&self, word: Word) -> bool {
        word.temp().is_some_and(|temp| self.dfg.value(temp).is_pair)
    }

    pub fn travel(&mut self, route: Route, word: Word, register: Register) {
        let mut instruction =
            Instruction { results: span(register, self.is_pair(word)).collect(), ..route.instruction };
        if let (Meaning::Move, Some(Source::Registers(both))) =
            (self.machine[instruction.operation].meaning, instruction.sources.first_mut())
            && both.len() == 2
        {
            let (sources, results) =
                (smallvec![both.remove(1).into()], smallvec![instruction.results.remove(1)]);
            self.add(Instruction { sources, results, ..instruction.clone() }, None);
        }
        self.emit(instruction, word.temp().as_slice(), None);
    }

    /// Where a value must stop on its way to any of `banks`, if no one instruction can take it there.
    pub fn stopovers(&self, temp: Temp, banks: &[Bank]) -> Option<SmallVec<[Bank; 8]>> {
        let (load, all) = (
            &self.machine[self.task.catalog.load(false)],
            self.task.banks.with_files(self.machine.all_files()),
        );
        let can_load = |bank: &Bank| {
            load.result.files.contains(bank.file)
                && load.groups.iter().any(|group| group.contains(bank.cluster))
        };
        let is_in_memory = self.registers[temp].memory.is_some() || self.dfg.value(temp).constant.is_some();
        let copies = &self.registers[temp].registers;
        if matches!(self.dfg.value(temp).constant, Some(Rematerialisation::Immediate(_)))
            || is_in_memory && banks.iter().any(can_load)
        {
            return None;
        }
        if copies.is_empty() {
            return Some(all.filter(can_load).collect());
        }
        let is_near = |bank: &Bank| {
            copies.iter().any(|&copy| self.reaches(Group { first: bank.cluster, words: 1 }, Bank::of(copy)))
        };
        if banks.iter().any(is_near) {
            return None;
        }
        // A machine whose data file is shared need not be able to send.
        if !self.machine[FileId::DATA].is_local {
            return Some(all.filter(|bank| !self.machine[bank.file].is_local && is_near(bank)).collect());
        }
        // Between clusters that cannot read each other, only some files can send and receive.
        let send = &self.machine[self.task.catalog.find(Meaning::Send)?];
        let can_send = |copy: &Register| send.sources[0].files.contains(copy.file);
        if copies.iter().any(can_send) && banks.iter().any(|bank| send.result.files.contains(bank.file)) {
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
        let (mut crowded, is_pair) = (SmallVec::<[Bank; 8]>::new(), self.dfg.value(temp).is_pair);
        for bank in banks {
            let Some(route) = self.route(Word::Temp(temp), bank) else { continue };
            let arrival = Arrival { latency: route.latency, is_pair, dying: &[], kept, urgency };
            if let Some(register) = self.choose_register(temp, [bank].into_iter(), arrival) {
                self.travel(route, Word::Temp(temp), register);
                return true;
            }
            crowded.push(bank);
        }
        urgency == Urgency::Focus
            && self.make_room(&crowded, is_pair, kept, false)
            && self.fetch(temp, &crowded, kept, urgency)
    }

    /// Whether a register's value could be had again if it were overwritten.
    pub fn is_expendable(&self, register: Register, kept: &[Register]) -> bool {
        self.registers[register].holder.is_none_or(|holder| {
            let value = &self.registers[holder];
            self.dfg.value(holder).constant.is_some()
                || value.memory.is_some()
                || value
                    .registers
                    .iter()
                    .any(|copy| *copy != self.registers.copy_in(register) && !kept.contains(copy))
        })
    }

    pub fn expendable(&self, bank: Bank, arrival: Arrival) -> Option<Register> {
        let registers = self.task.banks.registers(bank).filter(|&register| {
            self.is_writable(register, arrival)
                && span(register, arrival.is_pair).all(|part| {
                    self.registers[part].ready <= self.bookings.cycle
                        && self.is_expendable(
                            part,
                            &[
                                arrival.kept,
                                &[register, register.pair()[1]][..1 + usize::from(arrival.is_pair)],
                            ]
                            .concat(),
                        )
                })
        });
        registers.max_by_key(|&register| (self.spill_rank(register), Reverse(register)))
    }

    /// Saves the value that the policy gives up first, so that its register can be overwritten. The `reads`
    /// are the last to go, and go only if they are `read_first`. Whether a register is expendable that was not.
    pub fn make_room(&mut self, banks: &[Bank], is_pair: bool, reads: &[Register], read_first: bool) -> bool {
        self.stall.is_pressed |= !banks.is_empty();
        let registers = banks.iter().flat_map(|&bank| self.task.banks.registers(bank));
        let is_read = |register: Register| {
            span(register, is_pair).any(|part| reads.contains(&self.registers.copy_in(part)))
        };
        let movable = registers.filter(|&register| {
            (register.number % 2 == 1 || !is_pair)
                && !span(register, is_pair).any(|part| self.registers[part].is_settled)
                && (read_first || !is_read(register))
        });
        let in_the_way = |register: Register| {
            let parts: SmallVec<[Register; 2]> = span(register, is_pair).collect();
            parts
                .iter()
                .copied()
                .filter(|&part| !self.is_expendable(part, &parts))
                .collect::<SmallVec<[Register; 2]>>()
        };
        let victim = movable.max_by_key(|&register| {
            let is_there =
                span(register, is_pair).all(|part| self.registers[part].ready <= self.bookings.cycle);
            (
                Reverse(in_the_way(register).len()),
                !is_read(register),
                is_there,
                self.spill_rank(register),
                Reverse(register),
            )
        });
        // The caller has found no register, so one that seems expendable leans on a copy that it cannot count on.
        let leaning = |victim: Register| {
            let is_unsaved = |holder: Temp| {
                self.dfg.value(holder).constant.is_none() && self.registers[holder].memory.is_none()
            };
            span(victim, is_pair).find(|&part| {
                self.registers[part].ready <= self.bookings.cycle
                    && self.registers[part].holder.is_some_and(is_unsaved)
            })
        };
        let victim = victim.and_then(|victim| in_the_way(victim).pop().or_else(|| leaning(victim)));
        victim.is_some_and(|victim| self.spill(victim, banks))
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
        let is_moved = !roomy.is_empty() && self.fetch(temp, &roomy, &[], Urgency::Far);
        self.schedule.spills += u32::from(is_moved);
        is_moved || self.spill_to_memory(temp)
    }

    pub fn spill_to_memory(&mut self, temp: Temp) -> bool {
        let is_pair = self.dfg.value(temp).is_pair;
        let address =
            self.registers.free_slots[usize::from(is_pair)].pop().unwrap_or_else(|| self.new_memory(is_pair));
        // The way to a store unit may itself be full, of values that are nearer to it. They go first.
        self.stall.begun_spill = Some(temp);
        let is_stored = self.store(Word::Temp(temp), address, Urgency::Focus);
        if is_stored {
            self.registers
                .save(temp, Some(Saved { address, ready: self.bookings.cycle + 1, is_spill: true }));
            self.schedule.spills += 1;
            self.stall.begun_spill = None;
        } else {
            self.registers.free_slots[usize::from(is_pair)].push(address);
        }
        is_stored
    }

    pub fn new_memory(&mut self, is_pair: bool) -> u32 {
        let address = self.task.free_memory.wrapping_add(self.schedule.memory);
        self.schedule.memory += self.task.catalog.bytes(is_pair);
        address
    }

    pub fn store(&mut self, word: Word, address: u32, urgency: Urgency) -> bool {
        let operation = self.task.catalog.store(self.is_pair(word));
        let (needs, groups) =
            (needs(&[word], &[self.machine[operation].sources[0].files]), &self.machine[operation].groups);
        for &group in groups {
            if self.bookings.can_issue(operation, group)
                && let Some(reads) = self.reads(&needs, group)
            {
                let source = if let Word::Immediate(value) = word {
                    Source::Immediate(value)
                } else {
                    Source::Registers(span(reads[0], self.is_pair(word)).collect())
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
