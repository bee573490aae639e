//! Lays out a function's slots. Arrays that are never in use in one block share their memory.

use fixedbitset::FixedBitSet;

use crate::data;
use crate::ir::{BlockId, Flow, Function, Op, SlotId, Type};

/// Each takes a walk over its function, so only the largest are followed.
const MOST_SHARED: usize = 128;

pub struct Placed {
    pub slot: SlotId,
    pub start: u64,
    pub end: u64,
    /// The blocks in which it holds something; `None` stands for all.
    life: Option<FixedBitSet>,
}

impl Placed {
    pub fn is_live_in(&self, block: BlockId) -> bool {
        self.life.as_ref().is_none_or(|life| life.contains(block.index()))
    }
}

/// The slots that are used, each at the first offset from `start` where it meets none that is live with it.
pub fn frame(function: &Function, mut start: u64) -> Vec<Placed> {
    let mut uses = vec![Vec::new(); function.slots.len()];
    for id in function.block_ids() {
        // An address may be worked out long before the array is in use.
        let accesses = function[id].body.iter().filter(|&&value| function[value].op != Op::Offset);
        let arguments = accesses.flat_map(|&value| function[value].arguments.iter().copied());
        for pointer in
            arguments.chain(function[id].exit.uses()).filter(|&value| function[value].ty == Type::POINTER)
        {
            if let Op::Slot(slot) = function[function.root(pointer)].op
                && uses[slot.index()].last() != Some(&id)
            {
                uses[slot.index()].push(id);
            }
        }
    }
    let mut used = Vec::from_iter((0..uses.len()).filter(|&slot| !uses[slot].is_empty()));
    let is_array = |slot: usize| matches!(function.slots[slot].ty, data::Type::Array(..));
    used.sort_by_key(|&slot| std::cmp::Reverse((is_array(slot), function.slots[slot].ty.size())));
    let (shared, own) = used.split_at(used.partition_point(|&slot| is_array(slot)).min(MOST_SHARED));
    let (flow, mut frame) = (Flow::of(function), Vec::<Placed>::new());
    let size = |slot: usize| function.slots[slot].ty.size();
    let aligned =
        |start: u64, slot: usize| start.next_multiple_of(size(slot).clamp(1, 8).next_power_of_two());
    for &slot in own {
        frame.push(Placed {
            slot: slot.into(),
            start: aligned(start, slot),
            end: aligned(start, slot) + size(slot),
            life: None,
        });
        start = aligned(start, slot) + size(slot);
    }
    for &slot in shared {
        let life = life(function, &flow, &uses[slot]);
        let mut rivals = Vec::from_iter(
            frame[own.len()..]
                .iter()
                .filter(|other| other.life.as_ref().is_some_and(|it| !it.is_disjoint(&life))),
        );
        rivals.sort_by_key(|rival| rival.start);
        let step = |at: u64, rival: &&Placed| {
            if at + size(slot) <= rival.start { at } else { at.max(aligned(rival.end, slot)) }
        };
        let start = rivals.iter().fold(aligned(start, slot), step);
        frame.push(Placed { slot: slot.into(), start, end: start + size(slot), life: Some(life) });
    }
    frame
}

/// The blocks on a way from one use to another. An array is given a value where it is declared, so a loop that holds all
/// its uses starts it afresh in each trip.
fn life(function: &Function, flow: &Flow, uses: &[BlockId]) -> FixedBitSet {
    let holding = Vec::from_iter(
        flow.around(uses[0]).filter(|shape| uses.iter().all(|&block| flow.contains(shape, block))),
    );
    let carries = |from: BlockId, to: BlockId| {
        !holding.iter().any(|shape| shape.header == to && shape.latches.contains(&from))
    };
    let reach = |neighbours: &dyn Fn(BlockId) -> Vec<BlockId>| {
        let (mut reached, mut pending) = (FixedBitSet::with_capacity(function.blocks.len()), uses.to_vec());
        while let Some(block) = pending.pop() {
            if !reached.put(block.index()) {
                pending.extend(neighbours(block));
            }
        }
        reached
    };
    let after = reach(&|from| {
        function[from].exit.edges().iter().map(|edge| edge.target).filter(|&to| carries(from, to)).collect()
    });
    &after & &reach(&|to| flow.predecessors(to).iter().copied().filter(|&from| carries(from, to)).collect())
}
