//! A normal form for arithmetic: polynomials in words, modulo a power of two or any constant. No solver could show that
//! five words have one sum in every order.

use std::collections::BTreeMap;
use std::rc::Rc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::words::{constant, greatest, least};
use super::{Bit, Graph, Word};
use crate::ir::Modular;
use crate::prove::operator::Arithmetic;

/// Past these, the operands count as new variables.
const MOST_TERMS: usize = 4096;
const MOST_DEGREE: usize = 32;
const REGISTER_WIDTHS: [usize; 4] = [8, 16, 32, 64];

/// The variables that are multiplied, in order.
type Monomial = SmallVec<[u32; 4]>;

/// No coefficient is zero.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Polynomial(BTreeMap<Monomial, UBig>);

pub type Rings = FxHashMap<UBig, Ring>;

/// Its words have no leading zeros.
#[derive(Default)]
pub struct Ring {
    modulus: UBig,
    variables: FxHashMap<Word, u32>,
    /// What each word is congruent to.
    polynomials: FxHashMap<Word, Rc<Polynomial>>,
    /// The least residue of each polynomial.
    residues: FxHashMap<Rc<Polynomial>, Word>,
}

fn significant(word: &[Bit]) -> Word {
    word[..word.iter().rposition(|&bit| bit != Bit::ZERO).map_or(0, |last| last + 1)].into()
}

impl Polynomial {
    fn add(&mut self, monomial: Monomial, coefficient: UBig, modulus: &UBig) {
        let sum = (self.0.remove(&monomial).unwrap_or_default() + coefficient) % modulus;
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
    }

    fn degree(&self) -> usize {
        self.0.keys().map(Monomial::len).max().unwrap_or(0)
    }
}

impl Ring {
    /// A word as a constant, or else as a variable of its own.
    fn by_itself(&mut self, word: &Word) -> Rc<Polynomial> {
        let (mut polynomial, greatest) = (Polynomial::default(), greatest(word));
        let is_reduced = greatest < self.modulus;
        if least(word) == greatest {
            polynomial.add(Monomial::new(), greatest, &self.modulus);
        } else {
            let count = self.variables.len() as u32;
            let variable = *self.variables.entry(word.clone()).or_insert(count);
            polynomial.add(smallvec![variable], UBig::ONE, &self.modulus);
        }
        let polynomial = Rc::new(polynomial);
        if is_reduced {
            self.residues.entry(polynomial.clone()).or_insert_with(|| word.clone());
        }
        polynomial
    }

    fn polynomial(&mut self, word: &Word) -> Rc<Polynomial> {
        self.polynomials.get(word).cloned().unwrap_or_else(|| {
            let polynomial = self.by_itself(word);
            self.polynomials.insert(word.clone(), polynomial.clone());
            polynomial
        })
    }

    fn combine(&mut self, kind: Modular, sides: [Word; 2]) -> Polynomial {
        let [mut a, mut b] = sides.each_ref().map(|side| self.polynomial(side));
        let is_too_large = match kind {
            Modular::Multiply => a.0.len() * b.0.len() > MOST_TERMS || a.degree() + b.degree() > MOST_DEGREE,
            _ => a.0.len() + b.0.len() > MOST_TERMS,
        };
        if is_too_large {
            [a, b] = sides.each_ref().map(|side| self.by_itself(side));
        }
        let modulus = &self.modulus;
        let mut result = if kind == Modular::Multiply { Polynomial::default() } else { (*a).clone() };
        for (monomial, coefficient) in &b.0 {
            match kind {
                Modular::Add => result.add(monomial.clone(), coefficient.clone(), modulus),
                Modular::Subtract => result.add(monomial.clone(), modulus - coefficient, modulus),
                Modular::Multiply => a.0.iter().for_each(|(other, factor)| {
                    let mut product = Monomial::from_iter(monomial.iter().chain(other).copied());
                    product.sort_unstable();
                    result.add(product, coefficient * factor, modulus);
                }),
            }
        }
        result
    }
}

