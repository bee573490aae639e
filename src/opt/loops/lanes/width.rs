//! Whether a loop gains from a kind of lanes, and how many trips in a row each copy of its twin should make.

use rustc_hash::FxHashSet;

use super::lockstep;
use crate::ir::{Function, Op, Unrolling, Value};
use crate::opt::loops::dependence::are_independent;
use crate::opt::loops::nest::Evolution;
use crate::opt::target::Target;

/// What the trips of a round run side by side in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneKind {
    /// The bytes or halves of a word, into which the copies are packed afterwards like any other code.
    Bytes,
    /// The slots of a bundle. A block ends only when its loads have arrived, so even a pipelined trip takes as long as a
    /// load, and a round waits once. Likewise it shifts a shift register's cells along once.
    Slots,
    /// The clusters of a SIMD machine.
    Clusters,
}

pub fn trips_in_a_row(
    function: &Function,
    evolution: &Evolution,
    lanes: LaneKind,
    target: &Target,
) -> Option<u32> {
    match lanes {
        LaneKind::Bytes => in_bytes(function, evolution, target),
        LaneKind::Slots => in_slots(function, evolution, target),
        LaneKind::Clusters => in_clusters(function, evolution, target),
    }
}

fn carries_only_inductions(evolution: &Evolution) -> bool {
    evolution.carried.iter().all(|carried| evolution.stride(carried.parameter).is_some())
}

fn number_of(function: &Function, evolution: &Evolution, op: Op) -> usize {
    evolution.instructions(function).filter(|&value| function[value].op == op).count()
}

/// For a loop that walks arrays of bytes or halves, and does only what the target can do to all of a word.
fn in_bytes(function: &Function, evolution: &Evolution, target: &Target) -> Option<u32> {
    const BYTES_A_ROUND: u32 = 16;
    const LARGEST_BODY: usize = 48;
    let (block, units, mut widest) = (&function[evolution.shape.header], &target.units, 1);
    let mut packs = |value: Value| {
        let ((op, arguments), width) = (function.parts(value), function.bits(value));
        if let Some((_, size)) = function.access(value) {
            widest = widest.max(size);
            return size <= 2
                && evolution.stride(arguments[0]).is_some_and(|it| (it as i32).unsigned_abs() == size);
        }
        let is_narrow =
            width <= 16 && arguments.iter().all(|&argument| (2..=16).contains(&function.bits(argument)));
        match op {
            _ if evolution.stride(value).is_some() || block.exit.operands() == [value] => true,
            Op::Add | Op::Subtract => width == 8 && units.byte_adder || width == 16 && units.half_adder,
            Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::Matrix(_) => is_narrow,
            Op::Sbox(_) => is_narrow && units.table_pages > 0,
            _ => false,
        }
    };
    let suits = block.unrolling != Unrolling::Never
        && block.body.len() <= LARGEST_BODY
        && carries_only_inductions(evolution)
        && number_of(function, evolution, Op::Store) > 0
        && block.body.iter().all(|&value| packs(value));
    Some(BYTES_A_ROUND / widest).filter(|&trips| suits && are_independent(function, evolution, trips))
}

/// For a short loop that waits for loads, or that passes values from variable to variable.
fn in_slots(function: &Function, evolution: &Evolution, target: &Target) -> Option<u32> {
    const MOST_TRIPS: u32 = 8;
    /// The operations of a round that hides the wait for a load, and what it may grow by for each move that it saves.
    const WORTH_OF_A_WAIT: u64 = 96;
    const WORTH_OF_A_MOVE: u64 = 24;
    let block = &function[evolution.shape.header];
    if block.unrolling != Unrolling::Automatic
        || block.body.iter().any(|&it| matches!(function[it].op, Op::Call(_)))
    {
        return None;
    }
    let parameters: FxHashSet<&Value> = block.parameters.iter().collect();
    let nexts =
        evolution.carried.iter().filter_map(|carried| carried.next.filter(|&next| next != carried.parameter));
    let moves = nexts.filter(|next| parameters.contains(next)).count() as u64;
    let waits = target.has_slow_loads && number_of(function, evolution, Op::Load) > 0;
    let largest = (moves * WORTH_OF_A_MOVE).max(if waits { WORTH_OF_A_WAIT } else { 0 });
    let cost: u64 = block.body.iter().map(|&value| target.cost(function, value)).sum();
    let most = evolution.known_trips(function).map_or(MOST_TRIPS, |trips| MOST_TRIPS.min(trips / 2));
    let trips = most.min((largest.min(target.expansion) / cost) as u32);
    (trips > 1).then(|| 1 << trips.ilog2())
}

/// For independent trips. Clusters in lockstep cannot trap, call or branch on their own.
fn in_clusters(function: &Function, evolution: &Evolution, target: &Target) -> Option<u32> {
    /// The body is repeated until it has this many stores, or twice as many loads, which lets pipelining hide the
    /// latencies; but not beyond `LARGEST_BODY` instructions.
    const STORES_A_ROUND: usize = 8;
    const LARGEST_BODY: usize = 192;
    let body = &function[evolution.shape.header].body;
    let is_plain = |&value: &Value| {
        let (op, arguments) = function.parts(value);
        (!op.has_effect() || *op == Op::Store)
            && arguments.iter().chain([&value]).all(|&value| function[value].ty.field().is_none())
    };
    let operands = body.iter().flat_map(|&value| &function[value].arguments).copied();
    let [passed, _] = lockstep::needed_for(function, operands.filter(|&value| !evolution.defines(value)));
    let passed_words: u64 = passed.iter().map(|&value| target.words(function.bits(value))).sum();
    let [loads, stores] = [Op::Load, Op::Store].map(|op| number_of(function, evolution, op));
    let trips = evolution.known_trips(function).unwrap_or(u32::MAX);
    let suits = stores > 0
        && trips >= 2 * target.clusters
        && passed_words <= u64::from(target.cluster_registers / 2)
        && carries_only_inductions(evolution)
        && body.iter().all(is_plain)
        && are_independent(function, evolution, trips);
    let mut copies = 1;
    while copies * stores.max(loads / 2) < STORES_A_ROUND
        && 2 * copies * body.len() <= LARGEST_BODY
        && 4 * copies as u32 * target.clusters <= trips
        && suits
    {
        copies *= 2;
    }
    suits.then_some(copies as u32)
}
