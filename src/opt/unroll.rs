//! Unrolls loops: wholly when the trip count is a constant and the result is worth its size, or as
//! an attribute asks. Each copy keeps its exit tests, which later fold.

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::duplicate::{close_regions, copy_blocks, redirect};
use super::simplify::Globals;
use super::{Costs, OPERATION_LIMIT};
use crate::diagnostics::{Diagnostic, Limit};
use crate::ir::{Address, BlockId, Exit, Flow, Function, Loop, Op, Unrolling, Value, evaluate};

/// No loop is unrolled more often than this unless it asks.
const MOST_TRIPS: usize = 320;
const MOST_TRIPS_AROUND_LOOPS: usize = 32;
/// Where clusters can share a loop's trips: the most for a loop that they could share, and for one that
/// they could not, but whose addresses all follow from its counter.
const MOST_SHARED_TRIPS: usize = 17;
const MOST_INDEX_ONLY_TRIPS: usize = 4096;

/// The most elements of a local array that are better off in registers than in a shared loop.
const LARGEST_LOCAL_ARRAY: u64 = 100;

#[derive(Clone, Copy)]
enum Plan {
    Wholly(usize),
    By(usize),
}

/// Unrolls the innermost loops that are worth it, and says whether there were any.
pub fn unroll(function: &mut Function, globals: &Globals, costs: &Costs) -> Result<bool, Diagnostic> {
    let flow = Flow::of(function);
    let mut waiting = vec![false; flow.loops.len()];
    let mut plans = Vec::new();
    let mut size = function.instructions.len();
    let mut room = (6 * costs.expansion).saturating_sub(costs.of_function(function));
    for (index, candidate) in flow.loops.iter().enumerate().rev() {
        if !waiting[index]
            && let Some(plan) = plan(function, &flow, candidate, globals, costs, &mut room)
        {
            let (Plan::Wholly(copies) | Plan::By(copies)) = plan;
            let body: usize = candidate.blocks.iter().map(|&block| function[block].body.len() + 1).sum();
            let header = &function[candidate.header];
            if size + copies * body <= OPERATION_LIMIT {
                size += copies * body;
                plans.push((candidate, plan));
                waiting[index] = true;
            } else if header.unrolling != Unrolling::Automatic {
                return Err(Limit::Operations.exceeded(header.exit_span));
            }
        }
        if let Some(parent) = candidate.parent {
            waiting[parent] |= waiting[index];
        }
    }
    if !plans.is_empty() {
        close_regions(function, &plans.iter().map(|(chosen, _)| &chosen.blocks[..]).collect::<Vec<_>>());
    }
    plans.iter().for_each(|&(chosen, plan)| replicate(function, chosen, plan));
    Ok(!plans.is_empty())
}

fn plan(
    function: &Function,
    flow: &Flow,
    candidate: &Loop,
    globals: &Globals,
    costs: &Costs,
    room: &mut u64,
) -> Option<Plan> {
    let has_inner = candidate.blocks.iter().any(|&block| flow.depth(block) > candidate.depth);
    let most = match function[candidate.header].unrolling {
        Unrolling::Never | Unrolling::By(..2) => return None,
        Unrolling::By(factor) => return Some(Plan::By(factor as usize)),
        Unrolling::Full => OPERATION_LIMIT,
        Unrolling::Automatic if has_inner => MOST_TRIPS_AROUND_LOOPS,
        Unrolling::Automatic if costs.lanes > 1 => MOST_INDEX_ONLY_TRIPS,
        Unrolling::Automatic => MOST_TRIPS,
    };
    let counters = Counters::of(function, flow, candidate)?;
    let trips = counters.trips(function, flow, candidate, globals, most);
    if function[candidate.header].unrolling == Unrolling::Full {
        return trips.map(Plan::Wholly);
    }

    // What depends on the counters alone folds away, and with it the accesses to local arrays that they index.
    let (mut cost, mut frees_array) = (1, false);
    for &value in candidate.blocks.iter().flat_map(|&block| &function[block].body) {
        let is_known = |address: Address| counters.known.contains(&address.base) || address.is_fixed();
        let folds = match (function.access(value), function.parts(value)) {
            (Some((address, _)), _) if is_known(address) && function[address.root].op.is_floating() => {
                frees_array |= !address.is_fixed();
                true
            }
            (_, (Op::TrapIf(_), [condition])) => counters.known.contains(condition),
            _ => counters.known.contains(&value),
        };
        cost += if folds { 0 } else { costs.of(function, value) };
    }
    let trips = trips?;
    let is_crowded = function[candidate.header].parameters.len() >= costs.crowded_loop;
    let budget = match shape(function, flow, candidate, &counters).filter(|_| costs.lanes > 1) {
        Some(Shape::Shareable) if trips > MOST_SHARED_TRIPS => return None,
        Some(Shape::IndexOnly) if !frees_array || trips > MOST_TRIPS => costs.expansion,
        _ if trips > MOST_TRIPS => return None,
        _ if (frees_array || is_crowded) && !has_inner => 2 * costs.expansion,
        _ => costs.expansion / 3,
    };
    let growth = cost * (trips as u64 - 1);
    (growth <= budget.min(*room)).then(|| {
        *room -= growth;
        Plan::Wholly(trips)
    })
}

