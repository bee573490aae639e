//! Chooses among the candidates by compiling and running. The number of trials follows from the size of the kernels, and not
//! from the clock, so the choice is the same on every computer.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::cones::{self, Behaviour, Candidate, Taken};
use super::file::{self, Row};
use super::names::Names;
use super::{Gain, Instruction, Suggestion};
use crate::backend;
use crate::diagnostics::{Diagnostic, Sources};
use crate::driver::{self, Executable, Target};
use crate::explore::Kernel;
use crate::ir::Module;
use crate::machine::Machine;
use crate::rtl::Core;

/// The instructions that all the trials together may compile.
const WORK: usize = 250_000;
const MOST_TRIALS: usize = 96;
const MOST_RIVALS: usize = 6;
/// Of the best guesses, those that are looked at for their area and their ports.
const MOST_LOOKS: usize = 48;

#[derive(Clone, Copy)]
pub struct Limits {
    pub instructions: usize,
    pub inputs: usize,
    /// What may be added.
    pub area: Option<u64>,
}

pub struct Search<'s> {
    pub kernels: &'s [Kernel],
    pub machine: &'s Machine,
    /// Its file.
    pub text: &'s str,
    pub limits: Limits,
    pub options: backend::Options,
    pub max_cycles: u64,
    pub sources: &'s Sources,
    /// It is told of each trial, and about how many there will be.
    pub progress: &'s (dyn Fn(usize) + Sync),
}

/// Candidates, by their numbers in the order of their discovery, ascending.
type Set = Vec<usize>;

struct Trial {
    /// Of each kernel.
    cycles: Vec<u64>,
    code: Vec<Module>,
    answers: Vec<Vec<Vec<u8>>>,
    instructions: usize,
}

struct Searcher<'s> {
    search: &'s Search<'s>,
    names: Names,
    known: Vec<(Candidate, String)>,
    numbers: BTreeMap<Behaviour, usize>,
    /// The area of the core, or `None` if an instruction could not issue.
    areas: BTreeMap<Set, Option<u64>>,
    trials: BTreeMap<Set, Option<Arc<Trial>>>,
    budget: usize,
}

impl Search<'_> {
    pub fn run(&self) -> Result<Suggestion, Diagnostic> {
        let plain = Arc::new(self.measure(self.machine)?);
        let mut searcher = Searcher {
            search: self,
            names: Names::of(self.kernels.iter().map(|kernel| &kernel.module)),
            known: Vec::new(),
            numbers: BTreeMap::new(),
            areas: BTreeMap::new(),
            budget: (WORK / plain.instructions.max(1)).min(MOST_TRIALS),
            trials: BTreeMap::from([(Set::new(), Some(plain))]),
        };
        let best = searcher.choose()?;
        searcher.report(best)
    }

    fn measure(&self, machine: &Machine) -> Result<Trial, Diagnostic> {
        let (mut trial, target) = (
            Trial { cycles: Vec::new(), code: Vec::new(), answers: Vec::new(), instructions: 0 },
            Target::Machine(Box::new(machine.clone())),
        );
        for Kernel { module, arguments, .. } in self.kernels {
            let executable = Executable::compile(module.clone(), &target, &self.options, self.sources)?;
            let report = executable.run(arguments, self.max_cycles, None, self.sources)?;
            let (Executable::Compiled(_, built), Some(figures)) = (executable, &report.figures) else {
                return Err(driver::own_fault());
            };
            trial.cycles.push(figures.cycles);
            trial.answers.push(report.answer());
            trial.instructions += built.program.instruction_count(machine);
            trial.code.push(built.ir);
        }
        Ok(trial)
    }
}

fn with(set: &[usize], more: usize) -> Set {
    let mut set = [set, &[more]].concat();
    set.sort();
    set
}

