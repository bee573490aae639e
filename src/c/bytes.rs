//! Joins loads and stores of neighbouring bytes into one of a word, in a stated byte order.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::intrinsic::Intrinsic;
use crate::ir::{Address, Builder, Function, Gather, Op, Run, Type, Value};
use crate::opt::{self, Appender, Globals};

const BYTE: Type = Type::word(8);
const SIZES: [usize; 2] = [8, 4];

pub fn merge_accesses(function: &mut Function, globals: &Globals) {
    merge_stores(function);
    merge_loads(function);
    opt::tidy(function, globals);
}

/// For each access to a byte: its address, and a number that it shares with those that it may be moved past.
fn byte_accesses(function: &Function, op: Op) -> FxHashMap<Value, (Address, usize)> {
    let (mut accesses, mut next) = (FxHashMap::default(), 0);
    for block in &function.blocks {
        // For each root, the stretch that is open, and for stores the base that it is about.
        let mut open = FxHashMap::<Value, (usize, Value)>::default();
        for &value in &block.body {
            let moved = function[value].arguments.get(1).copied().unwrap_or(value);
            if let Some((address, _)) = function.access(value)
                && function[value].op == op
                && function[moved].ty == BYTE
            {
                next += 1;
                let stretch = open.entry(address.root).or_insert((next, address.base));
                if op == Op::Store && stretch.1 != address.base {
                    *stretch = (next, address.base);
                }
                accesses.insert(value, (address, stretch.0));
                continue;
            }
            let reads = function.pointers_read(value).filter(|_| op == Op::Store);
            function
                .pointers_written(value)
                .chain(reads)
                .for_each(|pointer| _ = open.remove(&function.root(pointer)));
        }
    }
    accesses
}

/// Runs `emit` after each instruction.
fn insert(function: &mut Function, mut emit: impl FnMut(&mut Appender, Value)) {
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            function[block].body.push(value);
            emit(&mut Appender { span: function[value].span, function, block }, value);
        }
    }
}

fn merge_stores(function: &mut Function) {
    let accesses = byte_accesses(function, Op::Store);
    // A stretch stores once to each address, since a later store has removed an earlier one.
    let mut stretches = BTreeMap::<usize, BTreeMap<u32, (usize, Value)>>::new();
    for (position, store) in function.placed().enumerate() {
        if let Some(&(address, stretch)) = accesses.get(&store) {
            stretches.entry(stretch).or_default().insert(address.constant, (position, store));
        }
    }
    // By the last store of each word; the others have no entry of their own.
    let mut words = FxHashMap::<Value, Option<(Value, Intrinsic, Vec<Run<Value>>)>>::default();
    for mut stores in stretches.into_values() {
        while let Some((&start, &(_, first))) = stores.first_key_value() {
            let found = SIZES.into_iter().find_map(|size| {
                let group = (0..size as u32).map(|byte| stores.get(&start.checked_add(byte)?).copied());
                let group: Vec<(usize, Value)> = group.collect::<Option<_>>()?;
                let bytes: Vec<Value> =
                    group.iter().map(|&(_, store)| function[store].arguments[1]).collect();
                Some((as_word(function, &bytes)?, group))
            });
            let Some(((order, runs), group)) = found else {
                stores.pop_first();
                continue;
            };
            group.iter().for_each(|&(_, store)| _ = (stores.pop_first(), words.insert(store, None)));
            let last = group.iter().max().map_or(first, |&(_, store)| store);
            words.insert(last, Some((function[first].arguments[0], order, runs)));
        }
    }
    insert(function, |end, value| {
        let Some(word) = words.remove(&value) else { return };
        end.function[end.block].body.pop();
        if let Some((pointer, order, runs)) = word {
            let word = end.gather(runs);
            let word = order.apply(end, word);
            end.store(pointer, word);
        }
    });
}

/// The order in which these bytes are one stretch of a word, or are all loaded; and that word.
fn as_word(function: &Function, bytes: &[Value]) -> Option<(Intrinsic, Vec<Run<Value>>)> {
    let mut origins: Vec<Vec<_>> = bytes.iter().map(|&byte| function.origins(Run::of(byte, 0, 8))).collect();
    let are_loaded = bytes.iter().all(|&byte| function[byte].op == Op::Load);
    [Intrinsic::Little, Intrinsic::Big].into_iter().find_map(|order| {
        let runs = origins.concat();
        origins.reverse();
        (are_loaded || Gather::new(runs.iter().copied()).0.runs().len() == 1).then_some((order, runs))
    })
}

fn merge_loads(function: &mut Function) {
    let accesses = byte_accesses(function, Op::Load);
    let positions: FxHashMap<Value, usize> = function.placed().zip(0..).collect();
    // Each word is loaded after the last of its bytes.
    let mut words = FxHashMap::<Value, Vec<[Value; 2]>>::default();
    for value in function.placed().collect::<Vec<_>>() {
        let (Op::Gather(gather), arguments) = function.parts(value) else { continue };
        let (runs, mut merged): (Vec<_>, Vec<_>) = (gather.runs_of(arguments).collect(), Vec::new());
        let mut rest = &runs[..];
        while let Some(&run) = rest.first() {
            let found = SIZES.into_iter().find_map(|size| {
                let loads = rest.get(..size)?.iter().map(|run| run.source.filter(|_| run.length == 8));
                let loads: Vec<Value> = loads.collect::<Option<_>>()?;
                Some((order_of(&loads, &accesses)?, loads))
            });
            let Some((order, loads)) = found else {
                merged.push(run);
                rest = &rest[1..];
                continue;
            };
            let lowest = loads[if order == Intrinsic::Little { 0 } else { loads.len() - 1 }];
            let (ty, span) = (Type::word(8 * loads.len() as u32), function[value].span);
            let load = function.define(Op::Load, &[function[lowest].arguments[0]], ty, span);
            let word = function.define(Op::Native(order as u32), &[load], ty, span);
            let last = loads.iter().copied().max_by_key(|load| positions[load]).unwrap_or(lowest);
            words.entry(last).or_default().push([load, word]);
            merged.push(Run::of(word, 0, ty.bits()));
            rest = &rest[loads.len()..];
        }
        let (gather, arguments) = Gather::new(merged);
        (function[value].op, function[value].arguments) = (Op::Gather(gather), arguments);
    }
    insert(function, |end, value| {
        end.function[end.block].body.extend(words.remove(&value).into_iter().flatten().flatten())
    });
}

/// The byte order, if these loads are of rising or falling addresses.
fn order_of(loads: &[Value], accesses: &FxHashMap<Value, (Address, usize)>) -> Option<Intrinsic> {
    let places: Vec<_> = loads.iter().map(|load| accesses.get(load).copied()).collect::<Option<_>>()?;
    let steps_by = |step: u32| {
        places.array_windows().all(|&[(address, stretch), next]| {
            next == (Address { constant: address.constant.wrapping_add(step), ..address }, stretch)
        })
    };
    [(1, Intrinsic::Little), (u32::MAX, Intrinsic::Big)]
        .into_iter()
        .find(|&(step, _)| steps_by(step))
        .map(|(_, order)| order)
}
