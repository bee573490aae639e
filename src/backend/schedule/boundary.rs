//! The values that enter and leave a block: giving their variables homes, and delivering to them.

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use super::banks::{Bank, span};
use super::engine::{Engine, Urgency};
use super::issue::Arrival;
use super::operands::Need;
use super::registers::Saved;
use crate::asm::Register;
use crate::asm::assignment::Location;
use crate::backend::code::{Temp, Word};
use crate::backend::variables::Variable;
use crate::machine::Group;

/// The variables of the block at hand.
#[derive(Default)]
pub struct BlockVariables {
    /// The homes that it has chosen, and the same by register.
    homes: FxHashMap<Variable, Location>,
    occupants: FxHashMap<Register, Vec<Variable>>,
    /// The value that each holds when the block starts, if the block reads it.
    inputs: FxHashMap<Variable, Temp>,
    /// Those of them whose homes are in memory, by address. A call's result and argument may share a home.
    stored_inputs: FxHashMap<u32, Temp>,
    /// The value that each is given.
    outputs: FxHashMap<Variable, Temp>,
}

impl Engine<'_> {
    pub fn enter_block(&mut self) {
        for (temp, value) in (0..).map(Temp).zip(&self.dfg.values) {
            self.variables.inputs.extend(value.input.map(|variable| (variable, temp)));
            self.variables.outputs.extend(value.outputs.iter().map(|&variable| (variable, temp)));
        }
        for &(variable, _) in &self.task.boundary.outputs {
            if let Some(Location::Register(home)) = self.home(variable) {
                self.task
                    .homes
                    .span(variable, home)
                    .for_each(|register| self.registers.await_delivery(register));
            }
        }
        for &(variable, _) in &self.task.boundary.inputs {
            match (self.home(variable), self.variables.inputs.get(&variable)) {
                (Some(home), Some(&temp)) => self.arrive(temp, home),
                // It only passes through.
                (Some(Location::Register(home)), None) => {
                    self.task.homes.span(variable, home).for_each(|register| self.registers.settle(register))
                }
                _ => {}
            }
        }
    }

    pub fn home(&self, variable: Variable) -> Option<Location> {
        self.task.homes.of(variable).or_else(|| self.variables.homes.get(&variable).copied())
    }

    pub fn is_homeless(&self, temp: Temp) -> bool {
        self.dfg.value(temp).input.is_some_and(|variable| self.home(variable).is_none())
    }

    /// The registers of a bank that could be a variable's home, highest first.
    pub fn free_homes(&self, variable: Variable, bank: Bank) -> impl Iterator<Item = Register> {
        let registers = self.task.banks.home_numbers(bank).rev().map(move |number| bank.register(number));
        registers.filter(move |&register| self.can_house(variable, register))
    }

    fn can_house(&self, variable: Variable, register: Register) -> bool {
        let (homes, wanted) = (self.task.homes, self.task.homes.span(variable, register));
        let mut occupants = wanted.clone().filter_map(|part| self.variables.occupants.get(&part)).flatten();
        !wanted.clone().any(|part| self.registers[part].is_settled)
            && homes.fits(variable, register)
            && !occupants.any(|&other| homes.overlap(variable, other))
    }

    /// Gives an input its home just as it is first read, in a file that still has a port after `also`.
    pub fn house_input(&mut self, (temp, files): Need, group: Option<Group>, also: &[Register]) {
        let Some(variable) = self.dfg.value(temp).input.filter(|_| self.is_homeless(temp)) else { return };
        let maker = self
            .variables
            .outputs
            .get(&variable)
            .and_then(|&next| self.dfg.graph[self.dfg.value(next).maker?].opcode());
        let can_be_rewritten = |bank: Bank| {
            maker.map(|opcode| &self.machine[opcode.operation]).is_none_or(|operation| {
                operation.result.files.contains(bank.file)
                    && operation.groups.iter().any(|group| group.contains(bank.cluster))
            })
        };
        let mut banks: Vec<Bank> = self.task.banks.with_files(files).collect();
        banks.sort_by_key(|&bank| {
            (
                group.is_some_and(|group| !self.reaches(group, bank)),
                self.strategy.assignment.bank(temp) != Some(bank),
                !self.dfg.value(temp).files.contains(bank.file),
                !can_be_rewritten(bank),
                self.bookings.ports_left(bank, also) == 0,
                !self.has_room(bank),
                bank.file,
                self.registers.pressure(bank),
            )
        });
        let home = banks.into_iter().find_map(|bank| {
            self.free_homes(variable, bank).find(|&home| {
                !self.task.homes.span(variable, home).any(|part| self.registers[part].is_touched)
            })
        });
        let home = self.bind(variable, home);
        self.arrive(temp, home);
    }

    /// Makes the register that a result was written to the home of a variable that it goes to, if it can be.
    pub fn adopt(&mut self, temp: Temp, register: Register) {
        for &variable in &self.dfg.value(temp).outputs {
            let is_unread = self.variables.inputs.contains_key(&variable);
            let may_be_home = self.task.banks.home_numbers(Bank::of(register)).contains(&register.number);
            if self.home(variable).is_none()
                && !is_unread
                && may_be_home
                && self.can_house(variable, register)
            {
                self.bind(variable, Some(register));
            }
        }
    }

    /// With no register, the home is in memory.
    fn bind(&mut self, variable: Variable, register: Option<Register>) -> Location {
        let home = register.map_or_else(
            || Location::Memory(self.new_memory(self.task.homes.is_pair(variable))),
            Location::Register,
        );
        self.schedule.spills += u32::from(register.is_none());
        if let Some(register) = register
            .filter(|_| self.task.boundary.outputs.binary_search_by_key(&variable, |output| output.0).is_ok())
        {
            self.task
                .homes
                .span(variable, register)
                .for_each(|register| self.registers.await_delivery(register));
        }
        for part in register.into_iter().flat_map(|register| self.task.homes.span(variable, register)) {
            self.variables.occupants.entry(part).or_default().push(variable);
        }
        self.variables.homes.insert(variable, home);
        self.schedule.bindings.push((variable, home));
        home
    }

    fn arrive(&mut self, temp: Temp, home: Location) {
        match home {
            Location::Memory(address) => {
                self.variables.stored_inputs.insert(address, temp);
                self.registers.save(temp, Some(Saved { address, ready: 0, is_spill: false }))
            }
            Location::Register(register) => {
                self.registers.write(register, Some(temp), 0);
                if self.dfg.value(temp).stays {
                    span(register, self.dfg.value(temp).is_pair).for_each(|part| self.registers.settle(part));
                }
            }
        }
    }

    pub fn deliver(&mut self, node: NodeIndex, variable: Variable, urgency: Urgency) -> bool {
        let (word, files) = (self.dfg.graph[node].sources[0], self.machine.all_files());
        let old = self.variables.inputs.get(&variable).copied();
        // Choosing a home here would be blind, so leave that to a reader as long as there may be one.
        let undecided = word
            .temp()
            .into_iter()
            .chain(old)
            .any(|temp| self.is_homeless(temp) && self.strategy.assignment.bank(temp).is_none());
        if urgency < Urgency::Focus && undecided {
            return false;
        }
        word.temp().into_iter().chain(old).for_each(|temp| self.house_input((temp, files), None, &[]));
        let is_done = match self.home(variable).unwrap_or_else(|| self.house_output(node, variable, word)) {
            Location::Register(home) => self.deliver_to_register(word, home, urgency),
            Location::Memory(address) => {
                self.vacate_memory(address, urgency) && self.store(word, address, urgency)
            }
        };
        word.temp().filter(|_| is_done).inspect(|&temp| self.registers.consume(temp));
        is_done
    }

    fn house_output(&mut self, node: NodeIndex, variable: Variable, word: Word) -> Location {
        if let Word::Temp(temp) = word {
            self.registers[temp].registers.clone().into_iter().for_each(|copy| self.adopt(temp, copy));
        }
        self.home(variable).unwrap_or_else(|| {
            let mut banks: Vec<Bank> = self.task.banks.with_files(self.machine.all_files()).collect();
            banks.sort_by_key(|&bank| {
                (
                    !self.has_room(bank),
                    self.strategy.assignment.group(node).is_some_and(|group| !group.contains(bank.cluster)),
                    bank.file,
                    self.route(word, bank).is_none(),
                    self.registers.pressure(bank),
                )
            });
            let homes = || banks.iter().flat_map(|&bank| self.free_homes(variable, bank));
            let home = homes()
                .find(|&home| {
                    span(home, self.is_pair(word)).all(|part| self.registers[part].holder.is_none())
                })
                .or_else(|| homes().next());
            self.bind(variable, home)
        })
    }

    fn deliver_to_register(&mut self, word: Word, home: Register, urgency: Urgency) -> bool {
        let (holder, bank, is_pair) = (self.registers[home].holder, Bank::of(home), self.is_pair(word));
        let parts: Vec<Register> = span(home, is_pair).collect();
        if holder.is_none() || holder != word.temp() {
            for &part in &parts {
                if self.registers[part].holder.is_some()
                    && (urgency < Urgency::Focus
                        || !self.is_expendable(part, &parts) && !self.move_aside(part, &parts))
                {
                    return false;
                }
            }
            if let Some(temp) = word.temp().filter(|&temp| self.stopovers(temp, &[bank]).is_some()) {
                self.fetch(temp, &[bank], &[], urgency);
                return false;
            }
            let arrival = |latency| Arrival { latency, is_pair, dying: &[], kept: &[], urgency };
            let Some(route) =
                self.route(word, bank).filter(|route| self.is_writable(home, arrival(route.latency)))
            else {
                return false;
            };
            self.travel(route, word, home);
        }
        parts.into_iter().for_each(|part| self.registers.settle(part));
        true
    }

    /// Copies what a home still holds to any free register, which is no spill.
    fn move_aside(&mut self, home: Register, kept: &[Register]) -> bool {
        let banks: Vec<Bank> = self.task.banks.with_files(self.machine.all_files()).collect();
        let is_moved =
            self.registers[home].holder.is_some_and(|holder| self.fetch(holder, &banks, kept, Urgency::Near));
        // A bank with room may still be out of its reach.
        let is_worth_waiting = !self.stall.is_stuck && banks.iter().any(|&bank| self.has_room(bank));
        is_moved || !is_worth_waiting && self.spill(home, &[])
    }

    /// Whether a home in memory can be overwritten, which it cannot while it has the only copy of a value.
    fn vacate_memory(&mut self, address: u32, urgency: Urgency) -> bool {
        let old = self.variables.stored_inputs.get(&address).copied();
        let Some(old) =
            old.filter(|&old| self.registers[old].memory.is_some_and(|saved| saved.address == address))
        else {
            return true;
        };
        let banks: Vec<Bank> = self.task.banks.with_files(self.machine.all_files()).collect();
        let is_rescued = urgency == Urgency::Focus
            && (!self.registers[old].registers.is_empty() || self.fetch(old, &banks, &[], urgency));
        if is_rescued {
            self.registers.save(old, None);
        }
        is_rescued
    }
}
