//! Expands the IR into what a target has: wide words, division, fields and tables.
//!
//! The target's [`Operations`](super::target::Operations) say what it has, and its [`Instructions`] emit those that are
//! its own. Afterwards field elements are words. On a target with limbs, no value is wider than a register but for the
//! result of a wide unit; a narrower one is held zero-extended, and arithmetic is done at the register's width.
//! No expansion branches on its operands, or indexes by them where there are secrets.
//!
//! ```text
//! v2: u64 = add v0, v1      becomes      v4: u32 = add v0, v2      with limbs of 32 bits
//!                                        v5: u1 = less v4, v2
//!                                        …
//! ```

mod addition;
mod circuits;
mod conversions;
mod division;
mod expander;
mod fields;
mod memory;
mod multiplication;
mod powers;
mod shifts;
mod tables;

use smallvec::{SmallVec, smallvec};

pub use self::circuits::{Circuit, Inversion, byte_entries, transpose};
pub use self::conversions::Format;
use self::expander::Shared;
pub use self::expander::{Expander, Instructions, pieces};
use super::prune::prune;
use super::rewrite::{Parts, Translation, rewrite};
use super::simplify::{Globals, Simplifier};
use super::target::Target;
use crate::ir::{Builder, Function, Module, Op, Type, Value};

/// Gives `own` back.
pub fn expand<T: Instructions>(module: &mut Module, target: &Target, own: T) -> T {
    let (globals, reached) = (Globals::of(module), module.callees_first());
    let mut shared = Shared {
        own,
        target: target.clone(),
        has_secrets: module.has_secrets(),
        data: std::mem::take(&mut module.data),
        results: module.functions.iter().map(|function| function.results.clone()).collect(),
        subroutines: Vec::new(),
        known: Default::default(),
        circuits: Default::default(),
        depth: 0,
        shares_fields: reached.iter().map(|&id| fields::size(module.function(id))).sum::<u64>()
            > target.expansion / 6,
        unreduced: Default::default(),
    };
    for &id in reached.iter().rev() {
        shared.unreduced.clear();
        module.functions[id.index()] = rewrite(module.function(id), &globals, &mut shared);
        prune(&mut module.functions[id.index()]);
    }
    shared.subroutines.iter_mut().for_each(prune);
    module.functions.append(&mut shared.subroutines);
    module.data = shared.data;
    shared.own
}

impl<T: Instructions> Translation for Shared<T> {
    fn types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        self.limb_types(ty)
    }

    fn instruction(
        &mut self,
        new: &mut Simplifier,
        old: &Function,
        value: Value,
        arguments: &[&[Value]],
    ) -> Parts {
        let ((op, given), ty) = (old.parts(value), old[value].ty);
        match op {
            // The results of a call must follow it at once, and a mark is on each limb.
            Op::Call(_) | Op::Protect => return smallvec![new.emit(op.clone(), &arguments.concat(), ty)],
            Op::Result(position) => {
                let Op::Call(callee) = old[given[0]].op else { unreachable!("verified") };
                let earlier = &self.results[callee.index()][..*position as usize];
                let first = earlier.iter().map(|&ty| self.types(ty).len() as u32).sum();
                let parts = (first..).zip(self.types(ty));
                return parts
                    .map(|(position, ty)| new.emit(Op::Result(position), arguments[0], ty))
                    .collect();
            }
            _ => {}
        }
        let held = if ty.is_float() { self.holder(ty) } else { ty };
        let mut code = Expander { new, shared: self };
        let whole: SmallVec<[Value; 3]> = arguments.iter().map(|limbs| code.whole(limbs)).collect();
        // Once floats are words, only the old types tell them apart.
        let has_floats = ty.is_float() || given.iter().any(|&argument| old[argument].ty.is_float());
        let operand = given.first().map_or(ty, |&first| old[first].ty);
        let of_floats = has_floats.then(|| T::on_floats(&mut code, op, &whole, operand, ty)).flatten();
        let result = of_floats.unwrap_or_else(|| code.emit(op.clone(), &whole, held));
        if ty == Type::VOID { smallvec![result] } else { code.limbs(result) }
    }
}
