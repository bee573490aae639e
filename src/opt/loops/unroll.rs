//! Unrolls loops: wholly when the trip count is a constant and the result is worth its size, or as
//! an attribute asks. Each copy keeps its exit tests, which later fold.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::delays::Delay;
use super::independence::{Obstacle, seem_independent, side_by_side};
use super::lanes::choice::{LARGEST_LOCKSTEP_ROUND, LOCKSTEP_START};
use super::nest::{Carried, Evolution, Test};
use crate::data;
use crate::diagnostics::{Diagnostic, Limit};
use crate::ir::{Address, Exit, Flow, Function, Loop, Op, Type, Unrolling, Value};
use crate::opt::duplicate::{close_regions, copy_blocks, redirect};
use crate::opt::simplify::Globals;
use crate::opt::target::Target;

const OPERATION_LIMIT: usize = Limit::Operations.maximum();

/// No loop is unrolled more often than this unless it asks, or unless that is its only way onto the clusters.
const MOST_TRIPS: usize = 320;
const MOST_TRIPS_AROUND_LOOPS: usize = 32;

/// In the target's spare registers. A larger array would only come back to memory as spills.
const LARGEST_FREED: u32 = 16;

/// What an inner loop may come to, so that a round of the loop around it still has room for several trips.
const LARGEST_INNER_LOOP: u64 = LARGEST_LOCKSTEP_ROUND as u64 / 4;

/// What a loop may grow by, in the target's `expansion`, is decided by what unrolling it saves.
#[derive(Clone, Copy)]
enum Saving {
    /// Its counter and its branch.
    Control,
    /// Also its addresses, so that the clusters, which cannot share its trips, can share its operations.
    Addresses,
    /// Also the memory of a local array, the spilling of its counter, or the guards of an edge.
    Memory,
}

#[derive(Clone, Copy)]
enum Factor {
    /// With a test that, once it is passed, only the last copy fails.
    All(usize, Option<Test>),
    By(usize),
}

/// Unrolls the innermost loops that are worth it, and says whether there were any.
pub fn unroll(function: &mut Function, globals: &Globals, target: &Target) -> Result<bool, Diagnostic> {
    let flow = Flow::of(function);
    let mut waiting = vec![false; flow.loops.len()];
    let mut factors = Vec::new();
    let mut size = function.instructions.len();
    let mut room = (6 * target.expansion).saturating_sub(target.function_cost(function));
    for (index, candidate) in flow.loops.iter().enumerate().rev() {
        if !waiting[index]
            && let Some(factor) = choose(function, &flow, candidate, globals, target, &mut room)
        {
            let (Factor::All(copies, _) | Factor::By(copies)) = factor;
            let body: usize = candidate.blocks.iter().map(|&block| function[block].body.len() + 1).sum();
            let header = &function[candidate.header];
            if size + copies * body <= OPERATION_LIMIT {
                size += copies * body;
                factors.push((candidate, factor));
                waiting[index] = true;
            } else if header.unrolling != Unrolling::Automatic {
                return Err(Limit::Operations.exceeded(header.exit_span));
            }
        }
        if let Some(parent) = candidate.parent {
            waiting[parent] |= waiting[index];
        }
    }
    if !factors.is_empty() {
        close_regions(function, &factors.iter().map(|(chosen, _)| &chosen.blocks[..]).collect::<Vec<_>>());
    }
    factors.iter().for_each(|&(chosen, factor)| replicate(function, chosen, factor));
    Ok(!factors.is_empty())
}

