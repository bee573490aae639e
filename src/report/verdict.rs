//! What binds a kernel, in one sentence, and what to try. Text between backticks is code.

use std::collections::BTreeMap;

use super::Profile;
use super::lines::Account;
use super::steps::Work;
use crate::backend::Cause;
use crate::diagnostics::{grouped, listed};
use crate::machine::{FileId, UnitId};

pub(super) fn percentage(fraction: f64) -> String {
    match 100.0 * fraction {
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

/// A smaller part of the run's cycles is not worth advice.
const NOTABLE: f64 = 0.1;

impl Profile<'_> {
    pub fn verdict(&self) -> String {
        let (cause, cycles) = self.bound.greatest();
        let reason = match cause {
            Cause::CriticalPath => "operations that wait for one another's results take",
            Cause::Recurrence => "each trip of a loop waits for a value from the trip before, which takes",
            Cause::Slots => "issuing its operations alone takes",
            Cause::Unit(_) => "the work of that unit alone takes",
            Cause::Pool => "the work of those units alone takes",
            Cause::Control => "a bundle holds only one branch or check, so they take",
            Cause::ReadPorts => "reading its operands alone takes",
            Cause::WritePorts => "writing its results alone takes",
            Cause::TakenBranches => "the stalls after them take",
            Cause::Misses => "waiting for memory takes",
        };
        let (name, total) = (&self.built.program.signature.name, grouped(self.figures.cycles));
        let bound = format!("{}: {reason} {} of its {total} cycles", self.bound.cause, grouped(cycles));
        if 4 * self.excess() < self.figures.cycles {
            return format!("`{name}` is bound by {bound}.");
        } else if self.excess() <= cycles {
            return format!(
                "`{name}` is bound by {bound}, and {} more go to {}.",
                grouped(self.excess()),
                self.overhead()
            );
        }
        format!(
            "`{name}` loses {} of its {total} cycles to {}; without that loss, it would be bound by {}.",
            grouped(self.excess()),
            self.overhead(),
            self.bound.cause
        )
    }

    /// What most likely keeps the schedule above its bound.
    fn overhead(&self) -> &str {
        let kinds = [Work::Move, Work::Spill, Work::Constant].into_iter();
        let most = kinds
            .max_by_key(|&work| self.slots_of(work))
            .filter(|&work| self.slots_of(work) >= self.excess());
        most.map_or("branches, checks and slots that stay empty", |work| work.name(self.machine))
    }

    pub(super) fn advice(&self) -> Vec<String> {
        let is_notable = |cycles: u64| cycles as f64 >= NOTABLE * self.figures.cycles as f64;
        let mut causes = Vec::from_iter(&self.bound.shares);
        causes.sort_by_key(|(_, cycles)| std::cmp::Reverse(**cycles));
        causes.retain(|&(cause, cycles)| is_notable(*cycles) || *cause == self.bound.greatest().0);
        let mut advice: Vec<String> = causes.into_iter().map(|(&cause, _)| self.remedy(cause)).collect();
        advice.dedup();
        for slow in &self.figures.slow_loops {
            let reasons = slow
                .reasons
                .iter()
                .map(|it| format!(" It is {}: {}. To change that, {}.", it.verdict, it.cause, it.help));
            let share = percentage(slow.share);
            advice.push(format!(
                "The loop at {}:{} takes {share} of the cycles.{}",
                slow.file,
                slow.line,
                reasons.collect::<String>()
            ));
        }
        if self.figures.size.spills > 0 {
            let file =
                self.busiest_file(|file| (&self.files[file.index()].live, self.machine[file].registers));
            advice.push(format!(
                "Registers run out, and spills and reloads issue {} times. Keep fewer values live at once, or try {}.",
                grouped(self.slots_of(Work::Spill)),
                doubled(&format!("files.{}.registers", self.machine[file].name), self.machine[file].registers)
            ));
        }
        let checks = self.steps.iter().filter(|step| step.work == Work::Control && step.mnemonic() == "trap");
        let checks: u64 = checks.map(|step| self.runs(step)).sum();
        if is_notable(checks) {
            advice.push(format!("Checks run {} times, and what they guard waits for them. An index needs none if its type, a mask \
    or its loop keeps it in range.", grouped(checks)));
        } else if is_notable(self.excess()) {
            advice.push(format!(
                "The schedule is {} cycles above its schedule bound. `best`, with a higher `--effort`, may win some back.",
                grouped(self.excess())
            ));
        }
        for dropped in
            self.machine.dropped.iter().filter(|dropped| self.machine.function(dropped.meaning).is_some())
        {
            advice.push(format!(
                "The custom instruction `{}` could never issue: {}.",
                dropped.name, dropped.reason
            ));
        }
        if let Some((line, cycles)) =
            self.accounts().into_iter().find_map(|(account, cycles)| match account {
                Account::Line(line) => Some((line, cycles)),
                Account::Overhead(_) => None,
            })
        {
            let (name, share) = (line.name(self.sources), self.share(cycles));
            advice.push(format!("The hottest line is `{name}`, with {share} of the cycles."));
        }
        advice
    }

    fn remedy(&self, cause: Cause) -> String {
        let machine = self.machine;
        match cause {
            Cause::Slots => format!("Issue fewer operations: most slots go to {}, and a custom instruction can stand for several. {}", self.commonest_operations(), self.more_slots()),
Cause::CriticalPath | Cause::Recurrence => match self.slowest_on_paths() {
                Some(unit) => format!(
                    "Most of the critical path is spent in the {0} unit, and a wider machine will not help. \
                     Interleave independent work, or try `--vary units.{0}.latency={1},{2}`.",
                    machine[unit].name,
                    machine[unit].latency / 2,
                    machine[unit].latency
                ),
                None => "A wider machine will not shorten the critical path. Interleave independent work, such as a \
                         second block, or let a custom instruction take several of its steps."
                    .to_owned(),
            },
            Cause::Unit(id) => {
                let (unit, key) = (&machine[id], |key: &str| format!("units.{}.{key}", machine[id].name));
                let change = if unit.busy > 1 {
                    format!("`--vary {}=1,{}`", key("busy"), unit.busy)
                } else if unit.count < machine.slots {
                    doubled(&key("count"), unit.count)
                } else {
                    format!("more clusters in `{}`", key("clusters"))
                };
                let load = percentage(self.load_of(id));
                format!("The {} unit is busy for {load} of the run. Give it less to do, or try {change}.", unit.name)
            }
            Cause::Pool => "Give those units less to do, or let one more offer their operations.".to_owned(),
            Cause::Control => "Branch less. `#[unroll]` removes a loop's branch, and `select` that of an `if`.".to_owned(),
            Cause::TakenBranches => "Take fewer branches: `#[unroll]` removes a loop's. Or try `--vary control.hardware_loop=false,true`.".to_owned(),
            Cause::Misses => format!("Touch less memory, or try {}.", doubled("cache.line_bytes", machine.cache.line_bytes)),
            Cause::ReadPorts => {
                let file = self.busiest_file(|file| (&self.files[file.index()].reads, machine[file].read_ports));
                let key = format!("files.{}.read_ports", machine[file].name);
                format!("Operations wait to read their operands. Try {}.", doubled(&key, machine[file].read_ports))
            }
            Cause::WritePorts => {
                let file = self.busiest_file(|file| (&self.files[file.index()].writes, machine[file].write_ports));
                let key = format!("files.{}.write_ports", machine[file].name);
                format!("Operations wait to write their results. Try {}.", doubled(&key, machine[file].write_ports))
            }
        }
    }

    fn more_slots(&self) -> String {
        let (machine, clusters) = (self.machine, self.machine.clusters.len() as u32);
        let taken = self.slots_taken();
        let confined = self.works().into_iter().find_map(|work| {
            let Work::Unit(unit) = work else { return None };
            (self.slots_of(work) * u64::from(clusters) > taken * u64::from(machine.clusters_with(unit)))
                .then_some(unit)
        });
        let paths: f64 = self.blocks.iter().map(|block| block.runs as f64 * block.path.cycles).sum();
        let change = match (confined, machine.bundle_instructions) {
            _ if paths >= (1.0 - 2.0 * NOTABLE) * self.figures.cycles as f64 => {
                return format!(
                    "More slots alone may gain little, since the critical paths take {} of the cycles.",
                    self.share(paths)
                );
            }
            (Some(unit), _) => format!("more clusters in `units.{}.clusters`", machine[unit].name),
            (None, Some(most)) if most < clusters * machine.slots => doubled("bundle_instructions", most),
            _ if clusters <= 4 => doubled("clusters", clusters),
            _ => doubled("slots", machine.slots),
        };
        format!("Or try {change}.")
    }

    /// The fewest that make up half of all.
    fn commonest_operations(&self) -> String {
        let mut counts = BTreeMap::<&str, u64>::new();
        for step in self.steps.iter().filter(|step| step.work != Work::Control) {
            *counts.entry(step.mnemonic()).or_default() += self.runs(step) * step.slots();
        }
        let (total, mut counts, mut sum) = (counts.values().sum::<u64>(), Vec::from_iter(counts), 0);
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

    /// The unit with a latency above 1 that has most of the cycles of the critical paths, if one does.
    fn slowest_on_paths(&self) -> Option<UnitId> {
        let mut cycles = BTreeMap::<Work, u64>::new();
        for step in self.steps.iter().filter(|step| step.is_critical) {
            *cycles.entry(step.work).or_default() += self.runs(step) * u64::from(step.latency());
        }
        let total: u64 = cycles.values().sum();
        cycles.into_iter().find_map(|(work, cycles)| match work {
            Work::Unit(unit) if self.machine[unit].latency > 1 && 2 * cycles > total => Some(unit),
            _ => None,
        })
    }

    /// `measure` gives a file's counts, and the most that one can be.
    fn busiest_file<'p>(&'p self, measure: impl Fn(FileId) -> (&'p Vec<u32>, u32)) -> FileId {
        let load = |file| self.mean(measure(file).0) / f64::from(measure(file).1);
        self.machine.all_files().iter().max_by(|&a, &b| load(a).total_cmp(&load(b))).unwrap_or(FileId::DATA)
    }

    /// Over the clusters and the cycles of the run, of one of a file's lists.
    pub(super) fn mean(&self, counts: &[u32]) -> f64 {
        let bundles = counts.chunks(self.machine.clusters.len()).zip(&self.figures.bundle_counts);
        let sum: f64 =
            bundles.map(|(counts, &runs)| f64::from(counts.iter().sum::<u32>()) * runs as f64).sum();
        sum / (self.figures.cycles as f64 * self.machine.clusters.len() as f64)
    }

    /// The part of the run for which the units of one kind are held.
    pub(super) fn load_of(&self, id: UnitId) -> f64 {
        let (machine, unit) = (self.machine, &self.machine[id]);
        let held = self.steps.iter().filter_map(|step| {
            let operation = Some(&machine[step.operation?]).filter(|operation| operation.unit == id)?;
            Some(self.runs(step) as f64 * f64::from(operation.takes * unit.busy * u32::from(operation.words)))
        });
        held.sum::<f64>() / (self.figures.cycles as f64 * f64::from(machine.copies_of(id).max(1)))
    }
}

fn doubled(key: &str, value: u32) -> String {
    format!("`--vary {key}={value},{}`", 2 * value)
}
