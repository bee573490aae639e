//! Narrow accesses that lie side by side in memory, and could be done at once.

use std::collections::BTreeMap;

use crate::ir::{Address, BlockId, Function, Op, Type, Value};

/// Narrow accesses from one base that may change places, by offset.
type Neighbours = BTreeMap<u32, Value>;

/// Sets of accesses that make one of the `sizes`, and that each `fits`, with the lowest address first. The loads of a
/// set may all go where the first stands, and the stores where the last does.
pub fn neighbours(
    function: &Function,
    block: BlockId,
    sizes: &[u32],
    fits: impl Fn(Value, u32) -> bool,
) -> Vec<Vec<Value>> {
    let groups = groups(function, block, |access| sizes.iter().any(|&size| fits(access, size)));
    groups.iter().flat_map(|group| complete_words(function, group, sizes, &fits)).collect()
}

/// The type that a load gives or a store takes.
pub fn moved(function: &Function, access: Value) -> Type {
    function[*function[access].arguments.get(1).unwrap_or(&access)].ty
}

/// The loads between two writes to their object, and the stores between two reads.
fn groups(function: &Function, block: BlockId, is_wanted: impl Fn(Value) -> bool) -> Vec<Neighbours> {
    let mut loads = BTreeMap::<Value, BTreeMap<Value, Neighbours>>::new();
    let mut stores = BTreeMap::<Value, (Value, Neighbours)>::new();
    let mut finished = Vec::new();
    for &value in &function[block].body {
        let access = function.access(value);
        let op = &function[value].op;
        for root in function.pointers_written(value).map(|pointer| function.root(pointer)) {
            finished.extend(loads.remove(&root).into_iter().flat_map(BTreeMap::into_values));
        }
        for pointer in function.pointers_read(value).chain(function.pointers_written(value)) {
            let root = function.root(pointer);
            let is_apart = |(base, waiting): &(Value, Neighbours)| {
                access.is_some_and(|(address, size)| {
                    let near = address.constant.saturating_sub(7)..address.constant.saturating_add(size);
                    let overlaps = |(&at, &store): (&u32, &Value)| {
                        at >= address.constant
                            || function[function[store].arguments[1]].ty.size() > address.constant - at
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
        let Some((address @ Address { root, base, .. }, ..=8)) = access else { continue };
        if !is_wanted(value) {
            continue;
        }
        if *op == Op::Load {
            loads.entry(root).or_default().entry(base).or_default().insert(address.constant, value);
        } else {
            stores.entry(root).or_insert((base, Neighbours::new())).1.insert(address.constant, value);
        }
    }
    finished.extend(loads.into_values().flat_map(BTreeMap::into_values));
    finished.extend(stores.into_values().map(|(_, waiting)| waiting));
    finished
}

/// Sets of two accesses or more that together cover one wider access, lowest address first.
fn complete_words(
    function: &Function,
    group: &Neighbours,
    sizes: &[u32],
    fits: impl Fn(Value, u32) -> bool,
) -> Vec<Vec<Value>> {
    let size_of = |value: Value| function.access(value).map_or(0, |(_, size)| size);
    let covering = |start: u32, size: u32| {
        let (mut members, mut covered) = (Vec::new(), 0);
        while covered < size {
            let &member = group.get(&start.checked_add(covered)?).filter(|&&member| fits(member, size))?;
            covered += size_of(member);
            members.push(member);
        }
        (covered == size && members.len() > 1).then_some((members, size))
    };
    let (mut words, mut next) = (Vec::new(), 0u64);
    for &start in group.keys() {
        if u64::from(start) >= next
            && let Some((members, size)) = sizes.iter().find_map(|&size| covering(start, size))
        {
            next = u64::from(start) + u64::from(size);
            words.push(members);
        }
    }
    words
}
