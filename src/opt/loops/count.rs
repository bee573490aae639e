//! How often a loop passes its test, as a formula in what is known before it starts.

use dashu_int::UBig;

use super::affine::Affine;
use super::nest::{Evolution, Test};
use crate::data::bits;
use crate::ir::{Builder, Comparison, Function, Op, Type, Value};

/// With a greater stride, a counter could wrap round without coming near the end of any array.
pub const GREATEST_STRIDE: u32 = 1 << 24;

/// A test of two words, of which one stands still and the other closes the gap by a constant each trip.
pub struct Count {
    pub test: Test,
    /// The position of the induction that moves the word.
    pub counter: usize,
    /// Otherwise the word may step over its bound and wrap round, and the count is only a lower bound.
    pub is_exact: bool,
    /// The loop goes on while this holds of the two `sides`, which are given as they are in the first trip.
    comparison: Comparison,
    sides: [Affine; 2],
    step: u32,
}

impl Count {
    pub fn of(function: &Function, evolution: &Evolution, test: Test) -> Option<Count> {
        let (&Op::Compare(comparison), &[a, b]) = function.parts(test.condition) else { return None };
        let (comparison, mut sides) =
            if test.stays_if { (comparison, [a, b]) } else { (comparison.opposite(), [b, a]) };
        let strides = [evolution.stride(sides[0])?, evolution.stride(sides[1])?];
        let (mut step, mut ascends) = (strides[0].wrapping_sub(strides[1]), strides[1] == 0);
        if comparison == Comparison::NotEqual && (step as i32) < 0 {
            (sides, step, ascends) = ([sides[1], sides[0]], step.wrapping_neg(), !ascends);
        }
        let is_counted =
            function[a].ty == Type::INDEX && comparison != Comparison::Equal && strides.contains(&0);
        let [moving, bound] = if ascends { sides } else { [sides[1], sides[0]] };
        let form = evolution.form(function, moving);
        let mut inductions = form.terms.iter().filter(|term| evolution.defines(term.0));
        let induction = inductions.next().filter(|term| is_counted && [1, u32::MAX].contains(&term.1))?.0;
        if !(1..GREATEST_STRIDE).contains(&step) || inductions.next().is_some() {
            return None;
        }
        let counter = evolution.carried.iter().position(|carried| carried.parameter == induction)?;
        let sides = sides.map(|side| evolution.first(function, side));
        let mut count = Count { test, counter, is_exact: false, comparison, sides, step };
        count.is_exact = count.overshoot() == 0 && step == 1
            || match (comparison, function.small_constant(bound).map(|bound| count.unsigned(bound))) {
                (Comparison::NotEqual, _) => {
                    count.gap().known(function).is_some_and(|gap| gap.is_multiple_of(step))
                }
                (_, Some(bound)) => count.overshoot() <= if ascends { !bound } else { bound },
                // A length leaves room above it.
                (_, None) => ascends && !comparison.is_signed() && function.is_length(bound),
            };
        Some(count)
    }

    /// Whether it is exact, given the `possible` bits of each value.
    pub fn is_exact_given(&self, possible: &[UBig]) -> bool {
        let gap = self.gap();
        let terms = gap.terms.iter().map(|&(value, factor)| {
            (1u32.unbounded_shl(bits::low_u64(&possible[value.index()]).trailing_zeros()))
                .wrapping_mul(factor)
        });
        self.is_exact
            || self.comparison == Comparison::NotEqual
                && self.step.is_power_of_two()
                && terms.chain([gap.constant]).all(|term| term.is_multiple_of(self.step))
    }

    /// How far past its bound the word may be when the loop ends.
    fn overshoot(&self) -> u32 {
        match self.comparison {
            Comparison::NotEqual => 0,
            other => self.step - 1 + u32::from(other.is_reflexive()),
        }
    }

    fn gap(&self) -> Affine {
        self.sides[1].clone().minus(&self.sides[0])
    }

    /// With its sign bit flipped, a signed word is in the order of the unsigned ones.
    fn unsigned(&self, word: u32) -> u32 {
        word ^ u32::from(self.comparison.is_signed()) << 31
    }

    /// Emits whether the test is passed at all, and the number of passes plus `more`, which is right only if it is.
    pub fn emit(&self, code: &mut impl Builder, more: u32) -> (Value, Value) {
        let [a, b] = self.sides.each_ref().map(|side| side.emit(code));
        let mut reach = self.gap();
        reach.constant = reach.constant.wrapping_add(self.overshoot() + more * self.step);
        let reach = reach.emit(code);
        (
            code.compare(self.comparison, a, b),
            code.binary_constant(Op::Divide { signed: false }, reach, self.step),
        )
    }

    /// The number of passes unless there is none, if the gap is a constant, as it is for `n..n + 8`.
    pub fn passes_if_any(&self, function: &Function) -> Option<u32> {
        let gap = self.gap().known(function).filter(|_| self.is_exact)?;
        Some(gap.checked_add(self.overshoot())? / self.step)
    }

    /// The number of passes, if `value` knows both sides.
    pub fn passes_given(&self, mut value: impl FnMut(&Affine) -> Option<u32>) -> Option<u32> {
        let [a, b] = [value(&self.sides[0])?, value(&self.sides[1])?].map(|side| self.unsigned(side));
        let is_passed =
            self.comparison == Comparison::NotEqual || a < b || a == b && self.comparison.is_reflexive();
        let passes = b.wrapping_sub(a).checked_add(self.overshoot())? / self.step;
        // It is a lower bound even if the count is not exact.
        Some(if is_passed { passes } else { 0 })
    }

    pub fn known_passes(&self, function: &Function) -> Option<u32> {
        if self.comparison == Comparison::NotEqual {
            return self.passes_if_any(function);
        }
        let [a, b] =
            [self.sides[0].known(function)?, self.sides[1].known(function)?].map(|side| self.unsigned(side));
        let is_passed = a < b || a == b && self.comparison.is_reflexive();
        if is_passed { self.passes_if_any(function) } else { Some(0) }
    }
}
