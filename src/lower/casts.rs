//! Conversions between two different scalar types.

use super::lowerer::Lowerer;
use crate::data;
use crate::ir::{Builder, Op, Scalar, Type, Value};
use crate::sema::tree::Expr;

impl<'a> Lowerer<'a> {
    pub(super) fn cast(&mut self, source: &'a Expr, to: &data::Type) -> Value {
        let (value, ty) = (self.value(source), self.scalar_type(to));
        let [from_signed, to_signed] =
            [&source.ty, to].map(|ty| matches!(ty.underlying(), data::Type::Signed(_)));
        let op = match (self.ty(value).scalar, ty.scalar) {
            (Scalar::Word(_), Scalar::Word(width)) if from_signed => return self.resize_signed(value, width),
            (Scalar::Word(_), Scalar::Word(width)) => return self.resize(value, width),
            (Scalar::Field { bits, .. }, _) => {
                let canonical = self.emit(Op::FromField, &[value], Type::word(bits));
                return self.resize(canonical, ty.bits());
            }
            (_, Scalar::Complex) => {
                let zero = self.constant(Type::F32, 0u8);
                return self.emit(Op::MakeComplex, &[value, zero], ty);
            }
            (_, Scalar::Field { .. }) => Op::ToField,
            (Scalar::Word(_), _) => Op::WordToFloat { signed: from_signed },
            (_, Scalar::Word(_)) => Op::FloatToWord { signed: to_signed },
            _ => Op::FloatToFloat,
        };
        self.emit(op, &[value], ty)
    }
}
