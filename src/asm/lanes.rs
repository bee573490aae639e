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
    /// Whether the loader copies the arguments and compares the outputs, rather than the kernel.
    pub leans_on_loader: bool,
}

impl Lanes {
    pub const ONE: Lanes = Lanes { count: 1, stride: 0, offset_at: None, leans_on_loader: false };

    pub fn directive(self) -> &'static str {
        if self.leans_on_loader { "lanes" } else { "banks" }
    }

    /// Those that the loader gives arguments to, and takes outputs from.
    pub fn served(self) -> Lanes {
        if self.leans_on_loader { self } else { Lanes::ONE }
    }

    /// An address of the first bank, and the same in each of the others.
    pub fn copies(self, address: u32) -> impl Iterator<Item = u32> + Clone {
        (0..u32::from(self.count)).map(move |lane| address.wrapping_add(lane * self.stride))
    }

    /// The bytes of one bank.
    pub fn room(self, machine: &Machine) -> u32 {
        if self.count == 1 { machine.memory_bytes } else { self.stride }
    }
}
