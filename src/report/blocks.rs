//! The straight runs of bundles in a program, and the routines and loops that they form.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::lines::Line;
use super::paths::Path;
use super::steps::Step;
use crate::asm::Control;
use crate::backend::{Bound, Built};
use crate::diagnostics::Span;
use crate::ir::{BlockId, Flow};

pub struct Block {
    pub bundles: Range<usize>,
    pub steps: Range<usize>,
    pub runs: u64,
    /// For one run. A block that only jumps has none.
    pub bound: Option<Bound>,
    /// The blocks that can follow it in its routine.
    pub successors: Vec<usize>,
    /// The first block of the routine that it ends by calling.
    pub callee: Option<usize>,
    pub is_own_loop: bool,
    pub exit: Span,
    pub path: Path,
}

impl Block {
    pub fn cycles(&self) -> u64 {
        self.runs * self.bundles.len() as u64
    }
}

pub fn split(built: &Built, steps: &[Step], counts: &[u64]) -> Vec<Block> {
    let bundles = &built.program.bundles;
    let bounds: BTreeMap<usize, Bound> = built.bounds.iter().copied().collect();
    let mut starts: BTreeSet<usize> = bounds.keys().copied().chain([0, bundles.len()]).collect();
    let transfer = |bundle: usize| built.program.transfer_after(bundle, &built.graphs.machine);
    for index in 0..bundles.len() {
        if let Some(control) = transfer(index) {
            starts.extend(control.target().into_iter().chain([index + 1]));
        }
    }
    let starts = Vec::from_iter(starts);
    let block_at = |bundle: usize| starts.partition_point(|&start| start < bundle);
    let step_at = |bundle: usize| steps.partition_point(|step| step.bundle < bundle);
    let block = |(index, (&start, &end)): (usize, (&usize, &usize))| {
        let (successors, callee) = match transfer(end - 1).cloned() {
            None | Some(Control::TrapIf { .. } | Control::Loop { .. }) => (vec![index + 1], None),
            Some(Control::Call { target }) => (vec![index + 1], Some(block_at(target))),
            Some(Control::Branch { target, .. } | Control::EndLoop { target }) => {
                (vec![index + 1, block_at(target)], None)
            }
            Some(Control::Jump { target }) => (vec![block_at(target)], None),
            Some(Control::Return | Control::Trap { .. } | Control::Halt) => (Vec::new(), None),
        };
        Block {
            bundles: start..end,
            steps: step_at(start)..step_at(end),
            runs: counts[start],
            bound: bounds.get(&start).copied(),
            is_own_loop: successors.contains(&index),
            successors,
            callee,
            exit: built.origins.exits[end - 1],
            path: Path::default(),
        }
    };
    starts.iter().zip(&starts[1..]).enumerate().map(block).collect()
}

pub struct Routine {
    pub name: String,
    pub blocks: Range<usize>,
    pub calls: u64,
    /// With those of the routines that it calls.
    pub cycles: f64,
}

/// The kernel is first, and each routine comes before those that it calls.
pub fn routines(built: &Built, blocks: &[Block]) -> Vec<Routine> {
    let mut calls = BTreeMap::from([(0, 1)]);
    for block in blocks {
        block.callee.inspect(|&callee| *calls.entry(callee).or_default() += block.runs);
    }
    let names: BTreeMap<_, _> = built.program.labels.keys().zip(&built.origins.routines).collect();
    let (mut routines, mut end) = (Vec::new(), blocks.len());
    for (start, calls) in calls.into_iter().rev() {
        let name = names.get(&blocks[start].bundles.start).copied().cloned().unwrap_or_default();
        let cycles = blocks[start..end].iter().map(|block| with_callee(block, &routines)).sum();
        routines.insert(0, Routine { name, blocks: start..end, calls, cycles });
        end = start;
    }
    routines
}

/// The position of the routine that holds a block.
pub fn routine_of(block: usize, routines: &[Routine]) -> usize {
    routines.partition_point(|routine| routine.blocks.end <= block)
}

/// Each call is charged the mean of its routine's calls.
fn with_callee(block: &Block, routines: &[Routine]) -> f64 {
    let callee = block.callee.and_then(|callee| routines.get(routine_of(callee, routines)));
    let each_call = callee.map_or(0.0, |callee| callee.cycles / callee.calls.max(1) as f64);
    block.cycles() as f64 + block.runs as f64 * each_call
}

pub struct Loop {
    pub header: usize,
    pub blocks: Vec<usize>,
    pub line: Option<Line>,
    /// Whether a loop around it has the same line, and so has its cycles too.
    pub is_nested_in_line: bool,
}

/// Outer loops come first. `name` gives the line of the loop that an exit ends.
pub fn loops(blocks: &[Block], name: impl Fn(Span) -> Option<Line>) -> Vec<Loop> {
    let flow = Flow::new(blocks.len(), |block| {
        let block = &blocks[block.index()];
        block.successors.iter().copied().chain(block.callee).map(BlockId::from)
    });
    let mut loops = Vec::<Loop>::new();
    for found in &flow.loops {
        let members: Vec<usize> = found.blocks.iter().map(|block| block.index()).collect();
        let leaves = |block: &&Block| block.successors.iter().any(|&next| !flow.contains(found, next.into()));

        let exits = members.iter().map(|&block| &blocks[block]).filter(leaves);
        let line = exits.filter_map(|block| name(block.exit)).min();
        loops.push(Loop {
            header: found.header.index(),
            line,
            is_nested_in_line: found.parent.is_some_and(|parent| loops[parent].line == line),
            blocks: members,
        });
    }
    loops
}
