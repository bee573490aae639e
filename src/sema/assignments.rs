//! Assignments: plain, compound, and to several places at once.

use super::draft::{Draft, Shape};
use super::places::is_place;
use super::tree::{Expr, Kind, LocalId, Place};
use super::{Checked, Checker, all};
use crate::diagnostics::{Code, Span};
use crate::syntax::ast::{self, BinaryOperator, ExprKind, UnaryOperator};

/// The left side of `=`.
enum Target {
    Place(Place),
    Ignored(Span),
    Tuple(Vec<Target>),
    Array(Vec<Target>, Span),
}

impl Target {
    fn shape(&self, value: &Shape) -> Shape {
        match self {
            Target::Place(place) => Shape::Known(place.ty.clone()),
            Target::Ignored(span) => Shape::Open(*span).merge(value),
            Target::Tuple(members) => {
                let values =
                    value.members().unwrap_or_default().into_iter().chain(std::iter::repeat(Shape::Never));
                Shape::Tuple(members.iter().zip(values).map(|(member, value)| member.shape(&value)).collect())
            }
            Target::Array(elements, span) => {
                let value = value.elements().map_or(Shape::Never, |(element, _)| element);
                let shape = elements
                    .iter()
                    .fold(Shape::Open(*span), |shape, element| shape.merge(&element.shape(&value)));
                Shape::Array(Box::new(shape.merge(&value)), elements.len() as u32)
            }
        }
    }
}

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        operator: Option<BinaryOperator>,
        at: Span,
        target: &ast::Expr,
        value: &ast::Expr,
        span: Span,
    ) -> Checked<Draft> {
        let value = self.right_operand(operator, value);
        let kind = match operator {
            Some(operator) => {
                let place = self.assigned_place(target, at)?;
                let current = Draft::new(Shape::Known(place.ty.clone()), place.span, |_, _| {
                    Ok(Kind::Block(Vec::new(), None))
                });
                let result = self.combine(operator, at, [current, value], span)?;
                let Kind::Binary(_, _, value) = self.settle(result, &place.ty)?.kind else {
                    unreachable!("an operator makes a binary expression")
                };
                Kind::Assign { place: Box::new(place), operator: Some(operator), value }
            }
            None => match self.target(target, at)? {
                Target::Place(place) => Kind::Assign {
                    value: self.settle_boxed(value, &place.ty)?,
                    place: Box::new(place),
                    operator: None,
                },
                target => {
                    let ty = self.resolve(&target.shape(&value.shape), span)?;
                    let value = self.settle(value, &ty)?;
                    let (whole, binding) = self.hold(value);
                    // A written variable is never a mere view of its value, which the targets may overwrite.
                    self.frame.locals[whole.0].writes.insert(at);
                    let mut statements = vec![binding];
                    self.distribute(target, whole, &[], &mut statements);
                    Kind::Block(statements, None)
                }
            },
        };
        Ok(Expr::unit(kind, span).into())
    }

    fn target(&mut self, expr: &ast::Expr, at: Span) -> Checked<Target> {
        let mut parts = |parts: &[ast::Expr]| all(parts.iter().map(|part| self.target(part, at)));
        match &expr.without_parentheses().kind {
            ExprKind::Underscore => Ok(Target::Ignored(expr.span)),
            ExprKind::Tuple(members) => parts(members).map(Target::Tuple),
            ExprKind::Array(elements) => Ok(Target::Array(parts(elements)?, expr.span)),
            _ => self.assigned_place(expr, at).map(Target::Place),
        }
    }

    fn assigned_place(&mut self, expr: &ast::Expr, at: Span) -> Checked<Place> {
        if !is_place(expr)
            && !matches!(expr.kind, ExprKind::Unary(UnaryOperator::Dereference, _) | ExprKind::Error)
        {
            return self.refuse(
                Code::NotAssignable,
                "cannot assign to this",
                expr.span,
                "it is not a variable or a part of one",
            );
        }
        let place = self.value_place(expr)?;
        self.write(&place, at).map(|()| place)
    }

    /// Assigns to `target` the part of `whole` that `path` leads to.
    fn distribute(&self, target: Target, whole: LocalId, path: &[usize], statements: &mut Vec<Expr>) {
        match target {
            Target::Ignored(_) => {}
            Target::Place(place) => {
                let span = place.span;
                let part = path
                    .iter()
                    .fold(self.local_place(whole, span), |part, &position| part.part(position, span));
                let kind =
                    Kind::Assign { place: Box::new(place), operator: None, value: Box::new(part.read()) };
                statements.push(Expr::unit(kind, span));
            }
            Target::Tuple(parts) | Target::Array(parts, _) => {
                for (position, part) in parts.into_iter().enumerate() {
                    self.distribute(part, whole, &[path, &[position]].concat(), statements);
                }
            }
        }
    }
}
