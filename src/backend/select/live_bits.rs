//! Which bits of each value matter, so that a shift need not be followed by a mask.
//!
//! A register agrees with its value on the demanded bits, counting the zeros above a narrow one.

use dashu_int::UBig;

use crate::backend::catalog::Catalog;
use crate::data::bits;
use crate::ir::{Flow, Function, Op, Run, Value};
use crate::machine::{Meaning, Product};
use crate::opt::possible_bits;

pub struct Bits {
    /// The bits of each value that may be one.
    pub possible: Vec<UBig>,
    pub demanded: Vec<UBig>,
}

impl Bits {
    pub fn of(function: &Function, catalog: &Catalog) -> Bits {
        let (flow, word) = (Flow::of(function), catalog.machine.word_bits);
        let mut demanded = vec![UBig::ZERO; function.instructions.len()];
        for &block in flow.order.iter().rev() {
            function[block].exit.uses().for_each(|value| demanded[value.index()] = bits::ones(word));
            for &value in function[block].body.iter().rev() {
                let wanted = demanded[value.index()].clone();
                demands(function, value, &wanted, catalog, |argument, mask| {
                    demanded[argument.index()] |= mask
                });
            }
        }
        Bits { possible: possible_bits(function, &flow), demanded }
    }
}

/// Tells `demand` which bits of its arguments decide the `wanted` bits of `value`.
fn demands(
    function: &Function,
    value: Value,
    wanted: &UBig,
    catalog: &Catalog,
    mut demand: impl FnMut(Value, UBig),
) {
    let (op, arguments) = function.parts(value);
    if let Op::Gather(gather) = op {
        for (position, run) in Run::positioned(gather.runs_of(arguments)) {
            if let Some(source) = run.source {
                demand(source, bits::extract(wanted, position, run.length) << run.from as usize);
            }
        }
        return;
    }
    for (position, &argument) in arguments.iter().enumerate() {
        let mask = match (op, position) {
            (Op::And | Op::Or | Op::Xor, _) | (Op::Select, 1 | 2) => wanted.clone(),
            (Op::Add | Op::Subtract, _) | (Op::ShiftLeft, 0) => bits::ones(bits::length(wanted)),
            (Op::Native(native), _)
                if catalog.machine[catalog.natives[native.0].opcode.operation].meaning
                    == Meaning::Multiply(Product::Low) =>
            {
                // A factor's low zeros push as many of the other's bits out of the product.
                let zeros = function.small_constant(arguments[1 - position]).map_or(0, u32::trailing_zeros);
                bits::ones(32 - zeros)
            }
            (Op::Offset, _) => bits::ones(32),
            (Op::Store, 1) => bits::ones(8 * function[argument].ty.size()),
            (Op::Native(native), _) if let Some(reads) = catalog.natives[native.0].reads => reads.into(),
            _ => bits::ones(catalog.machine.word_bits),
        };
        demand(argument, mask);
    }
}
