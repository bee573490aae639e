//! The bits of each operator's result.

use std::rc::Rc;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::{Atom, Bit, Graph, Operation, SAMPLES, Word, sampled, tables};
use crate::data::bits;
use crate::prove::operator::{Arithmetic, Operator};

/// Arithmetic on no more unknown bits than this is a table.
const MOST_TABULATED_BITS: usize = 8;

pub fn constant(value: &UBig, width: u32) -> Word {
    (0..width as usize).map(|position| Bit::of(value.bit(position))).collect()
}

/// The number that a word is when `unknown` gives the bits that are not constant.
pub fn number(word: &[Bit], mut unknown: impl FnMut(Bit) -> bool) -> UBig {
    let mut value = UBig::ZERO;
    for (position, &bit) in word.iter().enumerate() {
        if bit.constant().unwrap_or_else(|| unknown(bit)) {
            value.set_bit(position);
        }
    }
    value
}

pub fn least(word: &[Bit]) -> UBig {
    number(word, |_| false)
}

pub fn greatest(word: &[Bit]) -> UBig {
    number(word, |_| true)
}

impl Graph {
    pub fn apply(&mut self, operator: &Operator, operands: &[Word], width: u32) -> Word {
        let pairs = |first: usize| operands[first].iter().copied().zip(operands[first + 1].iter().copied());
        let word = match operator {
            Operator::Input(first) => (*first..first + width).map(|number| self.input(number)).collect(),
            Operator::Constant(value) => constant(value, width),
            Operator::Gather(gather) => (gather.runs().iter())
                .flat_map(|run| {
                    let source = run.source.map(|source| &operands[source as usize][run.from as usize..]);
                    (0..run.length as usize).map(move |at| source.map_or(Bit::ZERO, |source| source[at]))
                })
                .collect(),
            Operator::And => pairs(0).map(|(a, b)| self.and(a, b)).collect(),
            Operator::Xor => pairs(0).map(|(a, b)| self.xor(a, b)).collect(),
            Operator::Select => match operands[0][0] {
                Bit::ONE => operands[1].clone(),
                Bit::ZERO => operands[2].clone(),
                condition => pairs(1).map(|(a, b)| self.select(condition, a, b)).collect(),
            },
            Operator::Table(entries) => {
                self.tabulate(operands, width, |index| entries[bits::low_u64(&index[0]) as usize].clone())
            }
            Operator::Arithmetic(Arithmetic::Equal) => {
                let differences = Vec::from_iter(pairs(0).map(|(a, b)| self.xor(a, b)));
                Rc::new([self.are_zeros(differences)])
            }
            Operator::Arithmetic(operation) => self.in_ring(operation, [&operands[0], &operands[1]], width),
            Operator::Real(_) => self.operation(operator.clone(), operands.to_vec(), &[], width, width),
        };
        if matches!(operator, Operator::Gather(_) | Operator::Xor) {
            self.note_multiple(&word, &operands[0]);
        }
        word
    }

    fn are_zeros(&mut self, mut bits: Vec<Bit>) -> Bit {
        bits.retain(|&bit| bit != Bit::ZERO);
        bits.sort_unstable();
        bits.dedup();
        match bits.first() {
            None => Bit::ONE,
            Some(&Bit::ONE) => Bit::ZERO,
            _ => {
                let zeros = constant(&UBig::ZERO, bits.len() as u32);
                self.arithmetic(&Arithmetic::Equal, [&bits.into(), &zeros], &[], 1)[0]
            }
        }
    }

    /// The `low` bits of its result are known.
    pub(super) fn arithmetic(
        &mut self,
        operation: &Arithmetic,
        [a, b]: [&Word; 2],
        low: &[Bit],
        width: u32,
    ) -> Word {
        let (operator, operands) = (Operator::Arithmetic(operation.clone()), vec![a.clone(), b.clone()]);
        let pairs = || a.iter().copied().zip(b.iter().copied());
        let greatest = match operation {
            Arithmetic::Add if pairs().all(|(a, b)| a.min(b) == Bit::ZERO) => {
                return pairs().map(|(a, b)| a.max(b)).collect();
            }
            _ if tables::unknowns(&operands).len() <= MOST_TABULATED_BITS => {
                let width_in = a.len() as u32;
                return self.tabulate(&operands, width, |it| operator.evaluate(&[&it[0], &it[1]], width_in));
            }
            Arithmetic::Less if greatest(a) < least(b) => return Rc::new([Bit::ONE]),
            Arithmetic::Less if least(a) >= greatest(b) || a == b => return Rc::new([Bit::ZERO]),
            Arithmetic::Add => greatest(a) + greatest(b),
            Arithmetic::Multiply => greatest(a) * greatest(b),
            Arithmetic::Divide if !least(b).is_zero() => greatest(a) / least(b),
            Arithmetic::Remainder if !least(b).is_zero() => greatest(a).min(greatest(b) - 1u8),
            Arithmetic::Modular(_, modulus) => modulus - 1u8,
            _ => bits::ones(width),
        };
        self.operation(operator, operands, low, bits::length(&greatest), width)
    }

    /// Its bits above the `significant` ones are known to be zeros.
    fn operation(
        &mut self,
        operator: Operator,
        mut operands: Vec<Word>,
        low: &[Bit],
        significant: u32,
        width: u32,
    ) -> Word {
        if operator.is_commutative() {
            operands.sort();
        }
        let operation = Rc::new(Operation { operator, operands });
        if let Some(known) = self.known_operations.get(&operation) {
            return known.clone();
        }
        let numbers = Vec::from_iter(operation.operands.iter().map(|operand| self.sampled_numbers(operand)));
        let results = Vec::from_iter((0..SAMPLES).map(|sample| {
            let arguments = Vec::from_iter(numbers.iter().map(|operand| &operand[sample]));
            operation.operator.evaluate(&arguments, operation.operands[0].len() as u32)
        }));
        let word = Word::from_iter((0..width).map(|position| match position < significant {
            _ if let Some(&known) = low.get(position as usize) => known,
            true => self.atom(
                Atom::Output(operation.clone(), position),
                sampled(|sample| results[sample].bit(position as usize)),
            ),
            false => Bit::ZERO,
        }));
        self.known_operations.insert(operation, word.clone());
        word
    }
}
