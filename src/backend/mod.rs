//! The VLIW back end: from the IR to an assembly program for one machine.
//!
//! ```text
//! optimise ─ spread ─ legalize ─ select ─ lanes ─ pipeline ─ variables ─ dfg ─ schedule ─ emit ─ handover ─ check
//! ```

mod bound;
mod catalog;
mod code;
mod demand;
mod dfg;
mod edges;
mod emit;
mod frequency;
mod handover;
mod lanes;
mod legalize;
mod memory;
mod options;
mod pages;
mod pipeline;
mod schedule;
mod select;
mod spread;
#[cfg(test)]
mod tests;
mod variables;

pub use bound::{Bound, Cause, LowerBound};
pub use dfg::Graphs;
pub use options::{Effort, Options, Scheduler, SpillPolicy};

use self::catalog::Catalog;
use self::handover::{Handover, Stage};
use self::lanes::Mirror;
use self::memory::Memory;
use self::select::Selected;
use crate::asm::{self, Lanes, MachineRecord, Origins, Program, SourcePosition, TrapSite};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::ir::{BlockId, Module};
use crate::machine::{FieldOperation, Machine, Meaning, SboxKind, Span};
use crate::opt::{self, Costs, Units};
use crate::protect::{self, Plan, Reach};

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
    handover: Handover,
}

/// What a module is built as.
#[derive(Clone, Copy)]
enum Role<'r> {
    Plain,
    /// If it `is_mirrored`, the machine is the half of one.
    Protected {
        plan: &'r Plan,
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
    pub fn lower_bound(&self, bundle_counts: &[u64]) -> LowerBound {
        let blocks = self.bounds.iter().map(|&(bundle, bound)| (bound, bundle_counts[bundle]));
        LowerBound::sum(blocks, &self.graphs.machine)
    }
}

pub fn compile(
    module: &Module,
    whole: &Machine,
    sources: &Sources,
    options: &Options,
) -> Result<Built, Diagnostic> {
    let (mut module, machine) = (module.clone(), &whole.without_dedicated_operands());
    let plan = protect::prepare(&mut module, options.protect)?;
    let mut mirror = plan.as_ref().and_then(|plan| Mirror::of(machine, plan));
    let mut options = *options;
    let mut costs = costs(mirror.as_ref().map_or(machine, |mirror| &mirror.half), &options);
    // Clusters in lockstep cannot trap on their own.
    if plan.as_ref().is_some_and(|plan| !plan.checks_only_control()) {
        costs.lanes = 1;
    }
    loop {
        let target = mirror.as_ref().map_or(machine, |mirror| &mirror.half);
        let role =
            plan.as_ref().map_or(Role::Plain, |plan| Role::Protected { plan, is_mirrored: mirror.is_some() });
        let Some(mut built) = build(&module, target, sources, &options, role, &costs)? else {
            costs.lanes = 1;
            continue;
        };
        if mirror.as_mut().is_some_and(|mirror| !mirror.reflect(&mut built)) {
            continue;
        }
        if built.program.lanes.count > 1 {
            built = hand_over(built, machine, sources, &options, costs.expansion)?;
        }
        let (bundles, room) = (built.program.bundles.len(), machine.program_bundles as usize);
        if bundles <= room {
            built.program.built_for = MachineRecord::of(whole);
            return match asm::check(&built.program, whole).first() {
                Some(violation) => Err(fault(violation)),
                None => Ok(built),
            };
        }
        if costs.expansion == 0 && options.plain_loops {
            let message = format!("the kernel takes {bundles} bundles, and program memory holds {room}");
            let help = "remove `#[unroll]` and `#[inline]` from large loops and functions, or raise `memory.program_bundles`";
            return Err(Diagnostic::new(Code::DoesNotFit, message).with_help(help));
        }
        // Unroll and inline less, and in the end give up the faster forms of loops too.
        if costs.expansion == 0 {
            (options.plain_loops, costs.lanes, costs.batches) = (true, 1, false);
        }
        costs.expansion /= 8;
    }
}

/// Gives a kernel with lanes the stages that copy its arguments and compare its outputs.
fn hand_over(
    kernel: Built,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
    expansion: u64,
) -> Result<Built, Diagnostic> {
    // The pages are the kernel's.
    let mut machine = machine.clone();
    machine.units.iter_mut().for_each(|unit| unit.pages = 0);
    let (catalog, span) =
        (Catalog::new(&machine, options.no_complex), kernel.ir.function(kernel.ir.entry).span);
    let (expansion, units, formulas) = (expansion.min(STAGE_EXPANSION), Units::default(), Vec::new());
    let mut costs = Costs { expansion, units, formulas, ..costs(&machine, options) };
    // A trip is long enough to fill the machine, and pipelining would triple its code.
    let options = &Options { plain_loops: true, ..*options };
    let (lanes, mut taken) = (kernel.program.lanes, kernel.program.static_bytes);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for stage in Stage::ALL {
        let Some((module, addresses)) = kernel.handover.stage(stage, lanes, &catalog, span, expansion == 0)
        else {
            continue;
        };
        let role = Role::Stage { lanes, taken, addresses: &addresses };
        let built = loop {
            match build(&module, &machine, sources, options, role, &costs)? {
                Some(built) => break built,
                None => costs.lanes = 1,
            }
        };
        taken = built.program.static_bytes;
        if stage == Stage::Compare { &mut after } else { &mut before }.push(built);
    }
    Ok(handover::link(before, kernel, after))
}

