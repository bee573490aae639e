//! Moves a loop's test from its top to its bottom, so that a trip takes one branch and no jump.
//!
//! `while c { b }` becomes `if c { do { b } while c }`.

use super::hoist::add_preheaders;
use crate::ir::{BlockId, Exit, Flow, Function, Op};
use crate::opt::duplicate::{close_regions, copy_blocks, redirect};

/// A header with more instructions than this is not copied.
const LARGEST_HEADER: usize = 24;

pub fn rotate(function: &mut Function) -> bool {
    add_preheaders(function);
    let flow = Flow::of(function);
    let rotated = flow.loops.iter().filter_map(|candidate| {
        let header = &function[candidate.header];
        let Exit::Branch(_, edges) = &header.exit else { return None };
        let mut inside =
            edges.iter().map(|edge| edge.target).filter(|&target| flow.contains(candidate, target));
        let body = inside.next().filter(|&body| inside.next().is_none() && flow.headed_by(body).is_none())?;
        let ends_with_jumps =
            candidate.latches.iter().all(|&latch| matches!(function[latch].exit, Exit::Jump(_)));
        let is_small = header.body.len() <= LARGEST_HEADER
            && header.body.iter().all(|&value| !matches!(function[value].op, Op::Call(_)));
        (ends_with_jumps && is_small).then_some(([candidate.header], flow.entrance(candidate)?, body))
    });
    let rotated: Vec<([BlockId; 1], BlockId, BlockId)> = rotated.collect();
    if rotated.is_empty() {
        return false;
    }
    close_regions(function, &rotated.iter().map(|(header, ..)| &header[..]).collect::<Vec<_>>());
    // Later loops first: a header that is the entrance to the next loop is then copied with its new edge.
    for &([header], entrance, body) in rotated.iter().rev() {
        let guard = copy_blocks(function, &[header]).blocks[&header];
        redirect(function, entrance, header, guard);
        let old = function[header].clone();
        function[body].head_like(&old);
    }
    true
}
