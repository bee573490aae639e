//! Hides from the C compiler what it must not make use of.

use super::intrinsic::Intrinsic;
use crate::ir::{Flow, Function, Op, Type};
use crate::opt::{Appender, possible_bits};

/// A compiler that knows a value to be one of two may branch on it. So, where there are secrets, it learns that of no
/// operand; and in a test it learns nothing of a call's arguments.
pub fn add(function: &mut Function, has_secrets: bool) {
    let possible = possible_bits(function, &Flow::of(function));
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            for position in 0..function[value].arguments.len() {
                let argument = function[value].arguments[position];
                let is_one_of_two = has_secrets
                    && possible[argument.index()].count_ones() == 1
                    && function.bits(argument) <= 64
                    && function[argument].ty.lanes == 1
                    && !function[argument].op.is_floating();
                let barrier = match function[value].op {
                    Op::Call(_) if function.is_test => Intrinsic::Opaque,
                    // These hide their condition themselves, take only public ones, or only move bits.
                    Op::Select | Op::TrapIf(_) | Op::Declassify | Op::Offset | Op::Native(_) => continue,
                    Op::Gather(_) if function[argument].ty != Type::BOOL => continue,
                    _ if is_one_of_two => Intrinsic::Hide,
                    _ => continue,
                };
                let mut end = Appender { span: function[value].span, function, block };
                function[value].arguments[position] = barrier.apply(&mut end, argument);
            }
            function[block].body.push(value);
        }
    }
}
