//! Assembly that no compiler would write: a few full bundles of any operations, on any operands and pages. It loads its
//! registers from its one parameter, and stores them there again.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use dashu_int::UBig;

use super::random::Random;
use crate::asm::{self, Address, Bundle, Control, Guard, Instruction, PageSlot, Program, Register, Source};
use crate::data::{Field, Value, bits};
use crate::image::pages::page_slots;
use crate::machine::{
    ClusterId, FileId, FileSet, Group, Machine, Meaning, OperationId, Page, PageKind, SboxKind,
};

/// Of each file.
const REGISTERS: u32 = 4;
const BUNDLES: usize = 4;

struct Writer<'w> {
    random: &'w Random,
    machine: &'w Machine,
    program: Program,
}

/// With its argument.
pub fn generate(random: &Random, machine: &Machine) -> (Program, Value) {
    let mut registers = Vec::new();
    for (cluster, file) in
        machine.cluster_ids().flat_map(|cluster| machine.all_files().iter().map(move |file| (cluster, file)))
    {
        registers.extend((0..machine[file].registers.min(REGISTERS) as u16).map(|number| Register {
            cluster,
            file,
            number,
        }));
    }
    let text = format!(
        ".format 1\n.machine {:?}\n.fingerprint {}\n.param all: &mut [u{}; {}] at 0\n",
        machine.name,
        machine.fingerprint(),
        machine.word_bits,
        registers.len()
    );
    let mut sources = crate::diagnostics::Sources::default();
    let file = sources.add("bundles", &text);
    let mut writer =
        Writer { random, machine, program: asm::parse(&sources, file, machine).expect("it is a header").0 };
    writer.program.pages =
        page_slots(machine).into_iter().map(|slot| (slot, writer.page(slot))).collect::<BTreeMap<_, _>>();

    // All others pass through the first data registers, so those are loaded last and stored first.
    let [load, store] = [
        Meaning::Load { bytes: machine.word_bytes() as u8 },
        Meaning::Store { bytes: machine.word_bytes() as u8 },
    ]
    .map(|it| writer.find(it));
    let [loader, storer] = [load, store].map(|it| first_of(machine[it].groups[0].first));
    let address = |register: &Register| {
        Some(Address::Absolute(
            registers.iter().position(|it| it == register).unwrap_or(0) as u32 * machine.word_bytes(),
        ))
    };
    let in_order = |hub: Register| {
        let mut all = registers.clone();
        all.sort_by_key(|&it| (it != hub, it != first_of(it.cluster)));
        all
    };
    for register in in_order(loader).into_iter().rev() {
        writer.alone(Instruction {
            results: [loader][..].into(),
            address: address(&register),
            ..bare(load, loader.cluster)
        });
        writer.carry([loader, first_of(register.cluster), register]);
    }
    writer.fill(registers.len() as u32);
    for register in in_order(storer) {
        writer.carry([register, first_of(register.cluster), storer]);
        writer.alone(Instruction {
            sources: [storer.into()][..].into(),
            address: address(&register),
            ..bare(store, storer.cluster)
        });
    }
    writer.program.bundles.push(Bundle { control: Some(Control::Halt), ..Bundle::default() });
    let argument = random.value(writer.program.signature.parameters[0].ty.clone());
    (writer.program, argument)
}

fn first_of(cluster: ClusterId) -> Register {
    Register { cluster, file: FileId::DATA, number: 0 }
}

fn bare(operation: OperationId, cluster: ClusterId) -> Instruction {
    let (results, sources, pages) = Default::default();
    Instruction { operation, cluster, results, sources, literal: None, pages, address: None, guard: None }
}

