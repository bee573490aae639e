//! Loops, the jumps out of them, and arrays that are built by one.

use dashu_int::{IBig, UBig};

use super::aggregates::array_of;
use super::constants::Event;
use super::draft::{Draft, Shape};
use super::literals::number;
use super::modules::suggest;
use super::overlap::Footprint;
use super::patterns::bound_names;
use super::places::Slicing;
use super::scope::Scope;
use super::tree::{Expr, Head, Kind, Loop, Range, Unroll};
use super::types::Class;
use super::{Checked, Checker};
use crate::data::{Type, bits};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind, LoopHead, Name, Pattern, UnaryOperator};

/// A loop whose body is being checked.
pub(super) struct OpenLoop {
    label: Option<String>,
    takes_values: bool,
    values: Vec<Draft>,
}

impl Checker<'_> {
    pub(super) fn repetition(&mut self, written: &ast::Loop, span: Span) -> Checked<Draft> {
        let unroll = written.unroll.as_ref().map(|unroll| self.unroll(unroll)).transpose();
        let (head, pattern) = match &written.head {
            LoopHead::Forever => (Ok(Head::Forever), None),
            LoopHead::While(condition) => (self.check(condition, &Type::Bool).map(Head::While), None),
            LoopHead::For { pattern, source } => (self.source(source, pattern.span), Some(pattern)),
        };
        let (diverges, frozen) = (self.frame.diverges, self.frame.frozen.len());
        if let (Ok(Head::Elements(_, place)), LoopHead::For { source, .. }) = (&head, &written.head)
            && (place.is_slice || borrowed(source).is_some())
        {
            self.frame.frozen.push(Footprint::of(place));
        }
        let takes_values = matches!(written.head, LoopHead::Forever);
        let label = written.label.as_ref().map(|label| label.text.clone());
        self.frame.loops.push(OpenLoop { label, takes_values, values: Vec::new() });
        let (unpacking, body) = self.with_variable(&head, pattern, |this| this.block(&written.body));
        let body = self.settle(body, &Type::unit());
        let values = self.frame.loops.pop().map_or_else(Vec::new, |open| open.values);
        self.frame.frozen.truncate(frozen);
        self.frame.diverges = diverges || (takes_values && values.is_empty());

        let (head, unroll, body) = (head?, unroll?, body?.after(unpacking?));
        if !takes_values {
            return Ok(Expr::unit(
                Kind::Loop(Box::new(Loop { head, body, unroll, values: Vec::new() })),
                span,
            )
            .into());
        }
        Ok(Draft::new(Shape::common(&values), span, move |this, ty| {
            Ok(Kind::Loop(Box::new(Loop { head, body, unroll, values: this.settle_all(values, ty)? })))
        }))
    }

    pub(super) fn comprehension(
        &mut self,
        pattern: &Pattern,
        source: &ast::Expr,
        element: &ast::Expr,
        span: Span,
    ) -> Checked<Draft> {
        let mark = self.mark();
        let mut head = self.source(source, pattern.span);
        let length = head.as_mut().map_err(|reported| *reported).and_then(|head| match head {
            Head::Range(_, range) => {
                self.close(mark, "the range that builds an array")?;
                let trips = self.trips(range)?;
                self.limited_length(&trips, source.span)
            }
            Head::Elements(_, place) if let Some((_, Some(length))) = place.elements() => Ok(length),
            _ => self.refuse(
                Code::NotConstant,
                "an array's length must be known at compile time",
                source.span,
                "this is a slice",
            ),
        });
        let diverges = self.frame.diverges;
        let (unpacking, element) = self.with_variable(&head, Some(pattern), |this| this.infer(element));
        self.frame.diverges = diverges;
        let (head, unpacking) = (Box::new(head?), unpacking?);
        Ok(array_of(element.shape.clone(), length?, span, |this, ty| {
            Ok(Kind::Generate(head, Box::new(this.settle(element, ty)?.after(unpacking))))
        }))
    }

    /// Checks a body in which the pattern names the loop's variable, and gives the statements that unpack it.
    fn with_variable(
        &mut self,
        head: &Checked<Head>,
        pattern: Option<&Pattern>,
        body: impl FnOnce(&mut Self) -> Draft,
    ) -> (Checked<Vec<Expr>>, Draft) {
        self.scoped(Scope::default(), |this| {
            let unpacking = match (head, pattern) {
                (Ok(Head::Range(local, _) | Head::Elements(local, _)), Some(pattern)) => {
                    _ = this.distinct(bound_names(pattern));
                    this.bind(pattern, *local)
                }
                _ => {
                    pattern.inspect(|pattern| this.bind_broken(pattern));
                    Ok(Vec::new())
                }
            };
            (unpacking, body(this))
        })
    }

    fn unroll(&mut self, written: &ast::Unroll) -> Checked<Unroll> {
        match written {
            ast::Unroll::Fully => Ok(Unroll::Fully),
            ast::Unroll::Never => Ok(Unroll::Never),
            ast::Unroll::By(factor) => {
                match bits::clamp(&self.constant_count(factor, "an unrolling factor")?, u32::MAX) {
                    0 => self.refuse(
                        Code::InvalidAttribute,
                        "a loop cannot be unrolled 0 times",
                        factor.span,
                        "expected 1 or more",
                    ),
                    factor => Ok(Unroll::By(factor)),
                }
            }
        }
    }

    /// What stands after `in`.
    fn source(&mut self, source: &ast::Expr, variable: Span) -> Checked<Head> {
        let mut innermost = source.without_parentheses();
        let mut methods = Vec::new();
        while let ExprKind::Method { receiver, method, arguments } = &innermost.kind {
            methods.push((method.last(), &arguments[..], innermost.span));
            innermost = receiver.without_parentheses();
        }
        if let ExprKind::Range { start, end, inclusive } = &innermost.kind {
            let range = self.bounds(start, end, *inclusive)?;
            let range = methods.into_iter().rev().try_fold(range, |range, (method, arguments, span)| {
                self.adapt(range, method, arguments, span)
            })?;
            return Ok(Head::Range(self.add_local(range.start.ty.clone(), variable), Box::new(range)));
        }
        let place = match borrowed(source) {
            Some((true, _)) => {
                let label = "the variable is a copy of each element, so loop over the indices to write";
                return self.refuse(Code::InvalidRange, "a loop cannot run over `&mut`", source.span, label);
            }
            Some((false, inner)) => self.place(inner, Slicing::Allowed)?,
            None => self.place(source, Slicing::Refused)?,
        };
        match place.elements() {
            Some((element, _)) => Ok(Head::Elements(self.add_local(element.clone(), variable), place)),
            None => {
                let error = Diagnostic::new(
                    Code::InvalidRange,
                    format!("a loop cannot run over `{}`", self.show(&place.ty)),
                )
                .with_label(source.span, "expected a range, an array or a slice");
                self.fail(if Class::of(&place.ty) == Class::Word {
                    error.with_fix("count up to it", source.span.before(), "0..")
                } else {
                    error
                })
            }
        }
    }

    fn bounds(&mut self, start: &ast::Expr, end: &ast::Expr, inclusive: bool) -> Checked<Range> {
        let (bounds, span) = ([self.infer(start), self.infer(end)], start.span.to(end.span));
        let [start, end] = self.alike(bounds, "..", span)?;
        let ty = match Shape::common([&start, &end]) {
            Shape::Integer(_) | Shape::Real(_) => Type::Word(32),
            shape => self.resolve(&shape, span)?,
        };
        self.require(&ty, Class::INTEGERS, "..", span)?;
        let (start, end) = (self.settle(start, &ty), self.settle(end, &ty));
        Ok(Range {
            start: start?,
            end: end?,
            inclusive,
            step: None,
            descends: false,
            is_reversed_after_step: false,
        })
    }

    fn adapt(
        &mut self,
        mut range: Range,
        method: &Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Range> {
        match method.text.as_str() {
            "rev" => {
                self.count_arguments(method, 0, arguments.len(), span)?;
                range.descends ^= true;
                range.is_reversed_after_step ^= range.step.is_some();
            }
            "step_by" if range.step.is_none() => {
                self.count_arguments(method, 1, arguments.len(), span)?;
                let step = self.infer(&arguments[0]);
                let literal_type = Type::Word(range.start.ty.bits().unwrap_or(0).max(32));
                range.step = Some(match step.shape {
                    Shape::Integer(_) => self.settle(step, &literal_type)?,
                    _ => self.settle_count(step, "a step")?,
                });
            }
            other => {
                let error =
                    Diagnostic::new(Code::InvalidRange, format!("`.{other}` cannot follow this range"))
                        .with_label(method.span, "a range takes `.rev()`, and one `.step_by(n)`");
                return self.fail(suggest(error, method, ["rev", "step_by"]));
            }
        }
        Ok(range)
    }

    /// Evaluates a constant range, and counts its values.
    fn trips(&mut self, range: &mut Range) -> Checked<UBig> {
        let mut fold = |expr: &mut Expr| {
            let value = self.evaluate(expr)?;
            *expr = Expr::constant(value.clone(), expr.span);
            Ok(number(&value))
        };
        let distance = fold(&mut range.end)? + u8::from(range.inclusive) - fold(&mut range.start)?;
        let step = range.step.as_mut().map_or(Ok(IBig::ONE), fold)?;
        match &range.step {
            Some(written) if step.is_zero() => {
                self.refuse(Code::InvalidRange, "a range's step is zero", written.span, "expected 1 or more")
            }
            _ => Ok(((distance + &step - 1u8) / step).try_into().unwrap_or_default()),
        }
    }

    pub(super) fn break_out(
        &mut self,
        label: Option<&Name>,
        value: Option<&ast::Expr>,
        span: Span,
    ) -> Checked<Draft> {
        let given = value.map(|value| self.infer(value));
        let (target, outward) = self.jump_target(label, "break", span)?;
        let open = &mut self.frame.loops[target];
        if let Some(given) = given.as_ref().filter(|_| !open.takes_values) {
            return self.refuse(
                Code::MisplacedJump,
                "only a `loop` can be left with a value",
                given.span,
                "`for` and `while` give none",
            );
        }
        let value = open.takes_values.then(|| {
            open.values.push(given.unwrap_or_else(|| Expr::unit(Kind::Block(Vec::new(), None), span).into()));
            open.values.len() - 1
        });
        Ok(Draft::new(Shape::Never, span, move |_, _| Ok(Kind::Break { outward, value })))
    }

    pub(super) fn continue_on(&mut self, label: Option<&Name>, span: Span) -> Checked<Draft> {
        let (_, outward) = self.jump_target(label, "continue", span)?;
        Ok(Draft::new(Shape::Never, span, move |_, _| Ok(Kind::Continue { outward })))
    }

    /// The loop's position among the open ones, counted from each end.
    fn jump_target(&mut self, label: Option<&Name>, keyword: &str, span: Span) -> Checked<(usize, usize)> {
        self.frame.diverges = true;
        let is_meant = |open: &OpenLoop| label.is_none_or(|label| open.label.as_ref() == Some(&label.text));
        let Some(target) = self.frame.loops.iter().rposition(is_meant) else {
            let named = label.map_or(String::new(), |label| format!(" labelled `{}`", label.text));
            return self.refuse(
                Code::MisplacedJump,
                format!("`{keyword}` outside a loop{named}"),
                span,
                "no such loop is around this",
            );
        };
        self.frame.events.push(Event::Jump(Some(target), span));
        Ok((target, self.frame.loops.len() - 1 - target))
    }
}

/// For `&x` or `&mut x`: whether it is mutable, and `x`.
pub(super) fn borrowed(expr: &ast::Expr) -> Option<(bool, &ast::Expr)> {
    match &expr.without_parentheses().kind {
        ExprKind::Unary(UnaryOperator::Borrow { mutable }, inner) => Some((*mutable, inner)),
        _ => None,
    }
}
