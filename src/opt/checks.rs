//! Removes the checks and branches whose outcome follows from the tests on the way to them.

use super::prover::Prover;
use crate::ir::{Exit, Flow, Function, Op, Type};

pub fn remove_proven_checks(function: &mut Function) -> bool {
    let flow = Flow::of(function);
    let mut prover = Prover::new(function, &flow);
    let (mut checks, mut branches) = (Vec::new(), Vec::new());
    for &block in &flow.order {
        for (position, &value) in function[block].body.iter().enumerate() {
            if let (Op::TrapIf(_), &[fails]) = function.parts(value)
                && prover.proves(fails, false, (block, position))
            {
                checks.push(value);
            }
        }
        if let Exit::Branch(condition, _) = function[block].exit {
            let end = (block, function[block].body.len());
            branches.extend(
                [true, false]
                    .into_iter()
                    .find(|&outcome| prover.proves(condition, outcome, end))
                    .map(|outcome| (block, outcome)),
            );
        }
    }
    let changed = !checks.is_empty() || !branches.is_empty();
    let [no, yes] = [false, true]
        .map(|truth| function.define(Op::Constant(truth.into()), &[], Type::BOOL, function.span));
    checks.into_iter().for_each(|check| function[check].arguments[0] = no);
    for (block, outcome) in branches {
        if let Exit::Branch(condition, _) = &mut function[block].exit {
            *condition = if outcome { yes } else { no };
        }
    }
    changed
}
