//! A digest of all that decides how a machine runs, by which an assembly file knows its own.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{Addressing, Control, Immediates, Machine, Operation};

impl Machine {
    /// Comments, layout, the machine's name and the order of its operations do not count.
    ///
    /// Built assembly records it, so it must not change between releases: a new key may add to the
    /// digested text only when it differs from its default.
    pub fn fingerprint(&self) -> u64 {
        let cache = self.cache;
        let mut lines = vec![
            format!("clusters {} {} {}", self.clusters.join(" "), self.slots, self.word_bits),
            format!("memory {} {} {}", self.memory_bytes, self.program_bundles, self.call_depth),
            format!("cache {} {} {}", cache.bytes, cache.ways, cache.line_bytes),
        ];
        for (index, file) in self.files.iter().enumerate() {
            lines.push(format!(
                "file {index} {} {} {} {}",
                file.name, file.registers, file.read_ports, file.write_ports
            ));
        }
        for unit in &self.units {
            let figures = [unit.clusters.0.into(), unit.count, unit.latency, unit.busy, unit.pages];
            lines.push(format!("unit {} {figures:?}", unit.name));
        }
        for operation in &self.operations {
            let files: Vec<u8> =
                operation.sources.iter().chain([&operation.result]).map(|operand| operand.files.0).collect();
            let function = self.function(operation.meaning).map(|function| function.text.clone());
            let meaning = function.unwrap_or_else(|| format!("{:?}", operation.meaning));
            lines.push(format!(
                "operation {} {} {meaning} {files:?} {}",
                operation.name, self[operation.unit].name, operation.address_files.0
            ));
        }
        lines.extend(self.departures_from_defaults());
        lines.sort();
        let mut hasher = FnvHasher::default();
        hasher.write(lines.join("\n").as_bytes());
        hasher.finish()
    }

    fn departures_from_defaults(&self) -> Vec<String> {
        let mut lines = vec![
            self.bundle_instructions.map(|most| format!("bundle {most}")),
            self.simd.then(|| "simd".to_owned()),
            (self.receives != 1).then(|| format!("receives {}", self.receives)),
            self.post_increment.then(|| "post-increment".to_owned()),
            (self.control != Control::PLAIN).then(|| {
                let Control { branch_cycles, delay_slots, immediates, has_hardware_loop, has_predication } =
                    self.control;
                format!(
                    "control {branch_cycles} {delay_slots} {} {has_hardware_loop} {has_predication}",
                    immediates.bits
                )
            }),
            (self.addressing != Addressing::PLAIN).then(|| {
                let Addressing { offsets, address_bits, is_indexed, is_aligned, banks, bank_bytes } =
                    self.addressing;
                format!(
                    "addressing {} {address_bits} {is_indexed} {is_aligned} {banks} {bank_bytes}",
                    offsets.bits
                )
            }),
            (self.cache.miss_cycles > 0).then(|| format!("miss {}", self.cache.miss_cycles)),
        ];
        for file in &self.files {
            lines.push(file.is_local.then(|| format!("local {}", file.name)));
            lines.push(file.is_dedicated.then(|| format!("dedicated {}", file.name)));
        }
        for operation in &self.operations {
            let Operation { name, latency, immediates: immediates @ Immediates { bits, shift }, .. } =
                operation;
            lines.push(
                (*latency != self[operation.unit].latency).then(|| format!("latency {name} {latency}")),
            );
            lines.push((*immediates != Immediates::ALL).then(|| format!("immediates {name} {bits} {shift}")));
            lines.push(
                (operation.takes != 1).then(|| format!("takes {} {}", operation.name, operation.takes)),
            );
        }
        lines.into_iter().flatten().collect()
    }
}
