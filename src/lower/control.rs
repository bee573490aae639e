//! Branches and jumps.

use super::lowerer::Lowerer;
use crate::data;
use crate::ir::{BlockId, Builder, Edge, Exit, Type, Value};
use crate::sema::tree::Expr;

/// A block where several paths meet, each with a value for one expression.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub(super) block: BlockId,
    scalar: Option<Value>,
    into: Option<Value>,
}

#[derive(Clone, Copy)]
pub(super) struct OpenLoop<'a> {
    pub(super) exit: Meeting,
    /// Where a trip ends.
    pub(super) latch: BlockId,
    pub(super) values: &'a [Expr],
}

impl<'a> Lowerer<'a> {
    pub(super) fn meeting(&mut self, ty: &data::Type, into: Option<Value>) -> Meeting {
        let (block, span) = (self.new_block(), self.span);
        let scalar =
            Type::of(ty, &mut self.unit.fields).map(|ty| self.function_mut().add_parameter(block, ty, span));
        Meeting { block, scalar, into }
    }

    /// Ends the current path at the meeting.
    fn deliver(&mut self, value: Option<&'a Expr>, meeting: Meeting) {
        let scalar = value.and_then(|value| self.produce(value, meeting.into));
        self.jump(meeting.block, scalar.into_iter().collect());
    }

    /// Goes on from the meeting.
    pub(super) fn meet(&mut self, meeting: Meeting) -> Option<Value> {
        self.block = meeting.block;
        meeting.scalar
    }

    pub(super) fn conditional(
        &mut self,
        branches: &'a [(Expr, Expr)],
        otherwise: Option<&'a Expr>,
        ty: &data::Type,
        into: Option<Value>,
    ) -> Option<Value> {
        let meeting = self.meeting(ty, into);
        for (condition, body) in branches {
            let (holds, next) = (self.value(condition), self.new_block());
            self.at(condition.span, |this| this.proceed_if(holds, next));
            self.deliver(Some(body), meeting);
            self.block = next;
        }
        self.deliver(otherwise, meeting);
        self.meet(meeting)
    }

    pub(super) fn short_circuit(&mut self, is_and: bool, left: &'a Expr, right: &'a Expr) -> Value {
        let first = self.value(left);
        let (rest, after, span) = (self.new_block(), self.new_block(), self.span);
        let settled = Edge { target: after, arguments: vec![self.constant(Type::BOOL, !is_and)] };
        self.exit(Exit::Branch(
            first,
            if is_and { [Edge::to(rest), settled] } else { [settled, Edge::to(rest)] },
        ));
        self.block = rest;
        let second = self.value(right);
        self.jump(after, vec![second]);
        self.block = after;
        self.function_mut().add_parameter(after, Type::BOOL, span)
    }

    /// An expression of the type `ty` that ends its block with `jump`.
    pub(super) fn leave(&mut self, ty: &data::Type, jump: impl FnOnce(&mut Self)) -> Option<Value> {
        jump(self);
        self.block = self.new_block();
        self.placeholder(ty)
    }

    /// Stands for the value of an expression whose end is never reached, and for unit.
    pub(super) fn placeholder(&mut self, ty: &data::Type) -> Option<Value> {
        Type::of(ty, &mut self.unit.fields).map(|ty| self.constant(ty, 0u8))
    }

    pub(super) fn break_out(&mut self, outward: usize, value: Option<usize>) {
        let OpenLoop { exit, values, .. } = self.loops[self.loops.len() - 1 - outward];
        self.deliver(value.map(|position| &values[position]), exit);
    }

    pub(super) fn continue_on(&mut self, outward: usize) {
        self.jump(self.loops[self.loops.len() - 1 - outward].latch, Vec::new());
    }
}
