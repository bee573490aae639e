//! Field arithmetic where no unit does it.
//!
//! Elements stay canonical, in registers as in memory, so each operation ends in a reduction. Only a product may take a
//! sum before that.

use std::sync::Arc;

use dashu_int::UBig;

use super::expander::{Expander, Instructions};
use super::multiplication::DIGIT;
use crate::data::{Field, bits};
use crate::ir::{Builder, FieldId, Function, Op, Type, Value};

/// Roughly the operations that a function's arithmetic in wide fields would come to, written out.
pub fn size(function: &Function) -> u64 {
    let wide = function
        .placed()
        .map(|value| &function[value])
        .filter(|it| it.ty.field().is_some() && it.ty.bits() > DIGIT);
    let sizes = wide.map(|instruction| {
        let digits = u64::from(instruction.ty.bits().div_ceil(DIGIT));
        match instruction.op {
            Op::Add | Op::Subtract => 8 * digits,
            Op::Multiply => 8 * digits * digits,
            Op::Inverse | Op::Power(_) => u32::MAX.into(),
            _ => 0,
        }
    });
    sizes.sum()
}

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn field(&self, id: FieldId) -> Arc<Field> {
        self.new.globals.fields[id.index()].clone()
    }

    /// The operands are words already, and `ty` is still the field.
    pub fn in_field(&mut self, op: &Op, id: FieldId, operands: &[Value], ty: Type) -> Value {
        let (field, operation) = (self.field(id), (op, operands, ty));
        let is_long = self.shared.shares_fields
            && ty.bits() > if *op == Op::Multiply { DIGIT } else { 4 * self.word_bits() };
        match (op, &*field) {
            (Op::Add | Op::Subtract, Field::Binary(_)) => self.binary(Op::Xor, operands[0], operands[1]),
            (Op::ToField, _) if *self.new.possible(operands[0]) < field.order() => {
                self.resize(operands[0], ty.bits())
            }
            _ if let Some(result) = T::unit(self, op, operands, ty) => result,
            (Op::Add, Field::Prime(prime)) => {
                self.subroutine("field_add", operation, is_long, |this, terms| {
                    let [a, b] = [terms[0], terms[1]].map(|side| this.resize(side, ty.bits() + 1));
                    let sum = this.binary(Op::Add, a, b);
                    let reduced = this.reduce_once(sum, prime);
                    let reduced = this.resize(reduced, ty.bits());
                    if this.shared.depth == 0 && !ty.bits().is_multiple_of(DIGIT) {
                        let limbs = this.limbs(reduced);
                        this.shared.unreduced.insert(limbs, sum);
                    }
                    reduced
                })
            }
            (Op::Subtract, Field::Prime(prime)) => {
                self.subroutine("field_subtract", operation, is_long, |this, terms| {
                    let [a, b] = [terms[0], terms[1]].map(|side| this.resize(side, ty.bits() + 1));
                    let difference = this.binary(Op::Subtract, a, b);
                    let (is_negative, difference) =
                        (this.top_bit(difference), this.resize(difference, ty.bits()));
                    let raised = this.binary_constant(Op::Add, difference, prime.clone());
                    this.select(is_negative, raised, difference)
                })
            }
            (Op::Multiply, _) => {
                let is_square = operands[0] == operands[1];
                let (name, factors) =
                    if is_square { ("field_square", &operands[1..]) } else { ("field_multiply", operands) };
                self.subroutine(name, (op, factors, ty), is_long, |this, factors| {
                    let (a, b) = (factors[0], factors[factors.len() - 1]);
                    let a = this.lazy_factor(a, b, ty.bits());
                    let b = this.lazy_factor(b, a, ty.bits());
                    let product = match *field {
                        Field::Prime(_) => this.product(a, b, 2 * ty.bits()),
                        Field::Binary(_) => this.carryless_product(a, b, 2 * ty.bits() - 1),
                    };
                    this.reduce(product, &field)
                })
            }
            (Op::Inverse, _) => self.subroutine("field_inverse", operation, false, |this, base| {
                this.power(id, base[0], &field.inverting_exponent())
            }),
            (Op::Power(exponent), _) => self
                .subroutine("field_power", operation, false, |this, base| this.power(id, base[0], exponent)),
            (Op::ToField, _) => {
                self.subroutine("to_field", operation, false, |this, word| this.reduce(word[0], &field))
            }
            _ => self.emit(op.clone(), operands, Type::word(ty.bits())),
        }
    }

    /// A sum as it was before its reduction, if the `other` factor is short enough for the product to be no longer than any.
    fn lazy_factor(&mut self, factor: Value, other: Value, bits: u32) -> Value {
        let (limbs, has_room) =
            (self.limbs(factor), self.shared.depth == 0 && self.significant(other) < bits);
        self.shared.unreduced.get(&limbs).copied().filter(|_| has_room).unwrap_or(factor)
    }

    fn reduce(&mut self, word: Value, field: &Field) -> Value {
        match field {
            // Below twice the prime.
            Field::Prime(prime) if self.significant(word) <= field.bits() => {
                let widened = self.resize(word, field.bits() + 1);
                self.reduce_once(widened, prime)
            }
            Field::Prime(prime) => self.remainder(word, prime, field.bits()),
            Field::Binary(polynomial) => self.reduce_polynomial(word, polynomial),
        }
    }

    /// Folds by the polynomial's low terms.
    fn reduce_polynomial(&mut self, mut value: Value, polynomial: &UBig) -> Value {
        let degree = bits::length(polynomial) - 1;
        let low_terms = bits::truncate(polynomial.clone(), degree);
        let factor = self.number(&low_terms);
        while let excess @ 1.. = self.significant(value).saturating_sub(degree) {
            let mut high = self.extract(value, degree, excess);
            let mut bits = degree.max(excess + bits::length(&low_terms).saturating_sub(1));
            if 2 * bits::length(&low_terms) > degree + 2 {
                // Folding would gain little each time, so find the whole quotient, which is exact here.
                let reciprocal = self.number(&polynomial_quotient(degree + excess, polynomial));
                let scaled = self.carryless_product(high, reciprocal, 2 * excess);
                (high, bits) = (self.extract(scaled, excess, excess), degree);
            }
            let (low, folded) = (self.resize(value, degree), self.carryless_product(high, factor, bits));
            let low = self.resize(low, bits);
            value = self.binary(Op::Xor, low, folded);
        }
        self.resize(value, degree)
    }
}

/// x^`exponent` divided by `divisor`, over GF(2).
fn polynomial_quotient(exponent: u32, divisor: &UBig) -> UBig {
    let (mut rest, mut quotient) = (UBig::ONE << exponent as usize, UBig::ZERO);
    while let Some(shift) = bits::length(&rest).checked_sub(bits::length(divisor)) {
        rest ^= divisor << shift as usize;
        quotient |= UBig::ONE << shift as usize;
    }
    quotient
}
