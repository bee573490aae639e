//! `f32` and `complex` arithmetic on the bits of their values. A `complex` that no pair of registers
//! holds is a 64-bit word, and its operations become real ones.

use super::units::OnMachine;
use crate::ir::{Builder, FloatComparison, Op, Type, Value};
use crate::machine::{FloatOperation, Meaning};
use crate::opt::expand::{Expander, Format};

const SIGN: u32 = 1 << 31;

impl Expander<'_, '_, OnMachine<'_, '_>> {
    /// `None` if the machine lacks the unit. `operand` is the type that the first argument had.
    pub fn in_floats(&mut self, op: &Op, arguments: &[Value], operand: Type, ty: Type) -> Option<Value> {
        if operand == Type::F64 || ty == Type::F64 {
            return None;
        }
        if operand == Type::COMPLEX {
            return self.by_parts(op, arguments);
        }
        let operation = match (op, arguments) {
            (Op::MakeComplex, &[re, im]) => return Some(self.complex_of(re, im)),
            (Op::FloatToFloat | Op::Reinterpret, &[a]) => return Some(a),
            (Op::Negate, &[a]) => return Some(self.binary_constant(Op::Xor, a, SIGN)),
            (Op::Absolute, &[a]) => return Some(self.binary_constant(Op::And, a, !SIGN)),
            (Op::WordToFloat { signed }, &[a]) => return self.word_to_float(a, *signed),
            (&Op::FloatToWord { signed }, &[a]) if ty.bits() != 32 => {
                return Some(self.truncated(a, signed, ty.bits()));
            }
            (&Op::FloatToWord { signed }, _) => FloatOperation::ToInteger { signed },
            (Op::FloatDivide, &[a, b]) => return self.quotient(a, b),
            (Op::Add, _) => FloatOperation::Add,
            (Op::Subtract, _) => FloatOperation::Sub,
            (Op::Multiply, _) => FloatOperation::Mul,
            (Op::SquareRoot, _) => FloatOperation::Sqrt,
            (Op::Minimum, _) => FloatOperation::Min,
            (Op::Maximum, _) => FloatOperation::Max,
            (Op::FloatCompare(FloatComparison::Equal), _) => FloatOperation::Eq,
            (Op::FloatCompare(FloatComparison::Less), _) => FloatOperation::Lt,
            (Op::FloatCompare(FloatComparison::LessOrEqual), _) => FloatOperation::Le,
            _ => return None,
        };
        self.real(operation, arguments)
    }

    pub fn real(&mut self, operation: FloatOperation, operands: &[Value]) -> Option<Value> {
        let Some(opcode) = self.opcode(Meaning::Float(operation), None) else {
            if self.shared.own.impossible.is_none() {
                self.shared.own.lacking = Some(Meaning::Float(operation));
            }
            return None;
        };
        let is_test = matches!(operation, FloatOperation::Eq | FloatOperation::Lt | FloatOperation::Le);
        Some(self.native(opcode, Some(u32::MAX), operands, Type::word(if is_test { 1 } else { 32 })))
    }

    pub fn quotient(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.exact_reciprocal(b) {
            Some(factor) => self.real(FloatOperation::Mul, &[a, factor]),
            None => self.real(FloatOperation::Div, &[a, b]),
        }
    }

    /// Only a power of two has one.
    pub fn exact_reciprocal(&mut self, divisor: Value) -> Option<Value> {
        let divisor = self.function().small_constant(divisor)?;
        let reciprocal = 1.0 / f32::from_bits(divisor);
        let is_exact = divisor.trailing_zeros() >= Format::SINGLE.fraction && reciprocal.is_normal();
        is_exact.then(|| self.index(reciprocal.to_bits()))
    }

    pub fn parts_of(&mut self, complex: Value) -> [Value; 2] {
        match self.ty(complex) {
            Type::COMPLEX => {
                [Op::RealPart, Op::ImaginaryPart].map(|part| self.new.emit(part, &[complex], Type::word(32)))
            }
            _ => [0, 32].map(|from| self.extract(complex, from, 32)),
        }
    }

    pub fn complex_of(&mut self, re: Value, im: Value) -> Value {
        if self.has().pairs {
            self.new.emit(Op::MakeComplex, &[re, im], Type::COMPLEX)
        } else {
            self.join(&[re, im])
        }
    }

    fn by_parts(&mut self, op: &Op, arguments: &[Value]) -> Option<Value> {
        use FloatOperation::{Add, Mul, Sub};
        if let Some(result) = self.on_pairs(op, arguments) {
            return Some(result);
        }
        let [a, b] = self.parts_of(arguments[0]);
        let mut negated = |part: Value| self.binary_constant(Op::Xor, part, SIGN);
        let [re, im] = match (op, &arguments[1..]) {
            (Op::RealPart, _) => return Some(a),
            (Op::ImaginaryPart, _) => return Some(b),
            (Op::Negate, _) => [negated(a), negated(b)],
            (Op::Conjugate, _) => [a, negated(b)],
            (Op::TimesJ, _) => [negated(b), a],
            (Op::Scale, &[factor]) => [self.real(Mul, &[a, factor])?, self.real(Mul, &[b, factor])?],
            (Op::Unscale, &[divisor]) => [self.quotient(a, divisor)?, self.quotient(b, divisor)?],
            (_, &[other]) => {
                let [c, d] = self.parts_of(other);
                let mut two_products = |sum, [p, q, r, s]: [Value; 4]| {
                    let products = [self.real(Mul, &[p, q])?, self.real(Mul, &[r, s])?];
                    self.real(sum, &products)
                };
                match op {
                    Op::Multiply => [two_products(Sub, [a, c, b, d])?, two_products(Add, [a, d, b, c])?],
                    Op::FloatDivide => {
                        let (re, im) = (two_products(Add, [a, c, b, d])?, two_products(Sub, [b, c, a, d])?);
                        let norm = two_products(Add, [c, c, d, d])?;
                        [self.quotient(re, norm)?, self.quotient(im, norm)?]
                    }
                    _ => {
                        let sum = if *op == Op::Add { Add } else { Sub };
                        [self.real(sum, &[a, c])?, self.real(sum, &[b, d])?]
                    }
                }
            }
            _ => return None,
        };
        Some(self.complex_of(re, im))
    }

    fn word_to_float(&mut self, word: Value, signed: bool) -> Option<Value> {
        let width = self.bits(word);
        if width <= 32 {
            let word = if signed { self.resize_signed(word, 32) } else { self.resize(word, 32) };
            return self.real(FloatOperation::FromInteger { signed }, &[word]);
        }
        let sign = if signed { self.sign_mask(word) } else { self.zero(width) };
        let magnitude = self.negate_if(word, sign);
        let (top, scale) = self.normalised(magnitude, 32, Format::SINGLE);
        let float = self.real(FloatOperation::FromInteger { signed: false }, &[top])?;
        let float = self.real(FloatOperation::Mul, &[float, scale])?;
        let (unsigned, is_negative) = (self.extract(float, 0, 31), self.extract(sign, 0, 1));
        Some(self.join(&[unsigned, is_negative]))
    }
}
