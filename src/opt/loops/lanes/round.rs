//! The twin of a loop, which makes several trips at a time.
//!
//! Loops within it are *jammed*: each runs once for all the trips, which must agree on every branch.

use rustc_hash::{FxHashMap, FxHashSet};

use super::LaneKind;
use crate::ir::{
    Appender, BlockId, Builder, Comparison, Edge, Exit, Function, Instruction, Op, Run, Type, Unrolling,
    Value,
};
use crate::opt::loops::closed::Closed;
use crate::opt::loops::gap::Gap;
use crate::opt::loops::reduction::Reduction;

/// What stands for the loop's values in one trip of a round. The others stand for themselves.
pub type Names = FxHashMap<Value, Value>;

pub struct Round<'r> {
    pub closed: &'r Closed<'r>,
    pub lanes: LaneKind,
    /// Whether the clusters are the lanes of a vector, whose accesses are best side by side.
    pub is_in_vector: bool,
    /// The trips of a round.
    pub width: u32,
    /// If the trips are independent but for these, each has its own part of them, and they advance side by side.
    pub reductions: Option<Vec<Reduction>>,
    /// What must be tested before they do.
    pub gaps: Vec<Gap>,
    /// Whether the loop itself must make the last trip: to end, or to give values that the twin does not have.
    pub keeps_last: bool,
    /// The trips that the twin may make, if that is a constant; and a guess.
    pub known_total: Option<u32>,
    usual_total: u32,
    /// The loop, taken out of a function that is about to change.
    blocks: Vec<(BlockId, crate::ir::Block)>,
    pub instructions: FxHashMap<Value, Instruction>,
    varying: FxHashSet<Value>,
    back: Vec<Value>,
}

fn named(names: &Names, value: Value) -> Value {
    *names.get(&value).unwrap_or(&value)
}

impl<'r> Round<'r> {
    pub fn new(
        function: &Function,
        closed: &'r Closed,
        lanes: LaneKind,
        width: u32,
        reductions: Option<Vec<Reduction>>,
        gaps: Vec<Gap>,
        gives_pointers: bool,
    ) -> Self {
        let evolution = &closed.evolution;
        let blocks: Vec<_> = evolution.shape.blocks.iter().map(|&id| (id, function[id].clone())).collect();
        let defined = blocks.iter().flat_map(|(_, block)| block.parameters.iter().chain(&block.body));
        let instructions = defined.map(|&value| (value, function[value].clone())).collect();
        let [back, out] = evolution.edges(function).map(|edge| edge.arguments.clone());
        let has_parts = reductions.as_ref().is_some_and(|all| !all.is_empty());
        let keeps_last = gives_pointers
            || !closed.count.is_exact
            || (lanes == LaneKind::Clusters || has_parts)
                && out.iter().any(|&it| !back.contains(&it) && !evolution.is_index(it));
        let (known_total, usual_total) = (
            evolution.known_trips(function).map(|trips| trips - u32::from(keeps_last)),
            evolution.usual_trips(function),
        );
        Round {
            closed,
            lanes,
            is_in_vector: false,
            width,
            reductions,
            gaps,
            keeps_last,
            known_total,
            usual_total,
            blocks,
            instructions,
            varying: evolution.varying(function),
            back,
        }
    }

    /// Of the loop's body, in the twin.
    fn copies(&self) -> u32 {
        if self.lanes == LaneKind::Clusters { 1 } else { self.width }
    }

    pub fn reductions(&self) -> &[Reduction] {
        self.reductions.as_deref().unwrap_or_default()
    }

    /// Whether each lane takes a run of trips, rather than every so many.
    pub fn is_in_runs(&self) -> bool {
        self.lanes == LaneKind::Clusters && !self.is_in_vector
            || self.reductions().iter().any(Reduction::is_ordered)
    }

