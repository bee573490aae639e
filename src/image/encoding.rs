//! The fields of a bundle. They follow from what a machine's fingerprint covers, and from nothing else.
//!
//! A bundle is a control transfer, and then a fixed number of *parts*. An instruction has a part in each of its clusters.

use crate::asm::{Control, Register};
use crate::machine::{ClusterId, FileId, Machine, Operation, OperationId};

/// Trap sites are numbered in the same field.
const LEAST_TARGET_BITS: u32 = 16;
/// A scale is held as its logarithm.
pub const SCALE_BITS: u32 = 3;

/// Bits of a little-endian number. It may have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub at: u32,
    pub bits: u32,
}

pub struct Encoding<'m> {
    pub machine: &'m Machine,
    /// Those of the opcodes from 1 up.
    pub operations: Vec<OperationId>,
    pub operand: OperandFields,
    pub control: ControlFields,
    pub part: PartFields,
    pub detail: DetailFields,
    /// Those of the bundle. Unless they name their clusters, each cluster has its slots in turn.
    pub parts: Vec<Field>,
}

pub struct OperandFields {
    pub number: Field,
    /// XORed with the part's own, so that the clusters of a SIMD instruction have the same bits.
    pub cluster: Field,
    /// 0 for none, [`OperandFields::IMMEDIATE`], and then the files.
    pub kind: Field,
}

pub struct ControlFields {
    pub transfer: Field,
    pub comparison: Field,
    pub sides: [Field; 2],
    pub immediate: Field,
    pub target: Field,
}

pub struct PartFields {
    /// A bit for each, if the clusters share the parts.
    pub clusters: Field,
    /// 0 in all but the first part of an instruction.
    pub opcode: Field,
    pub results: Vec<Field>,
    pub sources: Vec<Field>,
    pub guard: Field,
    pub if_zero: Field,
    pub immediate: Field,
    pub detail: Field,
}

/// An access has the first three, and any other operation the last two.
pub struct DetailFields {
    /// Or the address, the step or the scale.
    pub offset: Field,
    pub is_indexed: Field,
    pub increments: Field,
    pub literal: Field,
    pub page: Field,
}

/// In the order of their numbers, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Jump = 1,
    Branch,
    Call,
    Return,
    Trap,
    TrapIf,
    Halt,
    Loop,
    EndLoop,
}

/// Where a register of an instruction is named: in which of its parts, and in which operand of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub part: usize,
    pub operand: usize,
}

/// Those that tell so many things apart.
pub fn bits_for(count: u32) -> u32 {
    count.next_power_of_two().ilog2()
}

/// Lays fields end to end.
#[derive(Default)]
struct Row(u32);

impl Row {
    fn next(&mut self, bits: u32) -> Field {
        self.0 += bits;
        Field { at: self.0 - bits, bits }
    }
}

