//! The meaning of each operation that only computes, for the interpreter and for constant folding.

mod float;

use std::sync::Arc;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use super::types::Type;
use super::{Comparison, Intrinsic, Matrix, Modular, Op, Table};
use crate::data::bits::{self, clamp, signed, truncate, unsigned};
use crate::data::{Field, gf256_multiply};

/// The bits of `op`'s result, of type `ty`; `operand` is the type of its first argument.
/// `None` for an operation that needs more than its arguments.
pub fn evaluate(
    op: &Op,
    arguments: &[&UBig],
    operand: Type,
    ty: Type,
    fields: &[Arc<Field>],
) -> Option<UBig> {
    match (op, arguments) {
        (Op::Constant(value), _) => Some(value.clone()),
        (Op::Select, &[condition, if_true, if_false]) => {
            Some(if condition.is_zero() { if_false } else { if_true }.clone())
        }
        (Op::Declassify | Op::FromField | Op::Reinterpret | Op::Intrinsic(Intrinsic::Index), &[value]) => {
            Some(value.clone())
        }
        (Op::Gather(gather), _) => Some(gather.apply(arguments)),
        (Op::Formula(formula), _) => formula.evaluate(arguments).pop(),
        _ if ty.is_float() || operand.is_float() => float::evaluate(op, arguments, operand, ty),
        _ => match (ty.field(), arguments) {
            (Some(field), _) => in_field(op, arguments, &fields[field.index()]),
            (None, &[a]) => unary(op, a, operand.bits(), ty.bits()),
            (None, &[a, b]) => binary(op, a, b, operand.bits()),
            _ => None,
        },
    }
}

fn in_field(op: &Op, arguments: &[&UBig], field: &Field) -> Option<UBig> {
    Some(match (op, arguments) {
        (Op::Add, &[a, b]) => field.add(a, b),
        (Op::Subtract, &[a, b]) => field.subtract(a, b),
        (Op::Multiply, &[a, b]) => field.multiply(a, b),
        (Op::ToField, &[a]) => field.reduce(a.clone()),
        (Op::Inverse, &[a]) => field.inverse(a),
        (Op::Power(exponent), &[a]) => field.power(a, exponent),
        _ => return None,
    })
}

fn unary(op: &Op, a: &UBig, width: u32, result_width: u32) -> Option<UBig> {
    Some(match op {
        Op::SignExtend => unsigned(signed(a, width), result_width),
        Op::CountOnes => a.count_ones().into(),
        Op::LeadingZeros => (width - bits::length(a)).into(),
        Op::Sbox(table) => substitute(table, a, width),
        Op::Matrix(matrix) => multiply_bytes(matrix, a, width),
        _ => return None,
    })
}

fn binary(op: &Op, a: &UBig, b: &UBig, width: u32) -> Option<UBig> {
    let on_signed =
        |apply: fn(IBig, IBig) -> IBig| unsigned(apply(signed(a, width), signed(b, width)), width);
    Some(match op {
        Op::Add | Op::Offset => truncate(a + b, width),
        Op::Subtract if a >= b => a - b,
        Op::Subtract => (UBig::ONE << width as usize) + a - b,
        Op::Multiply => truncate(a * b, width),
        Op::Divide { .. } if b.is_zero() => bits::ones(width),
        Op::Divide { signed: false } => a / b,
        Op::Divide { signed: true } => on_signed(|a, b| a / b),
        Op::Remainder { .. } if b.is_zero() => a.clone(),
        Op::Remainder { signed: false } => a % b,
        Op::Remainder { signed: true } => on_signed(|a, b| a % b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => truncate(a << clamp(b, width) as usize, width),
        Op::ShiftRight => a >> clamp(b, width) as usize,
        Op::ShiftRightSigned => unsigned(signed(a, width) >> clamp(b, width) as usize, width),
        Op::RotateLeft => rotate_left(a, b % width, width),
        Op::RotateRight => rotate_left(a, width - b % width, width),
        Op::Compare(comparison) => compare(*comparison, a, b, width).into(),
        Op::AddLanes(lane) => lane_by_lane(&Op::Add, a, b, *lane, width)?,
        Op::SubtractLanes(lane) => lane_by_lane(&Op::Subtract, a, b, *lane, width)?,
        Op::MultiplyWide => a * b,
        Op::CarrylessMultiply => bits::carryless_multiply(a, b),
        Op::Modular(Modular::Add, modulus) => (a + b) % modulus,
        Op::Modular(Modular::Subtract, modulus) => (a + modulus - b % modulus) % modulus,
        Op::Modular(Modular::Multiply, modulus) => (a * b) % modulus,
        _ => return None,
    })
}

fn lane_by_lane(op: &Op, a: &UBig, b: &UBig, lane: u32, width: u32) -> Option<UBig> {
    (0..width).step_by(lane as usize).try_fold(UBig::ZERO, |word, from| {
        let [a, b] = [a, b].map(|side| bits::extract(side, from, lane));
        Some(word | binary(op, &a, &b, lane)? << from as usize)
    })
}

fn compare(comparison: Comparison, a: &UBig, b: &UBig, width: u32) -> bool {
    let signs_differ = || a.bit(width as usize - 1) != b.bit(width as usize - 1);
    match comparison {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::SignedLess => (a < b) != signs_differ(),
        Comparison::SignedLessOrEqual => (a <= b) != signs_differ(),
    }
}

fn rotate_left(value: &UBig, count: u32, width: u32) -> UBig {
    truncate(value << count as usize, width) | value >> (width - count) as usize
}

fn substitute(table: &Table, word: &UBig, width: u32) -> UBig {
    (0..width / table.input_bits).fold(UBig::ZERO, |result, lane| {
        let input = bits::low_u64(&bits::extract(word, lane * table.input_bits, table.input_bits));
        result | &table.lane(lane)[input as usize] << (lane * table.output_bits) as usize
    })
}

fn multiply_bytes(matrix: &Matrix, word: &UBig, width: u32) -> UBig {
    let mut input = vec![0; width as usize / 8];
    bits::write_le(word, &mut input);
    let row_times = |row: &[u8], group: &[u8]| {
        row.iter()
            .zip(group)
            .fold(0, |sum, (&factor, &byte)| sum ^ gf256_multiply(factor, byte, matrix.polynomial))
    };
    let groups = input.chunks(matrix.rows.len());
    let output: Vec<u8> =
        groups.flat_map(|group| matrix.rows.iter().map(move |row| row_times(row, group))).collect();
    UBig::from_le_bytes(&output)
}
