//! What a machine adds to the expansions of `opt/expand`: its units and their pages, floats, and arguments in memory.
//!
//! Afterwards the entry takes only pointers, to its arguments and its result.

mod alignment;
mod complex;
mod floats;
mod tables;
mod units;

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use self::units::OnMachine;
use super::catalog::Catalog;
use super::pages::{Bids, Pages};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::ir::{Exit, Function, Module, Op, Type, Value};
use crate::machine::{FLOATING_POINT_ADVICE, Machine, Meaning};
use crate::opt::Target;
use crate::opt::pipeline::{self, AFTER_EXPANSION, Log, MERGE};

/// A table that loses its page costs so much more than any permutation that the figure hardly matters.
const TABLE_SAVING: u32 = 16;

/// The legal module, and the pages that its tables and moduli have been given. `interface` has the addresses of the
/// entry's parameters.
pub fn legalize(
    mut prepared: Module,
    interface: &[u32],
    catalog: &mut Catalog,
    target: &Target,
    log: &mut Log,
) -> Result<(Module, Pages), Diagnostic> {
    // Parameters are about to move.
    prepared
        .functions
        .iter_mut()
        .for_each(|function| (function.lengths, function.sizes) = Default::default());
    pass_through_memory(&mut prepared);
    pipeline::run(&mut prepared, MERGE, target, log)?;
    for id in prepared.callees_first().into_iter().filter(|_| target.has.pairs) {
        complex::select_forms(&mut prepared.functions[id.index()], catalog);
    }
    // Assume that every configuration finds a page, and expand again without those that do not.
    let mut refused = FxHashSet::default();
    loop {
        let (mut legal, units) =
            (prepared.clone(), OnMachine { catalog, refused: &refused, impossible: None, lacking: None });
        if let OnMachine { impossible: Some(span), lacking, .. } =
            pipeline::expand(&mut legal, target, units, log)
        {
            return Err(no_floating_point(span, lacking, catalog.machine));
        }
        if catalog.machine.addressing.is_aligned {
            alignment::split_accesses(&mut legal, interface, catalog);
        }
        pipeline::run(&mut legal, AFTER_EXPANSION, target, log)?;
        let (bids, mut pages) = (bids(&legal, catalog), Pages::default());
        pages.grant(&bids, catalog);
        let known = refused.len();
        refused.extend(bids.configurations().filter(|&id| pages.sites(id).is_empty()));
        if refused.len() == known {
            return Ok((legal, pages));
        }
    }
}

fn no_floating_point(span: Span, lacking: Option<Meaning>, machine: &Machine) -> Diagnostic {
    let has_some = machine.operations.iter().any(|operation| matches!(operation.meaning, Meaning::Float(_)));
    let help = match lacking.filter(|_| has_some).and_then(Meaning::name) {
        Some(does) => format!(
            "give the machine an operation with `does = \"{does}\"` that can issue without a dedicated file"
        ),
        None => FLOATING_POINT_ADVICE.to_owned(),
    };
    Diagnostic::new(
        Code::NoFloatingPoint,
        format!("`{}` has no unit for this floating-point operation", machine.name),
    )
    .with_label(span, "this needs one")
    .with_help(help)
}

fn bids(module: &Module, catalog: &Catalog) -> Bids {
    let mut bids = Bids::default();
    for (function, runs) in module.functions.iter().zip(module.frequencies()) {
        for (block, runs) in function.blocks.iter().zip(runs) {
            for &value in &block.body {
                if let Op::Native(native) = function[value].op {
                    bids.add(catalog.natives[native.0].opcode, runs, TABLE_SAVING);
                }
            }
        }
    }
    bids
}

/// Gives the entry one pointer for each parameter and one for the result, as the loader lays them out.
fn pass_through_memory(module: &mut Module) {
    let function = &mut module.functions[module.entry.index()];
    let span = function.span;
    let mut taken = std::mem::take(&mut function[Function::ENTRY].parameters).into_iter();
    let mut prologue = Vec::new();
    let mut load = |function: &mut Function, parameter: Value, pointer: Value| {
        (function[parameter].op, function[parameter].arguments) = (Op::Load, smallvec![pointer]);
        prologue.extend((function[pointer].op == Op::Offset).then_some(pointer));
        prologue.push(parameter);
    };
    for parameter in &module.signature.parameters {
        let value = taken.next().expect("the entry matches its signature");
        if function[value].ty == Type::POINTER && !parameter.mode.is_slice() {
            function[Function::ENTRY].parameters.push(value);
            continue;
        }
        let pointer = function.add_parameter(Function::ENTRY, Type::POINTER, span);
        load(function, value, pointer);
        if parameter.mode.is_slice() {
            let four = function.define(Op::Constant(4u8.into()), &[], Type::INDEX, span);
            let length = function.define(Op::Offset, &[pointer, four], Type::POINTER, span);
            load(function, taken.next().expect("a slice has a length"), length);
        }
    }
    function[Function::ENTRY].body.splice(0..0, prologue);
    let result = taken.next().unwrap_or_else(|| function.define(Op::Parameter, &[], Type::POINTER, span));
    function[Function::ENTRY].parameters.push(result);
    function.results.clear();
    for block in function.block_ids() {
        if let Exit::Return(values) = &mut function[block].exit
            && let Some(value) = values.pop()
        {
            let store = function.define(Op::Store, &[result, value], Type::VOID, function[block].exit_span);
            function[block].body.push(store);
        }
    }
}
