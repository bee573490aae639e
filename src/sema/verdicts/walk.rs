//! Follows verdicts through one function.

use std::collections::{BTreeMap, BTreeSet};

use super::carried::{Carried, Origin, State};
use crate::data::Type;
use crate::diagnostics::Span;
use crate::sema::flow::{Flow, Meeting, Merge, Paths};
use crate::sema::tree::{
    Argument, BinaryOperator, Builtin, Expr, Head, Instance, InstanceId, Kind, Local, LocalId, Part, Place,
    Root,
};
use crate::sema::types::{Class, holds};

/// What a function may do with one verdict.
#[derive(Clone, Default)]
pub(in crate::sema) struct Fate {
    pub(super) is_asserted: bool,
    /// Whether it chooses a branch, a loop's trips or an index, or is lost sight of in a callee's data.
    pub(super) decides: bool,
    pub(super) is_returned: bool,
    /// The `&mut` parameters that it is left in.
    pub(super) outputs: BTreeSet<LocalId>,
    /// An assignment that can destroy it before anything has read it.
    pub(super) overwritten_at: Option<Span>,
}

pub(super) fn holds_bool(ty: &Type) -> bool {
    holds(ty, &[Class::Bool])
}

pub(super) struct Walk<'a> {
    instances: &'a [Instance],
    locals: &'a [Local],
    paths: Paths<'a, State, Carried>,
    /// The innermost open loop.
    repeated: Span,
    fates: BTreeMap<Origin, Fate>,
    flag: Option<LocalId>,
}

impl<'a> Walk<'a> {
    /// The fate of each parameter and of each call, and a `&mut` parameter in which a `bool` is written.
    pub(super) fn follow(
        instances: &'a [Instance],
        instance: &'a Instance,
        body: &'a Expr,
    ) -> (BTreeMap<Origin, Fate>, Option<LocalId>) {
        let (locals, paths) = (&instance.locals[..], Paths::from(State::entry()));
        let mut walk =
            Walk { instances, locals, paths, repeated: Span::default(), fates: BTreeMap::new(), flag: None };
        let parameters = locals.iter().take(instance.signature.parameters.len()).enumerate();
        for (position, _) in parameters.clone() {
            walk.fates.insert(Origin::Parameter(position), Fate::default());
            walk.define(LocalId(position), &Carried::of(Origin::Parameter(position)));
        }
        walk.return_value(body);
        let Meeting { state, value } = std::mem::take(&mut walk.paths.returned);
        walk.record(&value, |fate| fate.is_returned = true);
        for (position, _) in parameters.filter(|(_, local)| local.mode.is_mutable()) {
            walk.record(&state.get(LocalId(position)), |fate| _ = fate.outputs.insert(LocalId(position)));
        }
        (walk.fates, walk.flag)
    }

    fn record(&mut self, carried: &Carried, change: impl Fn(&mut Fate)) {
        carried.verdicts().for_each(|verdict| change(self.fates.entry(verdict.origin).or_default()));
    }

    /// Records something that acts on the verdicts, after which they may be overwritten.
    fn act_on(&mut self, carried: &Carried, change: impl Fn(&mut Fate)) {
        carried.verdicts().for_each(|verdict| self.paths.state.note_read(verdict));
        self.record(carried, change);
    }

    fn decide_by(&mut self, expr: &'a Expr) {
        let carried = self.expr(expr);
        self.act_on(&carried, |fate| fate.decides = true);
    }

    fn mix(&mut self, operands: impl IntoIterator<Item = &'a Expr>) -> Carried {
        operands.into_iter().fold(Carried::default(), |all, operand| all.mixed(&self.expr(operand)))
    }

    fn effect(&mut self, expr: &'a Expr) {
        match &expr.kind {
            Kind::Length(place) => _ = self.read(place),
            Kind::Builtin(_, claims) => {
                let carried = self.mix(claims);
                self.act_on(&carried, |fate| fate.is_asserted = true);
            }
            Kind::CopySlice { destination, source } => {
                let (_, copied) = (self.read(destination), self.read(source));
                self.write(destination, &copied.whole());
            }
            Kind::Let(local, value) => {
                let carried = self.expr(value);
                self.define(*local, &carried);
            }
            Kind::Assign { place, operator, value } => self.assign(place, *operator, value, expr.span),
            Kind::Break { outward, value } => self.break_out(*outward, *value),
            Kind::Continue { outward } => self.continue_on(*outward),
            Kind::Return(value) => self.return_value(value),
            _ => {}
        }
    }

