//! Levels an inner loop whose length moves with the outer counter, as in an autocorrelation.
//!
//! The trips that all its runs have in common go to a nest of their own, which can be spread and jammed. What it carries
//! waits in an array for the rest.
//!
//! ```text
//! for l in 0..8 { s = 0; for n in 0..99 - l { s += f(l, n) } r[l] = s }
//!
//! becomes     for l in 0..8 { s = 0; for n in 0..91 { s += f(l, n) } t[l] = s }
//!             for l in 0..8 { s = t[l]; for n in 91..99 - l { s += f(l, n) } r[l] = s }
//! ```

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::closed::Closed;
use super::hoist::add_preheaders;
use super::nest::{Affine, Evolution};
use crate::data;
use crate::ir::{
    Appender, BlockId, Builder, Comparison, Edge, Exit, Flow, Function, Op, Type, Value, evaluate,
};
use crate::opt::duplicate::{copy_blocks, pass_along};

/// Of the outer loop, each of which takes a place in the array.
const OUTER_TRIPS: std::ops::RangeInclusive<u32> = 4..=256;

/// Fewer in common do not repay a second nest.
const FEWEST_COMMON: u32 = 16;

pub fn level_inner_loops(function: &mut Function) -> bool {
    add_preheaders(function);
    let (flow, mut changed) = (Flow::of(function), false);
    for shape in flow.loops.iter().filter(|shape| shape.blocks.len() == 1) {
        let nest = shape.parent.and_then(|parent| {
            let [outer, inner] = [&flow.loops[parent], shape].map(|shape| Closed::of(function, &flow, shape));
            Nest::of(function, outer?, inner?)
        });
        changed |= nest.map(|nest| nest.level(function)).is_some();
    }
    changed
}

struct Nest<'f> {
    outer: Closed<'f>,
    inner: Closed<'f>,
    /// From the outer header to the inner one.
    lead: Vec<BlockId>,
    trips: u32,
    common: u32,
}

