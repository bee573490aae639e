//! For machines that need aligned access: splits each access that is not sure to be aligned into ones that are.
//!
//! Every object is aligned for any access that fits in it, so all that matters is the low zeros of offsets.

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::backend::catalog::Catalog;
use crate::data::bits;
use crate::ir::{Appender, Builder, Flow, Function, FunctionId, Module, Op, Type, Value};
use crate::machine::{Meaning, Product, Span};

/// No access needs more low zeros.
const ENOUGH: u32 = 3;

/// `interface` has the addresses that the entry is given.
pub fn split_accesses(module: &mut Module, interface: &[u32], catalog: &Catalog) {
    let mut given = FxHashMap::<(FunctionId, usize), u32>::default();
    given.extend(
        interface.iter().enumerate().map(|(at, address)| ((module.entry, at), address.trailing_zeros())),
    );
    for id in module.callees_first().into_iter().rev() {
        let function = module.function(id);
        let zeros = low_zeros(function, |at| given.get(&(id, at)).copied().unwrap_or(ENOUGH), catalog);
        for call in function.placed() {
            let (&Op::Call(callee), arguments) = function.parts(call) else { continue };
            // A call in lockstep lists the arguments of each cluster in turn.
            for (at, argument) in (0..module.function(callee).parameters().len()).cycle().zip(arguments) {
                let known = given.entry((callee, at)).or_insert(ENOUGH);
                *known = zeros[argument.index()].min(*known);
            }
        }
        split(&mut module.functions[id.index()], &zeros, catalog);
    }
}

/// For each value. It starts from the hope that all have enough, which lets a loop's counter keep those of its step.
fn low_zeros(function: &Function, given: impl Fn(usize) -> u32, catalog: &Catalog) -> Vec<u32> {
    let first = function.instructions.iter().map(|instruction| match &instruction.op {
        Op::Constant(value) => bits::low_u64(value).trailing_zeros().min(ENOUGH),
        _ => ENOUGH,
    });
    let (mut zeros, flow, mut changed) = (Vec::from_iter(first), Flow::of(function), true);
    function.parameters().iter().enumerate().for_each(|(at, it)| zeros[it.index()] = given(at).min(ENOUGH));
    while std::mem::take(&mut changed) {
        for block in flow.order.iter().map(|&block| &function[block]) {
            for &value in &block.body {
                zeros[value.index()] = of(function, value, &zeros, catalog).min(ENOUGH);
            }
            for edge in block.exit.edges() {
                for (argument, parameter) in edge.arguments.iter().zip(&function[edge.target].parameters) {
                    changed |= zeros[argument.index()] < zeros[parameter.index()];
                    zeros[parameter.index()] = zeros[parameter.index()].min(zeros[argument.index()]);
                }
            }
        }
    }
    zeros
}

fn of(function: &Function, value: Value, zeros: &[u32], catalog: &Catalog) -> u32 {
    let (op, arguments) = function.parts(value);
    let given = Vec::from_iter(arguments.iter().map(|argument| zeros[argument.index()]));
    match (op, &given[..]) {
        (Op::Offset | Op::Add | Op::Subtract | Op::Or | Op::Xor, &[a, b]) | (Op::Select, &[_, a, b]) => {
            a.min(b)
        }
        (Op::And, &[a, b]) => a.max(b),
        (Op::Multiply, &[a, b]) => a + b,
        (Op::ShiftLeft | Op::SignExtend, &[a, ..]) => a,
        // The loader aligns each slice.
        (Op::Load, _) if function[value].ty == Type::POINTER => ENOUGH,
        (Op::Gather(gather), _) => {
            let possible = |(&argument, &zeros): (&Value, &u32)| match function.constant(argument) {
                Some(known) => known.clone(),
                None => bits::ones(function.bits(argument)) >> (zeros as usize) << (zeros as usize),
            };
            let possible: Vec<UBig> = arguments.iter().zip(&given).map(possible).collect();
            bits::low_u64(&gather.apply(&Vec::from_iter(&possible))).trailing_zeros()
        }
        (Op::Native(native), _) => {
            match (catalog.machine[catalog.natives[native.0].opcode.operation].meaning, &given[..]) {
                (Meaning::Multiply(Product::Low | Product::Full), &[a, b]) => a + b,
                (Meaning::Add(Span::Words(1)) | Meaning::Sub(Span::Words(1)), &[a, b]) => a.min(b),
                (meaning, _)
                    if let Some(custom) = catalog.machine.function(meaning)
                        && custom.formula.inputs().len() == given.len() =>
                {
                    low_zeros(&custom.formula.function, |at| given[at], catalog)
                        [custom.formula.results[0].index()]
                }
                _ => 0,
            }
        }
        _ => 0,
    }
}

fn split(function: &mut Function, zeros: &[u32], catalog: &Catalog) {
    let mut replaced = FxHashMap::default();
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            let arguments = function[value].arguments.clone();
            let piece = |size| {
                Some(1 << zeros[arguments[0].index()]).filter(|&it| it < catalog.machine.alignment(size))
            };
            let code = &mut Appender { span: function[value].span, function, block };
            match (code.function.access(value).and_then(|(_, size)| piece(size)), &arguments[..]) {
                (Some(piece), &[pointer]) => {
                    _ = replaced.insert(value, load(code, pointer, code.ty(value), piece))
                }
                (Some(piece), &[pointer, stored]) => store(code, pointer, stored, piece),
                _ => function[block].body.push(value),
            }
        }
    }
    function.replace_uses(&replaced);
}

fn load(code: &mut Appender, pointer: Value, ty: Type, piece: u32) -> Value {
    if ty == Type::COMPLEX {
        let parts = [0, 4].map(|at| {
            let pointer = code.offset(pointer, at);
            load(code, pointer, Type::INDEX, piece)
        });
        return code.emit(Op::MakeComplex, &parts, ty);
    }
    let pieces = Vec::from_iter((0..ty.size()).step_by(piece as usize).map(|at| {
        let pointer = code.offset(pointer, at);
        code.load(pointer, Type::word(8 * piece))
    }));
    let whole = code.join(&pieces);
    code.resize(whole, ty.bits())
}

fn store(code: &mut Appender, pointer: Value, stored: Value, piece: u32) {
    if code.ty(stored) == Type::COMPLEX {
        return [(0, Op::RealPart), (4, Op::ImaginaryPart)].into_iter().for_each(|(at, part)| {
            let (pointer, part) = (code.offset(pointer, at), code.emit(part, &[stored], Type::INDEX));
            store(code, pointer, part, piece)
        });
    }
    let size = code.ty(stored).size();
    let whole = code.resize(stored, 8 * size);
    for at in (0..size).step_by(piece as usize) {
        let (pointer, part) = (code.offset(pointer, at), code.extract(whole, 8 * at, 8 * piece));
        code.store(pointer, part);
    }
}
