//! Fault-injection campaigns: what one flipped bit does to a run, for every bit and cycle or for a sample.
//!
//! All flips of one bit between an access and the next read have one outcome, and a bit that is overwritten
//! before it is read has none. So a campaign records the fault-free run (`golden`), parts the fault space
//! into such `classes`, and makes one `trial` for each, weighted by its cycles.

mod blame;
mod classes;
mod fault;
mod golden;
pub mod marks;
mod report;
mod tally;
#[cfg(test)]
mod tests;
mod trial;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use self::blame::Blame;
use self::classes::Class;
pub use self::fault::{Fault, Outcome, Sampling, Site};
pub use self::golden::{Campaign, MOST_CYCLES};
pub use self::report::{Findings, Shard};
use self::tally::Tally;
use self::trial::Bench;
use crate::diagnostics::{Diagnostic, Sources};

/// The trials that a thread takes at a time.
const BATCH: usize = 256;

/// The trials of a plan, in order of their cycles.
enum Trials {
    /// Each bit of each class.
    All(usize),
    Drawn(Vec<(usize, u32)>),
}

impl Campaign<'_> {
    /// Fails if the run has nothing at the site that a flip could reach.
    pub fn require_faults(&self) -> Result<(), Diagnostic> {
        if self.classes.is_empty() { Err(self.site.has_no_faults()) } else { Ok(()) }
    }

    /// Those that an exhaustive campaign makes.
    pub fn all_trials(&self) -> usize {
        self.classes.len() * self.bits() as usize
    }

    /// Runs a shard's part of the plan. `progress` is told the trials just made, and how many there are in all.
    pub fn run(
        &self,
        plan: Sampling,
        shard: Shard,
        progress: &(dyn Fn(u64, u64) + Sync),
        sources: &Sources,
    ) -> Findings {
        let (trials, harmless) = self.trials(plan);
        let total = match &trials {
            Trials::All(count) => *count,
            Trials::Drawn(drawn) => drawn.len(),
        };
        let (first, step) = (shard.index as usize - 1, shard.count as usize);
        let own = total.saturating_sub(first).div_ceil(step);
        // Batches are handed out in order, so each thread needs to follow the fault-free run only once.
        let batches = (0..own).step_by(BATCH).map(|start| start..own.min(start + BATCH)).par_bridge();
        let tallies = batches.fold(
            || (Bench::new(self), Tally::default()),
            |(mut bench, mut tally), batch| {
                for number in batch.clone() {
                    let (class, bit, weight) = self.trial(&trials, first + number * step);
                    let fault = Fault { cycle: class.cycle, place: class.place, bit };
                    tally.add(bench.try_fault(fault), weight, class, fault);
                }
                progress(batch.len() as u64, own as u64);
                (bench, tally)
            },
        );
        let mut tally = Tally::default();
        tally.counts.correct = if first == 0 { harmless } else { 0 };
        tallies.map(|(_, tally)| tally).collect::<Vec<_>>().into_iter().for_each(|other| tally.absorb(other));
        self.findings(plan, shard, own as u64, tally, sources)
    }

    /// Also gives the faults that need no trial, since nothing reads them.
    fn trials(&self, plan: Sampling) -> (Trials, u64) {
        let bits = u64::from(self.bits());
        let ends = self.classes.iter().scan(0, |end, class| {
            *end += u64::from(class.cycles) * bits;
            Some(*end)
        });
        let ends: Vec<u64> = ends.collect();
        let live = ends.last().copied().unwrap_or(0);
        let Sampling::Sampled { runs, seed } = plan else {
            return (Trials::All(self.all_trials()), self.fault_space() - live);
        };
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let points = (0..runs)
            .map(|_| ((u128::from(generator.next_u64()) * u128::from(self.fault_space())) >> 64) as u64);
        let mut drawn: Vec<_> = points
            .filter(|&point| point < live)
            .map(|point| (ends.partition_point(|&end| end <= point), (point % bits) as u32))
            .collect();
        drawn.sort_unstable();
        let harmless = u64::from(runs) - drawn.len() as u64;
        (Trials::Drawn(drawn), harmless)
    }

    /// The class, the bit, and the faults that it stands for.
    fn trial(&self, trials: &Trials, number: usize) -> (&Class, u32, u64) {
        match trials {
            Trials::All(_) => {
                let class = &self.classes[number / self.bits() as usize];
                (class, (number % self.bits() as usize) as u32, class.cycles.into())
            }
            Trials::Drawn(drawn) => (&self.classes[drawn[number].0], drawn[number].1, 1),
        }
    }

    fn findings(
        &self,
        plan: Sampling,
        shard: Shard,
        trials: u64,
        tally: Tally,
        sources: &Sources,
    ) -> Findings {
        let mut findings = Findings::new(self.name(plan), self.site, plan, shard, tally.counts);
        (findings.fault_space, findings.cycles, findings.trials) =
            (self.fault_space(), self.cycles.into(), trials);
        for (Blame { span, object }, (sdc, example)) in tally.blamed {
            let span = span.filter(|&span| sources.contains(span));
            let line = span.map(|span| {
                let line = sources.line_number(span);
                format!("{}:{line}: {}", sources.name(span.file), sources.line(span).trim())
            });
            let variable = match object {
                Some(object) => Some(self.objects[object as usize].1.as_str()),
                None => span.and_then(|span| self.origins.variable(span)),
            };
            findings.blame(line, variable, sdc, self.spell(example));
        }
        findings.rank();
        findings
    }
}
