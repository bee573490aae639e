//! Removes the filling of a local array that is written all over before anything reads it.
//!
//! A `let` must give an array a value, even one that the next loop replaces.

use fixedbitset::FixedBitSet;

use super::nest::{Affine, Evolution};
use crate::ir::{BlockId, Exit, Flow, Function, Loop, Op, Value};

/// The stores that the search follows, counting every trip.
const MOST_STORES: u64 = 1 << 16;

pub fn remove_overwritten_fills(function: &mut Function) {
    let flow = Flow::of(function);
    for block in function.block_ids() {
        let body = &function[block].body;
        let is_needed = |&(at, &value): &(usize, &Value)| {
            let (Op::Fill, &[object, ..]) = function.parts(value) else { return true };
            let Op::Slot(slot) = function[object].op else { return true };
            let bytes = function.slots[slot.index()].ty.size();
            is_overwritten(function, &flow, (block, at + 1), object, bytes).is_none()
        };
        function[block].body = body.iter().enumerate().filter(is_needed).map(|(_, &value)| value).collect();
    }
}

/// Whether a function is sure to write all the `bytes` behind a parameter before it reads any.
pub fn is_written_first(function: &Function, parameter: Value, bytes: u64) -> bool {
    is_overwritten(function, &Flow::of(function), (Function::ENTRY, 0), parameter, bytes).is_some()
}

/// Follows control from a place in a block for as long as it has no choice, through loops of known length too.
fn is_overwritten(
    function: &Function,
    flow: &Flow,
    (mut block, mut at): (BlockId, usize),
    object: Value,
    bytes: u64,
) -> Option<()> {
    let (mut written, mut stores, mut nest) =
        (FixedBitSet::with_capacity(bytes as usize), 0u64, None::<&Loop>);
    let reads = |value: Value| function.pointers_read(value).any(|pointer| function.root(pointer) == object);
    for _ in 0..function.blocks.len() {
        let blocks = nest.map_or(std::slice::from_ref(&block), |nest| &nest.blocks);
        let run = blocks
            .iter()
            .flat_map(|&block| function[block].body[at..].iter().map(move |&value| (block, value)));
        if nest.is_some() && run.clone().any(|(_, value)| reads(value)) {
            return None;
        }
        for (block, value) in run {
            if reads(value) {
                return written.is_full().then_some(());
            }
            let Some((_, size)) = function.access(value).filter(|(address, _)| address.root == object) else {
                continue;
            };
            let Some((first, sweeps)) = certain_places(function, flow, nest, block, value) else { continue };
            let count = sweeps.iter().fold(1u64, |count, sweep| count.saturating_mul(sweep.1.into()));
            stores = Some(stores.saturating_add(count)).filter(|&stores| stores <= MOST_STORES)?;
            let starts = sweeps.into_iter().fold(vec![first], |starts, (stride, trips)| {
                let moved =
                    |trip: u32| starts.iter().map(move |start| start.wrapping_add(trip.wrapping_mul(stride)));
                (0..trips).flat_map(moved).collect()
            });
            for start in starts.into_iter().map(|start| start as usize) {
                written.insert_range(start.min(written.len())..(start + size as usize).min(written.len()));
            }
        }
        if written.is_full() {
            return Some(());
        }
        block = match (nest, &function[block].exit) {
            (Some(nest), _) => only_way_out(function, flow, nest)?,
            (None, Exit::Jump(edge)) => edge.target,
            _ => return None,
        };
        (at, nest) = (0, flow.headed_by(block));
    }
    None
}

/// The offset of a store's first place, and the stride and the trips of each loop that is sure to repeat it, up to the `nest`.
fn certain_places(
    function: &Function,
    flow: &Flow,
    nest: Option<&Loop>,
    block: BlockId,
    store: Value,
) -> Option<(u32, Vec<(u32, u32)>)> {
    let pointer = function[store].arguments[0];
    let (mut first, mut sweeps) = (Affine::term(function, pointer), Vec::new());
    for shape in flow.around(block).take_while(|shape| nest.is_some_and(|nest| shape.depth >= nest.depth)) {
        only_way_out(function, flow, shape)?;
        let evolution = Evolution::of(function, flow, shape).filter(|it| it.is_always_run(block))?;
        sweeps.push((evolution.stride_of(&first)?, evolution.known_trips(function)?));
        first = first.substituted(|term| evolution.first(function, term));
    }
    Some((first.minus(&Affine::term(function, function.root(pointer))).known(function)?, sweeps))
}

/// Where a loop leads, if it is left only at its latch.
fn only_way_out(function: &Function, flow: &Flow, shape: &Loop) -> Option<BlockId> {
    let edges = shape
        .blocks
        .iter()
        .flat_map(|&from| function[from].exit.edges().iter().map(move |edge| (from, edge.target)));
    match Vec::from_iter(edges.filter(|&(_, to)| !flow.contains(shape, to)))[..] {
        [(from, to)] if shape.latches[..] == [from] => Some(to),
        _ => None,
    }
}
