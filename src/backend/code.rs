//! Selected code: the machine's operations in SSA form, before they have cycles, clusters or registers.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::catalog::Opcode;
use super::loops::Hindrance;
use crate::diagnostics::Span;
use crate::ir::{self, BlockId, Flow, FunctionId, handle};
use crate::machine::{ClusterSet, Comparison, FileSet, Machine, Operand, Operation};

handle!(
    /// A value that needs a register.
    Temp
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Word {
    /// Where one register is wanted, a pair stands for its real part.
    Temp(Temp),
    /// The other half of a pair. Only a node's sources have it.
    Imaginary(Temp),
    Immediate(u32),
}

impl Word {
    pub fn temp(self) -> Option<Temp> {
        if let Word::Temp(temp) | Word::Imaginary(temp) = self { Some(temp) } else { None }
    }
}

/// How to make a constant again, which is cheaper than saving it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rematerialisation {
    Immediate(u32),
    Load(u32),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub action: Action,
    /// A word for each register or pair that it reads, those of an address last. One immediate stands for a
    /// whole source, however wide.
    pub sources: SmallVec<[Word; 4]>,
    pub results: SmallVec<[Temp; 2]>,
    pub span: Span,
    /// In a pipelined loop, the cycle of the trip that the modulo schedule meant it for.
    pub planned: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Compute(Opcode),
    Access(Opcode, Access),
    /// Traps at the site of this number if the comparison holds.
    Check(Comparison, u32, Guards),
    /// Ends a block. Only a data-flow graph has it as a node.
    Branch(Comparison),
    /// Sets the counter of the hardware loop.
    Loop,
    /// Leaves its source in a variable's home. Only a data-flow graph has it.
    Deliver(super::variables::Variable),
}

/// The later accesses that wait for a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guards {
    Accesses,
    /// Whether two lanes agree says nothing of where a load may go.
    Stores,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub addressing: Addressing,
    /// What it touches; `None` for a constant of the compiler's own.
    pub place: Option<(ir::Address, u32)>,
    /// In a loop of one block, what each trip adds to the address, if that is known.
    pub stride: Option<u32>,
    /// If the last source is a guard, whether the access is made when that is zero.
    pub guard: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    Absolute(u32),
    Offset(u32),
    Indexed { scale: u8 },
}

/// How many words of a node stand for an operand.
pub fn words_in(operation: &Operation, operand: Operand) -> usize {
    if operand.words == 2 && operation.meaning.shape().is_paired { 1 } else { operand.words.into() }
}

impl Node {
    pub fn opcode(&self) -> Option<Opcode> {
        match self.action {
            Action::Compute(opcode) | Action::Access(opcode, _) => Some(opcode),
            _ => None,
        }
    }

    pub fn temps(&self) -> impl Iterator<Item = Temp> + Clone {
        self.sources.iter().filter_map(|word| word.temp())
    }

    pub fn latency(&self, machine: &Machine) -> u32 {
        self.opcode()
            .filter(|_| !self.results.is_empty())
            .map_or(1, |opcode| machine.latency(opcode.operation))
    }

