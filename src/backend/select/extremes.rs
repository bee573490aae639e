//! A choice between the two words that were compared is their minimum or maximum, which some machines have.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Routine, Word};
use crate::machine::{Comparison, Meaning};

pub fn fuse(routine: &mut Routine, catalog: &Catalog) {
    for block in &mut routine.blocks {
        let mut comparisons = FxHashMap::default();
        for node in &mut block.nodes {
            let Action::Compute(opcode) = node.action else { continue };
            match (catalog.machine[opcode.operation].meaning, &node.sources[..]) {
                (Meaning::Compare(comparison), &[a, b]) => {
                    comparisons.insert(Word::Temp(node.results[0]), (comparison, [a, b]));
                }
                (Meaning::Select, &[condition, chosen, other]) => {
                    let extreme = comparisons.get(&condition).and_then(|&(comparison, compared)| {
                        catalog.find(Meaning::Extreme(order(comparison, compared, [chosen, other])?))
                    });
                    if let Some(extreme) = extreme {
                        (node.action, node.sources) =
                            (Action::Compute(extreme.into()), smallvec![chosen, other]);
                    }
                }
                _ => {}
            }
        }
    }
}

/// The order by which the first of `choices` wins. Whether it is strict makes no difference.
fn order(comparison: Comparison, compared: [Word; 2], choices: [Word; 2]) -> Option<Comparison> {
    let (least, greatest) = match comparison {
        Comparison::Ltu | Comparison::Leu => (Comparison::Ltu, Comparison::Gtu),
        Comparison::Lts | Comparison::Les => (Comparison::Lts, Comparison::Gts),
        _ => return None,
    };
    (choices == compared).then_some(least).or((choices == [compared[1], compared[0]]).then_some(greatest))
}
