//! What every stage agrees on about a program's data: types, their layout in memory, values, and
//! the signature and traps through which a kernel meets its caller.

pub mod bits;
mod enumeration;
mod field;
mod signature;
mod trap;
mod types;
mod value;

pub use enumeration::Enumeration;
pub use field::{Field, gf256_multiply};
pub use signature::{Mode, Parameter, Signature};
pub use trap::TrapKind;
pub use types::{Record, Type};
pub use value::{Value, write_complex};
