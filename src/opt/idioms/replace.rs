//! What the idioms share.

use crate::ir::{Appender, Flow, Function, Gather, Op, Run, Type, Value};

/// Lets `visit` put new code before each instruction, and name a word that takes its place.
pub(super) fn substitute(
    function: &mut Function,
    mut visit: impl FnMut(&mut Appender, Value) -> Option<Value>,
) -> bool {
    let mut changed = false;
    for block in Flow::of(function).order {
        for value in std::mem::take(&mut function[block].body) {
            let span = function[value].span;
            if let Some(equal) = visit(&mut Appender { function, block, span }, value) {
                (function[value].op, function[value].arguments) = if function[value].ty.field().is_some() {
                    (Op::ToField, [equal][..].into())
                } else {
                    let (gather, arguments) = Gather::new([Run::of(equal, 0, function.bits(value))]);
                    (Op::Gather(gather), arguments)
                };
                changed = true;
            }
            function[block].body.push(value);
        }
    }
    changed
}

/// The width of a word that is held once, and has at most `most` bits.
pub(super) fn width_up_to(function: &Function, value: Value, most: u32) -> Option<u32> {
    let ty = function[value].ty;
    Some(ty.bits()).filter(|&bits| bits <= most && ty == Type::word(bits))
}
