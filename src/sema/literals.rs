//! Number literals, which take their type from a suffix or from their context.

use dashu_int::{IBig, UBig};

use super::draft::{Draft, Shape};
use super::exact::Exact;
use super::tree::{Expr, Kind};
use super::types::{WIDEST_WORD, primitive};
use super::{Checked, Checker};
use crate::data::{Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::Name;

/// The number that an integer stands for.
pub(super) fn number(value: &Value) -> IBig {
    match value.ty.underlying() {
        Type::Signed(width) => bits::signed(&value.raw(), *width),
        _ => value.raw().into(),
    }
}

/// The least and the greatest number of an integer or field type.
pub(super) fn extremes(ty: &Type) -> (IBig, IBig) {
    match ty {
        Type::Signed(width) => (!IBig::from(bits::ones(width - 1)), bits::ones(width - 1).into()),
        Type::Field(field) => (IBig::ZERO, (field.order() - 1u8).into()),
        _ => (IBig::ZERO, bits::ones(ty.bits().unwrap_or(0)).into()),
    }
}

pub(super) fn fits(value: &IBig, ty: &Type) -> bool {
    let (least, greatest) = extremes(ty);
    (least..=greatest).contains(value)
}

impl Checker<'_> {
    /// `negated` takes in a `-` before the literal, so that `-128i8` fits.
    pub(super) fn integer(
        &mut self,
        value: &UBig,
        suffix: Option<&Name>,
        negated: bool,
        span: Span,
    ) -> Checked<Draft> {
        let shape = match suffix {
            None => Shape::Integer(span),
            Some(suffix) => Shape::Known(self.suffix_type(suffix)?),
        };
        let magnitude = value.clone();
        let written = if negated { -IBig::from(magnitude.clone()) } else { magnitude.clone().into() };
        let exact = suffix.is_none().then(|| Exact::Literal(written.clone()));
        let draft = self.operation(shape, span, move |this, ty| {
            let judged =
                if matches!(ty, Type::Signed(_)) { written.clone() } else { magnitude.clone().into() };
            if !fits(&judged, ty) {
                return this.fail(this.out_of_range("literal", &judged, ty, span));
            }
            let raw = match ty {
                Type::Field(field) if negated => field.subtract(&UBig::ZERO, &magnitude),
                _ => bits::unsigned(written, ty.bits().unwrap_or(0)),
            };
            Ok(Expr::scalar(ty.clone(), raw, span).kind)
        })?;
        Ok(draft.with_exact(exact))
    }

    pub(super) fn real(
        &mut self,
        digits: &str,
        suffix: Option<&Name>,
        negated: bool,
        span: Span,
    ) -> Checked<Draft> {
        let shape = suffix.and_then(|suffix| primitive(&suffix.text)).map_or(Shape::Real(span), Shape::Known);
        let text = format!("{}{digits}", if negated { "-" } else { "" });
        self.operation(shape, span, move |this, ty| {
            let raw = match ty {
                Type::F32 => this.single(&text, span)?.to_bits().into(),
                _ => match text.parse::<f64>() {
                    Ok(value) if value.is_finite() => value.to_bits(),
                    _ => return this.too_large(ty, span),
                },
            };
            Ok(Expr::scalar(ty.clone(), raw, span).kind)
        })
    }

    pub(super) fn imaginary(&mut self, digits: &str, span: Span) -> Checked<Draft> {
        Ok(Expr { kind: Kind::Imaginary(self.single(digits, span)?), ty: Type::Complex, span }.into())
    }

    fn single(&mut self, text: &str, span: Span) -> Checked<f32> {
        match text.parse::<f32>() {
            Ok(value) if value.is_finite() => Ok(value),
            _ => self.too_large(&Type::F32, span),
        }
    }

    fn too_large<T>(&mut self, ty: &Type, span: Span) -> Checked<T> {
        self.refuse(
            Code::LiteralOutOfRange,
            format!("this literal does not fit `{ty}`"),
            span,
            "it would round to infinity",
        )
    }

    fn suffix_type(&mut self, suffix: &Name) -> Checked<Type> {
        primitive(&suffix.text).ok_or_else(|| {
            let error = Diagnostic::new(Code::InvalidLiteral, format!("`{}` is not a suffix", suffix.text))
                .with_label(suffix.span, "no such type")
                .with_note("the integer types are u1 to u1024, i8, i16, i32 and i64");
            self.report(error)
        })
    }

    pub(super) fn out_of_range(&self, noun: &str, value: &IBig, ty: &Type, span: Span) -> Diagnostic {
        let (shown, (least, greatest)) = (self.show(ty), extremes(ty));
        let greatest = if ty.bits() > Some(32) && least.is_zero() {
            format!("{greatest:#x}")
        } else {
            greatest.to_string()
        };
        let error = Diagnostic::new(Code::LiteralOutOfRange, format!("this {noun} does not fit `{shown}`"))
            .with_label(span, format!("`{shown}` goes from {least} to {greatest}"));
        match (ty, UBig::try_from(value.clone()).map(|value| bits::length(&value))) {
            (Type::Word(_), Ok(needed @ ..=WIDEST_WORD)) => {
                error.with_note(format!("the {noun} needs a `u{needed}`"))
            }
            (Type::Word(_), Err(_)) => error.with_note(format!("the {noun} is negative")),
            (Type::Field(_), _) => error.with_help("to reduce a word into the field, convert it with `as`"),
            _ => error,
        }
    }
}
