//! Gathers, as shifts and masks.

use super::statements::Printer;
use super::text::{Text, holder, word};
use crate::ir::{Gather, Run, Type, Value};

/// The bits of one limb of a source that all move by the same distance.
struct Term {
    source: Value,
    limb: u32,
    /// Toward the most significant end.
    shift: i32,
    /// Where they are after the shift.
    mask: u64,
}

fn ones(length: u32) -> u64 {
    u64::MAX >> (64 - length)
}

fn terms(runs: impl Iterator<Item = Run<Value>>) -> Vec<Term> {
    let mut terms = Vec::<Term>::new();
    for (mut position, Run { source, mut from, mut length }) in Run::positioned(runs) {
        while let Some(source) = source.filter(|_| length > 0) {
            let (limb, taken) = (from / 64, length.min(64 - from % 64));
            let (shift, mask) = (position as i32 - (from % 64) as i32, ones(taken) << position);
            match terms.iter_mut().find(|term| (term.source, term.limb, term.shift) == (source, limb, shift))
            {
                Some(term) => term.mask |= mask,
                None => terms.push(Term { source, limb, shift, mask }),
            }
            (position, from, length) = (position + taken, from + taken, length - taken);
        }
    }
    terms
}

/// The word of 32 or 64 bits whose bytes these runs reverse.
fn reversed(runs: impl Iterator<Item = Run<Value>>) -> Option<Run<Value>> {
    let runs: Vec<Run<Value>> = runs.collect();
    let whole = Run { length: 8 * runs.len() as u32, ..*runs.last()? };
    let mut bytes = runs.iter().rev().zip((whole.from..).step_by(8));
    let is_aligned = matches!(whole.length, 32 | 64) && whole.from.is_multiple_of(whole.length);
    (is_aligned && bytes.all(|(&run, from)| run == Run { from, length: 8, ..whole })).then_some(whole)
}

impl Printer<'_, '_> {
    pub fn gather(&mut self, gather: &Gather, arguments: &[Value], ty: Type, is_secret: bool) -> Text {
        let width = ty.bits();
        if let (&[source], &[low, high]) = (arguments, gather.runs())
            && matches!(width, 32 | 64)
            && ty == Type::word(self.function.bits(source))
            && (low, high) == (Run::of(0, high.length, low.length), Run::of(0, 0, high.length))
        {
            return self.helpers.call(format!("RotateRight{width}_{}", high.length), &[self.text(source)]);
        }
        let limb = |from| Run::slice(gather.runs_of(arguments), from, 64);
        let limbs: Vec<Vec<Term>> = (0..width).step_by(64).map(|from| terms(limb(from))).collect();
        for &source in arguments {
            if self.function.bits(source) > 64
                || limbs.iter().flatten().filter(|term| term.source == source).count() > 1
            {
                self.hold(source);
            }
        }
        let limbs = limbs.iter().zip((0..).step_by(64)).map(|(terms, from)| {
            if let Some(whole) = reversed(limb(from)).filter(|_| ty.lanes == 1) {
                let word = self.term(&self::terms([whole].into_iter())[0], whole.length);
                return self.helpers.call(format!("Swap{}", whole.length), &[word]);
            }
            let is_sum = is_secret && ty.lanes == 1 && terms.len() > 1;
            let terms = terms.iter().map(|term| match self.term(term, holder(width)) {
                text if is_sum && term.shift > 0 => {
                    self.helpers.call(format!("Raised{}", holder(width)), &[text])
                }
                text => text,
            });
            terms.reduce(|low, high| low.infix("|", &high)).unwrap_or(word(0, width))
        });
        let mut limbs: Vec<Text> = limbs.collect();
        if width <= 64 {
            limbs.remove(0)
        } else {
            Text::new(format!("({}){{{{{}}}}}", self.helpers.type_name(ty), Text::list(&limbs)))
        }
    }

    fn term(&mut self, &Term { source, limb, shift, mask }: &Term, width: u32) -> Text {
        let (bits, mut text) = (self.function.bits(source), self.text(source));
        if bits > 64 {
            text = Text::new(format!("{text}.limb[{limb}]"));
        } else if holder(bits) < width {
            text = text.cast("uint64_t");
        }
        let (present, count) = (ones(64.min(bits - 64 * limb)), Text::new(shift.abs().to_string()));
        let (mut text, present) = match shift {
            0 => (text, present),
            1.. => (text.infix("<<", &count), present << shift),
            _ => (text.infix(">>", &count), present >> -shift),
        };
        if holder(bits) > width {
            text = text.cast("uint32_t");
        }
        if present & ones(width) == mask { text } else { text.infix("&", &word(mask, width)) }
    }
}
