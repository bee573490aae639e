//! Unary and binary operators.

use super::lowerer::Lowerer;
use crate::data::{self, TrapKind};
use crate::ir::{Builder, Comparison, FloatComparison, Op, Scalar, Type, Value};
use crate::sema::tree::{BinaryOperator, Expr, Kind};

impl<'a> Lowerer<'a> {
    pub(super) fn operation(&mut self, operator: BinaryOperator, left: &'a Expr, right: &'a Expr) -> Value {
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            return self.short_circuit(operator == BinaryOperator::And, left, right);
        }
        let swaps =
            operator == BinaryOperator::Multiply && imaginary(left).is_some() && imaginary(right).is_none();
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        let (a, b) = (self.operand(left, right.span), self.operand(right, right.span.before()));
        self.apply(operator, a, b, &left.ty, right)
    }

    /// `a` is of the type `ty`, and `b` is the value of `right`.
    pub(super) fn apply(
        &mut self,
        operator: BinaryOperator,
        a: Value,
        b: Value,
        ty: &data::Type,
        right: &Expr,
    ) -> Value {
        use BinaryOperator::*;
        let signed = matches!(ty, data::Type::Signed(_));
        let op = match operator {
            Equal => return self.equal(a, b, ty),
            NotEqual if self.ty(a).is_word() => return self.compare(Comparison::NotEqual, a, b),
            NotEqual => {
                let equal = self.equal(a, b, ty);
                return self.not(equal);
            }
            Less | LessOrEqual => return self.ordered(a, b, signed, operator == LessOrEqual),
            Greater | GreaterOrEqual => return self.ordered(b, a, signed, operator == GreaterOrEqual),
            _ if self.ty(a).is_float() && *ty != right.ty => return self.mixed(operator, a, b),
            Multiply if let Some(k) = imaginary(right) => return self.times_imaginary(a, k),
            Divide if self.ty(a).is_float() => Op::FloatDivide,
            Divide | Remainder => {
                let zero = self.constant(self.ty(b), 0u8);
                let is_zero = self.compare(Comparison::Equal, b, zero);
                self.trap_if(is_zero, TrapKind::DivisionByZero);
                if operator == Divide { Op::Divide { signed } } else { Op::Remainder { signed } }
            }
            Add => Op::Add,
            Subtract => Op::Subtract,
            Multiply => Op::Multiply,
            BitAnd | And => Op::And,
            BitOr | Or => Op::Or,
            BitXor => Op::Xor,
            ShiftLeft => Op::ShiftLeft,
            ShiftRight if signed => Op::ShiftRightSigned,
            ShiftRight => Op::ShiftRight,
        };
        self.binary(op, a, b)
    }

    pub(super) fn negate(&mut self, value: Value) -> Value {
        if self.ty(value).is_float() {
            return self.unary(Op::Negate, value);
        }
        let zero = self.constant(self.ty(value), 0u8);
        self.binary(Op::Subtract, zero, value)
    }

    /// `a < b`, or `a <= b`.
    pub(super) fn ordered(&mut self, a: Value, b: Value, signed: bool, or_equal: bool) -> Value {
        let op = match (self.ty(a).is_float(), signed, or_equal) {
            (true, _, false) => Op::FloatCompare(FloatComparison::Less),
            (true, _, true) => Op::FloatCompare(FloatComparison::LessOrEqual),
            (false, false, false) => Op::Compare(Comparison::Less),
            (false, false, true) => Op::Compare(Comparison::LessOrEqual),
            (false, true, false) => Op::Compare(Comparison::SignedLess),
            (false, true, true) => Op::Compare(Comparison::SignedLessOrEqual),
        };
        self.emit(op, &[a, b], Type::BOOL)
    }

    /// Compares every scalar, with no early exit, since the operands may be secret.
    pub(super) fn equal(&mut self, a: Value, b: Value, ty: &data::Type) -> Value {
        self.all_pairs(a, b, ty, &mut Self::scalars_equal)
    }

    /// Whether `test` holds for each scalar of `a` and its like in `b`.
    pub(super) fn all_pairs(
        &mut self,
        a: Value,
        b: Value,
        ty: &data::Type,
        test: &mut dyn FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        if ty.bits().is_some() {
            return test(self, a, b);
        }
        let (so_far, truth) = (self.temporary(&data::Type::Bool), self.constant(Type::BOOL, true));
        self.store(so_far, truth);
        self.each_scalar([a, b], ty, &mut |this, pointers, scalar| {
            let [a, b] = pointers.map(|pointer| this.load(pointer, scalar));
            let (before, holds) = (this.load(so_far, Type::BOOL), test(this, a, b));
            let after = this.binary(Op::And, before, holds);
            this.store(so_far, after);
        });
        self.load(so_far, Type::BOOL)
    }

    pub(super) fn scalars_equal(&mut self, a: Value, b: Value) -> Value {
        match self.ty(a).scalar {
            Scalar::Complex => {
                let ([a_re, a_im], [b_re, b_im]) = (self.parts(a), self.parts(b));
                let (re, im) = (self.scalars_equal(a_re, b_re), self.scalars_equal(a_im, b_im));
                self.binary(Op::And, re, im)
            }
            Scalar::F32 | Scalar::F64 => {
                self.emit(Op::FloatCompare(FloatComparison::Equal), &[a, b], Type::BOOL)
            }
            _ => self.compare(Comparison::Equal, a, b),
        }
    }

    pub(super) fn parts(&mut self, complex: Value) -> [Value; 2] {
        [Op::RealPart, Op::ImaginaryPart].map(|part| self.emit(part, &[complex], Type::F32))
    }

    /// One operand is a `complex` and the other an `f32`, which does not become complex first.
    fn mixed(&mut self, operator: BinaryOperator, a: Value, b: Value) -> Value {
        let is_real_first = self.ty(a) == Type::F32;
        let (complex, real) = if is_real_first { (b, a) } else { (a, b) };
        let op = match operator {
            BinaryOperator::Multiply => return self.binary(Op::Scale, complex, real),
            BinaryOperator::Divide => return self.binary(Op::Unscale, complex, real),
            BinaryOperator::Add => Op::Add,
            _ => Op::Subtract,
        };
        let [re, im] = self.parts(complex);
        let im = if is_real_first && op == Op::Subtract { self.negate(im) } else { im };
        let re = if is_real_first { self.binary(op, real, re) } else { self.binary(op, re, real) };
        self.emit(Op::MakeComplex, &[re, im], Type::COMPLEX)
    }

    fn times_imaginary(&mut self, complex: Value, k: f32) -> Value {
        if k == 1.0 {
            return self.unary(Op::TimesJ, complex);
        }
        let factor = self.constant(Type::F32, k.to_bits());
        let scaled = if k == -1.0 { self.negate(complex) } else { self.binary(Op::Scale, complex, factor) };
        self.unary(Op::TimesJ, scaled)
    }
}

/// The `k` of the literal `kj` or `-kj`.
fn imaginary(expr: &Expr) -> Option<f32> {
    match &expr.kind {
        Kind::Imaginary(k) => Some(*k),
        Kind::Negate(operand) if let Kind::Imaginary(k) = operand.kind => Some(-k),
        _ => None,
    }
}
