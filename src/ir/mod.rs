//! The typed SSA form: a control-flow graph whose blocks take parameters.
//!
//! Every value is a scalar. Arrays and records live in byte-addressed memory, laid out as
//! [`crate::data`] says, in a function's slots, in constant data, or behind a pointer parameter.
//!
//! What producers keep to, and passes rely on:
//! - Words have no sign (`bool` is one bit), and no word has zero bits. No operation fails: a
//!   [`Op::TrapIf`] goes before an index or a divisor that may be wrong.
//! - A scalar in memory is loaded and stored with its own type, whole (a `complex` too).
//! - A pointer is a function parameter, a slot, constant data, or an [`Op::Offset`] from a pointer. It is
//!   never stored, selected, returned or passed along an edge, so each has one known root.
//! - Memory written through one pointer parameter is not reached through another.
//! - A slot starts with no defined contents each time its function is called.
//! - A scalar argument is passed as itself. Any other value, or a reference, is a pointer, and the
//!   callee does not write through it unless it is `&mut`. A slice is a pointer, then a 32-bit length.
//! - A scalar result is returned. Any other, but for unit, is written through one more, last, pointer
//!   parameter. Passes may change a function's signature, but not the entry's.
//! - No function calls itself, directly or not.

mod address;
mod build;
mod counted;
mod evaluate;
mod flow;
mod formula;
mod function;
mod gather;
pub mod interpret;
mod op;
mod text;
mod verify;

use std::sync::Arc;

use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};

pub use address::Address;
pub use build::Builder;
pub use counted::{Count, TightLoop};
pub use evaluate::evaluate;
pub use flow::{Flow, Loop};
pub use formula::Formula;
pub use function::{
    Block, BlockId, Checkpoint, Edge, Exit, Function, Inlining, Instruction, Protection, Slot, SlotId,
    Unrolling, Value,
};
pub use gather::{Gather, Run};
pub use op::{Comparison, Elementary, FloatComparison, Matrix, Modular, Op, Table};
pub use verify::verify;

use crate::data::{self, Field};
use crate::diagnostics::Span;

/// Defines a typed `u32` index.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }
    };
}
pub(crate) use handle;

handle!(FunctionId);
handle!(DataId);
handle!(FieldId);

/// A kernel or a test, with all that it reaches.
#[derive(Clone, Debug)]
pub struct Module {
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
    pub fields: Vec<Arc<Field>>,
    pub entry: FunctionId,
    /// The entry as its caller sees it.
    pub signature: data::Signature,
    /// The expressions whose values go to variables, for reports.
    pub assignments: Vec<(Span, String)>,
}

/// A constant in memory.
#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub value: Arc<data::Value>,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// The functions that the entry reaches, each after those that it calls.
    pub fn callees_first(&self) -> Vec<FunctionId> {
        let mut calls = DiGraph::<(), ()>::new();
        self.functions.iter().for_each(|_| _ = calls.add_node(()));
        for (caller, function) in (0u32..).zip(&self.functions) {
            calls.extend_with_edges(function.callees().map(|callee| (caller, callee.0)));
        }
        DfsPostOrder::new(&calls, self.entry.0.into()).iter(&calls).map(|node| node.index().into()).collect()
    }
}

/// The type of a value: `lanes` copies of a scalar, more than one only under `protect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The type of an instruction that gives no value.
    Void,
    Word(u32),
    Pointer,
    F32,
    F64,
    Complex,
    Field {
        id: FieldId,
        bits: u32,
    },
}

impl Type {
    pub const VOID: Type = Type::single(Scalar::Void);
    pub const BOOL: Type = Type::word(1);
    /// The type of lengths and byte offsets.
    pub const INDEX: Type = Type::word(32);
    pub const POINTER: Type = Type::single(Scalar::Pointer);
    pub const F32: Type = Type::single(Scalar::F32);
    pub const F64: Type = Type::single(Scalar::F64);
    pub const COMPLEX: Type = Type::single(Scalar::Complex);

    pub const fn single(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    pub const fn word(bits: u32) -> Type {
        Type::single(Scalar::Word(bits))
    }

    /// The type that holds a scalar of the language, whose field is added to `fields` if it is new.
    pub fn of(ty: &data::Type, fields: &mut Vec<Arc<Field>>) -> Option<Type> {
        Some(match ty {
            data::Type::F32 => Type::F32,
            data::Type::F64 => Type::F64,
            data::Type::Complex => Type::COMPLEX,
            data::Type::Field(field) => {
                let index = fields.iter().position(|known| known == field).unwrap_or_else(|| {
                    fields.push(field.clone());
                    fields.len() - 1
                });
                Type::single(Scalar::Field { id: index.into(), bits: field.bits() })
            }
            _ => Type::word(ty.bits()?),
        })
    }

    /// The width of one lane.
    pub fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Word(bits) | Scalar::Field { bits, .. } => bits,
            Scalar::Pointer | Scalar::F32 => 32,
            Scalar::F64 | Scalar::Complex => 64,
        }
    }

    /// Bytes in memory.
    pub fn size(self) -> u32 {
        data::Type::scalar_size(self.bits())
    }

    pub fn is_word(self) -> bool {
        matches!(self.scalar, Scalar::Word(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64 | Scalar::Complex)
    }

    pub fn field(self) -> Option<FieldId> {
        match self.scalar {
            Scalar::Field { id, .. } => Some(id),
            _ => None,
        }
    }
}
