//! The IR's operations on words and fields, as terms.

use std::sync::Arc;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::operator::Arithmetic;
use super::terms::{Term, Terms};
use crate::data::{Field, bits};
use crate::ir::{self, Comparison, Modular, Op, Run, Type};

/// A power in a field of up to so many bits is a table.
const SMALL_FIELD_BITS: u32 = 10;

impl Terms {
    /// As [`ir::evaluate`], for an operation that the front end makes.
    pub fn compute(
        &mut self,
        op: &Op,
        given: &[Term],
        operand: Type,
        ty: Type,
        fields: &[Arc<Field>],
    ) -> Term {
        let evaluate =
            |arguments: &[&UBig]| ir::evaluate(op, arguments, operand, ty, fields).expect("it only computes");
        match (op, given) {
            (Op::Constant(value), _) => self.constant(value.clone(), ty.bits()),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (
                Op::Declassify | Op::FromField | Op::Reinterpret | Op::Intrinsic(ir::Intrinsic::Index),
                &[same],
            ) => same,
            (Op::Gather(gather), _) => self.gather(gather.runs_of(given)),
            _ if ty.is_float() || operand.is_float() => self.float(op, given, operand, ty),
            _ if let Some(values) = given.iter().map(|&it| self.literal(it)).collect::<Option<Vec<_>>>() => {
                self.constant(evaluate(&values), ty.bits())
            }
            (Op::Inverse | Op::Power(_), &[a]) if ty.bits() <= SMALL_FIELD_BITS => {
                let field = &fields[ty.field().expect("only a field has them").index()];
                self.table(a, ty.bits(), |value| evaluate(&[&field.reduce(value.into())]))
            }
            _ if let Some(field) = ty.field() => self.in_field(op, given, &fields[field.index()]),
            (Op::Matrix(_), &[bytes]) => self.linear(bytes, ty.bits(), |bit| evaluate(&[bit])),
            (_, &[a]) => self.unary(op, a, ty.bits()),
            (_, &[a, b]) => self.binary(op, a, b),
            _ => unreachable!("the front end makes no {op:?}"),
        }
    }

    /// Its operands need not be canonical.
    pub fn in_field(&mut self, op: &Op, given: &[Term], field: &Field) -> Term {
        let width = field.bits();
        let exact = match (op, given, field) {
            (Op::ToField, &[a], Field::Prime(prime)) => {
                let wide = self[a].width.max(width);
                let (a, prime) = (self.resize(a, wide), self.constant(prime.clone(), wide));
                self.arithmetic(Arithmetic::Remainder, a, prime)
            }
            (Op::ToField, &[a], Field::Binary(_)) if self[a].width <= width => a,
            (Op::ToField, &[a], Field::Binary(_)) => self.linear(a, width, |bit| field.reduce(bit.clone())),
            (Op::Inverse, _, _) => self.in_field(&Op::Power(field.inverting_exponent()), given, field),
            (Op::Power(exponent), &[base], _) => {
                (0..exponent.bit_len()).rev().fold(self.constant(1u8, width), |power, bit| {
                    let square = self.in_field(&Op::Multiply, &[power, power], field);
                    if exponent.bit(bit) {
                        self.in_field(&Op::Multiply, &[square, base], field)
                    } else {
                        square
                    }
                })
            }
            (_, &[a, b], Field::Prime(prime)) => {
                let kind = match op {
                    Op::Add => Modular::Add,
                    Op::Subtract => Modular::Subtract,
                    _ => Modular::Multiply,
                };
                self.arithmetic(Arithmetic::Modular(kind, prime.clone()), a, b)
            }
            (_, &[a, b], Field::Binary(_)) => {
                let whole = if *op == Op::Multiply {
                    self.binary(&Op::CarrylessMultiply, a, b)
                } else {
                    self.xor(a, b)
                };
                self.in_field(&Op::ToField, &[whole], field)
            }
            _ => unreachable!("a field has no {op:?}"),
        };
        self.resize(exact, width)
    }

    /// A map that is linear over GF(2), by what it makes of each single bit.
    pub fn linear(&mut self, word: Term, width: u32, image: impl Fn(&UBig) -> UBig) -> Term {
        (0..self[word].width).fold(self.constant(0u8, width), |sum, bit| {
            let column = image(&(UBig::ONE << bit as usize));
            let run = |at| if column.bit(at as usize) { Run::of(word, bit, 1) } else { Run::zeros(1) };
            let column = self.gather((0..width).map(run));
            self.xor(sum, column)
        })
    }

    pub fn unary(&mut self, op: &Op, a: Term, width: u32) -> Term {
        let own = self[a].width;
        match op {
            Op::SignExtend => {
                self.gather([self.whole(a)].into_iter().chain((own..width).map(|_| Run::of(a, own - 1, 1))))
            }
            Op::CountOnes => self.split(a, 1).into_iter().fold(self.constant(0u8, width), |count, bit| {
                let one = self.resize(bit, width);
                self.arithmetic(Arithmetic::Add, count, one)
            }),
            Op::LeadingZeros => (0..own).fold(self.constant(own, width), |count, at| {
                let (bit, above) = (self.extract(a, at, 1), self.constant(own - 1 - at, width));
                self.select(bit, above, count)
            }),
            Op::Sbox(table) => {
                let lanes = (0..).zip(self.split(a, table.input_bits)).map(|(lane, index)| {
                    self.table(index, table.output_bits, |at| table.lane(lane)[at].clone())
                });
                let lanes = Vec::from_iter(lanes);
                self.join(&lanes)
            }
            _ => unreachable!("the front end makes no {op:?}"),
        }
    }

