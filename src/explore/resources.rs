//! What a machine costs. There is no model of area, so each kind of hardware is counted by itself, and one
//! machine is cheaper than another only if it has no more of any kind.

use std::collections::BTreeMap;

use crate::machine::{Machine, Operation, RegisterFile, UnitId};

pub struct Resources {
    /// Over all clusters. More is always dearer, and what is missing is 0.
    amounts: BTreeMap<String, u64>,
    /// Those of [`Resources::TOTALS`].
    pub totals: [u64; 4],
}

impl Resources {
    /// The sums that are shown.
    pub const TOTALS: [&str; 4] = ["slots", "register_bits", "ports", "units"];

    pub fn of(machine: &Machine) -> Resources {
        let clusters = machine.clusters.len() as u32;
        let slots = clusters * machine.slots;
        let whole = [
            ("slots", slots),
            ("instructions", machine.bundle_instructions.map_or(slots, |most| most.min(slots))),
            ("word_bits", machine.word_bits),
            ("simd", machine.simd.into()),
            ("receives", machine.receives),
            ("post_increment", machine.post_increment.into()),
            ("data_bytes", machine.memory_bytes),
            ("program_bundles", machine.program_bundles),
            ("call_depth", machine.call_depth),
            ("cache bytes", machine.cache.bytes),
            ("cache ways", machine.cache.ways),
        ];
        let mut amounts = BTreeMap::from(whole.map(|(name, amount)| (name.to_owned(), u64::from(amount))));
        let mut add = |owner: &str, kinds: &[(&str, u32)]| {
            amounts.extend(kinds.iter().map(|&(kind, amount)| (format!("{owner} {kind}"), amount.into())));
        };
        for file in &machine.files {
            let kinds = [
                ("registers", clusters * file.registers),
                ("read ports", clusters * file.read_ports),
                ("write ports", clusters * file.write_ports),
                ("shared", (!file.is_local).into()),
            ];
            add(&file.name, &kinds);
        }
        let units = || {
            machine.units.iter().zip((0..=u8::MAX).map(UnitId)).filter(|&(_, id)| machine.copies_of(id) > 0)
        };
        for (unit, id) in units() {
            // A unit that is quicker, or free again sooner, is dearer.
            let kinds = [
                ("copies", machine.copies_of(id)),
                ("pages", machine.pages_of(id)),
                ("speed", u32::MAX - unit.latency),
                ("rate", u32::MAX - unit.busy),
            ];
            add(&unit.name, &kinds);
        }
        for Operation { name, sources, result, takes, .. } in &machine.operations {
            let paths = sources.iter().chain([result]).map(|operand| operand.files.0.count_ones());
            add(name, &[("paths", paths.sum()), ("thrift", u32::MAX - takes)]);
        }

        let of_files =
            |amount: fn(&RegisterFile) -> u32| clusters * machine.files.iter().map(amount).sum::<u32>();
        let totals = [
            slots,
            of_files(|file| file.registers) * machine.word_bits,
            of_files(|file| file.read_ports + file.write_ports),
            units().map(|(_, id)| machine.copies_of(id)).sum(),
        ];
        Resources { amounts, totals: totals.map(u64::from) }
    }

    pub fn fits_within(&self, other: &Resources) -> bool {
        self.amounts.iter().all(|(name, amount)| amount <= other.amounts.get(name).unwrap_or(&0))
    }
}
