//! `protect` in C. It comes after the last pass that shares computations.
//!
//! Each lane has its own variables and its own copy of each array, and computes its own addresses. So one fault
//! spoils one lane, and data need no comparing until the outputs are. The first lane decides a branch, and the
//! second confirms it. Lanes run in one of three ways:
//!
//! - side by side in a vector, through long arithmetic (`vectors`);
//! - as scalar copies, wherever they index or branch (`copier`);
//! - one after the other, through a function whose loops the C compiler may vectorise.

mod checks;
mod copier;
mod vectors;

use rustc_hash::{FxHashMap, FxHashSet};

use self::copier::{Context, Copier, LaneSignature};
use crate::ir::{Exit, Flow, Function, FunctionId, Module, Op, Type, Value};
use crate::protect::{Reach, Redundancy, Scheme};

#[derive(Default)]
pub struct Replicated {
    /// Which of the entry's old parameters it now takes once for each lane.
    pub parameters: Vec<bool>,
    /// The functions that have a second form.
    pub with_vectors: FxHashMap<FunctionId, Function>,
}

pub fn replicate(module: &mut Module, redundancy: &Redundancy) -> Replicated {
    let runs_in_turn = |function: &Function| redundancy.checks_only_control() && may_be_vectorised(function);
    if runs_in_turn(module.function(module.entry)) {
        call_from_new_entry(module);
    }
    let reach = Reach::of(module, redundancy);
    let mut context = Context { redundancy, tables: module.data.len(), functions: FxHashMap::default() };
    module.data = (0..redundancy.lanes).flat_map(|_| module.data.clone()).collect();
    let mut with_vectors = FxHashMap::default();
    for id in module.callees_first() {
        let function = module.function(id);
        let has_lanes = |value: Value| match (&function[value].op, function[value].ty) {
            (Op::Constant(_), _) => false,
            (Op::Slot(_) | Op::Data(_), _) => reach.holds_lanes(id, function, value),
            (_, Type::POINTER) => reach.has_lanes(id, value) || reach.holds_lanes(id, function, value),
            (Op::Store | Op::Copy(_) | Op::Fill, _) => {
                reach.holds_lanes(id, function, function[value].arguments[0])
            }
            _ => reach.has_lanes(id, value),
        };
        let has_lanes: Vec<bool> =
            (0..function.instructions.len()).map(|value| has_lanes(value.into())).collect();
        let mut lanes = LaneSignature {
            parameters: function.parameters().iter().map(|parameter| has_lanes[parameter.index()]).collect(),
            results: function.results.iter().map(|&ty| (ty, redundancy.is_whole)).collect(),
            is_in_turn: runs_in_turn(function),
        };
        for block in &function.blocks {
            if let Exit::Return(values) = &block.exit {
                lanes
                    .results
                    .iter_mut()
                    .zip(values)
                    .for_each(|(result, value)| result.1 |= has_lanes[value.index()]);
            }
        }
        context.functions.insert(id, lanes.clone());
        if lanes.is_in_turn {
            continue;
        }
        let vectors = vectors::choose(function, &has_lanes, redundancy.lanes);
        if redundancy.scheme == Scheme::Lanes && !vectors.is_empty() {
            with_vectors.insert(id, Copier::run(&context, id, function, &has_lanes, &vectors));
        }
        module.functions[id.index()] = Copier::run(&context, id, function, &has_lanes, &FxHashSet::default());
    }
    Replicated { parameters: context.functions[&module.entry].parameters.clone(), with_vectors }
}

/// Whether it is loops that carry only a counter and store, with no branch or address that depends on the data.
/// It must read no table, of which each lane has its own.
fn may_be_vectorised(function: &Function) -> bool {
    let flow = Flow::of(function);
    let mut is_data = vec![false; function.instructions.len()];
    for block in flow.order.iter().map(|&block| &function[block]) {
        for &value in &block.body {
            let (op, arguments) = function.parts(value);
            let from_data = arguments.iter().any(|argument| is_data[argument.index()]);
            let reads_table = arguments.iter().any(|&argument| matches!(function[argument].op, Op::Data(_)));
            if matches!(op, Op::Call(_))
                || reads_table
                || function.bits(value) > 64
                || from_data && *op == Op::Offset
            {
                return false;
            }
            is_data[value.index()] = from_data || *op == Op::Load;
        }
        if matches!(block.exit, Exit::Branch(condition, _) if is_data[condition.index()]) {
            return false;
        }
    }
    let body = |block: &crate::ir::BlockId| function[*block].body.iter();
    let storing = flow
        .loops
        .iter()
        .filter(|found| found.blocks.iter().flat_map(body).any(|&value| function[value].op == Op::Store));
    let carried: Vec<usize> = storing.map(|found| function[found.header].parameters.len()).collect();
    carried.iter().max() == Some(&1)
}

fn call_from_new_entry(module: &mut Module) {
    let function = super::prepare::caller_of(module.function(module.entry), module.entry);
    module.entry = module.functions.len().into();
    module.functions.push(function);
}
