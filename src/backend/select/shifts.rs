//! A left shift by a constant is also a product, so a block that waits for its shifter gives some to an idle multiplier.

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Routine, Word};
use crate::machine::{Meaning, OperationId, Product, ShiftKind};

/// Only so many cycles on one unit show that a block waits for the unit, and not for a chain.
const BUSY: f32 = 8.0;

pub fn share_with_multiplier(routine: &mut Routine, catalog: &Catalog) {
    let machine = catalog.machine;
    let both = catalog
        .find(Meaning::Shift { kind: ShiftKind::Left, words: 1 })
        .zip(catalog.find(Meaning::Multiply(Product::Low)));
    let is_equal = |&(shift, product): &(OperationId, OperationId)| {
        let [ours, theirs] = [shift, product].map(|id| &machine[id]);
        machine.word_bits == 32
            && (&ours.sources, ours.result) == (&theirs.sources, theirs.result)
            && machine.latency(product) <= machine.latency(shift)
    };
    let Some((shift, product)) = both.filter(is_equal) else { return };
    let share = |id: OperationId| {
        (machine[id].takes * machine[machine[id].unit].busy) as f32 / machine[machine[id].unit].count as f32
    };
    for block in &mut routine.blocks {
        let operations = || block.nodes.iter().filter_map(|node| Some(node.opcode()?.operation));
        let load = |of: OperationId| {
            operations().filter(|&id| machine[id].unit == machine[of].unit).map(share).sum::<f32>()
        };
        let (mut shifter, mut multiplier, slots) =
            (load(shift), load(product), block.nodes.len() as f32 / machine.slots as f32);
        for node in block.nodes.iter_mut().filter(|node| node.action == Action::Compute(shift.into())) {
            if let [Word::Temp(_), Word::Immediate(count @ ..32)] = node.sources[..]
                && shifter > (multiplier + share(product)).max(slots).max(BUSY)
            {
                (node.action, node.sources[1]) =
                    (Action::Compute(product.into()), Word::Immediate(1 << count));
                (shifter, multiplier) = (shifter - share(shift), multiplier + share(product));
            }
        }
    }
}