impl Searcher<'_> {
    /// It starts from what the guesses alone choose and from what is measured a step at a time, and then tries other
    /// instructions in the place of each.
    fn choose(&mut self) -> Result<Set, Diagnostic> {
        let (Limits { instructions, area, .. }, first) = (self.search.limits, self.candidates(&[]));
        let quickest = first.iter().map(|candidate| candidate.latency).min();
        let mut guesses = vec![
            self.guess(&first, |_, _, saves| saves),
            self.guess(&first, |_, it, saves| if Some(it.latency) == quickest { saves } else { 0.0 }),
        ];
        guesses.extend(area.map(|_| {
            self.guess(&first, |this, it, saves| {
                this.area_of(it).map_or(0.0, |area| saves / area.max(1) as f64)
            })
        }));
        self.try_all(&guesses)?;

        let (rivals, mut set) = ((self.budget / 2 / instructions).min(MOST_RIVALS), Set::new());
        while rivals > 0
            && set.len() < instructions
            && let Some(larger) = self.extend(&set, rivals)?
        {
            set = larger;
        }
        let mut unchanged = 0;
        for at in 0.. {
            let best = self.best();
            if best.is_empty() || unchanged > best.len() || self.trials.len() + rivals.max(1) > self.budget {
                break;
            }
            let mut rest = best.clone();
            if best.len() == instructions || unchanged > 0 {
                rest.remove(at % best.len());
            }
            self.try_all(&[rest.clone()])?;
            self.extend(&rest, rivals.max(1))?;
            unchanged = if self.best() == best { unchanged + 1 } else { 0 };
        }
        Ok(self.best())
    }

    /// Those in the code as it is compiled with a set, that set having been tried.
    fn candidates(&self, set: &[usize]) -> Vec<Candidate> {
        let (Search { kernels, machine, limits, .. }, Some(trial)) = (self.search, &self.trials[set]) else {
            return Vec::new();
        };
        let runs = Vec::from_iter(
            trial.code.iter().zip(*kernels).map(|(code, kernel)| (code, &kernel.arguments[..])),
        );
        cones::candidates(&runs, machine, limits.inputs.min(machine.most_sources()))
    }

    fn number(&mut self, candidate: &Candidate) -> usize {
        *self.numbers.entry(candidate.behaviour.clone()).or_insert_with(|| {
            self.known.push((candidate.clone(), self.names.of_candidate(candidate)));
            self.known.len() - 1
        })
    }

    /// The most promising, the first first, each with what it would save where nothing is `taken`.
    fn ranked<'c>(candidates: &'c [Candidate], taken: &Taken) -> Vec<(&'c Candidate, f64)> {
        let saves = |candidate: &'c Candidate| {
            let mut own = Taken::default();
            own.extend(
                candidate
                    .places
                    .iter()
                    .flat_map(|(owner, values, _)| values.iter().map(|&value| (*owner, value)))
                    .filter(|it| taken.contains(it)),
            );
            (candidate, candidate.claim(&mut own))
        };
        let mut ranked = Vec::from_iter(candidates.iter().map(saves).filter(|(_, saves)| *saves > 0.0));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.latency.cmp(&b.0.latency)));
        ranked
    }

    /// A whole set, by `worth` alone.
    fn guess(&mut self, candidates: &[Candidate], worth: impl Fn(&mut Self, &Candidate, f64) -> f64) -> Set {
        let (mut set, mut taken) = (Set::new(), Taken::default());
        while set.len() < self.search.limits.instructions {
            let ranked = Self::ranked(candidates, &taken)
                .into_iter()
                .map(|(candidate, saves)| (candidate, worth(self, candidate, saves)));
            let mut ranked = Vec::from_iter(ranked.filter(|(_, worth)| *worth > 0.0).take(MOST_LOOKS));
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            let Some((candidate, larger)) =
                ranked.into_iter().find_map(|(it, _)| Some((it, self.joined(&set, it)?)))
            else {
                break;
            };
            candidate.claim(&mut taken);
            set = larger;
        }
        set
    }

    /// The set with the best of so many further candidates, if that is faster. Half of them are of the quickest kind.
    fn extend(&mut self, set: &[usize], rivals: usize) -> Result<Option<Set>, Diagnostic> {
        let (candidates, mut sets) = (self.candidates(set), Vec::new());
        let ranked = Self::ranked(&candidates, &Taken::default());
        let quickest = ranked.iter().map(|(candidate, _)| candidate.latency).min();
        for (is_any, count) in [(false, rivals / 2), (true, rivals)] {
            for (candidate, _) in
                ranked.iter().filter(|(it, _)| is_any || Some(it.latency) == quickest).take(MOST_LOOKS)
            {
                if sets.len() < count {
                    sets.extend(self.joined(set, candidate).filter(|larger| !sets.contains(larger)));
                }
            }
        }
        self.try_all(&sets)?;
        Ok(sets.into_iter().min_by_key(|it| self.cycles(it)).filter(|it| self.cycles(it) < self.cycles(set)))
    }

    /// If it is new, can issue, and fits the area.
    fn joined(&mut self, set: &[usize], candidate: &Candidate) -> Option<Set> {
        let number = Some(self.number(candidate)).filter(|number| !set.contains(number))?;
        let (larger, most) = (with(set, number), self.search.limits.area);
        let added = self.area(&larger)?.saturating_sub(self.area(&[])?);
        most.is_none_or(|most| added <= most).then_some(larger)
    }

    fn area_of(&mut self, candidate: &Candidate) -> Option<u64> {
        let number = self.number(candidate);
        Some(self.area(&[number])?.saturating_sub(self.area(&[])?))
    }

    fn area(&mut self, set: &[usize]) -> Option<u64> {
        if !self.areas.contains_key(set) {
            let area = self.machine(set).map(|machine| Core::of(&machine).parts.area());
            self.areas.insert(set.to_vec(), area);
        }
        self.areas[set]
    }

    fn file(&self, set: &[usize]) -> (String, Vec<(String, String)>) {
        let rows = set.iter().map(|&number| &self.known[number]).map(|(it, name)| Row {
            name,
            formula: &it.formula,
            latency: it.latency,
        });
        file::with_rows(self.search.text, self.search.machine, &Vec::from_iter(rows))
    }

    /// As a user would load it.
    fn machine(&self, set: &[usize]) -> Option<Machine> {
        let mut sources = Sources::default();
        let file = sources.add("the suggested machine", &self.file(set).0);
        Machine::load(&sources, file, &[])
            .ok()
            .filter(|machine| machine.dropped.len() == self.search.machine.dropped.len())
    }

    fn try_all(&mut self, sets: &[Set]) -> Result<(), Diagnostic> {
        let mut new = Vec::from_iter(sets.iter().filter(|set| !self.trials.contains_key(*set)));
        new.sort();
        new.dedup();
        let (machines, search, budget) =
            (Vec::from_iter(new.iter().map(|set| self.machine(set))), self.search, self.budget);
        let trials = machines.into_par_iter().with_max_len(1).map(|machine| {
            let trial = machine.and_then(|machine| search.measure(&machine).ok());
            (search.progress)(budget);
            trial
        });
        for (set, trial) in new.into_iter().zip(trials.collect::<Vec<_>>()) {
            if trial
                .as_ref()
                .zip(self.trials[&Set::new()].as_ref())
                .is_some_and(|(own, plain)| own.answers != plain.answers)
            {
                return Err(
                    driver::own_fault().with_note("a kernel gives other results with a custom instruction")
                );
            }
            self.trials.insert(set.clone(), trial.map(Arc::new));
        }
        Ok(())
    }

    fn cycles(&self, set: &[usize]) -> u64 {
        self.trials[set].as_ref().map_or(u64::MAX, |trial| trial.cycles.iter().sum())
    }

    fn best(&self) -> Set {
        self.trials.keys().min_by_key(|set| (self.cycles(set), set.len())).cloned().unwrap_or_default()
    }

    /// Takes the instructions away one at a time, the least useful first. So it finds what each saves, and drops any that saves under 1%.
    fn report(&mut self, mut best: Set) -> Result<Suggestion, Diagnostic> {
        let mut order = Vec::new();
        while let Some(rest) = Some(Vec::from_iter(best.iter().copied().filter(|it| !order.contains(it))))
            .filter(|rest| !rest.is_empty())
        {
            let mut smaller =
                Vec::from_iter((0..rest.len()).rev().map(|at| [&rest[..at], &rest[at + 1..]].concat()));
            if self.budget < MOST_TRIALS / 2 || rest.len() < best.len() {
                let known = smaller
                    .iter()
                    .filter(|set| self.trials.contains_key(*set))
                    .min_by_key(|set| self.cycles(set));
                smaller = vec![known.unwrap_or(&smaller[0]).clone()];
            }
            self.try_all(&smaller)?;
            let next = smaller.into_iter().min_by_key(|set| self.cycles(set)).unwrap_or_default();
            if self.cycles(&next) <= self.cycles(&best).saturating_add(self.cycles(&best) / 100) {
                (best, order) = (next, Vec::new());
            } else {
                order.extend(rest.into_iter().find(|it| !next.contains(it)));
            }
        }
        let ((text, rows), mut set) = (self.file(&best), Set::new());
        let mut instructions = Vec::new();
        for number in order.into_iter().rev() {
            let (smaller, (name, source)) =
                (set.clone(), rows[best.partition_point(|&other| other < number)].clone());
            set = with(&set, number);
            let area = self.area(&set).unwrap_or(0) as i64 - self.area(&smaller).unwrap_or(0) as i64;
            let saves = (self.cycles(&smaller) as i64).wrapping_sub(self.cycles(&set) as i64);
            instructions.push(Instruction {
                name,
                source,
                latency: self.known[number].0.latency,
                area,
                saves,
            });
        }
        let [before, after] = [&Set::new(), &best]
            .map(|set| self.trials[set].as_ref().map(|trial| trial.cycles.clone()).unwrap_or_default());
        let kernels =
            self.search.kernels.iter().zip(before).zip(after).map(|((kernel, before), after)| Gain {
                name: kernel.name.clone(),
                before,
                after,
            });
        Ok(Suggestion {
            before: self.cycles(&[]),
            after: self.cycles(&best),
            area_before: self.area(&[]).unwrap_or(0),
            area_after: self.area(&best).unwrap_or(0),
            instructions,
            kernels: kernels.collect(),
            text,
        })
    }
}
