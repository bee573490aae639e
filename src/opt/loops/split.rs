//! Splits a loop's range at its guards, so that the edges do not slow the middle.
//!
//! A guard compares a value that moves steadily with one that stands still, so it keeps one outcome for a run of trips.
//! The trips in which every guard has its usual outcome get a copy of the loop that tests none. Which outcome is usual is
//! a guess, and a wrong one only leaves that copy fewer trips.
//!
//! ```text
//! for i in 0..n { if i >= 2 { a(i) } b(i) }      becomes      for i in 0..2 { if i >= 2 { a(i) } b(i) }
//!                                                             for i in 2..n { a(i); b(i) }
//! ```

use rustc_hash::FxHashSet;

use super::closed::{Closed, pass_values_out};
use super::delays::Delay;
use super::guard::{EDGE, Guard};
use super::hoist::add_preheaders;
use super::independence::seem_independent;
use super::nest::{Carried, Evolution};
use crate::ir::{Appender, BlockId, Builder, Comparison, Edge, Exit, Flow, Function, Loop, Op, Type, Value};
use crate::opt::duplicate::copy_blocks;
use crate::opt::exposure::possible_secrets;
use crate::opt::target::Target;

/// Each is worked out before the loop.
const MOST_GUARDS: usize = 256;

/// Of the loops of a nest it splits one, the innermost that gains.
pub fn split_at_guards(function: &mut Function, target: &Target, has_secrets: bool) -> bool {
    add_preheaders(function);
    let secrets = &if has_secrets { possible_secrets(function) } else { FxHashSet::default() };
    // The middle of a loop that goes into vector lanes is several times as fast.
    let mut room = target.expansion * if target.lane_gain.is_some() { 2 } else { 1 };
    let (flow, mut chosen) = (Flow::of(function), Vec::<&Loop>::new());
    let mut holds_chosen = vec![false; flow.loops.len()];
    for (number, shape) in flow.loops.iter().enumerate().rev() {
        let is_piece = function[shape.header].usual_trips.is_some();
        if !holds_chosen[number]
            && !is_piece
            && let Some(closed) = Closed::of(function, &flow, shape)
        {
            let growth = 2 * closed
                .evolution
                .instructions(function)
                .map(|value| target.cost(function, value))
                .sum::<u64>();
            let is_long = closed.evolution.usual_trips(function) > EDGE;
            if growth <= room
                && is_long
                && (is_hindered(function, &closed, target, secrets)
                    || !delays(function, &closed, target).is_empty())
            {
                (room, holds_chosen[number]) = (room - growth, true);
                chosen.push(shape);
            }
        }
        shape.parent.inspect(|&parent| holds_chosen[parent] |= holds_chosen[number]);
    }
    if chosen.is_empty() {
        return false;
    }
    let with_pointers = pass_values_out(function, &chosen);
    let closed_flow = Flow::of(function);
    for shape in chosen.iter().filter(|shape| !with_pointers.contains(&shape.header)) {
        let shape = closed_flow.headed_by(shape.header).expect("it is still a loop");
        Closed::of(function, &closed_flow, shape).inspect(|closed| split(function, closed, target, secrets));
    }
    true
}

/// One on a secret would give it away by the lengths of the pieces.
fn guards(function: &Function, closed: &Closed, secrets: &FxHashSet<Value>) -> Vec<Guard> {
    let (evolution, trips) = (&closed.evolution, closed.evolution.known_trips(function));
    let comparisons = evolution
        .instructions(function)
        .filter(|&value| value != closed.count.test.condition && !secrets.contains(&value));
    comparisons.filter_map(|value| Guard::of(function, evolution, value, trips)).take(MOST_GUARDS).collect()
}

/// Whether a guard decides a branch, the bounds of an inner loop, or a check that stands in the way of spreading or overlapping trips.
fn is_hindered(function: &Function, closed: &Closed, target: &Target, secrets: &FxHashSet<Value>) -> bool {
    let Evolution { flow, shape, .. } = closed.evolution;
    let mut guarded: FxHashSet<Value> =
        guards(function, closed, secrets).iter().map(|guard| guard.comparison).collect();
    for value in closed.evolution.instructions(function) {
        let (op, arguments) = function.parts(value);
        if matches!(op, Op::And | Op::Or | Op::Xor | Op::TrapIf(_))
            && arguments.iter().any(|argument| guarded.contains(argument))
        {
            guarded.insert(value);
        }
    }
    // An inner loop whose length moves keeps doing so once its own guard is settled.
    let is_comparison = |value: Value| matches!(function[value].op, Op::Compare(_));
    let enters_loop = |edge: &Edge| {
        let next = &function[edge.target].exit;
        matches!(next, Exit::Jump(next) if flow.headed_by(next.target).is_some())
    };
    let choices = closed.evolution.instructions(function).filter(|&value| {
        matches!(function.parts(value), (Op::Select, [condition, ..]) if guarded.contains(condition))
    });
    let chosen = closed.evolution.computed_from(function, choices);
    let bounds_inner_loop = |&block: &BlockId| {
        flow.depth(block) > shape.depth
            && function[block].exit.operands().iter().any(|it| chosen.contains(it))
    };
    if target.reorders && shape.blocks.iter().any(bounds_inner_loop) {
        return true;
    }
    let mut exits = shape.blocks.iter().map(|&block| &function[block].exit);
    let mut checks =
        closed.evolution.instructions(function).filter(|&value| matches!(function[value].op, Op::TrapIf(_)));
    exits.any(|exit| {
        exit.operands()
            .iter()
            .any(|&it| guarded.contains(&it) && !(is_comparison(it) && exit.edges().iter().any(enters_loop)))
    }) || (target.clusters > 1 || shape.blocks.len() == 1) && checks.any(|check| guarded.contains(&check))
}

