//! One run with one fault. It starts from the fault-free run's state, and stops once its outcome is certain.

use std::ops::Range;

use super::golden::StoredByte;
use super::{Campaign, Fault, Outcome, Site};
use crate::data::{TrapKind, Value};
use crate::sim::Cache;
use crate::sim::{self, Cause, Event, State};

/// A run that takes twice the fault-free cycles, and this many more, has timed out.
const GRACE: u64 = 100;

/// Makes trials, in order of their cycles.
pub struct Bench<'b> {
    campaign: &'b Campaign<'b>,
    /// The fault-free run, at the cycle of the latest fault.
    base: State,
    cache: Cache,
    /// Between trials, its memory is that of `base`.
    faulty: State,
    /// What the trial has written.
    changed: Vec<Range<usize>>,
    last_memory: Vec<u8>,
    /// Whether a trial may stop before its run does.
    pub stops_early: bool,
}

/// Given a cycle to reach, runs up to it.
type Advance<'a> = &'a mut dyn FnMut(&mut State, u64, &mut Vec<Range<usize>>) -> Result<(), sim::Fault>;

impl<'b> Bench<'b> {
    pub fn new(campaign: &'b Campaign) -> Self {
        Bench {
            campaign,
            base: campaign.start.clone(),
            cache: Cache::new(campaign.machine.cache),
            faulty: campaign.start.clone(),
            changed: Vec::new(),
            last_memory: campaign.last_memory.clone(),
            stops_early: true,
        }
    }

    pub fn try_fault(&mut self, fault: Fault) -> Outcome {
        let simulator = &self.campaign.simulator;
        let outcome = self.run(fault, &mut |state, until, changed| {
            simulator.advance(state, until, &mut |event| {
                if let Event::Stored { address, bytes } = event {
                    changed.push(address..address + bytes.len());
                }
            })
        });
        for bytes in self.changed.drain(..) {
            self.faulty.memory[bytes.clone()].copy_from_slice(&self.base.memory[bytes]);
        }
        outcome
    }

    pub fn finds_in_cache(mut self, cycle: u32, address: u32) -> bool {
        self.follow(cycle);
        self.cache.find(self.cache.line_of(address)).is_some()
    }

    fn follow(&mut self, cycle: u32) {
        let simulator = &self.campaign.simulator;
        while self.base.cycle < cycle.into() {
            self.cache.serve(simulator.accesses(&self.base));
            let until = self.base.cycle + 1;
            let ran = simulator.advance(&mut self.base, until, &mut |event| {
                if let Event::Stored { address, bytes } = event {
                    self.faulty.memory[address..][..bytes.len()].copy_from_slice(bytes);
                }
            });
            ran.expect("the run has been made before");
        }
    }

    fn run(&mut self, fault: Fault, advance: Advance) -> Outcome {
        let campaign = self.campaign;
        self.follow(fault.cycle);
        self.faulty.resume_from(&self.base);
        let limit = 2 * u64::from(campaign.cycles) + GRACE;
        let ran = self.strike(fault, limit, advance).and_then(|()| {
            // Comparing ever more rarely keeps its cost below that of running.
            let (mut snapshot, mut gap) = (self.faulty.cycle as usize / campaign.interval as usize + 1, 1);
            while self.stops_early && snapshot < campaign.snapshots.len() && !self.faulty.halted {
                advance(&mut self.faulty, snapshot as u64 * u64::from(campaign.interval), &mut self.changed)?;
                if !self.faulty.halted
                    && campaign.simulator.matches(&self.faulty, &campaign.snapshots[snapshot])
                    && let Some(outcome) = self.foresee()
                {
                    return Ok(Some(outcome));
                }
                (snapshot, gap) = (snapshot + gap, gap + gap.div_ceil(2));
            }
            advance(&mut self.faulty, limit, &mut self.changed).map(|()| None)
        });
        match ran {
            Ok(Some(outcome)) => outcome,
            Ok(None) if self.faulty.halted => campaign.judge(&self.faulty.memory),
            Ok(None) => Outcome::Timeout,
            Err(stop) if matches!(*stop.cause, Cause::Trap { kind: TrapKind::Fault, .. }) => {
                Outcome::Detected
            }
            Err(_) => Outcome::Crashed,
        }
    }

