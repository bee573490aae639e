//! Chains of one associative and commutative operation, as lists of terms in no order.

use crate::ir::{Builder, Function, Modular, Op, Value};

/// A longer chain keeps some of its links as terms.
const MOST_TERMS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    pub is_subtracted: bool,
}

impl Term {
    pub fn plus(value: Value) -> Term {
        Term { value, is_subtracted: false }
    }
}

/// The operation of the chain that `value` is a link of. A difference is part of a sum; floats round, and
/// so form no chains.
pub fn link(function: &Function, value: Value) -> Option<Op> {
    match &function[value].op {
        _ if function[value].ty.is_float() => None,
        Op::Subtract => Some(Op::Add),
        op @ (Op::Add | Op::Multiply | Op::And | Op::Or | Op::Xor | Op::AddLanes(_)) => Some(op.clone()),
        op @ Op::Modular(Modular::Add | Modular::Multiply, _) => Some(op.clone()),
        _ => None,
    }
}

/// The two terms of a link.
pub fn open(function: &Function, term: Term) -> [Term; 2] {
    let (op, arguments) = function.parts(term.value);
    let is_subtracted = term.is_subtracted != (*op == Op::Subtract);
    [Term { value: arguments[0], ..term }, Term { value: arguments[1], is_subtracted }]
}

/// The terms of the chain that ends in `root`, through the links that `is_private` admits.
pub fn terms(function: &Function, root: Value, is_private: impl Fn(Value) -> bool) -> Vec<Term> {
    let (mut terms, mut pending) = (Vec::new(), open(function, Term::plus(root)).to_vec());
    let own = link(function, root);
    while let Some(term) = pending.pop() {
        if terms.len() + pending.len() < MOST_TERMS
            && link(function, term.value) == own
            && is_private(term.value)
        {
            pending.extend(open(function, term));
        } else {
            terms.push(term);
        }
    }
    terms.reverse();
    terms
}

/// Emits a chain. One of its terms is not subtracted.
pub fn join(code: &mut impl Builder, link: &Op, terms: &[Term]) -> Value {
    let mut terms = terms.to_vec();
    terms.sort_by_key(|term| term.is_subtracted);
    terms[1..].iter().fold(terms[0].value, |joined, term| {
        code.binary(if term.is_subtracted { Op::Subtract } else { link.clone() }, joined, term.value)
    })
}
