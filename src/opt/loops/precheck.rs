//! Tests an index that moves steadily once, before its loop, at both ends of its range.
//!
//! A counted loop has no other way out, so it would reach the failing trip or trap before it; and
//! which trap ends a kernel, and what it leaves in its outputs, is unspecified.

use super::closed::Closed;
use super::hoist::add_preheaders;
use super::nest::{Affine, Evolution};
use crate::data::TrapKind;
use crate::ir::{Appender, BlockId, Builder, Comparison, Exit, Flow, Function, Op, Type, Value};

const FAILS: Op = Op::TrapIf(TrapKind::OutOfBounds);

/// It moves each check out of one loop. An outer loop can take it further out, once what it needs is hoisted.
pub fn check_before_loops(function: &mut Function) -> bool {
    add_preheaders(function);
    let (flow, mut changed) = (Flow::of(function), false);
    for shape in &flow.loops {
        let Some(closed) = Closed::of(function, &flow, shape).filter(|it| it.count.is_exact) else {
            continue;
        };
        for &block in shape.blocks.iter().filter(|&&block| flow.depth(block) == shape.depth) {
            let Some(guards) = fixed_guards(function, &closed.evolution, block) else { continue };
            for check in function[block].body.clone() {
                changed |= function[check].op == FAILS
                    && move_out(function, &closed, check, guards.clone()).is_some();
            }
        }
    }
    changed
}

/// The outcomes on which it depends whether a trip runs a block, if they are the same in all trips.
fn fixed_guards(
    function: &Function,
    evolution: &Evolution,
    mut block: BlockId,
) -> Option<Vec<(Value, bool)>> {
    let mut guards = Vec::new();
    while !evolution.is_always_run(block) {
        let &[before] = evolution.flow.predecessors(block) else { return None };
        match &function[before].exit {
            _ if evolution.flow.depth(before) != evolution.shape.depth => return None,
            Exit::Branch(condition, [taken, other])
                if !evolution.defines(*condition) && taken.target != other.target =>
            {
                guards.push((*condition, taken.target == block))
            }
            Exit::Jump(_) => {}
            _ => return None,
        }
        block = before;
    }
    Some(guards)
}

fn move_out(
    function: &mut Function,
    closed: &Closed,
    check: Value,
    mut guards: Vec<(Value, bool)>,
) -> Option<()> {
    let (evolution, mut fails) = (&closed.evolution, function[check].arguments[0]);
    while let (Op::And, &[a, b]) = function.parts(fails)
        && evolution.defines(a) != evolution.defines(b)
    {
        let (guard, rest) = if evolution.defines(a) { (b, a) } else { (a, b) };
        guards.push((guard, true));
        fails = rest;
    }
    let moving = match function.parts(fails) {
        (Op::Constant(_), _) => return None,
        _ if !evolution.defines(fails) => None,
        (Op::Compare(Comparison::LessOrEqual), &[length, index]) if !evolution.defines(length) => {
            Some((length, Walk::of(function, evolution, index)?))
        }
        _ => return None,
    };
    let before = &mut Appender { span: function[check].span, function, block: evolution.entrance };
    let mut reasons =
        moving.map_or_else(|| vec![fails], |(length, walk)| walk.leaves(before, closed, length));
    // They stay apart only for an outer loop to take them further.
    if evolution.shape.parent.is_none() {
        reasons = Vec::from_iter(reasons.into_iter().reduce(|any, one| before.binary(Op::Or, any, one)));
    }
    let runs = guards.into_iter().fold(before.constant(Type::BOOL, true), |all, (guard, outcome)| {
        let holds = if outcome { guard } else { before.not(guard) };
        before.binary(Op::And, all, holds)
    });
    for reason in reasons {
        let fails = before.binary(Op::And, runs, reason);
        before.emit(FAILS, &[fails], Type::VOID);
    }
    before.function[check].arguments[0] = before.constant(Type::BOOL, false);
    Some(())
}

/// An index as a sum of parts. Each is its value in the first trip and its stride, perhaps times a value from outside.
struct Walk(Vec<(Affine, u32, Option<Value>)>);

impl Walk {
    fn of(function: &Function, evolution: &Evolution, index: Value) -> Option<Walk> {
        let form = Some(evolution.form(function, index)).filter(|_| function[index].ty == Type::INDEX)?;
        let parts = form.terms.iter().map(|&(term, factor)| {
            let (steady, scale) = match function.parts(term) {
                (Op::Multiply, &[a, b])
                    if evolution.defines(term) && evolution.defines(a) != evolution.defines(b) =>
                {
                    if evolution.defines(a) { (a, Some(b)) } else { (b, Some(a)) }
                }
                _ => (term, None),
            };
            let stride = evolution.stride(steady)?.wrapping_mul(factor);
            Some((Affine::default().plus(factor, &evolution.first(function, steady)), stride, scale))
        });
        let constant = (Affine { constant: form.constant, ..Affine::default() }, 0, None);
        parts.chain([Some(constant)]).collect::<Option<_>>().map(Walk)
    }

    /// The reasons for which it may leave an array. No length reaches 2^31, so a step from inside to inside is what its sign says.
    fn leaves(self, code: &mut Appender, closed: &Closed, length: Value) -> Vec<Value> {
        let ((goes_on, passes), zero) = (closed.count.emit(code, 0), code.index(0));
        let (later, mut ends) = (code.select(goes_on, passes, zero), [zero; 2]);
        for (first, stride, scale) in self.0 {
            let parts = [first.emit(code), code.index(stride)];
            for (sum, part) in ends.iter_mut().zip(parts) {
                let part = scale.map_or(part, |scale| code.binary(Op::Multiply, part, scale));
                *sum = code.binary(Op::Add, *sum, part);
            }
        }
        let ([first, stride], half) = (ends, code.constant(Type::word(64), 1u32 << 31));
        let (descends, back) =
            (code.compare(Comparison::SignedLess, stride, zero), code.binary(Op::Subtract, zero, stride));
        let step = code.select(descends, back, stride);
        let (distance, way) = (
            code.emit(Op::MultiplyWide, &[later, step], Type::word(64)),
            code.binary(Op::Multiply, later, stride),
        );
        let last = code.binary(Op::Add, first, way);
        [(half, distance), (length, first), (length, last)]
            .map(|(limit, value)| code.compare(Comparison::LessOrEqual, limit, value))
            .into()
    }
}
