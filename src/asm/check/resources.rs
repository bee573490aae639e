//! Rules on what a bundle takes: slots, units, ports, and the registers that it writes.
//!
//! A slow operation holds its unit, and later takes a write port, in cycles that belong to other
//! bundles. So each bundle gets, by forward data flow, the most that any path into it has already
//! claimed of each resource in each coming cycle, and its own claims must fit beside that.

use std::collections::{BTreeMap, BTreeSet};

use super::{Checker, flow};
use crate::asm::{Bundle, Instruction, Place, Register};
use crate::diagnostics::{Code, counted, listed};
use crate::machine::{ClusterId, FileId, Machine, UnitId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource {
    Slot(ClusterId),
    Unit(ClusterId, UnitId),
    Write(Register),
    WritePort(ClusterId, FileId),
    Receive(ClusterId),
}

/// A resource, so many cycles after the bundle at hand.
type Claim = (u32, Resource);
type Claims = BTreeMap<Claim, u32>;

impl Checker<'_> {
    pub(super) fn resources(&mut self) {
        for (bundle, mut taken) in self.claimed_on_entry().into_iter().enumerate() {
            let contents = &self.program.bundles[bundle];
            let inherited = taken.clone();
            for index in 0..contents.instructions.len() {
                let mut exceeded = None;
                for claim in claims(contents, index, self.machine) {
                    let count = taken.entry(claim).or_default();
                    *count += 1;
                    exceeded = exceeded.or((*count > claim.1.capacity(self.machine)).then_some(claim));
                }
                if let Some(claim) = exceeded {
                    let (code, message) = claim.1.complaint(self.machine, inherited.contains_key(&claim));
                    self.report(code, Place::Instruction { bundle, index }, message);
                }
            }
            self.read_ports(contents, bundle);
            self.bundle_size(contents, bundle);
        }
    }

    fn bundle_size(&mut self, contents: &Bundle, bundle: usize) {
        let Some(most) = self.machine.bundle_instructions.map(|most| most as usize) else { return };
        let issues = contents.issues(self.machine);
        if let Some(excess) = issues.get(most) {
            let message =
                format!("a bundle holds {}, and this one has {}", counted(most, "instruction"), issues.len());
            self.report(Code::SlotsExceeded, Place::Instruction { bundle, index: excess[0] }, message);
        }
    }

    fn claimed_on_entry(&self) -> Vec<Claims> {
        let bundles = &self.program.bundles;
        let mut on_entry = vec![Claims::new(); bundles.len()];
        if self.machine.horizon() == 1 {
            return on_entry;
        }
        let successors = flow::successors(self.program, self.machine);
        let mut waiting: BTreeSet<usize> = (0..bundles.len()).collect();
        while let Some(bundle) = waiting.pop_first() {
            let mut taken = on_entry[bundle].clone();
            for claim in (0..bundles[bundle].instructions.len())
                .flat_map(|index| claims(&bundles[bundle], index, self.machine))
            {
                *taken.entry(claim).or_default() += 1;
            }
            for ((cycles, resource), count) in taken.into_iter().filter(|((cycles, _), _)| *cycles > 0) {
                for &successor in &successors[bundle] {
                    let known = on_entry[successor].entry((cycles - 1, resource)).or_default();
                    if *known < count {
                        *known = count;
                        waiting.insert(successor);
                    }
                }
            }
        }
        on_entry
    }

    /// Blames the first reader for which a file has no port left.
    fn read_ports(&mut self, contents: &Bundle, bundle: usize) {
        let machine = self.machine;
        let instructions = contents.instructions.iter().enumerate().flat_map(|(index, instruction)| {
            instruction.reads().map(move |register| (register, Place::Instruction { bundle, index }))
        });
        let control = contents.control.iter().flat_map(|control| control.reads());
        let mut seen = BTreeSet::new();
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (register, place) in
            instructions.chain(control.map(|register| (register, Place::Control { bundle })))
        {
            if seen.insert(register) {
                by_file.entry((register.cluster, register.file)).or_default().push((register, place));
            }
        }
        for ((cluster, file), reads) in by_file {
            let ports = machine[file].read_ports as usize;
            let Some(&(_, place)) = reads.get(ports) else { continue };
            let registers =
                listed(reads.iter().map(|(register, _)| format!("`{}`", register.name(machine))), "and");
            let message = format!(
                "`{}.{}` has {}, and this bundle reads {registers}",
                machine.cluster_name(cluster),
                machine[file].name,
                counted(ports, "read port")
            );
            self.report(Code::ReadPortsExceeded, place, message);
        }
    }
}

