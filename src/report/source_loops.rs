//! The loops of the source, which name those of the compiled code, and stand in for those that were unrolled.
//!
//! Inlined code keeps no record of its call. So an unrolled loop is charged its own code, and that of the
//! functions which are called nowhere else.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::blocks::Loop;
use super::lines::Line;
use super::steps::Step;
use crate::diagnostics::{Sources, Span};
use crate::ir::{self, Flow, Module, Op};

/// A loop goes by its first line.
#[derive(Default)]
pub struct SourceLoops {
    /// For each piece of code, the loops that it is in wherever it runs.
    around: FxHashMap<Span, BTreeSet<Line>>,
    /// The tests that can end a loop.
    pub ended_by: FxHashMap<Span, Line>,
}

impl SourceLoops {
    /// `module` is not yet optimised.
    pub fn of(module: &Module, sources: &Sources) -> SourceLoops {
        let (mut loops, mut functions) = (SourceLoops::default(), FxHashMap::default());
        for id in module.callees_first().into_iter().rev() {
            let (function, outer): (_, BTreeSet<Line>) =
                (module.function(id), functions.remove(&id).unwrap_or_default());
            let flow = Flow::of(function);
            let line = |found: &ir::Loop| {
                let ends = found.latches.iter().chain([&found.header]);
                ends.filter_map(|&block| Line::of(function[block].exit_span, sources)).min()
            };
            for &block in &flow.order {
                let own = std::iter::successors(flow.innermost(block), |&inner| flow.loops[inner].parent);
                let own = own.map(|index| &flow.loops[index]);
                let leaves = |found: &&ir::Loop| {
                    function[block].exit.edges().iter().any(|edge| !flow.contains(found, edge.target))
                };
                let ended = own.clone().find(leaves).and_then(line);
                loops.ended_by.extend(ended.map(|line| (function[block].exit_span, line)));

                let around: BTreeSet<Line> = own.filter_map(line).chain(outer.iter().copied()).collect();
                let narrow = |known: &mut BTreeSet<Line>| known.retain(|line| around.contains(line));
                for &value in &function[block].body {
                    loops
                        .around
                        .entry(function[value].span)
                        .and_modify(narrow)
                        .or_insert_with(|| around.clone());
                    if let Op::Call(callee) = function[value].op {
                        functions.entry(callee).and_modify(narrow).or_insert_with(|| around.clone());
                    }
                }
            }
        }
        loops
    }

    /// The cycles of each loop that is not among those `kept` in the compiled code.
    pub fn unrolled(&self, kept: &[Loop], steps: &[Step]) -> BTreeMap<Line, f64> {
        let mut cycles = BTreeMap::<Line, f64>::new();
        for step in steps {
            for &line in step.span.and_then(|span| self.around.get(&span)).into_iter().flatten() {
                *cycles.entry(line).or_default() += step.cycles;
            }
        }
        cycles.retain(|&line, cycles| *cycles > 0.0 && kept.iter().all(|kept| kept.line != Some(line)));
        cycles
    }
}
