//! The addresses that are known before the kernel runs: those of local arrays, and of pointer parameters to which every
//! call passes the same place.
//!
//! Arrays that are never in use in one block share their memory, and so do the frames of functions that do not call each
//! other.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::backend::memory::Memory;
use crate::data;
use crate::ir::{Address, BlockId, DataId, Flow, Function, FunctionId, Module, Op, SlotId, Type, Value};

/// Each takes a walk over its function, so only the largest are followed.
const MOST_SHARED: usize = 128;

pub struct Statics {
    pub slots: FxHashMap<(FunctionId, SlotId), u32>,
    /// By position; `None` if the calls disagree.
    pub parameters: FxHashMap<(FunctionId, usize), Option<u32>>,
}

impl Statics {
    /// `interface` has the addresses of the entry's parameters.
    pub fn place(module: &Module, interface: &[u32], memory: &mut Memory) -> Statics {
        let parameters =
            interface.iter().enumerate().map(|(at, &address)| ((module.entry, at), Some(address)));
        let mut statics = Statics { slots: FxHashMap::default(), parameters: parameters.collect() };
        let (order, mut starts) =
            (Vec::from_iter(module.callees_first().into_iter().rev()), vec![0; module.functions.len()]);
        let (mut offsets, mut end) = (Vec::new(), 0);
        for &id in &order {
            let (function, frame) = (module.function(id), frame(module.function(id), starts[id.index()]));
            for block in function.block_ids() {
                for callee in function[block].body.iter().filter_map(|&value| callee(function, value)) {
                    let ends =
                        frame.iter().filter(|placed| placed.is_live_in(block)).map(|placed| placed.end);
                    starts[callee.index()] =
                        ends.fold(starts[callee.index()].max(starts[id.index()]), u64::max);
                }
            }
            end = frame.iter().map(|placed| placed.end).fold(end, u64::max);
            offsets.extend(frame.into_iter().map(|placed| (id, placed)));
        }
        let base = memory.reserve(end);
        for (id, Placed { slot, start, end, .. }) in offsets {
            let name = &module.function(id).slots[slot.index()].name;
            statics.slots.insert((id, slot), memory.name(base.wrapping_add(start as u32), end - start, name));
        }
        order.into_iter().for_each(|id| statics.follow_calls(module, id, memory));
        statics
    }

    fn follow_calls(&mut self, module: &Module, id: FunctionId, memory: &mut Memory) {
        let function = module.function(id);
        for (call, callee) in function.placed().filter_map(|value| Some((value, callee(function, value)?))) {
            // A call in lockstep lists the arguments of each cluster in turn.
            let positions = (0..module.function(callee).parameters().len()).cycle();
            for (at, &argument) in
                positions.zip(&function[call].arguments).filter(|(_, it)| function[**it].ty == Type::POINTER)
            {
                let address = Address::of(function, argument);
                let root = match function[address.root].op {
                    _ if !address.is_fixed() => None,
                    Op::Slot(slot) => Some(self.slots[&(id, slot)]),
                    Op::Data(data) => Some(constant(module, data, memory)),
                    _ => function
                        .parameters()
                        .iter()
                        .position(|&it| it == address.root)
                        .and_then(|at| self.parameters[&(id, at)]),
                };
                let place = root.map(|root| root.wrapping_add(address.constant));
                let known = self.parameters.entry((callee, at)).or_insert(place);
                *known = known.filter(|_| *known == place);
            }
        }
    }
}

pub fn constant(module: &Module, data: DataId, memory: &mut Memory) -> u32 {
    let data = &module.data[data.index()];
    let address = memory.constant(&data.value.bytes);
    memory.name(address, data.value.ty.size(), &data.name)
}

fn callee(function: &Function, value: Value) -> Option<FunctionId> {
    if let Op::Call(callee) = function[value].op { Some(callee) } else { None }
}

struct Placed {
    slot: SlotId,
    start: u64,
    end: u64,
    /// The blocks in which it holds something; `None` stands for all.
    life: Option<FixedBitSet>,
}

impl Placed {
    fn is_live_in(&self, block: BlockId) -> bool {
        self.life.as_ref().is_none_or(|life| life.contains(block.index()))
    }
}

/// The slots that are used, each at the first offset from `start` where it meets none that is live with it.
fn frame(function: &Function, mut start: u64) -> Vec<Placed> {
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
