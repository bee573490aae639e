//! Goes through one function, knowing at each point what the checks before it have settled.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::numbers::{Number, Numbers, Operation, holds_float};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::sema::tree::{
    Argument, BinaryOperator, Builtin, Claim, Expr, Head, Instance, InstanceId, Kind, Local, LocalId, Part,
    Place, Root,
};

/// What `protect` covers of a function at all of its calls.
#[derive(Clone)]
pub(super) enum Cover {
    Whole,
    Parameters(Vec<bool>),
}

impl Cover {
    pub(super) fn nothing() -> Cover {
        Cover::Parameters(Vec::new())
    }

    pub(super) fn has(&self, parameter: usize) -> bool {
        match self {
            Cover::Whole => true,
            Cover::Parameters(covered) => covered.get(parameter) == Some(&true),
        }
    }

    pub(super) fn narrow(&mut self, other: Cover) {
        match self {
            Cover::Whole => *self = other,
            Cover::Parameters(covered) => {
                covered
                    .iter_mut()
                    .enumerate()
                    .for_each(|(position, covered)| *covered &= other.has(position));
            }
        }
    }
}

/// A check, and the earlier one that it repeats.
pub(super) struct Repeat {
    pub(super) span: Span,
    /// `None` if it compares a value with itself.
    pub(super) first: Option<Span>,
}

impl Repeat {
    pub(super) fn explain(&self) -> Diagnostic {
        let warning = match self.first {
            Some(first) => Diagnostic::new(Code::RepeatedCheck, "this check repeats an earlier one")
                .with_label(self.span, "its outcome is already known")
                .with_label(first, "first checked here"),
            None => Diagnostic::new(Code::RepeatedCheck, "this check compares a value with its own copy")
                .with_label(self.span, "both sides are computed in the same way"),
        };
        warning
            .with_note("the compiler is free to merge the two, so the second is no defence against a glitch")
            .with_help("write it once, and mark the function `protect` to have it made twice")
    }
}

/// A condition is taken apart this far, since a chain of `&&` is settled again at each link.
const MOST_CONJUNCTS: usize = 64;

pub(super) struct Walk<'a> {
    instances: &'a [Instance],
    locals: &'a [Local],
    numbers: Numbers<'a>,
    values: FxHashMap<LocalId, Number>,
    /// Each change of `values`, with what was there before, so that an arm can be taken back.
    changes: Vec<(LocalId, Option<Number>)>,
    /// The variables that are marked, or have had a protected value.
    protected: FxHashSet<LocalId>,
    /// Where each value, by its `id`, was checked.
    settled: FxHashMap<usize, Span>,
    /// The keys of `settled`, in order.
    checks: Vec<usize>,
    /// Whether control cannot get here.
    has_left: bool,
    repeats: Vec<Repeat>,
    calls: Vec<(InstanceId, Cover)>,
}

/// What an arm leaves behind when control reaches its end.
struct Arm {
    checks: Vec<(usize, Span)>,
    written: Vec<LocalId>,
}

impl<'a> Walk<'a> {
    /// The repeats that `protect` does not cover, and what it covers at each call.
    pub(super) fn search(
        instances: &'a [Instance],
        instance: &'a Instance,
        cover: &Cover,
        body: &'a Expr,
    ) -> (Vec<Repeat>, Vec<(InstanceId, Cover)>) {
        let (locals, count) = (&instance.locals[..], instance.signature.parameters.len());
        let is_marked = |&id: &usize| locals[id].protect.is_some() || (id < count && cover.has(id));
        let protected = (0..locals.len()).filter(is_marked).map(LocalId).collect();
        let (numbers, values, changes, settled, checks, has_left, repeats, calls) = Default::default();
        let mut walk = Walk {
            instances,
            locals,
            numbers,
            values,
            changes,
            protected,
            settled,
            checks,
            has_left,
            repeats,
            calls,
        };
        (0..count).for_each(|parameter| walk.renew(LocalId(parameter)));
        walk.expr(body);
        match cover {
            Cover::Whole => {
                (Vec::new(), walk.calls.iter().map(|(callee, _)| (*callee, Cover::Whole)).collect())
            }
            Cover::Parameters(_) => (walk.repeats, walk.calls),
        }
    }

