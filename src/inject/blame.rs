//! Follows each value of the fault-free run back to its source, through moves and spills.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::asm::{Bundle, Lanes};
use crate::diagnostics::Span;
use crate::sim::{Access, Simulator};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blame {
    /// The code that made the value.
    pub span: Option<Span>,
    /// The named part of memory that it lies in, or was loaded from.
    pub object: Option<u32>,
}

pub struct Tracker<'t> {
    objects: &'t [(Range<u32>, String)],
    lanes: Lanes,
    pub registers: Vec<Blame>,
    /// For each register, the result that is on its way.
    coming: Vec<Blame>,
    memory: FxHashMap<u32, Blame>,
}

impl<'t> Tracker<'t> {
    pub fn new(objects: &'t [(Range<u32>, String)], lanes: Lanes, registers: usize) -> Self {
        let registers = vec![Blame::default(); registers];
        Tracker { objects, lanes, coming: registers.clone(), registers, memory: FxHashMap::default() }
    }

    /// For a byte that nothing has stored to, the code is its `reader`.
    pub fn of_byte(&self, address: u32, reader: Option<Span>) -> Blame {
        let stored = self.memory.get(&address).copied().unwrap_or_default();
        let in_bank = address.checked_rem(self.lanes.stride).unwrap_or(address);
        let object = self.objects.iter().position(|(bytes, _)| bytes.contains(&in_bank));
        Blame { span: stored.span.or(reader), object: object.map(|object| object as u32).or(stored.object) }
    }

    pub fn issue(
        &mut self,
        bundle: &Bundle,
        spans: &[Option<Span>],
        accesses: &[Access],
        simulator: &Simulator,
    ) {
        for (index, (instruction, &span)) in bundle.instructions.iter().zip(spans).enumerate() {
            let access = accesses.iter().find(|access| access.instruction == index);
            let loaded =
                access.filter(|access| !access.is_store).map(|load| self.of_byte(load.bytes.start, None));
            let carried =
                loaded.or(instruction.reads().next().map(|read| self.registers[simulator.cell(read)]));
            let blame = match span {
                Some(_) => Blame { span, object: loaded.and_then(|loaded| loaded.object) },
                None => carried.unwrap_or_default(),
            };
            instruction.results.iter().for_each(|&result| self.coming[simulator.cell(result)] = blame);
            if let Some(store) = access.filter(|access| access.is_store) {
                self.memory.extend(store.bytes.clone().map(|address| (address, blame)));
            }
        }
    }

    pub fn arrive(&mut self, cell: usize) {
        self.registers[cell] = self.coming[cell];
    }
}
