//! The memory of a protected kernel, which has one bank for each lane.

use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// At least 1.
    pub count: u8,
    /// From the start of one bank to that of the next.
    pub stride: u32,
    /// A word in each bank that the loader sets to the bank's own address.
    pub offset_at: Option<u32>,
}

impl Lanes {
    pub const ONE: Lanes = Lanes { count: 1, stride: 0, offset_at: None };

    /// An address of the first bank, and the same in each of the others.
    pub fn copies(self, address: u32) -> impl Iterator<Item = u32> + Clone {
        (0..u32::from(self.count)).map(move |lane| address.wrapping_add(lane * self.stride))
    }

    /// The bytes of one bank.
    pub fn room(self, machine: &Machine) -> u32 {
        if self.count == 1 { machine.memory_bytes } else { self.stride }
    }
}
