//! The addresses that are known before the kernel runs: those of local arrays, and of pointer parameters to which every
//! call passes the same place.
//!
//! Arrays that are never in use in one block share their memory, and so do the frames of functions that do not call each
//! other.

use rustc_hash::FxHashMap;

use crate::backend::memory::Memory;
use crate::ir::{Address, DataId, Function, FunctionId, Module, Op, SlotId, Type, Value};
use crate::opt::frame::{Placed, frame};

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
