//! Runs several trips of a loop at a time, for as long as that many are left.
//!
//! A twin of a [`Closed`] loop makes *rounds* of several trips, and the loop itself stays behind for the rest. The target
//! says what the [`LaneKind`] are, `choice` which loops and how many trips suit them, and only clusters need more than
//! the copies themselves (`lockstep`).
//!
//! ```text
//! do { a(i); i += 1 } while i < n      becomes      while n - i >= 4 { a(i); a(i + 1); a(i + 2); a(i + 3); i += 4 }
//!                                                   while i < n { a(i); i += 1 }
//! ```

mod bytes;
pub mod choice;
mod lockstep;
mod round;

use self::choice::{Choice, choose};
use self::round::{Names, Round};
use super::closed::{Closed, pass_values_out};
use super::dependence::gaps;
use super::hoist::add_preheaders;
use super::independence::Obstacle;
use super::reduction::Reduction;
use crate::diagnostics::Span;
use crate::ir::{
    Appender, Builder, Comparison, Edge, Exit, Flow, Function, FunctionId, Op, Type, Unrolling, Value,
};
use crate::opt::target::Target;

/// What the trips of a round run side by side in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneKind {
    /// The bytes or halves of a word, into which the copies are packed afterwards like any other code.
    Bytes,
    /// The slots of a bundle. For a loop that holds others, this is unroll-and-jam.
    Slots,
    /// The clusters of a SIMD machine, each of which takes a run of trips; or the lanes of a vector, which take them in turn.
    Clusters,
}

/// What became of the loops.
#[derive(Clone, Default)]
pub struct Outcomes {
    /// Why each is not spread, the latest reason last.
    pub obstacles: Vec<(Span, Obstacle)>,
    /// The most trips that any makes at a time in slots.
    pub most_jammed: u32,
}

/// A function that it makes for clusters is added to `outlined`, which are to follow the `others`.
pub fn run_trips_together(
    function: &mut Function,
    lanes: LaneKind,
    target: &Target,
    (others, outlined): (&[Function], &mut Vec<Function>),
    outcomes: &mut Outcomes,
) -> bool {
    let exist = match lanes {
        LaneKind::Bytes => target.units.packs,
        LaneKind::Slots => target.most_jammed > 1,
        LaneKind::Clusters => target.clusters > 1 && !function.is_lockstep,
    };
    if !exist {
        return false;
    }
    add_preheaders(function);
    let flow = Flow::of(function);
    let written = lockstep::written(function, others);
    let chosen = choose(function, &flow, lanes, target, &written, &mut outcomes.obstacles);
    if chosen.is_empty() {
        return false;
    }
    let with_pointers = pass_values_out(function, &Vec::from_iter(chosen.iter().map(|choice| choice.shape)));
    let (closed_flow, mut changed) = (Flow::of(function), false);
    for Choice { shape, width, is_side_by_side } in chosen {
        let shape = closed_flow.headed_by(shape.header).expect("it is still a loop");
        let Some(closed) = Closed::of(function, &closed_flow, shape) else { continue };
        let reductions =
            is_side_by_side.then(|| Reduction::all(function, &closed.evolution, &[]).ok()).flatten();
        let most = closed.evolution.most_trips(function).unwrap_or(u32::MAX);
        let gaps = if is_side_by_side { gaps(function, &closed.evolution, most) } else { Ok(Vec::new()) };
        let Ok(gaps) = gaps else { continue };
        let mut round = Round::new(
            function,
            &closed,
            lanes,
            width,
            reductions,
            gaps,
            with_pointers.contains(&shape.header),
        );
        round.is_in_vector = target.lane_gain.is_some();
        let callee = FunctionId::from(others.len() + outlined.len());
        outlined.extend(add_twin(function, &round, (callee, &written)));
        function[shape.header].usual_trips = Some(width / 2);
        if lanes == LaneKind::Slots {
            outcomes.most_jammed = outcomes.most_jammed.max(width);
            function[shape.header].unrolling =
                if round.known_total.is_some() { Unrolling::Automatic } else { Unrolling::Never };
        }
        changed = true;
    }
    changed
}

/// Gives the function for clusters, if there is one.
fn add_twin(
    function: &mut Function,
    round: &Round,
    callee: (FunctionId, &lockstep::Written),
) -> Option<Function> {
    let Closed { evolution, count, latch, .. } = round.closed;
    let ([back, out], starts) = (evolution.edges(function).map(Edge::clone), round.closed.starts());
    let rest = |arguments: Vec<Value>| Edge { target: back.target, arguments };
    let [guard, twin] = [(); 2].map(|()| function.add_block());
    let code = &mut Appender { span: function[*latch].exit_span, function, block: evolution.entrance };
    let (goes_on, total) = match round.known_total {
        Some(total) => (code.constant(Type::BOOL, true), code.index(total)),
        None => count.emit(code, u32::from(!round.keeps_last)),
    };
    let width = code.index(round.width);
    // The second test mostly follows from the first, and is then removed.
    for (holds, next) in [(code.compare(Comparison::LessOrEqual, width, total), guard), (goes_on, twin)] {
        code.exit(Exit::Branch(holds, [Edge::to(next), rest(starts.clone())]));
        code.block = next;
    }
    if let Some(are_apart) = Vec::from_iter(round.gaps.iter().map(|gap| gap.emit(code, total)))
        .into_iter()
        .reduce(|all, one| code.binary(Op::And, all, one))
    {
        let next = code.function.add_block();
        code.exit(Exit::Branch(are_apart, [Edge::to(next), rest(starts.clone())]));
        code.block = next;
    }
    let rounds = code.binary(Op::Divide { signed: false }, total, width);
    let done = code.binary(Op::Multiply, rounds, width);
    let (advanced, mut names) = (round.closed.advanced(code, &starts, done), Names::default());
    let (carried, outlined) = match round.lanes {
        LaneKind::Clusters => lockstep::outline(code, round, rounds, callee),
        _ => (round.repeat(code, &mut names, &starts, (rounds, None), |_, _| {}), None),
    };
    let reached = round.closed.reached(&advanced, &carried);
    if round.keeps_last {
        code.exit(Exit::Jump(rest(reached)));
        return outlined;
    }
    let mut last = |value: Value| match back.arguments.iter().position(|&it| it == value) {
        Some(at) => reached[at],
        None if let Some(stride) = evolution.stride(value).filter(|_| evolution.defines(value)) => {
            let (first, further) = (
                evolution.first(code.function, value).emit(code),
                code.binary_constant(Op::Subtract, total, 1u8),
            );
            let way = code.binary_constant(Op::Multiply, further, stride);
            code.binary(Op::Add, first, way)
        }
        None => *names.get(&value).unwrap_or(&value),
    };
    let arguments = out.arguments.iter().map(|&value| last(value)).collect();
    let is_left = code.compare(Comparison::NotEqual, done, total);
    code.exit(Exit::Branch(is_left, [rest(reached), Edge { target: out.target, arguments }]));
    outlined
}