impl Writer<'_> {
    fn find(&self, meaning: Meaning) -> OperationId {
        let reach = |&id: &OperationId| {
            let operation = &self.machine[id];
            (
                operation.serves_data_file(),
                operation.groups.len(),
                operation
                    .operand_files()
                    .map(|it| (it.0 & self.machine.all_files().0).count_ones())
                    .sum::<u32>(),
            )
        };
        self.machine.operations_for(meaning).max_by_key(reach).expect("every machine has it")
    }

    /// And waits for it.
    fn alone(&mut self, instruction: Instruction) {
        let operation = &self.machine[instruction.operation];
        let end =
            self.program.bundles.len() + operation.latency.max(self.machine[operation.unit].busy) as usize;
        self.program.bundles.push(Bundle { instructions: vec![instruction], ..Bundle::default() });
        self.program.bundles.resize(end, Bundle::default());
    }

    fn carry(&mut self, way: [Register; 3]) {
        for [from, to] in [[way[0], way[1]], [way[1], way[2]]].into_iter().filter(|[from, to]| from != to) {
            let (meaning, cluster) = if from.cluster != to.cluster && self.machine[from.file].is_local {
                (Meaning::Send, from.cluster)
            } else {
                (Meaning::Move, to.cluster)
            };
            self.alone(Instruction {
                results: [to][..].into(),
                sources: [from.into()][..].into(),
                ..bare(self.find(meaning), cluster)
            });
        }
    }

    /// With whatever the checker lets in.
    fn fill(&mut self, words: u32) {
        let mut trial = Program {
            bundles: vec![Bundle::default(); BUNDLES + self.machine.horizon() as usize],
            ..self.program.clone()
        };
        trial.bundles.push(Bundle { control: Some(Control::Halt), ..Bundle::default() });
        for _ in 0..12 * self.machine.clusters.len() as u32 * self.machine.slots.min(4) {
            let at = self.random.below(BUNDLES as u32) as usize;
            trial.bundles[at].instructions.push(self.instruction(words));
            if !asm::check(&trial, self.machine).is_empty() {
                trial.bundles[at].instructions.pop();
            }
        }
        trial.bundles.pop();
        self.program.bundles.extend(trial.bundles);
    }

    fn instruction(&self, words: u32) -> Instruction {
        let Writer { random, machine, .. } = *self;
        let id = random.any(machine.operation_ids()).expect("there are some");
        let (operation, shape) = (&machine[id], machine[id].meaning.shape());
        let group = random.pick(&operation.groups);
        let registers = |count: u8, files: FileSet, is_read: bool| match shape.is_paired && count == 2 {
            true => self.register(group, files, is_read, operation.meaning).pair()[..].into(),
            false => (0..count).map(|_| self.register(group, files, is_read, operation.meaning)).collect(),
        };
        let sources = operation.sources.iter().map(|source| match random.one_in(5) {
            true => Source::Immediate(operation.immediates.cut(bits::low_u64(&random.bits(32)) as u32)),
            false => Source::Registers(registers(source.words, source.files, true)),
        });
        let guard = (machine.control.has_predication && random.one_in(3))
            .then(|| self.register(group, machine.all_files(), true, operation.meaning));
        let bytes = operation.meaning.bytes().unwrap_or(1);
        let address =
            random.below(words * machine.word_bytes() - bytes + 1) & !(machine.alignment(bytes) - 1);
        Instruction {
            results: registers(operation.result.words, operation.result.files, false),
            sources: sources.collect(),
            literal: shape.literal.map(|kind| random.within(0..=kind.maximum().into()) as u8),
            pages: group
                .clusters()
                .filter(|_| shape.page.is_some())
                .map(|_| random.below(machine[operation.unit].pages) as u8)
                .collect(),
            address: shape.has_address.then_some(Address::Absolute(address)),
            guard: guard.map(|register| Guard { register, if_zero: random.one_in(2) }),
            ..bare(id, group.first)
        }
    }

    /// A dedicated file starts with nothing in it, and so is seldom read.
    fn register(&self, group: Group, files: FileSet, is_read: bool, meaning: Meaning) -> Register {
        let Writer { random, machine, .. } = *self;
        let file = random.any(files.iter()).expect("an operand has a file");
        let is_anywhere = if is_read { !machine[file].is_local } else { meaning.is_send() };
        let cluster = random
            .any(machine.cluster_ids().filter(|&it| is_anywhere || group.contains(it)))
            .expect("a group has one");
        let is_barred = is_read && machine[file].is_dedicated && !random.one_in(8);
        Register {
            cluster,
            file,
            number: if is_barred {
                u16::MAX
            } else {
                random.below(machine[file].registers.min(REGISTERS)) as u16
            },
        }
    }

    fn page(&self, slot: PageSlot) -> Page {
        let (random, width) = (self.random, self.machine.word_bits);
        let kinds = self
            .machine
            .operations
            .iter()
            .filter(|it| it.unit == slot.unit)
            .filter_map(|it| it.meaning.shape().page);
        let power = |exponent: usize| UBig::ONE << exponent;
        let primes = [
            3u32.into(),
            3329u32.into(),
            power(32) - 5u8,
            power(64) - 59u8,
            power(127) - 1u8,
            power(255) - 19u8,
            power(256) - 189u8,
        ];
        let binary = [(8, 0x1bu32), (32, 0x8d), (64, 0x1b), (128, 0x87), (163, 0xc9), (256, 0x425)]
            .map(|(degree, terms)| Field::Binary(power(degree) | UBig::from(terms)));
        let field = |all: Vec<Field>| {
            Page::Field(
                random.any(all.into_iter().filter(|field| field.bits() <= width)).expect("one is small"),
            )
        };
        match random.any(kinds).expect("the unit has pages") {
            PageKind::Modulus => Page::Modulus(
                NonZeroU32::new(bits::low_u64(&random.bits(32)) as u32).unwrap_or(NonZeroU32::MIN),
            ),
            PageKind::Sbox(SboxKind::EightToEight) => Page::Sbox8x8(Box::new(self.bytes(256))),
            PageKind::Sbox(SboxKind::FourToFour) => Page::Sbox4x4(Box::new(self.bytes(16))),
            PageKind::Sbox(SboxKind::SixToFour) => Page::Sbox6x4(Box::new(self.bytes(16))),
            PageKind::Sbox(SboxKind::EightToWord) => {
                Page::Sbox8x32(Box::new(self.bytes(256).map(u32::from_le_bytes)))
            }
            PageKind::Permutation => {
                let bits = width * random.pick(&[2, 4]);
                Page::Permutation(
                    (0..width)
                        .map(|_| Some(random.below(bits) as u16).filter(|_| !random.one_in(8)))
                        .collect(),
                )
            }
            PageKind::Matrix => {
                Page::Matrix { polynomial: random.pick(&[0x11b, 0x11d, 0x1f5]), rows: self.bytes(256) }
            }
            PageKind::Field => field(primes.map(Field::Prime).into_iter().chain(binary).collect()),
            PageKind::BinaryField => field(binary.into()),
        }
    }

    fn bytes<const ROWS: usize, const COLUMNS: usize>(&self, bound: u32) -> [[u8; COLUMNS]; ROWS] {
        std::array::from_fn(|_| std::array::from_fn(|_| self.random.below(bound) as u8))
    }
}
