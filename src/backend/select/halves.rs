//! Lets an operation read `.re` or `.im` straight from the pair, so that taking a part costs nothing.

use rustc_hash::FxHashMap;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Routine, Temp, Word};
use crate::machine::Meaning;

/// The move that takes a part stays only for what needs the part in a register of its own, as an edge does.
pub fn read_in_place(routine: &mut Routine, catalog: &Catalog) {
    let moves = Action::Compute(catalog.required(Meaning::Move).into());
    for block in &mut routine.blocks {
        let mut parts = FxHashMap::<Temp, Word>::default();
        for node in &mut block.nodes {
            node.sources.iter_mut().for_each(|word| {
                *word = word.temp().and_then(|temp| parts.get(&temp)).copied().unwrap_or(*word)
            });
            if let (true, &[part]) = (node.action == moves, &node.sources[..])
                && part.temp().is_some_and(|pair| routine.pairs.contains(&pair))
            {
                parts.insert(node.results[0], part);
            }
        }
    }
    routine.remove_unused();
}
