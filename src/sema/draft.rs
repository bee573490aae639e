//! Expressions whose literals still wait for a type.
//!
//! An expression is checked in two sweeps. Going up, names are resolved and a [`Shape`] says what is known of
//! the type. Once the context has filled the gaps, [`Checker::settle`] takes the type down to the literals.
//! So in `if c { (x, 0) } else { (0, y) }`, each `0` gets its type from the other branch.

use super::casts::can_cast;
use super::exact::Exact;
use super::tree::{Expr, Kind};
use super::types::Class;
use super::{Checked, Checker, Reported, all};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};

/// A type with gaps. Each gap has the span of the expression that leaves it.
#[derive(Clone)]
pub(super) enum Shape {
    Known(Type),
    Integer(Span),
    Real(Span),
    /// The elements of `[]`, or a struct whose arguments its fields do not give.
    Open(Span),
    /// Of an expression that control never leaves, which fits any type.
    Never,
    Broken,
    Tuple(Vec<Shape>),
    Array(Box<Shape>, u32),
}

impl Shape {
    /// What is known of two expressions that must have one type. Where they conflict, the first wins.
    pub(super) fn merge(self, other: &Shape) -> Shape {
        match (self, other) {
            (Shape::Broken, _) | (_, Shape::Broken) => Shape::Broken,
            (own @ Shape::Known(_), _) | (own, Shape::Never | Shape::Open(_))
                if !matches!(own, Shape::Never) =>
            {
                own
            }
            (Shape::Tuple(own), Shape::Tuple(others)) if own.len() == others.len() => {
                Shape::Tuple(own.into_iter().zip(others).map(|(own, other)| own.merge(other)).collect())
            }
            (Shape::Array(own, length), Shape::Array(other, _)) => {
                Shape::Array(Box::new(own.merge(other)), length)
            }
            (Shape::Never | Shape::Open(_), _)
            | (_, Shape::Known(_))
            | (Shape::Integer(_), Shape::Real(_)) => other.clone(),
            (own, _) => own,
        }
    }

    pub(super) fn common<'d>(drafts: impl IntoIterator<Item = &'d Draft>) -> Shape {
        drafts.into_iter().fold(Shape::Never, |shape, draft| shape.merge(&draft.shape))
    }

    pub(super) fn known(&self) -> Option<&Type> {
        match self {
            Shape::Known(ty) => Some(ty),
            _ => None,
        }
    }

    /// The elements of an array, and their number.
    pub(super) fn elements(&self) -> Option<(Shape, u32)> {
        match self {
            Shape::Array(element, length) => Some(((**element).clone(), *length)),
            Shape::Known(Type::Array(element, length)) => Some((Shape::Known((**element).clone()), *length)),
            _ => None,
        }
    }

    /// The members of a tuple.
    pub(super) fn members(&self) -> Option<Vec<Shape>> {
        match self {
            Shape::Tuple(members) => Some(members.clone()),
            Shape::Known(Type::Record(record)) if record.name.is_none() => {
                Some(record.members.iter().map(|member| Shape::Known(member.ty.clone())).collect())
            }
            _ => None,
        }
    }

    /// An array whose integer literals are of this type.
    pub(super) fn with_integers(&self, ty: &Type) -> Shape {
        match self {
            Shape::Integer(_) => Shape::Known(ty.clone()),
            Shape::Array(element, length) => Shape::Array(Box::new(element.with_integers(ty)), *length),
            other => other.clone(),
        }
    }

    pub(super) fn has_gap(&self) -> bool {
        match self {
            Shape::Known(_) | Shape::Never => false,
            Shape::Tuple(members) => members.iter().any(Shape::has_gap),
            Shape::Array(element, _) => element.has_gap(),
            _ => true,
        }
    }

    pub(super) fn is_broken(&self) -> bool {
        match self {
            Shape::Tuple(members) => members.iter().any(Shape::is_broken),
            Shape::Array(element, _) => element.is_broken(),
            other => matches!(other, Shape::Broken),
        }
    }
}

type Finish = Box<dyn FnOnce(&mut Checker, &Type) -> Checked<Expr>>;

