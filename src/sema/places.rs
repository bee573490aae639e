//! Variables and their parts: what can be read, written and borrowed.

use super::constants::Event;
use super::definitions::Syntax;
use super::draft::Draft;
use super::functions::is_writable;
use super::operators::needless_dereference;
use super::overlap::Footprint;
use super::scope::{Meaning, Namespace, wrong_kind};
use super::tree::{Expr, Kind, LocalId, Part, Place, Root};
use super::{Checked, Checker};
use crate::data::{Mode, Type};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind, Name, Path, UnaryOperator};

/// Whether a range with run-time bounds may stand at the end of a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slicing {
    Allowed,
    Refused,
}

pub(super) fn is_place(expr: &ast::Expr) -> bool {
    matches!(expr.without_parentheses().kind, ExprKind::Path(_) | ExprKind::Field(..) | ExprKind::Index(..))
}

impl Checker<'_> {
    pub(super) fn read(&mut self, expr: &ast::Expr) -> Checked<Draft> {
        Ok(self.value_place(expr)?.read().into())
    }

    /// A place that is not a slice.
    pub(super) fn value_place(&mut self, expr: &ast::Expr) -> Checked<Place> {
        let place = self.place(expr, Slicing::Refused)?;
        if !place.is_slice {
            return Ok(place);
        }
        let error = Diagnostic::new(Code::MisplacedReference, "a slice is not a value")
            .with_label(expr.span, "its length is known only at run time")
            .with_help(
                "take a fixed number of elements with `[start +: LEN]`, or use `copy(&mut to, &from)`",
            );
        self.fail(error)
    }

    /// Any other expression is held in a temporary.
    pub(super) fn place(&mut self, expr: &ast::Expr, slicing: Slicing) -> Checked<Place> {
        self.deeper(expr.span, |this| match &expr.without_parentheses().kind {
            ExprKind::Path(path) => this.path_place(path),
            ExprKind::Field(base, name) => {
                let base = this.place(base, slicing)?;
                this.field(base, name, expr.span)
            }
            ExprKind::Index(base, index) => {
                let base = this.place(base, slicing);
                this.index(base, index, slicing, expr.span)
            }
            ExprKind::Unary(UnaryOperator::Dereference, operand) => {
                this.fail(needless_dereference(expr.without_parentheses().span, operand, this.sources))
            }
            _ => this.check_alone(expr).map(Place::temporary),
        })
    }

    pub(super) fn path_place(&mut self, path: &Path) -> Checked<Place> {
        let (meaning, span) = (self.resolve_path(path, Namespace::Value, "value")?, path.span());
        let value = match &meaning {
            Meaning::Local(local) => {
                self.frame.events.push(Event::Variable(*local, span));
                return self.refuse_generics(path).map(|()| self.local_place(*local, span));
            }
            Meaning::Constant(value) => value.clone(),
            Meaning::Definition(definition) if let Syntax::Constant(constant) = &definition.syntax => {
                self.refuse_generics(path)?;
                let guesses = self.explicit_generics(definition, path)?;
                let generics = self.conclude(definition, guesses, path)?;
                self.constant_value(definition, constant, generics, span)?
            }
            _ => return self.fail(wrong_kind(path.last(), &meaning, "a value")),
        };
        self.refuse_generics(path)?;
        Ok(Place::temporary(Expr {
            ty: value.ty.clone(),
            kind: Kind::Constant(value, Some(path.last().text.clone())),
            span,
        }))
    }

    pub(super) fn local_place(&self, id: LocalId, span: Span) -> Place {
        let local = &self.frame.locals[id.0];
        Place {
            root: Root::Local(id),
            steps: Vec::new(),
            ty: local.ty.clone(),
            is_slice: local.mode.is_slice(),
            span,
        }
    }

    /// A new variable, and the statement that gives it this value.
    pub(super) fn hold(&mut self, value: Expr) -> (LocalId, Expr) {
        let span = value.span;
        let local = self.add_local(value.ty.clone(), span);
        (local, Expr::unit(Kind::Let(local, Box::new(value)), span))
    }

    fn field(&mut self, base: Place, name: &Name, span: Span) -> Checked<Place> {
        match (&base.ty, name.text.as_str()) {
            (_, "len") if base.elements().is_some() => {
                let error = Diagnostic::new(Code::UnknownField, "`len` is a method")
                    .with_label(name.span, "not a field");
                self.fail(error.with_fix("call it", name.span.after(), "()"))
            }
            _ if base.is_slice => {
                self.refuse(Code::UnknownField, "a slice has no fields", name.span, "no such field")
            }
            (Type::Complex, part @ ("re" | "im")) => {
                Ok(base.then(Part::Complex { imaginary: part == "im" }, Type::F32, span))
            }
            (Type::Record(record), text)
                if let Some(position) = record.members.iter().position(|member| member.name == text) =>
            {
                self.definitions.used_fields.entry(name.span).or_default().push(record.clone());
                Ok(base.part(position, span))
            }
            (ty, text) if self.has_member(text) && self.member(ty, Namespace::Value, name)?.is_some() => {
                let error = Diagnostic::new(Code::UnknownField, format!("`{text}` is not a field"));
                self.fail(error.with_label(name.span, "it stands in an `impl` block").with_help(format!(
                    "call a method as `.{text}(…)`, and reach a constant as `TYPE::{text}`"
                )))
            }
            _ => self.fail(self.unknown_field(&base.ty, name)),
        }
    }

    /// Demands that a place can be written to, and notes that this happens at `at`.
    pub(super) fn write(&mut self, place: &Place, at: Span) -> Checked<()> {
        let id = match &place.root {
            Root::Local(id) => *id,
            Root::Temporary(value) => {
                return match &value.kind {
                    Kind::Constant(_, Some(name)) => self.refuse(
                        Code::NotMutable,
                        format!("cannot write to the constant `{name}`"),
                        place.span,
                        "a constant never changes",
                    ),
                    _ => self.refuse(
                        Code::NotAssignable,
                        "cannot assign to this",
                        place.span,
                        "it is not a variable or a part of one",
                    ),
                };
            }
        };
        let local = &mut self.frame.locals[id.0];
        local.writes.insert(at);
        if !is_writable(local.mode, local.is_mutable) {
            // Once `mut` has been asked for, further writes are the same mistake.
            let is_first = local.writes.len() == 1;
            return if is_first { self.fail(self.immutable(id, place.span)) } else { Err(super::Reported) };
        }
        let footprint = Footprint::of(place);
        let Some(frozen) = self.frame.frozen.iter().find(|frozen| frozen.overlaps(&footprint)) else {
            return Ok(());
        };
        let error = Diagnostic::new(
            Code::FrozenSlice,
            format!("cannot write to `{}` while a loop runs over it", self.frame.locals[id.0].name),
        )
        .with_label(place.span, "written here")
        .with_label(frozen.span, "frozen until the loop ends")
        .with_help("loop over the indices instead");
        self.fail(error)
    }

    fn immutable(&self, id: LocalId, written: Span) -> Diagnostic {
        let local = &self.frame.locals[id.0];
        let reason = if local.mode == Mode::Value { "is not `mut`" } else { "is behind `&`" };
        let error =
            Diagnostic::new(Code::NotMutable, format!("cannot write to `{}`, which {reason}", local.name))
                .with_label(written, "written here")
                .with_label(local.span, "declared here");
        let before = self.sources.text(local.span.file)[..local.span.start as usize].trim_end();
        if local.name == "self" && before.ends_with('&') {
            return error.with_fix("take `&mut self`", local.span.before(), "mut ");
        }
        let rest = &self.sources.text(local.span.file)[local.span.end as usize..];
        match rest.find('&').filter(|_| local.mode != Mode::Value) {
            Some(at) => {
                let after = local.span.end + at as u32 + 1;
                error.with_fix(
                    "make it a `&mut` parameter",
                    Span { start: after, end: after, ..local.span },
                    "mut ",
                )
            }
            None => error.with_fix("make it mutable", local.span.before(), "mut "),
        }
    }
}
