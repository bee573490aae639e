//! Interchange and fusion, of loops that still have their tests at the top.
//!
//! Each is tried on a copy, and kept if the trips of the new loop are independent. That also shows that it is right: all
//! that touches one place then happens within one trip, in its old order.

use rustc_hash::FxHashSet;

use super::hoist::add_preheaders;
use super::independence::{seem_independent, side_by_side};
use super::nest::Evolution;
use crate::ir::{Appender, BlockId, Builder, Edge, Exit, Flow, Function, Loop, Op, Type, Value};
use crate::opt::target::Target;

/// A shorter loop is better unrolled.
const FEWEST_TRIPS: u32 = 8;

/// The instructions of loops that are joined, beyond which they would crowd each other out of the registers.
const LARGEST_FUSED: usize = 96;

/// Each change takes a walk over the whole function.
const MOST_BLOCKS: usize = 500;

/// Makes one change, and says whether there was any.
pub fn reorder(function: &mut Function, target: &Target) -> bool {
    if !(5..=MOST_BLOCKS).contains(&function.blocks.len()) {
        return false;
    }
    add_preheaders(function);
    let flow = Flow::of(function);
    let simple: Vec<Simple> =
        flow.loops.iter().filter_map(|shape| Simple::of(function, &flow, shape)).collect();
    let changed = simple.iter().find_map(|second| {
        let entered_from = flow.predecessors(second.evolution.entrance);
        let first = simple.iter().find(|first| entered_from == [first.header()])?;
        let (changed, header) = match first.stay.target == second.evolution.entrance {
            true => (interchange(function, first, second, target)?, second.header()),
            false => (fuse(function, first, second)?, first.header()),
        };
        let flow = Flow::of(&changed);
        let evolution = Evolution::of(&changed, &flow, flow.headed_by(header)?)?;
        // The header runs once more than the body.
        let trips = evolution.most_trips(&changed).map_or(u32::MAX, |runs| runs - 1);
        side_by_side(&changed, &evolution, trips).is_ok_and(|(_, gaps)| gaps.is_empty()).then_some(changed)
    });
    changed.map(|changed| *function = changed).is_some()
}

/// A loop that carries only a counter, and whose header does nothing but test it.
struct Simple<'f> {
    evolution: Evolution<'f>,
    counter: Value,
    start: Value,
    step: u32,
    latch: BlockId,
    stay: Edge,
    leave: Edge,
}

impl<'f> Simple<'f> {
    fn of(function: &Function, flow: &'f Flow, shape: &'f Loop) -> Option<Simple<'f>> {
        let header = &function[shape.header];
        let (&[counter], &[test], &[latch], [stay, leave]) =
            (&header.parameters[..], &header.body[..], &shape.latches[..], header.exit.edges())
        else {
            return None;
        };
        let stays_within = |block: &BlockId| {
            function[*block].exit.edges().iter().all(|edge| flow.contains(shape, edge.target))
        };
        let evolution = Evolution::of(function, flow, shape)?;
        let is_simple = evolution
            .count(function)
            .is_some_and(|count| count.is_exact && count.test.condition == test && count.test.stays_if)
            && shape.blocks[1..].iter().all(stays_within)
            && matches!(function[latch].exit, Exit::Jump(_))
            && stay.arguments.is_empty()
            && !leave.arguments.iter().any(|&value| evolution.defines(value));
        let (start, step) = (evolution.carried[0].start, evolution.stride(counter).filter(|_| is_simple)?);
        Some(Simple { evolution, counter, start, step, latch, stay: stay.clone(), leave: leave.clone() })
    }

    fn header(&self) -> BlockId {
        self.evolution.shape.header
    }

    fn test(&self, function: &Function) -> Value {
        function[self.header()].body[0]
    }

    fn is_short(&self, function: &Function) -> bool {
        self.evolution.known_trips(function).is_some_and(|trips| trips <= FEWEST_TRIPS)
    }

    /// Whether nothing after it reads what it defines.
    fn is_closed(&self, function: &Function) -> bool {
        let outside =
            function.block_ids().filter(|&block| !self.evolution.flow.contains(self.evolution.shape, block));
        let mut uses = outside.map(|block| &function[block]).flat_map(|block| {
            block.body.iter().flat_map(|&it| function[it].arguments.iter().copied()).chain(block.exit.uses())
        });
        !uses.any(|value| self.evolution.defines(value))
    }

    /// Ends a block with its next trip.
    fn go_on(&self, function: &mut Function, block: BlockId) {
        let mut code = Appender { span: function[self.latch].exit_span, function, block };
        let next = code.binary_constant(Op::Add, self.counter, self.step);
        code.jump(self.header(), vec![next]);
    }
}

