//! The table of built-in functions, and those whose arguments are all alike.

mod checks;
mod numbers;
mod tables;
mod words;

use std::sync::Arc;

use super::constants::Event;
use super::draft::{Draft, Shape};
use super::scope::Meaning;
use super::tree::{Builtin, Claim, Expr, Kind, Rounding};
use super::types::Class;
use super::{Checked, Checker, Reported};
use crate::data::{Mode, Type, Value};
use crate::diagnostics::{Code, Span};
use crate::syntax::ast::{self, Path};

/// A name, the number of arguments unless any will do, and the check of a call.
pub(super) struct Row(&'static str, Option<usize>, fn(&mut Checker, Call) -> Checked<Draft>);

#[derive(Clone, Copy)]
struct Call<'a> {
    name: &'static str,
    path: &'a Path,
    arguments: &'a [ast::Expr],
    span: Span,
}

const FIELD: &[Class] = &[Class::Field];
const FLOAT: &[Class] = &[Class::Float];

static TABLE: &[Row] = &[
    Row("rotl", Some(2), |this, call| this.rotation(call, Builtin::RotateLeft)),
    Row("rotr", Some(2), |this, call| this.rotation(call, Builtin::RotateRight)),
    Row("concat", None, |this, call| this.concatenation(call)),
    Row("reverse_bits", Some(1), |this, call| this.uniform(call, Class::INTEGERS, Builtin::Reverse(1))),
    Row("swap_bytes", Some(1), |this, call| this.byte_swap(call)),
    Row("count_ones", Some(1), |this, call| this.bit_count(call, Builtin::CountOnes)),
    Row("leading_zeros", Some(1), |this, call| this.bit_count(call, Builtin::LeadingZeros)),
    Row("trailing_zeros", Some(1), |this, call| this.bit_count(call, Builtin::TrailingZeros)),
    Row("saturating_add", Some(2), |this, call| this.uniform(call, Class::INTEGERS, Builtin::SaturatingAdd)),
    Row("saturating_sub", Some(2), |this, call| {
        this.uniform(call, Class::INTEGERS, Builtin::SaturatingSubtract)
    }),
    Row("pack_le", Some(1), |this, call| this.packing(call)),
    Row("pack_be", Some(1), |this, call| this.packing(call)),
    Row("unpack_le", Some(1), |this, call| this.unpacking(call)),
    Row("unpack_be", Some(1), |this, call| this.unpacking(call)),
    Row("regroup_le", Some(1), |this, call| this.unpacking(call)),
    Row("regroup_be", Some(1), |this, call| this.unpacking(call)),
    Row("copy", Some(2), |this, call| this.slice_copy(call)),
    Row("sbox", Some(2), |this, call| this.substitution(call)),
    Row("permute", Some(2), |this, call| this.permutation(call)),
    Row("gf_matrix", Some(3), |this, call| this.matrix_product(call)),
    Row("clmul", Some(2), |this, call| this.wide_product(call, &[Class::Word], Builtin::CarrylessMultiply)),
    Row("mul_wide", Some(2), |this, call| this.wide_product(call, Class::INTEGERS, Builtin::MultiplyWide)),
    Row("add_mod", Some(3), |this, call| this.modular(call, Builtin::AddModulo)),
    Row("sub_mod", Some(3), |this, call| this.modular(call, Builtin::SubtractModulo)),
    Row("mul_mod", Some(3), |this, call| this.modular(call, Builtin::MultiplyModulo)),
    Row("select", Some(3), |this, call| this.selection(call)),
    Row("min", Some(2), |this, call| this.uniform(call, Class::ORDERED, Builtin::Minimum)),
    Row("max", Some(2), |this, call| this.uniform(call, Class::ORDERED, Builtin::Maximum)),
    Row("clamp", Some(3), |this, call| this.clamping(call)),
    Row("floor", Some(1), |this, call| this.uniform(call, FLOAT, Builtin::Round(Rounding::Down))),
    Row("ceil", Some(1), |this, call| this.uniform(call, FLOAT, Builtin::Round(Rounding::Up))),
    Row("round", Some(1), |this, call| this.uniform(call, FLOAT, Builtin::Round(Rounding::Nearest))),
    Row("to_bits", Some(1), |this, call| this.float_to_bits(call)),
    Row("from_bits", Some(1), |this, call| this.float_from_bits(call)),
    Row("abs", Some(1), |this, call| this.uniform(call, &[Class::Signed, Class::Float], Builtin::Absolute)),
    Row("sqrt", Some(1), |this, call| this.uniform(call, FLOAT, Builtin::SquareRoot)),
    Row("square", Some(1), |this, call| this.uniform(call, FIELD, Builtin::Square)),
    Row("inverse", Some(1), |this, call| this.uniform(call, FIELD, Builtin::Inverse)),
    Row("pow", Some(2), |this, call| this.power(call)),
    Row("complex", Some(2), |this, call| this.fixed(call, Type::F32, Type::Complex, Builtin::MakeComplex)),
    Row("conj", Some(1), |this, call| this.fixed(call, Type::Complex, Type::Complex, Builtin::Conjugate)),
    Row("sin", Some(1), |this, call| this.elementary(call, Builtin::Sin)),
    Row("cos", Some(1), |this, call| this.elementary(call, Builtin::Cos)),
    Row("exp", Some(1), |this, call| this.elementary(call, Builtin::Exp)),
    Row("ln", Some(1), |this, call| this.elementary(call, Builtin::Ln)),
    Row("assert", None, |this, call| this.assertion(call, Claim::True)),
    Row("assert_eq", None, |this, call| this.assertion(call, Claim::Equal)),
    Row("assert_near", None, |this, call| this.assertion(call, Claim::Near)),
    Row("assume", Some(1), |this, call| this.assumption(call)),
    Row("static_assert", Some(2), |this, call| this.static_assertion(call)),
    Row("declassify", Some(1), |this, call| this.declassification(call)),
    Row("dbg", Some(1), |this, call| this.probe(call)),
];

