//! Sums and comparisons of any width, on a target that has no carry flag.

use dashu_int::UBig;

use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, Comparison, Op, Type, Value};

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn add_or_subtract(&mut self, op: &Op, a: Value, b: Value) -> Value {
        let (width, word) = (self.bits(a), self.word_bits());
        let needed = match op {
            Op::Add => width.min(self.significant(a).max(self.significant(b)) + 1),
            _ => width,
        };
        let (a, b) = (self.words(a), self.words(b));
        let count = needed.div_ceil(word) as usize;
        let (mut sum, mut carry) = (Vec::new(), self.zero(word));
        while sum.len() < count {
            let start = sum.len();
            let is_free = |value: Value| self.significant(value) == 0;
            // A limb to which nothing is added needs no place in a wide adder.
            let passes = is_free(carry) && (is_free(b[start]) || *op == Op::Add && is_free(a[start]));
            let words = if passes { 1 } else { self.adder_words(op, count - start) };
            let end = count.min(start + words);
            let partial = self.one_adder(op, words, &a[start..end], &b[start..end]);
            let total = self.one_adder(op, words, &partial, &[carry]);
            if end < count {
                carry = match words {
                    _ if passes => carry,
                    1 if self.significant(carry) == 0 || self.target().logic_inputs < 3 => {
                        let first = self.wrapped(op, a[start], b[start], partial[0]);
                        let second = self.wrapped(op, partial[0], carry, total[0]);
                        self.new.binary(Op::Or, first, second)
                    }
                    _ => self.carry_from_top_bits(op, a[end - 1], b[end - 1], total[end - start - 1]),
                };
            }
            sum.extend(total);
        }
        let sum = self.assemble(&sum, needed);
        self.resize(sum, width)
    }

    fn adder_words(&self, op: &Op, left: usize) -> usize {
        let widths = if *op == Op::Add { &self.has().adders } else { &self.has().subtractors };
        widths.iter().copied().find(|&words| 2 * left > words).unwrap_or(1)
    }

    /// As many words as `a` has of the result of one operation on `words` words.
    fn one_adder(&mut self, op: &Op, words: usize, a: &[Value], b: &[Value]) -> Vec<Value> {
        if b.iter().all(|&word| self.significant(word) == 0) {
            return a.to_vec();
        }
        if words == 1 {
            return vec![self.new.binary(op.clone(), a[0], b[0])];
        }
        let sides = [a, b].map(|side| self.assemble(side, words as u32 * self.word_bits()));
        // A sum whose top bits are known to be zeros needs no mask.
        let (all, greatest) =
            (self.bits(sides[0]), self.new.possible(sides[0]) + self.new.possible(sides[1]));
        let needed = if *op == Op::Add { bits::length(&greatest).min(all) } else { all };
        let result = T::unit(self, op, &sides, Type::word(needed)).expect("the target has this adder");
        let result = self.resize(result, all);
        self.words(result)[..a.len()].to_vec()
    }

    /// A word that is 1 if `result`, which `op` made from `a` and `b`, wrapped round.
    fn wrapped(&mut self, op: &Op, a: Value, b: Value, result: Value) -> Value {
        let word = self.word_bits();
        if self.significant(b) == 0 || *op == Op::Add && self.significant(a).max(self.significant(b)) < word {
            return self.zero(word);
        }
        let (low, high) = if *op == Op::Add { (result, b) } else { (a, b) };
        let wrapped = self.new.compare(Comparison::Less, low, high);
        self.resize(wrapped, word)
    }

    /// The top bits of both operands and of the result tell whether a carry or a borrow left.
    fn carry_from_top_bits(&mut self, op: &Op, a: Value, b: Value, result: Value) -> Value {
        let (a, other) = if *op == Op::Add { (a, self.not(result)) } else { (self.not(a), result) };
        let (both, either) = (self.binary(Op::And, a, b), self.binary(Op::Or, a, b));
        let passed = self.binary(Op::And, either, other);
        let majority = self.binary(Op::Or, both, passed);
        self.shifted(majority, 1 - i64::from(self.word_bits()), self.word_bits())
    }

    pub fn compare_words(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        let (width, word) = (self.bits(a), self.word_bits());
        if comparison.is_signed() && (width != word || !self.has().signed_comparison) {
            let [a, b] =
                [a, b].map(|side| self.binary_constant(Op::Xor, side, UBig::ONE << (width as usize - 1)));
            let unsigned = if comparison.is_reflexive() { Comparison::LessOrEqual } else { Comparison::Less };
            return self.compare(unsigned, a, b);
        }
        if width <= word {
            let [a, b] = [a, b].map(|side| self.resize(side, word));
            return self.new.compare(comparison, a, b);
        }
        if comparison.is_symmetric() {
            let difference = self.binary(Op::Xor, a, b);
            let words = self.words(difference);
            let (any, zero) = (self.combine(&Op::Or, words, word), self.zero(word));
            return self.new.compare(comparison, any, zero);
        }
        // The high half decides, unless it is equal.
        let low_bits = width.div_ceil(word) / 2 * word;
        let [low_a, low_b] = [a, b].map(|side| self.extract(side, 0, low_bits));
        let [high_a, high_b] = [a, b].map(|side| self.extract(side, low_bits, width - low_bits));
        let low = self.compare(comparison, low_a, low_b);
        let (below, equal) =
            (self.compare(Comparison::Less, high_a, high_b), self.compare(Comparison::Equal, high_a, high_b));
        let decided_low = self.binary(Op::And, equal, low);
        self.binary(Op::Or, below, decided_low)
    }

    /// `value` less `modulus` if it is not below it, with no branch. `value` is below twice the modulus, which is
    /// at most half the range of its type, so the top bit of the difference is its sign.
    pub fn reduce_once(&mut self, value: Value, modulus: &UBig) -> Value {
        let lowered = self.binary_constant(Op::Subtract, value, modulus.clone());
        let is_below = self.top_bit(lowered);
        self.select(is_below, value, lowered)
    }
}
