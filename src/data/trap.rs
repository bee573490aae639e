//! The reasons for which a kernel may stop early.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TrapKind {
    OutOfBounds,
    DivisionByZero,
    ZeroStep,
    LengthMismatch,
    Assertion,
    /// A failed `assert_eq`.
    Unequal,
    /// The lanes of a protected value differ.
    Fault,
    /// A property passes over this input.
    Assumption,
}

impl TrapKind {
    pub const ALL: [TrapKind; 8] = [
        TrapKind::OutOfBounds,
        TrapKind::DivisionByZero,
        TrapKind::ZeroStep,
        TrapKind::LengthMismatch,
        TrapKind::Assertion,
        TrapKind::Unequal,
        TrapKind::Fault,
        TrapKind::Assumption,
    ];

    /// The word for it in IR text, assembly and JSON.
    pub fn name(self) -> &'static str {
        match self {
            TrapKind::OutOfBounds => "bounds",
            TrapKind::DivisionByZero => "division",
            TrapKind::ZeroStep => "step",
            TrapKind::LengthMismatch => "length",
            TrapKind::Assertion => "assert",
            TrapKind::Unequal => "assert_eq",
            TrapKind::Fault => "fault",
            TrapKind::Assumption => "assume",
        }
    }
}

impl fmt::Display for TrapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            TrapKind::OutOfBounds => "index or range out of bounds",
            TrapKind::DivisionByZero => "division by zero",
            TrapKind::ZeroStep => "a loop's step is zero",
            TrapKind::LengthMismatch => "the slices given to `copy` differ in length",
            TrapKind::Assertion => "assertion failed",
            TrapKind::Unequal => "assertion failed: the values differ",
            TrapKind::Fault => "fault detected",
            TrapKind::Assumption => "an assumption is false",
        })
    }
}
