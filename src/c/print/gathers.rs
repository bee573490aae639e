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
        if let (&[source], Some(count)) = (arguments, gather.rotation())
            && matches!(width, 32 | 64)
            && ty == Type::word(self.function.bits(source))
        {
            return self.helpers.call(format!("RotateRight{width}_{count}"), &[self.text(source)]);
        }
        let limbs = Vec::from_iter(
            (0..width)
                .step_by(64)
                .map(|from| Vec::from_iter(Run::slice(gather.runs_of(arguments), from, 64))),
        );
        for &source in arguments {
            let uses = limbs
                .iter()
                .flat_map(|runs| terms(runs.iter().copied()))
                .filter(|term| term.source == source);
            if self.function.bits(source) > 64 || uses.count() > 1 {
                self.hold(source);
            }
        }
        let mut limbs = Vec::from_iter(limbs.iter().map(|runs| match ty.lanes {
            1 => self.limb(runs, width, is_secret),
            _ => self.joined(runs, width, false),
        }));
        if width <= 64 {
            limbs.remove(0)
        } else {
            Text::new(format!("({}){{{{{}}}}}", self.helpers.type_name(ty), Text::list(&limbs)))
        }
    }

    /// A limb of a word of `width` bits, or all of it.
    pub fn limb(&mut self, runs: &[Run<Value>], width: u32, is_secret: bool) -> Text {
        if let [Run { source: Some(source), from, length: 32 }] = *runs
            && from % 32 == 0
            && width == 32
            && self.vectors.contains(&source)
        {
            return Text::new(format!("{}[{}]", self.held_text(source), from / 32));
        }
        // A rotation of one half of a limb.
        if let [low, high] = *runs
            && (width, low.length + high.length, high.from % 32) == (32, 32, 0)
            && high.source.is_some_and(|source| low == Run::of(source, high.from + high.length, low.length))
        {
            let word = self.joined(&[Run { length: 32, ..high }], 32, false);
            return self.helpers.call(format!("RotateRight32_{}", high.length), &[word]);
        }
        let Some(whole) = reversed(runs.iter().copied()) else { return self.joined(runs, width, is_secret) };
        let word = self.term(&terms([whole].into_iter())[0], whole.length);
        self.helpers.call(format!("Swap{}", whole.length), &[word])
    }

    fn joined(&mut self, runs: &[Run<Value>], width: u32, is_secret: bool) -> Text {
        let terms = terms(runs.iter().copied());
        let is_whole = |term: &Term| width == 64 && self.function[term.source].ty == Type::word(64);
        let wrapped = |term: &Term| {
            let is_rest =
                |other: &&Term| other.source == term.source && other.shift.abs_diff(term.shift) == 64;
            terms.iter().find(is_rest).filter(|_| is_whole(term) && terms.len() > 2)
        };
        let pairs = Vec::from_iter(terms.iter().map(|term| (term, wrapped(term))));
        let pairs = pairs.into_iter().filter(|(term, rest)| rest.is_none() || term.shift < 0);
        let texts = pairs.map(|(term, rest)| match self.term(term, holder(width)) {
            _ if let Some(rest) = rest => {
                let turned = self.call(format!("RotateRight64_{}", -term.shift), &[term.source]);
                turned.infix("&", &word(term.mask | rest.mask, 64))
            }
            text if is_secret && terms.len() > 1 && term.shift > 0 => {
                self.helpers.call(format!("Raised{}", holder(width)), &[text])
            }
            text => text,
        });
        texts.reduce(|low, high| low.infix("|", &high)).unwrap_or(word(0, width))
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
