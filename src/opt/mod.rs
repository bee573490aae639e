//! IR to IR: the passes, in the order in which they run.

mod batch;
mod branches;
mod checks;
mod duplicate;
mod formulas;
mod fuse;
mod hoist;
mod idioms;
mod inline;
mod overwritten;
mod precheck;
mod promote;
mod prover;
mod prune;
mod rebalance;
mod rewrite;
mod rotate;
mod simplify;
mod strength;
mod unroll;

pub use branches::Appender;
pub use formulas::formula;
pub use fuse::fuse_gathers;
pub use hoist::{add_preheaders, hoist};
pub use idioms::{Units, absorb_byte_moves, neighbours};
pub use overwritten::is_written_first;
pub use prune::prune;
pub use rebalance::rebalance;
pub use rewrite::{Parts, Translation, rewrite};
pub use simplify::{Globals, Simplifier, possible_bits};

use std::sync::Arc;

use crate::data::bits;
use crate::diagnostics::{Diagnostic, Limit};
use crate::ir::{Formula, Function, Module, Op, Value};

/// The most operations that unrolling and inlining may leave in one function.
const OPERATION_LIMIT: usize = Limit::Operations.maximum();

/// What the passes need to know of a target.
#[derive(Clone, Debug)]
pub struct Costs {
    pub word_bits: u32,
    /// How many words one Boolean operation combines.
    pub logic_inputs: usize,
    /// The widest field whose product is one operation.
    pub field_bits: u32,
    /// Roughly how many operations one decision to inline or unroll may add.
    pub expansion: u64,
    /// What both arms of a branch and their selects may cost together, if they are to run both ways.
    pub speculation: u64,
    /// How many calls may be in progress at once.
    pub call_depth: u32,
    pub units: Units,
    /// What the custom instructions compute.
    pub formulas: Vec<Arc<Formula>>,
    /// How many words a loop may keep in registers that it could as well load.
    pub spare_registers: u32,
    /// A loop that carries this many values has no register left for its counter, and gains more by unrolling.
    pub crowded_loop: usize,
    /// How many clusters can share the trips of a loop.
    pub lanes: u32,
    /// Whether a loop may make several trips at a time.
    pub batches: bool,
    pub has_slow_loads: bool,
}

impl Default for Costs {
    fn default() -> Self {
        Costs {
            word_bits: 32,
            logic_inputs: 2,
            field_bits: 0,
            expansion: 6000,
            speculation: 20,
            call_depth: u32::MAX,
            units: Units::default(),
            formulas: Vec::new(),
            spare_registers: 8,
            crowded_loop: usize::MAX,
            lanes: 1,
            batches: false,
            has_slow_loads: false,
        }
    }
}

impl Costs {
    fn words(&self, bits: u32) -> u64 {
        bits.div_ceil(self.word_bits).max(1).into()
    }

    /// Roughly how many machine operations an instruction becomes, not counting subroutines.
    fn of(&self, function: &Function, value: Value) -> u64 {
        let (op, arguments) = function.parts(value);
        let ty = function[value].ty;
        let width = arguments.iter().map(|&argument| function.bits(argument)).fold(ty.bits(), u32::max);
        let (words, digits) = (self.words(width), u64::from(width.div_ceil(32)));
        match op {
            Op::Gather(gather) => self.words(ty.bits()).min(gather.pieces() as u64),
            Op::Call(_) => 8 + arguments.len() as u64,
            Op::Result(_) | Op::Offset => 0,
            Op::Copy(_) | Op::Fill => 12,
            Op::Formula(_) => words,
            _ if ty.is_float() || arguments.iter().any(|&argument| function[argument].ty.is_float()) => 1,
            Op::Inverse | Op::Power(_) => 32 * words,
            Op::Divide { .. } | Op::Remainder { .. } => 12 * words,
            _ if ty.field().is_some() && width <= self.field_bits => 1 + 3 * u64::from(*op == Op::Multiply),
            Op::Multiply | Op::ToField if ty.field().is_some() => 32 * words,
            _ if ty.field().is_some() => 8 * words,
            Op::Multiply | Op::MultiplyWide | Op::CarrylessMultiply | Op::Modular(..) => digits * digits,
            Op::Constant(constant) => self.words(bits::length(constant)),
            _ => words,
        }
    }

    fn of_function(&self, function: &Function) -> u64 {
        function.placed().map(|value| self.of(function, value)).sum()
    }
}

