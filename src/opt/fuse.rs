//! Makes one rearrangement of bits out of two, where nothing else needs the first.

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::data::bits;
use crate::ir::{Flow, Function, Gather, Instruction, Op, Run, Value};

/// A gather up to this wide may be one operation, and is worth keeping when several others share it.
const NARROW: u32 = 32;

/// Into how many permutations fusing may split one.
const MOST_VARIANTS: u32 = 4;

pub fn fuse_gathers(function: &mut Function) {
    let (flow, homes) = (Flow::of(function), function.homes());
    let uses = function.use_counts();
    // For each value: the gathers that use it, the bits that they take, and whether they take one twice.
    let mut takers = vec![(0, UBig::ZERO, false); function.instructions.len()];
    for value in function.placed() {
        let (Op::Gather(gather), arguments) = function.parts(value) else { continue };
        arguments.iter().for_each(|argument| takers[argument.index()].0 += 1);
        for run in gather.runs_of(arguments) {
            let Some(source) = run.source else { continue };
            let (_, taken, twice) = &mut takers[source.index()];
            let mask = bits::ones(run.length) << run.from as usize;
            *twice |= !(&*taken & &mask).is_zero();
            *taken |= mask;
        }
    }
    let mut intricate = Vec::new();
    for &block in &flow.order {
        for value in function[block].body.clone() {
            let (Op::Gather(gather), arguments) = function.parts(value) else { continue };
            let dissolves = |run: &Run<_>| {
                run.source.is_some_and(|source: Value| {
                    let (count, _, twice) = takers[source.index()];
                    let same_loop = homes[source.index()]
                        .is_some_and(|home| flow.innermost(home) == flow.innermost(block));
                    same_loop
                        && count == uses[source.index()]
                        && (count == 1 || !twice && function.bits(source) > NARROW)
                })
            };
            let runs = gather
                .runs_of(arguments)
                .flat_map(|run| if dissolves(&run) { function.origins(run) } else { vec![run] });
            let (fused, sources) = Gather::new(runs);
            if gather.is_intricate() && fused.is_intricate() {
                intricate.push((value, function[value].clone()));
            }
            (function[value].op, function[value].arguments) = (Op::Gather(fused), sources);
        }
    }
    keep_shared(function, intricate);
}

/// One permutation that serves every round takes one page. Fusing must not make it another in each.
fn keep_shared(function: &mut Function, originals: Vec<(Value, Instruction)>) {
    let (mut before, mut after) = (FxHashMap::<Op, u32>::default(), FxHashMap::<Op, u32>::default());
    for (value, original) in &originals {
        *before.entry(original.op.clone()).or_default() += 1;
        *after.entry(function[*value].op.clone()).or_default() += 1;
    }
    for (value, original) in originals {
        if before[&original.op] > MOST_VARIANTS * after[&function[value].op] {
            function[value] = original;
        }
    }
}
