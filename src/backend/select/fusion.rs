//! Folds an XOR into the operation before it, where that has a form that XORs its result.
//!
//! The XORed source is confined to some files. Fusing pays if the source can be put there for nothing,
//! or arrives early enough for a move.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::catalog::{Catalog, Opcode};
use crate::backend::code::{Action, Node, Routine, Temp, Word};
use crate::machine::{FileSet, Meaning};

pub fn fuse_xors(routine: &mut Routine, catalog: &Catalog) {
    if catalog.machine.operations.iter().any(|operation| operation.xors_last_source) {
        let uses = routine.use_counts();
        routine.blocks.iter_mut().for_each(|block| fuse_in_block(&mut block.nodes, &uses, catalog));
    }
}

fn fuse_in_block(nodes: &mut Vec<Node>, uses: &[u32], catalog: &Catalog) {
    let machine = catalog.machine;
    let xor = Action::Compute(catalog.required(Meaning::XOR).into());
    // For each temp: the position of the node that makes it and its cycle, and an XOR that reads it.
    let mut made = FxHashMap::<Temp, (usize, u32)>::default();
    let mut xored = FxHashMap::<Temp, (usize, Word)>::default();
    for (position, node) in nodes.iter().enumerate() {
        let start =
            node.temps().filter_map(|temp| made.get(&temp)).map(|&(_, cycle)| cycle).max().unwrap_or(0);
        made.extend(node.results.iter().map(|&result| (result, (position, start + node.latency(machine)))));
        if let (true, &[a, b]) = (node.action == xor, &node.sources[..]) {
            xored.extend(
                [(a, b), (b, a)]
                    .into_iter()
                    .filter_map(|(own, other)| Some((own.temp()?, (position, other)))),
            );
        }
    }
    let mut is_gone = vec![false; nodes.len()];
    for position in 0..nodes.len() {
        let (Action::Compute(opcode), false) = (nodes[position].action, is_gone[position]) else { continue };
        let Some(form) = catalog.xor_form(opcode.operation) else { continue };
        let files = machine[form].sources.last().map_or(FileSet::default(), |source| source.files);
        let partners = nodes[position].results.iter().map(|result| {
            xored
                .get(result)
                .copied()
                .filter(|&(at, _)| uses[result.index()] == 1 && nodes[at].action == xor && !is_gone[at])
        });
        let Some(partners) = partners.collect::<Option<SmallVec<[_; 4]>>>() else { continue };
        let Some(first) = partners.iter().map(|&(at, _)| at).min() else { continue };
        let arrival = made[&nodes[position].results[0]].1;
        let pays = |&(_, other): &(usize, Word)| {
            let Some(temp) = other.temp() else {
                return machine[form].sources.iter().all(|source| source.takes_immediate());
            };
            made.get(&temp).is_none_or(|&(at, cycle)| {
                let maker = nodes[at].opcode().map(|opcode| &machine[opcode.operation]);
                let is_free = maker.is_some_and(|maker| maker.result.files.0 & files.0 != 0);
                let is_logic = maker.is_some_and(|maker| matches!(maker.meaning, Meaning::Logic { .. }));
                at < first
                    && at != position
                    && (is_free || cycle + 1 < arrival && !(is_logic && uses[temp.index()] == 1))
            })
        };
        if partners.iter().all(pays) {
            let mut fused = nodes[position].clone();
            fused.action = Action::Compute(Opcode { operation: form, ..opcode });
            fused.sources.extend(partners.iter().map(|&(_, other)| other));
            fused.results = partners.iter().map(|&(at, _)| nodes[at].results[0]).collect();
            fused.results.iter().for_each(|result| _ = made.entry(*result).and_modify(|made| made.0 = first));
            partners.iter().for_each(|&(at, _)| is_gone[at] = at != first);
            (is_gone[position], nodes[first]) = (true, fused);
        }
    }
    let mut is_gone = is_gone.into_iter();
    nodes.retain(|_| is_gone.next() == Some(false));
}
