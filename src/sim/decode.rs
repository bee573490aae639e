//! Turns a program into flat steps on numbered cells, so that the inner loop looks nothing up.
//!
//! A cell is a register or, after all the registers, an immediate that is never written.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::asm::{Address, Bundle, Control, Guard, Instruction, PageSlot, Program, Register, Source};
use crate::machine::{ComplexOperation, LoadedPage, Machine, Meaning, Page, Span};

pub type Cell = u32;

pub const NARROW_SOURCES: usize = 3;

pub struct Simulator<'a> {
    pub(super) program: &'a Program,
    pub(super) machine: &'a Machine,
    /// The register in each of the first cells.
    pub(super) registers: Vec<Register>,
    /// The value in each of the others.
    pub(super) immediates: Vec<u32>,
    /// The machine's functions, by number, and then the program's pages.
    pub(super) pages: Vec<LoadedPage>,
    pub(super) steps: Vec<Step>,
    pub(super) bundles: Vec<DecodedBundle<'a>>,
}

pub struct DecodedBundle<'a> {
    pub steps: Range<usize>,
    pub control: Option<&'a Control>,
    /// The two sides of the control transfer's condition, or its count.
    pub compared: [Cell; 2],
    /// Whether it accesses memory, and the machine may then stall.
    pub may_wait: bool,
}

pub struct Step {
    pub meaning: Meaning,
    pub literal: u8,
    /// Cycles from issue to the one in which the results arrive. `None` is this cycle, with the
    /// promise that the rest of the bundle does not read them, so they can be written at once.
    pub delay: Option<u8>,
    pub pages: [u32; 4],
    pub operands: Operands,
}

/// Unused sources are the immediate zero, so that every step of a kind reads as many cells.
pub enum Operands {
    Narrow {
        sources: [Cell; NARROW_SOURCES],
        xored: Cell,
        result: Cell,
    },
    Complex {
        operation: ComplexOperation,
        sources: [Cell; 4],
        results: [Cell; 2],
    },
    Wide(Box<WideOperands>),
    Load {
        address: Sum,
        bytes: u8,
        result: Cell,
    },
    LoadSigned {
        address: Sum,
        bytes: u8,
        result: Cell,
    },
    /// A step that is taken only if the cell is zero, or only if it is not.
    Guarded {
        guard: Cell,
        if_zero: bool,
        step: Box<Step>,
    },
    Store {
        address: Sum,
        bytes: u8,
        value: Cell,
    },
    LoadPair {
        address: Sum,
        results: [Cell; 2],
    },
    StorePair {
        address: Sum,
        values: [Cell; 2],
    },
}

pub struct WideOperands {
    pub sources: Vec<Cell>,
    /// Each result, after the cell that is XORed into it.
    pub results: Vec<(Cell, Cell)>,
}

/// Every form of address is `base + index * scale`.
#[derive(Clone, Copy)]
pub struct Sum {
    pub base: Cell,
    pub index: Cell,
    pub scale: u32,
    /// The bits of the address that must be zero.
    pub unaligned: u8,
    /// The position of its instruction in the bundle.
    pub instruction: u8,
}

