//! Checkpoints. Two lanes are compared, and more are put to a vote, which each lane takes for itself.

use smallvec::SmallVec;

use super::copier::Copier;
use crate::backend::catalog::Opcode;
use crate::backend::code::{Action, Guards, Node, Temp, Word};
use crate::backend::select::Trap;
use crate::data::TrapKind;
use crate::diagnostics::Span;
use crate::ir::Checkpoint;
use crate::machine::{Comparison, Meaning};
use crate::protect::Scheme;

/// The truth table of the majority of three.
const MAJORITY: u8 = 0b1110_1000;

impl Copier<'_, '_> {
    pub fn checks_at(&self, checkpoint: Checkpoint) -> bool {
        self.redundancy
            .checkpoints
            .as_ref()
            .map_or(checkpoint == Checkpoint::Branch, |listed| listed.contains(&checkpoint))
    }

    pub fn repairs(&self) -> bool {
        self.redundancy.lanes > 2
    }

    /// The word in each lane that is written out, after a checkpoint if it `is_checked`.
    pub fn lanes_of(&mut self, word: Word, is_checked: bool) -> SmallVec<[Word; 3]> {
        let lanes: SmallVec<[Word; 3]> = (0..self.written).map(|lane| self.lane(word, lane)).collect();
        if !is_checked || !self.widths.has_word(word) {
            return lanes;
        }
        let mut checked = SmallVec::new();
        for lane in 0..self.written {
            let known = self.votes.get(&(word, lane)).copied();
            checked.push(known.unwrap_or_else(|| {
                if self.repairs() {
                    let result = self.routine.new_temp_or_pair(self.is_pair(word));
                    return self.vote(&lanes, lane, result);
                }
                lanes[lane as usize]
            }));
            if known.is_none() && !self.repairs() && lane == 1 {
                self.compare(lanes[0], lanes[1]);
            }
            self.votes.insert((word, lane), checked[lane as usize]);
        }
        checked
    }

    /// One of the program's own checks. If the second lane fails it where the first did not, that is a fault.
    pub fn copy_check(&mut self, comparison: Comparison, site: u32, sides: &[Word]) {
        let is_checked = self.checks_at(Checkpoint::Branch);
        let is_before = is_checked && (self.repairs() || self.redundancy.scheme == Scheme::Eddi);
        let sides = [0, 1].map(|side| self.lanes_of(sides[side], is_before));
        let in_lane = |lane: usize| sides.each_ref().map(|lanes| lanes[lane % lanes.len()]);
        self.nodes.push(check(Action::Check(comparison, site, Guards::Accesses), in_lane(0), self.span));
        if is_checked && self.redundancy.scheme == Scheme::Lanes {
            let confirmation = self.fault_if(comparison, in_lane(1), Guards::Accesses);
            self.nodes.push(confirmation);
        }
    }

    pub fn fault_if(&mut self, comparison: Comparison, sides: [Word; 2], guards: Guards) -> Node {
        let site = self.selected.traps.add(Trap { kind: TrapKind::Fault, span: self.span, values: None });
        check(Action::Check(comparison, site, guards), sides, self.span)
    }

    pub fn compare(&mut self, first: Word, second: Word) {
        for (first, second) in self.parts(first).into_iter().zip(self.parts(second)) {
            let node = self.fault_if(Comparison::Ne, [first, second], Guards::Stores);
            self.nodes.push(node);
        }
    }

    /// Makes `result` the majority of one lane and the two after it.
    pub fn vote(&mut self, lanes: &[Word], lane: u32, result: Temp) -> Word {
        let voters = [0, 1, 2].map(|step| self.parts(lanes[(lane as usize + step) % lanes.len()]));
        let part = |part: usize| voters.each_ref().map(|voter| voter[part]);
        if voters[0].len() == 1 {
            return self.majority(part(0), result);
        }
        let halves = [0, 1].map(|half| {
            let temp = self.routine.new_temp();
            self.majority(part(half), temp)
        });
        self.compute(self.selected.catalog.required(Meaning::Move).into(), &halves, result)
    }

    fn majority(&mut self, [a, b, c]: [Word; 3], result: Temp) -> Word {
        if let Some(operation) = self.selected.catalog.find(Meaning::AnyLogic) {
            return self.compute(Opcode { literal: Some(MAJORITY), ..operation.into() }, &[a, b, c], result);
        }
        let [and, or] =
            [Meaning::AND, Meaning::OR].map(|meaning| self.selected.catalog.required(meaning).into());
        let [both, either, third] = [(); 3].map(|()| self.routine.new_temp());
        let (both, either) = (self.compute(and, &[a, b], both), self.compute(or, &[a, b], either));
        let third = self.compute(and, &[either, c], third);
        self.compute(or, &[both, third], result)
    }

    fn is_pair(&self, word: Word) -> bool {
        matches!(word, Word::Temp(temp) if self.routine.pairs.contains(&temp))
    }

    /// A word for each of its registers.
    fn parts(&self, word: Word) -> SmallVec<[Word; 2]> {
        [word].into_iter().chain(word.temp().filter(|_| self.is_pair(word)).map(Word::Imaginary)).collect()
    }
}

fn check(action: Action, sides: [Word; 2], span: Span) -> Node {
    Node { action, sources: sides[..].into(), results: SmallVec::new(), span, planned: None }
}