enum Shape {
    /// It carries only counters, does not branch, and stores to memory that registers will not replace.
    Shareable,
    /// It is not, but unrolled it would be straight code with fixed addresses.
    IndexOnly,
}

fn shape(function: &Function, flow: &Flow, candidate: &Loop, counters: &Counters) -> Option<Shape> {
    let blocks = || candidate.blocks.iter().map(|&block| &function[block]);
    let body = || blocks().flat_map(|block| &block.body).copied();
    let stays_in_memory = |value: Value| match function[function.root(function[value].arguments[0])].op {
        Op::Slot(slot) => function.slots[slot.index()].ty.scalar_count() > LARGEST_LOCAL_ARRAY,
        _ => true,
    };
    if candidate.blocks.iter().any(|&block| flow.depth(block) > candidate.depth)
        || body().any(|value| matches!(function[value].op, Op::Call(_)))
    {
        return None;
    }
    let is_plain = candidate.blocks.len() <= 2
        && function[candidate.header].parameters.len() == counters.parameters.len();
    if is_plain && body().any(|value| function[value].op == Op::Store && stays_in_memory(value)) {
        return Some(Shape::Shareable);
    }
    let mut addresses =
        body().filter_map(|value| function.access(value)).map(|(address, _)| address).peekable();
    let is_fixed = addresses.peek().is_some()
        && addresses.all(|address| address.is_fixed() || counters.known.contains(&address.base));
    (is_fixed
        && blocks()
            .flat_map(|block| block.exit.operands())
            .all(|condition| counters.known.contains(condition)))
    .then_some(Shape::IndexOnly)
}

/// The values of a loop that follow from its trip number alone.
struct Counters {
    /// Each header parameter that starts as a constant, with that constant and its next value.
    parameters: Vec<(Value, UBig, Value)>,
    known: FxHashSet<Value>,
}

impl Counters {
    fn of(function: &Function, flow: &Flow, candidate: &Loop) -> Option<Counters> {
        let edges = |block: BlockId| {
            function[block].exit.edges().iter().filter(|edge| edge.target == candidate.header)
        };
        let first = edges(flow.entrance(candidate)?).next()?;
        let back: Vec<_> = candidate.latches.iter().flat_map(|&latch| edges(latch)).collect();
        let parameters =
            function[candidate.header].parameters.iter().enumerate().filter_map(|(position, &parameter)| {
                let next = back[0].arguments[position];
                let start = function.constant(first.arguments[position])?;
                back.iter()
                    .all(|edge| edge.arguments[position] == next)
                    .then(|| (parameter, start.clone(), next))
            });
        let mut counters = Counters { parameters: parameters.collect(), known: FxHashSet::default() };
        loop {
            counters.known = counters.parameters.iter().map(|counter| counter.0).collect();
            for &value in candidate.blocks.iter().flat_map(|&block| &function[block].body) {
                let (op, arguments) = function.parts(value);
                // An offset from a pointer is as good as known when its count of bytes is.
                let varying = &arguments[usize::from(*op == Op::Offset)..];
                if op.is_pure() && varying.iter().all(|&argument| counters.has(function, argument)) {
                    counters.known.insert(value);
                }
            }
            let count = counters.parameters.len();
            let kept = counters
                .parameters
                .iter()
                .filter(|counter| counters.has(function, counter.2))
                .cloned()
                .collect();
            counters.parameters = kept;
            if counters.parameters.len() == count {
                return Some(counters);
            }
        }
    }

