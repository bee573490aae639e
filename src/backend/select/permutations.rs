//! The gathers that the permutation unit would do in fewer operations, if it has pages for them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::gathers::{BitSources, Limb, cost};
use super::live_bits::Bits;
use super::selector::Selector;
use crate::backend::catalog::{Catalog, Opcode};
use crate::backend::code::Word;
use crate::backend::pages::Bids;
use crate::data::bits;
use crate::ir::{Function, Op, Run, Value};
use crate::machine::{Meaning, OperationId, Page};

type Sources = SmallVec<[Limb; 4]>;

#[derive(Default)]
pub struct Permutations {
    /// For a gather, each set of its sources that one single-word operation would take.
    singles: FxHashMap<Value, Vec<(Sources, Opcode)>>,
    /// Gathers of the same sources that one wide operation would make together, by the first of them.
    wide: FxHashMap<Value, (Vec<Value>, Sources, Opcode)>,
}

/// A permuting operation of the machine.
#[derive(Clone, Copy)]
struct Permuter {
    operation: OperationId,
    inputs: usize,
    words: usize,
}

impl Permutations {
    pub fn find(
        function: &Function,
        bits: &Bits,
        runs: &[f64],
        catalog: &mut Catalog,
        bids: &mut Bids,
    ) -> Permutations {
        let machine = catalog.machine;
        let permuters = machine.operations.iter().filter_map(|operation| match operation.meaning {
            meaning @ Meaning::Permute { inputs, words } => Some(Permuter {
                operation: catalog.find(meaning)?,
                inputs: inputs.into(),
                words: words.into(),
            }),
            _ => None,
        });
        let single =
            permuters.clone().filter(|permuter| permuter.words == 1).max_by_key(|permuter| permuter.inputs);
        let single_inputs = single.map_or(0, |permuter| permuter.inputs);
        let wide = permuters
            .filter(|permuter| permuter.inputs > single_inputs)
            .max_by_key(|permuter| (permuter.inputs, permuter.words));
        let word = machine.word_bits;
        let expanded = |catalog: &Catalog, value: Value, bit_sources: &BitSources, sources: &[Limb]| {
            let demanded = &bits.demanded[value.index()];
            let held =
                |(source, limb): Limb| bits::extract(&bits.possible[source.index()], limb * word, word);
            cost(&bit_sources.terms(sources, demanded, held, catalog), demanded, catalog)
        };

        let mut found = Permutations::default();
        for (block, &runs) in function.blocks.iter().zip(runs).filter(|_| single.or(wide).is_some()) {
            for team in teams(function, &block.body, word, single_inputs, wide) {
                let mut together = None;
                let BitSources { sources, fixed, .. } = &team[0].1;
                if let Some(wide) = wide.filter(|wide| {
                    (single_inputs + 1..=wide.inputs).contains(&sources.len()) && fixed.is_zero()
                }) {
                    let apart: u32 = team
                        .iter()
                        .map(|(value, bit_sources)| {
                            expanded(catalog, *value, bit_sources, &bit_sources.sources)
                        })
                        .sum();
                    // Two single-word permutations and an XOR would do for each member.
                    together = (apart.min(3 * team.len() as u32) > wide.words as u32)
                        .then(|| (wide, apart - wide.words as u32));
                }
                if let Some((wide, saving)) = together {
                    let sources = team[0].1.sources.clone();
                    let pages = (0..wide.words).map(|member| {
                        page(team.get(member).map(|(_, bit_sources)| bit_sources), &sources, word)
                    });
                    let opcode = catalog.configured(wide.operation, pages.collect());
                    bids.add(opcode, runs, saving);
                    found
                        .wide
                        .insert(team[0].0, (team.iter().map(|(value, _)| *value).collect(), sources, opcode));
                    continue;
                }
                let Some(single) = single else { continue };
                for (value, bit_sources) in &team {
                    for sources in bit_sources.sources.chunks(single.inputs) {
                        if let saving @ 1.. =
                            expanded(catalog, *value, bit_sources, sources).saturating_sub(1)
                        {
                            let opcode = catalog
                                .configured(single.operation, vec![page(Some(bit_sources), sources, word)]);
                            bids.add(opcode, runs, saving);
                            found.singles.entry(*value).or_default().push((sources.into(), opcode));
                        }
                    }
                }
            }
        }
        found
    }

    pub fn singles(&self, gather: Value) -> &[(Sources, Opcode)] {
        self.singles.get(&gather).map_or(&[], Vec::as_slice)
    }
}

/// The gathers of a block. Those with the same sources, too many for a single-word operation, go together.
fn teams(
    function: &Function,
    body: &[Value],
    word: u32,
    single_inputs: usize,
    wide: Option<Permuter>,
) -> Vec<Vec<(Value, BitSources)>> {
    let mut teams: Vec<Vec<(Value, BitSources)>> = Vec::new();
    let mut open = FxHashMap::<Sources, usize>::default();
    for &value in body.iter().filter(|&&value| matches!(function[value].op, Op::Gather(_))) {
        let bit_sources = BitSources::of(function, value, word);
        let mut key = bit_sources.sources.clone();
        key.sort();
        let size = wide
            .filter(|_| key.len() > single_inputs && bit_sources.fixed.is_zero())
            .map_or(0, |wide| wide.words);
        match open.get(&key).filter(|&&team| teams[team].len() < size) {
            Some(&team) => teams[team].push((value, bit_sources)),
            None => {
                open.extend((size > 0).then_some((key, teams.len())));
                teams.push(vec![(value, bit_sources)]);
            }
        }
    }
    teams
}

/// The page that takes the bits of `bit_sources` that come from `sources`.
fn page(bit_sources: Option<&BitSources>, sources: &[Limb], word: u32) -> Page {
    let nothing = [Run::zeros(word)];
    let selectors =
        bit_sources.map_or(&nothing[..], |bit_sources| &bit_sources.runs).iter().flat_map(|run| {
            let input = sources.iter().position(|&source| Some(source) == run.source);
            (run.from..run.from + run.length).map(move |bit| Some((input? as u32 * word + bit) as u16))
        });
    Page::Permutation(selectors.collect())
}

impl Selector<'_, '_> {
    /// Whether `gather` has been made, now or before, by a wide permutation.
    pub(super) fn quad_permutation(&mut self, gather: Value) -> bool {
        if let Some((members, sources, opcode)) = self.permutations.wide.get(&gather)
            && self.selected.pages.can_run(*opcode)
        {
            for (&member, word) in members.iter().zip(self.permute(*opcode, sources)) {
                let unwanted = bits::ones(self.word_bits()) ^ &self.bits.demanded[member.index()];
                self.define(member, &[word], unwanted | &self.bits.possible[member.index()]);
            }
        }
        self.is_defined(gather)
    }

    pub(super) fn permute(&mut self, opcode: Opcode, sources: &[Limb]) -> SmallVec<[Word; 2]> {
        let inputs = self.selected.catalog.machine[opcode.operation].sources.len();
        // A register named twice takes only one port.
        let operands: Vec<Word> =
            (0..inputs).map(|input| self.limb(sources[input.min(sources.len() - 1)])).collect();
        self.compute(opcode, &operands)
    }
}
