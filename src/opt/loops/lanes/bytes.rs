//! Whether a loop's trips fit side by side in the bytes of a word.

use crate::ir::{Function, Op, Unrolling, Value};
use crate::opt::loops::dependence::first_conflict;
use crate::opt::loops::nest::Evolution;
use crate::opt::target::Target;

/// For a loop that walks arrays of bytes or halves, and does only what the target can do to all of a word.
pub fn trips_in_a_round(function: &Function, evolution: &Evolution, target: &Target) -> Option<u32> {
    const BYTES_A_ROUND: u32 = 16;
    const LARGEST_BODY: usize = 48;
    let (block, units, mut widest) = (&function[evolution.shape.header], &target.units, 1);
    let mut packs = |value: Value| {
        let ((op, arguments), width) = (function.parts(value), function.bits(value));
        if let Some((_, size)) = function.access(value) {
            widest = widest.max(size);
            return size <= 2
                && evolution.stride(arguments[0]).is_some_and(|it| (it as i32).unsigned_abs() == size);
        }
        let is_narrow =
            width <= 16 && arguments.iter().all(|&argument| (2..=16).contains(&function.bits(argument)));
        match op {
            _ if evolution.stride(value).is_some() || block.exit.operands() == [value] => true,
            Op::Add | Op::Subtract => width == 8 && units.byte_adder || width == 16 && units.half_adder,
            Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::Matrix(_) => is_narrow,
            Op::Sbox(_) => is_narrow && units.table_pages > 0,
            _ => false,
        }
    };
    let suits = block.unrolling != Unrolling::Never
        && block.body.len() <= LARGEST_BODY
        && evolution.shape.blocks.len() == 1
        && evolution.carried.iter().all(|carried| evolution.stride(carried.parameter).is_some())
        && block.body.iter().any(|&value| function[value].op == Op::Store)
        && block.body.iter().all(|&value| packs(value));
    Some(BYTES_A_ROUND / widest)
        .filter(|&trips| suits && first_conflict(function, evolution, trips).is_none())
}
