//! What the C needs of the IR before it is optimised and expanded: marks on indices and on what is declassified.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::interface::is_plain;
use crate::data::{Mode, Signature};
use crate::ir::{Appender, Builder, Exit, Function, FunctionId, Intrinsic, Module, Op, Type, Value};
use crate::opt;

/// Whether it is a count of bytes that is made from an [`Intrinsic::Index`].
pub fn is_offset(function: &Function, value: Value) -> bool {
    // A sum has one term for each dimension of an array, and a longer chain is not worth following.
    const DEEPEST: u32 = 8;
    fn within(function: &Function, value: Value, depth: u32) -> bool {
        match function.parts(value) {
            (Op::Intrinsic(Intrinsic::Index | Intrinsic::Displacement), _) => true,
            _ if depth == 0 || function[value].ty != Type::INDEX => false,
            (Op::Add, &[a, b]) => {
                let is_step = function.small_constant(b).is_some_and(|bytes| bytes <= i32::MAX as u32);
                within(function, a, depth - 1) && (is_step || within(function, b, depth - 1))
            }
            _ => function.multiple(value).is_some_and(|(index, _)| within(function, index, depth - 1)),
        }
    }
    within(function, value, DEEPEST)
}

/// An entry that another calls gets a new one in front of it, since entries take their arguments as C does.
pub fn set_entries_apart(module: &mut Module) {
    let called: FxHashSet<FunctionId> = module.functions.iter().flat_map(Function::callees).collect();
    let Module { entry, further_entries, functions, .. } = module;
    for id in [entry]
        .into_iter()
        .chain(further_entries.iter_mut().map(|(id, _)| id))
        .filter(|id| called.contains(id))
    {
        functions.push(caller_of(&functions[id.index()], *id));
        *id = (functions.len() - 1).into();
    }
}

/// A function that only calls `callee`, whose number is `id`.
pub fn caller_of(callee: &Function, id: FunctionId) -> Function {
    let (name, results, span) = (callee.name.clone(), callee.results.clone(), callee.span);
    let mut function =
        Function { name, results, span, lengths: callee.lengths.clone(), ..Function::default() };
    let block = function.add_block();
    let parameters = callee
        .parameters()
        .iter()
        .map(|&value| function.add_parameter(block, callee[value].ty, callee[value].span));
    let parameters: Vec<Value> = parameters.collect();
    let mut end = Appender { function: &mut function, block, span };
    let results = end.call(id, &parameters, &callee.results);
    end.exit(Exit::Return(results));
    function
}

/// Where there are secrets, no optimiser may look past one: it could branch on a part of what is revealed.
pub fn mark_declassifications(module: &mut Module, has_secrets: bool) {
    for function in &mut module.functions {
        let found = function.placed().filter(|&value| function[value].op == Op::Declassify);
        let found: FxHashMap<Value, Value> =
            found.map(|value| (value, function[value].arguments[0])).collect();
        found.keys().for_each(|&value| function[value].op = Op::Intrinsic(Intrinsic::Reveal));
        if !has_secrets {
            function.replace_uses(&found);
        }
    }
}

pub fn mark_indices(function: &mut Function) {
    let uses = function.use_counts();
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            if let (Op::Offset, &[_, bytes]) = function.parts(value) {
                // A product that the source wrote as an index is used by its bounds check too.
                let (index, stride) = match function.parts(bytes) {
                    (Op::Multiply, &[index, stride]) if uses[bytes.index()] == 1 => (index, Some(stride)),
                    _ => (bytes, None),
                };
                let mut end = Appender { span: function[value].span, function, block };
                let index = end.intrinsic(Intrinsic::Index, index);
                function[value].arguments[1] =
                    stride.map_or(index, |stride| end.binary(Op::Multiply, index, stride));
            }
            function[block].body.push(value);
        }
    }
}

/// Where no indices were marked, the parts of an offset may wrap round, as a machine's addresses do and C's do not. So each
/// pointer becomes its root plus one sum. Since objects are under 2 GiB, what precedes a small constant is exact with a sign.
pub fn join_offsets(function: &mut Function) {
    let old = function.clone();
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].body) {
            let (mut root, mut parts, mut constant) = (value, Vec::new(), 0u32);
            while let (Op::Offset, &[inner, bytes]) = old.parts(root) {
                match old.small_constant(bytes) {
                    Some(bytes) => constant = constant.wrapping_add(bytes),
                    None => parts.push(bytes),
                }
                root = inner;
            }
            let end = &mut Appender { span: old[value].span, function, block };
            if root != value {
                let (sum, fixed) =
                    (parts.into_iter().reduce(|a, b| end.binary(Op::Add, a, b)), end.index(constant));
                let bytes = match (sum, constant as i32) {
                    (None, _) => fixed,
                    (Some(sum), 0) => sum,
                    (Some(sum), ..0) => end.binary(Op::Add, sum, fixed),
                    (Some(sum), _) => {
                        let moved = end.intrinsic(Intrinsic::Displacement, sum);
                        end.binary(Op::Add, moved, fixed)
                    }
                };
                function[value].arguments = smallvec![root, bytes];
            }
            function[block].body.push(value);
        }
    }
    opt::prune(function);
}

/// Gives each entry a pointer for each scalar that C has no plain type for, and one for a scalar result.
pub fn pass_as_c_does(module: &mut Module) {
    for (id, signature) in Vec::from_iter(module.entries().map(|(id, signature)| (id, signature.clone()))) {
        pass_by_pointers(&mut module.functions[id.index()], &signature);
    }
}

fn pass_by_pointers(function: &mut Function, signature: &Signature) {
    let mut position = 0;
    for parameter in &signature.parameters {
        let value = function.parameters()[position];
        if parameter.mode == Mode::Value && parameter.ty.bits().is_some() && !is_plain(&parameter.ty) {
            let pointer = function.define(Op::Parameter, &[], Type::POINTER, function[value].span);
            (function[value].op, function[value].arguments) = (Op::Load, smallvec![pointer]);
            function[Function::ENTRY].parameters[position] = pointer;
            function[Function::ENTRY].body.insert(0, value);
        }
        position += 1 + usize::from(parameter.mode.is_slice());
    }
    if function.results.pop().is_some() {
        let result = function.add_parameter(Function::ENTRY, Type::POINTER, function.span);
        for block in function.block_ids() {
            if let Exit::Return(values) = &mut function[block].exit {
                let value = values.remove(0);
                Appender { span: function[block].exit_span, function, block }.store(result, value);
            }
        }
    }
}

/// Removes what follows a trap that always fires, since a C compiler would warn of it; and, unless `shows`, the
/// values that a trap would show.
pub fn end_at_traps(function: &mut Function, shows: bool) {
    for block in function.block_ids() {
        let certain =
            (0..).zip(&function[block].body).find_map(|(position, &value)| match function.parts(value) {
                (&Op::TrapIf(kind), &[fires]) if function.constant(fires).is_some() => {
                    Some((position, kind, function[value].span))
                }
                _ => None,
            });
        let block = &mut function[block];
        if let Some((position, kind, span)) = certain {
            block.body.truncate(position);
            (block.exit, block.exit_span) = (Exit::Trap(kind, Vec::new()), span);
        } else if let (Exit::Trap(_, shown), false) = (&mut block.exit, shows) {
            shown.clear();
        }
    }
    opt::prune(function);
}
