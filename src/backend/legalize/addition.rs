//! Sums and comparisons of any width, on a machine that has no carry flag.

use dashu_int::UBig;

use super::expander::Expander;
use crate::ir::{Builder, Comparison, Op, Value};
use crate::machine::{self, Meaning, Span};

impl Expander<'_, '_, '_, '_> {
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
                    1 if self.significant(carry) == 0 || !self.has(Meaning::AnyLogic) => {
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

    /// Lanes are only ever packed for a machine that has this adder.
    pub fn in_lanes(&mut self, op: &Op, a: Value, b: Value) -> Value {
        let meaning = match *op {
            Op::AddLanes(lane) => Meaning::Add(Span::Lanes(lane as u8)),
            Op::SubtractLanes(lane) => Meaning::Sub(Span::Lanes(lane as u8)),
            _ => unreachable!("{op:?} has no lanes"),
        };
        let opcode = self.shared.catalog.required(meaning).into();
        self.native(opcode, None, &[a, b], self.bits(a))
    }

    fn adder(op: &Op, words: usize) -> Meaning {
        let span = Span::Words(words as u8);
        if *op == Op::Add { Meaning::Add(span) } else { Meaning::Sub(span) }
    }

    fn adder_words(&self, op: &Op, left: usize) -> usize {
        [4, 2].into_iter().find(|&words| 2 * left > words && self.has(Self::adder(op, words))).unwrap_or(1)
    }

    /// As many words as `a` has of the result of one operation on `words` words.
    fn one_adder(&mut self, op: &Op, words: usize, a: &[Value], b: &[Value]) -> Vec<Value> {
        if b.iter().all(|&word| self.significant(word) == 0) {
            return a.to_vec();
        }
        let Some(opcode) = self.opcode(Self::adder(op, words), None).filter(|_| words > 1) else {
            return vec![self.new.binary(op.clone(), a[0], b[0])];
        };
        let zero = self.zero(self.word_bits());
        let padded = |side: &[Value]| {
            (0..words).map(|word| side.get(word).copied().unwrap_or(zero)).collect::<Vec<_>>()
        };
        let result =
            self.native(opcode, None, &[padded(a), padded(b)].concat(), words as u32 * self.word_bits());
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
        let has_signed = self.has(Meaning::Compare(machine::Comparison::Lts));
        if comparison.is_signed() && (width != word || !has_signed) {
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
        let is_below = self.extract(lowered, self.bits(value) - 1, 1);
        self.select(is_below, value, lowered)
    }
}
