//! A circuit under construction, each of whose signals is known by its truth table.

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;

use crate::ir::Op;

/// Bit `x` is the signal's value on the input `x`.
pub type Truth = UBig;

/// That of the lowest bit of a function.
pub fn truth(function: impl Fn(u8) -> u8) -> Truth {
    let byte = |high: usize| (0..8).fold(0, |byte, low| byte | (function(8 * high as u8 + low) & 1) << low);
    UBig::from_le_bytes(&std::array::from_fn::<u8, 32, _>(byte))
}

#[derive(Clone)]
pub struct Netlist {
    pub gates: Vec<(Op, usize, usize)>,
    truths: Vec<Truth>,
    known: FxHashMap<Truth, usize>,
}

impl Netlist {
    pub fn new(inputs: u32) -> Netlist {
        let truths = Vec::from_iter((0..inputs).map(|bit| truth(|x| x >> bit)));
        Netlist { gates: Vec::new(), known: truths.iter().cloned().zip(0..).collect(), truths }
    }

    pub fn signals(&self) -> usize {
        self.truths.len()
    }

    pub fn gate(&mut self, op: Op, a: usize, b: usize) -> usize {
        let (left, right) = (&self.truths[a], &self.truths[b]);
        let truth = if op == Op::And { left & right } else { left ^ right };
        *self.known.entry(truth.clone()).or_insert_with(|| {
            self.gates.push((op, a, b));
            self.truths.push(truth);
            self.truths.len() - 1
        })
    }

    /// Any function of the first `inputs` that is 0 at 0, by Davio's expansion. `None` stands for zero.
    pub fn decompose(&mut self, wanted: Truth, inputs: u32) -> Option<usize> {
        if wanted.is_zero() || self.known.contains_key(&wanted) {
            return self.known.get(&wanted).copied();
        }
        let (last, at) = (inputs - 1, |x: u8| u8::from(wanted.bit(x.into())));
        let change = |x: u8| at(x | 1 << last) ^ at(x & !(1 << last));
        let rest = self.decompose(truth(|x| at(x & !(1 << last))), last);
        let factor = self.decompose(truth(|x| change(x) ^ change(0)), last);
        let product = factor.map(|factor| self.gate(Op::And, factor, last as usize));
        let terms = [product, (change(0) == 1).then_some(last as usize), rest];
        terms.into_iter().flatten().reduce(|a, b| self.gate(Op::Xor, a, b))
    }

    /// Signals that are XORs of the `given` ones, with few gates, by the heuristic of Boyar and Peralta: each gate is the
    /// one that brings the wanted signals nearest.
    pub fn sums(&mut self, given: impl IntoIterator<Item = usize>, wanted: &[Truth]) -> Vec<usize> {
        let mut span = Span::default();
        let mut signals =
            Vec::from_iter(given.into_iter().map(|signal| (signal, span.add(&self.truths[signal]))));
        let points = Vec::from_iter(wanted.iter().map(|truth| span.add(truth)));
        // For each point of the span, the fewest signals whose sum it is.
        let mut terms = vec![u8::MAX - 1; 1 << span.0.len()];
        terms[0] = 0;
        let admit = |terms: &mut [u8], new: usize| {
            (0..terms.len()).for_each(|point| terms[point] = terms[point].min(terms[point ^ new] + 1))
        };
        signals.iter().for_each(|&(_, point)| admit(&mut terms, point));
        while points.iter().any(|&point| terms[point] > 1) {
            let pairs =
                signals.iter().enumerate().flat_map(|(at, a)| signals[..at].iter().map(move |b| (*a, *b)));
            let best = pairs.filter(|(a, b)| terms[a.1 ^ b.1] > 1).min_by_key(|(a, b)| {
                let left =
                    points.iter().map(|&point| i32::from(terms[point].min(terms[point ^ a.1 ^ b.1] + 1)));
                (
                    !points.contains(&(a.1 ^ b.1)),
                    left.clone().sum::<i32>(),
                    -left.map(|it| it * it).sum::<i32>(),
                )
            });
            let (a, b) = best.expect("the wanted signals are sums of the given ones");
            signals.push((self.gate(Op::Xor, a.0, b.0), a.1 ^ b.1));
            admit(&mut terms, a.1 ^ b.1);
        }
        wanted.iter().map(|truth| self.known[truth]).collect()
    }
}

/// A basis of some truth tables, in echelon form.
#[derive(Default)]
struct Span(Vec<Truth>);

impl Span {
    /// Gives its coordinates, once the basis has grown to hold it.
    fn add(&mut self, truth: &Truth) -> usize {
        let (mut rest, mut point) = (truth.clone(), 0);
        for (axis, row) in self.0.iter().enumerate() {
            if rest.bit(row.bit_len() - 1) {
                (rest, point) = (rest ^ row, point | 1 << axis);
            }
        }
        if !rest.is_zero() {
            point |= 1 << self.0.len();
            self.0.push(rest);
        }
        point
    }
}