    /// The files that each of its sources may be in.
    pub fn source_files(&self, machine: &Machine) -> SmallVec<[FileSet; 4]> {
        let mut files = SmallVec::new();
        let mut rest = machine.all_files();
        if let Some(opcode) = self.opcode() {
            let operation = &machine[opcode.operation];
            for operand in &operation.sources {
                let words = if self.sources[files.len()].temp().is_some() {
                    words_in(operation, *operand)
                } else {
                    1
                };
                files.extend((0..words).map(|_| operand.files));
            }
            rest = operation.address_files;
        }
        files.resize(self.sources.len(), rest);
        files
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Temp>,
    /// Each after the nodes whose results it reads.
    pub nodes: Vec<Node>,
    pub exit: Exit,
    pub exit_span: Span,
    /// Whether it fills or drains a pipelined loop, and so holds parts of that loop's trips.
    pub is_ramp: bool,
    /// Whether the hardware loop decides its branch, and takes the first edge to repeat it.
    pub is_repeated: bool,
    /// These four are for a block that heads a loop. A counted one is sure to end by its test.
    pub is_counted: bool,
    pub usual_trips: Option<u32>,
    pub loop_span: Span,
    pub hindrance: Option<Hindrance>,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the comparison holds.
    Branch(Comparison, [Word; 2], [Edge; 2]),
    /// The parameters of the block that it goes on in are the results.
    Call(FunctionId, Vec<Word>, BlockId),
    Return(Vec<Word>),
    Trap(u32),
    #[default]
    Halt,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Word>,
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, _, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, _, edges) => edges,
            _ => &mut [],
        }
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        let next = if let Exit::Call(_, _, next) = self { Some(*next) } else { None };
        self.edges().iter().map(|edge| edge.target).chain(next)
    }

    /// What it reads itself, as opposed to passing along an edge.
    pub fn operands(&self) -> &[Word] {
        match self {
            Exit::Branch(_, sides, _) => sides,
            Exit::Call(_, words, _) | Exit::Return(words) => words,
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Word] {
        match self {
            Exit::Branch(_, sides, _) => sides,
            Exit::Call(_, words, _) | Exit::Return(words) => words,
            _ => &mut [],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Temp> {
        let passed = self.edges().iter().flat_map(|edge| &edge.arguments);
        self.operands().iter().chain(passed).filter_map(|word| word.temp())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub name: String,
    /// The first is the entry, and its parameters are the routine's.
    pub blocks: Vec<Block>,
    pub temps: u32,
    /// Whether every cluster runs it, in lockstep.
    pub is_spread: bool,
    pub constants: FxHashMap<Temp, Rematerialisation>,
    /// The clusters that each lane of a protected value is computed in, where their units allow.
    pub clusters: FxHashMap<Temp, ClusterSet>,
    /// The number of each lane, where they share all the clusters.
    pub turns: FxHashMap<Temp, u8>,
    /// The temps that were made for each value of the IR.
    pub holders: Vec<(ir::Value, Temp)>,
    /// The temps that take an aligned pair of registers. A move of two sources makes one from its parts.
    pub pairs: FxHashSet<Temp>,
}

impl Routine {
    pub fn new_temp(&mut self) -> Temp {
        self.temps += 1;
        Temp(self.temps - 1)
    }

    pub fn new_temp_or_pair(&mut self, is_pair: bool) -> Temp {
        let temp = self.new_temp();
        self.pairs.extend(is_pair.then_some(temp));
        temp
    }

    pub fn flow(&self) -> Flow {
        Flow::new(self.blocks.len(), |block| self.blocks[block.index()].exit.successors())
    }

    /// How often each block is expected to run in one call.
    pub fn frequencies(&self, flow: &Flow) -> Vec<f64> {
        flow.frequencies(|header| self.blocks[header.index()].usual_trips)
    }

    /// Where the constants of a block are best made: before the loops around it. A call would only force them into memory.
    pub fn before_loops(&self, flow: &Flow, block: BlockId) -> BlockId {
        let calls = |block: &BlockId| matches!(self.blocks[block.index()].exit, Exit::Call(..));
        let outermost = flow.around(block).take_while(|shape| !shape.blocks.iter().any(calls)).last();
        outermost.and_then(|shape| flow.dominator(shape.header)).unwrap_or(block)
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.temps as usize];
        for block in &self.blocks {
            let uses = block.nodes.iter().flat_map(Node::temps).chain(block.exit.uses());
            uses.for_each(|temp| counts[temp.index()] += 1);
        }
        counts
    }

    /// Removes the nodes, and the parameters of blocks within the routine, that nothing needs.
    pub fn remove_unused(&mut self) {
        let mut feeds: Vec<SmallVec<[Temp; 4]>> = vec![SmallVec::new(); self.temps as usize];
        let mut pending = Vec::new();
        for block in &self.blocks {
            for node in &block.nodes {
                node.results.iter().for_each(|result| feeds[result.index()].extend(node.temps()));
                pending.extend(node.temps().filter(|_| node.results.is_empty()));
            }
            pending.extend(block.exit.operands().iter().filter_map(|word| word.temp()));
            for edge in block.exit.edges() {
                for (parameter, argument) in
                    self.blocks[edge.target.index()].parameters.iter().zip(&edge.arguments)
                {
                    feeds[parameter.index()].extend(argument.temp());
                }
            }
        }
        let mut needed = vec![false; self.temps as usize];
        while let Some(temp) = pending.pop() {
            needed[temp.index()] = true;
            pending.extend(feeds[temp.index()].drain(..));
        }
        let parameters: Vec<Vec<Temp>> = self.blocks.iter().map(|block| block.parameters.clone()).collect();
        let mut targets = Vec::new();
        for block in &mut self.blocks {
            block.nodes.retain(|node| {
                node.results.is_empty() || node.results.iter().any(|temp| needed[temp.index()])
            });
            for edge in block.exit.edges_mut() {
                let mut receivers = parameters[edge.target.index()].iter();
                edge.arguments.retain(|_| receivers.next().is_some_and(|temp| needed[temp.index()]));
                targets.push(edge.target);
            }
        }
        targets
            .iter()
            .for_each(|block| self.blocks[block.index()].parameters.retain(|temp| needed[temp.index()]));
    }
}
