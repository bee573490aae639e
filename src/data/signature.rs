//! What a kernel takes and gives.

use std::fmt;

use super::Type;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The unit type if there is no result.
    pub result: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub mode: Mode,
    /// The type of the value, of what is borrowed, or of one element of a slice.
    pub ty: Type,
}

impl Parameter {
    /// What it takes in a machine's memory, where a slice is a 32-bit address and length.
    pub fn passed_bytes(&self) -> u64 {
        if self.mode.is_slice() { 8 } else { self.ty.size() }
    }
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Value,
    Reference { mutable: bool },
    Slice { mutable: bool },
}

impl Mode {
    /// Whether the parameter is also an output.
    pub fn is_mutable(self) -> bool {
        matches!(self, Mode::Reference { mutable: true } | Mode::Slice { mutable: true })
    }

    pub fn is_slice(self) -> bool {
        matches!(self, Mode::Slice { .. })
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parameter { name, mode, ty } = self;
        let borrow = if mode.is_mutable() { "&mut " } else { "&" };
        match mode {
            Mode::Value => write!(f, "{name}: {ty}"),
            Mode::Reference { .. } => write!(f, "{name}: {borrow}{ty}"),
            Mode::Slice { .. } => write!(f, "{name}: {borrow}[{ty}]"),
        }
    }
}
