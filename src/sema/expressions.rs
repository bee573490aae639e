//! Hands each form of expression to the code that checks it.

use std::sync::Arc;

use super::constants::Event;
use super::draft::Draft;
use super::tree::{Expr, Kind};
use super::{Checked, Checker, Reported};
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind};

impl Checker<'_> {
    /// Checks all of an expression that does not depend on its context.
    pub(super) fn infer(&mut self, expr: &ast::Expr) -> Draft {
        // Only binary operators nest thousands deep, so they go round the large stack frame of the other forms.
        let draft = self.deeper(expr.span, |this| match &expr.kind {
            ExprKind::Binary { operator, operator_span, left, right } => {
                this.binary(*operator, *operator_span, left, right, expr.span)
            }
            _ => this.infer_form(expr),
        });
        draft.unwrap_or_else(|Reported| Draft::broken(expr.span))
    }

    pub(super) fn check(&mut self, expr: &ast::Expr, ty: &Type) -> Checked<Expr> {
        let draft = self.infer(expr);
        self.settle(draft, ty)
    }

    pub(super) fn check_alone(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let draft = self.infer(expr);
        self.settle_alone(draft)
    }

    pub(super) fn infer_all(&mut self, exprs: &[ast::Expr]) -> Vec<Draft> {
        exprs.iter().map(|expr| self.infer(expr)).collect()
    }

    fn infer_form(&mut self, expr: &ast::Expr) -> Checked<Draft> {
        let span = expr.span;
        if let ExprKind::Block(_)
        | ExprKind::If { .. }
        | ExprKind::Match { .. }
        | ExprKind::Loop(_)
        | ExprKind::Assign { .. } = expr.kind
        {
            self.frame.events.push(Event::Control);
        }
        match &expr.kind {
            ExprKind::Integer { value, suffix } => self.integer(value, suffix.as_ref(), false, span),
            ExprKind::Real { digits, suffix } => self.real(digits, suffix.as_ref(), false, span),
            ExprKind::Imaginary { digits } => self.imaginary(digits, span),
            ExprKind::Bool(truth) => Ok(Expr::scalar(Type::Bool, *truth, span).into()),
            ExprKind::Bytes(bytes) => self.bytes(bytes, span),
            ExprKind::Text(_) => {
                let error = Diagnostic::new(Code::TypeMismatch, "a string is not a value")
                    .with_label(span, "it only names a test, or is an assertion's message");
                self.fail(error.with_fix("write text as bytes", span.before(), "b"))
            }
            ExprKind::Constant(block) => {
                let draft = self.constant_draft(block, "a `const` block")?;
                self.operation(draft.shape.clone(), span, |this, ty| {
                    Ok(Kind::Constant(this.evaluate_as(draft, ty)?, None))
                })
            }
            ExprKind::Path(_) | ExprKind::Field(..) | ExprKind::Index(..) => self.read(expr),
            ExprKind::Parenthesised(inner) => Ok(self.infer(inner)),
            ExprKind::Tuple(members) => Ok(self.tuple(members, span)),
            ExprKind::Array(elements) => self.array(elements, span),
            ExprKind::Repeat(element, count) => self.repeat(element, count, span),
            ExprKind::Comprehension { pattern, source, element } => {
                self.comprehension(pattern, source, element, span)
            }
            ExprKind::Struct { path, fields, base } => {
                self.struct_literal(path, fields, base.as_deref(), span)
            }
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, span),
            ExprKind::Assign { operator, operator_span, place, value } => {
                self.assignment(*operator, *operator_span, place, value, span)
            }
            ExprKind::Cast(value, ty) => self.cast(value, ty, span),
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, span),
            ExprKind::Method { receiver, method, arguments } => {
                self.method(receiver, method, arguments, span)
            }
            ExprKind::Block(block) => Ok(self.block(block)),
            ExprKind::If { branches, otherwise } => Ok(self.conditional(branches, otherwise.as_ref(), span)),
            ExprKind::Match { scrutinee, arms } => self.matching(scrutinee, arms, span),
            ExprKind::Loop(repeated) => self.repetition(repeated, span),
            ExprKind::Break { label, value } => self.break_out(label.as_ref(), value.as_deref(), span),
            ExprKind::Continue { label } => self.continue_on(label.as_ref(), span),
            ExprKind::Return(value) => self.return_from(value.as_deref(), span),
            ExprKind::Underscore => {
                self.refuse(Code::WrongKindOfName, "`_` has no value", span, "it can only be assigned to")
            }
            ExprKind::Range { .. } => self.refuse(
                Code::InvalidRange,
                "a range is not a value",
                span,
                "it stands only in an index or after `in`",
            ),
            ExprKind::Binary { .. } => Ok(self.infer(expr)),
            ExprKind::Error => Err(Reported),
        }
    }

    fn bytes(&mut self, bytes: &[u8], span: Span) -> Checked<Draft> {
        let ty = Type::array(Type::BYTE, self.limited_length(&bytes.len().into(), span)?);
        Ok(Expr::constant(Arc::new(Value { ty, bytes: bytes.to_vec() }), span).into())
    }
}
