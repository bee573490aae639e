//! The state of a symbolic run on some of the inputs, and how two of them become one.

use std::ops::Range;

use crate::ir::{BlockId, Flow, Function};
use crate::prove::memory::Memory;
use crate::prove::terms::{Term, Terms};

/// What a value of the IR is.
#[derive(Clone, PartialEq)]
pub enum Held {
    Nothing,
    Word(Term),
    /// An object, and an offset in it.
    Pointer(Range<u32>, Term),
    /// Into a slice whose length is unknown.
    Unsized,
    /// Those of a call.
    Results(Vec<Term>),
}

/// The conditions that lead somewhere, each with the product of all up to it. It may leave out those that only exclude
/// inputs whose runs have ended.
#[derive(Clone, Default)]
pub struct Path(Vec<(Term, Term)>);

#[derive(Clone, Default)]
pub struct State {
    pub path: Path,
    pub memory: Memory,
    pub values: Vec<Held>,
}

impl Path {
    pub fn condition(&self) -> Term {
        self.0.last().map_or(Term::TRUE, |(_, all)| *all)
    }

    pub fn push(&mut self, terms: &mut Terms, condition: Term) {
        self.0.push((condition, terms.and(self.condition(), condition)));
    }

    /// Makes it either of two paths that exclude each other. Gives what holds on the other, and not on this.
    fn merge(&mut self, terms: &mut Terms, other: &Path) -> Term {
        let common = self.0.iter().zip(&other.0).take_while(|(own, theirs)| own == theirs).count();
        let [own, theirs] = [&*self, other]
            .map(|path| path.0[common..].iter().fold(Term::TRUE, |all, &(next, _)| terms.and(all, next)));
        let is_other = if other.0.len() <= self.0.len() { theirs } else { terms.not(own) };
        self.0.truncate(common);
        let either = terms.or(own, theirs);
        if terms.settled(either).is_none_or(|value| value.is_zero()) {
            self.push(terms, either);
        }
        is_other
    }
}

impl State {
    /// Only the values that `matter` are kept right.
    pub fn merge(&mut self, terms: &mut Terms, other: State, matters: impl Fn(usize) -> bool) {
        let is_other = self.path.merge(terms, &other.path);
        self.memory.merge(terms, is_other, &other.memory);
        for (at, (own, theirs)) in self.values.iter_mut().zip(other.values).enumerate() {
            match (own, theirs) {
                (Held::Word(own), Held::Word(theirs)) | (Held::Pointer(_, own), Held::Pointer(_, theirs))
                    if matters(at) =>
                {
                    *own = terms.select(is_other, theirs, *own)
                }
                _ => {}
            }
        }
    }
}

/// The order in which the waiting states of a function run, so that each waits for all that could join it.
pub struct Plan {
    pub flow: Flow,
    pub homes: Vec<Option<BlockId>>,
    /// For each block, its turn; and then its turn when its loop comes round, which is after the loop's other blocks.
    turns: Vec<[usize; 2]>,
}

impl Plan {
    pub fn of(function: &Function) -> Plan {
        let (flow, mut positions) = (Flow::of(function), vec![0; function.blocks.len()]);
        flow.order.iter().enumerate().for_each(|(position, block)| positions[block.index()] = position);
        let mut arrivals =
            Vec::from_iter(flow.order.iter().flat_map(|&block| [(block, false), (block, true)]));
        arrivals.sort_by_cached_key(|&(block, comes_round)| {
            let mut key = vec![if comes_round { usize::MAX } else { positions[block.index()] }];
            key.extend(flow.around(block).map(|around| positions[around.header.index()]));
            key.reverse();
            key
        });
        let mut turns = vec![[0; 2]; function.blocks.len()];
        for (turn, (block, comes_round)) in arrivals.into_iter().enumerate() {
            turns[block.index()][usize::from(comes_round)] = turn;
        }
        Plan { flow, homes: function.homes(), turns }
    }

    pub fn turn(&self, from: BlockId, to: BlockId) -> usize {
        self.turns[to.index()][usize::from(self.flow.dominates(to, from))]
    }
}
