//! What a machine costs.

use crate::machine::{Machine, RegisterFile};
use crate::rtl::Core;

pub struct Resources {
    /// Of its core, in gate equivalents.
    pub area: u64,
    /// Those of [`Resources::TOTALS`], over all clusters.
    pub totals: [u64; 4],
}

impl Resources {
    pub const TOTALS: [&str; 4] = ["slots", "register_bits", "ports", "units"];

    pub fn of(machine: &Machine) -> Resources {
        let clusters = machine.clusters.len() as u32;
        let of_files =
            |amount: fn(&RegisterFile) -> u32| clusters * machine.files.iter().map(amount).sum::<u32>();
        let totals = [
            clusters * machine.slots,
            of_files(|file| file.registers) * machine.word_bits,
            of_files(|file| file.read_ports + file.write_ports),
            machine.unit_ids().map(|id| machine.copies_of(id)).sum(),
        ];
        Resources { area: Core::of(machine).parts.area(), totals: totals.map(u64::from) }
    }
}
