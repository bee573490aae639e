//! Strength reduction: an offset that takes a product, or several steps, to work out from a loop's
//! counters becomes a counter itself.

use rustc_hash::FxHashMap;

use super::Appender;
use crate::ir::{BlockId, Builder, Flow, Function, Op, TightLoop, Type, Value};

/// Each new counter holds a register for the whole loop.
const MOST_COUNTERS: usize = 6;

/// Loops have their preheaders.
pub fn reduce_strength(function: &mut Function) {
    let (flow, mut replacements) = (Flow::of(function), FxHashMap::default());
    for candidate in flow.loops.iter().filter(|candidate| candidate.blocks.len() == 1) {
        let Some((tight, preheader)) =
            TightLoop::of(function, candidate.header).zip(flow.entrance(candidate))
        else {
            continue;
        };
        let offsets = costly_offsets(function, &tight);
        let first = if offsets.is_empty() { continue } else { first_trip(function, &tight, preheader) };
        for (offset, stride) in offsets {
            let span = function[offset].span;
            let counter = function.add_parameter(tight.block, Type::INDEX, span);
            let next =
                Appender { function, block: tight.block, span }.binary_constant(Op::Add, counter, stride);
            for (from, passed) in [(preheader, first[&offset]), (tight.block, next)] {
                let entering =
                    function[from].exit.edges_mut().iter_mut().filter(|edge| edge.target == tight.block);
                entering.for_each(|edge| edge.arguments.push(passed));
            }
            replacements.insert(offset, counter);
        }
    }
    function.replace_uses(&replacements);
}

/// With their strides. A lone shift is left, since an address can scale its index.
fn costly_offsets(function: &Function, tight: &TightLoop) -> Vec<(Value, u32)> {
    let (mut steps, mut offsets) = (FxHashMap::<Value, u32>::default(), Vec::new());
    for &value in function[tight.block].body.iter().filter(|&&value| tight.stride(value).is_some()) {
        let (op, arguments) = function.parts(value);
        let before = arguments.iter().filter_map(|argument| steps.get(argument)).max().copied().unwrap_or(0);
        if *op != Op::Offset {
            steps.insert(value, before + if *op == Op::Multiply { 2 } else { 1 });
        } else if let Some(stride @ 1..) = tight.stride(arguments[1]).filter(|_| before >= 2)
            && !offsets.contains(&(arguments[1], stride))
        {
            offsets.push((arguments[1], stride));
        }
    }
    offsets.truncate(MOST_COUNTERS);
    offsets
}

/// Works out, at the end of the preheader, what each value with a stride is in the loop's first trip.
pub fn first_trip(function: &mut Function, tight: &TightLoop, preheader: BlockId) -> FxHashMap<Value, Value> {
    let starts = function[preheader].exit.edges()[0].arguments.iter().copied();
    let mut first: FxHashMap<Value, Value> =
        function[tight.block].parameters.iter().copied().zip(starts).collect();
    for value in function[tight.block].body.clone().into_iter().filter(|&value| tight.stride(value).is_some())
    {
        let instruction = function[value].clone();
        let arguments: Vec<Value> =
            instruction.arguments.iter().map(|argument| *first.get(argument).unwrap_or(argument)).collect();
        first.insert(
            value,
            Appender { function, block: preheader, span: instruction.span }.emit(
                instruction.op,
                &arguments,
                instruction.ty,
            ),
        );
    }
    first
}
