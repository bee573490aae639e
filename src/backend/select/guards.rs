//! On a machine with predication, a store that puts back what it found unless a condition holds becomes a guarded one.

use rustc_hash::FxHashMap;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Access, Action, Node, Routine, Temp, Word};
use crate::machine::Meaning;

/// Not for programs with secrets, since it shows in the stalls of memory whether a store is made.
pub fn guard_stores(routine: &mut Routine, catalog: &Catalog) {
    for block in &mut routine.blocks {
        let mut makers = FxHashMap::<Temp, usize>::default();
        for at in 0..block.nodes.len() {
            if let Some(guarded) = guarded(&block.nodes[..=at], &makers, catalog) {
                block.nodes[at] = guarded;
            }
            makers.extend(block.nodes[at].results.iter().map(|&result| (result, at)));
        }
    }
    routine.remove_unused();
}

/// The last of the `nodes`, with a guard.
fn guarded(nodes: &[Node], makers: &FxHashMap<Temp, usize>, catalog: &Catalog) -> Option<Node> {
    let (machine, store) = (catalog.machine, nodes.last()?);
    let meaning = |node: &Node| Some(machine[node.opcode()?.operation].meaning);
    let maker = |word: Word| if let Word::Temp(temp) = word { makers.get(&temp).copied() } else { None };
    let (Action::Access(opcode, access), Meaning::Store { bytes }) = (store.action, meaning(store)?) else {
        return None;
    };
    let choice = Some(&nodes[maker(store.sources[0])?]).filter(|it| meaning(it) == Some(Meaning::Select))?;
    let [condition @ Word::Temp(_), if_true, if_false] = choice.sources[..] else { return None };
    let (address, size) = access.place?;
    let writes = |node: &Node| match node.action {
        Action::Access(_, other) if node.results.is_empty() => {
            other.place.is_none_or(|it| address.may_overlap(size, &it.0, it.1))
        }
        _ => false,
    };
    let is_found = |word: Word| {
        maker(word).is_some_and(|at| {
            matches!(nodes[at].action, Action::Access(_, load) if load.addressing == access.addressing)
                && (meaning(&nodes[at]), &nodes[at].sources[..])
                    == (Some(Meaning::Load { bytes }), &store.sources[1..])
                && !nodes[at..nodes.len() - 1].iter().any(writes)
        })
    };
    let (stored, if_zero) =
        if is_found(if_false) { (if_true, false) } else { is_found(if_true).then_some((if_false, true))? };
    let fits = stored.temp().is_some() || machine[opcode.operation].sources[0].takes_immediate();
    (fits && machine.allows_guard(opcode.operation, store.sources.len() as u8 - 1)).then(|| Node {
        action: Action::Access(opcode, Access { guard: Some(if_zero), ..access }),
        sources: [stored].into_iter().chain(store.sources[1..].iter().copied()).chain([condition]).collect(),
        ..store.clone()
    })
}
