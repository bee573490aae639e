//! The shape of a function's control flow: order, dominators and loops.

use std::collections::BinaryHeap;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::{BlockId, Function};

/// Facts about the blocks that the entry reaches. Every loop has one header.
pub struct Flow {
    /// Reverse postorder: a block comes after all its predecessors but for back edges.
    pub order: Vec<BlockId>,
    /// Outer loops come before the loops that they hold.
    pub loops: Vec<Loop>,
    blocks: Vec<Facts>,
}

pub struct Loop {
    pub header: BlockId,
    /// In the flow's order, those of inner loops too.
    pub blocks: Vec<BlockId>,
    /// The blocks that go back to the header.
    pub latches: Vec<BlockId>,
    pub parent: Option<usize>,
    pub depth: u32,
}

#[derive(Clone, Default)]
struct Facts {
    position: Option<usize>,
    /// One for each edge.
    predecessors: Vec<BlockId>,
    dominator: Option<BlockId>,
    /// The preorder numbers that the block and those it dominates take.
    dominated: std::ops::Range<usize>,
    innermost: Option<usize>,
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        Flow::new(function.blocks.len(), |block| function[block].exit.edges().iter().map(|edge| edge.target))
    }

    /// The flow of any graph whose entry is block 0.
    pub fn new<Targets: Iterator<Item = BlockId>>(
        count: usize,
        successors: impl Fn(BlockId) -> Targets,
    ) -> Flow {
        let mut graph = DiGraph::<(), ()>::with_capacity(count, 2 * count);
        (0..count).for_each(|_| _ = graph.add_node(()));
        for block in (0..count).map(BlockId::from) {
            // The search finishes a block's first successor last, so it comes next in the order.
            for target in successors(block).collect::<Vec<_>>().into_iter().rev() {
                graph.add_edge(block.0.into(), target.0.into(), ());
            }
        }
        let entry = NodeIndex::new(0);
        let mut search = DfsPostOrder::new(&graph, entry);
        let mut order: Vec<BlockId> =
            std::iter::from_fn(|| search.next(&graph)).map(|node| node.index().into()).collect();
        order.reverse();

        let mut blocks = vec![Facts::default(); count];
        for (position, &block) in order.iter().enumerate() {
            blocks[block.index()].position = Some(position);
            successors(block).for_each(|target| blocks[target.index()].predecessors.push(block));
        }
        let mut flow = Flow { order, loops: Vec::new(), blocks };
        flow.find_dominators();
        flow.number_dominator_tree();
        flow.find_loops();
        flow
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.blocks[block.index()].predecessors
    }

    /// The nearest other block that every path to this one passes.
    pub fn dominator(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block.index()].dominator
    }

    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.blocks[above.index()].dominated.contains(&self.blocks[below.index()].dominated.start)
    }

    pub fn innermost(&self, block: BlockId) -> Option<usize> {
        self.blocks[block.index()].innermost
    }

    /// The loops that hold a block, outwards.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.innermost(block), |&inner| self.loops[inner].parent)
            .map(|inner| &self.loops[inner])
    }

    pub fn headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.innermost(block).map(|index| &self.loops[index]).filter(|found| found.header == block)
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |index| self.loops[index].depth)
    }

    pub fn contains(&self, outer: &Loop, block: BlockId) -> bool {
        std::iter::successors(self.innermost(block), |&index| self.loops[index].parent)
            .any(|index| self.loops[index].header == outer.header)
    }

    /// The block before the loop, if only one edge enters it.
    pub fn entrance(&self, entered: &Loop) -> Option<BlockId> {
        let mut outside =
            self.predecessors(entered.header).iter().filter(|block| !entered.latches.contains(block));
        outside.next().copied().filter(|_| outside.next().is_none())
    }

    /// The method of Cooper, Harvey and Kennedy, but all of a block's predecessors climb the tree together. In pairs,
    /// as in petgraph, the arms of a long `match` take quadratic time.
    fn find_dominators(&mut self) {
        let (mut climbers, mut changed) = (BinaryHeap::new(), true);
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let climber = |block: BlockId| (self.blocks[block.index()].position, block);
                let is_placed = |&block: &BlockId| block == self.order[0] || self.dominator(block).is_some();
                climbers.extend(self.predecessors(block).iter().copied().filter(is_placed).map(climber));
                let mut common = None;
                while let Some(latest) = climbers.pop() {
                    match climbers.peek() {
                        None => common = Some(latest.1),
                        Some(&next) if next == latest => {}
                        Some(_) => climbers.extend(self.dominator(latest.1).map(climber)),
                    }
                }
                changed |= std::mem::replace(&mut self.blocks[block.index()].dominator, common) != common;
            }
        }
    }

    fn number_dominator_tree(&mut self) {
        let mut sizes = vec![1; self.blocks.len()];
        for &block in self.order.iter().rev() {
            if let Some(dominator) = self.dominator(block) {
                sizes[dominator.index()] += sizes[block.index()];
            }
        }
        let mut next = vec![0; self.blocks.len()];
        for &block in &self.order {
            let start = self.blocks[block.index()].dominator.map_or(1, |dominator| {
                next[dominator.index()] += sizes[block.index()];
                next[dominator.index()] - sizes[block.index()]
            });
            next[block.index()] = start + 1;
            self.blocks[block.index()].dominated = start..start + sizes[block.index()];
        }
    }

    fn find_loops(&mut self) {
        for header in self.order.clone() {
            let mut latches = self.predecessors(header).to_vec();
            latches.retain(|&block| self.dominates(header, block));
            latches.dedup();
            if latches.is_empty() {
                continue;
            }
            let (index, parent, depth) = (self.loops.len(), self.innermost(header), self.depth(header) + 1);
            self.blocks[header.index()].innermost = Some(index);
            let (mut blocks, mut pending) = (vec![header], latches.clone());
            while let Some(block) = pending.pop() {
                if self.blocks[block.index()].innermost.replace(index) != Some(index) {
                    blocks.push(block);
                    pending.extend(self.predecessors(block));
                }
            }
            blocks.sort_by_key(|block| self.blocks[block.index()].position);
            self.loops.push(Loop { header, blocks, latches, parent, depth });
        }
    }
}

#[test]
fn dominators_are_those_that_petgraph_finds() {
    use rand_chacha::rand_core::{Rng, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for count in (1..30).cycle().take(600) {
        let edges = (0..2 * count).map(|edge| (edge / 2, random.next_u32() % count));
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let successors = |block: BlockId| graph.neighbors(block.0.into()).map(|node| node.index().into());
        let flow = Flow::new(count as usize, successors);
        let expected = petgraph::algo::dominators::simple_fast(&graph, 0.into());
        for block in 0..count {
            let dominator = flow.dominator(BlockId(block)).map(|above| above.0.into());
            assert_eq!(dominator, expected.immediate_dominator(block.into()));
        }
    }
}
