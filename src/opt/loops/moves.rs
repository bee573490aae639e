//! Writes long copies and fills as loops, so that their trips can be shared like any others.

use crate::ir::{Appender, Builder, Comparison, Edge, Exit, Function, Op, Type, Value};
use crate::opt::target::Target;

/// A move of fewer pieces is over before the clusters have started.
const FEWEST_PIECES: u32 = 48;

pub fn write_as_loops(function: &mut Function, target: &Target) -> bool {
    let count = function.blocks.len();
    for block in function.block_ids() {
        for at in (0..function[block].body.len()).rev() {
            let value = function[block].body[at];
            let Some((ty, element)) = piece(function, value, target) else { continue };
            let (old, [header, after]) = (function[value].clone(), [(); 2].map(|()| function.add_block()));
            function[after].body = function[block].body.drain(at..).skip(1).collect();
            (function[after].exit, function[after].exit_span) =
                (std::mem::take(&mut function[block].exit), function[block].exit_span);
            let code = &mut Appender { function, block, span: old.span };
            let (pieces, zero) =
                (code.binary_constant(Op::Multiply, old.arguments[2], element), code.index(0));
            let pieces = code.binary_constant(Op::Divide { signed: false }, pieces, ty.size());
            let any = code.compare(Comparison::NotEqual, pieces, zero);
            code.exit(Exit::Branch(any, [Edge { target: header, arguments: vec![zero] }, Edge::to(after)]));
            code.block = header;
            let done = code.function.add_parameter(header, Type::INDEX, old.span);
            let offset = code.binary_constant(Op::Multiply, done, ty.size());
            let moved = match old.op {
                Op::Fill => old.arguments[1],
                _ => {
                    let from = code.binary(Op::Offset, old.arguments[1], offset);
                    code.load(from, ty)
                }
            };
            let (to, next) =
                (code.binary(Op::Offset, old.arguments[0], offset), code.binary_constant(Op::Add, done, 1u8));
            code.store(to, moved);
            let again = code.compare(Comparison::NotEqual, next, pieces);
            code.exit(Exit::Branch(again, [Edge { target: header, arguments: vec![next] }, Edge::to(after)]));
        }
    }
    function.blocks.len() > count
}

/// What one trip moves, and the bytes of an element.
fn piece(function: &Function, value: Value, target: &Target) -> Option<(Type, u32)> {
    let (op, &[to, from, count]) = function.parts(value) else { return None };
    let count = function.small_constant(count);
    let (ty, element) = match op {
        // Narrow elements are filled a word at a time by the expansion.
        Op::Fill if function[from].ty.size() >= 4 => (function[from].ty, function[from].ty.size()),
        Op::Copy(element) if function.root(to) != function.root(from) => {
            let (element, pair) =
                (u32::try_from(element.size()).ok()?, Some(Type::COMPLEX).filter(|_| target.has.pairs));
            let mut types = pair.into_iter().chain([32, 16, 8].map(Type::word));
            (types.find(|ty| element.wrapping_mul(count.unwrap_or(1)).is_multiple_of(ty.size()))?, element)
        }
        _ => return None,
    };
    count
        .is_none_or(|count| count.saturating_mul(element) / ty.size() >= FEWEST_PIECES)
        .then_some((ty, element))
}
