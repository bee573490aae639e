//! The built-ins on numbers whose arguments differ in kind.

use super::{Call, FLOAT};
use crate::data::Type;
use crate::sema::draft::{Draft, Shape};
use crate::sema::literals::number;
use crate::sema::tree::{Builtin, Expr, Kind};
use crate::sema::types::Class;
use crate::sema::{Checked, Checker};

const POWERS: &[Class] = &[Class::Word, Class::Signed, Class::Field];

impl Checker<'_> {
    pub(super) fn power(&mut self, call: Call) -> Checked<Draft> {
        let (base, mark) = (self.infer(&call.arguments[0]), self.mark());
        let exponent = self.infer(&call.arguments[1]);
        if self.run_time_cause(mark).is_some() {
            let exponent = self.settle_count(exponent, "an exponent")?;
            return self.operation(base.shape.clone(), call.span, |this, ty| {
                this.require(ty, POWERS, "pow", base.span)?;
                Ok(Kind::Builtin(Builtin::Raise, vec![this.settle(base, ty)?, exponent]))
            });
        }
        self.close(mark, "an exponent")?;
        let exponent = match &exponent.exact {
            Some(exact) => self.exact_exponent(exact, exponent.span)?,
            None => self.evaluate_count(exponent, "an exponent")?,
        };
        self.same_type(call, vec![base], POWERS, |_, _| Ok(Builtin::Power(exponent)))
    }

    pub(super) fn clamping(&mut self, call: Call) -> Checked<Draft> {
        let (operands, span) = (self.infer_all(call.arguments), call.span);
        self.operation(Shape::common(&operands), span, move |this, ty| {
            this.require(ty, Class::ORDERED, "clamp", operands[0].span)?;
            let operands = this.settle_all(operands, ty)?;
            if ordinal(&operands[1]).zip(ordinal(&operands[2])).is_some_and(|(low, high)| low > high) {
                let bounds = operands[1].span.to(operands[2].span);
                return this.bad_argument(
                    "the bounds of `clamp` are reversed",
                    bounds,
                    "the lower comes first",
                );
            }
            Ok(Kind::Builtin(Builtin::Clamp, operands))
        })
    }

    pub(super) fn float_to_bits(&mut self, call: Call) -> Checked<Draft> {
        let float = self.check_alone(&call.arguments[0])?;
        self.require(&float.ty, FLOAT, call.name, float.span)?;
        call.giving(Type::Word(float.ty.bits().unwrap_or(0)), Builtin::ToBits, vec![float])
    }

    pub(super) fn float_from_bits(&mut self, call: Call) -> Checked<Draft> {
        let word = self.infer(&call.arguments[0]);
        let shape = match &word.shape {
            Shape::Integer(_) => Shape::Real(call.span),
            Shape::Known(Type::Word(64)) => Shape::Known(Type::F64),
            _ => Shape::Known(Type::F32),
        };
        self.operation(shape, call.span, |this, ty| {
            Ok(Kind::Builtin(
                Builtin::FromBits,
                vec![this.settle(word, &Type::Word(ty.bits().unwrap_or(0)))?],
            ))
        })
    }
}

/// A constant as a number, near enough to tell that two are the wrong way round.
fn ordinal(expr: &Expr) -> Option<f64> {
    let Kind::Constant(value, _) = &expr.kind else { return None };
    Some(match value.ty {
        Type::F32 => f32::from_bits(value.raw().try_into().ok()?).into(),
        Type::F64 => f64::from_bits(value.raw().try_into().ok()?),
        _ => number(value).to_f64().value(),
    })
}
