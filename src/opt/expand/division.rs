//! Quotients, remainders and modular arithmetic. None of them branches on its operands.

use dashu_int::UBig;
use dashu_int::ops::PowerOfTwo;

use super::expander::{Expander, Instructions};
use super::multiplication::DIGIT;
use crate::data::bits;
use crate::ir::{Builder, Comparison, Modular, Op, Value};

impl<T: Instructions> Expander<'_, '_, T> {
    /// `op` is a quotient or a remainder.
    pub fn divide(&mut self, op: &Op, a: Value, b: Value) -> Value {
        if self.known(b).is_none()
            && let Some(result) = T::unit(self, op, &[a, b], self.ty(a))
        {
            return result;
        }
        let is_quotient = matches!(op, Op::Divide { .. });
        if let Op::Divide { signed: true } | Op::Remainder { signed: true } = op {
            let [a_sign, b_sign] = [a, b].map(|side| self.sign_mask(side));
            let (a, b) = (self.negate_if(a, a_sign), self.negate_if(b, b_sign));
            let (unsigned, sign) = match is_quotient {
                true => (Op::Divide { signed: false }, self.binary(Op::Xor, a_sign, b_sign)),
                false => (Op::Remainder { signed: false }, a_sign),
            };
            let magnitude = self.binary(unsigned, a, b);
            return self.negate_if(magnitude, sign);
        }
        let (quotient, remainder) = match self.known(b) {
            Some(divisor) if !divisor.is_zero() => self.divide_by_constant(a, &divisor),
            _ => self.long_division(a, b),
        };
        if is_quotient { quotient } else { remainder }
    }

    pub fn negate_if(&mut self, value: Value, mask: Value) -> Value {
        let flipped = self.binary(Op::Xor, value, mask);
        self.binary(Op::Subtract, flipped, mask)
    }

    /// Multiplies by a rounded-up reciprocal that is precise enough to be exact, after Granlund and Montgomery.
    fn divide_by_constant(&mut self, a: Value, divisor: &UBig) -> (Value, Value) {
        let (width, length) = (self.bits(a), bits::length(divisor));
        if self.new.possible(a) < divisor {
            return (self.zero(width), a);
        }
        if divisor.is_power_of_two() {
            return (
                self.shifted(a, 1 - i64::from(length), width),
                self.binary_constant(Op::And, a, divisor - 1u8),
            );
        }
        let significant = self.significant(a);
        let reciprocal = |precision: u32| (UBig::ONE << precision as usize) / divisor + 1u8;
        let is_exact = |&precision: &u32| {
            let excess = reciprocal(precision) * divisor - (UBig::ONE << precision as usize);
            bits::length(&excess) + significant <= precision
        };
        let precision = (significant..significant + length).find(is_exact).unwrap_or(significant + length);
        let factor = self.number(&reciprocal(precision));
        let scaled = self.product(a, factor, precision + significant + 1 - length);
        let quotient = self.shifted(scaled, -i64::from(precision), width);
        let divisor = self.number(divisor);
        let (low, taken) = (self.resize(a, length), self.product(quotient, divisor, length));
        let remainder = self.binary(Op::Subtract, low, taken);
        (quotient, self.resize(remainder, width))
    }

    /// The quotient's bits move in at the bottom of the dividend as its own leave at the top.
    fn long_division(&mut self, a: Value, b: Value) -> (Value, Value) {
        let (width, trips) = (self.bits(a), self.significant(a).max(1));
        let (dividend, zero) = (self.resize(a, trips), self.zero(width));
        let last = self.repeat_times(trips, &[dividend, zero], |this, carried| {
            let top = this.extract(carried[0], trips - 1, 1);
            // The remainder is at most the bits taken so far, so it cannot outgrow the word.
            let raised = this.assemble(&[top, carried[1]], width);
            let (fits, lowered) =
                (this.compare(Comparison::LessOrEqual, b, raised), this.binary(Op::Subtract, raised, b));
            vec![this.assemble(&[fits, carried[0]], trips), this.select(fits, lowered, raised)]
        });
        (self.resize(last[0], width), last[1])
    }

    /// `value` modulo a constant, as a word of `bits`.
    pub fn remainder(&mut self, value: Value, modulus: &UBig, bits: u32) -> Value {
        let is_plain = modulus.is_power_of_two() || self.new.possible(value) < modulus;
        let remainder = match is_plain || self.significant(value) <= DIGIT {
            true => self.divide_by_constant(value, modulus).1,
            false => self.folded(value, modulus).unwrap_or_else(|| self.barrett(value, modulus)),
        };
        self.resize(remainder, bits)
    }

    /// For a modulus just below a power of two, which is then equal to the shortfall. Folding the high part of a product
    /// down twice leaves less than twice the modulus.
    fn folded(&mut self, product: Value, modulus: &UBig) -> Option<Value> {
        let width = bits::length(modulus);
        let shortfall = (UBig::ONE << width as usize) - modulus;
        if 2 * bits::length(&shortfall) + 3 > width
            || !(width + 1..=2 * width).contains(&self.significant(product))
        {
            return None;
        }
        let factor = self.number(&shortfall);
        let folded =
            [width + bits::length(&shortfall) + 1, width + 1].into_iter().fold(product, |value, bits| {
                let high = self.extract(value, width, self.bits(value) - width);
                let (low, high) = (self.resize(value, width), self.product(high, factor, bits));
                let low = self.resize(low, bits);
                self.binary(Op::Add, low, high)
            });
        Some(self.reduce_once(folded, modulus))
    }

    /// Barrett's estimate of the quotient is at most two too small.
    fn barrett(&mut self, value: Value, modulus: &UBig) -> Value {
        let (width, significant) = (bits::length(modulus), self.significant(value));
        let excess = significant + 1 - width;
        let reciprocal = self.number(&((UBig::ONE << significant as usize) / modulus));
        let high = self.extract(value, width - 1, excess);
        let scaled = self.product(high, reciprocal, 2 * excess);
        let (quotient, factor) = (self.extract(scaled, excess, excess), self.number(modulus));
        let (low, taken) = (self.resize(value, width + 3), self.product(quotient, factor, width + 3));
        let rest = self.binary(Op::Subtract, low, taken);
        let rest = self.reduce_once(rest, modulus);
        self.reduce_once(rest, modulus)
    }

    pub fn modular(&mut self, kind: Modular, a: Value, b: Value, modulus: &UBig) -> Value {
        let width = self.bits(a);
        let exact = match kind {
            Modular::Multiply => self.product(a, b, 2 * width),
            Modular::Add => {
                let [a, b] = [a, b].map(|side| self.resize(side, width + 1));
                self.binary(Op::Add, a, b)
            }
            Modular::Subtract => {
                let [a, b] = [a, b].map(|side| self.resize(side, width + 2));
                let above_any = (bits::ones(width) / modulus + 1u8) * modulus;
                let raised = self.binary_constant(Op::Add, a, above_any);
                self.binary(Op::Subtract, raised, b)
            }
        };
        self.remainder(exact, modulus, width)
    }
}
