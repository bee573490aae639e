//! Finds, in plain code, the work that a machine's richer units do in one operation.
//!
//! Each pass goes by what the code computes, and feeds the next.

mod affine;
mod compose;
mod exchanges;
mod lanes;
mod linear;
mod lookups;
mod matrices;
mod neighbours;
mod order;
mod pack;
mod plan;
mod widen;

pub use matrices::absorb_byte_moves;
pub use neighbours::neighbours;

use super::{Appender, Globals, fuse_gathers, hoist, tidy};
use crate::ir::{Flow, Function, FunctionId, Gather, Module, Op, Run, Type, Value};

/// The units of a target that plain code can be moved to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Units {
    /// Whether narrow values are worth keeping side by side in a word.
    pub packs: bool,
    /// Of all clusters together.
    pub table_pages: u32,
    /// Whether one operation looks up eight nibbles.
    pub nibble_tables: bool,
    pub matrix: bool,
    pub permutation: bool,
    pub byte_adder: bool,
    pub half_adder: bool,
}

/// Says whether it changed the function.
type Pass<'a> = &'a dyn Fn(&mut Function, &mut lookups::Tables) -> bool;

/// Gives the functions that have changed.
pub fn recognise(module: &mut Module, globals: &Globals, units: &Units) -> Vec<FunctionId> {
    let mut tables = lookups::Tables::new(module, units);
    let mut functions = module.callees_first();
    functions.retain(|id| {
        let function = &mut module.functions[id.index()];
        let has_tables = units.table_pages > 0;
        let passes: [Pass; 8] = [
            &|function, tables| has_tables && tables.replace_loads(function, globals),
            &|function, _| units.permutation && exchanges::replace(function, globals),
            &|function, tables| has_tables && compose::replace(function, globals, units, tables),
            &|function, _| units.matrix && matrices::replace(function, globals),
            &|function, tables| has_tables && linear::replace(function, globals, tables),
            &|function, _| units.packs && widen::widen(function, units),
            &|function, _| units.packs && pack::pack(function, units),
            &|function, _| units.nibble_tables && lookups::spread_indices(function),
        ];
        let mut changed = false;
        for pass in passes {
            if pass(function, &mut tables) {
                tidy(function, globals);
                fuse_gathers(function);
                tidy(function, globals);
                changed = true;
            }
        }
        if changed {
            absorb_byte_moves(function, globals);
            hoist(function, 0);
        }
        changed
    });
    functions
}

/// Lets `visit` put new code before each instruction, and name a word that takes its place.
fn substitute(function: &mut Function, mut visit: impl FnMut(&mut Appender, Value) -> Option<Value>) -> bool {
    let mut changed = false;
    for block in Flow::of(function).order {
        for value in std::mem::take(&mut function[block].body) {
            let span = function[value].span;
            if let Some(equal) = visit(&mut Appender { function, block, span }, value) {
                let (gather, arguments) = Gather::new([Run::of(equal, 0, function.bits(value))]);
                (function[value].op, function[value].arguments) = (Op::Gather(gather), arguments);
                changed = true;
            }
            function[block].body.push(value);
        }
    }
    changed
}

/// The width of a word that is held once, and has at most `most` bits.
fn width_up_to(function: &Function, value: Value, most: u32) -> Option<u32> {
    let ty = function[value].ty;
    Some(ty.bits()).filter(|&bits| bits <= most && ty == Type::word(bits))
}
