//! Moves what every trip of a loop computes alike to before the loop.

use rustc_hash::FxHashSet;

use super::estimate::Estimate;
use super::nest::Evolution;
use crate::ir::{Edge, Exit, Flow, Function, Loop, Op, Type, Value};
use crate::opt::branches::is_safe_load;
use crate::opt::duplicate::redirect;
use crate::opt::target::Target;

/// The words that a loop in lockstep keeps even if it has time to load them.
const FEW_LOADS: u32 = 4;

/// Loads move too if there is a `target`, but only some, since what is hoisted needs a register throughout.
pub fn hoist(function: &mut Function, target: Option<&Target>) {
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
        let words =
            |function: &Function, value: Value| target.map_or(1, |target| target.words(function.bits(value)));
        let mut room = match target {
            Some(target)
                if function.is_lockstep
                    && let Some(evolution) = Evolution::of(function, &flow, candidate) =>
            {
                let estimate = Estimate::new(function, &evolution, target, false, true);
                let read = evolution.instructions(function).flat_map(|value| &function[value].arguments);
                let outside: FxHashSet<&Value> = read
                    .filter(|&&it| {
                        function[it].ty != Type::POINTER
                            && !evolution.defines(it)
                            && !function[it].op.is_floating()
                    })
                    .collect();
                let taken = u64::from(estimate.registers(1))
                    + outside.into_iter().map(|&it| words(function, it)).sum::<u64>();
                // Two words may come with each load.
                u64::from(target.lockstep_registers)
                    .saturating_sub(taken)
                    .min(u64::from(FEW_LOADS + 2 * estimate.excess_loads()))
            }
            Some(target) if target.clusters > 1 => {
                target.spare_registers.min(target.lockstep_registers).into()
            }
            _ => target.map_or(0, |target| target.spare_registers.into()),
        };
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
                        words(function, value) <= room
                            && !written.contains(&function.root(arguments[0]))
                            && (is_certain || is_safe_load(function, value))
                    }
                    Op::TrapIf(_) => is_certain,
                    _ => op.is_pure(),
                };
                let moves = is_invariant && may_move;
                is_certain &= moves || !matches!(op, Op::TrapIf(_) | Op::Call(_));
                if moves {
                    room -= if *op == Op::Load { words(function, value) } else { 0 };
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

fn add_preheader(function: &mut Function, flow: &Flow, entered: &Loop) {
    let (header, preheader) = (entered.header, function.add_block());
    function[preheader].exit_span = function[header].exit_span;
    // With one way in, what is passed stays in sight of the loop.
    if let Some(edge) = flow
        .entrance(entered)
        .and_then(|from| function[from].exit.edges_mut().iter_mut().find(|edge| edge.target == header))
    {
        function[preheader].exit = Exit::Jump(std::mem::replace(edge, Edge::to(preheader)));
        return;
    }
    let parameters = function[header].parameters.clone().into_iter();
    let arguments = parameters
        .map(|value| function.add_parameter(preheader, function[value].ty, function[value].span))
        .collect();
    function[preheader].exit = Exit::Jump(Edge { target: header, arguments });
    for &from in flow.predecessors(header).iter().filter(|from| !entered.latches.contains(from)) {
        redirect(function, from, header, preheader);
    }
}
