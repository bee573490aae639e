//! Finds the terms of a sum over GF(2), or the one value, that compute what a region does, however spelled.

use dashu_int::UBig;

use super::families::{Region, Sources, unions};
use super::pattern::Subject;
use crate::ir::{Formula, Value};

/// The most instructions that one spelling may take.
const MOST_STEPS: usize = 2048;

/// The most sets of sources that are tried on one chain.
const MOST_CANDIDATES: usize = 128;

/// With more terms than this on the same sources, only all of them together are tried.
const MOST_FOR_SUBSETS: usize = 10;

pub struct Spelling {
    /// In the order of the region's sources.
    pub sources: Sources,
    /// The positions of the terms that it takes.
    pub taken: Vec<usize>,
    /// The constant by which their sum differs from the region.
    pub flipped: UBig,
}

impl Subject<'_> {
    /// Of several terms, it takes at least two. There is a spelling for each order of the sources that fits.
    pub fn spellings(&self, region: &Region, terms: &[Value]) -> Vec<Spelling> {
        let size = region.sources.len();
        let cuts: Vec<_> =
            terms.iter().map(|&term| self.cuts.with_itself(region.family, self.function, term)).collect();
        let mut candidates = Vec::new();
        for own in &cuts {
            candidates.extend(unions(&candidates, own, size).into_iter().chain(own.iter().cloned()));
            candidates.sort_by(|a, b| b.cmp(a));
            candidates.dedup();
            candidates.truncate(MOST_CANDIDATES);
        }
        let mut found = Vec::new();
        for sources in candidates.iter().filter(|sources| sources.len() == size) {
            let is_within = |cut: &Sources| cut.iter().all(|source| sources.contains(source));
            let members: Vec<usize> = (0..terms.len()).filter(|&at| cuts[at].iter().any(is_within)).collect();
            let results: Vec<Value> = members.iter().map(|&at| terms[at]).collect();
            let least = terms.len().min(2);
            if members.len() < least {
                continue;
            }
            for sources in orders(sources) {
                let mut types = region.code.inputs().zip(&sources);
                if types.all(|(ty, &source)| self.has_type(source, ty, &region.code))
                    && let Some((taken, flipped)) = self.subset(region, &sources, &results, least)
                {
                    let taken = taken.into_iter().map(|at| members[at]).collect();
                    found.push(Spelling { sources, taken, flipped });
                }
            }
        }
        found
    }

    /// The positions of at least `least` terms whose sum is the region's function plus a constant.
    fn subset(
        &self,
        region: &Region,
        sources: &[Value],
        terms: &[Value],
        least: usize,
    ) -> Option<(Vec<usize>, UBig)> {
        let constants = (&self.globals.data[..], &self.globals.fields[..]);
        let code = Formula::cut(self.function, sources, terms, constants, MOST_STEPS)?;
        // The value of each term, and last that of the region.
        let run = |point: &[UBig]| {
            let inputs: Vec<&UBig> = point.iter().collect();
            code.evaluate(&inputs).into_iter().chain(region.code.evaluate(&inputs)).collect::<Vec<_>>()
        };
        let excess = |values: &[UBig], taken: &[usize]| {
            taken.iter().fold(values[terms.len()].clone(), |sum, &at| sum ^ &values[at])
        };
        let subsets: Vec<Vec<usize>> = match terms.len() {
            count @ ..=MOST_FOR_SUBSETS => (1..1u32 << count)
                .rev()
                .filter(|mask| mask.count_ones() as usize >= least)
                .map(|mask| (0..count).filter(|at| mask >> at & 1 == 1).collect())
                .collect(),
            count => vec![(0..count).collect()],
        };
        let at_zero = run(&vec![UBig::ZERO; sources.len()]);
        let mut alive: Vec<_> = subsets.into_iter().map(|taken| (excess(&at_zero, &taken), taken)).collect();
        // One instruction must stand for more than itself, and the XOR of a constant.
        alive.retain(|(flipped, taken)| {
            let needed = region.code.operations().min(2) + usize::from(!flipped.is_zero());
            code.operations() + taken.len() > needed && (flipped.is_zero() || region.code.ty().is_word())
        });
        let masks: Vec<UBig> = sources
            .iter()
            .zip(&region.possible)
            .map(|(source, own)| own & &self.possible[source.index()])
            .collect();
        for point in region.family.points(&masks) {
            if alive.is_empty() {
                break;
            }
            let values = run(&point);
            alive.retain(|(flipped, taken)| excess(&values, taken) == *flipped);
        }
        alive.into_iter().next().map(|(flipped, taken)| (taken, flipped))
    }
}

fn orders(sources: &[Value]) -> Vec<Sources> {
    sources.iter().fold(vec![Sources::new()], |orders, &source| {
        let with = |order: &Sources, at: usize| [&order[..at], &[source], &order[at..]].concat().into();
        orders.iter().flat_map(|order| (0..=order.len()).map(move |at| with(order, at))).collect()
    })
}
