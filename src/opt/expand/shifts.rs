//! Shifts and rotations by a run-time count, signs, and counts of bits.

use dashu_int::UBig;

use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, Comparison, Op, Type, Value};

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn shift(&mut self, op: &Op, value: Value, count: Value) -> Value {
        let (width, word) = (self.bits(value), self.word_bits());
        if let Some(known) = self.known(count) {
            let known = bits::clamp(&known, width);
            match op {
                Op::ShiftLeft => return self.shifted(value, known.into(), width),
                Op::ShiftRight => return self.shifted(value, -i64::from(known), width),
                _ if width == word
                    && let Some(shifted) = self.on_shifter(op, value, count) =>
                {
                    return shifted;
                }
                _ => {
                    let from = known.min(width - 1);
                    let kept = self.extract(value, from, width - from);
                    return self.resize_signed(kept, width);
                }
            }
        }
        let count = self.saturated(count, width);
        if let Some(shifted) = self.on_shifter(op, value, count) {
            return shifted;
        }
        if *op == Op::ShiftRightSigned {
            let sign = self.sign_mask(value);
            let positive = self.binary(Op::Xor, value, sign);
            let shifted = self.binary(Op::ShiftRight, positive, count);
            return self.binary(Op::Xor, shifted, sign);
        }
        self.shift_limbs(op, value, count)
    }

    pub fn rotate(&mut self, op: &Op, value: Value, count: Value) -> Value {
        let (width, word) = (self.bits(value), self.count_bits());
        let count = if width.is_power_of_two() {
            self.resize(count, word)
        } else {
            self.remainder(count, &width.into(), word)
        };
        if let Some(rotated) = self.on_shifter(op, value, count) {
            return rotated;
        }
        let count =
            if width.is_power_of_two() { self.binary_constant(Op::And, count, width - 1) } else { count };
        let whole = self.constant(Type::word(word), width);
        let rest = self.binary(Op::Subtract, whole, count);
        let (left, right) = if *op == Op::RotateLeft { (count, rest) } else { (rest, count) };
        let (high, low) =
            (self.binary(Op::ShiftLeft, value, left), self.binary(Op::ShiftRight, value, right));
        self.binary(Op::Or, high, low)
    }

    /// A count as one word; `width` if it is too large for one.
    fn saturated(&mut self, count: Value, width: u32) -> Value {
        let word = self.count_bits();
        let low = self.resize(count, word);
        if self.significant(count) <= word {
            return low;
        }
        let (limit, width) = (self.constant(self.ty(count), width), self.constant(Type::word(word), width));
        let is_small = self.compare(Comparison::Less, count, limit);
        self.select(is_small, low, width)
    }

    fn on_shifter(&mut self, op: &Op, value: Value, count: Value) -> Option<Value> {
        let count = self.saturated(count, self.bits(value));
        T::unit(self, op, &[value, count], self.ty(value))
    }

    /// Moves whole limbs by selection, a bit of the count at a time, and then the bits within them.
    fn shift_limbs(&mut self, op: &Op, mut value: Value, count: Value) -> Value {
        let (width, word) = (self.bits(value), self.word_bits());
        let (direction, opposite) =
            if *op == Op::ShiftLeft { (1, Op::ShiftRight) } else { (-1, Op::ShiftLeft) };
        let stages = width.next_power_of_two().ilog2();
        for stage in word.ilog2()..stages {
            let (bit, moved) =
                (self.extract(count, stage, 1), self.shifted(value, direction << stage, width));
            value = self.select(bit, moved, value);
        }
        let (within, whole) =
            (self.binary_constant(Op::And, count, word - 1), self.constant(Type::word(word), word));
        let rest = self.binary(Op::Subtract, whole, within);
        let neighbours = self.shifted(value, direction * i64::from(word), width.next_multiple_of(word));
        let words = self.words(value).into_iter().zip(self.words(neighbours)).map(|(own, neighbour)| {
            let (own, neighbour) =
                (self.binary(op.clone(), own, within), self.binary(opposite.clone(), neighbour, rest));
            self.binary(Op::Or, own, neighbour)
        });
        let words: Vec<Value> = words.collect();
        let (shifted, zero) = (self.assemble(&words, width), self.zero(width));
        let limit = self.constant(Type::word(word), width);
        let is_small = self.compare(Comparison::Less, count, limit);
        self.select(is_small, shifted, zero)
    }

    /// All ones if the top bit is set, and otherwise zero.
    pub fn sign_mask(&mut self, value: Value) -> Value {
        let sign = self.top_bit(value);
        self.spread(sign, self.bits(value))
    }

    pub fn sign_extend(&mut self, value: Value, bits: u32) -> Value {
        let width = self.bits(value);
        if bits > self.word_bits() {
            let sign = self.top_bit(value);
            let above = self.spread(sign, bits);
            let above = self.extract(above, width, bits - width);
            return self.join(&[value, above]);
        }
        if let Some(extended) = T::unit(self, &Op::SignExtend, &[value], Type::word(bits)) {
            return extended;
        }
        let (wide, sign) = (self.resize(value, bits), UBig::ONE << (width as usize - 1));
        let biased = self.binary_constant(Op::Xor, wide, sign.clone());
        self.binary_constant(Op::Subtract, biased, sign)
    }

    /// Adds neighbouring bits, then pairs, then nibbles, and so on, within each 32 bits.
    pub fn count_ones(&mut self, value: Value) -> Value {
        let counts = self.split(value, 32).into_iter().map(|mut sums| {
            if let Some(count) = T::unit(self, &Op::CountOnes, &[sums], Type::INDEX) {
                return count;
            }
            for step in (0..5).map(|stage| 1u32 << stage) {
                let mask = u32::MAX / ((1 << step) + 1);
                let upper = self.shifted(sums, -i64::from(step), 32);
                let [lower, upper] = [sums, upper].map(|half| self.binary_constant(Op::And, half, mask));
                sums = self.binary(Op::Add, lower, upper);
            }
            sums
        });
        let counts = counts.collect();
        self.combine(&Op::Add, counts, 32)
    }

    /// Sets every bit below the highest one, and counts those that stay clear.
    pub fn leading_zeros(&mut self, mut value: Value) -> Value {
        let width = self.bits(value);
        for stage in 0..width.next_power_of_two().ilog2() {
            let lower = self.shifted(value, -1 << stage, width);
            value = self.binary(Op::Or, value, lower);
        }
        let clear = self.not(value);
        self.count_ones(clear)
    }
}