    fn expr(&mut self, expr: &'a Expr) -> Number {
        let (operation, operands) = match &expr.kind {
            Kind::Constant(value, _) => return self.numbers.constant(value),
            Kind::Read(place) => return self.read(place),
            Kind::Not(operand) => return !self.expr(operand),
            Kind::Binary(operator, left, right) => return self.binary(*operator, left, right, expr.span),
            Kind::Call(callee, arguments) => return self.call(*callee, arguments, expr),
            Kind::Builtin(builtin, arguments) => return self.builtin(builtin, arguments, expr),
            Kind::Block(statements, tail) => {
                statements.iter().for_each(|statement| _ = self.expr(statement));
                let Some(tail) = tail else { return self.numbers.fresh(false) };
                return self.expr(tail);
            }
            Kind::Within(operand, ranges) => match &ranges[..] {
                [(low, high)] if operand.ty == Type::Bool && low == high => {
                    return if low.is_one() { self.expr(operand) } else { !self.expr(operand) };
                }
                _ => (Operation::Within(ranges), vec![self.expr(operand)]),
            },
            Kind::Length(place) => (Operation::Length, vec![self.read(place)]),
            Kind::Negate(operand) => (Operation::Negate, vec![self.expr(operand)]),
            Kind::Cast(operand) | Kind::Repeat(operand) => (Operation::Convert, vec![self.expr(operand)]),
            Kind::Aggregate(parts) => {
                let parts = parts.iter().map(|(position, part)| (*position, self.expr(part))).collect();
                return self.numbers.aggregate(&expr.ty, parts);
            }
            _ => {
                let is_protected = self.opaque(expr);
                return self.numbers.fresh(is_protected);
            }
        };
        self.numbers.of(operation, &expr.ty, operands)
    }

    /// A form whose value, if it has one, is not followed. Says whether that is protected.
    fn opaque(&mut self, expr: &'a Expr) -> bool {
        match &expr.kind {
            Kind::If(branches, otherwise) => return self.conditional(branches, otherwise.as_deref()),
            Kind::Generate(head, element) => return self.repetition(head, element, &[], expr.span),
            Kind::Loop(repeated) => {
                return self.repetition(&repeated.head, &repeated.body, &repeated.values, expr.span);
            }
            Kind::Let(local, value) => {
                let number = self.expr(value);
                self.set(*local, number);
            }
            Kind::Assign { place, operator, value } => match (self.expr(value), place.local()) {
                (number, Some(local)) if operator.is_none() && place.steps.is_empty() => {
                    self.set(local, number)
                }
                (number, _) => {
                    self.read(place);
                    self.write(place, self.numbers.is_protected(number));
                }
            },
            Kind::CopySlice { destination, source } => {
                let (_, copied) = (self.read(destination), self.read(source));
                self.write(destination, self.numbers.is_protected(copied));
            }
            Kind::Return(value) => {
                self.expr(value);
                self.has_left = true;
            }
            Kind::Break { .. } | Kind::Continue { .. } => self.has_left = true,
            _ => {}
        }
        false
    }

    fn binary(&mut self, operator: BinaryOperator, left: &'a Expr, right: &'a Expr, span: Span) -> Number {
        use BinaryOperator::*;
        let first = self.expr(left);
        let second = match operator {
            And | Or | BitAnd | BitOr if left.ty == Type::Bool => {
                self.check(first, left.span);
                let (second, arm) = self.arm(|this| {
                    this.settle(if matches!(operator, And | BitAnd) { first } else { !first }, left.span);
                    let second = this.expr(right);
                    this.check(second, right.span);
                    second
                });
                arm.into_iter().flat_map(|arm| arm.written).for_each(|local| self.renew(local));
                second
            }
            _ => self.expr(right),
        };
        if matches!(operator, Equal | NotEqual) {
            self.compare([first, second], &left.ty, span);
        }
        self.numbers.binary(operator, &left.ty, [first, second])
    }

    fn builtin(&mut self, builtin: &'a Builtin, arguments: &'a [Expr], call: &'a Expr) -> Number {
        let mut operands = vec![self.expr(&arguments[0])];
        if *builtin == Builtin::Select {
            // Both choices are evaluated, but each matters only on its own side of the condition.
            let (condition, span) = (operands[0], arguments[0].span);
            self.check(condition, span);
            for (choice, condition) in arguments[1..].iter().zip([condition, !condition]) {
                let count = self.checks.len();
                self.settle(condition, span);
                operands.push(self.expr(choice));
                self.unsettle(count);
            }
        } else {
            operands.extend(arguments[1..].iter().map(|argument| self.expr(argument)));
        }
        match (builtin, &operands[..]) {
            (Builtin::Declassify | Builtin::Debug(_), &[value]) => return value,
            (Builtin::Assert(Claim::True, _), &[claim]) => self.assert(claim, arguments[0].span),
            (Builtin::Assert(Claim::Equal, _), &[left, right]) => {
                self.compare([left, right], &arguments[0].ty, call.span);
                let claim = self.numbers.binary(BinaryOperator::Equal, &arguments[0].ty, [left, right]);
                self.assert(claim, call.span);
            }
            _ => {}
        }
        self.numbers.of(Operation::Builtin(builtin), &call.ty, operands)
    }

