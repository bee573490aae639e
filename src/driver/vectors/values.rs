//! The digits of a record's fields as values. Numbers, alone or in an array, are big-endian.

use dashu_int::UBig;

use super::record::{Field, Spelling};
use crate::data::{Parameter, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Span, counted};
use crate::driver::slot::{Slot, assemble, fitting, scalars};

/// Why a record gives no value.
pub enum Unusable {
    /// The record is sound, but not one for this kernel.
    Unsuited(String),
    Malformed(Diagnostic),
}

/// The digits of one field, or of several end to end.
pub struct Digits {
    pub name: String,
    pub text: String,
    pub span: Span,
    pub radix: u32,
    /// Whether they are the bytes of a text, which as a number is decimal.
    pub is_text: bool,
}

/// Fields that count something are decimal, as are those whose names end in `len` or `length`.
const COUNTS: [&str; 5] = ["count", "counter", "iterations", "offset", "seek"];

impl Digits {
    pub fn of(field: &Field) -> Digits {
        let name = field.name.to_lowercase();
        let is_count = match field.spelling {
            Spelling::Digits => {
                field.in_header
                    || COUNTS.contains(&name.as_str())
                    || name.ends_with("len")
                    || name.ends_with("length")
            }
            other => other == Spelling::Decimal,
        };
        let (text, radix) = match (field.value.strip_prefix("0x"), &*field.value) {
            (Some(digits), _) => (digits, 16),
            (_, "true") => ("01", 16),
            (_, "false") => ("00", 16),
            (_, digits) => (digits, if is_count { 10 } else { 16 }),
        };
        Digits {
            name: field.name.clone(),
            text: text.to_owned(),
            span: field.span,
            radix,
            is_text: field.spelling == Spelling::Text,
        }
    }

    /// NIST writes the empty message as `Len = 0` and `Msg = 00`.
    pub fn cut_to(&mut self, length: &Digits) -> Result<(), Unusable> {
        let bits = usize::try_from(length.number()?).unwrap_or(usize::MAX);
        if bits == 0 {
            self.text.clear();
        } else if !bits.is_multiple_of(8) {
            return Err(Unusable::Unsuited("its message is not whole bytes".to_owned()));
        } else if bits / 8 > self.bytes()?.len() {
            return Err(self.malformed(format!("it is cut short: `Len` is {bits} bits")));
        }
        Ok(())
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Unusable> {
        hex::decode(&self.text).map_err(|_| {
            match self.text.chars().find(|digit| !digit.is_ascii_hexdigit()) {
                Some(other) => self.malformed(format!("`{other}` is not a hex digit")),
                None => self
                    .malformed(format!("{} cannot make whole bytes", counted(self.text.len(), "hex digit"))),
            }
        })
    }

    fn number(&self) -> Result<UBig, Unusable> {
        let (digits, radix) = match self.is_text {
            true => (String::from_utf8_lossy(&self.bytes()?).into_owned(), 10),
            false => (self.text.clone(), self.radix),
        };
        let kind = if radix == 10 { "decimal" } else { "hexadecimal" };
        UBig::from_str_radix(&digits, radix)
            .map_err(|_| self.malformed(format!("this is not a {kind} number")))
    }

    fn malformed(&self, reason: String) -> Unusable {
        let error = Diagnostic::new(Code::InvalidVectors, format!("the field `{}` is malformed", self.name));
        Unusable::Malformed(error.with_label(self.span, reason))
    }

    pub fn value(&self, target: &Parameter) -> Result<Value, Unusable> {
        let slot = Slot::of(target);
        let unsuited = || Unusable::Unsuited(format!("its `{}` does not fit `{target}`", self.name));
        if !slot.is_sequence && target.ty.bits().is_some() {
            return Ok(Value::scalar(
                target.ty.clone(),
                &fitting(self.number()?, &target.ty).ok_or_else(unsuited)?,
            ));
        }
        let bytes = self.bytes()?;
        let ty = slot.type_for(bytes.len() as u64, width(slot.element), "byte").map_err(|_| unsuited())?;
        let mut rest = &bytes[..];
        assemble(ty, |_, ty| {
            let digits = rest.split_off(..width(ty) as usize).expect("the bytes were counted");
            fitting(UBig::from_be_bytes(digits), ty).ok_or_else(unsuited)
        })
    }
}

/// The bytes that a file takes to spell a value of this type.
pub fn width(ty: &Type) -> u64 {
    let mut bytes = 0;
    ty.for_each_scalar(0, &mut |_, scalar| bytes += u64::from(scalar.bits().unwrap_or(0).div_ceil(8)));
    bytes
}

/// A value as a file would spell it.
pub fn spelling(value: &Value) -> Vec<u8> {
    let big_endian = |scalar: Value| scalar.bytes.into_iter().take(width(&scalar.ty) as usize).rev();
    scalars(value).into_iter().flat_map(big_endian).collect()
}