fn claims(bundle: &Bundle, index: usize, machine: &Machine) -> Vec<Claim> {
    let instruction = &bundle.instructions[index];
    let operation = &machine[instruction.operation];
    let unit = operation.unit;
    let arrival = operation.latency - 1;
    let mut claims = Vec::new();
    for cluster in instruction.group(machine).clusters() {
        claims.push((0, Resource::Slot(cluster)));
        for _ in 0..operation.takes {
            claims.extend((0..machine[unit].busy).map(|cycle| (cycle, Resource::Unit(cluster, unit))));
        }
    }
    if operation.meaning.is_send() {
        claims.push((arrival, Resource::Receive(instruction.results[0].cluster)));
    }
    // Of those that exclude an earlier one, only the first shares its write.
    let is_rival = |other: &&Instruction, result: &Register| {
        other.results.contains(result) && machine.latency(other.operation) == operation.latency
    };
    let is_shared = |result: &Register| {
        let rivals = bundle.instructions[..index].iter().filter(|other| is_rival(other, result));
        instruction.guard.is_some()
            && matches!(Vec::from_iter(rivals)[..], [only] if only.excludes(instruction))
    };
    let results =
        instruction.results.iter().filter(|result| !is_shared(result)).map(|&result| (arrival, result));
    for (arrival, result) in results.chain(instruction.increment().map(|(base, _)| (0, base))) {
        claims.push((arrival, Resource::Write(result)));
        claims.push((arrival, Resource::WritePort(result.cluster, result.file)));
    }
    claims
}

impl Resource {
    fn capacity(self, machine: &Machine) -> u32 {
        match self {
            Resource::Slot(_) => machine.slots,
            Resource::Unit(_, unit) => machine[unit].count,
            Resource::Write(_) => 1,
            Resource::WritePort(_, file) => machine[file].write_ports,
            Resource::Receive(_) => machine.receives,
        }
    }

    /// `inherited` is whether an earlier bundle has a share in the excess.
    fn complaint(self, machine: &Machine, inherited: bool) -> (Code, String) {
        let has = |noun: &str| counted(self.capacity(machine) as usize, noun);
        let rival =
            if inherited { "a result from an earlier bundle" } else { "another result of this bundle" };
        match self {
            Resource::Slot(cluster) => (
                Code::SlotsExceeded,
                format!(
                    "cluster {} has {}, and this bundle needs more",
                    machine.cluster_name(cluster),
                    has("slot")
                ),
            ),
            Resource::Unit(cluster, unit) => {
                let (cluster, unit) = (machine.cluster_name(cluster), &machine[unit]);
                let units = has(&format!("`{}` unit", unit.name));
                let reason = match inherited {
                    true => format!("still busy: each operation holds one for {} cycles", unit.busy),
                    false => "and this bundle needs more".to_owned(),
                };
                (Code::UnitBusy, format!("cluster {cluster} has {units}, {reason}"))
            }
            Resource::Write(register) => (
                Code::DoubleWrite,
                format!("`{}` is written twice in one cycle, by this and by {rival}", register.name(machine)),
            ),
            Resource::WritePort(cluster, file) => {
                let file = format!("{}.{}", machine.cluster_name(cluster), machine[file].name);
                let message = format!(
                    "`{file}` has {}, and this arrives in the same cycle as {rival}",
                    has("write port")
                );
                (Code::WritePortsExceeded, message)
            }
            Resource::Receive(cluster) => {
                let cluster = machine.cluster_name(cluster);
                (
                    Code::WritePortsExceeded,
                    format!("cluster {cluster} can receive {} a cycle, and this is one more", has("send")),
                )
            }
        }
    }
}
