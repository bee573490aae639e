//! What a pass may ask of a target. A machine file fills it in, and so does C.

use std::sync::Arc;

use super::resources::Resources;
use crate::data::bits;
use crate::ir::{Formula, Function, Op, Type, Value};

#[derive(Clone)]
pub struct Target {
    pub word_bits: u32,
    /// How many words one Boolean operation combines.
    pub logic_inputs: usize,
    /// The widest field whose product is one operation.
    pub field_bits: u32,
    /// Roughly how many operations one decision to inline or unroll may add.
    pub expansion: u64,
    /// What both arms of a branch and their selects may cost together, if they are to run both ways.
    pub speculation: u64,
    /// Whether size comes before speed.
    pub is_small: bool,
    /// How many calls may be in progress at once.
    pub call_depth: u32,
    pub has: Operations,
    pub units: Units,
    /// What the custom instructions compute.
    pub formulas: Vec<Arc<Formula>>,
    /// How many words a loop may keep in registers that it could as well load.
    pub spare_registers: u32,
    /// A loop that carries this many values has no register left for its counter, and gains more by unrolling.
    pub crowded_loop: usize,
    /// How many clusters can share the trips of a loop.
    pub clusters: u32,
    /// If they are only the lanes of a vector: what an instruction saves in them, or below zero costs.
    pub lane_gain: Option<Gain>,
    pub resources: Resources,
    /// The most trips that a loop may make at a time, to fill the slots of its bundles.
    pub most_jammed: u32,
    /// Whether a loop's rounds can be expected to overlap.
    pub overlaps: bool,
    /// How many copies of the code take turns within each block.
    pub turns: u32,
    /// Whether loops may be interchanged and fused.
    pub reorders: bool,
    /// How many words a loop in lockstep may keep in registers, counting those that it carries.
    pub lockstep_registers: u32,
}

pub type Gain = Arc<dyn Fn(&Function, Value) -> f64 + Send + Sync>;

/// What the expansions may leave as it is. The default is what C has, with its helpers.
#[derive(Clone, Debug)]
pub struct Operations {
    /// Sums, products, logic, shifts, comparisons and accesses of any width, and floats as types of their own. Otherwise
    /// words are split into limbs.
    pub any_width: bool,
    /// Otherwise the order of a word's bytes in memory is not known.
    pub is_little_endian: bool,
    /// Whether a `complex` stays one value, in a pair of registers.
    pub pairs: bool,
    pub select: bool,
    pub signed_comparison: bool,
    /// The limbs that one wide sum or difference takes, the most first.
    pub adders: Vec<usize>,
    pub subtractors: Vec<usize>,
    pub multiplier: Multiplier,
    pub carryless_multiplier: Multiplier,
    /// The sizes of its loads and stores of words, the greatest first.
    pub access_bytes: Vec<u32>,
    /// How deeply the expansions' own functions may call each other.
    pub subroutine_depth: u32,
}

/// What it gives of the product of two 32-bit digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiplier {
    None,
    LowHalf,
    Whole,
}

impl Default for Operations {
    fn default() -> Self {
        Operations {
            any_width: true,
            is_little_endian: false,
            pairs: false,
            select: true,
            signed_comparison: true,
            adders: Vec::new(),
            subtractors: Vec::new(),
            multiplier: Multiplier::Whole,
            carryless_multiplier: Multiplier::Whole,
            access_bytes: vec![8, 4],
            subroutine_depth: u32::MAX,
        }
    }
}

/// The units of a target that plain code can be moved to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Units {
    /// Whether narrow values are worth keeping side by side in a word.
    pub packs: bool,
    /// Of all clusters together.
    pub table_pages: u32,
    /// Whether one operation looks up eight nibbles.
    pub nibble_tables: bool,
    pub matrix: bool,
    pub permutation: bool,
    pub byte_adder: bool,
    pub half_adder: bool,
}

impl Default for Target {
    fn default() -> Self {
        Target {
            word_bits: 32,
            logic_inputs: 2,
            field_bits: 0,
            expansion: 6000,
            speculation: 20,
            is_small: false,
            call_depth: u32::MAX,
            has: Operations::default(),
            units: Units::default(),
            formulas: Vec::new(),
            spare_registers: 8,
            crowded_loop: usize::MAX,
            clusters: 1,
            lane_gain: None,
            resources: Resources::default(),
            most_jammed: 1,
            overlaps: true,
            turns: 1,
            reorders: false,
            lockstep_registers: 0,
        }
    }
}

impl Target {
    /// What each of so many copies of the code has to itself. If they `take_turns` within a block, they share only the
    /// registers of what outlives it.
    pub fn shared_by(mut self, copies: u32, take_turns: bool) -> Target {
        self.lockstep_registers /= copies;
        // A branch that is put to a vote takes several blocks.
        self.overlaps &= copies <= 2;
        if take_turns {
            self.turns = copies;
        } else {
            let Resources { registers, slots, timings, .. } = &mut self.resources;
            (*registers, *slots) = (*registers / copies, slots.div_ceil(copies));
            // Elsewhere the lanes have clusters of their own.
            self.spare_registers /= if self.clusters > 1 { copies } else { 1 };
            timings.iter_mut().for_each(|timing| timing.rate /= copies as f32);
        }
        self
    }

    pub fn words(&self, bits: u32) -> u64 {
        bits.div_ceil(self.word_bits).max(1).into()
    }

    /// Roughly how many machine operations an instruction becomes, not counting subroutines.
    pub fn cost(&self, function: &Function, value: Value) -> u64 {
        let (op, arguments) = function.parts(value);
        let ty = function[value].ty;
        let width = arguments.iter().map(|&argument| function.bits(argument)).fold(ty.bits(), u32::max);
        let (words, digits) = (self.words(width), u64::from(width.div_ceil(32)));
        match op {
            Op::Gather(gather) => self.words(ty.bits()).min(gather.pieces() as u64),
            Op::Call(_) => 8 + arguments.len() as u64,
            Op::Result(_) | Op::Offset => 0,
            Op::Copy(_) | Op::Fill => 12,
            Op::Formula(_) => words,
            Op::Multiply if ty == Type::COMPLEX && !self.has.pairs && !self.has.any_width => 6,
            _ if ty == Type::COMPLEX && !self.has.pairs && !self.has.any_width => 2,
            _ if ty.is_float() || arguments.iter().any(|&argument| function[argument].ty.is_float()) => 1,
            Op::Inverse | Op::Power(_) => 32 * words,
            Op::Divide { .. } | Op::Remainder { .. } => 12 * words,
            _ if ty.field().is_some() && width <= self.field_bits => 1 + 3 * u64::from(*op == Op::Multiply),
            Op::Multiply | Op::ToField if ty.field().is_some() => 32 * words,
            _ if ty.field().is_some() => 8 * words,
            Op::Multiply | Op::MultiplyWide | Op::CarrylessMultiply | Op::Modular(..) => digits * digits,
            Op::Constant(constant) => self.words(bits::length(constant)),
            _ => words,
        }
    }

    /// Whether an object is too large for registers to replace, or is the caller's.
    pub fn keeps_in_memory(&self, function: &Function, root: Value) -> bool {
        !matches!(function[root].op, Op::Slot(slot) if function.slots[slot.index()].ty.scalar_count() <= (2 * self.spare_registers).into())
    }

    pub fn function_cost(&self, function: &Function) -> u64 {
        function.placed().map(|value| self.cost(function, value)).sum()
    }
}
