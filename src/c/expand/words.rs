//! Shifts, signs, counts and products of words.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::Expander;
use crate::data::bits;
use crate::ir::{Builder, Comparison, Op, Run, Type, Value};

/// A constant polynomial with at most this many terms multiplies by shifts.
const MOST_TERMS: usize = 8;

impl Expander<'_, '_> {
    pub fn on_words(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        let width = ty.bits();
        let is_gather = |value: Value| matches!(self.function()[value].op, Op::Gather(_));
        Some(match (op, arguments) {
            (Op::FromField, &[element]) => element,
            // Bytes that are packed only to be combined never need to be one wide word.
            (Op::And | Op::Or | Op::Xor, &[a, b]) if width > 64 && is_gather(a) && is_gather(b) => {
                let pairs = self.limbs(a).into_iter().zip(self.limbs(b));
                let limbs: Vec<Value> = pairs.map(|(a, b)| self.binary(op.clone(), a, b)).collect();
                self.join(&limbs)
            }
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, &[a, count]) => self.shift(op, a, count),
            (Op::RotateLeft | Op::RotateRight, &[a, count]) => self.rotate(op, a, count),
            (Op::SignExtend, &[a]) if width > 64 => {
                let (low, sign) = (self.resize_signed(a, 64), self.top_bit(a));
                let above = self.spread(sign, width - 64);
                self.join(&[low, above])
            }
            (Op::Divide { signed: true } | Op::Remainder { signed: true }, &[a, b]) => {
                self.divide_signed(op, a, b)
            }
            (Op::CountOnes, &[a]) if self.bits(a) > 64 => {
                let counts: Vec<_> =
                    self.limbs(a).into_iter().map(|limb| self.emit(Op::CountOnes, &[limb], ty)).collect();
                counts.into_iter().reduce(|sum, count| self.binary(Op::Add, sum, count))?
            }
            (Op::LeadingZeros, _) => self.outlined("leading_zeros", (op, arguments, ty), |this, word| {
                let width = this.bits(word[0]);
                let smeared = (0..width.next_power_of_two().ilog2()).fold(word[0], |word, stage| {
                    let lower = this.binary_constant(Op::ShiftRight, word, 1u32 << stage);
                    this.binary(Op::Or, word, lower)
                });
                let clear = this.not(smeared);
                this.emit(Op::CountOnes, &[clear], ty)
            }),
            (Op::MultiplyWide, &[a, b]) => self.at_width(width, Op::Multiply, a, b),
            (Op::CarrylessMultiply, &[a, b]) => self.carryless(a, b, width),
            (Op::Modular(kind, modulus), _) => {
                self.outlined("modular", (op, arguments, ty), |this, operands| {
                    this.modular(*kind, operands[0], operands[1], modulus)
                })
            }
            (Op::Sbox(table), &[a]) if self.additions.has_secrets && self.bits(a) > table.input_bits => {
                self.outlined("sbox", (op, arguments, ty), |this, word| this.substitute(table, word[0]))
            }
            (Op::Sbox(table), &[a]) => self.substitute(table, a),
            (Op::Matrix(matrix), _) => self.outlined("gf_matrix", (op, arguments, ty), |this, word| {
                this.multiply_bytes(matrix, word[0])
            }),
            _ => return None,
        })
    }

    fn limbs(&mut self, value: Value) -> Vec<Value> {
        let width = self.bits(value);
        (0..width).step_by(64).map(|from| self.extract(value, from, 64.min(width - from))).collect()
    }

    /// A word of copies of one bit.
    pub fn spread(&mut self, bit: Value, width: u32) -> Value {
        let (ones, zero) = (self.word(width, bits::ones(width)), self.word(width, 0u8));
        self.select(bit, ones, zero)
    }

    fn shift(&mut self, op: &Op, value: Value, count: Value) -> Value {
        let width = self.bits(value);
        if let Some(count) = self.function().constant(count) {
            let count = bits::clamp(count, width - u32::from(*op == Op::ShiftRightSigned));
            let count = self.index(count);
            return self.new.binary(op.clone(), value, count);
        }
        let count = self.resize(count, self.bits(count).max(32));
        let (limit, low) = (self.constant(self.ty(count), width), self.resize(count, 32));
        let fits = self.compare(Comparison::Less, count, limit);
        if *op == Op::ShiftRightSigned {
            let greatest = self.index(width - 1);
            let count = self.select(fits, low, greatest);
            return self.new.binary(op.clone(), value, count);
        }
        let count = self.binary_constant(Op::And, low, width.next_power_of_two() - 1);
        let (shifted, zero) = (self.new.binary(op.clone(), value, count), self.word(width, 0u8));
        self.select(fits, shifted, zero)
    }

    fn rotate(&mut self, op: &Op, value: Value, count: Value) -> Value {
        let width = self.bits(value);
        if matches!(width, 32 | 64) {
            let count = self.resize(count, 32);
            return self.new.binary(op.clone(), value, count);
        }
        let (count, whole) = (self.remainder(count, &width.into(), 32), self.index(width));
        let rest = self.binary(Op::Subtract, whole, count);
        let counts = if *op == Op::RotateLeft { [count, rest] } else { [rest, count] };
        let high = self.shift(&Op::ShiftLeft, value, counts[0]);
        let low = self.shift(&Op::ShiftRight, value, counts[1]);
        self.binary(Op::Or, high, low)
    }

    fn divide_signed(&mut self, op: &Op, a: Value, b: Value) -> Value {
        let [a_sign, b_sign] = [a, b].map(|side| self.top_bit(side));
        let (a, b) = (self.negated_if(a_sign, a), self.negated_if(b_sign, b));
        let (unsigned, sign) = match op {
            Op::Divide { .. } => (Op::Divide { signed: false }, self.binary(Op::Xor, a_sign, b_sign)),
            _ => (Op::Remainder { signed: false }, a_sign),
        };
        let magnitude = self.binary(unsigned, a, b);
        self.negated_if(sign, magnitude)
    }

    pub fn negated_if(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(self.ty(value), UBig::ZERO);
        let negated = self.binary(Op::Subtract, zero, value);
        self.select(condition, negated, value)
    }

    /// The low `width` bits of the product of two polynomials of any widths.
    pub fn carryless(&mut self, a: Value, b: Value, width: u32) -> Value {
        if let Some(factor) =
            self.function().constant(b).filter(|factor| factor.count_ones() <= MOST_TERMS).cloned()
        {
            let zero = self.word(width, 0u8);
            return (0..factor.bit_len()).filter(|&bit| factor.bit(bit)).fold(zero, |sum, bit| {
                let runs = [Run::zeros(bit as u32), Run::of(a, 0, self.bits(a)), Run::zeros(width)];
                let term = self.gather(Run::slice(runs, 0, width));
                self.binary(Op::Xor, sum, term)
            });
        }
        let lengths = [a, b].map(|side| self.significant(side));
        let whole =
            if lengths.iter().all(|&length| length <= 32) { 64 } else { (lengths[0] + lengths[1]).max(65) };
        let [a, b] = [a, b].map(|side| self.resize(side, whole));
        let product = self.new.binary(Op::CarrylessMultiply, a, b);
        self.resize(product, width)
    }
}
