//! Makes one rearrangement of bits out of two, where nothing else needs the first.

use dashu_int::UBig;

use crate::data::bits;
use crate::ir::{Flow, Function, Gather, Op, Run, Value};

/// A gather up to this wide may be one operation, and is worth keeping when several others share it.
const NARROW: u32 = 32;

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
            (function[value].op, function[value].arguments) = (Op::Gather(fused), sources);
        }
    }
}
