//! The latency that a function deserves on a machine, from the depth of its logic in two-input gates.
//!
//! A cycle is as deep as the machine's adder allows: a parallel-prefix adder of its width, over its latency. A product, or an
//! operation on floats, takes as long as the machine's own.

use crate::data::Field;
use crate::ir::{Formula, Op, Value};
use crate::machine::{FloatOperation, Machine, Meaning, Product, Span};

const XOR: f64 = 1.5;
const MULTIPLEXER: f64 = 2.0;

/// Of a multiplier, on a machine that has none.
const ADDERS_A_PRODUCT: f64 = 3.0;

fn adder(bits: u32) -> f64 {
    2.0 * XOR + 2.0 * f64::from(bits).log2().ceil()
}

pub fn latency(formula: &Formula, machine: &Machine) -> u32 {
    let own =
        |meaning| machine.operations_for(meaning).map(|id| f64::from(machine.latency(id))).reduce(f64::min);
    let sum = own(Meaning::Add(Span::Words(1))).unwrap_or(1.0);
    let cycle = adder(machine.word_bits) / sum;
    let like = |meaning| own(meaning).map_or(ADDERS_A_PRODUCT * adder(32), |cycles| cycles * cycle);
    let (function, product) = (&formula.function, like(Meaning::Multiply(Product::Low)));
    let (mut depths, uses) = (Vec::<f64>::new(), function.use_counts());
    for instruction in &function.instructions {
        let (ty, arguments) = (instruction.ty, &instruction.arguments[..]);
        let width = arguments.first().map_or(ty.bits(), |&first| function.bits(first));
        let (stages, has_constant) =
            (f64::from(width).log2().ceil(), arguments.iter().any(|&it| function.constant(it).is_some()));
        let is_sum =
            |value: &Value| matches!(function[*value].op, Op::Add | Op::Subtract) && uses[value.index()] == 1;
        let own = match &instruction.op {
            Op::Parameter | Op::Constant(_) | Op::Gather(_) | Op::SignExtend | Op::FromField => 0.0,
            Op::Multiply if ty.is_float() => like(Meaning::Float(FloatOperation::Mul)),
            _ if ty.is_float() => like(Meaning::Float(FloatOperation::Add)),
            Op::Inverse => XOR * f64::from(width),
            op if ty.field().is_some_and(|id| matches!(*formula.fields[id.index()], Field::Binary(_))) => {
                match op {
                    Op::Multiply => 1.0 + 2.0 * XOR * stages,
                    Op::ToField if width <= ty.bits() => 0.0,
                    Op::ToField => XOR * stages,
                    _ => XOR,
                }
            }
            // By Barrett's method.
            Op::Multiply | Op::ToField if ty.field().is_some() => 3.0 * product + 2.0 * adder(width),
            _ if ty.field().is_some() => 2.0 * adder(width) + MULTIPLEXER,
            Op::And | Op::Or if has_constant => 0.0,
            Op::And | Op::Or => 1.0,
            Op::Xor => XOR,
            Op::Select => MULTIPLEXER,
            // A further term of a sum takes a row of carry-save adders.
            Op::Add | Op::Subtract if ty.is_word() && arguments.iter().any(is_sum) => {
                let ready = |value: &Value| {
                    depths[value.index()] + if is_sum(value) { 2.0 * XOR } else { 2.0 * XOR + adder(width) }
                };
                depths.push(arguments.iter().map(ready).fold(0.0, f64::max));
                continue;
            }
            Op::Add | Op::Subtract | Op::Compare(_) => adder(width),
            Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned | Op::RotateLeft | Op::RotateRight
                if has_constant =>
            {
                0.0
            }
            Op::ShiftLeft
            | Op::ShiftRight
            | Op::ShiftRightSigned
            | Op::RotateLeft
            | Op::RotateRight
            | Op::LeadingZeros => MULTIPLEXER * stages,
            Op::Sbox(table) => XOR * f64::from(table.input_bits),
            Op::Matrix(_) | Op::CarrylessMultiply => 1.0 + XOR * stages,
            Op::CountOnes => 2.0 * XOR * stages,
            _ => product + 2.0 * XOR * (stages - 5.0).max(0.0),
        };
        depths.push(own + arguments.iter().map(|argument| depths[argument.index()]).fold(0.0, f64::max));
    }
    // No unit is quicker than the adder.
    (depths[formula.results[0].index()] / cycle - 1e-9).ceil().max(sum) as u32
}
