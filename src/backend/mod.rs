//! The VLIW back end: from the IR to an assembly program for one machine.
//!
//! ```text
//! opt ─ legalize ─ select ─ lanes ─ pipeline ─ variables ─ dfg ─ schedule ─ emit ─ handover ─ check
//! ```

mod attempts;
mod bound;
mod catalog;
mod code;
mod demand;
mod demote;
mod dfg;
mod edges;
mod emit;
mod handover;
mod lanes;
mod legalize;
mod loops;
mod memory;
mod narrow;
mod options;
mod pages;
mod pipeline;
mod repeat;
mod schedule;
mod select;
mod target;
#[cfg(test)]
mod tests;
mod variables;

pub use bound::{Bound, Cause, ScheduleBound};
pub use dfg::Graphs;
pub use loops::{Hindrance, LoopAccount};
pub use options::{Effort, Options, Scheduler, SpillPolicy};

use rustc_hash::FxHashMap;

use self::attempts::{Attempt, Forecast, Setback};
use self::catalog::Catalog;
use self::handover::{Handover, Stage};
use self::lanes::Mirror;
use self::memory::Memory;
use self::select::Selected;
use crate::asm::{self, Lanes, MachineRecord, Origins, Program, SourcePosition, TrapSite};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::ir::{BlockId, Module};
use crate::machine::Machine;
use crate::opt::pipeline::{FOR_MACHINES, LANES, Log};
use crate::opt::{self, Obstacle, Target, Units};
use crate::protect::{self, Reach, Redundancy, Scheme};
use crate::sim::Outcome;

/// The most that unrolling may add to a stage of the handover.
const STAGE_EXPANSION: u64 = 1500;

pub struct Built {
    pub program: Program,
    /// The optimised module.
    pub ir: Module,
    pub is_protected: bool,
    pub graphs: Graphs,
    pub origins: Origins,
    /// The first bundle of each block, and the fewest cycles that one run of the block could take.
    pub bounds: Vec<(usize, Bound)>,
    pub loops: Vec<LoopAccount>,
    /// What kept all loops from being spread, on a machine that could.
    pub no_spreading: Option<Obstacle>,
    forecast: Forecast,
    handover: Handover,
}

/// What a module is built as.
#[derive(Clone, Copy)]
enum Role<'r> {
    Plain,
    /// If it `is_mirrored`, the machine is the half of one.
    Protected {
        redundancy: &'r Redundancy,
        is_mirrored: bool,
    },
    /// Part of the handover of a kernel with these `lanes`, which has `taken` so many bytes of each bank.
    Stage {
        lanes: Lanes,
        taken: u32,
        addresses: &'r [u32],
    },
}

impl Built {
    /// The cycles below which no schedule of the same operations can run, given how often each bundle ran.
    pub fn schedule_bound(&self, Outcome { bundle_counts, stalls, .. }: &Outcome) -> ScheduleBound {
        let blocks = self.bounds.iter().map(|&(bundle, bound)| (bound, bundle_counts[bundle]));
        // Another schedule could avoid a conflict in a bank.
        let stalls = [(Cause::TakenBranches, stalls.branches), (Cause::Misses, stalls.misses)];
        let stalls = stalls
            .into_iter()
            .filter(|it| it.1 > 0)
            .map(|(cause, cycles)| (Bound { cycles: 1, cause }, cycles));
        ScheduleBound::sum(blocks.chain(stalls), &self.graphs.machine)
    }
}

#[cfg(test)]
pub fn target_of(machine: &Machine) -> Target {
    target::of(&Catalog::new(machine, false))
}

pub fn compile(
    module: &Module,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
) -> Result<Built, Diagnostic> {
    compile_logged(module, machine, sources, options, &mut Log::default())
}

