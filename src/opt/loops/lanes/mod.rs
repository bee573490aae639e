//! Runs several trips of a loop at a time, for as long as that many are left.
//!
//! It needs a loop of one block with a [`Count`]. A twin of the loop makes *rounds* of several trips, and the loop itself
//! stays behind for the rest. The target says what the [`LaneKind`] are, `width` how many trips suit them, and only
//! clusters need more than the copies themselves (`lockstep`).
//!
//! ```text
//! do { a(i); i += 1 } while i < n      becomes      while n - i >= 4 { a(i); a(i + 1); a(i + 2); a(i + 3); i += 4 }
//!                                                   while i < n { a(i); i += 1 }
//! ```

mod lockstep;
mod round;
mod width;

use rustc_hash::FxHashMap;

use self::round::Round;
pub use self::width::LaneKind;
use super::hoist::add_preheaders;
use super::nest::Evolution;
use crate::ir::{
    Appender, BlockId, Builder, Comparison, Edge, Exit, Flow, Function, FunctionId, Op, Unrolling,
};
use crate::opt::duplicate::close_regions;
use crate::opt::target::Target;

/// A function that it makes for clusters is added to `outlined`, whose first has the number `first`.
pub fn run_trips_together(
    function: &mut Function,
    lanes: LaneKind,
    target: &Target,
    (first, outlined): (FunctionId, &mut Vec<Function>),
) -> bool {
    let exist = match lanes {
        LaneKind::Bytes => target.units.packs,
        LaneKind::Slots => target.fills_slots,
        LaneKind::Clusters => target.clusters > 1,
    };
    if !exist {
        return false;
    }
    add_preheaders(function);
    let flow = Flow::of(function);
    let chosen = flow.loops.iter().filter_map(|shape| {
        let evolution = Evolution::of_block(function, &flow, shape.header)?;
        evolution.count(function)?;
        Some(([shape.header], width::trips_in_a_row(function, &evolution, lanes, target)?))
    });
    let chosen: Vec<([BlockId; 1], u32)> = chosen.collect();
    if chosen.is_empty() {
        return false;
    }
    // Clusters give nothing back, so where a loop's values are read after it, the loop makes its last trip itself.
    let read_after = lockstep::read_outside_their_block(function);
    if lanes != LaneKind::Clusters {
        close_regions(function, &chosen.iter().map(|(block, _)| &block[..]).collect::<Vec<_>>());
    }
    for ([block], trips) in chosen {
        let Some(evolution) = Evolution::of_block(function, &flow, block) else { continue };
        let Some(count) = evolution.count(function) else { continue };
        let (Edge { arguments: back, .. }, way_out) = evolution.edges(function).map(Edge::clone).into();
        let parameters = function[block].parameters.clone();
        let round = Round {
            trips,
            clusters: if lanes == LaneKind::Clusters { target.clusters } else { 1 },
            count,
            body: function[block].body.iter().map(|&value| (value, function[value].clone())).collect(),
            steps: parameters.iter().map(|&parameter| evolution.stride(parameter)).collect(),
            parameters,
            back,
        };
        let gives_values =
            read_after.contains(&block) || way_out.arguments.iter().any(|&it| evolution.defines(it));
        let keeps_last = !round.count.is_exact || lanes == LaneKind::Clusters && gives_values;
        let starts = Vec::from_iter(evolution.carried.iter().map(|it| it.start));
        let [guard, twin] = [(); 2].map(|()| function.add_block());
        let mut code = Appender { span: function[block].exit_span, function, block: evolution.entrance };
        let (goes_on, total) = round.count.emit(&mut code, u32::from(!keeps_last));
        let width = code.index(round.width());
        // The second test mostly follows from the first, and is then removed.
        for (holds, next) in [(code.compare(Comparison::LessOrEqual, width, total), guard), (goes_on, twin)] {
            code.exit(Exit::Branch(
                holds,
                [Edge::to(next), Edge { target: block, arguments: starts.clone() }],
            ));
            code.block = next;
        }
        let rounds = code.binary(Op::Divide { signed: false }, total, width);
        let done = code.binary(Op::Multiply, rounds, width);
        let (mut names, mut reached) = (FxHashMap::default(), round.advanced(&mut code, &starts, done));
        if lanes == LaneKind::Clusters {
            let callee = (first.index() + outlined.len()).into();
            outlined.push(lockstep::call(&mut code, callee, &round, &starts, done));
        } else {
            let carried = round.repeat(&mut code, &mut names, &starts, reached[round.count.counter]);
            // An induction is better worked out than waited for.
            (0..reached.len())
                .filter(|&at| round.steps[at].is_none())
                .for_each(|at| reached[at] = carried[at]);
        }
        let is_left = code.compare(Comparison::NotEqual, done, total);
        let arguments = way_out.arguments.iter().map(|value| *names.get(value).unwrap_or(value)).collect();
        let edges = [Edge { target: block, arguments: reached }, Edge { arguments, ..way_out }];
        code.exit(if keeps_last { Exit::Jump(edges[0].clone()) } else { Exit::Branch(is_left, edges) });
        if lanes == LaneKind::Slots {
            let made = twin.index() + 1;
            [block, made.into()].into_iter().for_each(|block| function[block].unrolling = Unrolling::Never);
        }
    }
    true
}
