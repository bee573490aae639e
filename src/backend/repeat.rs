//! Hands counted loops of one block to the machine's hardware loop. Their counters go if only the test needed them.
//!
//! ```text
//! do { a; i += 4 } while i != n     becomes     loop (n - i) / 4;  do { a; i += 4 } endloop
//! ```

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::catalog::Catalog;
use super::code::{Action, Block, Edge, Exit, Node, Routine, Temp, Word};
use crate::ir::BlockId;
use crate::machine::{Comparison, Meaning, ShiftKind, Span};

const ADD: Meaning = Meaning::Add(Span::Words(1));
const SUB: Meaning = Meaning::Sub(Span::Words(1));
const SHIFT: Meaning = Meaning::Shift { kind: ShiftKind::Right, words: 1 };
const LESS: Meaning = Meaning::Compare(Comparison::Ltu);

/// A test of a parameter, plus a constant, against a bound that stands still.
struct Test {
    parameter: usize,
    ahead: u32,
    step: i32,
    bound: Word,
    /// Otherwise the loop goes on until the two are equal.
    is_ordered: bool,
    /// Whether the parameter serves nothing else.
    is_only_use: bool,
}

pub fn use_hardware_loop(routine: &mut Routine, catalog: &Catalog) {
    let (flow, uses, control) = (routine.flow(), routine.use_counts(), catalog.machine.control);
    for &id in &flow.order {
        let block = &routine.blocks[id.index()];
        let Some(test) = Test::of(block, id, &uses, catalog) else { continue };
        let [entrance] =
            flow.predecessors(id).iter().copied().filter(|&it| it != id).collect::<SmallVec<[_; 2]>>()[..]
        else {
            continue;
        };
        let edges = routine.blocks[entrance.index()].exit.edges();
        let Some(side) = edges.iter().position(|edge| edge.target == id) else { continue };
        let (way_in, trips, span) =
            (edges[side].clone(), block.usual_trips.unwrap_or(u32::MAX), block.exit_span);
        let bundles = (block.nodes.len() as u32)
            .div_ceil(catalog.machine.slots * catalog.machine.clusters.len() as u32);
        let mut setup = Setup { catalog, block: Block { exit_span: span, ..Block::default() }, routine };
        let count = setup.count(&test, way_in.arguments[test.parameter]);
        let mut setup = setup.block;
        let idle_slots = (1 + control.delay_slots).saturating_sub(bundles).max(control.delay_slots.min(1));
        let saved = control.branch_cycles + idle_slots + u32::from(test.is_only_use);
        if trips.saturating_mul(saved) <= setup.nodes.len() as u32 + 1 {
            continue;
        }
        setup.nodes.push(Node {
            action: Action::Loop,
            sources: smallvec![count],
            results: SmallVec::new(),
            span,
            planned: None,
        });
        let entrance = &mut routine.blocks[entrance.index()];
        if let Exit::Jump(_) = entrance.exit {
            entrance.nodes.append(&mut setup.nodes);
        } else {
            let target = routine.blocks.len().into();
            let entrance = flow.predecessors(id).iter().find(|&&it| it != id).expect("it was found");
            routine.blocks[entrance.index()].exit.edges_mut()[side] = Edge { target, arguments: Vec::new() };
            routine.blocks.push(Block { exit: Exit::Jump(way_in), ..setup });
        }
        let block = &mut routine.blocks[id.index()];
        let Exit::Branch(_, sides, edges) = &mut block.exit else { unreachable!("it has a test") };
        edges.sort_by_key(|edge| edge.target != id);
        (*sides, block.is_repeated) = ([Word::Immediate(0); 2], true);
    }
    routine.remove_unused();
}

