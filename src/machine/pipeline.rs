//! What a real pipeline adds to the plain model: the cost of control transfers, narrow constants, and rules for memory.

use super::error::MachineError;
use super::file::{ControlRow, MemoryRow, Number};
use super::validate::{one_of, optional};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    /// For which the machine stalls after a jump, a call, a return or a branch that is taken.
    pub branch_cycles: u32,
    /// The bundles after one of those, taken or not, that run before it takes effect.
    pub delay_slots: u32,
    /// Of a condition, or of a loop's count.
    pub immediates: Immediates,
    pub has_hardware_loop: bool,
    pub has_predication: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing {
    /// What may be added to a register.
    pub offsets: Immediates,
    /// Of an address that has no register.
    pub address_bits: u32,
    /// Whether an address may be the sum of two registers.
    pub is_indexed: bool,
    pub is_aligned: bool,
    /// Each serves one access in a cycle. With none, memory serves them all.
    pub banks: u32,
    pub bank_bytes: u32,
}

/// The 32-bit words that a field holds: signed numbers of so many `bits`, moved up by `shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediates {
    pub bits: u32,
    pub shift: u32,
}

impl Immediates {
    pub const ALL: Immediates = Immediates { bits: 32, shift: 0 };

    pub(super) fn read(bits: &Option<Number>, key: &str, default: Immediates) -> Result<Self, MachineError> {
        Ok(Immediates { bits: optional(bits, key, default.bits, 0..=32)?, shift: 0 })
    }

    /// What it keeps of a word.
    pub fn cut(self, word: u32) -> u32 {
        match 32u32.saturating_sub(self.bits + self.shift) {
            _ if self.bits == 0 => 0,
            above => ((word << above) as i32 >> above >> self.shift << self.shift) as u32,
        }
    }

    pub fn holds(self, word: u32) -> bool {
        self.cut(word) == word
    }
}

impl std::fmt::Display for Immediates {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Immediates { bits: 0, .. } => write!(formatter, "only 0"),
            Immediates { bits, shift: 0 } => write!(formatter, "signed numbers of {bits} bits"),
            Immediates { bits, shift } => write!(formatter, "signed numbers of {bits} bits, times 2^{shift}"),
        }
    }
}

impl Control {
    pub const PLAIN: Control = Control {
        branch_cycles: 0,
        delay_slots: 0,
        immediates: Immediates::ALL,
        has_hardware_loop: false,
        has_predication: false,
    };

    pub(super) fn read(row: &ControlRow, immediates: Immediates) -> Result<Control, MachineError> {
        Ok(Control {
            branch_cycles: optional(&row.branch_cycles, "branch_cycles", 0, 0..=128)?,
            delay_slots: optional(&row.delay_slots, "delay_slots", 0, 0..=16)?,
            immediates: Immediates::read(&row.immediate_bits, "immediate_bits", immediates)?,
            has_hardware_loop: row.hardware_loop,
            has_predication: row.predication,
        })
    }
}

impl Addressing {
    pub const PLAIN: Addressing = Addressing {
        offsets: Immediates::ALL,
        address_bits: 32,
        is_indexed: true,
        is_aligned: false,
        banks: 0,
        bank_bytes: 4,
    };

    pub(super) fn read(row: &MemoryRow) -> Result<Addressing, MachineError> {
        let sizes = [1, 2, 4, 8, 16, 32, 64];
        Ok(Addressing {
            offsets: Immediates::read(&row.offset_bits, "offset_bits", Immediates::ALL)?,
            address_bits: optional(&row.address_bits, "address_bits", 32, 10..=32)?,
            is_indexed: row.indexed.unwrap_or(true),
            is_aligned: row.aligned,
            banks: optional(&row.banks, "banks", 0, 0..=64)?,
            bank_bytes: row.bank_bytes.as_ref().map_or(Ok(4), |bytes| one_of(bytes, "bank_bytes", &sizes))?,
        })
    }

    /// The bytes that an address with no register reaches.
    pub fn reach(self) -> u64 {
        1 << self.address_bits
    }

    /// A bit for each bank that an access of so many bytes takes.
    pub fn banks_of(self, address: u32, bytes: u32) -> u64 {
        let rows = address / self.bank_bytes..=address.saturating_add(bytes - 1) / self.bank_bytes;
        rows.filter_map(|row| row.checked_rem(self.banks)).fold(0, |banks, bank| banks | 1 << bank)
    }
}

#[test]
fn a_field_holds_signed_numbers() {
    let (low, upper) = (Immediates { bits: 12, shift: 0 }, Immediates { bits: 20, shift: 12 });
    assert_eq!(
        [2047, 2048, -2048i32 as u32, -2049i32 as u32].map(|it| low.holds(it)),
        [true, false, true, false]
    );
    assert_eq!([0x8000_0000, 0x1000, 0x1800].map(|it| upper.holds(it)), [true, true, false]);
    assert_eq!([0, 1].map(|it| Immediates { bits: 0, shift: 0 }.holds(it)), [true, false]);
}
