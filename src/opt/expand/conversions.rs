//! Between floats and words of any width, on the bits of the floats.

use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, Comparison, Op, Run, Type, Value};

/// One of IEEE 754's binary formats.
#[derive(Clone, Copy)]
pub struct Format {
    pub bits: u32,
    pub fraction: u32,
    /// The exponent of 1.
    bias: u32,
}

impl Format {
    pub const SINGLE: Format = Format { bits: 32, fraction: 23, bias: 127 };

    pub fn of_width(bits: u32) -> Format {
        if bits == 32 { Format::SINGLE } else { Format { bits, fraction: 52, bias: 1023 } }
    }
}

impl<T: Instructions> Expander<'_, '_, T> {
    /// Whether these are not the bits of a NaN.
    pub fn is_number(&mut self, float: Value) -> Value {
        let Format { bits, fraction, .. } = Format::of_width(self.bits(float));
        let infinity = self.constant(Type::word(bits - 1), bits::ones(bits) << fraction as usize);
        let magnitude = self.resize(float, bits - 1);
        self.compare(Comparison::LessOrEqual, magnitude, infinity)
    }

    /// For a converter of only `kept` bits: the top ones of `word`, and the bits of the power of two that scales them. The
    /// last of them is set if any below it is, so that they round as the whole would. Scaling is exact, or overflows.
    pub fn normalised(
        &mut self,
        word: Value,
        kept: u32,
        Format { bits, fraction, bias }: Format,
    ) -> (Value, Value) {
        let (below, zeros) = (self.bits(word) - kept, self.emit(Op::LeadingZeros, &[word], Type::INDEX));
        let raised = self.binary(Op::ShiftLeft, word, zeros);
        let (top, rest, none) =
            (self.extract(raised, below, kept), self.resize(raised, below), self.zero(below));
        let is_inexact = self.compare(Comparison::NotEqual, rest, none);
        let sticky = self.resize(is_inexact, kept);
        let (unshifted, greatest) = (self.index(bias + below), self.index(2 * bias));
        let exponent = self.binary(Op::Subtract, unshifted, zeros);
        let is_finite = self.compare(Comparison::Less, exponent, greatest);
        let exponent = self.select(is_finite, exponent, greatest);
        (
            self.binary(Op::Or, top, sticky),
            self.gather([Run::zeros(fraction), Run::of(exponent, 0, bits - fraction)]),
        )
    }

    /// The bits of a float to a word of `width`: toward zero, saturating, and zero for a NaN.
    pub fn truncated(&mut self, float: Value, signed: bool, width: u32) -> Value {
        let Format { bits, fraction, bias } = Format::of_width(self.bits(float));
        let exponent =
            self.gather([Run::of(float, fraction, bits - 1 - fraction), Run::zeros(33 + fraction - bits)]);
        // The significand times 2^(exponent - bias). Below 1 the count wraps round, and so leaves zero.
        let significand = [self.resize(float, fraction), self.constant(Type::BOOL, 1u8)];
        let (significand, count) = (
            self.assemble(&significand, width + fraction),
            self.binary_constant(Op::Subtract, exponent, bias),
        );
        let raised = self.binary(Op::ShiftLeft, significand, count);
        let magnitude = self.extract(raised, fraction, width);
        let limit = self.index((bias + width - u32::from(signed)).min(2 * bias + 1));
        let (overflows, is_negative) =
            (self.compare(Comparison::LessOrEqual, limit, exponent), self.top_bit(float));
        let sign = self.spread(is_negative, width);
        let (within, beyond) = if signed {
            (self.negate_if(magnitude, sign), self.binary_constant(Op::Xor, sign, bits::ones(width - 1)))
        } else {
            let positive = self.not(sign);
            (self.binary(Op::And, magnitude, positive), positive)
        };
        let (word, zero, is_number) =
            (self.select(overflows, beyond, within), self.zero(width), self.is_number(float));
        self.select(is_number, word, zero)
    }
}
