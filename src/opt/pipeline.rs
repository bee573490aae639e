//! The order of the passes, and the driver that times, prints and verifies them.

use std::time::{Duration, Instant};

use self::Step::{All, Do, First, If, Repeat, Where};
use super::expand::Instructions;
use super::idioms::lookups::Tables;
use super::inline::Summary;
use super::loops::lanes::Outcomes;
use super::passes::Pass::*;
use super::passes::{Context, Pass};
use super::simplify::Globals;
use super::target::Target;
use crate::diagnostics::Diagnostic;
use crate::ir::{Function, FunctionId, Module, verify};

/// A pipeline is a list of steps. Each goes through every function, callees first, before the next starts.
pub const FOR_MACHINES: &[Step] = &[
    INLINE_AND_UNROLL,
    All(&[
        PREPARE,
        SPLIT,
        If(&Repeat(&If(&Do(Speculate), &[SIMPLIFY])), &[PREPARE]),
        If(&Do(Level), &[SIMPLIFY, EDGES]),
        FINISH,
    ]),
    IDIOMS,
    IN_PLACE,
    Where(|_, target| target.clusters == 1, &[Do(Rebalance)]),
];

/// What follows that. It is apart, since a report shows the loops as they are before it.
pub const LANES: &[Step] = &[
    All(&[If(&Do(Moves), &[Do(Tidy)]), Repeat(&If(&Do(ClusterLanes), &[SIMPLIFY, CHECKS]))]),
    If(
        &All(&[
            If(&Do(UnrollRest), &[SIMPLIFY, REFINE]),
            Repeat(&If(&Do(SlotLanes), &[SIMPLIFY, CHECKS, Do(Hoist)])),
            IN_LOCKSTEP,
        ]),
        &[Do(Rebalance)],
    ),
];

/// A C compiler has its own optimiser, so loops keep the shape, and statements the order, that the source gives them.
pub const FOR_C: &[Step] = &[INLINE_AND_UNROLL, CHECKS, Where(|_, target| target.is_small, &[IN_PLACE])];
/// But no C compiler runs the trips of a cipher's loop side by side.
pub const FOR_C_IN_LANES: &[Step] =
    &[INLINE_AND_UNROLL, All(&[PREPARE, CHECKS, SPLIT]), Repeat(&If(&Do(ClusterLanes), &[SIMPLIFY, CHECKS]))];
/// Takes out of the loops what changes only the form of their constants.
pub const AFTER_SPREADING: &[Step] = &[All(&[Do(Tidy), Do(Hoist)])];

/// Around [`expand`]. A machine merges accesses before it, and C after.
pub const MERGE: &[Step] = &[If(&Do(Merge), &[Do(Tidy), Do(Gathers), Do(ByteMoves)])];
pub const AFTER_EXPANSION: &[Step] = &[All(&[Do(Gathers), Do(Tidy), Do(Hoist), Do(Rebalance)])];
pub const AFTER_EXPANSION_IN_C: &[Step] =
    &[All(&[Do(Tidy), If(&Do(Merge), &[Do(Tidy)]), Do(Gathers), Do(Tidy)])];

const IN_LOCKSTEP: Step =
    Where(|function, _| function.is_lockstep, &[Do(HoistLoads), Do(Strength), Do(Tidy)]);
const SIMPLIFY: Step = Repeat(&All(&[Do(Tidy), First(&[Promote, Branches])]));
const IN_PLACE: Step = Repeat(&If(&Do(InPlace), &[Do(Tidy)]));
const CHECKS: Step = If(&Do(Checks), &[SIMPLIFY]);
const INLINE_AND_UNROLL: Step =
    All(&[Do(Tidy), Do(Inline), SIMPLIFY, Repeat(&If(&First(&[Reorder, Unroll]), &[SIMPLIFY]))]);

/// What would only hinder inlining and unrolling. After rotation, the bits of the counters are known.
const REFINE: Step = All(&[PREPARE, FINISH]);
const PREPARE: Step = All(&[
    CHECKS,
    If(&Do(Rotate), &[SIMPLIFY, CHECKS]),
    If(&Do(Counters), &[Do(Tidy)]),
    Do(HoistLoads),
    Repeat(&If(&Do(Precheck), &[Do(Tidy), Do(Hoist)])),
    Repeat(&If(&Do(State), &[SIMPLIFY])),
]);
const FINISH: Step = All(&[Do(Strength), Do(Gathers), Do(Tidy), Do(Fills), Do(Formulas)]);

/// In two dimensions. An edge with a constant number of trips is then unrolled, and its guards fold.
const SPLIT: Step = If(&Do(Split), &[SIMPLIFY, Do(Hoist), If(&Do(Split), &[SIMPLIFY]), EDGES]);
const EDGES: Step = All(&[Repeat(&If(&Do(Unroll), &[SIMPLIFY])), PREPARE]);

/// Each of these feeds the next. A round that they shrink to a few operations may be worth unrolling after all.
const IDIOMS: Step = If(
    &All(&[
        If(&Do(Lookups), GATHER),
        If(&Do(Exchanges), GATHER),
        If(&Do(Compose), GATHER),
        If(&Do(Matrices), GATHER),
        If(&Do(Linear), GATHER),
        If(&Do(ByteLanes), &[SIMPLIFY, CHECKS, All(GATHER)]),
        If(&Do(Pack), GATHER),
        If(&Do(Nibbles), GATHER),
    ]),
    &[Do(ByteMoves), Do(Hoist), If(&Do(Unroll), &[SIMPLIFY, REFINE])],
);
const GATHER: &[Step] = &[Do(Tidy), Do(Gathers), Do(Tidy)];

