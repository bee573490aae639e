//! Pointers and accesses. Whatever is constant in an address goes into the instruction.

use smallvec::SmallVec;

use super::selector::Selector;
use super::statics;
use crate::asm;
use crate::backend::code::{Access, Action, Addressing, Word};
use crate::ir::{Address, Function, Op, Type, Value};
use crate::machine::{Meaning, Span};

const ADD: Meaning = Meaning::Add(Span::Words(1));

/// For each value, whether it is a pointer to which a constant is added.
pub fn stepped_from(function: &Function) -> Vec<bool> {
    let mut stepped = vec![false; function.instructions.len()];
    for value in function.placed() {
        if let (Op::Offset, &[pointer, step]) = function.parts(value) {
            stepped[pointer.index()] |= function.constant(step).is_some();
        }
    }
    stepped
}

impl Selector<'_, '_> {
    pub(super) fn static_address(&mut self, object: Value) -> u32 {
        let op = &self.function[object].op;
        *self.addresses.entry(op.clone()).or_insert_with(|| match op {
            Op::Slot(slot) => self.statics.slots[&(self.id, *slot)],
            Op::Data(data) => statics::constant(self.module, *data, &mut self.selected.memory),
            _ => unreachable!("{op:?} is used before it is defined"),
        })
    }

    /// Adds a run-time offset to a run-time pointer where the function does, so a loop need not.
    pub(super) fn offset(&mut self, pointer: Value) {
        let (root, step) = (self.function[pointer].arguments[0], self.function[pointer].arguments[1]);
        if self.function.constant(step).is_none()
            && let root @ Word::Temp(_) = self.word(root)
        {
            let step = self.word(step);
            let sum = self.plain(ADD, &[root, step]);
            self.define(pointer, &[sum], u32::MAX.into());
        }
    }

    /// A pointer as one word.
    pub(super) fn pointer(&mut self, pointer: Value) -> Word {
        match self.register_and_constant(pointer) {
            (None, constant) => Word::Immediate(constant),
            (Some(register), 0) => register,
            (Some(register), constant) => self.plain(ADD, &[register, Word::Immediate(constant)]),
        }
    }

    fn register_and_constant(&mut self, pointer: Value) -> (Option<Word>, u32) {
        let parts = match self.function.parts(pointer) {
            _ if self.is_defined(pointer) => [self.word(pointer), Word::Immediate(0)],
            (Op::Offset, &[inner, step]) => {
                let (register, constant) = self.register_and_constant(inner);
                match (register, self.word(step)) {
                    (Some(register), Word::Immediate(step)) => {
                        [register, Word::Immediate(constant.wrapping_add(step))]
                    }
                    (Some(register), step) => [self.plain(ADD, &[register, step]), Word::Immediate(constant)],
                    (None, step) => [step, Word::Immediate(constant)],
                }
            }
            _ => return (None, self.static_address(pointer)),
        };
        parts.into_iter().fold((None, 0), |(register, constant), part| match part {
            Word::Immediate(more) => (register, constant.wrapping_add(more)),
            _ => (Some(part), constant),
        })
    }

    /// A load that `extends` gives its sign to all 32 bits.
    pub(super) fn access(&mut self, value: Value, extends: bool) -> SmallVec<[Word; 2]> {
        let arguments = &self.function[value].arguments;
        let place @ (address, size) = self.function.access(value).expect("it is a load or a store");
        let mut sources: Vec<Word> = arguments[1..].iter().map(|&stored| self.word(stored)).collect();
        let is_pair = self.function[arguments.get(1).copied().unwrap_or(value)].ty == Type::COMPLEX;
        let meaning = match (sources.is_empty(), is_pair) {
            (true, true) => Meaning::LoadPair,
            (false, true) => Meaning::StorePair,
            (true, false) if extends => Meaning::LoadSigned { bytes: size as u8 },
            (true, false) => Meaning::Load { bytes: size as u8 },
            (false, false) => Meaning::Store { bytes: size as u8 },
        };
        let operation = self.selected.catalog.required(meaning);
        let addressing = if self.selected.catalog.machine.allows_index(operation)
            && let Some((registers, scale)) = self.indexed(address)
        {
            sources.extend(registers);
            Addressing::Indexed { scale }
        } else {
            let (register, constant) = self.register_and_constant(arguments[0]);
            sources.extend(register);
            if register.is_some() { Addressing::Offset(constant) } else { Addressing::Absolute(constant) }
        };
        let stride = self.strides.get(&address.base).copied();
        self.push(
            Action::Access(operation.into(), Access { addressing, place: Some(place), stride, guard: None }),
            &sources,
        )
    }

    /// The base, the index and its scale, if that saves an operation.
    fn indexed(&mut self, address: Address) -> Option<([Word; 2], u8)> {
        let (Op::Offset, &[root, step]) = self.function.parts(address.base) else { return None };
        let scaled = self.function.multiple(step).and_then(|(index, factor)| {
            // The index is right only in the bits that the product demands.
            let is_exact = self.held((index, 0)) | &self.bits.possible[index.index()]
                == self.bits.possible[index.index()];
            Some((
                index,
                u8::try_from(factor).ok().filter(|scale| asm::Address::SCALES.contains(scale) && is_exact)?,
            ))
        });
        let base = match self.word(root) {
            Word::Immediate(start)
                if scaled.is_some()
                    && self.flow.depth(self.source_block) > 0
                    && !self.is_stepped_from[address.base.index()] =>
            {
                Word::Immediate(start.wrapping_add(address.constant))
            }
            register @ Word::Temp(_) if !self.is_stepped_from[address.base.index()] => register,
            _ => return None,
        };
        let (index, scale) = scaled.unwrap_or((step, 1));
        Some(([base, self.word(index)], scale))
    }
}
