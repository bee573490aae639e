//! Normal forms of the 32-bit words of a block, by which the rounds of a hash are found however they are spelt.

use std::collections::BTreeMap;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::data::bits;
use crate::ir::{BlockId, Function, Op, Type, Value};

/// A longer sum stands for itself.
const MOST_TERMS: usize = 512;

/// Multiples of words that are no sums, and a constant.
#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    pub terms: BTreeMap<Value, u32>,
    pub constant: u32,
}

impl Sum {
    fn plus(mut self, other: &Sum, factor: u32) -> Sum {
        for (&term, &multiple) in &other.terms {
            let own = self.terms.entry(term).or_default();
            *own = own.wrapping_add(multiple.wrapping_mul(factor));
        }
        self.terms.retain(|_, multiple| *multiple != 0);
        Sum { constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)), ..self }
    }
}

/// What each bit of a word adds to a linear function of it.
type Images = [u32; 32];

fn images(function: impl Fn(u32) -> u32) -> Images {
    std::array::from_fn(|bit| function(1 << bit))
}

/// A function that works on each bit of three words alike.
pub type Bitwise = fn(u32, u32, u32) -> u32;

pub struct Words<'f> {
    pub function: &'f Function,
    sums: FxHashMap<Value, Sum>,
    /// The words that have these terms, the earliest first.
    by_terms: FxHashMap<BTreeMap<Value, u32>, Vec<Value>>,
    /// For each term, the first sums that have it.
    holders: FxHashMap<Value, Vec<Value>>,
    linear: FxHashMap<(Value, Images), Value>,
    /// By their three operands, in ascending order.
    bitwise: BTreeMap<[Value; 3], Vec<Value>>,
}

