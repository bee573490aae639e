//! Field arithmetic: one operation where a unit does it, and otherwise limbs and a reduction.
//!
//! Elements stay canonical, in registers as in memory. A prime just below a power of two is reduced by
//! folding, any other by Barrett's method, and a binary field by its polynomial's low terms.

use std::sync::Arc;

use dashu_int::UBig;

use super::expander::Expander;
use crate::data::{Field, bits};
use crate::ir::{Builder, Exit, FieldId, Function, Modular, Op, Scalar, Type, Value};
use crate::machine::{FieldOperation, Meaning, Page};

/// A function of the compiler's own that does one operation in one field.
pub type Subroutine = (FieldOperation, FieldId);

impl Expander<'_, '_, '_, '_> {
    pub fn field(&self, id: FieldId) -> Arc<Field> {
        self.new.globals.fields[id.index()].clone()
    }

    pub fn in_field(&mut self, op: &Op, id: FieldId, operands: &[Value]) -> Value {
        let field = self.field(id);
        match (op, operands) {
            (Op::Add, &[a, b]) => self.field_operation(FieldOperation::Add, id, a, b),
            (Op::Subtract, &[a, b]) => self.field_operation(FieldOperation::Sub, id, a, b),
            (Op::Multiply, &[a, b]) => self.field_product(id, a, b),
            (Op::Inverse, &[a]) => self.power(id, a, &field.inverting_exponent()),
            (Op::Power(exponent), &[a]) => self.power(id, a, exponent),
            (Op::ToField, &[word]) => self.canonical(id, word),
            _ => unreachable!("{op:?} is not an operation of a field"),
        }
    }

    pub fn field_product(&mut self, id: FieldId, a: Value, b: Value) -> Value {
        self.field_operation(if a == b { FieldOperation::Square } else { FieldOperation::Mul }, id, a, b)
    }

    fn canonical(&mut self, id: FieldId, word: Value) -> Value {
        let field = self.field(id);
        if *self.new.possible(word) < field.order() {
            return self.resize(word, field.bits());
        }
        if self.significant(word) <= field.bits() {
            // Below twice the prime.
            let widened = self.resize(word, field.bits() + 1);
            let reduced = self.reduce_once(widened, field.modulus());
            return self.resize(reduced, field.bits());
        }
        match &*field {
            Field::Prime(prime) => self.remainder(word, prime, field.bits()),
            Field::Binary(polynomial) => self.reduce_polynomial(word, polynomial),
        }
    }

    fn field_operation(&mut self, operation: FieldOperation, id: FieldId, a: Value, b: Value) -> Value {
        let field = self.field(id);
        let is_sum = matches!(operation, FieldOperation::Add | FieldOperation::Sub);
        if is_sum && matches!(*field, Field::Binary(_)) {
            return self.binary(Op::Xor, a, b);
        }
        if let Some(result) = self.on_field_unit(operation, &field, a, b) {
            return result;
        }
        let is_long = if is_sum { field.bits() > 4 * self.word_bits() } else { field.bits() > 32 };
        if is_long && !self.shared.in_subroutine && self.shared.catalog.machine.call_depth > 0 {
            return self.call_subroutine(operation, id, a, b);
        }
        let width = field.bits();
        let result = match (&*field, operation) {
            (Field::Binary(polynomial), _) => {
                let product = self.carryless_product(a, b, 2 * width - 1);
                self.reduce_polynomial(product, polynomial)
            }
            (Field::Prime(prime), FieldOperation::Add) => {
                let [a, b] = [a, b].map(|side| self.resize(side, width + 1));
                let sum = self.binary(Op::Add, a, b);
                self.reduce_once(sum, prime)
            }
            (Field::Prime(prime), FieldOperation::Sub) => {
                let [a, b] = [a, b].map(|side| self.resize(side, width + 1));
                let difference = self.binary(Op::Subtract, a, b);
                let (is_negative, difference) =
                    (self.extract(difference, width, 1), self.resize(difference, width));
                let raised = self.binary_constant(Op::Add, difference, prime.clone());
                self.select(is_negative, raised, difference)
            }
            (Field::Prime(prime), _) => {
                let product = self.product(a, b, 2 * width);
                self.reduce_product(product, prime)
            }
        };
        self.resize(result, width)
    }

