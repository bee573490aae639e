//! The IR's operations on floats and on `complex`, as terms. Only signs are modelled; each rounding step is a [`Real`].

use dashu_int::UBig;

use super::operator::{Arithmetic, Operator, Real};
use super::terms::{Term, Terms};
use crate::data::bits;
use crate::ir::{Op, Type};

impl Terms {
    pub fn float(&mut self, op: &Op, given: &[Term], operand: Type, ty: Type) -> Term {
        match (op, given) {
            (Op::MakeComplex, _) => self.join(given),
            _ if operand == Type::COMPLEX => self.complex(op, given),
            (Op::Negate, &[a]) => {
                let sign = self.constant(UBig::ONE << (ty.bits() - 1) as usize, ty.bits());
                self.xor(a, sign)
            }
            (Op::Absolute, &[a]) => {
                let size = self.extract(a, 0, ty.bits() - 1);
                self.resize(size, ty.bits())
            }
            (Op::Subtract, &[a, b]) => {
                let negated = self.float(&Op::Negate, &[b], ty, ty);
                self.float(&Op::Add, &[a, negated], ty, ty)
            }
            _ => self.apply(Operator::Real(Real { op: op.clone(), operand, ty }), given, ty.bits()),
        }
    }

    pub fn single(&mut self, op: Op, given: &[Term]) -> Term {
        self.float(&op, given, Type::F32, Type::F32)
    }

    /// An `f32` or an `f64`, with the same bits for every NaN.
    pub fn with_one_nan(&mut self, real: Term) -> Term {
        let width = self[real].width;
        let fraction = if width == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
        let infinity = self.constant(bits::ones(width - 1 - fraction) << fraction as usize, width - 1);
        let quiet = self.constant(bits::ones(width - fraction) << (fraction - 1) as usize, width);
        let size = self.extract(real, 0, width - 1);
        let is_nan = self.arithmetic(Arithmetic::Less, infinity, size);
        self.select(is_nan, quiet, real)
    }

    fn complex(&mut self, op: &Op, given: &[Term]) -> Term {
        let parts = Vec::from_iter(given.iter().flat_map(|&side| self.split(side, 32)));
        let [a, b, c, d] = std::array::from_fn(|at| parts[at.min(parts.len() - 1)]);
        let mut negated = |part: Term| self.single(Op::Negate, &[part]);
        let result = match op {
            Op::RealPart => return a,
            Op::ImaginaryPart => return b,
            Op::Negate => [negated(a), negated(b)],
            Op::Conjugate => [a, negated(b)],
            Op::TimesJ => [negated(b), a],
            Op::Add | Op::Subtract => [[a, c], [b, d]].map(|sides| self.single(op.clone(), &sides)),
            Op::Multiply => self.product([a, b], [c, d]),
            Op::Scale => [a, b].map(|part| self.single(Op::Multiply, &[part, c])),
            Op::Unscale => [a, b].map(|part| self.single(Op::FloatDivide, &[part, c])),
            Op::FloatDivide => {
                let conjugate = [c, negated(d)];
                let squares = [c, d].map(|part| self.single(Op::Multiply, &[part, part]));
                let norm = self.single(Op::Add, &squares);
                self.product([a, b], conjugate).map(|part| self.single(Op::FloatDivide, &[part, norm]))
            }
            _ => unreachable!("`complex` has no {op:?}"),
        };
        self.join(&result)
    }

    fn product(&mut self, [a, b]: [Term; 2], [c, d]: [Term; 2]) -> [Term; 2] {
        let [ac, bd, ad, bc] =
            [[a, c], [b, d], [a, d], [b, c]].map(|sides| self.single(Op::Multiply, &sides));
        [self.single(Op::Subtract, &[ac, bd]), self.single(Op::Add, &[ad, bc])]
    }
}
