//! A choice between the two words that were compared is their minimum or maximum, and one between a word and its
//! negation may be its magnitude. Some machines have these.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Routine, Word};
use crate::machine::{Comparison, Meaning, ShiftKind, Span};

const ZERO: Word = Word::Immediate(0);

pub fn fuse(routine: &mut Routine, catalog: &Catalog) {
    for block in &mut routine.blocks {
        let (mut comparisons, mut negations) = (FxHashMap::default(), FxHashMap::default());
        let mut limited = FxHashMap::<Word, Limited>::default();
        for node in &mut block.nodes {
            let Action::Compute(opcode) = node.action else { continue };
            match (catalog.machine[opcode.operation].meaning, &node.sources[..]) {
                (Meaning::Compare(comparison), &[a, b]) => {
                    comparisons.insert(Word::Temp(node.results[0]), (comparison, [a, b]));
                }
                (Meaning::Shift { kind: ShiftKind::Right, words: 1 }, &[a, Word::Immediate(count)])
                    if count == catalog.machine.word_bits - 1 =>
                {
                    comparisons.insert(Word::Temp(node.results[0]), (Comparison::Lts, [a, ZERO]));
                }
                (Meaning::Sub(Span::Words(1)), &[ZERO, a]) => {
                    _ = negations.insert(Word::Temp(node.results[0]), a)
                }
                (Meaning::Select, &[condition, chosen, other]) => {
                    // The word that is chosen if it is not negative.
                    let kept = match comparisons.get(&condition) {
                        Some(&(Comparison::Lts | Comparison::Les, [a, ZERO])) => {
                            Some(a).filter(|a| *a == other && negations.get(&chosen) == Some(a))
                        }
                        Some(&(Comparison::Lts | Comparison::Les, [ZERO, a])) => {
                            Some(a).filter(|a| *a == chosen && negations.get(&other) == Some(a))
                        }
                        _ => None,
                    };
                    if let Some((word, magnitude)) = kept.zip(catalog.find(Meaning::Absolute)) {
                        (node.action, node.sources) = (Action::Compute(magnitude.into()), smallvec![word]);
                        continue;
                    }
                    let extreme = comparisons.get(&condition).and_then(|&(comparison, compared)| {
                        let stand_in = [chosen, other]
                            .into_iter()
                            .find_map(|it| limited.get(&it)?.standing_in(it, comparison, compared));
                        let order = order(comparison, stand_in.unwrap_or(compared), [chosen, other])?;
                        Some((order, catalog.find(Meaning::Extreme(order))?))
                    });
                    if let Some((order, extreme)) = extreme {
                        if let (word, Word::Immediate(limit)) | (Word::Immediate(limit), word) =
                            (chosen, other)
                        {
                            // On wider registers an immediate has no sign.
                            limited.extend(
                                (catalog.machine.word_bits == 32)
                                    .then_some((Word::Temp(node.results[0]), Limited { word, order, limit })),
                            );
                        }
                        (node.action, node.sources) =
                            (Action::Compute(extreme.into()), smallvec![chosen, other]);
                    }
                }
                _ => {}
            }
        }
    }
}

/// The extreme of a word and a constant.
struct Limited {
    word: Word,
    order: Comparison,
    limit: u32,
}

impl Limited {
    /// Against a constant on the side that is not limited, as at the other end of a clamp, the `result` compares as the word does.
    fn standing_in(&self, result: Word, comparison: Comparison, compared: [Word; 2]) -> Option<[Word; 2]> {
        let ([Word::Immediate(bound), word] | [word, Word::Immediate(bound)]) = compared else { return None };
        let is_beyond = match (self.order, comparison) {
            (Comparison::Gtu, Comparison::Ltu | Comparison::Leu) => self.limit < bound,
            (Comparison::Ltu, Comparison::Ltu | Comparison::Leu) => self.limit > bound,
            (Comparison::Gts, Comparison::Lts | Comparison::Les) => (self.limit as i32) < bound as i32,
            (Comparison::Lts, Comparison::Lts | Comparison::Les) => self.limit as i32 > bound as i32,
            _ => false,
        };
        (is_beyond && word == self.word)
            .then(|| compared.map(|side| if side == word { result } else { side }))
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