impl<'f> Words<'f> {
    pub fn of(function: &'f Function, block: BlockId) -> Words<'f> {
        let (sums, by_terms, holders, linear, bitwise) = Default::default();
        let mut words = Words { function, sums, by_terms, holders, linear, bitwise };
        let (mut maps, mut operands) = (FxHashMap::default(), FxHashMap::<Value, Vec<Value>>::default());
        for &value in function[block].body.iter().filter(|&&value| function[value].ty == Type::INDEX) {
            let (op, arguments) = function.parts(value);
            // The maps that it may be of its argument: as a whole, or of what that is a map of.
            let as_map = |of: Value| {
                [(of, images(|x| x))].into_iter().chain(maps.get(&of).cloned().into_iter().flatten())
            };
            let mut own: Vec<(Value, Images)> = Vec::new();
            match (op, arguments) {
                (Op::Add | Op::Subtract, &[a, b]) => words.add_sum(
                    value,
                    words.sum(a).plus(&words.sum(b), if *op == Op::Add { 1 } else { u32::MAX }),
                ),
                (Op::Gather(gather), &[a]) if function[a].ty == Type::INDEX => {
                    let moved = |image: u32| bits::low_u64(&gather.apply(&[&UBig::from(image)])) as u32;
                    own.extend(as_map(a).map(|(source, images)| (source, images.map(moved))).take(3));
                }
                (Op::Xor, &[a, b]) => own.extend(as_map(a).filter_map(|(source, left)| {
                    let (_, right) = as_map(b).find(|(other, _)| *other == source)?;
                    Some((source, std::array::from_fn(|bit| left[bit] ^ right[bit])))
                })),
                _ => {}
            }
            own.iter().for_each(|&map| _ = words.linear.entry(map).or_insert(value));
            maps.insert(value, own);
            if matches!(op, Op::And | Op::Or | Op::Xor) {
                let varying = arguments.iter().filter(|&&argument| function.constant(argument).is_none());
                let mut own =
                    Vec::from_iter(varying.flat_map(|it| operands.get(it).cloned().unwrap_or(vec![*it])));
                own.sort();
                own.dedup();
                own[..]
                    .try_into()
                    .into_iter()
                    .for_each(|three| words.bitwise.entry(three).or_default().push(value));
                operands.extend((own.len() <= 3).then_some((value, own)));
            }
        }
        words
    }

    fn add_sum(&mut self, value: Value, sum: Sum) {
        if sum.terms.len() <= MOST_TERMS {
            for holders in sum.terms.keys() {
                let holders = self.holders.entry(*holders).or_default();
                holders.extend((holders.len() < 16).then_some(value));
            }
            self.by_terms.entry(sum.terms.clone()).or_default().push(value);
            self.sums.insert(value, sum);
        }
    }

    pub fn sum(&self, value: Value) -> Sum {
        self.sums.get(&value).cloned().unwrap_or_else(|| match self.function.small_constant(value) {
            Some(constant) => Sum { constant, ..Sum::default() },
            None => Sum { terms: [(value, 1)].into(), constant: 0 },
        })
    }

    /// The sum of the `added` words, less the others.
    pub fn total(&self, added: &[Value], taken: &[Value]) -> Sum {
        let signed = added.iter().map(|word| (word, 1)).chain(taken.iter().map(|word| (word, u32::MAX)));
        signed.fold(Sum::default(), |sum, (&word, sign)| sum.plus(&self.sum(word), sign))
    }

    fn with_terms(&self, sum: &Sum) -> impl Iterator<Item = Value> {
        let alone = sum.terms.iter().filter(|&(_, &multiple)| sum.terms.len() == 1 && multiple == 1);
        alone.map(|(&term, _)| term).chain(self.by_terms.get(&sum.terms).into_iter().flatten().copied())
    }

    pub fn equal_to(&self, sum: &Sum) -> Option<Value> {
        self.with_terms(sum).find(|&word| self.sum(word) == *sum)
    }

    /// The earliest word that a constant makes into `sum`, and that constant. A constant alone needs no word.
    pub fn near(&self, sum: &Sum) -> Option<(Option<Value>, u32)> {
        match self.with_terms(sum).next() {
            Some(word) => Some((Some(word), sum.constant.wrapping_sub(self.sum(word).constant))),
            None => sum.terms.is_empty().then_some((None, sum.constant)),
        }
    }

    pub fn sums_with(&self, term: Value) -> impl Iterator<Item = Value> {
        self.holders.get(&term).into_iter().flatten().copied()
    }

    /// The word that is this linear function of `source`.
    pub fn mapped(&self, source: Value, function: impl Fn(u32) -> u32) -> Option<Value> {
        self.linear.get(&(source, images(function))).copied()
    }

    /// The words that are this linear function of another, each with that other.
    pub fn all_mapped(&self, function: impl Fn(u32) -> u32) -> FxHashMap<Value, Value> {
        let wanted = images(function);
        let found = self.linear.iter().filter(|((_, images), _)| *images == wanted);
        found.map(|(&(source, _), &word)| (word, source)).collect()
    }

    pub fn combined(&self, operands: [Value; 3], function: Bitwise) -> Option<Value> {
        const PATTERNS: [u32; 3] = [0xaa, 0xcc, 0xf0];
        let mut sorted = operands;
        sorted.sort();
        let wanted = function(PATTERNS[0], PATTERNS[1], PATTERNS[2]) & 0xff;
        let given = operands.into_iter().zip(PATTERNS).collect::<FxHashMap<_, _>>();
        self.bitwise
            .get(&sorted)?
            .iter()
            .copied()
            .find(|&word| self.truth(word, &mut given.clone()) == Some(wanted))
    }

    fn truth(&self, word: Value, known: &mut FxHashMap<Value, u32>) -> Option<u32> {
        let truth = match self.function.parts(word) {
            _ if let Some(&truth) = known.get(&word) => truth,
            _ if self.function.small_constant(word) == Some(u32::MAX) => 0xff,
            (Op::And, &[a, b]) => self.truth(a, known)? & self.truth(b, known)?,
            (Op::Or, &[a, b]) => self.truth(a, known)? | self.truth(b, known)?,
            (Op::Xor, &[a, b]) => self.truth(a, known)? ^ self.truth(b, known)?,
            _ => return None,
        };
        known.insert(word, truth);
        Some(truth)
    }

    /// Each word that is this function of three others, with those in each order that fits; the earliest first.
    pub fn all_combined(&self, function: Bitwise) -> Vec<(Value, [Value; 3])> {
        let orders =
            |&[a, b, c]: &[Value; 3]| [[a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]];
        let found = self
            .bitwise
            .keys()
            .flat_map(orders)
            .filter_map(|order| Some((self.combined(order, function)?, order)));
        let mut found: Vec<_> = found.collect();
        found.sort();
        found
    }

    /// The words whose XOR it is, in ascending order, looking no further than those that `stop`.
    pub fn xored(&self, word: Value, stop: &[Value], depth: u32) -> Vec<Value> {
        let mut terms = match self.function.parts(word) {
            (Op::Xor, &[a, b]) if depth > 0 && !stop.contains(&word) => {
                [self.xored(a, stop, depth - 1), self.xored(b, stop, depth - 1)].concat()
            }
            _ => vec![word],
        };
        terms.sort();
        terms
    }
}