impl<'f> Nest<'f> {
    fn of(function: &Function, outer: Closed<'f>, inner: Closed<'f>) -> Option<Nest<'f>> {
        let (evolution, body) = (&outer.evolution, inner.latch);
        let trips = evolution.known_trips(function).filter(|trips| OUTER_TRIPS.contains(trips))?;
        let next = |block: &BlockId| match &function[*block].exit {
            Exit::Jump(edge) if *block != body => Some(edge.target),
            _ => None,
        };
        let lead = Vec::from_iter(std::iter::successors(Some(evolution.shape.header), next));
        let (written, early) =
            (evolution.written(function), || lead.iter().flat_map(|&block| &function[block].body));
        let reads_written = early()
            .flat_map(|&value| function.pointers_read(value))
            .any(|it| written.contains(&function.root(it)));
        let suits = lead.last() == Some(&body)
            && lead[1..lead.len() - 1].iter().all(|&block| evolution.flow.predecessors(block).len() == 1)
            && outer.steps.iter().all(Option::is_some)
            && inner.steps.iter().any(Option::is_none)
            && inner.evolution.written(function).is_empty()
            && !reads_written
            && !evolution
                .instructions(function)
                .any(|it| matches!(function[it].op, Op::TrapIf(_) | Op::Call(_)));
        let passes = (0..trips).take_while(|_| suits).map(|trip| {
            let mut values = Values { function, evolution, trip, known: FxHashMap::default() };
            inner.count.passes_given(|side| values.of_sum(side))
        });
        let passes: Vec<u32> = passes.collect::<Option<_>>()?;
        let common = *passes.iter().min()?;
        (common >= FEWEST_COMMON && passes.iter().any(|&passes| passes > common)).then_some(Nest {
            outer,
            inner,
            lead,
            trips,
            common,
        })
    }

    fn level(&self, function: &mut Function) {
        let Nest { outer, inner, lead, .. } = self;
        let (header, body, span) = (lead[0], inner.latch, function[inner.latch].exit_span);
        let (copies, latch) = (copy_blocks(function, lead), function.add_block());
        for copy in lead.iter().map(|block| copies.blocks[block]) {
            let mut kept = std::mem::take(&mut function[copy].body);
            kept.retain(|&value| function.pointers_written(value).next().is_none());
            function[copy].body = kept;
        }
        let [first_outer, first_inner] = [header, body].map(|block| copies.blocks[&block]);
        let [rows, columns, later_rows] =
            [first_outer, first_inner, header].map(|block| function.add_parameter(block, Type::INDEX, span));

        // Each loop counts its trips in the parameter that it has just been given.
        let code = &mut Appender { function, block: outer.evolution.entrance, span };
        let (zero, one) = (code.index(0), code.index(1));
        let starts = [outer.starts(), vec![zero]].concat();
        code.jump(first_outer, starts.clone());
        pass_along(code.function, copies.blocks[&inner.evolution.entrance], first_inner, zero);
        let repeat = |code: &mut Appender, counter: Value, trips: u32, mut back: Edge, out: Edge| {
            let (next, end) = (code.binary(Op::Add, counter, one), code.index(trips));
            let again = code.compare(Comparison::NotEqual, next, end);
            back.arguments.push(next);
            code.exit(Exit::Branch(again, [back, out]));
        };
        let carried = Vec::from_iter(
            inner.evolution.edges(code.function)[0].arguments.iter().map(|&it| copies.value(it)),
        );
        code.block = first_inner;
        repeat(
            code,
            columns,
            self.common,
            Edge { target: first_inner, arguments: carried.clone() },
            Edge::to(latch),
        );

        code.block = inner.evolution.entrance;
        let common = code.index(self.common);
        let mut resumed = inner.advanced(code, &inner.starts(), common);
        for at in (0..resumed.len()).filter(|&at| inner.steps[at].is_none()) {
            let ty = code.ty(resumed[at]);
            let slot =
                code.function.add_slot("carried", data::Type::array(data::Type::Word(ty.bits()), self.trips));
            let array = code.emit(Op::Slot(slot), &[], Type::POINTER);
            let [saved, restored] =
                [(latch, rows), (inner.evolution.entrance, later_rows)].map(|(block, row)| {
                    code.block = block;
                    let offset = code.binary_constant(Op::Multiply, row, ty.size());
                    code.binary(Op::Offset, array, offset)
                });
            resumed[at] = code.load(restored, ty);
            code.block = latch;
            code.store(saved, carried[at]);
        }
        code.block = inner.evolution.entrance;
        code.jump(body, resumed);

        code.block = latch;
        let counters = Vec::from_iter(outer.evolution.carried.iter().map(|it| copies.value(it.parameter)));
        let (arguments, between) = (outer.advanced(code, &counters, one), code.function.add_block());
        repeat(code, rows, self.trips, Edge { target: first_outer, arguments }, Edge::to(between));
        code.block = between;
        code.jump(header, starts);
        code.block = outer.latch;
        let next = code.binary(Op::Add, later_rows, one);
        pass_along(function, outer.latch, header, next);
        function[header].usual_trips = Some(self.trips);
    }
}

/// Those of one trip that follow from its number.
struct Values<'v> {
    function: &'v Function,
    evolution: &'v Evolution<'v>,
    trip: u32,
    known: FxHashMap<Value, Option<UBig>>,
}

impl Values<'_> {
    fn of_sum(&mut self, sum: &Affine) -> Option<u32> {
        sum.terms.iter().try_fold(sum.constant, |sum, &(value, factor)| {
            Some(sum.wrapping_add(factor.wrapping_mul(self.of(value)?.try_into().ok()?)))
        })
    }

    fn of(&mut self, value: Value) -> Option<UBig> {
        let Values { function, evolution, trip, .. } = *self;
        if let Some(constant) = function.constant(value) {
            return Some(constant.clone());
        }
        if !self.known.contains_key(&value) {
            let found = match (evolution.stride(value), function.parts(value)) {
                (Some(stride), _) if let Some(first) = evolution.first(function, value).known(function) => {
                    Some(first.wrapping_add(trip.wrapping_mul(stride)).into())
                }
                (_, (op, arguments @ [first, ..]))
                    if op.is_pure()
                        && evolution.defines(value)
                        && function[value].ty.is_word()
                        && function[*first].ty.is_word() =>
                {
                    let inputs: Option<Vec<UBig>> =
                        arguments.iter().map(|&argument| self.of(argument)).collect();
                    inputs.and_then(|inputs| {
                        evaluate(op, &Vec::from_iter(&inputs), function[*first].ty, function[value].ty, &[])
                    })
                }
                _ => None,
            };
            self.known.insert(value, found);
        }
        self.known[&value].clone()
    }
}
