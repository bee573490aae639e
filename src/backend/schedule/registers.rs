//! What each register holds, and where each value is. Step 7 of the unified algorithm: a value keeps its
//! registers until its count of pending uses falls to zero.

use std::ops::Index;

use smallvec::SmallVec;

use super::banks::{Bank, Banks, span};
use crate::asm::Register;
use crate::backend::code::Temp;
use crate::backend::dfg::Dfg;

pub struct Registers<'r> {
    banks: &'r Banks<'r>,
    cells: Vec<Cell>,
    values: Vec<Whereabouts>,
    /// The registers in use in each bank.
    pressure: Vec<u32>,
    /// Spill slots whose values have died: those for a word, and those for a pair.
    pub free_slots: [Vec<u32>; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub holder: Option<Temp>,
    /// The cycle from which its last write can be read.
    pub ready: u32,
    /// Whether it is a variable's home, and holds what it must when the block ends.
    pub is_settled: bool,
    /// Whether the block has had any use for it.
    pub is_touched: bool,
    /// Whether it is the home of a variable that has yet to be delivered.
    pub is_awaited: bool,
}

#[derive(Clone, Default)]
pub struct Whereabouts {
    pub pending: u32,
    pub is_pair: bool,
    pub registers: SmallVec<[Register; 2]>,
    pub memory: Option<Saved>,
}

#[derive(Clone, Copy)]
pub struct Saved {
    pub address: u32,
    /// The cycle from which it can be loaded.
    pub ready: u32,
    pub is_spill: bool,
}

impl<'r> Registers<'r> {
    pub fn new(banks: &'r Banks<'r>, dfg: &Dfg) -> Self {
        Registers {
            banks,
            cells: vec![Cell::default(); banks.register_count()],
            values: dfg
                .values
                .iter()
                .map(|value| Whereabouts {
                    pending: value.uses,
                    is_pair: value.is_pair,
                    ..Whereabouts::default()
                })
                .collect(),
            pressure: vec![0; banks.count()],
            free_slots: Default::default(),
        }
    }

    pub fn pressure(&self, bank: Bank) -> u32 {
        self.pressure[self.banks.index(bank)]
    }

    /// Puts `temp` in the place of whatever the register held.
    pub fn write(&mut self, register: Register, temp: Option<Temp>, ready: u32) {
        let is_pair = temp.is_some_and(|temp| self[temp].is_pair);
        let temp = temp.filter(|&temp| self[temp].pending > 0);
        for register in span(register, is_pair) {
            if let Some(old) = self[register].holder {
                let copy = self.copy_in(register);
                self.values[old.index()].registers.retain(|other| *other != copy);
                self.release(copy, old);
            }
        }
        temp.inspect(|temp| self.values[temp.index()].registers.push(register));
        for register in span(register, is_pair) {
            self.update(register, |cell| (cell.holder, cell.ready, cell.is_touched) = (temp, ready, true));
        }
    }

    /// The register by which the value that is in this one goes.
    pub fn copy_in(&self, register: Register) -> Register {
        if self[register].holder.is_some_and(|holder| self[holder].is_pair) {
            register.pair()[0]
        } else {
            register
        }
    }

    fn release(&mut self, copy: Register, temp: Temp) {
        span(copy, self[temp].is_pair).for_each(|register| self.update(register, |cell| cell.holder = None));
    }

    pub fn settle(&mut self, register: Register) {
        self.update(register, |cell| (cell.is_settled, cell.is_touched) = (true, true));
    }

    pub fn await_delivery(&mut self, register: Register) {
        self.update(register, |cell| cell.is_awaited = true);
    }

    pub fn save(&mut self, temp: Temp, place: Option<Saved>) {
        self.values[temp.index()].memory = place;
    }

    pub fn consume(&mut self, temp: Temp) {
        let value = &mut self.values[temp.index()];
        value.pending -= 1;
        if value.pending == 0 {
            self.free_slots[usize::from(value.is_pair)]
                .extend(value.memory.take().filter(|saved| saved.is_spill).map(|saved| saved.address));
            std::mem::take(&mut value.registers).into_iter().for_each(|copy| self.release(copy, temp));
        }
    }

    fn update(&mut self, register: Register, change: impl FnOnce(&mut Cell)) {
        let cell = &mut self.cells[self.banks.register_index(register)];
        let in_use = |cell: &Cell| u32::from(cell.holder.is_some() || cell.is_settled);
        let pressure = &mut self.pressure[self.banks.index(Bank::of(register))];
        *pressure -= in_use(cell);
        change(cell);
        *pressure += in_use(cell);
    }
}

impl Index<Register> for Registers<'_> {
    type Output = Cell;
    fn index(&self, register: Register) -> &Cell {
        &self.cells[self.banks.register_index(register)]
    }
}

impl Index<Temp> for Registers<'_> {
    type Output = Whereabouts;
    fn index(&self, temp: Temp) -> &Whereabouts {
        &self.values[temp.index()]
    }
}
