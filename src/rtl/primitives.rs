//! The modules that every core draws on, from `verilog/`: the parameters and the outputs of each, and what its area grows with.

use super::area::Parts;
use super::module::Definition;
use crate::image::{Encoding, bits_for};

macro_rules! texts {
    ($($name:ident)*) => {
        &[$((concat!("cdsl_", stringify!($name)), include_str!(concat!("verilog/cdsl_", stringify!($name), ".v")))),*]
    };
}

/// By the names of their modules.
pub const TEXTS: &[(&str, &str)] = texts!(
    adder carryless comparator delay dispatch divider division_steps field_adder field_multiplier float_adder
    float_divider float_halver float_multiplier float_normaliser float_order float_parts float_root
    float_rounder float_to_integer integer_to_float logic long_division long_product lookup matrix multiplier
    mux page permutation pick product_steps read_ports register registers residue sequencer shifter
);

fn define(
    name: &str,
    parameters: &[(&'static str, u32)],
    outputs: &[(&str, u32)],
    sizes: &[(&str, u32)],
) -> Definition {
    let mut parts = Parts::default();
    sizes.iter().for_each(|(size, amount)| parts.add(format!("{name}.{size}"), (*amount).into()));
    let outputs = outputs.iter().map(|&(port, width)| (port.to_owned(), width)).collect();
    Definition { name: format!("cdsl_{name}"), parameters: parameters.to_vec(), outputs, parts }
}

pub fn sequencer(encoding: &Encoding) -> Definition {
    let (machine, address, target) = (encoding.machine, address_bits(encoding), encoding.control.target.bits);
    let parameters = [
        ("ADDRESS_BITS", address),
        ("TARGET_BITS", target),
        ("CALL_DEPTH", machine.call_depth),
        ("DELAY_SLOTS", machine.control.delay_slots),
        ("BRANCH_CYCLES", machine.control.branch_cycles),
        ("HAS_LOOP", machine.control.has_hardware_loop.into()),
    ];
    let outputs = [
        ("fetch_address", address),
        ("issuing", 1),
        ("advance", 1),
        ("done", 1),
        ("trap", 1),
        ("trap_cause", 2),
        ("trap_site", target),
    ];
    let sizes = [
        ("address", address),
        ("stack", address * machine.call_depth.max(2)),
        ("loop", machine.control.has_hardware_loop.into()),
    ];
    define("sequencer", &parameters, &outputs, &sizes)
}

/// Of a bundle's number. It holds any count of delay slots too.
pub fn address_bits(encoding: &Encoding) -> u32 {
    bits_for(encoding.machine.program_bundles).max(5)
}

pub fn dispatch(requests: u32, places: u32, bits: u32) -> Definition {
    let parameters = [("REQUESTS", requests), ("PLACES", places), ("BITS", bits)];
    let sizes = [("first", places * bits), ("further", (requests - 1) * places * bits)];
    define("dispatch", &parameters, &[("taken", places), ("given", places * bits)], &sizes)
}

pub fn read_ports(readers: u32, ports: u32, number_bits: u32, width: u32) -> Definition {
    let parameters = [("READERS", readers), ("PORTS", ports), ("NUMBER_BITS", number_bits), ("WIDTH", width)];
    let sizes = [
        ("first", readers * width),
        ("further", readers * (ports - 1) * width),
        ("numbers", readers * ports * number_bits),
    ];
    define(
        "read_ports",
        &parameters,
        &[("values", readers * width), ("port_numbers", ports * number_bits)],
        &sizes,
    )
}

pub fn registers(count: u32, number_bits: u32, width: u32, [reads, writes]: [u32; 2]) -> Definition {
    let parameters = [
        ("REGISTERS", count),
        ("NUMBER_BITS", number_bits),
        ("WIDTH", width),
        ("READ_PORTS", reads),
        ("WRITE_PORTS", writes),
    ];
    let sizes = [
        ("cells", count * width),
        ("reads", reads * (count - 1) * width),
        ("writes", writes * count * width),
    ];
    define("registers", &parameters, &[("values", reads * width)], &sizes)
}

pub fn page(bits: u32) -> Definition {
    define("page", &[("BITS", bits)], &[("contents", bits)], &[("bits", bits)])
}

pub fn delay(cycles: u32, bits: u32) -> Definition {
    define(
        "delay",
        &[("CYCLES", cycles), ("BITS", bits)],
        &[("leaves", 1), ("leaving", bits)],
        &[("bits", cycles * (bits + 1))],
    )
}

pub fn logic(width: u32) -> Definition {
    define("logic", &[("WIDTH", width)], &[("result", width)], &[("bits", width)])
}

pub fn adder(width: u32, lane: u32) -> Definition {
    define("adder", &[("WIDTH", width), ("LANE", lane)], &[("result", width)], &[("bits", width)])
}

pub fn shifter(width: u32, count_bits: u32) -> Definition {
    define(
        "shifter",
        &[("WIDTH", width), ("COUNT_BITS", count_bits)],
        &[("result", width)],
        &[("bits", width), ("stages", width * width.ilog2())],
    )
}

pub fn comparator(width: u32) -> Definition {
    define("comparator", &[("WIDTH", width)], &[("holds", 1)], &[("bits", width)])
}

pub fn multiplier() -> Definition {
    define("multiplier", &[], &[("product", 64)], &[("each", 1)])
}

pub fn carryless(width: u32) -> Definition {
    define("carryless", &[("WIDTH", width)], &[("product", 2 * width)], &[("cells", width * width)])
}

/// Those that a long division or product makes in a cycle.
fn steps(bits: u32, cycles: u32) -> u32 {
    let needed = bits.div_ceil(cycles);
    needed.next_multiple_of(needed.min(8))
}

/// The bits that one holds from cycle to cycle.
fn state(bits: u32, width: u32, cycles: u32) -> u32 {
    if cycles > 1 { width + steps(bits, cycles) * cycles } else { 0 }
}

pub fn divider(width: u32, cycles: u32) -> Definition {
    let sizes =
        [("bits", width), ("cells", width * steps(width, cycles)), ("state", state(width, width, cycles))];
    define(
        "divider",
        &[("WIDTH", width), ("CYCLES", cycles)],
        &[("quotient", width), ("remainder", width)],
        &sizes,
    )
}

/// What the three modules that reduce have in common.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub width: u32,
    pub has_polynomials: bool,
    pub cycles: u32,
}

impl Reduction {
    fn define(self, name: &str, more: &[(&'static str, u32)], steps: u32, state: u32) -> Definition {
        let parameters = [
            more,
            &[("WIDTH", self.width), ("POLYNOMIALS", self.has_polynomials.into()), ("CYCLES", self.cycles)],
        ]
        .concat();
        let cells = (if self.has_polynomials { "binary_cells" } else { "cells" }, self.width * steps);
        define(name, &parameters, &[("result", self.width)], &[cells, ("state", state)])
    }

    pub fn residue(self, bits: u32) -> Definition {
        self.define(
            "residue",
            &[("BITS", bits)],
            steps(bits, self.cycles),
            state(bits, self.width, self.cycles),
        )
    }

    pub fn adder(self) -> Definition {
        // The sum and the sign cost about as much as three steps.
        self.define(
            "field_adder",
            &[],
            3 + steps(self.width + 1, self.cycles),
            state(self.width + 1, self.width, self.cycles),
        )
    }

    pub fn multiplier(self) -> Definition {
        let (width, handover) = (self.width, (self.cycles - 1) / 3);
        let halves = [(width, handover + 1), (2 * width, self.cycles - handover)];
        let (steps, state) = (
            halves.map(|(bits, cycles)| steps(bits, cycles)),
            halves.map(|(bits, cycles)| state(bits, width, cycles)),
        );
        self.define("field_multiplier", &[], steps.iter().sum(), state.iter().sum())
    }
}

pub fn lookup(lanes: u32, index_bits: u32) -> Definition {
    define(
        "lookup",
        &[("LANES", lanes), ("INDEX_BITS", index_bits)],
        &[("result", 32)],
        &[("bits", 32 << index_bits)],
    )
}

pub fn permutation(width: u32, source_bits: u32, selector_bits: u32) -> Definition {
    let parameters = [("WIDTH", width), ("SOURCE_BITS", source_bits), ("SELECTOR_BITS", selector_bits)];
    define("permutation", &parameters, &[("result", width)], &[("cells", width * source_bits)])
}

/// One that has no parameters, and gives 32 bits.
pub fn fixed(name: &str) -> Definition {
    define(name, &[], &[("result", 32)], &[("each", 1)])
}

pub fn float_divider(cycles: u32) -> Definition {
    let sizes = [("each", 1), ("steps", steps(50, cycles))];
    define("float_divider", &[("CYCLES", cycles)], &[("result", 32)], &sizes)
}

pub fn float_order() -> Definition {
    let outputs = [("is_less", 1), ("is_equal", 1), ("is_at_most", 1), ("least", 32), ("greatest", 32)];
    define("float_order", &[], &outputs, &[("each", 1)])
}

pub fn integer_to_float(width: u32) -> Definition {
    define("integer_to_float", &[("WIDTH", width)], &[("result", 32)], &[("bits", width)])
}

pub fn float_to_integer(width: u32) -> Definition {
    define("float_to_integer", &[("WIDTH", width)], &[("result", width)], &[("bits", width)])
}
