//! The built-ins that join, split and multiply words.

use dashu_int::UBig;

use super::Call;
use crate::data::{Type, bits};
use crate::diagnostics::{Code, Diagnostic};
use crate::sema::aggregates::array_of;
use crate::sema::draft::{Draft, Shape};
use crate::sema::tree::{Builtin, Expr, Kind};
use crate::sema::types::Class;
use crate::sema::{Checked, Checker, Reported, all};
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn rotation(
        &mut self,
        Call { name, arguments, span, .. }: Call,
        builtin: Builtin,
    ) -> Checked<Draft> {
        let (value, count) = (self.infer(&arguments[0]), self.infer(&arguments[1]));
        let count = self.settle_count(count, "a rotation count");
        self.operation(value.shape.clone(), span, move |this, ty| {
            this.require(ty, Class::INTEGERS, name, value.span)?;
            Ok(Kind::Builtin(builtin, vec![this.settle(value, ty)?, count?]))
        })
    }

    pub(super) fn byte_swap(&mut self, call: Call) -> Checked<Draft> {
        let (operands, span) = (self.infer_all(call.arguments), call.arguments[0].span);
        self.same_type(call, operands, Class::INTEGERS, move |this, ty| match ty.bits().unwrap_or(0) % 8 {
            0 => Ok(Builtin::Reverse(8)),
            _ => this.bad_argument("`swap_bytes` needs whole bytes", span, format!("this is `{ty}`")),
        })
    }

    pub(super) fn bit_count(&mut self, call: Call, builtin: Builtin) -> Checked<Draft> {
        let value = self.check_alone(&call.arguments[0])?;
        self.require(&value.ty, Class::INTEGERS, call.name, value.span)?;
        call.giving(Type::Word(32), builtin, vec![value])
    }

    pub(super) fn concatenation(&mut self, call: Call) -> Checked<Draft> {
        let parts = self.infer_all(call.arguments);
        if parts.iter().any(|part| part.shape.is_broken()) {
            return Err(Reported);
        }
        if parts[0].shape.elements().is_none() {
            let words = all(parts.into_iter().map(|part| self.word_operand(call, part)))?;
            let ty = self.word_of(words.iter().map(|(_, width)| u64::from(*width)).sum(), call.span)?;
            return call.giving(ty, Builtin::Concatenate, words.into_iter().map(|(word, _)| word).collect());
        }
        let arrays = all(parts.iter().map(|part| match part.shape.elements() {
            Some(array) => Ok(array),
            None => self.bad_argument(
                "`concat` joins arrays, or words, but not both",
                part.span,
                "this is not an array",
            ),
        }))?;
        let element = arrays.iter().fold(Shape::Never, |shape, (element, _)| shape.merge(element));
        let length =
            self.limited_length(&arrays.iter().map(|(_, length)| UBig::from(*length)).sum(), call.span)?;
        Ok(array_of(element, length, call.span, move |this, element| {
            let parts = parts.into_iter().zip(arrays);
            let parts = all(
                parts.map(|(part, (_, length))| this.settle(part, &Type::array(element.clone(), length)))
            )?;
            Ok(Kind::Builtin(Builtin::Concatenate, parts))
        }))
    }

    pub(super) fn packing(&mut self, call: Call) -> Checked<Draft> {
        let (array, total) = self.word_array(call, &call.arguments[0])?;
        let ty = self.word_of(total, call.span)?;
        call.giving(ty, regrouping(call), vec![array])
    }

    /// `unpack_…` of a word, or `regroup_…` of an array.
    pub(super) fn unpacking(&mut self, call: Call) -> Checked<Draft> {
        let source = if call.name.starts_with("unpack") {
            let draft = self.infer(&call.arguments[0]);
            self.word_operand(call, draft).map(|(word, width)| (word, width.into()))
        } else {
            self.word_array(call, &call.arguments[0])
        };
        let Some([width]) = call.path.generics.as_deref() else {
            let error = Diagnostic::new(
                Code::GenericArguments,
                format!("`{}` needs the width of the elements", call.name),
            )
            .with_label(call.path.span(), "expected one generic argument");
            return self.fail(error.with_help(format!("write it as in `{}::<8>(…)`", call.name)));
        };
        let width = bits::low_u64(&self.constant_argument(width, &Type::Word(32), call.path.span())?.raw());
        let (element, (source, total)) = (self.word_of(width, call.path.span())?, source?);
        if total % width != 0 {
            return self.bad_argument(
                format!("{total} bits do not split into words of {width}"),
                source.span,
                format!("this is `{}`", source.ty),
            );
        }
        let length = self.limited_length(&(total / width).into(), call.span)?;
        let ty = self.within_limits(Type::array(element, length), call.span)?;
        call.giving(ty, regrouping(call), vec![source])
    }

    pub(super) fn wide_product(&mut self, call: Call, classes: &[Class], builtin: Builtin) -> Checked<Draft> {
        let factors = self.operands(call, call.arguments)?;
        let ty = self.resolve(&Shape::common(&factors), call.span)?;
        self.require(&ty, classes, call.name, factors[0].span)?;
        let product = match ty {
            Type::Signed(64) => {
                return self.bad_argument("there is no `i128`", call.span, "this product would need one");
            }
            Type::Signed(width) => Type::Signed(2 * width),
            _ => self.word_of(2 * u64::from(ty.bits().unwrap_or(0)), call.span)?,
        };
        call.giving(product, builtin, self.settle_all(factors, &ty)?)
    }

    pub(super) fn modular(&mut self, call: Call, builtin: fn(UBig) -> Builtin) -> Checked<Draft> {
        let operands = self.operands(call, &call.arguments[..2]);
        let modulus = self.constant_draft(&call.arguments[2], "a modulus")?;
        let mut operands = operands?;
        if let (Shape::Integer(_), Shape::Known(ty @ Type::Word(_))) =
            (Shape::common(&operands), &modulus.shape)
        {
            operands = self.settle_all(operands, ty)?.into_iter().map(Draft::from).collect();
        }
        self.same_type(call, operands, &[Class::Word], move |this, ty| {
            let span = modulus.span;
            match this.evaluate_as(modulus, ty)?.raw() {
                modulus if modulus.is_zero() => {
                    this.bad_argument("the modulus is zero", span, "expected 1 or more")
                }
                modulus => Ok(builtin(modulus)),
            }
        })
    }

    /// An unsigned word that has its own type, and its width.
    pub(super) fn word_operand(&mut self, call: Call, draft: Draft) -> Checked<(Expr, u32)> {
        let word = self.settle_alone(draft)?;
        self.require(&word.ty, &[Class::Word], call.name, word.span)?;
        let width = word.ty.bits().unwrap_or(0);
        Ok((word, width))
    }

    /// An array of unsigned words, and the number of bits in all of them.
    fn word_array(&mut self, call: Call, expr: &ast::Expr) -> Checked<(Expr, u64)> {
        let array = self.check_alone(expr)?;
        match &array.ty {
            Type::Array(element, length) if let Type::Word(width) = **element => {
                let total = u64::from(width) * u64::from(*length);
                Ok((array, total))
            }
            other => {
                let label = format!("this is `{}`", self.show(other));
                self.bad_argument(
                    format!("`{}` takes an array of unsigned words", call.name),
                    expr.span,
                    label,
                )
            }
        }
    }
}

fn regrouping(call: Call) -> Builtin {
    Builtin::Regroup { big_endian: call.name.ends_with("_be") }
}