impl<'a> Simulator<'a> {
    /// The program must have passed [`crate::asm::check`].
    pub fn new(program: &'a Program, machine: &'a Machine) -> Simulator<'a> {
        let mut simulator = Simulator {
            program,
            machine,
            registers: Vec::new(),
            immediates: Vec::new(),
            pages: machine
                .functions
                .iter()
                .map(|function| LoadedPage::Function(function.formula.clone()))
                .collect(),
            steps: Vec::new(),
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
        program.bundles.iter().for_each(|bundle| decoder.bundle(bundle));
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

impl<'a> Decoder<'a> {
    fn bundle(&mut self, bundle: &'a Bundle) {
        let machine = self.simulator.machine;
        let control = bundle.control.as_ref();
        let start = self.simulator.steps.len();
        for (index, instruction) in bundle.instructions.iter().enumerate() {
            let is_read = |register: Register| {
                let rest = bundle.instructions[index + 1..].iter().flat_map(Instruction::reads);
                rest.chain(control.into_iter().flat_map(Control::reads)).any(|read| read == register)
            };
            let delay = (machine.latency(instruction.operation) - 1) as u8;
            let mut pages = [0; 4];
            for (page, slot) in pages.iter_mut().zip(instruction.page_slots(machine)) {
                *page = self.pages[&slot];
            }
            let meaning = machine[instruction.operation].meaning;
            if let Meaning::Function { number, .. } = meaning {
                pages[0] = number.into();
            }
            let step = Step {
                meaning,
                literal: instruction.literal.unwrap_or(0),
                delay: (delay > 0
                    || instruction.guard.is_some()
                    || instruction.results.iter().copied().any(is_read))
                .then_some(delay),
                pages,
                operands: self.operands(instruction, index),
            };
            self.push(step, instruction.guard);
            if let Some((base, step)) = instruction.increment() {
                let (result, zero) = (self.register(base), self.immediate(0));
                let operands =
                    Operands::Narrow { sources: [result, self.immediate(step), zero], xored: zero, result };
                let delay = is_read(base).then_some(0);
                self.push(
                    Step {
                        meaning: Meaning::Add(if machine.word_bits == 32 {
                            Span::Words(1)
                        } else {
                            Span::Lanes(32)
                        }),
                        literal: 0,
                        delay,
                        pages,
                        operands,
                    },
                    instruction.guard,
                );
            }
        }
        let mut sources = control.into_iter().flat_map(Control::sources);
        let compared = [(); 2].map(|()| sources.next().map_or(0, |source| self.source_word(source, 0)));
        self.simulator.bundles.push(DecodedBundle {
            steps: start..self.simulator.steps.len(),
            control,
            compared,
            may_wait: (machine.addressing.banks > 0 || machine.cache.miss_cycles > 0)
                && bundle.instructions.iter().any(|instruction| instruction.address.is_some()),
        });
    }

    fn push(&mut self, step: Step, guard: Option<Guard>) {
        self.simulator.steps.push(match guard {
            Some(Guard { register, if_zero }) => Step {
                meaning: step.meaning,
                literal: step.literal,
                delay: step.delay,
                pages: step.pages,
                operands: Operands::Guarded { guard: self.register(register), if_zero, step: Box::new(step) },
            },
            None => step,
        });
    }

    fn operands(&mut self, instruction: &Instruction, index: usize) -> Operands {
        let operation = &self.simulator.machine[instruction.operation];
        let zero = self.immediate(0);
        let mut sources = Vec::new();
        for (source, operand) in instruction.sources.iter().zip(&operation.sources) {
            sources.extend((0..operand.words).map(|word| self.source_word(source, word.into())));
        }
        let results: Vec<Cell> = instruction.results.iter().map(|&result| self.register(result)).collect();
        let xored = match operation.xors_last_source {
            true => sources.split_off(sources.len() - results.len()),
            false => vec![zero; results.len()],
        };
        let source = |index: usize| sources.get(index).copied().unwrap_or(zero);
        match (
            operation.meaning,
            instruction.address.map(|address| self.sum(address, operation.meaning, index as u8)),
        ) {
            (Meaning::Load { bytes }, Some(address)) => Operands::Load { address, bytes, result: results[0] },
            (Meaning::LoadSigned { bytes }, Some(address)) => {
                Operands::LoadSigned { address, bytes, result: results[0] }
            }
            (Meaning::Store { bytes }, Some(address)) => {
                Operands::Store { address, bytes, value: sources[0] }
            }
            (Meaning::LoadPair, Some(address)) => {
                Operands::LoadPair { address, results: [results[0], results[1]] }
            }
            (Meaning::StorePair, Some(address)) => {
                Operands::StorePair { address, values: [sources[0], sources[1]] }
            }
            (Meaning::Complex(operation), _) => Operands::Complex {
                operation,
                sources: std::array::from_fn(source),
                results: [results[0], results[1]],
            },
            _ if results.len() == 1 && sources.len() <= NARROW_SOURCES => {
                let sources = std::array::from_fn(source);
                Operands::Narrow { sources, xored: xored[0], result: results[0] }
            }
            _ => Operands::Wide(Box::new(WideOperands {
                sources,
                results: xored.into_iter().zip(results).collect(),
            })),
        }
    }

    fn sum(&mut self, address: Address, meaning: Meaning, instruction: u8) -> Sum {
        let (base, index, scale) = match address {
            Address::Absolute(address) => (self.immediate(address), self.immediate(0), 1),
            Address::Offset { base, offset } => (self.register(base), self.immediate(offset), 1),
            Address::PostIncrement { base, .. } => (self.register(base), self.immediate(0), 1),
            Address::Indexed { base, index, scale } => (self.register(base), self.register(index), scale),
        };
        let unaligned = self.simulator.machine.alignment(meaning.bytes().unwrap_or(1)) - 1;
        Sum { base, index, scale: scale.into(), unaligned: unaligned as u8, instruction }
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
