//! Which values a pass may let decide a branch, in a program with secrets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Intrinsic, Op, Value};

/// The values that may be secret. A function may hand its secrets to a caller that has no marks, so these are all that
/// come of arguments and memory, but for lengths and for what the function's own branches and checks are made from.
pub fn possible_secrets(function: &Function) -> FxHashSet<Value> {
    let (mut users, mut sources) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    let (mut conditions, mut unknown) = (Vec::new(), function.parameters().to_vec());
    let mut flows = |from: Value, to: Value| {
        users.entry(from).or_default().push(to);
        sources.entry(to).or_default().push(from);
    };
    for block in &function.blocks {
        for &value in &block.body {
            match function.parts(value) {
                (Op::TrapIf(_), fails) => conditions.extend(fails),
                (Op::Load | Op::Result(_), _) => unknown.push(value),
                (Op::Declassify | Op::Intrinsic(Intrinsic::Reveal), _) => {}
                (_, arguments) => arguments.iter().for_each(|&argument| flows(argument, value)),
            }
        }
        for edge in block.exit.edges() {
            edge.arguments
                .iter()
                .zip(&function[edge.target].parameters)
                .for_each(|(&from, &to)| flows(from, to));
        }
        conditions.extend(block.exit.operands().iter().filter(|_| block.exit.edges().len() > 1));
    }
    let public = reached(conditions, &sources, |_| true);
    reached(unknown, &users, |value| !public.contains(&value) && !function.is_length(value))
}

/// All that `next` leads to from the `pending` values, by way of those that are admitted.
pub fn reached(
    mut pending: Vec<Value>,
    next: &FxHashMap<Value, Vec<Value>>,
    admits: impl Fn(Value) -> bool,
) -> FxHashSet<Value> {
    let mut reached = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if admits(value) && reached.insert(value) {
            pending.extend(next.get(&value).into_iter().flatten());
        }
    }
    reached
}
