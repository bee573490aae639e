//! Tests an index that moves steadily once, before its loop, at both ends of its range.
//!
//! A counted loop has no other way out, so it would reach the failing trip or trap before it; and
//! which trap ends a kernel, and what it leaves in its outputs, is unspecified.

use super::closed::Closed;
use super::count::GREATEST_STRIDE;
use super::hoist::add_preheaders;
use crate::data::TrapKind;
use crate::ir::{Appender, Builder, Comparison, Flow, Function, Op, Type, Value};

pub fn check_before_loops(function: &mut Function) -> bool {
    add_preheaders(function);
    let (flow, mut changed) = (Flow::of(function), false);
    for shape in flow.loops.iter().rev() {
        let Some(Closed { evolution, count, .. }) =
            Closed::of(function, &flow, shape).filter(|it| it.count.is_exact)
        else {
            continue;
        };
        let always_run = shape
            .blocks
            .iter()
            .filter(|&&block| flow.depth(block) == shape.depth && evolution.is_always_run(block));
        for value in Vec::from_iter(always_run.flat_map(|&block| function[block].body.clone())) {
            if let (Op::TrapIf(TrapKind::OutOfBounds), &[fails]) = function.parts(value)
                && let (Op::Compare(Comparison::LessOrEqual), &[length, index]) = function.parts(fails)
                && let Some(stride) = evolution.stride(index).map(|stride| stride as i32)
                && (1..GREATEST_STRIDE).contains(&stride.unsigned_abs())
                && !evolution.defines(length)
            {
                let first = evolution.first(function, index);
                let mut before = Appender { span: function[value].span, function, block: evolution.entrance };
                let (first, (goes_on, passes), zero) =
                    (first.emit(&mut before), count.emit(&mut before, 0), before.index(0));
                let later = before.select(goes_on, passes, zero);
                let way = count
                    .known_passes(before.function)
                    .and_then(|passes| stride.checked_mul(passes.try_into().ok()?));
                let is_short = before.function.is_length(length)
                    || before.function.small_constant(length).is_some_and(|it| it < 1 << 31);
                match way.filter(|_| is_short) {
                    Some(way) => check_ends(&mut before, first, way, length),
                    None => check_range(&mut before, first, stride, later, length),
                }
                function[value].arguments[0] = before.constant(Type::BOOL, false);
                changed = true;
            }
        }
    }
    changed
}

/// For a length below 2^31, round which no such way leads. An outer loop can take these checks further out.
fn check_ends(before: &mut Appender, first: Value, way: i32, length: Value) {
    for end in [first, before.binary_constant(Op::Add, first, way as u32)] {
        let fails = before.compare(Comparison::LessOrEqual, length, end);
        before.emit(Op::TrapIf(TrapKind::OutOfBounds), &[fails], Type::VOID);
    }
}

/// Traps unless `first`, and what it becomes in `later` trips, are both below `length`.
fn check_range(before: &mut Appender, first: Value, stride: i32, later: Value, length: Value) {
    let outside = before.compare(Comparison::LessOrEqual, length, first);
    let room = if stride > 0 {
        let above = before.binary(Op::Subtract, length, first);
        before.binary_constant(Op::Subtract, above, 1u8)
    } else {
        first
    };
    let steps = before.binary_constant(Op::Divide { signed: false }, room, stride.unsigned_abs());
    let overruns = before.compare(Comparison::Less, steps, later);
    let fails = before.binary(Op::Or, outside, overruns);
    before.emit(Op::TrapIf(TrapKind::OutOfBounds), &[fails], Type::VOID);
}
