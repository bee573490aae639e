//! Gives one number to values that must be equal, however their comparisons are turned.

use std::mem::Discriminant;
use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::data::{Type, Value};
use crate::sema::tree::{BinaryOperator, Builtin, End, InstanceId};
use crate::sema::types::{Class, holds};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Number {
    pub(super) id: usize,
    /// Whether it is the `!` of the value with this `id`.
    pub(super) is_inverted: bool,
}

impl std::ops::Not for Number {
    type Output = Number;

    fn not(self) -> Number {
        Number { is_inverted: !self.is_inverted, ..self }
    }
}

/// What gives the same value whenever it has the same operands.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Operation<'a> {
    Constant(&'a Value),
    /// A constant that is too long to hash at each use.
    Table(*const Value),
    Binary(BinaryOperator),
    Builtin(&'a Builtin),
    Call(InstanceId),
    True,
    Aggregate,
    Within(&'a [(UBig, UBig)]),
    Negate,
    /// A cast, or an array of copies: the types tell which.
    Convert,
    Length,
    Member(usize),
    /// An element, or a fixed number of elements or bits.
    Index,
    Range(Discriminant<End>),
}

#[derive(Clone, Copy, Default)]
struct Traits {
    is_constant: bool,
    is_protected: bool,
}

#[derive(Default)]
pub(super) struct Numbers<'a> {
    known: FxHashMap<(Operation<'a>, &'a Type, Vec<Number>), Number>,
    traits: Vec<Traits>,
    /// The two `bool`s that must hold for each `&&` or `&` to hold.
    conjunctions: FxHashMap<Number, [Number; 2]>,
    parts: FxHashMap<(Number, usize), Number>,
}

impl<'a> Numbers<'a> {
    /// A value that is equal to no other.
    pub(super) fn fresh(&mut self, is_protected: bool) -> Number {
        self.traits.push(Traits { is_constant: false, is_protected });
        Number { id: self.traits.len() - 1, is_inverted: false }
    }

    pub(super) fn is_constant(&self, number: Number) -> bool {
        self.traits[number.id].is_constant
    }

    pub(super) fn is_protected(&self, number: Number) -> bool {
        self.traits[number.id].is_protected
    }

    pub(super) fn conjuncts(&self, number: Number) -> Option<[Number; 2]> {
        self.conjunctions.get(&number).copied()
    }

    /// A member or an element of a value that was written out.
    pub(super) fn part(&self, whole: Number, position: usize) -> Option<Number> {
        self.parts.get(&(whole, position)).copied()
    }

    pub(super) fn aggregate(&mut self, ty: &'a Type, mut parts: Vec<(usize, Number)>) -> Number {
        parts.sort();
        let whole = self.of(Operation::Aggregate, ty, parts.iter().map(|(_, part)| *part).collect());
        self.parts.extend(parts.into_iter().map(|(position, part)| ((whole, position), part)));
        whole
    }

    pub(super) fn of(&mut self, operation: Operation<'a>, ty: &'a Type, operands: Vec<Number>) -> Number {
        let traits = Traits {
            is_constant: operands.iter().all(|&operand| self.is_constant(operand)),
            is_protected: operands.iter().any(|&operand| self.is_protected(operand)),
        };
        *self.known.entry((operation, ty, operands)).or_insert_with(|| {
            self.traits.push(traits);
            Number { id: self.traits.len() - 1, is_inverted: false }
        })
    }

    pub(super) fn constant(&mut self, value: &'a Arc<Value>) -> Number {
        const LONGEST_HASHED: usize = 256;
        match value.bytes.len() {
            _ if value.ty == Type::Bool && value.raw().is_zero() => !self.truth(),
            _ if value.ty == Type::Bool => self.truth(),
            ..=LONGEST_HASHED => self.of(Operation::Constant(value), &value.ty, Vec::new()),
            _ => self.of(Operation::Table(Arc::as_ptr(value)), &value.ty, Vec::new()),
        }
    }

    pub(super) fn truth(&mut self) -> Number {
        self.of(Operation::True, &Type::Bool, Vec::new())
    }

    /// `ty` is the type of the left operand.
    pub(super) fn binary(&mut self, operator: BinaryOperator, ty: &'a Type, [a, b]: [Number; 2]) -> Number {
        use BinaryOperator::*;
        // With a NaN, `a >= b` is not the opposite of `a < b`.
        let (is_bool, is_total) = (*ty == Type::Bool, !holds_float(ty));
        let operands = match operator {
            NotEqual => return !self.binary(Equal, ty, [a, b]),
            Greater => return self.binary(Less, ty, [b, a]),
            GreaterOrEqual => return self.binary(LessOrEqual, ty, [b, a]),
            LessOrEqual if is_total => return !self.binary(Less, ty, [b, a]),
            Or | BitOr if is_bool => return !self.binary(And, ty, [!a, !b]),
            BitAnd if is_bool => return self.binary(And, ty, [a, b]),
            Equal if b.id == self.truth().id => return if b.is_inverted { !a } else { a },
            Equal if a.id == self.truth().id => return self.binary(Equal, ty, [b, a]),
            Equal | And | Add | Multiply | BitAnd | BitOr | BitXor => [a.min(b), a.max(b)],
            _ => [a, b],
        };
        let number = self.of(Operation::Binary(operator), ty, operands.into());
        if operator == And {
            self.conjunctions.insert(number, operands);
        }
        number
    }
}

pub(super) fn holds_float(ty: &Type) -> bool {
    holds(ty, &[Class::Float, Class::Complex])
}
