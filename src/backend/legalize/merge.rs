//! Turns accesses to neighbouring bytes into one access, where the bytes travel together anyway.

use rustc_hash::FxHashMap;

use crate::ir::{Address, Function, Gather, Op, Run, Type, Value};
use crate::opt::{self, Globals};

pub fn merge_accesses(function: &mut Function, globals: &Globals) {
    // A byte that is computed with is better loaded by itself, unless it is also joined to others.
    let mut is_computed_with = vec![false; function.instructions.len()];
    let mut is_joined = is_computed_with.clone();
    for value in function.placed().filter(|&value| function[value].op != Op::Store) {
        let (op, arguments) = function.parts(value);
        let joins = matches!(op, Op::Gather(_)) && arguments.len() > 1;
        let marks = if joins { &mut is_joined } else { &mut is_computed_with };
        arguments.iter().for_each(|argument| marks[argument.index()] = true);
    }
    let mut changed = false;
    for block in function.block_ids() {
        let is_wanted = |access: Value| match function[access].arguments[..] {
            [_, stored] => matches!(function[stored].op, Op::Gather(_) | Op::Constant(_) | Op::Load),
            _ => is_joined[access.index()] || !is_computed_with[access.index()],
        };
        let words = opt::neighbours(function, block, is_wanted);
        let positions: FxHashMap<Value, usize> = match words.is_empty() {
            true => continue,
            false => function[block].body.iter().copied().zip(0..).collect(),
        };
        let mut replacements: FxHashMap<Value, Vec<Value>> =
            words.iter().flat_map(|members| merge(function, members, &positions)).collect();
        changed = true;
        let body = std::mem::take(&mut function[block].body).into_iter();
        function[block].body =
            body.flat_map(|value| replacements.remove(&value).unwrap_or(vec![value])).collect();
    }
    if changed {
        opt::tidy(function, globals);
        opt::fuse_gathers(function);
        opt::absorb_byte_moves(function, globals);
    }
}

/// The instructions that take the place of each member: a load goes first, and a store last.
fn merge(
    function: &mut Function,
    members: &[Value],
    positions: &FxHashMap<Value, usize>,
) -> Vec<(Value, Vec<Value>)> {
    let lowest = function[members[0]].clone();
    let address = Address::of(function, lowest.arguments[0]);
    let offset = function.define(Op::Constant(address.constant.into()), &[], Type::INDEX, lowest.span);
    let pointer = function.define(Op::Offset, &[address.base, offset], Type::POINTER, lowest.span);
    let position = |member: &Value| positions[member];
    if lowest.op == Op::Load {
        let first = members.iter().copied().min_by_key(position).expect("a word has members");
        let bytes: u32 = members.iter().map(|&member| function[member].ty.size()).sum();
        let word = function.define(Op::Load, &[pointer], Type::word(8 * bytes), lowest.span);
        let mut from = 0;
        for &member in members {
            let (gather, arguments) = Gather::new([Run::of(word, from, function.bits(member))]);
            (function[member].op, function[member].arguments) = (Op::Gather(gather), arguments);
            from += 8 * function[member].ty.size();
        }
        return vec![(first, vec![pointer, word, first])];
    }
    let last = members.iter().copied().max_by_key(position).expect("a word has members");
    let (gather, arguments) = Gather::new(members.iter().flat_map(|&member| {
        let (stored, ty) = (function[member].arguments[1], function[function[member].arguments[1]].ty);
        [Run::of(stored, 0, ty.bits()), Run::zeros(8 * ty.size() - ty.bits())]
    }));
    let ty = Type::word(gather.bits());
    let word = function.define(Op::Gather(gather), &arguments, ty, lowest.span);
    let store = function.define(Op::Store, &[pointer, word], Type::VOID, lowest.span);
    members
        .iter()
        .map(|&member| (member, if member == last { vec![pointer, word, store] } else { Vec::new() }))
        .collect()
}
