//! Brings narrow work forward, so that all lanes of a word come before the users of any.

use rustc_hash::FxHashMap;

use super::narrow::WIDEST_LANE;
use crate::ir::{BlockId, Function, Op, Value};

/// The body of `block`, with each narrow computation or load that `may_move` as early as it can be.
pub fn narrow_work_first(
    function: &Function,
    block: BlockId,
    may_move: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let mut body = function[block].body.clone();
    // An instruction that stays, and how many steps after it.
    let mut ranks = FxHashMap::<Value, (usize, u32)>::default();
    let (mut last_check, mut last_writes) = ((0, 0), FxHashMap::default());
    for (position, &value) in body.iter().enumerate() {
        let (op, arguments) = function.parts(value);
        let mut after =
            arguments.iter().filter_map(|argument| ranks.get(argument)).max().copied().unwrap_or_default();
        if *op == Op::Load {
            let last_write = last_writes.get(&function.root(arguments[0])).copied().unwrap_or_default();
            after = after.max(last_check).max(last_write);
        }
        let is_narrow = function.bits(value) <= WIDEST_LANE || *op == Op::Offset;
        let moves = is_narrow && (op.is_pure() || *op == Op::Load) && may_move(value);
        // The results of a call follow it at once.
        let results =
            body[position + 1..].iter().take_while(|&&next| matches!(function[next].op, Op::Result(_)));
        let rank = if moves { (after.0, after.1 + 1) } else { (position + results.count() + 1, 0) };
        ranks.insert(value, rank);
        last_writes.extend(function.pointers_written(value).map(|pointer| (function.root(pointer), rank)));
        if matches!(op, Op::TrapIf(_) | Op::Call(_)) {
            last_check = rank;
        }
    }
    body.sort_by_key(|value| ranks[value]);
    body
}
