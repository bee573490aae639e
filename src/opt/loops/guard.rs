//! A comparison of a value that moves steadily with one that stands still, and the runs of trips in which it keeps its outcome.

use super::count::GREATEST_STRIDE;
use super::nest::{Affine, Evolution};
use crate::ir::{Appender, Builder, Comparison, Function, Op, Type, Value, evaluate};

/// A shorter loop is all edges, and a constant up to this is taken for a lower edge.
pub const EDGE: u32 = 8;

pub struct Guard {
    pub comparison: Value,
    pub outcome: bool,
    /// What then holds between the moving value and the bound, in that order if it `is_moving_first`.
    holds: Comparison,
    is_moving_first: bool,
    first: Affine,
    stride: i32,
    bound: Value,
}

/// A condition that is one of several for some work usually holds, and one that makes a check fail does not.
fn hoped_for(function: &Function, evolution: &Evolution, comparison: Value) -> Option<bool> {
    let mut users =
        evolution.instructions(function).filter(|&value| function[value].arguments.contains(&comparison));
    users.find_map(|user| match function[user].op {
        Op::And => Some(true),
        Op::Or | Op::TrapIf(_) => Some(false),
        _ => None,
    })
}

impl Guard {
    pub fn of(
        function: &Function,
        evolution: &Evolution,
        comparison: Value,
        trips: Option<u32>,
    ) -> Option<Guard> {
        let (op @ &Op::Compare(test), &[a, b]) = function.parts(comparison) else { return None };
        let (moving, bound) = if evolution.defines(a) { (a, b) } else { (b, a) };
        let stride =
            evolution.stride(moving).filter(|_| !evolution.defines(bound) && function[a].ty == Type::INDEX)?
                as i32;
        let first = (1..GREATEST_STRIDE)
            .contains(&stride.unsigned_abs())
            .then(|| evolution.first(function, moving))?;
        let outcome = match (first.known(function), function.small_constant(bound)) {
            _ if test.is_symmetric() => test == Comparison::NotEqual,
            (Some(first), Some(bound)) if trips.is_some() || bound <= EDGE => {
                let midway = first
                    .wrapping_add((stride as u32).wrapping_mul(trips.map_or(2 * EDGE, |trips| trips / 2)))
                    .into();
                let sides = if moving == a { [&midway, &bound.into()] } else { [&bound.into(), &midway] };
                evaluate(op, &sides, Type::INDEX, Type::BOOL, &[])?.is_one()
            }
            (None, Some(_)) if stride < 0 => {
                hoped_for(function, evolution, comparison).unwrap_or(moving == b)
            }
            (_, bound) => hoped_for(function, evolution, comparison)
                .unwrap_or((moving == a) != bound.is_some_and(|bound| bound <= EDGE)),
        };
        let holds = if outcome { test } else { test.opposite() };
        Some(Guard {
            comparison,
            outcome,
            holds,
            is_moving_first: (moving == a) == outcome,
            first,
            stride,
            bound,
        })
    }

    fn test(&self, code: &mut Appender, moving: Value) -> Value {
        let [a, b] = if self.is_moving_first { [moving, self.bound] } else { [self.bound, moving] };
        code.compare(self.holds, a, b)
    }

    /// The values at which the moving one enters and leaves the range of its usual outcome, if that is not empty.
    fn range(&self, code: &mut Appender) -> [Value; 2] {
        let (least, step) = (u32::from(self.holds.is_signed()) << 31, u32::from(!self.holds.is_reflexive()));
        let [above, below] =
            [step, step.wrapping_neg()].map(|step| code.binary_constant(Op::Add, self.bound, step));
        let [low, high] = match self.holds {
            Comparison::NotEqual => [above, below],
            _ if self.is_moving_first => [code.index(least), below],
            _ => [above, code.index(least.wrapping_sub(1))],
        };
        if self.stride > 0 { [low, high] } else { [high, low] }
    }

    /// How many whole strides lead from one value towards another, less `short`.
    fn strides(&self, code: &mut Appender, from: Value, to: Value, short: u32) -> Value {
        let distance = if self.stride > 0 {
            code.binary(Op::Subtract, to, from)
        } else {
            code.binary(Op::Subtract, from, to)
        };
        let distance = code.binary_constant(Op::Subtract, distance, short);
        code.binary_constant(Op::Divide { signed: false }, distance, self.stride.unsigned_abs())
    }

    /// The trips before the range is reached.
    pub fn wait(&self, code: &mut Appender) -> Value {
        // A value that heads out of the range comes into it only by wrapping round, which is not to be expected.
        let heads_out = self.holds != Comparison::NotEqual && self.is_moving_first == (self.stride > 0);
        if heads_out && self.first.known(code.function).is_none() {
            return code.index(0);
        }
        let zero = code.index(0);
        self.unusual_run(code, zero)
    }

    fn moving_in(&self, code: &mut Appender, trip: Value) -> Value {
        let (first, distance) =
            (self.first.emit(code), code.binary_constant(Op::Multiply, trip, self.stride as u32));
        code.binary(Op::Add, first, distance)
    }

    /// For how many trips from this one on the outcome is sure to be the other.
    pub fn unusual_run(&self, code: &mut Appender, trip: Value) -> Value {
        let (moving, [start, _], zero) = (self.moving_in(code, trip), self.range(code), code.index(0));
        let (holds, outside) = (self.test(code, moving), self.strides(code, moving, start, 1));
        let outside = code.binary_constant(Op::Add, outside, 1u8);
        code.select(holds, zero, outside)
    }

    /// Whether the outcome is the usual one in a trip, and for how many more it then is.
    pub fn run(&self, code: &mut Appender, trip: Value) -> (Value, Value) {
        let (moving, [_, end]) = (self.moving_in(code, trip), self.range(code));
        (self.test(code, moving), self.strides(code, moving, end, 0))
    }
}
