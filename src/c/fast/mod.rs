//! The fast path: the instructions of x86-64 and AArch64, found by what they compute. `helpers/fast.c` writes each for both.

mod aes;
mod sha;
mod words;

use super::expand::InC;
use crate::data::{Field, bits};
use crate::ir::{Builder, Intrinsic, Module, Op, Routine, Type, Value};
use crate::opt::expand::Expander;
use crate::opt::{Globals, tidy};

/// The bits that `HasFeatures` takes.
const AES: u32 = 1;
pub const SHA: u32 = 2;
const ADX: u32 = 16;

/// What the instructions work on.
const BLOCK: Type = Type::word(128);

/// As in `HAS_CHAINS`: the rows of a longer product do not fit the registers.
const LONGEST_CHAIN: u32 = 384;

/// Each saves a move with BMI2, and so many are worth a second path.
const LEAST_ROTATIONS: usize = 24;

fn routine(code: &mut impl Builder, routine: Routine, arguments: &[Value]) -> Value {
    code.emit(Op::Intrinsic(Intrinsic::Routine(routine)), arguments, BLOCK)
}

pub fn select(module: &mut Module) {
    let (globals, has_secrets) = (Globals::of(module), module.has_secrets());
    for id in module.callees_first() {
        let function = &mut module.functions[id.index()];
        sha::replace(function);
        aes::replace(function, &globals, has_secrets);
        tidy(function, &globals);
    }
}

/// What `HasFeatures` must find for an expanded module, if it has anything that the portable path lacks.
pub fn features(module: &Module) -> Option<u32> {
    let (mut needs, mut rotations) = (None, 0);
    for function in module.callees_first().into_iter().map(|id| module.function(id)) {
        for instruction in function.placed().map(|value| &function[value]) {
            match &instruction.op {
                Op::Intrinsic(Intrinsic::Routine(routine)) if routine.is_on_vectors() => {
                    *needs.get_or_insert(0) |= if routine.is_of_sha() {
                        SHA
                    } else if instruction.ty == BLOCK {
                        AES
                    } else {
                        0
                    }
                }
                Op::Intrinsic(Intrinsic::Routine(Routine::FoldedProduct | Routine::MontgomeryProduct))
                    if instruction.ty.bits() <= LONGEST_CHAIN =>
                {
                    *needs.get_or_insert(0) |= ADX
                }
                Op::AddLanes(_) | Op::SubtractLanes(_) => _ = needs.get_or_insert(0),
                Op::Gather(gather) => {
                    rotations += usize::from(gather.rotation().is_some() && matches!(gather.bits(), 32 | 64))
                }
                _ => {}
            }
        }
    }
    needs.or((rotations >= LEAST_ROTATIONS).then_some(0))
}

impl Expander<'_, '_, InC> {
    /// What the fast path does in a way of its own.
    pub(super) fn on_vectors(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        let fills_vector = matches!(ty.bits(), 128 | 256);
        match (op, arguments) {
            (Op::Multiply, &[a, b]) if let Some(id) = ty.field() => {
                let Field::Binary(polynomial) = &*self.field(id) else { return None };
                let terms = Some(bits::truncate(polynomial.clone(), 128))
                    .filter(|terms| ty.bits() == 128 && bits::length(terms) <= 64)?;
                let terms = self.constant(BLOCK, terms);
                // The older factor is the likelier to stay the same in a loop.
                Some(routine(self.new, Routine::BinaryProduct, &[a.max(b), a.min(b), terms]))
            }
            _ if ty.field().is_some() => None,
            (Op::CarrylessMultiply, &[a, b]) if ty == self.ty(a) => {
                let [a, b] = [a, b].map(|factor| {
                    let used = self.resize(factor, self.significant(factor).max(1));
                    Vec::from_iter(self.split(used, 64).into_iter().map(|limb| self.resize(limb, 128)))
                });
                let pairs = (0..)
                    .zip(&a)
                    .flat_map(|(i, &x)| (i..).zip(&b).map(move |(place, &y)| (64 * place, [x, y])));
                let terms = pairs.filter(|(place, _)| *place < ty.bits()).map(|(place, factors)| {
                    let product = routine(self.new, Routine::CarrylessProduct, &factors);
                    self.shifted(product, place.into(), ty.bits())
                });
                let terms = terms.collect();
                Some(self.combine(&Op::Xor, terms, ty.bits()))
            }
            (Op::And | Op::Or | Op::Xor | Op::AddLanes(32) | Op::SubtractLanes(32), _) if fills_vector => {
                Some(self.new.emit(op.clone(), arguments, ty))
            }
            (Op::And | Op::Or | Op::Xor, &[a, b]) if ty.bits().is_multiple_of(256) => {
                let pairs = self.split(a, 256).into_iter().zip(self.split(b, 256));
                let vectors = Vec::from_iter(pairs.map(|(a, b)| self.binary(op.clone(), a, b)));
                Some(self.join(&vectors))
            }
            _ => None,
        }
    }
}