    /// What a lane starts with, if another has the loop's own `starts`.
    pub fn fresh(&self, code: &mut Appender, starts: &[Value]) -> Vec<Value> {
        let mut fresh = starts.to_vec();
        for reduction in self.reductions().iter().filter(|reduction| reduction.starts_from_zero()) {
            fresh[reduction.positions[0]] = code.constant(code.ty(starts[reduction.positions[0]]), 0u8);
        }
        fresh
    }

    /// What it reads, in order.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let blocks = self.blocks.iter().map(|(_, block)| block);
        let arguments = blocks
            .clone()
            .flat_map(|block| &block.body)
            .flat_map(|value| &self.instructions[value].arguments);
        let inner = self
            .blocks
            .iter()
            .filter(|(id, _)| *id != self.closed.latch)
            .flat_map(|(_, block)| block.exit.uses());
        arguments.copied().chain(inner)
    }

    /// Emits a loop of so many rounds, and gives what it carries then. `names` has what stands for the values from outside,
    /// and gets those of the last trip. `open` may add to them at the start of each round. A cluster that takes no
    /// run of trips knows them by its `number`.
    pub fn repeat(
        &self,
        code: &mut Appender,
        names: &mut Names,
        starts: &[Value],
        (rounds, number): (Value, Option<Value>),
        open: impl FnOnce(&mut Appender, &mut Names),
    ) -> Vec<Value> {
        let closed = self.closed.inductions(|value| named(names, value));
        let (span, mut lanes) = (code.span, vec![names.clone(); self.copies() as usize]);
        let (one, stride) = (code.index(1), if self.is_in_runs() { 1 } else { self.width });
        let (spacing, made) = (
            if self.is_in_runs() { rounds } else { one },
            code.binary_constant(Op::Multiply, rounds, stride),
        );
        let (end, fresh) =
            (closed.advanced(code, starts, made)[self.closed.count.counter], self.fresh(code, starts));
        let blocks: FxHashMap<BlockId, BlockId> =
            self.blocks.iter().map(|(id, _)| (*id, code.function.add_block())).collect();
        let (header, parameters) = (blocks[&self.blocks[0].0], &self.blocks[0].1.parameters);
        let is_chained = |at: usize| self.closed.steps[at].is_none() && self.reductions.is_none();
        let is_own = |parameter: &Value| match parameters.iter().position(|other| other == parameter) {
            Some(at) => self.closed.steps[at].is_none() && !is_chained(at),
            None => self.varying.contains(parameter),
        };
        for (id, block) in &self.blocks {
            code.function[blocks[id]].head_like(block);
            for parameter in &block.parameters {
                let (Instruction { ty, span, .. }, mut last) = (&self.instructions[parameter], None);
                for lane in &mut lanes {
                    last = last
                        .filter(|_| !is_own(parameter))
                        .or_else(|| Some(code.function.add_parameter(blocks[id], *ty, *span)));
                    lane.extend(last.map(|new| (*parameter, new)));
                }
            }
        }
        // The arguments for some parameters, given those of a lane.
        let passed = |parameters: &[Value], of_lane: &dyn Fn(usize, usize) -> Value| -> Vec<Value> {
            let count = |parameter: &Value| if is_own(parameter) { self.copies() as usize } else { 1 };
            parameters
                .iter()
                .enumerate()
                .flat_map(|(at, parameter)| (0..count(parameter)).map(move |lane| of_lane(lane, at)))
                .collect()
        };
        let mut entering = passed(parameters, &|lane, at| if lane == 0 { starts[at] } else { fresh[at] });
        entering.extend(number.map(|_| code.index(0)));
        code.jump(header, entering);
        code.block = header;
        let first: Vec<Value> = parameters.iter().map(|parameter| lanes[0][parameter]).collect();
        open(code, &mut lanes[0]);
        let mut inductions = first.clone();
        // Joined so, the bits show which trips are neighbours in memory.
        let round = number.map(|number| {
            let (round, low) = (code.function.add_parameter(header, Type::INDEX, span), self.width.ilog2());
            let trip = code.gather([Run::of(number, 0, low), Run::of(round, 0, 32 - low)]);
            let own = closed.advanced(code, starts, trip);
            lanes[0].extend(parameters.iter().copied().zip(self.closed.reached(&own, &first)));
            let others = code.index(self.width - 1);
            inductions = closed.advanced(code, &first, others);
            round
        });
        for lane in &mut lanes[1..] {
            inductions = closed.advanced(code, &inductions, spacing);
            let own = Vec::from_iter(parameters.iter().map(|it| lane[it]));
            lane.extend(parameters.iter().copied().zip(self.closed.reached(&inductions, &own)));
        }
        for (id, block) in &self.blocks {
            code.block = blocks[id];
            let emit = |code: &mut Appender, lane: &mut Names, value: &Value| {
                let Instruction { op, arguments, ty, span } = &self.instructions[value];
                code.span = *span;
                let copy =
                    code.emit(op.clone(), &Vec::from_iter(arguments.iter().map(|&it| named(lane, it))), *ty);
                lane.insert(*value, copy);
            };
            if self.reductions.is_some() {
                block.body.iter().for_each(|value| lanes.iter_mut().for_each(|lane| emit(code, lane, value)));
            }
            for trip in (0..lanes.len()).filter(|_| self.reductions.is_none()) {
                let chained = (0..parameters.len()).filter(|&at| trip > 0 && is_chained(at));
                let handed_on: Vec<_> =
                    chained.map(|at| (parameters[at], named(&lanes[trip - 1], self.back[at]))).collect();
                lanes[trip].extend(handed_on);
                block.body.iter().for_each(|value| emit(code, &mut lanes[trip], value));
            }
            if *id != self.closed.latch {
                let mut exit = block.exit.clone();
                exit.map_values(|value| named(&lanes[0], value));
                for (edge, old) in exit.edges_mut().iter_mut().zip(block.exit.edges()) {
                    let (_, target) =
                        self.blocks.iter().find(|(id, _)| *id == old.target).expect("the loop is closed");
                    let arguments =
                        passed(&target.parameters, &|lane, at| named(&lanes[lane], old.arguments[at]));
                    *edge = Edge { target: blocks[&old.target], arguments };
                }
                code.span = block.exit_span;
                code.exit(exit);
            }
        }
        (code.block, code.span) = (blocks[&self.closed.latch], span);
        let (advanced, after) = (
            closed.advanced(code, if self.is_in_runs() { &first } else { &inductions }, one),
            code.function.add_block(),
        );
        let next = |lane: &Names| {
            self.closed.reached(&advanced, &Vec::from_iter(self.back.iter().map(|&it| named(lane, it))))
        };
        let nexts: Vec<Vec<Value>> = lanes.iter().map(next).collect();
        let mut arguments =
            passed(parameters, &|lane, at| nexts[if is_chained(at) { nexts.len() - 1 } else { lane }][at]);
        let made = round.map(|round| code.binary(Op::Add, round, one));
        arguments.extend(made);
        let (counter, end) = made.map_or((advanced[self.closed.count.counter], end), |made| (made, rounds));
        let again = code.compare(Comparison::NotEqual, counter, end);
        code.exit(match self.known_total.map(|total| total / self.width) {
            Some(1) => Exit::Jump(Edge::to(after)),
            _ => Exit::Branch(again, [Edge { target: header, arguments }, Edge::to(after)]),
        });
        (code.block, code.function[header].usual_trips) =
            (after, Some((self.usual_total / self.width).max(1)));
        code.function[header].unrolling =
            if self.lanes == LaneKind::Slots { Unrolling::Never } else { Unrolling::Automatic };
        code.function[header].is_tested_apart |= !self.gaps.is_empty();
        *names = lanes.pop().expect("a round has trips");
        let joined = nexts.into_iter().reduce(|mut carried, later| {
            self.reductions().iter().for_each(|reduction| reduction.join(code, &mut carried, &later));
            if self.reductions.is_some() { carried } else { later }
        });
        joined.expect("a round has trips")
    }
}
