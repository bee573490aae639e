//! The types that unary and binary operators take and give.

use super::draft::{Draft, Shape};
use super::exact::Exact;
use super::tree::{Expr, Kind};
use super::types::Class;
use super::{Checked, Checker};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, BinaryOperator, ExprKind, UnaryOperator};

const ARITHMETIC: &[Class] = &[Class::Word, Class::Signed, Class::Float, Class::Complex, Class::Field];
const LOGIC: &[Class] = &[Class::Word, Class::Signed, Class::Bool];

/// What an operator works on; `None` for every type.
fn classes(operator: BinaryOperator) -> Option<&'static [Class]> {
    use BinaryOperator::*;
    Some(match operator {
        Add | Subtract | Multiply => ARITHMETIC,
        Divide => &[Class::Word, Class::Signed, Class::Float, Class::Complex],
        Remainder | ShiftLeft | ShiftRight => Class::INTEGERS,
        BitAnd | BitOr | BitXor => LOGIC,
        Less | LessOrEqual | Greater | GreaterOrEqual => Class::ORDERED,
        And | Or => &[Class::Bool],
        Equal | NotEqual => return None,
    })
}

impl Checker<'_> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &ast::Expr,
        span: Span,
    ) -> Checked<Draft> {
        let (symbol, classes, make): (_, _, fn(_) -> _) =
            match (operator, &operand.without_parentheses().kind) {
                (UnaryOperator::Negate, ExprKind::Integer { value, suffix }) => {
                    return self.integer(value, suffix.as_ref(), true, span);
                }
                (UnaryOperator::Negate, ExprKind::Real { digits, suffix }) => {
                    return self.real(digits, suffix.as_ref(), true, span);
                }
                (UnaryOperator::Negate, _) => ("-", ARITHMETIC, Kind::Negate),
                (UnaryOperator::Not, _) => ("!", LOGIC, Kind::Not),
                (UnaryOperator::Dereference, _) => {
                    return self.fail(needless_dereference(span, operand, self.sources));
                }
                (UnaryOperator::Borrow { .. }, _) => {
                    let error =
                        Diagnostic::new(Code::MisplacedReference, "expected a value, found a reference")
                            .with_label(span, "a reference can only be given to a reference parameter")
                            .with_fix("use the value itself", Span { end: operand.span.start, ..span }, "");
                    return self.fail(error);
                }
            };
        let mut operand = self.infer(operand);
        let exact = operand.exact.take().map(|inner| match operator {
            UnaryOperator::Not => Exact::Not(Box::new(inner), operand.span),
            _ => Exact::Negate(Box::new(inner)),
        });
        let draft = self.operation(operand.shape.clone(), span, move |this, ty| {
            this.require(ty, classes, symbol, span)?;
            this.settle_boxed(operand, ty).map(make)
        })?;
        Ok(draft.with_exact(exact))
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        at: Span,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Checked<Draft> {
        let left = self.infer(left);
        let diverges = self.frame.diverges;
        let right = self.right_operand(Some(operator), right);
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            self.frame.diverges = diverges;
        }
        self.combine(operator, at, [left, right], span)
    }

    /// A constant divisor is worked out here, since it alone may divide a secret.
    pub(super) fn right_operand(&mut self, operator: Option<BinaryOperator>, expr: &ast::Expr) -> Draft {
        let mark = self.mark();
        let draft = self.infer(expr);
        let is_integer = match &draft.shape {
            Shape::Known(ty) => Class::INTEGERS.contains(&Class::of(ty)),
            shape => matches!(shape, Shape::Integer(_)) && draft.exact.is_none(),
        };
        let divides = matches!(operator, Some(BinaryOperator::Divide | BinaryOperator::Remainder));
        if !(divides && is_integer && self.is_constant(mark) && !self.calls_broken(mark)) {
            return draft;
        }
        let folded = self.operation(draft.shape.clone(), draft.span, |this, ty| {
            let divisor = this.settle(draft, ty)?;
            this.folded_unless_it_traps(divisor).map(|divisor| divisor.kind)
        });
        folded.unwrap_or_else(|_| Draft::broken(expr.span))
    }

    pub(super) fn combine(
        &mut self,
        operator: BinaryOperator,
        at: Span,
        operands: [Draft; 2],
        span: Span,
    ) -> Checked<Draft> {
        let [mut left, mut right] = operands;
        let require = move |this: &mut Checker, ty: &Type| {
            classes(operator).map_or(Ok(()), |classes| this.require(ty, classes, operator.symbol(), at))
        };
        let join = move |left: Checked<_>, right: Checked<_>| Ok(Kind::Binary(operator, left?, right?));
        if operator.is_shift() {
            let is_exact = right.exact.is_some();
            let count = self.settle_count(right, "a shift count").map(Box::new);
            let exact_count = count.as_ref().ok().filter(|_| is_exact).and_then(|count| count.raw());
            let exact = exact_count.and_then(|count| {
                Some(Exact::Binary(
                    operator,
                    at,
                    Box::new([left.exact.take()?, Exact::Literal(count.into())]),
                ))
            });
            let draft = self.operation(left.shape.clone(), span, move |this, ty| {
                require(this, ty)?;
                join(this.settle_boxed(left, ty), count)
            })?;
            return Ok(draft.with_exact(exact));
        }
        if let Some([left_type, right_type]) = fixed_types(operator, &left.shape, &right.shape) {
            let kind = join(self.settle_boxed(left, &left_type), self.settle_boxed(right, &right_type))?;
            let ty = if left_type == Type::Bool { left_type } else { Type::Complex };
            return Ok(Expr { kind, ty, span }.into());
        }
        let exact = Exact::join(operator, at, [&mut left, &mut right]);
        let [left, right] = self.alike([left, right], operator.symbol(), at)?;
        let shape = Shape::common([&left, &right]);
        let kind = move |this: &mut Checker, ty: &Type| {
            require(this, ty)?;
            join(this.settle_boxed(left, ty), this.settle_boxed(right, ty))
        };
        if !operator.is_comparison() {
            return Ok(self.operation(shape, span, kind)?.with_exact(exact));
        }
        let ty = self.resolve(&shape, span)?;
        Ok(Expr { kind: kind(self, &ty)?, ty: Type::Bool, span }.into())
    }

    /// Refuses two operands whose types are known and differ, and offers to widen the narrower.
    pub(super) fn alike(&mut self, operands: [Draft; 2], user: &str, at: Span) -> Checked<[Draft; 2]> {
        if !matches!(operands.each_ref().map(|operand| operand.shape.known()), [Some(a), Some(b)] if a != b) {
            return Ok(operands);
        }
        let [left, right] = operands.map(|operand| self.settle_alone(operand));
        let (left, right) = (left?, right?);
        let (first, second) = (self.show(&left.ty), self.show(&right.ty));
        let error = Diagnostic::new(
            Code::TypeMismatch,
            format!("`{user}` needs one type, found `{first}` and `{second}`"),
        );
        let rank = |expr: &Expr| {
            (!Class::INTEGERS.contains(&Class::of(&expr.ty)) && expr.ty != Type::Bool, expr.ty.bits())
        };
        // The left side of a compound assignment is a place, and cannot be cast.
        let assigns = self.sources.snippet(at).strip_suffix('=') == Some(user);
        let (narrow, wide) =
            if !assigns && rank(&left) < rank(&right) { (&left, &right) } else { (&right, &left) };
        let error = [narrow, wide].iter().fold(error, |error, operand| {
            // In a long chain the whole left side is no use as a label.
            let is_long = self.sources.snippet(operand.span).contains('\n');
            error.with_label(
                if is_long { at } else { operand.span },
                format!("this is `{}`", self.show(&operand.ty)),
            )
        });
        self.fail(self.with_cast(error, narrow, &wide.ty))
    }
}