fn choose(
    function: &Function,
    flow: &Flow,
    candidate: &Loop,
    globals: &Globals,
    target: &Target,
    room: &mut u64,
) -> Option<Factor> {
    let asked = match function[candidate.header].unrolling {
        Unrolling::Never | Unrolling::By(..2) => return None,
        Unrolling::By(factor) => return Some(Factor::By(factor as usize)),
        asked => asked,
    };
    let evolution = Evolution::of(function, flow, candidate)?;
    let known = evolution.determined(function);
    let copies = |most: usize| match evolution.trips_by_running(function, &known, &globals.fields, most) {
        Some(trips) => Some((trips, None)),
        None => {
            let count = evolution.count(function)?;
            Some((count.passes_if_any(function)? as usize + 1, Some(count.test)))
        }
    };
    if asked == Unrolling::Full {
        return copies(OPERATION_LIMIT).map(|(trips, test)| Factor::All(trips, test));
    }

    // What depends on the counters alone folds away, and with it the accesses to local arrays that they index.
    let (mut cost, mut frees_array) = (1, false);
    let is_apart = LazyCell::new(|| seem_independent(function, &evolution));
    let is_small = |ty: &data::Type| {
        ty.size() <= u64::from(LARGEST_FREED * target.spare_registers * target.word_bits / 8)
    };
    let may_vanish = |root: Value| match function[root].op {
        Op::Slot(slot) => is_small(&function.slots[slot.index()].ty),
        // Independent trips can load their constants well ahead.
        Op::Data(data) => globals.data.get(data.index()).is_none_or(|data| is_small(&data.ty)) || !*is_apart,
        _ => false,
    };
    let mut conditions = candidate.blocks.iter().flat_map(|&block| function[block].exit.operands());
    let (branches_fold, mut in_arms) = (conditions.all(|condition| known.contains(condition)), 0);
    for (block, value) in candidate
        .blocks
        .iter()
        .flat_map(|&block| function[block].body.iter().map(move |&value| (block, value)))
    {
        let is_known = |address: Address| known.contains(&address.base) || address.is_fixed();
        let folds = match (function.access(value), function.parts(value)) {
            (Some((address, _)), _) if is_known(address) && may_vanish(address.root) => {
                frees_array |= !address.is_fixed();
                true
            }
            (_, (Op::TrapIf(_), [condition])) => known.contains(condition),
            _ => known.contains(&value),
        };
        let sum = if branches_fold && !evolution.is_always_run(block) { &mut in_arms } else { &mut cost };
        *sum += if folds { 0 } else { target.cost(function, value) };
    }
    // Each copy keeps only the arms that it takes.
    cost += in_arms / 2;
    let has_inner = candidate.blocks.iter().any(|&block| flow.depth(block) > candidate.depth);
    let is_crowded = evolution.carried.len() >= target.crowded_loop;
    // An edge that was split off gets no further chance to become even.
    let is_ragged = LazyCell::new(|| {
        let trips = evolution.most_trips(function).unwrap_or(u32::MAX);
        function[candidate.header].usual_trips.is_some()
            && matches!(side_by_side(function, &evolution, trips), Err(Obstacle::Branch(_)))
    });
    let shape = shape(function, &evolution, &known, target).filter(|_| target.clusters > 1 && !has_inner);
    let shape = shape.map(|shape| if branches_fold && *is_ragged { Sharing::IndexOnly } else { shape });
    let mut most = if has_inner { MOST_TRIPS_AROUND_LOOPS } else { MOST_TRIPS };
    if shape == Some(Sharing::IndexOnly) {
        most = most.max((target.expansion / cost) as usize + 1);
    }
    let (trips, test) = copies(most).filter(|&(trips, _)| trips <= most)?;
    // Its trips are better shared than unrolled, and so are those of a loop around it.
    let is_shared = |shape: &Loop| {
        target.clusters > 1
            && Evolution::of(function, flow, shape).is_some_and(|it| {
                it.usual_trips(function) > target.clusters && seem_independent(function, &it)
            })
    };
    let is_in_shared = flow.around(candidate.header).skip(1).any(is_shared);
    let is_bulky = || {
        let work = work(function, &evolution, target) * trips as u64;
        // With guards, the loop around it will have edges of as many trips, in which half of it runs.
        !frees_array
            && if candidate.blocks.len() <= 2 {
                work > LARGEST_INNER_LOOP
            } else {
                work * trips as u64 / 2 > 2 * target.expansion
            }
    };
    if has_inner && is_shared(candidate) && !*is_ragged || is_in_shared && is_bulky() {
        return None;
    }
    let saving = match shape {
        Some(Sharing::Shareable)
            if !is_too_short_to_share(function, &evolution, cost * trips as u64, is_in_shared, target) =>
        {
            return None;
        }
        Some(Sharing::IndexOnly) if *is_ragged => Saving::Memory,
        Some(Sharing::IndexOnly) if !frees_array || trips > MOST_TRIPS => Saving::Addresses,
        _ if (frees_array || is_crowded) && !has_inner => Saving::Memory,
        _ => Saving::Control,
    };
    let budget = match saving {
        Saving::Control => target.expansion / 3,
        Saving::Addresses => target.expansion,
        Saving::Memory => 2 * target.expansion,
    };
    let growth = cost * (trips as u64 - 1);
    (growth <= budget.min(*room)).then(|| {
        *room -= growth;
        Factor::All(trips, test)
    })
}

