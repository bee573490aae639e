//! Removes branches: short arms run both ways and a select picks (if-conversion), and an edge that
//! decides the next branch goes straight to its outcome.

use super::Costs;
use crate::diagnostics::Span;
use crate::ir::{Block, BlockId, Builder, Edge, Exit, Flow, Function, Op, Type, Value};

pub fn remove_branches(function: &mut Function, costs: &Costs) -> bool {
    let flow = Flow::of(function);
    let mut entries: Vec<usize> = function.block_ids().map(|block| flow.predecessors(block).len()).collect();
    let mut changed = false;
    // Inner choices come later in the order, and must go first.
    for &block in flow.order.iter().rev() {
        changed |= convert(function, block, &mut entries, costs);
    }
    changed || thread(function, &flow)
}

/// Adds code to the end of a block.
pub struct Appender<'a> {
    pub function: &'a mut Function,
    pub block: BlockId,
    pub span: Span,
}

impl Builder for Appender<'_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn position(&self) -> (BlockId, Span) {
        (self.block, self.span)
    }
}

fn convert(function: &mut Function, block: BlockId, entries: &mut [usize], costs: &Costs) -> bool {
    let Exit::Branch(condition, edges) = function[block].exit.clone() else { return false };
    // Each way, control may pass one block of its own before the two meet.
    let arms = edges.map(|edge| match &function[edge.target] {
        Block { exit: Exit::Jump(onward), parameters, .. }
            if entries[edge.target.index()] == 1 && parameters.is_empty() =>
        {
            (Some(edge.target), onward.clone())
        }
        _ => (None, edge),
    });
    let [(_, taken), (_, other)] = &arms;
    let speculated = || arms.iter().filter_map(|arm| arm.0).flat_map(|arm| &function[arm].body).copied();
    let choices = taken.arguments.iter().zip(&other.arguments).filter(|(a, b)| a != b);
    let cost = choices
        .map(|(&a, _)| costs.words(function.bits(a)))
        .chain(speculated().map(|value| costs.of(function, value)));
    if taken.target != other.target
        || cost.sum::<u64>() > costs.speculation
        || !speculated().all(|value| can_speculate(function, value))
    {
        return false;
    }

    let span = function[block].exit_span;
    let mut end = Appender { function, block, span };
    let guards = [condition, end.not(condition)];
    for (arm, guard) in arms.iter().zip(guards).filter_map(|(arm, guard)| Some((arm.0?, guard))) {
        for value in std::mem::take(&mut end.function[arm]).body {
            if let (Op::TrapIf(_), &[fails]) = end.function.parts(value) {
                end.function[value].arguments[0] = end.binary(Op::And, guard, fails);
            }
            end.function[block].body.push(value);
        }
    }
    let chosen = taken
        .arguments
        .iter()
        .zip(&other.arguments)
        .map(|(&a, &b)| if a == b { a } else { end.select(condition, a, b) });
    let arguments = chosen.collect();
    end.jump(taken.target, arguments);
    entries[taken.target.index()] -= 1;
    true
}

fn can_speculate(function: &Function, value: Value) -> bool {
    function[value].op.is_pure()
        || matches!(function[value].op, Op::TrapIf(_))
        || is_safe_load(function, value)
}

/// Whether `value` is a load that stays inside its slot whatever checks come before it.
pub fn is_safe_load(function: &Function, value: Value) -> bool {
    function[value].op == Op::Load
        && function.access(value).is_some_and(|(address, size)| {
            let end = u64::from(address.constant) + u64::from(size);
            address.is_fixed() && matches!(function[address.root].op, Op::Slot(slot) if end <= function.slots[slot.index()].ty.size())
        })
}

/// Finds blocks that only branch on their one parameter, and lets their predecessors branch instead.
fn thread(function: &mut Function, flow: &Flow) -> bool {
    let uses = function.use_counts();
    let mut changed = false;
    for &block in &flow.order[1..] {
        let Block { parameters, body, exit: Exit::Branch(condition, outcomes), .. } = function[block].clone()
        else {
            continue;
        };
        let only_branches = body.is_empty() && parameters == [condition] && uses[condition.index()] == 1;
        let meets_loop = [block, outcomes[0].target, outcomes[1].target]
            .iter()
            .any(|&block| flow.headed_by(block).is_some());
        if !only_branches || meets_loop {
            continue;
        }
        debug_assert_eq!(function[condition].ty, Type::BOOL);
        for &from in flow.predecessors(block) {
            let outcome = |edge: &Edge| match edge.target == block {
                true => function
                    .constant(edge.arguments[0])
                    .map(|known| outcomes[usize::from(known.is_zero())].clone()),
                false => None,
            };
            let mut exit = function[from].exit.clone();
            for edge in exit.edges_mut() {
                *edge = outcome(edge).inspect(|_| changed = true).unwrap_or(edge.clone());
            }
            function[from].exit = exit;
        }
    }
    changed
}