/// `f32::from_bits` or `f64::from_bits`.
pub(super) fn from_bits(float: &Type) -> Meaning {
    static ROWS: [Row; 2] = [
        Row("from_bits", Some(1), |this, call| {
            this.fixed(call, Type::Word(32), Type::F32, Builtin::FromBits)
        }),
        Row("from_bits", Some(1), |this, call| {
            this.fixed(call, Type::Word(64), Type::F64, Builtin::FromBits)
        }),
    ];
    Meaning::Builtin(&ROWS[usize::from(*float == Type::F64)])
}

pub(super) fn named(name: &str) -> Option<Meaning> {
    if name == "PI" {
        return Some(Meaning::Constant(Arc::new(Value::scalar(
            Type::F64,
            &std::f64::consts::PI.to_bits().into(),
        ))));
    }
    TABLE.iter().find(|row| row.0 == name).map(Meaning::Builtin)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0).chain(["PI"])
}

impl Call<'_> {
    fn giving(self, ty: Type, builtin: Builtin, arguments: Vec<Expr>) -> Checked<Draft> {
        Ok(Expr { kind: Kind::Builtin(builtin, arguments), ty, span: self.span }.into())
    }

    fn takes_width(self) -> bool {
        self.name.starts_with("unpack") || self.name.starts_with("regroup")
    }
}

