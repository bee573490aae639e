//! Quotients, remainders and modular arithmetic. None of them branches on its operands.

use std::num::NonZeroU32;

use dashu_int::UBig;
use dashu_int::ops::PowerOfTwo;

use super::expander::Expander;
use crate::data::bits;
use crate::ir::{Builder, Comparison, Modular, Op, Value};
use crate::machine::{Meaning, ModularOperation, Page};

impl Expander<'_, '_, '_, '_> {
    /// The quotient and the remainder.
    pub fn divide(&mut self, a: Value, b: Value, signed: bool) -> (Value, Value) {
        if !signed {
            return match self.known(b) {
                Some(divisor) if !divisor.is_zero() => self.divide_by_constant(a, &divisor),
                _ => self.long_division(a, b),
            };
        }
        let [a_sign, b_sign] = [a, b].map(|side| self.sign_mask(side));
        let (a, b) = (self.negate_if(a, a_sign), self.negate_if(b, b_sign));
        let (quotient, remainder) = self.divide(a, b, false);
        let sign = self.binary(Op::Xor, a_sign, b_sign);
        (self.negate_if(quotient, sign), self.negate_if(remainder, a_sign))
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

    pub fn remainder(&mut self, value: Value, modulus: &UBig, bits: u32) -> Value {
        let remainder = self.divide_by_constant(value, modulus).1;
        self.resize(remainder, bits)
    }

    pub fn modular(&mut self, kind: Modular, a: Value, b: Value, modulus: &UBig) -> Value {
        let width = self.bits(a);
        if let Some(result) = self.on_modular_unit(kind, a, b, modulus) {
            return result;
        }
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

    pub fn on_modular_unit(&mut self, kind: Modular, a: Value, b: Value, modulus: &UBig) -> Option<Value> {
        let small = NonZeroU32::new(modulus.try_into().ok()?)?;
        if self.significant(a).max(self.significant(b)) > 32 {
            return None;
        }
        let operation = match kind {
            Modular::Add => ModularOperation::Add,
            Modular::Subtract => ModularOperation::Sub,
            Modular::Multiply => ModularOperation::Mul,
        };
        let opcode = self.opcode(Meaning::Modular(operation), Some(Page::Modulus(small)))?;
        let operands = [a, b].map(|side| self.resize(side, 32));
        let result = self.native(opcode, Some(u32::MAX), &operands, bits::length(&(modulus - 1u8)).max(1));
        Some(self.resize(result, self.bits(a)))
    }
}
