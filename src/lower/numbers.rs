//! The built-ins on numbers that are spelled out in simpler operations. None of them branches on a value.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::lowerer::Lowerer;
use crate::data::{self, bits};
use crate::ir::{Builder, Op, Type, Value};
use crate::sema::tree::Rounding;

impl Lowerer<'_> {
    pub(super) fn trailing_zeros(&mut self, word: Value) -> Value {
        let (inverted, lowered) = (self.not(word), self.binary_constant(Op::Subtract, word, 1u8));
        let below = self.binary(Op::And, inverted, lowered);
        self.emit(Op::CountOnes, &[below], Type::INDEX)
    }

    /// `op` adds or subtracts.
    pub(super) fn saturating(&mut self, op: Op, a: Value, b: Value, signed: bool) -> Value {
        let (ty, width, is_sum) = (self.ty(a), self.bits(a), op == Op::Add);
        let wrapped = self.binary(op, a, b);
        if !signed {
            let overflows =
                self.ordered(if is_sum { wrapped } else { a }, if is_sum { a } else { b }, false, false);
            let extreme = self.constant(ty, bits::ones(if is_sum { width } else { 0 }));
            return self.select(overflows, extreme, wrapped);
        }
        // It overflows if the sign of `a` is lost although `b` pushes away from zero.
        let (lost, other) =
            (self.binary(Op::Xor, a, wrapped), self.binary(Op::Xor, if is_sum { wrapped } else { a }, b));
        let both = self.binary(Op::And, lost, other);
        let [overflows, is_negative] = [both, a].map(|word| self.extract(word, width - 1, 1));
        let is_negative = self.resize(is_negative, width);
        let extreme = self.binary_constant(Op::Add, is_negative, bits::ones(width - 1));
        self.select(overflows, extreme, wrapped)
    }

    /// A NaN stays one, as in Rust.
    pub(super) fn clamp(&mut self, value: Value, low: Value, high: Value, signed: bool) -> Value {
        let is_below = self.ordered(value, low, signed, false);
        let raised = self.select(is_below, low, value);
        let is_above = self.ordered(high, raised, signed, false);
        self.select(is_above, high, raised)
    }

    fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() })
    }

    pub(super) fn round(&mut self, number: Value, rounding: Rounding) -> Value {
        let (ty, width) = (self.ty(number), self.bits(number));
        // From here up every float is whole, so adding it rounds off a fraction.
        let whole = 1.0 / if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let [whole, zero, half, one] = [whole, 0.0, 0.5, 1.0].map(|number| self.float(ty, number));
        let (size, raw) =
            (self.unary(Op::Absolute, number), self.emit(Op::Reinterpret, &[number], Type::word(width)));
        let (is_negative, raised) = (self.extract(raw, width - 1, 1), self.binary(Op::Add, size, whole));
        let nearest = self.binary(Op::Subtract, raised, whole);
        let (is_over, less) =
            (self.ordered(size, nearest, false, false), self.binary(Op::Subtract, nearest, one));
        let inward = self.select(is_over, less, nearest);
        let fraction = self.binary(Op::Subtract, size, inward);
        let goes_outward = if rounding == Rounding::Nearest {
            self.ordered(half, fraction, false, true)
        } else {
            let side = if rounding == Rounding::Down { is_negative } else { self.not(is_negative) };
            let is_inexact = self.ordered(zero, fraction, false, false);
            self.binary(Op::And, side, is_inexact)
        };
        let outward = self.binary(Op::Add, inward, one);
        let (rounded, is_small) =
            (self.select(goes_outward, outward, inward), self.ordered(size, whole, false, false));
        let size = self.select(is_small, rounded, size);
        let negated = self.negate(size);
        self.select(is_negative, negated, size)
    }

    /// Targets differ in the bits of a NaN, so all NaNs give those of the plain, positive one.
    pub(super) fn canonical_bits(&mut self, number: Value) -> Value {
        let (ty, width) = (self.ty(number), self.bits(number));
        let word = Type::word(width);
        let (raw, infinity) = (self.emit(Op::Reinterpret, &[number], word), self.float(ty, f64::INFINITY));
        let infinity = self.emit(Op::Reinterpret, &[infinity], word);
        let quiet = self.constant(word, if ty == Type::F32 { 0x7fc0_0000u64 } else { 0x7ff8 << 48 });
        let size = self.binary_constant(Op::And, raw, bits::ones(width - 1));
        let is_nan = self.ordered(infinity, size, false, false);
        self.select(is_nan, quiet, raw)
    }

    pub(super) fn word_power(&mut self, base: Value, exponent: &UBig) -> Value {
        (0..exponent.bit_len()).rev().fold(self.constant(self.ty(base), 1u8), |power, bit| {
            let square = self.binary(Op::Multiply, power, power);
            if exponent.bit(bit) { self.binary(Op::Multiply, square, base) } else { square }
        })
    }

    /// From the exponent's lowest bit up, so that the two products of a trip run side by side.
    pub(super) fn raise(
        &mut self,
        base: Value,
        exponent: Value,
        [ty, exponent_type]: [&data::Type; 2],
    ) -> Value {
        let (one, count) = (self.constant(self.ty(base), 1u8), self.index(self.bits(exponent)));
        let starts = [(one, ty), (base, ty), (exponent, exponent_type)];
        let slots = starts.map(|(start, ty)| {
            let slot = self.temporary(ty);
            self.store(slot, start);
            (slot, self.ty(start))
        });
        self.count_below(count, &mut |this, _| {
            let [power, square, rest] = slots.map(|(slot, ty)| this.load(slot, ty));
            let (bit, product, by_one) =
                (this.extract(rest, 0, 1), this.binary(Op::Multiply, power, square), this.index(1));
            let next = [
                this.select(bit, product, power),
                this.binary(Op::Multiply, square, square),
                this.binary(Op::ShiftRight, rest, by_one),
            ];
            slots.into_iter().zip(next).for_each(|((slot, _), value)| this.store(slot, value));
        });
        self.load(slots[0].0, slots[0].1)
    }
}
