//! Runs a circuit on many inputs at once: on some at random, or on all.

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{Circuit, Gate, Search, Wire};
use crate::prove::Deadline;

/// Any further inputs are fixed one at a time, which lets constants fold, and the cores share the work.
const MOST_AT_ONCE: usize = 22;
/// Bit `j` of each is bit `i` of `j`.
const COUNTING: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// A circuit with the values of its gates, for `64 * WORDS` cases.
struct Runner<'c, const WORDS: usize> {
    circuit: &'c Circuit,
    /// Each gate's place among the values. One that is no longer read is used again, so that they stay in the cache.
    places: Vec<usize>,
    values: Vec<[u64; WORDS]>,
}

impl<'c, const WORDS: usize> Runner<'c, WORDS> {
    fn new(circuit: &'c Circuit) -> Self {
        let reads = |gate: &Gate| gate.reads().map(|wires| wires.map(Wire::gate));
        let mut last_reader = vec![0; circuit.size()];
        for (at, gate) in circuit.gates.iter().enumerate() {
            reads(gate).into_iter().flatten().for_each(|read| last_reader[read] = at);
        }
        let (mut places, mut free, mut count) = (Vec::with_capacity(circuit.size()), Vec::new(), 0..);
        for (at, gate) in circuit.gates.iter().enumerate() {
            // An input keeps its place, to be read off when a case is found.
            places.extend(reads(gate).and_then(|_| free.pop()).or_else(|| count.next()));
            let is_done = |&read: &usize| last_reader[read] == at && reads(&circuit.gates[read]).is_some();
            free.extend(reads(gate).into_iter().flatten().filter(is_done).map(|read| places[read]));
        }
        Runner { circuit, places, values: vec![[0; WORDS]; count.start] }
    }

    /// Gives the first case that meets the goal.
    fn run(&mut self, mut input: impl FnMut(u32) -> [u64; WORDS]) -> Option<UBig> {
        let Runner { circuit: Circuit { gates, goal }, places, values } = self;
        let flip = |wire: Wire| u64::from(wire.is_negated()).wrapping_neg();
        for (&gate, &place) in gates.iter().zip(&*places) {
            let (Gate::And(a, b) | Gate::Xor(a, b)) = gate else {
                values[place] = if let Gate::Input(number) = gate { input(number) } else { [0; WORDS] };
                continue;
            };
            let [own, left, right] =
                values.get_disjoint_mut([place, places[a.gate()], places[b.gate()]]).expect("they differ");
            let (words, flips) = (own.iter_mut().zip(left.iter().zip(right.iter())), [a, b].map(flip));
            match gate {
                Gate::And(..) => {
                    words.for_each(|(own, (left, right))| *own = (left ^ flips[0]) & (right ^ flips[1]))
                }
                _ => words.for_each(|(own, (left, right))| *own = left ^ right),
            }
        }
        let met = values[places[goal.gate()]].map(|word| word ^ flip(*goal));
        let word = met.iter().position(|&word| word != 0)?;
        let mut ones = UBig::ZERO;
        for (gate, &place) in gates.iter().zip(&*places) {
            if let (Gate::Input(number), 1) = (gate, values[place][word] >> met[word].trailing_zeros() & 1) {
                ones.set_bit(*number as usize);
            }
        }
        Some(ones)
    }
}

impl Circuit {
    pub fn is_met_by(&self, ones: &UBig) -> bool {
        Runner::new(self).run(|number| [u64::from(ones.bit(number as usize)).wrapping_neg()]).is_some()
    }

    /// Tries 128 cases a round, of which some are mostly zeros and some mostly ones.
    pub(super) fn sample(&self, rounds: usize) -> Option<UBig> {
        let (mut random, mut runner) = (ChaCha8Rng::seed_from_u64(0), Runner::new(self));
        (0..rounds).find_map(|_| runner.run(|_| [random.next_u64(), crate::prove::lopsided(&mut random)]))
    }

    pub(super) fn enumerate(&self, deadline: Deadline) -> Search {
        let inputs = self.inputs();
        match inputs.len() {
            0..=11 => self.count::<4>(&inputs, deadline),
            12..=MOST_AT_ONCE => self.count::<64>(&inputs, deadline),
            _ if deadline.has_passed() => Search::GaveUp,
            count => {
                let last = inputs[count - 1];
                let half = |value| self.given(last, value).enumerate(deadline).given(last, value);
                // Near the top the halves go in turn, so that a case that is found ends the search.
                let (first, second) = match count > MOST_AT_ONCE + 6 {
                    true => (half(false), None),
                    false => {
                        let (first, second) = rayon::join(|| half(false), || half(true));
                        (first, Some(second))
                    }
                };
                if first == Search::Impossible { second.unwrap_or_else(|| half(true)) } else { first }
            }
        }
    }

    fn count<const WORDS: usize>(&self, inputs: &[u32], deadline: Deadline) -> Search {
        let mut runner = Runner::<WORDS>::new(self);
        for first in (0..(1usize << inputs.len()).div_ceil(64)).step_by(WORDS) {
            let input = |number| match inputs.partition_point(|&other| other < number) {
                position @ 0..6 => [COUNTING[position]; WORDS],
                position => {
                    std::array::from_fn(|word| ((first + word) as u64 >> (position - 6) & 1).wrapping_neg())
                }
            };
            if deadline.has_passed() {
                return Search::GaveUp;
            } else if let Some(ones) = runner.run(input) {
                return Search::Found(ones);
            }
        }
        Search::Impossible
    }
}
