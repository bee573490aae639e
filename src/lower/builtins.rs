//! The built-in functions.

use std::sync::Arc;

use super::lowerer::Lowerer;
use crate::data;
use crate::ir::{Builder, Elementary, Matrix, Modular, Op, Run, Table, Type, Value};
use crate::sema::tree::{Builtin, Expr};

impl<'a> Lowerer<'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: &Builtin,
        arguments: &'a [Expr],
        ty: &data::Type,
        into: Option<Value>,
    ) -> Option<Value> {
        if let Builtin::Debug(probe) = builtin {
            return self.probe(probe, &arguments[0], into);
        }
        if let (Builtin::Concatenate, Some(into)) = (builtin, into) {
            arguments.iter().fold(0, |offset, part| {
                let destination = self.offset(into, offset);
                self.write(part, destination);
                offset + part.ty.size() as u32
            });
            return None;
        }
        let call = self.span;
        let operands: Vec<Value> = arguments.iter().map(|argument| self.operand(argument, call)).collect();
        match (builtin, &operands[..], into) {
            (Builtin::Regroup { big_endian }, &[source], _) => {
                return self.regroup(source, [&arguments[0].ty, ty], *big_endian, into);
            }
            (Builtin::Assert(claim, message), _, _) => {
                self.assertion(*claim, message.as_deref(), &operands, &arguments[0].ty)
            }
            (Builtin::Raise, &[base, exponent], _) => {
                return Some(self.raise(base, exponent, [ty, &arguments[1].ty]));
            }
            (Builtin::Select, &[condition, if_true, if_false], Some(into)) => {
                self.each_scalar(
                    [into, if_true, if_false],
                    ty,
                    &mut |this, [to, if_true, if_false], scalar| {
                        let (if_true, if_false) = (this.load(if_true, scalar), this.load(if_false, scalar));
                        let chosen = this.select(condition, if_true, if_false);
                        this.store(to, chosen);
                    },
                );
            }
            (Builtin::Declassify, &[source], Some(into)) => {
                self.each_scalar([into, source], ty, &mut |this, [to, from], scalar| {
                    let secret = this.load(from, scalar);
                    let public = this.unary(Op::Declassify, secret);
                    this.store(to, public);
                })
            }
            _ if ty.is_unit() => {}
            _ => {
                let (ty, signed) = (self.scalar_type(ty), matches!(arguments[0].ty, data::Type::Signed(_)));
                return Some(self.on_scalars(builtin, operands, signed, ty));
            }
        }
        None
    }

    fn on_scalars(&mut self, builtin: &Builtin, mut operands: Vec<Value>, signed: bool, ty: Type) -> Value {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let op = match builtin {
            Builtin::Concatenate => {
                operands.reverse();
                return self.join(&operands);
            }
            Builtin::Reverse(width) => {
                return self
                    .gather((0..ty.bits() / width).rev().map(|group| Run::of(first, group * width, *width)));
            }
            Builtin::Permute(sources) => {
                return self.gather(sources.iter().map(|&bit| Run::of(first, bit, 1)));
            }
            Builtin::MultiplyWide if signed => {
                let [a, b] = [first, last].map(|factor| self.resize_signed(factor, ty.bits()));
                return self.binary(Op::Multiply, a, b);
            }
            Builtin::Minimum | Builtin::Maximum if ty.is_word() => {
                let is_less = self.ordered(first, last, signed, false);
                let is_minimum = matches!(builtin, Builtin::Minimum);
                return if is_minimum {
                    self.select(is_less, first, last)
                } else {
                    self.select(is_less, last, first)
                };
            }
            Builtin::Absolute if ty.is_word() => {
                let (is_negative, negated) = (self.extract(first, ty.bits() - 1, 1), self.negate(first));
                return self.select(is_negative, negated, first);
            }
            Builtin::TrailingZeros => return self.trailing_zeros(first),
            Builtin::SaturatingAdd => return self.saturating(Op::Add, first, last, signed),
            Builtin::SaturatingSubtract => return self.saturating(Op::Subtract, first, last, signed),
            Builtin::Clamp => return self.clamp(first, operands[1], last, signed),
            Builtin::Round(rounding) => return self.round(first, *rounding),
            Builtin::ToBits => return self.canonical_bits(first),
            Builtin::Power(exponent) if ty.is_word() => return self.word_power(first, exponent),
            Builtin::FromBits => Op::Reinterpret,
            Builtin::Square => return self.binary(Op::Multiply, first, first),
            Builtin::RotateLeft => Op::RotateLeft,
            Builtin::RotateRight => Op::RotateRight,
            Builtin::CountOnes => Op::CountOnes,
            Builtin::LeadingZeros => Op::LeadingZeros,
            Builtin::Sbox(table) => Op::Sbox(self.unit.table(table)),
            Builtin::Matrix(matrix, polynomial) => {
                let rows = matrix.parts().into_iter().map(|row| row.bytes).collect();
                Op::Matrix(Arc::new(Matrix { rows, polynomial: *polynomial }))
            }
            Builtin::CarrylessMultiply => Op::CarrylessMultiply,
            Builtin::MultiplyWide => Op::MultiplyWide,
            Builtin::AddModulo(modulus) => Op::Modular(Modular::Add, modulus.clone()),
            Builtin::SubtractModulo(modulus) => Op::Modular(Modular::Subtract, modulus.clone()),
            Builtin::MultiplyModulo(modulus) => Op::Modular(Modular::Multiply, modulus.clone()),
            Builtin::Select => Op::Select,
            Builtin::Minimum => Op::Minimum,
            Builtin::Maximum => Op::Maximum,
            Builtin::Absolute => Op::Absolute,
            Builtin::SquareRoot => Op::SquareRoot,
            Builtin::Inverse => Op::Inverse,
            Builtin::Power(exponent) => Op::Power(exponent.clone()),
            Builtin::MakeComplex => Op::MakeComplex,
            Builtin::Conjugate => Op::Conjugate,
            Builtin::Sin => Op::Elementary(Elementary::Sin),
            Builtin::Cos => Op::Elementary(Elementary::Cos),
            Builtin::Exp => Op::Elementary(Elementary::Exp),
            Builtin::Ln => Op::Elementary(Elementary::Ln),
            Builtin::Declassify => Op::Declassify,
            Builtin::Regroup { .. } | Builtin::Assert(..) | Builtin::Raise | Builtin::Debug(_) => {
                unreachable!("these are not operations")
            }
        };
        self.emit(op, &operands, ty)
    }
}

/// The tables of `sbox`, from one array of entries or from an array of these.
pub(super) fn look_up_table(value: &data::Value) -> Table {
    let parts = value.parts();
    let lanes: Vec<_> = if parts[0].ty.bits().is_some() {
        vec![parts]
    } else {
        parts.iter().map(data::Value::parts).collect()
    };
    Table {
        is_array: false,
        input_bits: lanes[0].len().ilog2(),
        output_bits: lanes[0][0].ty.bits().unwrap_or(0),
        lanes: lanes.iter().map(|lane| lane.iter().map(data::Value::raw).collect()).collect(),
    }
}
