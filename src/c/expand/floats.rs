//! The operations on floats for which C would branch, or leaves cases undefined. They work on the bits.

use dashu_int::UBig;

use super::Expander;
use crate::c::intrinsic::Intrinsic;
use crate::data::bits;
use crate::ir::{Builder, Comparison, FloatComparison, Op, Run, Type, Value};

/// The bits of the fraction, and the exponent of 1.
fn format(ty: Type) -> (u32, u32) {
    if ty == Type::F32 { (23, 127) } else { (52, 1023) }
}

impl Expander<'_, '_> {
    pub fn on_floats(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        let operation = (op, arguments, ty);
        Some(match (op, arguments) {
            (Op::Select, &[condition, a, b]) if ty == Type::COMPLEX => {
                let parts = [Op::RealPart, Op::ImaginaryPart].map(|part| {
                    let [a, b] = [a, b].map(|side| self.emit(part.clone(), &[side], Type::F32));
                    self.select(condition, a, b)
                });
                self.emit(Op::MakeComplex, &parts, ty)
            }
            (Op::Select, &[condition, a, b]) => {
                let [a, b] = [a, b].map(|side| self.bits_of(side));
                let chosen = self.select(condition, a, b);
                Intrinsic::Reinterpret.emit(self, &[chosen], ty)
            }
            (Op::Minimum | Op::Maximum, _) => {
                let name = if *op == Op::Minimum { "min" } else { "max" };
                self.outlined(name, operation, |this, pair| {
                    this.extreme(*op == Op::Minimum, pair[0], pair[1])
                })
            }
            (&Op::FloatCompare(comparison), _) if self.additions.has_secrets => {
                self.outlined("compare", operation, |this, pair| this.ordered(comparison, pair[0], pair[1]))
            }
            (Op::SquareRoot, _) => {
                self.outlined("square_root", operation, |this, number| this.root(number[0]))
            }
            (&Op::WordToFloat { signed: false }, &[word]) if self.bits(word) < 64 => {
                let word = self.resize(word, if self.bits(word) < 32 { 32 } else { 64 });
                self.emit(Op::WordToFloat { signed: true }, &[word], ty)
            }
            (Op::WordToFloat { signed: false }, _) => {
                self.outlined("to_float", operation, |this, word| this.rounded(word[0], ty))
            }
            (&Op::FloatToWord { signed }, _) => self.outlined("to_integer", operation, |this, number| {
                this.saturated(number[0], signed, ty.bits())
            }),
            _ => return None,
        })
    }

    fn bits_of(&mut self, number: Value) -> Value {
        let ty = Type::word(self.bits(number));
        match self.function().constant(number).cloned() {
            Some(bits) => self.constant(ty, bits),
            None => Intrinsic::Reinterpret.emit(self, &[number], ty),
        }
    }

    fn is_number(&mut self, value: Value) -> Value {
        let (bits, (fraction, _)) = (self.bits_of(value), format(self.ty(value)));
        let width = self.bits(value) - 1;
        let (magnitude, infinity) =
            (self.resize(bits, width), self.word(width, bits::ones(width) << fraction as usize));
        self.compare(Comparison::LessOrEqual, magnitude, infinity)
    }

    /// Keys are signed integers in the order of the numbers, with -0 just below +0.
    fn key(&mut self, number: Value) -> Value {
        let (bits, width) = (self.bits_of(number), self.bits(number));
        let sign = self.top_bit(bits);
        let flipped = self.spread(sign, width - 1);
        self.at_width(width, Op::Xor, bits, flipped)
    }

    fn ordered(&mut self, comparison: FloatComparison, a: Value, b: Value) -> Value {
        let [first, second] = [a, b].map(|side| {
            let (key, width) = (self.key(side), self.bits(side));
            let sign = self.top_bit(key);
            self.at_width(width, Op::Add, key, sign)
        });
        let comparison = match comparison {
            FloatComparison::Equal => Comparison::Equal,
            FloatComparison::Less => Comparison::SignedLess,
            FloatComparison::LessOrEqual => Comparison::SignedLessOrEqual,
        };
        let holds = self.compare(comparison, first, second);
        [a, b].into_iter().fold(holds, |holds, side| {
            let is_number = self.is_number(side);
            self.binary(Op::And, holds, is_number)
        })
    }

