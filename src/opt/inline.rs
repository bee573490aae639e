//! Puts the code of callees, which are already optimised, in place of their calls.

use rustc_hash::FxHashMap;

use super::target::Target;
use crate::diagnostics::{Diagnostic, Limit};
use crate::ir::{BlockId, Edge, Exit, Function, FunctionId, Inlining, Op, Value};

const OPERATION_LIMIT: usize = Limit::Operations.maximum();

/// A callee that costs no more than this is about as cheap as its call.
const TRIVIAL: u64 = 24;

/// What is known of an optimised function.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub cost: u64,
    pub call_sites: u64,
    /// How many return addresses its own calls need.
    pub call_depth: u32,
}

impl Summary {
    /// Those of the function's callees are complete.
    pub fn complete(summaries: &mut [Summary], id: FunctionId, function: &Function, target: &Target) {
        let depths =
            function.callees().map(|callee| summaries.get(callee.index()).map_or(0, |it| it.call_depth) + 1);
        summaries[id.index()].call_depth = depths.max().unwrap_or(0);
        summaries[id.index()].cost = target.function_cost(function);
    }
}

pub fn inline(
    caller: &mut Function,
    functions: &[Function],
    summaries: &[Summary],
    target: &Target,
) -> Result<bool, Diagnostic> {
    let mut cost = target.function_cost(caller);
    let (mut replacements, blocks) = (FxHashMap::default(), caller.blocks.len());
    for mut block in caller.block_ids() {
        let mut body = std::mem::take(&mut caller[block].body).into_iter().peekable();
        while let Some(value) = body.next() {
            let chosen = match caller[value].op {
                Op::Call(id) => Some(id).filter(|id| {
                    is_wanted(caller, cost, &functions[id.index()], summaries[id.index()], target)
                }),
                _ => None,
            };
            let Some(callee) = chosen.map(FunctionId::index) else {
                caller[block].body.push(value);
                continue;
            };
            cost += summaries[callee].cost;
            if caller.instructions.len() + functions[callee].instructions.len() > OPERATION_LIMIT
                && functions[callee].inlining == Inlining::Always
            {
                return Err(Limit::Operations.exceeded(caller[value].span));
            }
            block = splice(caller, block, value, &functions[callee]);
            while let Some(result) = body.next_if(|&next| matches!(caller[next].op, Op::Result(_))) {
                if let Op::Result(position) = caller[result].op {
                    replacements.insert(result, caller[block].parameters[position as usize]);
                }
            }
        }
    }
    caller.replace_uses(&replacements);
    Ok(caller.blocks.len() > blocks)
}

fn is_wanted(
    caller: &Function,
    caller_cost: u64,
    callee: &Function,
    summary: Summary,
    target: &Target,
) -> bool {
    match callee.inlining {
        _ if summary.call_depth >= target.call_depth => true,
        _ if caller.is_test => false,
        Inlining::Always => true,
        Inlining::Never => false,
        // Its arrays then take the stack only while it runs.
        Inlining::Automatic if target.is_small && !callee.slots.is_empty() && summary.cost > TRIVIAL => false,
        Inlining::Automatic => {
            let growth = summary.cost.saturating_sub(TRIVIAL) * summary.call_sites.saturating_sub(1);
            growth <= target.expansion
                && (growth == 0 || caller_cost + summary.cost <= 4 * target.expansion + TRIVIAL)
                && caller.instructions.len() < OPERATION_LIMIT / 2
        }
    }
}

/// Ends `block` with a copy of `callee`, and gives the block that receives the results and takes over the exit.
fn splice(caller: &mut Function, block: BlockId, call: Value, callee: &Function) -> BlockId {
    let span = caller[call].span;
    // Only a lack of return addresses brings a protected function here, and its caller takes its protection.
    caller.protection = caller.protection.take().or_else(|| callee.protection.clone());
    let after = caller.add_block();
    callee.results.iter().for_each(|&ty| _ = caller.add_parameter(after, ty, span));

    let (first_value, first_block, first_slot) =
        (caller.instructions.len(), caller.blocks.len(), caller.slots.len());
    let passed: FxHashMap<Value, Value> =
        callee.parameters().iter().copied().zip(caller[call].arguments.clone()).collect();
    let moved = |value: Value| passed.get(&value).copied().unwrap_or((first_value + value.index()).into());
    caller.slots.extend_from_slice(&callee.slots);
    caller.instructions.extend(callee.instructions.iter().cloned().map(|mut instruction| {
        instruction.arguments.iter_mut().for_each(|argument| *argument = moved(*argument));
        if let Op::Slot(slot) = &mut instruction.op {
            *slot = (first_slot + slot.index()).into();
        }
        instruction
    }));
    caller.blocks.extend(callee.blocks.iter().cloned().map(|mut copy| {
        copy.parameters.iter_mut().chain(&mut copy.body).for_each(|value| *value = moved(*value));
        copy.exit.map_values(moved);
        copy.exit
            .edges_mut()
            .iter_mut()
            .for_each(|edge| edge.target = (first_block + edge.target.index()).into());
        if let Exit::Return(results) = copy.exit {
            copy.exit = Exit::Jump(Edge { target: after, arguments: results });
        }
        copy
    }));
    caller.blocks[first_block].parameters.clear();

    caller[after].exit = std::mem::replace(&mut caller[block].exit, Exit::Jump(Edge::to(first_block.into())));
    caller[after].exit_span = std::mem::replace(&mut caller[block].exit_span, span);
    after
}
