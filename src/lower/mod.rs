//! Typed tree to IR.
//!
//! A scalar that is never written is an SSA value. Every other variable has a slot, which the optimiser takes
//! out of memory where it can. Arrays and records are built in place, and copied only where a later write
//! could be seen. Code after a jump goes to a block that nothing reaches.

mod builtins;
mod calls;
mod casts;
mod checks;
mod control;
mod expressions;
mod interpreter;
mod loops;
mod lowerer;
mod memory;
mod numbers;
mod operators;
mod places;
mod regroup;

pub(crate) use interpreter::Interpreter;

use self::lowerer::Unit;
use crate::ir::{self};
use crate::sema::Entry;
use crate::sema::tree::Instance;

/// A test, or some kernels, with all that they reach. Unless it `shows`, no trace of a `dbg` is left.
pub(crate) fn module(instances: &[Instance], entries: &[&Entry], shows: bool) -> ir::Module {
    let mut unit = Unit { shows, ..Unit::default() };
    let entries = entries
        .iter()
        .map(|entry| (unit.function(entry.instance), instances[entry.instance.0].signature.clone()));
    let mut further_entries = Vec::from_iter(entries);
    unit.complete(instances);
    let (entry, signature) = further_entries.remove(0);
    ir::Module {
        has_secret_fields: unit.sources.iter().any(|source| instances[source.0].has_secret_fields),
        messages: unit.messages,
        functions: unit.functions,
        data: unit.data,
        fields: unit.fields,
        entry,
        signature,
        further_entries,
        assignments: unit.assignments,
    }
}
