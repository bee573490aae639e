//! Loads of what is known to be in memory, and checks that cannot fire.

use std::collections::BTreeMap;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::ir::{Address, Builder, Op, Type, Value};

/// The most bytes of any scalar that an access of another size can overlap.
const WIDEST_SCALAR: u32 = 32;

/// The scalars known to be in memory: by root, then base, then constant offset.
#[derive(Default)]
pub struct Contents(FxHashMap<Value, FxHashMap<Value, BTreeMap<u32, Value>>>);

impl Contents {
    fn at(&mut self, address: Address) -> &mut BTreeMap<u32, Value> {
        self.0.entry(address.root).or_default().entry(address.base).or_default()
    }
}

impl Simplifier<'_> {
    pub(super) fn emit_impure(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        match (&op, arguments) {
            (Op::Load, &[pointer]) => self.emit_load(pointer, ty),
            (Op::Store, &[pointer, value]) => self.emit_store(pointer, value),
            (Op::TrapIf(_), &[zero]) | (Op::Copy(_) | Op::Fill, &[_, _, zero])
                if self.possible(zero).is_zero() =>
            {
                zero
            }
            (Op::TrapIf(_), _) => self.share(op, arguments, ty),
            _ => {
                let value = self.record(op, arguments, ty);
                for pointer in self.function.pointers_written(value) {
                    self.memory.0.remove(&self.function.root(pointer));
                }
                value
            }
        }
    }

    fn emit_load(&mut self, pointer: Value, ty: Type) -> Value {
        let address = Address::of(&self.function, pointer);
        if let Op::Data(data) = self.function[address.root].op
            && address.is_fixed()
            && let Some(constant) = self.globals.data.get(data.index())
            && let Some(rest) = constant.bytes.get(address.constant as usize..)
            && let Some(bytes) = rest.get(..ty.size() as usize)
        {
            return self.constant(ty, UBig::from_le_bytes(bytes));
        }
        match self.memory.at(address).get(&address.constant).copied() {
            Some(known) if self.ty(known) == ty => known,
            _ => {
                let value = self.record(Op::Load, &[pointer], ty);
                self.memory.at(address).insert(address.constant, value);
                value
            }
        }
    }

    fn emit_store(&mut self, pointer: Value, value: Value) -> Value {
        let address = Address::of(&self.function, pointer);
        let size = self.ty(value).size();
        let known = self.memory.at(address);
        if known.get(&address.constant) == Some(&value) {
            return value;
        }
        // The back end merges and splits accesses, so others may overlap this one in part.
        let reach = address.constant.wrapping_sub(WIDEST_SCALAR);
        let near = known.range(reach..).chain(known.range(..reach));
        let overlapped: Vec<u32> = near
            .take_while(|&(at, _)| at.wrapping_sub(reach) < WIDEST_SCALAR + size)
            .filter(|&(&constant, &held)| {
                address.may_overlap(size, &Address { constant, ..address }, self.function[held].ty.size())
            })
            .map(|(&at, _)| at)
            .collect();
        overlapped.iter().for_each(|at| _ = known.remove(at));
        known.insert(address.constant, value);
        self.memory.0.entry(address.root).or_default().retain(|base, _| *base == address.base);
        self.record(Op::Store, &[pointer, value], Type::VOID)
    }
}
