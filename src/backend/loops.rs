//! What became of each innermost loop, for those who ask why it is slow.

use std::ops::Range;

use super::code::Exit;
use super::emit::Code;
use super::schedule::Scheduled;
use crate::diagnostics::Span;
use crate::ir::BlockId;
use crate::opt::Obstacle;

/// Why a loop's trips do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hindrance {
    Branch,
    Call,
    TooLarge,
    /// One trip keeps a unit, or the slots, busy by itself.
    Busy,
    Recurrence,
    Registers,
    FewTrips,
}

pub struct LoopAccount {
    /// Those of the loop and of the loops around it, outwards, each with what kept it from being spread.
    pub nest: Vec<(Span, Option<Obstacle>)>,
    pub is_spread: bool,
    pub hindrance: Option<Hindrance>,
    pub bundles: Vec<Range<usize>>,
}

pub fn accounts(routines: &[Scheduled], code: &Code, obstacles: &[(Span, Obstacle)]) -> Vec<LoopAccount> {
    // What is left of a loop that was spread or split is too short, so any other reason says more.
    let obstacle = |span: Span| {
        obstacles
            .iter()
            .filter(|it| it.0 == span)
            .map(|it| it.1)
            .rev()
            .max_by_key(|&it| it != Obstacle::TooShort)
    };
    let spread = Vec::from_iter(routines.iter().filter(|it| it.routine.is_spread).map(|it| it.id));
    let mut accounts = Vec::new();
    for Scheduled { id, routine, schedules, .. } in routines {
        let (flow, block) = (routine.flow(), |id: BlockId| &routine.blocks[id.index()]);
        for shape in
            flow.loops.iter().filter(|shape| shape.blocks.iter().all(|&it| flow.depth(it) == shape.depth))
        {
            // A loop that was spread is one of its inner loops, and has an account of its own.
            let starts_clusters =
                |&id: &BlockId| matches!(block(id).exit, Exit::Call(callee, ..) if spread.contains(&callee));
            if shape.blocks.iter().any(starts_clusters) {
                continue;
            }
            let around =
                std::iter::successors(Some(shape), |inner| Some(&flow.loops[inner.parent?]))
                    .map(|it| block(it.header))
                    // The compiler's own loops are written nowhere.
                    .map(|header| {
                        if header.loop_span == Span::default() { header.exit_span } else { header.loop_span }
                    });
            let bundles = shape.blocks.iter().filter_map(|&it| {
                code.starts.get(&(*id, it)).map(|&start| start..start + schedules[it.index()].bundles.len())
            });
            let branches =
                shape.blocks.iter().filter(|&&it| matches!(block(it).exit, Exit::Branch(..))).count();
            let hindrance = match shape.blocks.iter().any(|&it| matches!(block(it).exit, Exit::Call(..))) {
                true => Some(Hindrance::Call),
                false => (branches > 1).then_some(Hindrance::Branch).or(block(shape.header).hindrance),
            };
            accounts.push(LoopAccount {
                nest: around.map(|span| (span, obstacle(span))).collect(),
                is_spread: routine.is_spread,
                hindrance,
                bundles: bundles.collect(),
            });
        }
    }
    accounts
}