/// Brings an inner loop whose trips are independent out of one whose trips are not.
fn interchange(function: &Function, outer: &Simple, inner: &Simple, target: &Target) -> Option<Function> {
    let (before, written) = (inner.evolution.entrance, outer.evolution.written(function));
    let can_move = |&value: &Value| match function.parts(value) {
        (Op::Load, &[pointer]) => !written.contains(&function.root(pointer)),
        (op, _) => op.is_pure(),
    };
    let limits = function[inner.test(function)].arguments.iter().chain([&inner.start]);
    let suits = inner.leave.target == outer.latch
        && !inner.is_short(function)
        && written.iter().all(|&root| target.keeps_in_memory(function, root))
        && function[before].body.iter().all(can_move)
        && function[outer.latch].body.iter().all(|&value| function[value].op.is_pure())
        && limits.into_iter().all(|&value| value == inner.counter || !outer.evolution.defines(value))
        && !seem_independent(function, &outer.evolution)
        && outer.is_closed(function);
    let mut new = suits.then(|| function.clone())?;
    let moved = std::mem::take(&mut new[before].body);
    new[inner.stay.target].body.splice(0..0, moved);
    new[outer.latch].body.clear();
    new[outer.evolution.entrance].exit =
        Exit::Jump(Edge { target: inner.header(), arguments: vec![inner.start] });
    new[inner.header()].exit.edges_mut().clone_from_slice(&[Edge::to(before), outer.leave.clone()]);
    new[before].exit = Exit::Jump(Edge { target: outer.header(), arguments: vec![outer.start] });
    new[outer.header()].exit.edges_mut().clone_from_slice(&[inner.stay.clone(), Edge::to(outer.latch)]);
    outer.go_on(&mut new, inner.latch);
    inner.go_on(&mut new, outer.latch);
    Some(new)
}

/// Joins two loops over one range, of which the second goes over an array that the first has written.
fn fuse(function: &Function, first: &Simple, second: &Simple) -> Option<Function> {
    let ([ours, theirs], between) =
        ([first, second].map(|it| &function[it.test(function)]), second.evolution.entrance);
    let (written, body) = (first.evolution.written(function), |it: &Simple| {
        Vec::from_iter(it.evolution.instructions(function))
    });
    let touched: FxHashSet<Value> =
        body(second).into_iter().filter_map(|value| Some(function.access(value)?.0.root)).collect();
    let suits = (first.start, first.step, &ours.op) == (second.start, second.step, &theirs.op)
        && ours
            .arguments
            .iter()
            .zip(&theirs.arguments)
            .all(|(&a, &b)| a == b || (a, b) == (first.counter, second.counter))
        && !first.is_short(function)
        && function[between].parameters.is_empty()
        && function[between].body.iter().all(|&value| function[value].op.is_pure())
        && !written.is_disjoint(&touched)
        && body(first).len() + body(second).len() <= LARGEST_FUSED
        && first.is_closed(function)
        && second.is_closed(function);
    let mut new = suits.then(|| function.clone())?;
    let moved = std::mem::take(&mut new[between]).body;
    new[first.evolution.entrance].body.extend(moved);
    new[first.header()].exit.edges_mut()[1] = second.leave.clone();
    new[first.latch].exit = Exit::Jump(second.stay.clone());
    first.go_on(&mut new, second.latch);
    let holds = new.define(Op::Constant(true.into()), &[], Type::BOOL, ours.span);
    new.replace_uses(
        &[(second.counter, first.counter), (second.test(function), holds)].into_iter().collect(),
    );
    new[second.header()] = Default::default();
    Some(new)
}