impl Graph {
    /// If `word` is `other` shifted left, or its complement, tells their ring what arithmetic that is.
    pub(super) fn note_multiple(&mut self, word: &Word, other: &Word) {
        let (shift, modulus) =
            (word.iter().take_while(|&&bit| bit == Bit::ZERO).count(), UBig::ONE << word.len());
        let (factor, addend) = match word.len() {
            width if width != other.len() || width < REGISTER_WIDTHS[0] || least(word) == greatest(word) => {
                return;
            }
            _ if shift > 0 && word != other && other.starts_with(&word[shift..]) => {
                (UBig::ONE << shift, UBig::ZERO)
            }
            _ if word.iter().zip(other.iter()).all(|(&own, &other)| own == !other) => {
                (&modulus - 1u8, &modulus - 1u8)
            }
            _ => return,
        };
        let ring = self.rings.entry(modulus.clone()).or_insert(Ring { modulus, ..Ring::default() });
        let mut polynomial =
            ring.combine(Modular::Multiply, [significant(other), constant(&factor, word.len() as u32)]);
        polynomial.add(Monomial::new(), addend, &ring.modulus);
        self.size += 2 * polynomial.0.len() * size_of::<(Monomial, UBig)>();
        let polynomial = Rc::new(polynomial);
        ring.polynomials.entry(significant(word)).or_insert_with(|| polynomial.clone());
        ring.residues.entry(polynomial).or_insert_with(|| significant(word));
    }

    /// Those that the same operation gives on a narrower word, so that a short sum in a wide register is the source's.
    fn low_bits(&mut self, operation: &Arithmetic, sides: [&Word; 2]) -> Word {
        match REGISTER_WIDTHS.into_iter().rfind(|&width| width < sides[0].len() && operation.is_upward()) {
            Some(width) => {
                self.in_ring(operation, sides.map(|side| Word::from(&side[..width])).each_ref(), width as u32)
            }
            None => Word::default(),
        }
    }

    pub(super) fn in_ring(&mut self, operation: &Arithmetic, [a, b]: [&Word; 2], width: u32) -> Word {
        let wrapping = || UBig::ONE << width as usize;
        let (kind, modulus, second) = match operation {
            Arithmetic::Add => (Modular::Add, wrapping(), &b[..]),
            Arithmetic::Subtract => (Modular::Subtract, wrapping(), &b[..]),
            Arithmetic::Multiply => (Modular::Multiply, wrapping(), &b[..]),
            Arithmetic::Modular(kind, modulus) => (*kind, modulus.clone(), &b[..]),
            Arithmetic::Remainder if least(b) == greatest(b) && !least(b).is_zero() => {
                (Modular::Add, least(b), &[][..])
            }
            _ => return self.arithmetic(operation, [a, b], &[], width),
        };
        let mut ring = self.rings.remove(&modulus).unwrap_or(Ring { modulus, ..Ring::default() });
        let polynomial = Rc::new(ring.combine(kind, [a, second].map(significant)));
        let residue = ring.residues.get(&polynomial).cloned().unwrap_or_else(|| {
            let residue = significant(&match polynomial.degree() {
                0 => constant(polynomial.0.values().next().unwrap_or(&UBig::ZERO), width),
                _ => {
                    let low = self.low_bits(operation, [a, b]);
                    self.arithmetic(operation, [a, b], &low, width)
                }
            });
            self.size += 2 * polynomial.0.len() * size_of::<(Monomial, UBig)>();
            if least(&residue) != greatest(&residue) {
                ring.polynomials.entry(residue.clone()).or_insert_with(|| polynomial.clone());
            }
            ring.residues.insert(polynomial, residue.clone());
            residue
        });
        self.rings.insert(ring.modulus.clone(), ring);
        residue.iter().copied().chain(std::iter::repeat(Bit::ZERO)).take(width as usize).collect()
    }
}
