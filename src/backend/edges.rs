//! Branches where the arguments of one edge would overwrite what the other edge needs.
//!
//! Each repair is given the temps that are live into each block, in order, and says whether it changed anything.

use super::code::{Block, Edge, Exit, Routine, Temp, Word};
use crate::ir::BlockId;

/// Where a loop moves a value to another variable and the way out reads it, the way out takes it as a parameter.
/// The two can then share a home, and the moves stay in the loop's own block.
pub fn pass_old_values(routine: &mut Routine, live_in: &[Vec<Temp>]) -> bool {
    let (flow, count) = (routine.flow(), routine.temps);
    let is_live = |temp: Temp, block: BlockId| live_in[block.index()].binary_search(&temp).is_ok();
    for id in (0..routine.blocks.len()).map(BlockId::from) {
        let Exit::Branch(_, _, edges) = routine.blocks[id.index()].exit.clone() else { continue };
        let Some(back) = edges.iter().position(|edge| edge.target == id) else { continue };
        let out = edges[1 - back].target;
        let onward: Vec<BlockId> = routine.blocks[out.index()].exit.successors().collect();
        if flow.predecessors(out).len() > 1 || routine.blocks[out.index()].exit.edges().is_empty() {
            continue;
        }
        for old in routine.blocks[id.index()].parameters.clone() {
            let is_read_only_there = is_live(old, out) && !onward.iter().any(|&next| is_live(old, next));
            if is_read_only_there
                && edges[back].arguments.contains(&Word::Temp(old))
                && !routine.pairs.contains(&old)
            {
                let new = routine.new_temp();
                routine.blocks[id.index()].exit.edges_mut()[1 - back].arguments.push(Word::Temp(old));
                take_as_parameter(&mut routine.blocks[out.index()], old, new);
            }
        }
    }
    routine.temps > count
}

/// The block ends in a jump or a branch.
fn take_as_parameter(block: &mut Block, old: Temp, new: Temp) {
    let rename = |words: &mut [Word]| {
        words.iter_mut().filter(|word| **word == Word::Temp(old)).for_each(|word| *word = Word::Temp(new));
    };
    block.parameters.push(new);
    block.nodes.iter_mut().for_each(|node| rename(&mut node.sources));
    block.exit.edges_mut().iter_mut().for_each(|edge| rename(&mut edge.arguments));
    if let Exit::Branch(_, sides, _) = &mut block.exit {
        rename(sides);
    }
}

/// Gives such an edge a block of its own.
pub fn split(routine: &mut Routine, live_in: &[Vec<Temp>]) -> bool {
    let (flow, count) = (routine.flow(), routine.blocks.len());
    for id in (0..count).map(BlockId::from) {
        let Exit::Branch(_, _, edges) = routine.blocks[id.index()].exit.clone() else { continue };
        let assigns = |side: usize, is_needed: &dyn Fn(&Temp) -> bool| {
            routine.blocks[edges[side].target.index()].parameters.iter().any(is_needed)
        };
        let overwrites = [0, 1].map(|side| {
            assigns(side, &|temp| live_in[edges[1 - side].target.index()].binary_search(temp).is_ok())
        });
        // An edge with a block of its own reads its arguments only after the other edge has passed its own.
        let overwrites_arguments = [0, 1].map(|side| {
            assigns(side, &|&temp| edges[1 - side].arguments.iter().any(|word| word.temp() == Some(temp)))
        });
        for (side, edge) in edges.iter().enumerate() {
            // A constant for the way out of a loop need not be made on every trip.
            let is_rare = flow.depth(edge.target) < flow.depth(id)
                && edge.arguments.iter().any(|word| word.temp().is_none())
                && !overwrites_arguments[1 - side];
            if overwrites[side] || overwrites[1 - side] && overwrites_arguments[side] || is_rare {
                let (target, exit_span) = (routine.blocks.len().into(), routine.blocks[id.index()].exit_span);
                routine.blocks[id.index()].exit.edges_mut()[side] = Edge { target, arguments: Vec::new() };
                routine.blocks.push(Block { exit: Exit::Jump(edge.clone()), exit_span, ..Block::default() });
            }
        }
    }
    routine.blocks.len() > count
}
