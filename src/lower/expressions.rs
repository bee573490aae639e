//! Expressions. An operand is a scalar, or else a pointer to the value.

use dashu_int::UBig;

use super::lowerer::{Lowerer, is_in_memory};
use super::places::Location;
use crate::data::{self, TrapKind};
use crate::diagnostics::Span;
use crate::ir::{Builder, Comparison, Op, Type, Value};
use crate::sema::tree::{BinaryOperator, Expr, Kind, LocalId, Place, Root, part_of};

impl<'a> Lowerer<'a> {
    /// The value of a scalar expression.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value {
        self.produce(expr, None).expect("a scalar expression gives a value")
    }

    /// Evaluates an expression into memory that it does not read.
    pub(super) fn write(&mut self, expr: &'a Expr, destination: Value) {
        if let Some(value) = self.produce(expr, is_in_memory(&expr.ty).then_some(destination)) {
            self.at(expr.span, |this| this.store(destination, value));
        }
    }

    /// An operand that keeps its value while the code in `during` runs. It must not be written through.
    pub(super) fn operand(&mut self, expr: &'a Expr, during: Span) -> Value {
        let expr = self.without_probes(expr);
        match &expr.kind {
            _ if expr.ty.bits().is_some() => self.value(expr),
            Kind::Constant(value, name) if is_in_memory(&expr.ty) => {
                let data = self.unit.data(value, name.as_deref().unwrap_or("literal"));
                self.emit(Op::Data(data), &[], Type::POINTER)
            }
            Kind::Read(place) if !self.is_written_within(place, during) => self.locate(place).pointer(),
            _ => self.fresh(expr),
        }
    }

    /// A new slot that holds the value.
    pub(super) fn fresh(&mut self, expr: &'a Expr) -> Value {
        let slot = self.temporary(&expr.ty);
        self.write(expr, slot);
        slot
    }

    pub(super) fn is_written_within(&self, place: &Place, span: Span) -> bool {
        place.local().is_some_and(|local| self.locals[local.0].is_written_within(span))
    }

    pub(super) fn discard(&mut self, expr: &'a Expr) {
        if self.is_idle_probe(expr) {
            return;
        }
        if is_in_memory(&expr.ty) {
            self.operand(expr, expr.span.before());
        } else {
            self.produce(expr, None);
        }
    }

    /// Gives a scalar. A value that is held in memory is written to `into`, which is there for no other.
    pub(super) fn produce(&mut self, expr: &'a Expr, into: Option<Value>) -> Option<Value> {
        // Only binary operators nest thousands deep, so they go round the large stack frame of the other forms.
        self.at(expr.span, |this| match &expr.kind {
            Kind::Binary(operator, left, right) => Some(this.operation(*operator, left, right)),
            _ => this.produce_form(expr, into),
        })
    }

    fn produce_form(&mut self, expr: &'a Expr, into: Option<Value>) -> Option<Value> {
        let ty = &expr.ty;
        match (&expr.kind, into) {
            (Kind::Constant(..) | Kind::Read(_), Some(into)) => {
                let source = self.operand(expr, expr.span.before());
                self.put(into, source, ty);
            }
            (Kind::Constant(value, _), None) => {
                return Type::of(ty, &mut self.unit.fields).map(|scalar| self.constant(scalar, value.raw()));
            }
            (Kind::Read(place), None) => {
                let location = self.locate(place);
                return ty.bits().map(|_| self.read(location, ty));
            }
            (Kind::Imaginary(k), _) => {
                return Some(self.constant(Type::COMPLEX, u64::from(k.to_bits()) << 32));
            }
            (Kind::Length(place), _) => return Some(self.elements(place).1),
            (Kind::Aggregate(parts), Some(into)) => self.aggregate(parts, ty, into),
            (Kind::Repeat(element), Some(into)) => self.repeat(element, ty, into),
            (Kind::Generate(head, element), Some(into)) => self.generate(head, element, into),
            (Kind::Aggregate(_) | Kind::Repeat(_) | Kind::Generate(..), None) => {
                unreachable!("these are held in memory")
            }
            (Kind::Negate(operand), _) => {
                let operand = self.value(operand);
                return Some(self.negate(operand));
            }
            (Kind::Not(operand), _) => {
                let operand = self.value(operand);
                return Some(self.not(operand));
            }
            (Kind::Binary(..), _) => return self.produce(expr, into),
            (Kind::Within(value, ranges), _) => return Some(self.within(value, ranges)),
            (Kind::Cast(value), _) if value.ty == *ty => return self.produce(value, into),
            (Kind::Cast(value), _) => return Some(self.cast(value, ty)),
            (Kind::Call(callee, arguments), _) => return self.call_instance(*callee, arguments, into),
            (Kind::Builtin(builtin, arguments), _) => return self.builtin(builtin, arguments, ty, into),
            (Kind::CopySlice { destination, source }, _) => self.copy_slice(destination, source),
            (Kind::Let(local, value), _) => self.define(*local, value),
            (Kind::Assign { place, operator, value }, _) => self.assign(place, *operator, value),
            (Kind::Block(statements, tail), _) => {
                statements.iter().for_each(|statement| self.discard(statement));
                return match tail {
                    Some(tail) => self.produce(tail, into),
                    None => self.placeholder(ty),
                };
            }
            (Kind::If(branches, otherwise), _) => {
                return self.conditional(branches, otherwise.as_deref(), ty, into);
            }
            (Kind::Loop(repeated), _) => return self.repetition(repeated, ty, into),
            (Kind::Break { outward, value }, _) => {
                return self.leave(ty, |this| this.break_out(*outward, *value));
            }
            (Kind::Continue { outward }, _) => return self.leave(ty, |this| this.continue_on(*outward)),
            (Kind::Return(value), _) => return self.leave(ty, |this| this.return_value(value)),
        }
        None
    }

    fn aggregate(&mut self, parts: &'a [(usize, Expr)], ty: &data::Type, into: Value) {
        for (position, part) in parts {
            let offset = part_of(ty, *position).map_or(0, |(_, offset)| offset);
            let destination = self.offset(into, offset as u32);
            self.write(part, destination);
        }
    }

    fn repeat(&mut self, element: &'a Expr, array: &data::Type, into: Value) {
        let mut innermost = element;
        while let Kind::Repeat(inner) = &innermost.kind {
            innermost = inner;
        }
        let operand = self.operand(innermost, innermost.span.before());
        self.fill(into, operand, &innermost.ty, array);
    }

    fn within(&mut self, value: &'a Expr, ranges: &[(UBig, UBig)]) -> Value {
        let value = self.value(value);
        let tests = ranges.iter().map(|(low, high)| {
            let [low_bound, high_bound] =
                [low, high].map(|bound| self.constant(self.ty(value), bound.clone()));
            if low == high {
                return self.compare(Comparison::Equal, value, low_bound);
            }
            // The distance from the low end serves signed and unsigned ranges alike.
            let [distance, length] = [value, high_bound].map(|end| self.binary(Op::Subtract, end, low_bound));
            self.compare(Comparison::LessOrEqual, distance, length)
        });
        let tests: Vec<Value> = tests.collect();
        tests[1..].iter().fold(tests[0], |any, &test| self.binary(Op::Or, any, test))
    }

    fn define(&mut self, id: LocalId, value: &'a Expr) {
        let (local, value) = (&self.locals[id.0], self.without_probes(value));
        self.unit.assignments.push((value.span, local.name.clone()));
        let is_borrowed =
            !is_in_memory(&local.ty) || matches!(value.kind, Kind::Constant(..) | Kind::Read(_));
        if local.is_written() || local.protect.is_some() || !is_borrowed {
            let slot = self.variable_slot(id);
            return self.write(value, slot);
        }
        let operand = self.operand(value, Span { end: u32::MAX, ..value.span });
        self.homes.insert(id, Location::of(operand, &local.ty));
    }

    fn assign(&mut self, place: &'a Place, operator: Option<BinaryOperator>, value: &'a Expr) {
        if let Root::Local(id) = place.root {
            self.unit.assignments.push((place.span.to(value.span), self.locals[id.0].name.clone()));
        }
        if let Kind::Repeat(element) = &self.without_probes(value).kind
            && element.ty.bits().is_some()
        {
            let scalar = self.value(element);
            let destination = self.locate(place).pointer();
            return self.fill(destination, scalar, &element.ty, &value.ty);
        }
        let operand = self.operand(value, place.span);
        let location = self.locate(place);
        let operand = operator.map_or(operand, |operator| {
            let current = self.read(location, &place.ty);
            self.apply(operator, current, operand, &place.ty, value)
        });
        self.overwrite(location, operand, &place.ty);
    }

    fn copy_slice(&mut self, destination: &'a Place, source: &'a Place) {
        let (location, (from, given)) = (self.locate_to_write(destination), self.elements(source));
        let (to, wanted) = self.extent(location, &destination.ty);
        let differ = self.compare(Comparison::NotEqual, wanted, given);
        self.trap_if(differ, TrapKind::LengthMismatch);
        if let Some((element, _)) = source.elements() {
            let count = if self.function().constant(given).is_some() { given } else { wanted };
            self.copy(to, from, element, count);
        }
    }
}