impl<'m> Encoding<'m> {
    pub fn of(machine: &'m Machine) -> Encoding<'m> {
        let mut operations = Vec::from_iter(machine.operation_ids());
        operations.sort_by_key(|&id| &machine[id].name);
        let most =
            |measure: &dyn Fn(&Operation) -> u32| machine.operations.iter().map(measure).max().unwrap_or(0);
        let clusters = machine.clusters.len() as u32;

        let row = &mut Row::default();
        let operand = OperandFields {
            number: row.next(machine.files.iter().map(|file| bits_for(file.registers)).fold(1, u32::max)),
            cluster: row.next(bits_for(clusters)),
            kind: row.next(bits_for(OperandFields::FIRST_FILE + machine.files.len() as u32)),
        };
        let operand_bits = row.0;

        let bundle = &mut Row::default();
        let control = ControlFields {
            transfer: bundle.next(bits_for(1 + Transfer::ALL.len() as u32)),
            comparison: bundle.next(4),
            sides: [(); 2].map(|()| bundle.next(operand_bits)),
            immediate: bundle.next(machine.control.immediates.bits),
            target: bundle.next(bits_for(machine.program_bundles).max(LEAST_TARGET_BITS)),
        };

        let (access, other, addressing) = (&mut Row::default(), &mut Row::default(), machine.addressing);
        let detail = DetailFields {
            // It is signed, and an address is not.
            offset: access.next(addressing.offsets.bits.max(addressing.address_bits + 1).min(32)),
            is_indexed: access.next(addressing.is_indexed.into()),
            increments: access.next(machine.post_increment.into()),
            literal: other
                .next(most(&|it| it.meaning.shape().literal.map_or(0, |kind| kind.maximum().count_ones()))),
            page: other
                .next(most(&|it| it.meaning.shape().page.map_or(0, |_| bits_for(machine[it.unit].pages)))),
        };

        let slots = clusters * machine.slots;
        let count =
            machine.bundle_instructions.map_or(slots, |count| slots.min(count * most(&|it| it.words.into())));
        let each =
            |operation: &Operation, registers: usize| registers.div_ceil(operation.words.into()) as u32;
        let read = |it: &Operation| {
            address_operands(it, machine) + it.sources.iter().map(|it| usize::from(it.words)).sum::<usize>()
        };
        let (row, has_guards) = (&mut Row::default(), u32::from(machine.control.has_predication));
        let part = PartFields {
            clusters: row.next(if count < slots { clusters } else { 0 }),
            opcode: row.next(bits_for(1 + operations.len() as u32)),
            results: (0..most(&|it| each(it, it.result.words.into())))
                .map(|_| row.next(operand_bits))
                .collect(),
            sources: (0..most(&|it| each(it, read(it)))).map(|_| row.next(operand_bits)).collect(),
            guard: row.next(has_guards * operand_bits),
            if_zero: row.next(has_guards),
            immediate: row.next(most(&|it| it.immediates.bits.min(32 - it.immediates.shift))),
            detail: row.next(access.0.max(other.0)),
        };
        let parts = (0..count).map(|_| bundle.next(row.0)).collect();
        Encoding { machine, operations, operand, control, part, detail, parts }
    }

    pub fn bundle_bits(&self) -> u32 {
        self.parts.last().map_or(0, |part| part.end())
    }

    pub fn bundle_bytes(&self) -> usize {
        self.bundle_bits().div_ceil(8) as usize
    }

    pub fn shares_parts(&self) -> bool {
        self.part.clusters.bits > 0
    }

    pub fn opcode(&self, operation: OperationId) -> u32 {
        let name = |id: &OperationId| &self.machine[*id].name;
        1 + self.operations.binary_search_by_key(&name(&operation), name).expect("each has one") as u32
    }

    /// Those of each source. They follow the registers of an address, which are the first part's first operands.
    pub fn source_positions(&self, operation: &Operation) -> Vec<Vec<Position>> {
        let mut all = positions(operation).skip(address_operands(operation, self.machine));
        operation.sources.iter().map(|source| all.by_ref().take(source.words.into()).collect()).collect()
    }

    pub fn result_positions(&self, operation: &Operation) -> Vec<Position> {
        positions(operation).take(operation.result.words.into()).collect()
    }

    /// The parts of a cluster go by this, the greatest first. So an instruction has the same slot in all its clusters, and
    /// those that take several units come to the first copies.
    pub fn precedence(operation: &Operation) -> (u8, u32) {
        (operation.words, operation.takes)
    }
}

/// Registers are dealt to the parts in turn.
fn positions(operation: &Operation) -> impl Iterator<Item = Position> {
    let parts = usize::from(operation.words);
    (0..).map(move |register| Position { part: register % parts, operand: register / parts })
}

/// The base, and the index if the machine has any.
pub fn address_operands(operation: &Operation, machine: &Machine) -> usize {
    operation.meaning.bytes().map_or(0, |_| 1 + usize::from(machine.addressing.is_indexed))
}

impl Field {
    pub fn end(self) -> u32 {
        self.at + self.bits
    }

    pub fn within(self, outer: Field) -> Field {
        Field { at: outer.at + self.at, ..self }
    }

    /// It has at most 32 bits.
    pub fn get(self, bytes: &[u8]) -> u32 {
        (self.at..self.end())
            .rev()
            .fold(0, |value, bit| value << 1 | u32::from(bytes[bit as usize / 8] >> (bit % 8) & 1))
    }

    pub fn get_signed(self, bytes: &[u8]) -> u32 {
        (self.get(bytes).unbounded_shl(32 - self.bits) as i32).unbounded_shr(32 - self.bits) as u32
    }

    /// It must be zero so far. It keeps the low bits of the value.
    pub fn set(self, bytes: &mut [u8], value: u32) {
        for (bit, from) in (self.at..self.end()).zip(0..32) {
            bytes[bit as usize / 8] |= ((value >> from) as u8 % 2) << (bit % 8);
        }
    }
}

impl OperandFields {
    pub const IMMEDIATE: u32 = 1;
    pub const FIRST_FILE: u32 = 2;

    /// What stands above the number, in a part of cluster `own`.
    pub fn bank(&self, cluster: ClusterId, file: FileId, own: ClusterId) -> u32 {
        (OperandFields::FIRST_FILE + u32::from(file.0)) << self.cluster.bits | u32::from(cluster.0 ^ own.0)
    }

    pub fn of_register(&self, Register { cluster, file, number }: Register, own: ClusterId) -> u32 {
        self.bank(cluster, file, own) << self.number.bits | u32::from(number)
    }
}

impl Transfer {
    pub const ALL: [Transfer; 9] = [
        Transfer::Jump,
        Transfer::Branch,
        Transfer::Call,
        Transfer::Return,
        Transfer::Trap,
        Transfer::TrapIf,
        Transfer::Halt,
        Transfer::Loop,
        Transfer::EndLoop,
    ];

    pub fn of(control: &Control) -> Transfer {
        match control {
            Control::Jump { .. } => Transfer::Jump,
            Control::Branch { .. } => Transfer::Branch,
            Control::Call { .. } => Transfer::Call,
            Control::Return => Transfer::Return,
            Control::Trap { .. } => Transfer::Trap,
            Control::TrapIf { .. } => Transfer::TrapIf,
            Control::Halt => Transfer::Halt,
            Control::Loop { .. } => Transfer::Loop,
            Control::EndLoop { .. } => Transfer::EndLoop,
        }
    }

    pub fn name(self) -> &'static str {
        ["jump", "branch", "call", "return", "trap", "trap_if", "halt", "loop", "endloop"][self as usize - 1]
    }
}
