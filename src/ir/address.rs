//! Where a pointer points.

use super::{Function, Op, Value};

/// A pointer taken apart: `root + variable + constant`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    /// A slot, constant data or a parameter. Different roots do not overlap.
    pub root: Value,
    /// The pointer without its constant part; `root` itself if it has no variable part.
    pub base: Value,
    pub constant: u32,
}

/// The size of an object: so many bytes, or, for a slice, so many for each of a `count`.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bytes: u64,
    pub count: Option<Value>,
}

impl Address {
    pub fn of(function: &Function, pointer: Value) -> Address {
        let mut address = Address { root: pointer, base: pointer, constant: 0 };
        while function[address.root].op == Op::Offset {
            let arguments = &function[address.root].arguments;
            if let Some(bytes) = function.small_constant(arguments[1]).filter(|_| address.is_fixed()) {
                address.constant = address.constant.wrapping_add(bytes);
                address.base = arguments[0];
            }
            address.root = arguments[0];
        }
        address
    }

    /// Whether its distance from the root is a constant.
    pub fn is_fixed(&self) -> bool {
        self.base == self.root
    }

    /// Whether accesses of these sizes could touch one byte.
    pub fn may_overlap(&self, size: u32, other: &Address, other_size: u32) -> bool {
        let distance = other.constant.wrapping_sub(self.constant);
        self.root == other.root
            && (self.base != other.base || distance < size || distance.wrapping_neg() < other_size)
    }
}

impl Function {
    /// The pointers through which an instruction may read memory.
    pub fn pointers_read(&self, value: Value) -> impl Iterator<Item = Value> {
        let arguments = &self[value].arguments[..];
        self.pointers(match self[value].op {
            Op::Load | Op::Call(_) | Op::Protect => arguments,
            Op::Copy(_) => &arguments[1..2],
            _ => &[],
        })
    }

    /// The pointers through which an instruction may write memory.
    pub fn pointers_written(&self, value: Value) -> impl Iterator<Item = Value> {
        let arguments = &self[value].arguments[..];
        self.pointers(match self[value].op {
            Op::Call(_) => arguments,
            Op::Store | Op::Copy(_) | Op::Fill => &arguments[..1],
            _ => &[],
        })
    }

    /// The address and the size of a load or a store.
    pub fn access(&self, value: Value) -> Option<(Address, u32)> {
        let instruction = &self[value];
        let moved = match instruction.op {
            Op::Load => value,
            Op::Store => instruction.arguments[1],
            _ => return None,
        };
        Some((Address::of(self, instruction.arguments[0]), self[moved].ty.size()))
    }

    /// `None` unless the pointer is a slot or a parameter.
    pub fn extent(&self, pointer: Value) -> Option<Extent> {
        if let Op::Slot(slot) = self[pointer].op {
            return Some(Extent { bytes: self.slots[slot.index()].ty.size(), count: None });
        }
        let &(position, bytes) = self.sizes.iter().find(|size| self.parameters()[size.0] == pointer)?;
        let count = self.lengths.contains(&(position + 1)).then(|| self.parameters()[position + 1]);
        Some(Extent { bytes, count })
    }

    /// What is added to its root to make a pointer.
    pub fn offsets(&self, pointer: Value) -> impl Iterator<Item = Value> {
        let is_offset = |pointer: &Value| self[*pointer].op == Op::Offset;
        let chain = std::iter::successors(Some(pointer).filter(is_offset), move |&pointer| {
            Some(self[pointer].arguments[0]).filter(is_offset)
        });
        chain.map(|pointer| self[pointer].arguments[1])
    }

    pub fn root(&self, pointer: Value) -> Value {
        Address::of(self, pointer).root
    }

    fn pointers(&self, values: &[Value]) -> impl Iterator<Item = Value> {
        values.iter().copied().filter(|&value| self[value].ty == super::Type::POINTER)
    }
}
