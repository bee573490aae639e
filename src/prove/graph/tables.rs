//! A normal form for look-ups. The functions of one index are a vector space, and only a basis of it gets atoms. So a
//! table that has a linear map folded into it is that map of the plain table, and a table of a table is one table.

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;

use super::words::number;
use super::{Atom, Bit, Graph, Word, sampled};
use crate::data::bits;

pub type Spans = FxHashMap<Word, Span>;

/// The functions of an index that have bits, with their truth tables in echelon form.
#[derive(Default)]
pub struct Span {
    members: Vec<Bit>,
    /// By its highest bit: a truth table, and the members whose sum it is.
    rows: FxHashMap<usize, (UBig, UBig)>,
}

impl Span {
    /// What is left of a truth table, and the members that were taken from it.
    fn reduce(&self, truth: &UBig) -> (UBig, UBig) {
        let (mut rest, mut members) = (truth.clone(), UBig::ZERO);
        while let Some(row) = self.rows.get(&rest.bit_len()) {
            rest ^= &row.0;
            members ^= &row.1;
        }
        (rest, members)
    }

    /// The function must not be a sum of members.
    fn add(&mut self, truth: &UBig, bit: Bit) {
        let (rest, mut members) = self.reduce(truth);
        members.set_bit(self.members.len());
        self.members.push(bit);
        self.rows.insert(rest.bit_len(), (rest, members));
    }
}

/// The distinct sums in some words, in order.
pub fn unknowns(words: &[Word]) -> Vec<Bit> {
    let bits = words.iter().flat_map(|word| word.iter()).filter(|bit| bit.constant().is_none());
    let mut bits = Vec::from_iter(bits.map(|bit| bit.plain()));
    bits.sort_unstable();
    bits.dedup();
    bits
}

fn truth_table(inputs: usize, value: impl Fn(usize) -> bool) -> UBig {
    let mut truth = UBig::ZERO;
    (0..1 << inputs).rev().filter(|&row| value(row)).for_each(|row| truth.set_bit(row));
    truth
}

impl Graph {
    /// `function` is called for each value that the operands can have.
    pub(super) fn tabulate(
        &mut self,
        operands: &[Word],
        width: u32,
        function: impl Fn(&[UBig]) -> UBig,
    ) -> Word {
        let unknowns = unknowns(operands);
        let (index, truths) = self.as_look_ups(&unknowns).unwrap_or_else(|| {
            let inputs = unknowns.len();
            (
                unknowns[..].into(),
                (0..inputs).map(|at| truth_table(inputs, |row| row >> at & 1 == 1)).collect(),
            )
        });
        let entries = Vec::from_iter((0..1 << index.len()).map(|row| {
            let value = |bit: Bit| {
                truths[unknowns.partition_point(|&it| it < bit.plain())].bit(row) != bit.is_negated()
            };
            function(&Vec::from_iter(operands.iter().map(|operand| number(operand, value))))
        }));

        let mut span = self.spans.remove(&index).unwrap_or_else(|| {
            let mut span = Span::default();
            span.add(&UBig::ones(entries.len()), Bit::ONE);
            for (at, &bit) in index.iter().enumerate() {
                span.add(&truth_table(index.len(), |row| row >> at & 1 == 1), bit);
            }
            span
        });
        let rows = Vec::from_iter(self.sampled_numbers(&index).iter().map(|row| bits::low_u64(row) as usize));
        let word = Word::from_iter((0..width as usize).map(|position| {
            let truth = truth_table(index.len(), |row| entries[row].bit(position));
            let (rest, members) = span.reduce(&truth);
            if rest.is_zero() {
                let members = (0..span.members.len()).filter(|&member| members.bit(member));
                return members.fold(Bit::ZERO, |sum, member| self.xor(sum, span.members[member]));
            }
            self.size += entries.len() / 4;
            let bit = self.atom(Atom::Table(index.clone(), truth.clone()), sampled(|at| truth.bit(rows[at])));
            span.add(&truth, bit);
            bit
        }));
        self.spans.insert(index, span);
        word
    }

    /// If all these sums are of look-ups with one index: that, and their truth tables.
    fn as_look_ups(&self, sums: &[Bit]) -> Option<(Word, Vec<UBig>)> {
        let mut common = None;
        let truths = sums.iter().map(|&sum| {
            self.atoms_of(sum).iter().try_fold(UBig::ZERO, |all, &atom| match &self.atoms[atom as usize] {
                Atom::Table(index, truth) if *common.get_or_insert(index) == index => Some(all ^ truth),
                _ => None,
            })
        });
        let truths = truths.collect::<Option<_>>()?;
        Some((common?.clone(), truths))
    }
}
