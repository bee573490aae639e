//! Prime fields of more than 64 bits. The routines of `helpers/fields.c` do them, in digits that suit the core.
//!
//! A prime just below a power of two is reduced by folding. Any other takes Montgomery's form throughout the program, unless
//! its elements cross the interface; then the general expansion reduces it.

use std::sync::Arc;

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use rustc_hash::FxHashSet;

use super::Path;
use super::expand::InC;
use crate::data::{self, Field, bits};
use crate::ir::{Appender, Builder, Exit, FieldId, Function, Intrinsic, Module, Op, Routine, Type, Value};
use crate::opt::expand::Expander;

fn wide_prime(field: &Field) -> Option<&UBig> {
    matches!(field, Field::Prime(_)).then(|| field.modulus()).filter(|_| field.bits() > 64)
}

/// By how much a prime is below a power of two, if that fits any digit.
fn shortfall(prime: &UBig) -> Option<u32> {
    u32::try_from((UBig::ONE << bits::length(prime) as usize) - prime).ok().filter(|&gap| gap < 1 << 30)
}

/// Puts those fields into Montgomery's form that gain by it, and gives them. Until it is expanded, the module then has
/// a product that the optimiser must not see. With `shows`, the values that traps show are part of the interface.
pub fn to_montgomery(module: &mut Module, shows: bool) -> FxHashSet<FieldId> {
    let signatures = module.entries().map(|(_, signature)| signature);
    let mut seen =
        Vec::from_iter(signatures.flat_map(|it| it.parameters.iter().map(|it| &it.ty).chain([&it.result])));
    for function in module.functions.iter().filter(|_| shows) {
        let traps = function.blocks.iter().filter(|block| matches!(block.exit, Exit::Trap(..)));
        seen.extend(traps.flat_map(|block| block.exit.operands()).filter_map(
            |&shown| match function[shown].op {
                Op::Slot(slot) => Some(&function.slots[slot.index()].ty),
                _ => None,
            },
        ));
    }
    let gains = |field: &Arc<Field>| {
        wide_prime(field).is_some_and(|prime| shortfall(prime).is_none())
            && !seen.iter().any(|ty| holds(ty, field))
    };
    let chosen = Vec::from_iter(module.fields.iter().cloned().enumerate().filter(|(_, field)| gains(field)));
    for (id, field) in &chosen {
        let scaled = |element: &UBig| field.reduce(element << field.bits().next_multiple_of(64) as usize);
        for constant in module.data.iter_mut().filter(|constant| holds(&constant.value.ty, field)) {
            let data::Value { ty, bytes } = Arc::make_mut(&mut constant.value);
            ty.for_each_scalar(0, &mut |offset, scalar| {
                if holds(scalar, field) {
                    let place = &mut bytes[offset as usize..][..scalar.size() as usize];
                    bits::write_le(&scaled(&UBig::from_le_bytes(place)), place);
                }
            });
        }
        module.functions.iter_mut().for_each(|function| convert(function, (*id).into(), &scaled));
    }
    chosen.into_iter().map(|(id, _)| id.into()).collect()
}

fn holds(ty: &data::Type, field: &Arc<Field>) -> bool {
    match ty.innermost() {
        data::Type::Record(record) => record.members.iter().any(|member| holds(&member.ty, field)),
        scalar => matches!(scalar, data::Type::Field(own) if own == field),
    }
}

fn convert(function: &mut Function, field: FieldId, scaled: &impl Fn(&UBig) -> UBig) {
    for instruction in
        function.instructions.iter_mut().filter(|instruction| instruction.ty.field() == Some(field))
    {
        if let Op::Constant(element) = &mut instruction.op {
            *element = scaled(element);
        }
    }
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            let code = &mut Appender { span: function[value].span, function, block };
            let (op, arguments) = code.function.parts(value);
            let (ty, is_own) = (code.ty(value), |value: Value| code.ty(value).field() == Some(field));
            let changed = match (op, arguments) {
                (Op::ToField, &[word]) if is_own(value) => {
                    let element = code.emit(Op::ToField, &[word], ty);
                    Some((Op::Multiply, vec![element, code.constant(ty, scaled(&scaled(&UBig::ONE)))]))
                }
                (Op::FromField, &[element]) if is_own(element) => {
                    Some((Op::FromField, vec![code.binary_constant(Op::Multiply, element, 1u8)]))
                }
                (Op::Power(exponent), _) if is_own(value) && exponent.is_zero() => {
                    Some((Op::Add, vec![code.constant(ty, scaled(&UBig::ONE)), code.constant(ty, 0u8)]))
                }
                _ => None,
            };
            if let Some((op, arguments)) = changed {
                (function[value].op, function[value].arguments) = (op, arguments.into());
            }
            function[block].body.push(value);
        }
    }
}

impl Expander<'_, '_, InC> {
    /// `None` if no routine does it.
    pub(super) fn in_prime_field(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        let (id, word) = (ty.field()?, Type::word(ty.bits()));
        let prime = wide_prime(&self.field(id))?.clone();
        let (&[a, b], is_small) = (operands, self.target().is_small) else { return None };
        let (name, routine, constants) = match op {
            Op::Add => ("field_add", Routine::PrimeSum, vec![(word, prime)]),
            Op::Subtract => ("field_subtract", Routine::PrimeDifference, vec![(word, prime)]),
            Op::Multiply if self.shared.own.in_montgomery_form.contains(&id) => {
                let factor = (-ConstDivisor::new(UBig::ONE << 64).reduce(prime.clone()).inv()?).residue();
                ("field_multiply", Routine::MontgomeryProduct, vec![(word, prime), (Type::word(64), factor)])
            }
            Op::Multiply => {
                ("field_multiply", Routine::FoldedProduct, vec![(Type::word(64), shortfall(&prime)?.into())])
            }
            _ => return None,
        };
        let emit = |this: &mut Expander<InC>, a: Value, b: Value| {
            let mut arguments = vec![a, b];
            arguments.extend(constants.into_iter().map(|(ty, number)| this.constant(ty, number)));
            if *op == Op::Multiply {
                let has_adx = this.shared.own.path == Path::Fast;
                arguments.extend([this.index(this.significant(b)), this.constant(Type::BOOL, has_adx)]);
            }
            this.new.emit(Op::Intrinsic(Intrinsic::Routine(routine)), &arguments, word)
        };
        Some(match (op, self.known(b).filter(|factor| bits::length(factor) <= 32)) {
            // A call would take as long as a sum.
            (Op::Add | Op::Subtract, _) if !is_small => emit(self, a, b),
            (Op::Multiply, Some(factor)) if !is_small => {
                self.subroutine("field_scale", (&Op::Constant(factor.clone()), &[a], ty), true, |this, a| {
                    let factor = this.constant(word, factor);
                    emit(this, a[0], factor)
                })
            }
            (Op::Multiply, _) if a == b => {
                self.subroutine("field_square", (op, &[a], ty), true, |this, a| emit(this, a[0], a[0]))
            }
            _ => {
                self.subroutine(name, (op, operands, ty), true, |this, sides| emit(this, sides[0], sides[1]))
            }
        })
    }
}