/// The operations of a trip, but for its indices and their checks.
fn work(function: &Function, evolution: &Evolution, target: &Target) -> u64 {
    let is_work = |&value: &Value| match function.parts(value) {
        (Op::TrapIf(_), _) => false,
        (Op::Compare(_), sides) => sides.iter().any(|&side| evolution.stride(side).is_none()),
        _ => !evolution.is_index(value),
    };
    evolution.instructions(function).filter(is_work).map(|value| target.cost(function, value)).sum()
}

/// Whether a loop of so many operations is over before sharing its trips would pay. Shared, it leaves each cluster only
/// a part of them, but it has to start, and to fill and drain its pipeline.
fn is_too_short_to_share(
    function: &Function,
    evolution: &Evolution,
    work: u64,
    is_in_shared: bool,
    target: &Target,
) -> bool {
    let mut depths = FxHashMap::<Value, u64>::default();
    for value in evolution.instructions(function) {
        let before = function[value].arguments.iter().filter_map(|argument| depths.get(argument)).max();
        depths.insert(value, before.unwrap_or(&0) + target.cost(function, value).min(1));
    }
    let (lost, clusters) =
        (u64::from(LOCKSTEP_START) + 2 * depths.into_values().max().unwrap_or(0), u64::from(target.clusters));
    let gained = (work - work / clusters) / u64::from(target.resources.slots);
    // Unrolled within another loop, it leaves that one to be shared, and so keeps all the clusters busy too.
    gained <= lost * if is_in_shared { clusters } else { 1 }
}

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// It stores to memory that registers will not replace, or it is a reduction that no outer loop could be shared in place of.
    Shareable,
    /// It is not, but unrolled it would be straight code with fixed addresses.
    IndexOnly,
}

fn shape(
    function: &Function,
    evolution: &Evolution,
    known: &FxHashSet<Value>,
    target: &Target,
) -> Option<Sharing> {
    let (blocks, body) = (&evolution.shape.blocks, || evolution.instructions(function));
    let stays_in_memory =
        |value: Value| target.keeps_in_memory(function, function.root(function[value].arguments[0]));
    if body().any(|value| matches!(function[value].op, Op::Call(_))) {
        return None;
    }
    let is_counter = |it: &Carried| known.contains(&it.parameter) || evolution.step(function, it).is_some();
    let others = evolution.carried.iter().filter(|it| !is_counter(it)).count();
    let stores = body().any(|value| function[value].op == Op::Store && stays_in_memory(value));
    let is_reduction = || others > Delay::all(function, evolution).len() && evolution.shape.parent.is_none();
    if stores && others == 0 && blocks.len() <= 2
        || (stores || is_reduction()) && seem_independent(function, evolution)
    {
        return Some(Sharing::Shareable);
    }
    let mut addresses =
        body().filter_map(|value| function.access(value)).map(|(address, _)| address).peekable();
    let is_fixed = addresses.peek().is_some()
        && addresses.all(|address| address.is_fixed() || known.contains(&address.base));
    let mut conditions = blocks.iter().flat_map(|&block| function[block].exit.operands());
    (is_fixed && conditions.all(|condition| known.contains(condition))).then_some(Sharing::IndexOnly)
}

fn replicate(function: &mut Function, chosen: &Loop, factor: Factor) {
    let (count, last_target) = match factor {
        Factor::All(trips, _) => {
            let never = function.add_block();
            for parameter in function[chosen.header].parameters.clone() {
                function.add_parameter(never, function[parameter].ty, function[parameter].span);
            }
            (trips, never)
        }
        Factor::By(copies) => (copies, chosen.header),
    };
    function[chosen.header].unrolling = Unrolling::Never;
    // Backwards, so that each copy can lead to the one made before it, and the original comes first.
    let mut next = last_target;
    for trip in (1..count).rev() {
        let copies = copy_blocks(function, &chosen.blocks);
        if let Factor::All(_, Some(test)) = factor {
            let outcome = test.stays_if == (trip + 1 < count);
            let outcome = function.define(Op::Constant(outcome.into()), &[], Type::BOOL, function.span);
            if let Exit::Branch(condition, _) = &mut function[copies.blocks[&test.block]].exit {
                *condition = outcome;
            }
        }
        let header = copies.blocks[&chosen.header];
        chosen.latches.iter().for_each(|latch| redirect(function, copies.blocks[latch], header, next));
        next = header;
    }
    chosen.latches.iter().for_each(|&latch| redirect(function, latch, chosen.header, next));
}
