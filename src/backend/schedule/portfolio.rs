//! Schedules all the blocks of a routine, hottest first, by one scheduler or by the best of them all.

use std::cmp::Reverse;

use super::banks::Banks;
use super::engine::{self, Schedule, Task};
use super::goal::{Cutoff, Goal};
use super::homes::Homes;
use super::strategy::Strategy;
use super::{baselines, best};
use crate::backend::dfg::Dfg;
use crate::backend::select::Selected;
use crate::backend::variables::Point;
use crate::backend::{Options, Scheduler};
use crate::ir::{BlockId, Flow};

pub struct Portfolio<'p> {
    pub selected: &'p Selected<'p>,
    pub banks: &'p Banks<'p>,
    pub flow: &'p Flow,
    pub frequencies: &'p [f64],
    pub graphs: &'p [Dfg],
    pub options: &'p Options,
}

pub struct Candidate<'a> {
    pub homes: Homes<'a>,
    /// For each block.
    pub schedules: Vec<Schedule>,
    /// The bytes of free memory that it has taken.
    pub memory: u32,
}

/// What a contest between candidates starts from.
struct Contest<'c, 'a> {
    portfolio: &'c Portfolio<'c>,
    homes: &'c Homes<'a>,
    /// For each block, whatever homes it meets.
    goals: Vec<Goal>,
    /// As in [`Strategy`].
    overflows: bool,
}

impl Portfolio<'_> {
    /// `None` if the engine stopped making progress, which is a fault of the compiler.
    pub fn schedule<'a>(&self, homes: &Homes<'a>) -> Option<Candidate<'a>> {
        let mut order = self.flow.order.clone();
        order.sort_by_key(|&block| Reverse(self.flow.depth(block)));
        let (scheduler, candidate) = (self.options.scheduler, self.start(homes));
        let goals =
            (0..self.graphs.len()).map(|block| Goal::of(self.task(&candidate, block.into()))).collect();
        let contest = Contest { portfolio: self, homes, goals, overflows: false };
        let winner = match scheduler {
            Scheduler::Best => contest.hold(&order),
            _ => contest.extend(candidate, &order, scheduler, u64::MAX),
        }?;
        // Work that follows its operands can crowd one cluster, but sends do not always pay. So both are tried.
        Some(match self.selected.catalog.has_transfers() {
            true => Contest { overflows: true, ..contest }.challenge(winner, &order),
            false => winner,
        })
    }

    fn start<'a>(&self, homes: &Homes<'a>) -> Candidate<'a> {
        let schedules = self.graphs.iter().map(|_| Schedule::default()).collect();
        Candidate { homes: homes.clone(), schedules, memory: 0 }
    }

    /// `best` has no one strategy.
    fn strategy(&self, task: Task, scheduler: Scheduler) -> Option<Strategy> {
        let strategy = match scheduler {
            Scheduler::Best => return None,
            Scheduler::Unified => Strategy::unified,
            Scheduler::Bug => baselines::bug,
            Scheduler::Uas => baselines::uas,
            Scheduler::Wcet => baselines::wcet,
            Scheduler::Fbtp => baselines::fbtp,
        };
        Some(strategy(task, self.options.spill))
    }

    fn task<'t>(&'t self, candidate: &'t Candidate, block: BlockId) -> Task<'t> {
        Task {
            catalog: &self.selected.catalog,
            pages: &self.selected.pages,
            banks: self.banks,
            homes: &candidate.homes,
            dfg: &self.graphs[block.index()],
            boundary: &candidate.homes.variables.blocks[block.index()],
            free_memory: self.selected.memory.next_spill().wrapping_add(candidate.memory),
        }
    }
}

