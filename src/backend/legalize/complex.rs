//! `complex` as a primitive: the table of fused forms, after Wang, Zheng and Zhao.
//!
//! A form rounds each step as the operations that it replaces do, so fusing changes no bit.

use smallvec::SmallVec;

use super::units::OnMachine;
use crate::backend::catalog::{Catalog, Native};
use crate::ir::{Builder, Function, Op, Type, Value};
use crate::machine::{ComplexOperation, Meaning};
use crate::opt::expand::Expander;

/// A tree of IR operations. Its leaves, from left to right, are the instruction's sources.
enum Pattern {
    Leaf,
    Add(&'static Pattern, &'static Pattern),
    Subtract(&'static Pattern, &'static Pattern),
    Multiply(&'static Pattern, &'static Pattern),
    /// A complex value times a real one.
    Scale(&'static Pattern, &'static Pattern),
    Conjugate(&'static Pattern),
    /// The product with exactly `1j`. Matching any other factor would change the result.
    TimesJ(&'static Pattern),
    /// Divided by 2, or multiplied by 0.5.
    Half(&'static Pattern),
}

use Pattern::{Add, Conjugate, Half, Leaf, Multiply, Scale, Subtract, TimesJ};

const fn sum(subtract: bool, times_j: bool, halved: bool) -> ComplexOperation {
    ComplexOperation::Sum { subtract, times_j, halved }
}

/// The first row that matches, and that the machine has, is taken.
const FORMS: &[(Pattern, ComplexOperation)] = &[
    (Half(&Add(&Leaf, &TimesJ(&Leaf))), sum(false, true, true)),
    (Half(&Subtract(&Leaf, &TimesJ(&Leaf))), sum(true, true, true)),
    (Half(&Add(&Leaf, &Leaf)), sum(false, false, true)),
    (Half(&Subtract(&Leaf, &Leaf)), sum(true, false, true)),
    (Add(&Leaf, &TimesJ(&Leaf)), sum(false, true, false)),
    (Subtract(&Leaf, &TimesJ(&Leaf)), sum(true, true, false)),
    (Add(&Leaf, &Leaf), sum(false, false, false)),
    (Subtract(&Leaf, &Leaf), sum(true, false, false)),
    (Multiply(&Leaf, &Leaf), ComplexOperation::Mul),
    (Scale(&Leaf, &Leaf), ComplexOperation::Scale),
    (Conjugate(&Leaf), ComplexOperation::Conjugate),
];

impl Pattern {
    fn leaves(&self, function: &Function, value: Value) -> Option<SmallVec<[Value; 3]>> {
        let both = |left: &Pattern, a, right: &Pattern, b| {
            Some(left.leaves(function, a)?.into_iter().chain(right.leaves(function, b)?).collect())
        };
        let is = |real: Value, number: f32| function.small_constant(real) == Some(number.to_bits());
        match (self, function.parts(value)) {
            (Leaf, _) => Some([value][..].into()),
            (Add(left, right), (Op::Add, &[a, b])) => {
                both(left, a, right, b).or_else(|| both(left, b, right, a))
            }
            (Subtract(left, right), (Op::Subtract, &[a, b]))
            | (Multiply(left, right), (Op::Multiply, &[a, b]))
            | (Scale(left, right), (Op::Scale, &[a, b])) => both(left, a, right, b),
            (Conjugate(inner), (Op::Conjugate, &[a])) | (TimesJ(inner), (Op::TimesJ, &[a])) => {
                inner.leaves(function, a)
            }
            (Half(inner), (Op::Unscale, &[a, by])) if is(by, 2.0) => inner.leaves(function, a),
            (Half(inner), (Op::Scale, &[a, by])) if is(by, 0.5) => inner.leaves(function, a),
            _ => None,
        }
    }
}

/// Turns each tree that is a row of the table into its instruction.
pub fn select_forms(function: &mut Function, catalog: &mut Catalog) {
    let roots = function.placed().filter(|&value| function[value].ty == Type::COMPLEX);
    let forms = roots.filter_map(|root| {
        FORMS.iter().find_map(|(pattern, form)| {
            Some((root, catalog.find(Meaning::Complex(*form))?, pattern.leaves(function, root)?))
        })
    });
    for (root, operation, leaves) in forms.collect::<Vec<_>>() {
        function[root].op = catalog.native(Native { opcode: operation.into(), reads: None });
        function[root].arguments = leaves;
    }
}

impl Expander<'_, '_, OnMachine<'_, '_>> {
    /// The operations that are no row of the table, but a few such instructions.
    pub fn on_pairs(&mut self, op: &Op, arguments: &[Value]) -> Option<Value> {
        // Adding to minus zero changes nothing, not even the sign of a zero.
        let minus_zero = u64::from((-0f32).to_bits()) * 0x1_0000_0001;
        let minus_zero = self.has().pairs.then(|| self.constant(Type::COMPLEX, minus_zero))?;
        match (op, arguments) {
            (Op::Negate, &[a]) => self.form(sum(true, false, false), &[minus_zero, a]),
            (Op::TimesJ, &[a]) => self.form(sum(false, true, false), &[minus_zero, a]),
            (Op::Unscale, &[a, divisor]) => {
                let factor = self.exact_reciprocal(divisor)?;
                self.form(ComplexOperation::Scale, &[a, factor])
            }
            (Op::FloatDivide, &[a, b]) => {
                let conjugate = self.form(ComplexOperation::Conjugate, &[b])?;
                let (product, norm) = (
                    self.form(ComplexOperation::Mul, &[a, conjugate])?,
                    self.form(ComplexOperation::Mul, &[b, conjugate])?,
                );
                let ([re, im], [norm, _]) = (self.parts_of(product), self.parts_of(norm));
                let (re, im) = (self.quotient(re, norm)?, self.quotient(im, norm)?);
                Some(self.complex_of(re, im))
            }
            _ => None,
        }
    }

    fn form(&mut self, form: ComplexOperation, operands: &[Value]) -> Option<Value> {
        let opcode = self.opcode(Meaning::Complex(form), None)?;
        Some(self.native(opcode, None, operands, Type::COMPLEX))
    }

    pub fn select_pair(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ([a, b], [c, d]) = (self.parts_of(if_true), self.parts_of(if_false));
        let (re, im) = (self.select(condition, a, c), self.select(condition, b, d));
        self.complex_of(re, im)
    }
}