pub fn compile_logged(
    module: &Module,
    whole: &Machine,
    sources: &Sources,
    options: &Options,
    log: &mut Log,
) -> Result<Built, Diagnostic> {
    if options.is_small {
        let error = Diagnostic::new(Code::WrongUsage, "`--small` is only for C");
        return Err(error.with_help("add `--emit c` to `build`, or choose `--target native`"));
    }
    let general = whole.without_dedicated_operands();
    let (mut module, machine) = (module.clone(), &general.clone().pooled().with_guarded_moves());
    let redundancy = protect::prepare(&mut module, options.protect)?;
    opt::replace_copies(&mut module, &Vec::from_iter(machine.formulas().map(|(_, formula)| formula.clone())));
    let mut mirror = redundancy.as_ref().and_then(|redundancy| Mirror::of(machine, redundancy));
    let role = redundancy
        .as_ref()
        .map_or(Role::Plain, |redundancy| Role::Protected { redundancy, is_mirrored: mirror.is_some() });
    // Clusters in lockstep cannot trap on their own.
    let may_spread = redundancy.as_ref().is_none_or(Redundancy::checks_only_control);
    let mut built = attempts::search(
        Attempt::first(options, may_spread, memory::first_window(machine, redundancy.is_some())),
        &mut |attempt| {
            let (used, options) =
                (mirror.as_ref().map_or(machine, |mirror| &mirror.half), &attempt.options(options));
            // Lanes that are written out share the machine.
            let copies = redundancy
                .as_ref()
                .filter(|it| it.is_whole && mirror.is_none())
                .map_or(1, |it| it.lanes.into());
            let take_turns = redundancy.as_ref().is_some_and(|it| it.scheme == Scheme::Lanes)
                && !used.clusters.len().is_multiple_of(copies as usize);
            let target = attempt.target(used, options).shared_by(copies, take_turns);
            let mut built = match build(&module, used, sources, options, (role, attempt), &target, log)? {
                Ok(built) => built,
                setback => return Ok(setback),
            };
            if mirror.as_mut().is_some_and(|mirror| !mirror.reflect(&mut built)) {
                return Ok(Err(Setback::TooWide));
            }
            built.no_spreading =
                attempt.obstacle(may_spread).filter(|_| target::lockstep_clusters(machine) > 1);
            if built.program.lanes.count > 1 {
                built = hand_over(built, machine, sources, options, attempt, log)?;
            }
            let (bundles, room) = (built.program.bundles.len(), machine.program_bundles as usize);
            Ok(if bundles <= room { Ok(built) } else { Err(Setback::TooLong { bundles, room }) })
        },
    )?;
    built.program.built_for = MachineRecord::of(whole);
    if machine.units.len() > whole.units.len() {
        built.program.bundles.iter_mut().for_each(|bundle| emit::choose_units(bundle, &general));
    }
    match log.time("check", || asm::check(&built.program, whole)).first() {
        Some(violation) => Err(fault(violation)),
        None => Ok(built),
    }
}

/// Gives a kernel with lanes the stages that copy its arguments and compare its outputs.
fn hand_over(
    kernel: Built,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
    attempt: Attempt,
    log: &mut Log,
) -> Result<Built, Diagnostic> {
    // The pages are the kernel's.
    let mut machine = machine.clone();
    machine.units.iter_mut().for_each(|unit| unit.pages = 0);
    let (catalog, span) =
        (Catalog::new(&machine, options.no_complex), kernel.ir.function(kernel.ir.entry).span);
    let first = Attempt {
        expansion: attempt.expansion.min(STAGE_EXPANSION),
        ..Attempt::first(options, true, attempt.window)
    };
    // A trip is long enough to fill the machine, and pipelining would triple its code.
    let options = &Options { plain_loops: true, ..*options };
    let (lanes, mut taken) = (kernel.program.lanes, kernel.program.static_bytes);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for stage in Stage::ALL {
        let Some((module, addresses)) =
            kernel.handover.stage(stage, lanes, &catalog, span, first.expansion == 0)
        else {
            continue;
        };
        let role = Role::Stage { lanes, taken, addresses: &addresses };
        let built = attempts::search(first, &mut |attempt| {
            let target =
                Target { units: Units::default(), formulas: Vec::new(), ..attempt.target(&machine, options) };
            build(&module, &machine, sources, options, (role, attempt), &target, log)
        })?;
        taken = built.program.static_bytes;
        if stage == Stage::Compare { &mut after } else { &mut before }.push(built);
    }
    Ok(handover::link(before, kernel, after))
}

