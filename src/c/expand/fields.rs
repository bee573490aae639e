//! Modular arithmetic and fields, on canonical values. Every reduction is by Barrett's method.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, PowerOfTwo};

use super::Expander;
use crate::data::{Field, bits};
use crate::ir::{Builder, Comparison, FieldId, Modular, Op, Type, Value};

impl Expander<'_, '_> {
    pub fn in_field(&mut self, op: &Op, arguments: &[Value], id: FieldId, ty: Type) -> Option<Value> {
        let (field, operation) = (self.new.globals.fields[id.index()].clone(), (op, arguments, ty));
        let (width, modulus) = (field.bits(), field.modulus());
        Some(match (op, &*field) {
            (Op::Add | Op::Subtract, Field::Binary(_)) => self.binary(Op::Xor, arguments[0], arguments[1]),
            (Op::Add, _) => self.outlined("field_add", operation, |this, terms| {
                let sum = this.at_width(width + 1, Op::Add, terms[0], terms[1]);
                let sum = this.lowered(sum, modulus);
                this.resize(sum, width)
            }),
            (Op::Subtract, _) => self.outlined("field_subtract", operation, |this, terms| {
                let is_negative = this.compare(Comparison::Less, terms[0], terms[1]);
                let difference = this.binary(Op::Subtract, terms[0], terms[1]);
                let raised = this.binary_constant(Op::Add, difference, modulus.clone());
                this.select(is_negative, raised, difference)
            }),
            (Op::Multiply, _) => self.outlined("field_multiply", operation, |this, factors| {
                let product = match *field {
                    Field::Prime(_) => this.at_width(2 * width, Op::Multiply, factors[0], factors[1]),
                    Field::Binary(_) => this.carryless(factors[0], factors[1], 2 * width - 1),
                };
                this.reduced(product, &field)
            }),
            (Op::ToField, _) => {
                self.outlined("to_field", operation, |this, word| this.reduced(word[0], &field))
            }
            (Op::Inverse, _) => self.outlined("field_inverse", operation, |this, base| {
                this.power(base[0], &field.inverting_exponent(), ty)
            }),
            (Op::Power(exponent), _) => {
                self.outlined("field_power", operation, |this, base| this.power(base[0], exponent, ty))
            }
            _ => return None,
        })
    }

    /// Squares and multiplies, for each bit of the exponent from the top.
    fn power(&mut self, base: Value, exponent: &UBig, ty: Type) -> Value {
        let length = bits::length(exponent).max(1);
        let initial = [self.word(ty.bits(), 1u8), self.word(length, exponent.clone()), self.index(0)];
        let additions = &mut *self.additions;
        self.new.repeat(&initial, |new, carried| {
            let mut this = Expander { new, additions };
            let square = this.emit(Op::Multiply, &[carried[0], carried[0]], ty);
            let (bit, product) = (this.top_bit(carried[1]), this.emit(Op::Multiply, &[square, base], ty));
            let (done, length) = (this.binary_constant(Op::Add, carried[2], 1u8), this.index(length));
            let next = vec![
                this.select(bit, product, square),
                this.binary_constant(Op::ShiftLeft, carried[1], 1u8),
                done,
            ];
            (next, this.compare(Comparison::Less, done, length))
        })[0]
    }

    pub fn modular(&mut self, kind: Modular, a: Value, b: Value, modulus: &UBig) -> Value {
        let width = self.bits(a);
        let exact = match kind {
            Modular::Add => self.at_width(width + 1, Op::Add, a, b),
            Modular::Multiply => self.at_width(2 * width, Op::Multiply, a, b),
            Modular::Subtract => {
                let multiple = self.word(width + 2, modulus << (width + 1 - bits::length(modulus)) as usize);
                let negated = self.at_width(width + 2, Op::Subtract, multiple, b);
                self.at_width(width + 2, Op::Add, negated, a)
            }
        };
        self.remainder(exact, modulus, width)
    }

    /// `value` modulo a constant, as a word of `width` bits.
    pub fn remainder(&mut self, mut value: Value, modulus: &UBig, width: u32) -> Value {
        let (length, significant) = (bits::length(modulus), self.significant(value));
        if modulus.is_power_of_two() {
            value = self.binary_constant(Op::And, value, modulus - 1u8);
        } else if significant >= length {
            // The estimate of the quotient is at most two too small.
            let excess = significant + 1 - length;
            let high = self.extract(value, length - 1, excess);
            let reciprocal = self.word(excess, (UBig::ONE << significant as usize) / modulus);
            let scaled = self.at_width(2 * excess, Op::Multiply, high, reciprocal);
            let (quotient, factor) =
                (self.extract(scaled, excess, excess), self.word(length, modulus.clone()));
            let taken = self.at_width(length + 2, Op::Multiply, quotient, factor);
            value = self.at_width(length + 2, Op::Subtract, value, taken);
            value = self.lowered(value, modulus);
            value = self.lowered(value, modulus);
        }
        self.resize(value, width)
    }

    /// `value` less the modulus, unless it is below it.
    fn lowered(&mut self, value: Value, modulus: &UBig) -> Value {
        let modulus = self.constant(self.ty(value), modulus.clone());
        let (is_below, less) =
            (self.compare(Comparison::Less, value, modulus), self.binary(Op::Subtract, value, modulus));
        self.select(is_below, value, less)
    }

    fn reduced(&mut self, value: Value, field: &Field) -> Value {
        let (degree, significant) = (field.bits(), self.significant(value));
        let polynomial = match field {
            Field::Prime(prime) => return self.remainder(value, prime, degree),
            Field::Binary(_) if significant <= degree => return self.resize(value, degree),
            Field::Binary(polynomial) => polynomial,
        };
        // Without carries the estimate is exact. Its factor is x^significant over the polynomial, digit by digit.
        let excess = significant - degree;
        let (mut digits, mut rest) = (UBig::ZERO, UBig::ONE << degree as usize);
        for _ in 0..=excess {
            let digit = rest.bit(degree as usize);
            digits = digits << 1 | UBig::from(digit);
            rest = (if digit { rest ^ polynomial } else { rest }) << 1;
        }
        let (high, reciprocal) = (self.extract(value, degree, excess), self.word(excess + 1, digits));
        let scaled = self.carryless(high, reciprocal, 2 * excess);
        let (quotient, low_terms) =
            (self.extract(scaled, excess, excess), self.word(degree, polynomial.clone()));
        let taken = self.carryless(quotient, low_terms, degree);
        self.at_width(degree, Op::Xor, value, taken)
    }
}
