//! Counts outcomes.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::blame::Blame;
use super::classes::Class;
use super::{Fault, Outcome};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// The part of `sdc` that no scheme could prevent.
    pub boundary: u64,
    pub correct: u64,
    pub detected: u64,
    pub crashed: u64,
    pub sdc: u64,
    pub timeout: u64,
}

impl Counts {
    pub fn total(&self) -> u64 {
        Outcome::ALL.iter().fold(0, |total, &outcome| total.saturating_add(self[outcome]))
    }

    pub fn absorb(&mut self, other: &Counts) {
        self.boundary = self.boundary.saturating_add(other.boundary);
        Outcome::ALL.iter().for_each(|&outcome| self[outcome] = self[outcome].saturating_add(other[outcome]));
    }
}

impl Index<Outcome> for Counts {
    type Output = u64;
    fn index(&self, outcome: Outcome) -> &u64 {
        [&self.correct, &self.detected, &self.crashed, &self.sdc, &self.timeout][outcome as usize]
    }
}

impl IndexMut<Outcome> for Counts {
    fn index_mut(&mut self, outcome: Outcome) -> &mut u64 {
        [&mut self.correct, &mut self.detected, &mut self.crashed, &mut self.sdc, &mut self.timeout]
            [outcome as usize]
    }
}

#[derive(Default)]
pub struct Tally {
    pub counts: Counts,
    /// The SDC of each culprit, and its earliest fault.
    pub blamed: BTreeMap<Blame, (u64, Fault)>,
}

impl Tally {
    pub fn add(&mut self, outcome: Outcome, weight: u64, class: &Class, fault: Fault) {
        self.counts[outcome] += weight;
        if outcome == Outcome::Sdc {
            self.counts.boundary += if class.is_boundary { weight } else { 0 };
            self.blame(class.blame, (weight, fault));
        }
    }

    pub fn absorb(&mut self, other: Tally) {
        self.counts.absorb(&other.counts);
        other.blamed.into_iter().for_each(|(blame, share)| self.blame(blame, share));
    }

    fn blame(&mut self, blame: Blame, (sdc, fault): (u64, Fault)) {
        let known = self.blamed.entry(blame).or_insert((0, fault));
        *known = (known.0 + sdc, known.1.min(fault));
    }
}
