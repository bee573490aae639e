//! A rearrangement of bits as shifts, rotations, windows and masks.

use dashu_int::UBig;
use smallvec::SmallVec;

use super::selector::Selector;
use crate::backend::catalog::Catalog;
use crate::backend::code::Word;
use crate::data::bits;
use crate::ir::{Function, Op, Run, Value};
use crate::machine::{Meaning, ShiftKind, Span};

/// One register of a value: the first, unless a wide operation made it.
pub type Limb = (Value, u32);

/// A gather taken apart.
pub struct BitSources {
    /// A register's worth.
    pub runs: Vec<Run<Limb>>,
    /// In order of first use.
    pub sources: SmallVec<[Limb; 4]>,
    /// The ones that come from constants.
    pub fixed: UBig,
}

impl BitSources {
    pub fn of(function: &Function, value: Value, word: u32) -> BitSources {
        let (Op::Gather(gather), arguments) = function.parts(value) else {
            unreachable!("only gathers are taken apart")
        };
        let mut bit_sources = BitSources { runs: Vec::new(), sources: SmallVec::new(), fixed: UBig::ZERO };
        for (position, run) in Run::positioned(gather.runs_of(arguments)) {
            let constant = run.source.and_then(|source| function.constant(source));
            let Some(source) = run.source.filter(|_| constant.is_none()) else {
                bit_sources.fixed |= constant
                    .map_or(UBig::ZERO, |constant| bits::extract(constant, run.from, run.length))
                    << position as usize;
                bit_sources.runs.push(Run::zeros(run.length));
                continue;
            };
            let end = run.from + run.length;
            for limb in run.from / word..end.div_ceil(word) {
                let (low, high) = (run.from.max(limb * word), end.min((limb + 1) * word));
                bit_sources.runs.push(Run::of((source, limb), low % word, high - low));
                if !bit_sources.sources.contains(&(source, limb)) {
                    bit_sources.sources.push((source, limb));
                }
            }
        }
        bit_sources.runs.push(Run::zeros(word - gather.bits()));
        bit_sources
    }

    /// The terms whose XOR gives the demanded bits that come from `sources`. `held` tells which bits
    /// of a register may be one.
    pub fn terms(
        &self,
        sources: &[Limb],
        demanded: &UBig,
        held: impl Fn(Limb) -> UBig,
        catalog: &Catalog,
    ) -> Vec<Term> {
        let word = catalog.machine.word_bits;
        let mut terms: Vec<Term> = Vec::new();
        for (position, run) in Run::positioned(self.runs.iter().copied()) {
            let Some(source) = run.source.filter(|source| sources.contains(source)) else { continue };
            let (motion, kept) = (
                Motion::Shift(source, position as i32 - run.from as i32),
                bits::ones(run.length) << position as usize,
            );
            match terms.iter_mut().find(|term| term.motion == motion) {
                _ if (&kept & demanded).is_zero() => {}
                Some(term) => term.kept |= kept,
                None => terms.push(Term { motion, kept, arrives: motion.apply(&held, word) }),
            }
        }
        // What one source loses at the bottom and another at the top can come from one operation.
        for low in (0..terms.len()).rev() {
            let Motion::Shift(low_source, down @ ..0) = terms[low].motion else { continue };
            let partner = terms.iter().enumerate().find_map(|(high, term)| match term.motion {
                Motion::Shift(source, up) if up - down == word as i32 => {
                    let window = Motion::Window(low_source, source, -down as u32);
                    window.meaning(catalog).map(|_| (high, window))
                }
                _ => None,
            });
            if let Some((high, motion)) = partner {
                terms[high] = Term {
                    motion,
                    kept: &terms[low].kept | &terms[high].kept,
                    arrives: motion.apply(&held, word),
                };
                terms.remove(low);
            }
        }
        terms
    }
}

pub struct Term {
    motion: Motion,
    /// The bits that it supplies.
    kept: UBig,
    /// The bits that may be one before any mask.
    arrives: UBig,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    /// Upwards if positive.
    Shift(Limb, i32),
    /// The low word of `high:low`, moved down.
    Window(Limb, Limb, u32),
}

impl Motion {
    fn apply(self, held: impl Fn(Limb) -> UBig, word: u32) -> UBig {
        match self {
            Motion::Shift(source, up) => {
                bits::extract(&(held(source) << word as usize), (word as i32 - up) as u32, word)
            }
            Motion::Window(low, high, down) => {
                bits::extract(&(held(high) << word as usize | held(low)), down, word)
            }
        }
    }

    fn meaning(self, catalog: &Catalog) -> Option<Meaning> {
        let shift = |kind| Some(Meaning::Shift { kind, words: 1 }).filter(|&meaning| catalog.has(meaning));
        let window = Some(Meaning::Window).filter(|&meaning| catalog.has(meaning));
        match self {
            Motion::Shift(_, 0) => None,
            Motion::Shift(_, up) => shift(if up > 0 { ShiftKind::Left } else { ShiftKind::Right }),
            Motion::Window(low, high, _) if low == high => {
                shift(ShiftKind::RotateRight).or(shift(ShiftKind::RotateLeft)).or(window)
            }
            Motion::Window(..) => window,
        }
    }
}

