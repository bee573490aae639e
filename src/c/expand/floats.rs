//! The operations on floats for which C would branch, or leaves cases undefined. They work on the bits.

use super::InC;
use crate::ir::{Builder, Comparison, FloatComparison, Op, Run, Type, Value};
use crate::opt::expand::{Expander, Format};

impl Expander<'_, '_, InC> {
    pub fn float_operation(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        let operation = (op, arguments, ty);
        Some(match (op, arguments) {
            (Op::Select, &[condition, a, b]) if ty == Type::COMPLEX => {
                let parts = [Op::RealPart, Op::ImaginaryPart].map(|part| {
                    let [a, b] = [a, b].map(|side| self.emit(part.clone(), &[side], Type::F32));
                    self.select(condition, a, b)
                });
                self.emit(Op::MakeComplex, &parts, ty)
            }
            (Op::Select, &[condition, a, b]) => {
                let [a, b] = [a, b].map(|side| self.bits_of(side));
                let chosen = self.select(condition, a, b);
                self.emit(Op::Reinterpret, &[chosen], ty)
            }
            (Op::Minimum | Op::Maximum, _) => {
                let name = if *op == Op::Minimum { "min" } else { "max" };
                self.subroutine(name, operation, true, |this, pair| {
                    this.extreme(*op == Op::Minimum, pair[0], pair[1])
                })
            }
            (&Op::FloatCompare(comparison), _) if self.shared.has_secrets => {
                self.subroutine("compare", operation, true, |this, pair| {
                    this.ordered(comparison, pair[0], pair[1])
                })
            }
            (Op::SquareRoot, _) => {
                self.subroutine("square_root", operation, true, |this, number| this.root(number[0]))
            }
            (&Op::WordToFloat { signed: false }, &[word]) if self.bits(word) < 64 => {
                let word = self.resize(word, if self.bits(word) < 32 { 32 } else { 64 });
                self.emit(Op::WordToFloat { signed: true }, &[word], ty)
            }
            (Op::WordToFloat { signed: false }, _) => {
                self.subroutine("to_float", operation, true, |this, word| this.rounded(word[0], ty))
            }
            (&Op::FloatToWord { signed }, _) => {
                self.subroutine("to_integer", operation, true, |this, number| {
                    let bits = this.bits_of(number[0]);
                    this.truncated(bits, signed, ty.bits())
                })
            }
            _ => return None,
        })
    }

    fn bits_of(&mut self, number: Value) -> Value {
        let ty = Type::word(self.bits(number));
        match self.function().constant(number).cloned() {
            Some(bits) => self.constant(ty, bits),
            None => self.emit(Op::Reinterpret, &[number], ty),
        }
    }

    fn is_ordered(&mut self, number: Value) -> Value {
        let bits = self.bits_of(number);
        self.is_number(bits)
    }

    /// Keys are signed integers in the order of the numbers, with -0 just below +0.
    fn key(&mut self, number: Value) -> Value {
        let (bits, width) = (self.bits_of(number), self.bits(number));
        let sign = self.top_bit(bits);
        let flipped = self.spread(sign, width - 1);
        let flipped = self.resize(flipped, width);
        self.binary(Op::Xor, bits, flipped)
    }

    fn ordered(&mut self, comparison: FloatComparison, a: Value, b: Value) -> Value {
        let [first, second] = [a, b].map(|side| {
            let (key, width) = (self.key(side), self.bits(side));
            let sign = self.top_bit(key);
            let sign = self.resize(sign, width);
            self.binary(Op::Add, key, sign)
        });
        let comparison = match comparison {
            FloatComparison::Equal => Comparison::Equal,
            FloatComparison::Less => Comparison::SignedLess,
            FloatComparison::LessOrEqual => Comparison::SignedLessOrEqual,
        };
        let holds = self.compare(comparison, first, second);
        [a, b].into_iter().fold(holds, |holds, side| {
            let is_number = self.is_ordered(side);
            self.binary(Op::And, holds, is_number)
        })
    }

    fn extreme(&mut self, wants_least: bool, a: Value, b: Value) -> Value {
        let [low, high] = (if wants_least { [a, b] } else { [b, a] }).map(|side| self.key(side));
        let is_first = self.compare(Comparison::SignedLess, low, high);
        let [a_counts, b_counts] = [a, b].map(|side| self.is_ordered(side));
        let chosen = self.select(is_first, a, b);
        let chosen = self.select(a_counts, chosen, b);
        self.select(b_counts, chosen, a)
    }

    /// The helper takes no negative argument.
    fn root(&mut self, number: Value) -> Value {
        let (ty, width) = (self.ty(number), self.bits(number));
        let (magnitude, zero) = (self.emit(Op::Absolute, &[number], ty), self.constant(ty, 0u8));
        let root = self.new.emit(Op::SquareRoot, &[magnitude], ty);
        let is_negative = self.emit(Op::FloatCompare(FloatComparison::Less), &[number, zero], Type::BOOL);
        let ([root, sign], invalid) =
            ([root, number].map(|part| self.bits_of(part)), self.spread(is_negative, width));
        let signed = self.gather([Run::of(root, 0, width - 1), Run::of(sign, width - 1, 1)]);
        let bits = self.binary(Op::Or, signed, invalid);
        self.emit(Op::Reinterpret, &[bits], ty)
    }

    fn rounded(&mut self, word: Value, ty: Type) -> Value {
        let (top, scale) = self.normalised(word, 62, Format::of_width(ty.bits()));
        let top = self.resize(top, 64);
        let number = self.emit(Op::WordToFloat { signed: true }, &[top], ty);
        let scale = self.emit(Op::Reinterpret, &[scale], ty);
        self.binary(Op::Multiply, number, scale)
    }
}
