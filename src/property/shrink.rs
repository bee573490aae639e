//! Makes the arguments of a failure as plain as it can: slices short, and scalars near zero.

use std::ops::Range;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use crate::data::{Type, Value, bits};
use crate::ir::Module;
use crate::prove::{Given, Trial};

const MOST_TRIALS: u32 = 4000;

struct Shrinker<'a> {
    /// They fail.
    arguments: Vec<Value>,
    trial: &'a dyn Fn(&[Value]) -> Trial,
    trials: u32,
}

pub fn shrink(
    module: &Module,
    given: &[Given],
    arguments: Vec<Value>,
    trial: &dyn Fn(&[Value]) -> Trial,
) -> Vec<Value> {
    let open = Vec::from_iter((0..given.len()).filter(|&at| !matches!(given[at], Given::Value(_))));
    let is_slice =
        |&at: &usize| module.signature.parameters[at].mode.is_slice() && matches!(given[at], Given::Nothing);
    let slices = Vec::from_iter(open.iter().copied().filter(is_slice));
    let mut this = Shrinker { arguments, trial, trials: 0 };
    loop {
        let before = this.arguments.clone();
        // Together first, since their lengths may have to agree.
        this.shorten(&slices);
        slices.iter().for_each(|&slice| this.shorten(&[slice]));
        open.iter().for_each(|&at| this.simplify(at));
        if this.arguments == before {
            return before;
        }
    }
}

fn length(slice: &Value) -> u32 {
    if let Type::Array(_, length) = slice.ty { length } else { 0 }
}

impl Shrinker<'_> {
    /// Keeps the change if it is one, and they still fail.
    fn attempt(&mut self, change: impl FnOnce(&mut [Value])) -> bool {
        if self.trials >= MOST_TRIALS {
            return false;
        }
        let mut changed = self.arguments.clone();
        change(&mut changed);
        let outcome = (changed != self.arguments).then(|| (self.trial)(&changed));
        // Another run that does not end would take as long again.
        self.trials += outcome.map_or(0, |outcome| if outcome == Trial::Open { MOST_TRIALS } else { 1 });
        if outcome == Some(Trial::Fails) {
            self.arguments = changed;
        }
        outcome == Some(Trial::Fails)
    }

    fn shorten(&mut self, slices: &[usize]) {
        let shortest = |this: &Self| slices.iter().map(|&at| length(&this.arguments[at])).min().unwrap_or(0);
        for count in (0..=shortest(self).max(1).ilog2()).rev().map(|power| 1 << power) {
            let mut end = shortest(self);
            while let Some(start) = end.checked_sub(count) {
                self.attempt(|arguments| {
                    slices.iter().for_each(|&at| remove(&mut arguments[at], start..end))
                });
                end = start;
            }
        }
    }

    fn simplify(&mut self, at: usize) {
        let (ty, mut scalars) = (self.arguments[at].ty.clone(), Vec::new());
        if self.attempt(|arguments| arguments[at] = Value::initial(ty.clone())) {
            return;
        }
        ty.for_each_scalar(0, &mut |offset, ty| match ty {
            Type::Complex => scalars.extend([0, 4].map(|part| (offset as usize + part, Type::F32))),
            _ => scalars.push((offset as usize, ty.clone())),
        });
        // Zeros first, so that the trials are not all spent on the first scalars.
        for (offset, ty) in &scalars {
            self.set(at, *offset, Value::initial(ty.clone()));
        }
        scalars.iter().for_each(|(offset, ty)| self.lessen(at, *offset, ty));
    }

    fn set(&mut self, at: usize, offset: usize, scalar: Value) -> bool {
        self.attempt(|arguments| {
            arguments[at].bytes[offset..][..scalar.bytes.len()].copy_from_slice(&scalar.bytes)
        })
    }

    fn lessen(&mut self, at: usize, offset: usize, ty: &Type) {
        let (width, bytes) =
            (ty.bits().unwrap_or(0), &self.arguments[at].bytes[offset..][..ty.size() as usize]);
        let raw = UBig::from_le_bytes(bytes);
        let mut set = |raw: &UBig| self.set(at, offset, Value::scalar(ty.clone(), raw));
        match ty {
            _ if raw.is_zero() => {}
            Type::Enum(enumeration) => {
                let all = (0..enumeration.variants().len()).map(|position| enumeration.raw(position));
                _ = all.take_while(|earlier| *earlier != raw).any(|earlier| set(&earlier));
            }
            Type::F32 => _ = set(&1f32.to_bits().into()),
            Type::F64 => _ = set(&1f64.to_bits().into()),
            Type::Signed(_) if raw.bit(width as usize - 1) => {
                let negated = |size: &UBig| bits::truncate((UBig::ONE << width as usize) - size, width);
                descend(negated(&raw), |size| set(&negated(size)))
            }
            _ => descend(raw, set),
        }
    }
}

/// Tries smaller numbers: with one bit fewer, and then by bisection.
fn descend(mut number: UBig, mut fails: impl FnMut(&UBig) -> bool) {
    for position in (0..number.bit_len()).rev() {
        let mut fewer = number.clone();
        fewer.clear_bit(position);
        if fewer != number && fails(&fewer) {
            number = fewer;
        }
    }
    let mut passes = UBig::ZERO;
    while &passes + 1u8 < number {
        let middle = (&passes + &number) >> 1;
        *if fails(&middle) { &mut number } else { &mut passes } = middle.clone();
    }
}

fn remove(slice: &mut Value, elements: Range<u32>) {
    let Type::Array(element, length) = &slice.ty else { return };
    let size = element.size() as usize;
    slice.bytes.drain(elements.start as usize * size..elements.end as usize * size);
    slice.ty = Type::Array(element.clone(), length - elements.len() as u32);
}
