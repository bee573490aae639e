//! What to try. A change to the machine is only proposed here: it is shown once it has been measured, and if it gains.

use std::collections::BTreeMap;

use super::lines::Account;
use super::steps::Work;
use super::{Profile, percentage};
use crate::backend::Cause;
use crate::diagnostics::{counted, grouped, listed};
use crate::machine::{FileId, Override, UnitId};

/// A smaller part of the run's cycles is not worth advice.
const NOTABLE: f64 = 0.1;
/// A unit with less to do is not the reason for anything.
const BUSY: f64 = 0.3;

#[derive(Clone)]
pub struct Change {
    /// As in "The store unit is busy for 95% of the run".
    pub reason: String,
    pub settings: Vec<Override>,
}

pub struct MeasuredChange {
    pub change: Change,
    pub cycles: u64,
    pub area: u64,
}

fn setting(key: impl Into<String>, value: impl ToString) -> Override {
    Override { key: key.into(), value: value.to_string() }
}

impl Profile<'_> {
    fn is_notable(&self, cycles: u64) -> bool {
        cycles as f64 >= NOTABLE * self.figures.cycles as f64
    }

    fn share_of(&self, causes: &[Cause]) -> u64 {
        causes.iter().filter_map(|cause| self.bound.shares.get(cause)).sum()
    }

    /// Those that could help.
    pub fn changes(&self) -> Vec<Change> {
        let (machine, total, mut changes) = (self.machine, self.figures.cycles as f64, Vec::new());
        let mut add = |reason: &str, settings: Vec<Override>| {
            changes.push(Change { reason: reason.to_owned(), settings })
        };
        let clusters = machine.clusters.len() as u32;
        let filled = self.slots_taken() as f64 / total / f64::from(clusters * machine.slots);
        let more_of =
            |unit: UnitId| setting(format!("units.{}.count", machine[unit].name), 2 * machine[unit].count);
        let busy = Vec::from_iter(machine.unit_ids().filter(|&unit| self.load_of(unit) >= BUSY));
        let ports = |key: &str, count: fn(&crate::machine::RegisterFile) -> u32, file: FileId| {
            setting(format!("files.{}.{key}", machine[file].name), (2 * count(&machine[file])).min(255))
        };
        let (reads, writes) = (
            |file| ports("read_ports", |it| it.read_ports, file),
            |file| ports("write_ports", |it| it.write_ports, file),
        );

        if filled >= 0.5 || self.is_notable(self.share_of(&[Cause::Slots, Cause::Pool])) {
            let reason = format!("{} of the slots are taken", percentage(filled));
            let room = machine.bundle_instructions.map(|most| setting("bundle_instructions", 2 * most));
            let wider = [setting("slots", 2 * machine.slots), reads(FileId::DATA), writes(FileId::DATA)];
            add(&reason, [setting("clusters", 2 * clusters)].into_iter().chain(room.clone()).collect());
            add(
                &reason,
                wider.into_iter().chain(room.clone()).chain(busy.iter().copied().map(more_of)).collect(),
            );
            room.into_iter().for_each(|room| add(&reason, vec![room]));
        }
        for &id in &busy {
            let (unit, key) = (&machine[id], |key: &str| format!("units.{}.{key}", machine[id].name));
            let reason =
                format!("The {} unit is busy for {} of the run", unit.name, percentage(self.load_of(id)));
            if unit.busy > 1 {
                add(&reason, vec![setting(key("busy"), 1)]);
            }
            if unit.count < machine.slots * unit.busy {
                add(&reason, vec![more_of(id)]);
            }
            if machine.clusters_with(id) < clusters {
                add(
                    &reason,
                    vec![setting(key("clusters"), format!("{:?}", machine.clusters).replace(' ', ""))],
                );
            }
        }
        for (id, cycles) in self.waits_on_paths().into_iter().filter(|&(_, cycles)| self.is_notable(cycles)) {
            let (unit, halved) =
                (&machine[id], |key: String, cycles: u32| (cycles > 1).then(|| setting(key, cycles / 2)));
            let own = machine.operations.iter().filter(|it| it.unit == id && it.latency != unit.latency);
            let own = own.map(|it| halved(format!("operations.{}.latency", it.name), it.latency));
            let shared = [("latency", unit.latency), ("busy", unit.busy)]
                .map(|(key, cycles)| halved(format!("units.{}.{key}", unit.name), cycles));
            let reason = format!(
                "The critical paths spend {} of the run in the {} unit",
                self.share(cycles as f64),
                unit.name
            );
            add(&reason, shared.into_iter().chain(own).flatten().collect());
        }
        for file in machine.all_files().iter() {
            let (used, own) = (&self.files[file.index()], &machine[file]);
            for (noun, load, setting) in [
                ("read", self.mean(&used.reads) / f64::from(own.read_ports), reads(file)),
                ("write", self.mean(&used.writes) / f64::from(own.write_ports), writes(file)),
            ] {
                if load >= 2.0 * BUSY {
                    add(
                        &format!("The {noun} ports of {} are {} busy", own.name, percentage(load)),
                        vec![setting],
                    );
                }
            }
            if self.figures.size.spills > 0 && (file == FileId::DATA || used.live.contains(&own.registers)) {
                let reason = format!("The code has {}", counted(self.figures.size.spills as usize, "spill"));
                add(&reason, vec![setting(format!("files.{}.registers", own.name), 2 * own.registers)]);
            }
        }
        let stalls = self.figures.stalls;
        let remedies = [
            (stalls.branches, "Taken branches", setting("control.hardware_loop", true)),
            (
                stalls.branches,
                "Taken branches",
                setting("control.branch_cycles", machine.control.branch_cycles / 2),
            ),
            (stalls.banks, "Memory banks", setting("memory.banks", 2 * machine.addressing.banks)),
            (stalls.misses, "Cache misses", setting("cache.line_bytes", 2 * machine.cache.line_bytes)),
        ];
        for (cycles, cause, setting) in remedies.into_iter().filter(|it| self.is_notable(2 * it.0)) {
            add(&format!("{cause} stall it for {} cycles", grouped(cycles)), vec![setting]);
        }
        changes
    }

    /// For each unit, the cycles that the critical paths spend in its slow operations.
    fn waits_on_paths(&self) -> BTreeMap<UnitId, u64> {
        let mut cycles = BTreeMap::new();
        for step in self.steps.iter().filter(|step| step.is_critical && step.latency() > 1) {
            let Some(operation) = step.operation else { continue };
            *cycles.entry(self.machine[operation].unit).or_default() +=
                self.runs(step) * u64::from(step.latency());
        }
        cycles
    }

    /// On the program. Text between backticks is code.
    pub(super) fn hints(&self) -> Vec<String> {
        let mut hints = Vec::new();
        if self.is_notable(self.share_of(&[Cause::CriticalPath, Cause::Recurrence])) {
            hints.push(
                "Operations wait for one another. Interleave independent work, such as a second block."
                    .to_owned(),
            );
        }
        if self.is_notable(self.share_of(&[
            Cause::CriticalPath,
            Cause::Recurrence,
            Cause::Slots,
            Cause::Pool,
        ])) {
            hints.push(format!(
                "Most slots go to {}. `cdsl suggest` looks for custom instructions that stand for several.",
                self.commonest_operations()
            ));
        }
        if self.is_notable(self.share_of(&[Cause::Control, Cause::TakenBranches])) {
            hints.push(
                "Branch less. `#[unroll]` removes a loop's branch, and `select` that of an `if`.".to_owned(),
            );
        }
        if self.figures.size.spills > 0 {
            hints.push(format!(
                "Registers run out, and the code has {}. Keep fewer values live at once.",
                counted(self.figures.size.spills as usize, "spill")
            ));
        }
        if self.is_notable(self.slots_of(Work::Check)) {
            let checks = grouped(self.slots_of(Work::Check));
            hints.push(format!("Checks run {checks} times, and what they guard waits for them. An index needs none if its type, a mask or its loop keeps it in range."));
        }
        for dropped in
            self.machine.dropped.iter().filter(|dropped| self.machine.function(dropped.meaning).is_some())
        {
            hints.push(format!(
                "The custom instruction `{}` could never issue: {}.",
                dropped.name, dropped.reason
            ));
        }
        hints.extend(self.accounts().into_iter().find_map(|(account, cycles)| match account {
            Account::Line(line) => Some(format!(
                "The hottest line is `{}`, with {} of the cycles.",
                line.name(self.sources),
                self.share(cycles)
            )),
            _ => None,
        }));
        hints
    }

    /// The fewest that make up half of all.
    fn commonest_operations(&self) -> String {
        let mut counts = BTreeMap::<&str, u64>::new();
        for step in self.steps.iter().filter(|step| step.operation.is_some()) {
            *counts.entry(step.mnemonic()).or_default() += self.runs(step) * step.slots();
        }
        let (total, mut counts, mut sum) = (counts.values().sum::<u64>().max(1), Vec::from_iter(counts), 0);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let needed = counts.into_iter().take_while(|&(_, count)| {
            sum += count;
            2 * (sum - count) <= total
        });
        listed(
            needed.map(|(name, count)| format!("`{name}` ({})", percentage(count as f64 / total as f64))),
            "and",
        )
    }
}
