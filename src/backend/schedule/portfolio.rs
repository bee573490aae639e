//! Schedules all the blocks of a routine, hottest first, by one scheduler or by the best of them all.

use std::cmp::Reverse;

use super::banks::Banks;
use super::baselines;
use super::best;
use super::engine::{self, Schedule, Task};
use super::homes::Homes;
use super::strategy::Strategy;
use crate::backend::dfg::Dfg;
use crate::backend::select::Selected;
use crate::backend::variables::Point;
use crate::backend::{Options, Scheduler};
use crate::ir::{BlockId, Flow};

/// The trips that a loop is taken to make, where cycles inside it are traded for cycles outside.
const TRIPS: f64 = 32.0;
const DEEPEST: u32 = 16;

pub struct Portfolio<'p> {
    pub selected: &'p Selected<'p>,
    pub banks: &'p Banks<'p>,
    pub flow: &'p Flow,
    pub graphs: &'p [Dfg],
    pub options: &'p Options,
}

pub struct Attempt<'a> {
    pub homes: Homes<'a>,
    /// For each block.
    pub schedules: Vec<Schedule>,
    /// The bytes of free memory that it has taken.
    pub memory: u32,
}

impl Portfolio<'_> {
    /// `None` if the engine stopped making progress, which is a fault of the compiler.
    pub fn schedule<'a>(&self, homes: &Homes<'a>) -> Option<Attempt<'a>> {
        let own = self.attempt(homes, self.options.scheduler);
        if self.options.scheduler != Scheduler::Best || own.as_ref().is_some_and(|own| self.is_perfect(own)) {
            return own;
        }
        // Blocks depend on each other through the homes, so a rival has to be tried on all of them.
        let mut lengths: Vec<(Scheduler, Vec<usize>)> = Vec::new();
        let rivals = Scheduler::ALL.into_iter().filter(|&rival| rival != Scheduler::Best);
        let attempts = rivals.filter_map(|rival| Some((rival, self.attempt(homes, rival)?)));
        let attempts = own.map(|own| (Scheduler::Best, own)).into_iter().chain(attempts).inspect(
            |(scheduler, attempt)| {
                lengths.push((
                    *scheduler,
                    attempt.schedules.iter().map(|schedule| schedule.bundles.len()).collect(),
                ))
            },
        );
        let (_, mut winner) = attempts.min_by(|a, b| self.cost(&a.1).total_cmp(&self.cost(&b.1)))?;
        for block in self.flow.order.iter().copied() {
            for (scheduler, lengths) in &lengths {
                if lengths[block.index()] < winner.schedules[block.index()].bundles.len() {
                    self.retry(&mut winner, block, *scheduler);
                }
            }
        }
        Some(winner)
    }

    fn attempt<'a>(&self, homes: &Homes<'a>, scheduler: Scheduler) -> Option<Attempt<'a>> {
        let schedules = self.graphs.iter().map(|_| Schedule::default()).collect();
        let mut attempt = Attempt { homes: homes.clone(), schedules, memory: 0 };
        let mut order = self.flow.order.clone();
        order.sort_by_key(|&block| Reverse(self.flow.depth(block)));
        for block in order {
            let schedule = self.run(&attempt, block, scheduler)?;
            attempt.keep(block, schedule);
        }
        Some(attempt)
    }

    /// Lets a scheduler that did a block better try it again, with the winner's homes.
    fn retry(&self, winner: &mut Attempt, block: BlockId, scheduler: Scheduler) {
        let old = &winner.schedules[block.index()];
        if let Some(mut new) =
            self.run(winner, block, scheduler).filter(|new| new.bundles.len() < old.bundles.len())
        {
            // The homes that the old schedule chose still stand.
            new.spills += old.homes_in_memory();
            new.bindings.extend(&old.bindings);
            winner.keep(block, new);
        }
    }

    fn run(&self, attempt: &Attempt, block: BlockId, scheduler: Scheduler) -> Option<Schedule> {
        let (task, spill) = (self.task(attempt, block), self.options.spill);
        let strategy = match scheduler {
            Scheduler::Best => return best::search(task, self.options.effort, self.flow.depth(block) > 0),
            Scheduler::Unified => Strategy::unified(task, spill),
            Scheduler::Bug => baselines::bug(task, spill),
            Scheduler::Uas => baselines::uas(task, spill),
            Scheduler::Wcet => baselines::wcet(task, spill),
            Scheduler::Fbtp => baselines::fbtp(task, spill),
        };
        engine::run(task, &strategy)
    }

    fn task<'t>(&'t self, attempt: &'t Attempt, block: BlockId) -> Task<'t> {
        Task {
            catalog: &self.selected.catalog,
            pages: &self.selected.pages,
            banks: self.banks,
            homes: &attempt.homes,
            dfg: &self.graphs[block.index()],
            boundary: &attempt.homes.variables.blocks[block.index()],
            free_memory: (self.selected.memory.end() as u32).wrapping_add(attempt.memory),
        }
    }

    fn is_perfect(&self, attempt: &Attempt) -> bool {
        self.flow.order.iter().all(|&block| {
            let task = self.task(attempt, block);
            attempt.schedules[block.index()].bundles.len() as u32 <= task.shortest(&task.demands())
        })
    }

    fn cost(&self, attempt: &Attempt) -> f64 {
        let cycles = self.flow.order.iter().map(|&block| {
            attempt.schedules[block.index()].bundles.len() as f64
                * TRIPS.powi(self.flow.depth(block).min(DEEPEST) as i32)
        });
        cycles.sum()
    }
}

impl Attempt<'_> {
    fn keep(&mut self, block: BlockId, schedule: Schedule) {
        self.memory = self.memory.saturating_add(schedule.memory);
        schedule.bindings.iter().for_each(|&(variable, home)| self.homes.bind(variable, home));
        schedule.touched.iter().for_each(|&register| self.homes.take(register, Point::within(block)));
        self.schedules[block.index()] = schedule;
    }
}
