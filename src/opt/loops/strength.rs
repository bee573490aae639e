//! Strength reduction: an offset that takes a product, or several steps, to work out from a loop's
//! inductions becomes an induction itself. Loops must have their preheaders.

use rustc_hash::FxHashMap;

use super::nest::{Evolution, each_single_block};
use crate::ir::{Appender, Builder, Function, Op, Type, Value};

/// Each new induction holds a register for the whole loop.
const MOST_INDUCTIONS: usize = 6;

pub fn reduce_strength(function: &mut Function) -> bool {
    let mut replacements = FxHashMap::default();
    each_single_block(function, |function, evolution| {
        let header = evolution.shape.header;
        for (offset, stride) in costly_offsets(function, evolution) {
            let (span, first) = (function[offset].span, evolution.first(function, offset));
            let induction = function.add_parameter(header, Type::INDEX, span);
            let first = first.emit(&mut Appender { function, block: evolution.entrance, span });
            let next = Appender { function, block: header, span }.binary_constant(Op::Add, induction, stride);
            for (from, passed) in [(evolution.entrance, first), (header, next)] {
                let entering =
                    function[from].exit.edges_mut().iter_mut().filter(|edge| edge.target == header);
                entering.for_each(|edge| edge.arguments.push(passed));
            }
            replacements.insert(offset, induction);
        }
        false
    });
    function.replace_uses(&replacements);
    !replacements.is_empty()
}

/// With their strides. A lone shift is left, since an address can scale its index.
fn costly_offsets(function: &Function, evolution: &Evolution) -> Vec<(Value, u32)> {
    let (mut steps, mut offsets) = (FxHashMap::<Value, u32>::default(), Vec::new());
    for value in evolution.instructions(function).filter(|&value| evolution.stride(value).is_some()) {
        let (op, arguments) = function.parts(value);
        let before = arguments.iter().filter_map(|argument| steps.get(argument)).max().copied().unwrap_or(0);
        if *op != Op::Offset {
            steps.insert(value, before + if *op == Op::Multiply { 2 } else { 1 });
        } else if let Some(stride @ 1..) = evolution.stride(arguments[1]).filter(|_| before >= 2)
            && !offsets.contains(&(arguments[1], stride))
        {
            offsets.push((arguments[1], stride));
        }
    }
    offsets.truncate(MOST_INDUCTIONS);
    offsets
}