    fn call(&mut self, callee: InstanceId, arguments: &'a [Argument], call: &'a Expr) -> Number {
        let operands = arguments.iter().map(|argument| match argument {
            Argument::Value(value) => self.expr(value),
            Argument::Reference(place) => self.read(place),
        });
        let operands: Vec<Number> = operands.collect();
        let covered: Vec<bool> = operands.iter().map(|&operand| self.numbers.is_protected(operand)).collect();
        let (is_protected, mut is_pure) = (covered.contains(&true), true);
        self.calls.push((callee, Cover::Parameters(covered)));
        let instance = &self.instances[callee.0];
        for (argument, parameter) in arguments.iter().zip(&instance.signature.parameters) {
            if let (Argument::Reference(place), true) = (argument, parameter.mode.is_mutable()) {
                self.write(place, is_protected);
                is_pure = false;
            }
        }
        if !is_pure {
            return self.numbers.fresh(is_protected);
        }
        let number = self.numbers.of(Operation::Call(callee), &call.ty, operands);
        // All that it can do is trap.
        if call.ty.is_unit() {
            self.assert(number, call.span);
        }
        number
    }

    /// Says whether an arm gives a protected value.
    fn conditional(&mut self, branches: &'a [(Expr, Expr)], otherwise: Option<&'a Expr>) -> bool {
        let (mut arms, mut is_protected, mut shared) = (Vec::new(), false, None);
        let mut body = |this: &mut Self, condition: Option<(Number, Span)>, body: Option<&'a Expr>| {
            let (_, arm) = this.arm(|this| {
                condition.inspect(|&(holds, span)| this.settle(holds, span));
                let value = body.map(|body| this.expr(body));
                is_protected |= value.is_some_and(|value| this.numbers.is_protected(value));
            });
            // What is settled before the first arm that comes back holds after them all.
            shared = shared.or(arm.as_ref().map(|_| this.checks.len()));
            arms.extend(arm);
        };
        let before = self.checks.len();
        for (condition, taken) in branches {
            let count = self.repeats.len();
            let holds = self.expr(condition);
            // `else if x >= 0 && x < 10` only spells out its case.
            let is_of_chain =
                |first: Span| first.start >= branches[0].0.span.start && first.end <= condition.span.start;
            let found = self.repeats.split_off(count);
            self.repeats.extend(found.into_iter().filter(|repeat| !repeat.first.is_some_and(is_of_chain)));
            self.check(holds, condition.span);
            body(self, Some((holds, condition.span)), Some(taken));
            self.settle(!holds, condition.span);
        }
        body(self, None, otherwise);
        self.unsettle(shared.unwrap_or(before));
        if let [only] = &arms[..] {
            only.checks.iter().for_each(|&(id, span)| self.record(id, span));
        }
        self.has_left |= arms.is_empty();
        arms.into_iter().flat_map(|arm| arm.written).for_each(|local| self.renew(local));
        is_protected
    }

    /// Says whether the body or a `break` gives a protected value.
    fn repetition(&mut self, head: &'a Head, body: &'a Expr, values: &'a [Expr], span: Span) -> bool {
        let (variable, sources) = match head {
            Head::Range(local, range) => {
                (Some(*local), range.bounds().map(|bound| self.expr(bound)).collect())
            }
            Head::Elements(local, place) => (Some(*local), vec![self.read(place)]),
            Head::Forever | Head::While(_) => (None, Vec::new()),
        };
        self.protected
            .extend(variable.filter(|_| sources.iter().any(|&source| self.numbers.is_protected(source))));
        let written =
            self.values.keys().copied().filter(|local| self.locals[local.0].is_written_within(span));
        let written: Vec<LocalId> = written.collect();
        let mut is_protected = false;
        for part in [body].into_iter().chain(values) {
            written.iter().for_each(|&local| self.renew(local));
            self.arm(|this| {
                if let Head::While(condition) = head {
                    let holds = this.expr(condition);
                    this.settle(holds, condition.span);
                }
                let value = this.expr(part);
                is_protected |= this.numbers.is_protected(value);
            });
        }
        written.iter().for_each(|&local| self.renew(local));
        is_protected
    }

    /// Does `work`, which control may pass by, and takes back all that it has learnt.
    fn arm<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Option<Arm>) {
        let (checks, changes) = (self.checks.len(), self.changes.len());
        let had_left = self.has_left;
        let outcome = work(self);
        let mut arm = Arm { checks: self.unsettle(checks), written: Vec::new() };
        for (local, before) in self.changes.split_off(changes).into_iter().rev() {
            match before {
                Some(number) => _ = self.values.insert(local, number),
                None => _ = self.values.remove(&local),
            }
            arm.written.push(local);
        }
        arm.written.retain(|local| self.values.contains_key(local));
        (outcome, (!std::mem::replace(&mut self.has_left, had_left)).then_some(arm))
    }

    fn assert(&mut self, claim: Number, span: Span) {
        self.check(claim, span);
        self.settle(claim, span);
        self.has_left |= claim == !self.numbers.truth();
    }

    fn check(&mut self, condition: Number, span: Span) {
        // The arms of one `match` share the span of its subject.
        if let Some(&first) = self.settled.get(&condition.id).filter(|&&first| first != span) {
            self.report(condition, Repeat { span, first: Some(first) });
        }
    }

    fn compare(&mut self, [left, right]: [Number; 2], ty: &Type, span: Span) {
        // A float that differs from itself is a NaN.
        if left == right && !holds_float(ty) {
            self.report(left, Repeat { span, first: None });
        }
    }

    /// It stands for the repeats among its own parts.
    fn report(&mut self, value: Number, repeat: Repeat) {
        if !self.numbers.is_constant(value) && !self.numbers.is_protected(value) && !self.has_left {
            while self
                .repeats
                .pop_if(|part| repeat.span.start <= part.span.start && part.span.end <= repeat.span.end)
                .is_some()
            {}
            self.repeats.push(repeat);
        }
    }

    /// Notes that a check has found `holds` to be true.
    fn settle(&mut self, holds: Number, span: Span) {
        let mut waiting = vec![holds];
        for _ in 0..MOST_CONJUNCTS {
            let Some(number) = waiting.pop() else { return };
            if !self.settled.contains_key(&number.id) {
                self.record(number.id, span);
                waiting.extend(self.numbers.conjuncts(number).into_iter().flatten());
            }
        }
    }

    fn record(&mut self, id: usize, span: Span) {
        if self.settled.insert(id, span).is_none() {
            self.checks.push(id);
        }
    }

    /// Forgets all but the first `count` checks, and gives them.
    fn unsettle(&mut self, count: usize) -> Vec<(usize, Span)> {
        self.checks.drain(count..).filter_map(|id| self.settled.remove_entry(&id)).collect()
    }

    fn read(&mut self, place: &'a Place) -> Number {
        let root = match &place.root {
            Root::Temporary(value) => self.expr(value),
            Root::Local(local) => {
                if !self.values.contains_key(local) {
                    self.renew(*local);
                }
                self.values[local]
            }
        };
        place.steps.iter().fold(root, |whole, step| {
            if let Some(part) = step.part.position().and_then(|position| self.numbers.part(whole, position)) {
                return part;
            }
            let operation = match &step.part {
                Part::Member(position) => Operation::Member(*position),
                Part::Complex { imaginary } => Operation::Member(usize::from(*imaginary)),
                Part::Range { end, .. } => Operation::Range(discriminant(end)),
                _ => Operation::Index,
            };
            let operands =
                [whole].into_iter().chain(step.part.indices().map(|index| self.expr(index))).collect();
            self.numbers.of(operation, &step.ty, operands)
        })
    }

    fn write(&mut self, place: &Place, is_protected: bool) {
        if let Some(local) = place.local() {
            self.protected.extend(is_protected.then_some(local));
            self.renew(local);
        }
    }

    fn renew(&mut self, local: LocalId) {
        let number = self.numbers.fresh(self.protected.contains(&local));
        self.set(local, number);
    }

    fn set(&mut self, local: LocalId, number: Number) {
        if self.numbers.is_protected(number) {
            self.protected.insert(local);
        } else if self.locals[local.0].protect.is_some() {
            return self.renew(local);
        }
        self.changes.push((local, self.values.insert(local, number)));
    }
}
