//! Functions of the input bits, each built once, so that two forms of a cipher meet round by round.
//!
//! A bit is a sum over GF(2) of *atoms*, which is a normal form for all XOR-linear code. `tables.rs` and `rings.rs` add
//! normal forms for look-ups and for arithmetic. What these miss, `sweep.rs` finds by simulation, and proves.

mod cone;
mod rings;
mod search;
mod sweep;
mod tables;
mod window;
mod words;

use std::ops::Not;
use std::rc::Rc;

use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use super::Deadline;
use super::operator::Operator;

/// A longer sum becomes an atom, or a permutation as wide as Keccak would fill memory.
const LONGEST_SUM: usize = 512;
const SAMPLES: usize = 512;

/// A sum of atoms, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// The least significant first.
pub type Word = Rc<[Bit]>;

/// An atom's number is above those of all that it depends on.
type AtomId = u32;

/// The values of a bit on some fixed inputs.
type Samples = [u64; SAMPLES / 64];

enum Atom {
    Input(u32),
    And([Bit; 2]),
    /// A condition, and the bits if it holds and if not.
    Select([Bit; 3]),
    LongSum(Bit),
    /// An index, and the truth table.
    Table(Word, UBig),
    /// One bit of a result. It gets gates only when a search needs them.
    Output(Rc<Operation>, u32),
}

#[derive(PartialEq, Eq, Hash)]
struct Operation {
    operator: Operator,
    operands: Vec<Word>,
}

struct Sum {
    /// In rising order.
    atoms: Rc<[AtomId]>,
    samples: Samples,
}

pub struct Graph {
    atoms: Vec<Atom>,
    sums: Vec<Sum>,
    /// These give the oldest bit that is known to be equal.
    known_sums: FxHashMap<Rc<[AtomId]>, Bit>,
    known_ands: FxHashMap<[Bit; 2], Bit>,
    known_selects: FxHashMap<[Bit; 3], Bit>,
    known_operations: FxHashMap<Rc<Operation>, Word>,
    spans: tables::Spans,
    rings: rings::Rings,
    sweeper: sweep::Sweeper,
    random: ChaCha8Rng,
    pub deadline: Deadline,
    /// Roughly the bytes that it takes.
    pub size: usize,
}

impl Bit {
    pub const ZERO: Bit = Bit(0);
    pub const ONE: Bit = Bit(1);

    pub fn of(value: bool) -> Bit {
        Bit(value.into())
    }

    pub fn constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self.is_negated())
    }

    fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    fn negated_if(self, is_negated: bool) -> Bit {
        Bit(self.0 ^ u32::from(is_negated))
    }

    fn plain(self) -> Bit {
        Bit(self.0 & !1)
    }
}

impl Not for Bit {
    type Output = Bit;
    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

impl Graph {
    pub fn new(deadline: Deadline) -> Graph {
        Graph {
            atoms: Vec::new(),
            sums: vec![Sum { atoms: Rc::new([]), samples: Samples::default() }],
            known_sums: FxHashMap::from_iter([(Rc::from([]), Bit::ZERO)]),
            known_ands: FxHashMap::default(),
            known_selects: FxHashMap::default(),
            known_operations: FxHashMap::default(),
            spans: Default::default(),
            rings: Default::default(),
            sweeper: Default::default(),
            random: ChaCha8Rng::seed_from_u64(0),
            deadline,
            size: 0,
        }
    }

    fn input(&mut self, number: u32) -> Bit {
        let mut samples: Samples = std::array::from_fn(|_| self.random.next_u64());
        samples[0] = super::lopsided(&mut self.random);
        self.atom(Atom::Input(number), samples)
    }

    fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match [a.min(b), a.max(b)] {
            [Bit::ONE, other] => other,
            [a, b] if a == Bit::ZERO || a == !b => Bit::ZERO,
            [a, b] if a == b => a,
            sides if let Some(&known) = self.known_ands.get(&sides) => known,
            sides => {
                let [a, b] = sides.map(|side| self.samples(side));
                let bit = self.atom(Atom::And(sides), std::array::from_fn(|word| a[word] & b[word]));
                self.known_ands.insert(sides, bit);
                bit
            }
        }
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match [a.min(b).plain(), a.max(b).plain()] {
            [Bit::ZERO, other] => other,
            sides => {
                let [left, right] = sides.map(|side| self.samples(side));
                let atoms = in_just_one(self.atoms_of(a), self.atoms_of(b));
                self.sum(&atoms, std::array::from_fn(|word| left[word] ^ right[word]))
            }
        };
        plain.negated_if(a.is_negated() != b.is_negated())
    }

