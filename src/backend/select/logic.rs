//! Covers networks of two-input logic with the machine's richer Boolean operations.
//!
//! As in mapping to look-up tables: each node lists the small sets of words that decide it, and takes the
//! one with the least area flow (Cong, Wu and Ding), which shares a word's cost among its users.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::selector::WideConstants;
use crate::backend::catalog::{Catalog, Opcode};
use crate::backend::code::{Action, Node, Routine, Temp, Word};
use crate::data::bits;
use crate::machine::Meaning;

const MOST_CUTS: usize = 8;

/// The truth tables of the three inputs themselves.
const INPUTS: [u8; 3] = [0xaa, 0xcc, 0xf0];

#[derive(Clone, PartialEq, Eq)]
struct Cut {
    /// Sorted.
    leaves: SmallVec<[Word; 3]>,
    table: u8,
}

/// An operation, and the leaf that each of its sources is.
type Realisation = (Opcode, SmallVec<[usize; 3]>);

#[derive(Default)]
struct Mapped {
    cuts: Vec<Cut>,
    area: f32,
    cycle: u32,
}

struct Cover<'c> {
    catalog: &'c Catalog<'c>,
    uses: Vec<u32>,
    all_ones: Option<Word>,
    mapped: FxHashMap<Temp, Mapped>,
    realisations: FxHashMap<(u8, usize), Option<Realisation>>,
}

pub fn cover(routine: &mut Routine, wide_constants: &WideConstants, catalog: &Catalog) {
    let ones = bits::ones(catalog.machine.word_bits);
    let wide_ones = wide_constants
        .iter()
        .find(|(temp, value)| **value == ones && !routine.pairs.contains(temp))
        .map(|(&temp, _)| Word::Temp(temp));
    let all_ones = u32::try_from(ones).ok().map(Word::Immediate).or(wide_ones);
    let mut cover = Cover {
        catalog,
        uses: routine.use_counts(),
        all_ones,
        mapped: FxHashMap::default(),
        realisations: FxHashMap::default(),
    };
    for block in &mut routine.blocks {
        cover.mapped.clear();
        block.nodes.iter_mut().for_each(|node| cover.map(node));
    }
}

/// The table of a function whose inputs have these tables.
fn compose(table: u8, inputs: impl Iterator<Item = u8> + Clone) -> u8 {
    (0..8).fold(0, |result, row| {
        let index =
            inputs.clone().enumerate().fold(0, |index, (input, values)| index | (values >> row & 1) << input);
        result | (table >> index & 1) << row
    })
}

impl Cover<'_> {
    fn map(&mut self, node: &mut Node) {
        let machine = self.catalog.machine;
        let mut mapped =
            Mapped { cycle: self.estimate(&node.sources).1 + node.latency(machine), ..Mapped::default() };
        let plain = node.opcode().map(|opcode| &machine[opcode.operation]).filter(|it| !it.xors_last_source);
        if let Some(Meaning::Logic { inputs: 2, table }) = plain.map(|operation| operation.meaning) {
            for left in self.cuts(node.sources[0]) {
                mapped
                    .cuts
                    .extend(self.cuts(node.sources[1]).iter().filter_map(|right| join(table, &left, right)));
            }
            let rank = |cut: &Cut| (self.estimate(&cut.leaves), cut.leaves.len());
            mapped.cuts.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("areas are finite"));
            mapped.cuts.dedup();
            mapped.cuts.truncate(MOST_CUTS);
            if let Some((cut, (opcode, order))) =
                mapped.cuts.iter().find_map(|cut| Some((cut, self.realise(cut)?)))
            {
                node.action = Action::Compute(opcode);
                node.sources = order.iter().map(|&leaf| cut.leaves[leaf]).collect();
            }
            let (area, cycle) = self.estimate(&node.sources);
            (mapped.area, mapped.cycle) = (area + 1.0, cycle + 1);
        }
        node.results.iter().for_each(|&result| {
            _ = self.mapped.insert(result, Mapped { cuts: std::mem::take(&mut mapped.cuts), ..mapped })
        });
    }

    /// The area flow of the words together, and the cycle in which the last arrives.
    fn estimate(&self, words: &[Word]) -> (f32, u32) {
        let distinct = words.iter().enumerate().filter(|&(at, word)| !words[..at].contains(word));
        let known = distinct.filter_map(|(_, word)| Some((word.temp()?, self.mapped.get(&word.temp()?)?)));
        known.fold((0.0, 0), |(area, cycle), (temp, mapped)| {
            // What is used more than once will be computed anyway.
            (
                area + if self.uses[temp.index()] == 1 {
                    mapped.area
                } else {
                    mapped.area / (8 * self.uses[temp.index()]) as f32
                },
                cycle.max(mapped.cycle),
            )
        })
    }

    fn cuts(&self, word: Word) -> Vec<Cut> {
        if Some(word) == self.all_ones {
            return vec![Cut { leaves: SmallVec::new(), table: u8::MAX }];
        }
        let inner =
            word.temp().and_then(|temp| self.mapped.get(&temp)).into_iter().flat_map(|mapped| &mapped.cuts);
        inner.cloned().chain([Cut { leaves: smallvec![word], table: INPUTS[0] }]).collect()
    }

    fn realise(&mut self, cut: &Cut) -> Option<Realisation> {
        let (catalog, count) = (self.catalog, cut.leaves.len());
        let search = || {
            let fixed = catalog.machine.operations.iter().filter(|_| count > 0).find_map(|operation| {
                let Meaning::Logic { inputs, table } = operation.meaning else { return None };
                let order =
                    |number: usize| (0..inputs).map(move |input| number / count.pow(input.into()) % count);
                let computes =
                    |&number: &usize| compose(table, order(number).map(|leaf| INPUTS[leaf])) == cut.table;
                Some((
                    catalog.find(operation.meaning)?.into(),
                    order((0..count.pow(inputs.into())).find(computes)?).collect(),
                ))
            });
            fixed.or_else(|| {
                let opcode = Opcode {
                    literal: Some(cut.table),
                    ..catalog.find(Meaning::AnyLogic).filter(|_| count > 0)?.into()
                };
                Some((opcode, (0..3).map(|input| if input < count { input } else { 0 }).collect()))
            })
        };
        self.realisations.entry((cut.table, count)).or_insert_with(search).clone()
    }
}

fn join(table: u8, left: &Cut, right: &Cut) -> Option<Cut> {
    let mut leaves: SmallVec<[Word; 6]> = left.leaves.iter().chain(&right.leaves).copied().collect();
    leaves.sort();
    leaves.dedup();
    if leaves.len() > 3 || leaves.iter().filter(|leaf| leaf.temp().is_none()).count() > 1 {
        return None;
    }
    let widened = |cut: &Cut| {
        compose(cut.table, cut.leaves.iter().map(|leaf| INPUTS[leaves.partition_point(|other| other < leaf)]))
    };
    Some(Cut {
        table: compose(table, [widened(left), widened(right)].into_iter()),
        leaves: leaves[..].into(),
    })
}