fn costs(machine: &Machine, options: &Options) -> Costs {
    let within_reach = machine.all_files().iter().map(|file| {
        machine[file].registers * if machine[file].is_local { 1 } else { machine.clusters.len() as u32 }
    });
    let has = |meaning| machine.operations_for(meaning).next().is_some();
    Costs {
        word_bits: machine.word_bits,
        logic_inputs: if has(Meaning::AnyLogic) { 3 } else { 2 },
        field_bits: if has(Meaning::Field(FieldOperation::Mul)) { machine.word_bits } else { 0 },
        // One call is kept for the subroutines of field arithmetic.
        call_depth: machine.call_depth.saturating_sub(1),
        units: units(machine),
        formulas: machine.formulas().map(|(_, formula)| formula.clone()).collect(),
        spare_registers: within_reach.sum::<u32>() / 4,
        lanes: if options.plain_loops { 1 } else { spread::lanes(machine) },
        batches: !options.plain_loops,
        has_slow_loads: has_slow_loads(machine),
        ..Costs::default()
    }
}

fn has_slow_loads(machine: &Machine) -> bool {
    let mut loads =
        machine.operations.iter().filter(|operation| matches!(operation.meaning, Meaning::Load { .. }));
    loads.any(|operation| machine[operation.unit].latency > 1)
}

fn units(machine: &Machine) -> Units {
    let has = |meaning| machine.operations_for(meaning).next().is_some();
    let adds = |bits| has(Meaning::Add(Span::Lanes(bits))) && has(Meaning::Sub(Span::Lanes(bits)));
    let pages = |meaning| {
        let operations = machine.operations_for(meaning).map(|id| &machine[id]);
        operations
            .map(|operation| machine[operation.unit].pages * operation.groups.len() as u32)
            .max()
            .unwrap_or(0)
    };
    Units {
        packs: true,
        table_pages: pages(Meaning::Sbox(SboxKind::EightToEight)),
        nibble_tables: has(Meaning::Sbox(SboxKind::FourToFour)) || has(Meaning::Sbox(SboxKind::SixToFour)),
        matrix: has(Meaning::Matrix),
        permutation: machine
            .operations
            .iter()
            .any(|operation| matches!(operation.meaning, Meaning::Permute { .. }) && has(operation.meaning)),
        byte_adder: adds(8),
        half_adder: adds(16),
    }
}

/// `None` if a loop that was spread needs memory for its values, which the clusters would then share.
fn build(
    module: &Module,
    machine: &Machine,
    sources: &Sources,
    options: &Options,
    role: Role,
    costs: &Costs,
) -> Result<Option<Built>, Diagnostic> {
    let mut ir = module.clone();
    opt::optimize(&mut ir, costs)?;
    let mut catalog = Catalog::new(machine, options.no_complex);
    let mut shared = ir.clone();
    let spread = spread::spread_loops(&mut shared, machine, costs)?;
    let (mut legal, pages) = legalize::legalize(shared, &mut catalog, costs)?;
    let (mut memory, mut lanes, mut protection) =
        (Memory::with_interface(&module.signature), Lanes::ONE, None);
    match role {
        Role::Plain => {}
        Role::Protected { plan, is_mirrored } => {
            protection = Some((plan, is_mirrored, Reach::of(&mut legal, plan)))
        }
        Role::Stage { lanes: banks, taken, addresses } => {
            memory.0.skip(taken);
            (memory.1, lanes) = (addresses.to_vec(), banks);
        }
    }
    let (mut selected, mut handover) =
        (select::select(&legal, catalog, pages, memory, costs), Handover::default());
    selected.routines.iter_mut().for_each(|(id, routine)| routine.is_spread = spread.contains(id));
    if let Some((plan, is_mirrored, reach)) = &protection {
        lanes = lanes::replicate(&mut selected, &legal, reach, plan, *is_mirrored);
        let typed = Reach::of(&mut ir, plan);
        handover = Handover::of(&ir, &legal, reach, &selected.interface);
        typed.write_types(&mut ir, plan);
    }
    let Some(routines) = schedule::schedule(&mut selected, options).map_err(fault)? else { return Ok(None) };
    let mut code = emit::lay_out(&routines, sources);

    let spills = routines.iter().flat_map(|routine| &routine.schedules).map(|schedule| schedule.spills).sum();
    let names = routines.iter().rev().map(|scheduled| scheduled.routine.name.clone()).collect();
    let (mut bounds, mut graphs) = (Vec::new(), Graphs { machine: machine.clone(), blocks: Vec::new() });
    let alone = machine.first_clusters(1);
    for scheduled in routines.into_iter().rev() {
        let machine = if scheduled.routine.is_spread { &alone } else { machine };
        for ((id, block), dfg) in (0..).map(BlockId).zip(&scheduled.routine.blocks).zip(scheduled.graphs) {
            let is_own_loop = block.is_ramp || block.exit.successors().any(|next| next == id);
            bounds.extend(
                code.starts
                    .get(&(scheduled.id, id))
                    .map(|&start| (start, bound::of_block(&dfg, is_own_loop, machine))),
            );
            graphs
                .blocks
                .push((format!("{}_block_{}", emit::label_stem(&scheduled.routine.name), id.0), dfg));
        }
    }
    let origins = Origins {
        spans: std::mem::take(&mut code.spans),
        exits: std::mem::take(&mut code.exits),
        routines: names,
        objects: std::mem::take(&mut selected.memory.objects),
        assignments: module.assignments.clone(),
    };
    let program = program(module, selected, code, spills, lanes, sources)?;
    Ok(Some(Built { program, ir, is_protected: protection.is_some(), graphs, origins, bounds, handover }))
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