    fn select(&mut self, condition: Bit, a: Bit, b: Bit) -> Bit {
        let [left, right] = [a, b].map(|side| self.atoms_of(side));
        match [condition, a, b] {
            _ if condition.is_negated() => self.select(!condition, b, a),
            // A term that is added under a condition stays in the sum, as it does under a mask.
            _ if left.is_empty()
                || right.is_empty()
                || 2 * in_just_one(left, right).len() <= left.len() + right.len() =>
            {
                let difference = self.xor(a, b);
                let change = self.and(condition, difference);
                self.xor(b, change)
            }
            _ if b.is_negated() => !self.select(condition, !a, !b),
            all if let Some(&known) = self.known_selects.get(&all) => known,
            all => {
                let [holds, a, b] = all.map(|bit| self.samples(bit));
                let bit = self.atom(
                    Atom::Select(all),
                    std::array::from_fn(|at| holds[at] & a[at] | !holds[at] & b[at]),
                );
                self.known_selects.insert(all, bit);
                bit
            }
        }
    }

    fn atoms_of(&self, bit: Bit) -> &[AtomId] {
        &self.sums[bit.0 as usize / 2].atoms
    }

    fn samples(&self, bit: Bit) -> Samples {
        self.sums[bit.0 as usize / 2].samples.map(|word| if bit.is_negated() { !word } else { word })
    }

    fn atom(&mut self, atom: Atom, samples: Samples) -> Bit {
        self.atoms.push(atom);
        self.sum(&[self.atoms.len() as AtomId - 1], samples)
    }

    fn sum(&mut self, atoms: &[AtomId], samples: Samples) -> Bit {
        if let Some(&known) = self.known_sums.get(atoms) {
            return known;
        }
        let atoms = Rc::<[AtomId]>::from(atoms);
        let mut bit = self.add_sum(atoms.clone(), samples);
        if let Some(twin) = self.twin(bit) {
            bit = twin;
        } else {
            if atoms.len() > LONGEST_SUM {
                self.atoms.push(Atom::LongSum(bit));
                let alone = Rc::from([self.atoms.len() as AtomId - 1]);
                bit = self.add_sum(Rc::clone(&alone), samples);
                self.known_sums.insert(alone, bit);
            }
            self.classify(bit);
        }
        self.known_sums.insert(atoms, bit);
        bit
    }

    fn add_sum(&mut self, atoms: Rc<[AtomId]>, samples: Samples) -> Bit {
        self.size += 4 * size_of::<Sum>() + size_of_val(&*atoms);
        self.sums.push(Sum { atoms, samples });
        Bit(2 * (self.sums.len() as u32 - 1))
    }

    /// The number that these bits make in each sample.
    fn sampled_numbers(&self, word: &[Bit]) -> Vec<UBig> {
        let length = word.len().div_ceil(8).max(1);
        let mut bytes = vec![0; SAMPLES * length];
        for (position, &bit) in word.iter().enumerate().filter(|(_, bit)| **bit != Bit::ZERO) {
            let samples = self.samples(bit);
            for (sample, number) in bytes.chunks_mut(length).enumerate() {
                number[position / 8] |=
                    (samples[sample / 64] >> (sample % 64) & 1) as u8 * (1 << (position % 8));
            }
        }
        bytes.chunks(length).map(UBig::from_le_bytes).collect()
    }
}

fn sampled(value: impl Fn(usize) -> bool) -> Samples {
    std::array::from_fn(|word| (0..64).fold(0, |all, bit| all | u64::from(value(64 * word + bit)) << bit))
}

/// The sum of two sums.
fn in_just_one(mut a: &[AtomId], mut b: &[AtomId]) -> Vec<AtomId> {
    let mut all = Vec::with_capacity(a.len() + b.len());
    while let (Some(&left), Some(&right)) = (a.first(), b.first()) {
        if left != right {
            all.push(left.min(right));
        }
        (a, b) = (&a[usize::from(left <= right)..], &b[usize::from(right <= left)..]);
    }
    all.extend(a.iter().chain(b));
    all
}
