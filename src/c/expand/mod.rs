//! C as a target of `opt/expand`: what an operator or a helper does in one step.
//!
//! Afterwards a shift's count has 32 bits and fits the type that holds the word, both factors of any product have its
//! type, and only words are selected.

mod floats;

use rustc_hash::FxHashSet;

use super::Path;
use crate::data::bits;
use crate::ir::{Builder, Comparison, FieldId, Op, Type, Value};
use crate::opt::expand::{Expander, Instructions};

pub struct InC {
    pub path: Path,
    pub in_montgomery_form: FxHashSet<FieldId>,
}

impl Instructions for InC {
    fn unit(code: &mut Expander<Self>, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        if code.shared.own.path == Path::Fast
            && let Some(result) = code.on_vectors(op, arguments, ty)
        {
            return Some(result);
        }
        let width = arguments.first().map_or(0, |&first| code.bits(first));
        let is_gather = |value: &Value| matches!(code.function()[*value].op, Op::Gather(_));
        let is_plain = match (op, arguments) {
            _ if ty.field().is_some() => return code.in_prime_field(op, arguments, ty),
            // Bytes that are packed only to be combined never need to be one wide word.
            (Op::And | Op::Or | Op::Xor, _) => width <= 64 || !arguments.iter().all(is_gather),
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, &[a, count]) => {
                return Some(code.guarded_shift(op, a, count));
            }
            (Op::RotateLeft | Op::RotateRight, &[a, count]) if matches!(width, 32 | 64) => {
                let count = code.resize(count, 32);
                return Some(code.new.binary(op.clone(), a, count));
            }
            (Op::CarrylessMultiply, &[a, b]) if ty.bits() == width => {
                // The helper for limbs needs more than one.
                let whole =
                    if code.significant(a).max(code.significant(b)) <= 32 { 64 } else { width.max(65) };
                let [a, b] = [a, b].map(|factor| code.resize(factor, whole));
                let product = code.new.binary(op.clone(), a, b);
                return Some(code.resize(product, width));
            }
            (Op::Divide { signed } | Op::Remainder { signed }, _) => {
                // A C compiler need not turn a constant divisor into a factor, and a divider's time varies.
                let may_leak = code.shared.has_secrets && code.known(arguments[1]).is_some();
                !signed && width <= 64 && !may_leak
            }
            (Op::SignExtend | Op::CountOnes, _) => width.max(ty.bits()) <= 64,
            (Op::Add | Op::Subtract | Op::Multiply | Op::Compare(_) | Op::Select | Op::Intrinsic(_), _) => {
                true
            }
            (Op::Load | Op::Store | Op::Copy(_) | Op::Fill, _) => true,
            _ => false,
        };
        is_plain.then(|| code.new.emit(op.clone(), arguments, ty))
    }

    fn on_floats(
        code: &mut Expander<Self>,
        op: &Op,
        arguments: &[Value],
        _: Type,
        ty: Type,
    ) -> Option<Value> {
        code.float_operation(op, arguments, ty)
    }
}

impl Expander<'_, '_, InC> {
    /// C leaves a shift by the width or more undefined.
    fn guarded_shift(&mut self, op: &Op, value: Value, count: Value) -> Value {
        let width = self.bits(value);
        if let Some(count) = self.function().constant(count) {
            let count = bits::clamp(count, width - u32::from(*op == Op::ShiftRightSigned));
            let count = self.index(count);
            return self.new.binary(op.clone(), value, count);
        }
        let count = self.resize(count, self.bits(count).max(32));
        let (limit, low) = (self.constant(self.ty(count), width), self.resize(count, 32));
        let fits = self.compare(Comparison::Less, count, limit);
        if *op == Op::ShiftRightSigned {
            let greatest = self.index(width - 1);
            let count = self.select(fits, low, greatest);
            return self.new.binary(op.clone(), value, count);
        }
        let count = self.binary_constant(Op::And, low, width.next_power_of_two() - 1);
        let (shifted, zero) = (self.new.binary(op.clone(), value, count), self.zero(width));
        self.select(fits, shifted, zero)
    }
}
