//! Which bits of a value may be one.

use dashu_int::UBig;
use smallvec::SmallVec;

use crate::data::bits;
use crate::ir::{Flow, Function, Loop, Op, TightLoop, Value};

/// The possible bits of every value of a function.
pub fn possible_bits(function: &Function, flow: &Flow) -> Vec<UBig> {
    let unplaced = function.instructions.iter().map(|instruction| match &instruction.op {
        Op::Constant(value) => value.clone(),
        _ => bits::ones(instruction.ty.bits()),
    });
    let mut possible: Vec<UBig> = unplaced.collect();
    for (counter, mask) in flow.loops.iter().filter_map(|counted| counter_bits(function, flow, counted)) {
        possible[counter.index()] = mask;
    }
    for &value in flow.order.iter().flat_map(|&block| &function[block].body) {
        possible[value.index()] = of(function, value, &possible);
    }
    possible
}

/// A counter that runs between constants stays below its bound, and keeps the low zeros of its start and its step.
fn counter_bits(function: &Function, flow: &Flow, counted: &Loop) -> Option<(Value, UBig)> {
    let tight = TightLoop::of(function, counted.header).filter(|_| counted.blocks.len() == 1)?;
    let count = tight.count(function)?;
    let entering =
        function[flow.entrance(counted)?].exit.edges().iter().find(|edge| edge.target == counted.header)?;
    let start = entering.arguments[count.counter];
    let (trips, start) = (count.known_trips(function, start)?, function.small_constant(start)?);
    let zeros = (start | count.step).trailing_zeros() as usize;
    let mask = bits::ones(bits::length(&(start + (trips - 1) * count.step).into())) >> zeros << zeros;
    Some((function[counted.header].parameters[count.counter], mask))
}

/// The possible bits of `value`, given those of its arguments.
pub fn of(function: &Function, value: Value, possible: &[UBig]) -> UBig {
    let instruction = &function[value];
    let width = instruction.ty.bits();
    let arguments: SmallVec<[&UBig; 3]> =
        instruction.arguments.iter().map(|value| &possible[value.index()]).collect();
    let up_to = |greatest: &UBig| bits::ones(bits::length(greatest).min(width));
    let low_zeros = |mask: &UBig| mask.trailing_zeros().unwrap_or(0);
    let above = |mask: UBig, zeros: usize| mask >> zeros << zeros;
    match (&instruction.op, &arguments[..]) {
        (Op::Constant(value), _) => value.clone(),
        _ if !instruction.ty.is_word() => bits::ones(width),
        (Op::Gather(gather), _) => gather.apply(&arguments),
        (Op::And, &[a, b]) => a & b,
        (Op::Or | Op::Xor, &[a, b]) | (Op::Select, &[_, a, b]) => a | b,
        (Op::Add, &[a, b]) => above(up_to(&(a + b)), low_zeros(&(a | b))),
        (Op::Multiply | Op::MultiplyWide, &[a, b]) => above(up_to(&(a * b)), low_zeros(a) + low_zeros(b)),
        (Op::CarrylessMultiply, &[a, b]) => bits::ones((bits::length(a) + bits::length(b)).saturating_sub(1)),
        (Op::ShiftRight, &[a, _]) => up_to(a),
        (Op::Remainder { signed: false }, &[a, b]) => match function.constant(instruction.arguments[1]) {
            Some(divisor) if !divisor.is_zero() => up_to(a.min(&(b - 1u8))),
            _ => up_to(a),
        },
        (Op::Modular(_, modulus), _) => up_to(&(modulus - 1u8)),
        (Op::CountOnes | Op::LeadingZeros, _) => up_to(&function.bits(instruction.arguments[0]).into()),
        _ => bits::ones(width),
    }
}
