//! Expands the IR into what the machine has units for.
//!
//! Afterwards no value is wider than a register, except the result of a wide [`Op::Native`]. A narrower
//! one is held zero-extended, and arithmetic is done at the register's width. The entry takes only
//! pointers, to its arguments and its result.

mod addition;
mod complex;
mod division;
mod expander;
mod fields;
mod floats;
mod memory;
mod merge;
mod multiplication;
mod powers;
mod shifts;
mod tables;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use self::expander::{Expander, Shared};
use super::catalog::Catalog;
use super::frequency;
use super::pages::{Pages, Wishes};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::ir::{Builder, Exit, Function, Module, Op, Scalar, Type, Value};
use crate::machine::{FLOATING_POINT_ADVICE, Machine, Meaning};
use crate::opt::{self, Costs, Globals, Parts, Simplifier, Translation};

/// A table that loses its page costs so much more than any permutation that the figure hardly matters.
const TABLE_SAVING: u32 = 16;

/// The legal module, and the pages that its tables and moduli have been given.
pub fn legalize(
    mut prepared: Module,
    catalog: &mut Catalog,
    costs: &Costs,
) -> Result<(Module, Pages), Diagnostic> {
    pass_through_memory(&mut prepared);
    let globals = Globals::of(&prepared);
    for id in prepared.callees_first() {
        merge::merge_accesses(&mut prepared.functions[id.index()], &globals);
        if catalog.has_pairs {
            complex::select_forms(&mut prepared.functions[id.index()], catalog);
        }
    }
    // Assume that every configuration finds a page, and expand again without those that do not.
    let mut refused = FxHashSet::default();
    loop {
        let legal = expand(prepared.clone(), Shared::new(catalog, &refused, &prepared), costs)?;
        let (wishes, mut pages) = (wishes(&legal, catalog), Pages::default());
        pages.grant(&wishes, catalog);
        let known = refused.len();
        refused.extend(wishes.configurations().filter(|&id| pages.sites(id).is_empty()));
        if refused.len() == known {
            return Ok((legal, pages));
        }
    }
}

fn expand(mut module: Module, mut shared: Shared, costs: &Costs) -> Result<Module, Diagnostic> {
    let globals = Globals::of(&module);
    let mut pending = module.callees_first();
    while let Some(id) = pending.pop() {
        shared.in_subroutine = id.index() >= shared.first_subroutine;
        let mut function = opt::rewrite(module.function(id), &globals, &mut shared);
        if let Some(span) = shared.floating_point {
            return Err(no_floating_point(span, shared.lacking, shared.catalog.machine));
        }
        opt::prune(&mut function);
        opt::fuse_gathers(&mut function);
        opt::tidy(&mut function, &globals);
        opt::hoist(&mut function, 0);
        opt::rebalance(&mut function, costs);
        module.functions[id.index()] = function;
        for subroutine in shared.new_subroutines.drain(..) {
            pending.push(module.functions.len().into());
            module.functions.push(subroutine);
        }
    }
    module.data.append(&mut shared.tables);
    Ok(module)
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

fn wishes(module: &Module, catalog: &Catalog) -> Wishes {
    let mut wishes = Wishes::default();
    for (function, runs) in module.functions.iter().zip(frequency::of_blocks(module)) {
        for (block, runs) in function.blocks.iter().zip(runs) {
            for &value in &block.body {
                if let Op::Native(native) = function[value].op {
                    wishes.add(catalog.natives[native].opcode, runs, TABLE_SAVING);
                }
            }
        }
    }
    wishes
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

impl Shared<'_, '_> {
    /// The type that holds the bits of a scalar.
    fn holder(&self, ty: Type) -> Type {
        match ty.scalar {
            Scalar::Void | Scalar::Pointer => ty,
            Scalar::Complex if self.catalog.has_pairs => ty,
            _ => Type::word(ty.bits()),
        }
    }
}

impl Translation for Shared<'_, '_> {
    fn types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        self.limb_types(self.holder(ty))
    }

    fn instruction(
        &mut self,
        new: &mut Simplifier,
        old: &Function,
        value: Value,
        arguments: &[&[Value]],
    ) -> Parts {
        let (op, ty) = (&old[value].op, old[value].ty);
        let holder = self.holder(ty);
        let mut expander = Expander { new, shared: self };
        match op {
            // The results of a call must follow it at once, and a mark is on each limb.
            Op::Call(_) | Op::Protect => {
                return smallvec![expander.new.emit(op.clone(), &arguments.concat(), ty)];
            }
            Op::Result(position) => {
                let Op::Call(callee) = old[old[value].arguments[0]].op else { unreachable!("verified") };
                let earlier = &expander.shared.results[callee.index()][..*position as usize];
                let first = earlier.iter().map(|&ty| expander.shared.types(ty).len() as u32).sum();
                let parts = (first..).zip(expander.shared.types(ty));
                return parts
                    .map(|(position, ty)| expander.new.emit(Op::Result(position), arguments[0], ty))
                    .collect();
            }
            _ => {}
        }
        let whole: Vec<Value> = arguments.iter().map(|limbs| expander.whole(limbs)).collect();
        let only_moves =
            matches!(op, Op::Constant(_) | Op::Load | Op::Store | Op::Fill | Op::Select | Op::Native(_));
        let has_floats =
            ty.is_float() || old[value].arguments.iter().any(|&argument| old[argument].ty.is_float());
        let result = match (op, ty.field()) {
            (Op::Declassify | Op::FromField, _) => whole[0],
            (Op::Formula(_), _) => expander.emit(op.clone(), &whole, holder),
            _ if only_moves => expander.emit(op.clone(), &whole, holder),
            _ if has_floats => {
                expander.in_floats(op, &whole, old[old[value].arguments[0]].ty, ty).unwrap_or_else(|| {
                    expander.shared.floating_point.get_or_insert(old[value].span);
                    expander.constant(holder, 0u8)
                })
            }
            (_, Some(field)) => expander.in_field(op, field, &whole),
            _ => expander.emit(op.clone(), &whole, ty),
        };
        if ty == Type::VOID { smallvec![result] } else { expander.limbs(result) }
    }
}
