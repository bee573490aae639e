//! XORs that only move bits, as in `t = (a >> n ^ b) & mask; b ^= t; a ^= t << n`.
//!
//! Each bit of the result is followed back through gathers and one more XOR. If all its terms but
//! one cancel, the XOR is a gather, and a chain of such steps then fuses into one permutation.

use smallvec::SmallVec;

use super::replace::width_up_to;
use crate::ir::{Builder, Function, Op, Run, Value};
use crate::opt::prune;
use crate::opt::rewrite::rewrite;
use crate::opt::simplify::{Globals, Simplifier};

const WIDEST: u32 = 128;

/// How many gathers deep a bit is followed.
const DEEPEST: usize = 24;

type Bit = (Value, u32);

pub fn replace(function: &mut Function, globals: &Globals) -> bool {
    let is_xor =
        |value: Value| function[value].op == Op::Xor && width_up_to(function, value, WIDEST).is_some();
    let has_shape = |value: Value| {
        is_xor(value) && function[value].arguments.iter().any(|&side| is_masked_xor(function, side))
    };
    if !function.placed().any(has_shape) {
        return false;
    }
    let mut changed = false;
    let replaced = rewrite(function, globals, &mut |new: &mut Simplifier, value: Value, sides: &[Value]| {
        let runs = has_shape(value).then(|| {
            [(sides[0], sides[1]), (sides[1], sides[0])]
                .into_iter()
                .find_map(|(kept, difference)| exchange(new.function(), kept, difference))
        })??;
        changed = true;
        Some(new.gather(runs))
    });
    *function = replaced;
    prune(function);
    changed
}

fn is_masked_xor(function: &Function, mut value: Value) -> bool {
    let mut has_zeros = false;
    while let (Op::Gather(gather), &[source]) = function.parts(value) {
        has_zeros |= gather.pieces() < gather.runs().len();
        value = source;
    }
    has_zeros && function[value].op == Op::Xor
}

/// The bits of `kept ^ difference`, if each is one bit of something else.
fn exchange(function: &Function, kept: Value, difference: Value) -> Option<Vec<Run<Value>>> {
    let bit = |position: u32| {
        let Some((xor, from)) = origin(function, (difference, position)) else {
            return Some(Run::of(kept, position, 1));
        };
        let (Op::Xor, &[a, b]) = function.parts(xor) else { return None };
        let cancelled = origin(function, (kept, position));
        let others =
            [(a, b), (b, a)].into_iter().filter(|&(own, _)| origin(function, (own, from)) == cancelled);
        let other = others.map(|(_, other)| origin(function, (other, from))).next()?;
        Some(other.map_or(Run::zeros(1), |(source, from)| Run::of(source, from, 1)))
    };
    let runs: Vec<Run<Value>> = (0..function.bits(kept)).map(bit).collect::<Option<_>>()?;
    // Take every bit from its origin, so that both halves of an exchange have the same sources.
    let from_origin = |run: Run<Value>| {
        let origin = run.source.and_then(|source| origin(function, (source, run.from)));
        origin.map_or(Run::zeros(1), |(source, from)| Run::of(source, from, 1))
    };
    Some(runs.into_iter().map(from_origin).collect())
}

/// Where a bit was before the gathers that moved it; `None` if it is zero.
fn origin(function: &Function, (mut value, mut position): Bit) -> Option<Bit> {
    for _ in 0..DEEPEST {
        let (Op::Gather(gather), arguments) = function.parts(value) else { break };
        let runs: SmallVec<[Run<Value>; 1]> = Run::slice(gather.runs_of(arguments), position, 1).collect();
        (value, position) = (runs[0].source?, runs[0].from);
    }
    Some((value, position))
}