    /// Flips the bit, and runs on for as long as cache and memory hold different values of it.
    fn strike(
        &mut self,
        Fault { place, bit, .. }: Fault,
        limit: u64,
        advance: Advance,
    ) -> Result<(), sim::Fault> {
        let (site, simulator) = (self.campaign.site, &self.campaign.simulator);
        if site == Site::Registers {
            simulator.flip(&mut self.faulty, place as usize, bit);
            return Ok(());
        }
        // The simulator's memory is what a load would see: the cache's copy if there is one.
        let (address, line) = (place as usize, self.cache.line_of(place));
        let mut held = self.cache.find(line);
        self.changed.push(address..address + 1);
        if held.is_some() == (site == Site::Cache) {
            self.faulty.memory[address] ^= 1 << bit;
        }
        let mut cache = None;
        while held.is_some_and(|line| !line.is_dirty) && self.faulty.cycle < limit {
            let cache = cache.get_or_insert_with(|| self.cache.clone());
            let left =
                cache.serve(simulator.accesses(&self.faulty)).into_iter().find(|left| left.number == line);
            let until = self.faulty.cycle + 1;
            advance(&mut self.faulty, until, &mut self.changed)?;
            held = left.or_else(|| cache.find(line));
            if (left.is_some() || self.faulty.halted) && held.is_some_and(|line| !line.is_dirty) {
                // A clean line is dropped, and memory's copy counts again.
                self.faulty.memory[address] ^= 1 << bit;
                break;
            }
        }
        Ok(())
    }

    /// With the registers as in the fault-free run: the outcome, unless a wrong byte is still to be read.
    fn foresee(&mut self) -> Option<Outcome> {
        let (campaign, now) = (self.campaign, self.faulty.cycle as u32);
        let position = |cycle: u64| campaign.stores.partition_point(|store| u64::from(store.cycle) < cycle);
        let stores = &campaign.stores[position(self.base.cycle)..position(now.into())];
        let memory = &mut self.base.memory;
        let replace =
            |store: &StoredByte| std::mem::replace(&mut memory[store.address as usize], store.value);
        let old: Vec<u8> = stores.iter().map(replace).collect();

        let stored = stores.iter().map(|store| store.address as usize);
        let suspects = self.changed.iter().cloned().flatten().chain(stored);
        let wrong = suspects.filter(|&address| self.faulty.memory[address] != memory[address]);
        let uses = |address: usize| campaign.uses.get(&(address as u32)).copied().unwrap_or_default();
        let wrong: Option<Vec<usize>> =
            wrong.map(|address| (uses(address).last_read < Some(now)).then_some(address)).collect();
        stores.iter().zip(old).rev().for_each(|(store, old)| memory[store.address as usize] = old);

        let mut lasting = wrong?;
        lasting.retain(|&address| uses(address).last_write < Some(now));
        if lasting.is_empty() {
            return Some(Outcome::Correct);
        }
        lasting.iter().for_each(|&address| self.last_memory[address] = self.faulty.memory[address]);
        let outcome = campaign.judge(&self.last_memory);
        lasting.iter().for_each(|&address| self.last_memory[address] = campaign.last_memory[address]);
        Some(outcome)
    }
}

impl Campaign<'_> {
    fn judge(&self, memory: &[u8]) -> Outcome {
        if self.shown(memory) == self.outputs { Outcome::Correct } else { Outcome::Sdc }
    }

    /// The outputs as a program sees them, so that a flip in padding or in a NaN's payload is no corruption.
    pub(super) fn shown(&self, memory: &[u8]) -> Option<Vec<Value>> {
        Some(self.layout.values(memory)?.into_iter().map(Value::canonical).collect())
    }

    /// Runs one fault to its end, with a line for each cycle from the fault on. If the kernel delivers
    /// outputs, they come with the outcome, the result last.
    pub fn replay(&self, fault: Fault, write_line: &mut dyn FnMut(&str)) -> (Outcome, Option<Vec<Value>>) {
        let mut bench = Bench { stops_early: false, ..Bench::new(self) };
        let outcome = bench.run(fault, &mut |state, until, _| self.simulator.trace(state, until, write_line));
        (outcome, bench.faulty.halted.then(|| self.layout.values(&bench.faulty.memory)).flatten())
    }
}
