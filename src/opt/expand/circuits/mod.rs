//! An S-box as a circuit of XORs and ANDs, which runs on all its lanes at once, a bit of each in a word. The method is
//! Biham's bitslicing.

mod inversion;
mod netlist;
mod tower;

pub use self::inversion::Inversion;
use self::netlist::Netlist;
use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, Op, Run, Table, Value};

pub struct Circuit {
    /// Each takes two signals. The inputs are the first signals, and each gate is the next.
    gates: Vec<(Op, usize, usize)>,
    /// `None` for a bit that is always zero.
    outputs: Vec<Option<usize>>,
    /// What is XORed into the input and into the output, so that no gate needs to negate.
    flips: [u8; 2],
    input_bits: u32,
}

/// The entries of a table whose lanes are alike, and are no wider than a byte.
pub fn byte_entries(table: &Table) -> Option<Vec<u8>> {
    let is_small = table.input_bits.max(table.output_bits) <= 8;
    (is_small && table.lanes.iter().all(|lane| *lane == table.lanes[0]))
        .then(|| table.lanes[0].iter().map(|entry| bits::low_u64(entry) as u8).collect())
}

impl Circuit {
    pub fn of(table: &Table) -> Option<Circuit> {
        let (entries, mut netlist) = (byte_entries(table)?, Netlist::new(table.input_bits));
        let inversion = Inversion::of(&entries);
        let before = inversion.as_ref().map_or(0, Inversion::origin);
        let entry = |x: u8| entries[usize::from(x ^ before) % entries.len()];
        let wanted = Vec::from_iter(
            (0..table.output_bits).map(|bit| netlist::truth(|x| (entry(x) ^ entry(0)) >> bit)),
        );
        let outputs = match inversion {
            Some(inversion) => {
                let outputs;
                (netlist, outputs) = tower::invert(|x| inversion.input[usize::from(x ^ before)], &wanted);
                outputs.into_iter().map(Some).collect()
            }
            None => wanted.into_iter().map(|truth| netlist.decompose(truth, table.input_bits)).collect(),
        };
        Some(Circuit {
            gates: netlist.gates,
            outputs,
            flips: [before, entry(0)],
            input_bits: table.input_bits,
        })
    }

    /// The inputs, and then what each gate gives.
    fn signals(&self, code: &mut impl Builder, mut signals: Vec<Value>) -> Vec<Value> {
        for (op, a, b) in &self.gates {
            signals.push(code.binary(op.clone(), signals[*a], signals[*b]));
        }
        signals
    }

    /// On words that each hold one bit of all the lanes.
    pub fn on_planes(&self, code: &mut impl Builder, planes: &[Value]) -> Vec<Value> {
        let (ty, [before, after]) = (code.ty(planes[0]), self.flips);
        let flip = |bit: usize, by: u8| bits::ones(ty.bits()) * (by >> bit & 1);
        let inputs = planes
            .iter()
            .enumerate()
            .map(|(bit, &plane)| code.binary_constant(Op::Xor, plane, flip(bit, before)));
        let (inputs, zero) = (inputs.collect(), code.constant(ty, 0u8));
        let signals = self.signals(code, inputs);
        let outputs = self.outputs.iter().map(|output| output.map_or(zero, |signal| signals[signal]));
        outputs
            .enumerate()
            .map(|(bit, plane)| code.binary_constant(Op::Xor, plane, flip(bit, after)))
            .collect()
    }

    fn output_bits(&self) -> u32 {
        self.outputs.len() as u32
    }

    /// The bits that a lane takes in a word.
    fn stride(&self) -> u32 {
        self.input_bits.max(self.output_bits()).next_power_of_two()
    }

    /// Roughly its operations on so many lanes, in words of so many bits.
    pub fn cost(&self, lanes: u32, word_bits: u32) -> u32 {
        let words = (lanes * self.stride()).div_ceil(word_bits);
        lanes.div_ceil(word_bits) * (self.gates.len() as u32 + 4 * self.stride()) + 12 * words
    }
}

impl<T: Instructions> Expander<'_, '_, T> {
    pub(super) fn run_circuit(&mut self, circuit: &Circuit, value: Value) -> Value {
        let (stride, input_bits, output_bits) = (circuit.stride(), circuit.input_bits, circuit.output_bits());
        let lanes = self.bits(value) / input_bits;
        let spread = self.gather((0..lanes).flat_map(|lane| {
            [Run::of(value, lane * input_bits, input_bits), Run::zeros(stride - input_bits)]
        }));
        // C may run on a core of 32 bits, where each gate on a longer word is two operations.
        let word_bits = if self.has().any_width && lanes <= 32 { 32 } else { self.word_bits() };
        let words = self.split(spread, word_bits);
        let words =
            Vec::from_iter(words.chunks(stride as usize).flat_map(|words| self.sliced(circuit, words)));
        let whole = self.assemble(&words, lanes * stride);
        self.gather((0..lanes).map(|lane| Run::of(whole, lane * stride, output_bits)))
    }

    /// With fewer words than a lane has bits, each word holds several planes, and the gates also work on bits that are
    /// thrown away.
    fn sliced(&mut self, circuit: &Circuit, given: &[Value]) -> Vec<Value> {
        let (width, stride, count) = (self.bits(given[0]), circuit.stride(), given.len().next_power_of_two());
        let in_each_lane = |pattern: u32| bits::ones(width) / bits::ones(stride) * pattern;
        let flip = |this: &mut Self, words: &[Value], by: u8| {
            Vec::from_iter(
                words.iter().map(|&word| this.binary_constant(Op::Xor, word, in_each_lane(by.into()))),
            )
        };
        let mut words = flip(self, given, circuit.flips[0]);
        words.resize(count, self.zero(width));
        transpose(self, &mut words);
        let place = |bit: usize| (bit / count * count) as i64;
        let planes =
            (0..circuit.input_bits as usize).map(|bit| self.shifted(words[bit % count], -place(bit), width));
        let planes = planes.collect();
        let signals = circuit.signals(self, planes);
        words.fill(self.zero(width));
        for (bit, signal) in
            circuit.outputs.iter().enumerate().filter_map(|(bit, signal)| Some((bit, (*signal)?)))
        {
            let plane = self.binary_constant(Op::And, signals[signal], in_each_lane((1 << count) - 1));
            let plane = self.shifted(plane, place(bit), width);
            words[bit % count] = self.binary(Op::Or, words[bit % count], plane);
        }
        transpose(self, &mut words);
        flip(self, &words[..given.len()], circuit.flips[1])
    }
}

/// Exchanges each word's number with the low bits of each bit's position, by the swaps of May, Penna and Clark.
pub fn transpose(code: &mut impl Builder, words: &mut [Value]) {
    let width = code.bits(words[0]);
    for step in (0..words.len().ilog2()).map(|stage| 1u32 << stage) {
        let mask = bits::ones(width) / bits::ones(2 * step) * bits::ones(step);
        for low in (0..words.len()).filter(|&low| low as u32 & step == 0) {
            let high = low + step as usize;
            let lowered = code.gather([Run::of(words[low], step, width - step), Run::zeros(step)]);
            let difference = code.binary(Op::Xor, lowered, words[high]);
            let difference = code.binary_constant(Op::And, difference, mask.clone());
            let raised = code.gather([Run::zeros(step), Run::of(difference, 0, width - step)]);
            words[high] = code.binary(Op::Xor, words[high], difference);
            words[low] = code.binary(Op::Xor, words[low], raised);
        }
    }
}
