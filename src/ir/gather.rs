//! Where each bit of a word comes from.

use dashu_int::UBig;
use smallvec::SmallVec;

use super::{Function, Op, Value};
use crate::data::bits;

/// A word made of runs of its instruction's arguments, least significant first.
///
/// No run is empty and none continues the one before, so equal rearrangements compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gather {
    runs: SmallVec<[Run; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run<Source = u32> {
    /// The argument that the bits come from; `None` for zeros.
    pub source: Option<Source>,
    pub from: u32,
    pub length: u32,
}

impl<Source: Copy + PartialEq> Run<Source> {
    pub fn of(source: Source, from: u32, length: u32) -> Self {
        Run { source: Some(source), from, length }
    }

    pub fn zeros(length: u32) -> Self {
        Run { source: None, from: 0, length }
    }

    /// The same bits of another source.
    pub fn map<Other>(self, map: impl FnOnce(Source) -> Other) -> Run<Other> {
        Run { source: self.source.map(map), from: self.from, length: self.length }
    }

    /// Bits `from..from + length` of the word that `runs` make.
    pub fn slice(runs: impl IntoIterator<Item = Self>, from: u32, length: u32) -> impl Iterator<Item = Self> {
        let end = from + length;
        Run::positioned(runs).take_while(move |(position, _)| *position < end).filter_map(
            move |(position, run)| {
                let (low, high) = (position.max(from), (position + run.length).min(end));
                let skipped = if run.source.is_some() { low - position } else { 0 };
                (low < high).then(|| Run { source: run.source, from: run.from + skipped, length: high - low })
            },
        )
    }

    /// Each run with the bit at which it starts.
    pub fn positioned(runs: impl IntoIterator<Item = Self>) -> impl Iterator<Item = (u32, Self)> {
        runs.into_iter().scan(0, |position, run| {
            *position += run.length;
            Some((*position - run.length, run))
        })
    }

    fn continues(&self, before: &Self) -> bool {
        self.source == before.source && (self.source.is_none() || self.from == before.from + before.length)
    }
}

impl Gather {
    /// The rearrangement that `runs` describe, and its arguments in order of first use.
    pub fn new<Source: Copy + PartialEq>(
        runs: impl IntoIterator<Item = Run<Source>>,
    ) -> (Gather, SmallVec<[Source; 3]>) {
        let mut gather = Gather::default();
        let mut sources = SmallVec::<[Source; 3]>::new();
        for run in runs.into_iter().filter(|run| run.length > 0) {
            let run = run.map(|source| {
                sources.iter().rposition(|known| *known == source).unwrap_or_else(|| {
                    sources.push(source);
                    sources.len() - 1
                }) as u32
            });
            match gather.runs.last_mut() {
                Some(last) if run.continues(last) => last.length += run.length,
                _ => gather.runs.push(run),
            }
        }
        (gather, sources)
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The runs, each naming its argument rather than the argument's position.
    pub fn runs_of<Source: Copy>(&self, arguments: &[Source]) -> impl Iterator<Item = Run<Source>> + Clone {
        self.runs.iter().map(|run| run.map(|source| arguments[source as usize]))
    }

    pub fn bits(&self) -> u32 {
        self.runs.iter().map(|run| run.length).sum()
    }

    /// How many runs come from arguments.
    pub fn pieces(&self) -> usize {
        self.runs.iter().filter(|run| run.source.is_some()).count()
    }

    /// Whether it is far too many shifts and masks, and so wants a permutation unit.
    pub fn is_intricate(&self) -> bool {
        self.pieces() > 8
    }

    /// Whether no bit changes its position.
    pub fn is_in_place(&self) -> bool {
        Run::positioned(self.runs.iter().copied())
            .all(|(position, run)| run.source.is_none() || run.from == position)
    }

    /// By how much it turns the low bits of its one source to the right, if that is all that it does.
    pub fn rotation(&self) -> Option<u32> {
        let &[low, high] = self.runs() else { return None };
        ((low, high) == (Run::of(0, high.length, low.length), Run::of(0, 0, high.length)))
            .then_some(high.length)
    }

    pub fn apply(&self, arguments: &[&UBig]) -> UBig {
        Run::positioned(self.runs.iter().copied()).fold(UBig::ZERO, |word, (position, run)| {
            match run.source {
                Some(source) => {
                    word | bits::extract(arguments[source as usize], run.from, run.length)
                        << position as usize
                }
                None => word,
            }
        })
    }
}

impl Function {
    /// Where the bits of `run` were one step earlier, if its source is itself a gather.
    pub fn origins(&self, run: Run<Value>) -> Vec<Run<Value>> {
        match run.source.map(|source| self.parts(source)) {
            Some((Op::Gather(inner), arguments)) => {
                Run::slice(inner.runs_of(arguments), run.from, run.length).collect()
            }
            _ => vec![run],
        }
    }

    /// The word of the same width, and the constant, whose wrapping product is `value`.
    pub fn multiple(&self, value: Value) -> Option<(Value, u32)> {
        match self.parts(value) {
            (Op::Multiply, &[word, factor]) => Some((word, self.small_constant(factor)?)),
            (Op::Gather(gather), &[word]) if self[word].ty == self[value].ty => match *gather.runs() {
                [Run { source: None, length, .. }, Run { from: 0, .. }] => {
                    Some((word, 1u32.checked_shl(length)?))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
