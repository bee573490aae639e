//! Turns accesses to neighbouring bytes into one access, where the bytes travel together anyway.

use rustc_hash::FxHashMap;

use super::idioms::neighbours::{moved, neighbours};
use super::resources::Work;
use super::target::Target;
use crate::ir::{Address, Function, Gather, Intrinsic, Op, Run, Type, Value};

/// A target with an access this wide has vectors, and the least significant byte first.
const VECTOR_BYTES: u32 = 16;

pub fn merge_accesses(function: &mut Function, target: &Target) -> bool {
    let (has, resources) = (&target.has, &target.resources);
    // A byte that is computed with is better loaded by itself, unless it is also joined to others.
    let mut is_computed_with = vec![false; function.instructions.len()];
    let mut joined_into = vec![0; function.instructions.len()];
    for value in function.placed().filter(|&value| function[value].op != Op::Store) {
        match function.parts(value) {
            (Op::Gather(gather), parts @ [_, _, ..]) => {
                parts.iter().for_each(|part| joined_into[part.index()] = gather.bits())
            }
            (_, arguments) => arguments.iter().for_each(|argument| is_computed_with[argument.index()] = true),
        }
    }
    let (in_pairs, mut changed) = (has.pairs && function.is_lockstep, false);
    let sizes = [&[8][..usize::from(in_pairs)], &has.access_bytes].concat();
    for block in function.block_ids() {
        // Packing takes up to three operations for each store that it saves.
        let (body, slots) = (&function[block].body, resources.slots as f32);
        let stores = body.iter().filter(|&&value| function[value].op == Op::Store).count() as f32;
        let work = body.iter().filter(|&&value| function[value].op != Op::Offset).count() as f32;
        let waits_for_stores =
            function.is_lockstep && stores / resources[Work::Store].rate > (work + 3.0 * stores) / slots;
        // The bits of the word that an access travels in.
        let company = |access: Value| match function[access].arguments[..] {
            [_, stored] => match function.parts(stored) {
                (Op::Gather(_), sources) => Some(function.bits(sources[0])),
                (op, _) => (waits_for_stores || matches!(op, Op::Constant(_) | Op::Load)).then_some(u32::MAX),
            },
            _ if joined_into[access.index()] > 0 => Some(joined_into[access.index()]),
            _ => (!is_computed_with[access.index()]).then_some(u32::MAX),
        };
        let fits = |access: Value, bytes: u32| match (company(access), has.is_little_endian) {
            (Some(company), _)
                if company < u32::MAX && bytes >= VECTOR_BYTES && moved(function, access).is_word() =>
            {
                company >= 8 * bytes
            }
            _ if moved(function, access).size() > 4 => false,
            // In lockstep no value changes its cluster, so the halves of a pair are always where they are wanted.
            _ if moved(function, access).size() == 4 => {
                bytes == 8 && in_pairs && [Type::F32, Type::INDEX].contains(&moved(function, access))
            }
            _ if !moved(function, access).is_word() => false,
            (company, true) => company.is_some() && bytes <= 4,
            // A C compiler has to find the swaps of bytes again, so each word is moved by itself.
            (company, false) => {
                company >= Some(8 * bytes) && function.access(access).is_some_and(|(_, size)| size == 1)
            }
        };
        let words = neighbours(function, block, &sizes, fits);
        let positions: FxHashMap<Value, usize> = match words.is_empty() {
            true => continue,
            false => function[block].body.iter().copied().zip(0..).collect(),
        };
        let merged =
            words.iter().flat_map(|members| merge(function, members, &positions, has.is_little_endian));
        let mut replacements: FxHashMap<Value, Vec<Value>> = merged.collect();
        changed = true;
        let body = std::mem::take(&mut function[block].body).into_iter();
        function[block].body =
            body.flat_map(|value| replacements.remove(&value).unwrap_or(vec![value])).collect();
    }
    changed
}