const EXPAND: &str = "expand";

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    Pass::ALL.iter().map(|pass| pass.name()).chain([EXPAND])
}

/// Each says whether it changed the function. A pass that cannot tell says that it did, and must not be repeated.
pub enum Step {
    Do(Pass),
    All(&'static [Step]),
    /// The passes in turn, until one changes it.
    First(&'static [Pass]),
    /// The first, and the others if that changes it.
    If(&'static Step, &'static [Step]),
    /// Until it changes nothing.
    Repeat(&'static Step),
    /// Only for the functions that pass a test.
    Where(fn(&Function, &Target) -> bool, &'static [Step]),
}

/// What a user has asked to see of a compilation.
#[derive(Default)]
pub struct Log {
    pub print_after: Vec<String>,
    pub printed: String,
    pub outcomes: Outcomes,
    /// For each pass, and each later part of the compiler, in the order of their first runs: their time and number.
    pub times: Vec<(&'static str, Duration, u32)>,
}

impl Log {
    pub fn time<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        match self.times.iter_mut().find(|entry| entry.0 == name) {
            Some((_, time, runs)) => (*time, *runs) = (*time + start.elapsed(), *runs + 1),
            None => self.times.push((name, start.elapsed(), 1)),
        }
        outcome
    }

    fn after(&mut self, pass: &str, module: &Module, id: FunctionId) {
        debug_assert_eq!(verify(module, id), Ok(()), "after {pass}:{}", module.function_text(id));
        if self.print_after.iter().any(|wanted| wanted == pass || wanted == "all") {
            self.printed += &format!("// after {pass}{}\n", module.function_text(id));
        }
    }

    pub fn times_table(&self) -> String {
        let rows = self
            .times
            .iter()
            .map(|(name, time, runs)| format!("{name:14}{:10.3}{runs:7}\n", 1e3 * time.as_secs_f64()));
        format!("{:14}{:>10}{:>7}\n{}", "pass", "ms", "runs", rows.collect::<String>())
    }
}

pub fn run(module: &mut Module, pipeline: &[Step], target: &Target, log: &mut Log) -> Result<(), Diagnostic> {
    for step in pipeline {
        let order = module.callees_first();
        let mut summaries = vec![Summary::default(); module.functions.len()];
        order
            .iter()
            .flat_map(|&id| module.function(id).callees())
            .for_each(|id| summaries[id.index()].call_sites += 1);
        let (globals, tables) = (Globals::of(module), Tables::new(module, &target.units));
        let context = Context {
            target,
            globals,
            summaries,
            tables,
            outlined: Vec::new(),
            outcomes: std::mem::take(&mut log.outcomes),
        };
        let mut driver = Driver { module, context, log };
        for id in order {
            driver.step(id, step)?;
            let Context { summaries, .. } = &mut driver.context;
            Summary::complete(summaries, id, driver.module.function(id), target);
        }
        log.outcomes = driver.context.outcomes;
    }
    Ok(())
}

/// The one pass over the whole module, since it changes the signatures of functions.
pub fn expand<T: Instructions>(module: &mut Module, target: &Target, own: T, log: &mut Log) -> T {
    let own = log.time(EXPAND, || super::expand::expand(module, target, own));
    module.callees_first().into_iter().for_each(|id| log.after(EXPAND, module, id));
    own
}

struct Driver<'a> {
    module: &'a mut Module,
    context: Context<'a>,
    log: &'a mut Log,
}

impl Driver<'_> {
    fn step(&mut self, id: FunctionId, step: &Step) -> Result<bool, Diagnostic> {
        match *step {
            Do(pass) => self.pass(id, pass),
            All(steps) => steps.iter().try_fold(false, |changed, step| Ok(self.step(id, step)? || changed)),
            First(passes) => {
                passes.iter().try_fold(false, |changed, &pass| Ok(changed || self.pass(id, pass)?))
            }
            If(first, others) => Ok(self.step(id, first)? && self.step(id, &All(others)).map(|_| true)?),
            Where(test, steps) => {
                Ok(test(self.module.function(id), self.context.target) && self.step(id, &All(steps))?)
            }
            Repeat(step) => {
                let mut changed = false;
                while self.step(id, step)? {
                    changed = true;
                }
                Ok(changed)
            }
        }
    }

    fn pass(&mut self, id: FunctionId, pass: Pass) -> Result<bool, Diagnostic> {
        let Driver { module, context, log } = self;
        let mut function = std::mem::take(&mut module.functions[id.index()]);
        let changed = log.time(pass.name(), || pass.run(&mut function, &module.functions, context))?;
        module.functions[id.index()] = function;
        let touched = [id]
            .into_iter()
            .chain((module.functions.len()..).map(FunctionId::from).take(context.outlined.len()));
        module.functions.append(&mut context.outlined);
        touched.for_each(|id| log.after(pass.name(), module, id));
        Ok(changed)
    }
}
