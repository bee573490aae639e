//! Reduces a function of the language to a formula, in the form that the same code has in a program.

use crate::data::Mode;
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::ir::{Exit, Formula, Function, Module, Op, Type, Unrolling};
use crate::opt::pipeline::{self, Log};
use crate::opt::simplify::Globals;
use crate::opt::target::Target;

const MOST_OPERATIONS: usize = 4096;

pub fn formula(mut module: Module) -> Result<Formula, Diagnostic> {
    let signature = module.signature.clone();
    let span = module.function(module.entry).span;
    let mut types = signature.parameters.iter().map(|parameter| &parameter.ty).chain([&signature.result]);
    if signature.parameters.iter().any(|parameter| parameter.mode != Mode::Value)
        || types.any(|ty| Type::of(ty, &mut Vec::new()).is_none_or(|ty| ty == Type::COMPLEX))
    {
        return Err(refuse(span, "an operation takes and gives words, reals or field elements, by value")
            .with_help("pack an array or a tuple into one word"));
    }

    let formula = straighten(&mut module)?;
    let uses = formula.function.use_counts();
    if formula.operations() == 0 {
        return Err(refuse(span, "this function computes nothing"));
    }
    match signature.parameters.iter().zip(uses).find(|&(_, uses)| uses == 0) {
        Some((unused, _)) => Err(refuse(span, &format!("the result does not depend on `{}`", unused.name))),
        None => Ok(formula),
    }
}

/// The entry, with its loops unrolled and both arms of each branch run.
pub fn straighten(module: &mut Module) -> Result<Formula, Diagnostic> {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    blocks.for_each(|block| block.unrolling = Unrolling::Full);
    let target = Target { call_depth: 0, speculation: MOST_OPERATIONS as u64, ..Target::default() };
    pipeline::run(module, pipeline::FOR_MACHINES, &target, &mut Log::default())?;
    let (function, globals) = (module.function(module.entry), Globals::of(module));
    let block = &function[Function::ENTRY];
    if let Some(check) = function.placed().find(|&value| matches!(function[value].op, Op::TrapIf(_))) {
        return Err(refuse(function[check].span, "an operation cannot trap, and this may").with_help(
            "keep an index in range with a mask or a narrower type, and a divisor from zero with `| 1`",
        ));
    }
    let Exit::Return(results) = &block.exit else {
        return Err(refuse(block.exit_span, "an operation is straight-line code, and this branches")
            .with_help("give each loop constant bounds"));
    };
    let constants = (&globals.data[..], &globals.fields[..]);
    let Some(formula) = Formula::cut(function, &block.parameters, results, constants, MOST_OPERATIONS) else {
        let message = format!(
            "an operation has at most {MOST_OPERATIONS} steps, and indexes only constants by its inputs"
        );
        return Err(refuse(function.span, &message));
    };
    Ok(formula)
}

fn refuse(span: Span, message: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidMachine, message).with_label(span, "")
}
