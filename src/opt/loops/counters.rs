//! Gives an inner loop whose bounds move together, as in `n..n + 32`, a counter from zero. Its test then has the same
//! operands in every trip of the outer loop, so those trips can run side by side.

use super::closed::Closed;
use super::hoist::add_preheaders;
use crate::ir::{Appender, Builder, Comparison, Exit, Flow, Function, Op, Type};
use crate::opt::duplicate::pass_along;
use crate::opt::prover::Prover;

pub fn count_from_zero(function: &mut Function) -> bool {
    add_preheaders(function);
    let (flow, mut found) = (Flow::of(function), Vec::new());
    for shape in flow.loops.iter().filter(|shape| shape.parent.is_some()) {
        let Some(Closed { evolution, count, latch, .. }) = Closed::of(function, &flow, shape) else {
            continue;
        };
        let Some(passes) = count.passes_if_any(function).filter(|_| count.known_passes(function).is_none())
        else {
            continue;
        };
        let (goes_on, _) = count
            .emit(&mut Appender { span: function[latch].exit_span, function, block: evolution.entrance }, 0);
        found.push((goes_on, passes, [evolution.entrance, shape.header, latch], count.test.stays_if));
    }
    if found.is_empty() {
        return false;
    }
    // Unless the bound has wrapped round.
    let mut prover = Prover::new(function, &flow);
    found.retain(|&(goes_on, _, [entrance, ..], _)| {
        prover.proves(goes_on, true, (entrance, function[entrance].body.len()))
    });
    for (_, passes, [entrance, header, latch], stays_if) in found {
        let mut code = Appender { span: function[latch].exit_span, function, block: latch };
        let (counter, [zero, trips]) = (
            code.function.add_parameter(header, Type::INDEX, code.span),
            [0, passes.wrapping_add(1)].map(|it| code.index(it)),
        );
        let next = code.binary_constant(Op::Add, counter, 1u8);
        let test = code.compare(if stays_if { Comparison::NotEqual } else { Comparison::Equal }, next, trips);
        if let Exit::Branch(condition, _) = &mut function[latch].exit {
            *condition = test;
        }
        for (from, passed) in [(entrance, zero), (latch, next)] {
            pass_along(function, from, header, passed);
        }
    }
    true
}
