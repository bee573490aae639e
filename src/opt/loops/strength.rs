//! Strength reduction: an offset that takes a product, or several steps, to work out from a loop's
//! inductions becomes an induction itself.

use rustc_hash::FxHashMap;

use super::hoist::add_preheaders;
use super::nest::{Affine, Carried, Evolution};
use crate::ir::{Appender, Builder, Flow, Function, Op, Type, Value};
use crate::opt::duplicate::pass_along;

/// Each new induction holds a register for the whole loop.
const MOST_INDUCTIONS: usize = 6;

pub fn reduce_strength(function: &mut Function) -> bool {
    add_preheaders(function);
    let mut replacements = FxHashMap::default();
    let flow = Flow::of(function);
    for header in flow.loops.iter().map(|shape| shape.header) {
        let Some(evolution) = &Evolution::of_block(function, &flow, header) else { continue };
        // Of inductions that stay a constant apart, one is enough.
        let mut kept: Vec<Carried> = Vec::new();
        for &carried in evolution.carried.iter().filter(|it| evolution.stride(it.parameter).is_some()) {
            let distance = |other: &Carried| {
                let [own, theirs] = [carried, *other].map(|it| Affine::term(function, it.start));
                let is_alike = evolution.stride(other.parameter) == evolution.stride(carried.parameter);
                Some((other.parameter, own.minus(&theirs).known(function).filter(|_| is_alike)?))
            };
            let Some((other, distance)) = kept.iter().take(2 * MOST_INDUCTIONS).find_map(distance) else {
                kept.push(carried);
                continue;
            };
            let span = function[other].span;
            let distance = function.define(Op::Constant(distance.into()), &[], Type::INDEX, span);
            let sum = function.define(Op::Add, &[other, distance], Type::INDEX, span);
            function[header].body.insert(0, sum);
            replacements.insert(carried.parameter, sum);
        }
        for (offset, stride) in costly_offsets(function, evolution) {
            let (span, first) = (function[offset].span, evolution.first(function, offset));
            let induction = function.add_parameter(header, Type::INDEX, span);
            let first = first.emit(&mut Appender { function, block: evolution.entrance, span });
            let next = Appender { function, block: header, span }.binary_constant(Op::Add, induction, stride);
            for (from, passed) in [(evolution.entrance, first), (header, next)] {
                pass_along(function, from, header, passed);
            }
            replacements.insert(offset, induction);
        }
    }
    function.replace_uses(&replacements);
    !replacements.is_empty()
}

/// With their strides. A lone shift is left, since an address can scale its index; but not one to which constants are added,
/// as they are in lockstep.
fn costly_offsets(function: &Function, evolution: &Evolution) -> Vec<(Value, u32)> {
    let (mut steps, mut offsets) = (FxHashMap::<Value, u32>::default(), Vec::new());
    for value in evolution.instructions(function).filter(|&value| evolution.stride(value).is_some()) {
        let (op, arguments) = function.parts(value);
        let before = arguments.iter().filter_map(|argument| steps.get(argument)).max().copied().unwrap_or(0);
        if *op != Op::Offset {
            steps.insert(value, before + if *op == Op::Multiply { 2 } else { 1 });
        } else if let Some(stride @ 1..) =
            evolution.stride(arguments[1]).filter(|_| before >= 2 - u32::from(function.is_lockstep))
            && !offsets.contains(&(arguments[1], stride))
        {
            offsets.push((arguments[1], stride));
        }
    }
    offsets.truncate(MOST_INDUCTIONS);
    offsets
}
