//! Moves what every trip of a loop computes alike to before the loop.

use rustc_hash::FxHashSet;

use super::branches::is_safe_load;
use crate::ir::{BlockId, Edge, Exit, Flow, Function, Loop, Op, Value};

pub fn hoist(function: &mut Function) {
    add_preheaders(function);
    let flow = Flow::of(function);
    let mut homes = function.homes();
    for candidate in flow.loops.iter().rev() {
        let Some(preheader) = flow.entrance(candidate) else { continue };
        let instructions = candidate.blocks.iter().flat_map(|&block| &function[block].body);
        let written: FxHashSet<Value> = instructions
            .flat_map(|&value| function.pointers_written(value))
            .map(|pointer| function.root(pointer))
            .collect();
        for &block in &candidate.blocks {
            // The start of the header runs whenever the loop is entered, until a check or a call may stop it.
            let mut is_certain = block == candidate.header;
            let mut body = std::mem::take(&mut function[block].body);
            body.retain(|&value| {
                let (op, arguments) = function.parts(value);
                let is_invariant = arguments.iter().all(|argument| {
                    homes[argument.index()].is_none_or(|home| !flow.contains(candidate, home))
                });
                let may_move = match op {
                    Op::Load => {
                        !written.contains(&function.root(arguments[0]))
                            && (is_certain || is_safe_load(function, value))
                    }
                    Op::TrapIf(_) => is_certain,
                    _ => op.is_pure(),
                };
                let moves = is_invariant && may_move;
                is_certain &= moves || !matches!(op, Op::TrapIf(_) | Op::Call(_));
                if moves {
                    homes[value.index()] = Some(preheader);
                    function[preheader].body.push(value);
                }
                !moves
            });
            function[block].body = body;
        }
    }
}

/// Gives each loop one block through which it is entered, and which leads nowhere else.
pub fn add_preheaders(function: &mut Function) {
    let flow = Flow::of(function);
    for entered in &flow.loops {
        if flow.entrance(entered).is_none_or(|block| !matches!(function[block].exit, Exit::Jump(_))) {
            add_preheader(function, &flow, entered);
        }
    }
}

fn add_preheader(function: &mut Function, flow: &Flow, entered: &Loop) -> BlockId {
    let (header, preheader) = (entered.header, function.add_block());
    let parameters = function[header].parameters.clone().into_iter();
    let arguments = parameters
        .map(|value| function.add_parameter(preheader, function[value].ty, function[value].span))
        .collect();
    function[preheader].exit = Exit::Jump(Edge { target: header, arguments });
    function[preheader].exit_span = function[header].exit_span;
    for &from in flow.predecessors(header).iter().filter(|from| !entered.latches.contains(from)) {
        super::duplicate::redirect(function, from, header, preheader);
    }
    preheader
}