    pub fn binary(&mut self, op: &Op, a: Term, b: Term) -> Term {
        let width = self[a].width;
        let operation = match op {
            Op::Add => Arithmetic::Add,
            Op::Subtract => Arithmetic::Subtract,
            Op::Multiply => Arithmetic::Multiply,
            Op::Divide { signed: false } => Arithmetic::Divide,
            Op::Remainder { signed: false } => Arithmetic::Remainder,
            Op::Modular(kind, modulus) => Arithmetic::Modular(*kind, modulus.clone()),
            Op::And => return self.and(a, b),
            Op::Or => return self.or(a, b),
            Op::Xor => return self.xor(a, b),
            Op::Divide { .. } | Op::Remainder { .. } => return self.signed_division(op, a, b),
            Op::Compare(comparison) => return self.compare(*comparison, a, b),
            Op::MultiplyWide => {
                let [a, b] = [a, b].map(|side| self.resize(side, 2 * width));
                return self.arithmetic(Arithmetic::Multiply, a, b);
            }
            Op::CarrylessMultiply => {
                return (0..width).fold(self.constant(0u8, 2 * width), |sum, bit| {
                    let mask = self.gather((0..width).map(|_| Run::of(b, bit, 1)));
                    let row = self.and(a, mask);
                    let row = self.gather([Run::zeros(bit), self.whole(row), Run::zeros(width - bit)]);
                    self.xor(sum, row)
                });
            }
            Op::AddLanes(lane) | Op::SubtractLanes(lane) => {
                let op = if *op == Op::AddLanes(*lane) { Op::Add } else { Op::Subtract };
                let pairs = self.split(a, *lane).into_iter().zip(self.split(b, *lane));
                let lanes = Vec::from_iter(pairs.map(|(a, b)| self.binary(&op, a, b)));
                return self.join(&lanes);
            }
            _ => return self.shift(op, a, b),
        };
        self.arithmetic(operation, a, b)
    }

    fn compare(&mut self, comparison: Comparison, a: Term, b: Term) -> Term {
        match comparison {
            Comparison::Equal => self.arithmetic(Arithmetic::Equal, a, b),
            Comparison::Less => self.arithmetic(Arithmetic::Less, a, b),
            Comparison::SignedLess => {
                let sign = self.constant(UBig::ONE << (self[a].width - 1) as usize, self[a].width);
                let [a, b] = [a, b].map(|side| self.xor(side, sign));
                self.arithmetic(Arithmetic::Less, a, b)
            }
            _ => {
                let opposite = self.compare(comparison.opposite(), b, a);
                self.not(opposite)
            }
        }
    }

    fn signed_division(&mut self, op: &Op, a: Term, b: Term) -> Term {
        let width = self[a].width;
        let (zero, signs) = (self.constant(0u8, width), [a, b].map(|side| self.extract(side, width - 1, 1)));
        let negated_if = |terms: &mut Terms, is_negated: Term, word: Term| {
            let negated = terms.arithmetic(Arithmetic::Subtract, zero, word);
            terms.select(is_negated, negated, word)
        };
        let (dividend, divisor) = (negated_if(self, signs[0], a), negated_if(self, signs[1], b));
        let (operation, is_negative) = match op {
            Op::Remainder { .. } => (Arithmetic::Remainder, signs[0]),
            _ => {
                let (differ, is_by_zero) = (self.xor(signs[0], signs[1]), self.is(b, 0u8));
                (Arithmetic::Divide, self.and_not(differ, is_by_zero))
            }
        };
        let size = self.arithmetic(operation, dividend, divisor);
        negated_if(self, is_negative, size)
    }

    fn shift(&mut self, op: &Op, word: Term, count: Term) -> Term {
        let width = self[word].width;
        let reach = |count: &UBig| match op {
            Op::RotateLeft | Op::RotateRight => count % width,
            _ => bits::clamp(count, width),
        };
        match self.literal(count) {
            Some(count) => self.shift_by(op, word, reach(count)),
            None => (0..).zip(self.split(count, 1)).fold(word, |word, (position, bit)| {
                let moved = self.shift_by(op, word, reach(&(UBig::ONE << position)));
                self.select(bit, moved, word)
            }),
        }
    }

    /// By at most its width.
    fn shift_by(&mut self, op: &Op, word: Term, count: u32) -> Term {
        let (width, rest) = (self[word].width, self[word].width - count);
        let (low, high) = (Run::of(word, 0, rest), Run::of(word, count, rest));
        self.gather(match op {
            Op::ShiftLeft => vec![Run::zeros(count), low],
            Op::ShiftRight => vec![high, Run::zeros(count)],
            Op::ShiftRightSigned => [vec![high], vec![Run::of(word, width - 1, 1); count as usize]].concat(),
            Op::RotateLeft => vec![Run::of(word, rest, count), low],
            Op::RotateRight => vec![high, Run::of(word, 0, count)],
            _ => unreachable!("the front end makes no {op:?}"),
        })
    }
}
