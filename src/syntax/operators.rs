//! Operator precedence: groups a flat list of operands and operators into a tree.

use super::ast::{BinaryOperator, Expr, ExprKind};
use super::builder::Builder;
use crate::diagnostics::{Code, Diagnostic, Limit, Span};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Infix {
    Binary(BinaryOperator),
    Assign(Option<BinaryOperator>),
}

const ASSIGNMENT: u8 = 0;
const COMPARISON: u8 = 3;

impl BinaryOperator {
    pub(crate) fn symbol(self) -> &'static str {
        self.row().0
    }

    /// Higher binds more tightly; an assignment has 0.
    pub(crate) fn precedence(self) -> u8 {
        self.row().1
    }

    pub(crate) fn is_comparison(self) -> bool {
        self.row().1 == COMPARISON
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight)
    }

    /// The symbol, and how tightly it binds.
    fn row(self) -> (&'static str, u8) {
        match self {
            BinaryOperator::Or => ("||", 1),
            BinaryOperator::And => ("&&", 2),
            BinaryOperator::Equal => ("==", COMPARISON),
            BinaryOperator::NotEqual => ("!=", COMPARISON),
            BinaryOperator::Less => ("<", COMPARISON),
            BinaryOperator::LessOrEqual => ("<=", COMPARISON),
            BinaryOperator::Greater => (">", COMPARISON),
            BinaryOperator::GreaterOrEqual => (">=", COMPARISON),
            BinaryOperator::BitOr => ("|", 4),
            BinaryOperator::BitXor => ("^", 5),
            BinaryOperator::BitAnd => ("&", 6),
            BinaryOperator::ShiftLeft => ("<<", 7),
            BinaryOperator::ShiftRight => (">>", 7),
            BinaryOperator::Add => ("+", 8),
            BinaryOperator::Subtract => ("-", 8),
            BinaryOperator::Multiply => ("*", 9),
            BinaryOperator::Divide => ("/", 9),
            BinaryOperator::Remainder => ("%", 9),
        }
    }
}

impl Infix {
    fn precedence(self) -> u8 {
        match self {
            Infix::Binary(operator) => operator.precedence(),
            Infix::Assign(_) => ASSIGNMENT,
        }
    }

    /// Whether this operator, on the left of an operand, takes it from `next` on its right.
    fn binds_before(self, next: Infix) -> bool {
        self.precedence() != ASSIGNMENT && self.precedence() >= next.precedence()
    }
}

impl Builder<'_> {
    pub(super) fn chain(&mut self, first: Expr, rest: Vec<((Infix, Span), Expr)>) -> Expr {
        let mut waiting: Vec<(Expr, Infix, Span)> = Vec::new();
        let mut operand = first;
        for ((infix, span), next) in rest {
            while let Some((left, before, at)) = waiting.pop_if(|(_, before, _)| before.binds_before(infix)) {
                operand = self.join(left, before, at, operand);
            }
            waiting.push((operand, infix, span));
            operand = next;
        }
        while let Some((left, infix, span)) = waiting.pop() {
            operand = self.join(left, infix, span, operand);
        }
        operand
    }

    fn join(&mut self, left: Expr, infix: Infix, operator_span: Span, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let (left, right) = (Box::new(left), Box::new(right));
        let kind = match infix {
            _ if matches!(left.kind, ExprKind::Error) => ExprKind::Error,
            Infix::Assign(operator) => {
                ExprKind::Assign { operator, operator_span, place: left, value: right }
            }
            Infix::Binary(_) if is_longest_chain(&left) => self.refuse(Limit::Chain.exceeded(operator_span)),
            Infix::Binary(operator) => match chained_comparison(&left, operator, operator_span) {
                Some(error) => self.refuse(error),
                None => ExprKind::Binary { operator, operator_span, left, right },
            },
        };
        self.expr(span, kind)
    }
}

fn is_longest_chain(expr: &Expr) -> bool {
    let links = std::iter::successors(Some(expr), |expr| match &expr.kind {
        ExprKind::Binary { left, .. } => Some(&**left),
        _ => None,
    });
    expr.height > Limit::Chain.maximum() && links.count() > Limit::Chain.maximum()
}

fn chained_comparison(left: &Expr, second: BinaryOperator, span: Span) -> Option<Diagnostic> {
    let ExprKind::Binary { operator: first, operator_span, left, .. } = &left.kind else { return None };
    if !first.is_comparison() || !second.is_comparison() {
        return None;
    }
    let error = Diagnostic::new(Code::UnexpectedToken, "comparisons cannot be chained")
        .with_label(span, "a second comparison")
        .with_label(*operator_span, "the first");
    Some(match (&left.kind, first, second) {
        (ExprKind::Path(_), BinaryOperator::Less, BinaryOperator::Greater) => {
            error.with_fix("for generic arguments, write `::<`", *operator_span, "::<")
        }
        _ => error.with_help("join two comparisons with `&&`"),
    })
}
