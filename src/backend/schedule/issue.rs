//! Puts one node into the bundle at hand, if it fits: steps 3, 5 and 7 of the unified algorithm.

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::banks::{Bank, span};
use super::engine::{Engine, Urgency};
use super::operands::{Need, Reads, needs};
use crate::asm::assignment::{Computation, Location, Name, Names};
use crate::asm::{Address, Condition, Control, Guard, Instruction, Register, Registers, Source};
use crate::backend::catalog::Opcode;
use crate::backend::code::{Action, Addressing, Node, Rematerialisation, Temp, Word, words_in};
use crate::machine::{ClusterId, FileSet, Group, Meaning, Operation};

/// What a register for a new value must allow.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub latency: u32,
    pub is_pair: bool,
    /// The values whose last uses are being issued.
    pub dying: &'a [Temp],
    /// Registers that must keep what they hold.
    pub kept: &'a [Register],
    pub urgency: Urgency,
}

impl Engine<'_> {
    pub fn issue_operation(&mut self, index: NodeIndex, opcode: Opcode, urgency: Urgency) -> bool {
        let (node, machine) = (&self.dfg.graph[index], self.machine);
        if self.bookings.is_full() {
            return false;
        }
        let anywhere = &machine[opcode.operation].groups;
        let must_wait = self.ready.earliest(index) > self.bookings.cycle
            || matches!(node.action, Action::Access(_, access) if self.bookings.has_rival(access))
            || !anywhere.iter().any(|&group| self.bookings.can_issue(opcode.operation, group));
        let is_held = |temp: Temp| !self.registers[temp].registers.is_empty() || self.is_homeless(temp);
        if must_wait && self.has_one_bank && node.temps().all(is_held) {
            return false;
        }
        let needs = needs(&node.sources, &node.source_files(machine));
        // Where every cluster reads every file, the operands need the same help whichever is chosen.
        if must_wait && (self.has_one_bank || !machine.files.iter().any(|file| file.is_local)) {
            self.gather_operands(&needs, anywhere[0], urgency);
            return false;
        }
        let is_last_use = |&temp: &Temp| {
            self.registers[temp].pending as usize == node.temps().filter(|&other| other == temp).count()
        };
        let dying: SmallVec<[Temp; 4]> = node.temps().filter(is_last_use).collect();
        let is_pair = node.results.first().is_some_and(|&result| self.dfg.value(result).is_pair);
        let copies = match &machine[opcode.operation] {
            Operation { meaning: Meaning::Move, .. } => node.sources.len() as u32,
            other => 1 + u32::from(other.guarded_move.is_some()),
        };
        let arrival = Arrival {
            latency: machine.latency(opcode.operation),
            is_pair,
            dying: &dying,
            kept: &[],
            urgency,
        };
        let groups = self.candidates(index, opcode, &needs, arrival);

        let mut crowded = None;
        if !must_wait {
            for &group in &groups {
                if !self.bookings.can_issue_several(opcode.operation, group, copies) {
                    continue;
                }
                let Some(reads) = self.reads(&needs, group) else { continue };
                match self.results(node, opcode, group, arrival) {
                    Ok(results) => return self.commit(node, opcode, group, &reads, &results),
                    Err(banks) => crowded = crowded.or(banks.map(|banks| (banks, reads))),
                }
            }
        }
        match crowded {
            Some((banks, reads)) if urgency == Urgency::Focus => {
                self.make_room(&banks, is_pair, &reads, true) && self.issue_operation(index, opcode, urgency)
            }
            _ => {
                let idle = (self.strategy.overflows && !must_wait)
                    .then(|| self.overflow(index, opcode, &groups, &needs));
                self.gather_operands(&needs, idle.flatten().unwrap_or(groups[0]), urgency);
                false
            }
        }
    }

    /// An idle group for a node whose `nearest` are busy, if it would queue there for longer than a send takes.
    fn overflow(
        &mut self,
        index: NodeIndex,
        opcode: Opcode,
        nearest: &[Group],
        needs: &[Need],
    ) -> Option<Group> {
        let (operation, is_idle) = (&self.machine[opcode.operation], |&group: &Group| {
            self.bookings.can_issue(opcode.operation, group)
        });
        if nearest.iter().any(is_idle) || self.stall.is_pressed {
            return None;
        }
        let idle = self
            .task
            .groups(index)
            .into_iter()
            .filter(is_idle)
            .min_by_key(|&group| self.detour(needs, group));
        let queue = &mut self.queues[operation.unit.index()];
        *queue += operation.takes;
        idle.filter(|_| *queue > self.machine[operation.unit].count * nearest.len() as u32)
    }

    /// The groups worth taking, best first.
    fn candidates(
        &self,
        index: NodeIndex,
        opcode: Opcode,
        needs: &[Need],
        arrival: Arrival,
    ) -> SmallVec<[Group; 4]> {
        let operation = &self.machine[opcode.operation];
        // Waiting a cycle for the cluster of the result's home costs no more than a move would.
        let home = self.dfg.graph[index]
            .results
            .first()
            .and_then(|&result| self.open_home(result, operation.result.files, arrival));
        let home = home.filter(|_| self.machine[operation.unit].busy == 1);
        // A plan has taken the homes into account.
        let is_planned = !self.strategy.assignment.releases.is_empty();
        if let Some(group) = self.assigned_group(index).filter(|_| is_planned || home.is_none()) {
            return [group].into_iter().collect();
        }
        let mut groups = self.task.groups(index);
        let detour =
            |group: Group| (self.detour(needs, group), home.is_some_and(|home| home.cluster != group.first));
        let least = groups.iter().map(|&group| detour(group)).min();
        groups.retain(|group| Some(detour(*group)) == least);
        self.rank_groups(index, &mut groups, needs);
        groups
    }

    /// The registers for a node's results. Otherwise the banks that have none left, if that is the reason.
    fn results(
        &self,
        node: &Node,
        opcode: Opcode,
        group: Group,
        arrival: Arrival,
    ) -> Result<Reads, Option<SmallVec<[Bank; 2]>>> {
        let (writable, mut results) = (self.machine[opcode.operation].result.files, Reads::new());
        for (&result, cluster) in node.results.iter().zip(group.clusters()) {
            let arrival = Arrival { kept: &results, ..arrival };
            let home = self.open_home(result, writable, arrival).filter(|home| home.cluster == cluster);
            let banks = self
                .result_banks(result, cluster)
                .filter(|&bank| self.bookings.can_write(bank, arrival.latency));
            let register = home.filter(|&home| self.bookings.can_write(Bank::of(home), arrival.latency));
            let register = register.or_else(|| self.choose_register(result, banks.clone(), arrival));
            results.push(
                register
                    .ok_or_else(|| Some(banks.collect()).filter(|banks: &SmallVec<_>| !banks.is_empty()))?,
            );
        }
        Ok(results)
    }

    /// The one that was assigned comes first.
    pub fn result_banks(
        &self,
        result: Temp,
        cluster: ClusterId,
    ) -> impl Iterator<Item = Bank> + Clone + use<> {
        let files = self.dfg.value(result).files;
        let first =
            self.strategy.assignment.bank(result).map(|bank| bank.file).filter(|&file| files.contains(file));
        let rest = files.iter().filter(move |&file| Some(file) != first);
        first.into_iter().chain(rest).map(move |file| Bank { cluster, file })
    }

    /// The home that awaits a value, if it could be written now.
    fn open_home(&self, temp: Temp, writable: FileSet, arrival: Arrival) -> Option<Register> {
        let value = self.dfg.value(temp);
        value.outputs.iter().find_map(|&variable| match self.home(variable)? {
            Location::Register(home) if writable.contains(home.file) && self.is_open(home, arrival) => {
                Some(home)
            }
            _ => None,
        })
    }

    /// Whether a new value could be written to it without losing another.
    pub fn is_open(&self, register: Register, arrival: Arrival) -> bool {
        let is_vacant = |register: Register| {
            self.registers[register].holder.is_none_or(|holder| arrival.dying.contains(&holder))
        };
        span(register, arrival.is_pair).all(is_vacant) && self.is_writable(register, arrival)
    }

    pub fn is_writable(&self, register: Register, arrival: Arrival) -> bool {
        (register.number % 2 == 1 || !arrival.is_pair)
            && span(register, arrival.is_pair).all(|register| {
                let cell = &self.registers[register];
                !cell.is_settled
                    && cell.ready < self.bookings.cycle + arrival.latency
                    && !arrival.kept.contains(&self.registers.copy_in(register))
            })
    }

    pub fn has_room(&self, bank: Bank) -> bool {
        let registers = self.machine[bank.file].registers;
        registers - self.registers.pressure(bank) > registers / 4
    }

    /// Temporary values take low numbers and homes high ones, so that a block touches few registers.
    pub fn choose_register(
        &self,
        temp: Temp,
        mut banks: impl Iterator<Item = Bank> + Clone,
        arrival: Arrival,
    ) -> Option<Register> {
        let homeless =
            self.dfg.value(temp).outputs.iter().copied().find(|&variable| self.home(variable).is_none());
        let frees_one = arrival.dying.iter().any(|&dying| !self.registers[dying].registers.is_empty());
        let open = banks
            .clone()
            .filter(|&bank| arrival.urgency > Urgency::Far || frees_one || self.has_room(bank))
            .find_map(|bank| {
                let open =
                    self.task.banks.registers(bank).filter(|&register| self.is_open(register, arrival));
                let as_home = homeless.and_then(|variable| {
                    self.free_homes(variable, bank).find(|&home| self.is_open(home, arrival))
                });
                as_home
                    .or_else(|| {
                        open.clone().find(|&register| {
                            !span(register, arrival.is_pair).any(|part| self.registers[part].is_awaited)
                        })
                    })
                    .or_else(|| open.clone().next())
            });
        if arrival.urgency < Urgency::Focus {
            return open;
        }
        open.or_else(|| banks.find_map(|bank| self.expendable(bank, arrival)))
    }

    fn commit(
        &mut self,
        node: &Node,
        opcode: Opcode,
        group: Group,
        reads: &[Register],
        results: &[Register],
    ) -> bool {
        let operation = &self.machine[opcode.operation];
        let (mut words, mut registers) = (&node.sources[..], reads.iter().copied());
        let mut names = Names::new();
        let sources = operation.sources.iter().map(|operand| {
            let count = if words[0].temp().is_some() { words_in(operation, *operand) } else { 1 };
            let is_pair = words[0].temp().is_some() && count < operand.words.into();
            self.source(words.split_off(..count).unwrap_or_default(), is_pair, &mut registers, &mut names)
        });
        let sources = sources.collect();
        let rest = self.source(words, false, &mut registers, &mut names);
        let mut rest_registers = rest.registers().iter().copied();
        let mut next = || rest_registers.next().expect("an address has its registers");
        let address = match node.action {
            Action::Access(_, access) => Some(match access.addressing {
                Addressing::Absolute(address) => Address::Absolute(address),
                Addressing::Offset(offset) => Address::Offset { base: next(), offset },
                Addressing::Indexed { scale } => Address::Indexed { base: next(), index: next(), scale },
            }),
            _ => None,
        };
        let mut guard = None;
        if let Action::Access(_, access) = node.action {
            self.bookings.access(access);
            guard = access.guard.map(|if_zero| Guard { register: next(), if_zero });
        }
        let sites =
            opcode.configuration.map_or(&[][..], |configuration| self.task.pages.sites(configuration));
        let is_pair = node.results.first().is_some_and(|&result| self.dfg.value(result).is_pair);
        let mut instruction = Instruction {
            operation: opcode.operation,
            cluster: group.first,
            results: results.iter().flat_map(|&result| span(result, is_pair)).collect(),
            sources,
            literal: opcode.literal,
            pages: sites
                .iter()
                .find(|site| site.group == group)
                .map(|site| site.numbers.clone())
                .unwrap_or_default(),
            address,
            guard,
        };
        let writes: Names = node
            .results
            .iter()
            .flat_map(|&result| {
                [self.name(result), self.name(result).imaginary()].into_iter().take(1 + usize::from(is_pair))
            })
            .collect();
        let only_carries = match node.action {
            Action::Access(_, access) => access.place.is_none(),
            _ => operation.meaning == Meaning::Move && (names.is_empty() && !is_pair || names == writes),
        };
        if operation.meaning == Meaning::Move && is_pair {
            // A move for each part. The second is never an immediate.
            let results = instruction.results.drain(1..).collect();
            let second =
                Instruction { results, sources: [rest].into_iter().collect(), ..instruction.clone() };
            self.add(
                second,
                Some(Computation {
                    reads: names.drain(names.len() - 1..).collect(),
                    writes: writes[1..].into(),
                    span: node.span,
                }),
            );
        }
        if let Some(operation) = operation.guarded_move {
            let [(other, reads), own] = guarded_moves(Instruction { operation, ..instruction }, &names);
            self.add(other, Some(Computation { reads, writes: writes.clone(), span: node.span }));
            (instruction, names) = own;
        }
        node.temps().for_each(|temp| self.registers.consume(temp));
        self.emit(
            instruction,
            &node.results,
            (!only_carries).then_some(Computation { reads: names, writes, span: node.span }),
        );
        self.schedule.spans.last_mut().expect("a bundle is open").push(node.span);
        node.results.iter().zip(results).for_each(|(&result, &register)| self.adopt(result, register));
        true
    }

    /// Adds an instruction whose results are `values`.
    pub fn emit(&mut self, instruction: Instruction, values: &[Temp], computation: Option<Computation>) {
        let ready = self.bookings.cycle + self.machine.latency(instruction.operation);
        for (position, &register) in instruction.results.iter().enumerate().take(values.len().max(1)) {
            self.registers.write(register, values.get(position).copied(), ready);
        }
        self.add(instruction, computation);
    }

    pub fn add(&mut self, instruction: Instruction, computation: Option<Computation>) {
        instruction.reads().for_each(|register| self.bookings.read(register));
        self.bookings.issue(instruction.operation, instruction.group(self.machine), &instruction.results);
        let bundle = self.schedule.bundles.last_mut().expect("a bundle is open");
        bundle.bundle.instructions.push(instruction);
        bundle.computations.push(computation);
    }

    pub fn issue_control(&mut self, index: NodeIndex, urgency: Urgency) -> bool {
        let node = &self.dfg.graph[index];
        let needs = needs(&node.sources, &node.source_files(self.machine));
        let clusters = self.machine.cluster_ids().map(|first| Group { first, words: 1 });
        let group = clusters.min_by_key(|&group| self.distance(&needs, group)).expect("there is a cluster");
        let is_early =
            matches!(node.action, Action::Branch(_)) && self.bookings.cycle + 1 < self.bookings.drained;
        let may_issue =
            !is_early && !self.bookings.has_control && self.ready.earliest(index) <= self.bookings.cycle;
        let Some(reads) = may_issue.then(|| self.reads(&needs, group)).flatten() else {
            self.gather_operands(&needs, group, urgency);
            return false;
        };
        let (mut registers, mut compared) = (reads.iter().copied(), Names::new());
        let mut source =
            |at: usize| self.source(&node.sources[at..=at], false, &mut registers, &mut compared);
        let mut condition = |comparison| Condition { comparison, left: source(0), right: source(1) };
        let control = match node.action {
            Action::Check(comparison, site, _) => {
                Control::TrapIf { condition: condition(comparison), site: site as usize }
            }
            Action::Branch(comparison) => Control::Branch { condition: condition(comparison), target: 0 },
            Action::Loop => Control::Loop { count: source(0) },
            _ => unreachable!("it transfers control"),
        };
        reads.iter().for_each(|&register| self.bookings.read(register));
        self.bookings.has_control = true;

        let bundle = self.schedule.bundles.last_mut().expect("a bundle is open");
        (bundle.bundle.control, bundle.compared) = (Some(control), compared);
        self.schedule.spans.last_mut().expect("a bundle is open").push(node.span);
        node.temps().for_each(|temp| self.registers.consume(temp));
        true
    }

    fn name(&self, temp: Temp) -> Name {
        name(self.dfg.value(temp).name, self.dfg.value(temp).constant)
    }

    /// The source that `words` make, given the copy of each value that is read. Adds the names that it reads.
    fn source(
        &self,
        words: &[Word],
        is_pair: bool,
        copies: &mut impl Iterator<Item = Register>,
        names: &mut Names,
    ) -> Source {
        let mut registers = Registers::new();
        for &word in words {
            let temp = match word {
                Word::Immediate(value) => return Source::Immediate(value),
                Word::Temp(temp) | Word::Imaginary(temp) => temp,
            };
            let copy = copies.next().expect("each value has been found");
            if word == Word::Temp(temp) {
                registers.push(copy);
                names.push(self.name(temp));
            }
            if word != Word::Temp(temp) || is_pair {
                registers.push(copy.pair()[1]);
                names.push(self.name(temp).imaginary());
            }
        }
        Source::Registers(registers)
    }
}

/// The two that do a selection, each with the names that it reads.
fn guarded_moves(selection: Instruction, names: &Names) -> [(Instruction, Names); 2] {
    let mut names = names.iter().copied();
    let named = Vec::from_iter(
        selection.sources.iter().map(|source| source.registers().first().and_then(|_| names.next())),
    );
    let &[register] = selection.sources[0].registers() else {
        unreachable!("a condition is given a register")
    };
    [1, 2].map(|side| {
        let (sources, guard) =
            (selection.sources[side..=side].into(), Some(Guard { register, if_zero: side == 2 }));
        (
            Instruction { sources, guard, ..selection.clone() },
            named[side].into_iter().chain(named[0]).collect(),
        )
    })
}

/// What the checker calls a routine's temp.
pub fn name(temp: Temp, constant: Option<Rematerialisation>) -> Name {
    match constant {
        Some(Rematerialisation::Immediate(value)) => Name::Immediate(value),
        Some(Rematerialisation::Load(address)) => Name::Constant(address),
        None => Name::Value(temp.0),
    }
}
