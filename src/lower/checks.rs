//! Assertions and `dbg`.

use std::sync::Arc;

use super::lowerer::{Lowerer, is_in_memory};
use crate::data::{self, TrapKind};
use crate::ir::{Builder, Exit, Op, Scalar, Shown, Type, Value};
use crate::sema::tree::{Builtin, Claim, Expr, Kind, Probe};

impl<'a> Lowerer<'a> {
    /// `ty` is that of the first operand.
    pub(super) fn assertion(
        &mut self,
        claim: Claim,
        message: Option<&str>,
        operands: &[Value],
        ty: &data::Type,
    ) {
        let message =
            message.or((claim == Claim::Near).then_some("the values differ by more than the tolerance"));
        self.unit.messages.extend(message.map(|message| (self.span, message.to_owned())));
        let holds = match claim {
            Claim::True | Claim::Assumed => {
                let fails = self.not(operands[0]);
                let kind = if claim == Claim::True { TrapKind::Assertion } else { TrapKind::Assumption };
                return self.trap_if(fails, kind);
            }
            Claim::Equal => self.equal(operands[0], operands[1], ty),
            Claim::Near => {
                let signed = matches!(ty.innermost(), data::Type::Signed(_));
                self.all_pairs(operands[0], operands[1], ty, &mut |this, a, b| {
                    this.near(a, b, operands[2], signed)
                })
            }
        };
        let failure = self.new_block();
        self.proceed_if(holds, failure);
        let success = std::mem::replace(&mut self.block, failure);
        let shown = operands[..2].iter().map(|&side| self.in_memory(side, ty)).collect();
        self.exit(Exit::Trap(TrapKind::Unequal, shown));
        self.block = success;
    }

    fn in_memory(&mut self, operand: Value, ty: &data::Type) -> Value {
        let slot = self.temporary(ty);
        self.put(slot, operand, ty);
        slot
    }

    /// Equal values are near, whatever their difference comes to: infinities too.
    fn near(&mut self, a: Value, b: Value, tolerance: Value, signed: bool) -> Value {
        let (equal, difference) = (self.scalars_equal(a, b), self.binary(Op::Subtract, a, b));
        let (distance, limit) = match self.ty(a).scalar {
            Scalar::Complex => {
                // Dividing first keeps the squares in range.
                let scaled = self.binary(Op::Unscale, difference, tolerance);
                let [re, im] = self.parts(scaled).map(|part| self.binary(Op::Multiply, part, part));
                (self.binary(Op::Add, re, im), self.constant(Type::F32, 1f32.to_bits()))
            }
            Scalar::F32 | Scalar::F64 => (self.unary(Op::Absolute, difference), tolerance),
            _ => {
                let (is_less, negated) = (self.ordered(a, b, signed, false), self.negate(difference));
                (self.select(is_less, negated, difference), tolerance)
            }
        };
        let (within, zero) =
            (self.ordered(distance, limit, false, true), self.constant(self.ty(tolerance), 0u8));
        let has_room = self.ordered(zero, tolerance, signed, false);
        let within = self.binary(Op::And, within, has_room);
        self.binary(Op::Or, equal, within)
    }

    pub(super) fn probe(&mut self, probe: &Probe, argument: &'a Expr, into: Option<Value>) -> Option<Value> {
        let (pointer, count, ty, value) = match &argument.kind {
            _ if !self.unit.shows && probe.is_of_slice && probe.is_inert => return None,
            _ if !self.unit.shows => return self.produce(argument, into).filter(|_| !probe.is_of_slice),
            Kind::Length(slice) if probe.is_of_slice => {
                let (pointer, count) = self.elements(slice);
                (pointer, count, &slice.ty, None)
            }
            _ => {
                let value = self.produce(argument, into);
                let pointer = match (value, into.filter(|_| is_in_memory(&argument.ty))) {
                    (Some(value), _) => self.in_memory(value, &argument.ty),
                    (_, Some(into)) => into,
                    _ => self.temporary(&argument.ty),
                };
                (pointer, self.index(1), &argument.ty, value)
            }
        };
        let shown = Shown { text: probe.text.clone(), ty: ty.clone(), is_slice: probe.is_of_slice };
        self.emit(Op::Show(Arc::new(shown)), &[pointer, count], Type::VOID);
        value
    }

    /// The expression as it would be written with no `dbg` around it, unless that is to print.
    pub(super) fn without_probes(&self, expr: &'a Expr) -> &'a Expr {
        match &expr.kind {
            Kind::Builtin(Builtin::Debug(probe), shown) if !self.unit.shows && !probe.is_of_slice => {
                self.without_probes(&shown[0])
            }
            _ => expr,
        }
    }

    /// Whether a statement is a `dbg` that can be left out, with the checks and the loops of its argument.
    pub(super) fn is_idle_probe(&self, statement: &Expr) -> bool {
        statement.is_inert_probe() && !self.unit.shows
    }
}
