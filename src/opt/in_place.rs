//! Builds a local array where it is going to be copied, which leaves nothing to copy.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Exit, Flow, Function, Op, Type, Value};

/// A block's place in the flow's order, an instruction's in the block, and the block.
type Point = (usize, usize, BlockId);

pub fn build_in_place(function: &mut Function) -> bool {
    let is_copy = |value: Value| matches!(function[value].op, Op::Copy(_));
    // A mark belongs to its own array.
    if function.protection.is_some() || !function.placed().any(is_copy) {
        return false;
    }
    let (flow, mut uses, mut returns) =
        (Flow::of(function), FxHashMap::<Value, Vec<Point>>::default(), Vec::new());
    let mut copies = Vec::new();
    for (rank, &block) in flow.order.iter().enumerate() {
        for (at, &value) in function[block].body.iter().enumerate() {
            let (op, arguments) = function.parts(value);
            for &pointer in
                arguments.iter().filter(|&&it| function[it].ty == Type::POINTER && *op != Op::Offset)
            {
                uses.entry(function.root(pointer)).or_default().push((rank, at, block));
            }
            copies.extend(is_copy(value).then_some((value, (rank, at, block))));
        }
        returns.extend(matches!(function[block].exit, Exit::Return(_)).then_some((rank, usize::MAX, block)));
    }
    // A trap shows whole slots, so those stay.
    let shown: FxHashSet<Value> = function.blocks.iter().flat_map(|block| block.exit.uses()).collect();
    let (mut merged, mut needless, mut taken) =
        (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
    for (copy, point @ (_, _, block)) in copies {
        let (Op::Copy(element), &[to, from, count]) = function.parts(copy) else { continue };
        let bytes = function.small_constant(count).map(|count| u64::from(count) * element.size());
        let is_whole = |root: Value| {
            function.extent(root).is_some_and(|it| it.count.is_none() && Some(it.bytes) == bytes)
        };
        if !(matches!(function[from].op, Op::Slot(_)) && is_whole(from) && is_whole(to))
            || to == from
            || [to, from].iter().any(|root| taken.contains(root) || shown.contains(root))
        {
            continue;
        }
        // An array is given a value where it is declared, so a loop that holds all its uses starts it afresh in each trip.
        let around = flow.innermost(block).map(|inner| &flow.loops[inner]);
        let ends_here = uses[&from]
            .iter()
            .all(|it| *it <= point && around.is_none_or(|shape| flow.contains(shape, it.2)));
        let seen_by_caller = returns.iter().filter(|_| function[to].op == Op::Parameter);
        let starts_here =
            uses[&to].iter().chain(seen_by_caller).all(|it| *it >= point && flow.dominates(block, it.2));
        if ends_here && starts_here {
            merged.insert(from, to);
            needless.insert(copy);
            taken.extend([to, from]);
        }
    }
    for block in &mut function.blocks {
        block.body.retain(|value| !needless.contains(value));
    }
    for argument in function.instructions.iter_mut().flat_map(|instruction| &mut instruction.arguments) {
        *argument = *merged.get(argument).unwrap_or(argument);
    }
    !merged.is_empty()
}
