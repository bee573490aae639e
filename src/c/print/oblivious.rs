//! Operations on secrets.
//!
//! A C compiler makes a jump of a comparison, of a choice that it recognises, or within a routine that it calls for an
//! operation which the core lacks. So code on secrets has no comparison, and is built from the helpers of `words.c`,
//! which use only what every core has. And a barrier follows each operation from which the compiler could learn
//! something, so it never sees enough to recognise a choice or to invent a product.

use super::statements::Printer;
use super::text::{Text, holder, suffix, word};
use crate::data::bits;
use crate::ir::{Comparison, Intrinsic, Op, Type, Value};

impl Printer<'_, '_> {
    pub fn oblivious(&mut self, value: Value) -> Text {
        let function = self.function;
        let ((op, arguments), ty) = (function.parts(value), function[value].ty);
        let is_long = ty.is_word() && ty.lanes == 1 && (33..=64).contains(&ty.bits());
        let text = match (op, arguments) {
            (&Op::Compare(comparison), &[a, b]) => self.order(comparison, a, b),
            (Op::Gather(gather), _) => self.gather(gather, arguments, ty, true),
            (Op::Xor, &[a, b]) if ty == Type::BOOL => self.text(a).infix("^", &self.text(b)),
            (Op::Multiply, &[a, b]) if ty.is_word() && ty.bits() <= 64 => {
                let are_short =
                    [a, b].iter().all(|factor| bits::length(&self.possible[factor.index()]) <= 32);
                let product = if is_long && are_short {
                    let [a, b] = [a, b].map(|factor| self.text(factor).cast("uint32_t"));
                    self.helpers.call("Product", &[a, b, word(0, 32), word(0, 32)])
                } else {
                    self.call(format!("Multiply{}", holder(ty.bits())), arguments)
                };
                self.helpers.trimmed(product, ty)
            }
            (Op::Add | Op::Subtract | Op::ShiftLeft | Op::ShiftRight, _) if is_long => {
                self.helpers.trimmed(self.call(format!("{op:?}64"), arguments), ty)
            }
            (Op::ShiftRightSigned, &[a, count]) if is_long && function.constant(count).is_none() => {
                let arguments = [self.signed(a).cast("uint64_t"), self.text(count)];
                self.helpers.trimmed(self.helpers.call("ShiftRightSigned64", &arguments), ty)
            }
            // Cutting a mask to its width is already a choice between two values.
            (Op::ShiftRightSigned | Op::SignExtend, &[a, ..]) if ty.bits() != holder(ty.bits()) => {
                let mut whole = self.signed(a);
                if let Some(&count) = arguments.get(1) {
                    whole = whole.infix(">>", &self.text(count));
                }
                self.helpers.trimmed(self.helpers.hidden(whole.cast(self.helpers.type_name(ty)), ty), ty)
            }
            (Op::WordToFloat { .. }, &[a]) => {
                self.helpers.call(format!("FromInteger{}", ty.bits()), &[self.signed(a)])
            }
            _ if matches!(op, Op::Intrinsic(Intrinsic::Hide | Intrinsic::Opaque)) => {
                return self.expression(value);
            }
            _ => self.expression(value),
        };
        if self.is_telling(value) { self.helpers.hidden(text, ty) } else { text }
    }

    /// Whether the compiler could use what it knows of the value. It cannot, if bits of unknown operands are only moved
    /// or combined one by one, and at least the low byte of each register is left unknown.
    fn is_telling(&self, value: Value) -> bool {
        let ((op, arguments), possible) = (self.function.parts(value), &self.possible[value.index()]);
        let is_bitwise = match op {
            Op::And | Op::Xor | Op::Gather(_) | Op::Load => true,
            Op::Or => self.function.constant(arguments[1]).is_none(),
            _ => matches!(op, Op::Intrinsic(Intrinsic::LittleEndian | Intrinsic::Pack)),
        };
        let mut registers =
            possible.as_words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
        registers.resize(registers.len().next_multiple_of(4), 0);
        !is_bitwise || registers.chunks(4).any(|bytes| bytes != [0; 4] && bytes[0] != 0xff)
    }

    fn order(&mut self, comparison: Comparison, a: Value, b: Value) -> Text {
        use Comparison::{Equal, Less, NotEqual, SignedLess};
        let ty = self.function[a].ty;
        let [a, b] = [a, b].map(|side| match self.text(side) {
            text if comparison.is_signed() => text.infix("^", &word(1 << (ty.bits() - 1), ty.bits())),
            text => text,
        });
        let test = match comparison {
            Equal | NotEqual if ty.bits() > 64 => self.helpers.call(format!("Equal{}", suffix(ty)), &[a, b]),
            Equal | NotEqual => self.helpers.call(format!("IsZero{}", suffix(ty)), &[a.infix("^", &b)]),
            Less | SignedLess => self.helpers.call(format!("Less{}", suffix(ty)), &[a, b]),
            _ => self.helpers.call(format!("Less{}", suffix(ty)), &[b, a]),
        };
        if matches!(comparison, Equal | Less | SignedLess) { test } else { test.infix("^", &word(1, 32)) }
    }
}
