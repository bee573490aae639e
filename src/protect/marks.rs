//! Turns a function's request into [`Op::Protect`] instructions, which outlive its variables and its inlining.

use crate::ir::{Function, Inlining, Op, Type, Value};

pub fn mark(function: &mut Function) {
    let Some(request) = function.protection.take() else { return };
    if request.whole {
        // Its edge is the edge of the protection.
        (function.inlining, function.protection) = (Inlining::Never, Some(request));
        return;
    }
    let marker = |function: &mut Function, value: Value| {
        function.define(Op::Protect, &[value], Type::VOID, request.span)
    };
    // A scalar is marked value by value, so that it can still leave memory.
    let (scalars, objects): (Vec<_>, Vec<_>) =
        request.slots.iter().partition(|slot| function.slots[slot.index()].ty.bits().is_some());
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            let is_marked = function.access(value).is_some_and(
                |(address, _)| matches!(function[address.root].op, Op::Slot(slot) if scalars.contains(&slot)),
            );
            let moved = function[value].arguments.get(1).copied().unwrap_or(value);
            let mark = is_marked.then(|| marker(function, moved));
            function[block].body.extend([value].into_iter().chain(mark));
        }
    }
    let mut marked: Vec<Value> =
        request.parameters.iter().map(|&position| function.parameters()[position]).collect();
    marked.extend(
        objects.into_iter().map(|slot| function.define(Op::Slot(slot), &[], Type::POINTER, function.span)),
    );
    let marks: Vec<Value> = marked.into_iter().map(|value| marker(function, value)).collect();
    function[Function::ENTRY].body.splice(0..0, marks);
}
