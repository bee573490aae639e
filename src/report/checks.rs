//! The steps that are there only to compare lanes.

use rustc_hash::FxHashSet;

use super::blocks::{Block, Routine};
use super::registers;
use super::steps::{Step, Work};
use crate::asm::assignment::Location;

/// Each fault check, and what only such steps use. The steps must have their producers.
pub fn of_faults<'s>(steps: &'s [Step], blocks: &[Block], routines: &[Routine]) -> Vec<&'s Step> {
    let (mut found, mut is_used) = (Vec::new(), vec![[false; 2]; steps.len()]);
    for (block, live) in blocks.iter().zip(registers::live_after(steps, blocks, routines)) {
        let mut live = FxHashSet::from_iter(live.into_iter().map(Location::Register));
        for index in block.steps.clone().rev() {
            let step = &steps[index];
            let kept = step.writes.iter().filter(|(location, _)| live.remove(location)).count();
            let is_check = step.work == Work::FaultCheck || kept == 0 && is_used[index] == [false, true];
            step.producers.iter().for_each(|&producer| is_used[producer][usize::from(is_check)] = true);
            found.extend(is_check.then_some(step));
        }
    }
    found
}
