//! Tests an index that moves steadily once, before its loop, at both ends of its range.
//!
//! A counted loop has no other way out, so it would reach the failing trip or trap before it; and
//! which trap ends a kernel, and what it leaves in its outputs, is unspecified.

use super::strength::first_trip;
use super::{Appender, add_preheaders};
use crate::data::TrapKind;
use crate::ir::{Builder, Comparison, Flow, Function, Op, TightLoop, Type, Value};

/// With a greater stride, an index could wrap round without passing the end of any array.
const GREATEST_STRIDE: u32 = 1 << 24;

pub fn check_before_loops(function: &mut Function) -> bool {
    add_preheaders(function);
    let (flow, mut changed) = (Flow::of(function), false);
    for candidate in &flow.loops {
        let Some((tight, preheader)) =
            TightLoop::of(function, candidate.header).zip(flow.entrance(candidate))
        else {
            continue;
        };
        let Some(count) = tight.count(function).filter(|_| candidate.blocks.len() == 1) else { continue };
        let first = first_trip(function, &tight, preheader);
        let start = first[&function[tight.block].parameters[count.counter]];
        for value in function[tight.block].body.clone() {
            let mut before = Appender { span: function[value].span, function, block: preheader };
            if let (Op::TrapIf(TrapKind::OutOfBounds), &[fails]) = before.function.parts(value)
                && let (Op::Compare(Comparison::LessOrEqual), &[length, index]) = before.function.parts(fails)
                && let Some(stride) = tight
                    .stride(index)
                    .filter(|&stride| (1..GREATEST_STRIDE).contains(&(stride as i32).unsigned_abs()))
                && !tight.own.contains(&length)
            {
                let later = count.later_trips(&mut before, start);
                check_range(&mut before, first[&index], stride as i32, later, length);
                function[value].arguments[0] = before.constant(Type::BOOL, false);
                changed = true;
            }
        }
    }
    changed
}

/// Traps unless `first`, and what it becomes in `later` trips, are both below `length`.
fn check_range(before: &mut Appender, first: Value, stride: i32, later: Value, length: Value) {
    let (outside, zero) = (before.compare(Comparison::LessOrEqual, length, first), before.index(0));
    let room = if stride > 0 {
        let above = before.binary(Op::Subtract, length, first);
        before.binary_constant(Op::Subtract, above, 1u8)
    } else {
        before.binary(Op::Add, first, zero)
    };
    let steps = before.binary_constant(Op::Divide { signed: false }, room, stride.unsigned_abs());
    let overruns = before.compare(Comparison::Less, steps, later);
    let fails = before.binary(Op::Or, outside, overruns);
    before.emit(Op::TrapIf(TrapKind::OutOfBounds), &[fails], Type::VOID);
}
