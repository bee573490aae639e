//! Gives a register to each constant that cannot be an immediate, outside the loops that use it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::selector::WideConstants;
use crate::backend::catalog::Catalog;
use crate::backend::code::{
    Access, Action, Addressing, Exit, Node, Rematerialisation, Routine, Temp, Word, words_in,
};
use crate::backend::memory::Memory;
use crate::diagnostics::Span;
use crate::ir::BlockId;
use crate::machine::{Meaning, Operand, Operation};

pub fn place(
    routine: &mut Routine,
    wide_constants: &WideConstants,
    catalog: &Catalog,
    memory: &mut Memory,
    spare_registers: u32,
) {
    let (machine, flow, uses) = (catalog.machine, routine.flow(), routine.use_counts());
    let mut wide: Vec<_> = wide_constants.iter().filter(|(temp, _)| uses[temp.index()] > 0).collect();
    wide.sort();
    for (&temp, value) in wide {
        routine.constants.insert(
            temp,
            Rematerialisation::Load(
                memory.constant_word(value, catalog.bytes(routine.pairs.contains(&temp))),
            ),
        );
    }
    let mut placing = Placing {
        routine,
        catalog,
        made: FxHashMap::default(),
        home: BlockId(0),
        block: BlockId(0),
        room: 0,
    };
    for &block in &flow.order {
        (placing.block, placing.room) = (block, spare_registers);
        placing.home = placing.routine.before_loops(&flow, block);

        for mut node in std::mem::take(&mut placing.routine.blocks[block.index()].nodes) {
            let operation = node.opcode().map(|opcode| &machine[opcode.operation]);
            node.sources = placing.sources(&node.sources, operation, node.span);
            placing.routine.blocks[block.index()].nodes.push(node);
        }
        if let Exit::Branch(_, sides, _) = placing.routine.blocks[block.index()].exit {
            let placed = placing.sources(&sides, None, placing.routine.blocks[block.index()].exit_span);
            if let Exit::Branch(_, sides, _) = &mut placing.routine.blocks[block.index()].exit {
                sides.copy_from_slice(&placed);
            }
        }
    }
}

struct Placing<'p> {
    routine: &'p mut Routine,
    catalog: &'p Catalog<'p>,
    made: FxHashMap<(BlockId, Rematerialisation, bool), Temp>,
    /// Where the constants of the block at hand are made.
    home: BlockId,
    block: BlockId,
    /// How many more words may be made there, and so wait in registers, before the block must make its own.
    room: u32,
}

impl Placing<'_> {
    /// `words` with at most one immediate. Without an operation they are the two sides of a condition.
    fn sources(
        &mut self,
        mut words: &[Word],
        operation: Option<&Operation>,
        span: Span,
    ) -> SmallVec<[Word; 4]> {
        let sides = [Operand { words: 1, files: self.catalog.machine.all_files() }; 2];
        let (mut placed, mut has_immediate) = (SmallVec::new(), false);
        for &operand in operation.map_or(&sides[..], |operation| &operation.sources) {
            let source = words
                .split_off(..operation.map_or(1, |operation| words_in(operation, operand)))
                .unwrap_or_default();
            let is_small =
                source[0].temp().is_none() && source[1..].iter().all(|&word| word == Word::Immediate(0));
            let is_guard = placed.is_empty() && operation.is_some_and(|it| it.guarded_move.is_some());
            if is_small && operand.takes_immediate() && !has_immediate && !is_guard {
                has_immediate = true;
                placed.push(source[0]);
            } else {
                placed.extend(source.iter().map(|&word| self.in_register(word, span)));
            }
        }
        placed.extend(words.iter().map(|&word| self.in_register(word, span)));
        placed
    }

    fn in_register(&mut self, word: Word, span: Span) -> Word {
        let constant = match word {
            Word::Immediate(value) => Rematerialisation::Immediate(value),
            Word::Temp(temp) if let Some(&constant) = self.routine.constants.get(&temp) => constant,
            _ => return word,
        };
        let is_pair = word.temp().is_some_and(|temp| self.routine.pairs.contains(&temp));
        let words = 1 + u32::from(is_pair);
        let home = if words <= self.room || self.made.contains_key(&(self.home, constant, is_pair)) {
            self.home
        } else {
            self.block
        };
        Word::Temp(*self.made.entry((home, constant, is_pair)).or_insert_with(|| {
            self.room = self.room.saturating_sub(words);
            let temp = self.routine.new_temp_or_pair(is_pair);
            let (action, sources) = match constant {
                Rematerialisation::Immediate(_) => {
                    (Action::Compute(self.catalog.required(Meaning::Move).into()), smallvec![word])
                }
                Rematerialisation::Load(address) => {
                    let access = Access {
                        addressing: Addressing::Absolute(address),
                        place: None,
                        stride: None,
                        guard: None,
                    };
                    (Action::Access(self.catalog.load(is_pair).into(), access), smallvec![])
                }
            };
            self.routine.constants.insert(temp, constant);
            self.routine.blocks[home.index()].nodes.push(Node {
                action,
                sources,
                results: smallvec![temp],
                span,
                planned: None,
            });
            temp
        }))
    }
}