fn build(
    module: &Module,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
    (role, Attempt { window, demotes, .. }): (Role, Attempt),
    target: &Target,
    log: &mut Log,
) -> Result<Result<Built, Setback>, Diagnostic> {
    let mut ir = module.clone();
    log.outcomes = Default::default();
    opt::pipeline::run(&mut ir, FOR_MACHINES, target, log)?;
    let mut catalog = Catalog::new(machine, options.no_complex);
    let mut shared = ir.clone();
    opt::pipeline::run(&mut shared, LANES, target, log)?;
    let (mut memory, mut lanes, mut protection) =
        (Memory::with_interface(&module.signature, window), Lanes::ONE, None);
    if let Role::Stage { lanes: banks, taken, addresses } = role {
        memory.0.skip(taken);
        (memory.1, lanes) = (addresses.to_vec(), banks);
    }
    let (mut legal, pages) = legalize::legalize(shared, &memory.1, &mut catalog, target, log)?;
    if let Role::Protected { redundancy, is_mirrored } = role {
        protection = Some((redundancy, is_mirrored, Reach::of(&mut legal, redundancy)))
    }
    let (mut selected, mut handover) = (
        log.time("select", || {
            select::select(&legal, catalog, pages, memory, target, !matches!(role, Role::Plain))
        }),
        Handover::default(),
    );
    if let Some((redundancy, is_mirrored, reach)) = &protection {
        lanes = lanes::replicate(&mut selected, &legal, reach, redundancy, *is_mirrored);
        let typed = Reach::of(&mut ir, redundancy);
        handover = Handover::of(&ir, &legal, reach, &selected.interface);
        typed.write_types(&mut ir, redundancy);
    }
    for (_, routine) in selected.routines.iter_mut().filter(|_| demotes) {
        demote::to_memory(routine, &selected.catalog, &mut selected.memory);
    }
    let Some(routines) =
        log.time("schedule", || schedule::schedule(&mut selected, options)).map_err(fault)?
    else {
        return Ok(Err(Setback::SpreadLoopSpills { jammed: log.outcomes.most_jammed }));
    };
    if selected.memory.spilled > window {
        // A stage has only the kernel's window.
        let most = if let Role::Stage { .. } = role { window } else { memory::widest_window(machine) };
        return Ok(Err(Setback::OutOfReach { bytes: selected.memory.spilled, most }));
    }
    let mut code = emit::lay_out(&routines, machine.control.delay_slots as usize, lanes.count > 1, sources);

    let [spills, spread_spills] = [false, true].map(|only_spread| {
        let counted = routines.iter().filter(|scheduled| scheduled.routine.is_spread || !only_spread);
        counted.flat_map(|scheduled| &scheduled.schedules).map(|schedule| schedule.spills).sum()
    });
    let names = routines.iter().rev().map(|scheduled| scheduled.routine.name.clone()).collect();
    let spread_routines =
        routines.iter().filter(|it| it.routine.is_spread).map(|it| it.routine.name.clone()).collect();
    let (loops, mut forecast) = (
        loops::accounts(&routines, &code, &log.outcomes.obstacles),
        Forecast::new(log.outcomes.most_jammed, spread_spills),
    );
    let mut calls = FxHashMap::from_iter([(module.entry, 1.0)]);
    let (mut bounds, mut graphs) = (Vec::new(), Graphs { machine: machine.clone(), blocks: Vec::new() });
    let alone = machine.first_clusters(1);
    for scheduled in routines.into_iter().rev() {
        let machine = if scheduled.routine.is_spread { &alone } else { machine };
        let (called, runs) = (
            calls.get(&scheduled.id).copied().unwrap_or(0.0),
            scheduled.routine.frequencies(&scheduled.routine.flow()),
        );
        for ((id, block), dfg) in (0..).map(BlockId).zip(&scheduled.routine.blocks).zip(scheduled.graphs) {
            let is_own_loop = block.is_ramp || block.exit.successors().any(|next| next == id);
            let (bound, runs) = (bound::of_block(&dfg, is_own_loop, machine), called * runs[id.index()]);
            bounds.extend(code.starts.get(&(scheduled.id, id)).map(|&start| (start, bound)));
            let stall = if is_own_loop && !block.is_repeated { machine.control.branch_cycles } else { 0 };
            let cycles = scheduled.schedules[id.index()].bundles.len() + stall as usize;
            forecast.add(runs, cycles, bound.cycles + stall, dfg.order.len());
            if let code::Exit::Call(callee, ..) = block.exit {
                *calls.entry(callee).or_default() += runs;
            }
            graphs
                .blocks
                .push((format!("{}_block_{}", emit::label_stem(&scheduled.routine.name), id.0), dfg));
        }
    }
    let origins = Origins {
        spans: std::mem::take(&mut code.spans),
        exits: std::mem::take(&mut code.exits),
        routines: names,
        spread_routines,
        objects: std::mem::take(&mut selected.memory.objects),
        assignments: module.assignments.clone(),
    };
    let program = program(module, selected, code, spills, lanes, sources)?;
    Ok(Ok(Built {
        program,
        ir,
        is_protected: protection.is_some(),
        graphs,
        origins,
        bounds,
        loops,
        no_spreading: None,
        forecast,
        handover,
    }))
}

fn program(
    module: &Module,
    mut selected: Selected,
    code: emit::Code,
    spills: u32,
    lanes: Lanes,
    sources: &Sources,
) -> Result<Program, Diagnostic> {
    let (machine, needed) = (selected.catalog.machine, selected.memory.end());
    let room = lanes.room(machine);
    if needed > room.into() {
        let each =
            if lanes.count > 1 { format!(" for each of {} lanes", lanes.count) } else { String::new() };
        let message = format!(
            "the kernel's data takes {needed} bytes, and `{}` has {room} bytes of memory{each}",
            machine.name
        );
        return Err(Diagnostic::new(Code::DoesNotFit, message)
            .with_help("use smaller arrays, or raise `memory.data_bytes`"));
    }
    let traps = selected.traps.into_items().into_iter().map(|trap| {
        let position = sources.contains(trap.span).then(|| {
            let position = sources.position(trap.span.file, trap.span.start);
            SourcePosition {
                file: sources.name(trap.span.file).to_owned(),
                line: position.line as u32,
                column: position.column as u32,
            }
        });
        TrapSite { kind: trap.kind, position, values: trap.values }
    });
    Ok(Program {
        built_for: MachineRecord::of(machine),
        signature: module.signature.clone(),
        result_address: selected.interface.pop().unwrap_or(0),
        parameter_addresses: selected.interface,
        static_bytes: needed as u32,
        lanes,
        constants: selected.memory.constants,
        pages: selected.pages.contents(&selected.catalog),
        traps: traps.collect(),
        spills,
        labels: code.labels,
        bundles: code.bundles,
    })
}

fn fault(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::CompilerFault, "the compiler has failed by its own fault")
        .with_note(what.to_string())
}
