//! Removes branches: short arms run both ways and a select picks (if-conversion), and an edge that
//! decides the next branch goes straight to its outcome.

use rustc_hash::FxHashMap;

use super::target::Target;
use crate::ir::{Appender, Block, BlockId, Builder, Edge, Exit, Flow, Function, Op, Type, Value};

/// How many instructions before a branch are searched for an access.
const RECENT: usize = 64;

const DEEPEST_MATCH: u32 = 6;

/// How an access can run when its arm is not taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Unguarded {
    AsItIs,
    /// At the start of its object instead.
    AtTheStart,
}

/// By the block of the branch, and the access.
pub type Ways = FxHashMap<(BlockId, Value), Unguarded>;

pub fn remove_branches(function: &mut Function, target: &Target) -> bool {
    let flow = Flow::of(function);
    convert_all(function, &flow, &Ways::default(), target, target.speculation) || thread(function, &flow)
}

/// `budget` is what both arms of a branch and their selects may cost together.
pub fn convert_all(function: &mut Function, flow: &Flow, ways: &Ways, target: &Target, budget: u64) -> bool {
    let mut entries: Vec<usize> = function.block_ids().map(|block| flow.predecessors(block).len()).collect();
    let mut changed = false;
    // Inner choices come later in the order, and must go first.
    for &block in flow.order.iter().rev() {
        changed |= convert(function, flow, block, &mut entries, ways, (target, budget));
    }
    changed
}

fn convert(
    function: &mut Function,
    flow: &Flow,
    block: BlockId,
    entries: &mut [usize],
    ways: &Ways,
    (target, budget): (&Target, u64),
) -> bool {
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
    let bodies = arms.each_ref().map(|(arm, _)| arm.map_or(&[][..], |arm| &function[arm].body));
    let speculated = || bodies.into_iter().flatten().copied();
    let twins = twin_stores(function, bodies);
    let is_harmless = |value: Value| {
        can_speculate(function, value)
            || twins.is_some_and(|twins| twins.contains(&value))
            || is_loaded_both_ways(function, bodies, value)
            || repeats_access(function, flow, block, value)
            || ways.contains_key(&(block, value))
    };
    let choices = taken.arguments.iter().zip(&other.arguments).filter(|(a, b)| a != b);
    let cost = choices
        .map(|(&a, _)| target.words(function.bits(a)))
        .chain(speculated().map(|value| target.cost(function, value)));
    if taken.target != other.target || cost.sum::<u64>() > budget || !speculated().all(is_harmless) {
        return false;
    }

    let (span, common_checks) = (function[block].exit_span, common_checks(function, bodies));
    let mut end = Appender { function, block, span };
    let guards = [condition, end.not(condition)];
    for (arm, guard) in arms.iter().zip(guards).filter_map(|(arm, guard)| Some((arm.0?, guard))) {
        for value in std::mem::take(&mut end.function[arm]).body {
            if twins.is_some_and(|twins| twins.contains(&value)) {
                continue;
            }
            if ways.get(&(block, value)) == Some(&Unguarded::AtTheStart) {
                let (pointer, zero) = (end.function[value].arguments[0], end.index(0));
                let (root, offsets) =
                    (end.function.root(pointer), Vec::from_iter(end.function.offsets(pointer)));
                let offset = offsets.into_iter().fold(zero, |sum, offset| end.binary(Op::Add, sum, offset));
                let offset = end.select(guard, offset, zero);
                end.function[value].arguments[0] = end.binary(Op::Offset, root, offset);
            }
            match end.function.parts(value) {
                (Op::TrapIf(_), &[fails]) if !common_checks.contains(&value) => {
                    end.function[value].arguments[0] = end.binary(Op::And, guard, fails);
                }
                (Op::Store, &[pointer, new]) => {
                    let old = end.load(pointer, end.ty(new));
                    end.function[value].arguments[1] = end.select(guard, new, old);
                }
                _ => {}
            }
            end.function[block].body.push(value);
        }
    }
    if let Some(twins) = twins {
        let [if_true, if_false] = twins.map(|store| end.function[store].arguments[1]);
        let chosen = end.select(condition, if_true, if_false);
        end.store(end.function[twins[0]].arguments[0], chosen);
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

/// Whether `value` loads or stores where the way to `block` has just done so, which shows that the place exists.
fn repeats_access(function: &Function, flow: &Flow, block: BlockId, value: Value) -> bool {
    let way = std::iter::successors(Some(block), |&below| flow.dominator(below)).take(RECENT);
    let mut recent = way.flat_map(|block| function[block].body.iter().rev()).take(RECENT);
    function.access(value).is_some_and(|place| recent.any(|&earlier| function.access(earlier) == Some(place)))
}

fn is_loaded_both_ways(function: &Function, bodies: [&[Value]; 2], value: Value) -> bool {
    let is_same = |&other: &Value| {
        (&function[other].op, function[other].ty) == (&Op::Load, function[value].ty)
            && are_equal(function, function[other].arguments[0], function[value].arguments[0], DEEPEST_MATCH)
    };
    // Each arm may check its index first, and only its own check would then guard its load.
    let has_checks = bodies.into_iter().flatten().any(|&it| matches!(function[it].op, Op::TrapIf(_)));
    function[value].op == Op::Load && !has_checks && bodies.iter().all(|body| body.iter().any(is_same))
}

/// The stores to one place with which both arms end, if they store nothing else. One store serves for both.
fn twin_stores(function: &Function, bodies: [&[Value]; 2]) -> Option<[Value; 2]> {
    let [first, second] = bodies.map(|body| {
        let mut accesses = body.iter().rev().copied().filter(|&value| !function[value].op.is_pure());
        let last = accesses.next().filter(|&last| function[last].op == Op::Store)?;
        accesses.all(|value| function[value].op != Op::Store).then_some(last)
    });
    let twins = [first?, second?];
    let [a, b] = twins.map(|store| &function[store].arguments);
    (function[a[1]].ty == function[b[1]].ty && are_equal(function, a[0], b[0], DEEPEST_MATCH))
        .then_some(twins)
}

/// The checks that both arms make, which therefore need no guard.
fn common_checks(function: &Function, bodies: [&[Value]; 2]) -> Vec<Value> {
    let [first, second] =
        bodies.map(|body| body.iter().copied().filter(|&value| matches!(function[value].op, Op::TrapIf(_))));
    let is_same = |&(a, b): &(Value, Value)| {
        function[a].op == function[b].op
            && are_equal(function, function[a].arguments[0], function[b].arguments[0], DEEPEST_MATCH)
    };
    first.zip(second).filter(is_same).flat_map(|(a, b)| [a, b]).collect()
}

/// Neither arm comes before the other, so what both compute has not been shared.
fn are_equal(function: &Function, a: Value, b: Value, depth: u32) -> bool {
    let ((op, ours), (other, theirs)) = (function.parts(a), function.parts(b));
    a == b
        || depth > 0
            && op.is_pure()
            && (op, function[a].ty, ours.len()) == (other, function[b].ty, theirs.len())
            && ours.iter().zip(theirs).all(|(&a, &b)| are_equal(function, a, b, depth - 1))
}

/// Whether `value` is a load that stays inside its slot whatever checks come before it.
pub fn is_safe_load(function: &Function, value: Value) -> bool {
    function[value].op == Op::Load
        && function.access(value).is_some_and(|(address, size)| {
            let end = u64::from(address.constant) + u64::from(size);
            let Op::Slot(slot) = function[address.root].op else { return false };
            address.is_fixed() && end <= function.slots[slot.index()].ty.size()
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
