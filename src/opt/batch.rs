//! Lets a short loop make several trips at a time, for as long as that many are left.
//!
//! A block ends only when its loads have arrived, so even a pipelined trip takes as long as a load. A batch
//! waits once. Likewise it shifts a shift register's cells along once. The loop itself stays behind for the last
//! few trips.

use rustc_hash::FxHashSet;

use super::duplicate::{close_regions, copy_blocks};
use super::{Appender, Costs, add_preheaders};
use crate::ir::{BlockId, Builder, Comparison, Count, Edge, Exit, Flow, Function, Op, TightLoop, Unrolling};

const MOST_TRIPS: u32 = 8;

/// The operations of a batch.
const LARGEST_BATCH: u64 = 96;

/// What a batch may grow by for each variable that a trip only passes on to another.
const WORTH_OF_A_MOVE: u64 = 24;

pub fn batch_loops(function: &mut Function, costs: &Costs) -> bool {
    add_preheaders(function);
    let flow = Flow::of(function);
    let chosen = flow.loops.iter().filter_map(|candidate| {
        let (tight, preheader) = TightLoop::of(function, candidate.header).zip(flow.entrance(candidate))?;
        let trips =
            trips_in_batch(function, &tight, preheader, costs).filter(|_| candidate.blocks.len() == 1)?;
        Some(([tight.block], preheader, trips))
    });
    let chosen: Vec<_> = chosen.collect();
    close_regions(function, &chosen.iter().map(|(block, ..)| &block[..]).collect::<Vec<_>>());
    chosen.iter().for_each(|&([block], preheader, trips)| batch(function, block, preheader, trips));
    !chosen.is_empty()
}

fn trips_in_batch(function: &Function, tight: &TightLoop, preheader: BlockId, costs: &Costs) -> Option<u32> {
    let (count, block) = (tight.counter(function)?, &function[tight.block]);
    let has = |is_wanted: fn(&Op) -> bool| block.body.iter().any(|&value| is_wanted(&function[value].op));
    if block.unrolling != Unrolling::Automatic || has(|op| matches!(op, Op::Call(_))) {
        return None;
    }
    let parameters: FxHashSet<_> = block.parameters.iter().collect();
    let passed = block.parameters.iter().zip(&tight.edges(function)[0].arguments);
    let moves =
        passed.filter(|(parameter, next)| parameter != next && parameters.contains(next)).count() as u64;
    let waits = costs.has_slow_loads && has(|op| *op == Op::Load);
    let largest = (moves * WORTH_OF_A_MOVE).max(if waits { LARGEST_BATCH } else { 0 });
    let cost: u64 = block.body.iter().map(|&value| costs.of(function, value)).sum();
    let start = function[preheader].exit.edges()[0].arguments[count.counter];
    let most = count.known_trips(function, start).map_or(MOST_TRIPS, |trips| MOST_TRIPS.min(trips / 2));
    let trips = most.min((largest.min(costs.expansion) / cost) as u32);
    (trips > 1).then(|| 1 << trips.ilog2())
}

fn batch(function: &mut Function, block: BlockId, preheader: BlockId, trips: u32) {
    let tight = TightLoop::of(function, block).expect("it was chosen as one");
    let Count { counter, step, bound } = tight.counter(function).expect("it was chosen for its counter");
    function[block].unrolling = Unrolling::Never;
    let copies: Vec<BlockId> = (0..trips).map(|_| copy_blocks(function, &[block]).blocks[&block]).collect();
    let onward = |function: &Function, copy: BlockId, target: BlockId| {
        let back = function[copy].exit.edges().iter().find(|edge| edge.target == copy);
        Edge { target, arguments: back.expect("it is a loop").arguments.clone() }
    };
    for pair in copies.windows(2) {
        function[pair[0]].exit = Exit::Jump(onward(function, pair[0], pair[1]));
    }

    // A batch may start if the counter of its last trip is below the bound, and has not wrapped round.
    let (entering, reach) = (function[preheader].exit.edges()[0].clone(), (trips - 1) * step);
    let mut code = Appender { span: function[block].exit_span, function, block: preheader };
    let first = entering.arguments[counter];
    let last = code.binary_constant(Op::Add, first, reach);
    let [ascends, is_inside] =
        [(first, last), (last, bound)].map(|(low, high)| code.compare(Comparison::Less, low, high));
    let (fits, limit) =
        (code.binary(Op::And, ascends, is_inside), code.binary_constant(Op::Subtract, bound, reach));
    code.exit(Exit::Branch(fits, [Edge { target: copies[0], ..entering.clone() }, entering]));

    // After the batches, the loop's own test says whether any trips are left.
    let (end, after) = (copies[copies.len() - 1], code.function.add_block());
    let again = onward(code.function, end, copies[0]);
    let mut test = code.function[end].exit.clone();
    test.edges_mut().iter_mut().filter(|edge| edge.target == end).for_each(|edge| edge.target = block);
    (code.function[after].exit, code.function[after].exit_span) = (test, code.span);
    code.block = end;
    let fits = code.compare(Comparison::Less, again.arguments[counter], limit);
    code.exit(Exit::Branch(fits, [again, Edge::to(after)]));
}
