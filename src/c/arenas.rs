//! For `--small`: the arrays of a kernel become places in one, where those whose lives do not overlap share memory. Each
//! call lends its callee a place that is free just then.

use rustc_hash::FxHashMap;

use crate::data;
use crate::ir::{Appender, Builder, Edge, Exit, Function, FunctionId, Module, Op, Type, Value};
use crate::opt::frame::frame;

/// Any further calls of a function take turns in one place.
const MOST_LOANS: usize = 64;

pub fn share_arrays(module: &mut Module) {
    let mut borrowed = FxHashMap::<FunctionId, u32>::default();
    for id in module.callees_first() {
        let is_entry = module.entries().any(|(entry, _)| entry == id);
        let function = &mut module.functions[id.index()];
        // What a trap shows is a whole slot, and padding is cleared once for each.
        let shows = |exit: &Exit| matches!(exit, Exit::Trap(_, shown) if !shown.is_empty());
        let keeps_slots = function.blocks.iter().any(|block| shows(&block.exit))
            || function.slots.iter().any(|slot| super::print::has_padding(&slot.ty));
        lend(function, &borrowed, if keeps_slots { 0 } else { MOST_LOANS });
        if !keeps_slots && let Some(bytes) = move_into_arena(function, is_entry) {
            borrowed.insert(id, bytes);
        }
    }
}

fn add_arena(function: &mut Function, bytes: u32) -> Value {
    let slot = function.add_slot("arrays", data::Type::array(data::Type::BYTE, bytes));
    function.define(Op::Slot(slot), &[], Type::POINTER, function.span)
}

/// The first calls, up to so many, get a slot each.
fn lend(function: &mut Function, borrowed: &FxHashMap<FunctionId, u32>, most: usize) {
    let loans = Vec::from_iter(function.placed().filter_map(|call| match function[call].op {
        Op::Call(callee) => Some((call, *borrowed.get(&callee)?)),
        _ => None,
    }));
    let (first, further) = loans.split_at(most.min(loans.len()));
    for loans in first.chunks(1).chain([further]) {
        let Some(bytes) = loans.iter().map(|&(_, bytes)| bytes).max() else { continue };
        let arena = add_arena(function, bytes);
        loans.iter().for_each(|&(call, _)| function[call].arguments.push(arena));
    }
}

/// Gives its size. That of an entry is a slot, and that of any other function its last parameter.
fn move_into_arena(function: &mut Function, is_entry: bool) -> Option<u32> {
    let mut apart = function.clone();
    end_blocks_at_calls(&mut apart);
    let places = frame(&apart, 0);
    let bytes = u32::try_from(places.iter().map(|placed| placed.end).max()?).ok()?;
    let starts: FxHashMap<_, _> = places.iter().map(|placed| (placed.slot, placed.start as u32)).collect();
    let old = (0..function.instructions.len()).filter_map(|at| match function.instructions[at].op {
        Op::Slot(slot) => Some((at.into(), starts.get(&slot).copied().unwrap_or(0))),
        _ => None,
    });
    let (old, body) = (Vec::from_iter(old), std::mem::take(&mut function[Function::ENTRY].body));
    function.slots.clear();
    let arena = match is_entry {
        true => add_arena(function, bytes),
        false => function.add_parameter(Function::ENTRY, Type::POINTER, function.span),
    };
    let code = &mut Appender { span: function.span, function, block: Function::ENTRY };
    let moved: FxHashMap<_, _> =
        old.into_iter().map(|(value, start)| (value, code.offset(arena, start))).collect();
    function[Function::ENTRY].body.extend(body);
    function.replace_uses(&moved);
    moved.keys().for_each(|&value| function[value].op = Op::Constant(0u8.into()));
    crate::opt::prune(function);
    Some(bytes)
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
