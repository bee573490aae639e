//! A program calls a custom instruction directly by having a copy of its function, which serves on other targets.

use std::sync::Arc;

use dashu_int::UBig;

use super::definition::straighten;
use crate::data::{self, Mode, Parameter, Signature, bits};
use crate::ir::{Appender, Builder, Exit, Formula, Function, FunctionId, Module, Op, interpret};

/// A function that takes longer is no instruction.
const MOST_STEPS: u64 = 1 << 16;

/// Makes the instruction the whole body of each such function.
pub fn replace_copies(module: &mut Module, formulas: &[Arc<Formula>]) {
    for id in module.callees_first() {
        let Some(formula) = formulas.iter().find(|formula| is_copy(module, id, formula)) else { continue };
        let function = &mut module.functions[id.index()];
        let (inputs, span) = (function.parameters().to_vec(), function.span);
        function.blocks.truncate(1);
        function[Function::ENTRY].body.clear();
        let mut code = Appender { function, block: Function::ENTRY, span };
        let result = code.emit(Op::Formula(formula.clone()), &inputs, formula.ty());
        code.exit(Exit::Return(vec![result]));
    }
}

fn is_copy(module: &Module, id: FunctionId, formula: &Formula) -> bool {
    let function = module.function(id);
    function.parameters().iter().map(|&it| function[it].ty).eq(formula.inputs())
        && function.results == [formula.ty()]
        && function.protection.is_none()
        && agrees_once(module, function, formula)
        && straighten(&mut Module { entry: id, ..module.clone() })
            .is_ok_and(|own| are_the_same(&own, formula))
}

/// This only saves the time of straightening each function that has the right types.
fn agrees_once(module: &Module, function: &Function, formula: &Formula) -> bool {
    let samples = (3u32..).zip(formula.inputs()).map(|(at, ty)| {
        (ty.bits(), bits::truncate(UBig::from(0x2545_f491u32).pow(at as usize), ty.bits() - 1))
    });
    let arguments: Vec<data::Value> =
        samples.map(|(bits, sample)| data::Value::scalar(data::Type::Word(bits), &sample)).collect();
    let parameters = arguments
        .iter()
        .map(|it| Parameter { name: String::new(), mode: Mode::Value, ty: it.ty.clone() })
        .collect();
    let signature =
        Signature { name: String::new(), parameters, result: data::Type::Word(formula.ty().bits()) };
    let (code, inputs) = (
        interpret::Code { functions: &module.functions, data: &module.data, fields: &module.fields },
        Vec::from_iter(arguments.iter().map(data::Value::raw)),
    );
    interpret::run(code, function, &signature, &arguments, MOST_STEPS, &mut ())
        .is_ok_and(|run| run.result.raw() == formula.evaluate(&Vec::from_iter(&inputs))[0])
}

fn are_the_same(ours: &Formula, theirs: &Formula) -> bool {
    let [a, b] = [ours, theirs].map(|formula| &formula.function.instructions);
    let mut pairs = a.iter().zip(b);
    (a.len(), &ours.results) == (b.len(), &theirs.results)
        && pairs.all(|(a, b)| {
            let is_same_op = match (&a.op, &b.op) {
                (Op::Data(a), Op::Data(b)) => ours.data[a.index()] == theirs.data[b.index()],
                (a, b) => a == b,
            };
            is_same_op
                && (a.ty, &a.arguments) == (b.ty, &b.arguments)
                && a.ty.field().is_none_or(|id| ours.fields[id.index()] == theirs.fields[id.index()])
        })
}
