//! A twin for clusters is a function that all of them run in lockstep, each on its own share of every round. A call of
//! it lists the arguments of each cluster in turn.

use rustc_hash::{FxHashMap, FxHashSet};

use super::round::Round;
use crate::ir::{Appender, BlockId, Builder, Exit, Function, FunctionId, Op, Type, Value};

/// Whether the function makes an outer value for itself. Only whole objects are passed, so that two pointer parameters
/// never reach the same memory.
fn is_remade(op: &Op) -> bool {
    matches!(op, Op::Constant(_) | Op::Data(_) | Op::Offset)
}

/// What the function must have from outside for these operands: what is passed, and what it remakes, in order.
pub fn needed_for(function: &Function, operands: impl Iterator<Item = Value>) -> [Vec<Value>; 2] {
    fn add(function: &Function, value: Value, seen: &mut FxHashSet<Value>, needed: &mut [Vec<Value>; 2]) {
        let (op, arguments) = function.parts(value);
        if seen.insert(value) {
            arguments
                .iter()
                .filter(|_| is_remade(op))
                .for_each(|&argument| add(function, argument, seen, needed));
            needed[usize::from(is_remade(op))].push(value);
        }
    }
    let (mut seen, mut needed) = Default::default();
    operands.for_each(|value| add(function, value, &mut seen, &mut needed));
    needed
}

/// The blocks that define a value which another block reads.
pub fn read_outside_their_block(function: &Function) -> FxHashSet<BlockId> {
    let homes = &function.homes();
    let read = function.block_ids().flat_map(|block| {
        let operands = function[block].body.iter().flat_map(|&value| &function[value].arguments).copied();
        operands
            .chain(function[block].exit.uses())
            .filter_map(move |value| homes[value.index()].filter(|&home| home != block))
    });
    read.collect()
}

/// Emits the call that makes `done` trips from `starts`, and gives the function.
pub fn call(
    code: &mut Appender,
    callee: FunctionId,
    round: &Round,
    starts: &[Value],
    done: Value,
) -> Function {
    let own: FxHashSet<Value> =
        round.body.iter().map(|(value, _)| value).chain(&round.parameters).copied().collect();
    let operands = round.body.iter().flat_map(|(_, instruction)| &instruction.arguments).copied();
    let [passed, remade] = needed_for(code.function, operands.filter(|value| !own.contains(value)));

    let mut arguments = Vec::new();
    for cluster in 0..round.clusters {
        let skipped = code.index(cluster * round.trips);
        let first = round.advanced(code, starts, skipped);
        let end = round.advanced(code, &first, done)[round.count.counter];
        arguments.extend([&[end], &first[..], &passed].concat());
    }
    code.call(callee, &arguments, &[]);

    let (caller, span) = (&*code.function, code.span);
    let mut function =
        Function { name: format!("{}_spread", caller.name), span, is_lockstep: true, ..Function::default() };
    let block = function.add_block();
    let counters: Vec<Value> =
        (0..=starts.len()).map(|_| function.add_parameter(block, Type::INDEX, span)).collect();
    let given = passed.iter().map(|&value| (value, function.add_parameter(block, caller[value].ty, span)));
    let mut names: FxHashMap<Value, Value> = given.collect();
    let mut inner = Appender { function: &mut function, block, span };
    for value in remade {
        let arguments: Vec<Value> = caller[value].arguments.iter().map(|argument| names[argument]).collect();
        names.insert(value, inner.emit(caller[value].op.clone(), &arguments, caller[value].ty));
    }
    round.repeat(&mut inner, &mut names, &counters[1..], counters[0]);
    inner.exit(Exit::Return(Vec::new()));
    function
}