/// Inlines and unrolls in each function that the entry reaches, callees first.
fn expand(module: &mut Module, costs: &Costs) -> Result<Globals, Diagnostic> {
    let (globals, order) = (Globals::of(module), module.callees_first());
    let mut summaries = vec![inline::Summary::default(); module.functions.len()];
    for callee in order.iter().flat_map(|&id| module.function(id).callees()) {
        summaries[callee.index()].call_sites += 1;
    }
    for id in order {
        let mut function = std::mem::take(&mut module.functions[id.index()]);
        tidy(&mut function, &globals);
        inline::inline(&mut function, &module.functions, &summaries, costs)?;
        settle(&mut function, &globals, costs);
        while unroll::unroll(&mut function, &globals, costs)? {
            settle(&mut function, &globals, costs);
        }
        let depths = function.callees().map(|callee| summaries[callee.index()].call_depth + 1);
        summaries[id.index()].call_depth = depths.max().unwrap_or(0);
        summaries[id.index()].cost = costs.of_function(&function);
        module.functions[id.index()] = function;
    }
    Ok(globals)
}

/// Leaves loops in the shape, and statements in the order, that the source gives them: for a target that has an
/// optimiser of its own.
pub fn optimize_lightly(module: &mut Module, costs: &Costs) -> Result<(), Diagnostic> {
    let globals = expand(module, costs)?;
    for id in module.callees_first() {
        let function = &mut module.functions[id.index()];
        if checks::remove_proven_checks(function) {
            settle(function, &globals, costs);
        }
    }
    Ok(())
}

pub fn optimize(module: &mut Module, costs: &Costs) -> Result<(), Diagnostic> {
    let globals = expand(module, costs)?;
    for id in module.callees_first() {
        finish(&mut module.functions[id.index()], &globals, costs);
    }
    for id in idioms::recognise(module, &globals, &costs.units) {
        // A round that has shrunk to a few operations may be worth unrolling after all.
        let function = &mut module.functions[id.index()];
        if unroll::unroll(function, &globals, costs)? {
            settle(function, &globals, costs);
            finish(function, &globals, costs);
        }
    }
    for id in module.callees_first() {
        rebalance(&mut module.functions[id.index()], costs);
    }
    debug_assert_eq!(crate::ir::verify(module), Ok(()));
    Ok(())
}

/// For the loops that the clusters turned out not to share.
pub fn unroll_unshared(function: &mut Function, globals: &Globals, costs: &Costs) -> Result<(), Diagnostic> {
    let alone = &Costs { lanes: 1, ..costs.clone() };
    let mut changed = costs.lanes > 1 && unroll::unroll(function, globals, alone)?;
    if changed {
        settle(function, globals, alone);
        finish(function, globals, alone);
    }
    if costs.batches && batch::batch_loops(function, costs) {
        settle(function, globals, alone);
        hoist(function, 0);
        changed = true;
    }
    if changed {
        rebalance(function, alone);
    }
    Ok(())
}

/// Folds and shares what can be, and removes what is left unused.
pub fn tidy(function: &mut Function, globals: &Globals) {
    *function = rewrite::simplify(function, globals);
    prune(function);
}

/// Repeats the passes that feed one another until they find nothing.
fn settle(function: &mut Function, globals: &Globals, costs: &Costs) {
    loop {
        let size = (function.placed().count(), function.blocks.len());
        tidy(function, globals);
        let shrank = (function.placed().count(), function.blocks.len()) < size;
        if !(promote::promote(function, globals) || branches::remove_branches(function, costs) || shrank) {
            return;
        }
    }
}

/// The passes that would only hinder inlining and unrolling, and so come after them.
fn finish(function: &mut Function, globals: &Globals, costs: &Costs) {
    if checks::remove_proven_checks(function) {
        settle(function, globals, costs);
    }
    if rotate::rotate(function) {
        settle(function, globals, costs);
        // Now the bits of the counters are known.
        if checks::remove_proven_checks(function) {
            settle(function, globals, costs);
        }
    }
    hoist(function, costs.spare_registers * costs.word_bits);
    if precheck::check_before_loops(function) {
        hoist(function, 0);
    }
    strength::reduce_strength(function);
    fuse_gathers(function);
    tidy(function, globals);
    overwritten::remove_overwritten_fills(function);
    formulas::replace(function, globals, &costs.formulas);
}
