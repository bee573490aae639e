//! Enums: their definitions, and what a `match` on one must cover.

use std::ops::RangeInclusive;
use std::sync::Arc;

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::definitions::Key;
use super::draft::Shape;
use super::literals::number;
use super::types::Class;
use super::{Checked, Checker};
use crate::data::{Enumeration, Type};
use crate::diagnostics::{Code, Diagnostic, listed};
use crate::syntax::ast::{self, Enum};

impl Checker<'_> {
    pub(super) fn enum_type(&mut self, declared: &Enum, name: String, key: Key) -> Checked<Type> {
        if declared.variants.is_empty() {
            return self.refuse(
                Code::InvalidType,
                "an enum needs a variant",
                declared.name.span,
                "it has no value",
            );
        }
        self.distinct(declared.variants.iter().map(|(name, _)| name))?;
        let (mut variants, mut taken, mut next) = (Vec::new(), FxHashMap::default(), IBig::ZERO);
        for (variant, written) in &declared.variants {
            if let Some(written) = written {
                next = self.variant_number(written)?;
            }
            let Ok(number) = i64::try_from(&next) else {
                let message = "a variant's number must fit `i64`";
                return self.refuse(Code::InvalidType, message, variant.span, format!("this is {next}"));
            };
            if let Some(first) = taken.insert(number, variant.span) {
                let error =
                    Diagnostic::new(Code::DuplicateName, format!("two variants have the number {number}"));
                return self
                    .fail(error.with_label(variant.span, "this one").with_label(first, "and this one"));
            }
            variants.push((variant.text.clone(), number));
            next += 1u8;
        }
        Ok(Type::Enum(Arc::new(Enumeration::new(self.register(name, key), variants))))
    }

    fn variant_number(&mut self, written: &ast::Expr) -> Checked<IBig> {
        let draft = self.constant_draft(written, "a variant's number")?;
        let ty = match &draft.shape {
            Shape::Known(ty) if Class::INTEGERS.contains(&Class::of(ty)) => ty.clone(),
            _ => Type::Signed(64),
        };
        self.evaluate_as(draft, &ty).map(|value| number(&value))
    }
}

/// The variants that no range holds, if there are any.
pub(super) fn uncovered(enumeration: &Enumeration, ranges: &[&RangeInclusive<IBig>]) -> Option<String> {
    let is_missing =
        |(_, number): &&(String, i64)| !ranges.iter().any(|range| range.contains(&(*number).into()));
    let missing = enumeration.variants().iter().filter(is_missing).take(8);
    let missing: Vec<String> =
        missing.map(|(variant, _)| format!("`{}::{variant}`", enumeration.name)).collect();
    (!missing.is_empty()).then(|| listed(missing, "or"))
}
