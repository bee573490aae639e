//! Protects branches. Comparing the lanes first would leave a cycle in which a fault still turns the branch,
//! so the first lane decides, and the others have their say afterwards.

use rustc_hash::FxHashMap;

use super::copier::Copier;
use crate::backend::code::{Block, Edge, Exit, Guards, Word};
use crate::ir::{BlockId, Checkpoint, Flow};
use crate::machine::{Comparison, Meaning};
use crate::protect::Scheme;

/// For each block that several edges lead to, the verdicts that some of them bring, by block and side.
type Verdicts = FxHashMap<BlockId, FxHashMap<(BlockId, usize), Word>>;

impl Copier<'_, '_> {
    pub fn guard_branches(&mut self) {
        let (flow, mut verdicts) = (self.routine.flow(), Verdicts::default());
        for &id in &flow.order {
            let Block { exit, exit_span, .. } = &self.routine.blocks[id.index()];
            let Exit::Branch(comparison, sides, edges) = exit.clone() else { continue };
            if !self.checks_at(Checkpoint::Branch) || !sides.iter().any(|&side| self.widths.has_word(side)) {
                continue;
            }
            self.span = *exit_span;
            let guarded = match self.redundancy.scheme {
                Scheme::Eddi => {
                    sides.iter().for_each(|&side| _ = self.lanes_of(side, true));
                    edges
                }
                Scheme::Lanes if self.repairs() => self.outvote(comparison, sides, edges),
                Scheme::Lanes => {
                    let (seconds, mut edges) = (sides.map(|side| self.lane(side, 1)), edges);
                    for (side, holds) in [comparison, comparison.negated()].into_iter().enumerate() {
                        self.confirm((id, side), &mut edges[side], (holds, seconds), &flow, &mut verdicts);
                    }
                    edges
                }
            };
            let block = &mut self.routine.blocks[id.index()];
            block.exit = Exit::Branch(comparison, sides, guarded);
            block.nodes.append(&mut self.nodes);
            self.votes.clear();
        }
        self.pass_verdicts(&verdicts);
    }

    /// Where the second lane disagrees with the first, the third decides.
    fn outvote(&mut self, comparison: Comparison, sides: [Word; 2], [taken, other]: [Edge; 2]) -> [Edge; 2] {
        let mut branch = |lane: u32, edges: [Edge; 2]| {
            let exit = Exit::Branch(comparison, sides.map(|side| self.lane(side, lane)), edges);
            self.detour(Block { exit, ..Block::default() })
        };
        let third = branch(2, [taken.clone(), other.clone()]);
        [branch(1, [taken, third.clone()]), branch(1, [third, other])]
    }

    fn detour(&mut self, block: Block) -> Edge {
        self.routine.blocks.push(Block { exit_span: self.span, ..block });
        Edge { target: (self.routine.blocks.len() - 1).into(), arguments: Vec::new() }
    }

    /// Has the way along an edge trap unless its condition holds.
    fn confirm(
        &mut self,
        from: (BlockId, usize),
        edge: &mut Edge,
        (holds, sides): (Comparison, [Word; 2]),
        flow: &Flow,
        verdicts: &mut Verdicts,
    ) {
        let check = self.fault_if(holds.negated(), sides, Guards::Accesses);
        if flow.predecessors(edge.target).len() == 1 {
            // Last, so that no access waits for it.
            return self.routine.blocks[edge.target.index()].nodes.push(check);
        }
        // A block of its own would cost a loop two cycles a trip.
        let stays = flow.depth(edge.target) >= flow.depth(from.0);
        let forms = [(holds, sides), (swapped(holds), [sides[1], sides[0]])];
        let form = forms.into_iter().find_map(|(comparison, sides)| {
            Some((self.selected.catalog.find(Meaning::Compare(comparison)).filter(|_| stays)?, sides))
        });
        match form {
            Some((operation, sides)) => {
                let result = self.routine.new_temp();
                let verdict = self.compute(operation.into(), &sides, result);
                verdicts.entry(edge.target).or_default().insert(from, verdict);
            }
            None => {
                *edge = self.detour(Block {
                    nodes: vec![check],
                    exit: Exit::Jump(edge.clone()),
                    ..Block::default()
                })
            }
        }
    }

    /// Each block that is brought verdicts gets a parameter for them, and traps if it is zero.
    fn pass_verdicts(&mut self, verdicts: &Verdicts) {
        for id in (0..self.routine.blocks.len()).map(BlockId::from) {
            for (side, edge) in self.routine.blocks[id.index()].exit.edges_mut().iter_mut().enumerate() {
                let brought = verdicts.get(&edge.target).map(|brought| brought.get(&(id, side)).copied());
                edge.arguments.extend(brought.map(|verdict| verdict.unwrap_or(Word::Immediate(1))));
            }
            if verdicts.contains_key(&id) {
                self.span = self.routine.blocks[id.index()].exit_span;
                let verdict = self.routine.new_temp();
                let check = self.fault_if(
                    Comparison::Eq,
                    [Word::Temp(verdict), Word::Immediate(0)],
                    Guards::Accesses,
                );
                let block = &mut self.routine.blocks[id.index()];
                block.parameters.push(verdict);
                block.nodes.push(check);
            }
        }
    }
}

/// The comparison that says the same with its sides exchanged.
fn swapped(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Gtu => Comparison::Ltu,
        Comparison::Geu => Comparison::Leu,
        Comparison::Gts => Comparison::Lts,
        Comparison::Ges => Comparison::Les,
        Comparison::Ltu => Comparison::Gtu,
        Comparison::Leu => Comparison::Geu,
        Comparison::Lts => Comparison::Gts,
        Comparison::Les => Comparison::Ges,
        Comparison::Eq | Comparison::Ne => comparison,
    }
}