    fn extreme(&mut self, wants_least: bool, a: Value, b: Value) -> Value {
        let [low, high] = (if wants_least { [a, b] } else { [b, a] }).map(|side| self.key(side));
        let is_first = self.compare(Comparison::SignedLess, low, high);
        let [a_counts, b_counts] = [a, b].map(|side| self.is_number(side));
        let chosen = self.select(is_first, a, b);
        let chosen = self.select(a_counts, chosen, b);
        self.select(b_counts, chosen, a)
    }

    /// The helper takes no negative argument.
    fn root(&mut self, number: Value) -> Value {
        let (ty, width) = (self.ty(number), self.bits(number));
        let (magnitude, zero) = (self.emit(Op::Absolute, &[number], ty), self.constant(ty, 0u8));
        let root = self.new.emit(Op::SquareRoot, &[magnitude], ty);
        let is_negative = self.emit(Op::FloatCompare(FloatComparison::Less), &[number, zero], Type::BOOL);
        let ([root, sign], invalid) =
            ([root, number].map(|part| self.bits_of(part)), self.spread(is_negative, width));
        let signed = self.gather([Run::of(root, 0, width - 1), Run::of(sign, width - 1, 1)]);
        let bits = self.binary(Op::Or, signed, invalid);
        Intrinsic::Reinterpret.emit(self, &[bits], ty)
    }

    /// Converts the top 62 bits, with a last one for any below them, and then scales exactly.
    fn rounded(&mut self, word: Value, ty: Type) -> Value {
        let (below, (fraction, bias)) = (self.bits(word) - 62, format(ty));
        let zeros = self.emit(Op::LeadingZeros, &[word], Type::INDEX);
        let raised = self.binary(Op::ShiftLeft, word, zeros);
        let (top, rest, zero) =
            (self.extract(raised, below, 62), self.resize(raised, below), self.word(below, 0u8));
        let is_inexact = self.compare(Comparison::NotEqual, rest, zero);
        let top = self.at_width(64, Op::Or, top, is_inexact);
        let number = self.emit(Op::WordToFloat { signed: true }, &[top], ty);

        let (unshifted, greatest) = (self.index(bias + below), self.index(2 * bias));
        let exponent = self.binary(Op::Subtract, unshifted, zeros);
        let is_finite = self.compare(Comparison::Less, exponent, greatest);
        let exponent = self.select(is_finite, exponent, greatest);
        let scale = self.gather([Run::zeros(fraction), Run::of(exponent, 0, ty.bits() - fraction)]);
        let scale = Intrinsic::Reinterpret.emit(self, &[scale], ty);
        self.binary(Op::Multiply, number, scale)
    }

    fn saturated(&mut self, number: Value, signed: bool, width: u32) -> Value {
        let (bits, (fraction, bias)) = (self.bits_of(number), format(self.ty(number)));
        let exponent = self.extract(bits, fraction, self.bits(bits) - 1 - fraction);
        let (exponent, point) = (self.resize(exponent, 32), self.index(bias + fraction));
        let (digits, one) = (self.resize(bits, fraction), self.word(1, 1u8));
        let digits = self.join(&[digits, one]);
        let digits = self.resize(digits, width.max(self.bits(bits)));
        // A count that is negative wraps round, and its shift leaves nothing.
        let [up, down] =
            [(Op::ShiftLeft, exponent, point), (Op::ShiftRight, point, exponent)].map(|(shift, from, to)| {
                let count = self.binary(Op::Subtract, from, to);
                self.binary(shift, digits, count)
            });
        let magnitude = self.at_width(width, Op::Or, up, down);

        let magnitude_bits = width - u32::from(signed);
        let too_large = self.index(bias + magnitude_bits.min(bias + 1));
        let fits = self.compare(Comparison::Less, exponent, too_large);
        let (is_negative, zero) = (self.top_bit(bits), self.word(width, UBig::ZERO));
        let greatest = self.word(width, bits::ones(magnitude_bits));
        let (whole, limit) =
            (self.negated_if(is_negative, magnitude), self.at_width(width, Op::Add, greatest, is_negative));
        let whole = self.select(fits, whole, limit);
        let whole = if signed { whole } else { self.select(is_negative, zero, whole) };
        let is_number = self.is_number(number);
        self.select(is_number, whole, zero)
    }
}
