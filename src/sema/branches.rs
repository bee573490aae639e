//! `if` and `match`.

use std::ops::RangeInclusive;

use dashu_int::IBig;

use super::draft::{Draft, Shape};
use super::enums::uncovered;
use super::literals::{extremes, number};
use super::tree::{Expr, Kind};
use super::types::Class;
use super::{Checked, Checker, all};
use crate::data::{Type, bits};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Arm, Block, Case, CaseKind};

impl Checker<'_> {
    pub(super) fn conditional(
        &mut self,
        branches: &[(ast::Expr, Block)],
        otherwise: Option<&Block>,
        span: Span,
    ) -> Draft {
        let before = self.frame.diverges;
        let mut all_diverge = otherwise.is_some();
        let mut body =
            |this: &mut Self, block: &Block| this.alternative(&mut all_diverge, |this| this.block(block));
        let branches: Vec<_> = branches
            .iter()
            .map(|(condition, block)| (self.check(condition, &Type::Bool), body(self, block)))
            .collect();
        let otherwise = otherwise.map(|block| body(self, block));
        self.frame.diverges = before || all_diverge;
        choice(branches, otherwise, span)
    }

    /// Checks one of the ways that control may take.
    fn alternative(&mut self, all_diverge: &mut bool, check: impl FnOnce(&mut Self) -> Draft) -> Draft {
        self.frame.diverges = false;
        let draft = check(self);
        *all_diverge &= self.frame.diverges;
        draft
    }

    /// A `match` becomes a chain of `if`, whose `else` is the last arm.
    pub(super) fn matching(&mut self, scrutinee: &ast::Expr, arms: &[Arm], span: Span) -> Checked<Draft> {
        let value = self.check_alone(scrutinee);
        let (before, mut all_diverge) = (self.frame.diverges, true);
        let cases = value.and_then(|value| {
            if !matches!(Class::of(&value.ty), Class::Word | Class::Signed | Class::Bool | Class::Enum) {
                let message = format!("cannot match on `{}`", self.show(&value.ty));
                return self.refuse(
                    Code::InvalidPattern,
                    message,
                    value.span,
                    "expected an integer, a `bool` or an enum",
                );
            }
            let cases =
                all(arms.iter().map(|arm| all(arm.cases.iter().map(|case| self.case(case, &value.ty)))))?;
            self.require_exhaustive(cases.iter().flatten().collect(), &value)?;
            Ok((cases, value))
        });
        let mut bodies: Vec<Draft> =
            arms.iter().map(|arm| self.alternative(&mut all_diverge, |this| this.infer(&arm.body))).collect();
        self.frame.diverges = before || all_diverge;

        let (cases, value) = cases?;
        let width = value.ty.bits().unwrap_or(0);
        let (local, binding) = self.hold(value);
        let last = bodies.pop();
        let conditions = cases.into_iter().map(|ranges| {
            let raw = |bound: &IBig| bits::unsigned(bound.clone(), width);
            let ranges = ranges.iter().map(|range| (raw(range.start()), raw(range.end()))).collect();
            let value = Box::new(self.local_place(local, scrutinee.span).read());
            Ok(Expr { kind: Kind::Within(value, ranges), ty: Type::Bool, span: scrutinee.span })
        });
        let chain = choice(conditions.zip(bodies).collect(), last, span);
        Ok(Draft::new(chain.shape.clone(), span, |this, ty| {
            Ok(Kind::Block(vec![binding], Some(this.settle_boxed(chain, ty)?)))
        }))
    }

    fn case(&mut self, case: &Case, ty: &Type) -> Checked<RangeInclusive<IBig>> {
        if matches!((ty, &case.kind), (Type::Enum(_), CaseKind::Range { .. })) {
            return self.refuse(
                Code::InvalidPattern,
                "variants have no order",
                case.span,
                "list them with `|`",
            );
        }
        let (least, greatest) = extremes(ty.underlying());
        let mut value = |expr: &ast::Expr| {
            let draft = self.constant_draft(expr, "a pattern")?;
            self.evaluate_as(draft, ty).map(|value| number(&value))
        };
        let range = match &case.kind {
            CaseKind::Wildcard => least..=greatest,
            CaseKind::Value(expr) => value(expr).map(|value| value.clone()..=value)?,
            CaseKind::Range { start, end, inclusive } => {
                let start = start.as_ref().map_or(Ok(least), &mut value);
                let end = end.as_ref().map_or(Ok(greatest), &mut value);
                start?..=end? - u8::from(!inclusive)
            }
        };
        if range.is_empty() {
            return self.refuse(Code::InvalidPattern, "this range is empty", case.span, "it matches nothing");
        }
        Ok(range)
    }

    fn require_exhaustive(&mut self, mut ranges: Vec<&RangeInclusive<IBig>>, value: &Expr) -> Checked<()> {
        let (mut next, mut gap_end) = extremes(&value.ty);
        ranges.sort_by_key(|range| range.start());
        for range in &ranges {
            if *range.start() > next {
                gap_end = range.start() - 1u8;
                break;
            }
            next = next.max(range.end() + 1u8);
        }
        let missing = match &value.ty {
            Type::Enum(enumeration) => uncovered(enumeration, &ranges),
            _ if next > gap_end => None,
            Type::Bool => Some(format!("`{}`", next.is_one())),
            _ if next == gap_end => Some(format!("`{next}`")),
            _ => Some(format!("`{next}..={gap_end}`")),
        };
        let Some(missing) = missing else { return Ok(()) };
        let error =
            Diagnostic::new(Code::NonExhaustiveMatch, format!("this `match` has no arm for {missing}"))
                .with_label(value.span, format!("this is `{}`", value.ty))
                .with_help("add an arm for it, or end with `_ => …`");
        self.fail(error)
    }
}

fn choice(branches: Vec<(Checked<Expr>, Draft)>, otherwise: Option<Draft>, span: Span) -> Draft {
    let shape = Shape::common(branches.iter().map(|(_, body)| body).chain(&otherwise));
    let is_complete = otherwise.is_some();
    let gives_value = !matches!(&shape, Shape::Never | Shape::Broken)
        && shape.members().is_none_or(|members| !members.is_empty());
    Draft::new(
        if is_complete || shape.is_broken() { shape } else { Shape::Known(Type::unit()) },
        span,
        move |this, ty| {
            if !is_complete && (gives_value || !ty.is_unit()) {
                let error = Diagnostic::new(Code::TypeMismatch, "an `if` without `else` has no value")
                    .with_label(
                        Span { end: span.start + 2, ..span },
                        "nothing is given when no condition holds",
                    )
                    .with_help(if ty.is_unit() {
                        "add an `else`, or a `;` after the value"
                    } else {
                        "add an `else`"
                    });
                return this.fail(error);
            }
            let branches = all(branches.into_iter().map(|(condition, body)| {
                let body = this.settle(body, ty)?;
                Ok((condition?, body))
            }));
            let otherwise = otherwise.map(|body| this.settle_boxed(body, ty)).transpose();
            Ok(Kind::If(branches?, otherwise?))
        },
    )
}
