//! What the bundle at hand, and the slow operations before it, have taken of slots, units and ports.

use smallvec::SmallVec;

use super::banks::{Bank, Banks};
use crate::asm::Register;
use crate::backend::code::{Access, Addressing};
use crate::ir;
use crate::machine::{ClusterId, Group, Machine, OperationId};

pub struct Bookings<'b> {
    machine: &'b Machine,
    banks: &'b Banks<'b>,
    pub cycle: u32,
    /// The first cycle by which every result has arrived and every unit is idle.
    pub drained: u32,
    pub has_control: bool,
    instructions: u32,
    slots: [u32; 8],
    /// The registers that this bundle reads, by bank.
    reads: Vec<SmallVec<[u16; 4]>>,
    /// The banks of memory that it takes, as far as that is known.
    accesses: SmallVec<[(Option<ir::Value>, u64); 4]>,
    /// A ring with an entry for each of the coming cycles.
    coming: Vec<Cycle>,
}

#[derive(Clone)]
struct Cycle {
    /// By cluster, then unit.
    units: Vec<u32>,
    /// By bank.
    writes: Vec<u32>,
    receives: [u32; 8],
}

impl<'b> Bookings<'b> {
    pub fn new(machine: &'b Machine, banks: &'b Banks<'b>) -> Self {
        let horizon = machine.horizon();
        let idle = Cycle {
            units: vec![0; machine.clusters.len() * machine.units.len()],
            writes: vec![0; banks.count()],
            receives: [0; 8],
        };
        Bookings {
            machine,
            banks,
            cycle: 0,
            drained: 0,
            has_control: false,
            instructions: 0,
            slots: [0; 8],
            reads: vec![SmallVec::new(); banks.count()],
            accesses: SmallVec::new(),
            coming: vec![idle; horizon as usize],
        }
    }

    pub fn horizon(&self) -> u32 {
        self.coming.len() as u32
    }

    pub fn advance(&mut self) {
        let past = self.ahead_mut(0);
        past.units.fill(0);
        past.writes.fill(0);
        past.receives = [0; 8];
        self.accesses.clear();
        self.reads.iter_mut().for_each(SmallVec::clear);
        (self.cycle, self.has_control, self.instructions, self.slots) = (self.cycle + 1, false, 0, [0; 8]);
    }

    pub fn is_full(&self) -> bool {
        self.machine.bundle_instructions.is_some_and(|most| self.instructions >= most)
            || self.slots[..self.machine.clusters.len()].iter().all(|&taken| taken >= self.machine.slots)
    }

    pub fn can_issue(&self, operation: OperationId, group: Group) -> bool {
        self.can_issue_several(operation, group, 1)
    }

    pub fn can_issue_several(&self, operation: OperationId, group: Group, count: u32) -> bool {
        let (machine, takes) = (self.machine, count * self.machine[operation].takes);
        machine.bundle_instructions.is_none_or(|most| self.instructions + count <= most)
            && group.clusters().all(|cluster| {
                // Units are taken from their issue on, so one that is free now stays free.
                let busy = &self.ahead(0).units[cluster.index() * machine.units.len()..];
                self.slots[cluster.index()] + count <= machine.slots
                    && machine
                        .units_taken(operation)
                        .all(|unit| busy[unit.index()] + takes <= machine[unit].count)
            })
    }

    /// The base from which the banks of an access are known, and those banks.
    fn banks_of(&self, access: Access) -> Option<(Option<ir::Value>, u64)> {
        let (address, bytes) = access.place.filter(|_| self.machine.addressing.banks > 0)?;
        let (base, offset) = match access.addressing {
            Addressing::Absolute(address) => (None, address),
            _ => (Some(address.base), address.constant),
        };
        Some((base, self.machine.addressing.banks_of(offset, bytes)))
    }

    /// Whether it is sure to meet another in a bank. It then waits alone, rather than stall the machine.
    pub fn has_rival(&self, access: Access) -> bool {
        self.banks_of(access)
            .is_some_and(|(base, banks)| self.accesses.iter().any(|it| it.0 == base && it.1 & banks != 0))
    }

    pub fn access(&mut self, access: Access) {
        self.accesses.extend(self.banks_of(access));
    }

    pub fn can_write(&self, bank: Bank, latency: u32) -> bool {
        self.ahead(latency - 1).writes[self.banks.index(bank)] < self.machine[bank.file].write_ports
    }

    pub fn can_receive(&self, cluster: ClusterId, latency: u32) -> bool {
        self.ahead(latency - 1).receives[cluster.index()] < self.machine.receives
    }

    /// The read ports of a bank that would be left after `also` were read.
    pub fn ports_left(&self, bank: Bank, also: &[Register]) -> usize {
        let read = &self.reads[self.banks.index(bank)];
        let is_new = |&(at, register): &(usize, &Register)| {
            Bank::of(*register) == bank && !read.contains(&register.number) && !also[..at].contains(register)
        };
        (self.machine[bank.file].read_ports as usize)
            .saturating_sub(read.len() + also.iter().enumerate().filter(is_new).count())
    }

    pub fn is_read(&self, register: Register) -> bool {
        self.reads[self.banks.index(Bank::of(register))].contains(&register.number)
    }

    pub fn can_read(&self, register: Register, also: &[Register]) -> bool {
        self.is_read(register) || also.contains(&register) || self.ports_left(Bank::of(register), also) > 0
    }

    pub fn read(&mut self, register: Register) {
        if !self.is_read(register) {
            self.reads[self.banks.index(Bank::of(register))].push(register.number);
        }
    }

    pub fn issue(&mut self, operation: OperationId, group: Group, results: &[Register]) {
        let (machine, banks) = (self.machine, self.banks);
        let (taken, operation, unit) =
            (machine.units_taken(operation), &machine[operation], &machine[machine[operation].unit]);
        self.instructions += 1;
        for cluster in group.clusters() {
            self.slots[cluster.index()] += 1;
            for cycle in 0..unit.busy {
                let busy = &mut self.ahead_mut(cycle).units[cluster.index() * machine.units.len()..];
                taken.clone().for_each(|unit| busy[unit.index()] += operation.takes);
            }
        }
        let arrival = self.ahead_mut(operation.latency - 1);
        results.iter().for_each(|&result| arrival.writes[banks.index(Bank::of(result))] += 1);
        if operation.meaning.is_send() {
            arrival.receives[results[0].cluster.index()] += 1;
        }
        self.drained = self
            .drained
            .max(self.cycle + unit.busy.max(if results.is_empty() { 1 } else { operation.latency }));
    }

    fn ahead(&self, cycles: u32) -> &Cycle {
        &self.coming[((self.cycle + cycles) % self.horizon()) as usize]
    }

    fn ahead_mut(&mut self, cycles: u32) -> &mut Cycle {
        let index = (self.cycle + cycles) % self.horizon();
        &mut self.coming[index as usize]
    }
}
