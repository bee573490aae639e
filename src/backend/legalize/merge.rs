//! Turns accesses to neighbouring bytes into one access, where the bytes travel together anyway.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::{Address, BlockId, Function, Gather, Op, Run, Type, Value};
use crate::opt::{self, Globals};

/// The sizes to merge into, which every machine can load and store.
const SIZES: [u32; 2] = [4, 2];

/// Narrow accesses from one base that may change places, by offset.
type Neighbours = BTreeMap<u32, Value>;

pub fn merge_accesses(function: &mut Function, globals: &Globals) {
    // A byte that is computed with is better loaded by itself.
    let mut is_computed_with = vec![false; function.instructions.len()];
    for value in function.placed() {
        let (op, arguments) = function.parts(value);
        if !(*op == Op::Store || matches!(op, Op::Gather(_)) && arguments.len() > 1) {
            arguments.iter().for_each(|argument| is_computed_with[argument.index()] = true);
        }
    }
    let mut changed = false;
    for block in function.block_ids() {
        let mut replacements = FxHashMap::default();
        for group in groups(function, block, &is_computed_with) {
            for members in complete_words(function, &group) {
                replacements.extend(merge(function, block, &members));
            }
        }
        changed |= !replacements.is_empty();
        let body = std::mem::take(&mut function[block].body).into_iter();
        function[block].body =
            body.flat_map(|value| replacements.remove(&value).unwrap_or(vec![value])).collect();
    }
    if changed {
        opt::tidy(function, globals);
        opt::fuse_gathers(function);
    }
}

/// The loads between two writes to their object, and the stores between two reads.
fn groups(function: &Function, block: BlockId, is_computed_with: &[bool]) -> Vec<Neighbours> {
    let mut loads = BTreeMap::<Value, BTreeMap<Value, Neighbours>>::new();
    let mut stores = BTreeMap::<Value, (Value, Neighbours)>::new();
    let mut finished = Vec::new();
    for &value in &function[block].body {
        let access = function.access(value);
        let (op, arguments) = function.parts(value);
        for root in function.pointers_written(value).map(|pointer| function.root(pointer)) {
            finished.extend(loads.remove(&root).into_iter().flat_map(BTreeMap::into_values));
        }
        for pointer in function.pointers_read(value).chain(function.pointers_written(value)) {
            let root = function.root(pointer);
            let is_apart = |(base, waiting): &(Value, Neighbours)| {
                access.is_some_and(|(address, size)| {
                    let near = address.constant.saturating_sub(1)..address.constant.saturating_add(size);
                    let overlaps = |(&at, &store): (&u32, &Value)| {
                        at >= address.constant || function[function[store].arguments[1]].ty.size() > 1
                    };
                    address.base == *base
                        && address.constant.checked_add(size).is_some()
                        && !waiting.range(near).any(overlaps)
                })
            };
            if stores.get(&root).is_some_and(|waiting| !is_apart(waiting)) {
                finished.extend(stores.remove(&root).map(|(_, waiting)| waiting));
            }
        }
        let Some((address @ Address { root, base, .. }, ..=2)) = access else { continue };
        if *op == Op::Load && function[value].ty.is_word() && !is_computed_with[value.index()] {
            loads.entry(root).or_default().entry(base).or_default().insert(address.constant, value);
        } else if *op == Op::Store
            && function[arguments[1]].ty.is_word()
            && matches!(function[arguments[1]].op, Op::Gather(_) | Op::Constant(_) | Op::Load)
        {
            stores.entry(root).or_insert((base, Neighbours::new())).1.insert(address.constant, value);
        }
    }
    finished.extend(loads.into_values().flat_map(BTreeMap::into_values));
    finished.extend(stores.into_values().map(|(_, waiting)| waiting));
    finished
}

/// Sets of two accesses or more that together cover one wider access, lowest address first.
fn complete_words(function: &Function, group: &Neighbours) -> Vec<Vec<Value>> {
    let size_of = |value: Value| function.access(value).map_or(0, |(_, size)| size);
    let covering = |start: u32, size: u32| {
        let (mut members, mut covered) = (Vec::new(), 0);
        while covered < size {
            let &member = group.get(&start.checked_add(covered)?)?;
            covered += size_of(member);
            members.push(member);
        }
        (covered == size && members.len() > 1).then_some((members, size))
    };
    let (mut words, mut next) = (Vec::new(), 0u64);
    for &start in group.keys() {
        if u64::from(start) >= next
            && let Some((members, size)) = SIZES.iter().find_map(|&size| covering(start, size))
        {
            next = u64::from(start) + u64::from(size);
            words.push(members);
        }
    }
    words
}

/// The instructions that take the place of each member: a load goes first, and a store last.
fn merge(function: &mut Function, block: BlockId, members: &[Value]) -> Vec<(Value, Vec<Value>)> {
    let lowest = function[members[0]].clone();
    let address = Address::of(function, lowest.arguments[0]);
    let offset = function.define(Op::Constant(address.constant.into()), &[], Type::INDEX, lowest.span);
    let pointer = function.define(Op::Offset, &[address.base, offset], Type::POINTER, lowest.span);
    let mut in_order = function[block].body.iter().copied().filter(|value| members.contains(value));
    if lowest.op == Op::Load {
        let first = in_order.next().expect("the members are in the block");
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
    let last = in_order.next_back().expect("the members are in the block");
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