    fn block(&mut self, statements: &'a [Expr], tail: Option<&'a Expr>) -> Carried {
        for statement in statements {
            if statement.is_inert_probe() { self.pass_over(statement) } else { _ = self.expr(statement) }
        }
        let value = tail.map(|tail| self.expr(tail)).unwrap_or_default();
        for statement in statements {
            if let Kind::Let(local, _) = statement.kind {
                self.define(local, &Carried::default());
            }
        }
        value
    }

    /// The statement is not compiled, so what it does with a verdict does not count.
    fn pass_over(&mut self, statement: &'a Expr) {
        let (fates, state) = (self.fates.clone(), self.paths.state.clone());
        self.expr(statement);
        self.fates
            .iter_mut()
            .for_each(|(origin, fate)| *fate = fates.get(origin).cloned().unwrap_or_default());
        self.paths.state = state;
    }

    fn in_loop(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Carried) -> Carried {
        let outer = std::mem::replace(&mut self.repeated, span);
        let value = work(self);
        self.repeated = outer;
        value
    }

    fn call(&mut self, callee: InstanceId, arguments: &'a [Argument], span: Span) -> Carried {
        let callee = &self.instances[callee.0];
        let given = arguments.iter().map(|argument| match argument {
            Argument::Value(value) => self.expr(value).whole(),
            Argument::Reference(place) => self.read(place).whole(),
        });
        let given: Vec<Carried> = given.collect();
        let mut result = Carried::default();
        let mut written = vec![Carried::default(); arguments.len()];
        for (position, carried) in given.iter().enumerate() {
            let fate = callee.fates.get(position);
            if fate.is_none_or(|fate| fate.decides) {
                self.act_on(carried, |fate| fate.decides = true);
            }
            let Some(fate) = fate else { continue };
            if fate.is_asserted {
                self.act_on(carried, |fate| fate.is_asserted = true);
            }
            if fate.is_returned {
                result.absorb(carried);
            }
            for output in fate.outputs.iter().filter(|output| output.0 != position) {
                written[output.0].absorb(carried);
            }
        }
        for ((argument, parameter), carried) in arguments.iter().zip(&callee.locals).zip(&written) {
            if let (Argument::Reference(place), true) = (argument, parameter.is_written()) {
                self.write(place, carried);
            }
        }
        if callee.is_verdict && self.paths.state.is_reached() {
            self.fates.entry(Origin::Call(span)).or_default();
            result.absorb(&self.paths.state.give(span));
        }
        result
    }

    fn read(&mut self, place: &'a Place) -> Carried {
        let root = match &place.root {
            Root::Temporary(value) => self.expr(value),
            Root::Local(local) => self.paths.state.get(*local),
        };
        place.steps.iter().fold(root, |whole, step| {
            step.part.indices().for_each(|index| self.decide_by(index));
            match step.part {
                Part::Member(_) | Part::Element(_) => whole.part(step.part.position()),
                _ => whole.whole(),
            }
        })
    }

    fn assign(&mut self, place: &'a Place, operator: Option<BinaryOperator>, value: &'a Expr, span: Span) {
        let (given, current) = (self.expr(value), self.read(place));
        let lost = match (place.local(), known_path(place)) {
            (Some(local), path) if path.len() == place.steps.len() => {
                let mut whole = self.paths.state.get(local);
                let lost = whole.remove(&path);
                self.paths.state.set(local, whole);
                lost
            }
            _ => Carried::default(),
        };
        self.write(place, &if operator.is_some() { given.mixed(&current) } else { given });
        // Setting it to `false` loses no rejection.
        if value.ty.bits() == Some(1) && value.raw().is_some_and(|raw| raw.is_zero()) {
            return;
        }
        for verdict in lost.verdicts().filter(|&verdict| self.paths.state.has_lost(verdict)) {
            self.fates.entry(verdict.origin).or_default().overwritten_at.get_or_insert(span);
        }
    }

