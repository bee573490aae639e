//! Which verdicts a value may be computed from, and in which of its parts.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostics::Span;
use crate::sema::flow::Merge;
use crate::sema::tree::LocalId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Parameter(usize),
    Call(Span),
}

/// Verdicts are told apart down to this many levels of members and elements, which bounds their number.
const DEEPEST_PART: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Verdict {
    pub(super) origin: Origin,
    /// Whether it is from an earlier trip of a loop.
    is_earlier: bool,
}

/// Each verdict with the positions that lead to the part that has it. It may be anywhere within that part.
#[derive(Clone, Default)]
pub(super) struct Carried(BTreeSet<(Vec<usize>, Verdict)>);

impl Carried {
    pub(super) fn of(origin: Origin) -> Carried {
        Carried([(Vec::new(), Verdict { origin, is_earlier: false })].into())
    }

    pub(super) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.0.iter().map(|(_, verdict)| *verdict)
    }

    /// What a value carries that is computed from all of both.
    pub(super) fn mixed(&self, other: &Carried) -> Carried {
        Carried(self.verdicts().chain(other.verdicts()).map(|verdict| (Vec::new(), verdict)).collect())
    }

    pub(super) fn whole(&self) -> Carried {
        self.mixed(&Carried::default())
    }

    /// A member or an element; with no position, any of them.
    pub(super) fn part(&self, position: Option<usize>) -> Carried {
        let within = self.0.iter().filter_map(|(path, verdict)| match path.split_first() {
            Some((first, _)) if position.is_some_and(|position| position != *first) => None,
            split => Some((split.map_or_else(Vec::new, |(_, rest)| rest.to_vec()), *verdict)),
        });
        Carried(within.collect())
    }

    /// Adds what one part carries.
    pub(super) fn insert(&mut self, at: &[usize], part: &Carried) {
        self.0.extend(
            part.0.iter().map(|(path, verdict)| {
                (at.iter().chain(path).copied().take(DEEPEST_PART).collect(), *verdict)
            }),
        );
    }

    /// Takes out what only this part carries.
    pub(super) fn remove(&mut self, at: &[usize]) -> Carried {
        Carried(self.0.extract_if(.., |(path, _)| path.starts_with(at)).collect())
    }

    pub(super) fn remove_parameters(&mut self) -> Carried {
        Carried(
            self.0.extract_if(.., |(_, verdict)| matches!(verdict.origin, Origin::Parameter(_))).collect(),
        )
    }
}

impl Merge for Carried {
    fn absorb(&mut self, other: &Carried) -> bool {
        let count = self.0.len();
        self.0.extend(other.0.iter().cloned());
        self.0.len() > count
    }
}

/// The variables at one point of a function.
#[derive(Clone, Default)]
pub(super) struct State {
    is_reached: bool,
    variables: BTreeMap<LocalId, Carried>,
    /// The verdicts that, on some path, nothing has asserted or decided by.
    unread: BTreeSet<Verdict>,
}

impl State {
    pub(super) fn entry() -> State {
        State { is_reached: true, ..State::default() }
    }

    pub(super) fn is_reached(&self) -> bool {
        self.is_reached
    }

    pub(super) fn get(&self, local: LocalId) -> Carried {
        self.variables.get(&local).cloned().unwrap_or_default()
    }

    pub(super) fn set(&mut self, local: LocalId, carried: Carried) {
        if carried.0.is_empty() {
            self.variables.remove(&local);
        } else {
            self.variables.insert(local, carried);
        }
    }

    /// The result of a call.
    pub(super) fn give(&mut self, call: Span) -> Carried {
        let carried = Carried::of(Origin::Call(call));
        self.unread.extend(carried.verdicts());
        carried
    }

    /// Keeps what the calls in a loop have given apart from what they are about to give.
    pub(super) fn age(&mut self, repeated: Span) {
        let aged = |verdict: Verdict| match verdict.origin {
            Origin::Call(call) if repeated.start <= call.start && call.end <= repeated.end => {
                Verdict { is_earlier: true, ..verdict }
            }
            _ => verdict,
        };
        for Carried(parts) in self.variables.values_mut() {
            *parts = std::mem::take(parts).into_iter().map(|(path, verdict)| (path, aged(verdict))).collect();
        }
        self.unread = self.unread.iter().copied().map(aged).collect();
    }

    pub(super) fn note_read(&mut self, verdict: Verdict) {
        self.unread.remove(&verdict);
    }

    /// Whether it is unread, and no variable has it.
    pub(super) fn has_lost(&self, verdict: Verdict) -> bool {
        self.unread.contains(&verdict)
            && self.variables.values().flat_map(Carried::verdicts).all(|held| held != verdict)
    }
}

impl Merge for State {
    fn absorb(&mut self, other: &State) -> bool {
        if !other.is_reached {
            return false;
        }
        if !self.is_reached {
            *self = other.clone();
            return true;
        }
        let mut is_new = !other.unread.is_subset(&self.unread);
        self.unread.extend(&other.unread);
        for (local, carried) in &other.variables {
            is_new |= self.variables.entry(*local).or_default().absorb(carried);
        }
        is_new
    }
}
