//! A scheduled routine, and what it claims of its registers.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::engine::Schedule;
use crate::asm::assignment::{Location, Name};
use crate::asm::{Register, assignment};
use crate::backend::code::{Exit, Routine, Word};
use crate::backend::dfg::Dfg;
use crate::ir::FunctionId;

pub struct Scheduled {
    pub id: FunctionId,
    pub routine: Routine,
    /// For each block.
    pub graphs: Vec<Dfg>,
    pub schedules: Vec<Schedule>,
    pub(super) on_entry: Vec<Vec<(Location, Name)>>,
    pub(super) parameters: Vec<Option<Location>>,
    /// Each with whether it is a pair.
    pub(super) results: Vec<(Location, bool)>,
    /// The registers that it, or what it calls, may change.
    pub(super) overwritten: BTreeSet<Register>,
}

pub(super) fn name(routine: &Routine, word: Word) -> Name {
    match word {
        Word::Temp(temp) => super::issue::name(temp, routine.constants.get(&temp).copied()),
        Word::Imaginary(temp) => name(routine, Word::Temp(temp)).imaginary(),
        Word::Immediate(value) => Name::Immediate(value),
    }
}

impl Scheduled {
    /// What the checker of the register assignment is to confirm.
    pub fn claims(&self, numbers: &FxHashMap<FunctionId, usize>) -> assignment::Routine {
        // Each word gets the name of a second half too, which is asked for only if it is a pair.
        let names = |words: &[Word]| {
            words
                .iter()
                .map(|&word| name(&self.routine, word))
                .flat_map(|name| [name, name.imaginary()])
                .collect()
        };
        let blocks = self.routine.blocks.iter().zip(&self.schedules).zip(&self.on_entry);
        let blocks = blocks.map(|((block, schedule), on_entry)| assignment::Block {
            parameters: block
                .parameters
                .iter()
                .flat_map(|temp| [Name::Value(temp.0), Name::Imaginary(temp.0)])
                .collect(),
            on_entry: on_entry.clone(),
            bundles: schedule.bundles.clone(),
            exit: match &block.exit {
                Exit::Call(callee, arguments, next) => assignment::Exit::Call {
                    callee: numbers[callee],
                    arguments: names(arguments),
                    next: next.index(),
                },
                Exit::Return(words) => assignment::Exit::Return(names(words)),
                exit => assignment::Exit::Edges(
                    exit.edges().iter().map(|edge| (edge.target.index(), names(&edge.arguments))).collect(),
                ),
            },
        });
        let results =
            self.results.iter().flat_map(|&(home, is_pair)| [Some(home), is_pair.then(|| home.imaginary())]);
        assignment::Routine { blocks: blocks.collect(), results: results.collect() }
    }
}