/// The types of the operands, where the operator decides them: `bool`s, or a real beside a `complex`.
fn fixed_types(operator: BinaryOperator, left: &Shape, right: &Shape) -> Option<[Type; 2]> {
    use BinaryOperator::*;
    let is_real = |shape: &Shape| matches!(shape, Shape::Real(_) | Shape::Known(Type::F32));
    let is_complex = |shape: &Shape| matches!(shape, Shape::Known(Type::Complex));
    match operator {
        And | Or => Some([Type::Bool, Type::Bool]),
        Add | Subtract | Multiply | Divide if is_complex(left) && is_real(right) => {
            Some([Type::Complex, Type::F32])
        }
        Add | Subtract | Multiply if is_real(left) && is_complex(right) => Some([Type::F32, Type::Complex]),
        _ => None,
    }
}

pub(super) fn needless_dereference(
    span: Span,
    operand: &ast::Expr,
    sources: &crate::diagnostics::Sources,
) -> Diagnostic {
    let star = Span { end: operand.span.start, ..span };
    if sources.text(span.file)[..span.start as usize].ends_with('*') {
        return Diagnostic::new(Code::MisplacedReference, "there is no `**` operator")
            .with_label(Span { start: span.start - 1, end: span.start + 1, ..span }, "this is not a power")
            .with_help("write the product out, as in `x * x`; or use `pow(x, n)`");
    }
    Diagnostic::new(Code::MisplacedReference, "there is no `*` for references")
        .with_label(star, "a reference parameter is used like a value")
        .with_fix("remove it", star, "")
}
