//! Powers with a constant exponent, and so inverses, by a chain of squarings and products.
//!
//! An exponent with long runs of ones builds each x^(2^k - 1) from shorter ones, as Itoh and Tsujii
//! invert. Any other uses a sliding window.

use std::collections::BTreeMap;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, FieldId, Op, Scalar, Type, Value};

/// More squarings in a row than this make a loop.
const STRAIGHT_SQUARINGS: u32 = 8;

/// Squarings in one trip of that loop, where each is one operation.
const SQUARINGS_A_TRIP: u32 = 4;

/// Power 0 is the base, and step `i` makes power `i + 1`.
#[derive(Default)]
struct Chain(Vec<Step>);

/// Squares one power so many times, and multiplies by another.
struct Step {
    from: usize,
    squarings: u32,
    factor: Option<usize>,
}

impl Chain {
    fn step(&mut self, from: usize, squarings: u32, factor: Option<usize>) -> usize {
        self.0.push(Step { from, squarings, factor });
        self.0.len()
    }

    fn cost(&self) -> u32 {
        self.0.iter().map(|step| step.squarings + u32::from(step.factor.is_some())).sum()
    }

    /// Ends the chain with the exponent's digits, highest first: the lowest bit of each, and its power.
    fn join(mut self, digits: &[(u32, usize)]) -> Chain {
        let (position, power) = digits[1..].iter().fold(digits[0], |(above, power), &(position, digit)| {
            (position, self.step(power, above - position, Some(digit)))
        });
        self.step(power, position, None);
        self
    }

    fn by_windows(exponent: &UBig, size: u32) -> Chain {
        let mut chain = Chain::default();
        let mut odd_powers = vec![0];
        if size > 1 {
            let square = chain.step(0, 1, None);
            (1..1 << (size - 1))
                .for_each(|odd| odd_powers.push(chain.step(odd_powers[odd - 1], 0, Some(square))));
        }
        let (mut rest, mut digits) = (exponent.clone(), Vec::new());
        while !rest.is_zero() {
            let length = bits::length(&rest);
            let position =
                (length.saturating_sub(size)..length).find(|&bit| rest.bit(bit as usize)).unwrap_or(0);
            digits.push((position, odd_powers[bits::low_u64(&(&rest >> position as usize)) as usize / 2]));
            rest = bits::truncate(rest, position);
        }
        chain.join(&digits)
    }

    fn by_runs(exponent: &UBig) -> Chain {
        let mut runs: Vec<_> = bits::runs(exponent, bits::length(exponent)).filter(|run| run.2).collect();
        runs.reverse();
        // The powers x^(2^k - 1) on the way to the first run, which are then the digits of all the runs.
        let (mut chain, mut all_ones) = (Chain::default(), BTreeMap::from([(1, 0)]));
        let first = runs[0].1;
        for length in (0..first.ilog2()).rev().map(|bit| first >> bit) {
            let half = all_ones[&(length / 2)];
            let doubled = chain.step(half, length / 2, Some(half));
            all_ones.insert(length / 2 * 2, doubled);
            all_ones.entry(length).or_insert_with(|| chain.step(doubled, 1, Some(0)));
        }
        let mut digits = Vec::new();
        for (start, mut left, _) in runs {
            while let Some((length, &power)) = all_ones.range(..=left).next_back() {
                left -= length;
                digits.push((start + left, power));
            }
        }
        chain.join(&digits)
    }
}

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn power(&mut self, field: FieldId, base: Value, exponent: &UBig) -> Value {
        if exponent.is_zero() {
            return self.constant(self.ty(base), 1u8);
        }
        // Every element but zero has the power 1 at one less than the field's order.
        let exponent = (exponent - 1u8) % (self.field(field).order() - 1u8) + 1u8;
        let chains = (1..=5).map(|size| Chain::by_windows(&exponent, size));
        let chain = chains
            .fold(Chain::by_runs(&exponent), |best, other| std::cmp::min_by_key(best, other, Chain::cost));
        let mut powers = vec![base];
        for Step { from, squarings, factor } in chain.0 {
            let squared = self.square_repeatedly(field, powers[from], squarings);
            powers.push(factor.map_or(squared, |factor| self.field_product(field, squared, powers[factor])));
        }
        powers[powers.len() - 1]
    }

    fn field_product(&mut self, id: FieldId, a: Value, b: Value) -> Value {
        self.in_field(&Op::Multiply, id, &[a, b], Type::single(Scalar::Field { id, bits: self.bits(a) }))
    }

    fn square_repeatedly(&mut self, field: FieldId, value: Value, count: u32) -> Value {
        let straight = |this: &mut Expander<T>, value, count| {
            (0..count).fold(value, |value, _| this.field_product(field, value, value))
        };
        if count <= STRAIGHT_SQUARINGS {
            return straight(self, value, count);
        }
        let each = if self.bits(value) <= self.word_bits() { SQUARINGS_A_TRIP } else { 1 };
        let value = self
            .repeat_times(count / each, &[value], |this, carried| vec![straight(this, carried[0], each)])[0];
        straight(self, value, count % each)
    }
}
