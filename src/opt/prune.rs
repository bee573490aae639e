//! Removes what cannot matter: unreachable and empty blocks, parameters that always get one value,
//! unused instructions, and stores that nothing reads.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Address, BlockId, Exit, Flow, Function, Op, Value};

pub fn prune(function: &mut Function) {
    remove_unreachable_blocks(function);
    forward_parameters(function);
    remove_overwritten_stores(function);
    remove_unused(function);
    if skip_empty_blocks(function) {
        remove_unreachable_blocks(function);
    }
}

/// Also puts the blocks in reverse postorder.
fn remove_unreachable_blocks(function: &mut Function) {
    let order = Flow::of(function).order;
    let mut renumbered = vec![BlockId(0); function.blocks.len()];
    order.iter().enumerate().for_each(|(position, block)| renumbered[block.index()] = position.into());
    function.blocks = order.iter().map(|&block| std::mem::take(&mut function[block])).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        edge.target = renumbered[edge.target.index()];
    }
}

/// For each block parameter, the values that edges pass to it.
fn passed_values(function: &Function) -> FxHashMap<Value, Vec<Value>> {
    let mut passed = FxHashMap::<Value, Vec<Value>>::default();
    for edge in function.blocks.iter().flat_map(|block| block.exit.edges()) {
        for (&parameter, &argument) in function[edge.target].parameters.iter().zip(&edge.arguments) {
            passed.entry(parameter).or_default().push(argument);
        }
    }
    passed
}

fn forward_parameters(function: &mut Function) {
    let passed = passed_values(function);
    let mut same = FxHashMap::<Value, Value>::default();
    let mut known = usize::MAX;
    while std::mem::replace(&mut known, same.len()) != same.len() {
        for &parameter in function.blocks[1..].iter().flat_map(|block| &block.parameters) {
            let resolve =
                |&value: &Value| std::iter::successors(Some(value), |link| same.get(link).copied()).last();
            let mut others =
                passed[&parameter].iter().filter_map(resolve).filter(|&value| value != parameter);
            if !same.contains_key(&parameter)
                && let Some(first) = others.next()
                && others.all(|value| value == first)
            {
                same.insert(parameter, first);
            }
        }
    }
    if !same.is_empty() {
        function.replace_uses(&same);
    }
}

fn remove_overwritten_stores(function: &mut Function) {
    for block in function.block_ids() {
        let mut overwritten = FxHashMap::<Value, FxHashSet<(Address, u32)>>::default();
        let mut kept = std::mem::take(&mut function[block].body);
        kept.reverse();
        kept.retain(|&value| {
            function.pointers_read(value).for_each(|pointer| _ = overwritten.remove(&function.root(pointer)));
            let store = function.access(value).filter(|_| function[value].op == Op::Store);
            store.is_none_or(|place| overwritten.entry(place.0.root).or_default().insert(place))
        });
        kept.reverse();
        function[block].body = kept;
    }
}

fn remove_unused(function: &mut Function) {
    // A write to a slot is needed only if something that is needed reads the slot.
    let mut writes = FxHashMap::<Value, Vec<Value>>::default();
    let mut pending: Vec<Value> = function.parameters().to_vec();
    for value in function.placed().filter(|&value| function[value].op.has_effect()) {
        let writes_once = matches!(function[value].op, Op::Store | Op::Copy(_) | Op::Fill);
        match writes_once.then(|| function.root(function[value].arguments[0])) {
            Some(root) if matches!(function[root].op, Op::Slot(_)) => {
                writes.entry(root).or_default().push(value)
            }
            _ => pending.push(value),
        }
    }
    for &operand in function.blocks.iter().flat_map(|block| block.exit.operands()) {
        pending.push(operand);
        pending.extend(writes.remove(&operand).into_iter().flatten());
    }
    let passed = passed_values(function);
    let mut needed = FixedBitSet::with_capacity(function.instructions.len());
    while let Some(value) = pending.pop() {
        if !needed.put(value.index()) {
            pending.extend(&function[value].arguments);
            if function[value].op == Op::Parameter {
                pending.extend(passed.get(&value).into_iter().flatten());
            }
            pending.extend(
                function
                    .pointers_read(value)
                    .filter_map(|pointer| writes.remove(&function.root(pointer)))
                    .flatten(),
            );
        }
    }

    let parameters: Vec<Vec<Value>> = function.blocks.iter().map(|block| block.parameters.clone()).collect();
    for block in &mut function.blocks {
        block.parameters.retain(|value| needed[value.index()]);
        block.body.retain(|value| needed[value.index()]);
        for edge in block.exit.edges_mut() {
            let mut receivers = parameters[edge.target.index()].iter();
            edge.arguments.retain(|_| receivers.next().is_some_and(|receiver| needed[receiver.index()]));
        }
    }
    remove_unused_slots(function, &needed);
}

fn remove_unused_slots(function: &mut Function, needed: &FixedBitSet) {
    let old_slots = std::mem::take(&mut function.slots);
    let mut renumbered = vec![None; old_slots.len()];
    for index in needed.ones() {
        if let Op::Slot(slot) = &mut function.instructions[index].op {
            *slot = *renumbered[slot.index()].get_or_insert_with(|| {
                function.slots.push(old_slots[slot.index()].clone());
                (function.slots.len() - 1).into()
            });
        }
    }
    // The interpreter gives every address that a function mentions its memory.
    for index in needed.zeroes() {
        if matches!(function.instructions[index].op, Op::Slot(_)) {
            function.instructions[index].op = Op::Constant(0u8.into());
        }
    }
}

/// Sends edges past blocks that only pass control, and their parameters, on.
fn skip_empty_blocks(function: &mut Function) -> bool {
    let (flow, uses) = (Flow::of(function), function.use_counts());
    let mut changed = false;
    for block in function.block_ids().rev() {
        for position in 0..function[block].exit.edges().len() {
            let edge = &function[block].exit.edges()[position];
            let between = &function[edge.target];
            let Exit::Jump(onward) = &between.exit else { continue };
            let only_passed_on = |parameter: &Value| {
                onward.arguments.iter().filter(|&argument| argument == parameter).count()
                    == uses[parameter.index()] as usize
            };
            // A loop keeps its header, and gains no entrance or latch.
            let keeps_loops = flow.headed_by(edge.target).is_none()
                && (flow.headed_by(onward.target).is_none() || flow.predecessors(edge.target).len() == 1);
            if between.body.is_empty() && keeps_loops && between.parameters.iter().all(only_passed_on) {
                let mut onward = onward.clone();
                for argument in &mut onward.arguments {
                    if let Some(position) =
                        between.parameters.iter().position(|parameter| parameter == argument)
                    {
                        *argument = edge.arguments[position];
                    }
                }
                function[block].exit.edges_mut()[position] = onward;
                changed = true;
            }
        }
    }
    changed
}