    /// Adds to what a place carries.
    fn write(&mut self, place: &Place, carried: &Carried) {
        let Some(local) = place.local() else { return };
        if self.locals[local.0].mode.is_mutable() && holds_bool(&place.ty) {
            self.flag.get_or_insert(local);
        }
        let (mut whole, path) = (self.paths.state.get(local), known_path(place));
        whole.insert(&path, &if path.len() == place.steps.len() { carried.clone() } else { carried.whole() });
        self.define(local, &whole);
    }
}

impl<'a> Flow<'a> for Walk<'a> {
    type State = State;
    type Value = Carried;

    fn paths(&mut self) -> &mut Paths<'a, State, Carried> {
        &mut self.paths
    }

    fn expr(&mut self, expr: &'a Expr) -> Carried {
        match &expr.kind {
            Kind::Read(place) => self.read(place),
            Kind::Aggregate(parts) => parts.iter().fold(Carried::default(), |mut whole, (position, part)| {
                whole.insert(&[*position], &self.expr(part));
                whole
            }),
            Kind::Repeat(operand)
            | Kind::Negate(operand)
            | Kind::Not(operand)
            | Kind::Within(operand, _)
            | Kind::Cast(operand) => self.expr(operand).whole(),
            Kind::Generate(head, element) => {
                self.in_loop(expr.span, |this| this.iterate(head, |this| this.expr(element)).whole())
            }
            Kind::Binary(BinaryOperator::And | BinaryOperator::Or, left, right) => {
                self.expr(left).mixed(&self.perhaps(right))
            }
            Kind::Binary(_, left, right) => self.mix([&**left, right]),
            Kind::Call(callee, arguments) => self.call(*callee, arguments, expr.span),
            Kind::Builtin(Builtin::Declassify | Builtin::Debug(_), operands) => self.expr(&operands[0]),
            Kind::Builtin(builtin, operands) if !matches!(builtin, Builtin::Assert(..)) => self.mix(operands),
            Kind::Block(statements, tail) => self.block(statements, tail.as_deref()),
            // With nothing in its arms, it decides nothing.
            Kind::If(branches, otherwise)
                if branches.iter().map(|(_, body)| body).chain(otherwise.as_deref()).all(is_empty) =>
            {
                self.mix(branches.iter().map(|(condition, _)| condition));
                Carried::default()
            }
            Kind::If(branches, otherwise) => self.conditional(branches, otherwise.as_deref()),
            Kind::Loop(repeated) => self.in_loop(expr.span, |this| this.repetition(repeated)),
            _ => {
                self.effect(expr);
                Carried::default()
            }
        }
    }

    fn branch_on(&mut self, condition: &'a Expr, _is_loop: bool) {
        self.decide_by(condition);
    }

    fn source(&mut self, head: &'a Head) -> Carried {
        match head {
            Head::Elements(_, place) => return self.read(place).part(None),
            Head::Range(_, range) => range.bounds().for_each(|bound| self.decide_by(bound)),
            Head::Forever | Head::While(_) => {}
        }
        Carried::default()
    }

    fn begin_trip(&mut self) {
        self.paths.state.age(self.repeated);
    }

    fn define(&mut self, local: LocalId, carried: &Carried) {
        let mut carried = carried.clone();
        // Most `bool` parameters never get a verdict, so they are not followed through a function's data.
        if !holds_bool(&self.locals[local.0].ty) {
            self.record(&carried.remove_parameters(), |fate| fate.decides = true);
        }
        self.paths.state.set(local, carried);
    }
}

/// The positions that lead to a place, as far as they are known.
fn known_path(place: &Place) -> Vec<usize> {
    place.steps.iter().map_while(|step| step.part.position()).collect()
}

fn is_empty(body: &Expr) -> bool {
    matches!(&body.kind, Kind::Block(statements, None) if statements.iter().all(Expr::is_inert_probe))
}
