//! Turns a program into flat steps on numbered cells, so that the inner loop looks nothing up.
//!
//! A cell is a register or, after all the registers, an immediate that is never written.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::asm::{Address, Control, Instruction, PageSlot, Program, Register, Source};
use crate::machine::{LoadedPage, Machine, Meaning, Page};

pub type Cell = u32;

pub struct Simulator<'a> {
    pub(super) program: &'a Program,
    pub(super) machine: &'a Machine,
    /// The register in each of the first cells.
    pub(super) registers: Vec<Register>,
    /// The value in each of the others.
    pub(super) immediates: Vec<u32>,
    pub(super) pages: Vec<LoadedPage>,
    pub(super) steps: Vec<Step>,
    /// The cells that steps read and write, end to end.
    pub(super) operands: Vec<Cell>,
    pub(super) bundles: Vec<DecodedBundle<'a>>,
}

pub struct DecodedBundle<'a> {
    pub steps: Range<usize>,
    pub control: Option<&'a Control>,
    /// The two sides of the control transfer's condition, if it has one.
    pub compared: [Cell; 2],
}

pub struct Step {
    pub meaning: Meaning,
    pub literal: u8,
    pub xors_last_source: bool,
    /// Cycles from issue to the one in which the results arrive.
    pub delay: u8,
    pub source_words: u8,
    pub result_words: u8,
    /// Where its source cells, and then its result cells, start in `operands`.
    pub operands: u32,
    pub pages: [u32; 4],
    /// Every form of address is `base + index * scale`.
    pub base: Cell,
    pub index: Cell,
    pub scale: u8,
}

impl<'a> Simulator<'a> {
    /// The program must have passed [`crate::asm::check`].
    pub fn new(program: &'a Program, machine: &'a Machine) -> Simulator<'a> {
        let mut simulator = Simulator {
            program,
            machine,
            registers: Vec::new(),
            immediates: Vec::new(),
            pages: Vec::new(),
            steps: Vec::new(),
            operands: Vec::new(),
            bundles: Vec::new(),
        };
        let mut first_cells = Vec::new();
        for cluster in machine.cluster_ids() {
            for file in machine.file_ids() {
                first_cells.push(simulator.registers.len() as Cell);
                simulator.registers.extend((0..machine[file].registers as u16).map(|number| Register {
                    cluster,
                    file,
                    number,
                }));
            }
        }
        let mut decoder =
            Decoder { simulator, first_cells, immediates: FxHashMap::default(), pages: FxHashMap::default() };
        let mut distinct: FxHashMap<&Page, u32> = FxHashMap::default();
        for (&slot, page) in &program.pages {
            let index = distinct.entry(page).or_insert_with(|| {
                decoder.simulator.pages.push(LoadedPage::new(page));
                decoder.simulator.pages.len() as u32 - 1
            });
            decoder.pages.insert(slot, *index);
        }
        for bundle in &program.bundles {
            let start = decoder.simulator.steps.len();
            bundle.instructions.iter().for_each(|instruction| decoder.instruction(instruction));
            let control = bundle.control.as_ref();
            let compared = control.and_then(Control::condition).map_or([0; 2], |condition| {
                [&condition.left, &condition.right].map(|side| decoder.source_word(side, 0))
            });
            decoder.simulator.bundles.push(DecodedBundle {
                steps: start..decoder.simulator.steps.len(),
                control,
                compared,
            });
        }
        decoder.simulator
    }
}

struct Decoder<'a> {
    simulator: Simulator<'a>,
    /// By cluster, then by file.
    first_cells: Vec<Cell>,
    immediates: FxHashMap<u32, Cell>,
    pages: FxHashMap<PageSlot, u32>,
}

impl Decoder<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        let machine = self.simulator.machine;
        let operation = &machine[instruction.operation];
        let mut cells = Vec::new();
        for (source, operand) in instruction.sources.iter().zip(&operation.sources) {
            cells.extend((0..operand.words).map(|word| self.source_word(source, word.into())));
        }
        let source_words = cells.len() as u8;
        cells.extend(instruction.results.iter().map(|&result| self.register(result)));
        let mut pages = [0; 4];
        for (page, slot) in pages.iter_mut().zip(instruction.page_slots(machine)) {
            *page = self.pages[&slot];
        }
        let (base, index, scale) = match instruction.address {
            None => (0, 0, 0),
            Some(Address::Absolute(address)) => (self.immediate(address), self.immediate(0), 1),
            Some(Address::Offset { base, offset }) => (self.register(base), self.immediate(offset), 1),
            Some(Address::Indexed { base, index, scale }) => {
                (self.register(base), self.register(index), scale)
            }
        };
        self.simulator.steps.push(Step {
            meaning: operation.meaning,
            literal: instruction.literal.unwrap_or(0),
            xors_last_source: operation.xors_last_source,
            delay: (machine.latency(instruction.operation) - 1) as u8,
            source_words,
            result_words: operation.result.words,
            operands: self.simulator.operands.len() as u32,
            pages,
            base,
            index,
            scale,
        });
        self.simulator.operands.extend(cells);
    }

    fn source_word(&mut self, source: &Source, word: usize) -> Cell {
        match source {
            Source::Registers(registers) => self.register(registers[word]),
            Source::Immediate(value) => self.immediate(if word == 0 { *value } else { 0 }),
        }
    }

    fn register(&self, register: Register) -> Cell {
        let file = register.cluster.index() * self.simulator.machine.files.len() + register.file.index();
        self.first_cells[file] + Cell::from(register.number)
    }

    fn immediate(&mut self, value: u32) -> Cell {
        let Simulator { registers, immediates, .. } = &mut self.simulator;
        *self.immediates.entry(value).or_insert_with(|| {
            immediates.push(value);
            (registers.len() + immediates.len() - 1) as Cell
        })
    }
}
