//! Copying blocks, for inlining, unrolling and rotation.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::data;
use crate::ir::{Block, BlockId, Function, Instruction, Op, Scalar, Type, Value};

/// The copies of a set of blocks, and of the values that they define.
#[derive(Default)]
pub struct Copies {
    pub blocks: FxHashMap<BlockId, BlockId>,
    pub values: FxHashMap<Value, Value>,
}

/// Adds copies of `blocks`, given in reverse postorder, that use each other's values and lead to each other.
pub fn copy_blocks(function: &mut Function, blocks: &[BlockId]) -> Copies {
    let mut copies = Copies::default();
    for &block in blocks {
        copies.blocks.insert(block, function.add_block());
    }
    for &block in blocks {
        let mut copy: Block = function[block].clone();
        for value in copy.parameters.iter_mut().chain(&mut copy.body) {
            let mut instruction = function[*value].clone();
            instruction.arguments.iter_mut().for_each(|argument| *argument = copies.value(*argument));
            function.instructions.push(instruction);
            let original = std::mem::replace(value, (function.instructions.len() - 1).into());
            copies.values.insert(original, *value);
        }
        copy.exit.map_values(|value| copies.value(value));
        for edge in copy.exit.edges_mut() {
            edge.target = copies.blocks.get(&edge.target).copied().unwrap_or(edge.target);
        }
        function[copies.blocks[&block]] = copy;
    }
    copies
}

impl Copies {
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

/// Has the edges from `block` to `to` pass one more value, for a parameter that has just been added.
pub fn pass_along(function: &mut Function, block: BlockId, to: BlockId, value: Value) {
    let edges = function[block].exit.edges_mut().iter_mut().filter(|edge| edge.target == to);
    edges.for_each(|edge| edge.arguments.push(value));
}

/// Points the edges from `block` to `from` at `to`.
pub fn redirect(function: &mut Function, block: BlockId, from: BlockId, to: BlockId) {
    function[block]
        .exit
        .edges_mut()
        .iter_mut()
        .filter(|edge| edge.target == from)
        .for_each(|edge| edge.target = to);
}

/// Makes each of several disjoint regions safe to copy: a value used outside its region is stored to a
/// new slot and loaded where it is used. Promotion later joins the copies.
pub fn close_regions(function: &mut Function, regions: &[&[BlockId]]) {
    let mut region_of = vec![None; function.blocks.len()];
    for (index, region) in regions.iter().enumerate() {
        region.iter().for_each(|block| region_of[block.index()] = Some(index));
    }
    let homes = function.homes();
    let mut closing = Closing { function, homes, region_of, slots: FxHashMap::default() };
    for block in closing.function.block_ids() {
        closing.reload_in(block);
    }
    let Closing { function, slots, homes, .. } = closing;
    let defining: FxHashSet<BlockId> = slots.keys().filter_map(|value| homes[value.index()]).collect();
    for block in function.block_ids().filter(|block| defining.contains(block)) {
        let defined: Vec<Value> =
            function[block].parameters.iter().chain(&function[block].body).copied().collect();
        for (value, slot) in defined.into_iter().filter_map(|value| Some((value, *slots.get(&value)?))) {
            let store = function.define(Op::Store, &[slot, value], Type::VOID, function[value].span);
            function[block].body.push(store);
        }
    }
}

struct Closing<'a> {
    function: &'a mut Function,
    homes: Vec<Option<BlockId>>,
    region_of: Vec<Option<usize>>,
    slots: FxHashMap<Value, Value>,
}

impl Closing<'_> {
    fn reload_in(&mut self, block: BlockId) {
        let mut body = Vec::new();
        for value in std::mem::take(&mut self.function[block].body) {
            for position in 0..self.function[value].arguments.len() {
                let argument = self.function[value].arguments[position];
                self.function[value].arguments[position] = self.reach(argument, block, &mut body);
            }
            body.push(value);
        }
        let mut exit = std::mem::take(&mut self.function[block].exit);
        exit.map_values(|value| self.reach(value, block, &mut body));
        (self.function[block].body, self.function[block].exit) = (body, exit);
    }

    /// A value equal to `value` that `block` may use.
    fn reach(&mut self, value: Value, block: BlockId, body: &mut Vec<Value>) -> Value {
        let region = self.homes[value.index()].and_then(|home| self.region_of[home.index()]);
        if region.is_none() || region == self.region_of[block.index()] {
            return value;
        }
        let Instruction { ty, span, ref arguments, .. } = self.function[value];
        let reached = if ty.scalar == Scalar::Pointer {
            // A pointer is never stored, so it is worked out again from its root.
            let parts = [arguments[0], arguments[1]].map(|part| self.reach(part, block, body));
            self.function.define(Op::Offset, &parts, ty, span)
        } else {
            let slot = *self.slots.entry(value).or_insert_with(|| {
                let slot = self.function.add_slot("carried", data::Type::Word(ty.bits()));
                self.function.define(Op::Slot(slot), &[], Type::POINTER, span)
            });
            self.function.define(Op::Load, &[slot], ty, span)
        };
        body.push(reached);
        reached
    }
}