impl Checker<'_> {
    pub(super) fn builtin(
        &mut self,
        &Row(name, count, check): &Row,
        path: &Path,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Draft> {
        let call = Call { name, path, arguments, span };
        if !call.takes_width() {
            self.refuse_generics(path)?;
        }
        self.count_arguments(path.last(), count.unwrap_or(arguments.len().max(1)), arguments.len(), span)?;
        check(self, call)
    }

    fn bad_argument<T>(
        &mut self,
        message: impl Into<String>,
        span: Span,
        label: impl Into<String>,
    ) -> Checked<T> {
        self.refuse(Code::InvalidBuiltinArgument, message, span, label)
    }

    /// One or two arguments that must have one type.
    fn operands(&mut self, call: Call, arguments: &[ast::Expr]) -> Checked<Vec<Draft>> {
        match <[Draft; 2]>::try_from(self.infer_all(arguments)) {
            Ok(pair) => self.alike(pair, call.name, call.path.span()).map(Vec::from),
            Err(drafts) => Ok(drafts),
        }
    }

    /// The arguments and the result have one type.
    fn uniform(&mut self, call: Call, classes: &'static [Class], builtin: Builtin) -> Checked<Draft> {
        let operands = self.operands(call, call.arguments)?;
        self.same_type(call, operands, classes, |_, _| Ok(builtin))
    }

    /// A result with the type of `operands`, on which the built-in's constants may depend.
    fn same_type(
        &mut self,
        Call { name, span, .. }: Call,
        operands: Vec<Draft>,
        classes: &'static [Class],
        builtin: impl FnOnce(&mut Checker, &Type) -> Checked<Builtin> + 'static,
    ) -> Checked<Draft> {
        self.operation(Shape::common(&operands), span, move |this, ty| {
            this.require(ty, classes, name, operands[0].span)?;
            let operands = this.settle_all(operands, ty)?;
            Ok(Kind::Builtin(builtin(this, ty)?, operands))
        })
    }

    fn fixed(&mut self, call: Call, parameter: Type, result: Type, builtin: Builtin) -> Checked<Draft> {
        let arguments = self.infer_all(call.arguments);
        call.giving(result, builtin, self.settle_all(arguments, &parameter)?)
    }

    fn elementary(&mut self, call: Call, builtin: Builtin) -> Checked<Draft> {
        self.frame.events.push(Event::CompileTimeCall(call.path.span(), call.span));
        self.fixed(call, Type::F64, Type::F64, builtin)
    }

    fn selection(&mut self, call: Call) -> Checked<Draft> {
        let condition = self.check(&call.arguments[0], &Type::Bool);
        let choices = self.operands(call, &call.arguments[1..])?;
        self.operation(Shape::common(&choices), call.span, move |this, ty| {
            let choices = this.settle_all(choices, ty)?;
            Ok(Kind::Builtin(Builtin::Select, [condition?].into_iter().chain(choices).collect()))
        })
    }

    fn declassification(&mut self, call: Call) -> Checked<Draft> {
        let value = self.infer(&call.arguments[0]);
        self.operation(value.shape.clone(), call.span, |this, ty| {
            Ok(Kind::Builtin(Builtin::Declassify, vec![this.settle(value, ty)?]))
        })
    }

    fn slice_copy(&mut self, call: Call) -> Checked<Draft> {
        let modes = [Mode::Slice { mutable: true }, Mode::Slice { mutable: false }];
        let [destination, source] =
            [0, 1].map(|position| self.argument(&call.arguments[position], modes[position]));
        let (destination, source) = (destination?, source?);
        let mut element = Shape::Never;
        for (given, mode) in [&destination, &source].into_iter().zip(modes) {
            match given.shape(mode) {
                Some(shape) => element = element.merge(&shape),
                None if given.shape(Mode::Value).is_some_and(|shape| shape.is_broken()) => {
                    return Err(Reported);
                }
                None => return self.fail(self.wrong_argument(given, mode, "T")),
            }
        }
        let element = self.resolve(&element, call.span)?;
        let destination = Box::new(self.reference(destination, modes[0], &element)?);
        let source = Box::new(self.reference(source, modes[1], &element)?);
        self.refuse_overlaps([&*destination, &*source].into_iter().zip(modes))?;
        Ok(Expr::unit(Kind::CopySlice { destination, source }, call.span).into())
    }
}
