//! The ways in which a run ends before its halt.

use std::fmt;

use crate::asm::SourcePosition;
use crate::data::{TrapKind, Value};
use crate::diagnostics::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: Box<Cause>,
    pub bundle: usize,
    /// Counted from 0.
    pub cycle: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `shown` holds the two sides of a failed `assert_eq`.
    Trap {
        kind: TrapKind,
        position: Option<SourcePosition>,
        shown: Vec<Value>,
    },
    OutOfCycles,
    OutsideMemory {
        address: u32,
        size: u32,
    },
    Misaligned {
        address: u32,
    },
    CallsTooDeep {
        depth: u32,
    },
    ReturnWithoutCall,
    Unwritten {
        register: String,
    },
    StoredTwice {
        address: u32,
    },
}

impl Cause {
    pub fn code(&self) -> Code {
        match self {
            Cause::Trap { .. } => Code::Trapped,
            Cause::OutOfCycles => Code::OutOfCycles,
            Cause::OutsideMemory { .. }
            | Cause::Misaligned { .. }
            | Cause::CallsTooDeep { .. }
            | Cause::ReturnWithoutCall => Code::Crashed,
            Cause::Unwritten { .. } => Code::UnwrittenRegister,
            Cause::StoredTwice { .. } => Code::DoubleWrite,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &*self.cause {
            Cause::Trap { kind, .. } => write!(formatter, "{kind}"),
            Cause::OutOfCycles => write!(formatter, "the kernel did not stop within {} cycles", self.cycle),
            Cause::OutsideMemory { address, size } => {
                write!(formatter, "an access at {address:#x} is outside memory, which ends at {size:#x}")
            }
            Cause::Misaligned { address } => write!(formatter, "an access at {address:#x} is not aligned"),
            Cause::CallsTooDeep { depth } => {
                write!(formatter, "calls nest deeper than the {depth} that the machine allows")
            }
            Cause::ReturnWithoutCall => write!(formatter, "a return has no call to return from"),
            Cause::Unwritten { register } => {
                write!(formatter, "`{register}` is read before any result has arrived in it")
            }
            Cause::StoredTwice { address } => {
                write!(formatter, "one bundle stores twice to the byte at {address:#x}")
            }
        }
    }
}
