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
mod evaluate;
mod flow;
mod formula;
mod frequency;
mod function;
mod gather;
pub mod interpret;
mod module;
mod op;
#[cfg(test)]
mod parse;
mod text;
mod types;
mod verify;

pub use address::{Address, Extent};
pub use build::{Appender, Builder};
pub use evaluate::evaluate;
pub use flow::{Flow, Loop};
pub use formula::Formula;
pub use function::{
    Block, BlockId, Checkpoint, Edge, Exit, Function, Inlining, Instruction, Protection, SlotId, Unrolling,
    Value,
};
pub use gather::{Gather, Run};
pub use op::{
    Comparison, Elementary, FloatComparison, Intrinsic, Matrix, Modular, NativeId, Op, Routine, Shown, Table,
};

#[cfg(test)]
pub use parse::{parse, reread};
pub use verify::verify;

pub use self::module::{Data, DataId, FunctionId, Module};
pub use self::types::{FieldId, Scalar, Type};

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
