//! The loops of the source, with the cycles of all that runs in each, however it was compiled.
//!
//! A step is in the loops around its source wherever that runs, in the compiled loops around its block, and in all that are
//! around those. So a loop never has fewer cycles than one within it. Inlined code keeps no record of its call, so an unrolled
//! loop lacks the functions that something else calls too.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::blocks::{Block, Loop, Routine, routine_of};
use super::lines::Line;
use super::steps::Step;
use crate::diagnostics::{Sources, Span};
use crate::ir::{self, Flow, Module, Op};

/// A loop goes by its first line.
#[derive(Default)]
pub struct Nesting {
    /// For each piece of code, the loops that it is in wherever it runs.
    around: FxHashMap<Span, BTreeSet<Line>>,
    /// The same for each loop, without itself.
    outer: BTreeMap<Line, BTreeSet<Line>>,
    /// The tests that can end a loop.
    pub ended_by: FxHashMap<Span, Line>,
    /// The function that has each piece of code.
    pub functions: BTreeMap<Line, String>,
}

pub struct SourceLoop {
    pub line: Line,
    /// How many of the loops before it in the list are around it.
    pub depth: usize,
    /// Those of the compiled code, unless it was unrolled.
    pub trips: Option<u64>,
    pub cycles: f64,
    /// With those of the routines that only it calls.
    pub steps: Vec<usize>,
}

impl Nesting {
    /// `module` is not yet optimised.
    pub fn of(module: &Module, sources: &Sources) -> Nesting {
        let (mut nesting, mut functions) = (Nesting::default(), FxHashMap::default());
        for id in module.callees_first().into_iter().rev() {
            let (function, outer): (_, BTreeSet<Line>) =
                (module.function(id), functions.remove(&id).unwrap_or_default());
            let flow = Flow::of(function);
            let line = |found: &ir::Loop| {
                Line::of(function[found.header].loop_span, sources).or_else(|| {
                    let ends = found.latches.iter().chain([&found.header]);
                    ends.filter_map(|&block| Line::of(function[block].exit_span, sources)).min()
                })
            };
            for &block in &flow.order {
                let leaves = |found: &&ir::Loop| {
                    function[block].exit.edges().iter().any(|edge| !flow.contains(found, edge.target))
                };
                nesting.ended_by.extend(
                    flow.around(block)
                        .find(leaves)
                        .and_then(line)
                        .map(|line| (function[block].exit_span, line)),
                );

                let own = Vec::from_iter(flow.around(block).filter_map(line));
                let around: BTreeSet<Line> = own.iter().chain(&outer).copied().collect();
                let narrow = |known: &mut BTreeSet<Line>| known.retain(|line| around.contains(line));
                if let Some(&innermost) = own.first() {
                    nesting
                        .outer
                        .entry(innermost)
                        .and_modify(narrow)
                        .or_insert_with(|| around.clone())
                        .remove(&innermost);
                    nesting.functions.insert(innermost, function.name.clone());
                }
                for span in function[block]
                    .body
                    .iter()
                    .map(|&value| function[value].span)
                    .chain([function[block].exit_span])
                {
                    nesting.around.entry(span).and_modify(narrow).or_insert_with(|| around.clone());
                }
                for &value in &function[block].body {
                    if let Op::Call(callee) = function[value].op {
                        functions.entry(callee).and_modify(narrow).or_insert_with(|| around.clone());
                    }
                }
            }
        }
        nesting
    }

    /// Those that ran, each after the one around it, and among equals the hottest first.
    pub fn loops(
        &mut self,
        compiled: &[Loop],
        (steps, blocks, routines): (&[Step], &[Block], &[Routine]),
    ) -> Vec<SourceLoop> {
        // The compiler's own loops, as for a power, lie in whatever their code does.
        for (line, header) in compiled.iter().filter_map(|found| Some((found.line?, &blocks[found.header]))) {
            let around = self.around.get(&header.exit).cloned().unwrap_or_default();
            self.outer.entry(line).or_insert(around).remove(&line);
        }
        let closed = |lines: BTreeSet<Line>| -> BTreeSet<Line> {
            lines.iter().filter_map(|line| self.outer.get(line)).flatten().chain(&lines).copied().collect()
        };
        // For each routine, the part of its calls that is made within each loop.
        let (mut shares, mut found) =
            (vec![BTreeMap::<Line, f64>::new(); routines.len()], BTreeMap::<Line, SourceLoop>::new());
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| block.runs > 0) {
            let kept =
                compiled.iter().filter(|found| found.blocks.contains(&index)).filter_map(|found| found.line);
            let (kept, inherited) = (BTreeSet::from_iter(kept), shares[routine_of(index, routines)].clone());
            let within = |span: Option<Span>| {
                let own = closed(
                    span.and_then(|span| self.around.get(&span))
                        .into_iter()
                        .flatten()
                        .chain(&kept)
                        .copied()
                        .collect(),
                );
                inherited
                    .clone()
                    .into_iter()
                    .chain(own.into_iter().map(|line| (line, 1.0)))
                    .collect::<BTreeMap<Line, f64>>()
            };
            for step in block.steps.clone() {
                for (line, share) in within(steps[step].span) {
                    let own = found.entry(line).or_insert(SourceLoop {
                        line,
                        depth: 0,
                        trips: None,
                        cycles: 0.0,
                        steps: Vec::new(),
                    });
                    own.cycles += share * steps[step].cycles;
                    own.steps.extend((share > 0.999).then_some(step));
                }
            }
            if let Some(callee) = block.callee.map(|callee| routine_of(callee, routines)) {
                for (line, share) in within(Some(block.exit)) {
                    *shares[callee].entry(line).or_default() +=
                        share * block.runs as f64 / routines[callee].calls as f64;
                }
            }
        }
        for kept in compiled.iter().filter(|kept| !kept.is_nested_in_line && blocks[kept.header].runs > 0) {
            if let Some(own) = kept.line.and_then(|line| found.get_mut(&line)) {
                *own.trips.get_or_insert(0) += blocks[kept.header].runs;
            }
        }
        let cycles = BTreeMap::from_iter(found.values().map(|it| (it.line, it.cycles.round() as u64)));
        let path = |line: Line| {
            let mut path = Vec::from_iter(self.outer.get(&line).into_iter().flatten().copied().chain([line]));
            path.sort_by_key(|line| self.outer.get(line).map_or(0, BTreeSet::len));
            Vec::from_iter(path.into_iter().map(|line| (std::cmp::Reverse(cycles.get(&line).copied()), line)))
        };
        let mut loops =
            Vec::from_iter(found.into_values().map(|it| SourceLoop { depth: path(it.line).len() - 1, ..it }));
        loops.sort_by_cached_key(|it| path(it.line));
        loops
    }
}
