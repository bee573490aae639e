//! Which expressions are constant, and their values.
//!
//! While an expression is checked, each thing that could tie it to run time is logged as an [`Event`].
//! The events since a [`Mark`] then tell whether the expression can be evaluated by itself.

use std::sync::Arc;

use dashu_int::UBig;

use super::draft::{Draft, Shape};
use super::modules::ModuleId;
use super::scope::{Frame, Scope};
use super::tree::{Expr, Inline, InstanceId, Kind, LocalId, Place, Root, part_of};
use super::{Checked, Checker, Reported, Wanted};
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
use crate::syntax::ast;

pub(super) enum Event {
    Variable(LocalId, Span),
    /// Out of the loop at this position among the open ones, or out of the function.
    Jump(Option<usize>, Span),
    Call(InstanceId, Span),
    /// Of `sin` or its like: the name, and the whole call.
    CompileTimeCall(Span, Span),
    /// A statement or a branch: it can be evaluated, but is no constant expression.
    Control,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    events: usize,
    locals: usize,
    loops: usize,
}

impl Checker<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark {
            events: self.frame.events.len(),
            locals: self.frame.locals.len(),
            loops: self.frame.loops.len(),
        }
    }

    fn since(&self, mark: Mark) -> &[Event] {
        &self.frame.events[mark.events..]
    }

    /// Why what was checked since `mark` cannot be evaluated by itself, and where.
    pub(super) fn run_time_cause(&self, mark: Mark) -> Option<(Span, String)> {
        self.since(mark).iter().find_map(|event| match *event {
            Event::Variable(LocalId(local), span) if local < mark.locals => {
                Some((span, format!("`{}` is a variable", self.frame.locals[local].name)))
            }
            Event::Jump(target, span) if target.is_none_or(|target| target < mark.loops) => {
                Some((span, "this jumps out of it".to_owned()))
            }
            _ => None,
        })
    }

    /// Whether what was checked since `mark` is a constant expression, where one is not required.
    /// A call of a `#[no_inline]` function is then left for run time.
    pub(super) fn is_constant(&self, mark: Mark) -> bool {
        self.since(mark).iter().all(|event| match event {
            Event::Call(callee, _) => {
                !matches!(self.definitions.instances[callee.0].inline, Some(Inline::Never))
            }
            other => matches!(other, Event::CompileTimeCall(..)),
        })
    }

    /// Forgets what was checked since `mark`, if all that it does is read variables.
    pub(super) fn discard_reads(&mut self, mark: Mark) -> bool {
        let only_reads = self.since(mark).iter().all(|event| matches!(event, Event::Variable(..)));
        if only_reads {
            self.frame.events.truncate(mark.events);
        }
        only_reads
    }

    /// Demands that what was checked since `mark` can be evaluated. It is then no part of the run-time code.
    pub(super) fn close(&mut self, mark: Mark, what: &str) -> Checked<()> {
        if let Some((span, cause)) = self.run_time_cause(mark) {
            return self.refuse(
                Code::NotConstant,
                format!("{what} must be known at compile time"),
                span,
                cause,
            );
        }
        let is_broken = self.calls_broken(mark);
        self.frame.events.truncate(mark.events);
        if is_broken { Err(Reported) } else { Ok(()) }
    }

    pub(super) fn calls_broken(&self, mark: Mark) -> bool {
        let is_broken = |callee: &InstanceId| self.definitions.instances[callee.0].body.is_none();
        self.since(mark).iter().any(|event| matches!(event, Event::Call(callee, _) if is_broken(callee)))
    }

    /// Whether what was checked since `mark`, which stands at `span`, neither writes to a variable nor jumps.
    pub(super) fn is_inert(&self, mark: Mark, span: Span) -> bool {
        self.since(mark).iter().all(|event| match *event {
            Event::Variable(LocalId(local), _) => {
                local >= mark.locals || !self.frame.locals[local].is_written_within(span)
            }
            Event::Jump(target, _) => target.is_some_and(|target| target >= mark.loops),
            _ => true,
        })
    }

    /// An expression that can be evaluated once it has its type.
    pub(super) fn constant_draft(&mut self, expr: &ast::Expr, what: &str) -> Checked<Draft> {
        let (mark, diverges) = (self.mark(), self.frame.diverges);
        let draft = self.infer(expr);
        self.frame.diverges = diverges;
        self.close(mark, what).map(|()| draft)
    }

    pub(super) fn evaluate_as(&mut self, draft: Draft, ty: &Type) -> Checked<Arc<Value>> {
        let expr = self.settle(draft, ty)?;
        self.evaluate(&expr)
    }

    /// The value of an expression that has been closed.
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Checked<Arc<Value>> {
        if let Some(value) = known_value(expr) {
            return Ok(value);
        }
        let outcome = self.evaluator.evaluate(&self.definitions.instances, &self.frame.locals, expr);
        outcome.map(Arc::new).map_err(|error| error.map_or(Reported, |error| self.report(error)))
    }

    /// A closed expression, replaced by its value.
    pub(super) fn folded(&mut self, expr: &Expr) -> Checked<Expr> {
        Ok(Expr::constant(self.evaluate(expr)?, expr.span))
    }

    /// The same for code that may never run, where a trap is no mistake.
    pub(super) fn folded_unless_it_traps(&mut self, expr: Expr) -> Checked<Expr> {
        let value = known_value(&expr).map_or_else(
            || self.evaluator.evaluate(&self.definitions.instances, &self.frame.locals, &expr).map(Arc::new),
            Ok,
        );
        match value {
            Ok(value) => Ok(Expr::constant(value, expr.span)),
            Err(Some(error)) if error.code == Code::ConstantTrapped => Ok(expr),
            Err(error) => Err(error.map_or(Reported, |error| self.report(error))),
        }
    }

    pub(super) fn constant_count(&mut self, expr: &ast::Expr, what: &str) -> Checked<UBig> {
        let draft = self.constant_draft(expr, what)?;
        self.evaluate_count(draft, what)
    }

    pub(super) fn evaluate_count(&mut self, draft: Draft, what: &str) -> Checked<UBig> {
        let count = self.settle_count(draft, what)?;
        Ok(self.evaluate(&count)?.raw())
    }

    /// The length of an array.
    pub(super) fn length(&mut self, expr: &ast::Expr) -> Checked<u32> {
        let count = self.constant_count(expr, "an array's length")?;
        self.limited_length(&count, expr.span)
    }

    pub(super) fn limited_length(&mut self, count: &UBig, span: Span) -> Checked<u32> {
        match u32::try_from(count) {
            Ok(length) if length as usize <= Limit::ValueElements.maximum() => Ok(length),
            _ => self.fail(Limit::ValueElements.exceeded(span).with_note(format!("the length is {count}"))),
        }
    }

    /// The value of an expression that is no part of the program.
    pub(super) fn outside_value(&mut self, expr: &ast::Expr, wanted: Wanted) -> Checked<Value> {
        self.frame = Frame::new(ModuleId::ROOT, Scope::default());
        self.frame.is_outside = true;
        let draft = self.constant_draft(expr, "this value")?;
        let ty = match (wanted, draft.shape.elements()) {
            (Wanted::Type(ty), _) => ty.clone(),
            (Wanted::Elements(element), Some((_, length))) => {
                self.within_limits(Type::array(element.clone(), length), expr.span)?
            }
            (Wanted::Elements(element), None) if !matches!(draft.shape, Shape::Broken) => {
                let error = Diagnostic::new(
                    Code::TypeMismatch,
                    format!("expected an array of `{}`", self.show(element)),
                );
                return self.fail(error.with_label(expr.span, "this is not an array"));
            }
            _ => self.resolve(&draft.shape, expr.span)?,
        };
        self.evaluate_as(draft, &ty).map(Arc::unwrap_or_clone)
    }
}

/// A constant or an entry of one, for which the evaluator need not load a whole table.
fn known_value(expr: &Expr) -> Option<Arc<Value>> {
    match &expr.kind {
        Kind::Constant(value, _) => Some(value.clone()),
        Kind::Read(Place { root: Root::Temporary(root), steps, .. }) => {
            let whole = known_value(root)?;
            let (_, offset) = steps.iter().try_fold((&whole.ty, 0), |(ty, offset), step| {
                part_of(ty, step.part.position()?).map(|(part, further)| (part, offset + further as usize))
            })?;
            let bytes = whole.bytes[offset..][..expr.ty.size() as usize].to_vec();
            Some(Arc::new(Value { ty: expr.ty.clone(), bytes }))
        }
        _ => None,
    }
}
