//! For `--small`: the arrays of a function become places in one, where those whose lives do not overlap share memory.

use rustc_hash::FxHashMap;

use crate::data;
use crate::ir::{Appender, Builder, Edge, Exit, Function, Op, Type};
use crate::opt::frame::frame;

pub fn share_arrays(function: &mut Function) {
    // What a trap shows is a whole slot, and padding is cleared once for each.
    let shows =
        function.blocks.iter().any(|block| matches!(&block.exit, Exit::Trap(_, shown) if !shown.is_empty()));
    if shows || function.slots.iter().any(|slot| super::print::has_padding(&slot.ty)) {
        return;
    }
    let mut apart = function.clone();
    end_blocks_at_calls(&mut apart);
    let places = frame(&apart, 0);
    let bytes = places.iter().map(|placed| placed.end).max().unwrap_or(0);
    let saves = bytes < function.slots.iter().map(|slot| slot.ty.size()).sum();
    let Some(bytes) = u32::try_from(bytes).ok().filter(|_| saves) else { return };
    let starts: FxHashMap<_, _> = places.iter().map(|placed| (placed.slot, placed.start as u32)).collect();
    let old = (0..function.instructions.len()).filter_map(|at| match function.instructions[at].op {
        Op::Slot(slot) => Some((at.into(), starts.get(&slot).copied().unwrap_or(0))),
        _ => None,
    });
    let (old, body) = (Vec::from_iter(old), std::mem::take(&mut function[Function::ENTRY].body));
    function.slots.clear();
    let arena = function.add_slot("arrays", data::Type::array(data::Type::BYTE, bytes));
    let code = &mut Appender { span: function.span, function, block: Function::ENTRY };
    let arena = code.emit(Op::Slot(arena), &[], Type::POINTER);
    let moved: FxHashMap<_, _> =
        old.into_iter().map(|(value, start)| (value, code.offset(arena, start))).collect();
    function[Function::ENTRY].body.extend(body);
    function.replace_uses(&moved);
    moved.keys().for_each(|&value| function[value].op = Op::Slot(0usize.into()));
    crate::opt::prune(function);
}

/// Lives are told apart only by block.
fn end_blocks_at_calls(function: &mut Function) {
    for block in function.block_ids() {
        while let Some(at) =
            function[block].body.iter().skip(1).rposition(|&value| matches!(function[value].op, Op::Call(_)))
        {
            let rest = function.add_block();
            function[rest].body = function[block].body.split_off(at + 1);
            function[rest].exit = std::mem::replace(&mut function[block].exit, Exit::Jump(Edge::to(rest)));
        }
    }
}
