//! Makes one rearrangement of bits out of two, where nothing else needs the first.

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::bits;
use crate::ir::{BlockId, Flow, Function, Gather, Instruction, Op, Value};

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
    let dissolves = |function: &Function, source: Value, block: BlockId| {
        let (count, _, twice) = takers[source.index()];
        let same_loop =
            homes[source.index()].is_some_and(|home| flow.innermost(home) == flow.innermost(block));
        same_loop && count == uses[source.index()] && (count == 1 || !twice && function.bits(source) > NARROW)
    };
    // Gives each gather that it changes as it was, and whether it was intricate and still is.
    let fuse_all = |function: &mut Function, kept: &FxHashSet<Value>| {
        let mut originals = Vec::new();
        for &block in &flow.order {
            for value in function[block].body.clone().into_iter().filter(|value| !kept.contains(value)) {
                let (Op::Gather(gather), arguments) = function.parts(value) else { continue };
                let opens = |source: Value| {
                    matches!(function[source].op, Op::Gather(_)) && dissolves(function, source, block)
                };
                if !gather.is_intricate() && !arguments.iter().any(|&source| opens(source)) {
                    continue;
                }
                let runs = gather.runs_of(arguments).flat_map(|run| {
                    if run.source.is_some_and(opens) { function.origins(run) } else { vec![run] }
                });
                let (fused, sources) = Gather::new(runs);
                originals.push((
                    value,
                    function[value].clone(),
                    gather.is_intricate() && fused.is_intricate(),
                ));
                (function[value].op, function[value].arguments) = (Op::Gather(fused), sources);
            }
        }
        originals
    };
    let originals = fuse_all(function, &FxHashSet::default());
    let kept = no_longer_shared(function, &originals);
    if !kept.is_empty() {
        originals.into_iter().for_each(|(value, original, _)| function[value] = original);
        fuse_all(function, &kept);
    }
}

/// One permutation that serves every round takes one page. Fusing must not make it another in each.
fn no_longer_shared(function: &Function, originals: &[(Value, Instruction, bool)]) -> FxHashSet<Value> {
    let intricate = originals.iter().filter(|(.., is_intricate)| *is_intricate);
    let (mut before, mut after) = (FxHashMap::<&Op, u32>::default(), FxHashMap::<&Op, u32>::default());
    for (value, original, _) in intricate.clone() {
        *before.entry(&original.op).or_default() += 1;
        *after.entry(&function[*value].op).or_default() += 1;
    }
    let split = intricate
        .filter(|(value, original, _)| before[&original.op] > MOST_VARIANTS * after[&function[*value].op]);
    split.map(|(value, ..)| *value).collect()
}