/// Those that keep the clusters from sharing the trips. The trips that fill them are an edge too.
fn delays(function: &Function, closed: &Closed, target: &Target) -> Vec<Delay> {
    let delays = if target.clusters > 1 { Delay::all(function, &closed.evolution) } else { Vec::new() };
    let longest = delays.iter().map(|delay| delay.trips).max();
    let pays = longest.is_some_and(|trips| 2 * trips < closed.evolution.usual_trips(function))
        && seem_independent(function, &closed.evolution);
    if pays { delays } else { Vec::new() }
}

fn split(function: &mut Function, closed: &Closed, target: &Target, secrets: &FxHashSet<Value>) {
    let delays = delays(function, closed, target);
    let (guards, header) = (guards(function, closed, secrets), closed.evolution.shape.header);
    let needed = needed_for_work(function, closed).filter(|_| closed.count.is_exact).unwrap_or_default();
    let code =
        &mut Appender { span: function[closed.latch].exit_span, function, block: closed.evolution.entrance };
    let ((goes_on, passes), zero) = (closed.count.emit(code, 0), code.index(0));
    let later = code.select(goes_on, passes, zero);
    // An outer loop can settle this test in turn, and then has inner loops of one length.
    if closed.evolution.shape.parent.is_some()
        && target.clusters > 1
        && closed.count.is_exact
        && delays.is_empty()
    {
        let holds_throughout = guards.iter().fold(code.constant(Type::BOOL, true), |all, guard| {
            let (holds, more) = guard.run(code, zero);
            let lasts = code.compare(Comparison::LessOrEqual, later, more);
            [holds, lasts].into_iter().fold(all, |all, one| code.binary(Op::And, all, one))
        });
        let [whole, pieces] = [(); 2].map(|()| code.function.add_block());
        code.exit(Exit::Branch(holds_throughout, [whole, pieces].map(Edge::to)));
        code.block = whole;
        let all = code.binary_constant(Op::Add, later, 1u8);
        let carried = piece(code, closed, closed.starts(), all, (&guards, &[]), Part::Whole);
        code.jump(header, carried);
        code.block = pieces;
    }
    let filled = code.index(delays.iter().map(|delay| delay.trips).max().unwrap_or(0));
    let before = guards.iter().fold(filled, |most, guard| {
        let wait = guard.wait(code);
        greatest(code, most, wait)
    });
    let before = least(code, before, later);
    let left = code.binary(Op::Subtract, later, before);
    let is_filled = code.compare(Comparison::LessOrEqual, filled, before);
    let (holds, more) = guards.iter().fold((is_filled, left), |(all, fewest), guard| {
        let (holds, more) = guard.run(code, before);
        (code.binary(Op::And, all, holds), least(code, fewest, more))
    });
    let middle = code.binary_constant(Op::Add, more, 1u8);
    let middle = code.select(holds, middle, zero);

    // Trips that would do nothing are passed over.
    let idle = |code: &mut Appender, from: Value, most: Value| {
        let needed = guards.iter().filter(|guard| guard.outcome && needed.contains(&guard.comparison));
        needed.fold(zero, |longest, guard| {
            let run = guard.unusual_run(code, from);
            let run = least(code, run, most);
            greatest(code, longest, run)
        })
    };
    let skipped = idle(code, zero, before);
    let (starts, edge) =
        (closed.advanced(code, &closed.starts(), skipped), code.binary(Op::Subtract, before, skipped));
    let carried = piece(code, closed, starts, edge, (&[], &[]), Part::Edge);
    let is_left = closed.count.is_exact.then(|| code.compare(Comparison::NotEqual, more, left));
    let carried = piece(code, closed, carried, middle, (&guards, &delays), Part::Middle { is_left });
    let (done, left) = (code.binary(Op::Add, before, middle), code.binary(Op::Subtract, left, middle));
    let skipped = idle(code, done, left);
    let carried = closed.advanced(code, &carried, skipped);
    code.jump(header, carried);
    function[header].usual_trips = Some(EDGE);
}