impl Term {
    fn needs_mask(&self, demanded: &UBig) -> bool {
        (&self.arrives & demanded) | &self.kept != self.kept
    }
}

/// Roughly how many operations the terms take, joined.
pub fn cost(terms: &[Term], demanded: &UBig, catalog: &Catalog) -> u32 {
    let moved = terms.iter().filter(|term| !matches!(term.motion, Motion::Shift(_, 0))).count();
    let masked = terms.iter().filter(|term| term.needs_mask(demanded)).count();
    let joins = match catalog.has(Meaning::AnyLogic) {
        true => (terms.len() - masked) / 2,
        false => terms.len().saturating_sub(1),
    };
    (moved + masked + joins) as u32
}

impl Selector<'_, '_> {
    pub(super) fn gather(&mut self, value: Value) {
        if self.quad_permutation(value) || self.narrow_sum(value).is_some() {
            return;
        }
        let bit_sources = BitSources::of(self.function, value, self.word_bits());
        let demanded = self.bits.demanded[value.index()].clone();
        let (mut words, mut rest, mut held) =
            (Vec::new(), bit_sources.sources.to_vec(), bit_sources.fixed.clone());
        for (sources, opcode) in self.permutations.singles(value) {
            if self.selected.pages.can_run(*opcode) {
                words.extend(self.permute(*opcode, sources));
                rest.retain(|source| !sources.contains(source));
                held |= &self.bits.possible[value.index()] | (bits::ones(self.word_bits()) ^ &demanded);
            }
        }
        for term in bit_sources.terms(&rest, &demanded, |limb| self.held(limb), &self.selected.catalog) {
            let is_masked = term.needs_mask(&demanded);
            words.push(self.term(&term, is_masked));
            held |= if is_masked { term.arrives & term.kept } else { term.arrives };
        }
        if !bit_sources.fixed.is_zero() || words.is_empty() {
            words.push(self.constant(&bit_sources.fixed));
        }
        while words.len() > 1 {
            let join = |pair: &[Word]| if pair.len() == 2 { self.plain(Meaning::XOR, pair) } else { pair[0] };
            words = words.chunks(2).map(join).collect();
        }
        self.define(value, &words, held);
    }

    /// A lane adder wraps by itself, which saves the mask after a narrow sum.
    fn narrow_sum(&mut self, value: Value) -> Option<()> {
        let (Op::Gather(gather), &[sum]) = self.function.parts(value) else { return None };
        let ([Run { from: 0, length, .. }]
        | [Run { source: Some(_), from: 0, length }, Run { source: None, .. }]) = *gather.runs()
        else {
            return None;
        };
        let lanes = Span::Lanes(u8::try_from(length).ok()?);
        let (meaning, sides) = match self.function.parts(sum) {
            (Op::Add, &[a, b]) => (Meaning::Add(lanes), [a, b]),
            (Op::Subtract, &[a, b]) => (Meaning::Sub(lanes), [a, b]),
            _ => return None,
        };
        let is_clean = sides.iter().all(|&side| bits::length(&self.held((side, 0))) <= length);
        let needs_mask = bits::length(&self.bits.demanded[value.index()]) > length;
        (is_clean && needs_mask && self.selected.catalog.has(meaning)).then(|| {
            let sides = sides.map(|side| self.word(side));
            let word = self.plain(meaning, &sides);
            self.define(value, &[word], bits::ones(length));
        })
    }

    fn term(&mut self, term: &Term, is_masked: bool) -> Word {
        let word = self.word_bits();
        let (sources, count) = match term.motion {
            Motion::Shift(source, up) => (vec![source], up.unsigned_abs()),
            Motion::Window(low, high, down) => (vec![low, high], down),
        };
        let mut operands: Vec<Word> = sources.into_iter().map(|source| self.limb(source)).collect();
        let mut mask = is_masked.then(|| term.kept.clone());
        // A mask that is too wide for an immediate may fit before the shift.
        if let Motion::Shift(_, 1..) = term.motion
            && let Some(early) =
                mask.take_if(|mask| bits::length(mask) > 32 && bits::length(mask) <= 32 + count)
        {
            let early = self.constant(&(early >> count as usize));
            operands[0] = self.plain(Meaning::AND, &[operands[0], early]);
        }
        let moved = match term.motion.meaning(&self.selected.catalog) {
            None => operands[0],
            Some(Meaning::Window) => {
                self.plain(Meaning::Window, &[operands[0], operands[1], Word::Immediate(count)])
            }
            Some(meaning @ Meaning::Shift { kind: ShiftKind::RotateLeft, .. }) => {
                self.plain(meaning, &[operands[0], Word::Immediate(word - count)])
            }
            Some(meaning) => self.plain(meaning, &[operands[0], Word::Immediate(count)]),
        };
        mask.map_or(moved, |mask| {
            let mask = self.constant(&mask);
            self.plain(Meaning::AND, &[moved, mask])
        })
    }
}
