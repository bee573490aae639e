//! What a loop carries only because an earlier trip has loaded it: the last sample, or the cells of a delay line. Once
//! that many trips are over, a trip can as well load it again, and then waits for no other.

use rustc_hash::FxHashMap;

use super::nest::Evolution;
use crate::ir::{Appender, Builder, Function, Op, Value};

/// The deepest expression that is worked out again, and the longest line.
const DEEPEST: u32 = 6;
const LONGEST: usize = 64;

pub struct Delay {
    /// That of the carried value, which is what `source` was so many `trips` before.
    pub position: usize,
    pub source: Value,
    pub trips: u32,
}

impl Delay {
    pub fn all(function: &Function, evolution: &Evolution) -> Vec<Delay> {
        let carried = evolution.carried.iter().filter(|it| evolution.stride(it.parameter).is_none());
        let (nexts, written) =
            (FxHashMap::from_iter(carried.map(|it| (it.parameter, it.next))), evolution.written(function));
        let always_run = evolution.shape.blocks.iter().filter(|&&block| evolution.is_always_run(block));
        let loads: Vec<Value> = always_run
            .flat_map(|&block| &function[block].body)
            .copied()
            .filter(|&value| {
                function[value].op == Op::Load
                    && !written.contains(&function.root(function[value].arguments[0]))
            })
            .collect();
        let delay =
            |position: usize| {
                let line = std::iter::successors(Some(evolution.carried[position].parameter), |cell| {
                    *nexts.get(cell)?
                });
                let (trips, source) = (0..).zip(line).take(LONGEST).last()?;
                (trips > 0 && can_be_repeated(function, evolution, &loads, source, DEEPEST))
                    .then_some(Delay { position, source, trips })
            };
        (0..evolution.carried.len()).filter_map(delay).collect()
    }

    /// Emits its value for the trip that starts with these `carried` values, of which only the inductions count.
    pub fn emit(&self, code: &mut Appender, evolution: &Evolution, carried: &[Value]) -> Value {
        let inductions = evolution.carried.iter().zip(carried).filter_map(|(it, &now)| {
            let distance = evolution.stride(it.parameter)?.wrapping_mul(self.trips);
            Some((it.parameter, code.binary_constant(Op::Subtract, now, distance)))
        });
        let mut names = inductions.collect();
        repeat(code, evolution, &mut names, self.source)
    }
}

fn can_be_repeated(
    function: &Function,
    evolution: &Evolution,
    loads: &[Value],
    value: Value,
    depth: u32,
) -> bool {
    let (op, arguments) = function.parts(value);
    evolution.stride(value).is_some()
        || depth > 0
            && (op.is_pure() || loads.contains(&value))
            && arguments
                .iter()
                .all(|&argument| can_be_repeated(function, evolution, loads, argument, depth - 1))
}

fn repeat(
    code: &mut Appender,
    evolution: &Evolution,
    names: &mut FxHashMap<Value, Value>,
    value: Value,
) -> Value {
    if let Some(known) = names.get(&value).copied().or((!evolution.defines(value)).then_some(value)) {
        return known;
    }
    let old = code.function[value].clone();
    let arguments: Vec<Value> =
        old.arguments.iter().map(|&argument| repeat(code, evolution, names, argument)).collect();
    let new = Appender { function: code.function, block: code.block, span: old.span }
        .emit(old.op, &arguments, old.ty);
    names.insert(value, new);
    new
}
