//! Arithmetic on unsuffixed integer literals alone, which has its mathematical value and never wraps.

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::draft::Draft;
use super::literals::{extremes, fits};
use super::tree::Expr;
use super::types::WIDEST_WORD;
use super::{Checked, Checker};
use crate::data::{Type, bits};
use crate::diagnostics::{Code, Span};
use crate::syntax::ast::BinaryOperator;

/// A number on the way to a result may have this many bits.
const WIDEST_INTERMEDIATE: usize = 16_384;

/// It waits for its type, since `!` needs a width.
pub(super) enum Exact {
    Literal(IBig),
    Negate(Box<Exact>),
    /// With the span of the operand.
    Not(Box<Exact>, Span),
    /// With the span of the operator.
    Binary(BinaryOperator, Span, Box<[Exact; 2]>),
}

impl Exact {
    /// Takes over the arithmetic of two operands, if both are literals alone.
    pub(super) fn join(operator: BinaryOperator, at: Span, operands: [&mut Draft; 2]) -> Option<Exact> {
        if operands.iter().any(|operand| operand.exact.is_none()) {
            return None;
        }
        let [left, right] = operands.map(|operand| operand.exact.take());
        Some(Exact::Binary(operator, at, Box::new([left?, right?])))
    }
}

impl Checker<'_> {
    /// The value as a constant of an integer type, which must hold it.
    pub(super) fn settle_exact(&mut self, exact: &Exact, ty: &Type, span: Span) -> Checked<Expr> {
        let value = self.fitting(exact, ty, span)?;
        Ok(Expr::scalar(ty.clone(), bits::unsigned(value, ty.bits().unwrap_or(0)), span))
    }

    /// An exponent is never held in a word, so it may be as wide as any. `!` works on a `u32`, as in a count.
    pub(super) fn exact_exponent(&mut self, exact: &Exact, span: Span) -> Checked<UBig> {
        let value = self.exact_value(exact, &Type::Word(32))?;
        match UBig::try_from(value) {
            Ok(exponent) if bits::length(&exponent) <= WIDEST_WORD => Ok(exponent),
            Ok(exponent) => self.refuse(
                Code::LiteralOutOfRange,
                format!("an exponent has at most {WIDEST_WORD} bits"),
                span,
                format!("this has {}", bits::length(&exponent)),
            ),
            Err(_) => self.refuse(
                Code::LiteralOutOfRange,
                "an exponent cannot be negative",
                span,
                "take the `inverse` of the base instead",
            ),
        }
    }

    fn fitting(&mut self, exact: &Exact, ty: &Type, span: Span) -> Checked<IBig> {
        let value = self.exact_value(exact, ty)?;
        if fits(&value, ty) {
            return Ok(value);
        }
        let is_literal = matches!(exact, Exact::Literal(_));
        let error = self.out_of_range(if is_literal { "literal" } else { "value" }, &value, ty, span);
        self.fail(match (is_literal, value < IBig::ZERO) {
            (true, true) if matches!(ty, Type::Word(_)) => {
                error.with_fix("if it is meant to wrap, add a suffix", span.after(), ty.to_string())
            }
            (true, _) => error,
            (false, _) => error.with_help(format!(
                "arithmetic on bare literals is exact; if it is meant to wrap, give one a suffix, as in `1{ty}`"
            )),
        })
    }

    fn exact_value(&mut self, exact: &Exact, ty: &Type) -> Checked<IBig> {
        match exact {
            Exact::Literal(value) => Ok(value.clone()),
            Exact::Negate(operand) => Ok(-self.exact_value(operand, ty)?),
            Exact::Not(operand, span) => {
                let (least, greatest) = extremes(ty);
                Ok(least + greatest - self.fitting(operand, ty, *span)?)
            }
            Exact::Binary(operator, at, operands) => {
                let left = self.exact_value(&operands[0], ty)?;
                let right = self.exact_value(&operands[1], ty)?;
                let divides = matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder);
                let code = if divides { Code::ConstantTrapped } else { Code::LiteralOutOfRange };
                apply(*operator, left, right)
                    .or_else(|reason| self.refuse(code, "these literals give no value", *at, reason))
            }
        }
    }
}

/// The mathematical result, or why there is none.
pub(super) fn apply(operator: BinaryOperator, left: IBig, right: IBig) -> Result<IBig, String> {
    let too_large = || format!("this gives more than the limit of {WIDEST_INTERMEDIATE} bits");
    let count =
        || usize::try_from(&right).ok().filter(|&count| count <= WIDEST_INTERMEDIATE).ok_or_else(too_large);
    let result = match operator {
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::Multiply => left * right,
        BinaryOperator::Divide | BinaryOperator::Remainder if right.is_zero() => {
            return Err("division by zero".to_owned());
        }
        BinaryOperator::Divide => left / right,
        BinaryOperator::Remainder => left % right,
        BinaryOperator::BitAnd => left & right,
        BinaryOperator::BitOr => left | right,
        BinaryOperator::BitXor => left ^ right,
        BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight if right < IBig::ZERO => {
            return Err("the count is negative".to_owned());
        }
        BinaryOperator::ShiftLeft if left.is_zero() => left,
        BinaryOperator::ShiftLeft => left << count()?,
        BinaryOperator::ShiftRight => left >> count().unwrap_or(WIDEST_INTERMEDIATE),
        _ => return Err("this does not give a number".to_owned()),
    };
    if (&result).unsigned_abs().bit_len() > WIDEST_INTERMEDIATE { Err(too_large()) } else { Ok(result) }
}