impl<'a> Contest<'_, 'a> {
    fn hold(&self, order: &[BlockId]) -> Option<Candidate<'a>> {
        let (portfolio, start) = (self.portfolio, || self.portfolio.start(self.homes));
        let (loops, rest) = order.split_at(order.partition_point(|&block| portfolio.flow.depth(block) > 0));
        let own = self.search_loops(loops).and_then(|own| self.extend(own, rest, Scheduler::Best, u64::MAX));
        // Blocks depend on each other through the homes, so a rival has to be tried on all of them.
        let mut winner = own.map(|own| (Scheduler::Best, own));
        for rival in Scheduler::ALL.into_iter().filter(|&rival| rival != Scheduler::Best) {
            let waste = winner.as_ref().map_or(u64::MAX, |(_, winner)| self.total_waste(winner, order));
            winner = self.extend(start(), order, rival, waste).map(|candidate| (rival, candidate)).or(winner);
        }
        let (author, mut winner) = winner?;
        let others = Scheduler::ALL.into_iter().filter(|&other| other != author && order.len() > 1);
        others.for_each(|other| order.iter().for_each(|&block| self.retry(&mut winner, block, other)));
        Some(winner)
    }

    /// Has the chosen scheduler, or under `best` each of them, try to beat an earlier contest's winner.
    fn challenge(&self, mut winner: Candidate<'a>, order: &[BlockId]) -> Candidate<'a> {
        let chosen = self.portfolio.options.scheduler;
        for rival in Scheduler::ALL.into_iter().filter(|&rival| chosen == Scheduler::Best || chosen == rival)
        {
            let waste = self.total_waste(&winner, order);
            winner = self.extend(self.portfolio.start(self.homes), order, rival, waste).unwrap_or(winner);
        }
        order.iter().filter(|_| order.len() > 1).for_each(|&block| self.retry(&mut winner, block, chosen));
        winner
    }

    /// The first block chooses its homes freely, so the one that has lost most gets a turn at going first.
    fn search_loops(&self, blocks: &[BlockId]) -> Option<Candidate<'a>> {
        let (start, mut order) = (|| self.portfolio.start(self.homes), blocks.to_vec());
        let mut best = self.extend(start(), &order, Scheduler::Best, u64::MAX)?;
        for leaders in (1..blocks.len()).take(self.portfolio.options.effort.0.into()) {
            let loser = (leaders..order.len()).max_by_key(|&at| self.waste(&best, order[at]));
            let Some(loser) = loser.filter(|&at| self.waste(&best, order[at]) > 0) else { break };
            order[..=loser].rotate_right(1);
            best = self
                .extend(start(), &order, Scheduler::Best, self.total_waste(&best, blocks))
                .unwrap_or(best);
        }
        Some(best)
    }

    /// Schedules more blocks, unless they would waste `allowance` or more.
    fn extend(
        &self,
        mut candidate: Candidate<'a>,
        blocks: &[BlockId],
        scheduler: Scheduler,
        mut allowance: u64,
    ) -> Option<Candidate<'a>> {
        for &block in blocks {
            let spare = u32::try_from(allowance.div_ceil(self.weight(block))).unwrap_or(u32::MAX);
            let limit = self.goals[block.index()].shortest.saturating_add(spare);
            let schedule = self.run(&candidate, block, scheduler, limit)?;
            candidate.keep(block, schedule);
            allowance = allowance.saturating_sub(self.waste(&candidate, block));
        }
        Some(candidate)
    }

    /// Lets another scheduler try a block with the winner's homes.
    fn retry(&self, winner: &mut Candidate, block: BlockId, scheduler: Scheduler) {
        let old = &winner.schedules[block.index()];
        if let Some(mut new) = self.run(winner, block, scheduler, old.bundles.len() as u32) {
            // The homes that the old schedule chose still stand.
            new.spills += old.homes_in_memory();
            new.bindings.extend(&old.bindings);
            winner.keep(block, new);
        }
    }

    /// A schedule of fewer than `limit` cycles.
    fn run(
        &self,
        candidate: &Candidate,
        block: BlockId,
        scheduler: Scheduler,
        limit: u32,
    ) -> Option<Schedule> {
        let (portfolio, goal) = (self.portfolio, &self.goals[block.index()]);
        let task = Some(portfolio.task(candidate, block)).filter(|_| goal.shortest < limit)?;
        match portfolio.strategy(task, scheduler) {
            Some(strategy) => engine::run(
                task,
                &Strategy { overflows: self.overflows, ..strategy },
                Some(Cutoff::new(task, goal, limit)),
            ),
            None => best::search(
                task,
                portfolio.options.effort,
                portfolio.flow.depth(block) > 0,
                self.overflows,
                limit,
            ),
        }
    }

    fn weight(&self, block: BlockId) -> u64 {
        (self.portfolio.frequencies[block.index()] as u64).max(1)
    }

    /// The cycles that a block takes over its goal, in all its expected runs.
    fn waste(&self, candidate: &Candidate, block: BlockId) -> u64 {
        let cycles = candidate.schedules[block.index()].bundles.len() as u32;
        self.weight(block) * u64::from(cycles.saturating_sub(self.goals[block.index()].shortest))
    }

    fn total_waste(&self, candidate: &Candidate, blocks: &[BlockId]) -> u64 {
        blocks.iter().map(|&block| self.waste(candidate, block)).sum()
    }
}

impl Candidate<'_> {
    fn keep(&mut self, block: BlockId, schedule: Schedule) {
        self.memory = self.memory.saturating_add(schedule.memory);
        schedule.bindings.iter().for_each(|&(variable, home)| self.homes.bind(variable, home));
        schedule.touched.iter().for_each(|&register| self.homes.take(register, Point::within(block)));
        self.schedules[block.index()] = schedule;
    }
}
