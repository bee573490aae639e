//! What each path does for all the trips at once, and so in which form each value of a spread function is held.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::planes;
use crate::c::Path;
use crate::data::Field;
use crate::ir::{Flow, Function, Instruction, Op, Routine, Type, Value};
use crate::opt::expand::byte_entries;
use crate::opt::exposure::reached;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// One value for all the trips.
    Shared,
    /// One for each.
    Apart,
    /// One word with all of them side by side.
    Joined,
    Planes,
}

pub struct Forms(FxHashMap<Value, Form>);

impl Forms {
    /// The trips are given different values for the `differing` parameters.
    pub fn of(function: &Function, differing: Vec<Value>, lanes: &Lanes) -> Forms {
        let varying = reached(differing, function.flows(), |_| true);
        // Addresses and conditions are wanted one by one, and so is what they are made from.
        let offsets = function.placed().filter(|&value| function[value].op == Op::Offset);
        let conditions = function.blocks.iter().flat_map(|block| block.exit.operands()).copied();
        let single =
            reached(offsets.chain(conditions), function.flows().map(|(from, to)| (to, from)), |_| true);
        let sliced =
            if lanes.path == Path::Portable { in_planes(function, &varying) } else { FxHashSet::default() };
        let form = |value: Value| match value {
            _ if single.contains(&value) || function.parameters().contains(&value) => Form::Apart,
            _ if sliced.contains(&value) => Form::Planes,
            _ if lanes.joins(function, value) => Form::Joined,
            _ => Form::Apart,
        };
        Forms(varying.iter().map(|&value| (value, form(value))).collect())
    }

    pub fn at(&self, value: Value) -> Form {
        self.0.get(&value).copied().unwrap_or(Form::Shared)
    }
}

/// The S-boxes of whole blocks, and what follows from them and from shared values alone.
fn in_planes(function: &Function, varying: &FxHashSet<Value>) -> FxHashSet<Value> {
    let is_block = |value: &Value| function[*value].ty == planes::BLOCK;
    let is_sbox = |value: &Value| match &function[*value].op {
        Op::Sbox(table) => [table.input_bits, table.output_bits] == [8; 2] && byte_entries(table).is_some(),
        _ => false,
    };
    let can_be = |value: Value| {
        let (op, arguments) = function.parts(value);
        let is_simple =
            matches!(op, Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::Matrix(_) | Op::Parameter);
        (is_simple || is_sbox(&value)) && arguments.iter().chain([&value]).all(is_block)
    };
    let sboxes = function.placed().filter(|value| is_sbox(value) && varying.contains(value));
    let mut sliced = reached(sboxes, function.flows(), can_be);
    for value in Flow::of(function).order.iter().flat_map(|&block| &function[block].body) {
        let is_apart = |argument: &Value| varying.contains(argument) && !sliced.contains(argument);
        if !is_sbox(value) && function[*value].arguments.iter().any(is_apart) {
            sliced.remove(value);
        }
    }
    sliced
}

/// The product of two elements, and that of its top half and a reciprocal, must fit a lane.
const LONGEST_PRIME: u32 = 15;

/// The lanes of one path, for the code of one module.
#[derive(Clone)]
pub struct Lanes {
    pub path: Path,
    pub fields: Vec<Arc<Field>>,
}

impl Lanes {
    /// The trips that run at a time.
    pub fn count(&self) -> u32 {
        if self.path == Path::Fast { 8 } else { planes::TRIPS }
    }

    /// Those that each trip has in a joined word.
    pub fn bits(&self, ty: Type) -> u32 {
        if self.path == Path::Fast { ty.bits().max(32) } else { ty.bits() }
    }

    /// The modulus, if lanes compute in this type as a field.
    pub fn prime(&self, ty: Type) -> Option<u32> {
        match &*self.fields[ty.field()?.index()] {
            Field::Prime(prime) if ty.bits() <= LONGEST_PRIME => u32::try_from(prime).ok(),
            _ => None,
        }
    }

    /// Whether one operation does it for all the trips.
    fn joins(&self, function: &Function, value: Value) -> bool {
        let ((op, arguments), ty) = (function.parts(value), function[value].ty);
        // Bytes are better packed within each trip.
        let fits = |value: &Value| function[*value].ty.is_word() && (9..=32).contains(&function.bits(*value));
        let is_on_words = arguments.iter().chain([&value]).all(fits);
        match op {
            Op::Sbox(table) if self.path == Path::Portable => table.lanes.len() == 1 && ty.bits() <= 256,
            _ if self.path == Path::Portable => false,
            _ if ty == Type::COMPLEX => on_four(op).is_some() || matches!(op, Op::Load | Op::Parameter),
            Op::Sbox(table) => {
                table.lanes.len() == 1 && is_on_words && ty == Type::INDEX && function[arguments[0]].ty == ty
            }
            Op::ShiftRightSigned => fits(&value) && function.small_constant(arguments[1]).is_some(),
            Op::Add | Op::Subtract | Op::Multiply => is_on_words || self.prime(ty).is_some(),
            Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::SignExtend | Op::Parameter => is_on_words,
            _ => false,
        }
    }

    /// What an instruction saves or costs in a loop that is spread, for each trip.
    pub fn gain(&self, function: &Function, value: Value) -> f64 {
        let (Instruction { op, ty, .. }, joins) = (&function[value], self.joins(function, value));
        let bytes = function.access(value).map(|(_, bytes)| bytes);
        match (self.path, op) {
            (_, Op::Offset | Op::Gather(_)) if !joins => 0.0,
            (Path::Portable, Op::Sbox(_)) if joins => 64.0,
            (Path::Portable, _) => -f64::from(bytes.is_none()),
            // The instruction for a whole block takes long, and those of the other trips fill the wait.
            (Path::Fast, Op::Sbox(_)) if joins || *ty == planes::BLOCK => 16.0,
            (Path::Fast, _) if *ty == planes::BLOCK => 0.0,
            (Path::Fast, Op::Multiply) if joins => {
                if ty.is_word() {
                    2.0
                } else {
                    8.0
                }
            }
            (Path::Fast, _) if joins && ty.is_word() => 1.0,
            (Path::Fast, _) if joins => 2.0,
            (Path::Fast, _) if matches!(bytes, Some(2 | 8)) => -1.0,
            // Each takes its word out of a vector, or puts it in, and has its address computed.
            (Path::Fast, _) => -f64::from(bytes.unwrap_or(4)),
        }
    }
}

/// The routine that does it on four complex numbers.
pub fn on_four(op: &Op) -> Option<Routine> {
    Some(match op {
        Op::Add => Routine::FourSums,
        Op::Subtract => Routine::FourDifferences,
        Op::Multiply => Routine::FourProducts,
        Op::Scale => Routine::FourScalings,
        Op::TimesJ => Routine::FourTurns,
        _ => return None,
    })
}
