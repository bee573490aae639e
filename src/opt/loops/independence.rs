//! Whether a loop's trips could run side by side, and what stands in the way if not.

use super::delays::Delay;
use super::dependence::gaps;
use super::gap::Gap;
use super::nest::Evolution;
use super::reduction::Reduction;
use crate::diagnostics::Span;
use crate::ir::{Function, Op, Value};

/// Why a loop is not spread over the clusters. A span is that of the code to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NotCounted,
    Call(Span),
    WideField(Span),
    Branch(Span),
    Check(Span),
    Carried(Span),
    FloatSum(Span),
    Dependence(Span),
    Registers,
    TooShort,
    PlainLoops,
    Checkpoints,
}

/// What the trips have in common, if that is only reductions, and what must be tested first. Lanes cannot call or branch on their own.
pub fn side_by_side(
    function: &Function,
    evolution: &Evolution,
    trips: u32,
) -> Result<(Vec<Reduction>, Vec<Gap>), Obstacle> {
    let found = apart(function, evolution, trips, &[])?;
    let (varying, tests) =
        (evolution.varying(function), Vec::from_iter(evolution.tests(function).map(|test| test.block)));
    let mut inner =
        evolution.shape.blocks.iter().filter(|block| !tests.contains(block)).map(|&block| &function[block]);
    match inner.find(|block| block.exit.operands().iter().any(|condition| varying.contains(condition))) {
        Some(block) => Err(Obstacle::Branch(block.exit_span)),
        None => Ok(found),
    }
}

/// A hint, and no proof: whether they could once the edges of the loop's range are split off.
pub fn seem_independent(function: &Function, evolution: &Evolution) -> bool {
    let trips = evolution.most_trips(function).unwrap_or(u32::MAX);
    let is_after_test = evolution.tests(function).any(|test| !evolution.shape.latches.contains(&test.block));
    apart(function, evolution, trips - u32::from(is_after_test), &Delay::all(function, evolution))
        .is_ok_and(|(_, gaps)| gaps.is_empty())
}

fn apart(
    function: &Function,
    evolution: &Evolution,
    trips: u32,
    delays: &[Delay],
) -> Result<(Vec<Reduction>, Vec<Gap>), Obstacle> {
    // A wide field may need calls.
    let is_wide_field = |&value: &Value| function[value].ty.field().is_some() && function.bits(value) > 32;
    for value in evolution.instructions(function) {
        let (op, arguments) = function.parts(value);
        if op.has_effect() && !matches!(op, Op::Store | Op::TrapIf(_)) {
            return Err(Obstacle::Call(function[value].span));
        } else if arguments.iter().chain([&value]).any(is_wide_field) {
            return Err(Obstacle::WideField(function[value].span));
        }
    }
    let reductions = Reduction::all(function, evolution, delays).map_err(|at| {
        let next = &function[evolution.carried[at].next.unwrap_or(evolution.carried[at].parameter)];
        if next.op == Op::Add && next.ty.is_float() {
            Obstacle::FloatSum(next.span)
        } else {
            Obstacle::Carried(next.span)
        }
    })?;
    let gaps =
        gaps(function, evolution, trips).map_err(|store| Obstacle::Dependence(function[store].span))?;
    Ok((reductions, gaps))
}
