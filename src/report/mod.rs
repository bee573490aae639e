//! Where a run's cycles go, and the page of `cdsl report` that shows it.
//!
//! Everything is worked out from the emitted bundles and from how often each ran, so the trips of a loop are
//! seen together.

mod blocks;
mod lines;
mod page;
mod paths;
mod registers;
mod source_loops;
mod steps;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

pub use page::render;

use self::blocks::{Block, Loop, Routine};
use self::lines::Line;
use self::registers::FileUse;
use self::source_loops::SourceLoops;
use self::steps::{Step, Work};
use self::verdict::percentage;
use crate::backend::{Built, ScheduleBound};
use crate::diagnostics::Sources;
use crate::driver::Figures;
use crate::ir::Module;
use crate::machine::Machine;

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
    /// The loops of the source that no longer are loops, with the cycles of their code.
    unrolled: BTreeMap<Line, f64>,
    routines: Vec<Routine>,
    files: Vec<FileUse>,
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
        let routines = blocks::routines(built, &blocks);
        let written = SourceLoops::of(module, sources);
        let name = |exit| written.ended_by.get(&exit).copied().or_else(|| Line::of(exit, sources));
        let loops = blocks::loops(&blocks, &routines, name);
        Profile {
            bound: figures.schedule_bound.as_ref().expect("a compiled kernel has one"),
            unrolled: written.unrolled(&loops, &steps),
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
        self.works().into_iter().filter(|&work| work != Work::Control).map(|work| self.slots_of(work)).sum()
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

    /// As in `12%`, of the run's cycles.
    fn share(&self, cycles: f64) -> String {
        percentage(cycles / self.figures.cycles as f64)
    }
}
