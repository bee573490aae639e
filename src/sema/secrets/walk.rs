//! Follows secrets through one function.

use rustc_hash::FxHashSet;

use super::secrecy::{Secrecy, State};
use super::{Analysis, Leak, Sink, Step, Summary};
use crate::data::Type;
use crate::diagnostics::{Limit, Span};
use crate::sema::flow::{Flow, Meeting, Merge, Paths};
use crate::sema::tree::{
    Argument, BinaryOperator, Builtin, Expr, Head, InstanceId, Kind, Local, LocalId, Part, Place, Root,
};

pub(super) struct Walk<'w, 'a> {
    analysis: &'w mut Analysis<'a>,
    locals: &'a [Local],
    paths: Paths<'a, State, Secrecy>,
    leaks: Vec<Leak>,
    leaked_at: FxHashSet<Span>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub(super) fn summarise(
        analysis: &'w mut Analysis<'a>,
        locals: &'a [Local],
        parameters: Vec<Secrecy>,
        body: &'a Expr,
    ) -> Summary {
        let (leaks, leaked_at) = Default::default();
        let mut walk = Walk { analysis, locals, paths: Paths::from(State::entry()), leaks, leaked_at };
        let ids = (0..parameters.len()).map(LocalId);
        ids.clone().zip(parameters).for_each(|(id, secrecy)| walk.paths.state.set(id, secrecy));
        walk.return_value(body);
        let Meeting { state, value } = walk.paths.returned;
        Summary { result: value, parameters: ids.map(|id| state.get(id)).collect(), leaks: walk.leaks }
    }

    fn form(&mut self, expr: &'a Expr) -> Secrecy {
        match &expr.kind {
            Kind::Read(place) => return self.read(place),
            Kind::Aggregate(parts) => return self.aggregate(parts, &expr.ty),
            Kind::Repeat(operand)
            | Kind::Negate(operand)
            | Kind::Not(operand)
            | Kind::Within(operand, _)
            | Kind::Cast(operand) => {
                return self.expr(operand);
            }
            Kind::Generate(head, element) => return self.iterate(head, |this| this.expr(element)),
            Kind::Binary(operator, left, right) => return self.binary(*operator, left, right),
            Kind::Call(callee, arguments) => return self.call(*callee, arguments),
            Kind::Builtin(builtin, arguments) => return self.builtin(builtin, arguments),
            Kind::Block(statements, tail) => {
                statements.iter().for_each(|statement| _ = self.expr(statement));
                return tail.as_ref().map_or(Secrecy::Public, |tail| self.expr(tail));
            }
            Kind::If(branches, otherwise) => return self.conditional(branches, otherwise.as_deref()),
            Kind::Loop(repeated) => return self.repetition(repeated),
            Kind::Constant(..) | Kind::Imaginary(_) => {}
            Kind::Length(place) => _ = self.read(place),
            Kind::CopySlice { destination, source } => {
                let (_, copied) = (self.read(destination), self.read(source));
                self.write(destination, &copied);
            }
            Kind::Let(local, value) => {
                let secrecy = self.expr(value);
                self.define(*local, &secrecy);
            }
            Kind::Assign { place, operator, value } => self.assign(place, *operator, value),
            Kind::Break { outward, value } => self.break_out(*outward, *value),
            Kind::Continue { outward } => self.continue_on(*outward),
            Kind::Return(value) => self.return_value(value),
        }
        Secrecy::Public
    }

    fn require_public(&mut self, expr: &'a Expr, sink: Sink) {
        let secrecy = self.expr(expr);
        self.refuse(&secrecy, sink, expr.span);
    }

    /// Of several operands that leak in one way, the first secret one is reported.
    fn refuse_any(&mut self, operands: &[(Secrecy, Span)], sink: Sink) {
        if let Some((secrecy, span)) = operands.iter().find(|(secrecy, _)| secrecy.trail().is_some()) {
            self.refuse(secrecy, sink, *span);
        }
    }

    fn refuse(&mut self, secrecy: &Secrecy, sink: Sink, span: Span) {
        if let Some(trail) = secrecy.trail() {
            self.record(Leak { sink, span, trails: vec![(trail, None)] });
        }
    }