pub(super) struct Draft {
    pub(super) shape: Shape,
    pub(super) span: Span,
    /// Of unsuffixed integer literals alone. It stands in for `finish` if the type is an integer.
    pub(super) exact: Option<Exact>,
    /// Given the type that the context wants. It may come out with another, which is then a mismatch.
    finish: Finish,
}

impl Draft {
    /// An expression that takes whatever type its context wants.
    pub(super) fn new(
        shape: Shape,
        span: Span,
        kind: impl FnOnce(&mut Checker, &Type) -> Checked<Kind> + 'static,
    ) -> Draft {
        let finish =
            move |this: &mut Checker, ty: &Type| Ok(Expr { kind: kind(this, ty)?, ty: ty.clone(), span });
        Draft { shape, span, exact: None, finish: Box::new(finish) }
    }

    pub(super) fn with_exact(self, exact: Option<Exact>) -> Draft {
        Draft { exact, ..self }
    }

    pub(super) fn broken(span: Span) -> Draft {
        Draft::new(Shape::Broken, span, |_, _| Err(Reported))
    }
}

impl From<Expr> for Draft {
    fn from(expr: Expr) -> Draft {
        Draft {
            shape: Shape::Known(expr.ty.clone()),
            span: expr.span,
            exact: None,
            finish: Box::new(|_, _| Ok(expr)),
        }
    }
}

