//! Where a run's cycles go, and the page of `cdsl report` that shows it.
//!
//! Everything is worked out from the emitted bundles and from how often each ran, so the trips of a loop are
//! seen together.

mod advice;
mod blocks;
mod checks;
mod lines;
mod page;
mod paths;
mod registers;
mod source_loops;
mod steps;
mod verdict;

use std::collections::BTreeSet;

pub use advice::MeasuredChange;
pub use page::render;

use self::blocks::{Block, Loop, Routine};
use self::lines::Line;
use self::registers::FileUse;
use self::source_loops::{Nesting, SourceLoop};
use self::steps::{Step, Work};
use self::verdict::percentage;
use crate::backend::{Built, ScheduleBound};
use crate::diagnostics::Sources;
use crate::driver::Figures;
use crate::ir::Module;
use crate::machine::{Machine, UnitId};
use crate::protect::Redundancy;

pub struct Profile<'a> {
    machine: &'a Machine,
    built: &'a Built,
    sources: &'a Sources,
    figures: &'a Figures,
    bound: &'a ScheduleBound,
    /// In the order of their bundles.
    steps: Vec<Step>,
    blocks: Vec<Block>,
    loops: Vec<Loop>,
    source_loops: Vec<SourceLoop>,
    routines: Vec<Routine>,
    files: Vec<FileUse>,
}

/// What was found by compiling and running the kernel in other ways.
pub struct Trials {
    /// Of the machine as it is.
    pub area: u64,
    /// The changes that gain, the fastest first, and how many were tried.
    pub gains: Vec<MeasuredChange>,
    pub count: usize,
    /// With the cycles of the kernel without it.
    pub protection: Option<(Redundancy, u64)>,
}

impl<'a> Profile<'a> {
    /// `figures` are those of a run of `built`, which was compiled from `module`.
    pub fn new(
        module: &Module,
        machine: &'a Machine,
        built: &'a Built,
        figures: &'a Figures,
        sources: &'a Sources,
    ) -> Profile<'a> {
        let mut steps = steps::list(built, machine, sources);
        let mut blocks = blocks::split(built, &steps, &figures.bundle_counts);
        for block in &mut blocks {
            block.path = paths::trace(block, &mut steps);
            lines::share_cycles(block, &mut steps);
        }
        let (mut routines, mut nesting) = (blocks::routines(built, &blocks), Nesting::of(module, sources));
        let loops = blocks::loops(&blocks, |exit| {
            nesting.ended_by.get(&exit).copied().or_else(|| Line::of(exit, sources))
        });
        // A routine that the clusters run in lockstep is a loop of the source.
        for routine in
            routines.iter_mut().filter(|routine| built.origins.spread_routines.contains(&routine.name))
        {
            let own = loops
                .iter()
                .find(|found| routine.blocks.contains(&found.header))
                .and_then(|found| found.line);
            let Some(line) = own.or_else(|| {
                steps[blocks[routine.blocks.start].steps.start..].iter().find_map(|step| step.line)
            }) else {
                continue;
            };
            let function = nesting.functions.get(&line).map(|name| format!("{name}, ")).unwrap_or_default();
            routine.name = format!("{function}the spread loop at {}", line.name(sources));
        }
        Profile {
            bound: figures.schedule_bound.as_ref().expect("a compiled kernel has one"),
            source_loops: nesting.loops(&loops, (&steps, &blocks, &routines)),
            files: registers::use_of_files(machine, &steps, &blocks, &routines),
            machine,
            built,
            sources,
            figures,
            steps,
            blocks,
            loops,
            routines,
        }
    }

    fn runs(&self, step: &Step) -> u64 {
        self.figures.bundle_counts[step.bundle]
    }

    /// The kinds of step that the program has.
    fn works(&self) -> BTreeSet<Work> {
        self.steps.iter().map(|step| step.work).collect()
    }

    /// How many slots of the run go to the steps of one kind.
    fn slots_of(&self, work: Work) -> u64 {
        let steps = self.steps.iter().filter(|step| step.work == work);
        steps.map(|step| self.runs(step) * step.slots()).sum()
    }

    fn slots_taken(&self) -> u64 {
        self.works().into_iter().filter(|&work| !work.is_control()).map(|work| self.slots_of(work)).sum()
    }

    /// The cycles that the schedule takes over its schedule bound.
    fn excess(&self) -> u64 {
        self.figures.cycles.saturating_sub(self.bound.cycles)
    }

    /// The blocks that ran, those with the most cycles first.
    fn hottest_blocks(&self) -> Vec<&Block> {
        let mut blocks: Vec<&Block> = self.blocks.iter().filter(|block| block.runs > 0).collect();
        blocks.sort_by_key(|block| std::cmp::Reverse(block.cycles()));
        blocks
    }

    /// Over the clusters and the cycles of the run, of one of a file's lists.
    fn mean(&self, counts: &[u32]) -> f64 {
        let bundles = counts.chunks(self.machine.clusters.len()).zip(&self.figures.bundle_counts);
        let sum: f64 =
            bundles.map(|(counts, &runs)| f64::from(counts.iter().sum::<u32>()) * runs as f64).sum();
        sum / (self.figures.cycles as f64 * self.machine.clusters.len() as f64)
    }

    /// The part of the run for which the units of one kind are held.
    fn load_of(&self, id: UnitId) -> f64 {
        let (machine, unit) = (self.machine, &self.machine[id]);
        let held = self.steps.iter().filter_map(|step| {
            let operation = Some(&machine[step.operation?]).filter(|operation| operation.unit == id)?;
            Some(self.runs(step) as f64 * f64::from(operation.takes * unit.busy * u32::from(operation.words)))
        });
        held.sum::<f64>() / (self.figures.cycles as f64 * f64::from(machine.copies_of(id).max(1)))
    }

    /// As in `12%`, of the run's cycles.
    fn share(&self, cycles: f64) -> String {
        percentage(cycles / self.figures.cycles as f64)
    }
}