fn least(code: &mut Appender, a: Value, b: Value) -> Value {
    let is_less = code.compare(Comparison::Less, a, b);
    code.select(is_less, a, b)
}

fn greatest(code: &mut Appender, a: Value, b: Value) -> Value {
    let is_less = code.compare(Comparison::Less, a, b);
    code.select(is_less, b, a)
}

/// The conditions without any of which a trip only moves the inductions on.
fn needed_for_work(function: &Function, closed: &Closed) -> Option<Vec<Value>> {
    let (header, latch) = (&function[closed.evolution.shape.header], &function[closed.latch]);
    let Exit::Branch(condition, [_, skip]) = &header.exit else { return None };
    let is_kept = |(carried, step): (&Carried, &Option<_>)| {
        let passed =
            latch.parameters.iter().position(|&it| Some(it) == carried.next).map(|at| skip.arguments[at]);
        step.is_some() || passed == Some(carried.parameter)
    };
    let is_idle = closed.evolution.shape.blocks.len() > 1
        && skip.target == closed.latch
        && !header.body.iter().chain(&latch.body).any(|&value| function[value].op.has_effect())
        && closed.evolution.carried.iter().zip(&closed.steps).all(is_kept);
    let (mut needed, mut next) = (vec![*condition], 0);
    while let Some(&value) = needed.get(next).filter(|_| next < MOST_GUARDS) {
        needed.extend(function[value].arguments.iter().filter(|_| function[value].op == Op::And));
        next += 1;
    }
    is_idle.then_some(needed)
}

#[derive(PartialEq)]
enum Part {
    Edge,
    /// With what tells whether trips are left after it, unless only the loop's own test does.
    Middle {
        is_left: Option<Value>,
    },
    Whole,
}

/// Emits a copy of the loop that makes so many trips, perhaps none, and gives what is carried after it.
fn piece(
    code: &mut Appender,
    closed: &Closed,
    starts: Vec<Value>,
    trips: Value,
    (settled, delays): (&[Guard], &[Delay]),
    part: Part,
) -> Vec<Value> {
    let (shape, counter) = (closed.evolution.shape, closed.count.counter);
    let (copies, advanced) =
        (copy_blocks(code.function, &shape.blocks), closed.advanced(code, &starts, trips));
    for guard in settled {
        let outcome = code.constant(Type::BOOL, guard.outcome);
        let comparison = &mut code.function[copies.value(guard.comparison)];
        (comparison.op, comparison.arguments) = (Op::And, [outcome; 2][..].into());
    }
    let [back, out] = closed.evolution.edges(code.function).map(|edge| edge.clone());
    let [mut back, mut passed_out] =
        [&back, &out].map(|edge| Vec::from_iter(edge.arguments.iter().map(|&value| copies.value(value))));
    let (header, [end, after], zero) =
        (copies.blocks[&shape.header], [(); 2].map(|()| code.function.add_block()), code.index(0));
    let carried: Vec<Value> = starts
        .iter()
        .map(|&start| code.function.add_parameter(after, code.function[start].ty, code.span))
        .collect();
    let any = if part == Part::Whole {
        code.constant(Type::BOOL, true)
    } else {
        code.compare(Comparison::NotEqual, trips, zero)
    };
    code.exit(Exit::Branch(any, [header, after].map(|target| Edge { target, arguments: starts.clone() })));

    code.block = copies.blocks[&closed.latch];
    let again = code.compare(Comparison::NotEqual, back[counter], advanced[counter]);
    code.exit(Exit::Branch(again, [Edge { target: header, arguments: back.clone() }, Edge::to(end)]));
    code.block = end;
    let (looped, parameters) = (back.clone(), code.function[header].parameters.clone());
    for delay in delays {
        back[delay.position] = delay.emit(code, &closed.evolution, &looped);
        passed_out
            .iter_mut()
            .filter(|it| **it == looped[delay.position])
            .for_each(|it| *it = back[delay.position]);
    }
    let mut edges = [Edge { target: after, arguments: back }, Edge { arguments: passed_out, ..out }];
    code.exit(match part {
        Part::Edge => Exit::Jump(edges[0].clone()),
        Part::Whole => Exit::Jump(edges[1].clone()),
        Part::Middle { is_left: Some(is_left) } => Exit::Branch(is_left, edges),
        Part::Middle { is_left: None } => {
            edges.rotate_left(usize::from(!closed.count.test.stays_if));
            Exit::Branch(copies.value(closed.count.test.condition), edges)
        }
    });
    let body = std::mem::take(&mut code.function[header].body);
    code.block = header;
    let reloaded = delays
        .iter()
        .map(|delay| (parameters[delay.position], delay.emit(code, &closed.evolution, &parameters)))
        .collect();
    code.function[header].body.extend(body);
    if !delays.is_empty() {
        code.function.replace_uses(&reloaded);
    }
    if part == Part::Edge {
        code.function[header].usual_trips = Some(EDGE);
    }
    code.block = after;
    closed.reached(&advanced, &carried)
}