    fn on_field_unit(
        &mut self,
        operation: FieldOperation,
        field: &Field,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if field.bits() > self.word_bits() {
            return None;
        }
        let page = || Some(Page::Field(field.clone()));
        if operation == FieldOperation::Square {
            let squarer =
                matches!(field, Field::Binary(_)).then(|| self.opcode(Meaning::Field(operation), page()));
            return match squarer.flatten() {
                Some(opcode) => Some(self.native(opcode, None, &[a], field.bits())),
                None => self.on_field_unit(FieldOperation::Mul, field, a, b),
            };
        }
        if let Some(opcode) = self.opcode(Meaning::Field(operation), page()) {
            return Some(self.native(opcode, None, &[a, b], field.bits()));
        }
        let Field::Prime(prime) = field else { return None };
        let kind = match operation {
            FieldOperation::Add => Modular::Add,
            FieldOperation::Sub => Modular::Subtract,
            _ => Modular::Multiply,
        };
        self.on_modular_unit(kind, a, b, prime)
    }

    fn call_subroutine(&mut self, operation: FieldOperation, id: FieldId, a: Value, b: Value) -> Value {
        let ty = Type::single(Scalar::Field { id, bits: self.bits(a) });
        let next = self.shared.first_subroutine + self.shared.subroutines.len();
        let callee = *self.shared.subroutines.entry((operation, id)).or_insert_with(|| {
            self.shared.new_subroutines.push(subroutine(operation, ty, self.new.span));
            next.into()
        });
        let mut arguments = self.limbs(a);
        if operation != FieldOperation::Square {
            arguments.extend(self.limbs(b));
        }
        let results = self.new.call(callee, &arguments, &self.shared.limb_types(Type::word(ty.bits())));
        self.join(&results)
    }

    /// The remainder of a product of two elements.
    fn reduce_product(&mut self, product: Value, prime: &UBig) -> Value {
        let width = bits::length(prime);
        let shortfall = (UBig::ONE << width as usize) - prime;
        if 2 * bits::length(&shortfall) + 3 <= width {
            // 2^width equals the shortfall, and folding the high part down twice leaves less than twice the prime.
            let factor = self.number(&shortfall);
            let folded =
                [width + bits::length(&shortfall) + 1, width + 1].into_iter().fold(product, |value, bits| {
                    let high = self.extract(value, width, self.bits(value) - width);
                    let (low, high) = (self.resize(value, width), self.product(high, factor, bits));
                    let low = self.resize(low, bits);
                    self.binary(Op::Add, low, high)
                });
            return self.reduce_once(folded, prime);
        }
        // The estimate of the quotient is at most two too small.
        let reciprocal = self.number(&((UBig::ONE << (2 * width) as usize) / prime));
        let high = self.extract(product, width - 1, width + 1);
        let scaled = self.product(high, reciprocal, 2 * width + 1);
        let (quotient, modulus) = (self.extract(scaled, width + 1, width), self.number(prime));
        let (low, taken) = (self.resize(product, width + 3), self.product(quotient, modulus, width + 3));
        let rest = self.binary(Op::Subtract, low, taken);
        let rest = self.reduce_once(rest, prime);
        self.reduce_once(rest, prime)
    }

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

fn subroutine(operation: FieldOperation, ty: Type, span: crate::diagnostics::Span) -> Function {
    let (name, op) = match operation {
        FieldOperation::Add => ("field_add", Op::Add),
        FieldOperation::Sub => ("field_subtract", Op::Subtract),
        FieldOperation::Mul => ("field_multiply", Op::Multiply),
        FieldOperation::Square => ("field_square", Op::Multiply),
    };
    let mut function = Function { name: name.to_owned(), span, results: vec![ty], ..Function::default() };
    let block = function.add_block();
    let a = function.add_parameter(block, ty, span);
    let b = if operation == FieldOperation::Square { a } else { function.add_parameter(block, ty, span) };
    let result = function.define(op, &[a, b], ty, span);
    function[block].body.push(result);
    (function[block].exit, function[block].exit_span) = (Exit::Return(vec![result]), span);
    function
}