    fn record(&mut self, leak: Leak) {
        if self.leaked_at.insert(leak.span) {
            self.leaks.push(leak);
        }
    }

    fn aggregate(&mut self, parts: &'a [(usize, Expr)], ty: &Type) -> Secrecy {
        let mut whole = Secrecy::Public;
        for (position, part) in parts {
            let secrecy = self.expr(part);
            match ty {
                Type::Record(record) => *whole.member_mut(*position, record.members.len()) = secrecy,
                _ => _ = whole.absorb(&secrecy),
            }
        }
        whole
    }

    fn binary(&mut self, operator: BinaryOperator, left: &'a Expr, right: &'a Expr) -> Secrecy {
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            self.require_public(left, Sink::Branch);
            return self.perhaps(right);
        }
        let operands = [(self.expr(left), left.span), (self.expr(right), right.span)];
        self.combine(operator, &operands, right)
    }

    fn combine(
        &mut self,
        operator: BinaryOperator,
        operands: &[(Secrecy, Span); 2],
        right: &Expr,
    ) -> Secrecy {
        // Every target multiplies, in place of dividing an integer by a constant.
        let is_product =
            matches!((&right.kind, &right.ty), (Kind::Constant(..), Type::Word(_) | Type::Signed(_)));
        if matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder) && !is_product {
            self.refuse_any(operands, Sink::Division);
            return Secrecy::Public;
        }
        operands[0].0.whole().with(&operands[1].0.whole())
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: &'a [Expr]) -> Secrecy {
        let operand = |argument: &'a Expr| match (builtin, &argument.kind) {
            (Builtin::Debug(probe), Kind::Length(slice)) if probe.is_of_slice => {
                (self.read(slice), argument.span)
            }
            _ => (self.expr(argument), argument.span),
        };
        let operands: Vec<_> = arguments.iter().map(operand).collect();
        match builtin {
            Builtin::Debug(_) => self.refuse_any(&operands, Sink::Debug),
            Builtin::Assert(..) => self.refuse_any(&operands, Sink::Assertion),
            Builtin::Declassify => {}
            _ => return operands.iter().fold(Secrecy::Public, |all, (operand, _)| all.with(operand)),
        }
        Secrecy::Public
    }

    fn call(&mut self, callee: InstanceId, arguments: &'a [Argument]) -> Secrecy {
        let mut given = vec![(Secrecy::Public, Span::default()); arguments.len()];
        let mut order: Vec<_> = arguments.iter().enumerate().collect();
        order.sort_by_key(|(_, argument)| matches!(argument, Argument::Reference(_)));
        for (position, argument) in order {
            given[position] = match argument {
                Argument::Value(value) => (self.expr(value), value.span),
                Argument::Reference(place) => (self.read(place), place.span),
            };
        }
        let (given, spans): (Vec<_>, Vec<_>) = given.into_iter().unzip();
        let Some(summary) = self.analysis.summary(callee, &given, false) else { return Secrecy::Public };
        for leak in &summary.leaks {
            let origin = self.analysis.steps[leak.trails[0].0.0].origin;
            let outer = origin.and_then(|origin| Some((given[origin].trail()?, Some(spans[origin]))));
            self.record(Leak { trails: outer.into_iter().chain(leak.trails.clone()).collect(), ..*leak });
        }
        // What comes out goes on from the trail of the argument that it was computed from.
        let outside = |this: &Self, inner: &Secrecy| {
            inner.map(&mut |trail| {
                this.analysis.steps[trail.0].origin.and_then(|origin| given[origin].trail()).unwrap_or(trail)
            })
        };
        let parameters = &self.analysis.instances[callee.0].signature.parameters;
        for ((argument, parameter), after) in arguments.iter().zip(parameters).zip(&summary.parameters) {
            if let (Argument::Reference(place), true) = (argument, parameter.mode.is_mutable()) {
                self.write(place, &outside(self, after));
            }
        }
        outside(self, &summary.result)
    }

    fn read(&mut self, place: &'a Place) -> Secrecy {
        let root = match &place.root {
            Root::Temporary(value) => self.expr(value),
            Root::Local(_) => Secrecy::Public,
        };
        for step in &place.steps {
            let indices: Vec<_> = step.part.indices().map(|index| (self.expr(index), index.span)).collect();
            self.refuse_any(&indices, Sink::Index);
        }
        let root = place.local().map_or(root, |local| {
            self.paths.state.get(local).with(&self.analysis.declared(&self.locals[local.0].ty))
        });
        place.steps.iter().fold(root, |whole, step| {
            if let Part::Member(position) = step.part { whole.member(position) } else { whole }
        })
    }

    fn assign(&mut self, place: &'a Place, operator: Option<BinaryOperator>, value: &'a Expr) {
        let (given, current) = (self.expr(value), self.read(place));
        let secrecy = match operator {
            Some(operator) => self.combine(operator, &[(current, place.span), (given, value.span)], value),
            None => given,
        };
        self.write(place, &secrecy);
    }

    /// A write to a part of an array or of a scalar leaves the rest as secret as it was.
    fn write(&mut self, place: &Place, secrecy: &Secrecy) {
        let Some(local) = place.local() else { return };
        let secrecy = self.reaching(local, place.span, secrecy);
        let mut whole = self.paths.state.get(local);
        let (mut part, mut ty, mut is_replaced) = (&mut whole, &self.locals[local.0].ty, true);
        for step in &place.steps {
            match (&step.part, ty) {
                (Part::Member(position), Type::Record(record)) => {
                    part = part.member_mut(*position, record.members.len())
                }
                _ => is_replaced = false,
            }
            ty = &step.ty;
        }
        *part = if is_replaced { secrecy } else { std::mem::take(part).with(&secrecy) };
        self.paths.state.set(local, whole);
    }

    /// Adds a variable to each trail, unless it has no name or the trail already ends in it.
    fn reaching(&mut self, local: LocalId, span: Span, secrecy: &Secrecy) -> Secrecy {
        let name = self.locals[local.0].name.as_str();
        secrecy.map(&mut |trail| match self.analysis.steps[trail.0] {
            Step { name: last, .. } if name.is_empty() || name == last => trail,
            Step { origin, .. } => self.analysis.add(Step { previous: Some(trail), origin, name, span }),
        })
    }
}

