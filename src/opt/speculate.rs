//! If-conversion in loops for arms that access memory, so that the trips can overlap and share the clusters.
//!
//! An access may run both ways if it stays inside its object whatever the branch decides. A store then puts back what it found.

use rustc_hash::FxHashMap;

use super::branches::{self, Unguarded};
use super::loops::nest::Evolution;
use super::prover::Prover;
use super::target::Target;
use crate::ir::{BlockId, Exit, Flow, Function, Op, Value};

/// With fewer, the load and the select that a store gains cost more than its branch.
const FEWEST_SLOTS: u32 = 3;

pub fn speculate_accesses(function: &mut Function, target: &Target) -> bool {
    let (flow, budget) = (Flow::of(function), 2 * target.resources.slots);
    let is_arm = |block: BlockId| {
        matches!(function[block].exit, Exit::Jump(_))
            && function[block].body.len() <= 2 * budget as usize
            && flow.innermost(block).is_some()
    };
    let arms = flow.order.iter().filter_map(|&arm| match *flow.predecessors(arm) {
        [fork] if is_arm(arm) && matches!(function[fork].exit, Exit::Branch(..)) => Some((fork, arm)),
        _ => None,
    });
    let accesses = arms.flat_map(|(fork, arm)| function[arm].body.iter().map(move |&value| (fork, value)));
    let accesses = Vec::from_iter(accesses.filter(|&(_, value)| moves_whole_bytes(function, value)));
    if accesses.is_empty() || target.resources.slots < FEWEST_SLOTS {
        return false;
    }
    let (mut prover, mut evolutions) = (Prover::new(function, &flow), FxHashMap::default());
    let ways = accesses.into_iter().filter_map(|(fork, value)| {
        let (pointer, (address, size)) = (function[value].arguments[0], function.access(value)?);
        let (extent, shape) = (function.extent(address.root)?, &flow.loops[flow.innermost(fork)?]);
        if prover.is_inside(pointer, size, extent, (fork, function[fork].body.len())) {
            return Some(((fork, value), Unguarded::AsItIs));
        }
        // An address with a stride keeps it, since loops are analysed by their strides.
        let evolution =
            evolutions.entry(shape.header).or_insert_with(|| Evolution::of(function, &flow, shape));
        let is_irregular = evolution.as_ref()?.stride(pointer).is_none();
        (is_irregular && extent.count.is_none() && extent.bytes >= size.into())
            .then_some(((fork, value), Unguarded::AtTheStart))
    });
    let ways: branches::Ways = ways.collect();
    !ways.is_empty() && branches::convert_all(function, &flow, &ways, target, budget.into())
}

/// It may meet a value of another type, of which no bit must be lost.
fn moves_whole_bytes(function: &Function, value: Value) -> bool {
    let moved = match function.parts(value) {
        (Op::Load, _) => value,
        (Op::Store, &[_, stored]) => stored,
        _ => return false,
    };
    let ty = function[moved].ty;
    ty.field().is_none() && ty.bits() == 8 * ty.size()
}
