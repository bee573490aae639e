//! Which of a routine's temps have lanes.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::backend::code::{Exit, Routine, Temp, Word};
use crate::ir::{FunctionId, Value};

pub struct Widths {
    wide: FixedBitSet,
    pub interface: Interface,
}

/// For each, whether it is passed in every lane.
pub struct Interface {
    pub parameters: Vec<bool>,
    pub results: Vec<bool>,
}

pub type Interfaces = FxHashMap<FunctionId, Interface>;

impl Widths {
    pub fn of(
        routine: &Routine,
        is_whole: bool,
        has_lanes: impl Fn(Value) -> bool,
        callees: &Interfaces,
    ) -> Widths {
        let mut wide = FixedBitSet::with_capacity(routine.temps as usize);
        wide.set_range(.., is_whole);
        wide.extend(
            routine.holders.iter().filter(|(value, _)| has_lanes(*value)).map(|(_, temp)| temp.index()),
        );
        // The temps that stand for no value of the IR follow their sources.
        for block in routine.flow().order.iter().map(|block| &routine.blocks[block.index()]) {
            for node in &block.nodes {
                if node.temps().chain(node.results.iter().copied()).any(|temp| wide[temp.index()]) {
                    wide.extend(node.results.iter().map(|temp| temp.index()));
                }
            }
            if let Exit::Call(callee, _, next) = block.exit {
                let results = routine.blocks[next.index()].parameters.iter().zip(&callees[&callee].results);
                results.for_each(|(temp, &is_wide)| wide.set(temp.index(), is_wide));
            }
        }
        let mut results: Vec<bool> = Vec::new();
        for block in &routine.blocks {
            if let Exit::Return(words) = &block.exit {
                results.resize(words.len(), is_whole);
                for (is_wide, word) in results.iter_mut().zip(words) {
                    *is_wide |= word.temp().is_some_and(|temp| wide[temp.index()]);
                }
            }
        }
        // One register for a constant would be a way to spoil all the lanes that read it.
        for block in &routine.blocks {
            let groups =
                block.nodes.iter().map(|node| node.temps().chain(node.results.iter().copied()).collect());
            let branch: Vec<Temp> = block.exit.operands().iter().filter_map(|word| word.temp()).collect();
            for group in groups.chain([branch]) {
                let is_constant = |temp: &&Temp| routine.constants.contains_key(temp);
                if group.iter().any(|temp| wide[temp.index()] && !is_constant(&temp)) {
                    wide.extend(group.iter().filter(is_constant).map(|temp| temp.index()));
                }
            }
        }
        let parameters = routine.blocks[0].parameters.iter().map(|temp| wide[temp.index()]).collect();
        Widths { wide, interface: Interface { parameters, results } }
    }

    pub fn has(&self, temp: Temp) -> bool {
        self.wide.contains(temp.index())
    }

    pub fn has_word(&self, word: Word) -> bool {
        word.temp().is_some_and(|temp| self.has(temp))
    }
}
