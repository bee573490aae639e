//! Bits as a bundle. It reads what it needs, and gives `None` for what names nothing. Packing again shows the rest.

use super::encoding::{Encoding, Field, OperandFields, Position, Transfer};
use crate::asm::{Address, Bundle, Condition, Control, Guard, Instruction, Register, Source};
use crate::machine::{ClusterId, Comparison, FileId};

impl Encoding<'_> {
    pub(super) fn unpack(&self, bytes: &[u8]) -> Option<Bundle> {
        let (reader, slots) = (Reader { encoding: self, bytes }, self.machine.slots as usize);
        let own_parts = |cluster: ClusterId| match self.shares_parts() {
            true => self
                .parts
                .iter()
                .copied()
                .filter(|&part| self.part.clusters.within(part).get(bytes) >> cluster.0 & 1 == 1)
                .collect(),
            false => self.parts[cluster.index() * slots..][..slots].to_vec(),
        };
        let by_cluster: Vec<Vec<Field>> = self.machine.cluster_ids().map(own_parts).collect();
        let mut instructions = Vec::new();
        for cluster in self.machine.cluster_ids() {
            for slot in 0..by_cluster[cluster.index()].len() {
                let parts = Vec::from_iter(
                    by_cluster[cluster.index()..].iter().map_while(|parts| parts.get(slot).copied()),
                );
                if let Some(index) = self.part.opcode.within(parts[0]).get(bytes).checked_sub(1) {
                    instructions.push(reader.instruction(index as usize, cluster, &parts)?);
                }
            }
        }
        let control = match self.control.transfer.get(bytes).checked_sub(1) {
            Some(index) => Some(reader.control(*Transfer::ALL.get(index as usize)?)?),
            None => None,
        };
        Some(Bundle { instructions, control, comments: Vec::new() })
    }
}

struct Reader<'r> {
    encoding: &'r Encoding<'r>,
    bytes: &'r [u8],
}

impl Reader<'_> {
    fn control(&self, transfer: Transfer) -> Option<Control> {
        let fields = &self.encoding.control;
        let side = |at: usize| match self.kind(fields.sides[at]) {
            OperandFields::IMMEDIATE => Some(Source::Immediate(fields.immediate.get_signed(self.bytes))),
            _ => self.register(fields.sides[at], ClusterId(0)).map(Source::from),
        };
        let condition = || {
            let mut all = Comparison::NAMES.into_iter().map(|(comparison, _)| comparison);
            let comparison = all.find(|it| it.outcomes() == fields.comparison.get(self.bytes))?;
            Some(Condition { comparison, left: side(0)?, right: side(1)? })
        };
        let target = fields.target.get(self.bytes) as usize;
        Some(match transfer {
            Transfer::Jump => Control::Jump { target },
            Transfer::Branch => Control::Branch { condition: condition()?, target },
            Transfer::Call => Control::Call { target },
            Transfer::Return => Control::Return,
            Transfer::Trap => Control::Trap { site: target },
            Transfer::TrapIf => Control::TrapIf { condition: condition()?, site: target },
            Transfer::Halt => Control::Halt,
            Transfer::Loop => Control::Loop { count: side(0)? },
            Transfer::EndLoop => Control::EndLoop { target },
        })
    }

    /// `parts` are those of one slot, from that cluster on.
    fn instruction(&self, index: usize, cluster: ClusterId, parts: &[Field]) -> Option<Instruction> {
        let (Reader { encoding, bytes }, id) = (self, *self.encoding.operations.get(index)?);
        let (operation, fields) = (&encoding.machine[id], &encoding.part);
        let (parts, shape) = (parts.get(..operation.words.into())?, operation.meaning.shape());
        let registers = |operands: &[Field], positions: &[Position]| {
            let named = |at: &Position| {
                self.register(
                    operands[at.operand].within(parts[at.part]),
                    ClusterId(cluster.0 + at.part as u8),
                )
            };
            positions.iter().map(named).collect::<Option<_>>()
        };
        let source = |positions: &Vec<Position>| {
            let part = parts[positions[0].part];
            match self.kind(fields.sources[positions[0].operand].within(part)) {
                OperandFields::IMMEDIATE => Some(Source::Immediate(
                    fields.immediate.within(part).get_signed(bytes) << operation.immediates.shift,
                )),
                _ => registers(&fields.sources, positions).map(Source::Registers),
            }
        };
        let detail = |field: Field, part: Field| field.within(fields.detail).within(part).get(bytes) as u8;
        let if_zero = fields.if_zero.within(parts[0]).get(bytes) == 1;
        let guard = Some(fields.guard.within(parts[0])).filter(|field| field.bits > 0);
        Some(Instruction {
            operation: id,
            cluster,
            results: registers(&fields.results, &encoding.result_positions(operation))?,
            sources: encoding.source_positions(operation).iter().map(source).collect::<Option<_>>()?,
            literal: shape.literal.map(|_| detail(encoding.detail.literal, parts[0])),
            pages: parts
                .iter()
                .filter(|_| shape.page.is_some())
                .map(|&part| detail(encoding.detail.page, part))
                .collect(),
            address: if shape.has_address { Some(self.address(parts[0], cluster)?) } else { None },
            guard: guard
                .and_then(|field| self.register(field, cluster))
                .map(|register| Guard { register, if_zero }),
        })
    }

    fn address(&self, part: Field, cluster: ClusterId) -> Option<Address> {
        let (fields, detail) = (&self.encoding.part, &self.encoding.detail);
        let get = |field: Field| field.within(fields.detail).within(part).get_signed(self.bytes);
        let (register, offset) =
            (|at: usize| self.register(fields.sources[at].within(part), cluster), get(detail.offset));
        Some(match register(0) {
            None => Address::Absolute(offset),
            Some(base) if get(detail.is_indexed) != 0 => {
                Address::Indexed { base, index: register(1)?, scale: 1u8.checked_shl(offset)? }
            }
            Some(base) if get(detail.increments) != 0 => Address::PostIncrement { base, step: offset },
            Some(base) => Address::Offset { base, offset },
        })
    }

    fn kind(&self, operand: Field) -> u32 {
        self.encoding.operand.kind.within(operand).get(self.bytes)
    }

    fn register(&self, operand: Field, own: ClusterId) -> Option<Register> {
        let (fields, machine) = (&self.encoding.operand, self.encoding.machine);
        let file = FileId(self.kind(operand).checked_sub(OperandFields::FIRST_FILE)? as u8);
        let cluster = ClusterId(fields.cluster.within(operand).get(self.bytes) as u8 ^ own.0);
        let number = fields.number.within(operand).get(self.bytes) as u16;
        (file.index() < machine.files.len() && cluster.index() < machine.clusters.len()).then_some(Register {
            cluster,
            file,
            number,
        })
    }
}
