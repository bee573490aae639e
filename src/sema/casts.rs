//! The conversions that `as` makes.

use super::draft::{Draft, Shape};
use super::tree::{Expr, Kind};
use super::types::Class;
use super::{Checked, Checker};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast;

pub(super) fn can_cast(from: &Type, to: &Type) -> bool {
    use Class::*;
    match (Class::of(from), Class::of(to)) {
        (Bool | Word | Signed | Float | Enum, Word | Signed)
        | (Word | Signed | Float, Float)
        | (Word, Field) => true,
        (Float, Complex) => *from == Type::F32,
        (Field, Word) => from.bits() <= to.bits(),
        _ => from == to,
    }
}

impl Checker<'_> {
    pub(super) fn cast(&mut self, value: &ast::Expr, written: &ast::Type, span: Span) -> Checked<Draft> {
        let draft = self.infer(value);
        let ty = self.value_type(written)?;
        let value = match (&draft.shape, Class::of(&ty)) {
            (Shape::Integer(_), Class::Word | Class::Signed | Class::Field)
            | (Shape::Real(_), Class::Float | Class::Complex)
            | (Shape::Never, _) => self.settle(draft, &ty)?,
            (Shape::Integer(_), Class::Enum) => self.settle(draft, &Type::Signed(64))?,
            // A bare literal is the same number at every width that holds it.
            (Shape::Integer(literal), Class::Float) if *literal == draft.span => {
                self.settle(draft, &Type::Signed(64))?
            }
            _ => self.settle_alone(draft)?,
        };
        if !can_cast(&value.ty, &ty) {
            return self.fail(self.invalid_cast(&value, &ty, span));
        }
        Ok(Expr { kind: Kind::Cast(Box::new(value)), ty, span }.into())
    }

    fn invalid_cast(&self, value: &Expr, to: &Type, span: Span) -> Diagnostic {
        let (from_text, to_text) = (self.show(&value.ty), self.show(to));
        let error =
            Diagnostic::new(Code::InvalidCast, format!("`as` does not convert `{from_text}` to `{to_text}`"))
                .with_label(span, format!("the value is `{from_text}`"));
        let word = Type::Word(value.ty.bits().unwrap_or(0));
        match (Class::of(&value.ty), Class::of(to)) {
            (Class::Word | Class::Signed, Class::Bool) => error.with_help("compare it with zero: `x != 0`"),
            (Class::Signed, Class::Field) => error.with_help(format!(
                "convert the magnitude, and give it the sign: `let m = abs(x) as {word} as {to_text}; select(x < 0, -m, m)`"
            )),
            (_, Class::Enum) => error.with_help("not every number is a variant: choose one with `match`"),
            (Class::Complex, _) => error.with_help("take `.re` or `.im`"),
            (Class::Compound, Class::Word) => {
                error.with_help("`pack_le` and `pack_be` join an array into a word")
            }
            (Class::Word, Class::Compound) => {
                error.with_help("`unpack_le` and `unpack_be` split a word into an array")
            }
            _ => {
                match [word, Type::F32].into_iter().find(|via| can_cast(&value.ty, via) && can_cast(via, to))
                {
                    Some(via) => {
                        let last = self
                            .sources
                            .snippet(span)
                            .rfind("as")
                            .map_or(span.end, |at| span.start + at as u32);
                        error.with_fix(
                            format!("go through `{via}`"),
                            Span { start: last, end: last, ..span },
                            format!("as {via} "),
                        )
                    }
                    None => error,
                }
            }
        }
    }
}
