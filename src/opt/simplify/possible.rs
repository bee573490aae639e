//! Which bits of a value may be one.

use dashu_int::UBig;
use smallvec::SmallVec;

use crate::data::bits;
use crate::ir::{Flow, Function, Op, Value};
use crate::opt::loops::nest::Evolution;

/// The possible bits of every value of a function.
pub fn possible_bits(function: &Function, flow: &Flow) -> Vec<UBig> {
    let unplaced = function.instructions.iter().map(|instruction| match &instruction.op {
        Op::Constant(value) => value.clone(),
        _ => bits::ones(instruction.ty.bits()),
    });
    let mut possible: Vec<UBig> = unplaced.collect();
    for &position in &function.lengths {
        possible[function.parameters()[position].index()] = bits::ones(31);
    }
    for evolution in flow.loops.iter().filter_map(|shape| Evolution::of_block(function, flow, shape.header)) {
        let Some(trips) = evolution.known_trips(function) else { continue };
        for carried in &evolution.carried {
            if let Some((start, step)) =
                function.small_constant(carried.start).zip(evolution.stride(carried.parameter))
            {
                possible[carried.parameter.index()] = induction_bits(start, step, trips);
            }
        }
    }
    for &value in flow.order.iter().flat_map(|&block| &function[block].body) {
        possible[value.index()] = of(function, value, &possible);
    }
    possible
}

/// An induction stays between its first value and its last, and keeps the low zeros of its start and its step.
fn induction_bits(start: u32, step: u32, trips: u32) -> UBig {
    let last =
        u32::try_from(i64::from(start) + i64::from(step as i32) * i64::from(trips - 1)).unwrap_or(u32::MAX);
    let zeros = (start | step).trailing_zeros() as usize;
    bits::ones(bits::length(&start.max(last).into())) >> zeros << zeros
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