impl<'a> Flow<'a> for Walk<'_, 'a> {
    type State = State;
    type Value = Secrecy;

    fn paths(&mut self) -> &mut Paths<'a, State, Secrecy> {
        &mut self.paths
    }

    fn expr(&mut self, expr: &'a Expr) -> Secrecy {
        // A tree and the trees of its callees are on the stack together.
        if self.analysis.depth > 2 * Limit::TreeHeight.maximum() {
            self.analysis.passed = Some(Limit::TreeHeight);
        }
        if self.analysis.passed.is_some() {
            return Secrecy::Public;
        }
        self.analysis.depth += 1;
        let secrecy = self.form(expr);
        self.analysis.depth -= 1;
        match expr.kind {
            Kind::Builtin(Builtin::Declassify, _) => secrecy,
            _ => secrecy.with(&self.analysis.declared(&expr.ty)),
        }
    }

    fn branch_on(&mut self, condition: &'a Expr, is_loop: bool) {
        self.require_public(condition, if is_loop { Sink::LoopBound } else { Sink::Branch });
    }

    fn source(&mut self, head: &'a Head) -> Secrecy {
        match head {
            Head::Elements(_, place) => return self.read(place),
            Head::Range(_, range) => {
                let bounds: Vec<_> = range.bounds().map(|bound| (self.expr(bound), bound.span)).collect();
                self.refuse_any(&bounds, Sink::LoopBound);
            }
            Head::Forever | Head::While(_) => {}
        }
        Secrecy::Public
    }

    fn define(&mut self, local: LocalId, secrecy: &Secrecy) {
        let secrecy = self.reaching(local, self.locals[local.0].span, secrecy);
        self.paths.state.set(local, secrecy);
    }
}
