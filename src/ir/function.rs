//! Functions, their blocks and their instructions.

use std::ops::{Index, IndexMut};

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::types::Type;
use super::{FunctionId, Op, handle};
use crate::data::{self, TrapKind};
use crate::diagnostics::Span;

handle!(
    /// An instruction, and the value that it gives.
    Value
);
handle!(BlockId);
handle!(SlotId);

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub results: Vec<Type>,
    pub slots: Vec<Slot>,
    /// The first is the entry: its parameters are the function's, and no edge leads to it.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    pub inlining: Inlining,
    /// Nothing is inlined into a test, which hides its arguments from the optimiser.
    pub is_test: bool,
    /// Its `bool` result is marked `#[verdict]`.
    pub is_verdict: bool,
    /// Positions of the parameters marked `secret`.
    pub secret_parameters: Vec<usize>,
    /// Positions of the parameters that are lengths of slices, and so below 2^31.
    pub lengths: Vec<usize>,
    /// Positions of pointer parameters, each with the bytes behind it; for a slice, those of an element.
    pub sizes: Vec<(usize, u64)>,
    /// The clusters of a SIMD machine run it together. A call lists the arguments of each in turn.
    pub is_lockstep: bool,
    /// What `protect` asks for, if the function or anything in it is marked.
    pub protection: Option<Protection>,
}

/// The request that `protect` makes of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Protection {
    /// Every value, rather than only `parameters` and `slots`.
    pub whole: bool,
    pub parameters: Vec<usize>,
    pub slots: Vec<SlotId>,
    /// That of the last mark.
    pub span: Span,
    pub lanes: Option<u8>,
    pub checkpoints: Option<Vec<Checkpoint>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoint {
    Branch,
    Load,
    Store,
    Call,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Automatic,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unrolling {
    #[default]
    Automatic,
    Full,
    By(u32),
    Never,
}

/// Memory that is local to a function.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: data::Type,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub arguments: SmallVec<[Value; 3]>,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    /// Constants and the addresses of slots and data stand in no block, and are known in all.
    pub body: Vec<Value>,
    pub exit: Exit,
    pub exit_span: Span,
    /// These are for a block that heads a loop: what the source asks for, and where the loop is written.
    pub unrolling: Unrolling,
    pub loop_span: Span,
    /// For a piece of a loop whose count is not a constant.
    pub usual_trips: Option<u32>,
    /// A test before it has shown that no trip touches what another writes.
    pub is_tested_apart: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the condition holds, and otherwise the second.
    Branch(Value, [Edge; 2]),
    Return(Vec<Value>),
    /// Stops the kernel. The pointers are to whole slots, whose values the report shows.
    Trap(TrapKind, Vec<Value>),
    #[default]
    Unreachable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Value>,
}

impl Block {
    /// Makes it head the loop that `other` does.
    pub fn head_like(&mut self, other: &Block) {
        (self.unrolling, self.loop_span, self.usual_trips, self.is_tested_apart) =
            (other.unrolling, other.loop_span, other.usual_trips, other.is_tested_apart);
    }
}

impl Edge {
    pub fn to(target: BlockId) -> Edge {
        Edge { target, arguments: Vec::new() }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// The values that the exit itself reads, as opposed to passing them along an edge.
    pub fn operands(&self) -> &[Value] {
        match self {
            Exit::Branch(condition, _) => std::slice::from_ref(condition),
            Exit::Return(values) | Exit::Trap(_, values) => values,
            Exit::Jump(_) | Exit::Unreachable => &[],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.arguments)).copied()
    }

    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Exit::Branch(condition, _) => *condition = map(*condition),
            Exit::Return(values) | Exit::Trap(_, values) => {
                values.iter_mut().for_each(|value| *value = map(*value))
            }
            Exit::Jump(_) | Exit::Unreachable => {}
        }
        for argument in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.arguments) {
            *argument = map(*argument);
        }
    }
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn parameters(&self) -> &[Value] {
        &self[Function::ENTRY].parameters
    }

    pub fn is_length(&self, value: Value) -> bool {
        self.lengths.iter().any(|&position| self.parameters()[position] == value)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::from)
    }

    /// The instructions that stand in blocks.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.body).copied()
    }

    /// The function that each call calls.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.placed().filter_map(|value| match self[value].op {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    /// How often each value is used.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.instructions.len()];
        let arguments = self.placed().flat_map(|value| self[value].arguments.iter().copied());
        arguments
            .chain(self.blocks.iter().flat_map(|block| block.exit.uses()))
            .for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// Each value with one that it goes into: an instruction, or the parameter of a block.
    pub fn flows(&self) -> impl Iterator<Item = (Value, Value)> {
        let operands = self.placed().flat_map(|user| self[user].arguments.iter().map(move |&it| (it, user)));
        let edges = self.blocks.iter().flat_map(|block| block.exit.edges());
        operands.chain(edges.flat_map(|edge| {
            edge.arguments.iter().copied().zip(self[edge.target].parameters.iter().copied())
        }))
    }

    /// The block that defines each value.
    pub fn homes(&self) -> Vec<Option<BlockId>> {
        let mut homes = vec![None; self.instructions.len()];
        for id in self.block_ids() {
            self[id]
                .parameters
                .iter()
                .chain(&self[id].body)
                .for_each(|value| homes[value.index()] = Some(id));
        }
        homes
    }

    /// Changes each use of a key into a use of its value, following chains.
    pub fn replace_uses(&mut self, replacements: &FxHashMap<Value, Value>) {
        let mut resolved = replacements.clone();
        let mut resolve = |value: Value| {
            let path: SmallVec<[Value; 4]> =
                std::iter::successors(Some(value), |link| resolved.get(link).copied()).collect();
            let (last, links) = (path[path.len() - 1], &path[..path.len() - 1]);
            links.iter().for_each(|&link| _ = resolved.insert(link, last));
            last
        };
        for argument in self.instructions.iter_mut().flat_map(|instruction| &mut instruction.arguments) {
            *argument = resolve(*argument);
        }
        self.blocks.iter_mut().for_each(|block| block.exit.map_values(&mut resolve));
    }

    /// The operation and the arguments of a value, for matching.
    pub fn parts(&self, value: Value) -> (&Op, &[Value]) {
        (&self[value].op, &self[value].arguments)
    }

    pub fn constant(&self, value: Value) -> Option<&UBig> {
        match &self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn small_constant(&self, value: Value) -> Option<u32> {
        u32::try_from(self.constant(value)?).ok()
    }

    pub fn bits(&self, value: Value) -> u32 {
        self[value].ty.bits()
    }

    /// Makes an instruction, and leaves it to the caller to place it.
    pub fn define(&mut self, op: Op, arguments: &[Value], ty: Type, span: Span) -> Value {
        self.instructions.push(Instruction { op, arguments: arguments.into(), ty, span });
        (self.instructions.len() - 1).into()
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        (self.blocks.len() - 1).into()
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Type, span: Span) -> Value {
        let value = self.define(Op::Parameter, &[], ty, span);
        self[block].parameters.push(value);
        value
    }

    pub fn add_slot(&mut self, name: impl Into<String>, ty: data::Type) -> SlotId {
        self.slots.push(Slot { name: name.into(), ty });
        (self.slots.len() - 1).into()
    }
}

impl Index<Value> for Function {
    type Output = Instruction;
    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Instruction {
        &mut self.instructions[value.index()]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
