//! Which values a pass may let decide a branch, in a program with secrets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Intrinsic, Op, Value};

/// The values that may be secret. A function may hand its secrets to a caller that has no marks, so these are all that
/// come of arguments and memory, but for lengths and for what the function's own branches and checks are made from.
pub fn possible_secrets(function: &Function) -> FxHashSet<Value> {
    let is_unknown = |value: &Value| matches!(function[*value].op, Op::Load | Op::Result(_));
    let flows = || {
        function.flows().filter(|(_, to)| {
            !is_unknown(to) && !matches!(function[*to].op, Op::Declassify | Op::Intrinsic(Intrinsic::Reveal))
        })
    };
    let checks = function.placed().filter(|&value| matches!(function[value].op, Op::TrapIf(_)));
    let branches = function.blocks.iter().filter(|block| block.exit.edges().len() > 1);
    let conditions = checks.chain(branches.flat_map(|block| block.exit.operands()).copied());
    let public = reached(conditions, flows().map(|(from, to)| (to, from)), |_| true);
    let unknown = function.parameters().iter().copied().chain(function.placed().filter(is_unknown));
    reached(unknown, flows(), |value| !public.contains(&value) && !function.is_length(value))
}

/// All that the `steps` lead to from the `first` values, by way of those that are admitted.
pub fn reached(
    first: impl IntoIterator<Item = Value>,
    steps: impl Iterator<Item = (Value, Value)>,
    admits: impl Fn(Value) -> bool,
) -> FxHashSet<Value> {
    let (mut pending, mut reached) = (Vec::from_iter(first), FxHashSet::default());
    let mut next = FxHashMap::<Value, Vec<Value>>::default();
    steps.for_each(|(from, to)| next.entry(from).or_default().push(to));
    while let Some(value) = pending.pop() {
        if admits(value) && reached.insert(value) {
            pending.extend(next.get(&value).into_iter().flatten());
        }
    }
    reached
}