impl Test {
    fn of(block: &Block, id: BlockId, uses: &[u32], catalog: &Catalog) -> Option<Test> {
        let Exit::Branch(comparison, sides, edges) = &block.exit else { return None };
        let back = edges.iter().position(|edge| edge.target == id).filter(|_| block.is_counted)?;
        let stays = if back == 0 { *comparison } else { comparison.negated() };
        // Each temp of the block, as a parameter plus a constant if it is one.
        let mut forms: FxHashMap<Temp, Option<(usize, u32)>> =
            block.parameters.iter().enumerate().map(|(at, &temp)| (temp, Some((at, 0)))).collect();
        for node in &block.nodes {
            let meaning = node
                .opcode()
                .map(|opcode| &catalog.machine[opcode.operation])
                .filter(|it| !it.xors_last_source)
                .map(|it| it.meaning);
            let form = |temp: &Temp| forms.get(temp).copied().flatten();
            let form = match (meaning, &node.sources[..]) {
                (Some(ADD), [Word::Temp(temp), Word::Immediate(more)]) => {
                    form(temp).map(|(at, sum)| (at, sum.wrapping_add(*more)))
                }
                (Some(Meaning::Move), [Word::Temp(temp)]) => form(temp),
                _ => None,
            };
            forms.extend(node.results.iter().map(|&result| (result, form)));
        }
        let form = |word: Word| forms.get(&word.temp()?).copied().flatten();
        let moving = sides.iter().position(|&side| form(side).is_some())?;
        let ((parameter, ahead), bound) = (form(sides[moving])?, sides[1 - moving]);
        let next = edges[back].arguments[parameter];
        let step = form(next).filter(|(at, _)| *at == parameter)?.1 as i32;
        let closes_in = match (stays, moving) {
            (Comparison::Ltu, 0) | (Comparison::Gtu, 1) => step > 0,
            (Comparison::Ltu, 1) | (Comparison::Gtu, 0) => step < 0,
            _ => stays == Comparison::Ne,
        };
        let is_fixed = bound.temp().is_none_or(|temp| !forms.contains_key(&temp));
        let is_only_use =
            uses.get(block.parameters[parameter].index())? + uses.get(next.temp()?.index())? <= 3;
        (closes_in && is_fixed && step.unsigned_abs().is_power_of_two() && edges[1 - back].target != id)
            .then_some(Test {
                parameter,
                ahead,
                step,
                bound,
                is_ordered: stays != Comparison::Ne,
                is_only_use,
            })
    }
}

struct Setup<'s> {
    catalog: &'s Catalog<'s>,
    routine: &'s mut Routine,
    block: Block,
}

impl Setup<'_> {
    /// One more than the tests that are passed.
    fn count(&mut self, test: &Test, start: Word) -> Word {
        let (first, one) = (self.compute(ADD, start, Word::Immediate(test.ahead)), Word::Immediate(1));
        let (low, high) = if test.step > 0 { (first, test.bound) } else { (test.bound, first) };
        let (mut passes, shift) = (self.compute(SUB, high, low), Word::Immediate(test.step.trailing_zeros()));
        if test.is_ordered {
            passes = self.compute(ADD, passes, Word::Immediate(test.step.unsigned_abs() - 1));
            let any = self.compute(LESS, low, high);
            let mask = self.compute(SUB, Word::Immediate(0), any);
            passes = self.compute(Meaning::AND, passes, mask);
        }
        let passes = self.compute(SHIFT, passes, shift);
        self.compute(ADD, passes, one)
    }

    fn compute(&mut self, meaning: Meaning, a: Word, b: Word) -> Word {
        match (meaning, a, b) {
            (_, Word::Immediate(a), Word::Immediate(b)) => Word::Immediate(meaning.on_words(a, b)),
            (ADD | SUB | SHIFT, _, Word::Immediate(0)) => a,
            _ => {
                let (temp, action) =
                    (self.routine.new_temp(), Action::Compute(self.catalog.required(meaning).into()));
                let span = self.block.exit_span;
                self.block.nodes.push(Node {
                    action,
                    sources: smallvec![a, b],
                    results: smallvec![temp],
                    span,
                    planned: None,
                });
                Word::Temp(temp)
            }
        }
    }
}