impl Checker<'_> {
    /// An operation whose result has the type of its operands: theirs if they have one, and else the context's.
    pub(super) fn operation(
        &mut self,
        shape: Shape,
        span: Span,
        kind: impl FnOnce(&mut Checker, &Type) -> Checked<Kind> + 'static,
    ) -> Checked<Draft> {
        if shape.is_broken() {
            return Err(Reported);
        }
        if shape.has_gap() {
            return Ok(Draft::new(shape, span, kind));
        }
        let ty = self.resolve(&shape, span)?;
        Ok(Expr { kind: kind(self, &ty)?, ty, span }.into())
    }

    /// The expression, which must have this type.
    pub(super) fn settle(&mut self, draft: Draft, ty: &Type) -> Checked<Expr> {
        match (&draft.shape, Class::of(ty)) {
            (_, Class::Word | Class::Signed) if let Some(exact) = &draft.exact => {
                return self.settle_exact(exact, ty, draft.span);
            }
            (Shape::Integer(_), Class::Word | Class::Signed | Class::Field)
            | (Shape::Real(_), Class::Float) => {}
            (Shape::Real(_), Class::Complex) => {
                let real = self.settle(draft, &Type::F32)?;
                return Ok(Expr { ty: Type::Complex, span: real.span, kind: Kind::Cast(Box::new(real)) });
            }
            (Shape::Integer(span) | Shape::Real(span), _) => {
                return self.wrong_shape(&draft.shape, ty, *span);
            }
            _ => {}
        }
        let expr = (draft.finish)(self, ty)?;
        if expr.ty == *ty {
            return Ok(expr);
        }
        let error = self.mismatch(ty, &format!("`{}`", self.show(&expr.ty)), expr.span);
        self.fail(self.with_cast(error, &expr, ty))
    }

    pub(super) fn settle_boxed(&mut self, draft: Draft, ty: &Type) -> Checked<Box<Expr>> {
        self.settle(draft, ty).map(Box::new)
    }

    pub(super) fn settle_all(
        &mut self,
        drafts: impl IntoIterator<Item = Draft>,
        ty: &Type,
    ) -> Checked<Vec<Expr>> {
        all(drafts.into_iter().map(|draft| self.settle(draft, ty)))
    }

    /// The expression, where the context gives no type.
    pub(super) fn settle_alone(&mut self, draft: Draft) -> Checked<Expr> {
        let ty = self.resolve(&draft.shape, draft.span)?;
        self.settle(draft, &ty)
    }

    /// An index, a length or a count: an unsigned word, and a `u32` if nothing says which.
    pub(super) fn settle_count(&mut self, draft: Draft, what: &str) -> Checked<Expr> {
        if matches!(draft.shape, Shape::Integer(_) | Shape::Real(_) | Shape::Never) {
            return self.settle(draft, &Type::Word(32));
        }
        let count = self.settle_alone(draft)?;
        if matches!(count.ty, Type::Word(_)) {
            return Ok(count);
        }
        let found = self.show(&count.ty);
        let error =
            Diagnostic::new(Code::TypeMismatch, format!("{what} must be an unsigned word, not `{found}`"))
                .with_label(count.span, format!("this is `{found}`"));
        self.fail(self.with_cast(error, &count, &Type::Word(32)))
    }

    /// The type of a shape that has no gaps.
    pub(super) fn resolve(&mut self, shape: &Shape, span: Span) -> Checked<Type> {
        let ty = match shape {
            Shape::Known(ty) => return Ok(ty.clone()),
            Shape::Never => return Ok(Type::unit()),
            _ if shape.is_broken() => return Err(Reported),
            Shape::Tuple(members) => Type::tuple(
                members.iter().map(|member| self.resolve(member, span)).collect::<Checked<Vec<_>>>()?,
            ),
            Shape::Array(element, length) => Type::array(self.resolve(element, span)?, *length),
            gap => return self.fail(self.unknown_type(gap, span)),
        };
        self.within_limits(ty, span)
    }

    fn unknown_type(&self, gap: &Shape, whole: Span) -> Diagnostic {
        let error = |what: &str, span: Span| {
            Diagnostic::new(Code::UnknownLiteralType, format!("nothing gives this {what} a type"))
                .with_label(span, "its type is unknown")
        };
        let with_suffix = |span: Span, suffix: &str| {
            let dot = if self.sources.snippet(span).ends_with('.') { "0" } else { "" };
            error("literal", span)
                .with_note("widths are never guessed, and a later use does not count")
                .with_fix("declare the type, or add a suffix", span.after(), format!("{dot}{suffix}"))
        };
        match *gap {
            Shape::Integer(span) => with_suffix(span, "u32"),
            Shape::Real(span) => with_suffix(span, "f32"),
            Shape::Open(span) => error("value", span).with_help("declare its type with `let`"),
            _ => error("value", whole),
        }
    }

    /// Reports an expression that cannot have this type, whatever fills its gaps.
    pub(super) fn wrong_shape<T>(&mut self, shape: &Shape, wanted: &Type, span: Span) -> Checked<T> {
        let found = match shape {
            _ if shape.is_broken() => return Err(Reported),
            Shape::Integer(_) => "an integer literal".to_owned(),
            Shape::Real(_) => "a real literal".to_owned(),
            _ => format!("`{}`", self.show_shape(shape)),
        };
        let error = self.mismatch(wanted, &found, span);
        let is_decimal =
            self.sources.snippet(span).chars().all(|digit| digit.is_ascii_digit() || digit == '-');
        self.fail(match (shape, Class::of(wanted)) {
            (Shape::Integer(_), Class::Float | Class::Complex) if is_decimal => {
                error.with_fix("write a real literal", span.after(), ".0")
            }
            _ => error,
        })
    }

    pub(super) fn mismatch(&self, wanted: &Type, found: &str, span: Span) -> Diagnostic {
        Diagnostic::new(Code::TypeMismatch, format!("expected `{}`, found {found}", self.show(wanted)))
            .with_label(span, format!("this is {found}"))
    }

    /// Adds the conversion to write, if there is one.
    pub(super) fn with_cast(&self, error: Diagnostic, expr: &Expr, wanted: &Type) -> Diagnostic {
        let text = self.sources.snippet(expr.span);
        let text = if matches!(expr.kind, Kind::Binary(..)) { format!("({text})") } else { text.to_owned() };
        match (Class::of(&expr.ty), wanted) {
            (Class::Word | Class::Signed, Type::Bool) => {
                error.with_fix("compare it with zero", expr.span, format!("{text} != 0"))
            }
            _ if can_cast(&expr.ty, wanted) => {
                error.with_fix("convert it with `as`", expr.span, format!("{text} as {}", self.show(wanted)))
            }
            _ => error,
        }
    }

    pub(super) fn show_shape(&self, shape: &Shape) -> String {
        match shape {
            Shape::Known(ty) => self.show(ty),
            Shape::Array(element, length) => format!("[{}; {length}]", self.show_shape(element)),
            Shape::Tuple(members) => {
                let shown: Vec<String> = members.iter().map(|member| self.show_shape(member)).collect();
                format!("({}{})", shown.join(", "), if shown.len() == 1 { "," } else { "" })
            }
            _ => "_".to_owned(),
        }
    }
}
