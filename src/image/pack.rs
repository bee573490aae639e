//! A bundle as bits. The order in which its instructions are written does not count.

use std::cmp::Reverse;

use super::encoding::{Encoding, Field, OperandFields, Transfer};
use crate::asm::{Address, Bundle, Control, Instruction, Source};
use crate::machine::ClusterId;

type Part = Vec<u8>;

impl Encoding<'_> {
    /// The bundle must have passed the checker.
    pub(super) fn pack(&self, bundle: &Bundle) -> Vec<u8> {
        let (machine, mut bytes) = (self.machine, vec![0; self.bundle_bytes()]);
        bundle.control.as_ref().inspect(|control| self.pack_control(control, &mut bytes));
        let issues = bundle.issues(machine).into_iter().map(|issue| {
            let first = &bundle.instructions[issue[0]];
            let clusters =
                issue.iter().fold(0u32, |all, &member| all | 1 << bundle.instructions[member].cluster.0);
            (Reverse(Encoding::precedence(&machine[first.operation])), self.parts_of(first), clusters)
        });
        let mut issues = Vec::from_iter(issues);
        issues.sort();

        // Each cluster's own fields, unless the first has all.
        let room = if self.shares_parts() { self.parts.len() } else { machine.slots as usize };
        let mut free = Vec::from_iter(self.parts.chunks(room).map(<[Field]>::iter));
        for (_, parts, clusters) in issues {
            for (offset, mut part) in parts.into_iter().enumerate() {
                self.part.clusters.set(&mut part, clusters << offset);
                let owners = if self.shares_parts() { 1 } else { clusters << offset };
                for (_, fields) in free.iter_mut().enumerate().filter(|(owner, _)| owners >> owner & 1 == 1) {
                    let at = fields.next().expect("the checker counts the slots").at;
                    for (index, &byte) in (0..).zip(&part).filter(|(_, byte)| **byte != 0) {
                        Field { at: at + 8 * index, bits: 8 - byte.leading_zeros() }
                            .set(&mut bytes, byte.into());
                    }
                }
            }
        }
        bytes
    }

    fn pack_control(&self, control: &Control, bytes: &mut [u8]) {
        let fields = &self.control;
        fields.transfer.set(bytes, Transfer::of(control) as u32);
        fields
            .comparison
            .set(bytes, control.condition().map_or(0, |condition| condition.comparison.outcomes()));
        fields.target.set(bytes, control.target().or(control.site()).unwrap_or(0) as u32);
        for (side, source) in fields.sides.iter().zip(control.sources()) {
            match *source {
                Source::Registers(ref registers) => {
                    side.set(bytes, self.operand.of_register(registers[0], ClusterId(0)))
                }
                Source::Immediate(value) => {
                    self.operand.kind.within(*side).set(bytes, OperandFields::IMMEDIATE);
                    fields.immediate.set(bytes, value);
                }
            }
        }
    }

    fn parts_of(&self, instruction: &Instruction) -> Vec<Part> {
        let (operation, fields) = (&self.machine[instruction.operation], &self.part);
        let mut parts = vec![vec![0; self.parts[0].bits.div_ceil(8) as usize]; operation.words.into()];
        let named = |register, part: usize| {
            self.operand.of_register(register, ClusterId(instruction.cluster.0 + part as u8))
        };
        for (at, &result) in self.result_positions(operation).into_iter().zip(&instruction.results) {
            fields.results[at.operand].set(&mut parts[at.part], named(result, at.part));
        }
        for (positions, source) in self.source_positions(operation).into_iter().zip(&instruction.sources) {
            for (at, &register) in positions.iter().zip(source.registers()) {
                fields.sources[at.operand].set(&mut parts[at.part], named(register, at.part));
            }
            if let (&Source::Immediate(value), at) = (source, positions[0]) {
                self.operand
                    .kind
                    .within(fields.sources[at.operand])
                    .set(&mut parts[at.part], OperandFields::IMMEDIATE);
                fields
                    .immediate
                    .set(&mut parts[at.part], (value as i32 >> operation.immediates.shift) as u32);
            }
        }
        for (part, &page) in parts.iter_mut().zip(&instruction.pages) {
            self.detail.page.within(fields.detail).set(part, page.into());
        }

        let first = &mut parts[0];
        fields.opcode.set(first, self.opcode(instruction.operation));
        self.detail.literal.within(fields.detail).set(first, instruction.literal.unwrap_or(0).into());
        if let Some(guard) = instruction.guard {
            fields.guard.set(first, named(guard.register, 0));
            fields.if_zero.set(first, guard.if_zero.into());
        }
        if let Some(address) = instruction.address {
            fields
                .sources
                .iter()
                .zip(address.registers())
                .for_each(|(field, register)| field.set(first, named(register, 0)));
            let (offset, flag) = match address {
                Address::Absolute(offset) | Address::Offset { offset, .. } => (offset, Field::default()),
                Address::Indexed { scale, .. } => (scale.ilog2(), self.detail.is_indexed),
                Address::PostIncrement { step, .. } => (step, self.detail.increments),
            };
            self.detail.offset.within(fields.detail).set(first, offset);
            flag.within(fields.detail).set(first, 1);
        }
        parts
    }
}
