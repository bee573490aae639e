//! Sums of multiples of values, modulo 2^32.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Builder, Function, Op, Type, Value};

/// A longer sum is data, not an index.
const MOST_TERMS: usize = 6;

/// How many instructions deep [`Affine::expanded`] looks.
const DEEPEST: u32 = 5;

/// `constant + Σ factor × value`. A pointer counts as its distance from address zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Affine {
    pub terms: SmallVec<[(Value, u32); 2]>,
    pub constant: u32,
}

impl Affine {
    /// The value as one term, or as a constant.
    pub fn term(function: &Function, value: Value) -> Affine {
        match function.small_constant(value) {
            Some(constant) => Affine { constant, ..Affine::default() },
            None => Affine { terms: smallvec![(value, 1)], constant: 0 },
        }
    }

    /// The result of a sum, a difference or a multiple, given its arguments'.
    pub fn of(
        function: &Function,
        value: Value,
        argument: impl Fn(Value) -> Option<Affine>,
    ) -> Option<Affine> {
        let sum = match function.parts(value) {
            _ if ![Type::INDEX, Type::POINTER].contains(&function[value].ty) => return None,
            (Op::Add | Op::Offset, &[a, b]) => argument(a)?.plus(1, &argument(b)?),
            (Op::Subtract, &[a, b]) => argument(a)?.minus(&argument(b)?),
            _ => {
                let (word, factor) = function.multiple(value)?;
                Affine::default().plus(factor, &argument(word)?)
            }
        };
        (sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    /// `self + factor × other`.
    pub fn plus(mut self, factor: u32, other: &Affine) -> Affine {
        self.constant = self.constant.wrapping_add(factor.wrapping_mul(other.constant));
        for &(value, multiple) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(factor.wrapping_mul(multiple)),
                None => self.terms.push((value, factor.wrapping_mul(multiple))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn minus(self, other: &Affine) -> Affine {
        self.plus(u32::MAX, other)
    }

    /// With each value replaced by what `with` gives for it.
    pub fn substituted(&self, with: impl Fn(Value) -> Affine) -> Affine {
        let constant = Affine { constant: self.constant, ..Affine::default() };
        self.terms.iter().fold(constant, |sum, &(value, factor)| sum.plus(factor, &with(value)))
    }

    /// Its value, if the terms cancel once they are taken apart.
    pub fn known(&self, function: &Function) -> Option<u32> {
        let expanded = self.substituted(|value| Affine::expanded(function, value, DEEPEST));
        expanded.terms.is_empty().then_some(expanded.constant)
    }

    fn expanded(function: &Function, value: Value, depth: u32) -> Affine {
        Affine::of(function, value, |argument| {
            Some(Affine::expanded(function, argument, depth.checked_sub(1)?))
        })
        .unwrap_or_else(|| Affine::term(function, value))
    }

    /// No term may be a pointer.
    pub fn emit(&self, code: &mut impl Builder) -> Value {
        let (added, taken): (Vec<_>, Vec<_>) = self.terms.iter().partition(|term| term.1 != u32::MAX);
        let mut sum = None;
        for (value, factor) in added {
            let term = code.binary_constant(Op::Multiply, value, factor);
            sum = Some(sum.map_or(term, |sum| code.binary(Op::Add, sum, term)));
        }
        let constant = code.index(self.constant);
        let sum = sum.map_or(constant, |sum| code.binary(Op::Add, sum, constant));
        taken.into_iter().fold(sum, |sum, (value, _)| code.binary(Op::Subtract, sum, value))
    }
}