/// The instructions that take the place of each member: a load goes first, and a store last.
fn merge(
    function: &mut Function,
    members: &[Value],
    positions: &FxHashMap<Value, usize>,
    is_little_endian: bool,
) -> Vec<(Value, Vec<Value>)> {
    let lowest = function[members[0]].clone();
    let address = Address::of(function, lowest.arguments[0]);
    let offset = function.define(Op::Constant(address.constant.into()), &[], Type::INDEX, lowest.span);
    let pointer = function.define(Op::Offset, &[address.base, offset], Type::POINTER, lowest.span);
    let position = |member: &Value| positions[member];
    if members.len() == 2
        && members.iter().all(|&member| moved(function, member).size() == 4)
        && is_little_endian
    {
        return merge_pair(
            function,
            [members[0], members[1]],
            pointer,
            positions[&members[0]] < positions[&members[1]],
        );
    }
    let ordered = |function: &mut Function, word: Value| {
        let ty = function[word].ty;
        (!is_little_endian)
            .then(|| function.define(Op::Intrinsic(Intrinsic::LittleEndian), &[word], ty, lowest.span))
    };
    if lowest.op == Op::Load {
        let first = members.iter().copied().min_by_key(position).expect("a word has members");
        let bytes: u32 = members.iter().map(|&member| function[member].ty.size()).sum();
        let word = function.define(Op::Load, &[pointer], Type::word(8 * bytes), lowest.span);
        let (turned, mut from) = (ordered(function, word), 0);
        for &member in members {
            let (gather, arguments) =
                Gather::new([Run::of(turned.unwrap_or(word), from, function.bits(member))]);
            (function[member].op, function[member].arguments) = (Op::Gather(gather), arguments);
            from += 8 * function[member].ty.size();
        }
        return vec![(first, [pointer, word].into_iter().chain(turned).chain([first]).collect())];
    }
    let last = members.iter().copied().max_by_key(position).expect("a word has members");
    let (gather, arguments) = Gather::new(members.iter().flat_map(|&member| {
        let (stored, ty) = (function[member].arguments[1], function[function[member].arguments[1]].ty);
        [Run::of(stored, 0, ty.bits()), Run::zeros(8 * ty.size() - ty.bits())]
    }));
    let ty = Type::word(gather.bits());
    let word = function.define(Op::Gather(gather), &arguments, ty, lowest.span);
    let turned = ordered(function, word);
    let store = function.define(Op::Store, &[pointer, turned.unwrap_or(word)], Type::VOID, lowest.span);
    let all: Vec<Value> = [pointer, word].into_iter().chain(turned).chain([store]).collect();
    members.iter().map(|&member| (member, if member == last { all.clone() } else { Vec::new() })).collect()
}

fn merge_pair(
    function: &mut Function,
    [low, high]: [Value; 2],
    pointer: Value,
    is_low_first: bool,
) -> Vec<(Value, Vec<Value>)> {
    let (span, [first, last]) = (function[low].span, if is_low_first { [low, high] } else { [high, low] });
    if function[low].op == Op::Load {
        let pair = function.define(Op::Load, &[pointer], Type::COMPLEX, span);
        for (member, part) in [(low, Op::RealPart), (high, Op::ImaginaryPart)] {
            (function[member].op, function[member].arguments) = (part, [pair][..].into());
        }
        return vec![(first, vec![pointer, pair, first])];
    }
    let (halves, mut made) = ([low, high].map(|store| function[store].arguments[1]), vec![pointer]);
    let pair = paired(function, halves, PAIRED_DEPTH, &mut made).unwrap_or_else(|| {
        made.push(function.define(Op::MakeComplex, &halves, Type::COMPLEX, span));
        made[made.len() - 1]
    });
    made.push(function.define(Op::Store, &[pointer, pair], Type::VOID, span));
    vec![(first, Vec::new()), (last, made)]
}

/// How many operations before a store are done on pairs too.
const PAIRED_DEPTH: u32 = 4;

/// The pair of two reals, if operations on loaded pairs give it with no move. They round as those on reals do.
fn paired(function: &mut Function, [re, im]: [Value; 2], depth: u32, made: &mut Vec<Value>) -> Option<Value> {
    let (op, ours, theirs) =
        (function[re].op.clone(), function[re].arguments.clone(), function[im].arguments.clone());
    if (&op, &function[im].op) == (&Op::RealPart, &Op::ImaginaryPart) && ours == theirs {
        return Some(ours[0]);
    }
    let (&[a, b], &[c, d], depth) = (&ours[..], &theirs[..], depth.checked_sub(1)?) else { return None };
    let (op, operands) = match op {
        _ if op != function[im].op || function[re].ty != Type::F32 => return None,
        Op::Add | Op::Subtract => {
            (op, [paired(function, [a, c], depth, made)?, paired(function, [b, d], depth, made)?])
        }
        Op::Multiply if a == c => (Op::Scale, [paired(function, [b, d], depth, made)?, a]),
        Op::Multiply if b == d => (Op::Scale, [paired(function, [a, c], depth, made)?, b]),
        _ => return None,
    };
    made.push(function.define(op, &operands, Type::COMPLEX, function[re].span));
    made.last().copied()
}