    fn has(&self, function: &Function, value: Value) -> bool {
        self.known.contains(&value) || function.constant(value).is_some()
    }

    /// How often the header runs, at most. A loop that goes on past `most` counts as one more than that
    /// if `most` is the limit on operations, so that it is refused rather than left as it is.
    fn trips(
        &self,
        function: &Function,
        flow: &Flow,
        candidate: &Loop,
        globals: &Globals,
        most: usize,
    ) -> Option<usize> {
        let always_run = candidate
            .blocks
            .iter()
            .filter(|&&block| candidate.latches.iter().all(|&latch| flow.dominates(block, latch)));
        let tests: Vec<(Value, bool)> = always_run
            .filter_map(|&block| match &function[block].exit {
                Exit::Branch(condition, edges) if self.known.contains(condition) => edges
                    .iter()
                    .position(|edge| !flow.contains(candidate, edge.target))
                    .map(|leaving| (*condition, leaving == 0)),
                _ => None,
            })
            .collect();
        if tests.is_empty() {
            return None;
        }
        let steps = self.needed_for(function, candidate, tests.iter().map(|test| test.0).collect());
        let mut values: FxHashMap<Value, UBig> = self
            .parameters
            .iter()
            .filter(|counter| steps.contains(&counter.0))
            .map(|counter| (counter.0, counter.1.clone()))
            .collect();
        let counted: Vec<_> =
            self.parameters.iter().filter(|counter| values.contains_key(&counter.0)).collect();
        for trip in 1..=most {
            for &value in steps.iter().filter(|&&value| function[value].op != Op::Parameter) {
                let (op, arguments) = function.parts(value);
                let inputs: Vec<&UBig> = arguments
                    .iter()
                    .map(|&input| function.constant(input).or(values.get(&input)))
                    .collect::<Option<_>>()?;
                let result =
                    evaluate(op, &inputs, function[arguments[0]].ty, function[value].ty, &globals.fields)?;
                values.insert(value, result);
            }
            if tests.iter().any(|(condition, leaves_if)| values[condition].is_one() == *leaves_if) {
                return Some(trip);
            }
            let next = counted.iter().map(|(parameter, _, next)| {
                (*parameter, function.constant(*next).unwrap_or_else(|| &values[next]).clone())
            });
            values.extend(next.collect::<Vec<_>>());
        }
        (most == OPERATION_LIMIT).then_some(most + 1)
    }

    /// The loop's values on which `pending` depend, in the order in which they are computed.
    fn needed_for(&self, function: &Function, candidate: &Loop, mut pending: Vec<Value>) -> Vec<Value> {
        let mut needed = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if needed.insert(value) {
                pending.extend(&function[value].arguments);
                pending.extend(
                    self.parameters.iter().find(|counter| counter.0 == value).map(|counter| counter.2),
                );
            }
        }
        let defined = candidate
            .blocks
            .iter()
            .flat_map(|&block| function[block].parameters.iter().chain(&function[block].body));
        defined.copied().filter(|value| needed.contains(value)).collect()
    }
}

fn replicate(function: &mut Function, chosen: &Loop, plan: Plan) {
    let (count, last_target) = match plan {
        Plan::Wholly(trips) => {
            let never = function.add_block();
            for parameter in function[chosen.header].parameters.clone() {
                function.add_parameter(never, function[parameter].ty, function[parameter].span);
            }
            (trips, never)
        }
        Plan::By(factor) => (factor, chosen.header),
    };
    function[chosen.header].unrolling = Unrolling::Never;
    // Backwards, so that each copy can lead to the one made before it, and the original comes first.
    let mut next = last_target;
    for _ in 1..count {
        let copies = copy_blocks(function, &chosen.blocks);
        let header = copies.blocks[&chosen.header];
        chosen.latches.iter().for_each(|latch| redirect(function, copies.blocks[latch], header, next));
        next = header;
    }
    chosen.latches.iter().for_each(|&latch| redirect(function, latch, chosen.header, next));
}
