//! Which parts of a value are secret, and why.

use rustc_hash::FxHashMap;

use crate::sema::flow::Merge;
use crate::sema::tree::LocalId;

/// A position among the steps of an analysis: the last one on the way from a parameter.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Trail(pub(super) usize);

/// An array has the secrecy that all its elements share.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum Secrecy {
    #[default]
    Public,
    Secret(Trail),
    /// Of a tuple or a struct.
    Members(Vec<Secrecy>),
}

impl Secrecy {
    /// The trail of some part that is secret.
    pub(super) fn trail(&self) -> Option<Trail> {
        match self {
            Secrecy::Public => None,
            Secrecy::Secret(trail) => Some(*trail),
            Secrecy::Members(members) => members.iter().find_map(Secrecy::trail),
        }
    }

    /// The secrecy of a scalar that is computed from all the parts.
    pub(super) fn whole(&self) -> Secrecy {
        self.trail().map_or(Secrecy::Public, Secrecy::Secret)
    }

    pub(super) fn member(&self, position: usize) -> Secrecy {
        match self {
            Secrecy::Members(members) => members[position].clone(),
            whole => whole.clone(),
        }
    }

    pub(super) fn member_mut(&mut self, position: usize, count: usize) -> &mut Secrecy {
        if !matches!(self, Secrecy::Members(_)) {
            *self = Secrecy::Members(vec![self.clone(); count]);
        }
        match self {
            Secrecy::Members(members) => &mut members[position],
            whole => whole,
        }
    }

    pub(super) fn with(mut self, other: &Secrecy) -> Secrecy {
        self.absorb(other);
        self
    }

    pub(super) fn map(&self, extend: &mut impl FnMut(Trail) -> Trail) -> Secrecy {
        match self {
            _ if self.trail().is_none() => Secrecy::Public,
            Secrecy::Members(members) => {
                Secrecy::Members(members.iter().map(|member| member.map(extend)).collect())
            }
            whole => whole.trail().map(extend).map_or(Secrecy::Public, Secrecy::Secret),
        }
    }
}

impl Merge for Secrecy {
    fn absorb(&mut self, other: &Secrecy) -> bool {
        match (&mut *self, other) {
            (Secrecy::Secret(_), _) | (_, Secrecy::Public) => false,
            (Secrecy::Public, _) => {
                *self = other.clone();
                other.trail().is_some()
            }
            (Secrecy::Members(members), _) => {
                let grown =
                    members.iter_mut().enumerate().map(|(at, member)| member.absorb(&other.member(at)));
                grown.filter(|&grew| grew).count() > 0
            }
        }
    }
}

/// The secrecy of the variables at one point of a function. The default is a point that nothing reaches.
#[derive(Clone, Default)]
pub(super) struct State(Option<FxHashMap<LocalId, Secrecy>>);

impl State {
    pub(super) fn entry() -> State {
        State(Some(FxHashMap::default()))
    }

    pub(super) fn get(&self, local: LocalId) -> Secrecy {
        self.0.as_ref().and_then(|variables| variables.get(&local)).cloned().unwrap_or_default()
    }

    pub(super) fn set(&mut self, local: LocalId, secrecy: Secrecy) {
        match &mut self.0 {
            Some(variables) if secrecy.trail().is_some() => _ = variables.insert(local, secrecy),
            Some(variables) => _ = variables.remove(&local),
            None => {}
        }
    }
}

impl Merge for State {
    fn absorb(&mut self, other: &State) -> bool {
        match (&mut self.0, &other.0) {
            (_, None) => false,
            (Some(variables), Some(others)) => {
                let grown =
                    others.iter().map(|(local, other)| variables.entry(*local).or_default().absorb(other));
                grown.filter(|&grew| grew).count() > 0
            }
            (unreached, others) => {
                unreached.clone_from(others);
                true
            }
        }
    }
}
